// How long a partition is likely to take, in an SM's cycles. The terms are the hardware's limits,
// and cost_weights.h has their weights.
#ifndef LAUNCHER_COST_H
#define LAUNCHER_COST_H

#include "consumer_cost.h"
#include "l2_cost.h"

// The share of a working set that the L2 loses before it is used again, from 0 to 1.
static inline double launcher_lost_share(double bytes) {
  return launcher_smaller(launcher_larger(bytes * (1 / LAUNCHER_L2_SAFE_BYTES) - 1, 0), 1);
}

static inline const LauncherBasicCosts *launcher_basic_costs(const LauncherKernel *kernel) {
  return kernel->persistent ? &launcher_costs.persistent : &launcher_costs.other;
}

// What a kernel moves and stores, whatever its cluster and its splits.
typedef struct {
  double bytes, cycles_per_byte; // of device memory, with each operand read once
  LauncherSideTraffic sides[LAUNCHER_SIDES];
  LauncherConsumerCycles consumers;
  double store, exposed; // as in LauncherLoad
} LauncherTraffic;

// The averages for one block and one k-tile. They depend on the cluster, but not on the splits.
typedef struct {
  double k_tiles; // of a whole tile
  LauncherConsumerCycles consumers;
  double issue; // cycles of the thread that starts the copies
  LauncherL2Load l2;
  double delivery;            // cycles for the lines to reach the block
  double memory, lone_memory; // cycles of device memory, with and without the L2's help
  double store, exposed;      // cycles to store a tile, and those that the next tile does not hide
} LauncherLoad;

// The share of a matrix's lines that start inside a sector. The L2 completes a sector that is
// written in part from device memory.
static inline double launcher_partial_sector_share(const LauncherMatrix *x) {
  return launcher_crossing_share(x->address_bits | (uint64_t)launcher_bytes(x, x->ld),
                                 LAUNCHER_SECTOR_BYTES);
}

// Adds what it takes a persistent kernel to store a tile, and to find the next one's group.
static inline void launcher_add_store(const LauncherJob *job, const LauncherKernel *kernel,
                                      LauncherTraffic *traffic) {
  const LauncherRouting routing = job->operation->routing;
  const LauncherMatrix *d = &job->matrices[LAUNCHER_D];
  const bool by_tma =
      launcher_has_box(kernel, LAUNCHER_D) && launcher_check_store_map(d) == LAUNCHER_OK;
  const bool stores = job->operation->tensors[LAUNCHER_D].use != LAUNCHER_USE_NEVER;
  const double staging = by_tma || !stores  ? 0
                         : routing.scatters ? launcher_costs.scattered_subtile_cycles
                                            : launcher_costs.staged_subtile_cycles;
  const double together = kernel->swapped ? launcher_costs.swapped_subtile : 1;
  const double rows = (double)launcher_min(job->problem.m, kernel->tile_m);
  const double columns = (double)launcher_min(job->problem.n, kernel->tile_n);
  // Each k-tile but the first hides one deferred subtile.
  const double hiding_k_tiles = launcher_larger((double)job->problem.k / kernel->tile_k - 1, 0);
  const double exposed_subtiles =
      kernel->subtiles - launcher_smaller(kernel->deferred_subtiles, hiding_k_tiles);
  const double bytes = rows * columns * (stores ? launcher_element_bytes(d) : 0);
  const double finding = launcher_is_grouped(routing) ? launcher_costs.group_tile_cycles : 0;
  traffic->store += launcher_costs.store_byte_cycles * bytes +
                    (together * launcher_costs.subtile_cycles + staging) * kernel->subtiles +
                    finding;
  traffic->exposed +=
      (together * launcher_costs.exposed_subtile_cycles + staging) * exposed_subtiles +
      launcher_costs.deferred_staging * staging * (kernel->subtiles - exposed_subtiles) +
      launcher_costs.exposed_byte_cycles * bytes + finding;
  if (kernel->ping_pong)
    traffic->exposed = 0;
}

