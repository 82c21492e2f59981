#!/bin/sh
# `arch`, selection and loading on other cards, through stand-ins for the CUDA runtime, the driver
# and NVRTC. CARDS names the cards of the machine, from tests/cards/cards.c.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
from=$project/tests/cards
compile() { cc -std=c11 -D_GNU_SOURCE -I"$project/gen" -I"$project/runtime" -I"$project/include" -I"$CUDA_HOME/include" "$@"; }

# One library is the driver, NVRTC and cuBLASLt. Whatever driver.c does not define just succeeds.
mkdir lib64
cat "$project/gen/cuda/driver.h" "$project/gen/cuda/nvrtc.c" "$project/gen/bench/cublaslt_api.h" |
    sed -n 's/^ *X(\([A-Za-z0-9_]*\),.*/__attribute__((weak)) int \1(void) { return 0; }/p' >idle.c
compile -shared -fPIC "$from/driver.c" "$from/cards.c" idle.c -o lib64/libcuda.so.1
ln -s libcuda.so.1 lib64/libnvrtc.so.13
ln -s libcuda.so.1 lib64/libcublasLt.so.13
# on CARDS COMMAND...
on() {
    cards=$1
    shift
    env CARDS="$cards" CUDA_HOME="$work" LD_LIBRARY_PATH="$work/lib64" "$@"
}

