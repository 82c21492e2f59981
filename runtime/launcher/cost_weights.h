// The weights of the estimate in cost.h. They were fitted to an H100, as docs/tuning.md describes.
// Cycles are those of one SM, and a weight with no unit in its name is a factor.
#ifndef LAUNCHER_COST_WEIGHTS_H
#define LAUNCHER_COST_WEIGHTS_H

// What the L2 can keep for reuse: its two partitions hold many lines twice.
#define LAUNCHER_L2_BYTES 32e6

// A weight that differs by whether a launch multicasts its loads.
typedef struct {
  double alone, multicast;
} LauncherByCluster;

// The weights that persistent kernels and the others each have their own of.
typedef struct {
  double start_cycles;  // once for a call
  double memory_read;   // the time of a byte, against that at the memory's peak rate
  double memory_write;  // a byte of D, against one that is read
  double least_written; // the share of a small D that leaves the L2 during the call
  double near_limits;   // what the limits near the slowest one add to it
  double workspace_pass_cycles, workspace_byte_cycles; // to add up splits
} LauncherBasicCosts;

// The weights of the estimate in sliced_cost.h.
typedef struct {
  double start_cycles;
  double near_limits; // what the limits near the slowest one add to it

  // Issuing one warp's instructions.
  double warp_cycles;        // to find its tiles
  double arithmetic;         // against the time at the peak rate
  double load_cycles;        // with its address and its bounds
  double shuffle_cycles;     // to add up one word of sums between two lanes
  double finish_word_cycles; // to scale and store one word of sums
  double epilogue;           // a fused one, against its time on one scheduler

  // The memory system.
  double l1_line_cycles, l1_pass_cycles; // for each line that a load touches, and for each pass
  double l2_sector_cycles, l2_line_cycles, stored_sector_cycles, stored_line_cycles;
  double memory_read, memory_write; // as for the other kernels

  // One block's latency.
  double load_latency_cycles;               // for each k-tile
  double lone_issue, lone_l1;               // a warp's own time, against its share of a busy SM's
  double warp_sum_cycles, warp_word_cycles; // to add another warp's sums

  // Adding up splits.
  double pass_cycles, pass_word_cycles, pass_load_cycles, pass_byte_cycles;
} LauncherSlicedCosts;

// The weights of the estimate in block_cost.h, for one type.
typedef struct {
  double start_cycles;
  double near_limits;      // what the limits near the slowest one add to it
  double arithmetic;       // against the planner's time for a k-tile
  double latency_cycles;   // of a k-tile's loads
  double unhidden_latency; // the share of the latency that nothing overlaps

  // Before and after a block's k-tiles.
  double thread_cycles, store_byte_cycles;
  double tile; // against the planner's time for that

  // The memory system.
  double l2_byte_cycles;
  double narrow;     // more for copies of less than a chunk
  double misaligned; // more for chunks whose rows cross the L2's lines
  double memory_read, memory_write;

  // Adding up splits.
  double pass_cycles, pass_split_cycles, pass_byte_cycles;
} LauncherBlockCosts;

// The program that fits the weights defines this as nothing.
#ifndef LAUNCHER_COSTS_QUALIFIER
#define LAUNCHER_COSTS_QUALIFIER const
#endif

