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
  double exposed_subtile_cycles;   // for one that is stored before the next tile starts
  double swapped_subtile;          // against those times, where warps store together
  double staged_subtile_cycles;    // more for one that TMA cannot store
  double scattered_subtile_cycles; // in place of that, where threads scatter whole chunks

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
            .start_cycles = 3220,
            .memory_read = 0.867,
            .memory_write = 1.1,
            .least_written = 1.14,
            .near_limits = 0.0967,
            .workspace_pass_cycles = 2850,
            .workspace_byte_cycles = 0.000956,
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

    .thread_start_cycles = 1.97,
    .auto_cluster_cycles = 149,
    .split_kernel_cycles = 532,
    .helper_cycles = 508,
    .cluster_cycles = 260,
    .last_k_tile = 0.866,
    .repack_cycles = 1840,
    .repack_traffic = 2.33,

    .multiply = 0.705,
    .between_k_tiles_cycles = 21.5,
    .busy_multiply = 0.109,
    .shared_read = 0.15,
    .box_cycles = 44.7,
    .auto_issue_cycles = 118,
    .partial_line_cycles = 1.5,
    .crowded_blocks_per_sm = 1.1,

    .consumer =
        {
            .dequantizing_cycles = 1.32,
            .addition_cycles = 2.17,
            .scale_cycles = 5.43,
            .slab_cycles = 52.5,
            .scale_line_cycles = 0.525,
            .gathered_line_cycles = 0.8,
            .exposed = 0.321,
            .lone_multiply = 0.504,
            .lone_work = 1.06,
            .loop_cycles = 92.4,
        },

    .refill_cycles = {.alone = 1130, .multicast = 1630},
    .refill_multiply = 1.82,
    .latency_cycles = 1190,
    .busy_latency_cycles = 1140,

    .delivery_cycles = {.alone = 0.9, .multicast = 0.562},
    .a_request_cycles = {.alone = 1.54, .multicast = 1.52},
    .b_request_cycles = {.alone = 1.3, .multicast = 1.76},
    .unshared_request_cycles = 0.001,
    .misaligned = 1.12,
    .narrow = 0.879,
    .split_requests = 1.43,
    .same_line_cycles = 2.62,

    .reread = 0.769,
    .spans_tiles = 0.259,

    .unhidden_l2 = 0.169,
    .unhidden_memory = 0.225,

    .next_tile_cycles = 469,
    .turn_cycles = 385,
    .run_ahead = 0.219,
    .store_byte_cycles = 0.00937,
    .subtile_cycles = 272,
    .exposed_subtile_cycles = 269,
    .swapped_subtile = 1.17,
    .staged_subtile_cycles = 642,
    .scattered_subtile_cycles = 546,

    .group_start_cycles = 2320,
    .group_tile_cycles = 407,
    .skipped_share = 0.317,
    .cleared_element_cycles = 0.0559,
    .group_spread = 1.25,

    .cluster_split_cycles = 187,
    .cluster_byte_cycles = 0.0728,

    .sliced =
        {
            .start_cycles = 3130,
            .near_limits = 0.305,
            .warp_cycles = 64.8,
            .arithmetic = 1.12,
            .load_cycles = 1.01,
            .shuffle_cycles = 1.6,
            .finish_word_cycles = 0.0188,
            .epilogue = 0.25,
            .l1_line_cycles = 0.436,
            .l1_pass_cycles = 0.705,
            .l2_sector_cycles = 0.0253,
            .l2_line_cycles = 1.88,
            .stored_sector_cycles = 0.613,
            .stored_line_cycles = 1.88,
            .memory_read = 1.21,
            .memory_write = 1.45,
            .load_latency_cycles = 767,
            .lone_issue = 4.75,
            .lone_l1 = 2.52,
            .warp_sum_cycles = 56.2,
            .warp_word_cycles = 4.8,
            .pass_cycles = 1080,
            .pass_word_cycles = 114,
            .pass_load_cycles = 383,
            .pass_byte_cycles = 0.00142,
        },

    .f32 =
        {
            .start_cycles = 2760,
            .near_limits = 0.419,
            .arithmetic = 0.995,
            .latency_cycles = 72.8,
            .unhidden_latency = 3.7,
            .thread_cycles = 0.587,
            .store_byte_cycles = 0.00043,
            .scatter_byte_cycles = 0.0228,
            .tile = 0.277,
            .l2_byte_cycles = 0.0316,
            .narrow = 0.225,
            .misaligned = 0.0193,
            .memory_read = 1.55,
            .memory_write = 1.86,
            .pass_cycles = 3520,
            .pass_split_cycles = 52.3,
            .pass_byte_cycles = 0.000327,
        },

    .f64 =
        {
            .start_cycles = 3000,
            .near_limits = 0.193,
            .arithmetic = 0.882,
            .latency_cycles = 663,
            .unhidden_latency = 0.524,
            .thread_cycles = 0.827,
            .store_byte_cycles = 0.000352,
            .scatter_byte_cycles = 0.0582,
            .tile = 0.628,
            .l2_byte_cycles = 0.0165,
            .narrow = 0.821,
            .misaligned = 0.535,
            .memory_read = 1.22,
            .memory_write = 1.6,
            .pass_cycles = 3480,
            .pass_split_cycles = 146,
            .pass_byte_cycles = 0.00045,
        },

    .tf32 =
        {
            .start_cycles = 3170,
            .near_limits = 0.415,
            .arithmetic = 0.7,
            .latency_cycles = 40.3,
            .unhidden_latency = 2.95,
            .thread_cycles = 0.0268,
            .store_byte_cycles = 0.00402,
            .scatter_byte_cycles = 0.0216,
            .tile = 0.353,
            .l2_byte_cycles = 0.00171,
            .narrow = 18.3,
            .misaligned = 17.1,
            .memory_read = 1.14,
            .memory_write = 1.15,
            .pass_cycles = 3680,
            .pass_split_cycles = 47.9,
            .pass_byte_cycles = 1.25e-05,
        },

    .beside_wgmma =
        {
            .start_cycles = 2540,
            .near_limits = 0.516,
            .arithmetic = 0.412,
            .latency_cycles = 54.6,
            .unhidden_latency = 7.11,
            .thread_cycles = 0.0397,
            .store_byte_cycles = 0.000117,
            .scatter_byte_cycles = 0.05,
            .tile = 0.357,
            .l2_byte_cycles = 0.0225,
            .narrow = 1.22,
            .misaligned = 0.01,
            .memory_read = 1.32,
            .memory_write = 0.413,
            .pass_cycles = 3840,
            .pass_split_cycles = 49.6,
            .pass_byte_cycles = 0.000243,
        },
};

#endif
