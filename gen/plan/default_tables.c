#include "plan/default_tables.h"

// Every wgmma kernel repacks, so that unaligned operands get the same choice of tiles.
enum {
  kPlain = RECIPE_REPACK,
  kWhole = kPlain | RECIPE_CLUSTER,
  kSplit = kWhole | RECIPE_SPLIT,
  kStream = kWhole | RECIPE_STREAM,
  kPingPong = kWhole | RECIPE_PING_PONG,
  kThin = kPlain | RECIPE_SPLIT,
  kThinStream = kPlain | RECIPE_STREAM,
  kPlainPingPong = kPlain | RECIPE_PING_PONG,
  kPair = kPlain | RECIPE_TWO_BLOCKS,
  kThinPair = kThin | RECIPE_TWO_BLOCKS,
  kTiny = kPlainPingPong | RECIPE_TWO_BLOCKS,
};

// mma.sync kernels that repack and can split K.
enum {
  kDeep = RECIPE_PIPELINED | RECIPE_REPACK | RECIPE_SPLIT,
  kPaired = kDeep | RECIPE_TWO_BLOCKS,
};

// mma.sync kernels that can split K, on a card where wgmma would be derived.
enum { kMmaSyncSplit = RECIPE_MMA_SYNC | RECIPE_SPLIT };

// clang-format off
#define TILE(rows, columns, steps) .tile = {.m = (rows), .n = (columns), .k = (steps)}
#define RECIPE(rows, columns, steps, bytes, flags) \
  {TILE(rows, columns, steps), .align_bytes = (bytes), .options = (flags)}
#define ALIGNED(rows, columns, steps, flags) RECIPE(rows, columns, steps, kMaxVectorBytes, flags)
#define WORD_ALIGNED(rows, columns, steps, flags) RECIPE(rows, columns, steps, kWordBytes, flags)
#define UNALIGNED(rows, columns, steps, flags) RECIPE(rows, columns, steps, 1, flags)
#define SLICED(rows, columns, steps) UNALIGNED(rows, columns, steps, RECIPE_SLICED)
#define WARP(rows, columns, steps) .warp = {.m = (rows), .n = (columns), .k = (steps)}
// For recipes that name their warp: what A and B must be aligned to. All of these can split K.
#define VECTORS .align_bytes = kMaxVectorBytes, .options = RECIPE_SPLIT
#define ELEMENTS .align_bytes = 1, .options = RECIPE_SPLIT
#define ELEMENTS_STAGED .align_bytes = 1, .options = RECIPE_SPLIT | RECIPE_STAGED
#define END {.options = 0}

// Most small tiles have no cluster and no splits, since the code for those costs a short launch up
// to a tenth of its time even where it goes unused. A tuned size names the first recipe of its tile.
const Recipe kWgmmaAlongK[] = {
    ALIGNED(128, 256, 4, kWhole), ALIGNED(128, 224, 4, kWhole), ALIGNED(224, 128, 4, kWhole),
    ALIGNED(208, 128, 4, kWhole),
    ALIGNED(128, 192, 4, kPingPong), ALIGNED(192, 128, 4, kPingPong),
    ALIGNED(128, 176, 4, kPingPong), ALIGNED(176, 128, 4, kPingPong),
    ALIGNED(128, 160, 4, kPingPong), ALIGNED(160, 128, 4, kPingPong),
    ALIGNED(128, 144, 4, kPingPong), ALIGNED(144, 128, 4, kPingPong),
    ALIGNED(128, 128, 4, kPingPong),
    ALIGNED(128, 128, 4, kSplit), ALIGNED(128, 96, 4, kSplit), ALIGNED(96, 128, 4, kSplit),
    ALIGNED(128, 112, 4, kPlain), ALIGNED(128, 96, 4, kPlain), ALIGNED(128, 80, 4, kPlain),
    ALIGNED(128, 64, 4, kPlain),
    ALIGNED(64, 192, 4, kPlain), ALIGNED(64, 176, 4, kPlain), ALIGNED(64, 160, 4, kWhole),
    ALIGNED(64, 160, 4, kPlain), ALIGNED(64, 144, 4, kPlain), ALIGNED(64, 128, 4, kWhole),
    ALIGNED(64, 112, 4, kPlain),
    ALIGNED(64, 128, 4, kSplit), ALIGNED(64, 96, 4, kSplit),
    ALIGNED(64, 96, 4, kPlain), ALIGNED(64, 80, 4, kPlain),
    ALIGNED(64, 64, 8, kStream), ALIGNED(64, 64, 8, kPlain), ALIGNED(64, 64, 4, kTiny),
    ALIGNED(64, 64, 1, kTiny),
    ALIGNED(64, 48, 8, kThin), ALIGNED(64, 40, 8, kPlain), ALIGNED(64, 32, 8, kSplit),
    ALIGNED(64, 32, 8, kPlain),
    ALIGNED(16, 64, 16, kThin), ALIGNED(16, 64, 8, kThinPair), ALIGNED(16, 64, 8, kThinStream),
    END};
