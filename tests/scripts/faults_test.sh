#!/bin/sh
# Plants one fault at a time in the templates, and expects the CPU model to catch it.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh

export CXX="sh $project/tests/scripts/model_once.sh $work ${CXX:-c++}"

# config NAME TYPE KERNEL [MORE KEYS]
config() { echo "operations: {op: {a: {type: $2, layout: row}, b: {type: $2, layout: col}, kernels: $3${4:+, $4}}}" >"$1.yaml"; }
config hopper bf16 '{tile: 64x160x32, stages: 2, cluster: 2x1}'
config holding bf16 '{tile: 64x256x64}' # sends panels of D during the next tile
config gather bf16 '{tile: 128x16x32, stages: 4, split_k: 3}'
config turns bf16 '{tile: 64x16x32, stages: 2, schedule: ping_pong, split_k: stream, repack: true}'
config simt f32 '{tile: 64x64x8, align: 4}'
config ampere bf16 '{arch: sm_80, tile: 64x64x32, stages: 3, store: staged}'
config volta f16 '{arch: sm_70, tile: 64x64x32}'
config tf32 tf32 '{arch: sm_80, tile: 32x32x16}'
config residual bf16 '{tile: 64x64x32, stages: 2}' 'd: {type: f32}, inputs: {bias: column, r: element}, epilogue: gelu_tanh(acc + bias) + r'
config gated bf16 '{tile: 64x16x32, stages: 2, split_k: 2, reduce: workspace}' 'epilogue: silu(acc) * acc2'
config bytes s8 '{arch: sm_80, tile: 32x32x64}' 'd: {type: s8}, inputs: {scale: {per: row, type: f32}}, epilogue: acc * scale'
expect 'the Hopper kernel is right as it is' 0 '' tilegen verify --cpu hopper.yaml
expect 'the SIMT kernel is right as it is' 0 '' tilegen verify --cpu simt.yaml
expect 'the mma.sync kernel is right as it is' 0 '' tilegen verify --cpu ampere.yaml

# plant NAME CONFIG TEMPLATE SED_SCRIPT REPORT
plant() {
    rm -rf planted
    mkdir -p "planted/$(dirname "$3")"
    sed "$4" "$project/templates/$3" >"planted/$3"
    cmp -s "$project/templates/$3" "planted/$3" && echo "$3 no longer has what \"$1\" replaces"
    expect "$1" 1 "^FAILED .*($5)" tilegen verify --cpu "$2.yaml" --templates planted
}
loop=mainloop/producer_consumer.cuh.in
ring=mainloop/multistage.cuh.in
stream=stream/global.cuh.in
panel=epilogue/panel.cuh.in
wrong='elements of D are wrong'

plant 'no wait for a full stage' hopper $loop '/mbarrier_wait(pipeline.full/d' 'no one has waited for'
plant 'no wait for an empty stage' hopper $loop '/On the first lap/{n;d;}' 'already has all its arrivals'
plant 'no wait before releasing a stage' hopper $loop '/wgmma_wait<1>/d' "$wrong"
plant 'no wait for the last products' hopper mma/wgmma.cuh.in '/void finish/{n;d;}' 'without waiting for its wgmma'
plant 'no wait before reusing a buffer of D' hopper $panel 's/wait_read<kBuffers - 1>/wait_read<kBuffers>/' "$wrong"
plant 'no wait for the last store' hopper $loop '/tma_store_wait_read<0>/d' 'still has to read'
plant 'no wait for the previous kernel' hopper $loop '/wait_for_previous_grid/d' 'previous kernel'
plant 'too short a wait for cp.async' ampere $ring '/^        ptx::cp_async_wait/s/- 2/- 1/' "$wrong"

plant 'no barrier after cp.async' ampere $ring '/^        __syncthreads/d' "$wrong"
plant 'no barrier before a slice leaves' ampere epilogue/staged.cuh.in '/slice is complete/d' "$wrong"
plant 'no barrier between stages' simt mainloop/double_buffer.cuh.in '/^        __syncthreads/d' "$wrong"
plant 'no barrier before a panel leaves' hopper $panel '/this panel is complete/d' "$wrong"
plant 'no barrier before a block exits' hopper $loop '/No block may leave/{n;N;d;}' 'has exited'

plant "the producer's phase flipped" hopper $loop 's/pipeline.phase ^ 1/pipeline.phase/' 'deadlock'
plant 'a phase that never flips' hopper mainloop/pipeline.cuh.in 's/, phase ^= 1//' 'has exited'
plant 'too few expected bytes' hopper $loop 's/global.bytes)/global.bytes - 32)/' 'deadlock'

