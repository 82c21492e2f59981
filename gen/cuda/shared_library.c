#include "cuda/shared_library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "hw/toolkit.h"

// The drivers that came with the oldest supported toolkit, and with CUDA 13.0.
enum { kOldestSupportedDriver = 550, kDriverOfCuda13 = 580 };

// The newest CUDA release that the driver knows, or 0 if there is no driver.
static int driver_release(void) {
  void *driver = dlopen(kDriverFile, RTLD_NOW);
  void *symbol = driver ? dlsym(driver, "cuDriverGetVersion") : NULL;
  int (*get_version)(int *release) = NULL;
  memcpy(&get_version, &symbol, sizeof symbol);
  int release = 0;
  return get_version && get_version(&release) == 0 ? release : 0;
}

bool library_check_driver(Runner *runner) {
  const int driver = driver_release();
  return driver == 0 || driver >= kCudaOfRuntimeCalls ||
         runner_lacks(runner,
                      "the NVIDIA driver is too old: it is for CUDA %s; install %d or newer",
                      cuda_release_name(runner->arena, driver), kOldestSupportedDriver);
}

// The best file so far.
typedef struct {
  Runner *runner;
  const Library *library;
  int driver_release;
  void *functions; // of the file that was tried last
  void *handle;
  LibraryFit fit;
  const char *objection; // to the first file that was there and could not serve
} Search;

// Returns the first symbol that the file lacks, or null.
static const char *find_functions(const Library *library, void *handle, void *functions) {
  for (int i = 0; i < library->symbol_count; ++i) {
    void *symbol = dlsym(handle, library->symbols[i]);
    if (!symbol)
      return library->symbols[i];
    memcpy((void **)functions + i, &symbol, sizeof symbol);
  }
  return NULL;
}

static LibraryFit judge_file(const Search *search, const LibraryFile *file, void *handle,
                             const char **objection) {
  Arena *arena = search->runner->arena;
  const Library *library = search->library;
  // A driver runs every release of its own major version and of older ones. One that is too old for
  // all of them is library_check_driver's to report, and must not prevent compiling into a cache.
  if (search->driver_release >= kCudaOfRuntimeCalls &&
      cuda_major(search->driver_release) < file->cuda_major) {
    *objection = arena_format(arena,
                              "the NVIDIA driver, which is for CUDA %s, is too old for %s; install "
                              "driver %d or newer, or set CUDA_HOME to a CUDA 12 toolkit",
                              cuda_release_name(arena, search->driver_release), file->soname,
                              kDriverOfCuda13);
    return LIBRARY_UNFIT;
  }
  const char *lacking = find_functions(library, handle, search->functions);
  if (lacking) {
    *objection = arena_format(arena, "%s is too old: it lacks %s", file->soname, lacking);
    return LIBRARY_UNFIT;
  }
  return library->judge ? library->judge(library->context, objection) : LIBRARY_FIT;
}

static void try_file(Search *search, const char *folder, const LibraryFile *file) {
  void *handle =
      dlopen(arena_format(search->runner->arena, "%s%s", folder, file->soname), RTLD_NOW);
  if (!handle)
    return;
  const char *objection = NULL;
  const LibraryFit fit = judge_file(search, file, handle, &objection);
  if (!search->objection)
    search->objection = objection;
  if (fit > search->fit) {
    search->fit = fit;
    search->handle = handle;
  } else {
    dlclose(handle);
  }
}

static void try_folder(Search *search, const char *folder) {
  for (const LibraryFile *file = search->library->files; file->soname; ++file)
    if (search->fit != LIBRARY_FIT)
      try_file(search, folder, file);
}

bool library_load(Runner *runner, const Library *library, void *functions) {
  Search search = {.runner = runner,
                   .library = library,
                   .driver_release = driver_release(),
                   .functions = functions};
  const char *home = getenv("CUDA_HOME");
  if (home) {
    try_folder(&search, arena_format(runner->arena, "%s/lib64/", home));
    try_folder(&search, arena_format(runner->arena, "%s/lib/", home));
  }
  if (!search.handle) {
    try_folder(&search, ""); // the dynamic loader's search path
    try_folder(&search, "/usr/local/cuda/lib64/");
  }
  if (search.handle)
    return find_functions(library, search.handle, functions) == NULL;
  if (search.objection)
    return runner_lacks(runner, "%s", search.objection);
  return runner_lacks(runner, "cannot load %s, %s", library->files[0].soname, library->description);
}

static const char *library_path(const void *functions) {
  void *first = NULL;
  memcpy(&first, functions, sizeof first);
  Dl_info info;
  return dladdr(first, &info) ? info.dli_fname : "";
}

void library_load_neighbour(Arena *arena, const void *functions, const char *file) {
  const char *path = library_path(functions);
  const char *slash = strrchr(path, '/');
  if (slash)
    dlopen(arena_format(arena, "%.*s/%s", (int)(slash - path), path, file), RTLD_NOW);
}

long long library_file_bytes(const void *functions) {
  struct stat file;
  return stat(library_path(functions), &file) == 0 ? file.st_size : 0;
}
