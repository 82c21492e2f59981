#!/bin/sh
# nvcc builds the shipped configs without spilling a register. Needs CUDA_HOME.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
unset MAKEFLAGS MAKELEVEL

builds_for_volta() { "$1/bin/nvcc" --list-gpu-arch 2>/dev/null | grep -qx compute_70; }

# build NAME TOOLKIT
build() {
    expect "$1 builds" 0 "AR +lib$1.a" env CUDA_HOME="$2" make -j"$(nproc)" -C "$1" "lib$1.a"
    cp output "$1.log"
    expect "$1 has no spills" 1 '' grep spill "$1.log"
}

for config in "$project"/configs/*.yaml; do
    catalog=$(basename "$config" .yaml)
    [ "$catalog" != blas ] || continue # eight default sets would take minutes
    for_arch sm_90a "$config"
    tilegen generate "$catalog.yaml" -o "$catalog" >/dev/null
    [ "$catalog" = volta ] || build "$catalog" "$CUDA_HOME"
done

if builds_for_volta "$CUDA_HOME"; then
    build volta "$CUDA_HOME"
else
    expect 'too new a toolkit for sm_70 is named' 2 'sm_70 needs CUDA 12.9 or older' make -C volta
    if builds_for_volta "$project/.toolkit-12"; then
        build volta "$project/.toolkit-12"
    else
        skip 'building for sm_70: "sh tools/setup.sh cuda-12" installs the compiler, given conda'
    fi
fi
finish
