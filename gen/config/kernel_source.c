#include "config/kernel_source.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

// The folder that a config's relative paths start from. A link to the config does not change it.
static const char *config_folder(Arena *arena, const char *config_path) {
  return path_folder(arena, path_follow_links(arena, config_path));
}

static bool has_control_character(const char *text) {
  for (; *text; ++text)
    if ((unsigned char)*text < ' ')
      return true;
  return false;
}

KernelSource *kernel_source_read(Diagnostics *diagnostics, const Node *node) {
  Arena *arena = diagnostics->arena;
  if (node->kind != NODE_SCALAR || !*node->text || strlen(node->text) >= PATH_MAX ||
      has_control_character(node->text)) {
    diagnose_error(diagnostics, node->location, "`source` must be the path of one file, not %s",
                   node_describe(arena, node));
    return NULL;
  }
  const char *folder = node->text[0] == '/' ? "" : config_folder(arena, diagnostics->path);
  KernelSource *source = ARENA_ARRAY(arena, KernelSource, 1);
  *source = (KernelSource){.path = node->text,
                           .local_path = arena_format(arena, "%s%s", folder, node->text),
                           .location = node->location};
  return source;
}

const char *kernel_source_file_name(const KernelSource *source) {
  return path_file_name(source->path);
}

// The absolute path of a folder, with a final slash. Links are followed, because `..` leads
// to the parent of a link's target. Null if there is no such folder.
static const char *real_folder(Arena *arena, const char *folder) {
  char real[PATH_MAX];
  if (!realpath(arena_format(arena, "%s.", folder), real))
    return NULL;
  return arena_format(arena, "%s%s", real, strcmp(real, "/") == 0 ? "" : "/");
}

const char *kernel_source_path_from(Arena *arena, const KernelSource *source,
                                    const char *config_path) {
  const char *from = real_folder(arena, config_folder(arena, config_path));
  const char *to = real_folder(arena, path_folder(arena, source->local_path));
  if (source->path[0] == '/' || !from || !to)
    return source->path;

  size_t shared = 0; // the length of the folders that both lie in
  for (size_t i = 0; from[i] && from[i] == to[i]; ++i)
    if (from[i] == '/')
      shared = i + 1;
  Text path;
  text_open(&path);
  for (const char *c = from + shared; *c; ++c)
    if (*c == '/')
      fputs("../", path.stream);
  fprintf(path.stream, "%s%s", to + shared, path_file_name(source->path));
  return text_close(&path, arena);
}

KernelRequest kernel_source_complete(KernelRequest request) {
  for (int key = 0; request.source && key < KEY_COUNT; ++key) {
    Setting *setting = &request.settings[key];
    if (setting->given)
      continue;
    *setting = request.source->file->keys.settings[key];
    setting->location = request.source->location;
    // A warp that has all of the tile's K follows a tile that the entry gives.
    if (key == KEY_WARP &&
        setting->part[2] == request.source->file->keys.settings[KEY_TILE].part[2])
      setting->part[2] = kPartOmitted;
  }
  return request;
}
