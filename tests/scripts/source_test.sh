#!/bin/sh
# An edited kernel as an entry's `source`: generated, verified, compiled and merged. Needs CUDA_HOME.
# tests/config/source_test.c has the errors of reading one.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
unset MAKEFLAGS MAKELEVEL
export CXX="sh $project/tests/scripts/model_once.sh $work ${CXX:-c++}"

# config KERNELS
config() { echo "operations: {op: {a: {type: bf16, layout: row}, b: {type: bf16, layout: col}, kernels: [$1]}}" >net.yaml; }
# edit SED_SCRIPT: makes the user's file from the emitted one.
edit() {
    sed "$1" emitted.cu >"$mine"
    expect "the edit $1 applies" 1 '' cmp -s emitted.cu "$mine"
}
verify() { tilegen verify --cpu net.yaml --size 136x72x200; }
keys='{tile: 64x64x32, stages: 3, cluster: 2x1}'
config "$keys"
tilegen generate net.yaml -o out >/dev/null
in_place=$(echo out/kernels/*.cu)
cp "$in_place" emitted.cu

echo '// edited in place' >>"$in_place"
config "{source: $in_place}, $keys"
expect 'generate will not write a kernel over a source' 1 'move or rename the source' tilegen generate net.yaml -o out
config "{source: $in_place}"
expect 'nor remove one that it generated' 0 ' 0 removed' tilegen generate net.yaml -o "$work/out"
expect 'so the edit is still there' 0 'edited in place' cat "$in_place"
expect 'and in the copy that is built' 0 'edited in place' cat out/kernels/*_edited_*.cu
rm "$in_place"

# shellcheck disable=SC2016 # the $ is part of the name
mine='my "fast" $HOME #1\.cu'
source="source: '$mine'"
edit 's/^namespace kernel_.*/& struct Mine {};/'
config "{$source}, $keys"
expect 'a harmless edit is right, beside its original' 0 '^2 passed, 0 failed' verify
expect 'check names the file' 0 '^  source: my "fast"' tilegen check net.yaml
expect 'explain names the file' 0 '^  source  *my "fast"' tilegen explain net.yaml
tilegen generate net.yaml -o out --python >/dev/null
expect 'both build into one library' 0 'LINK libnet.so' make -C out
cp output build.log
expect 'with no warning' 1 '' grep -i warning build.log

mkdir tuned
expect 'merge writes to another folder' 0 '' tilegen merge net.yaml -o tuned/net.yaml
expect 'and takes up what it wrote' 0 '' tilegen merge net.yaml -o tuned/net.yaml
expect 'where the source is still found' 0 '^  source: \.\./my "fast"' tilegen check tuned/net.yaml

config "{$source}"
compile_in_library() { "$project/build/tests/library" cache "$(cat net.yaml)"; }
expect 'libtilegen compiles it' 0 '' compile_in_library
edit 's/^namespace kernel_.*/& static_assert(false, "edited");/'
line=$(grep -n '"edited"' "$mine" | head -n 1 | cut -d: -f1)
expect "and not from its cache after an edit; errors have the file's own name and lines" 1 \
    "my \"fast\" .*cu\\($line\\).*edited" compile_in_library

edit 's/\(problem\|p\)\.alpha/(\1.alpha + 1)/'
expect 'a fault fails verify' 1 '^FAILED .*_edited_.*wrong' verify

edit 's/kStages = 3;/kStages = 4;/'
config "{$source, stages: 4}"
expect 'a stage more, which the entry declares, is right' 0 '^1 passed, 0 failed' verify

# mismatch NAME ENTRY_KEYS MESSAGE: the entry claims what the file does not have.
mismatch() {
    config "{$source, $2}"
    expect "$1" 1 "my .*fast.*cu: $3" compile_in_library
}
cp emitted.cu "$mine"
mismatch 'other stages' 'stages: 2' 'kStages is not 2; set .stages.'
mismatch 'another tile' 'tile: 64x64x64' 'Shape is not 64x64x64; set .tile.'
mismatch 'other warps' 'warp: 64x32' 'kThreads is not 384; set .tile. and .warp.'
mismatch 'no cluster' 'cluster: 1x1' 'ClusterShape is not 1x1; set .cluster.'
mismatch 'a cluster for each call' 'cluster: auto' 'ClusterShape is not chosen by each call'
mismatch 'arguments for splitting' 'split_k: 2' 'Schedule must have exactly the fields'
edit 's/\blong long m, n\b/long long n, m/'
mismatch 'reordered arguments' '' 'Problem::m must be at byte'

# The checks must accept every form of kernel, with the host's compiler and with NVRTC.
config '{tile: 16x64x32, stages: 2, cluster: auto, split_k: auto, reduce: workspace, repack: true},
    {tile: 32x32x32, arch: sm_80}'
tilegen generate net.yaml -o others >/dev/null
config "$(for file in others/kernels/*.cu; do printf '{source: %s}, ' "$file"; done)"
expect 'other forms pass their checks on the model' 0 '^2 passed, 0 failed' verify
expect 'and in NVRTC' 0 '' compile_in_library
finish
