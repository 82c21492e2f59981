#include "base/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/interrupts.h"

const char *replace_destination(Arena *arena, const char *path, const char **error) {
  struct stat file;
  const bool exists = stat(path, &file) == 0;
  if (exists ? S_ISREG(file.st_mode) : errno == ENOENT)
    return path_follow_links(arena, path);
  *error = arena_format(arena, "cannot write %s: %s", path,
                        exists ? "it is not a regular file" : strerror(errno));
  return NULL;
}

// Removes a fresh file after a failure, and keeps that failure's errno.
static bool discard(const char *fresh) {
  const int error = errno;
  unlink(fresh);
  errno = error;
  return false;
}

// Only root can give a file away, and others can give it only to a group of theirs. Some file
// systems have neither owners nor modes. None of that is a reason not to write.
static void copy_permissions(int descriptor, const struct stat *from) {
  const uid_t same_owner = (uid_t)-1;
  const bool has_group = fchown(descriptor, from->st_uid, from->st_gid) == 0 ||
                         fchown(descriptor, same_owner, from->st_gid) == 0;
  // Another group must not gain what only the old one had.
  const mode_t others_as_group = (from->st_mode & S_IRWXO) << 3;
  const mode_t allowed = S_IRWXU | (has_group ? S_IRWXG : others_as_group) | S_IRWXO;
  fchmod(descriptor, from->st_mode & allowed);
}

bool replace_prepare(const char *destination, const char *fresh, const char *data, size_t bytes) {
  struct stat old;
  const bool has_old = lstat(destination, &old) == 0 && S_ISREG(old.st_mode);
  // It starts private, so that no one opens it who could not open the old file.
  const int descriptor =
      open(fresh, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, has_old ? 0600 : 0666);
  if (descriptor < 0)
    return false;
  if (has_old)
    copy_permissions(descriptor, &old);
  ssize_t written = 0;
  for (size_t done = 0; done < bytes && written >= 0; done += (size_t)written)
    written = write(descriptor, data + done, bytes - done);
  return (close(descriptor) == 0 && written >= 0) || discard(fresh);
}

bool replace_file(Arena *arena, const char *destination, const char *data, size_t bytes) {
  // mkstemp would ignore the umask, and a process id is not unique among containers.
  uint32_t unique = 0;
  if (getentropy(&unique, sizeof unique) != 0)
    return false;
  const char *fresh = arena_format(arena, "%s.%08" PRIx32 ".tmp", destination, unique);
  const Interrupts interrupts = interrupts_hold();
  const bool ok = replace_prepare(destination, fresh, data, bytes) &&
                  (rename(fresh, destination) == 0 || discard(fresh));
  interrupts_release(&interrupts);
  return ok;
}
