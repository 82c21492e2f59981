#include "base/numbers.h"
#include "plan/thread_map.h"
#include "support.h"

// A request, then its iterations and delta, and where thread 37 starts. Each is worked from the
// map's definition.
static const struct {
  ThreadMapRequest request;
  PitchCoord iterations, delta, start;
} kKnown[] = {
    {{MAP_STRIPMINED, {32, 64}, 128, 8, {0, 0}}, {1, 2}, {32, 32}, {8, 9}},
    {{MAP_STRIPMINED, {256, 4}, 64, 1, {0, 0}}, {4, 4}, {64, 1}, {37, 0}},
    {{MAP_THREAD_CONTIGUOUS, {512, 3}, 64, 4, {0, 0}}, {2, 3}, {4, 1}, {296, 0}},
    {{MAP_THREAD_STRIDED, {8, 128}, 64, 4, {0, 0}}, {2, 2}, {4, 1}, {0, 74}},
    {{MAP_WARP_RAKED, {64, 32}, 128, 8, {8, 4}}, {1, 2}, {64, 4}, {40, 8}},
    {{MAP_WARP_STRIPED, {64, 32}, 128, 8, {8, 4}}, {1, 2}, {64, 16}, {40, 4}},
    {{MAP_THREAD_TILE_2D, {64, 32}, 64, 4, {0, 0}}, {1, 2}, {64, 16}, {20, 8}},
};

static bool same(PitchCoord x, PitchCoord y) {
  return x.contiguous == y.contiguous && x.strided == y.strided;
}

START_TEST(a_map_has_its_known_values) {
  ThreadMap map;
  ThreadMapFault fault;
  ck_assert_msg(thread_map_make(&kKnown[_i].request, &map, &fault), "%s", fault.text);
  ck_assert(same(map.iterations, kKnown[_i].iterations));
  ck_assert(same(map.delta, kKnown[_i].delta));
  ck_assert(same(thread_map_position(&map, 37, 0), kKnown[_i].start));
}

// Accesses that start past the tile's end are masked, which only a map that overruns may need.
static bool covers_once(const ThreadMap *map) {
  const PitchCoord shape = map->shape, unit = map->footprint;
  const int elements = shape.contiguous * shape.strided, accesses = thread_map_accesses(map);
  unsigned char *marks = arena_alloc(&arena, (size_t)elements);
  int marked = 0;
  for (int i = 0; i < map->threads * accesses; ++i) {
    const PitchCoord at = thread_map_position(map, i / accesses, i % accesses);
    if (thread_map_overruns(map) &&
        (at.strided >= shape.strided || at.contiguous >= shape.contiguous))
      continue;
    for (int e = 0; e < unit.contiguous * unit.strided; ++e, ++marked) {
      const int c = at.contiguous + e % unit.contiguous, s = at.strided + e / unit.contiguous;
      if (c >= shape.contiguous || s >= shape.strided || marks[s * shape.contiguous + c]++)
        return false;
    }
  }
  return marked == elements;
}

START_TEST(a_map_is_refused_or_covers_its_tile_once) {
  static const int kSides[] = {4, 24, 32, 48, 128}, kThreads[] = {32, 96, 128};
  const ThreadMapId id = _i;
  int made = 0;
  for (int i = 0; i < 5 * 5 * 3 * 3 * 3; ++i) {
    const int lanes_along = 2 << i / 225;
    const ThreadMapRequest request = {thread_map_source(id),
                                      {kSides[i % 5], kSides[i / 5 % 5]},
                                      kThreads[i / 25 % 3],
                                      1 << i / 75 % 3,
                                      {lanes_along, kWarpThreads / lanes_along}};
    ThreadMap source, map;
    ThreadMapFault fault;
    if (!thread_map_make(&request, &source, &fault))
      continue;
    map = source;
    ck_assert(!thread_map_is_transposed(id) ||
              thread_map_transpose(id, &source, pitch_swap(request.patch), &map, &fault));
    ck_assert_msg(covers_once(&map), "%s fails on request %d", thread_map_name(id), i);
    ++made;
  }
  ck_assert_int_gt(made, 50);
}

void add_thread_map_tests(TCase *tests) {
  ADD_TABLE_TEST(tests, a_map_has_its_known_values, kKnown);
  tcase_add_loop_test(tests, a_map_is_refused_or_covers_its_tile_once, 0, MAP_COUNT);
}
