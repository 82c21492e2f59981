// Where a plan puts each element in shared memory, as the kernels compute it.
#ifndef PLAN_LAYOUT_H
#define PLAN_LAYOUT_H

#include "plan/plan.h"

// A stream's tile in the order of global memory.
PitchCoord stream_shape(const Plan *plan, const Stream *stream);
// Where an element of the tile lies, from the start of its stage.
int stream_offset_bytes(const Stream *stream, OperandCoord element);
// The element that lies `count` elements after `first` in the stage, before swizzling.
OperandCoord stream_following(const Stream *stream, OperandCoord first, int count);
// What one line of the whole tile holds in a stage, before it is cut into panels or padded.
int stream_line_bytes(const Plan *plan, const Stream *stream);

// These two size a layout whose order is set. The first cuts it into panels, of the widest swizzle
// that divides `multiple_bytes`. The second makes one panel, with `pad_bytes` after each line.
void layout_swizzle(const Plan *plan, Stream *stream, int multiple_bytes);
void layout_pad(const Plan *plan, Stream *stream, int pad_bytes);
// Places the streams in a stage, A's side before B's, and sets the size of a stage.
void layout_stage(Plan *plan, int align_bytes);

// A position in the tile of D, in the order of global memory.
PitchCoord output_coord(const Plan *plan, TileCoord at);
// With STAGING_IN_STAGES: where one of a thread's accumulators lies in its warp's buffer.
int staged_offset_bytes(const Plan *plan, int thread, int accumulator);

// With STAGING_OWN_BUFFERS: a subtile of D in the order of global memory, how many a warp has for
// each tile, and where one of a subtile's elements lies in a buffer.
PitchCoord subtile_shape(const Plan *plan);
int subtile_count(const Plan *plan);
int subtile_offset_bytes(const Plan *plan, PitchCoord element);

#endif
