arch: native
operations:
  layer:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    inputs: {residual: element}
    epilogue: acc + residual
    kernels:
      - {tile: 32x32x32}
