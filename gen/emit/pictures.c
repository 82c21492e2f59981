#include "emit/pictures.h"

#include "base/numbers.h"
#include "base/text.h"
#include "plan/layout.h"

enum { kMaxColumns = 64, kMaxRows = 64, kStageRows = 16 };

typedef struct {
  const char *label; // null for an empty cell
  int colour;
  bool marked;
} Cell;

// All its text is tilegen's own, so none needs escaping.
typedef struct {
  const char *title, *legend, *across, *down;
  int columns, rows, cell_width_px;
  PitchCoord cell_span; // what one cell counts for on the axes
  Cell *cells;
} Grid;

static const char *draw(Arena *arena, const Grid *grid) {
  static const char *const kColours[] = {"#a6cee3", "#fdbf6f", "#b2df8a", "#fb9a99",
                                         "#cab2d6", "#ffff99", "#8dd3c7", "#d9d9d9"};
  enum { kLeftPx = 64, kTopPx = 92, kCellHeightPx = 16, kLeastWidthPx = 760, kMarginPx = 16 };
  const int width = grid->cell_width_px, tick = width < 32 ? 4 : 1;
  const int width_px = max_int(kLeastWidthPx, kLeftPx + grid->columns * width + kMarginPx);
  const int height_px = kTopPx + max_int(grid->rows, 5) * kCellHeightPx + kMarginPx;
  Text svg;
  text_open(&svg);
  fprintf(
      svg.stream,
      "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' "
      "font-size='9'>\n"
      "<rect width='100%%' height='100%%' fill='white'/>\n"
      "<text x='16' y='24' font-size='15' font-weight='bold'>%s</text>\n"
      "<text x='16' y='44' font-size='12'>%s</text>\n"
      "<text x='%d' y='70' font-size='12'>%s</text>\n"
      "<text transform='translate(24 %d) rotate(-90)' text-anchor='end' font-size='12'>%s</text>\n",
      width_px, height_px, grid->title, grid->legend, kLeftPx, grid->across, kTopPx, grid->down);
  for (int column = 0; column < grid->columns; column += tick)
    fprintf(svg.stream, "<text x='%d' y='%d'>%d</text>\n", kLeftPx + column * width, kTopPx - 5,
            column * grid->cell_span.contiguous);
  for (int i = 0; i < grid->rows * grid->columns; ++i) {
    const Cell *cell = &grid->cells[i];
    const int x = kLeftPx + i % grid->columns * width,
              y = kTopPx + i / grid->columns * kCellHeightPx;
    if (i % grid->columns == 0)
      fprintf(svg.stream, "<text x='%d' y='%d' text-anchor='end'>%d</text>\n", x - 5, y + 11,
              i / grid->columns * grid->cell_span.strided);
    fprintf(svg.stream, "<rect x='%d' y='%d' width='%d' height='%d' fill='%s'/>\n", x, y, width - 1,
            kCellHeightPx - 1,
            !cell->label   ? "#f7f7f7"
            : cell->marked ? "#222222"
                           : kColours[cell->colour % COUNT_OF(kColours)]);
    if (cell->label)
      fprintf(svg.stream, "<text x='%d' y='%d' text-anchor='middle'%s>%s</text>\n", x + width / 2,
              y + 11, cell->marked ? " fill='white'" : "", cell->label);
  }
  fputs("</svg>\n", svg.stream);
  return text_close(&svg, arena);
}

static Cell thread_cell(Arena *arena, int thread) {
  return (Cell){thread == kNoThread ? NULL : arena_format(arena, "%d", thread),
                thread / kWarpThreads, thread == 0};
}

int *picture_map_threads(Arena *arena, const ThreadMap *map, PitchCoord *size) {
  const PitchCoord cell = map->footprint;
  size->contiguous = min_int(size->contiguous, map->shape.contiguous / cell.contiguous);
  size->strided = min_int(size->strided, map->shape.strided / cell.strided);
  int *threads = ARENA_ARRAY(arena, int, size->contiguous * size->strided);
  for (int i = 0; i < size->contiguous * size->strided; ++i)
    threads[i] = kNoThread;
  for (int thread = 0; thread < map->threads; ++thread) {
    for (int access = 0; access < thread_map_accesses(map); ++access) {
      const PitchCoord at = thread_map_position(map, thread, access);
      const int column = at.contiguous / cell.contiguous, row = at.strided / cell.strided;
      if (column < size->contiguous && row < size->strided)
        threads[row * size->contiguous + column] = thread;
    }
  }
  return threads;
}

