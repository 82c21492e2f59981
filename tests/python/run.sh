#!/bin/sh
# Builds the packages of this folder's configs and of two examples, for the GPU or else for the CPU
# model, and tests them. Needs CUDA_HOME.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
unset MAKEFLAGS MAKELEVEL

if ! "$python" -c 'import torch' 2>/dev/null; then
    skip 'the PyTorch package: "sh tools/setup.sh python" installs PyTorch, given conda'
    finish
    exit
fi
set -e
for package in ops gradients; do
    tilegen generate "$project/tests/python/$package.yaml" --python -o $package >/dev/null
done
# The kernels of the next two are never compiled.
for_arch sm_90a "$project/examples/pytorch/training.yaml"
tilegen generate training.yaml --python -o training >/dev/null
# Not every operation uses every input and step, which gives warnings.
"$python" "$project/tests/python/draw_backward.py" 150 >drawn.yaml
tilegen generate drawn.yaml --python -o drawn >/dev/null 2>drawn.log || { grep -A3 error drawn.log && false; }
mkdir variant
echo 'operations: {linear: {a: {type: bf16, layout: row}, b: {type: bf16, layout: col}, d: {type: f32},
      kernels: {tile: 64x64x64}}}' >variant/ops.yaml
tilegen generate variant/ops.yaml --python -o other >/dev/null
for example in quantized experts; do
    sed 's/^arch: native/arch: sm_90a/; s/^    b: .*/&\n    kernels: {tile: 16x64x128}/' \
        "$project/examples/pytorch/$example.yaml" >$example.yaml
    tilegen generate $example.yaml --python -o $example >/dev/null
done
for package in ops gradients quantized experts; do
    if has_gpu; then
        make -s -j"$(nproc)" -C $package
    else
        for kernel in "$package"/kernels/*.cu; do model_compile "$kernel" "$kernel.o"; done
        model_link -shared -o $package/lib$package.so $package/src/catalog.c "$package"/kernels/*.o
    fi
done
PYTHONPATH=".:$project/examples/pytorch" "$python" -B "$project/tests/python/run.py" \
    ops_test arguments_test weights_test routing_test backward_test