static inline LauncherTraffic launcher_traffic_of(const LauncherJob *job,
                                                  const LauncherKernel *kernel,
                                                  const LauncherDevice *device) {
  const LauncherBasicCosts *costs = launcher_basic_costs(kernel);
  const double written =
      job->d_bytes * launcher_smaller(1, job->d_bytes / LAUNCHER_L2_BYTES + costs->least_written) *
      (1 + launcher_costs.partial_sector_write *
               launcher_partial_sector_share(&job->matrices[LAUNCHER_D]));
  LauncherTraffic traffic = {.bytes = job->operand_bytes[LAUNCHER_SIDE_M] +
                                      job->operand_bytes[LAUNCHER_SIDE_N] + job->epilogue_bytes +
                                      costs->memory_write * written,
                             .cycles_per_byte = costs->memory_read / device->memory_bytes_per_cycle,
                             .store = kernel->tile_cycles + kernel->epilogue_cycles,
                             .exposed = kernel->tile_cycles + kernel->epilogue_cycles};
  if (!kernel->persistent)
    return traffic;

  traffic.consumers = launcher_consumer_cycles(job, kernel);
  for (int i = 0; i < job->operand_count; ++i) {
    const int operand = job->operands[i];
    LauncherSideTraffic *side = &traffic.sides[launcher_side(&job->operation->tensors[operand])];
    if (launcher_has_box(kernel, operand))
      launcher_add_boxed(job, kernel, operand, side);
    else
      launcher_add_unboxed(job, kernel, operand, side);
  }
  launcher_add_store(job, kernel, &traffic);
  return traffic;
}

// What is read again because the L2 has lost it: the kernel's A in each wave of a band of the
// rasterization, and its B in each band.
static inline double launcher_reread_bytes(const LauncherJob *job, const LauncherKernel *kernel,
                                           const LauncherPartition *partition,
                                           long long band_rows) {
  const LauncherSide first = launcher_first_side(kernel);
  const double a = job->operand_bytes[first];
  const double b = job->operand_bytes[launcher_other_side(first)];
  if (a + b < LAUNCHER_L2_SAFE_BYTES)
    return 0;
  const double batch = (double)job->problem.batch;
  const double bands =
      (double)launcher_divide_up(launcher_tiles_along(partition, first), band_rows);
  const double waves = launcher_larger(
      1, (double)partition->cluster_tiles / (batch * bands * (double)partition->resident_workers));
  return a * (waves - 1) * launcher_lost_share((a / bands + b / waves) / batch) +
         b * (bands - 1) * launcher_lost_share((a / bands + b) / batch);
}

// Adds one block's part in loading one side's tile, and returns what it asks of the L2.
static inline LauncherOperandLoad launcher_add_side(const LauncherTraffic *traffic,
                                                    const LauncherPartition *partition,
                                                    LauncherSide side, LauncherLoad *load) {
  const LauncherSideTraffic *own = &traffic->sides[side];
  // It loads this share of the tile itself, and the rest is multicast to it.
  const double share = 1.0 / launcher_multicast_blocks(partition->variant, side);
  const double lines =
      own->requests /
      (double)(launcher_tiles_along(partition, side) *
               launcher_multicast_blocks(partition->variant, launcher_other_side(side)));
  load->delivery += lines * launcher_by_cluster(launcher_costs.l2.delivery_cycles, partition);
  load->issue += launcher_costs.partial_line_cycles * own->partial_lines * share;
  load->lone_memory += own->tile_bytes * share * traffic->cycles_per_byte;
  return (LauncherOperandLoad){
      .requests = lines * share, .mergeable = own->mergeable, .line_requests = own->line_requests};
}

static inline LauncherLoad launcher_load_of(const LauncherJob *job, const LauncherKernel *kernel,
                                            const LauncherTraffic *traffic,
                                            const LauncherPartition *partition) {
  const long long k_tiles = launcher_max(partition->fit.k_tiles, 1);
  const double byte_cycles =
      traffic->cycles_per_byte /
      ((double)partition->cluster_tiles * partition->worker_blocks * (double)k_tiles);
  LauncherLoad load = {.memory = traffic->bytes * byte_cycles,
                       .k_tiles = (double)partition->fit.k_tiles,
                       .consumers = traffic->consumers,
                       .store = traffic->store,
                       .exposed = traffic->exposed};
  if (!kernel->persistent)
    return load;

  const LauncherSide first = launcher_first_side(kernel);
  const LauncherSide second = launcher_other_side(first);
  const long long band_rows = launcher_band_rows(job, kernel, partition);
  load.memory += launcher_costs.reread * launcher_reread_bytes(job, kernel, partition, band_rows) *
                 byte_cycles;
  load.issue = launcher_costs.box_cycles * kernel->stage_boxes +
               (kernel->auto_cluster ? launcher_costs.auto_issue_cycles : 0);
  const double block_k_tiles =
      (double)k_tiles * (double)partition->cluster_tiles / (double)partition->resident_workers;
  load.l2 = (LauncherL2Load){.tiles = {.rows = (double)launcher_tiles_along(partition, first),
                                       .columns = (double)launcher_tiles_along(partition, second)},
                             .band_rows = (double)band_rows,
                             .k_tiles_in_flight = (double)launcher_min(k_tiles, kernel->stages),
                             .in_step = 1 / (1 + launcher_costs.l2.drift * block_k_tiles)};
  load.l2.a = launcher_add_side(traffic, partition, first, &load);
  load.l2.b = launcher_add_side(traffic, partition, second, &load);
  return load;
}

