#include "cuda/shared_library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Looks in CUDA_HOME, then on the dynamic loader's search path, and then in /usr/local/cuda.
static void *open_file(Arena *arena, const Library *library) {
  const char *home = getenv("CUDA_HOME");
  const char *const folders[] = {home ? arena_format(arena, "%s/lib64/", home) : "",
                                 home ? arena_format(arena, "%s/lib/", home) : "", "",
                                 "/usr/local/cuda/lib64/"};
  void *handle = NULL;
  for (int i = 0; i < COUNT_OF(folders) && !handle; ++i)
    for (const char *const *file = library->files; *file && !handle; ++file)
      handle = dlopen(arena_format(arena, "%s%s", folders[i], *file), RTLD_NOW);
  return handle;
}

bool library_load(Runner *runner, const Library *library, void *functions) {
  void *handle = open_file(runner->arena, library);
  if (!handle)
    return runner_lacks(runner, "cannot load %s, %s", library->files[0], library->description);
  for (int i = 0; i < library->symbol_count; ++i) {
    void *symbol = dlsym(handle, library->symbols[i]);
    if (!symbol)
      return runner_lacks(runner, "%s is too old: it lacks %s", library->files[0],
                          library->symbols[i]);
    memcpy((void **)functions + i, &symbol, sizeof symbol);
  }
  return true;
}

long long library_file_bytes(const void *functions) {
  void *first = NULL;
  memcpy(&first, functions, sizeof first);
  Dl_info info;
  struct stat file;
  return dladdr(first, &info) && stat(info.dli_fname, &file) == 0 ? file.st_size : 0;
}