plant 'a wrong swizzle in a panel of D' hopper $panel 's/plain >> 7/plain >> 8/' "$wrong"
plant 'a wrong swizzle in a descriptor' hopper stream/tma.cuh.in 's/return Operand::kDescriptor >> 32 << 32/return (Operand::kDescriptor ^ 1ull << 62) >> 32 << 32/' "$wrong"
plant 'a swizzle that leaves its line' volta layout/swizzled.cuh.in 's/return offset ^/return offset +/' "$wrong|past the end"
plant 'a wrong fragment order' ampere mma/mma_sync.cuh.in 's/ + r % 2 \* 8;/ + (r + 1) % 2 * 8;/' "$wrong"
plant 'tf32 truncated' tf32 stream/shared.cuh.in 's/ptx::widen_tf32//' "$wrong"
plant 'no rollback from the residue' volta $stream 's/, rollback();/;/' "$wrong|outside"

plant 'no bound on a store' hopper $panel '/if (d.contains/d' 'outside'
plant 'no bound along K' simt $stream 's/ || at.k >= valid_k ? 0 : kKMajor ? valid_k - at.k/ ? 0 : kKMajor ? 99/' "$wrong|outside"
plant 'no zero fill by cp.async' ampere $stream 's/(left < kElements ? left : kElements)/kElements/' "$wrong|outside"
plant 'a cp.async across the end of a matrix' ampere $stream 's/if (left > 0 &&/if (false \&\&/' 'outside its buffer'
plant 'no bound on a load whose result is unused' simt $stream 's/ && at.mn < valid_mn)$/)/' 'touches memory outside'
plant 'no check of alignment' simt epilogue/window.cuh.in 's/ && ld % Fragment::kRun == 0//' 'misaligned'

plant 'held panels lost when K is 0' holding $loop 's/work.extent_k == 0 || work.upcoming/work.upcoming/' "$wrong"
plant 'held panels lost when K is one step' holding $loop 's/if (k > 0 || last)/if (k > 0)/' "$wrong"
plant 'held panels misplaced in an unaligned D' holding $panel \
    's/held_tile = tile;/& held_tile.row += !maps.has_d \&\& turn > 4;/' "$wrong"

plant 'sums sent before the stages are free' gather split/cluster.cuh.in '/mbarrier_wait(pipeline.drained/d' "$wrong|has exited"
plant 'no wait for the sums of other splits' gather split/cluster.cuh.in '/mbarrier_wait_cluster/d' 'no one has waited for|has exited'
plant 'two splits sent to one place' gather split/cluster.cuh.in 's/(split - (split > owner))/0/' "$wrong"
plant 'a consumer that does not wait its turn' turns $loop 's/if (turn > 0 &&/if (false \&\&/' "$wrong|deadlock|arrivals"
plant 'runs that share a slot' turns split/workspace.cuh.in 's/tile \* schedule.spans_tiles/0/' "$wrong"
plant 'slots beyond the workspace' turns split/workspace.cuh.in 's/((run + tile/((run + 1 + tile/' 'outside'
plant 'a copy that reads past its line' turns stream/repack.cuh.in 's/ || place + 2 \* kElements > length//' 'outside'

epilogue=epilogue/fused.cuh.in
plant 'no barrier after a patch has arrived' residual $epilogue '/the patch has arrived/d' "$wrong"
plant 'no barrier before the next patch' residual $epilogue '/the buffers are free/d' "$wrong"
plant 'a bias from the wrong lane' residual epilogue/vectors.cuh.in 's/threadIdx.x % 4 \* 2)/threadIdx.x % 2 * 2)/' "$wrong"
plant 'a vector without its batch stride' bytes epilogue/expressions.cuh.in 's/ + tile.batch \* extra.stride//' "$wrong"
plant 'a constant that is off in its fifth digit' residual epilogue/activations_f32.cuh.in 's/2.302208198f/2.3023f/' "$wrong"
plant 'a byte that wraps' bytes epilogue/functions.cuh.in 's/ : x > kHigh ? kHigh//' "$wrong"
plant 'the same B twice' gated stream/tma.cuh.in '/twin.maps = /d' "$wrong"
plant "a split that loses its second product" gated split/workspace.cuh.in 's/acc2 += /acc2 = /' "$wrong"

# With the GPU's own judging cut out, only the host can see the fault.
if has_gpu; then
    config judged f64 '{tile: 32x32x8}' 'epilogue: tanh(acc)'
    mkdir -p blind/check blind/epilogue
    sed '/^  check_judge(job, report, &sample);/d' "$project/templates/check/reference.h" >blind/check/reference.h
    expect 'the GPU can be blinded' 1 '' cmp -s "$project/templates/check/reference.h" blind/check/reference.h
    expect 'the host passes a right kernel' 0 '^ok' tilegen verify judged.yaml --templates blind
    sed 's/::tanh(x)/::tanh(x) * 1.000001/' "$project/templates/epilogue/activations_f64.cuh.in" >blind/epilogue/activations_f64.cuh.in
    expect 'the host fails a wrong one' 1 "^FAILED .*$wrong" tilegen verify judged.yaml --templates blind
else
    skip "the host's check of a GPU's results: there is no GPU"
fi
finish
