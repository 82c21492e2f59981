#!/bin/sh
# Tests tools/setup.sh offline, on a pretend machine whose PATH holds only mocks
# and a few file utilities.
set -u

repo=$(CDPATH='' cd -- "$(dirname -- "$0")/../.." && pwd)
tmp=$(mktemp -d) && tmp=$(readlink -f "$tmp") || exit 1
trap 'rm -rf "$tmp"' EXIT
trap 'exit 1' INT TERM
machine=$tmp/machine
checkout="$machine/a checkout"
passed=0
failed=0

mkdir "$tmp/utils"
for tool in sh cat dirname env flock ln mkdir mv readlink rm sed sleep true; do
    for dir in /usr/bin /bin; do
        [ -x "$dir/$tool" ] && ln -s "$dir/$tool" "$tmp/utils/" && break
    done
done

# One program plays every tool. A file in $M/has marks an installed package or a
# fact about the machine, and $M/log records the installers' command lines.
cat >"$tmp/mock" <<'MOCK'
#!/bin/sh
name=${0##*/}
has() { [ -e "$M/has/$1" ]; }
add() {
    for package; do
        : >"$M/has/$package"
        case $package in
        gcc) tools='cc gcc' ;;
        g++) tools='c++ g++ gcc' ;;
        python3-pip) tools=python3 ;;
        libclang-rt-14-dev)
            tools=
            mkdir -p "$M/14.0.6/lib/linux"
            for lib in asan ubsan_standalone fuzzer; do
                : >"$M/14.0.6/lib/linux/libclang_rt.$lib-x86_64.a"
            done
            ;;
        libblas-test)
            tools=
            mkdir -p "$M/lib/a-machine/blas"
            ln -s "$M/../mock" "$M/lib/a-machine/blas/xblat3d"
            ;;
        lib* | check | root | passwordless) tools= ;;
        *) tools=$package ;;
        esac
        for tool in $tools; do ln -sf "$M/../mock" "$M/bin/$tool"; done
    done
}
record() { echo "$name $*" >>"$M/log" && echo "RUNNING $name"; }
# unpack ROOT TARGET RELEASE
unpack() {
    mkdir -p "$1/bin" "$1/$2/lib" "$1/$2/include"
    ln -s "$M/../mock" "$1/bin/nvcc"
    echo "$3" >"$1/bin/nvcc.release"
}
case $name:$1 in
mock:*) add "$@" ;;
id:*) has root && echo 0 || echo 1000 ;;
sudo:-*) has passwordless ;;
sudo:*) record "$@" && "$@" ;;
apt-get:update) record "$@" && ! has stale-source ;;
apt-get:install)
    record "$@"
    shift 3
    if has slow; then sleep 0.2; fi
    ! has offline && { has useless || add "$@"; }
    ;;
micromamba:* | mamba:* | conda:*) record "$@" && unpack "$5" targets/x86_64-linux "${9#*=}" && ! has offline ;;
python3:*) [ "$3" = --version ] || { record "$@" && unpack "$8/nvidia/cu13" . 13.0 && ! has offline; } ;;
pkg-config:*) has "$2" ;;
nvcc:--version) echo "Cuda compilation tools, release $(cat "$0.release"), V0" ;;
nvidia-smi:) echo "| NVIDIA-SMI 1.2.3    Driver Version: 1.2.3    CUDA Version: $(cat "$M/driver") |" ;;
nvidia-smi:--query-gpu=compute_cap) cat "$M/cards" ;;
*:--version) ;;
clang:-print-resource-dir) echo "$M/14.0.6" ;;
*:-dumpversion) echo 12 ;;
*:-print-file-name=*) has libgcc-12-dev && echo "$0" || echo "${1#*=}" ;;
*:-E)
    read -r line
    case $line in
    *stdio.h*) has libc6-dev ;;
    *yaml.h*) has libyaml-dev ;;
    *jansson.h*) has libjansson-dev ;;
    esac
    ;;
*) exit 1 ;;
esac
MOCK
chmod +x "$tmp/mock"

