#!/bin/sh
# Usage: tidy_kernel.sh KERNEL...
# Fails, and says why, if a kernel has dead code, a warning or a line over 100 columns.
set -u
project=$(dirname "$0")/../..
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
status=0
for kernel; do
    # Kernels mix int with CUDA's unsigned indices, and leave fields to be set later.
    g++ -std=c++17 -S -fcallgraph-info -Wall -Wextra -Werror -Wno-unknown-pragmas -Wno-sign-compare \
        -Wno-missing-field-initializers -include "$project/simulator/device.h" -x c++ "$kernel" \
        -o "$scratch/kernel.s" &&
        awk -f "$project/tests/emit/dead_code.awk" "$scratch/kernel.ci" "$kernel" &&
        awk 'length > 100 { print FILENAME ":" FNR ": this line is too long"; failed = 1 }
             END { exit failed }' "$kernel" || status=1
done
exit $status
