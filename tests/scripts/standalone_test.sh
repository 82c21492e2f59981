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
sed -i 's/p.lda = kInputs/& + 1/' single_kernel.cu
cp alone/kernels/*mma_sync*.cu kernel.cu
build single_kernel.cu
expect 'unaligned rows are refused' 1 '^CUDA: ' ./program
cp alone/kernels/*16x64x32*.cu kernel.cu
expect 'nvcc compiles it without a warning' 0 '' \
    "$CUDA_HOME/bin/nvcc" -std=c++17 -gencode=arch=compute_90a,code=sm_90a -Werror all-warnings -c single_kernel.cu
finish
