#!/bin/sh
# Plants one fault at a time in the templates, and expects the CPU model to catch it.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh

export CXX="sh $project/tests/scripts/model_once.sh $work ${CXX:-c++}"

# config NAME TYPE KERNEL [MORE KEYS]
config() { echo "operations: {op: {a: {type: $2, layout: row}, b: {type: $2, layout: col}, kernels: $3${4:+, $4}}}" >"$1.yaml"; }
config hopper bf16 '{tile: 64x160x32, stages: 2, cluster: 2x1}'
config deferring bf16 '{tile: 64x256x64}' # sends subtiles of D during the next tile
config gather bf16 '{tile: 128x16x32, stages: 4, split_k: 3}'
config turns bf16 '{tile: 64x16x32, stages: 2, schedule: ping_pong, split_k: stream, repack: true}'
config simt f32 '{tile: 64x64x8, align: 4}'
config ampere bf16 '{arch: sm_80, tile: 64x64x32, stages: 3, store: staged}'
config volta f16 '{arch: sm_70, tile: 64x64x32}'
config tf32 tf32 '{arch: sm_80, tile: 32x32x16}'
config parts f32 '{tile: 64x16x32, stages: 2}' 'math: tf32x3'
config residual bf16 '{tile: 64x64x32, stages: 2}' 'd: {type: f32}, inputs: {bias: column, r: element}, epilogue: gelu_tanh(acc + bias) + r'
config gated bf16 '{tile: 64x16x32, stages: 2, split_k: 2, reduce: workspace}' 'epilogue: silu(acc) * acc2'
config bytes s8 '{arch: sm_80, tile: 32x32x64}' 'd: {type: s8}, inputs: {scale: {per: row, type: f32}}, epilogue: acc * scale'
echo 'operations: {op: {a: {type: bf16, layout: row}, b: {type: bf16, layout: col, constant: true},
      kernels: {tile: 64x16x32, stages: 2, repack: true}}}' >constant.yaml
# scaled NAME KEYS_OF_A KERNEL
scaled() {
    echo "operations: {op: {a: {type: e4m3, layout: row, $2},
          b: {type: e4m3, layout: col, scale: 128x128}, kernels: $3}}" >"$1.yaml"
}
config quantized bf16 '{tile: 16x128x32, stages: 2, split_k: stream}' 'd: {type: e4m3, scale: 1x128}'
scaled blocks 'scale: 1x128' '{tile: 64x48x256, stages: 2, split_k: stream}'
scaled warps 'scale: 1x128, from: bf16' '{arch: sm_89, tile: 32x48x64, warp: 16x48}'
# narrow NAME KEYS_OF_B KERNEL
narrow() { echo "operations: {op: {a: {type: bf16, layout: row}, b: {$2}, kernels: $3}}" >"$1.yaml"; }
narrow gptq 'format: gptq, group: 64, act_order: true' '{tile: 16x64x128, stages: 2}'
narrow awq 'format: awq, group: 32' '{arch: sm_80, tile: 16x32x64, stages: 3, split_k: 2}'
narrow sums 'format: pack_quantized' '{tile: 8x64x256, stages: 2}'
narrow mxfp4 'format: mxfp4' '{tile: 8x64x64, stages: 2}'
narrow plain 'type: s8, layout: col' '{tile: 8x64x64, stages: 2}'
config experts bf16 '{tile: 64x64x32, stages: 2}' 'groups: m'
config deferring_experts bf16 '{tile: 64x256x64}' 'groups: m'
config two_warpgroups bf16 '{tile: 128x32x32, stages: 2}' 'groups: m'
scaled two_passes 'scale: 1x128' '{tile: 128x32x128, warp: 128x32, stages: 2}, groups: m'
config routed bf16 '{tile: 16x64x64, stages: 2}' 'gather: true, scatter: true'
config routed_warps bf16 '{arch: sm_80, tile: 32x32x32, stages: 3}' 'gather: true'
scaled routed_scales 'scale: 1x128' '{tile: 16x64x128, stages: 2}, gather: true'
# gradient NAME KERNEL
gradient() {
    echo "operations: {op: {a: {type: bf16, layout: col}, b: {type: bf16, layout: row},
          d: {layout: row}, groups: k, kernels: $2}}" >"$1.yaml"
}
gradient gradient '{tile: 64x256x64}'
gradient gradient_turns '{tile: 64x32x16, stages: 3, schedule: ping_pong}'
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
producer=mainloop/producer.cuh.in
consumer=mainloop/consumer_cooperative.cuh.in
pipeline=mainloop/pipeline.cuh.in
ring=mainloop/multistage.cuh.in
stream=stream/global.cuh.in
async=stream/global_cp_async.cuh.in
send=epilogue/subtile_send.cuh.in
wrong='elements of D are wrong'

