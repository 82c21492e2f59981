// Test data and the reference product, in code that compiles both as C and as CUDA. It shares
// nothing with the kernels or the planner, and sums in f64 with plain loops.
//
// A job is `count` independent calls of check_index, which a GPU spreads over its threads. Memory
// is poisoned by setting each byte to kCheckPoison. Checking an element poisons it, so that a final
// scan can tell whether a kernel wrote anywhere else.
#ifndef REFERENCE_REFERENCE_H
#define REFERENCE_REFERENCE_H

#ifdef __CUDACC__
// For NVRTC, the texts of the other files here are placed ahead of this one's.
#define CHECK_COUNT(counter) atomicAdd(counter, 1ULL)
#else
#include "job.h"
#define CHECK_COUNT(counter) (*(counter))++
#endif

// A small integer, a real from -1 to 1, or any value of an integer type.
CHECK_FUNCTION double check_plain_value(const CheckJob *job, const CheckMatrix *x,
                                        unsigned long long z) {
  if (job->integers)
    return (double)((unsigned)(z >> 32) % (2U * job->integers + 1)) -
           (x->is_unsigned ? 0 : job->integers);
  const int shift = x->spread_bits ? (int)(z >> 4 & 127) % x->spread_bits : 0;
  if (x->exponent_bits == 0)
    return floor(
        ldexp((double)(z >> (64 - 8 * x->bytes)) - (x->is_unsigned ? 0 : ldexp(0.5, 8 * x->bytes)),
              -shift));
  return check_round(x, ldexp((double)(z >> 11) * 0x1p-52 - 1, -shift));
}

// An integer from 1 to 7, or a real from 1/4 to 2 before it shrinks.
CHECK_FUNCTION double check_scale_value(const CheckJob *job, const CheckMatrix *x,
                                        unsigned long long z) {
  if (job->integers)
    return 1 + (unsigned)(z >> 32) % 7;
  return check_round(x, ldexp(0.25 + 1.75 * (double)(z >> 11) * 0x1p-53, -x->shrink_bits));
}

// An element's test value, from a hash of its position.
CHECK_FUNCTION double check_value(const CheckJob *job, const CheckMatrix *x, long long batch,
                                  long long row, long long column) {
  const long long position = (batch % x->batches * x->rows + row) * x->columns + column;
  const unsigned long long z = check_hash(x, position);
  if (x->block_rows)
    return check_scale_value(job, x, z);
  if (!x->quantized_columns)
    return check_plain_value(job, x, z);
  // Blocks differ in size, so that their computed scales do. One in eight has only zeros.
  const unsigned eighths =
      (unsigned)(check_hash(x, position - column % x->quantized_columns) >> 20) % 8;
  return check_round(x, check_plain_value(job, x, z) * eighths / 8);
}

CHECK_FUNCTION CheckFinding check_position(long long batch, long long row, long long column) {
  CheckFinding at = {0};
  at.batch = batch;
  at.row = row;
  at.column = column;
  return at;
}

CHECK_FUNCTION void check_fail(CheckReport *report, CheckFinding result) {
  if (CHECK_COUNT(&report->faults) == 0)
    report->fault = result;
}

CHECK_FUNCTION void check_expect(CheckReport *report, CheckFinding result) {
  if (!(result.found == result.expected || fabs(result.found - result.expected) <= result.bound))
    check_fail(report, result);
}

// Where a row lies in a matrix that `indices` may pick from, or -1 for nowhere.
CHECK_FUNCTION long long check_stored_row(const CheckMatrix *x, const int *indices, long long row) {
  return !indices ? row : indices[row] >= 0 && indices[row] < x->rows ? indices[row] : -1;
}

CHECK_FUNCTION long long check_output_row(const CheckJob *job, long long row) {
  return check_stored_row(&job->x, job->routing.x_rows, row);
}

CHECK_FUNCTION long long check_end_row(const CheckJob *job) {
  return job->routing.batches ? job->routing.end_row : job->x.rows;
}