# given TITLE PACKAGE...: starts a case on a new machine.
given() {
    title=$1
    shift
    rm -rf "$machine"
    mkdir -p "$machine/bin" "$machine/has" "$checkout/tools"
    cp "$repo/tools/setup.sh" "$checkout/tools/"
    M=$machine "$tmp/mock" id "$@"
    vars=
}

# setup WHAT...: $vars may hold one more NAME=VALUE for the environment.
setup() {
    env -i M="$machine" PATH="$machine/bin:$tmp/utils" SYSTEM_CUDA="$machine/system" \
        SYSTEM_LIBRARIES="$machine/lib" ${vars:+"$vars"} sh "$checkout/tools/setup.sh" "$@" </dev/null
}

run() {
    : >"$machine/log"
    out=$(setup "$@" 2>&1)
    status=$?
    log=$(cat "$machine/log")
}

expect() {
    if "$@"; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        printf 'FAIL %s: %s\nstatus %s, output:\n%s\n' "$title" "$*" "$status" "$out"
    fi
}

# shellcheck disable=SC2254 # the argument is a pattern
matches() { case $1 in $2) ;; *) return 1 ;; esac; }
ended() { [ "$status" = "$1" ] && matches "$out" "$2"; }
silent() { ended 0 '' && [ -z "$log" ]; }
installed() { [ "$status" = 0 ] && matches "$log" "*$apt $*"; }
apt='apt-get install -y --no-install-recommends'

# toolkit ROOT RELEASE
toolkit() {
    mkdir -p "$1/bin"
    cp "$tmp/mock" "$1/bin/nvcc"
    echo "$2" >"$1/bin/nvcc.release"
}

# gpus RELEASE CAPABILITY...: a driver for that release of CUDA, and cards.
gpus() {
    M=$machine "$tmp/mock" nvidia-smi
    echo "$1" >"$machine/driver"
    shift
    printf '%s\n' "$@" >"$machine/cards"
}

given 'bare machine' root apt-get
run generator
expect ended 0 "setup: missing*setup: installing with: $apt gcc*RUNNING*"
expect installed gcc libc6-dev libyaml-dev libjansson-dev
run tests lint
expect installed g++ pkg-config cmake ccache git strace valgrind check libgcc-12-dev clang-format clang-tidy shellcheck
run fuzz
expect installed "clang*$apt libclang-rt-14-dev"
run blas-home
expect silent
run blas
expect installed libblas-test
run blas-home
expect ended 0 "$machine/lib/a-machine/blas"
run generator tests blas lint fuzz
expect silent

given 'one library missing' root apt-get gcc libc6-dev libyaml-dev stale-source
run generator
expect installed libjansson-dev

given 'CC and CXX' root apt-get clang g++ pkg-config cmake ccache git strace valgrind check
vars=CC=clang
run tests
expect installed libclang-rt-14-dev
vars=CC=/no/such/cc
run generator
expect ended 3 "*'/no/such/cc'"
given 'CC and CXX' apt-get gcc g++ pkg-config cmake ccache git strace valgrind check libgcc-12-dev
vars=CXX=clang++-15
run tests
expect ended 3 '*missing: clang-15*'

given 'no rights' apt-get gcc libc6-dev libyaml-dev
run generator
expect ended 3 "*as root*: apt-get update && $apt libjansson-dev"
expect [ -z "$log" ]
M=$machine "$tmp/mock" sudo
run generator
expect ended 3 "*: sudo apt-get update && sudo $apt libjansson-dev"
expect [ -z "$log" ]
M=$machine "$tmp/mock" passwordless
run generator
expect ended 0 "*installing with: sudo $apt libjansson-dev*RUNNING sudo*"

given 'no apt-get' root gcc libc6-dev
run generator
expect ended 3 '*no apt-get*: libyaml-dev libjansson-dev'

given 'apt-get fails' root apt-get offline
run lint
expect ended 1 '*could not install clang-format*'
given 'apt-get does not help' root apt-get useless
run lint
expect ended 1 '*still not usable: clang-format*'