plant 'no wait for a full stage' hopper mainloop/k_loop.cuh.in '/pipeline.await_full/d' 'no one has waited for'
plant 'no wait for an empty stage' hopper $producer '/^      pipeline.await_empty/d' 'already has all its arrivals'
plant 'no wait before releasing a stage' hopper mma/wgmma.cuh.in '/wgmma_wait<1>/d' "$wrong"
plant 'no wait for the last products' hopper mma/wgmma.cuh.in '/void finish/{n;d;}' 'without waiting for its wgmma'
plant 'no wait before reusing a buffer of D' hopper $send 's/kPerGroup - 1>/kPerGroup>/' "$wrong"
plant 'no wait for the last store' hopper $consumer '/tma_store_wait_read<0>/d' 'still has to read'
plant 'no wait for the previous kernel' hopper $producer '/if (!waited)/{N;d;}' 'previous kernel'
plant 'too short a wait for cp.async' ampere $ring '/^        ptx::cp_async_wait/s/- 2/- 1/' "$wrong"

plant 'no barrier after cp.async' ampere $ring '/^        __syncthreads/d' "$wrong"
plant "no barrier before a warp's lines leave" ampere epilogue/staged.cuh.in '/subtile is complete/d' "$wrong"
plant 'no barrier between stages' simt mainloop/double_buffer.cuh.in '/^    __syncthreads/d' "$wrong"
plant 'no barrier before a subtile leaves' hopper $send '/this subtile is complete/d' "$wrong"
plant 'an early load of a repacked B' constant mainloop/early_loader.cuh.in 's/? kStages - 1 : 0/? kStages - 1 : 1/' 'previous kernel'
plant 'no barrier before a block exits' hopper mainloop/drain.cuh.in '/No block may leave/{n;N;d;}' 'has exited'

plant "the producer's phase flipped" hopper $pipeline 's/phase ^ 1/phase/' 'deadlock'
plant 'a phase that never flips' hopper $pipeline '/phase ^= 1;/d' 'has exited'
plant 'too few expected bytes' hopper $producer 's/global.bytes)/global.bytes - 32)/' 'deadlock'

plant 'a wrong swizzle in a subtile of D' hopper epilogue/subtile.cuh.in 's/plain >> 7/plain >> 8/' "$wrong"
plant 'a wrong swizzle in a descriptor' hopper stream/tma_operands.cuh.in 's/(kMode << 30)/((kMode ^ 1) << 30)/' "$wrong"
plant 'a swizzle that leaves its line' volta layout/swizzled.cuh.in 's/return offset ^/return offset +/' "$wrong|past the end"
plant 'a wrong fragment order' ampere mma/mma_sync.cuh.in 's/ + r % 2 \* 8;/ + (r + 1) % 2 * 8;/' "$wrong"
plant 'tf32 truncated' tf32 stream/shared.cuh.in 's/ptx::widen_tf32//' "$wrong"
plant 'plain tf32 in place of tf32x3' parts mma/wgmma_parts.cuh.in 's/is_finite ? low : 0/0/' "$wrong"
plant 'a dropped product of tf32x3' parts mma/wgmma_parts.cuh.in '/low, high, true/d' "$wrong"
plant 'no rollback from the residue' volta stream/global_pair.cuh.in '/^    rollback();/d' "$wrong|outside"

