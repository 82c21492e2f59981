// What measurement chose as the defaults. Each list ends with an entry of zeros.
#ifndef PLAN_DEFAULT_TABLES_H
#define PLAN_DEFAULT_TABLES_H

#include "plan/recipe.h"

// For wgmma, by whether B's lines run along K or along N, and for 8-bit floats that are promoted.
extern const Recipe kWgmmaAlongK[], kWgmmaAlongN[], kWgmmaPromoting[];
// For tf32 with one operand that is not K-major.
extern const Recipe kWgmmaFromRegisters[];
// Where wgmma needs a workspace: for tf32 with neither operand K-major, for 8-bit types with either
// not K-major, and for tf32x3. They come beside the kernels of the back end that needs none.
extern const Recipe kWgmmaTransposingOne[], kWgmmaTransposing[], kWgmmaInParts[];
// For mma.sync: with cp.async; the same where promotion takes registers; without cp.async; in f64.
extern const Recipe kMmaSync[], kMmaSyncPromoting[], kMmaSyncDoubleBuffered[], kMmaSyncF64[];
extern const Recipe kVolta[], kSimt[];
// For f32 with cp.async; and in addition where an operand is not K-major, so that vectors copy it.
extern const Recipe kSimtMultistage[], kSimtVectors[];
// For a scaled D, whose tiles are one block wide: on wgmma, and also where that does not promote;
// on the other tensor cores, and there for any rows, the first that fits; on SIMT.
extern const Recipe kWgmmaScaledD[], kWgmmaScaledDPingPong[], kScaledD[], kUnalignedScaledD[],
    kSimtScaledD[];
// For groups on wgmma: along M, the same with promotion, and along K.
extern const Recipe kWgmmaGroupedM[], kWgmmaGroupedPromoting[], kWgmmaGroupedK[];
// For narrow weights, whatever D's layout: on wgmma, without and with groups; on mma.sync, with and
// without cp.async; on SIMT. The last two follow from the hardware's limits, and were not timed.
extern const Recipe kWgmmaNarrow[], kWgmmaGroupedNarrow[], kMmaSyncNarrow[],
    kMmaSyncNarrowDoubleBuffered[], kSimtNarrow[];
// The same for any rows, the first that fits.
extern const Recipe kNarrowUnaligned[], kSimtNarrowUnaligned[];
// For rows that only the narrowest cp.async can copy, the first that fits; and for any rows.
extern const Recipe kWordAligned[], kUnaligned[];
// In their place, where they would spill.
extern const Recipe kWordAlignedSmall[], kUnalignedSmall[];
// On Hopper, for thin and short products that leave most of a wgmma tile empty.
extern const Recipe kBesideWgmma[];
// For thin, long and tiny products, in every set. The list is its own mirror image.
extern const Recipe kSliced[];

// The operations that move the same bytes in the same way, and so share their tuned sizes.
typedef struct {
  const Recipe *recipes;
  bool a_k_major;
  int input_bytes, output_bytes;
} Family;

// The fastest of a family's recipes for one size, on kDefaultCard.
typedef struct {
  const Family *family;
  Size size;
  Shape tile; // names the first recipe that has it
  LauncherVariant variant;
} DefaultSize;

extern const char kDefaultCard[];
extern const DefaultSize kDefaultSizes[];

// For heavy fused epilogues, in place of the entries above.
extern const DefaultSize kHeavySizes[];
// For gated operations, where half of the winner's tile cannot be multicast.
extern const DefaultSize kGatedSizes[];

#endif
