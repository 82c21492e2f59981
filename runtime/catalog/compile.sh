# Runs a command that compiles a kernel, and fails where ptxas only remarks on a slow one.
#
# usage: sh compile.sh KERNEL COMMAND...
# shellcheck shell=sh
kernel=$1
shift
log=$("$@" 2>&1)
status=$?
[ -z "$log" ] || printf '%s\n' "$log" >&2
case $log in
*'(C75'*) # either can halve a kernel's speed
    echo "$kernel: error: ptxas serialised wgmma or ignored setmaxnreg; build without -G and -rdc, or use a smaller warp shape" >&2
    exit 1
    ;;
*'Unsupported gpu architecture'*)
    echo "$kernel: error: this CUDA toolkit cannot build for its architecture. sm_70 needs CUDA 12.9 or older, and sm_100 and sm_120 need 12.8 or newer; set CUDA_HOME, or CMake's CUDAToolkit_ROOT, to such a toolkit" >&2
    ;;
esac
exit $status
