#!/bin/sh
# Installs whatever a make target needs and this machine lacks, saying so first.
# Silent and offline when nothing is missing.
#
# usage: sh tools/setup.sh WHAT...
#   generator  C compiler ($CC), libyaml, Jansson
#   tests      Check, pkg-config, C++ compiler ($CXX), ASan and UBSan runtimes, CMake, ccache, git
#   lint       clang-format, clang-tidy, ShellCheck
#   python     ruff, mypy, jsonschema and PyYAML in .python; with conda also PyTorch for the CPU
#   fuzz       clang, libFuzzer
#   cuda       g++, and CUDA in .toolkit if the machine has no toolkit
#   cuda-12    CUDA 12.9, the last for sm_70, in .toolkit-12 if the machine has conda
#   cuda-home  installs nothing; prints the root of the toolkit to use, if any
#
# Exit status: 1 an install failed, 2 bad usage, 3 the user has to install.
set -eu

CC=${CC:-cc}
CXX=${CXX:-c++}
SYSTEM_CUDA=${SYSTEM_CUDA:-/usr/local/cuda}
cuda_version=13.0
toolkit=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)/.toolkit
python=${toolkit%/*}/.python

say() { printf 'setup: %s\n' "$*" >&2; }
die() { say "$2"; exit "$1"; }
have() { command -v "$1" >/dev/null 2>&1; }
need() { case "$missing " in *" $1 "*) ;; *) missing="$missing $1" ;; esac; }

cuda_home() {
    # The nvcc on PATH may be a link into its toolkit.
    nvcc=$(command -v nvcc) && nvcc=$(readlink -f "$nvcc")
    for root in "${CUDA_HOME-}" "${nvcc%/bin/nvcc}" "$SYSTEM_CUDA" "$toolkit"; do
        if [ -n "$root" ] && [ -x "$root/bin/nvcc" ]; then
            printf '%s\n' "$root"
            return
        fi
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
            for tool in pkg-config cmake ccache git; do
                have "$tool" || need "$tool"
            done
            pkg-config --exists check 2>/dev/null || need check
            need_runtime "$CC" asan
            need_runtime "$CC" ubsan
            ;;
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
            if [ -z "$(cuda_home)" ] && ! find_conda >/dev/null; then
                python3 -m pip --version >/dev/null 2>&1 || need python3-pip
            fi
            ;;
        cuda-12) need_cxx g++ ;;
        python)
            if [ ! -e "$python/ready" ] && ! find_conda >/dev/null; then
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

# The wheel's NVRTC has no run path, so it would find its builtins library only
# through LD_LIBRARY_PATH. This renames NVRTC, and gives its name to an empty
# library that depends on both. dlsym also searches a library's dependencies.
# The wrapper is linked against an empty file of the new name, because the real
# NVRTC's soname would make the wrapper depend on itself.
wrap_nvrtc() (
    cd "$1"
    nvrtc=libnvrtc.so.${cuda_version%.*}
    gcc -shared -x c /dev/null -o "$nvrtc.real"
    gcc -shared -o wrapper -Wl,--no-as-needed,-rpath,\$ORIGIN -L. \
        "-l:$nvrtc.real" "-l:libnvrtc-builtins.so.$cuda_version"
    mv "$nvrtc" "$nvrtc.real"
    mv wrapper "$nvrtc"
)

# Works in a folder beside .toolkit and renames it last, so that an interrupted
# install is never taken for a toolkit.
install_toolkit() {
    stage=$toolkit.partial
    rm -rf "$stage"
    if conda=$(find_conda); then
        say "no CUDA toolkit; installing CUDA $cuda_version (600 MB) from conda-forge into $toolkit"
        # cuda-nvcc would bring a second GCC; cuda-nvcc-impl uses the system's.
        "$conda" create -q -y -p "$stage" --override-channels -c conda-forge \
            "cuda-version=$cuda_version" cuda-nvcc-impl cuda-nvrtc-dev ||
            die 1 "$conda could not install CUDA"
        root=$stage
        # Not lib/, where conda's libstdc++ and libgcc_s would shadow the system's.
        target=$(cd "$root" && echo targets/*-linux)
        ln -s "$target/lib" "$root/lib64"
        ln -s "$target/include" "$root/include"
    else
        say "no CUDA toolkit; installing CUDA $cuda_version (500 MB) from NVIDIA's wheels into $toolkit"
        PIP_ROOT_USER_ACTION=ignore python3 -m pip install -q --only-binary :all: --target "$stage" \
            "cuda-toolkit[nvcc,nvvm,crt,cccl,cudart,nvrtc]==$cuda_version.*" ||
            die 1 "pip could not install CUDA"
        root=$stage/nvidia/cu${cuda_version%.*}
        ln -s lib "$root/lib64" # where nvcc looks for the runtime
        wrap_nvrtc "$root/lib"
    fi
    "$root/bin/nvcc" --version >/dev/null || die 1 "the installed nvcc does not run"
    rm -rf "$toolkit"
    mv "$root" "$toolkit"
    rm -rf "$stage"
}

install_old_toolkit() {
    stage=$toolkit-12.partial
    rm -rf "$stage"
    say "installing CUDA 12.9's compiler from conda-forge into $toolkit-12, to build for sm_70"
    "$(find_conda)" create -q -y -p "$stage" --override-channels -c conda-forge \
        cuda-version=12.9 cuda-nvcc-impl || die 1 "conda could not install CUDA 12.9"
    mv "$stage" "$toolkit-12"
}

# A Python environment's scripts contain its path, so it cannot be renamed into
# place. The file `ready` marks a finished install instead.
install_python() {
    rm -rf "$python"
    if conda=$(find_conda); then
        say "installing Python's linters and PyTorch for the CPU from conda-forge into $python"
        "$conda" create -q -y -p "$python" --override-channels -c conda-forge \
            python=3.12 pytorch-cpu ruff mypy jsonschema pyyaml || die 1 "conda could not install them"
    else
        say "installing Python's linters into $python"
        { python3 -m venv --system-site-packages "$python" &&
            "$python/bin/pip" install -q --ignore-installed ruff mypy jsonschema pyyaml; } || die 1 "pip could not install them"
    fi
    touch "$python/ready"
}

usage='usage: setup.sh {generator|tests|lint|python|fuzz|cuda|cuda-12}... | cuda-home'
[ $# -gt 0 ] || die 2 "$usage"
if [ "$*" = cuda-home ]; then
    cuda_home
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
*" cuda "*) [ -n "$(cuda_home)" ] || install_toolkit ;;
esac
case " $* " in
*" cuda-12 "*) [ -d "$toolkit-12" ] || ! find_conda >/dev/null || install_old_toolkit ;;
esac
case " $* " in
*" python "*) [ -e "$python/ready" ] || install_python ;;
esac
