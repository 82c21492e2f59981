// Narrow weights, read from a checkpoint's own tensors. Each format is spelled out by itself, and
// nothing here knows how kernels pack it. Like reference.h, it compiles both as C and as CUDA.
#ifndef REFERENCE_WEIGHTS_H
#define REFERENCE_WEIGHTS_H

#ifndef __CUDACC__
#include "matrix.h"
#endif

typedef enum CheckFormat {
  CHECK_NO_FORMAT,
  CHECK_GPTQ,
  CHECK_GPTQ_V2,
  CHECK_AWQ,
  CHECK_PACK_QUANTIZED,
  CHECK_MXFP4,
  CHECK_NVFP4
} CheckFormat;

typedef enum CheckStored {
  CHECK_CODES,
  CHECK_GROUP_SCALES,
  CHECK_ZEROS,
  CHECK_ORDER,
  CHECK_STORED_COUNT
} CheckStored;

// One layer for each batch. The batches of a tensor follow each other without a gap.
typedef struct CheckWeights {
  CheckFormat format;
  int group, batches;
  unsigned char bits, symmetric, act_order; // a job has little room left
  long long n, k;
  CheckMatrix scale_type; // e8m0 has no fraction
  unsigned char *tensors[CHECK_STORED_COUNT];
} CheckWeights;

CHECK_FUNCTION long long check_ceiling(long long x, long long y) { return (x + y - 1) / y; }
CHECK_FUNCTION long long check_groups(const CheckWeights *w) {
  return check_ceiling(w->k, w->group);
}
// The 32-bit words that hold so many codes, or zero points.
CHECK_FUNCTION long long check_words(const CheckWeights *w, long long fields) {
  return check_ceiling(fields * w->bits, 32);
}

// Of one batch; 0 for a tensor that the weights lack.
CHECK_FUNCTION long long check_stored_bytes(const CheckWeights *w, CheckStored tensor) {
  if (tensor == CHECK_CODES)
    return 4 * (w->format == CHECK_AWQ ? w->k * check_words(w, w->n) : w->n * check_words(w, w->k));
  if (tensor == CHECK_GROUP_SCALES)
    return w->n * check_groups(w) * w->scale_type.bytes;
  if (tensor == CHECK_ZEROS)
    return w->symmetric ? 0 : 4 * check_groups(w) * check_words(w, w->n);
  return w->act_order ? 4 * w->k : 0;
}

CHECK_FUNCTION const unsigned char *check_stored(const CheckWeights *w, CheckStored tensor,
                                                 long long batch) {
  return w->tensors[tensor] + batch % w->batches * check_stored_bytes(w, tensor);
}

// The field at `place` in a word, counting from its lowest bits.
CHECK_FUNCTION int check_field(const CheckWeights *w, CheckStored tensor, long long batch,
                               long long word, long long place) {
  const unsigned bits = ((const unsigned *)check_stored(w, tensor, batch))[word];
  return (int)(bits >> (place * w->bits) & ((1U << w->bits) - 1));
}

CHECK_FUNCTION double check_group_scale(const CheckWeights *w, long long batch, long long index) {
  const unsigned char *at =
      check_stored(w, CHECK_GROUP_SCALES, batch) + index * w->scale_type.bytes;
  if (w->scale_type.fraction_bits > 0)
    return check_load(&w->scale_type, at);
  return *at == 255 ? check_infinity() * 0 : ldexp(1.0, *at - 127);
}

// qweight is [K / fields, N], qzeros [groups, N / fields], and scales [groups, N].
CHECK_FUNCTION double check_gptq(const CheckWeights *w, long long batch, long long n, long long k,
                                 long long group) {
  const int fields = 32 / w->bits;
  const int code = check_field(w, CHECK_CODES, batch, k / fields * w->n + n, k % fields);
  const int zero = w->symmetric ? 1 << (w->bits - 1)
                                : check_field(w, CHECK_ZEROS, batch,
                                              group * (w->n / fields) + n / fields, n % fields) +
                                      (w->format == CHECK_GPTQ);
  return check_group_scale(w, batch, group * w->n + n) * (code - zero);
}

// qweight is [K, N / 8], qzeros [groups, N / 8], and scales [groups, N].
CHECK_FUNCTION double check_awq(const CheckWeights *w, long long batch, long long n, long long k,
                                long long group) {
  const int nibble_of_column[] = {0, 4, 1, 5, 2, 6, 3, 7};
  const int place = nibble_of_column[n % 8];
  const int code = check_field(w, CHECK_CODES, batch, k * (w->n / 8) + n / 8, place);
  const int zero =
      w->symmetric ? 8 : check_field(w, CHECK_ZEROS, batch, group * (w->n / 8) + n / 8, place);
  return check_group_scale(w, batch, group * w->n + n) * (code - zero);
}

