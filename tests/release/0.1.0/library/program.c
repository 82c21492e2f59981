// libtilegen, as far as it goes with no GPU in sight.
#include <string.h>
#include <tilegen.h>

#include "../expect.h"

static const char kConfig[] = "operations:\n"
                              "  gated:\n"
                              "    a: {type: s8, layout: row}\n"
                              "    b: {type: s8, layout: col}\n"
                              "    inputs: {residual: {per: element, type: s32}, scale: scalar}\n"
                              "    epilogue: acc * scale + acc2 + residual\n"
                              "    kernels: {tile: 64x16x32}\n";

enum { kM = 2, kN = 4, kK = 16, kGuardByte = 0x5A };

static int compile(const char *config, tilegen_catalog **catalog) {
  const tilegen_options options = {.size = sizeof options,
                                   .source_name = "my.yaml",
                                   .cache_directory = "",
                                   .compute_capability = 90};
  return tilegen_compile(config, &options, catalog);
}

static void refuses_a_bad_config(void) {
  tilegen_catalog *catalog = NULL;
  EXPECT(compile("operations: {op: {a: {type: bf17}}}", &catalog) == TILEGEN_ERROR_CONFIG);
  EXPECT(strstr(tilegen_diagnostics(catalog), "my.yaml:1:29: error: ") != NULL);
  tilegen_destroy(catalog);
}

// A later library knows more fields, and must neither write nor read them here.
static void checks_the_arguments(tilegen_catalog *catalog) {
  struct {
    tilegen_args args;
    unsigned char guard[4096];
  } guarded;
  memset(&guarded, kGuardByte, sizeof guarded);
  tilegen_args *g = &guarded.args;
  EXPECT(tilegen_init(g, sizeof *g, catalog, "other", kM, kN, kK) == TILEGEN_ERROR_OPERATION);
  EXPECT(tilegen_init(g, sizeof *g, catalog, "gated", kM, kN, kK) == TILEGEN_OK);
  EXPECT(g->m == kM && g->n == kN && g->k == kK && g->batch == 1);
  EXPECT(g->lda == kK && g->ldb == kK && g->ldc == kN && g->ldd == kN);
  EXPECT(g->stride_a == kM * kK && g->stride_b == kK * kN && g->stride_d == kM * kN);
  EXPECT(g->alpha == 1 && g->beta == 0 && !g->workspace && g->workspace_bytes == 0);

  tilegen_extra *residual = tilegen_extra_of(g, "residual");
  tilegen_extra *scale = tilegen_extra_of(g, "scale");
  EXPECT(residual == &g->extras[0] && scale == &g->extras[1] && !tilegen_extra_of(g, "bias"));
  if (failures > 0)
    return;
  EXPECT(residual->ld == kN && residual->stride == kM * kN);

  static _Alignas(256) int a[64], b[64], b2[64], d[64], residuals[64];
  EXPECT(tilegen_call(g, NULL) == TILEGEN_ERROR_INVALID_A);
  g->a = a;
  EXPECT(tilegen_call(g, NULL) == TILEGEN_ERROR_INVALID_B);
  g->b = b;
  g->d = d;
  EXPECT(tilegen_call(g, NULL) == TILEGEN_ERROR_INVALID_B2);
  g->b2 = b2;
  EXPECT(tilegen_call(g, NULL) == TILEGEN_ERROR_FIRST_EXTRA);
  EXPECT(strstr(tilegen_strerror(catalog, TILEGEN_ERROR_FIRST_EXTRA), "residual") != NULL);
  residual->data = residuals;
  scale->value = 0.5; // the epilogue's arithmetic is on integers
  EXPECT(tilegen_call(g, NULL) == TILEGEN_ERROR_INVALID_ARGS);
  scale->value = 3;
  EXPECT(tilegen_call(g, NULL) == TILEGEN_ERROR_NO_DEVICE);
  EXPECT(!tilegen_select(g) && tilegen_why(g, NULL, 0) > 0);
  EXPECT(tilegen_workspace(g) == 0 && tilegen_workspace_max(g) == 0);

  size_t intact = 0;
  while (intact < sizeof guarded.guard && guarded.guard[intact] == kGuardByte)
    ++intact;
  EXPECT(intact == sizeof guarded.guard);
}

int main(void) {
  EXPECT(*tilegen_version() != '\0');
  refuses_a_bad_config();
  tilegen_catalog *catalog = NULL;
  EXPECT(compile(kConfig, &catalog) == TILEGEN_OK);
  fputs(tilegen_diagnostics(catalog), stdout);
  checks_the_arguments(catalog);
  EXPECT(tilegen_prepare(catalog) == TILEGEN_ERROR_NO_DEVICE);
  tilegen_destroy(catalog);
  return failures > 0;
}
