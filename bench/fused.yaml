# The fused epilogues that docs/performance.md reports, with the default kernels.
name: fused
arch: sm_90a
operations:
  gelu_residual:
    a: &x {type: bf16, layout: row}
    b: &weights {type: bf16, layout: col}
    d: *x
    inputs: {bias: column, residual: element}
    epilogue: gelu_tanh(acc + bias) + residual
    sizes: &sizes [8192x3072x768, 4096x4096x1024, 4096x4096x4096, 2048x28672x4096]
  gelu:
    a: *x
    b: *weights
    d: *x
    inputs: {bias: column}
    epilogue: gelu_tanh(acc + bias)
    sizes: *sizes
  swiglu: # each B has half of the others' N
    a: *x
    b: *weights
    d: *x
    epilogue: silu(acc) * acc2
    sizes: [8192x1536x768, 4096x2048x1024, 4096x2048x4096, 2048x14336x4096]
