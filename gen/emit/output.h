// Brings an output folder up to date, as one transaction.
#ifndef EMIT_OUTPUT_H
#define EMIT_OUTPUT_H

#include <stdbool.h>

#include "base/arena.h"

enum { kManifestVersion = 1 };
extern const char kManifestPath[];
// Near the start of every file that tilegen writes. It replaces or removes no file without it.
extern const char kGeneratedMark[];

typedef struct {
  const char *path; // within the folder
  const char *text;
  bool is_packaging; // no such file is written into a folder where the user has one of their own
} OutputFile;

typedef struct {
  OutputFile *items; // the manifest comes last
  int count;
  const char **sources; // the user's edited kernels, which stay even if they lie in the folder
  int source_count;
} OutputFiles;

typedef struct {
  const char **items; // within the folder
  int count;
} OutputPaths;

typedef struct {
  int written, unchanged;
  OutputPaths removed;
  OutputPaths removed_products; // what the folder's Makefile had built from those
  OutputPaths behind_links;     // unused, but left alone since they may lie outside the folder
  const char *former_name;      // of the catalog that the folder held, or null
  bool lost_track;              // the old manifest is damaged, so files that it listed may remain
} OutputSummary;

// Writes the files that differ, and removes those that only earlier runs wrote. On
// failure the folder's files are as they were, and `error` says why.
bool output_update(Arena *arena, const char *directory, const OutputFiles *files,
                   OutputSummary *summary, const char **error);

#endif
