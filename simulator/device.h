// What a kernel file sees under the CPU model: CUDA's built-ins, and a stand-in for each wrapper in
// ptx/. It is included ahead of the unchanged file, and pulls in no library header.
#ifndef SIMULATOR_DEVICE_H
#define SIMULATOR_DEVICE_H

#define TILEGEN_CPU_MODEL

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): these are CUDA's names.
#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __cluster_dims__(...)
#define __grid_constant__ &

void __syncthreads();
void __syncwarp();
unsigned __float_as_uint(float value);
float __uint_as_float(unsigned bits);
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
// NOLINTBEGIN(readability-redundant-declaration, readability-inconsistent-*)
extern "C" double exp(double x) noexcept;
extern "C" double tanh(double x) noexcept;
extern "C" double erf(double x) noexcept;
extern "C" double erfc(double x) noexcept;
extern "C" double log(double x) noexcept;
extern "C" double sqrt(double x) noexcept;
extern "C" float fabsf(float x) noexcept;
// NOLINTEND(readability-redundant-declaration, readability-inconsistent-*)

namespace model {

struct Coordinates {
  unsigned x, y;
};

enum class Format { kF64, kF32, kTf32, kF16, kBf16, kE4m3, kE5m2, kS8, kU8, kS32 };

// The format of a matrix instruction's sums follows from the registers that hold them.
constexpr Format format_of(const double *) { return Format::kF64; }
constexpr Format format_of(const float *) { return Format::kF32; }
constexpr Format format_of(const unsigned *) { return Format::kF16; }
constexpr Format format_of(const int *) { return Format::kS32; }

struct Formats {
  Format a, b, sums;
};

// One thread's part in a wgmma.
struct Product {
  void *accumulators;
  int n;
  Formats formats;
  unsigned long long descriptors[2];
  bool transposed[2];
  bool accumulate;
  const unsigned *a_fragment = nullptr; // in place of A's descriptor
};

// One lane's registers in an mma.sync.
struct Fragments {
  void *d;
  const void *a, *b;
};

double load_element(Format format, const void *array, unsigned index);
unsigned short narrow(Format format, float value);
float round_tf32(float value);
unsigned fma_pairs(Format format, unsigned a, unsigned b, unsigned c);
void issue_product(const Product &product);
void await_products(int pending_groups);
void await_stores(int pending_groups);
void await_copies(int pending_groups);
void issue_copy(unsigned to, const void *from, unsigned bytes, unsigned read_bytes);
void multiply_warp(Formats formats, unsigned m, unsigned k, Fragments own);
void multiply_quads(Format sums, bool a_row_major, bool b_row_major, Fragments own);
int dot_bytes(Format a_format, Format b_format, unsigned a, unsigned b, int sum);
void load_matrices(unsigned *pairs, unsigned line, bool transposed);
void store_matrices(unsigned line, const unsigned *pairs, bool transposed);
void shuffle(void *value, unsigned bytes, int lane);

template <typename Bits> float widen(Format format, Bits bits) {
  return static_cast<float>(load_element(format, &bits, 0));
}

} // namespace model

// The scheduler sets these whenever it resumes a thread.
extern model::Coordinates threadIdx, blockIdx, gridDim;

