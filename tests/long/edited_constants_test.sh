#!/bin/sh
# Changing kStages or a shape by hand gives a right kernel, or a static_assert that says why not.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh

export CXX="sh $project/tests/scripts/model_once.sh $work ${CXX:-c++}"

# config OPERATION KERNEL
config() { echo "operations: {op: {$1, kernels: [$2]}}" >config.yaml; }

# Prints what became of the kernel of config.yaml, and fails if that is anything else.
outcome() {
    if tilegen verify --cpu config.yaml "$@" >verdict 2>&1; then
        grep -q '^ok' verdict && echo right
    elif grep 'static assertion failed: .* .* ' verdict; then
        echo asserted
    else
        # The planner may refuse the keys that go with the edit.
        grep '^config.yaml:.* error: ' verdict && echo refused
    fi || ! cat verdict
}

# constant STRUCT NAME: its value in emitted.cu.
constant() { sed -n "/^struct $1 {/{n;s/.* $2 = \([0-9]*\).*/\1/p;}" emitted.cu; }

# try NAME SED_SCRIPT KEYS: makes one edit in both of the ways that a user can.
try() {
    # In place, so that the catalog launches what the config says.
    mkdir -p edited
    sed "$2" emitted.cu >mine.cu
    sed -n '/^\/\/ ---- Configuration/,/^\/\/ ---- Arguments/{//!p;}' mine.cu >edited/shape.cuh.in
    config "$operation" "$kernel"
    expect "$kernel: $1, in place" 0 '' outcome --templates edited
    tail -n 1 output >>outcomes
    # As a source, with the keys that declare the edit.
    config "$operation" "{source: mine.cu, $3}"
    expect "$kernel: $1, as a source" 0 '' outcome
    tail -n 1 output >>outcomes
}

# reshape TILE_M TILE_N TILE_K WARP_M WARP_N
reshape() {
    try "Shape $1x$2x$3 and WarpShape $4x$5" \
        "/^struct Shape {/{n;s/kM = .*/kM = $1, kN = $2, kK = $3;/;}
         /^struct WarpShape {/{n;s/kM = .*/kM = $4, kN = $5;/;}" "tile: $1x$2x$3, warp: $4x$5"
}

# edit OPERATION KERNEL
edit() {
    operation=$1 kernel=$2
    config "$operation" "$kernel"
    rm -rf out
    expect "$kernel is generated" 0 '' tilegen generate config.yaml -o out
    cp out/kernels/*.cu emitted.cu
    stages=$(sed -n 's/^constexpr int kStages = \(.*\);/\1/p' emitted.cu)
    for count in 1 $((stages - 1)) $((stages + 1)); do
        try "kStages $count" "s/^\(constexpr int kStages =\).*/\1 $count;/" "stages: $count"
    done
    m=$(constant Shape kM) n=$(constant Shape kN) k=$(constant Shape kK)
    warp_m=$(constant WarpShape kM) warp_n=$(constant WarpShape kN)
    for halves in 4 1; do
        reshape $((m * halves / 2)) "$n" "$k" "$warp_m" "$warp_n"
        reshape "$m" $((n * halves / 2)) "$k" "$warp_m" "$warp_n"
        reshape "$m" "$n" $((k * halves / 2)) "$warp_m" "$warp_n"
        reshape $((m * halves / 2)) "$n" "$k" $((warp_m * halves / 2)) "$warp_n"
    done
    reshape "$m" "$n" "$k" $((warp_m * 2)) $((warp_n / 2))
}

nt='a: {type: bf16, layout: row}, b: {type: bf16, layout: col}'
tn='a: {type: f16, layout: col}, b: {type: f16, layout: row}, d: {layout: col}'
edit "$nt" '{tile: 128x32x64, stages: 3, cluster: 2x1}'
edit "$tn" '{tile: 128x32x32, stages: 3, split_k: 2}'
edit "$nt, inputs: {r: element}, epilogue: acc * acc2 + r" '{tile: 64x16x32, stages: 3, schedule: ping_pong}'
edit 'a: {type: e4m3, layout: row, scale: 1x128}, b: {type: e4m3, layout: col, scale: 128x128}' \
    '{tile: 64x48x128, stages: 3}'
edit "$nt" '{arch: sm_80, tile: 64x64x32, warp: 32x32, stages: 3, store: staged}'
edit "$tn" '{arch: sm_70, tile: 64x64x32, warp: 32x64}'
edit 'a: {type: f32, layout: row}, b: {type: f32, layout: row}' '{tile: 32x64x8, warp: 16x32}'

expect 'many edits give a right kernel' 0 '' test "$(grep -c right outcomes)" -ge 15
expect 'many others are stopped by a static_assert' 0 '' test "$(grep -c asserted outcomes)" -ge 15
sort outcomes | uniq -c
finish
