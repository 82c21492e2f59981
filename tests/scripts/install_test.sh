#!/bin/sh
# What `make install` puts in place. tests/long/tarball_test.sh builds whole projects with it.
# Needs CUDA_HOME.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
unset MAKEFLAGS MAKELEVEL
export CUDAToolkit_ROOT="$CUDA_HOME"

expect 'it installs' 0 '^installed' make -C "$project" install DESTDIR="$work/staged root" PREFIX=/opt/tile
prefix="$work/staged root/opt/tile"
expect 'the installed program runs' 0 '^tilegen [0-9]' "$prefix/bin/tilegen" --version
expect 'the library exports only its prefix' 1 '' \
    sh -c "cd '$prefix/lib' && { nm -Dj --defined-only libtilegen.so; nm -gj --defined-only libtilegen.a; } | grep -v '^tilegen_'"
expect 'the header is C99' 0 '' cc -std=c99 -Wall -Wextra -pedantic -Werror -fsyntax-only -x c "$prefix/include/tilegen.h"
expect 'the header is C++' 0 '' c++ -Wall -Wextra -pedantic -Werror -fsyntax-only -x c++ "$prefix/include/tilegen.h"
expect 'the man page has the options' 0 '^\.B \\-\\-budget SECONDS' cat "$prefix/share/man/man1/tilegen.1"

dead_links() {
    find "$prefix" -name '*.md' | while read -r page; do
        grep -o '\]([^)]*)' "$page" | sed 's/^](//; s/[#)].*//' | grep -v '^https:' | while read -r link; do
            [ -e "${page%/*}/$link" ] || echo "$page: $link"
        done
    done | grep .
}
expect 'the manual has no dead link' 1 '' dead_links
expect 'it names a source file in place of linking it' 0 'tools/setup.sh. in the source tree' \
    cat "$prefix/share/doc/tilegen/docs/development.md"
expect 'and keeps its other links' 0 '\]\(\.\./configs\)' cat "$prefix/share/doc/tilegen/docs/config.md"

templates=$prefix/share/tilegen/templates
sed -n 's/^  {"\(.*\)", kText.*/\1/p' "$project/build/templates.c" | sort >built_in
find "$templates" -type f -printf '%P\n' | sort >installed
expect 'each template is installed under its own name' 0 '' diff built_in installed
tilegen generate "$project/examples/project/up.yaml" -o plain >/dev/null
expect 'and --templates takes the folder' 0 ' 0 files written' \
    tilegen generate "$project/examples/project/up.yaml" -o plain --templates "$templates"

mkdir -p same_stem/a same_stem/b
for name in a b; do
    { echo "name: $name" && cat "$project/examples/project/up.yaml"; } >same_stem/$name/gemm.yaml
done
cat >same_stem/CMakeLists.txt <<'CMAKE'
cmake_minimum_required(VERSION 3.20)
project(same_stem C)
find_package(tilegen REQUIRED)
tilegen_add_catalog(a/gemm.yaml)
tilegen_add_catalog(b/gemm.yaml)
CMAKE
expect 'CMake finds it, and two configs may share a stem' 0 '' \
    cmake -S same_stem -B same_stem/build -DCMAKE_PREFIX_PATH="$prefix"

mkdir -p 'edited/my kernels'
cat >edited/net.yaml <<'YAML'
operations: {op: {a: {type: f32, layout: row}, b: {type: f32, layout: col}, kernels: {tile: 32x32x8}}}
YAML
"$prefix/bin/tilegen" generate edited/net.yaml -o emitted >/dev/null
cp emitted/kernels/*.cu 'edited/my kernels/mine.cu'
sed -i 's,tile: 32x32x8,source: my kernels/mine.cu,' edited/net.yaml
sed '/b\/gemm/d; s,a/gemm,net,' same_stem/CMakeLists.txt >edited/CMakeLists.txt
cmake -S edited -B edited/build -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
echo '#error the edit' >>'edited/my kernels/mine.cu'
expect "CMake takes up an edit to a kernel's source" 2 'mine.cu:[0-9]+.*the edit' cmake --build edited/build

# Make cannot take a space in the path that it includes.
mv "$prefix" prefix
cp -r "$project/examples/project" .
expect 'the Make snippet finds it after a move' 0 'main.c' \
    env PKG_CONFIG_PATH="$work/prefix/lib/pkgconfig" make -n -C project

make -s -C "$project" uninstall PREFIX="$work/prefix"
expect 'uninstall leaves no file' 1 '' sh -c 'find prefix ! -type d | grep .'
finish
