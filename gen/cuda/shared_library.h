// Loads NVIDIA's libraries on demand, so that tilegen builds and generates without them.
#ifndef CUDA_SHARED_LIBRARY_H
#define CUDA_SHARED_LIBRARY_H

#include "cuda/runner.h"

// A library's interface is a macro that lists X(name, parameters) for each function, all of which
// return a status. These two turn such a list into a struct's members and into the symbols' names.
#define LIBRARY_POINTER(name, parameters)                                                          \
  int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
#define LIBRARY_NAME(name, parameters) #name,

static const char kDriverFile[] = "libcuda.so.1";

typedef struct {
  const char *soname;
  int cuda_major; // of the toolkit that it belongs to; 0 for the driver
} LibraryFile;

typedef enum { LIBRARY_UNFIT, LIBRARY_FIT_WITH_LIMITS, LIBRARY_FIT } LibraryFit;

typedef struct {
  const char *description; // for messages, with how to get it
  LibraryFile files[3];    // the preferred one first; ends with a null soname
  const char *const *symbols;
  int symbol_count;
  // Optional. Called for each file once its functions are filled in. It says why one is unfit.
  LibraryFit (*judge)(void *context, const char **objection);
  void *context;
} Library;

// Fills `functions`, a struct of one pointer for each symbol. The library stays loaded.
//
// It takes the file in CUDA_HOME if that can serve at all, and otherwise the fittest on the dynamic
// loader's search path or in /usr/local/cuda. A file that is too new for the driver is unfit.
bool library_load(Runner *runner, const Library *library, void *functions);
// Fails if there is a driver, and it is too old for every supported toolkit.
bool library_check_driver(Runner *runner);

// Loads `file`, if it is there, from the folder of the file that filled `functions`.
void library_load_neighbour(Arena *arena, const void *functions, const char *file);
// The size of the file that filled `functions`.
long long library_file_bytes(const void *functions);

#endif
