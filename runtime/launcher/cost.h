// How long a way of running a problem is likely to take, in an SM's cycles. The terms are the
// hardware's limits; their weights were fitted to an H100, as docs/tuning.md describes.
#ifndef LAUNCHER_COST_H
#define LAUNCHER_COST_H

#include "split.h"

// What the L2 can keep for reuse: its two partitions hold many lines twice.
#define LAUNCHER_L2_BYTES 32e6

static const struct {
  // Once for a call.
  double start, cluster, overlapped_start, repack, repack_bytes;
  // For one step of K. A request is for one line of up to 128 bytes.
  double between_steps, box, partial_line, latency, busy_latency;
  double request, lone_request, misaligned, narrow, unshared_run;
  double memory_read, memory_write, reread, straddling, crowding;
  double power_request, power_delivery, power_memory;
  double near_limits, unhidden;
  // The L2 merges neighbouring SMs' requests for a line, unless they multicast it. So a request
  // weighs more or less by its operand and by the number of its sharers: 1, 2 or 4.
  double a_requests[3], b_requests[3], b_requests_2x2, b_requests_one_row;
  // For storing a tile, and for adding up splits.
  double store_byte, panel, exposed_panel, staged_panel;
  double cluster_split, cluster_byte, workspace_pass, workspace_byte;
} launcher_costs = {
    // clang-format off
    .start = 3090, .cluster = 235, .overlapped_start = 1100, .repack = 3500, .repack_bytes = 2.4,
    .between_steps = 40, .box = 80, .partial_line = 8, .latency = 1190, .busy_latency = 1140,
    .request = 2.43, .lone_request = 2.96, .misaligned = 0.63, .narrow = 0.26, .unshared_run = 1.14,
    .memory_read = 0.952, .memory_write = 0.43, .reread = 0.1, .straddling = 0.35, .crowding = 0.5,
    .power_request = 0.356, .power_delivery = 0.332, .power_memory = 0.464,
    .near_limits = 0.059, .unhidden = 0.11,
    .a_requests = {1, 1.24, 1.31}, .b_requests = {1.07, 1.5, 1.49},
    .b_requests_2x2 = 1.42, .b_requests_one_row = 0.51,
    .store_byte = 0.04, .panel = 216, .exposed_panel = 454, .staged_panel = 773,
    .cluster_split = 310, .cluster_byte = 0.069, .workspace_pass = 4480, .workspace_byte = 0.0021,
    // clang-format on
};

static inline double launcher_larger(double x, double y) { return x > y ? x : y; }
static inline double launcher_smaller(double x, double y) { return x < y ? x : y; }

// From 0 for what the L2 holds with ease, to 1 for what it cannot hold.
static inline double launcher_overflow(double bytes) {
  return launcher_smaller(launcher_larger(bytes * (2 / LAUNCHER_L2_BYTES) - 1, 0), 1);
}

// What a kernel moves and stores, whatever its cluster and its splits.
typedef struct {
  double bytes, cycles_per_byte;        // of device memory, with each operand read once
  double rows, columns;                 // of a tile, within the matrix
  double requests[2], partial_lines[2]; // for one step of all of A's rows, and of B's columns
  double store, exposed;                // as in LauncherLoad
} LauncherTraffic;

// The averages of one block and step, which all of a grouped way's splits share.
typedef struct {
  double issue;               // cycles of the thread that starts the copies
  double requests, delivered; // to the L2, and lines that reach the block
  double memory, lone_memory; // cycles of device memory, with and without the L2's help
  double store, exposed;      // cycles for a tile, and those that the next tile does not hide
} LauncherLoad;

// Requests for one row or column of a tile.
static inline double launcher_line_requests(const LauncherJob *job, const LauncherKernel *kernel,
                                            const LauncherFit *fit, LauncherOperand operand,
                                            double *partial_lines) {
  const LauncherMatrix *x = &job->matrices[operand];
  const int line_bytes =
      operand == LAUNCHER_A ? kernel->a_box.line_bytes : kernel->b_box.line_bytes;
  const uint64_t bits =
      (uint64_t)line_bytes |
      (fit->repack_bytes[operand]
           ? 0
           : x->address | x->twin_address | (uint64_t)x->ld * (uint64_t)x->element_bytes);
  const double per_byte = 1.0 / line_bytes, straddling = 1 - (double)(bits & -bits) * per_byte;
  const bool ragged = !launcher_is_k_major(job->operation, operand) &&
                      (x->length * x->element_bytes & (line_bytes - 1)) != 0;
  *partial_lines = ragged ? kernel->tile_k : 0;
  return (1 + x->has_twin) * kernel->tile_k * x->element_bytes / 128.0 *
         (1 + launcher_costs.narrow * (128 * per_byte - 1) +
          launcher_costs.misaligned * straddling);
}

