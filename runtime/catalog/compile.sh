# Runs a command that compiles a kernel. It fails where the result would be slow or could not be
# loaded, and gives a card that the toolkit does not know PTX.
#
# usage: sh compile.sh KERNEL COMMAND... OUTPUT
# shellcheck shell=sh
kernel=$1
shift
for output; do :; done

refuse() {
    echo "$kernel: error: $1" >&2
    rm -f "$output"
    exit 1
}

log=$("$@" 2>&1)
status=$?
# Releases word their refusal of an architecture differently, but all quote its name.
case $log in
*'nvcc fatal'*_1[0-9][0-9]\'*)
    # Kernels for sm_100 and newer use no instruction that sm_90 lacks.
    for argument; do
        shift
        case $argument in -arch=sm_1[0-9][0-9]) argument=-arch=compute_90 ;; esac
        set -- "$@" "$argument"
    done
    echo "$kernel: note: the toolkit is older than this architecture, so the driver will compile the PTX" >&2
    log=$("$@" 2>&1)
    status=$?
    ;;
*'nvcc fatal'*_70\'*)
    refuse "sm_70 needs CUDA 12.9 or older; set CUDA_HOME, or CMake's CUDAToolkit_ROOT, to such a toolkit"
    ;;
esac

[ -z "$log" ] || printf '%s\n' "$log" >&2
case $log in
*'(C75'*) # either can halve a kernel's speed
    refuse 'ptxas serialised wgmma or ignored setmaxnreg; build without -G, or use a smaller warp shape'
    ;;
esac
if [ $status = 0 ] && grep -qs __cudaRegisterLinkedBinary "$output"; then
    refuse 'the library has no device link step; build without -dlto and -ewp'
fi
exit $status
