#!/bin/sh
# The oldest supported toolkit builds the default catalog, and the kernels that need the most of it.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
unset MAKEFLAGS MAKELEVEL
export CUDA_HOME="$project/.toolkit-12"

if [ ! -d "$CUDA_HOME" ]; then
    skip 'the oldest toolkit: "sh tools/setup.sh cuda-12" installs it, given conda'
    finish
    exit
fi
expect 'the toolkit is the oldest supported one' 0 'release 12\.4,' "$CUDA_HOME/bin/nvcc" --version

# build CONFIG
build() {
    catalog=$(basename "$1" .yaml)
    tilegen generate "$1" -o "$catalog" >/dev/null
    expect "it builds $catalog" 0 "LINK lib$catalog.so" make -j"$(nproc)" -C "$catalog"
    expect 'and the library loads' 0 '' loads "$catalog/lib$catalog.so"
}

build "$project/configs/gemm.yaml"

cat >demanding.yaml <<'YAML'
operations:
  fp8:
    a: {type: e4m3, layout: row}
    b: {type: e5m2, layout: col}
    kernels:
      - {arch: [sm_89, sm_120], tile: 64x64x64}
      - {arch: sm_90a, tile: 64x64x128, split_k: 2}
YAML
build demanding.yaml
expect 'which has FP8 mma.sync' 0 '' grep -q 'mma.sync.*e4m3.e5m2' demanding/kernels/*sm89*
expect 'and st.async' 0 '' grep -q 'st\.async' demanding/kernels/*sm90a*
blackwell=build/$(basename demanding/kernels/*sm120* .cu).ptx
expect 'a newer architecture gets a note' 0 'the driver will compile the PTX' make -C demanding "$blackwell"
expect 'and PTX that it can run' 0 '^\.target sm_90$' cat "demanding/$blackwell"
expect 'CMake builds it too' 0 'Built target' \
    sh -c "cmake -S demanding -B cmake -DCUDAToolkit_ROOT='$CUDA_HOME' && cmake --build cmake -j $(nproc)"
finish
