#include <jansson.h>

#include "base/numbers.h"
#include "cli/command.h"
#include "emit/pictures.h"

enum { kMaxElements = 1 << 22, kMaxAccessElements = 1024, kTextColumns = 16, kTextRows = 16 };

// The command line's values, parsed as they would be in a config. An option that is left out is 0.
typedef struct {
  int id, source;
  PitchCoord shape, patch, source_patch;
  int threads, vector;
} MapArguments;

static Node scalar(const char *text) { return (Node){.kind = NODE_SCALAR, .text = text}; }

static bool read_map(Diagnostics *diagnostics, const char *text, int *id) {
  const Node node = scalar(text);
  return read_keyword(diagnostics, &node, kKernelKeys[KEY_THREAD_MAP].keywords, id);
}

static bool is_positive(Diagnostics *diagnostics, const char *option, long long value) {
  if (value < 1)
    diagnose_error(diagnostics, (Location){0}, "%s must be at least 1", option);
  return value >= 1;
}

static bool read_count(Diagnostics *diagnostics, const char *option, const char *text, int limit,
                       int *count) {
  const Node node = scalar(text);
  long long value = 0;
  const bool ok = !text || (read_integer(diagnostics, &node, option, limit, &value) &&
                            is_positive(diagnostics, option, value));
  *count = (int)value;
  return ok;
}

static bool read_sides(Diagnostics *diagnostics, const char *option, const char *text, int limit,
                       PitchCoord *sides) {
  const Node node = scalar(text);
  const Dimensions dimensions = {
      .form = "CxS, contiguous by strided, such as 8x4", .least = 2, .most = 2, .limit = limit};
  long long x[kMaxDimensions] = {0};
  if (text && !(read_dimensions(diagnostics, &node, option, &dimensions, x) &&
                is_positive(diagnostics, option, x[0] * x[1])))
    return false;
  if (x[0] * x[1] > limit)
    diagnose_error(diagnostics, (Location){0}, "%s has %lld elements; the limit is %d", option,
                   x[0] * x[1], limit);
  *sides = (PitchCoord){(int)x[0], (int)x[1]};
  return x[0] * x[1] <= limit;
}

static const char *misplaced_option(const MapArguments *x, const MapOptions *options) {
  const bool transposed = thread_map_is_transposed(x->id);
  if (!options->shape || !options->threads)
    return "`map` needs --shape and --threads";
  if (!transposed && (options->source || options->source_warp))
    return "only the transposed maps have a source";
  if (thread_map_is_transposed(x->source))
    return "--source must be one of the maps that load";
  if ((options->warp && !thread_map_has_patch(x->id)) ||
      (options->source_warp && !thread_map_has_patch(x->source)))
    return "only warp_raked, warp_striped and transposed_warp arrange the lanes of a warp";
  return NULL;
}

static const char *read_arguments(Arena *arena, const Options *all, MapArguments *x) {
  const MapOptions *options = &all->map;
  Diagnostics diagnostics = {.arena = arena};
  bool ok = read_map(&diagnostics, all->subject, &x->id);
  x->source = (int)thread_map_source(x->id);
  ok = ok && (!options->source || read_map(&diagnostics, options->source, &x->source)) &&
       read_sides(&diagnostics, "--shape", options->shape, kMaxElements, &x->shape) &&
       read_sides(&diagnostics, "--warp", options->warp, kMaxBlockThreads, &x->patch) &&
       read_sides(&diagnostics, "--source-warp", options->source_warp, kMaxBlockThreads,
                  &x->source_patch) &&
       read_count(&diagnostics, "--threads", options->threads, kMaxBlockThreads, &x->threads) &&
       read_count(&diagnostics, "--vector", options->vector, kMaxAccessElements, &x->vector);
  return ok ? misplaced_option(x, options) : diagnostics.items[0].message;
}

