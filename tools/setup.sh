#!/bin/sh
# Installs whatever a make target needs and this machine lacks, saying so first.
# Silent and offline when nothing is missing.
#
# usage: sh tools/setup.sh WHAT...
#   generator  C compiler ($CC), libyaml, Jansson
#   tests      Check, pkg-config, C++ compiler ($CXX), ASan and UBSan runtimes, CMake, ccache, git
#   blas       Netlib's test programs for BLAS
#   blas-home  installs nothing; prints the folder of those programs, if any
#   lint       clang-format, clang-tidy, ShellCheck
#   python     ruff, mypy, jsonschema and PyYAML in .python; with conda also PyTorch for the CPU,
#              safetensors, transformers, peft and build
#   fuzz       clang, libFuzzer
#   cuda       g++, and CUDA in .toolkit if no toolkit here suits the driver and the cards
#   cuda-12    the compiler of the oldest supported CUDA, in .toolkit-12, if the machine has conda
#   wheels     NVRTC's wheels, each alone in a folder of .toolkit-wheels, for the tests
#   cuda-home  installs nothing; prints the root of the toolkit to use, if any
#
# Exit status: 1 an install failed, 2 bad usage, 3 the user has to install.
set -eu

CC=${CC:-cc}
CXX=${CXX:-c++}
SYSTEM_CUDA=${SYSTEM_CUDA:-/usr/local/cuda}
SYSTEM_LIBRARIES=${SYSTEM_LIBRARIES:-/usr/lib}
oldest_cuda=12.4
newest_cuda=13.0
toolkit=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)/.toolkit
python=${toolkit%/*}/.python

say() { printf 'setup: %s\n' "$*" >&2; }
die() { say "$2"; exit "$1"; }
have() { command -v "$1" >/dev/null 2>&1; }
need() { case "$missing " in *" $1 "*) ;; *) missing="$missing $1" ;; esac; }

# at_least A B, for releases such as 12.4.
at_least() { [ "${1%.*}" -gt "${2%.*}" ] || { [ "${1%.*}" = "${2%.*}" ] && [ "${1#*.}" -ge "${2#*.}" ]; }; }

release_of() { "$1/bin/nvcc" --version 2>/dev/null | sed -n 's/.*release \([0-9]*\.[0-9]*\),.*/\1/p'; }

# Sets driver_cuda to the newest release that the driver knows, and capabilities to those of the
# cards. Both are empty without a driver. The driver's own number would mislead where NVIDIA's
# compatibility package is installed.
read_gpus() {
    driver_cuda=$(nvidia-smi 2>/dev/null | sed -n 's/.*CUDA[A-Z ]*Version: *\([0-9]*\.[0-9]*\).*/\1/p')
    capabilities=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | sed -n '/^[0-9]*\.[0-9]*$/p')
}

# objection RELEASE: prints why that toolkit does not suit this machine, or nothing if it does.
objection() {
    if ! at_least "$1" $oldest_cuda; then
        echo "tilegen needs $oldest_cuda or newer"
    elif [ -n "$driver_cuda" ] && ! at_least "$driver_cuda" "${1%.*}.0"; then
        # A driver runs every release of its own major version and of older ones.
        echo "the driver is for CUDA $driver_cuda"
    else
        for capability in $capabilities; do
            if at_least "$1" 13.0 && ! at_least "$capability" 7.5; then
                echo "a card of compute capability $capability needs CUDA 12" && return
            elif at_least "$capability" 10.0 && ! at_least "$1" 12.8; then
                echo "a card of compute capability $capability needs 12.8 or newer" && return
            fi
        done
    fi
}

# Prints the root of each toolkit here, the preferred one first.
toolkits() {
    # The nvcc on PATH may be a link into its toolkit.
    nvcc=$(command -v nvcc) && nvcc=$(readlink -f "$nvcc")
    for root in "${CUDA_HOME-}" "${nvcc%/bin/nvcc}" "$SYSTEM_CUDA" "$toolkit"; do
        if [ -n "$root" ] && [ -x "$root/bin/nvcc" ]; then printf '%s\n' "$root"; fi
    done
}

suitable_toolkits() {
    toolkits | while IFS= read -r root; do
        release=$(release_of "$root")
        if [ -n "$release" ] && [ -z "$(objection "$release")" ]; then printf '%s\n' "$root"; fi
    done
}

# With SETUP=no there may be no suitable toolkit, and an old one still builds many catalogs.
cuda_home() { { suitable_toolkits && toolkits; } | sed -n 1p; }

# Prefers a release that is no newer than the driver, which can then also compile its PTX.
release_to_install() {
    choice=
    for release in $newest_cuda 12.9 12.8 $oldest_cuda; do
        [ -z "$(objection "$release")" ] || continue
        choice=$release
        ! at_least "${driver_cuda:-$release}" "$release" || break
    done
    [ -n "$choice" ] || die 3 "the NVIDIA driver is too old: it is for CUDA $driver_cuda; install 550 or newer"
    echo "$choice"
}

