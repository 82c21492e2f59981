// An entry is a file that holds a checksum of the data, the whole key, and the data. The file's
// name is a hash of the key. If two keys collide, comparing the stored key turns the lookup into a
// miss. The time of its last change is that of its last use.
#include "cuda/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/replace.h"
#include "base/text.h"

enum { kMaxEntryBytes = 64 << 20, kDefaultLimitMib = 1024 };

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
  const char *path = entry_path(arena, directory, key);
  char *entry = file_read(arena, path, kMaxEntryBytes, &length);
  if (!entry || length <= head_bytes || memcmp(entry + sizeof checksum, key, key_bytes) != 0)
    return NULL;
  utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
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

long long cache_limit_bytes(void) {
  const char *text = secure_getenv("TILEGEN_CACHE_MIB");
  char *end = NULL;
  if (!text || !*text)
    return (long long)kDefaultLimitMib << 20;
  const long long mebibytes = strtoll(text, &end, 10);
  return *end || mebibytes < 1 || mebibytes > INT32_MAX ? -1 : mebibytes << 20;
}

typedef struct {
  const char *name;
  long long bytes;
  struct timespec used;
} Entry;

static int compare_recency(const void *first, const void *second) {
  const struct timespec x = ((const Entry *)first)->used, y = ((const Entry *)second)->used;
  return x.tv_sec != y.tv_sec ? (x.tv_sec < y.tv_sec) - (x.tv_sec > y.tv_sec)
                              : (x.tv_nsec < y.tv_nsec) - (x.tv_nsec > y.tv_nsec);
}

// The folder may hold other files, which are not ours to remove.
static bool is_entry_name(const char *name) {
  enum { kHashDigits = 16 };
  return strspn(name, "0123456789abcdef") == kHashDigits &&
         strcmp(name + kHashDigits, ".kernel") == 0;
}

void cache_trim(Arena *arena, const char *directory, long long limit_bytes) {
  DIR *folder = opendir(directory);
  if (!folder)
    return;
  Entry *entries = NULL;
  int count = 0;
  struct stat status;
  for (const struct dirent *file; (file = readdir(folder));)
    if (is_entry_name(file->d_name) &&
        fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
      *ARENA_PUSH(arena, entries, count) =
          (Entry){arena_format(arena, "%s", file->d_name), status.st_size, status.st_mtim};
  if (count > 0)
    qsort(entries, (size_t)count, sizeof *entries, compare_recency);
  long long total_bytes = 0;
  for (int i = 0; i < count; ++i) {
    total_bytes += entries[i].bytes;
    if (total_bytes > limit_bytes)
      unlinkat(dirfd(folder), entries[i].name, 0);
  }
  closedir(folder);
}
