// The weights of the estimate in cost.h. They were fitted to an H100, as docs/tuning.md describes.
// Cycles are those of one SM, and a weight with no unit in its name is a factor.
#ifndef LAUNCHER_COST_WEIGHTS_H
#define LAUNCHER_COST_WEIGHTS_H

// What the L2 can keep for reuse: its two partitions hold many lines twice.
#define LAUNCHER_L2_BYTES 32e6

// How many blocks of a cluster receive each load of an operand.
typedef enum {
  LAUNCHER_TO_ONE,
  LAUNCHER_TO_TWO,
  LAUNCHER_TO_MORE,
  LAUNCHER_MULTICAST_CLASSES
} LauncherMulticast;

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
  // Once for a call.
  double start_cycles;
  double cluster_cycles;          // more for a launch in clusters
  double overlapped_start_cycles; // less where the start overlaps the stream's previous kernel
  double repack_cycles;           // to launch the repacking pass
  double repack_traffic;          // bytes of device memory for each byte of a copy

  // The multiplying warps and the producer, for one k-tile.
  double between_k_tiles_cycles; // the tensor cores idle, unless two consumers take turns
  double box_cycles;             // to issue one TMA instruction
  double partial_line_cycles;    // for TMA to fill up a line that ends inside its box
  double latency_cycles;         // of a load on an idle device
  double busy_latency_cycles;    // more when every SM is at work
  double crowded_blocks_per_sm;  // where large clusters crowd onto few SMs

  // The L2. A request is for one line of up to 128 bytes.
  double request_cycles;
  double lone_request_cycles; // more when no other SM is there to merge requests with
  double misaligned;          // more requests for lines that cross those of the L2
  double narrow;              // more requests for each time that a box's line fits into the L2's
  double split_requests;      // splits are at different places along K, and merge fewer requests
  // The L2 merges neighbouring SMs' requests for a line, unless they multicast it. So a request
  // weighs more or less by its operand and by how it is multicast.
  double a_requests[LAUNCHER_MULTICAST_CLASSES], b_requests[LAUNCHER_MULTICAST_CLASSES];
  double b_requests_2x2, b_requests_one_row;

  // Device memory.
  double memory_read;   // the time of a byte, against that at the memory's peak rate
  double memory_write;  // a byte of D, against one that is read
  double least_written; // the share of a small D that leaves the L2 during the call
  double reread;        // a byte that the L2 may have lost
  double spans_tiles;   // the share of reuse that is lost where splits span tiles

  // At its power limit a device slows down by this much for what it moves.
  double power_request_cycles, power_delivery_cycles, power_memory;

  // How the limits combine.
  double near_limits; // what the limits near the slowest one add to it
  double unhidden;    // the share of multiplying and of the L2's time that nothing overlaps

  // Storing a tile.
  double store_byte_cycles, subtile_cycles;
  double exposed_subtile_cycles; // for one that is stored before the next tile starts
  double staged_subtile_cycles;  // more for one that TMA cannot store

  // Adding up splits.
  double cluster_split_cycles, cluster_byte_cycles;
  double workspace_pass_cycles, workspace_byte_cycles;

  LauncherSlicedCosts sliced;
  LauncherBlockCosts f32, f64;
} launcher_costs = {
    .start_cycles = 3090,
    .cluster_cycles = 235,
    .overlapped_start_cycles = 1100,
    .repack_cycles = 3500,
    .repack_traffic = 2.4,

    .between_k_tiles_cycles = 40,
    .box_cycles = 80,
    .partial_line_cycles = 8,
    .latency_cycles = 1190,
    .busy_latency_cycles = 1140,
    .crowded_blocks_per_sm = 1.5,

    .request_cycles = 2.43,
    .lone_request_cycles = 2.96,
    .misaligned = 0.63,
    .narrow = 0.26,
    .split_requests = 1.14,
    .a_requests = {[LAUNCHER_TO_ONE] = 1, [LAUNCHER_TO_TWO] = 1.24, [LAUNCHER_TO_MORE] = 1.31},
    .b_requests = {[LAUNCHER_TO_ONE] = 1.07, [LAUNCHER_TO_TWO] = 1.5, [LAUNCHER_TO_MORE] = 1.49},
    .b_requests_2x2 = 1.42,
    .b_requests_one_row = 0.51,

    .memory_read = 0.952,
    .memory_write = 0.43,
    .least_written = 0.5,
    .reread = 0.1,
    .spans_tiles = 0.35,

    .power_request_cycles = 0.356,
    .power_delivery_cycles = 0.332,
    .power_memory = 0.464,

    .near_limits = 0.059,
    .unhidden = 0.11,

    .store_byte_cycles = 0.04,
    .subtile_cycles = 216,
    .exposed_subtile_cycles = 454,
    .staged_subtile_cycles = 773,

    .cluster_split_cycles = 310,
    .cluster_byte_cycles = 0.069,
    .workspace_pass_cycles = 4480,
    .workspace_byte_cycles = 0.0021,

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
