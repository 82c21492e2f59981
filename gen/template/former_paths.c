#include "template/former_paths.h"

#include <string.h>

#include "base/text.h"

// Each row replaces the start of a path: a folder, or a whole name.
static const struct {
  const char *current, *former;
} kMoves[] = {
    {"simulator/", "cpu/"},
    {"reference/", "check/"},
    {"bench/", "check/"},
    {"epilogue/subtile.cuh.in", "epilogue/panel.cuh.in"},
    {"epilogue/matrix_buffered.cuh.in", "epilogue/patch_buffer.cuh.in"},
    {"epilogue/matrix_direct.cuh.in", "epilogue/patch_window.cuh.in"},
};

const char *template_former_path(Arena *arena, const char *path) {
  for (int i = 0; i < COUNT_OF(kMoves); ++i)
    if (text_starts_with(path, kMoves[i].current))
      return arena_format(arena, "%s%s", kMoves[i].former, path + strlen(kMoves[i].current));
  return NULL;
}
