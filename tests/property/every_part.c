// Prints a config in which every back end meets every type that it takes in every layout. Thread
// maps, residue modes, stores, alignments, warp slices and D's layout take turns, so each back end
// meets all of those too. The sliced back end treats all types alike, and meets each in half of the
// layouts.
#include <stdlib.h>

#include "plan/derive.h"

typedef struct {
  MmaId mma;
  ArchId arch;
  TypeId a, b, accumulator;
} Family;

// clang-format off
static const Family kFamilies[] = {
    {MMA_SIMT, ARCH_SM80, TYPE_F64, TYPE_F64, TYPE_F64},
    {MMA_SIMT, ARCH_SM90A, TYPE_F32, TYPE_F32, TYPE_F32},
    {MMA_SIMT, ARCH_SM70, TYPE_TF32, TYPE_TF32, TYPE_F32},
    {MMA_SIMT, ARCH_SM70, TYPE_F16, TYPE_F16, TYPE_F32},
    {MMA_SIMT, ARCH_SM70, TYPE_BF16, TYPE_BF16, TYPE_F32},
    {MMA_SIMT, ARCH_SM80, TYPE_E4M3, TYPE_E5M2, TYPE_F32},
    {MMA_SIMT, ARCH_SM70, TYPE_S8, TYPE_S8, TYPE_S32},
    {MMA_SIMT, ARCH_SM70, TYPE_U8, TYPE_S8, TYPE_S32},
    {MMA_VOLTA, ARCH_SM70, TYPE_F16, TYPE_F16, TYPE_F32},
    {MMA_VOLTA, ARCH_SM70, TYPE_F16, TYPE_F16, TYPE_F16},
    {MMA_MMA_SYNC, ARCH_SM75, TYPE_F16, TYPE_F16, TYPE_F32},
    {MMA_MMA_SYNC, ARCH_SM75, TYPE_F16, TYPE_F16, TYPE_F16},
    {MMA_MMA_SYNC, ARCH_SM75, TYPE_S8, TYPE_U8, TYPE_S32},
    {MMA_MMA_SYNC, ARCH_SM80, TYPE_F64, TYPE_F64, TYPE_F64},
    {MMA_MMA_SYNC, ARCH_SM80, TYPE_TF32, TYPE_TF32, TYPE_F32},
    {MMA_MMA_SYNC, ARCH_SM80, TYPE_F16, TYPE_F16, TYPE_F32},
    {MMA_MMA_SYNC, ARCH_SM86, TYPE_F16, TYPE_F16, TYPE_F16},
    {MMA_MMA_SYNC, ARCH_SM80, TYPE_BF16, TYPE_BF16, TYPE_F32},
    {MMA_MMA_SYNC, ARCH_SM80, TYPE_S8, TYPE_S8, TYPE_S32},
    {MMA_MMA_SYNC, ARCH_SM86, TYPE_U8, TYPE_U8, TYPE_S32},
    {MMA_MMA_SYNC, ARCH_SM89, TYPE_E4M3, TYPE_E4M3, TYPE_F32},
    {MMA_MMA_SYNC, ARCH_SM89, TYPE_E5M2, TYPE_E4M3, TYPE_F32},
    {MMA_MMA_SYNC, ARCH_SM90A, TYPE_F64, TYPE_F64, TYPE_F64},
    {MMA_WGMMA, ARCH_SM90A, TYPE_F16, TYPE_F16, TYPE_F32},
    {MMA_WGMMA, ARCH_SM90A, TYPE_BF16, TYPE_BF16, TYPE_F32},
    {MMA_WGMMA, ARCH_SM90A, TYPE_F32, TYPE_F32, TYPE_F32},
    {MMA_WGMMA, ARCH_SM90A, TYPE_TF32, TYPE_TF32, TYPE_F32},
    {MMA_WGMMA, ARCH_SM90A, TYPE_E4M3, TYPE_E5M2, TYPE_F32},
    {MMA_WGMMA, ARCH_SM90A, TYPE_E5M2, TYPE_E5M2, TYPE_F32},
    {MMA_WGMMA, ARCH_SM90A, TYPE_S8, TYPE_S8, TYPE_S32},
    {MMA_WGMMA, ARCH_SM90A, TYPE_U8, TYPE_S8, TYPE_S32},
    {MMA_SLICED, ARCH_SM70, TYPE_F64, TYPE_F64, TYPE_F64},
    {MMA_SLICED, ARCH_SM90A, TYPE_F32, TYPE_F32, TYPE_F32},
    {MMA_SLICED, ARCH_SM75, TYPE_TF32, TYPE_TF32, TYPE_F32},
    {MMA_SLICED, ARCH_SM80, TYPE_F16, TYPE_F16, TYPE_F16},
    {MMA_SLICED, ARCH_SM90A, TYPE_BF16, TYPE_BF16, TYPE_F32},
    {MMA_SLICED, ARCH_SM89, TYPE_E5M2, TYPE_E4M3, TYPE_F32},
    {MMA_SLICED, ARCH_SM86, TYPE_U8, TYPE_S8, TYPE_S32},
};
// clang-format on

