#!/bin/sh
# Runs each argument as a command that ends with "N passed, N failed[, N skipped]", one for each core
# at a time unless JOBS says otherwise, and adds them up. A command's whole output is shown only if it fails.
set -u
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
passed=0 failed=0 skipped=0

count() { printf '%s\n' "$summary" | grep -o "[0-9]* $1" | tr -dc 0-9; }

number=0
for command in "$@"; do
    number=$((number + 1))
    printf '%s\n' "$command" >"$logs/$number"
done
# shellcheck disable=SC2016 # the inner shell expands them
seq "$number" | xargs -P "${JOBS:-$(nproc)}" -I {} sh -c \
    'start=$(date +%s); sh "$1" >"$1.log" 2>&1; echo $? >"$1.status"; echo "ran in $(($(date +%s) - start)) s: $(sed "s/^CXX=.*\" //" "$1")"' sh "$logs/{}"

number=0
for command in "$@"; do
    number=$((number + 1))
    log=$logs/$number.log
    status=$(cat "$logs/$number.status")
    summary=$(grep '^[0-9]* passed, ' "$log" | tail -n 1)
    own_passed=$(count passed) own_failed=$(count failed) own_skipped=$(count skipped)
    if [ "$status" != 0 ] || [ -z "$summary" ]; then
        cat "$log"
        [ "${own_failed:-0}" -gt 0 ] || own_failed=1
    else
        grep '^skipped' "$log"
    fi
    echo "${command#CXX=*\" }: ${summary:-it ended with status $status}"
    passed=$((passed + ${own_passed:-0}))
    failed=$((failed + own_failed))
    skipped=$((skipped + ${own_skipped:-0}))
done
echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ]
