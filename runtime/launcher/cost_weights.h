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

// The weights of the estimate in l2_cost.h. A request is for one line of up to 128 bytes.
typedef struct {
  LauncherByCluster delivery_cycles; // for a line to reach a block
  LauncherByCluster request_cycles;  // if every SM asks as much, and no requests merge
  double split_requests;             // against that, where K is split

  // More requests.
  double misaligned;     // for lines that cross those of the L2
  double narrow;         // for each time that a box's line fits into the L2's
  double partial_line;   // for a line that ends inside its box
  double partial_sector; // in place of that, if it also ends inside a sector

  // How reliably a GPC's requests for one line merge. A TPC's two SMs have the same B.
  double a_merging, b_merging;
  double odd_b_merging; // in place of b_merging, with an odd number of rows of tiles
  double drift; // blocks fall out of step, and merge less, with each k-tile that they go through
  double dealt_merging; // in clusters: against the sharing of tiles that are dealt at random

  double same_line_cycles;  // for each request for the most requested line
  double same_line_overlap; // the share of the other k-tiles in flight that are served meanwhile
} LauncherL2Costs;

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
  double short_piece; // more reading, for each piece into which tiles cut a line of the L2
  double partial_sector_read, partial_sector_write; // more where lines start inside sectors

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
  double partial_line_cycles;    // for each further request of a line that ends inside its box
  double crowded_blocks_per_sm;  // where large clusters crowd onto few SMs

  // What the consumers do beside their products.
  LauncherConsumerCosts consumer;

  // From one use of a stage to the next.
  LauncherByCluster refill_cycles; // of a persistent kernel
  double refill_multiply;          // more for the time in which the stage is multiplied
  double latency_cycles;           // of another kernel's load, on an idle device
  double busy_latency_cycles;      // more when every SM is at work

  LauncherL2Costs l2;

  // Device memory.
  double reread;               // a byte that the L2 may have lost
  double partial_sector_write; // more for a byte of D whose lines start inside sectors
  double idle_sms;    // more time, for each share of the SMs that a small launch leaves idle
  double spans_tiles; // the share of reuse that is lost where splits span tiles

  // What the L2's time and that of device memory add, even where they are no limit. They take
  // power, for one thing, and a device at its power limit slows down.
  double unhidden_l2, unhidden_memory;

  // Storing a tile.
  double next_tile_cycles; // for a persistent block to go on to another
  double turn_cycles;      // the same with ping-pong
  double run_ahead;        // the share of the stages that fill meanwhile, and so save their wait
  double store_byte_cycles, subtile_cycles;
  double exposed_subtile_cycles; // for one that is stored before the next tile starts
  double exposed_byte_cycles; // for all of a tile, since the blocks tend to store at the same time
  double swapped_subtile;     // against those times, where warps store together
  double staged_subtile_cycles;    // more for one that TMA cannot store
  double deferred_staging;         // against that, for a deferred subtile, which it fails to hide
  double scattered_subtile_cycles; // in place of that, where threads scatter whole chunks

  // Groups.
  double group_start_cycles, group_tile_cycles; // to find the first tile's group, and another's
  double skipped_share;                         // of the time of products that are left out
  double cleared_element_cycles;                // in the stage that has the end of a group along K
  double group_spread;                          // of the number of tiles, in standard deviations

  // Adding up splits.
  double cluster_split_cycles, cluster_byte_cycles;
  double workspace_split_cycles; // a thread of the second pass adds them one after the other

  LauncherSlicedCosts sliced;
  LauncherBlockCosts f32, f64, tf32;
  LauncherBlockCosts beside_wgmma; // Hopper's fallbacks for 8 and 16 bits
} launcher_costs = {
    .persistent =
        {
            .start_cycles = 3160,
            .memory_read = 0.852,
            .memory_write = 1.06,
            .least_written = 1.14,
            .near_limits = 0.127,
            .workspace_pass_cycles = 2730,
            .workspace_byte_cycles = 0.000822,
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

    .thread_start_cycles = 1.73,
    .auto_cluster_cycles = 271,
    .split_kernel_cycles = 494,
    .helper_cycles = 685,
    .cluster_cycles = 143,
    .last_k_tile = 0.781,
    .repack_cycles = 1730,
    .repack_traffic = 1.7,

    .multiply = 0.763,
    .between_k_tiles_cycles = 19.3,
    .busy_multiply = 0.0842,
    .shared_read = 0.00161,
    .box_cycles = 39.8,
    .auto_issue_cycles = 118,
    .partial_line_cycles = 0.975,
    .crowded_blocks_per_sm = 0.969,

    .consumer =
        {
            .dequantizing_cycles = 1.2,
            .addition_cycles = 2.26,
            .scale_cycles = 3.94,
            .slab_cycles = 61.2,
            .scale_line_cycles = 0.789,
            .gathered_line_cycles = 1.71,
            .exposed = 0.308,
            .lone_multiply = 0.292,
            .lone_work = 1.13,
            .loop_cycles = 118,
        },

    .refill_cycles = {.alone = 1000, .multicast = 947},
    .refill_multiply = 2.22,
    .latency_cycles = 1190,
    .busy_latency_cycles = 1140,

    .l2 =
        {
            .delivery_cycles = {.alone = 1.09, .multicast = 0.693},
            .request_cycles = {.alone = 2.08, .multicast = 1.98},
            .split_requests = 1.01,
            .misaligned = 0.537,
            .narrow = 0.689,
            .partial_line = 0.2,
            .partial_sector = 2.01,
            .a_merging = 0.481,
            .b_merging = 0.744,
            .odd_b_merging = 0.641,
            .drift = 0.000785,
            .dealt_merging = 0.458,
            .same_line_cycles = 0.553,
            .same_line_overlap = 0.0233,
        },

    .reread = 0.074,
    .partial_sector_write = 1.03,
    .idle_sms = 0.116,
    .spans_tiles = 0.323,

    .unhidden_l2 = 0.508,
    .unhidden_memory = 0.105,

    .next_tile_cycles = 307,
    .turn_cycles = 399,
    .run_ahead = 0.272,
    .store_byte_cycles = 0.000466,
    .subtile_cycles = 356,
    .exposed_subtile_cycles = 143,
    .exposed_byte_cycles = 0.00827,
    .swapped_subtile = 1.13,
    .staged_subtile_cycles = 516,
    .deferred_staging = 1.21,
    .scattered_subtile_cycles = 583,

    .group_start_cycles = 2050,
    .group_tile_cycles = 754,
    .skipped_share = 0.26,
    .cleared_element_cycles = 0.0308,
    .group_spread = 1.35,

    .cluster_split_cycles = 192,
    .cluster_byte_cycles = 0.0694,
    .workspace_split_cycles = 47.8,

    .sliced =
        {
            .start_cycles = 3200,
            .near_limits = 0.321,
            .warp_cycles = 59.6,
            .arithmetic = 1.37,
            .load_cycles = 0.928,
            .shuffle_cycles = 1.09,
            .finish_word_cycles = 2.28,
            .epilogue = 0.25,
            .l1_line_cycles = 0.455,
            .l1_pass_cycles = 0.459,
            .l2_sector_cycles = 0.00573,
            .l2_line_cycles = 1.89,
            .stored_sector_cycles = 0.592,
            .stored_line_cycles = 3.12,
            .memory_read = 1.16,
            .memory_write = 0.969,
            .load_latency_cycles = 771,
            .lone_issue = 2.9,
            .lone_l1 = 2.53,
            .warp_sum_cycles = 53.6,
            .warp_word_cycles = 7.7,
            .pass_cycles = 1170,
            .pass_word_cycles = 126,
            .pass_load_cycles = 373,
            .pass_byte_cycles = 0.000586,
        },

    .f32 =
        {
            .start_cycles = 2740,
            .near_limits = 0.217,
            .arithmetic = 0.97,
            .latency_cycles = 107,
            .unhidden_latency = 2.58,
            .thread_cycles = 0.89,
            .store_byte_cycles = 0.00897,
            .scatter_byte_cycles = 0.0346,
            .tile = 0.314,
            .l2_byte_cycles = 0.0173,
            .narrow = 1.69,
            .misaligned = 0.0245,
            .memory_read = 1.34,
            .memory_write = 1.25,
            .short_piece = 0.105,
            .partial_sector_read = 0.0352,
            .partial_sector_write = 0.427,
            .pass_cycles = 3320,
            .pass_split_cycles = 55.4,
            .pass_byte_cycles = 0.000317,
        },

    .f64 =
        {
            .start_cycles = 3070,
            .near_limits = 0.23,
            .arithmetic = 0.816,
            .latency_cycles = 631,
            .unhidden_latency = 0.44,
            .thread_cycles = 0.0317,
            .store_byte_cycles = 0.00427,
            .scatter_byte_cycles = 0.0714,
            .tile = 0.741,
            .l2_byte_cycles = 0.0183,
            .narrow = 0.682,
            .misaligned = 0.538,
            .memory_read = 0.994,
            .memory_write = 1.17,
            .short_piece = 0.173,
            .partial_sector_read = 0.41,
            .partial_sector_write = 0.353,
            .pass_cycles = 3230,
            .pass_split_cycles = 149,
            .pass_byte_cycles = 0.000597,
        },

    .tf32 =
        {
            .start_cycles = 2910,
            .near_limits = 0.189,
            .arithmetic = 0.686,
            .latency_cycles = 30.4,
            .unhidden_latency = 2.53,
            .thread_cycles = 0.00385,
            .store_byte_cycles = 0.00597,
            .scatter_byte_cycles = 0.00994,
            .tile = 0.443,
            .l2_byte_cycles = 0.000432,
            .narrow = 108,
            .misaligned = 83.5,
            .memory_read = 1.14,
            .memory_write = 1.08,
            .short_piece = 0.0407,
            .partial_sector_read = 0.0371,
            .partial_sector_write = 1.18,
            .pass_cycles = 4120,
            .pass_split_cycles = 60.8,
            .pass_byte_cycles = 2.97e-05,
        },

    .beside_wgmma =
        {
            .start_cycles = 1920,
            .near_limits = 0.363,
            .arithmetic = 0.387,
            .latency_cycles = 119,
            .unhidden_latency = 4.13,
            .thread_cycles = 0.00281,
            .store_byte_cycles = 8.33e-06,
            .scatter_byte_cycles = 0.05,
            .tile = 0.682,
            .l2_byte_cycles = 0.0134,
            .narrow = 2.49,
            .misaligned = 1.02,
            .memory_read = 1.06,
            .memory_write = 0.229,
            .short_piece = 0.0272,
            .partial_sector_read = 0.0615,
            .partial_sector_write = 6.35,
            .pass_cycles = 3980,
            .pass_split_cycles = 44.7,
            .pass_byte_cycles = 0.000528,
        },
};

#endif