// `sum` is the dot product, and `magnitude` the sum of its terms' absolute values.
CHECK_FUNCTION void check_output(const CheckJob *job, CheckReport *report, CheckFinding at,
                                 double sum, double magnitude) {
  const CheckMatrix *d = &job->x;
  const double scaled_c =
      job->beta == 0 ? 0 : job->beta * check_value(job, &job->c, at.batch, at.row, at.column);
  unsigned char *element = check_at(d, at.batch, check_output_row(job, at.row), at.column);
  const double total = fabs(job->alpha) * magnitude + fabs(scaled_c);
  at.found = check_load(d, element);
  at.expected = job->alpha * sum + scaled_c;
  if (d->exponent_bits == 0 ||
      (job->integers && magnitude < job->exact_magnitude && total * job->epsilon < 0.25)) {
    // No partial sum can round, in any order, so D has one right value.
    at.expected = check_round(d, at.expected);
  } else {
    at.bound =
        fabs(job->alpha) * (job->sum_error * magnitude + job->sum_floor) + 2 * job->epsilon * total;
    at.bound += check_spacing(d, fabs(at.expected) + at.bound) / 2;
    // Near the end of D's range, infinity may be right too.
    if (!check_is_finite(at.found) &&
        at.found == check_round(d, at.expected + copysign(at.bound, at.found)))
      at.expected = at.found;
  }
  check_expect(report, at);
  check_poison(d, element);
}

CHECK_FUNCTION CheckBall check_sum(const CheckJob *job, double sum, double magnitude) {
  if (job->a.exponent_bits == 0 && !job->scaled) // s32 wraps
    return check_ball(check_round(&job->a, sum), 0);
  return check_ball(sum, job->integers && magnitude < job->exact_magnitude
                             ? 0
                             : job->sum_error * magnitude + job->sum_floor);
}

// Turns a result into the code that it should round to. False if the scale is too small for it. A
// scale that is not finite, which check_d_scale has allowed, leaves the result unjudged.
CHECK_FUNCTION int check_divide_by_scale(const CheckJob *job, double scale, CheckBall *result) {
  const double rounding = 0x1p-21; // to f32, and of the scale, its inverse and the product
  result->value /= scale;
  result->error = check_is_finite(scale) ? result->error / scale + fabs(result->value) * rounding
                                         : check_infinity();
  return !(fabs(result->value) - result->error > check_convert(&job->d, check_infinity()));
}

// The expression's value at one element of the product.
CHECK_LARGE_FUNCTION CheckBall check_term(const CheckJob *job, const CheckSample *sample) {
  const CheckFinding at = sample->at;
  CheckBall leaves[kCheckFirstInput + kCheckMaxInputs] = {
      sample->acc,
      sample->acc2,
      check_ball(job->reads_c ? check_value(job, &job->c, at.batch, at.row, at.column) : 0, 0),
      check_ball(job->alpha, 0),
      check_ball(job->beta, 0),
      check_ball((double)at.row, 0),
      check_ball((double)at.column, 0)};
  for (int i = 0; i < job->input_count; ++i) {
    const CheckMatrix *x = &job->inputs[i];
    leaves[kCheckFirstInput + i] = check_ball(
        check_value(job, x, at.batch, x->rows > 1 ? at.row : 0, x->columns > 1 ? at.column : 0), 0);
  }
  return check_evaluate(&job->expression, leaves);
}

// Converting to the output's type keeps values in order, so what was found must lie between the
// converted ends of the result's interval. False if the result has no bound.
CHECK_FUNCTION int check_converted(const CheckMatrix *x, CheckReport *report, CheckFinding at,
                                   CheckBall result) {
  const double low = check_convert(x, result.value - result.error),
               high = check_convert(x, result.value + result.error);
  at.expected = check_convert(x, result.value);
  at.bound = low == high ? 0 : at.found < at.expected ? at.expected - low : high - at.expected;
  const int right =
      at.expected != at.expected ? at.found != at.found : low <= at.found && at.found <= high;
  if (check_is_finite(result.error) && !right)
    check_fail(report, at);
  return check_is_finite(result.error);
}

