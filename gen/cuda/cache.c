// An entry is a file that holds a checksum of the data, the whole key, and the data. The file's
// name is a hash of the key. If two keys collide, comparing the stored key turns the lookup into a
// miss.
#include "cuda/cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/replace.h"
#include "base/text.h"

enum { kMaxEntryBytes = 64 << 20 };

static const char kVariable[] = "TILEGEN_CACHE_DIR";

const char *cache_named_directory(Arena *arena) {
  const char *named = secure_getenv(kVariable);
  return named && *named ? arena_format(arena, "%s", named) : NULL;
}

const char *cache_default_directory(Arena *arena) {
  const char *shared = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
  if (secure_getenv(kVariable))
    return cache_named_directory(arena);
  if (shared && *shared)
    return arena_format(arena, "%s/tilegen", shared);
  return home && *home ? arena_format(arena, "%s/.cache/tilegen", home) : NULL;
}

static const char *entry_path(Arena *arena, const char *directory, const char *key) {
  return arena_format(arena, "%s/%016" PRIx64 ".kernel", directory, text_hash(key));
}

char *cache_find(Arena *arena, const char *directory, const char *key, size_t *bytes) {
  uint64_t checksum = 0;
  const size_t key_bytes = strlen(key) + 1, head_bytes = sizeof checksum + key_bytes;
  size_t length = 0;
  char *entry = file_read(arena, entry_path(arena, directory, key), kMaxEntryBytes, &length);
  if (!entry || length <= head_bytes || memcmp(entry + sizeof checksum, key, key_bytes) != 0)
    return NULL;
  memcpy(&checksum, entry, sizeof checksum);
  *bytes = length - head_bytes;
  return checksum == bytes_hash(entry + head_bytes, *bytes) ? entry + head_bytes : NULL;
}

// Other users may be able to write in the folder, so a link in an entry's place is not followed.
void cache_store(Arena *arena, const char *directory, const char *key, const char *data,
                 size_t bytes) {
  const uint64_t checksum = bytes_hash(data, bytes);
  Text entry;
  text_open(&entry);
  fwrite(&checksum, sizeof checksum, 1, entry.stream);
  fwrite(key, strlen(key) + 1, 1, entry.stream);
  fwrite(data, bytes, 1, entry.stream);
  const char *contents = text_close(&entry, arena);
  if (directory_make(arena, directory))
    replace_file(arena, entry_path(arena, directory, key), contents, entry.length);
}
