// A config as the user wrote it. No kernel in it has been derived or planned yet.
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H

#include "config/operation.h"

enum { kConfigVersion = 1, kMaxOperations = 1000 };

typedef struct {
  const char *name;
  Choices archs;   // the kernels' default
  bool names_arch; // false if `archs` is sm_90a only because the top level has no `arch`
  Operation *operations;
  int operation_count;
} Config;

extern const Vocabulary kTopKeys, kOperationKeys, kKernelListKeys;

// Reports every error that it finds. The parts without errors are still filled in, so that the
// planner can add its own findings to the same run. The default name comes from the diagnostics'
// path, and everything lives in their arena. It opens no file: see config/load.h.
Config config_parse(const char *bytes, size_t length, Diagnostics *diagnostics);

// As YAML that reads back the same, with no comments or anchors. `path` is where the text is to be
// kept, which decides the relative paths of sources.
const char *config_format(Arena *arena, const Config *config, const char *path);

#endif