static inline double launcher_combine_limits(const LauncherKernel *kernel, const double *limits,
                                             size_t count) {
  return launcher_soft_largest(limits, count, launcher_basic_costs(kernel)->near_limits);
}

// The time of one k-tile while `blocks` are at work, on whole tiles or on splits.
static inline double launcher_k_tile_cycles(const LauncherKernel *kernel,
                                            const LauncherDevice *device,
                                            const LauncherPartition *partition,
                                            const LauncherLoad *load, long long blocks,
                                            bool split) {
  enum { kLargestUncrowdedCluster = 2 };
  const double busy = (double)blocks / device->sm_count;
  double per_sm = (double)launcher_divide_up(blocks, device->sm_count);
  double memory = (double)blocks * load->memory;
  if (!kernel->persistent) {
    // All stages but the one that is being multiplied have a load in flight.
    const double latency = (launcher_costs.latency_cycles +
                            launcher_costs.busy_latency_cycles * launcher_smaller(busy, 1)) /
                           (kernel->stages - 1);
    const double limits[] = {per_sm * kernel->k_tile_cycles, memory, latency};
    return launcher_combine_limits(kernel, limits, sizeof limits / sizeof *limits);
  }

  // Where an SM has room for two blocks, large clusters crowd onto some SMs, and cannot use others.
  if (kernel->blocks_per_sm > 1 &&
      partition->worker_blocks * partition->cluster_splits > kLargestUncrowdedCluster) {
    const long long room = launcher_min(partition->resident_workers * partition->worker_blocks,
                                        (long long)device->sm_count * kernel->blocks_per_sm);
    per_sm = launcher_larger((double)launcher_divide_up(blocks * kernel->blocks_per_sm, room),
                             launcher_costs.crowded_blocks_per_sm);
  }
  // Splits that span tiles are all at different places along K, so they share little in the L2.
  if (split && partition->spans_tiles)
    memory += launcher_costs.spans_tiles * (double)blocks *
              launcher_larger(0, load->lone_memory - load->memory);
  // Few blocks may crowd into some GPCs, above all behind a kernel that leaves SMs one by one.
  // Those GPCs then cannot take in their share of what device memory could deliver.
  const double enough_busy = 0.8; // of the SMs
  memory *= 1 + launcher_costs.idle_sms * launcher_larger(enough_busy - busy, 0);
  const double multiply = launcher_larger(load->consumers.busy, load->consumers.lone);
  const LauncherL2Cycles l2 = launcher_l2_cycles(&load->l2, device, partition, blocks, split);
  const double refill = (launcher_by_cluster(launcher_costs.refill_cycles, partition) +
                         launcher_costs.refill_multiply * multiply) /
                        kernel->stages;
  const double limits[] = {launcher_larger(per_sm * load->consumers.busy, multiply) *
                               (1 + launcher_costs.busy_multiply * launcher_smaller(busy, 1)),
                           per_sm * load->issue,
                           per_sm * load->delivery,
                           l2.all,
                           l2.same_line,
                           memory,
                           refill};
  return launcher_combine_limits(kernel, limits, sizeof limits / sizeof *limits) +
         launcher_costs.unhidden_l2 * l2.all + launcher_costs.unhidden_memory * memory;
}

// The time of one tile, given that of each of its k-tiles. Once a block is under way, its stages
// fill while the tile before is stored, and the consumers then work those off at their own pace.
// With ping-pong, two consumers overlap their tiles, so a tile takes at least half of its products
// and store together.
static inline double launcher_tile_cycles(const LauncherKernel *kernel, const LauncherLoad *load,
                                          double k_tiles, double each, bool under_way) {
  const double products = k_tiles * each;
  if (!under_way || !kernel->persistent)
    return products + load->exposed + launcher_costs.last_k_tile * load->consumers.busy;
  if (kernel->ping_pong)
    return launcher_larger(products, (products + load->store) / 2) + launcher_costs.turn_cycles;
  const double pause = load->exposed + launcher_costs.next_tile_cycles;
  const double slack = each - launcher_larger(load->consumers.busy, load->consumers.lone);
  const double regained =
      launcher_costs.run_ahead * launcher_smaller(k_tiles, kernel->stages) * slack;
  return products + launcher_larger(pause - regained, 0);
}