const Recipe kWgmmaAlongN[] = {
    ALIGNED(128, 256, 4, kWhole), ALIGNED(128, 256, 4, kStream), ALIGNED(192, 160, 4, kWhole),
    ALIGNED(224, 128, 4, kWhole),
    ALIGNED(128, 192, 4, kPingPong), ALIGNED(192, 128, 4, kPingPong),
    ALIGNED(176, 128, 4, kPingPong), ALIGNED(160, 128, 4, kPingPong),
    ALIGNED(144, 128, 4, kPingPong), ALIGNED(128, 128, 4, kPingPong),
    ALIGNED(128, 128, 4, kStream), ALIGNED(192, 96, 4, kWhole), ALIGNED(112, 128, 4, kWhole),
    ALIGNED(64, 256, 4, kWhole),
    ALIGNED(128, 128, 4, kSplit), ALIGNED(96, 128, 4, kSplit), ALIGNED(80, 128, 4, kSplit),
    ALIGNED(64, 128, 4, kSplit), ALIGNED(160, 64, 4, kSplit), ALIGNED(128, 64, 4, kSplit),
    ALIGNED(128, 256, 4, kPlain), ALIGNED(128, 128, 4, kPlain),
    ALIGNED(128, 64, 4, kPlain), ALIGNED(64, 192, 4, kPlain), ALIGNED(64, 128, 4, kPlain),
    ALIGNED(64, 64, 8, kStream), ALIGNED(64, 64, 8, kPlain), ALIGNED(64, 64, 4, kTiny),
    ALIGNED(64, 64, 1, kTiny), ALIGNED(64, 32, 8, kSplit), ALIGNED(64, 32, 8, kPlain),
    ALIGNED(16, 128, 8, kThin), ALIGNED(16, 64, 8, kThinPair),
    END};
const Recipe kWgmmaPromoting[] = {
    ALIGNED(128, 256, 4, kWhole), ALIGNED(112, 256, 4, kWhole), ALIGNED(128, 192, 4, kWhole),
    ALIGNED(192, 128, 4, kWhole), ALIGNED(128, 176, 4, kWhole), ALIGNED(128, 160, 4, kWhole),
    ALIGNED(144, 128, 4, kWhole), ALIGNED(192, 96, 4, kWhole), ALIGNED(128, 128, 4, kWhole),
    ALIGNED(192, 64, 4, kWhole),
    ALIGNED(128, 128, 4, kSplit), ALIGNED(128, 96, 4, kSplit), ALIGNED(128, 64, 4, kSplit),
    ALIGNED(64, 128, 4, kSplit),
    ALIGNED(128, 128, 4, kPlain), ALIGNED(128, 112, 4, kPlain), ALIGNED(128, 96, 4, kPlain),
    ALIGNED(128, 80, 4, kPlain), ALIGNED(128, 64, 4, kPlain),
    ALIGNED(64, 96, 8, kPlain), ALIGNED(64, 80, 8, kPlain), ALIGNED(64, 64, 8, kStream),
    ALIGNED(64, 64, 8, kPlain), ALIGNED(64, 64, 4, kPair), ALIGNED(64, 48, 8, kPlain),
    ALIGNED(64, 32, 8, kSplit), ALIGNED(64, 32, 8, kPlain),
    ALIGNED(16, 64, 8, kThinPair), ALIGNED(8, 64, 8, kPlain),
    END};

