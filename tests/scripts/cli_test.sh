#!/bin/sh
# The commands, their messages and their exit statuses.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh

cat >'my net.yaml' <<'YAML'
operations:
  up:
    a: {type: f16, layout: row}
    b: {type: f16, layout: col}
    kernels:
      - sweep: {tile: [64x16x16, 60x16x16]}
YAML
config='my net.yaml'
sed 's/sweep: .*/tile: 60x16x16/' "$config" >bad.yaml

expect 'help' 0 '^usage: tilegen' tilegen --help
expect 'the version' 0 '^tilegen [0-9]+\.[0-9]+\.[0-9]+$' tilegen --version
echo 'operations: {lambda: {a: {type: f32, layout: row}, b: {type: f32, layout: row}}}' >keyword.yaml
expect "a keyword of Python's" 1 'nothing can be named .lambda' tilegen generate keyword.yaml --python
expect 'no command' 2 '^usage: tilegen' tilegen
expect 'a mistyped command' 2 'did you mean .generate' tilegen genrate "$config"
expect 'no config' 2 'takes one config file' tilegen check
expect 'an unknown option' 2 'unrecognized option' tilegen check "$config" --fast
expect "another command's option" 2 'does not take --cpu' tilegen generate "$config" --cpu
expect 'a bad size' 2 'must be MxNxK' tilegen verify "$config" --size 64x64
expect 'a missing template folder' 2 'is no folder' tilegen check "$config" --templates nowhere
expect 'a missing config' 1 'absent.yaml: error: cannot read' tilegen check absent.yaml
expect 'a folder as config' 1 'cannot read the config' tilegen check .
expect 'an illegal kernel' 1 '^bad.yaml:6:15: error: tile 60x16x16' tilegen generate bad.yaml

expect 'check lists the kernels' 0 '^my_net_up_sm90a_wgmma_64x16x16_' tilegen check "$config"
# on_terminal ARGUMENTS: tilegen's output on a terminal, without the carriage returns.
on_terminal() { PROGRAM=$program script -qec "\"\$PROGRAM\" $1" typescript </dev/null | tr -d '\r'; }
if command -v script >/dev/null; then
    echo 'operations: {up: {a: &x {type: f16, layout: row}, b: *x, kernels: [{}, {arch: [sm_80, sm_90a], mma: simt}]}}' >mixed.yaml
    expect 'on a terminal it sums up each operation' 0 \
        '^up  f16 x f16 -> f16; 3 kernels; sm_80: 1 simt; sm_90a: 1 wgmma, 1 simt$' on_terminal 'check mixed.yaml'
    cp output summary
    expect 'and lists no kernel' 0 '^2$' grep -c . summary
    tilegen check mixed.yaml >piped
    on_terminal 'check mixed.yaml --list' >listed
    expect 'unless asked to' 0 '' cmp piped listed
else
    skip "check on a terminal: it needs util-linux's script"
fi
expect 'check explains skipped points' 0 'tile 60x16x16 is no multiple' tilegen check --skipped "$config"
expect 'check prints JSON' 0 '"shared_bytes": [0-9]+' tilegen check "$config" --json
expect 'explain marks what was derived' 0 '^  stages +[0-9]+ \(derived\)' tilegen explain "$config"
sed 's/sweep: .*/{arch: sm_80, tile: 128x128x64, thread_map: thread_strided}/' "$config" >strided.yaml
expect 'explain shows poor coalescing' 0 'A load +thread_strided.* 32 sectors a request \(ideal 16\)' \
    tilegen explain strided.yaml --svg 'my pictures'
expect 'explain draws loads, stages and accumulators' 0 '^5$' sh -c "grep -l '</svg>' my\ pictures/* | wc -l"
expect 'explain with a file in place of the folder' 1 'cannot create' tilegen explain "$config" --svg bad.yaml

expect 'map shows its threads' 0 '^ +32 +33 +34 ' tilegen map warp_raked --shape 64x32 --threads 128 --vector 8
expect 'map prints JSON' 0 '"iterations": \[1, 2\], "delta": \[64, 16\]' \
    tilegen map WarpStriped --shape '64 X 32' --threads 128 --vector 8 --warp 8x4 --json --svg map.svg
