# shellcheck shell=sh
# Sourced by the script tests, which run from the project's root and then work in a scratch folder.
set -u
project=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit 1
passed=0 failed=0 skipped=0

program=${TILEGEN:-$project/build/tilegen}
tilegen() { "$program" "$@"; }

# expect NAME STATUS PATTERN COMMAND...: the command must end with STATUS and print a line that
# matches PATTERN, unless that is empty. Its output stays in $work/output.
expect() {
    name=$1 wanted=$2 pattern=$3
    shift 3
    "$@" >"$work/output" 2>&1
    status=$?
    if [ "$status" -eq "$wanted" ] && { [ -z "$pattern" ] || grep -Eq -- "$pattern" "$work/output"; }; then
        passed=$((passed + 1))
        echo "ok      $name"
    else
        failed=$((failed + 1))
        echo "FAILED  $name: expected status $wanted and /$pattern/; got status $status and:"
        head -n 30 "$work/output"
    fi
}

skip() {
    skipped=$((skipped + 1))
    echo "skipped $1"
}

# for_arch ARCH CONFIG: copies a config into the current folder with ARCH in place of `native`.
for_arch() { sed "s/^arch: native/arch: $1/" "$2" >"${2##*/}"; }

has_gpu() { nvidia-smi -L >/dev/null 2>&1; }

# loads LIBRARY: the dynamic loader finds every symbol that it needs.
loads() { [ -f "$1" ] && ! ldd -r "$1" 2>&1 | grep -E 'undefined|not found'; }

python=$project/.python/bin/python
[ -x "$python" ] || python=python3

# model_compile SOURCE OBJECT [FLAG]...: a kernel, for the CPU model.
model_compile() {
    source=$1 object=$2
    shift 2
    c++ -std=c++17 -O1 -w -fPIC -fwrapv -fno-strict-aliasing -include "$project/simulator/device.h" \
        -I"$CUDA_HOME/include" "$@" -x c++ -c "$source" -o "$object"
}

# model_link ARGUMENT...: with the model in place of the CUDA runtime. `make test` has built its objects.
model_link() {
    cc -O1 -fPIC -I"$project" -I"$CUDA_HOME/include" "$@" "$project/tests/api/model_runtime.c" \
        "$project"/build/api-model/cpu/*.o -lstdc++ -lm -pthread
}

finish() {
    echo "$passed passed, $failed failed, $skipped skipped"
    [ "$failed" -eq 0 ]
}