// From the end of the stream's previous kernel until the first k-tile has arrived.
static inline double launcher_start_cycles(const LauncherKernel *kernel) {
  if (!kernel->persistent)
    return launcher_costs.other.start_cycles;
  return launcher_costs.persistent.start_cycles +
         launcher_costs.thread_start_cycles * kernel->threads +
         (kernel->consumers.scales > 0 ? launcher_costs.helper_cycles : 0) +
         (kernel->auto_cluster ? launcher_costs.auto_cluster_cycles : 0) +
         (kernel->most_splits > 1 ? launcher_costs.split_kernel_cycles : 0);
}

// No variant's estimate is below this: the start, the tensor cores' own time in as many waves as it
// must take, and the fixed part of storing the last tile. A persistent kernel's also has the time
// to read each operand once.
static inline double launcher_least_cycles(const LauncherJob *job, const LauncherKernel *kernel,
                                           const LauncherDevice *device, const LauncherFit *fit) {
  const long long tiles = fit->down * fit->across * job->problem.batch;
  if (tiles == 0)
    return 0;
  const double waves = kernel->most_splits > 1
                           ? (double)tiles / device->sm_count
                           : (double)launcher_divide_up(tiles, device->sm_count);
  const double k_tiles = waves * (double)fit->k_tiles;
  if (!kernel->persistent)
    return launcher_start_cycles(kernel) + k_tiles * kernel->k_tile_cycles;
  const double store = launcher_has_pass(kernel, LAUNCHER_REDUCE)
                           ? 0
                           : launcher_costs.subtile_cycles * kernel->subtiles;
  const double memory =
      (job->operand_bytes[LAUNCHER_SIDE_M] + job->operand_bytes[LAUNCHER_SIDE_N]) *
      launcher_costs.persistent.memory_read / device->memory_bytes_per_cycle;
  return launcher_start_cycles(kernel) + store + launcher_costs.unhidden_memory * memory +
         launcher_larger(k_tiles * launcher_multiply_cycles(kernel), memory);
}

// What it takes to add up the splits, beyond storing the tile.
static inline double launcher_reduction_cycles(const LauncherJob *job, const LauncherKernel *kernel,
                                               const LauncherPartition *partition,
                                               const LauncherLoad *load) {
  if (partition->sums_bytes > 0)
    return launcher_basic_costs(kernel)->workspace_pass_cycles +
           launcher_costs.workspace_split_cycles * partition->variant.splits +
           launcher_basic_costs(kernel)->workspace_byte_cycles * (double)partition->sums_bytes -
           load->store;
  return launcher_costs.cluster_split_cycles * partition->cluster_splits +
         launcher_costs.cluster_byte_cycles * kernel->tile_m * kernel->tile_n *
             job->operation->sum_bytes * (1 - 1.0 / partition->cluster_splits);
}

static inline double launcher_repack_cycles(const LauncherDevice *device,
                                            const LauncherPartition *partition) {
  if (partition->fit.repack_bytes == 0)
    return 0;
  return launcher_costs.repack_cycles + launcher_costs.repack_traffic *
                                            (double)partition->fit.repack_bytes /
                                            device->memory_bytes_per_cycle;
}

// Adds up the full waves, the last one, and what comes before and after them.
static inline double launcher_estimate_cycles(const LauncherJob *job, const LauncherKernel *kernel,
                                              const LauncherDevice *device,
                                              const LauncherPartition *partition,
                                              const LauncherLoad *load) {
  const bool split = partition->split_count > 0;
  const int worker_blocks = partition->worker_blocks;
  const long long resident = partition->resident_workers;
  const long long whole_tiles = partition->whole_tiles;
  const long long waves =
      whole_tiles < resident ? 0 : launcher_divide_up(whole_tiles + 1, resident) - 1;
  const long long last_workers = split ? partition->split_count : whole_tiles - waves * resident;
  double cycles = launcher_start_cycles(kernel) + load->store - load->exposed;
  if (waves > 0) {
    const double each =
        launcher_k_tile_cycles(kernel, device, partition, load, resident * worker_blocks, false);
    cycles += launcher_tile_cycles(kernel, load, load->k_tiles, each, false) +
              (double)(waves - 1) * launcher_tile_cycles(kernel, load, load->k_tiles, each, true);
  }
  if (last_workers > 0) {
    const long long blocks = launcher_min(last_workers, resident) * worker_blocks;
    const double each = launcher_k_tile_cycles(kernel, device, partition, load, blocks, split);
    const double k_tiles = split ? partition->k_tiles_per_split : load->k_tiles;
    cycles += (double)launcher_divide_up(last_workers, resident) *
              launcher_tile_cycles(kernel, load, k_tiles, each, waves > 0);
  }

  if (worker_blocks * partition->cluster_splits > 1)
    cycles += launcher_costs.cluster_cycles;
  if (split)
    cycles += launcher_reduction_cycles(job, kernel, partition, load);
  return cycles + launcher_repack_cycles(device, partition);
}

#endif
