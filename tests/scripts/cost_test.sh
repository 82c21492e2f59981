#!/bin/sh
# The program that fits the cost model, on the kept timings. cards_test.sh runs its `measure`.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
cost=$project/build/cost
weights=$project/runtime/launcher/cost_weights.h
layers=$project/bench/timings/h100_layers.txt

# loses_under ROW PERCENT COMMAND...: in the command's report.
loses_under() {
    row=$1 most=$2
    shift 2
    "$@" | awk -v row="$row" -v most="$most" '{ print } $1 == row { good = $4 < most } END { exit !good }'
}
expect 'the weights select well on held-out layers' 0 '' loses_under held-out 4 "$cost" report "$layers"
expect 'and on held-out sizes of every kind' 0 '' \
    loses_under held-out 5 "$cost" report "$project/bench/timings/h100_all_kinds.txt"

# The head and the first sizes, the last of which is cut short.
awk '/^[0-9]/ && ++sizes > 120 { printf "%s", substr($0, 1, 20); exit } { print }' "$layers" >few.txt
expect 'the fit finds planted weights' 0 '' "$project/build/tests/planted" few.txt

awk '/^[0-9]/ && ++sizes > 8 { exit } { print }' few.txt >fewer.txt
for copy in first.h second.h; do
    cp "$weights" $copy
    expect "fit reports, and writes $copy" 0 '^fitted ' "$cost" fit $copy fewer.txt
done
expect 'it changes weights' 1 '' cmp -s first.h "$weights"
expect 'the same way each time' 0 '' cmp first.h second.h
without_values() { sed 's/= [0-9][0-9.e+-]*/=/g' "$1"; }
expect 'and nothing else' 0 '' test "$(without_values first.h)" = "$(without_values "$weights")"
expect 'it refuses weights that it was not built with' 1 'rebuild' "$cost" fit first.h fewer.txt

sed '$s/=/=-/' fewer.txt >negative.txt
expect 'a bad time' 1 'line [0-9]+ after .* is malformed' "$cost" report negative.txt
sed '$s/ / 9999/' fewer.txt >unknown.txt
expect 'a kernel that the file does not have' 1 'malformed' "$cost" report unknown.txt
expect 'another kind of file' 1 'no file of' "$cost" report "$weights"
expect 'no command' 2 '^usage' "$cost"
finish
