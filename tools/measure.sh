#!/bin/sh
# Measures what needs no GPU: generating, refusing oversized input, the CPU model, and nvcc's time.
# Run it from the project's root after `make`, on an idle machine. It needs GNU time.
set -eu
tilegen=$PWD/build/tilegen
nvcc=$(sh tools/setup.sh cuda-home)/bin/nvcc
# shellcheck source=tools/large_configs.sh
. tools/large_configs.sh
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# measure NAME COMMAND...: the run with the median wall time of five, each in an empty out/.
measure() {
    name=$1
    shift
    for _ in 1 2 3 4 5; do
        rm -rf out
        /usr/bin/time -q -o times -f '%e %U %S %M %x' "$@" >/dev/null 2>&1 || true
        cat times
    done | sort -n | sed -n 3p |
        awk -v name="$name" '{ printf "%-44s %6.2f s %6.2f s CPU %5.0f MB  status %d\n", name, $1, $2 + $3, $4 / 1024, $5 }'
}

repeat() { yes -- "$1" | head -n "$2" | tr -d '\n'; }
matrices='a: {type: bf16, layout: row}, b: {type: bf16, layout: col}'

# 100 kernels an operation.
sweep() {
    echo 'operations:'
    for i in $(seq "$1"); do
        echo "  op$i: {$matrices, kernels: [{sweep: {cluster: [1x1, 2x1], stages: [3, 4],"
        echo "    tile: [$(seq -s , -f '128x%gx64' 64 8 256)]}}]}"
    done
}
sweep 1 >hundred.yaml
sweep 10 >thousand.yaml
measure 'generate 100 kernels' "$tilegen" generate hundred.yaml
measure 'generate 1000 kernels' "$tilegen" generate thousand.yaml

for count in 250 500 1000; do
    named_inputs $count >inputs.yaml
    measure "generate $count operations of 8 named inputs" "$tilegen" generate inputs.yaml
done

{
    echo 'x-0: &a0 [x]'
    for i in $(seq 30); do echo "x-$i: &a$i [$(repeat "*a$((i - 1)), " 10)]"; done
} >bomb.yaml
repeat '[' 100000 >deep.yaml
echo "operations: {op: {$matrices, kernels: [{sweep: {tile: [$(repeat '64x64x64, ' 1000)],
  stages: [$(repeat '2, ' 1000)], align: [$(repeat '8, ' 1000)]}}]}}" >billion.yaml
measure 'refuse an alias bomb' "$tilegen" check bomb.yaml
measure 'refuse 100000 levels of nesting' "$tilegen" check deep.yaml
measure 'refuse a sweep of a billion points' "$tilegen" check billion.yaml

echo "operations: {op: {$matrices, kernels: [{tile: 128x256x64, cluster: 2x1}]}}" >one.yaml
measure 'verify --cpu, 128x256x64 at 200x136x200' "$tilegen" verify --cpu one.yaml --size 200x136x200

"$tilegen" generate one.yaml -o one >/dev/null
echo 'extern "C" __global__ void empty() {}' >empty.cu
set -- "$nvcc" -std=c++17 -gencode=arch=compute_90a,code=sm_90a -c -o kernel.o
# The two files alternate, because a shared machine's speed drifts.
for _ in 1 2 3 4 5 6 7; do
    for file in empty.cu one/kernels/*.cu; do
        /usr/bin/time -q -a -o turns -f '%U %S' "$@" "$file"
    done
done
awk '{ sum[NR % 2] += $1 + $2 }
     END { printf "nvcc: %.2f s CPU for wgmma 128x256x64, %.2f s for an empty kernel, %.2f times\n",
                  sum[0] / 7, sum[1] / 7, sum[0] / sum[1] }' turns