// How far one back end has got in taking the options in turn.
typedef struct {
  int kernels, next_maps[2];
  unsigned maps_used;
} Turns;

// Small tiles keep the CPU model quick. Some thread maps need few threads, or a long K.
static bool find_tile(const Operation *op, KernelRequest *request, MmaId mma, int warp_slices) {
  static const struct {
    int tile_m, tile_n, warp_m, warp_n;
  } kShapes[] = {{.tile_m = 64, .tile_n = 64, .warp_m = 32, .warp_n = 32},
                 {.tile_m = 64, .tile_n = 32, .warp_m = 32, .warp_n = 32},
                 {.tile_m = 32, .tile_n = 32, .warp_m = 32, .warp_n = 32},
                 {.tile_m = 32, .tile_n = 32, .warp_m = 16, .warp_n = 32}};
  Plan plan;
  Refusal refusal;
  for (int k_multiple = mma == MMA_SIMT ? 4 : 2; k_multiple <= 32; k_multiple *= 2) {
    for (int i = 0; i < COUNT_OF(kShapes); ++i) {
      const int warp_k = k_multiple * plan_step_k(op, mma);
      request->settings[KEY_TILE] =
          setting_of(kShapes[i].tile_m, kShapes[i].tile_n, warp_k * warp_slices);
      if (mma != MMA_WGMMA)
        request->settings[KEY_WARP] = setting_of(kShapes[i].warp_m, kShapes[i].warp_n, warp_k);
      if (plan_kernel(op, request, &plan, &refusal))
        return true;
    }
  }
  return false;
}

// Gives each operand the next map that it can have, but first any that the back end has yet to
// meet.
static bool take_maps(const Operation *op, KernelRequest *request, MmaId mma, Turns *turns) {
  Setting *maps = &request->settings[KEY_THREAD_MAP];
  const int warp_slices = turns->kernels % 3 == 2 && op->accumulator != TYPE_F16 ? 2 : 1;
  *maps = setting_of_one(kPartOmitted);
  for (int i = 0; i < 2; ++i) {
    bool found = false;
    for (int tries = 0; !found && tries < 2 * MAP_COUNT; ++tries) {
      maps->part[i] = (turns->next_maps[i]++ + 4 * i) % MAP_COUNT;
      const bool met = (turns->maps_used >> maps->part[i]) & 1;
      found = (!met || tries >= MAP_COUNT) && find_tile(op, request, mma, warp_slices);
    }
    if (!found)
      return false;
    turns->maps_used |= 1U << maps->part[i];
  }
  return true;
}

