# Groups, gather and scatter, with each loader and each store.
name: routed
operations:
  experts:
    a: &a {type: bf16, layout: row}
    b: &b {type: bf16, layout: col}
    groups: m
    kernels:
      - {tile: 64x256x32, stages: 2} # it defers subtiles
      - {tile: 16x64x32, stages: 2, cluster: auto, repack: true}
      - {arch: sm_80, tile: 32x32x32, stages: 3}

  gate_up:
    a: {type: e4m3, layout: row, scale: 1x128, from: bf16}
    b: {type: e4m3, layout: col, scale: 128x128}
    d: {type: e4m3, scale: 1x128}
    groups: m
    gather: true
    epilogue: silu(acc) * acc2
    kernels:
      - {tile: 16x128x128, stages: 2}
      - {arch: sm_89, tile: 16x128x64}

  down:
    a: *a
    b: {format: mxfp4}
    groups: m
    gather: true
    scatter: true
    inputs: {bias: column, weight: {per: row, type: f32}}
    epilogue: (acc + bias) * weight
    kernels:
      - {tile: 8x64x64, stages: 2}
      - {arch: sm_80, tile: 16x32x64}

  lookup:
    a: {type: f16, layout: row}
    b: {type: f16, layout: row}
    gather: true
    scatter: true
    outputs: {kept: acc} # which stays in the product's order, even where D's row is left out
    epilogue: kept
    kernels:
      - {tile: 64x32x48, stages: 4, split_k: stream, schedule: ping_pong}
      - {arch: sm_75, tile: 32x32x32, store: direct, residue: loop}

  gradient:
    a: {type: bf16, layout: col}
    b: {type: bf16, layout: row}
    d: {layout: row}
    groups: k
    kernels:
      - {tile: 64x256x64, stages: 2, cluster: 2x1}
      - {tile: 64x32x16, stages: 3, schedule: ping_pong}
      - {arch: sm_80, tile: 32x32x32}
