# Hopper kernels by hand: each layout, cluster shape and way of storing D, and some unusual tiles.
name: hopper
arch: sm_90a
operations:
  bf16_rcr: # the layouts of A, B and D
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    kernels:
      - {tile: 128x256x64, cluster: 2x1, stages: 4, store: tma}
      - {tile: 256x128x64, cluster: 1x2, store: staged}
      - {tile: 128x208x64, cluster: 2x2}
      - {tile: 192x136x32, cluster: 3x1, store: direct}

  f16_rrr:
    a: {type: f16, layout: row}
    b: {type: f16, layout: row}
    kernels:
      - sweep: {tile: [128x128x64, 64x200x128], cluster: [1x1, 2x1]}

  bf16_crc:
    a: {type: bf16, layout: col}
    b: {type: bf16, layout: row}
    d: {layout: col}
    kernels:
      - {tile: 128x192x64, cluster: 2x1}
      - {tile: 128x96x48, warp: 64x48, store: staged}

  f16_ccr_to_f32:
    a: {type: f16, layout: col}
    b: {type: f16, layout: col}
    d: {type: f32, layout: row}
    kernels:
      - {tile: 128x256x64, cluster: 2x1}
      - {tile: 64x8x16, stages: 2}

  bf16_rcc_to_f32:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    d: {type: f32, layout: col}
    kernels:
      - {tile: 256x72x64, cluster: 1x4}
  weights: # nothing in flight writes B, so its loads start before the previous kernel has ended
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col, constant: true}
    kernels:
      - {tile: 16x64x128, split_k: auto, repack: true}
      - {tile: 64x64x64, stages: 4, cluster: auto, split_k: stream}
