arch: native
operations:
  layer:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    inputs: {bias: column}
    epilogue: relu(acc + bias)
    kernels:
      - {tile: 64x64x64}