namespace ptx {

unsigned char *shared_memory();
unsigned shared_address(const void *pointer);
int uniform(int value);
inline bool elect() { return threadIdx.x % 32 == 0; }
void named_barrier_sync(int id, int count);
inline void unaligned_barrier_sync(int id, int count) { named_barrier_sync(id, count); }
void named_barrier_arrive(int id, int count);
void cluster_arrive();
void cluster_wait();
inline void cluster_sync() {
  cluster_arrive();
  cluster_wait();
}
unsigned cluster_rank();
unsigned cluster_address(unsigned address, unsigned rank);
void wait_for_previous_grid();

void mbarrier_init(unsigned barrier, unsigned arrivals);
void mbarrier_arrive(unsigned barrier);
void mbarrier_arrive_cluster(unsigned barrier, unsigned rank);
void mbarrier_arrive_expect(unsigned barrier, unsigned bytes);
void mbarrier_wait(unsigned address, unsigned parity);
inline void mbarrier_wait_cluster(unsigned address, unsigned parity) {
  mbarrier_wait(address, parity);
}
void st_async(unsigned to, const void *sums, unsigned barrier);
inline void store_chunk(void *to, const void *chunk) {
  struct alignas(16) Chunk {
    unsigned char bytes[16];
  };
  *static_cast<Chunk *>(to) = *static_cast<const Chunk *>(chunk);
}

void tma_load(unsigned to, const void *map, unsigned barrier, int x, int y, int z,
              unsigned long long l2_policy);
void tma_load_multicast(unsigned to, const void *map, unsigned address, int x, int y, int z,
                        unsigned long long l2_policy, unsigned short ranks);
void bulk_load(unsigned to, const void *from, unsigned bytes, unsigned barrier,
               unsigned long long l2_policy);
void tma_store(const void *map, unsigned from, int x, int y, int z, unsigned long long l2_policy);
void tma_store_commit();
template <int kPending> void tma_store_wait_read() { model::await_stores(kPending); }

template <unsigned kBytes> void cp_async(unsigned to, const void *from, bool wanted) {
  if (wanted)
    model::issue_copy(to, from, kBytes, kBytes);
}
template <unsigned kBytes> void cp_async_partial(unsigned to, const void *from, unsigned bytes) {
  model::issue_copy(to, from, kBytes, bytes);
}
void cp_async_commit();
void cp_async_hold(unsigned address);
template <int kPending> void cp_async_wait() { model::await_copies(kPending); }

// The matrix instructions are named after the types of A and B.
#define MODEL_INTEGERS(X)                                                                          \
  X(s8_s8, kS8, kS8) X(s8_u8, kS8, kU8) X(u8_s8, kU8, kS8) X(u8_u8, kU8, kU8)
#define MODEL_TYPES(X)                                                                             \
  MODEL_INTEGERS(X)                                                                                \
  X(tf32_tf32, kTf32, kTf32)                                                                       \
  X(f16_f16, kF16, kF16)                                                                           \
  X(bf16_bf16, kBf16, kBf16)                                                                       \
  X(e4m3_e4m3, kE4m3, kE4m3)                                                                       \
  X(e4m3_e5m2, kE4m3, kE5m2) X(e5m2_e4m3, kE5m2, kE4m3) X(e5m2_e5m2, kE5m2, kE5m2)

#define MODEL_DP4A(name, A, B)                                                                     \
  inline int name(unsigned a, unsigned b, int sum) {                                               \
    return model::dot_bytes(model::Format::A, model::Format::B, a, b, sum);                        \
  }
#define MODEL_MMA_M8N8K4(name, a_row_major, b_row_major)                                           \
  template <typename Sum> void name(Sum *d, const unsigned *a, const unsigned *b) {                \
    model::multiply_quads(model::format_of(d), a_row_major, b_row_major, {d, a, b});               \
  }
#define MODEL_MMA_SYNC(name, A, B)                                                                 \
  template <int kM, int kK, typename Sum> void name(Sum *d, const void *a, const void *b) {        \
    model::multiply_warp({model::Format::A, model::Format::B, model::format_of(d)}, kM, kK,        \
                         {d, a, b});                                                               \
  }
#define MODEL_WGMMA(name, A, B)                                                                    \
  template <int kTransposeA, int kTransposeB, typename Sum, int kRegisters>                        \
  void name(Sum(&d)[kRegisters], unsigned long long a, unsigned long long b, bool accumulate) {    \
    model::issue_product({d,                                                                       \
                          2 * kRegisters,                                                          \
                          {model::Format::A, model::Format::B, model::format_of(d)},               \
                          {a, b},                                                                  \
                          {kTransposeA, kTransposeB},                                              \
                          accumulate});                                                            \
  }

// clang-format off
namespace dp4a { MODEL_INTEGERS(MODEL_DP4A) }
namespace mma_m8n8k4 {
MODEL_MMA_M8N8K4(row_row, true, true) MODEL_MMA_M8N8K4(row_col, true, false)
MODEL_MMA_M8N8K4(col_row, false, true) MODEL_MMA_M8N8K4(col_col, false, false)
}
namespace mma_sync { MODEL_TYPES(MODEL_MMA_SYNC) MODEL_MMA_SYNC(f64_f64, kF64, kF64) }
namespace wgmma { MODEL_TYPES(MODEL_WGMMA) }
// clang-format on

namespace wgmma {
template <int kRegisters>
void tf32_tf32(float (&d)[kRegisters], const unsigned (&a)[4], unsigned long long b,
               bool accumulate) {
  constexpr model::Format kTf32 = model::Format::kTf32;
  model::issue_product(
      {d, 2 * kRegisters, {kTf32, kTf32, model::Format::kF32}, {0, b}, {}, accumulate, a});
}
#define MODEL_WGMMA_FROM_REGISTERS(name, Type)                                                     \
  template <int kTransposeB, int kRegisters>                                                       \
  void name(float(&d)[kRegisters], const unsigned(&a)[4], unsigned long long b, bool accumulate) { \
    model::issue_product({d,                                                                       \
                          2 * kRegisters,                                                          \
                          {model::Format::Type, model::Format::Type, model::Format::kF32},         \
                          {0, b},                                                                  \
                          {false, kTransposeB},                                                    \
                          accumulate,                                                              \
                          a});                                                                     \
  }
MODEL_WGMMA_FROM_REGISTERS(f16_f16, kF16)
MODEL_WGMMA_FROM_REGISTERS(bf16_bf16, kBf16)
} // namespace wgmma

void wgmma_commit();
template <int kPending> void wgmma_wait() { model::await_products(kPending); }

template <typename T> T shuffle(T value, int lane) {
  model::shuffle(&value, sizeof value, lane);
  return value;
}
inline int count_lanes(bool yes) {
  int count = yes;
  for (unsigned bit = 1; bit < 32; bit *= 2)
    count += shuffle(count, static_cast<int>(threadIdx.x ^ bit));
  return count;
}
inline void ldmatrix(unsigned *to, unsigned line) { model::load_matrices(to, line, false); }
inline void ldmatrix_transposed(unsigned *to, unsigned line) {
  model::load_matrices(to, line, true);
}
inline void stmatrix(unsigned line, const unsigned (&pairs)[4]) {
  model::store_matrices(line, pairs, false);
}
inline void stmatrix_transposed(unsigned line, const unsigned (&pairs)[4]) {
  model::store_matrices(line, pairs, true);
}

inline float widen_tf32(float value) { return model::round_tf32(value); }
inline float widen_e4m3(unsigned char bits) { return model::widen(model::Format::kE4m3, bits); }
inline float widen_e5m2(unsigned char bits) { return model::widen(model::Format::kE5m2, bits); }
inline float widen_f16(unsigned short bits) { return model::widen(model::Format::kF16, bits); }
inline float widen_bf16(unsigned short bits) { return model::widen(model::Format::kBf16, bits); }
inline unsigned short narrow_f16(float value) { return model::narrow(model::Format::kF16, value); }
inline unsigned short narrow_bf16(float value) {
  return model::narrow(model::Format::kBf16, value);
}
unsigned char narrow_e4m3(float value);
unsigned char narrow_e5m2(float value);
int round_f64(double value);
inline int round_f32(float value) { return round_f64(value); }
float ex2(float x);
float rcp(float x);
float lg2(float x);
float square_root(float x);
float inverse_root(float x);
inline float max_nan(float x, float y) { return x > y || x != x ? x : y; }
inline float min_nan(float x, float y) { return x < y || x != x ? x : y; }
template <typename T> T rounded_product(T x, T y) {
  const volatile T product = x * y;
  return product;
}
template <typename T> T rounded_sum(T x, T y) { return x + y; }
inline unsigned pack_f16(float low, float high) {
  return narrow_f16(low) | unsigned{narrow_f16(high)} << 16;
}
inline unsigned pack_bf16(float low, float high) {
  return narrow_bf16(low) | unsigned{narrow_bf16(high)} << 16;
}
namespace fma_pairs {
inline unsigned f16(unsigned a, unsigned b, unsigned c) {
  return model::fma_pairs(model::Format::kF16, a, b, c);
}
inline unsigned bf16(unsigned a, unsigned b, unsigned c) {
  return model::fma_pairs(model::Format::kBf16, a, b, c);
}
} // namespace fma_pairs
inline unsigned mask_or(unsigned word, unsigned mask, unsigned bits) {
  return (word & mask) | bits;
}
unsigned permute_bytes(unsigned low, unsigned high, unsigned picks);
inline unsigned repeat_half(unsigned word, bool high) {
  return (high ? word >> 16 : word & 0xFFFF) * 0x10001;
}
inline unsigned e4m3_pair_to_f16(unsigned short codes) {
  return pack_f16(widen_e4m3(static_cast<unsigned char>(codes)),
                  widen_e4m3(static_cast<unsigned char>(codes >> 8)));
}

// The model does not reorder memory, count registers or have caches, so these do nothing.
inline void fence_mbarrier_init() {}
inline void fence_proxy_async() {}
inline void wgmma_fence() {}
template <typename T> void pin(T &) {}
inline void pin_word(unsigned &) {}
inline void prefetch_tensor_map(const void *) {}

// It reads the byte, so that an address outside the buffers faults.
inline void prefetch_l2(const void *address) { (void)*static_cast<const volatile char *>(address); }
inline void prefetch_l1(const void *address) { prefetch_l2(address); }
inline void allow_next_grid() {}
template <int> void acquire_registers() {}
template <int> void release_registers() {}

} // namespace ptx

#endif
