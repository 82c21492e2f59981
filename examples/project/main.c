// A feed-forward block from two catalogs: x + relu(x U' + bias) V'. The Makefile and CMakeLists.txt
// beside it each build it.
#include "../data.h"
#include "down.h"
#include "up.h"

enum { kTokens = 50, kModel = 64, kHidden = 136 };
enum { X, U, V, BIAS, SCRATCH }; // seeds

static int expected(int token, int output) {
  int sum = element(X, token, output);
  for (int i = 0; i < kHidden; ++i) {
    const int hidden = dot(X, token, U, i, kModel) + element(BIAS, 0, i);
    sum += (hidden > 0 ? hidden : 0) * element(V, output, i);
  }
  return sum;
}

static void require(int status, const char *(*describe)(int status)) {
  if (status != 0) {
    fprintf(stderr, "block: %s\n", describe(status));
    exit(1);
  }
}

int main(void) {
  require(up_prepare(), up_strerror);
  void *x = device_matrix(X, kTokens, kModel);

  up_layer_args up = up_layer_init(kTokens, kHidden, kModel);
  up.a = x;
  up.b = device_matrix(U, kHidden, kModel);
  up.bias = device_matrix(BIAS, 1, kHidden);
  up.d = device_matrix(SCRATCH, kTokens, kHidden);
  require(up_layer(&up, NULL), up_strerror);

  down_layer_args down = down_layer_init(kTokens, kModel, kHidden);
  down.a = up.d;
  down.b = device_matrix(V, kModel, kHidden);
  down.residual = down.d = x; // in place
  require(down_layer(&down, NULL), down_strerror);
  return report("block", x, kTokens, kModel, expected);
}
