// All that the launcher knows about a kernel. It is in the operation's terms, even where the kernel
// is swapped.
#ifndef LAUNCHER_DESCRIPTOR_H
#define LAUNCHER_DESCRIPTOR_H

#include "arguments.h"

enum { LAUNCHER_MAX_CLUSTER_BLOCKS = 8, LAUNCHER_WORKSPACE_ALIGN_BYTES = 256 };

// The threads of a sliced kernel's block, all of which may share one tile.
enum { LAUNCHER_MOST_SLICE_BITS = 8, LAUNCHER_MOST_SLICES = 1 << LAUNCHER_MOST_SLICE_BITS };

// What one TMA instruction copies: `lines` lines of `line_bytes`, swizzled at that width.
typedef struct {
  int line_bytes, lines; // both 0 where the kernel has no tensor map
} LauncherBox;

// How a kernel moves one tensor.
typedef struct {
  int align_bytes;  // that an operand's address and strides must have
  int vector_bytes; // that a sliced kernel moves at a time, if they are aligned
  LauncherBox box;
  // With any of these, it reads the operand only as a copy in the workspace.
  bool transposed; // the copy is K-major, and the operand is not
  bool in_parts;   // the copy has a high and a low tf32 part for each element
  bool reordered;  // the copy is K-major, and has K in the order of the packed weights
  int scales_at;   // if not 0, the copy is quantized to bytes, and this row gets its scales
} LauncherAccess;

// How a kernel divides K.
typedef enum {
  LAUNCHER_SPLIT_NONE,
  LAUNCHER_SPLIT_CLUSTER,   // every tile, among the blocks of a cluster
  LAUNCHER_SPLIT_WORKSPACE, // every tile, and a second kernel adds up the parts
  LAUNCHER_SPLIT_STREAM,    // the same, but only the tiles that leave the last wave short
} LauncherSplit;

// A kernel's file has a function for each of these that it needs. A call launches the first four,
// in order. The last packs the weights, beforehand.
typedef enum {
  LAUNCHER_REPACK,
  LAUNCHER_MULTIPLY,
  LAUNCHER_REDUCE, // adds up the splits
  LAUNCHER_JOIN,   // completes the reduced outputs
  LAUNCHER_PACK,
  LAUNCHER_PASSES
} LauncherPass;

// What each consumer of a persistent kernel does for one k-tile, beside its products.
typedef struct {
  int count;        // of those that share a tile
  int read_cycles;  // in which shared memory feeds the products of all of them
  int dequantizing; // a thread's instructions
  int additions;    // a thread's, of partial sums to its accumulators
  int scales;       // those that a thread reads for that
  int skipped_rows; // a group's last tile is multiplied in parts of so many rows; 0 if it is whole
} LauncherConsumers;

typedef struct {
  int compute_capability; // 90 for 9.0
  bool exact_capability;  // no newer device can run it
  int tile_m, tile_n, tile_k, cluster_m, cluster_n;
  int threads, shared_bytes, blocks_per_sm, stages;
  int band;         // the rows of tiles that the rasterization walks together
  bool needs_d_map; // it can only store through TMA
  bool persistent;  // one wave of blocks loops over the tiles
  bool sliced;      // its tile is one thread's, and each call chooses how many threads share it
  bool dependent_launch; // programmatic: it waits for the stream's previous kernel by itself
  bool dependent_reduce; // the same for its reducing pass alone
  bool dependent_join;   // and for its joining pass
  bool swapped;          // it multiplies the transposes of B and A
  bool auto_cluster;     // each call chooses its cluster, which then divides the boxes' lines
  bool ping_pong;        // one consumer stores while the other multiplies
  bool repacks;          // it copies operands that it cannot read in place into the workspace
  bool packs;            // its weights are packed
  LauncherSplit split;
  int least_splits, most_splits;
  int cell_m, cell_n; // what a warp reduces by itself; 0 if there is no reduced output

  // For the estimate. Cycles are those of one SM.
  int k_tile_cycles;     // to multiply one k-tile
  int tile_cycles;       // for all else that a tile takes; 0 if the kernel is persistent
  bool stores_direct;    // from registers, where a warp has only parts of D's lines
  int epilogue_cycles;   // what a fused epilogue adds to storing a tile
  int stage_boxes;       // the TMA instructions that fill one stage
  int subtiles;          // the pieces in which a warp stores its share of a tile
  int deferred_subtiles; // those of them that are stored while the next tile is multiplied
  int single_tile_k;     // a sliced kernel's tile_k where it loads single elements
  int run_k;             // its adjacent positions of K where it loads vectors
  LauncherConsumers consumers;

  LauncherAccess tensors[LAUNCHER_MAX_TENSORS]; // in the order of the operation's table
  LauncherLayout arguments[LAUNCHER_MAX_ARGUMENTS];
} LauncherKernel;

// What a kernel leaves to each call. In a requested variant, the estimate chooses each field that
// is 0.
typedef struct {
  int cluster_m, cluster_n, splits;
  int slices; // the threads that share a tile of a sliced kernel
} LauncherVariant;

static inline bool launcher_has_box(const LauncherKernel *kernel, int tensor) {
  return kernel->tensors[tensor].box.lines != 0;
}

// Whether it can multicast a side's tiles. Packed weights and gathered rows do not come in boxes.
static inline bool launcher_has_boxes(const LauncherKernel *kernel, LauncherSide side) {
  return launcher_has_box(kernel, side == LAUNCHER_SIDE_M ? LAUNCHER_A : LAUNCHER_B);
}

static inline bool launcher_has_pass(const LauncherKernel *kernel, LauncherPass pass) {
  return pass == LAUNCHER_REPACK   ? kernel->repacks
         : pass == LAUNCHER_REDUCE ? kernel->split >= LAUNCHER_SPLIT_WORKSPACE
         : pass == LAUNCHER_JOIN   ? kernel->cell_m > 0
         : pass == LAUNCHER_PACK   ? kernel->packs
                                   : true;
}

// What a pass's function adds to the kernel's name.
static inline const char *launcher_pass_suffix(LauncherPass pass) {
  return pass == LAUNCHER_REPACK   ? "_repack"
         : pass == LAUNCHER_REDUCE ? "_reduce"
         : pass == LAUNCHER_JOIN   ? "_join"
         : pass == LAUNCHER_PACK   ? "_pack"
                                   : "";
}

#endif