plant 'no bound on a store' hopper $send '/if (d.contains/d' 'outside'
plant 'no bound along K' simt $stream 's/ || at.k >= valid_k//; s/kKMajor ? valid_k - at.k/kKMajor ? 99/' "$wrong|outside"
plant 'no zero fill by cp.async' ampere $async 's/(left < kElements ? left : kElements)/kElements/' "$wrong|outside"
plant 'a cp.async across the end of a matrix' ampere $async 's/if (left > 0 &&/if (false \&\&/' 'outside its buffer'
plant 'no bound on a load whose result is unused' simt $stream '/bool is_wanted/s/at.mn < valid_mn/true/' 'touches memory outside'
plant 'no check of alignment' simt epilogue/window.cuh.in 's/ld % OutputMap::kVector == 0/true/' 'misaligned'

plant 'deferred subtiles lost when K is 0' deferring $consumer 's/work.extent_k == 0 || work.upcoming/work.upcoming/' "$wrong"
plant 'deferred subtiles lost when K is one k-tile' deferring $consumer 's/if (k > 0 || last)/if (k > 0)/' "$wrong"
plant 'deferred subtiles misplaced in an unaligned D' deferring epilogue/subtile_loop.cuh.in \
    's/deferred_tile = tile;/& deferred_tile.row += !maps.has_d \&\& sent > 4;/' "$wrong"

plant 'sums sent before the stages are free' gather split/cluster.cuh.in '/mbarrier_wait(pipeline.drained/d' "$wrong|has exited"
plant 'no wait for the sums of other splits' gather split/cluster.cuh.in '/mbarrier_wait_cluster/d' 'no one has waited for|has exited'
plant 'two splits sent to one place' gather split/cluster.cuh.in 's/split - (split > owner)/0/' "$wrong"
plant 'a consumer that does not wait its turn' turns mainloop/consumer_ping_pong.cuh.in \
    's/if (turn > 0 &&/if (false \&\&/' "$wrong|deadlock|arrivals"
plant 'splits that share a buffer' turns split/workspace.cuh.in 's/tile \* schedule.spans_tiles/0/' "$wrong"
plant 'buffers beyond the workspace' turns split/workspace.cuh.in 's/split + tile \*/split + 1 + tile */' 'outside'
plant 'a copy that reads past its line' turns stream/repack_straight.cuh.in 's/ || position + 2 \* kElements > x.length//' 'outside'

loader=mainloop/scale_loader.cuh.in
helpers=mainloop/helpers.cuh.in
plant 'scales written into a stage that is in use' blocks $helpers '/pipeline.await_empty/d' "$wrong|arrivals|deadlock"
plant 'a stage that is full before its scales are' blocks $helpers '/__syncwarp/d' "$wrong"
plant "a split with the first split's scales" blocks $helpers 's/k_block = (.*)/k_block = k/' "$wrong"
plant 'a scale past the last block' blocks $loader 's/k_block < k_blocks/true/' "$wrong|outside"
plant 'one scale for a tile that spans two blocks' blocks mma/wgmma_scales.cuh.in 's/= first\[j\]/= first[0]/' "$wrong"
plant 'the residue with the scales of the first block' warps mma/scaled.cuh.in 's/? full_k_tiles :/? 0 :/' "$wrong"
plant 'lanes that disagree on a computed scale' warps stream/repack_quantizing.cuh.in \
    's/<kLanes - 1>/<1>/' "$wrong"
results=epilogue/scale_results.cuh.in
plant 'a scale of D from what lies outside it' quantized $results 's/(position) < length)/(position) < 999)/' 'd_scale are wrong'
plant "a scale of D from one warp's part" quantized $results '/^    join_warps/d' 'are wrong'
plant 'no barrier before the magnitudes are read' quantized $results '/has written its magnitudes/d' 'are wrong'
plant 'a scale of D that is too large' quantized epilogue/block_scale.cuh.in 's|/ kLargestCode|/ 400|' 'd_scale are wrong'
plant 'a scale of D that is too small' quantized epilogue/block_scale.cuh.in 's|/ kLargestCode|/ 460|' 'are wrong'

