#!/bin/sh
# Kernel files launched as their banners say, on a GPU or else on the CPU model. Needs CUDA_HOME.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh

cat >alone.yaml <<'YAML'
operations:
  plain: &base
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    kernels:
      - {tile: 64x64x64, cluster: auto, schedule: ping_pong, store: tma}
      - {tile: 16x64x32, cluster: 1x2, split_k: 2}
      - {arch: sm_80, tile: 64x64x32, split_k: 3}
      - {arch: sm_80, mma: simt, tile: 64x64x8}
      - {mma: sliced, tile: 4x2x8, split_k: auto}
  gated: {<<: *base, epilogue: 2 * acc2 - acc, kernels: {tile: 64x48x64, cluster: 2x1}}
YAML
tilegen generate alone.yaml -o alone >/dev/null
cp "$project/examples/data.h" "$project/examples/single_kernel.cu" .
sed 's/^  require_cuda(gemm::launch/  p.b2 = p.b;\n&/' single_kernel.cu >gated.cu

# build SOURCE
build() {
    if has_gpu; then
        "$CUDA_HOME/bin/nvcc" -std=c++17 "$(sed -n 's|^// Compile with: .* ||p' kernel.cu)" "$1" -lcuda -o program
    else
        model_compile "$1" program.o && model_link program.o -o program
    fi
}

for kernel in alone/kernels/*.cu; do
    cp "$kernel" kernel.cu
    rm -f program
    case $kernel in
    *gated*) build gated.cu ;;
    *) build single_kernel.cu ;;
    esac
    expect "${kernel##*/} runs alone" 0 ': 0 of [0-9]+ results are wrong' ./program
done

cat >scaled.yaml <<'YAML'
operations:
  op:
    a: {type: s8, layout: row, scale: 1x128}
    b: {type: s8, layout: col, scale: 128x128}
    d: {type: f32}
    kernels: {tile: 8x64x128}
YAML
cat >scaled.cu <<'CUDA'
#define TILEGEN_STANDALONE gemm
#include "kernel.cu"
int main() {
  struct Matrices {
    alignas(16) signed char a[256], b[256];
    float a_scale[2], b_scale[2], d;
  } host = {{}, {}, {2, 3}, {5, 7}, 0}, *x = nullptr;
  host.a[0] = host.b[0] = host.a[128] = host.b[128] = 1;
  cudaMalloc(reinterpret_cast<void **>(&x), sizeof host);
  cudaMemcpy(x, &host, sizeof host, cudaMemcpyHostToDevice);
  gemm::Problem p = {x->a, x->b, nullptr, &x->d, 1, 1, 256, 1, 256, 256, 1, 1};
  p.alpha = 1;
  p.a_scale = x->a_scale;
  p.b_scale = x->b_scale;
  const cudaError_t error = gemm::launch(p, nullptr);
  cudaMemcpy(&host, x, sizeof host, cudaMemcpyDeviceToHost);
  return error != cudaSuccess || host.d != 2 * 5 + 3 * 7;
}
CUDA
tilegen generate scaled.yaml -o scaled >/dev/null
cp scaled/kernels/*.cu kernel.cu
rm -f program
build scaled.cu
expect 'a swapped kernel takes the scales as the operation has them' 0 '' ./program

sed 's/a: {type: s8.*/a: {type: f16, layout: row}/' scaled.yaml >narrow.yaml
sed 's/signed char a\[256\], b/unsigned short a[256];\n signed char b/; /p.a_scale/d
     s/host.a\[0\] = host.b\[0\] = host.a\[128\] = /host.a[0] = host.a[128] = 0x4000;\n host.b[0] = /
     s/2 \* 5 + 3 \* 7/2 * 5 + 2 * 7/' scaled.cu >narrow.cu
tilegen generate narrow.yaml -o narrow >/dev/null
cp narrow/kernels/*.cu kernel.cu
rm -f program
build narrow.cu
expect 'so does one that widens its weights' 0 '' ./program

sed -i 's/p.lda = kInputs/& + 1/' single_kernel.cu
cp alone/kernels/*mma_sync*.cu kernel.cu
build single_kernel.cu
expect 'unaligned rows are refused' 1 '^CUDA: ' ./program
cp alone/kernels/*16x64x32*.cu kernel.cu
expect 'nvcc compiles it without a warning' 0 '' \
    "$CUDA_HOME/bin/nvcc" -std=c++17 -gencode=arch=compute_90a,code=sm_90a -Werror all-warnings -c single_kernel.cu
finish
