// libtilegen's packing, which goes through the same steps as a generated catalog's.
#include "library/launcher_hooks.h"
#include "library/on_demand.h"

int tilegen_weights_init(tilegen_weights *weights, size_t size, tilegen_catalog *catalog,
                         const char *name, int64_t n, int64_t k) {
  if (!weights || size < sizeof *weights || !name)
    return TILEGEN_ERROR_INVALID_ARGS;
  memset(weights, 0, size);
  const struct tilegen_operation *found = NULL;
  const int status = library_find_operation(catalog, name, &found);
  if (status != TILEGEN_OK)
    return status;
  if (!operation_is_packed(found->operation))
    return TILEGEN_ERROR_NO_FORMAT;
  *weights = (tilegen_weights){.size = size, .operation = found, .n = n, .k = k};
  return TILEGEN_OK;
}

size_t tilegen_packed_bytes(const tilegen_weights *weights) {
  if (!weights || !weights->operation)
    return 0;
  return (size_t)launcher_packed_bytes(&weights->operation->function.operation.packing, weights->n,
                                       weights->k);
}

int tilegen_pack(const tilegen_weights *weights, void *packed, struct CUstream_st *stream) {
  if (!weights || !weights->operation)
    return TILEGEN_ERROR_INVALID_ARGS;
  const LauncherWeights stored = {.n = weights->n,
                                  .k = weights->k,
                                  .codes = weights->codes,
                                  .scales = weights->scales,
                                  .zeros = weights->zeros,
                                  .order = weights->order};
  const LauncherFunction *function = &weights->operation->function;
  LauncherDecision decision;
  int index = 0;
  const bool demands = catalog_owner(function->catalog)->on_demand &&
                       launcher_ask_device(function, &decision) == LAUNCHER_OK &&
                       launcher_find_packer(function, &index) == LAUNCHER_OK;
  const int status =
      demands ? on_demand_require(function->catalog, decision.loaded, index) : TILEGEN_OK;
  return status != TILEGEN_OK ? status
                              : (int)launcher_pack_weights(function, &stored, packed, stream);
}