// weight_packed is [N, K / fields], weight_zero_point [N / fields, groups], and weight_scale
// [N, groups]. Codes and zero points both have half of their range added.
CHECK_FUNCTION double check_pack_quantized(const CheckWeights *w, long long batch, long long n,
                                           long long k, long long group) {
  const int fields = 32 / w->bits, half = 1 << (w->bits - 1);
  const int value =
      check_field(w, CHECK_CODES, batch, n * check_words(w, w->k) + k / fields, k % fields) - half;
  const int zero = w->symmetric ? 0
                                : check_field(w, CHECK_ZEROS, batch,
                                              n / fields * check_groups(w) + group, n % fields) -
                                      half;
  return check_group_scale(w, batch, n * check_groups(w) + group) * (value - zero);
}

// The codes are bytes [N, K / 2], with the even k in the low nibble, and the scales [N, groups].
CHECK_FUNCTION double check_fp4(const CheckWeights *w, long long batch, long long n, long long k,
                                long long group) {
  const double magnitudes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  const int code = check_stored(w, CHECK_CODES, batch)[(n * w->k + k) / 2] >> (k % 2 * 4);
  return check_group_scale(w, batch, n * check_groups(w) + group) * magnitudes[code & 7] *
         (code & 8 ? -1 : 1);
}

// The exact value of the weight in a linear layer's row n and column k.
CHECK_LARGE_FUNCTION double check_weight(const CheckWeights *w, long long batch, long long n,
                                         long long k) {
  const long long group =
      w->act_order ? ((const int *)check_stored(w, CHECK_ORDER, batch))[k] : k / w->group;
  if (w->format == CHECK_GPTQ || w->format == CHECK_GPTQ_V2)
    return check_gptq(w, batch, n, k, group);
  if (w->format == CHECK_AWQ)
    return check_awq(w, batch, n, k, group);
  return w->format == CHECK_PACK_QUANTIZED ? check_pack_quantized(w, batch, n, k, group)
                                           : check_fp4(w, batch, n, k, group);
}

// With `integers`, every weight is a whole number. Otherwise scales have either sign and span eight
// binades, which reach the subnormals of e4m3 and, for 8 bits, those of f16.
CHECK_FUNCTION void check_fill_scale(const CheckWeights *w, int integers, unsigned char *at,
                                     unsigned long long z) {
  const int is_fp4 = w->format == CHECK_MXFP4 || w->format == CHECK_NVFP4;
  const int binade = (int)(z >> 8 & 7);
  if (w->scale_type.fraction_bits == 0) {
    *at = (unsigned char)(integers ? 128 + binade % 3 : 127 - binade);
    return;
  }
  const double real =
      ldexp(0.25 + 1.75 * (double)(z >> 11) * 0x1p-53, (is_fp4 ? 0 : 1 - w->bits) - binade);
  check_store(&w->scale_type, at,
              integers ? (1 + binade % 7) * (1 + is_fp4)
                       : check_round(&w->scale_type, z & 128 ? -real : real));
}

// At least as many as any of the tensors has elements, in all batches.
CHECK_FUNCTION long long check_weight_indices(const CheckWeights *w) {
  return w->batches * (check_stored_bytes(w, CHECK_CODES) + check_stored_bytes(w, CHECK_ZEROS) +
                       w->n * check_groups(w) + w->k);
}

// Gives a value to the element `index` of each tensor that has one. The order depends on the batch
// alone, so that the two matrices of a gated operation agree.
CHECK_FUNCTION void check_fill_weights(const CheckWeights *w, int integers, long long index) {
  const unsigned long long prime = 2654435761; // beyond any K, so its multiples permute those
  const unsigned long long z = check_hash(&w->scale_type, index);
  if (index < w->batches * check_stored_bytes(w, CHECK_CODES))
    w->tensors[CHECK_CODES][index] = (unsigned char)(z >> 56);
  if (index < w->batches * check_stored_bytes(w, CHECK_ZEROS))
    w->tensors[CHECK_ZEROS][index] = (unsigned char)(z >> 48);
  if (index < w->batches * w->n * check_groups(w))
    check_fill_scale(w, integers, w->tensors[CHECK_GROUP_SCALES] + index * w->scale_type.bytes,
                     z * prime);
  if (w->act_order && index < w->batches * w->k)
    ((int *)w->tensors[CHECK_ORDER])[index] =
        (int)((unsigned long long)(index % w->k + index / w->k) * prime % (unsigned long long)w->k /
              (unsigned)w->group);
}

#endif
