#!/bin/sh
# A generated folder as a user builds and links it, away from tilegen. Needs CUDA_HOME.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
unset MAKEFLAGS MAKELEVEL

cat >gemm.yaml <<'YAML'
operations:
  linear:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    kernels:
      - {tile: 128x256x64, cluster: 2x1}
      - {tile: 64x64x64}
      - {arch: sm_75, mma: simt, tile: 32x32x8}
YAML
folder='my project/gemm'
tilegen generate gemm.yaml -o "$folder" >/dev/null
expect 'the folder builds by itself' 0 'LINK libgemm.so' make -j2 -C "$folder"
cp output first-build
expect 'with no spill or other warning' 1 '' grep -i warning first-build
expect 'the header is C99' 0 '' cc -std=c99 -Wall -Wextra -pedantic -Werror -fsyntax-only -x c "$folder/gemm.h"
expect 'the header is C++' 0 '' c++ -Wall -Wextra -pedantic -Werror -fsyntax-only -x c++ "$folder/gemm.h"
expect 'the library needs no driver or C++ library' 1 '' sh -c "ldd '$folder/libgemm.so' | grep -E 'libcuda|libstdc'"
expect 'it exports only its own names' 1 '' sh -c "nm -D --defined-only '$folder/libgemm.so' | grep -v ' gemm_'"

link() { cc "$@" -I"$folder" -I"$CUDA_HOME/include" -L"$CUDA_HOME/lib64" -lcudart_static -ldl -lrt -pthread; }
expect 'the example links with a C compiler' 0 '' link "$project/examples/linear.c" "$folder/libgemm.a" -o linear
expect 'without a GPU it gets a clear status' 1 '^gemm: no CUDA device' env CUDA_VISIBLE_DEVICES= ./linear
if has_gpu; then
    expect 'with a GPU it gets right results' 0 ': 0 of [0-9]+ results are wrong' ./linear
else
    skip 'running the example: it needs a GPU'
fi

{ echo 'name: other' && sed '/128x256x64/d; /sm_75/d' gemm.yaml; } >other.yaml
tilegen generate other.yaml -o other >/dev/null
make -C other libother.a >/dev/null
cat >both.c <<'C'
#include "gemm.h"
#include "other/other.h"
int main(void) {
  int first = 0, second = 0;
  gemm_kernels(&first);
  other_kernels(&second);
  const other_linear_args g = other_linear_init(-1, 1, 1);
  return first == 3 && second == 1 && other_linear(&g, 0) == OTHER_ERROR_INVALID_M ? 0 : 1;
}
C
expect 'two catalogs link into one program' 0 '' link both.c "$folder/libgemm.a" other/libother.a -o both
expect 'which checks arguments before it needs a device' 0 '' ./both

expect 'a second make does nothing' 0 '' make -q -C "$folder"
expect 'new flags call for a rebuild' 0 'lineinfo -c src/catalog.c' \
    sh -c 'cp -a other flags && make -n -C flags NVCCFLAGS=-lineinfo'
sed -i 's/64x64x64/64x96x64/' gemm.yaml
tilegen generate gemm.yaml -o "$folder" >/dev/null
compiled=$(make -C "$folder" | sed -n 's/^NVCC //p' | sed 's/_[0-9a-f]*\.cu$//' | sort | xargs)
expect 'an edited tile recompiles that kernel and the table' 0 '' \
    test "$compiled" = 'kernels/gemm_linear_sm90a_wgmma_64x96x64 src/catalog.c'
expect 'and the old kernel leaves the library' 1 '' sh -c "ar t '$folder/libgemm.a' | grep 64x64x64"

# Reading an accumulator while its product runs makes ptxas serialise every wgmma.
mkdir -p planted/mma
sed 's/^    ptx::wgmma_commit();/& if (values[0][0] == 1) __syncwarp(), __nanosleep(1);/' \
    "$project/templates/mma/wgmma.cuh.in" >planted/mma/wgmma.cuh.in
tilegen generate other.yaml -o other --templates planted >/dev/null
expect 'serialised wgmma fails the build' 2 'error: ptxas serialised wgmma' make -C other
expect 'and fails it again' 2 'error: ptxas serialised wgmma' make -C other

# Asking for eight blocks on an SM leaves a thread too few registers.
mkdir -p crowded/mainloop
sed 's/(kThreads, [^)]*)/(kThreads, 8)/' "$project/templates/mainloop/block_entry.cuh.in" \
    >crowded/mainloop/block_entry.cuh.in
sed -i 's/64x64x64/128x128x8, mma: simt/' other.yaml
tilegen generate other.yaml -o other --templates crowded >/dev/null
expect 'spills are reported' 0 'spilled to local memory' make -C other libother.a
finish
