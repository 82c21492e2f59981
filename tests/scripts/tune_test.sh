#!/bin/sh
# `tune` and `merge`. Without a GPU, this tests only their errors and the files that they write.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh

cat >'my net.yaml' <<'YAML'
operations:
  up:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    sizes: [1-16x512x1024, 200x264x136]
    kernels: [{sweep: {tile: [64x64x64, 64x32x64]}}]
YAML
config='my net.yaml'
# with_table FILE CARD SIZE TILE
with_table() { { echo 'name: my_net' && cat "$config" && echo "    tuned: {$2: {$3: {kernel: {tile: $4}}}}"; } >"$1"; }
with_table one.yaml 'First card' 8x8x8 64x8x16
with_table two.yaml 'Second card' 8x8x8 64x16x16
with_table again.yaml 'First card' 8x8x8 64x24x16
sed 's/bf16/f16/' two.yaml >other.yaml

expect 'tune needs an output' 2 'needs -o' tilegen tune "$config"
expect 'a bad budget' 2 'number of seconds' tilegen tune "$config" -o out.yaml --budget soon
for shard in 0/2 3/2 1 1/2x; do
    expect "shard $shard" 2 'I from 1 to N' tilegen tune "$config" -o out.yaml --shard $shard
done
grep -v sizes "$config" >no_sizes.yaml
expect 'nothing to tune' 2 'nothing to tune' tilegen tune no_sizes.yaml -o out.yaml
expect "tune will not write over a user's config" 1 'would be lost' tilegen tune "$config" -o "$config"
expect 'tune without a GPU' 3 'GPU' env CUDA_VISIBLE_DEVICES= "$program" tune "$config" -o out.yaml
expect 'and it writes nothing' 1 '' test -e out.yaml

expect 'merge needs configs' 2 'takes the configs' tilegen merge -o all.yaml
expect "merge keeps each card's table" 0 '2 tuned sizes' tilegen merge "$config" one.yaml two.yaml -o all.yaml
expect 'the result keeps its name, whatever its file' 0 '^my_net_up_.*_64x16x16_' tilegen check all.yaml
expect 'a sweep gives way to the defaults' 0 '' grep -qx '      - default' all.yaml
expect 'a later entry replaces an earlier one' 0 '2 tuned sizes' tilegen merge again.yaml -o all.yaml
expect 'and only that one' 0 '^2$' grep -cE '64x24x16|64x16x16' all.yaml
cp all.yaml before.yaml
expect 'merge refuses other operations' 1 'other.yaml has another name, other operations' tilegen merge one.yaml other.yaml -o all.yaml
expect 'or an output that was tuned for others' 1 'all.yaml was tuned for' tilegen merge other.yaml -o all.yaml
expect 'merge reports a bad config' 1 'absent.yaml: error' tilegen merge one.yaml absent.yaml -o all.yaml
expect 'and leaves the output whole' 0 '' cmp all.yaml before.yaml
expect 'an output that cannot be written' 1 'cannot write' tilegen merge one.yaml -o nowhere/all.yaml
{ cat "$config" && echo '    backward: {grad_b: {tuned: {Card: {8x8x8: {kernel: {tile: 64x48x16}}}}}}'; } >steps.yaml
expect "merge keeps the table of a step of backward" 0 '1 tuned size' tilegen merge steps.yaml -o all_steps.yaml
expect 'under that step' 0 '^steps_up_grad_b_.*_64x48x16_' tilegen check all_steps.yaml

if ! nvidia-smi -L 2>/dev/null | grep -q 'H[12]00'; then
    skip 'tuning: it needs a Hopper GPU'
    finish
    exit
fi
expect 'a shard tunes its sizes' 0 '^up +200x264x136 .* us' tilegen tune "$config" -o all.yaml --shard 2/2 --budget 8
expect 'a budget that is too short leaves the rest' 0 'time ran out with 1 size left' tilegen tune "$config" -o all.yaml --budget 1

# Plants a wrong result, a fault and a hang in three of the config's own kernels. Every candidate that
# tune adds repacks, so testing `repacks` spares those.
mkdir -p planted/mma
{
    # shellcheck disable=SC2016 # these are the template's directives
    printf '%s\n' '$if repacks' '#define PLANTED(width) false' '$else' '#define PLANTED(width) (Shape::kN == width)' '$end'
    sed 's/^    ptx::wgmma_wait<0>();/& if (PLANTED(16)) __trap(); if (PLANTED(24)) for (;;) __nanosleep(1000);/
         s/DEVICE Accumulator at(int i, int j) const { return/& PLANTED(8) +/' "$project/templates/mma/wgmma.cuh.in"
} >planted/mma/wgmma.cuh.in
sed 's/sweep: .*/sweep: {tile: [64x8x256, 64x16x256, 64x24x256, 64x32x256], split_k: auto}}]/' "$config" >faulty.yaml
echo 'name: my_net' >>faulty.yaml
expect 'tuning resumes, and survives bad candidates' 0 '1 size to tune, and 1 already' \
    tilegen tune faulty.yaml -o all.yaml --templates planted
cp output tuning
for fault in 'x8x.*elements of D are wrong' 'x16x.*the kernel failed' 'x24x.*it hangs'; do
    expect "it reports /$fault/" 0 '' grep -Eq "$fault" tuning
done
expect 'the fault and the hang cost one new process each' 0 '^3$' grep -c '^compiled \([0-9]*\) of \1 files' tuning
expect 'a kernel wins' 0 '^up +1-16x512x1024 .* us' cat tuning
expect 'and it is none that was left out' 1 '' grep -q "$(grep '^up ' tuning | grep -o 'my_net_up_[a-z0-9_]*') is left out" tuning
expect "other cards' entries stay" 0 '^4$' grep -c 'kernel:' all.yaml
expect 'the tuned config is right' 0 ' 0 failed' tilegen verify all.yaml --size 9x512x1024 --size 200x264x136
finish
