// A file's new text, and then its old self, wait beside it under hidden names. They cannot wait in
// one common folder, because a link may put a file on another file system, where no rename reaches.
#include "emit/transaction.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/replace.h"

static const char *hidden_beside(Arena *arena, const char *path, const char *suffix) {
  return arena_format(arena, "%s.%s.%s", path_folder(arena, path), path_file_name(path), suffix);
}

static const char *fresh_path(Arena *arena, const char *path) {
  return hidden_beside(arena, path, "tilegen-new");
}

static const char *saved_path(Arena *arena, const char *path) {
  return hidden_beside(arena, path, "tilegen-old");
}

void transaction_tidy(Arena *arena, const char *path) {
  unlink(fresh_path(arena, path));
  unlink(saved_path(arena, path));
}

static bool fail(Arena *arena, const char *action, const char *path, const char **error) {
  *error = arena_format(arena, "cannot %s %s: %s", action, path, strerror(errno));
  return false;
}

static bool prepare(Arena *arena, const Change *change, const char **error) {
  if (!change->text)
    return true;
  const char *folder = path_folder(arena, change->path);
  if (!directory_make(arena, folder))
    return fail(arena, "create", folder, error);
  return replace_prepare(change->path, fresh_path(arena, change->path), change->text,
                         strlen(change->text)) ||
         fail(arena, "write", change->path, error);
}

// Nothing can fail after the last change, so a file that it replaces need not be saved, and is
// never absent.
static bool apply(Arena *arena, const Change *change, bool is_last, const char **error) {
  const char *saved = saved_path(arena, change->path);
  const bool saves = change->exists && !(is_last && change->text);
  if (saves && rename(change->path, saved) != 0)
    return fail(arena, change->text ? "replace" : "remove", change->path, error);
  if (!change->text || rename(fresh_path(arena, change->path), change->path) == 0)
    return true;
  fail(arena, "write", change->path, error);
  if (saves)
    rename(saved, change->path);
  return false;
}

static void undo(Arena *arena, const Change *change) {
  if (change->exists)
    rename(saved_path(arena, change->path), change->path);
  else
    unlink(change->path);
}

static void tidy_all(Arena *arena, const Change *changes, int count) {
  for (int i = 0; i < count; ++i)
    transaction_tidy(arena, changes[i].path);
}

// Everything is written aside first, so a full disk fails before any file has been replaced.
bool transaction_commit(Arena *arena, const Change *changes, int count, const char **error) {
  tidy_all(arena, changes, count);
  bool ok = true;
  for (int i = 0; ok && i < count; ++i)
    ok = prepare(arena, &changes[i], error);
  int applied = 0;
  while (ok && applied < count) {
    ok = apply(arena, &changes[applied], /*is_last=*/applied == count - 1, error);
    applied += ok;
  }
  while (!ok && applied-- > 0)
    undo(arena, &changes[applied]);
  tidy_all(arena, changes, count);
  return ok;
}