// What is read again, because the L2 loses it between waves or between bands of the tile order.
static inline double launcher_reread_bytes(const LauncherJob *job, const LauncherKernel *kernel,
                                           const LauncherWay *way) {
  const double a = job->input_bytes[kernel->swapped], b = job->input_bytes[!kernel->swapped];
  if (a + b < LAUNCHER_L2_BYTES / 2)
    return 0;
  const double batch = (double)job->problem.batch;
  const double down = (double)(kernel->swapped ? way->fit.across : way->fit.down);
  const double bands = launcher_larger(1, (double)(long long)(down / kernel->band + 0.5));
  const double waves =
      launcher_larger(1, (double)way->units / (batch * bands * (double)way->resident_units));
  return a * (waves - 1) * launcher_overflow((a / bands + b / waves) / batch) +
         b * (bands - 1) * launcher_overflow((a / bands + b) / batch);
}

static inline LauncherTraffic launcher_traffic_of(const LauncherJob *job,
                                                  const LauncherKernel *kernel,
                                                  const LauncherDevice *device,
                                                  const LauncherFit *fit) {
  const Problem *p = &job->problem;
  const double written =
      job->output_bytes * launcher_smaller(1, job->output_bytes / LAUNCHER_L2_BYTES + 0.5);
  LauncherTraffic t = {.bytes = job->input_bytes[0] + job->input_bytes[1] + job->extra_bytes +
                                launcher_costs.memory_write * written,
                       .cycles_per_byte =
                           launcher_costs.memory_read / device->memory_bytes_per_cycle,
                       .rows = (double)launcher_min(p->m, kernel->tile_m),
                       .columns = (double)launcher_min(p->n, kernel->tile_n),
                       .store = kernel->tile_cycles + kernel->epilogue_cycles,
                       .exposed = kernel->tile_cycles + kernel->epilogue_cycles};
  if (!kernel->persistent)
    return t;

  t.requests[0] =
      launcher_line_requests(job, kernel, fit, LAUNCHER_A, &t.partial_lines[0]) * (double)p->m;
  t.requests[1] =
      launcher_line_requests(job, kernel, fit, LAUNCHER_B, &t.partial_lines[1]) * (double)p->n;
  const bool staged =
      kernel->d_box.lines == 0 || launcher_check_d_map(&job->matrices[LAUNCHER_D]) != LAUNCHER_OK;
  const double slow = staged ? launcher_costs.staged_panel : 0;
  t.store = launcher_costs.store_byte * t.rows * t.columns * job->operation->output_bytes +
            (launcher_costs.panel + slow) * kernel->panels + kernel->epilogue_cycles;
  t.exposed = kernel->ping_pong
                  ? 0
                  : (launcher_costs.exposed_panel + slow) * (kernel->panels - kernel->held_panels) +
                        kernel->epilogue_cycles;
  return t;
}

static inline LauncherLoad launcher_load_of(const LauncherJob *job, const LauncherKernel *kernel,
                                            const LauncherTraffic *t, const LauncherWay *way) {
  const double bytes =
      t->bytes +
      (kernel->persistent ? launcher_costs.reread * launcher_reread_bytes(job, kernel, way) : 0);
  const double block_steps =
      (double)way->units * way->unit_blocks * launcher_larger((double)way->fit.steps, 1);
  LauncherLoad load = {
      .memory = bytes * t->cycles_per_byte / block_steps, .store = t->store, .exposed = t->exposed};
  if (!kernel->persistent)
    return load;

  const double shares[] = {1.0 / way->variant.cluster_n, 1.0 / way->variant.cluster_m};
  const double lines[] = {t->requests[0] * shares[1] / (double)way->down,
                          t->requests[1] * shares[0] / (double)way->across};
  // From here on, A and B are the kernel's.
  const int a = kernel->swapped, b = !a;
  const int a_sharing = (shares[a] < 1) + (shares[a] < 0.5),
            b_sharing = (shares[b] < 1) + (shares[b] < 0.5);
  const double b_weight = (a ? way->across : way->down) == 1 ? launcher_costs.b_requests_one_row
                          : a_sharing > 0 && b_sharing == 1  ? launcher_costs.b_requests_2x2
                                                             : launcher_costs.b_requests[b_sharing];
  load.requests =
      lines[a] * shares[a] * launcher_costs.a_requests[a_sharing] + lines[b] * shares[b] * b_weight;
  load.delivered = lines[0] + lines[1];
  load.issue = launcher_costs.box * kernel->stage_boxes +
               launcher_costs.partial_line *
                   (t->partial_lines[0] * shares[0] + t->partial_lines[1] * shares[1]);
  load.lone_memory = (t->rows * shares[0] + (1 + job->operation->gated) * t->columns * shares[1]) *
                     kernel->tile_k * job->operation->input_bytes * t->cycles_per_byte;
  return load;
}