pack=narrow/pack.cuh.in
plant "GPTQ's zero points taken as they are stored" gptq $pack 's/ + kStoredOffset;/;/' "$wrong"
plant "AWQ's columns in plain order" awq $pack 's|(neighbour / 2 + neighbour % 2 \* kFields / 2)|neighbour|' "$wrong"
plant 'a scale past the last group' mxfp4 $pack 's/ && group < groups()//' "$wrong|outside"
plant 'a code past the last row' sums $pack 's/if (row < n && position < k)/if (position < k)/' 'outside'
plant 'activations left in their own order' gptq narrow/repack_reordering.cuh.in \
    's/k = order\[position + e\]/k = position + e/' "$wrong"
plant 'a scale without its last three bits' gptq narrow/group_scales.cuh.in 's/multiply_pairs(pair, low)/0/' "$wrong"
plant "a row with another's zero point" awq narrow/packed_slab.cuh.in 's/0x5151 : 0x5050/0x5050 : 0x5050/' "$wrong"
plant 'a slab past the end of K' sums narrow/packing.cuh.in 's|k / kSlabK < slabs|true|' "$wrong|outside"
plant 'a strip past the last row' awq narrow/thread_stream.cuh.in 's/in_tile && within < strips.*}/in_tile}/' 'outside'
plant 'a split that starts with the first slab' awq narrow/thread_stream.cuh.in 's/first_k(int(first_k))/first_k(0)/' "$wrong"
plant "sums with another group's scale" sums narrow/wgmma_sums.cuh.in 's|\[first / Packing::kSlabK\]|[0]|' "$wrong"
plant 'fragments overwritten while wgmma reads them' sums narrow/wgmma_sums.cuh.in 's/wgmma_wait<1>/wgmma_wait<2>/' "$wrong|register"
plant 'signed bytes taken as unsigned' plain narrow/plain_slab.cuh.in 's/ ^ 0x00800080//' "$wrong"

groups=routing/groups.cuh.in
grouped=routing/consumer_cooperative.cuh.in
gather=routing/warp_gather.cuh.in
plant 'ends that may go backwards' experts $groups 's/return x > y ? x : y;/return y;/' "$wrong|outside|divides by zero"
plant 'ends beyond the problem' experts $groups 's/given > size ? size : given/given/' "$wrong|outside"
plant 'the tiles of 32 groups forgotten' experts $groups '/earlier_tiles = ptx/d' "$wrong"
plant 'a store by TMA across the end of a group' experts $send 's/is_inside && //' "$wrong|outside"
plant "a buffer reused before TMA has read it" deferring_experts $send '/counts one group of stores/{n;N;d;}' "$wrong"
plant "the last tile's deferred subtiles lost" deferring_experts $grouped '/^  output.flush/d' "$wrong"
plant 'deferred subtiles lost to an empty group' gradient $grouped '/^      output.flush(true)/d' "$wrong"
plant "the next group's K in a sum" gradient mainloop/k_loop.cuh.in 's/clear_tail(stage, extent_k - k)/clear_tail(stage, Shape::kK)/' "$wrong"
plant 'no barrier after the zeros' gradient routing/clear_tail.cuh.in '/named_barrier_sync/d' "$wrong"
plant 'an empty group that keeps its turn' gradient_turns mainloop/consumer_ping_pong.cuh.in 's/extent_k == 0) {/extent_k < 0) {/' 'deadlock'
plant 'a stage that is full before its gathered rows are' routed $helpers '/cp_async_hold/d' "$wrong"
plant 'a warpgroup left out that has one row' two_warpgroups $grouped 's/> Mma::warpgroup_row(warp)/& + 1/' "$wrong"
plant 'an idle warpgroup that keeps its stages' two_warpgroups $grouped '/pipeline.release/d' 'deadlock'
plant 'a pass left out that has one row' two_passes mma/wgmma.cuh.in 's/>= valid_rows/>= valid_rows - 1/' "$wrong"
plant 'a stray index that is followed' routed $gather 's/if (has_strays || /if (/' "$wrong|outside"
plant 'a gathered row without its swizzle' routed $gather 's|(plain ^ (plain / 128 % kLineChunks \* 16))|plain|' "$wrong"
plant 'no zeros for a stray index' routed_warps routing/thread_gather.cuh.in 's/fill(stage \* kStageBytes, load, 0)//' "$wrong"
plant "the scale of a stray index" routed_scales stream/scale_source.cuh.in 's/< row_count ?/< ~0u ?/' "$wrong|outside"
plant 'a store at a stray index' routed routing/scattered_window.cuh.in 's/ && unsigned(rows.line.) < row_count//' 'outside'

