// Compiles a kernel while it runs, for the tile that its argument names, and checks it on the host.
//
//   gcc examples/runtime.c $(pkg-config --cflags --libs tilegen) -I$CUDA_HOME/include -o runtime
//       -L$CUDA_HOME/lib64 -lcudart_static
//   ./runtime 128x256x64
#include <tilegen.h>
#include <time.h>

#include "data.h"

enum { kTokens = 300, kOutputs = 520, kInputs = 200 };
enum { X, W, BIAS, Y }; // seeds

static int expected(int token, int output) {
  return dot(X, token, W, output, kInputs) + element(BIAS, 0, output);
}

static double now_ms(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static void require(const tilegen_catalog *catalog, int status) {
  if (status != TILEGEN_OK) {
    fprintf(stderr, "%stilegen: %s\n", tilegen_diagnostics(catalog),
            tilegen_strerror(catalog, status));
    exit(1);
  }
}

int main(int argc, char **argv) {
  char config[512];
  snprintf(config, sizeof config,
           "operations:\n"
           "  linear:\n"
           "    a: {type: bf16, layout: row}\n"
           "    b: {type: bf16, layout: col}\n"
           "    inputs: {bias: column}\n"
           "    epilogue: acc + bias\n"
           "    kernels: {tile: %.32s}\n",
           argc > 1 ? argv[1] : "128x256x64");
  cudaFree(NULL); // starts CUDA, which is no part of the time

  const double start_ms = now_ms();
  tilegen_catalog *catalog = NULL;
  const int status = tilegen_compile(config, NULL, &catalog);
  require(catalog, status);
  require(catalog, tilegen_prepare(catalog));
  printf("ready in %.1f ms\n", now_ms() - start_ms);

  tilegen_args g;
  require(catalog, tilegen_init(&g, sizeof g, catalog, "linear", kTokens, kOutputs, kInputs));
  g.a = device_matrix(X, kTokens, kInputs);
  g.b = device_matrix(W, kOutputs, kInputs);
  g.d = device_matrix(Y, kTokens, kOutputs);
  tilegen_extra_of(&g, "bias")->data = device_matrix(BIAS, 1, kOutputs);
  require(catalog, tilegen_call(&g, NULL));
  const int wrong = report(tilegen_select(&g), g.d, kTokens, kOutputs, expected);
  tilegen_destroy(catalog);
  return wrong;
}
