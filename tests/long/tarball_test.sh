#!/bin/sh
# Other projects build their programs with tilegen: installed from the tarball, and through
# FetchContent. Needs CUDA_HOME.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
unset MAKEFLAGS MAKELEVEL
export CFLAGS=-O0 CUDAToolkit_ROOT="$CUDA_HOME" CCACHE_DIR="$work/ccache"
jobs=-j$(nproc)

if ! tarball=$(make -s -C "$project" dist 2>/dev/null); then
    skip 'installing: the tarball is made from a git checkout'
    finish
    exit
fi
tar xzf "$project/$tarball"
mv tilegen-* 'the source'
cp -r 'the source/examples' 'my examples'
(cd 'my examples/project' && for_arch sm_80 "$project/examples/project/down.yaml")
git init -q -b main 'the source'
git -C 'the source' add -A
git -C 'the source' -c user.name=test -c user.email=test@example.invalid commit -qm source

# runs NAME PROGRAM
runs() {
    if has_gpu; then
        expect "$1 gives right results" 0 ': 0 of [0-9]+ results are wrong' "$2"
    else
        expect "$1 links, and says that it has no GPU" 1 'no CUDA device' "$2"
    fi
}

expect 'the tarball installs' 0 '^installed' make -C 'the source' "$jobs" install DESTDIR="$work/staged root" PREFIX=/opt/tile
expect 'FetchContent builds it from a git URL' 0 '' \
    cmake -S 'my examples/project' -B 'fetched build' -DTILEGEN_GIT="file://$work/the source"
rm -rf 'the source'
expect 'and then its catalogs' 0 '' cmake --build 'fetched build' "$jobs"
runs 'that program' 'fetched build/block'

prefix="$work/staged root/opt/tile"
expect 'find_package finds it' 0 '' \
    cmake -S 'my examples/project' -B 'found build' -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache \
    -DTILEGEN_NVCC_FLAGS='-Xptxas -v'
expect 'two catalogs build into one program' 0 'ptxas info' cmake --build 'found build' "$jobs"
runs 'this one' 'found build/block'
sed -i 's/32x32x32/32x64x32/' 'my examples/project/down.yaml'
expect 'CMake compiles an edited kernel alone' 0 '^down_layer_sm80_mma_sync_32x64x32_[0-9a-f]*.cu$' \
    sh -c "cmake --build 'found build' | sed -n 's/.*NVCC //p' | xargs"
sed -i 's/32x64x32/32x32x32/' 'my examples/project/down.yaml'
cmake --build 'found build' >/dev/null
expect 'and ccache has the old one' 0 'cache_hit.[1-9]' ccache --print-stats

# Make cannot take a space in the path that it includes.
mv "$prefix" prefix
export PKG_CONFIG_PATH="$work/prefix/lib/pkgconfig"
cd 'my examples/project' || exit 1
expect 'a dry run works' 0 'main.c' make -n
expect 'the Make snippet builds them too' 0 '' make "$jobs" COMPILER_LAUNCHER=ccache
runs "Make's program" ./block
expect 'a second make builds nothing' 1 '' sh -c 'make | grep -E "NVCC|main.c"'
sed -i 's/32x32x32/32x64x32/' down.yaml
expect 'an edited config is regenerated' 0 'main.c' make
expect 'a path with a space is refused by name' 2 'cannot take "my down.yaml"' \
    sh -c "sed 's/,down.yaml/,my down.yaml/' Makefile | make -f -"
expect 'PTX and cubins come on request' 0 'mma.sync' sh -c 'make -s -C out/down ptx cubin && ls out/down/build/*.cubin && cat out/down/build/*.ptx'

for flags in --libs '--static --libs'; do
    # shellcheck disable=SC2046,SC2086 # these are lists of flags
    expect "pkg-config $flags links the library" 0 '' cc ../runtime.c $(pkg-config --cflags $flags tilegen) \
        -I"$CUDA_HOME/include" -L"$CUDA_HOME/lib64" -lcudart_static -ldl -lrt -pthread -Wl,-rpath,"$work/prefix/lib" -o runtime
    TILEGEN_CACHE_DIR=$work/cache runs 'the run-time example' ./runtime
    rm -f "$work"/prefix/lib/libtilegen.so*
done
finish
