#include "verify/indices.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

static uint64_t draw_bits(uint64_t *state) {
  return check_hash(&(CheckMatrix){0}, (long long)++*state);
}

static long long draw_below(uint64_t *state, long long limit) {
  return (long long)(draw_bits(state) % (uint64_t)limit);
}

// From 0 to 1, without either.
static double draw_share(uint64_t *state) {
  enum { kBits = 52 };
  return ldexp((double)draw_below(state, 1LL << kBits) + 0.5, -kBits);
}

// An index outside `count` rows: just outside, or far away.
static int32_t draw_stray(uint64_t *state, long long count) {
  const int32_t strays[] = {-1, (int32_t)count, INT32_MIN, INT32_MAX};
  return strays[draw_below(state, COUNT_OF(strays))];
}

static bool is_damaged(uint64_t *state, const Trial *trial) {
  enum { kOneIn = 8 };
  return trial->indices == INDICES_WILD && draw_below(state, kOneIn) == 0;
}

// Each group has a log-normal popularity, as experts do, and each position goes to one group by
// that.
static void draw_sizes(Arena *arena, uint64_t *state, const Trial *trial, long long positions,
                       int32_t *sizes) {
  static const double kSigma = 0.5;
  const int groups = (int)trial->size.batch;
  double *bounds = ARENA_ARRAY(arena, double, groups), total = 0;
  for (int i = 0; i < groups; ++i) {
    const double radius = sqrt(-2 * log(draw_share(state)));
    const bool is_empty = trial->indices == INDICES_GAPS && i % 3 == 1;
    total += is_empty ? 0 : exp(kSigma * radius * cos(2 * M_PI * draw_share(state)));
    bounds[i] = total;
  }
  for (long long position = 0; position < positions; ++position) {
    const double pick = total * draw_share(state);
    int group = 0;
    for (int last = groups - 1; group < last;) {
      const int middle = (group + last) / 2;
      if (bounds[middle] < pick)
        group = middle + 1;
      else
        last = middle;
    }
    ++sizes[group];
  }
}

static int32_t *draw_ends(Arena *arena, uint64_t *state, const Operation *op, const Trial *trial) {
  const long long size = operation_groups_k(op) ? trial->size.k : trial->size.m;
  const int groups = (int)trial->size.batch;
  int32_t *ends = ARENA_ARRAY(arena, int32_t, groups);
  if (trial->indices == INDICES_EMPTY || groups == 0)
    return ends;
  // Wild ends leave the last positions out.
  draw_sizes(arena, state, trial, trial->indices == INDICES_WILD ? size * 3 / 4 : size, ends);
  for (int i = 1; i < groups; ++i)
    ends[i] += ends[i - 1];
  for (int i = 0; i < groups; ++i)
    if (is_damaged(state, trial))
      ends[i] = i % 2 ? ends[i] / 2 : INT32_MIN + i;
  // An end that is too large takes those, and leaves nothing for the later groups. So only an odd
  // number of groups has such ends, and only as its last.
  if (trial->indices == INDICES_WILD && groups % 2 == 1) {
    ends[groups - 1] = INT32_MAX;
    ends[groups - 1 - (groups > 1)] = (int32_t)size + 1;
  }
  return ends;
}

// Every one of `count` rows once, in a random order, and then again if there are too few.
static int32_t *draw_rows(Arena *arena, uint64_t *state, const Trial *trial, long long count) {
  const long long m = trial->size.m, length = launcher_max(m, count);
  int32_t *rows = ARENA_ARRAY(arena, int32_t, length);
  for (long long i = 0; i < length; ++i) {
    const long long other = draw_below(state, i + 1);
    rows[i] = rows[other];
    rows[other] = count > 0 ? (int32_t)(i % count) : 0;
  }
  for (long long i = 0; i < m; ++i)
    if (is_damaged(state, trial))
      rows[i] = draw_stray(state, count);
  return rows;
}

void indices_count_rows(const Operation *operation, const Trial *trial, Problem *problem) {
  const long long m = trial->size.m;
  const bool uneven = trial->indices == INDICES_UNEVEN, empty = trial->indices == INDICES_EMPTY;
  if (operation->routing.gathers)
    problem->a_row_count = uneven ? m : empty ? 0 : m / 2 + 1;
  if (operation->routing.scatters)
    problem->d_row_count = uneven ? m : m + 3;
}

static const int32_t *draw_indices(Arena *arena, const Operation *operation, const Trial *trial,
                                   int index, uint64_t seed) {
  enum { kStreamBits = 32 }; // each array has so many draws before it meets another's
  const Tensor *tensor = &operation->tensors[index];
  const bool is_of_a = strcmp(tensor->name, "a_rows") == 0;
  uint64_t state = draw_bits(&seed) + ((uint64_t)is_of_a << kStreamBits);
  Problem counts = {0};
  indices_count_rows(operation, trial, &counts);
  if (tensor->row_axis == LAUNCHER_AXIS_BATCH)
    return draw_ends(arena, &state, operation, trial);
  return draw_rows(arena, &state, trial, is_of_a ? counts.a_row_count : counts.d_row_count);
}

bool indices_write(Device *device, const Operation *operation, const Trial *trial, int index,
                   const Problem *problem) {
  Arena scratch = {0};
  const long long count = launcher_extent(problem, operation->tensors[index].row_axis, 1);
  const bool ok =
      device->write(device, (unsigned char *)problem->tensors[index].data,
                    draw_indices(&scratch, operation, trial, index, device->runner->routing_seed),
                    (size_t)count * sizeof(int32_t));
  arena_free(&scratch);
  return ok;
}

// The tensor of indices with this name, or 0.
static int find_indices(const Operation *operation, const char *name) {
  for (int i = 0; i < operation->tensor_count; ++i)
    if (operation->tensors[i].role == LAUNCHER_ROLE_INDEX &&
        strcmp(operation->tensors[i].name, name) == 0)
      return i;
  return 0;
}

static const int *indices_in(const Operation *operation, const Problem *problem, const char *name) {
  const int index = find_indices(operation, name);
  return index ? problem->tensors[index].data : NULL;
}

int indices_parts(Arena *arena, const Operation *operation, const Trial *trial, uint64_t seed,
                  const Problem *problem, CheckRouting **parts) {
  const CheckRouting whole = {.batches = (int)problem->batch,
                              .end_row = (int)problem->m,
                              .end_k = (int)problem->k,
                              .a_rows = indices_in(operation, problem, "a_rows"),
                              .x_rows = indices_in(operation, problem, "d_rows")};
  *parts = ARENA_ARRAY(arena, CheckRouting, problem->batch + 1);
  **parts = whole;
  if (!operation_is_grouped(operation))
    return 1;
  const int32_t *ends =
      draw_indices(arena, operation, trial, find_indices(operation, "group_ends"), seed);
  const bool along_k = operation_groups_k(operation);
  int first = 0;
  for (int group = 0; group < problem->batch; ++group) {
    const int end = min_int(max_int(ends[group], first), along_k ? whole.end_k : whole.end_row);
    CheckRouting part = whole;
    part.first_batch = group;
    part.batches = 1;
    *(along_k ? &part.first_k : &part.first_row) = first;
    *(along_k ? &part.end_k : &part.end_row) = end;
    (*parts)[group] = part;
    first = end;
  }
  return (int)problem->batch;
}