expect 'map draws' 0 '' grep -q '</svg>' map.svg
expect 'map refuses to leave holes' 1 'cannot share' tilegen map warp_raked --shape 48x4 --threads 128 --warp 16x2
expect 'map refuses to overrun' 1 'run past the tile' tilegen map stripmined --shape 8x6 --threads 32
expect 'unless asked to mask' 0 'the last masked' tilegen map stripmined --shape 8x6 --threads 32 --masked
expect 'a mistyped map' 2 'did you mean .stripmined' tilegen map stripmind --shape 8x8 --threads 32
expect 'a map without threads' 2 'must be at least 1' tilegen map stripmined --shape 8x8 --threads 0
expect 'too large a map' 2 'the limit is' tilegen map stripmined --shape 99999x99999 --threads 32
expect 'nothing was written so far' 1 '' test -e out

expect 'generate writes to out/NAME' 0 '^out/my_net: 1 kernel;' tilegen generate "$config"
expect 'generating again writes nothing' 0 ' 0 files written' tilegen generate "$config"
expect 'generate writes to any folder' 0 '' tilegen generate "$config" -o 'far away/deep'
expect 'the output does not depend on the folder' 0 '' diff -r out/my_net 'far away/deep'
expect 'a file in place of the folder' 1 'cannot create bad.yaml' tilegen generate "$config" -o bad.yaml
mkdir -p broken/catalog
# shellcheck disable=SC2016 # it is the template's name, not the shell's
printf '\n${typo}\n' >broken/catalog/Makefile.in
expect 'a template error gives its line' 1 'Makefile.in:2: unknown name' \
    tilegen generate "$project/configs/gemm.yaml" --templates broken -o out/my_net
expect 'and leaves the old output whole' 0 '' diff -r out/my_net 'far away/deep'

echo '<<<<<<< HEAD' >>out/my_net/manifest.json
expect 'a damaged manifest is mentioned' 0 'warning: the old manifest' tilegen generate "$config"

expect 'verify spells a size as given' 0 '^ok .* at 20 X 24 X 8 X 2 ' \
    tilegen verify --cpu "$config" --size '20 X 24 X 8 X 2' --size 0x5x5 --size 5x5x0
expect 'verify fails if no kernel serves a size' 1 'no kernel served 8x8x7' \
    tilegen verify --cpu "$config" --size 8x8x8 --size 8x8x7
{ cat "$config" && echo '  any: {a: &x {type: f32, layout: row}, b: *x, kernels: {tile: 8x8x2}}'; } >two.yaml
expect "even if another operation's does" 1 'no kernel served 8x8x7 in up' tilegen verify --cpu two.yaml --size 8x8x7
fused() { echo "operations: {op: {a: {type: f32, layout: row}, b: {type: f32, layout: col}, kernels: {tile: 32x32x8}, $1}}" >fused.yaml; }
fused 'epilogue: 1 / acc'
expect 'verify counts what it cannot judge' 0 '^ok .*2 cases; [0-9]{2,3} of 3200 elements of D not judged' \
    tilegen verify --cpu fused.yaml --size 40x40x8
fused 'epilogue: acc, outputs: {odd: acc / (acc - acc)}'
expect 'and passes no kernel with an output of which it judged nothing' 1 '^skipped .*2 cases; 128 of 128 elements of odd not' \
    tilegen verify --cpu fused.yaml --size 8x8x8
expect 'verify refuses a size beyond memory' 1 'its matrices need' \
    tilegen verify --cpu "$config" --size 999999999999x999999999999x8
expect 'verify --cpu without a compiler' 3 'needs a C\+\+17 compiler' \
    env CXX=no-such-compiler "$project/build/tilegen" verify --cpu "$config"
expect 'verify without a GPU' 3 'GPU' env CUDA_VISIBLE_DEVICES= "$project/build/tilegen" verify "$config"
expect 'bench without a GPU' 3 'GPU' env CUDA_VISIBLE_DEVICES= "$project/build/tilegen" bench "$config"
finish
