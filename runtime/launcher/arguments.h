// How a kernel receives its arguments.
//
// For each call the launcher fills in three structures with all that any kernel could want: a
// Problem, a Schedule and TensorMaps. A kernel declares structures of the same names with only the
// fields that it reads, and its description lists those, so that the launcher can fill them in.
#ifndef LAUNCHER_ARGUMENTS_H
#define LAUNCHER_ARGUMENTS_H

#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "divisor.h"
#include "prefetch_area.h"
#include "problem.h"

// How the blocks share the work. Blocks that multicast their loads to each other count as one
// worker here, and their tiles as one tile.
//
// The first `whole_tiles` are each multiplied by one worker. The k-tiles of all the other tiles are
// laid end to end and cut into splits, one for each worker. The order of the fields decides which
// of them a kernel can load together.
typedef struct {
  long long whole_tiles;
  int total_split_k_tiles, k_tiles_per_split;
  Divisor k_tiles_per_tile;           // counting the empty ones that fill up a tile's last split
  int spans_tiles;                    // 1 if a split can pass from one tile into the next
  Divisor cluster_splits;             // how many splits a cluster holds
  int cluster_m_bits, cluster_n_bits; // with `cluster: auto`, its shape as powers of two
  // The rasterization of a persistent or a sliced kernel, which walks bands of rows of tiles.
  Divisor batch_tiles, band_tiles, band_rows, last_band_rows;
  int across, last_band;
  // Which bits of a thread's number count a sliced tile's slices, and which the block's tiles.
  int slice_bits, first_slice_bit, first_tile_bit;
} Schedule;

// The driver's opaque description of a matrix and of the box that one TMA instruction copies.
typedef struct {
  alignas(128) unsigned long long opaque[16];
} TensorMap;

typedef struct {
  TensorMap maps[2];         // an operand's second has a box that ends with its last line
  unsigned long long policy; // how the L2 should keep it
  PrefetchArea prefetch;     // of an operand
  int in_place;              // 0 for an operand that is repacked
  int is_mapped;             // 0 for an output that is not aligned enough for TMA
} MappedTensor;

typedef struct {
  int has_edges;                              // whether any operand's second map is used
  MappedTensor tensors[LAUNCHER_MAX_TENSORS]; // in the order of the operation's table
} TensorMaps;

// A kernel's parameters, in order. A function may leave out the later ones.
typedef enum {
  LAUNCHER_PROBLEM,
  LAUNCHER_SCHEDULE,
  LAUNCHER_TENSOR_MAPS,
  LAUNCHER_MAX_ARGUMENTS
} LauncherArgument;

// Where one field lies in the launcher's structure, and where in the kernel's.
typedef struct {
  uint16_t from_bytes, to_bytes, bytes;
} LauncherField;

#define LAUNCHER_FIELD(Structure, member, to, size)                                                \
  { .from_bytes = offsetof(Structure, member), .to_bytes = (to), .bytes = (size) }

// No structure has more than three fields for each tensor, or sixteen others.
enum { LAUNCHER_MAX_FIELDS = 3 * LAUNCHER_MAX_TENSORS + 16 };

// One of a kernel's structures.
typedef struct {
  int field_count;
  LauncherField fields[LAUNCHER_MAX_FIELDS];
} LauncherLayout;

// Copies the fields that a kernel takes from the launcher's structure into the kernel's, which is
// never the larger of the two.
static inline void launcher_write_argument(const LauncherLayout *layout, const void *values,
                                           void *argument) {
  for (int i = 0; i < layout->field_count; ++i) {
    const LauncherField field = layout->fields[i];
    const unsigned char *from = (const unsigned char *)values + field.from_bytes;
    unsigned char *to = (unsigned char *)argument + field.to_bytes;
    // Most fields have this size, and a copy of a constant size needs no call.
    if (field.bytes == sizeof(uint64_t))
      memcpy(to, from, sizeof(uint64_t));
    else
      memcpy(to, from, field.bytes);
  }
}

#endif
