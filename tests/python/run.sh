#!/bin/sh
# Builds the packages of ops.yaml and of two examples, for the GPU or else for the CPU model, and
# tests them. Needs CUDA_HOME.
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
echo 'operations: {linear: {a: {type: bf16, layout: row}, b: {type: bf16, layout: col}, d: {type: f32},
      kernels: {tile: 64x64x64}}}' >variant/ops.yaml
tilegen generate variant/ops.yaml --python -o other >/dev/null
for example in quantized experts; do
    sed 's/^arch: native/arch: sm_90a/; s/^    b: .*/&\n    kernels: {tile: 16x64x128}/' \
        "$project/examples/pytorch/$example.yaml" >$example.yaml
    tilegen generate $example.yaml --python -o $example >/dev/null
done
for package in ops quantized experts; do
    if has_gpu; then
        make -s -j"$(nproc)" -C $package
    else
        for kernel in "$package"/kernels/*.cu; do model_compile "$kernel" "$kernel.o"; done
        model_link -shared -o $package/lib$package.so $package/src/catalog.c "$package"/kernels/*.o
    fi
done
PYTHONPATH=".:$project/examples/pytorch" "$python" -B "$project/tests/python/run.py"
