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
  double helper_cycles;       // more where warps beside the producer load scales
  double cluster_cycles;      // more for a launch in clusters
  double last_k_tile;         // against its products, which no load hides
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
  double run_ahead;        // the share of the stages that fill meanwhile, and so save their wait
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
            .start_cycles = 3170,
            .memory_read = 0.867,
            .memory_write = 0.995,
            .least_written = 1.14,
            .near_limits = 0.0913,
            .workspace_pass_cycles = 2790,
            .workspace_byte_cycles = 0.000947,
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

    .thread_start_cycles = 2.09,
    .auto_cluster_cycles = 178,
    .split_kernel_cycles = 531,
    .helper_cycles = 537,
    .cluster_cycles = 253,
    .last_k_tile = 0.976,
    .repack_cycles = 1860,
    .repack_traffic = 2.35,

    .multiply = 0.726,
    .between_k_tiles_cycles = 20.3,
    .busy_multiply = 0.116,
    .shared_read = 0.129,
    .box_cycles = 46.4,
    .auto_issue_cycles = 124,
    .partial_line_cycles = 1.42,
    .crowded_blocks_per_sm = 1.1,

    .consumer =
        {
            .dequantizing_cycles = 1.3,
            .addition_cycles = 2.32,
            .scale_cycles = 5.06,
            .slab_cycles = 57.4,
            .scale_line_cycles = 0.681,
            .gathered_line_cycles = 1.5,
            .exposed = 0.273,
            .lone_multiply = 0.474,
            .lone_work = 1.05,
            .loop_cycles = 96.2,
        },

    .refill_cycles = {.alone = 1170, .multicast = 1640},
    .refill_multiply = 1.86,
    .latency_cycles = 1190,
    .busy_latency_cycles = 1140,

    .delivery_cycles = {.alone = 0.952, .multicast = 0.672},
    .a_request_cycles = {.alone = 1.54, .multicast = 1.5},
    .b_request_cycles = {.alone = 1.34, .multicast = 1.83},
    .unshared_request_cycles = 0.00089,
    .misaligned = 1.07,
    .narrow = 0.876,
    .split_requests = 1.47,
    .same_line_cycles = 3,

    .reread = 0.779,
    .spans_tiles = 0.247,

    .unhidden_l2 = 0.142,
    .unhidden_memory = 0.237,

    .next_tile_cycles = 465,
    .turn_cycles = 403,
    .run_ahead = 0.204,
    .store_byte_cycles = 0.00804,
    .subtile_cycles = 269,
    .exposed_subtile_cycles = 277,
    .swapped_subtile = 1.2,
    .staged_subtile_cycles = 601,
    .scattered_subtile_cycles = 622,

    .group_start_cycles = 2170,
    .group_tile_cycles = 352,
    .skipped_share = 0.38,
    .cleared_element_cycles = 0.059,
    .group_spread = 1.29,

    .cluster_split_cycles = 190,
    .cluster_byte_cycles = 0.0728,

    .sliced =
        {
            .start_cycles = 3160,
            .near_limits = 0.313,
            .warp_cycles = 64,
            .arithmetic = 1.1,
            .load_cycles = 1.01,
            .shuffle_cycles = 1.57,
            .finish_word_cycles = 0.0216,
            .epilogue = 0.25,
            .l1_line_cycles = 0.437,
            .l1_pass_cycles = 0.674,
            .l2_sector_cycles = 0.024,
            .l2_line_cycles = 1.85,
            .stored_sector_cycles = 0.565,
            .stored_line_cycles = 1.93,
            .memory_read = 1.21,
            .memory_write = 1.43,
            .load_latency_cycles = 763,
            .lone_issue = 4.76,
            .lone_l1 = 2.46,
            .warp_sum_cycles = 52.8,
            .warp_word_cycles = 5.1,
            .pass_cycles = 1110,
            .pass_word_cycles = 114,
            .pass_load_cycles = 381,
            .pass_byte_cycles = 0.00146,
        },

    .f32 =
        {
            .start_cycles = 2780,
            .near_limits = 0.416,
            .arithmetic = 0.996,
            .latency_cycles = 73.5,
            .unhidden_latency = 3.62,
            .thread_cycles = 0.58,
            .store_byte_cycles = 0.000379,
            .scatter_byte_cycles = 0.0231,
            .tile = 0.281,
            .l2_byte_cycles = 0.0316,
            .narrow = 0.229,
            .misaligned = 0.025,
            .memory_read = 1.56,
            .memory_write = 1.86,
            .pass_cycles = 3520,
            .pass_split_cycles = 52.7,
            .pass_byte_cycles = 0.000321,
        },

    .f64 =
        {
            .start_cycles = 2990,
            .near_limits = 0.191,
            .arithmetic = 0.88,
            .latency_cycles = 648,
            .unhidden_latency = 0.552,
            .thread_cycles = 0.952,
            .store_byte_cycles = 0.000273,
            .scatter_byte_cycles = 0.0571,
            .tile = 0.609,
            .l2_byte_cycles = 0.0164,
            .narrow = 0.819,
            .misaligned = 0.532,
            .memory_read = 1.22,
            .memory_write = 1.59,
            .pass_cycles = 3490,
            .pass_split_cycles = 146,
            .pass_byte_cycles = 0.000453,
        },

    .tf32 =
        {
            .start_cycles = 3130,
            .near_limits = 0.567,
            .arithmetic = 0.695,
            .latency_cycles = 34.7,
            .unhidden_latency = 3.41,
            .thread_cycles = 0.0233,
            .store_byte_cycles = 0.00137,
            .scatter_byte_cycles = 0.0185,
            .tile = 0.35,
            .l2_byte_cycles = 0.0013,
            .narrow = 23,
            .misaligned = 20.8,
            .memory_read = 1.02,
            .memory_write = 1.03,
            .pass_cycles = 3730,
            .pass_split_cycles = 47.9,
            .pass_byte_cycles = 1.14e-05,
        },

    .beside_wgmma =
        {
            .start_cycles = 2410,
            .near_limits = 0.394,
            .arithmetic = 0.385,
            .latency_cycles = 59.3,
            .unhidden_latency = 8.2,
            .thread_cycles = 0.0368,
            .store_byte_cycles = 9.78e-05,
            .scatter_byte_cycles = 0.05,
            .tile = 0.328,
            .l2_byte_cycles = 0.0346,
            .narrow = 0.45,
            .misaligned = 0.01,
            .memory_read = 1.25,
            .memory_write = 0.335,
            .pass_cycles = 3750,
            .pass_split_cycles = 49,
            .pass_byte_cycles = 0.000325,
        },
};

#endif
