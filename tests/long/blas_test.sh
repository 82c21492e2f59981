#!/bin/sh
# examples/blas keeps BLAS's rules, by its own tests and by Netlib's programs, on a GPU or else on
# the CPU model. Needs CUDA_HOME.
# shellcheck source=tests/scripts/common.sh
. tests/scripts/common.sh
unset MAKEFLAGS MAKELEVEL
netlib=$(sh "$project/tools/setup.sh" blas-home)

# Eight default sets take minutes to compile, so most operations get one kernel instead.
one_kernel='s/}}$/}, kernels: [{tile: 16x16x16, warp: 16x16, align: 1, split_k: auto}]}/'

build_for_gpu() {
    sed -e /sgemm_nn/b -e /dgemm_tt/b -e "$one_kernel" "$project/configs/blas.yaml" >blas.yaml
    tilegen generate blas.yaml -o out && make -j"$(nproc)" -C out libblas.a
}

build_for_model() {
    for_arch sm_90a "$project/configs/blas.yaml"
    sed -i "$one_kernel" blas.yaml
    tilegen generate blas.yaml -o out || return
    for kernel in out/kernels/*.cu; do
        model_compile "$kernel" "$kernel.o" || return
    done
    cc -O1 -fPIC -I"$CUDA_HOME/include" -c out/src/catalog.c -o out/catalog.o
}

# link ARGUMENT...: with the wrapper and the catalog.
link() {
    set -- -Iout -I"$project/examples/blas" "$@" "$project/examples/blas/blas_gemm.c"
    if has_gpu; then
        cc -O1 -fPIC -I"$CUDA_HOME/include" "$@" out/libblas.a -L"$CUDA_HOME/lib64" \
            -lcudart_static -ldl -lrt -pthread
    else
        model_link "$@" out/catalog.o out/kernels/*.o
    fi
}

check_rules() { link "$@" "$project/tests/blas/rules.c" -o rules && ./rules; }

count() { echo $#; }

# run_netlib LETTER ROUTINE: tries every M, N and K among $sizes. The program reads, in order: the
# summary's file and unit; a trace's, which is off; whether to rewind that, to stop at a failure and
# to test the error exits; the largest error, in roundings; the sizes, alphas and betas, each after
# their count; and the routines.
run_netlib() {
    # shellcheck disable=SC2086 # a list
    printf '%s\n' "'summary'" 10 "'trace'" -1 F F T 16 "$(count $sizes)" "$sizes" \
        3 '0 1 -0.6' 3 '0 1 1.7' "$2  T" | LD_PRELOAD=$work/fortran.so "$netlib/xblat3$1"
    cat summary
}

# check_netlib LETTER ROUTINE
check_netlib() {
    expect "Netlib's $2 tests reach the wrapper" 0 'computed [1-9][0-9]* products' run_netlib "$@"
    expect "$2 passes the error exits" 0 "$2 +PASSED THE TESTS OF ERROR-EXITS" cat summary
    expect "$2 passes the computational tests" 0 "$2 +PASSED THE COMPUTATIONAL TESTS" cat summary
    rm -f summary
}

if has_gpu; then
    sizes='0 1 5 35 64'
    expect 'the catalog builds' 0 '' build_for_gpu
else
    sizes='0 1 5 19'
    expect 'the catalog builds for the model' 0 '' build_for_model
    skip 'BLAS with the default kernels: it needs a GPU'
fi
expect 'f32 keeps the rules' 0 ' 0 failed' check_rules -DSINGLE
expect 'f64 keeps the rules' 0 ' 0 failed' check_rules

if [ -n "$netlib" ]; then
    expect "Fortran's routines link" 0 '' link -shared "$project/tests/blas/fortran.c" -o fortran.so
    check_netlib s SGEMM
    check_netlib d DGEMM
else
    skip "Netlib's tests: \"sh tools/setup.sh blas\" installs them"
fi
finish
