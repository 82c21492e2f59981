#!/bin/sh
# Tests the tilegen package in build/package, on the GPU or else on the CPU model. Needs CUDA_HOME.
# usage: run.sh TEST_MODULE...
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh

if ! "$python" -c 'import torch' 2>/dev/null; then
    skip 'the tilegen package: "sh tools/setup.sh python" installs PyTorch, given conda'
    finish
    exit
fi
set -e
export TILEGEN_CACHE_DIR="$work/cache"
if ! has_gpu; then
    mkdir lib64
    model_link -shared -D_GNU_SOURCE -I"$project/gen" -I"$project/runtime" -Wl,-Bsymbolic,-soname,libcuda.so.1 \
        -o lib64/libcuda.so.1 "$project/tests/package/model_driver.c"
    ln -s libcuda.so.1 lib64/libnvrtc.so.13
    cat >compile.sh <<END
c++ -std=c++17 -O1 -w -fPIC -shared -fwrapv -fno-strict-aliasing -include '$project/simulator/device.h' \\
    -x c++ "\$@" -x none '$work/lib64/libcuda.so.1'
END
    export MODEL_FOLDER="$work" MODEL_COMPILE="sh $work/compile.sh" CUDA_HOME="$work" LD_LIBRARY_PATH="$work/lib64"
fi
PYTHONPATH="$project/build/package:$project/tests/package:$project/examples/pytorch" \
    "$python" -B "$project/tests/python/run.py" "$@"
