// How long a persistent kernel's consumers are likely to take for one k-tile, if it is there in
// time.
#ifndef LAUNCHER_CONSUMER_COST_H
#define LAUNCHER_CONSUMER_COST_H

#include "cost_weights.h"
#include "descriptor.h"
#include "job.h"
#include "repack.h"

typedef struct {
  double busy; // the cycles for which a block keeps an SM's units from any other
  double lone; // those of one consumer's products, other work and waits in a row
} LauncherConsumerCycles;

// The tensor cores' own time.
static inline double launcher_multiply_cycles(const LauncherKernel *kernel) {
  return launcher_costs.multiply * kernel->k_tile_cycles +
         launcher_costs.shared_read * kernel->consumers.read_cycles +
         (kernel->ping_pong ? 0 : launcher_costs.between_k_tiles_cycles);
}

// The helpers' copies pass through the L1, whose memory also feeds the products.
static inline double launcher_helper_cycles(const LauncherJob *job, const LauncherKernel *kernel) {
  const LauncherOperation *op = job->operation;
  const LauncherConsumerCosts *costs = &launcher_costs.consumer;
  const double rows = (double)launcher_min(job->problem.m, kernel->tile_m);
  double row_cycles = op->routing.gathers
                          ? costs->gathered_line_cycles * kernel->tile_k *
                                launcher_operand_bytes(job, LAUNCHER_A) / LAUNCHER_L2_LINE_BYTES
                          : 0;
  for (int i = 0; i < op->tensor_count && kernel->consumers.scales > 0; ++i) {
    const LauncherTensor *x = &op->tensors[i];
    // Each row's scale is in a line of its own.
    if (x->role == LAUNCHER_ROLE_SCALE && x->row_axis == LAUNCHER_AXIS_M && x->block_rows == 1 &&
        (x->row_major || x->indexed))
      row_cycles += costs->scale_line_cycles * kernel->tile_k / x->block_columns;
  }
  return rows * row_cycles;
}

// Each of an SM's schedulers has one warp of every consumer.
static inline LauncherConsumerCycles launcher_consumer_cycles(const LauncherJob *job,
                                                              const LauncherKernel *kernel) {
  const LauncherConsumerCosts *costs = &launcher_costs.consumer;
  const LauncherConsumers *consumers = &kernel->consumers;
  const double products = launcher_multiply_cycles(kernel);
  const double own_work = costs->dequantizing_cycles * consumers->dequantizing +
                          costs->addition_cycles * consumers->additions +
                          costs->scale_cycles * consumers->scales +
                          (consumers->dequantizing > 0 ? costs->slab_cycles : 0);
  const double work = own_work * consumers->count;
  return (LauncherConsumerCycles){.busy = launcher_larger(products, work) +
                                          costs->exposed * launcher_smaller(products, work) +
                                          launcher_helper_cycles(job, kernel),
                                  .lone = costs->lone_multiply * products / consumers->count +
                                          costs->lone_work * own_work + costs->loop_cycles};
}

#endif
