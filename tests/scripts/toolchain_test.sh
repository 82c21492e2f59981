#!/bin/sh
# nvcc's flags, the host compiler, and too old a toolkit or driver. Needs CUDA_HOME.
# tests/long/toolkits_test.sh and wheels_test.sh use real toolkits of other releases.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
unset MAKEFLAGS MAKELEVEL CUDAHOSTCXX
nvcc=$CUDA_HOME/bin/nvcc

# catalog NAME TYPE KERNEL
catalog() {
    echo "operations: {op: {a: {type: $2, layout: row}, b: {type: $2, layout: col}, kernels: $3}}" >"$1.yaml"
    tilegen generate "$1.yaml" -o "$1" >/dev/null
}
catalog hopper bf16 '{tile: 64x16x64}'
catalog ada e4m3 '{arch: sm_89, tile: 16x16x64}'

# one_line NAME STATUS PATTERN COMMAND...: as `expect`, and no other line reports an error.
one_line() {
    expect "$@"
    expect 'in one line' 0 '' test "$(grep -Ec 'error *:|fatal|Error|\*\*\*' output)" = 1
}

expect 'a wgmma kernel compiles with -arch=sm_90a' 0 '' "$nvcc" -arch=sm_90a -Werror all-warnings -c hopper/kernels/*.cu
"$nvcc" -arch=compute_90 -ptx hopper/kernels/*.cu -o plain.ptx
expect 'and its PTX for plain sm_90 cannot become machine code' 255 'Unresolved extern' \
    "$CUDA_HOME/bin/ptxas" -arch=sm_90 plain.ptx
one_line '-arch=sm_90 is told the flag' 255 'arch_sm_90a' "$nvcc" -arch=sm_90 -c hopper/kernels/*.cu
one_line 'so is -arch=sm_80' 1 'with -arch=sm_90a' "$nvcc" -arch=sm_80 -c hopper/kernels/*.cu
one_line 'and an older architecture than any other kernel has' 1 'with -arch=sm_89' "$nvcc" -arch=sm_86 -c ada/kernels/*.cu

cat >host-compiler <<'SH'
#!/bin/sh
echo "$@" >>"$0.log"
exec g++ "$@"
SH
chmod +x host-compiler
expect 'a catalog builds with -rdc=true' 0 '' make -C hopper NVCCFLAGS=-rdc=true CUDAHOSTCXX="$work/host-compiler"
expect 'with the compiler in CUDAHOSTCXX' 0 'hopper_op_sm90a' cat host-compiler.log
expect 'and its library loads' 0 '' loads hopper/libhopper.so
expect 'other flags that need a device link are refused' 2 'error: .* without -dlto' \
    make -C ada NVCCFLAGS=-ewp "build/$(basename ada/kernels/*.cu .cu).o"

configure() { cmake -S ada -B cmake -G 'Unix Makefiles' -DCUDAToolkit_ROOT="$CUDA_HOME" "$@"; }
kernel_command() { grep -h compile.sh cmake/CMakeFiles/tilegen_ada.dir/build.make; }
(export CUDAHOSTCXX=/from/environment && configure) >/dev/null
configure >/dev/null
expect 'CMake remembers CUDAHOSTCXX' 0 '-ccbin /from/environment ' kernel_command
configure -DCMAKE_CUDA_HOST_COMPILER=/from/variable -DTILEGEN_NVCC_FLAGS=-rdc=true >/dev/null
expect 'and prefers CMAKE_CUDA_HOST_COMPILER' 0 '-ccbin /from/variable .*-rdc=false' kernel_command

# The machine's toolkit, with an nvcc that claims another release.
mkdir -p old/bin
for part in include lib lib64; do ln -s "$CUDA_HOME/$part" old/; done
claim() {
    printf '#!/bin/sh\necho "Cuda compilation tools, release %s, V%s.0"\n' "$1" "$1" >old/bin/nvcc
    chmod +x old/bin/nvcc
}
claim 12.1
one_line 'Make refuses too old a toolkit' 2 'CUDA 12.1 is too old.* 12.4 or newer' make -j2 -C ada CUDA_HOME="$work/old"
expect 'but not if the kernels need no newer one' 0 '' make -n -C hopper CUDA_HOME="$work/old"
rm -r cmake
one_line 'CMake refuses it' 1 'CUDA 12.1 is too old.* 12.4 or newer' configure -DCUDAToolkit_ROOT="$work/old"
claim 11.8
one_line 'no catalog builds with CUDA 11' 2 'CUDA 11.8 is too old' make -C hopper CUDA_HOME="$work/old"
expect 'make clean needs no toolkit' 0 '' make -C ada clean CUDA_HOME="$work/old"

mkdir driver
cc -shared -fPIC "$project/tests/cuda/old_driver.c" -o driver/libcuda.so.1
with_old_driver() { env LD_LIBRARY_PATH="$work/driver" DRIVER_VERSION=11040 "$@"; }
cat >prepare.c <<'C'
#include <stdio.h>
#include "hopper/hopper.h"
int main(void) {
  const int status = hopper_prepare();
  puts(hopper_strerror(status));
  return status != HOPPER_ERROR_NO_DEVICE;
}
C
cc prepare.c "$work/hopper/libhopper.so" -Wl,-rpath,"$work/hopper" -o prepare
expect 'a catalog says that the driver is too old' 0 '^the NVIDIA driver is too old.*install 5[58]0' with_old_driver ./prepare
expect 'and so does the program' 3 'driver is too old: it is for CUDA 11.4; install 550' \
    with_old_driver "$program" verify hopper.yaml
finish
