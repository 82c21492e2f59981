#include <stdlib.h>
#include <sys/stat.h>

#include "base/files.h"
#include "support.h"

// The expansion, or the error after a "!".
static const char *render(const char *text) {
  const TemplateFile files[] = {
      {"main", text}, {"part/x", "<${s}>\n"}, {"broken", "\n${gone}\n"}, {NULL, NULL}};
  json_t *context = json_loads("{\"s\": \"x\", \"n\": -7, \"yes\": true, \"no\": false,"
                               " \"a\": {\"b\": {\"c\": 3}}, \"list\": [1, 2, 3], \"none\": [],"
                               " \"rows\": [[1], [2, 3]], \"trap\": \"${s}\\n$end\"}",
                               0, NULL);
  const char *error = NULL;
  const char *result =
      template_render(&arena, &(TemplateSet){.files = files}, "main", context, &error);
  json_decref(context);
  return result ? result : arena_format(&arena, "!%s", error);
}

// A template, and what render gives for it.
static const char *const kCases[][2] = {
    {"${s} ${n} ${yes} ${a.b.c}", "x -7 true 3\n"},
    {"$(make) $$ $@ $${s}", "$(make) $$ $@ ${s}\n"},
    {"${list: r[@]}|${none: @}", "r[1], r[2], r[3]|\n"},
    {"${trap}", "${s}\n$end\n"}, // a value stays text
    {"a\n$# comment ${gone}\nb\n", "a\nb\n"},
    {"$if yes\r\na\r\n$end\r\n", "a\n"},
    {"$if no\n${gone}\n$elif not no\nb\n$else\nc\n$end", "b\n"},
    {"$if no\n$if gone\n$else\na\n$end\n$else\nb\n$end", "b\n"},
    {"$for i in list\n${i}${loop.comma}\n$end", "1,\n2,\n3\n"},
    {"$for r in rows\n$for i in r\n$if loop.last\n${i}\n$end\n$end\n$end", "1\n3\n"},
    {"$for i in none\n${gone}\n$end\nafter", "after\n"},
    {"$for s in list\n$include part/x\n$end\n$include part/${s}", "<1>\n<2>\n<3>\n<x>\n"},

    {"\n\n${a.gone}", "!main:3: unknown name `a.gone`"},
    {"$include broken", "!broken:2: unknown name `gone`"},
    {"$include absent", "!main:1: there is no readable template `absent`"},
    {"${list}", "!main:1: `list` is no string, integer or boolean"},
    {"$if n\n$end", "!main:1: `n` is no boolean"},
    {"$for i in s\n$end", "!main:1: `s` is no list"},
    {"a\n$if yes\n", "!main:2: this $if has no $end, or a branch after its $else"},
    {"$end", "!main:1: this line closes no $if or $for"},
    {"$endif", "!main:1: unknown directive `$endif`"},
    {"${s", "!main:1: `${` has no `}`"},
    {"$include main", "!main:1: blocks and includes nest more than 32 deep"},
};

START_TEST(expands_or_names_the_line) { ck_assert_str_eq(render(kCases[_i][0]), kCases[_i][1]); }

// How many built-in files a `--templates` folder replaces when it holds one file, at `path`.
static int count_replaced(const char *path) {
  char folder[] = "/tmp/tilegen-test-XXXXXX";
  ck_assert_ptr_nonnull(mkdtemp(folder));
  const char *slash = strchr(path, '/');
  const char *file = arena_format(&arena, "%s/%s", folder, path);
  const char *parent =
      arena_format(&arena, "%s/%.*s", folder, slash ? (int)(slash - path) : 0, path);
  mkdir(parent, 0700);
  ck_assert(file_write(file, "replaced"));
  const TemplateSet set = {.files = kBuiltinTemplates, .directory = folder};
  int count = 0;
  for (const TemplateFile *builtin = kBuiltinTemplates; builtin->path; ++builtin)
    count += strcmp(template_find(&arena, &set, builtin->path), "replaced") == 0;
  remove(file);
  remove(parent);
  remove(folder);
  return count;
}

START_TEST(released_paths_still_replace_a_file) {
  size_t length = 0;
  char *paths = file_read(&arena, "tests/release/0.1.0/template_paths.txt", 1 << 20, &length);
  ck_assert_uint_gt(length, 0);
  for (const char *path = strtok(paths, "\n"); path; path = strtok(NULL, "\n"))
    ck_assert_msg(count_replaced(path) == 1, "%s no longer replaces a built-in file", path);
}

void add_template_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, expands_or_names_the_line, kCases);
  tcase_add_test(tests, released_paths_still_replace_a_file);
}
