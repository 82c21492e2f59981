#!/bin/sh
# libtilegen with nothing but one of NVRTC's wheels, and its choice among NVRTCs.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
compile_for=${PROGRAMS:-$project/build/tests}/compile_for
wheels=$project/.toolkit-wheels
cuda13=$wheels/newest/nvidia/cu13
cuda12=$wheels/oldest/nvidia/cuda_nvrtc
unsupported=$wheels/unsupported/nvidia/cuda_nvrtc

if [ ! -d "$wheels" ]; then
    skip "NVRTC's wheels: \"sh tools/setup.sh wheels\" installs them"
    finish
    exit
fi

# The stand-in also keeps a real driver from loading kernels that are for another card.
mkdir driver
cc -shared -fPIC "$project/tests/cuda/old_driver.c" -o driver/libcuda.so.1

# compile CAPABILITY TYPE KERNEL [NAME=VALUE]...: into a new cache, whose keys name the compiler.
compile() {
    capability=$1
    config="operations: {op: {a: {type: $2, layout: row}, b: {type: $2, layout: col}, kernels: $3}}"
    shift 3
    rm -rf cache
    env CUDA_CACHE_DISABLE=1 LD_LIBRARY_PATH="$work/driver:$search_path" "$@" "$compile_for" "$capability" cache "$config" &&
        cat cache/*.kernel | grep -aoE 'NVRTC [0-9.]+|-std=c\+\+17 -arch=[a-z_0-9]+|^\.target sm_[0-9]+' | xargs
}
hopper='{arch: sm_90a, tile: 64x16x64, split_k: 2}'
volta='{arch: sm_70, tile: 64x64x32}'
ada='{arch: sm_89, tile: 64x64x64}'
blackwell='{arch: sm_120, tile: 64x64x64}'

search_path=
# The machine may have builtins of the same release elsewhere, so the loader is asked which it took.
for wheel in "$cuda13" "$cuda12"; do
    expect "${wheel##*/} alone compiles a kernel" 0 "calling init: $wheel/lib/libnvrtc-builtins" \
        compile 90 bf16 "$hopper" CUDA_HOME="$wheel" LD_DEBUG=libs
done
expect 'the oldest compiles FP8 mma.sync' 0 'NVRTC 12.4 .*sm_89' compile 89 e4m3 "$ada" CUDA_HOME="$cuda12"
expect 'and gives a newer card PTX' 0 'NVRTC 12.4 .*compute_90 .*target sm_90' \
    compile 120 e4m3 "$blackwell" CUDA_HOME="$cuda12"

expect 'an unsupported one compiles what it can' 0 'NVRTC 12.0' \
    compile 90 bf16 '{arch: sm_90a, tile: 64x16x64}' CUDA_HOME="$unsupported"
expect 'and says what st.async needs' 1 'use CUDA 12.4 or newer' compile 90 bf16 "$hopper" CUDA_HOME="$unsupported"
expect 'in one line' 0 '' test "$(wc -l <output)" = 1
expect 'and FP8 mma.sync' 1 'use CUDA 12.4 or newer' compile 89 e4m3 "$ada" CUDA_HOME="$unsupported"
expect 'and FP8 outputs on sm_89' 1 'use CUDA 12.4 or newer' \
    compile 89 bf16 "$ada, d: {type: e4m3}, epilogue: 2 * acc" CUDA_HOME="$unsupported"

search_path=$cuda13/lib:$cuda12/lib
expect 'a driver for CUDA 13 gets NVRTC 13' 0 'NVRTC 13' compile 90 bf16 "$hopper" CUDA_HOME=none DRIVER_VERSION=13000
expect 'one for CUDA 12 gets NVRTC 12' 0 'NVRTC 12' compile 90 bf16 "$hopper" CUDA_HOME="$cuda13" DRIVER_VERSION=12040
expect 'and so does a card that CUDA 13 has dropped' 0 'NVRTC 12' compile 70 f16 "$volta" CUDA_HOME="$cuda13"

# These need a machine that has no NVRTC 12 of its own.
search_path=
if compile 70 f16 "$volta" CUDA_HOME="$cuda13" >/dev/null; then
    skip 'the messages for want of NVRTC 12: this machine has one'
else
    expect 'without NVRTC 12, the old driver is named' 1 'driver, which is for CUDA 12.4, is too old.* 580 or newer' \
        compile 90 bf16 "$hopper" CUDA_HOME="$cuda13" DRIVER_VERSION=12040
    expect 'and so is the old card' 1 'older than sm_75 need CUDA 12' compile 70 f16 "$volta" CUDA_HOME="$cuda13"
fi
finish