// Judges one element of a fused output.
CHECK_LARGE_FUNCTION void check_judge(const CheckJob *job, CheckReport *report,
                                      const CheckSample *sample) {
  const CheckMatrix *d = &job->x;
  CheckFinding at = sample->at;
  CheckBall result = check_term(job, sample);
  if (job->expression.integer && d->exponent_bits == 0 && d->bytes == 4)
    result.value = (int)(unsigned)result.whole;
  if (job->d_scale.data && !check_divide_by_scale(job, sample->scale, &result)) {
    at.expected = result.value;
    check_fail(report, at);
    return;
  }
  if (!check_converted(d, report, at, result))
    CHECK_COUNT(&report->unjudged);
}

// `copy` is null unless the element is sampled.
CHECK_FUNCTION void check_fused_output(const CheckJob *job, CheckReport *report, CheckSample sample,
                                       CheckSample *copy) {
  const long long row = check_output_row(job, sample.at.row);
  unsigned char *element = check_at(&job->x, sample.at.batch, row, sample.at.column);
  sample.at.found = check_load(&job->x, element);
  sample.scale = check_scale(&job->d_scale, sample.at.batch, row, sample.at.column);
  check_judge(job, report, &sample);
  check_poison(&job->x, element);
  if (copy)
    *copy = sample;
}

// Where a patch's samples go, or null if it is not sampled. The interval between sampled patches is
// odd, so that they do not all fall on the same place within a tile.
CHECK_FUNCTION CheckSample *check_patch_samples(const CheckJob *job, long long patch) {
  const long long interval = (job->count + kCheckSampledPatches - 1) / kCheckSampledPatches | 1;
  return job->samples && patch % interval == 0
             ? job->samples + patch / interval * kCheckPatch * kCheckPatch
             : NULL;
}

CHECK_FUNCTION long long check_patches(long long extent) {
  return (extent + kCheckPatch - 1) / kCheckPatch;
}

typedef struct CheckProducts {
  double sums[kCheckPatch][kCheckPatch], magnitudes[kCheckPatch][kCheckPatch];
} CheckProducts;

