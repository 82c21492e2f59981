// What measurement chose as the defaults. Each list ends with an entry of zeros.
#ifndef PLAN_DEFAULT_TABLES_H
#define PLAN_DEFAULT_TABLES_H

#include "plan/recipe.h"

// For wgmma, by whether B's lines run along K or along N, and for 8-bit floats that are promoted.
extern const Recipe kWgmmaAlongK[], kWgmmaAlongN[], kWgmmaPromoting[];
extern const Recipe kMmaSync[], kMmaSyncF64[], kVolta[], kSimt[];
// For rows that only the narrowest cp.async can copy, the first that fits; and for any rows.
extern const Recipe kWordAligned[], kUnaligned[];

// The fastest of a list for one size, on kDefaultCard.
typedef struct {
  const Recipe *recipes;
  bool a_k_major;
  int input_bytes, output_bytes;
  int m, n, k, batch;
  Shape tile; // of the first such recipe
  LauncherVariant variant;
} DefaultSize;

extern const char kDefaultCard[];
extern const DefaultSize kDefaultSizes[];

// For heavy fused epilogues, in place of the entries above.
extern const DefaultSize kHeavySizes[];
// For gated operations, where half of the winner's tile cannot be multicast.
extern const DefaultSize kGatedSizes[];

#endif
