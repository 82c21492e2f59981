# The MLP of a model whose weights have 4 bits, as GPTQ stores them. docs/narrow-weights.md describes
# the keys, and the other formats.
arch: sm_90a
operations:
  up:
    a: {type: bf16, layout: row}
    b: &weights {format: gptq, group: 128, symmetric: true}
    epilogue: silu(acc) * acc2
    sizes: [16x14336x4096, 2048x14336x4096]
  down:
    a: {type: bf16, layout: row}
    b: *weights
    sizes: [16x4096x14336, 2048x4096x14336]
