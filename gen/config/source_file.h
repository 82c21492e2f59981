// Reads an edited kernel file: its text, its names, and the config in its banner.
#ifndef CONFIG_SOURCE_FILE_H
#define CONFIG_SOURCE_FILE_H

#include "config/kernel_source.h"

enum { kMaxSourceBytes = 1 << 20 };

// Each returns null on failure. `fault` then says why, in words that follow the file's name.
const SourceFile *source_file_read(Arena *arena, const char *path, const char **fault);
const SourceFile *source_file_parse(Arena *arena, const char *bytes, size_t length,
                                    const char **fault);

#endif