static const char *next_kernel(Arena *arena, const Operation *op, const Family *family,
                               Turns *turns) {
  const int turn = turns->kernels, bytes = type_bytes(op->a.type);
  KernelRequest request = {
      .settings = {
          [KEY_ARCH] = setting_of_one(family->arch), [KEY_MMA] = setting_of_one(family->mma)}};
  if (family->mma == MMA_SLICED) {
    // Rows and columns that make whole vectors, shorter ones, and none.
    static const TileCoord kTiles[] = {{4, 4}, {1, 4}, {3, 2}, {8, 1}, {2, 3}};
    const TileCoord tile = kTiles[turn % COUNT_OF(kTiles)];
    request.settings[KEY_TILE] = setting_of(tile.row, tile.column, plan_step_k(op, family->mma));
    request.settings[KEY_SPLIT_K] = turn % 3 ? setting_of_word(SPLIT_AUTO) : setting_of_one(1);
    request.settings[KEY_SWAP] = setting_of_one(turn % 4 == 3);
  } else if (family->mma == MMA_WGMMA) {
    request.settings[KEY_STORE] = setting_of_one(turn % 3);
    if (!find_tile(op, &request, family->mma, /*warp_slices=*/1))
      abort();
  } else {
    const int aligns[] = {16 / bytes, 1, 16 / bytes, bytes < 4 ? 4 / bytes : 8 / bytes, 16 / bytes};
    request.settings[KEY_RESIDUE] = setting_of_one(turn % 2);
    request.settings[KEY_STORE] = setting_of_one(turn / 2 % 2);
    request.settings[KEY_ALIGN] = setting_of_one(aligns[turn % COUNT_OF(aligns)]);
    if (family->mma == MMA_SIMT && family->a == family->accumulator)
      request.settings[KEY_STAGES] = setting_of_one(turn % 8 < 2 ? 2 : 3 + turn % 2);
    if (!take_maps(op, &request, family->mma, turns))
      abort();
  }
  ++turns->kernels;
  return request_format(arena, &request);
}

// What wgmma cannot read as it is only changes on its way there, so one kernel is enough.
static int count_kernels(const Operation *op, const Family *family) {
  const bool is_readable = !wgmma_copied_parts(op, &op->a) && !wgmma_copied_parts(op, &op->b);
  return family->mma == MMA_SLICED || (family->mma == MMA_WGMMA && !is_readable) ? 1 : 2;
}

int main(void) {
  Arena arena = {0};
  Turns turns[MMA_COUNT] = {0};
  puts("name: every_part\noperations:");
  for (int i = 0; i < 4 * COUNT_OF(kFamilies); ++i) {
    const Family *family = &kFamilies[i / 4];
    const TypeChoices *outputs = &kTypes[family->a].outputs;
    Operation op = {0};
    operation_set_linear(
        &op, (Matrix){.type = family->a, .row_major = i % 2 == 0},
        (Matrix){.type = family->b, .row_major = i / 2 % 2 == 0},
        (Matrix){.type = outputs->of[i / 3 % outputs->count], .row_major = i % 3 != 0},
        family->accumulator);
    if (family->mma == MMA_SLICED && (op.a.row_major == op.b.row_major) == (i / 4 % 2 == 0))
      continue;
    op.tf32x3 = family->mma == MMA_WGMMA && family->a == TYPE_F32;
    printf("  op%d:\n%s    kernels:\n", i, operation_format_keys(&arena, &op, "    "));
    for (int count = count_kernels(&op, family); count > 0; --count)
      printf("      - %s\n", next_kernel(&arena, &op, family, &turns[family->mma]));
  }
  arena_free(&arena);
  // Volta's stages keep the order of global memory, so it has no transposing store.
  const unsigned all = (1U << MAP_COUNT) - 1, loading = (1U << MAP_TRANSPOSED_SIMT) - 1;
  if (turns[MMA_SIMT].maps_used == all && turns[MMA_MMA_SYNC].maps_used == all &&
      turns[MMA_VOLTA].maps_used == loading)
    return 0;
  fputs("every_part: a back end misses a thread map\n", stderr);
  return 1;
}
