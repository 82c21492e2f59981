#!/bin/sh
# Emitted kernels have no dead code, no warnings and no long lines, and they agree with their plans.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh

tidy() { sh "$project/tests/emit/tidy_kernel.sh" "$@"; }

# The assertions mention constants, so unused ones are looked for in the kernels as users get them.
agrees_with_plans() {
    rm -rf checked
    tilegen generate "$1" -o checked --templates checks >/dev/null || return 1
    for kernel in checked/kernels/*.cu; do
        c++ -std=c++17 -w -fsyntax-only -include "$project/simulator/device.h" -x c++ "$kernel" ||
            return 1
    done
}
mkdir checks
cp "$project/tests/emit/plan_checks.cuh.in" checks/catalog_checks.cuh.in

for config in build/tests/every_part.yaml configs/gemm.yaml configs/thread_maps.yaml \
    configs/epilogues.yaml tests/verify/scaled.yaml tests/verify/narrow.yaml \
    tests/verify/routed.yaml tests/verify/reduced.yaml tests/verify/fused.yaml; do
    rm -rf out
    for_arch sm_90a "$project/$config"
    tilegen generate "${config##*/}" -o out >/dev/null 2>&1
    expect "the kernels of $config are tidy" 0 '' tidy out/kernels/*.cu
    expect "they derive the layouts of their plans" 0 '' agrees_with_plans "${config##*/}"
done

set -- out/kernels/*.cu
kernel=$1
# finds NAME REPORT LINE: the check reports a line that is added to the kernel's Tile.
finds() {
    sed "s/^struct Tile {/&\n$3/" "$kernel" >planted.cu
    expect "$1 is found" 1 "$2" tidy planted.cu
}
finds 'an unused function' 'nothing calls this function' '  DEVICE int spare() const { return 0; }'
finds 'an unused template' 'nothing calls this function' '  template <int> DEVICE void spare() {}'
finds 'an unused constant' 'nothing uses kSpare' '  static constexpr int kM = 1, kSpare = 2;'
finds 'an unused field' 'nothing uses spare' '  static int spare;'
finds 'a long line' 'too long' "$(printf '%101s' ';')"
finish