// It holds nothing but doubles, and the values follow in the order of their declarations.
static LAUNCHER_COSTS_QUALIFIER struct {
  LauncherBasicCosts persistent, other;

  // Once for a call.
  double thread_start_cycles; // more for each thread of a persistent kernel's block
  double auto_cluster_cycles; // more for a kernel that takes its cluster's shape from the call
  double split_kernel_cycles; // more for a persistent kernel that is able to split K
  double cluster_cycles;      // more for a launch in clusters
  double repack_cycles;       // to launch the repacking pass
  double repack_traffic;      // bytes of device memory for each byte of a copy

  // The multiplying warps and the producer, for one k-tile.
  double multiply;               // against the tensor cores' time at the sustained clock
  double between_k_tiles_cycles; // the tensor cores idle, unless two consumers take turns
  double box_cycles;             // to issue one TMA instruction
  double auto_issue_cycles;      // more for a stage, if the call chooses the cluster
  double partial_line_cycles;    // for TMA to fill up a line that ends inside its box
  double crowded_blocks_per_sm;  // where large clusters crowd onto few SMs

  // From one use of a stage to the next.
  LauncherByCluster refill_cycles; // of a persistent kernel
  double refill_multiply;          // more for the time in which the stage is multiplied
  double latency_cycles;           // of another kernel's load, on an idle device
  double busy_latency_cycles;      // more when every SM is at work

  // The L2. A request is for one line of up to 128 bytes.
  LauncherByCluster delivery_cycles; // for a line to reach a block
  // The L2 merges neighbouring SMs' requests for a line, unless they multicast it. In the order of
  // the tiles, neighbours have the same B more often than the same A.
  LauncherByCluster a_request_cycles, b_request_cycles;
  double unshared_request_cycles; // more for the first request for a line
  double misaligned;              // more requests for lines that cross those of the L2
  double narrow;         // more requests for each time that a box's line fits into the L2's
  double split_requests; // splits are at different places along K, and merge fewer requests

  // Device memory.
  double reread;      // a byte that the L2 may have lost
  double spans_tiles; // the share of reuse that is lost where splits span tiles

  // What the L2's time and that of device memory add, even where they are no limit. They take
  // power, for one thing, and a device at its power limit slows down.
  double unhidden_l2, unhidden_memory;

  // Storing a tile.
  double next_tile_cycles; // for a persistent block to go on to another
  double store_byte_cycles, subtile_cycles;
  double exposed_subtile_cycles; // for one that is stored before the next tile starts
  double staged_subtile_cycles;  // more for one that TMA cannot store

  // Adding up splits.
  double cluster_split_cycles, cluster_byte_cycles;

  LauncherSlicedCosts sliced;
  LauncherBlockCosts f32, f64;
} launcher_costs = {
    .persistent =
        {
            .start_cycles = 2600,
            .memory_read = 0.949,
            .memory_write = 1.1,
            .least_written = 0.415,
            .near_limits = 0.108,
            .workspace_pass_cycles = 2970,
            .workspace_byte_cycles = 0.000849,
        },
    .other =
        {
            .start_cycles = 3090,
            .memory_read = 0.952,
            .memory_write = 0.43,
            .least_written = 0.5,
            .near_limits = 0.059,
            .workspace_pass_cycles = 4480,
            .workspace_byte_cycles = 0.0021,
        },

    .thread_start_cycles = 4.07,
    .auto_cluster_cycles = 121,
    .split_kernel_cycles = 844,
    .cluster_cycles = 359,
    .repack_cycles = 3500,
    .repack_traffic = 2.4,

    .multiply = 0.887,
    .between_k_tiles_cycles = 15.9,
    .box_cycles = 59.5,
    .auto_issue_cycles = 71.8,
    .partial_line_cycles = 0.612,
    .crowded_blocks_per_sm = 1.14,

    .refill_cycles = {.alone = 1130, .multicast = 1420},
    .refill_multiply = 2.22,
    .latency_cycles = 1190,
    .busy_latency_cycles = 1140,

    .delivery_cycles = {.alone = 0.819, .multicast = 0.987},
    .a_request_cycles = {.alone = 1.94, .multicast = 2.06},
    .b_request_cycles = {.alone = 1.36, .multicast = 2},
    .unshared_request_cycles = 0.14,
    .misaligned = 0.572,
    .narrow = 0.433,
    .split_requests = 1.35,

    .reread = 0.75,
    .spans_tiles = 0.389,

    .unhidden_l2 = 0.0768,
    .unhidden_memory = 0.15,

    .next_tile_cycles = 409,
    .store_byte_cycles = 0.0448,
    .subtile_cycles = 312,
    .exposed_subtile_cycles = 384,
    .staged_subtile_cycles = 773,

    .cluster_split_cycles = 229,
    .cluster_byte_cycles = 0.0639,

    .sliced =
        {
            .start_cycles = 2780,
            .near_limits = 0.262,
            .warp_cycles = 64.5,
            .arithmetic = 1.39,
            .load_cycles = 1.03,
            .shuffle_cycles = 1.27,
            .finish_word_cycles = 1.9,
            .epilogue = 0.25,
            .l1_line_cycles = 0.559,
            .l1_pass_cycles = 0.423,
            .l2_sector_cycles = 0.0653,
            .l2_line_cycles = 1.5,
            .stored_sector_cycles = 1.23,
            .stored_line_cycles = 1.47,
            .memory_read = 1.41,
            .memory_write = 0.664,
            .load_latency_cycles = 678,
            .lone_issue = 6.86,
            .lone_l1 = 0.985,
            .warp_sum_cycles = 59.9,
            .warp_word_cycles = 4.04,
            .pass_cycles = 1200,
            .pass_word_cycles = 60,
            .pass_load_cycles = 362,
            .pass_byte_cycles = 0.00357,
        },

    .f32 =
        {
            .start_cycles = 2670,
            .near_limits = 0.173,
            .arithmetic = 0.952,
            .latency_cycles = 693,
            .unhidden_latency = 0.368,
            .thread_cycles = 1.76,
            .store_byte_cycles = 0.0215,
            .tile = 0.552,
            .l2_byte_cycles = 0.0351,
            .narrow = 0.388,
            .misaligned = 0.01,
            .memory_read = 2.1,
            .memory_write = 1.17,
            .pass_cycles = 3150,
            .pass_split_cycles = 54.5,
            .pass_byte_cycles = 0.000285,
        },

    .f64 =
        {
            .start_cycles = 2500,
            .near_limits = 0.237,
            .arithmetic = 0.895,
            .latency_cycles = 880,
            .unhidden_latency = 0.286,
            .thread_cycles = 0.29,
            .store_byte_cycles = 0.00779,
            .tile = 0.905,
            .l2_byte_cycles = 0.0147,
            .narrow = 0.807,
            .misaligned = 0.593,
            .memory_read = 1.25,
            .memory_write = 1.25,
            .pass_cycles = 3350,
            .pass_split_cycles = 146,
            .pass_byte_cycles = 9e-05,
        },
};

#endif
