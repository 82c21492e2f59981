// A stream carries one operand from global memory, through the stages, to the matrix instruction.
// A plan has one for each operand in the operation's table of tensors.
#ifndef PLAN_STREAM_H
#define PLAN_STREAM_H

#include <stdint.h>

#include "hw/types.h"
#include "plan/thread_map.h"

// How a stream's tiles reach shared memory, or with LOADER_DIRECT bypass it.
typedef enum { LOADER_REGISTERS, LOADER_CP_ASYNC, LOADER_TMA, LOADER_DIRECT } Loader;

// How a stream's tile lies in a stage. Its lines are cut into pieces of `line_bytes`, and the
// pieces at the same position in all lines make a panel.
typedef struct {
  bool k_major;   // whether lines run along K
  int interleave; // in a line along M or N, this many positions of K lie together
  int panels, lines, line_bytes;
  int panel_pitch_lines; // more than `lines` where other streams' panels lie in between
  int swizzle_bytes;     // the chunks that a swizzle permutes within a line; 0 if lines are padded
} StageLayout;

// How a block's threads copy the tile into a stage.
typedef struct {
  ThreadMap load, store; // the same, unless the copy transposes
  int load_elements;     // in one instruction
  OperandCoord piece;    // the part of an access that one instruction writes
} ThreadCopy;

// How TMA copies the tile, and how wgmma finds it.
typedef struct {
  int box_lines;
  uint64_t descriptor; // wgmma's matrix descriptor, without the address
} TmaCopy;

// How a thread reads one step's fragment from a stage. wgmma reads the stage itself, and has none.
typedef struct {
  int loads, load_bytes;
  bool ldmatrix;
  bool rounds; // to tf32, which the instruction would do by truncating
} FragmentLoads;

// Packed weights have no lines. A stage gets a few slabs of each of their planes, and of each slab
// the run of bytes that has the tile's strips.
typedef enum { PLANE_CODES, PLANE_FACTORS, PLANE_COUNT } PlaneId;
typedef struct {
  int slab_k, strip_bytes; // as in the packed buffer
  int slabs, offset_bytes; // in a stage; the offset is from the stream's
} Plane;

typedef struct {
  int tensor; // its row in the product's table
  Side side;
  TypeId type, stage_type; // in global and in shared memory
  bool k_major;            // in global memory, after any repacking
  bool repack_transposes;  // the caller's operand is not K-major, and its copy is
  bool packed;             // it has no thread map and no tensor map
  bool dequantizes;        // a stage has it narrow, and its fragments have 16 bits
  bool has_planes;         // both of these: a stage has it packed
  bool gathered;           // indices pick its lines, so threads copy them even beside TMA
  int align_elements;      // what its address and strides are multiples of
  int extent;              // of its tile, along M or N
  int offset_bytes;        // from the start of a stage
  Loader loader;
  StageLayout layout;
  ThreadCopy copy; // nothing for TMA, and only `load_elements` for a direct loader
  TmaCopy tma;
  FragmentLoads fragments;
  Plane planes[PLANE_COUNT];
} Stream;

static inline int stream_element_bytes(const Stream *stream) { return type_bytes(stream->type); }
static inline int stream_staged_bytes(const Stream *stream) {
  return type_bytes(stream->stage_type);
}

// Whether a stage holds the tile in another order than global memory does. An interleaved stage
// counts as K-major, since each of its words runs along K.
static inline bool stream_transposes(const Stream *stream) {
  return !stream->packed &&
         stream->k_major != (stream->layout.k_major || stream->layout.interleave > 1);
}

// From the first byte of its tile to the last.
static inline int stream_span_bytes(const Stream *stream) {
  const StageLayout *layout = &stream->layout;
  return ((layout->panels - 1) * layout->panel_pitch_lines + layout->lines) * layout->line_bytes;
}

#endif
