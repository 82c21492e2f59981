// A kernel in terms that suit every type and layout, as the defaults and the tuner list them.
#ifndef PLAN_RECIPE_H
#define PLAN_RECIPE_H

#include "plan/plan.h"

typedef enum {
  RECIPE_CLUSTER = 1, // cluster: auto
  RECIPE_SPLIT = 2,   // split_k: auto
  RECIPE_STREAM = 4,  // split_k: stream
  RECIPE_PING_PONG = 8,
  RECIPE_TWO_BLOCKS = 16, // few enough stages for an SM to hold a second block
  RECIPE_REPACK = 32,
  // With cp.async, halve K if shared memory has no room for three stages, or for the second block.
  RECIPE_PIPELINED = 64,
  RECIPE_WGMMA = 128,     // even where the operands' types and layouts would not derive it
  RECIPE_COPY_A = 256,    // where wgmma needs a copy of either A or B, it is A
  RECIPE_SLICED = 512,    // mma: sliced, with split_k: auto. It is not mirrored.
  RECIPE_STAGED = 1024,   // store: staged, which suits a D whose lines are not aligned
  RECIPE_MMA_SYNC = 2048, // even where wgmma would be derived
} RecipeOption;

// For a row-major D. A column-major one gets the mirror image, with M and N exchanged.
typedef struct {
  Shape tile;      // K counts the steps of the back end, so that it suits every type
  int align_bytes; // at least one element
  unsigned options;
  Shape warp; // as the tile is; zeros leave it to the planner
  int stages; // 0 leaves them to the options, or to the planner
} Recipe;

// The fastest back end that can read the operation's operands in place, if they are aligned.
MmaId recipe_in_place_mma(const Operation *operation, Setting arch);
// False if it does not fit the architecture or the operation. `mma` is left to be derived if it can
// be, so that a narrow type without tensor cores gets its warning.
bool recipe_request(Recipe recipe, const Operation *operation, Setting arch,
                    KernelRequest *request);

#endif
