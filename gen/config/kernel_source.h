// A kernel entry's `source`: the user's edited copy of an emitted kernel file.
#ifndef CONFIG_KERNEL_SOURCE_H
#define CONFIG_KERNEL_SOURCE_H

#include "config/kernel_keys.h"

// Every emitted kernel states this number. Raise it when the same keys come to mean another launch:
// other arguments, TMA boxes or grid. Files that users have kept are then refused, and not launched
// wrongly.
enum { kKernelInterfaceVersion = 1 };

// What an edited file holds. Entries that name the same file share one of these.
typedef struct {
  const char *text;      // without a byte-order mark, and with LF for CRLF
  const char *name;      // of the kernel that it was emitted as, which its symbols still have
  const char *hash;      // that kernel's, which ends the name of its namespace
  const char *operation; // the one in its banner, as from operation_format_keys
  KernelRequest keys;    // the resolved keys in its banner
} SourceFile;

struct KernelSource {
  const char *path;       // as the config has it
  const char *local_path; // from the working directory
  Location location;
  const SourceFile *file; // null until config/load.h has read it, and after an error
};

// Reads the path, and not yet the file. Null after an error.
KernelSource *kernel_source_read(Diagnostics *diagnostics, const Node *node);

// The path without its folders.
const char *kernel_source_file_name(const KernelSource *source);
// The path that a config at `config_path` needs for the same file.
const char *kernel_source_path_from(Arena *arena, const KernelSource *source,
                                    const char *config_path);

// Adds the keys that a request leaves out and the banner of its source has.
KernelRequest kernel_source_complete(KernelRequest request);

#endif