#define WGMMA(rows, columns, steps, flags) ALIGNED(rows, columns, steps, (flags) | RECIPE_WGMMA)
const Recipe kWgmmaFromRegisters[] = {
    WGMMA(128, 256, 4, kWhole), WGMMA(128, 224, 4, kWhole), WGMMA(128, 192, 4, kWhole),
    WGMMA(128, 160, 4, kWhole), WGMMA(128, 128, 4, kPingPong), WGMMA(128, 128, 4, kSplit),
    WGMMA(128, 96, 4, kSplit), WGMMA(128, 64, 4, kSplit), WGMMA(64, 128, 4, kSplit),
    WGMMA(64, 64, 8, kStream), WGMMA(64, 64, 4, kTiny), WGMMA(64, 32, 8, kSplit),
    WGMMA(16, 64, 8, kThinPair),
    END};
#define EITHER_COPY(rows, columns, steps, flags) \
  WGMMA(rows, columns, steps, flags), WGMMA(rows, columns, steps, (flags) | RECIPE_COPY_A)
const Recipe kWgmmaTransposingOne[] = {
    EITHER_COPY(128, 256, 4, kWhole), EITHER_COPY(128, 192, 4, kWhole),
    EITHER_COPY(128, 128, 4, kSplit), EITHER_COPY(128, 64, 4, kSplit),
    EITHER_COPY(64, 64, 8, kStream), EITHER_COPY(16, 64, 8, kThinPair),
    END};
const Recipe kWgmmaTransposing[] = {
    WGMMA(128, 256, 4, kWhole), WGMMA(128, 192, 4, kWhole), WGMMA(128, 160, 4, kWhole),
    WGMMA(128, 128, 4, kSplit), WGMMA(128, 96, 4, kSplit), WGMMA(128, 64, 4, kSplit),
    WGMMA(64, 128, 4, kSplit), WGMMA(64, 64, 8, kStream), WGMMA(64, 32, 8, kSplit),
    WGMMA(16, 64, 8, kThinPair),
    END};
const Recipe kWgmmaInParts[] = {
    WGMMA(128, 128, 4, kSplit), WGMMA(128, 128, 4, kStream), WGMMA(128, 112, 4, kWhole),
    WGMMA(128, 96, 4, kSplit), WGMMA(128, 64, 4, kSplit), WGMMA(64, 64, 4, kStream),
    WGMMA(64, 32, 4, kSplit),
    END};
const Recipe kWgmmaScaledD[] = {
    WGMMA(256, 128, 4, kWhole), WGMMA(192, 128, 4, kWhole), WGMMA(128, 128, 4, kWhole),
    WGMMA(128, 128, 4, kSplit), WGMMA(64, 128, 4, kSplit),
    WGMMA(32, 128, 8, kThin), WGMMA(16, 128, 8, kThin),
    END};
const Recipe kWgmmaScaledDPingPong[] = {WGMMA(128, 128, 4, kPingPong), END};

const Recipe kMmaSync[] = {
    ALIGNED(128, 256, 4, RECIPE_PIPELINED), ALIGNED(256, 128, 2, kDeep), ALIGNED(128, 128, 2, 0),
    ALIGNED(96, 128, 4, kPaired), ALIGNED(64, 128, 4, kPaired), ALIGNED(64, 64, 4, RECIPE_SPLIT),
    ALIGNED(32, 64, 4, kPaired), ALIGNED(16, 48, 8, kPaired), ALIGNED(16, 32, 8, kPaired),
    END};
