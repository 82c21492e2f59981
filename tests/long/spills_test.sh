#!/bin/sh
# The default kernels that come nearest to spilling registers do not spill. Needs CUDA_HOME.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh

# no_spills KERNEL...: prints what ptxas says of each kernel that spills or does not compile.
no_spills() {
    [ $# -gt 0 ] || return 1
    # shellcheck disable=SC2016 # the inner shell expands them
    printf '%s\n' "$@" | xargs -P "$(nproc)" -n 1 sh -c '
        "$CUDA_HOME/bin/nvcc" -std=c++17 "$(sed -n "s|^// Compile with: .* ||p" "$1")" -cubin "$1" \
            -Xptxas=--warn-on-spills,--warning-as-error -o "$1.cubin"' sh
}

tilegen generate "$project/tests/long/spills.yaml" -o fused >/dev/null
# shellcheck disable=SC2046 # the names have no spaces
expect 'large Hopper tiles with fused epilogues' 0 '' \
    no_spills $(grep -lE 'kDeferred =|holds 1[6-9][0-9] accumulators' fused/kernels/*.cu)

# try ARCH TYPE A_LAYOUT B_LAYOUT
try() {
    if ! "$CUDA_HOME/bin/nvcc" --list-gpu-code | grep -qx "$1"; then
        skip "$2 on $1: this toolkit does not know it"
        return
    fi
    echo "{arch: $1, operations: {op: {a: {type: $2, layout: $3}, b: {type: $2, layout: $4},
          d: {layout: row}}}}" >plain.yaml
    rm -rf plain
    tilegen generate plain.yaml -o plain >/dev/null
    expect "$2 $3 $4 on $1" 0 '' no_spills plain/kernels/*.cu
}
# try_weights ARCH KEYS_OF_B KEYS_OF_THE_OPERATION
try_weights() {
    echo "{arch: $1, operations: {op: {a: {type: bf16, layout: row}, b: {$2}, $3}}}" >narrow.yaml
    rm -rf narrow
    tilegen generate narrow.yaml -o narrow >/dev/null
    expect "{$2} $3 on $1" 0 '' no_spills narrow/kernels/*.cu
}
try_weights sm_90a 'format: mxfp4' 'epilogue: silu(acc) * acc2'
try_weights sm_90a 'type: s8, layout: col' ''
try_weights sm_86 'format: awq' ''
try_weights sm_90a 'format: gptq, symmetric: true' 'groups: m, gather: true'
try_weights sm_90a 'format: mxfp4' 'groups: m, gather: true, epilogue: silu(acc) * acc2'
try_weights sm_90a 'format: pack_quantized' 'epilogue: silu(acc) * acc2'
try sm_80 bf16 row row
try sm_100 e4m3 row col
try sm_120 s8 col row
finish
