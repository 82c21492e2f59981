operations:
  up:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    inputs: {bias: column}
    epilogue: gelu(acc + bias)
    kernels:
      - {tile: 64x256x64, schedule: ping_pong}
      - {arch: sm_80, tile: 128x128x64, stages: 3}