// The threads that share an index, this one's place among them, and the sum of their values.
CHECK_FUNCTION int check_lanes(const CheckJob *job) { return job->by_warps ? kCheckWarpLanes : 1; }
#ifdef __CUDACC__
CHECK_FUNCTION int check_lane(const CheckJob *job) { return threadIdx.x % check_lanes(job); }
CHECK_FUNCTION double check_add_lanes(double value) {
  for (int distance = kCheckWarpLanes / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(~0U, value, distance);
  return value;
}
#else
CHECK_FUNCTION int check_lane(const CheckJob *job) {
  (void)job;
  return 0;
}
CHECK_FUNCTION double check_add_lanes(double value) { return value; }
#endif

// What an element of A means. Where A is quantized, `scale` keeps that of the row's current block.
CHECK_FUNCTION double check_element_of_a(const CheckJob *job, long long batch, long long row,
                                         long long k, double *scale) {
  const CheckMatrix *x = &job->a;
  const double value = check_load(x, check_at(x, batch, row, k));
  if (!x->quantized_columns)
    return value * check_scale(&job->a_scale, batch, row, k);
  if (k % x->quantized_columns < check_lanes(job))
    *scale = check_computed_scale(x, &job->codes, job->rounds_scales_up, batch, row, k);
  return check_convert(&job->codes, (float)(value / *scale)) * *scale;
}

// What an element of B means, or of the second B. A kernel that rounds a weight to A's type does so
// by way of f32, which only an f32 scale can tell.
CHECK_FUNCTION double check_element_of_b(const CheckJob *job, int second, long long batch,
                                         long long k, long long column) {
  const CheckWeights *weights = second ? &job->b2_weights : &job->b_weights;
  if (weights->format != CHECK_NO_FORMAT) {
    const double weight = check_weight(weights, batch, column, k);
    return job->exact_weights ? weight : check_round(&job->a, (float)weight);
  }
  const CheckMatrix *y = second ? &job->b2 : &job->b;
  return check_load(y, check_at(y, batch, k, column)) *
         check_scale(second ? &job->b2_scale : &job->b_scale, batch, k, column);
}

// A's product with one of them.
CHECK_FUNCTION CheckProducts check_multiply(const CheckJob *job, int second, long long batch,
                                            long long row, long long column) {
  const CheckRouting *routing = &job->routing;
  const long long end_k = routing->batches ? routing->end_k : job->a.columns;
  CheckProducts p = {{{0}}, {{0}}};
  double scales[kCheckPatch] = {1, 1, 1, 1};
  long long rows[kCheckPatch];
  for (int i = 0; i < kCheckPatch; ++i)
    rows[i] =
        row + i < check_end_row(job) ? check_stored_row(&job->a, routing->a_rows, row + i) : -1;
  for (long long k = routing->first_k + check_lane(job); k < end_k; k += check_lanes(job)) {
    double a[kCheckPatch], b[kCheckPatch];
    for (int i = 0; i < kCheckPatch; ++i) {
      a[i] = rows[i] >= 0 ? check_element_of_a(job, batch, rows[i], k, &scales[i]) : 0;
      b[i] =
          column + i < job->x.columns ? check_element_of_b(job, second, batch, k, column + i) : 0;
    }
    for (int i = 0; i < kCheckPatch; ++i) {
      for (int j = 0; j < kCheckPatch; ++j) {
        p.sums[i][j] += a[i] * b[j];
        p.magnitudes[i][j] += fabs(a[i]) * fabs(b[j]);
      }
    }
  }
  if (!job->by_warps)
    return p;
  for (int i = 0; i < kCheckPatch; ++i) {
    for (int j = 0; j < kCheckPatch; ++j) {
      p.sums[i][j] = check_add_lanes(p.sums[i][j]);
      p.magnitudes[i][j] = check_add_lanes(p.magnitudes[i][j]);
    }
  }
  return p;
}

// How many ranges one batch has along the rows that a job covers, and along the columns.
CHECK_FUNCTION long long check_ranges_down(const CheckJob *job) {
  const long long rows = check_end_row(job) - job->routing.first_row;
  return job->per_row ? rows : check_patches(rows);
}
CHECK_FUNCTION long long check_ranges_across(const CheckJob *job) {
  return job->per_column ? job->x.columns : check_patches(job->x.columns);
}

// Joins an element's value into its range, which only this patch has.
CHECK_FUNCTION void check_add_term(const CheckJob *job, const CheckSample *sample) {
  const long long batch = sample->at.batch - job->routing.first_batch;
  const long long row = sample->at.row - job->routing.first_row, column = sample->at.column;
  const long long down = batch * check_ranges_down(job) + (job->per_row ? row : row / kCheckPatch);
  CheckRange *range = &job->ranges[down * check_ranges_across(job) +
                                   (job->per_column ? column : column / kCheckPatch)];
  CheckBall term = check_term(job, sample);
  if (job->expression.integer) // which a kernel converts to f32
    term.value = (float)term.whole;
  const int is_first =
      (job->per_row || row % kCheckPatch == 0) && (job->per_column || column % kCheckPatch == 0);
  *range = is_first ? check_range_of(term)
                    : check_join_ranges(job->reduction, *range, check_range_of(term));
}

// Judges one element of a reduced output. `x` has the product's size, and the output's memory.
CHECK_FUNCTION void check_reduced_output(const CheckJob *job, CheckReport *report,
                                         long long index) {
  const long long down = check_ranges_down(job), across = check_ranges_across(job);
  const long long length = job->per_row ? down : job->per_column ? across : 1;
  const long long batch = index / length, element = index % length;
  const long long count = (job->per_row ? 1 : down) * (job->per_column ? 1 : across);
  const long long first = batch * down * across + element * (job->per_row ? across : 1);
  CheckRange range = check_empty_range(job->reduction);
  for (long long i = 0; i < count; ++i)
    range = check_join_ranges(job->reduction, range,
                              job->ranges[first + i * (job->per_column ? across : 1)]);

  CheckFinding at = check_position(job->routing.first_batch + batch,
                                   job->per_row ? job->routing.first_row + element : 0,
                                   job->per_column ? element : 0);
  unsigned char *stored =
      job->x.data + job->x.bytes * (at.batch * job->x.stride + at.row + at.column);
  at.found = check_load(&job->x, stored);
  const double terms =
      (double)count * kCheckPatch * (job->per_row || job->per_column ? 1 : kCheckPatch);
  if (!check_converted(&job->x, report, at,
                       check_reduced(job->reduction, range, terms, job->reduces_in_f32)))
    CHECK_COUNT(&report->unjudged);
  check_poison(&job->x, stored);
}

CHECK_FUNCTION void check_patch(const CheckJob *job, CheckReport *report, long long index) {
  // Indices go kCheckPatch patches down and then across, so that a warp loads few rows and columns.
  const long long first_row = job->routing.first_row, end_row = check_end_row(job);
  const long long down = check_patches(check_patches(end_row - first_row)),
                  across = check_patches(job->x.columns);
  const long long band = index / kCheckPatch / across;
  const long long batch = job->routing.first_batch + band / down;
  const long long row = first_row + (band % down * kCheckPatch + index % kCheckPatch) * kCheckPatch;
  const long long column = index / kCheckPatch % across * kCheckPatch;
  if (row >= end_row)
    return;
  const CheckProducts p = check_multiply(job, /*second=*/0, batch, row, column);
  const CheckProducts second =
      job->gated ? check_multiply(job, /*second=*/1, batch, row, column) : p;
  if (check_lane(job) > 0)
    return;
  CheckSample *copies = check_patch_samples(job, index);
  for (int i = 0; i < kCheckPatch && row + i < end_row; ++i) {
    if (check_output_row(job, row + i) < 0)
      continue;
    for (int j = 0; j < kCheckPatch && column + j < job->x.columns; ++j) {
      const CheckFinding at = check_position(batch, row + i, column + j);
      if (job->expression.count == 0) {
        check_output(job, report, at, p.sums[i][j], p.magnitudes[i][j]);
        continue;
      }
      const CheckSample sample = {at, check_sum(job, p.sums[i][j], p.magnitudes[i][j]),
                                  check_sum(job, second.sums[i][j], second.magnitudes[i][j]), 1};
      if (job->reduction)
        check_add_term(job, &sample);
      else
        check_fused_output(job, report, sample, copies ? &copies[i * kCheckPatch + j] : NULL);
    }
  }
}

// Whether a result can be infinite or NaN on the test data.
CHECK_FUNCTION int check_may_overflow(const CheckExpression *expression) {
  int may = 0;
  for (int i = 0; i < expression->count; ++i)
    may |= expression->codes[i] == CHECK_DIVIDE || expression->codes[i] == CHECK_EXP ||
           (expression->codes[i] >= CHECK_SQRT && expression->codes[i] <= CHECK_LOG);
  return may;
}

// A scale is not too large if it is the least, or if its block has the largest code; one that is
// rounded up may leave half of that. Comparing D shows that it is not too small.
CHECK_FUNCTION void check_d_scale(const CheckJob *job, CheckReport *report, CheckFinding at) {
  const CheckMatrix *d = &job->d;
  const double largest_code = check_convert(d, check_infinity());
  const long long first = at.column * job->x.block_columns;
  double code = 0;
  for (long long j = first; j < first + job->x.block_columns && j < d->columns; ++j)
    code = fmax(code, fabs(check_load(d, check_at(d, at.batch, at.row, j))));
  at.expected = check_scale_for(code * at.found, d, job->rounds_d_scales_up);
  const int is_rounded = at.found == check_round_scale(at.found, job->rounds_d_scales_up);
  const double least = check_scale_for(0, d, job->rounds_d_scales_up);
  const int fills = code >= largest_code / (job->rounds_d_scales_up ? 2 : 1);
  if (check_is_finite(at.found) ? at.found != least && !(at.found > least && is_rounded && fills)
                                : !check_may_overflow(&job->expression))
    check_fail(report, at);
}

CHECK_FUNCTION void check_element(const CheckJob *job, CheckReport *report, long long index) {
  const CheckMatrix *x = &job->x;
  const long long rows = check_end_row(job) - job->routing.first_row;
  const long long length = x->row_major ? x->columns : rows,
                  lines = x->row_major ? rows : x->columns;
  const long long place = index % length, line = index / length % lines;
  CheckFinding at = check_position(index / length / lines, x->row_major ? line : place,
                                   x->row_major ? place : line);
  at.batch += job->routing.first_batch;
  at.row = check_output_row(job, job->routing.first_row + at.row);
  if (at.row < 0)
    return;
  unsigned char *element = check_at(x, at.batch, at.row, at.column);
  at.expected = check_value(job, x, at.batch, at.row, at.column);
  if (job->step == CHECK_FILL) {
    // A tf32 integer is stored slightly nearer to zero. A kernel that rounds it gets the integer
    // back, while one that truncates it gets a wrong D.
    check_store(x, element, at.expected * (job->integers && check_is_tf32(x) ? 1 - 0x1p-13 : 1));
    return;
  }
  at.found = check_load(x, element);
  if (job->step == CHECK_SCALES) {
    check_d_scale(job, report, at);
    return;
  }
  if (job->step == CHECK_ERASE)
    check_expect(report, at);
  check_poison(x, element);
}

// The number of indices that a job over `x` has, unless it is a scan.
CHECK_FUNCTION long long check_indices(CheckStep step, const CheckMatrix *x) {
  if (step == CHECK_COMPARE)
    return x->batches * check_patches(check_patches(x->rows)) * kCheckPatch *
           check_patches(x->columns);
  return x->batches * x->rows * x->columns;
}

CHECK_FUNCTION void check_index(const CheckJob *job, CheckReport *report, long long index) {
  if (job->step == CHECK_SCAN) {
    CheckFinding byte = check_position(0, 0, index);
    byte.found = job->x.data[index];
    byte.expected = kCheckPoison;
    check_expect(report, byte);
  } else if (job->step == CHECK_COMPARE) {
    check_patch(job, report, index);
  } else if (job->step == CHECK_REDUCED) {
    check_reduced_output(job, report, index);
  } else if (job->step == CHECK_FILL_WEIGHTS) {
    check_fill_weights(&job->b_weights, job->integers, index);
  } else {
    check_element(job, report, index);
  }
}

#ifdef __CUDACC__
extern "C" __global__ void check_kernel(const __grid_constant__ CheckJob job, CheckReport *report) {
  const long long threads = (long long)gridDim.x * blockDim.x;
  const int lanes = check_lanes(&job);
  const long long first = ((long long)blockIdx.x * blockDim.x + threadIdx.x) / lanes;
  for (long long i = first; i < job.count; i += threads / lanes)
    check_index(&job, report, i);
}
#else
// Judges a GPU's samples again on the host. On the GPU, the reference and a kernel's f64
// activations use the same built-in functions, so an error in those would cancel out. The host's
// libm is independent.
static inline CheckReport check_samples(const CheckJob *job, const CheckSample *samples) {
  CheckReport report = {0};
  for (int i = 0; i < kCheckSamples; ++i)
    if (samples[i].at.row >= 0) // else it is still poison
      check_judge(job, &report, &samples[i]);
  return report;
}
#endif

#endif