const Recipe kMmaSyncPromoting[] = {
    ALIGNED(128, 128, 2, 0), ALIGNED(64, 128, 2, kPaired), ALIGNED(64, 64, 4, RECIPE_SPLIT),
    ALIGNED(32, 64, 4, kPaired), ALIGNED(16, 48, 8, kPaired), ALIGNED(16, 32, 8, kPaired),
    END};
const Recipe kMmaSyncDoubleBuffered[] = {
    ALIGNED(128, 256, 4, 0), ALIGNED(128, 128, 2, 0), ALIGNED(64, 64, 4, RECIPE_SPLIT),
    ALIGNED(32, 64, 4, RECIPE_SPLIT),
    END};
const Recipe kMmaSyncF64[] = {
    ALIGNED(128, 128, 4, RECIPE_PIPELINED),
    {TILE(64, 64, 4), WARP(32, 32, 4), .stages = 4, VECTORS},
    {TILE(32, 64, 4), WARP(16, 32, 4), .stages = 4, VECTORS},
    {TILE(32, 32, 8), WARP(16, 32, 4), .stages = 4, VECTORS},
    {TILE(32, 32, 4), WARP(16, 16, 4), .stages = 4, VECTORS},
    {TILE(16, 32, 16), WARP(16, 32, 4), .stages = 4, VECTORS},
    {TILE(16, 16, 16), WARP(16, 16, 4), .stages = 4, VECTORS},
    UNALIGNED(128, 128, 4, RECIPE_PIPELINED),
    {TILE(64, 64, 4), WARP(32, 32, 4), .stages = 4, ELEMENTS_STAGED},
    {TILE(32, 32, 8), WARP(32, 32, 2), .stages = 4, ELEMENTS},
    {TILE(32, 32, 4), WARP(16, 16, 4), .stages = 4, ELEMENTS_STAGED},
    {TILE(16, 16, 8), WARP(16, 16, 2), .stages = 4, ELEMENTS},
    END};
const Recipe kVolta[] = {ALIGNED(128, 128, 4, 0), ALIGNED(64, 64, 4, RECIPE_SPLIT), END};
const Recipe kSimt[] = {
    ALIGNED(128, 128, 8, 0), ALIGNED(128, 128, 8, RECIPE_SPLIT), ALIGNED(64, 128, 8, RECIPE_SPLIT),
    ALIGNED(32, 64, 16, RECIPE_SPLIT), ALIGNED(16, 128, 16, RECIPE_SPLIT),
    UNALIGNED(128, 128, 8, 0), UNALIGNED(64, 64, 8, RECIPE_SPLIT),
    END};
const Recipe kSimtMultistage[] = {
    ALIGNED(128, 128, 8, 0),
    {TILE(128, 128, 16), WARP(32, 64, 16), .stages = 3, ELEMENTS_STAGED},
    {TILE(64, 128, 16), WARP(32, 64, 16), .stages = 4, ELEMENTS},
    {TILE(64, 64, 16), WARP(32, 32, 16), .stages = 4, ELEMENTS_STAGED},
    {TILE(32, 64, 32), WARP(32, 64, 8), .stages = 3, ELEMENTS},
    {TILE(32, 32, 32), WARP(32, 32, 8), .stages = 3, ELEMENTS},
    {TILE(32, 32, 16), WARP(16, 32, 16), .stages = 3, ELEMENTS_STAGED},
    {TILE(16, 32, 64), WARP(16, 32, 16), .stages = 3, ELEMENTS},
    {TILE(16, 16, 32), WARP(16, 16, 8), .stages = 4, ELEMENTS},
    END};
const Recipe kSimtVectors[] = {
    {TILE(64, 128, 16), WARP(32, 64, 16), .stages = 4, VECTORS},
    {TILE(64, 64, 16), WARP(32, 32, 16), .stages = 4, VECTORS},
    {TILE(32, 64, 32), WARP(32, 64, 8), .stages = 3, VECTORS},
    {TILE(32, 32, 16), WARP(16, 32, 16), .stages = 3, VECTORS},
    END};
