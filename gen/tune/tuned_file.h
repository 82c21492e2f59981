// The config that `tune` and `merge` write: their input, with what has been tuned so far.
#ifndef TUNE_TUNED_FILE_H
#define TUNE_TUNED_FILE_H

#include "cuda/runner.h"

typedef struct {
  const char *path;        // as the user gave it
  const char *destination; // after symbolic links
  Config config;
} TunedFile;

// Starts from `input`. Its sweeps only list kernels to search, so `default` replaces them. If an
// earlier run wrote `path`, its sizes and tables are kept. Any other file there is refused.
bool tuned_file_open(Runner *runner, TunedFile *file, const char *path, const Config *input);

// Adds the sizes and tables of `other`, which must otherwise be the same config. Where both have an
// entry for a card and size, the one from `other` is kept.
bool tuned_file_merge(Runner *runner, TunedFile *file, const char *path, const Config *other);

// Replaces the file in one step, so that an interruption loses nothing.
bool tuned_file_save(Runner *runner, const TunedFile *file);

#endif
