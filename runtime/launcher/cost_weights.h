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

// For one k-tile of a persistent kernel.
typedef struct {
  // A warp's time on its scheduler.
  double dequantizing_cycles, addition_cycles, scale_cycles;
  double slab_cycles; // until a k-tile's narrow weights are in its registers
  // What the helpers' copies take from shared memory, for each line of the L2 that they read.
  double scale_line_cycles, gathered_line_cycles;
  double exposed; // the share that shows of the shorter of the products and all warps' other work

  // One consumer's time, were it alone on the SM.
  double lone_multiply, lone_work; // against its share of a busy SM's
  double loop_cycles;
} LauncherConsumerCosts;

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
  double helper_cycles;       // more where warps beside the producer load scales or gather rows
  double cluster_cycles;      // more for a launch in clusters
  double last_k_tile;         // its products follow the last load
  double repack_cycles;       // to launch the repacking pass
  double repack_traffic;      // bytes of device memory for each byte of a copy

  // The multiplying warps and the producer, for one k-tile.
  double multiply;               // against the tensor cores' time at the sustained clock
  double between_k_tiles_cycles; // the tensor cores idle, unless two consumers take turns
  double busy_multiply;          // more when all SMs multiply, which lowers the clock
  double shared_read;            // what reading the operands adds, against its own time
  double box_cycles;             // to issue one TMA instruction
  double auto_issue_cycles;      // more for a stage, if the call chooses the cluster
  double partial_line_cycles;    // for TMA to fill up a line that ends inside its box
  double crowded_blocks_per_sm;  // where large clusters crowd onto few SMs

  // What the consumers do beside their products.
  LauncherConsumerCosts consumer;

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
  double turn_cycles;      // the same with ping-pong
  double run_ahead;        // the share of the stages that fill meanwhile
  double store_byte_cycles, subtile_cycles;
  double exposed_subtile_cycles; // for one that is stored before the next tile starts
  double swapped_subtile;        // against those times, where warps store together
  double staged_subtile_cycles;  // more for one that TMA cannot store
  double bounded_subtile_cycles; // the same where threads copy whole chunks of a routed D

  // Groups.
  double group_start_cycles, group_tile_cycles; // to find the first tile's group, and another's
  double skipped_share;                         // of the time of products that are left out
  double cleared_element_cycles;                // in the stage that has the end of a group along K
  double group_spread;                          // of the number of tiles, in standard deviations

  // Adding up splits.
  double cluster_split_cycles, cluster_byte_cycles;

  LauncherSlicedCosts sliced;
  LauncherBlockCosts f32, f64, tf32;
  LauncherBlockCosts beside_wgmma; // Hopper's fallbacks for 8 and 16 bits
} launcher_costs = {
    .persistent =
        {
            .start_cycles = 3390,
            .memory_read = 0.881,
            .memory_write = 0.962,
            .least_written = 0.75,
            .near_limits = 0.09,
            .workspace_pass_cycles = 2270,
            .workspace_byte_cycles = 0.000975,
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

    .thread_start_cycles = 0.892,
    .auto_cluster_cycles = 285,
    .split_kernel_cycles = 519,
    .helper_cycles = 547,
    .cluster_cycles = 192,
    .last_k_tile = 1.07,
    .repack_cycles = 1840,
    .repack_traffic = 2.33,

    .multiply = 0.673,
    .between_k_tiles_cycles = 21.2,
    .busy_multiply = 0.104,
    .shared_read = 0.184,
    .box_cycles = 48.1,
    .auto_issue_cycles = 136,
    .partial_line_cycles = 0.0313,
    .crowded_blocks_per_sm = 1.08,

    .consumer =
        {
            .dequantizing_cycles = 1.27,
            .addition_cycles = 1.79,
            .scale_cycles = 5.49,
            .slab_cycles = 58.9,
            .scale_line_cycles = 0.547,
            .gathered_line_cycles = 2.02,
            .exposed = 0.419,
            .lone_multiply = 0.761,
            .lone_work = 1.07,
            .loop_cycles = 42.9,
        },

    .refill_cycles = {.alone = 1080, .multicast = 1450},
    .refill_multiply = 2.2,
    .latency_cycles = 1190,
    .busy_latency_cycles = 1140,

    .delivery_cycles = {.alone = 1.15, .multicast = 0.65},
    .a_request_cycles = {.alone = 1.53, .multicast = 1.7},
    .b_request_cycles = {.alone = 1.2, .multicast = 1.78},
    .unshared_request_cycles = 0.00247,
    .misaligned = 0.932,
    .narrow = 0.784,
    .split_requests = 1.39,
    .same_line_cycles = 1.96,

    .reread = 0.742,
    .spans_tiles = 0.254,

    .unhidden_l2 = 0.193,
    .unhidden_memory = 0.212,

    .next_tile_cycles = 670,
    .turn_cycles = 400,
    .run_ahead = 0.288,
    .store_byte_cycles = 0.0123,
    .subtile_cycles = 251,
    .exposed_subtile_cycles = 273,
    .swapped_subtile = 1.36,
    .staged_subtile_cycles = 608,
    .bounded_subtile_cycles = 571,

    .group_start_cycles = 2850,
    .group_tile_cycles = 241,
    .skipped_share = 0.375,
    .cleared_element_cycles = 0.0513,
    .group_spread = 1.21,

    .cluster_split_cycles = 216,
    .cluster_byte_cycles = 0.0703,

    .sliced =
        {
            .start_cycles = 3210,
            .near_limits = 0.334,
            .warp_cycles = 25,
            .arithmetic = 1.15,
            .load_cycles = 0.576,
            .shuffle_cycles = 2.56,
            .finish_word_cycles = 0.144,
            .epilogue = 0.25,
            .l1_line_cycles = 1.1,
            .l1_pass_cycles = 0.102,
            .l2_sector_cycles = 0.0273,
            .l2_line_cycles = 0.559,
            .stored_sector_cycles = 0.614,
            .stored_line_cycles = 2.01,
            .memory_read = 1.16,
            .memory_write = 1.9,
            .load_latency_cycles = 842,
            .lone_issue = 5.81,
            .lone_l1 = 4.92,
            .warp_sum_cycles = 10.2,
            .warp_word_cycles = 2.73,
            .pass_cycles = 1540,
            .pass_word_cycles = 79.4,
            .pass_load_cycles = 341,
            .pass_byte_cycles = 0.00588,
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
            .start_cycles = 1660,
            .near_limits = 0.251,
            .arithmetic = 0.485,
            .latency_cycles = 85.5,
            .unhidden_latency = 11.3,
            .thread_cycles = 0.213,
            .store_byte_cycles = 0.000976,
            .scatter_byte_cycles = 0.05,
            .tile = 0.412,
            .l2_byte_cycles = 0.0277,
            .narrow = 0.304,
            .misaligned = 0.01,
            .memory_read = 1.01,
            .memory_write = 0.599,
            .pass_cycles = 3240,
            .pass_split_cycles = 32.3,
            .pass_byte_cycles = 0.000121,
        },
};

#endif
