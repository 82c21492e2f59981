#!/bin/sh
# Runs each argument as a command that ends with "N passed, N failed[, N skipped]", and adds them up.
# A command's whole output is shown only if it fails.
set -u
log=$(mktemp)
trap 'rm -f "$log"' EXIT
passed=0 failed=0 skipped=0

count() { printf '%s\n' "$summary" | grep -o "[0-9]* $1" | tr -dc 0-9; }

for command in "$@"; do
    sh -c "$command" >"$log" 2>&1
    status=$?
    summary=$(grep '^[0-9]* passed, ' "$log" | tail -n 1)
    own_passed=$(count passed) own_failed=$(count failed) own_skipped=$(count skipped)
    if [ "$status" -ne 0 ] || [ -z "$summary" ]; then
        cat "$log"
        [ "${own_failed:-0}" -gt 0 ] || own_failed=1
    else
        grep '^skipped' "$log"
    fi
    echo "$command: ${summary:-it ended with status $status}"
    passed=$((passed + ${own_passed:-0}))
    failed=$((failed + own_failed))
    skipped=$((skipped + ${own_skipped:-0}))
done
echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ]
