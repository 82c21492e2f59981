#!/bin/sh
# Builds the Python package's sdist, a wheel from that, and a generated package's wheel, and uses
# them outside the checkout. Needs CUDA_HOME.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
unset MAKEFLAGS MAKELEVEL

if ! "$python" -c 'import build, torch' 2>/dev/null; then
    skip 'wheels: "sh tools/setup.sh python" installs PyTorch and build, given conda'
    finish
    exit
fi
install() { "$python" -m pip install -q --no-deps --no-index --target site "$@"; }
in_site() { PYTHONPATH=site "$@"; }

mkdir checkout
(cd "$project" && git ls-files -z | xargs -0 cp --parents -t "$work/checkout")
export SETUP=no CFLAGS=-O0
expect 'an sdist, and a wheel from it, build' 0 'py3-none-linux' "$python" -m build -n -o dist checkout
expect 'the wheel is under 5 MB' 0 'whl' find dist -name '*.whl' -size -4800k
rm -rf checkout
expect 'it installs' 0 '' install dist/*.whl
expect 'it brings the command' 0 "$(tilegen --version)" in_site site/bin/tilegen --version
expect 'which has its own libyaml' 0 'libyaml.*site/tilegen' ldd site/tilegen/bin/tilegen
expect 'as the library has' 0 'libyaml.*site/tilegen' ldd site/tilegen/lib/libtilegen_python.so
expect 'PyTorch serves the CPU' 0 '^\[3.0\]' in_site "$python" -c \
    'import tilegen, torch; print(tilegen.linear(torch.ones(3), torch.ones(1, 3)).tolist())'

echo 'operations: {up: {a: {type: bf16, layout: row}, b: {type: bf16, layout: col},
      kernels: {arch: sm_90a, tile: 64x64x64}}}' >mlp.yaml
expect 'the command generates a package' 0 '' in_site site/bin/tilegen generate mlp.yaml --python -o generated
expect 'whose sdist and wheel build' 0 'py3-none-linux' "$python" -m build -n -o own generated
rm -rf generated
expect 'and install' 0 '' install own/*.whl
expect 'with the library' 0 '' in_site "$python" -c 'import mlp; mlp._catalog.entry_points("up")'

mkdir packaged && echo '# mine' >packaged/pyproject.toml
expect "a folder's own packaging is no obstacle" 0 '' tilegen generate mlp.yaml --python -o packaged
expect 'and it stays' 0 mine cat packaged/pyproject.toml
expect 'alone' 1 '' test -e packaged/setup.py
finish
