#!/bin/sh
# libtilegen's cache of kernels. With a GPU, each process also runs its kernel.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
export CUDA_CACHE_DISABLE=1 # turns off NVRTC's own cache
programs=${PROGRAMS:-$project/build/tests}

# compile FOLDER
compile() {
    if has_gpu; then
        TILEGEN_CACHE_DIR=$1 "$programs/runtime_example" 64x64x64
    else
        "$programs/library" "$1"
    fi
}
# Whether the folder's only entry equals the one that an undisturbed process wrote.
is_right() { cmp clean/*.kernel "$1"/*.kernel; }
inode() { stat -c %i "$1"/*.kernel; }

umask 027
expect 'a new cache is filled' 0 '' compile clean
expect 'with the modes that the umask allows' 0 '^750 640$' sh -c 'stat -c %a clean clean/*.kernel | xargs'
before=$(inode clean)
compile clean >/dev/null
expect 'and then only read' 0 '' test "$(inode clean)" = "$before"

# A limit on the size of files kills the first process in the middle of writing its entry.
(ulimit -f 8 && compile 'one cache') >/dev/null 2>&1 &
victim=$!
while kill -0 "$victim" 2>/dev/null && [ ! -d 'one cache' ]; do sleep 0.01; done
others=
for _ in 1 2 3 4 5 6 7; do
    compile 'one cache' >/dev/null &
    others="$others $!"
done
expect 'one of eight processes is killed while writing' 153 '' wait "$victim"
expect 'which leaves only a temporary file' 0 '' sh -c "ls 'one cache'/*.kernel.*"
for other in $others; do expect 'another gets its kernel' 0 '' wait "$other"; done
expect 'and the entry is whole' 0 '' is_right 'one cache'

# damage NAME COMMAND...: the command gets the entry's path.
damage() {
    label=$1
    shift
    rm -rf damaged && cp -r clean damaged && "$@" damaged/*.kernel
    expect "$label costs a compilation" 0 '' compile damaged
    expect 'and is replaced' 0 '' is_right damaged
}
# overwrite OFFSET FILE
overwrite() { printf X | dd of="$2" bs=1 seek="$1" conv=notrunc 2>/dev/null; }
damage 'a short entry' truncate -s -100
damage 'a changed byte of code' overwrite $(($(cat clean/*.kernel | wc -c) - 2000))
version_offset=14 # after the checksum's 8 bytes and "NVRTC "
damage "another compiler's entry" overwrite "$version_offset"

echo mine >mine
rm -rf linked && cp -r clean linked && ln -sf ../mine linked/*.kernel
compile linked >/dev/null
expect "a link in an entry's place is not written through" 0 '^mine$' cat mine

# Two entries of other kernels, of which only one fits beside the new one.
mkdir full
truncate -s 600K full/000000000000000a.kernel full/000000000000000b.kernel full/mine.kernel
touch -d '2 days ago' full/000000000000000b.kernel
touch -d '3 days ago' full/000000000000000a.kernel full/mine.kernel
export TILEGEN_CACHE_MIB=1
compile full >/dev/null
expect 'a full cache drops the entry that was used longest ago' 1 '' test -e full/000000000000000a.kernel
expect 'and nothing else' 0 '^3$' sh -c 'ls full | wc -l'
touch -d '3 days ago' clean/*.kernel
compile clean >/dev/null
expect 'reading an entry counts as using it' 0 'kernel$' find clean -mmin -10 -type f
TILEGEN_CACHE_MIB=1G
expect 'a limit that is no number is named' 1 'TILEGEN_CACHE_MIB must be' compile clean
unset TILEGEN_CACHE_MIB

touch file
expect 'a cache that cannot be written costs a compilation' 0 '' compile file/cache
finish
