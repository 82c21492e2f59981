#include "emit/explain.h"

#include "base/numbers.h"
#include "base/text.h"
#include "config/weight_keys.h"
#include "plan/accesses.h"
#include "plan/layout.h"
#include "plan/reductions.h"
#include "plan/traffic.h"

typedef struct {
  Arena *arena;
  FILE *out;
  const Plan *plan;
  Traffic traffic;
} Report;

PRINTF_LIKE(3, 4)
static void line(const Report *report, const char *label, const char *format, ...) {
  va_list values;
  va_start(values, format);
  fprintf(report->out, "  %-14s %s\n", label, arena_vformat(report->arena, format, values));
  va_end(values);
}

static const char *counted(const Report *report, int count, const char *noun) {
  return arena_format(report->arena, "%d %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *conflicts(const Report *report, int ways) {
  return ways <= 1 ? "no bank conflicts"
                   : arena_format(report->arena, "%d-way bank conflicts", ways);
}

static const char *coalescing(const Report *report, Coalescing request) {
  return arena_format(report->arena, "%s a request (ideal %d)",
                      counted(report, request.sectors, "sector"), request.ideal_sectors);
}

static const char *matrix_name(const Report *report, const Tensor *matrix) {
  if (!tensor_is_used(matrix))
    return "no D";
  if (tensor_is_packed(matrix))
    return arena_format(report->arena, "%spacked", matrix->constant ? "constant " : "");
  return arena_format(report->arena, "%s%s %s", matrix->constant ? "constant " : "",
                      kTypes[matrix->type].name, matrix->row_major ? "row" : "col");
}

static void explain_scale(const Report *report, const Tensor *matrix) {
  const Scale scale = matrix->scale;
  if (!scale_exists(scale))
    return;
  line(report, arena_format(report->arena, "%s scale", matrix->name), "one for each %dx%d; %s",
       scale.block_rows, scale.block_columns,
       scale.computed
           ? arena_format(report->arena, "every call computes them from %s, in the workspace",
                          kTypes[scale.from].name)
           : arena_format(report->arena, "%s %s", kTypes[scale.type].name,
                          scale.row_major ? "row" : "col"));
}

static void explain_reduced(const Report *report) {
  const Operation *op = report->plan->operation;
  if (!operation_reduces(op))
    return;
  for (const Tensor *x = op->tensors; x < op->tensors + op->tensor_count; ++x)
    if (tensor_is_reduced(x))
      line(report, "reduced", "%s is %s", x->name, operation_describe_output(report->arena, op, x));
  const TileCoord cell = reductions_cell(report->plan).extent;
  line(report, "cell", "%dx%d; a last launch joins the cells' results from the workspace", cell.row,
       cell.column);
}

static void explain_choices(const Report *report, const Kernel *kernel) {
  const Plan *plan = report->plan;
  const Operation *op = plan->operation;
  line(report, "operation", "%s: %s x %s -> %s, summed in %s", op->name,
       matrix_name(report, &op->a), matrix_name(report, &op->b), matrix_name(report, &op->d),
       op->fast_accum ? "the tensor cores' short format" : kTypes[op->accumulator].name);
  if (op->tf32x3)
    line(report, "math", "tf32x3%s",
         plan->in_parts ? "" : ", which this back end leaves as plain f32");
  if (operation_is_packed(op))
    line(report, "weights", "%s", weights_format_keys(report->arena, &op->b.weights));
  if (operation_is_grouped(op))
    line(report, "groups", "along %c", operation_groups_k(op) ? 'K' : 'M');
  if (op->routing.gathers)
    line(report, "gather", "a_rows picks the rows of a");
  if (op->routing.scatters)
    line(report, "scatter", "d_rows says where the rows of d go");
  explain_scale(report, &op->a);
  explain_scale(report, &op->b);
  explain_scale(report, &op->d);
  if (op->batch_invariant)
    line(report, "invariance", "a row has the same bits in every call, and with every kernel");
  if (op->fused && operation_stores_d(op))
    line(report, "epilogue", "%s", operation_format_term(report->arena, op, op->d.value));
  explain_reduced(report);
  if (plan->resolved.source)
    line(report, "source", "%s; what follows describes the kernel before its edits",
         plan->resolved.source->path);
  for (int key = 0; key < KEY_COUNT; ++key)
    if (plan->resolved.settings[key].given)
      line(report, kKernelKeys[key].name, "%s%s",
           setting_format(report->arena, key, &plan->resolved.settings[key]),
           kernel->given[key] || key == KEY_ARCH ? "" : " (derived)");
  static const char *const kLoops[MAINLOOP_COUNT] = {
      [MAINLOOP_DOUBLE_BUFFER] = "tiles travel through registers",
      [MAINLOOP_MULTISTAGE] = "cp.async fills a ring of stages",
      [MAINLOOP_WARP_SPECIALIZED] = "TMA fills a ring of stages",
      [MAINLOOP_SLICED] = "each thread loads what it multiplies"};
  line(report, "main loop", "%s: %s", plan_mainloop(plan), kLoops[plan->mainloop]);
  if (plan_is_sliced(plan))
    return;
  line(report, "instruction", "%dx%dx%d by a %s; %s of %d along K a stage", plan->instruction.m,
       plan->instruction.n, plan->instruction.k,
       plan_traits(plan)->tensor_cores ? plan->backend->warp_name : "thread",
       counted(report, plan->tile.k / plan->step_k, "step"), plan->step_k);
}

static void explain_sharing(const Report *report) {
  static const char *const kMeetings[] = {
      [LAUNCHER_SPLIT_CLUSTER] = "of each tile, added up in a cluster's shared memory",
      [LAUNCHER_SPLIT_WORKSPACE] = "of each tile, added up from the workspace by a second launch",
      [LAUNCHER_SPLIT_STREAM] =
          "of the last wave's tiles, added up from the workspace by a second launch"};
  const Plan *plan = report->plan;
  if (plan->swapped)
    line(report, "product",
         "D's transpose; below, A and B have changed places, and so have M and N");
  if (plan_warp_slices(plan) > 1)
    line(report, "slices", "%d of each k-tile, whose warps add up their sums in shared memory",
         plan_warp_slices(plan));
  if (plan->split != LAUNCHER_SPLIT_NONE)
    line(report, "splits", "%s%d %s", plan->least_splits < plan->most_splits ? "up to " : "",
         plan->most_splits, kMeetings[plan->split]);
  if (plan->in_parts)
    line(report, "parts", "every call copies A and B into the workspace, as two tf32 parts each");
  else if (operation_reorders(plan->operation))
    line(report, "reordered", "every call copies a into the workspace, in the weights' order");
  else if (plan->repacks)
    line(report, "unaligned", "an earlier launch copies such an A or B into the workspace");
  FOR_EACH_STREAM (stream, plan)
    if (stream->repack_transposes)
      line(report, "transposed", "every call copies %s into the workspace, with lines along K",
           plan->product.tensors[stream->tensor].name);
}

static void explain_resources(const Report *report) {
  const Plan *plan = report->plan;
  const Arch *arch = plan->arch;
  const int warps = plan->threads / kWarpThreads;
  line(report, "threads", "%d, of which %d multiply", plan->threads, plan->mma_threads);
  line(report, "registers", "about %d of the %d that a thread may have; %d hold accumulators",
       min_int(plan->needed_registers, plan->registers), plan->registers,
       plan_accumulator_words(plan));
  line(report, "shared memory", "%d of %d bytes; %s", plan->shared_bytes, arch->block_shared_bytes,
       plan_is_sliced(plan)
           ? "the slices' sums meet there"
           : arena_format(report->arena, "a stage has %d", plan_stage_bytes(plan)));
  // The compiler may use all the registers that it is allowed, or fewer.
  line(report, "occupancy", "at least %s an SM, %d of its %d warps; shared memory has room for %d",
       counted(report, plan->blocks_per_sm, "block"), plan->blocks_per_sm * warps,
       arch->sm_threads / kWarpThreads, arch_blocks_by_shared(arch, plan->shared_bytes));
  if (plan_is_warp_specialized(plan))
    line(report, "cycles", "at least %d a stage", plan->k_tile_cycles);
  else if (!plan_is_sliced(plan))
    line(report, "cycles", "about %d a stage, and %d more a tile", plan->k_tile_cycles,
         plan->tile_cycles);
}

static void explain_packed(const Report *report) {
  const Stream *stream = &report->plan->streams[SIDE_A];
  if (!stream->has_planes) {
    line(report, "A load", "packed, into registers, and dequantized on its way into the stage");
    return;
  }
  line(report, "A load", "packed, %s of codes and %s of scales; %d bytes in all",
       counted(report, stream->planes[PLANE_CODES].slabs, "run"),
       counted(report, stream->planes[PLANE_FACTORS].slabs, "run"), stream_span_bytes(stream));
  line(report, "A read", "into registers, 16 bytes at a time, and dequantized there%s",
       report->plan->scales_sums ? "; the scales apply to each group's sums" : "");
}

// A side's other streams move as its first does.
static void explain_side(const Report *report, Side side) {
  const Plan *plan = report->plan;
  const Stream *stream = &plan->streams[side];
  const StreamTraffic *traffic = &report->traffic.streams[side];
  const StageLayout *layout = &stream->layout;
  const ThreadCopy *copy = &stream->copy;
  const char *load = arena_format(report->arena, "%c load", side_letter(side));
  const char *write = arena_format(report->arena, "%c write", side_letter(side));
  const char *read = arena_format(report->arena, "%c read", side_letter(side));
  const char *sectors = coalescing(report, traffic->load);
  const char *writes = conflicts(report, traffic->write_ways);
  const char *reads = conflicts(report, traffic->read_ways);
  const char *lines =
      arena_format(report->arena, "%s %d-byte lines along %c",
                   layout->swizzle_bytes ? "swizzled" : "padded", layout->line_bytes,
                   layout->k_major  ? 'K'
                   : side == SIDE_B ? 'N'
                                    : 'M');
  if (stream->loader == LOADER_TMA) {
    if (stream->gathered)
      line(report, load, "cp.async, by the warps beside the producer; %s", sectors);
    else
      line(report, load, "TMA, in boxes of %s%d lines; %s", plan->auto_cluster ? "up to " : "",
           stream->tma.box_lines, sectors);
    line(report, write, "%s, into %s; %s", stream->gathered ? "cp.async" : "TMA", lines, writes);
    line(report, read, "%s; %s",
         stream->dequantizes                      ? "into registers, and dequantized there"
         : side == SIDE_A && plan->a_in_registers ? "into registers, a word at a time"
                                                  : "by wgmma itself",
         reads);
    return;
  }
  line(report, load, "%s, %d x %d bytes a thread; %s", thread_map_name(copy->load.id),
       copy_loads(copy), copy_load_bytes(stream), sectors);
  line(report, write, "%s, into %s; %s", thread_map_name(copy->store.id), lines, writes);
  if (stream->dequantizes)
    line(report, read, "into registers, and dequantized there; %s", reads);
  else
    line(report, read, "%s, %d x %d bytes a thread and step; %s",
         stream->fragments.ldmatrix ? "ldmatrix" : "plain loads", stream->fragments.loads,
         stream->fragments.load_bytes, reads);
}

static void explain_store(const Report *report) {
  static const char *const kRoutes[] = {[STORE_DIRECT] = "from registers",
                                        [STORE_STAGED] = "from shared memory",
                                        [STORE_TMA] = "by TMA",
                                        [STORE_AUTO] =
                                            "by TMA if aligned, else from shared memory"};
  const Traffic *traffic = &report->traffic;
  if (!operation_stores_d(report->plan->operation))
    return;
  if (report->plan->store != STORE_DIRECT)
    line(report, "D staging", "writes have %s; reads have %s",
         conflicts(report, traffic->d_write_ways), conflicts(report, traffic->d_read_ways));
  line(report, "D store", "%s; %s", kRoutes[report->plan->store],
       coalescing(report, traffic->store));
}

// How the lanes' accesses coalesce depends on the call.
static void explain_slices(const Report *report) {
  const Plan *plan = report->plan;
  line(report, "slices", "1 to %d threads share a tile, as each call chooses", plan->threads);
  for (Side side = SIDE_A; side < SIDE_COUNT; ++side)
    line(report, arena_format(report->arena, "%c load", side_letter(side)),
         "into registers, %d bytes at a time if A and B are aligned, else by the element",
         copy_load_bytes(&plan->streams[side]));
  if (operation_stores_d(plan->operation))
    line(report, "D store", "from registers");
}

const char *explain_kernel(Arena *arena, const Kernel *kernel) {
  Text text;
  text_open(&text);
  const Report report = {.arena = arena,
                         .out = text.stream,
                         .plan = &kernel->plan,
                         .traffic = traffic_count(&kernel->plan)};
  fprintf(text.stream, "%s\n", kernel->name);
  explain_choices(&report, kernel);
  explain_sharing(&report);
  explain_resources(&report);
  if (plan_is_sliced(&kernel->plan)) {
    explain_slices(&report);
  } else {
    if (plan_is_packed(&kernel->plan))
      explain_packed(&report);
    else
      explain_side(&report, SIDE_A);
    explain_side(&report, SIDE_B);
    explain_store(&report);
  }
  return text_close(&text, arena);
}