epilogue=epilogue/fused.cuh.in
plant 'no barrier after a subtile has arrived' residual $epilogue '/the subtile has arrived/d' "$wrong"
plant 'no barrier before the next subtile' residual $epilogue '/the buffers are free/d' "$wrong"
plant 'a bias from the wrong lane' residual epilogue/vectors.cuh.in 's/threadIdx.x % 4 \* 2)/threadIdx.x % 2 * 2)/' "$wrong"
plant 'a vector without its batch stride' bytes epilogue/expressions.cuh.in 's/ + tile.batch \* tensor.stride//' "$wrong"
plant 'a constant that is off in its fifth digit' residual epilogue/activations_f32.cuh.in 's/2.302208198f/2.3023f/' "$wrong"
plant 'a byte that wraps' bytes epilogue/functions.cuh.in 's/ : x > kHigh ? kHigh//' "$wrong"
plant 'the same B twice' gated stream/tma.cuh.in 's/{maps.[$]{x.member},/{maps.$''{x.first},/' "$wrong"
plant "a split that loses its second product" gated split/reduce.cuh.in 's/acc2 += /acc2 = /' "$wrong"

reducer=reduction/reducer.cuh.in
join=reduction/join.cuh.in
reduced='of (lse|sum|top) are wrong'
outputs='outputs: {lse: {value: acc, reduce: logsumexp, per: row}, sum: {value: acc + 1, reduce: sum, per: column},
         top: {value: -1 - abs(acc), reduce: max, per: scalar}}'
config reduced bf16 '{tile: 64x24x32, stages: 2}' "d: none, $outputs"
config reduced_experts bf16 '{tile: 64x24x32, stages: 2}' "groups: m, $outputs"
plant 'rows outside D in a sum' reduced $reducer 's/Mma::row(i) >= rows/Mma::row(i) > rows/' "$reduced"
plant 'columns outside D in a log-sum-exp' reduced $reducer 's/Mma::column(j) >= columns/Mma::column(j) > columns/' "$reduced"
plant 'a partial result from outside D' reduced $reducer 's|row / kM \* kM >= tile.valid_rows(problem)|false|' "$reduced|outside"
plant 'a lane that keeps the wrong half' reduced $reducer 's/first + is_upper \* kPassed/first/' "$reduced"
plant 'a maximum that starts from 0' reduced reduction/joins.cuh.in 's/return [$]{x.identity};/return 0;/' "$reduced"
plant 'a log-sum-exp that forgets its shift' reduced reduction/joins.cuh.in 's/return shift + fn/return fn/' "$reduced"
plant 'no barrier before slices are joined' reduced $join '/__syncthreads/d' "$reduced"
plant "a group's sum from the first group's rows" reduced_experts $join '/^    first += start/d' "$reduced"

# With the GPU's own judging cut out, only the host can see the fault.
if has_gpu; then
    config judged f64 '{tile: 32x32x8}' 'epilogue: tanh(acc)'
    mkdir -p blind/reference blind/epilogue
    sed '/^  check_judge(job, report, &sample);/d' "$project/reference/reference.h" >blind/reference/reference.h
    expect 'the GPU can be blinded' 1 '' cmp -s "$project/reference/reference.h" blind/reference/reference.h
    expect 'the host passes a right kernel' 0 '^ok' tilegen verify judged.yaml --templates blind
    sed 's/::tanh(x)/::tanh(x) * 1.000001/' "$project/templates/epilogue/activations_f64.cuh.in" >blind/epilogue/activations_f64.cuh.in
    expect 'the host fails a wrong one' 1 "^FAILED .*$wrong" tilegen verify judged.yaml --templates blind
else
    skip "the host's check of a GPU's results: there is no GPU"
fi
finish
