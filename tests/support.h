// What the unit tests share. Each test file adds its tests through one function, listed in main.c.
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <check.h>
#include <string.h>

#include "plan/catalog.h"
#include "template/template.h"

// Freed after each test.
extern Arena arena;
extern const TemplateSet kTemplates;

extern const LauncherDevice kH100;

// A pseudo-random number from 0 up to, but not including, `limit`.
long long draw(uint64_t *state, int limit);

typedef struct {
  Catalog catalog;
  int error_count;
  const char *messages; // as the command line prints them, for a file named test.yaml
} Planned;

Planned plan_yaml(const char *yaml);
// One operation with the given matrices and `kernels` value, both as flow YAML.
Planned plan_kernels(const char *matrices, const char *kernels);
// The plan of the only kernel, which must be legal.
Plan plan_one(const char *matrices, const char *kernel);
// The config must be legal, and have a kernel with `align: 1` for every architecture.
void assert_every_arch_takes_any_alignment(const Planned *planned);
// Every file that the config generates, joined. The config must be legal.
const char *generate_all(const char *yaml);

#define MATRICES(type, a, b)                                                                       \
  "a: {type: " type ", layout: " a "}, b: {type: " type ", layout: " b "}"
#define F16 MATRICES("f16", "row", "col")
#define BF16 MATRICES("bf16", "row", "col")
#define F32 MATRICES("f32", "row", "col")
#define TF32X3 F32 ", math: tf32x3"
#define F64 MATRICES("f64", "row", "col")
#define NARROW(b) "a: {type: bf16, layout: row}, b: {" b "}"
#define GPTQ NARROW("format: gptq")

#define ASSERT_CONTAINS(text, part)                                                                \
  ck_assert_msg(strstr(text, part), "expected \"%s\" in:\n%.1500s", part, text)
#define ADD_TABLE_TEST(tests, test, table) tcase_add_loop_test(tests, test, 0, COUNT_OF(table))

#endif
