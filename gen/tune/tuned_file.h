// The config that `tune` and `merge` write: their input, with what has been tuned so far.
#ifndef TUNE_TUNED_FILE_H
#define TUNE_TUNED_FILE_H

#include "cuda/runner.h"

typedef struct {
  const char *path;
  Config config;
} TunedFile;

// Starts from `input`, with `default` in the place of its sweeps, which are there to be searched.
// What an earlier run left at `path` is taken up. Any other file there is refused.
bool tuned_file_open(Runner *runner, TunedFile *file, const char *path, const Config *input);

// Takes up the tables of a config that is otherwise the same. They replace entries for their sizes.
bool tuned_file_merge(Runner *runner, TunedFile *file, const char *path, const Config *other);

// Replaces the file in one step, so that an interruption loses nothing.
bool tuned_file_save(Runner *runner, const TunedFile *file);

#endif
