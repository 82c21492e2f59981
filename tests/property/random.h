// Seeded draws for the property test.
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stdint.h>

#include "config/config.h"

typedef struct {
  uint64_t state;
} Random;

static inline int below(Random *random, int limit) {
  random->state = random->state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (int)((random->state >> 32) * (uint64_t)limit >> 32);
}

static inline bool one_in(Random *random, int count) { return below(random, count) == 0; }

#define PICK(random, Type, ...)                                                                    \
  ((const Type[]){__VA_ARGS__})[below(random, sizeof((const Type[]){__VA_ARGS__}) / sizeof(Type))]
typedef const char *Word;

typedef enum { RESULTS_PLAIN, RESULTS_REDUCED, RESULTS_WITHOUT_D } Results;

// The keys of a legal fused epilogue as flow YAML, each after a comma. It may change D's type.
const char *draw_epilogue(Random *random, Arena *arena, Operation *operation, Results results);
// Makes B narrow: of a plain 8-bit type, or with a format.
void draw_weights(Random *random, Matrix *b);
// Draws groups, gather or scatter, and changes the matrices as far as those need it.
LauncherRouting draw_routing(Random *random, Matrix *a, Matrix *b, Matrix *d);

#endif