const Recipe kWordAligned[] = {WORD_ALIGNED(128, 128, 4, 0), WORD_ALIGNED(128, 64, 2, 0), END};
const Recipe kWordAlignedSmall[] = {WORD_ALIGNED(64, 64, 2, 0), END};
// The last is small enough for the shared memory of every later GPU.
const Recipe kUnaligned[] = {UNALIGNED(128, 64, 2, 0), UNALIGNED(64, 64, 2, RECIPE_SPLIT), END};
const Recipe kUnalignedSmall[] = {UNALIGNED(64, 64, 2, RECIPE_SPLIT), END};
const Recipe kScaledD[] = {
    ALIGNED(128, 128, 2, 0), ALIGNED(64, 128, 2, RECIPE_SPLIT), ALIGNED(32, 128, 4, RECIPE_SPLIT),
    END};
const Recipe kUnalignedScaledD[] = {
    UNALIGNED(32, 128, 2, RECIPE_SPLIT), UNALIGNED(16, 128, 2, RECIPE_SPLIT),
    END};
const Recipe kSimtScaledD[] = {
    ALIGNED(64, 128, 8, RECIPE_SPLIT), ALIGNED(16, 128, 16, RECIPE_SPLIT),
    UNALIGNED(32, 128, 8, RECIPE_SPLIT),
    END};

// No group is split along K, so the tiles for few rows come in several widths.
const Recipe kWgmmaGroupedM[] = {
    ALIGNED(128, 256, 4, kWhole), ALIGNED(128, 192, 4, kPlainPingPong),
    ALIGNED(128, 128, 4, kPingPong),
    ALIGNED(128, 128, 4, kPlainPingPong), ALIGNED(128, 128, 4, kPlain),
    ALIGNED(80, 256, 4, kPlain), ALIGNED(64, 128, 4, kPlain), ALIGNED(64, 128, 8, kPlain),
    ALIGNED(32, 64, 8, kPair),
    ALIGNED(16, 256, 4, kPlain), ALIGNED(16, 64, 16, kPlain), ALIGNED(16, 64, 8, kPair),
    END};
const Recipe kWgmmaGroupedPromoting[] = {
    ALIGNED(128, 256, 4, kWhole), ALIGNED(128, 256, 4, kPlain), ALIGNED(128, 192, 4, kPlain),
    ALIGNED(128, 128, 4, kPlain),
    ALIGNED(96, 256, 4, kPlain), ALIGNED(64, 128, 4, kPlain), ALIGNED(48, 128, 8, kPlain),
    ALIGNED(32, 64, 8, kPair), ALIGNED(16, 64, 8, kPair),
    END};
// A group's K is short, so most of these store one tile while they multiply the next.
const Recipe kWgmmaGroupedK[] = {
    ALIGNED(128, 256, 4, kWhole), ALIGNED(128, 128, 4, kPingPong),
    ALIGNED(128, 128, 4, kPlainPingPong), ALIGNED(128, 128, 1, kPingPong),
    ALIGNED(64, 64, 4, kTiny),
    END};

// With few tokens, a warp waits on its own chain of loads, conversions and products. So those tiles
// are long along K, and have many consumers or share their SM.
const Recipe kWgmmaNarrow[] = {
    ALIGNED(256, 128, 4, kWhole), ALIGNED(224, 128, 4, kWhole), ALIGNED(192, 128, 4, kSplit),
    ALIGNED(160, 192, 4, kWhole),
    ALIGNED(160, 128, 8, kSplit), ALIGNED(128, 192, 8, kSplit), ALIGNED(128, 128, 8, kSplit),
    ALIGNED(128, 128, 8, kPlain), ALIGNED(96, 192, 8, kSplit), ALIGNED(96, 128, 8, kSplit),
    ALIGNED(64, 256, 8, kStream), ALIGNED(64, 128, 8, kThinStream),
    ALIGNED(64, 128, 8, kThin), ALIGNED(64, 64, 8, kThin),
    ALIGNED(48, 256, 8, kThin), ALIGNED(48, 128, 8, kThin),
    ALIGNED(32, 256, 16, kThinStream), ALIGNED(32, 128, 16, kThin), ALIGNED(32, 64, 16, kThin),
    ALIGNED(16, 256, 16, kThinStream), ALIGNED(16, 192, 16, kThin),
    ALIGNED(16, 128, 16, kThinStream), ALIGNED(16, 64, 16, kThinPair), ALIGNED(8, 64, 16, kThinPair),
    END};