// Without --warp, as many of a warp's lanes as possible lie along the contiguous dimension. A
// transposed map instead takes its source's arrangement of lanes, with the two sides swapped.
static bool make_map(const MapArguments *x, ThreadMap *map, ThreadMapFault *fault) {
  const bool transposed = thread_map_is_transposed(x->id);
  const int vector = x->vector ? x->vector : x->source == MAP_THREAD_TILE_2D ? kThreadTileSide : 1;
  const int along = greatest_common_divisor(kWarpThreads, max_int(1, x->shape.contiguous / vector));
  const PitchCoord given = transposed ? x->source_patch : x->patch;
  const ThreadMapRequest request = {
      .id = x->source,
      .shape = x->shape,
      .threads = x->threads,
      .elements_per_access = vector,
      .patch = given.contiguous ? given : (PitchCoord){along, kWarpThreads / along}};
  ThreadMap source;
  if (!transposed)
    return thread_map_make(&request, map, fault);
  return thread_map_make(&request, &source, fault) &&
         thread_map_transpose(x->id, &source,
                              x->patch.contiguous ? x->patch : pitch_swap(request.patch), map,
                              fault);
}

static json_t *describe_pair(PitchCoord x) { return json_pack("[ii]", x.contiguous, x.strided); }

static void print_json(const ThreadMap *map) {
  json_t *offsets = json_array();
  for (int thread = 0; thread < map->threads; ++thread)
    json_array_append_new(offsets, describe_pair(thread_map_position(map, thread, 0)));
  json_t *document = json_pack("{ss si so so so so sb so}", "map", thread_map_name(map->id),
                               "threads", map->threads, "cover_space", describe_pair(map->shape),
                               "footprint", describe_pair(map->footprint), "iterations",
                               describe_pair(map->iterations), "delta", describe_pair(map->delta),
                               "masked", thread_map_overruns(map), "offsets", offsets);
  json_dumpf(document, stdout, 0);
  putchar('\n');
  json_decref(document);
}

static void print_text(Arena *arena, const ThreadMap *map) {
  printf("%s: %d threads cover %dx%d (contiguous x strided) once, in accesses of %dx%d\niterations "
         "%dx%d%s\ndelta      %dx%d\n\n",
         thread_map_name(map->id), map->threads, map->shape.contiguous, map->shape.strided,
         map->footprint.contiguous, map->footprint.strided, map->iterations.contiguous,
         map->iterations.strided,
         thread_map_overruns(map) ? ", the last masked where it runs past the tile" : "",
         map->delta.contiguous, map->delta.strided);
  PitchCoord size = {kTextColumns, kTextRows};
  const int *threads = picture_map_threads(arena, map, &size);
  printf("The threads of the first %dx%d accesses:\n", size.contiguous, size.strided);
  for (int i = 0; i < size.contiguous * size.strided; ++i)
    printf("%5d%s", threads[i], (i + 1) % size.contiguous == 0 ? "\n" : "");
}

ExitStatus command_map(Runner *runner, const Options *options) {
  MapArguments arguments = {0};
  const char *mistake = read_arguments(runner->arena, options, &arguments);
  if (mistake)
    return command_usage_error("%s", mistake);
  ThreadMap map;
  ThreadMapFault fault = {
      "its last iteration would run past the tile. Kernels mask that; --masked shows it"};
  if (!make_map(&arguments, &map, &fault) || (thread_map_overruns(&map) && !options->map.masked)) {
    runner_fail(runner, "%s cannot cover %dx%d exactly: %s", thread_map_name(arguments.id),
                arguments.shape.contiguous, arguments.shape.strided, fault.text);
    return command_fail(runner);
  }
  if (options->json)
    print_json(&map);
  else
    print_text(runner->arena, &map);
  if (options->svg_path && !command_write_picture(runner->arena, options->svg_path,
                                                  picture_thread_map(runner->arena, &map)))
    return EXIT_FAILED;
  return EXIT_OK;
}
