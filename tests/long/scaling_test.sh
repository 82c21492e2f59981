#!/bin/sh
# tilegen's work grows linearly with its config. The work is counted in instructions, which unlike
# seconds do not depend on the machine's load.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
# shellcheck source=tools/large_configs.sh
. "$project/tools/large_configs.sh"

# instructions COMMAND CONFIG_FUNCTION COUNT
instructions() {
    rm -rf result
    "$2" "$3" >large.yaml
    valgrind -q --tool=cachegrind --cache-sim=no --cachegrind-out-file=counts \
        "$program" "$1" large.yaml -o result >log 2>&1 && sed -n 's/^summary: //p' counts
}

# is_linear COMMAND CONFIG_FUNCTION COUNT: an item costs as much between 2 and 4 times COUNT as
# between 1 and 2 times. Arrays and hash tables grow by doubling, so the counts double too.
is_linear() {
    one=$(instructions "$1" "$2" "$3") && two=$(instructions "$1" "$2" $((2 * $3))) &&
        four=$(instructions "$1" "$2" $((4 * $3))) || return 1
    percent=$((100 * (four - two) / (2 * (two - one))))
    echo "a late item costs $percent% of an early one"
    [ "$percent" -le 104 ]
}

if command -v valgrind >/dev/null; then
    expect 'generate, by operations with named inputs' 0 '' is_linear generate named_inputs 40
    expect 'generate, by tuned sizes' 0 '' is_linear generate tuned_sizes 2400
    expect 'merge, by tuned sizes' 0 '' is_linear merge tuned_sizes 1000
    expect 'merge, by sizes' 0 '' is_linear merge listed_sizes 2000
else
    skip 'how the work grows: it needs valgrind'
fi
finish
