#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

char *file_read(Arena *arena, const char *path, size_t limit_bytes, size_t *length) {
  FILE *file = fopen(path, "rb");
  if (!file)
    return NULL;
  Text text;
  text_open(&text);
  char chunk[4096];
  for (size_t left = limit_bytes, got = 1; left > 0 && got > 0; left -= got) {
    got = fread(chunk, 1, left < sizeof chunk ? left : sizeof chunk, file);
    fwrite(chunk, 1, got, text.stream);
  }
  const int error = ferror(file) ? errno : 0;
  fclose(file);
  char *data = text_close(&text, arena);
  if (length)
    *length = text.length;
  errno = error;
  return error ? NULL : data;
}

bool file_write(const char *path, const char *text) {
  FILE *file = fopen(path, "wb");
  if (!file)
    return false;
  const bool written = fputs(text, file) != EOF;
  return fclose(file) == 0 && written;
}

const char *path_file_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

const char *path_folder(Arena *arena, const char *path) {
  return arena_copy(arena, path, (size_t)(path_file_name(path) - path));
}

const char *path_follow_links(Arena *arena, const char *path) {
  enum { kMaxLinks = 40 }; // as in Linux; it ends a circle of links
  char target[PATH_MAX];
  for (int i = 0; i < kMaxLinks; ++i) {
    const int length = (int)readlink(path, target, sizeof target);
    if (length <= 0)
      break;
    const char *folder = target[0] == '/' ? "" : path_folder(arena, path);
    path = arena_format(arena, "%s%.*s", folder, length, target);
  }
  return path;
}

bool directory_make(Arena *arena, const char *path) {
  char *partial = arena_format(arena, "%s/", path);
  for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    if (mkdir(partial, 0777) != 0 && errno != EEXIST)
      return false;
    *slash = '/';
  }
  // With its trailing slash, this fails if a file holds the name.
  return access(partial, F_OK) == 0;
}

void directory_remove(const char *path) {
  DIR *directory = opendir(path);
  if (!directory)
    return;
  for (const struct dirent *entry; (entry = readdir(directory));)
    unlinkat(dirfd(directory), entry->d_name, 0);
  closedir(directory);
  rmdir(path);
}