const Recipe kWgmmaGroupedNarrow[] = {
    ALIGNED(256, 128, 4, kWhole), ALIGNED(192, 128, 4, kWhole), ALIGNED(128, 256, 8, kWhole),
    ALIGNED(128, 192, 8, kWhole), ALIGNED(128, 128, 8, kPlain),
    ALIGNED(64, 256, 8, kPlain), ALIGNED(64, 128, 8, kPlain), ALIGNED(48, 256, 8, kPlain),
    ALIGNED(32, 256, 8, kPlain), ALIGNED(32, 128, 16, kPlain), ALIGNED(32, 64, 16, kPair),
    ALIGNED(16, 256, 16, kPlain), ALIGNED(16, 128, 16, kPlain), ALIGNED(16, 128, 16, kPair),
    ALIGNED(16, 128, 8, kPair), ALIGNED(16, 64, 16, kPair), ALIGNED(8, 256, 16, kPlain),
    ALIGNED(8, 64, 16, kPair),
    END};
#define NARROW(flags) .align_bytes = kMaxVectorBytes, .options = (flags)
const Recipe kMmaSyncNarrow[] = {
    {TILE(128, 128, 4), WARP(64, 32, 4), NARROW(kDeep)},
    {TILE(64, 128, 4), WARP(64, 32, 4), NARROW(kDeep)},
    {TILE(64, 64, 8), WARP(64, 32, 4), NARROW(kDeep)},
    {TILE(32, 128, 8), WARP(32, 32, 4), NARROW(kDeep)},
    {TILE(32, 64, 16), WARP(32, 64, 4), NARROW(kPaired)},
    {TILE(16, 128, 8), WARP(16, 32, 4), NARROW(kDeep)},
    {TILE(16, 64, 8), WARP(16, 32, 4), NARROW(kDeep)},
    {TILE(16, 32, 16), WARP(16, 32, 4), NARROW(kPaired)},
    END};
const Recipe kMmaSyncNarrowDoubleBuffered[] = {
    {TILE(128, 128, 4), WARP(64, 32, 4), VECTORS},
    {TILE(64, 128, 4), WARP(64, 32, 4), VECTORS},
    {TILE(32, 128, 8), WARP(32, 32, 4), VECTORS},
    {TILE(16, 64, 8), WARP(16, 32, 4), VECTORS},
    END};
const Recipe kSimtNarrow[] = {
    ALIGNED(64, 128, 16, RECIPE_SPLIT), ALIGNED(16, 64, 64, RECIPE_SPLIT),
    END};
const Recipe kNarrowUnaligned[] = {
    UNALIGNED(32, 64, 2, RECIPE_SPLIT), UNALIGNED(16, 32, 2, RECIPE_SPLIT),
    END};
const Recipe kSimtNarrowUnaligned[] = {UNALIGNED(32, 64, 16, RECIPE_SPLIT), END};

const Recipe kBesideWgmma[] = {
    ALIGNED(128, 16, 2, kMmaSyncSplit), ALIGNED(16, 128, 2, kMmaSyncSplit),
    ALIGNED(16, 32, 8, kMmaSyncSplit), WORD_ALIGNED(64, 64, 2, kMmaSyncSplit),
    UNALIGNED(128, 16, 2, kMmaSyncSplit), UNALIGNED(16, 128, 2, kMmaSyncSplit),
    END};