const char *picture_thread_map(Arena *arena, const ThreadMap *map) {
  PitchCoord size = {kMaxColumns, kMaxRows};
  const int *threads = picture_map_threads(arena, map, &size),
            count = size.contiguous * size.strided;
  const Grid grid = {
      .title = arena_format(arena, "%s: %d threads over %d x %d elements", thread_map_name(map->id),
                            map->threads, map->shape.contiguous, map->shape.strided),
      .legend = arena_format(arena,
                             "A cell is one access of %d x %d elements, and shows its thread. "
                             "Colours are warps; thread 0 is black.",
                             map->footprint.contiguous, map->footprint.strided),
      .across = "contiguous",
      .down = "strided",
      .columns = size.contiguous,
      .rows = size.strided,
      .cell_width_px = size.contiguous <= 16 ? 40 : 24,
      .cell_span = map->footprint,
      .cells = ARENA_ARRAY(arena, Cell, count)};
  for (int i = 0; i < count; ++i)
    grid.cells[i] = thread_cell(arena, threads[i]);
  return draw(arena, &grid);
}

const char *picture_stage(Arena *arena, const Plan *plan, Side side) {
  const Stream *stream = &plan->streams[side];
  const StageLayout *layout = &stream->layout;
  const int cell_bytes = greatest_common_divisor(layout->line_bytes, kMaxVectorBytes),
            columns = kSharedRowBytes / cell_bytes;
  const int rows = min_int(kStageRows, divide_up(stream_span_bytes(stream), kSharedRowBytes));
  const bool swizzled = layout->swizzle_bytes != 0;
  const Grid grid = {
      .title = arena_format(arena, "%c in a stage: %s lines of %d bytes", side_letter(side),
                            swizzled ? "swizzled" : "padded", layout->line_bytes),
      .legend = arena_format(
          arena, "A cell is %d bytes, and shows its first element. Colours are %s.", cell_bytes,
          swizzled ? "places in a line, which the swizzle spreads over the banks"
                   : "lines; blank cells are padding"),
      .across = "bank",
      .down = "byte",
      .columns = columns,
      .rows = rows,
      .cell_width_px = cell_bytes == kMaxVectorBytes ? 80 : 56,
      .cell_span = {cell_bytes / 4, kSharedRowBytes},
      .cells = ARENA_ARRAY(arena, Cell, rows * columns)};
  for (int i = 0; i < stream->extent * plan_loaded_k(plan); ++i) {
    const OperandCoord at = {i % stream->extent, i / stream->extent};
    const int offset = stream_offset_bytes(stream, at) - stream->offset_bytes;
    const int along_bytes =
        (layout->k_major ? at.k : at.mn * layout->interleave) * stream_staged_bytes(stream);
    if (offset % cell_bytes == 0 && offset < rows * kSharedRowBytes)
      grid.cells[offset / cell_bytes] =
          (Cell){arena_format(arena, "%c%d k%d", side == SIDE_B ? 'n' : 'm', at.mn, at.k),
                 swizzled ? along_bytes / cell_bytes : at.k / layout->interleave, false};
  }
  return draw(arena, &grid);
}

const char *picture_accumulators(Arena *arena, const Plan *plan) {
  const int columns = min_int(plan->tile.n, kMaxColumns), rows = min_int(plan->tile.m, kMaxRows);
  const Grid grid = {
      .title = arena_format(arena, "Accumulators of tile %dx%d, in %ss of %dx%d", plan->tile.m,
                            plan->tile.n, plan->backend->warp_name, plan->warp.m, plan->warp.n),
      .legend = "A cell is one element of D, and shows the thread that holds it. Colours are "
                "warps; thread 0 is black.",
      .across = "column",
      .down = "row",
      .columns = columns,
      .rows = rows,
      .cell_width_px = 24,
      .cell_span = {1, 1},
      .cells = ARENA_ARRAY(arena, Cell, rows * columns)};
  for (int thread = 0; thread < plan_tile_threads(plan); ++thread) {
    for (int i = 0; i < plan_outputs(plan); ++i) {
      const TileCoord at = plan->backend->accumulator(plan, thread, i);
      if (at.row < rows && at.column < columns)
        grid.cells[at.row * columns + at.column] = thread_cell(arena, thread);
    }
  }
  return draw(arena, &grid);
}