# The architectures in the kernels' names that a command prints, on one line.
archs_of() { "$@" 2>&1 | grep -o '_sm[0-9a]*_' | tr -d _ | sort -uV | xargs; }
all='sm75 sm80 sm86 sm89 sm90a sm100 sm120'
# text ARCH [KERNELS]: a config. An ARCH of - leaves the key out.
text() {
    [ "$1" = - ] || echo "arch: $1"
    echo "name: net
operations: {op: {a: {type: bf16, layout: row}, b: {type: bf16, layout: col}, kernels: ${2:-default}}}"
}
# run CARDS COMMAND ARCH [KERNELS [OPTION]...]
run() {
    text "$3" "${4:-}" >net.yaml
    cards=$1 command=$2
    shift $(($# < 4 ? 3 : 4))
    on "$cards" "$program" "$command" net.yaml "$@"
}

# The key.
for pair in v100:sm70 a100:sm80 orin:sm86 rtx4090:sm89 mig:sm90a thor:sm100 gb10:sm120; do
    expect "native on $pair" 0 "^${pair#*:}\$" archs_of run "${pair%:*}" check native '{}'
done
expect 'native on two cards, in a list' 0 '^sm75 sm80 sm120$' archs_of run rtx5090,a100 check '[native, sm_75]' '{}'
expect "native as a kernel's own" 0 '^sm89$' archs_of run rtx4090 check sm_80 '{arch: native}'
expect 'native with no GPU is all' 0 "^$all\$" archs_of run none check native
stderr_lines() { { "$@" >/dev/null; } 2>&1 | tr '\n' @; }
expect 'and one note says so' 0 '^[^@]*note: .*no GPU[^@]*@$' stderr_lines run none check native
expect 'all' 0 "^$all\$" archs_of run v100 check all
expect 'no arch is sm_90a on any card' 0 '^sm90a$' archs_of run a100 check -
for pair in sm_87:sm86 8.6:sm86 compute_86:sm86 sm_100a:sm100 sm_103:sm100 sm_110:sm100 12.0:sm120 sm_121:sm120; do
    expect "arch: $pair" 0 "^${pair#*:}\$" archs_of run none check "${pair%:*}" '{}'
done
expect "a card's name" 1 'arch: sm_89' run none check 'RTX 4090'
expect 'all builds a kernel where it is legal' 0 '^sm90a sm100$' archs_of run none check all '{tile: 256x128x64, stages: 4}'
expect 'and says what it left out' 0 'wgmma needs sm_90a, not sm_80' run none check all '{mma: wgmma}' --skipped
expect 'a named architecture must allow it' 1 'wgmma needs sm_90a' run none check '[all, sm_80]' '{mma: wgmma}'
expect 'and some architecture must' 1 'error: .*sm_90a has' run a100 check native '{tile: 128x256x64, stages: 9}'
expect "a kernel that is illegal on the machine's cards" 0 'warning: .*wgmma needs sm_90a' run a100 check native '[default, {mma: wgmma}]'

# The commands.
slow='only with the slow fallbacks for sm_90a; set .arch: sm_120.'
expect 'generate warns of a card that runs nothing' 0 'A100.* no kernel of .op.; set .arch: sm_80.' run h100,a100 generate -
expect 'and of one that runs fallbacks' 0 "$slow" run rtx5090 generate -
expect 'as does explain' 0 "$slow" run rtx5090 explain - '[{}, {align: 1}]'
expect 'and verify' 0 "$slow" run rtx5090 verify - '[{}, {align: 1}]' --size 64x64x64
expect 'and tune' 0 "$slow" run rtx5090 tune sm_90a '[{}, {align: 1}]' --size 64x64x64 -o slow.yaml
for command in verify bench; do
    expect "$command judges what generate would build" 3 'set .arch: sm_89.' run rtx4090 $command -
done
expect 'tune keeps to a named arch' 3 'none of its kernels .*set .arch: sm_80.' run a100 tune sm_90a '{}' --size 64x64x64 -o no.yaml
expect 'no arch serves a Pascal' 3 'older than sm_70' run gtx1080 verify all '{}'
tune() { run "$1" tune "$2" default --size 512x512x512 -o "$3"; }
expect "tune takes the card's architecture" 0 '^sm120$' archs_of tune rtx5090 - tuned.yaml
expect 'and writes a config for it' 0 '^sm120$' archs_of on none "$program" check tuned.yaml
expect 'another card adds its own' 0 '^sm80$' archs_of tune a100 - tuned.yaml
expect 'to the same file' 0 '^sm80 sm120$' archs_of on none "$program" check tuned.yaml
expect 'with all, tune searches only that of the card' 0 '^sm100$' archs_of tune b200 all all.yaml
expect 'tune on a MIG slice' 0 '^op .* us' tune mig native native.yaml
expect 'native stays native' 0 '' grep -qx 'arch: native' native.yaml

# On the stand-in's clock, a launch takes 2 us, and one of cuBLASLt 4 us.
bench() { run h100 bench - '{}' --size 512x512x512 "$@" 2>/dev/null | tr -s ' \n' ' '; }
expect 'bench has the spacer in both times between other kernels' 0 \
    '512x512x512 2.00 [0-9. ]* 4.00 2.000 4.00 6.00 1.500 net_op' bench
expect 'as has its JSON' 0 '"ratio": 2.0[0-9]*, "us_between": [34].*"ratio_between": 1.[45]' bench --json
expect 'a quick one times only that' 0 '512x512x512 - - - - - 4.00 6.00 1.500 net_op' bench --quick
expect 'and leaves the rest null' 0 '"us": null, .*"ratio": null, .*"ratio_between": 1.[45]' bench --quick --json
bench_gptq() { on h100 "$program" bench "$project/configs/narrow_weights.yaml" --size 16x512x512 --quick 2>&1 | tr -s ' \n' ' '; }
expect 'narrow weights are timed beside wide ones' 0 '16x512x512 - - - - - 4.00 6.00 1.500 narrow_weights_down' bench_gptq
bench_experts() { on h100 "$program" bench "$project/configs/experts.yaml" --size 64x512x512x8 --quick "$@" 2>&1 | tr -s ' \n' ' '; }
expect 'groups are timed alone' 0 '64x512x512x8 - - - - - 4.00 - - experts_down' bench_experts --routing 7
expect 'a routing is a number' 0 'routing: a seed must be a whole number' bench_experts --routing even
summarize_draw() {
    "$python" "$project/bench/draw.py" "$1" 1 --count 6 --types "$2" >drawn.yaml &&
        on h100 "$program" bench --quick drawn.yaml 2>/dev/null | "$python" "$project/bench/summarize.py"
}
expect 'a drawn config is timed and summed up' 0 '^. ..All.. . 6 . 1\.[0-9]* ' summarize_draw sweep s8
# The stand-in's spacers record no times.
measure_and_report() {
    "$python" "$project/bench/draw.py" invented-layers 1 --count 3 --types s8 >drawn.yaml &&
        on h100 "$project/build/cost" measure drawn.yaml >timings.txt &&
        sed 's/=0\.00/=9/g' timings.txt >filled.txt && "$project/build/cost" report filled.txt
}
expect 'cost reads what it measures, with each selection among it' 0 '^fitted +[1-3] +0 ' measure_and_report
expect 'tune times between other kernels' 0 '^op .* 4.00 us' run h100 tune - '{}' --size 64x64x64 -o between.yaml

# libtilegen.
compile "$from/library.c" "$project/build/libtilegen.a" -lyaml -ljansson -lm -ldl -pthread -o library
expect "libtilegen takes the device's architecture" 0 '^sm80$' archs_of on a100 ./library "$(text -)"
expect 'it compiles only what it can select' 0 '^sm120$' archs_of on rtx5090 ./library "$(text all)"
expect 'it runs on a MIG slice' 0 '^net_op_sm90a_wgmma' on mig ./library "$(text native)"
expect 'it warns of fallbacks' 0 "$slow" on rtx5090 ./library "$(text sm_90a)"
expect 'its refusal names the value' 1 'needs .arch: sm_86.' on rtx3090 ./library "$(text sm_90a)"

# A generated catalog, with empty functions for its kernels.
on none "$program" generate "$from/fleet.yaml" -o fleet >/dev/null
on none "$program" check "$from/fleet.yaml" >listing
{
    sed -n 's/^void \(.*(void)\);/\1/p' fleet/src/catalog.c | tr -d ' ' | tr , '\n' | sed 's/.*/void & {}/'
    echo "const void *const kStubs[] = {$(grep '^fleet_' listing | tr '\n' ,)};"
} >stubs.c
compile -Ifleet "$from/catalog.c" "$from/runtime.c" "$from/cards.c" stubs.c fleet/src/catalog.c -pthread -o catalog

# aligned_selections CARD ARCH: counts the selected kernels that are for ARCH and that no kernel of
# their operation for ARCH exceeds in alignment. A sliced kernel loads vectors whatever its `align`,
# and in f32 and f64 some tiles copy as fast without it.
aligned_selections() {
    on "$1" ./catalog types >selected || return
    awk -v arch="$2" '
        FILENAME == "listing" && /^fleet_/ { name = $0; split(name, part, "_") }
        FILENAME == "listing" && match($0, /align: [0-9]+/) && part[3] == arch {
            align[name] = substr($0, RSTART + 7, RLENGTH - 7) + 0
            if (part[2] ~ /^f(32|64)$/) align[name] = 1
            if (align[name] > most[part[2]]) most[part[2]] = align[name]
        }
        FILENAME == "selected" { split($0, part, "_"); if (align[$0] && (align[$0] == most[part[2]] || /_sliced_/)) ++good; else print }
        END { print good + 0 " are right" }' listing selected
}
loaded_for_types() { on "$1" ./catalog loads | grep -E '^fleet_[a-z0-9]*[0-9]_'; }
for pair in a100:sm80 rtx3090:sm86 rtx4090:sm89 h100:sm90a mig:sm90a b200:sm100 rtx5090:sm120; do
    card=${pair%:*} arch=${pair#*:}
    expect "$card selects its own aligned kernels, for 9 types at 3 sizes" 0 '^27 are right' aligned_selections "$card" "$arch"
    expect "$card loads no others" 0 "^$arch\$" archs_of loaded_for_types "$card"
done
expect "an older card's aligned kernel comes before a newer one's fallback" 0 '_sm80_mma_sync_32x32x32_[0-9a-f]*$' on rtx5090 ./catalog ampere_and_hopper
expect 'the newest architecture comes first, whatever the estimates' 0 '_sm120_[a-z0-9_]*$' on rtx5090 ./catalog newest_aligned_only
expect 'an older one serves what it cannot' 0 '_sm80_[a-z0-9_]*$' on rtx5090 ./catalog newest_aligned_only 4095
expect 'and only that kernel is loaded' 0 '^1$' sh -c 'CARDS=rtx5090 ./catalog loads | grep -c newest_aligned_only_sm80'
expect 'a kernel that was not loaded can be forced, and is still not selected' 0 '^sm120$' archs_of on rtx5090 ./catalog force
expect 'a green context has its own residency' 0 '^132 16 132 $' on h100 ./catalog green
expect 'a refusal names the value' 0 '^the kernel was built .*needs .arch: sm_89.' on rtx4090 ./catalog hopper
expect 'and so does the explanation of a fallback' 0 ': selected, .*needs .arch: sm_100.' on b200 ./catalog hopper
finish
