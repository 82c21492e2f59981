#include "verify/checkpoint.h"

#include "launcher/pack.h"
#include "plan/descriptor.h"
#include "plan/narrow.h"
#include "verify/buffers.h"

static CheckMatrix scale_format(GroupScaleId id) {
  static const TypeId kSameTypes[] = {[GROUP_SCALE_F16] = TYPE_F16,
                                      [GROUP_SCALE_BF16] = TYPE_BF16,
                                      [GROUP_SCALE_F32] = TYPE_F32,
                                      [GROUP_SCALE_E4M3] = TYPE_E4M3};
  return id == GROUP_SCALE_E8M0 ? (CheckMatrix){.bytes = 1, .exponent_bits = LAUNCHER_BYTE_BITS}
                                : buffer_format(kSameTypes[id]);
}

static size_t tensor_bytes(const CheckWeights *weights, CheckStored tensor) {
  return (size_t)(weights->batches * check_stored_bytes(weights, tensor));
}

bool checkpoint_open(CheckWeights *weights, Device *device, const Operation *operation, int index,
                     const Problem *problem, bool integers) {
  static const CheckFormat kFormats[FORMAT_COUNT] = {
      [FORMAT_GPTQ] = CHECK_GPTQ,   [FORMAT_GPTQ_V2] = CHECK_GPTQ_V2,
      [FORMAT_AWQ] = CHECK_AWQ,     [FORMAT_PACK_QUANTIZED] = CHECK_PACK_QUANTIZED,
      [FORMAT_MXFP4] = CHECK_MXFP4, [FORMAT_NVFP4] = CHECK_NVFP4};
  const Weights *keys = &operation->tensors[index].weights;
  *weights = (CheckWeights){.format = kFormats[keys->format - kWeightFormats],
                            .bits = (unsigned char)keys->bits,
                            .group = keys->group,
                            .symmetric = keys->symmetric,
                            .act_order = keys->act_order,
                            .n = problem->n,
                            .k = problem->k,
                            .batches = problem->tensors[TENSOR_B].stride ? (int)problem->batch : 1,
                            .scale_type = scale_format(keys->scale_type)};
  weights->scale_type.seed = (unsigned)index + 1;
  // Each is aligned no more than it must be, so that it ends where a stray read faults.
  for (CheckStored tensor = 0; tensor < CHECK_STORED_COUNT; ++tensor) {
    const size_t bytes = tensor_bytes(weights, tensor);
    const int align_bytes = tensor == CHECK_GROUP_SCALES ? weights->scale_type.bytes : kWordBytes;
    if (bytes > 0 && !(weights->tensors[tensor] = device->allocate(device, bytes, align_bytes)))
      return false;
  }
  const CheckJob job = {.step = CHECK_FILL_WEIGHTS,
                        .count = check_weight_indices(weights),
                        .integers = integers,
                        .b_weights = *weights};
  return device->check(device, &job, NULL);
}

void checkpoint_close(CheckWeights *weights, Device *device) {
  for (CheckStored tensor = 0; tensor < CHECK_STORED_COUNT; ++tensor)
    if (weights->tensors[tensor])
      device->release(device, weights->tensors[tensor], tensor_bytes(weights, tensor));
  *weights = (CheckWeights){0};
}

// As in a catalog, the operation's first kernel that can run packs for all the others.
static int find_packer(const Device *device, const Operation *operation) {
  const Catalog *catalog = device->runner->catalog;
  for (int i = 0; i < catalog->kernel_count; ++i)
    if (catalog->kernels[i].plan.operation == operation &&
        device->residency[i].status == LAUNCHER_OK)
      return i;
  return -1;
}

static bool pack_layer(Device *device, int packer, const LauncherWeights *layer, void *packed) {
  const Plan *plan = &device->runner->catalog->kernels[packer].plan;
  const LauncherPacking packing = narrow_packing(plan->operation);
  const LauncherKernel kernel = plan_launcher_kernel(plan);
  const LauncherStatus status = launcher_validate_weights(&packing, layer, packed);
  bool ok = status == LAUNCHER_OK || runner_fail(device->runner, "%s", launcher_strerror(status));
  for (LauncherPackStep step = 0; ok && step < LAUNCHER_PACK_STEPS; ++step) {
    // The device takes its time limit from the size of a product.
    LauncherLaunch launch = {.multiplied = {.n = layer->n, .k = layer->k, .batch = 1}};
    launcher_prepare_pack(&kernel, &packing, layer, packed, step, &launch);
    ok = launch.grids[LAUNCHER_PACK].x == 0 ||
         device->launch(device, packer, LAUNCHER_PACK, &launch.multiplied, &launch);
  }
  return ok;
}

bool checkpoint_pack(const CheckWeights *weights, Device *device, const Operation *operation,
                     int index, const Problem *problem) {
  const int packer = find_packer(device, operation);
  bool ok = packer >= 0 || runner_fail(device->runner, "%s", LAUNCHER_WRONG_ARCH);
  for (long long batch = 0; ok && batch < weights->batches; ++batch) {
    const void *stored[CHECK_STORED_COUNT] = {0};
    for (CheckStored tensor = 0; tensor < CHECK_STORED_COUNT; ++tensor)
      if (weights->tensors[tensor])
        stored[tensor] = check_stored(weights, tensor, batch);
    const LauncherWeights layer = {.n = weights->n,
                                   .k = weights->k,
                                   .codes = stored[CHECK_CODES],
                                   .scales = stored[CHECK_GROUP_SCALES],
                                   .zeros = stored[CHECK_ZEROS],
                                   .order = stored[CHECK_ORDER]};
    ok = pack_layer(device, packer, &layer,
                    (char *)problem->tensors[index].data +
                        batch * problem->tensors[TENSOR_B].stride);
  }
  return ok;
}