blas_home() {
    for program in "$SYSTEM_LIBRARIES"/*/blas/xblat3d; do
        if [ -x "$program" ]; then dirname "$program" && return; fi
    done
}

find_conda() { command -v micromamba || command -v mamba || command -v conda; }

# has_header COMPILER LANGUAGE HEADER. COMPILER may be several words ("ccache gcc").
has_header() { echo "#include <$3>" | $1 -E -x "$2" - >/dev/null 2>&1; }

need_compiler() {
    $1 --version >/dev/null 2>&1 && return
    case $1 in
    *[/\ ]*) die 3 "cannot run the compiler '$1'" ;;
    cc) need gcc ;;
    c++) need g++ ;;
    clang++*) need "clang${1#clang++}" ;;
    gcc* | g++* | clang*) need "$1" ;;
    *) die 3 "cannot run the compiler '$1'" ;;
    esac
}

need_cxx() {
    need_compiler "$1"
    has_header "$1" c++ cstddef || need g++
}

need_pip() { python3 -m pip --version >/dev/null 2>&1 || need python3-pip; }

# need_runtime COMPILER LIBRARY. The package is named after the compiler's
# version, so a compiler that is itself missing is left to the next round.
need_runtime() {
    if dir=$($1 -print-resource-dir 2>/dev/null); then
        for lib in "$dir"/lib/*/"libclang_rt.$2"*.a; do
            [ -f "$lib" ] && return
        done
        version=${dir##*/}
        need "libclang-rt-${version%%.*}-dev"
    elif version=$($1 -dumpversion 2>/dev/null); then
        [ -f "$($1 -print-file-name="lib$2.so")" ] || need "libgcc-${version%%.*}-dev"
    fi
}

# Sets $missing to the Debian packages to install. It asks the tools, not dpkg,
# so that copies installed some other way count.
probe() {
    missing=
    for what; do
        case $what in
        generator)
            need_compiler "$CC"
            has_header "$CC" c stdio.h || need libc6-dev
            has_header "$CC" c yaml.h || need libyaml-dev
            has_header "$CC" c jansson.h || need libjansson-dev
            ;;
        tests)
            need_compiler "$CC"
            need_cxx "$CXX"
            for tool in pkg-config cmake ccache git strace valgrind; do
                have "$tool" || need "$tool"
            done
            pkg-config --exists check 2>/dev/null || need check
            need_runtime "$CC" asan
            need_runtime "$CC" ubsan
            ;;
        blas) [ -n "$(blas_home)" ] || need libblas-test ;;
        lint)
            for tool in clang-format clang-tidy shellcheck; do
                have "$tool" || need "$tool"
            done
            ;;
        fuzz)
            need_compiler clang
            need_runtime clang fuzzer
            ;;
        cuda)
            need_cxx g++ # nvcc runs GCC whatever $CXX is
            [ -n "$(suitable_toolkits)" ] || find_conda >/dev/null || need_pip
            ;;
        cuda-12) need_cxx g++ ;;
        wheels) [ -d "$toolkit-wheels" ] || need_pip ;;
        python)
            if [ ! -e "$python/complete" ] && ! find_conda >/dev/null; then
                python3 -c 'import ensurepip' 2>/dev/null || need python3-venv
            fi
            ;;
        *) die 2 "unexpected '$what'; $usage" ;;
        esac
    done
}

install_packages() {
    have apt-get || die 3 "no apt-get here; install the equivalents of these Debian packages:$missing"
    install="apt-get install -y --no-install-recommends$missing"
    say "missing:$missing"
    if [ "$(id -u)" = 0 ]; then
        sudo=
    elif ! have sudo; then
        die 3 "run this as root, then try again: apt-get update && $install"
    elif sudo -n true 2>/dev/null || { (: </dev/tty) 2>/dev/null && sudo -v; }; then
        sudo=sudo
    else
        die 3 "run this, then try again: sudo apt-get update && sudo $install"
    fi
    say "installing with: ${sudo:+sudo }$install"
    # One unreachable third-party source fails the update but not the install.
    $sudo apt-get update -qq || true
    # shellcheck disable=SC2086 # $install is a command line
    $sudo env DEBIAN_FRONTEND=noninteractive $install || die 1 "apt-get could not install$missing"
}