const Recipe kSliced[] = {SLICED(1, 4, 1), SLICED(4, 1, 1), SLICED(4, 4, 1), END};

const char kDefaultCard[] = "NVIDIA H100 80GB HBM3";

#define FAMILY(list, k_major, input, output) \
  {.recipes = (list), .a_k_major = (k_major), .input_bytes = (input), .output_bytes = (output)}
// The numbers in their names are the bits of the inputs, and of D.
static const Family kAlongK16 = FAMILY(kWgmmaAlongK, true, 2, 2);
static const Family kAlongK8To32 = FAMILY(kWgmmaAlongK, true, 1, 4);
static const Family kAlongK32 = FAMILY(kWgmmaAlongK, true, 4, 4);
static const Family kAlongN16 = FAMILY(kWgmmaAlongN, true, 2, 2);
static const Family kAlongMn16 = FAMILY(kWgmmaAlongN, false, 2, 2);
static const Family kPromoting8To16 = FAMILY(kWgmmaPromoting, true, 1, 2);

#define SIZE(rows, columns, depth, count) \
  .size = {.m = (rows), .n = (columns), .k = (depth), .batch = (count)}
#define CLUSTER(rows, columns) .variant.cluster_m = (rows), .variant.cluster_n = (columns)
#define SPLITS(count) .variant.splits = (count)