// One step, while `blocks` are at work: the slowest of its limits, and a little of those near it.
static inline double launcher_step_cycles(const LauncherKernel *kernel,
                                          const LauncherDevice *device, const LauncherWay *way,
                                          const LauncherLoad *load, long long blocks, bool split) {
  const double busy = (double)blocks / device->sm_count, full = launcher_smaller(busy, 1);
  double per_sm = (double)launcher_divide_up(blocks, device->sm_count);
  double memory = (double)blocks * load->memory;
  if (!kernel->persistent)
    return launcher_larger(per_sm * kernel->step_cycles, memory);

  // Where an SM has room for two blocks, large clusters crowd onto few SMs.
  if (kernel->blocks_per_sm > 1 && way->unit_blocks * way->cluster_splits > 2)
    per_sm = launcher_larger(per_sm, 1 + launcher_costs.crowding);
  // Runs that straddle tiles are at different places along K, and share nothing.
  if (split && way->spans_tiles)
    memory += launcher_costs.straddling * (double)blocks *
              launcher_larger(0, load->lone_memory - load->memory);
  const double multiply =
      kernel->step_cycles + (kernel->ping_pong ? 0 : launcher_costs.between_steps);
  const double l2 = busy * load->requests *
                    (launcher_costs.request + launcher_costs.lone_request * (1 - full)) *
                    (split ? launcher_costs.unshared_run : 1);
  const double limits[] = {per_sm * multiply,
                           per_sm * load->issue,
                           l2,
                           memory,
                           (launcher_costs.latency + launcher_costs.busy_latency * full) /
                               (kernel->stages - 1),
                           busy * (launcher_costs.power_request * load->requests +
                                   launcher_costs.power_delivery * load->delivered) +
                               launcher_costs.power_memory * memory};
  double most = 0, fourth_powers = 0;
  for (size_t i = 0; i < sizeof limits / sizeof *limits; ++i) {
    most = launcher_larger(most, limits[i]);
    fourth_powers += limits[i] * limits[i] * limits[i] * limits[i];
  }
  return most + launcher_costs.near_limits * (fourth_powers / (most * most * most) - most) +
         launcher_costs.unhidden * (multiply + l2);
}

// With ping-pong, a tile takes at least half of its own products and store together.
static inline double launcher_tile_cycles(const LauncherKernel *kernel, const LauncherLoad *load,
                                          double products, bool follows) {
  return kernel->ping_pong && follows ? launcher_larger(products, (products + load->store) / 2)
                                      : products + load->exposed;
}

// No variant's estimate is below this: the tensor cores' own time, in as many waves as it must
// take.
static inline double launcher_least_cycles(const LauncherJob *job, const LauncherKernel *kernel,
                                           const LauncherDevice *device, const LauncherFit *fit) {
  const long long tiles = fit->down * fit->across * job->problem.batch;
  const double waves = kernel->most_splits > 1
                           ? (double)tiles / device->sm_count
                           : (double)launcher_divide_up(tiles, device->sm_count);
  return tiles == 0 ? 0
                    : launcher_costs.start - launcher_costs.overlapped_start +
                          waves * (double)fit->steps * kernel->step_cycles *
                              (kernel->persistent ? 1 + launcher_costs.unhidden : 1);
}

// The full waves, the last one, and what comes before and after them.
static inline double launcher_estimate_cycles(const LauncherJob *job, const LauncherKernel *kernel,
                                              const LauncherDevice *device, const LauncherWay *way,
                                              const LauncherLoad *load) {
  const bool split = way->runs > 0;
  const long long resident = way->resident_units;
  const long long waves =
      way->whole_units < resident ? 0 : launcher_divide_up(way->whole_units + 1, resident) - 1;
  const long long last = split ? way->runs : way->whole_units - waves * resident;
  double cycles = launcher_costs.start + load->store - load->exposed;
  if (waves > 0) {
    const double step =
        launcher_step_cycles(kernel, device, way, load, resident * way->unit_blocks, false);
    cycles +=
        (double)waves * launcher_tile_cycles(kernel, load, (double)way->fit.steps * step, true);
  }
  if (last > 0) {
    const double step = launcher_step_cycles(
        kernel, device, way, load, launcher_min(last, resident) * way->unit_blocks, split);
    const double steps = split ? way->k_tiles_per_split : (double)way->fit.steps;
    cycles += (double)launcher_divide_up(last, resident) *
              launcher_tile_cycles(kernel, load, steps * step, waves > 0);
  }

  if (way->unit_blocks > 1)
    cycles += launcher_costs.cluster;
  if (kernel->dependent_launch && kernel->blocks_per_sm > 1 && waves == 0 &&
      last * way->unit_blocks <= device->sm_count)
    cycles -= launcher_costs.overlapped_start;
  if (way->sums_bytes > 0)
    cycles += launcher_costs.workspace_pass +
              launcher_costs.workspace_byte * (double)way->sums_bytes - load->store;
  else if (split)
    cycles += launcher_costs.cluster_split * way->cluster_splits +
              launcher_costs.cluster_byte * kernel->tile_m * kernel->tile_n *
                  job->operation->sum_bytes * (1 - 1.0 / way->cluster_splits);
  const size_t repacked = way->fit.repack_bytes[0] + way->fit.repack_bytes[1];
  if (repacked > 0)
    cycles += launcher_costs.repack +
              launcher_costs.repack_bytes * (double)repacked / device->memory_bytes_per_cycle;
  return cycles;
}

#endif
