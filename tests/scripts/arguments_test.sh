#!/bin/sh
# A kernel's arguments have only the fields that it reads. Needs build/tests/every_part.yaml.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh

unread_fields() { awk -f "$project/tests/launcher/unread_fields.awk" "$@"; }

for config in "$project/build/tests/every_part.yaml" "$project"/tests/verify/*.yaml; do
    rm -rf out
    tilegen generate "$config" -o out >/dev/null 2>&1
    expect "the kernels of ${config##*/} read every field" 0 '^[1-9][0-9]* fields' \
        unread_fields out/kernels/*.cu
done

set -- out/kernels/*.cu
sed 's/^struct Problem {/&\n  long long spare;/' "$1" >spare.cu
expect 'a spare field is found' 1 'nothing reads Problem::spare' unread_fields spare.cu
finish
