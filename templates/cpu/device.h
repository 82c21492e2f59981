// What a kernel file sees under the CPU model: CUDA's built-ins, and a stand-in for each wrapper in
// ptx/. It is included ahead of the unchanged file, and pulls in no library header.
#ifndef CPU_DEVICE_H
#define CPU_DEVICE_H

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
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

namespace model {

struct Coordinates {
  unsigned x, y;
};

enum class Format { kF16, kBf16 };

struct Product {
  float *accumulators;
  int n;
  Format format;
  unsigned long long descriptors[2];
  bool transposed[2];
  bool accumulate;
};

float widen(Format format, unsigned short bits);
unsigned short narrow(Format format, float value);
void issue_product(const Product &product);
void await_products(int pending_groups);
void await_stores(int pending_groups);
void store_matrices(unsigned line, const unsigned *pairs, bool transposed);

} // namespace model

// The scheduler sets these whenever it resumes a thread.
extern model::Coordinates threadIdx, blockIdx, gridDim;

namespace ptx {

unsigned char *shared_memory();
unsigned shared_address(const void *pointer);
int uniform(int value);
void named_barrier_sync(int id, int count);
void cluster_sync();
void wait_for_previous_grid();

void mbarrier_init(unsigned barrier, unsigned arrivals);
void mbarrier_arrive(unsigned barrier);
void mbarrier_arrive_cluster(unsigned barrier, unsigned rank);
void mbarrier_arrive_expect(unsigned barrier, unsigned bytes);
void mbarrier_wait(unsigned address, unsigned parity);

void tma_load(unsigned to, const void *map, unsigned barrier, int x, int y, int z);
void tma_load_multicast(unsigned to, const void *map, unsigned address, int x, int y, int z,
                        unsigned short ranks);
void tma_store(const void *map, unsigned from, int x, int y, int z);
void tma_store_commit();
template <int kPending> void tma_store_wait_read() { model::await_stores(kPending); }

template <int kTransposeA, int kTransposeB, int kRegisters>
void wgmma_f16(float (&d)[kRegisters], unsigned long long a, unsigned long long b,
               bool accumulate) {
  model::issue_product(
      {d, 2 * kRegisters, model::Format::kF16, {a, b}, {kTransposeA, kTransposeB}, accumulate});
}
template <int kTransposeA, int kTransposeB, int kRegisters>
void wgmma_bf16(float (&d)[kRegisters], unsigned long long a, unsigned long long b,
                bool accumulate) {
  model::issue_product(
      {d, 2 * kRegisters, model::Format::kBf16, {a, b}, {kTransposeA, kTransposeB}, accumulate});
}
void wgmma_commit();
template <int kPending> void wgmma_wait() { model::await_products(kPending); }

inline void stmatrix(unsigned line, const unsigned (&pairs)[4]) {
  model::store_matrices(line, pairs, false);
}
inline void stmatrix_transposed(unsigned line, const unsigned (&pairs)[4]) {
  model::store_matrices(line, pairs, true);
}

inline float widen_f16(unsigned short bits) { return model::widen(model::Format::kF16, bits); }
inline float widen_bf16(unsigned short bits) { return model::widen(model::Format::kBf16, bits); }
inline unsigned short narrow_f16(float value) { return model::narrow(model::Format::kF16, value); }
inline unsigned short narrow_bf16(float value) {
  return model::narrow(model::Format::kBf16, value);
}
inline unsigned pack_f16(float low, float high) {
  return narrow_f16(low) | unsigned{narrow_f16(high)} << 16;
}
inline unsigned pack_bf16(float low, float high) {
  return narrow_bf16(low) | unsigned{narrow_bf16(high)} << 16;
}

// Ordering, registers and hints, none of which the model has.
inline void fence_mbarrier_init() {}
inline void fence_proxy_async() {}
inline void wgmma_fence() {}
inline void pin(float &) {}
inline void prefetch_tensor_map(const void *) {}

inline void allow_next_grid() {}
template <int> void acquire_registers() {}
template <int> void release_registers() {}

} // namespace ptx

#endif