given 'bad usage' root apt-get
run
expect ended 2 '*usage*'
run generator nonsense
expect ended 2 "*'nonsense'*"
expect [ -z "$log" ]

given 'two at once' root apt-get slow
setup lint >/dev/null 2>&1 &
setup lint >/dev/null 2>&1
wait
expect [ "$(grep -c install "$machine/log")" = 1 ]

given 'toolkit from conda-forge' g++ micromamba offline
run cuda
expect ended 1 '*could not install CUDA'
run cuda-home
expect silent
rm "$machine/has/offline"
run cuda
expect ended 0 'setup: *conda-forge*RUNNING micromamba'
expect matches "$log" '* --override-channels -c conda-forge cuda-version=13.0 *'
expect [ -d "$checkout/.toolkit/include" ]
expect [ -d "$checkout/.toolkit/lib64" ]
run cuda
expect silent

given 'toolkit from wheels' root apt-get
run cuda
expect installed 'g++ python3-pip*python3 -m pip install *'
expect [ -d "$checkout/.toolkit/lib64" ]
expect [ ! -e "$checkout/.toolkit.partial" ]

title='cuda-home order'
vars=CUDA_HOME=$machine/chosen
expect [ "$(setup cuda-home)" = "$checkout/.toolkit" ]
for root in system linked chosen; do
    toolkit "$machine/$root" 13.0
    [ "$root" = linked ] && ln -s "$machine/linked/bin/nvcc" "$machine/bin/nvcc"
    expect [ "$(setup cuda-home)" = "$machine/$root" ]
done

# Each row is the release to install, the driver's, and the cards.
for row in '13.0 13.2 9.0' '12.9 12.9 9.0' '12.8 12.8 12.0' '12.4 12.6 8.9' '12.4 12.2 8.0' \
    '12.9 13.0 7.0' '12.9 13.0 12.0 7.0'; do
    given "installing $row" g++ micromamba
    # shellcheck disable=SC2086 # several arguments
    gpus ${row#* }
    run cuda
    expect matches "$log" "* cuda-version=${row%% *} *"
    run cuda
    expect silent
done

# Each row is the machine's toolkit, the driver's release, a card, and the objection.
for row in '12.0 13.0 8.0 12.4 or newer' '11.8 12.4 8.0 12.4 or newer' '13.0 12.8 9.0 the driver is for CUDA 12.8' \
    '13.0 13.0 7.0 needs CUDA 12' '12.6 12.8 12.0 12.8 or newer'; do
    given "replacing $row" g++ micromamba
    # shellcheck disable=SC2086 # several arguments
    set -- $row
    toolkit "$machine/system" "$1"
    gpus "$2" "$3"
    shift 3
    expect [ "$(setup cuda-home)" = "$machine/system" ]
    run cuda
    expect ended 0 "setup: not using $machine/system*$**installing CUDA*"
    expect [ "$(setup cuda-home)" = "$checkout/.toolkit" ]
done
vars=CUDA_HOME=$machine/system
run cuda
expect ended 0 'setup: not using *12.8 or newer'

given 'a newer toolkit of the same major version as the driver' g++ micromamba
toolkit "$machine/system" 12.9
gpus 12.2 9.0
run cuda
expect silent

given 'a driver for CUDA 11' g++ micromamba
gpus 11.4 8.0
run cuda
expect ended 3 '*driver is too old*550 or newer*'
expect [ -z "$log" ]

given 'CUDA 12 without conda' g++ python3-pip
gpus 12.4 8.0
run cuda
expect ended 3 '*needs CUDA 12.4*conda*'
expect [ -z "$log" ]

given 'for the tests' g++ micromamba python3-pip
toolkit "$checkout/.toolkit-12" 12.9
run cuda-12 wheels
expect matches "$log" '* cuda-version=12.4 *nvidia-cuda-nvrtc==13.0*nvidia-cuda-nvrtc-cu12==12.4*'
run cuda-12 wheels
expect silent

echo "$passed passed, $failed failed"
[ "$failed" = 0 ]
