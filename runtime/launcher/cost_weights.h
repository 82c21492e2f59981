// The weights of the estimates. docs/tuning.md says what they were fitted to, and how.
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
  double unhidden_latency; // what the latency adds, even where it is no limit

  // Before and after a block's k-tiles.
  double thread_cycles, store_byte_cycles;
  double scatter_byte_cycles; // more for direct stores to unaligned lines, which fill no sector
  double tile;                // against the planner's time for that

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
  double narrow;           // more requests for each time that a box's line fits into the L2's
  double split_requests;   // splits are at different places along K, and merge fewer requests
  double same_line_cycles; // the L2 serves the requests for one of its lines one after the other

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
  LauncherBlockCosts f32, f64, tf32;
  LauncherBlockCosts beside_wgmma; // Hopper's fallbacks for 8 and 16 bits
} launcher_costs = {
    .persistent =
        {
            .start_cycles = 2410,
            .memory_read = 0.922,
            .memory_write = 1.12,
            .least_written = 0.654,
            .near_limits = 0.116,
            .workspace_pass_cycles = 3260,
            .workspace_byte_cycles = 0.000934,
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

    .thread_start_cycles = 5.33,
    .auto_cluster_cycles = 41.7,
    .split_kernel_cycles = 603,
    .cluster_cycles = 366,
    .repack_cycles = 1840,
    .repack_traffic = 2.33,

    .multiply = 0.83,
    .between_k_tiles_cycles = 4.31,
    .box_cycles = 50.3,
    .auto_issue_cycles = 92.2,
    .partial_line_cycles = 1.37,
    .crowded_blocks_per_sm = 1.14,

    .refill_cycles = {.alone = 1050, .multicast = 1310},
    .refill_multiply = 2.55,
    .latency_cycles = 1190,
    .busy_latency_cycles = 1140,

    .delivery_cycles = {.alone = 0.816, .multicast = 0.87},
    .a_request_cycles = {.alone = 1.66, .multicast = 1.75},
    .b_request_cycles = {.alone = 1.32, .multicast = 1.84},
    .unshared_request_cycles = 0.0246,
    .misaligned = 0.736,
    .narrow = 0.583,
    .split_requests = 1.36,
    .same_line_cycles = 2.72,

    .reread = 0.39,
    .spans_tiles = 0.21,

    .unhidden_l2 = 0.194,
    .unhidden_memory = 0.169,

    .next_tile_cycles = 412,
    .store_byte_cycles = 0.0256,
    .subtile_cycles = 303,
    .exposed_subtile_cycles = 245,
    .staged_subtile_cycles = 608,

    .cluster_split_cycles = 186,
    .cluster_byte_cycles = 0.0721,

    .sliced =
        {
            .start_cycles = 3130,
            .near_limits = 0.33,
            .warp_cycles = 64.8,
            .arithmetic = 1.18,
            .load_cycles = 1.03,
            .shuffle_cycles = 1.52,
            .finish_word_cycles = 0.151,
            .epilogue = 0.25,
            .l1_line_cycles = 0.421,
            .l1_pass_cycles = 0.54,
            .l2_sector_cycles = 0.0318,
            .l2_line_cycles = 1.64,
            .stored_sector_cycles = 0.595,
            .stored_line_cycles = 1.82,
            .memory_read = 1.23,
            .memory_write = 1.45,
            .load_latency_cycles = 761,
            .lone_issue = 4.31,
            .lone_l1 = 3.18,
            .warp_sum_cycles = 54.9,
            .warp_word_cycles = 6.09,
            .pass_cycles = 1130,
            .pass_word_cycles = 104,
            .pass_load_cycles = 386,
            .pass_byte_cycles = 0.00118,
        },

    .f32 =
        {
            .start_cycles = 2800,
            .near_limits = 0.41,
            .arithmetic = 0.994,
            .latency_cycles = 100,
            .unhidden_latency = 2.87,
            .thread_cycles = 0.69,
            .store_byte_cycles = 0.002,
            .scatter_byte_cycles = 0.0247,
            .tile = 0.317,
            .l2_byte_cycles = 0.0303,
            .narrow = 0.253,
            .misaligned = 0.00974,
            .memory_read = 1.55,
            .memory_write = 1.87,
            .pass_cycles = 3440,
            .pass_split_cycles = 54.6,
            .pass_byte_cycles = 0.000301,
        },

    .f64 =
        {
            .start_cycles = 3020,
            .near_limits = 0.195,
            .arithmetic = 0.907,
            .latency_cycles = 745,
            .unhidden_latency = 0.389,
            .thread_cycles = 0.576,
            .store_byte_cycles = 0.00207,
            .scatter_byte_cycles = 0.0552,
            .tile = 0.71,
            .l2_byte_cycles = 0.0169,
            .narrow = 0.771,
            .misaligned = 0.489,
            .memory_read = 1.26,
            .memory_write = 1.56,
            .pass_cycles = 3420,
            .pass_split_cycles = 143,
            .pass_byte_cycles = 0.000408,
        },

    .tf32 =
        {
            .start_cycles = 3050,
            .near_limits = 0.304,
            .arithmetic = 0.675,
            .latency_cycles = 59.1,
            .unhidden_latency = 1.75,
            .thread_cycles = 0.46,
            .store_byte_cycles = 0.00562,
            .scatter_byte_cycles = 0.0272,
            .tile = 0.538,
            .l2_byte_cycles = 0.0183,
            .narrow = 1.4,
            .misaligned = 0.782,
            .memory_read = 1.19,
            .memory_write = 1.27,
            .pass_cycles = 3710,
            .pass_split_cycles = 46.8,
            .pass_byte_cycles = 4.58e-05,
        },

    .beside_wgmma =
        {
            .start_cycles = 2210,
            .near_limits = 0.378,
            .arithmetic = 0.336,
            .latency_cycles = 92.4,
            .unhidden_latency = 5.55,
            .thread_cycles = 0.196,
            .store_byte_cycles = 0.00126,
            .scatter_byte_cycles = 0.05,
            .tile = 0.463,
            .l2_byte_cycles = 0.0385,
            .narrow = 0.297,
            .misaligned = 0.01,
            .memory_read = 1.76,
            .memory_write = 0.672,
            .pass_cycles = 3910,
            .pass_split_cycles = 47.7,
            .pass_byte_cycles = 0.000212,
        },
};

#endif
