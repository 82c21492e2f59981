#include "plan/suggest.h"

#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "plan/derive.h"

typedef struct {
  Setting setting;
  double distance;
} Neighbour;

typedef struct {
  Arena scratch;
  const Operation *operation;
  Choices archs;
  Neighbour *neighbours;
  int count;
} Search;

static bool is_legal(const Search *search, KernelRequest request) {
  for (int i = 0; i < search->archs.count; ++i) {
    request.settings[KEY_ARCH] = search->archs.values[i];
    Plan plan;
    Refusal refusal;
    if (!plan_kernel(search->operation, &request, &plan, &refusal))
      return false;
  }
  return true;
}

// Distance counts ratios. Each changed part costs a little more, and so does growing.
static void add(Search *search, const Setting *from, int first, int second, int third) {
  Neighbour neighbour = {setting_of(first, second, third), search->count * 1e-9};
  for (int i = 0; i < 3; ++i) {
    const int was = from->part[i], is = neighbour.setting.part[i];
    if (was != is && was != kPartOmitted && is != kPartOmitted)
      neighbour.distance += fabs(log2((is + 0.01) / (was + 0.01))) + (is > was ? 0.11 : 0.1);
  }
  *ARENA_PUSH(&search->scratch, search->neighbours, search->count) = neighbour;
}

// The extent itself, its nearest multiples of the usual units, and the powers of two.
static int nearby_extents(int extent, int *extents) {
  static const int kUnits[] = {1, 2, 8, 16, 64};
  int count = 0;
  for (int i = 0; i < 2 * COUNT_OF(kUnits) + 7; ++i) {
    const int unit = kUnits[i / 2 % COUNT_OF(kUnits)];
    const int value = i >= 2 * COUNT_OF(kUnits) ? 4 << (i - 2 * COUNT_OF(kUnits))
                      : i % 2                   ? round_up(extent, unit)
                                                : extent / unit * unit;
    bool known = value == 0;
    for (int j = 0; j < count; ++j)
      known = known || extents[j] == value;
    if (!known)
      extents[count++] = value;
  }
  return count;
}

static void add_shapes(Search *search, const Setting *from, int fixed_k) {
  int extents[3][17], counts[3];
  for (int i = 0; i < 3; ++i)
    counts[i] = nearby_extents(max_int(from->part[i], 0), extents[i]);
  for (int m = 0; m < counts[0]; ++m)
    for (int n = 0; n < counts[1]; ++n)
      for (int k = 0; k < (fixed_k ? 1 : counts[2]); ++k)
        add(search, from, extents[0][m], extents[1][n], fixed_k ? fixed_k : extents[2][k]);
}

static void add_neighbours(Search *search, const KernelRequest *request, KernelKey key) {
  const Setting *from = &request->settings[key], *tile = &request->settings[KEY_TILE];
  if (key == KEY_TILE) {
    add_shapes(search, from, 0);
  } else if (key == KEY_WARP && tile->given) {
    const int k = from->part[2] == kPartOmitted ? kPartOmitted : tile->part[2];
    for (int down = 1; down <= 32; ++down)
      for (int across = 1; down * across <= 32; ++across)
        if (tile->part[0] % down == 0 && tile->part[1] % across == 0)
          add(search, from, tile->part[0] / down, tile->part[1] / across, k);
  } else if (key == KEY_WARP) {
    add_shapes(search, from, from->part[2] == kPartOmitted ? kPartOmitted : 0);
  } else if (key == KEY_CLUSTER) {
    for (int m = 1; m <= kMaxClusterBlocks; ++m)
      for (int n = 1; m * n <= kMaxClusterBlocks; ++n)
        add(search, from, m, n, kPartOmitted);
  } else if (kKernelKeys[key].kind == KIND_INTEGER) {
    for (int value = 1; value <= 128; ++value)
      add(search, from, value, kPartOmitted, kPartOmitted);
  } else if (kKernelKeys[key].kind == KIND_KEYWORD) {
    // All are equally near. The last come first: the fastest back end, and `store: auto`.
    for (int value = vocabulary_count(kKernelKeys[key].keywords) - 1; value >= 0; --value)
      add(search, &(Setting){.part = {value}}, value, kPartOmitted, kPartOmitted);
  } else {
    // Changes the first part, then the second, then both.
    const int count = vocabulary_count(kKernelKeys[key].keywords);
    for (int i = 0; i < 3 * count; ++i) {
      const Setting pair = setting_of(i / count == 1 ? from->part[0] : i % count,
                                      i / count == 0 ? from->part[1] : i % count, kPartOmitted);
      add(search, &pair, pair.part[0], pair.part[1], kPartOmitted);
    }
  }
}

static int compare_distance(const void *x, const void *y) {
  const double difference = ((const Neighbour *)x)->distance - ((const Neighbour *)y)->distance;
  return (difference > 0) - (difference < 0);
}

// Gives `key` the nearest value that makes the whole request legal, if there is one.
static bool repair(Search *search, KernelRequest *request, KernelKey key) {
  if (key == KEY_ARCH || !request->settings[key].given)
    return false;
  search->neighbours = NULL;
  search->count = 0;
  add_neighbours(search, request, key);
  if (search->count > 0)
    qsort(search->neighbours, (size_t)search->count, sizeof(Neighbour), compare_distance);
  for (int i = 0; i < search->count; ++i) {
    KernelRequest changed = *request;
    changed.settings[key] = search->neighbours[i].setting;
    if (is_legal(search, changed)) {
      *request = changed;
      return true;
    }
  }
  return false;
}

// Drops keys, the least telling first, until the rest can be repaired. Then takes back those that
// fit.
static void rebuild(Search *search, KernelRequest *request) {
  const KernelRequest asked = *request;
  static const KernelKey kOrder[] = {
      KEY_REPACK, KEY_REDUCE, KEY_SPLIT_K,    KEY_SCHEDULE, KEY_STORE, KEY_RESIDUE, KEY_CLUSTER,
      KEY_STAGES, KEY_WARP,   KEY_THREAD_MAP, KEY_ALIGN,    KEY_SWAP,  KEY_MMA,     KEY_TILE};
  _Static_assert(COUNT_OF(kOrder) == KEY_COUNT - 1, "every key but arch has its turn");
  int dropped = 0;
  while (dropped < COUNT_OF(kOrder)) {
    const bool was_given = request->settings[kOrder[dropped]].given;
    request->settings[kOrder[dropped++]].given = false;
    if (was_given && (is_legal(search, *request) || repair(search, request, KEY_TILE)))
      break;
  }
  while (dropped-- > 0) {
    KernelRequest restored = *request;
    restored.settings[kOrder[dropped]] = asked.settings[kOrder[dropped]];
    if (is_legal(search, restored) || repair(search, &restored, kOrder[dropped]))
      *request = restored;
  }
}

const char *suggest_change(Arena *arena, const Operation *operation, const KernelRequest *request,
                           Choices archs, KernelKey blamed) {
  Search search = {.operation = operation, .archs = archs};
  KernelRequest changed = *request;
  const char *advice = NULL;
  for (int turn = -1; turn < KEY_COUNT && !advice; ++turn) {
    const KernelKey key = turn < 0 ? blamed : (KernelKey)turn;
    if (turn != (int)blamed && repair(&search, &changed, key))
      advice = arena_format(arena, "%s: %s", kKernelKeys[key].name,
                            setting_format(arena, key, &changed.settings[key]));
  }
  if (!advice) {
    rebuild(&search, &changed);
    changed.settings[KEY_ARCH].given = false;
    advice = request_format(arena, &changed);
  }
  arena_free(&search.scratch);
  return advice;
}