const DefaultSize kDefaultSizes[] = {
    {&kAlongK16, SIZE(1024, 1024, 1024, 1), TILE(128, 64, 4), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongK16, SIZE(2048, 2048, 2048, 1), TILE(128, 128, 4), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongK16, SIZE(4096, 4096, 4096, 1), TILE(128, 256, 4), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongK16, SIZE(8192, 8192, 8192, 1), TILE(128, 192, 4), CLUSTER(2, 1), SPLITS(1)},
    {&kAlongK16, SIZE(512, 6144, 4096, 1), TILE(128, 192, 4), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongK16, SIZE(512, 4096, 4096, 1), TILE(128, 128, 4), CLUSTER(2, 1), SPLITS(1)},
    {&kAlongK16, SIZE(512, 28672, 4096, 1), TILE(128, 176, 4), CLUSTER(2, 1), SPLITS(1)},
    {&kAlongK16, SIZE(512, 4096, 14336, 1), TILE(128, 128, 4), CLUSTER(2, 1), SPLITS(1)},
    {&kAlongK16, SIZE(2048, 6144, 4096, 1), TILE(128, 192, 4), CLUSTER(2, 1), SPLITS(1)},
    {&kAlongK16, SIZE(2048, 4096, 4096, 1), TILE(128, 256, 4), CLUSTER(2, 1), SPLITS(1)},
    {&kAlongK16, SIZE(2048, 28672, 4096, 1), TILE(128, 176, 4), CLUSTER(2, 1), SPLITS(1)},
    {&kAlongK16, SIZE(2048, 4096, 14336, 1), TILE(128, 256, 4), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongK16, SIZE(1, 6144, 4096, 1), TILE(16, 64, 8), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongK16, SIZE(1, 4096, 4096, 1), TILE(16, 64, 16), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongK16, SIZE(1, 28672, 4096, 1), TILE(64, 64, 8), CLUSTER(1, 4), SPLITS(1)},
    {&kAlongK16, SIZE(1, 4096, 14336, 1), TILE(16, 64, 16), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongK16, SIZE(16, 6144, 4096, 1), TILE(16, 64, 8), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongK16, SIZE(16, 4096, 4096, 1), TILE(16, 64, 16), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongK16, SIZE(16, 28672, 4096, 1), TILE(64, 64, 8), CLUSTER(1, 4), SPLITS(1)},
    {&kAlongK16, SIZE(16, 4096, 14336, 1), TILE(16, 64, 16), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongK16, SIZE(128, 6144, 4096, 1), TILE(64, 128, 4), CLUSTER(2, 1), SPLITS(1)},
    {&kAlongK16, SIZE(128, 4096, 4096, 1), TILE(64, 64, 8), CLUSTER(2, 1), SPLITS(1)},
    {&kAlongK16, SIZE(128, 28672, 4096, 1), TILE(128, 128, 4), CLUSTER(1, 4), SPLITS(1)},
    {&kAlongK16, SIZE(128, 4096, 14336, 1), TILE(64, 64, 8), CLUSTER(2, 1), SPLITS(1)},
    {&kAlongK16, SIZE(7000, 1760, 1760, 1), TILE(192, 128, 4), CLUSTER(1, 2), SPLITS(1)},
    {&kAlongK16, SIZE(64, 2560, 2560, 1), TILE(64, 32, 8), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongK16, SIZE(128, 7680, 2560, 1), TILE(64, 128, 4), CLUSTER(2, 1), SPLITS(1)},
    {&kAlongK16, SIZE(1500, 3072, 1024, 1), TILE(128, 144, 4), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongK16, SIZE(16, 512, 500000, 1), TILE(64, 32, 8), CLUSTER(1, 1), SPLITS(6)},
    {&kAlongK16, SIZE(9124, 5124, 2048, 1), TILE(128, 192, 4), CLUSTER(2, 1), SPLITS(1)},
    {&kAlongK16, SIZE(8457, 35, 4096, 1), TILE(64, 64, 4), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongK16, SIZE(8192, 50257, 768, 1), TILE(128, 192, 4), CLUSTER(1, 2), SPLITS(1)},
    {&kAlongK16, SIZE(1000, 1000, 1000, 1), TILE(64, 160, 4), CLUSTER(4, 1), SPLITS(1)},
    {&kAlongK16, SIZE(512, 512, 64, 96), TILE(128, 256, 4), CLUSTER(1, 2), SPLITS(1)},
    {&kAlongK16, SIZE(64, 64, 64, 4096), TILE(64, 64, 4), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongK8To32, SIZE(4096, 4096, 4096, 1), TILE(128, 176, 4), CLUSTER(1, 2), SPLITS(1)},
    {&kAlongK32, SIZE(4096, 4096, 4096, 1), TILE(128, 256, 4), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongN16, SIZE(4096, 4096, 4096, 1), TILE(128, 256, 4), CLUSTER(1, 1), SPLITS(1)},
    {&kAlongMn16, SIZE(4096, 4096, 4096, 1), TILE(128, 256, 4), CLUSTER(1, 2), SPLITS(1)},
    {&kAlongN16, SIZE(1024, 128, 1024, 32), TILE(64, 128, 4), CLUSTER(1, 1), SPLITS(1)},
    {&kPromoting8To16, SIZE(4096, 4096, 4096, 1), TILE(128, 256, 4), CLUSTER(1, 1), SPLITS(1)},
    {&kPromoting8To16, SIZE(8192, 8192, 8192, 1), TILE(192, 128, 4), CLUSTER(1, 2), SPLITS(1)},
    {&kPromoting8To16, SIZE(16, 28672, 4096, 1), TILE(64, 128, 4), CLUSTER(1, 4), SPLITS(1)},
    {0}};

const DefaultSize kHeavySizes[] = {
    // These use every SM. The winners above use half, and take a third longer when they start
    // behind another layer's kernel.
    {&kAlongK16, SIZE(1, 4096, 14336, 1), TILE(64, 32, 8), CLUSTER(1, 2), SPLITS(1)},
    {&kAlongK16, SIZE(16, 4096, 14336, 1), TILE(64, 32, 8), CLUSTER(1, 2), SPLITS(1)},
    {&kAlongK16, SIZE(4096, 4096, 4096, 1), TILE(128, 128, 4), CLUSTER(1, 2), SPLITS(1)},
    {0}};

const DefaultSize kGatedSizes[] = {
    {&kAlongK16, SIZE(2048, 28672, 4096, 1), TILE(192, 128, 4), CLUSTER(1, 2), SPLITS(1)},
    {0}};
// clang-format on