# from_conda FOLDER RELEASE [PACKAGE]...: nvcc and the runtime, and those packages.
from_conda() {
    folder=$1 release=$2
    shift 2
    # cuda-nvcc would bring a second GCC; cuda-nvcc-impl uses the system's.
    "$(find_conda)" create -q -y -p "$folder" --override-channels -c conda-forge \
        "cuda-version=$release" cuda-nvcc-impl "$@" || die 1 "conda could not install CUDA"
    # Not lib/, where conda's libstdc++ and libgcc_s would shadow the system's.
    target=$(cd "$folder" && echo targets/*-linux)
    ln -s "$target/lib" "$folder/lib64"
    ln -s "$target/include" "$folder/include"
}

# from_pip FOLDER REQUIREMENT
from_pip() {
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install -q --only-binary :all: --target "$1" "$2" ||
        die 1 "pip could not install $2"
}

# Each install works in a folder beside its own and renames it last, so that an interrupted one is
# never taken for a toolkit.
install_toolkit() {
    release=$(release_to_install)
    stage=$toolkit.partial
    rm -rf "$stage"
    if find_conda >/dev/null; then
        say "no suitable CUDA toolkit; installing CUDA $release (600 MB) from conda-forge into $toolkit"
        root=$stage
        from_conda "$root" "$release" cuda-nvrtc-dev
    elif at_least "$release" 13.0; then
        say "no suitable CUDA toolkit; installing CUDA $release (500 MB) from NVIDIA's wheels into $toolkit"
        from_pip "$stage" "cuda-toolkit[nvcc,nvvm,crt,cccl,cudart,nvrtc]==$release.*"
        root=$stage/nvidia/cu${release%.*}
        ln -s lib "$root/lib64" # where nvcc looks for the runtime
    else
        die 3 "this machine needs CUDA $release, whose wheels lack nvcc; install that toolkit, or conda, then try again"
    fi
    "$root/bin/nvcc" --version >/dev/null || die 1 "the installed nvcc does not run"
    rm -rf "$toolkit"
    mv "$root" "$toolkit"
    rm -rf "$stage"
}

ensure_toolkit() {
    preferred=$(toolkits | sed -n 1p)
    suitable=$(suitable_toolkits | sed -n 1p)
    # Passing over a toolkit is worth a line when it costs a download, or when the user named it.
    if [ "$preferred" != "$suitable" ] && { [ -z "$suitable" ] || [ "$preferred" = "${CUDA_HOME-}" ]; }; then
        release=$(release_of "$preferred")
        say "not using $preferred, which is CUDA ${release:-of no known release}: $(objection "${release:-0.0}")"
    fi
    [ -n "$suitable" ] || install_toolkit
}

install_oldest_toolkit() {
    stage=$toolkit-12.partial
    rm -rf "$stage"
    say "installing CUDA $oldest_cuda's compiler from conda-forge into $toolkit-12, for the tests"
    from_conda "$stage" $oldest_cuda
    rm -rf "$toolkit-12"
    mv "$stage" "$toolkit-12"
}

# The newest layout, the oldest supported release, and one that is too old for some kernels.
install_wheels() {
    stage=$toolkit-wheels.partial
    rm -rf "$stage"
    say "installing NVRTC's wheels into $toolkit-wheels, for the tests"
    from_pip "$stage/newest" "nvidia-cuda-nvrtc==$newest_cuda.*"
    from_pip "$stage/oldest" "nvidia-cuda-nvrtc-cu12==$oldest_cuda.*"
    from_pip "$stage/unsupported" 'nvidia-cuda-nvrtc-cu12==12.0.*'
    mv "$stage" "$toolkit-wheels"
}

# A Python environment's scripts contain its path, so it cannot be renamed into
# place. The file `complete` marks a finished install instead.
install_python() {
    rm -rf "$python"
    if conda=$(find_conda); then
        say "installing Python's linters and PyTorch for the CPU from conda-forge into $python"
        "$conda" create -q -y -p "$python" --override-channels -c conda-forge \
            python=3.12 pip pytorch-cpu safetensors ruff mypy jsonschema pyyaml ||
            die 1 "conda could not install them"
        PIP_ROOT_USER_ACTION=ignore "$python/bin/pip" install -q build types-setuptools transformers peft ||
            die 1 "pip could not install transformers"
    else
        say "installing Python's linters into $python"
        { python3 -m venv --system-site-packages "$python" &&
            "$python/bin/pip" install -q --ignore-installed ruff mypy jsonschema pyyaml; } || die 1 "pip could not install them"
    fi
    touch "$python/complete"
}

usage='usage: setup.sh {generator|tests|blas|lint|python|fuzz|cuda|cuda-12|wheels}... | cuda-home | blas-home'
[ $# -gt 0 ] || die 2 "$usage"
case " $* " in
*" cuda "* | " cuda-home ") read_gpus ;;
esac
if [ "$*" = cuda-home ]; then
    cuda_home
    exit
elif [ "$*" = blas-home ]; then
    blas_home
    exit
fi

# Copies of this script that make -j starts take turns. They lock the script
# itself, so that no lock file is left behind. They do so before probing, so
# that no copy sees a half-done install.
exec 9<"$0" >&2
flock 9 2>/dev/null || true

probe "$@"
for _round in compilers runtimes; do
    [ -n "$missing" ] || break
    asked=$missing
    install_packages 9<&-
    probe "$@"
    [ "$missing" != "$asked" ] || break
done
[ -z "$missing" ] || die 1 "installed but still not usable:$missing"

case " $* " in
*" cuda "*) ensure_toolkit ;;
esac
case " $* " in
*" cuda-12 "*) [ "$(release_of "$toolkit-12")" = $oldest_cuda ] || ! find_conda >/dev/null || install_oldest_toolkit ;;
esac
case " $* " in
*" wheels "*) [ -d "$toolkit-wheels" ] || install_wheels ;;
esac
case " $* " in
*" python "*) [ -e "$python/complete" ] || install_python ;;
esac
