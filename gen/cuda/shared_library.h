// Loads NVIDIA's libraries on demand, so that tilegen builds and generates without them.
#ifndef CUDA_SHARED_LIBRARY_H
#define CUDA_SHARED_LIBRARY_H

#include "cuda/runner.h"

// A library's interface is a macro that lists X(name, parameters) for each function, all of which
// return a status. These two turn such a list into a struct's members and into the symbols' names.
#define LIBRARY_POINTER(name, parameters)                                                          \
  int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
#define LIBRARY_NAME(name, parameters) #name,

typedef struct {
  const char *description; // for messages, with how to get it
  const char *files[4];    // sonames, the preferred one first; ends with null
  const char *const *symbols;
  int symbol_count;
} Library;

// Fills `functions`, a struct of one pointer for each symbol. The library stays loaded.
bool library_load(Runner *runner, const Library *library, void *functions);
// The size of the file that filled `functions`.
long long library_file_bytes(const void *functions);

#endif
