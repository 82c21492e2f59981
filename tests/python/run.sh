#!/bin/sh
# Builds the package of ops.yaml, for the GPU or else for the CPU model, and tests it. Needs CUDA_HOME.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
unset MAKEFLAGS MAKELEVEL

if ! "$python" -c 'import torch' 2>/dev/null; then
    skip 'the PyTorch package: "sh tools/setup.sh python" installs PyTorch, given conda'
    finish
    exit
fi
set -e
tilegen generate "$project/tests/python/ops.yaml" --python -o ops >/dev/null
mkdir variant
sed 's/^  linear: &base/&\n    d: {type: f32}/' "$project/tests/python/ops.yaml" >variant/ops.yaml
tilegen generate variant/ops.yaml --python -o other >/dev/null
if has_gpu; then
    make -s -j"$(nproc)" -C ops
else
    for kernel in ops/kernels/*.cu; do model_compile "$kernel" "$kernel.o"; done
    model_link -shared -o ops/libops.so ops/src/catalog.c ops/kernels/*.o
fi
PYTHONPATH=. "$python" -B "$project/tests/python/ops_test.py"
