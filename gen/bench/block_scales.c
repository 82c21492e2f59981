#include "bench/block_scales.h"

#include "verify/buffers.h"
#include "verify/gpu.h"

static const char *find_obstacle(const Operation *op, const Problem *problem) {
  if (operation_quantizes(op))
    return "it does not quantize A";
  if (operation_scales_d(op))
    return "it computes no scales for D";
  if (!op->a.scales_at || !op->b.scales_at)
    return "it needs scales for both A and B";
  if (problem->batch > 1)
    return "it has no batches of block scales";
  return op->gated && problem->n % op->b.scale.block_columns != 0
             ? "the two B matrices do not join at the edge of a block"
             : NULL;
}

static bool fill_side(BlockScales *scales, Device *device, const Operation *op,
                      const Problem *problem, Side side) {
  enum { kBlockLdMultiple = 4 };
  const int owner = op->tensors[side == SIDE_A ? TENSOR_A : TENSOR_B].scales_at;
  const CheckMatrix given = buffer_matrix(op, problem, owner);
  const bool each_line = given.block_rows != given.block_columns;
  const long long mn_blocks = side == SIDE_A ? given.rows : given.columns;
  const long long all_mn_blocks = mn_blocks * (side == SIDE_A ? 1 : operation_products(op));
  const long long k_blocks =
      launcher_divide_up(side == SIDE_A ? given.columns : given.rows, kBlockLdMultiple) *
      kBlockLdMultiple;
  scales->bytes[side] = (size_t)(all_mn_blocks * k_blocks) * sizeof(float);
  unsigned char *next = device->allocate(device, scales->bytes[side], kGpuAlignBytes);
  scales->memory[side] = next;
  for (int i = owner; next && i < op->tensor_count; ++i) {
    if (op->tensors[i].strides_from != owner)
      continue;
    CheckJob job = {.step = CHECK_FILL, .x = buffer_matrix(op, problem, i)};
    job.x.data = next;
    job.x.bytes = sizeof(float); // its values are still those of the given type
    job.x.row_major = each_line == (side == SIDE_B);
    job.x.ld = each_line ? all_mn_blocks : k_blocks;
    job.count = check_indices(job.step, &job.x);
    if (!device->check(device, &job, NULL))
      return false;
    next += (size_t)(mn_blocks * (each_line ? 1 : k_blocks)) * sizeof(float);
  }
  return next != NULL;
}

bool block_scales_open(BlockScales *scales, Device *device, const Operation *operation,
                       const Problem *problem) {
  *scales = (BlockScales){0};
  if (!operation_has_any_scales(operation))
    return true;
  const char *obstacle = find_obstacle(operation, problem);
  return obstacle ? runner_fail(device->runner, "%s", obstacle)
                  : fill_side(scales, device, operation, problem, SIDE_A) &&
                        fill_side(scales, device, operation, problem, SIDE_B);
}

void block_scales_close(BlockScales *scales, Device *device) {
  for (Side side = SIDE_A; side < SIDE_COUNT; ++side)
    if (scales->memory[side])
      device->release(device, scales->memory[side], scales->bytes[side]);
}
