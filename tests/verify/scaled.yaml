# Scales on every back end: each matrix's blocks, types and layouts, with splits, swaps and a second B.
arch: sm_90a
operations:
  checkpoint:
    a: {type: e4m3, layout: row, scale: 1x128}
    b: {type: e4m3, layout: col, scale: {block: 128x128, type: bf16}, constant: true}
    kernels:
      - {tile: 128x48x128, cluster: 2x1, stages: 4}
      - {tile: 16x64x256, split_k: auto, stages: 2}
      - {arch: sm_89, tile: 32x48x64, warp: 16x48, split_k: auto}
  integers:
    a: {type: s8, layout: row, scale: {block: 128x128, layout: col}}
    b: {type: u8, layout: col, scale: {block: 128x1, layout: row}}
    d: {type: f32, layout: col}
    kernels:
      - {tile: 64x32x64, schedule: ping_pong}
      - {arch: sm_80, tile: 32x32x128, warp: 16x32x64, residue: loop}
      - {arch: sm_75, mma: simt, tile: 32x32x32}
  gated:
    a: {type: e4m3, layout: row, scale: 1x128, from: bf16}
    b: {type: e4m3, layout: col, scale: 128x128}
    epilogue: silu(acc) * acc2
    kernels:
      - {tile: 64x24x128, split_k: stream}
      - {tile: 8x64x128}
      - {arch: sm_80, mma: simt, tile: 16x32x16}
  quantized:
    a: {type: s8, layout: col, scale: {block: 1x128, round: power_of_two}, from: f16}
    b: {type: s8, layout: row}
    d: {layout: row}
    kernels: [{mma: wgmma, tile: 64x16x128}, {arch: sm_75, tile: 32x32x64}]
  swiglu:
    a: {type: e4m3, layout: row, scale: 1x128}
    b: {type: e4m3, layout: col, scale: 128x128}
    d: {type: e4m3, scale: 1x128}
    epilogue: silu(acc) * acc2
    kernels:
      - {tile: 64x128x64, warp: 64x128, split_k: 2}
      - {tile: 8x128x128, split_k: auto}
  requantized:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    d: {type: s8, scale: {block: 1x128, layout: col, round: power_of_two}}
    inputs: {skip: {per: element, type: bf16}}
    outputs: {kept: {value: acc + skip, type: bf16}}
    epilogue: relu(kept)
    kernels:
      - {tile: 16x128x32, schedule: ping_pong}
      - {arch: sm_80, tile: 16x128x64, warp: 16x64x32, store: staged}
      - {arch: sm_75, mma: simt, tile: 16x128x8, store: direct}
