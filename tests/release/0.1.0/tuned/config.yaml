# Written by tilegen tune, which keeps no comments when it adds to this file.
version: 1
name: tuned
arch: sm_90a
operations:
  up:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    d: {type: f32, layout: row}
    accumulator: f32
    sizes:
      - 1-16x64x256
    kernels:
      - {arch: sm_90a, mma: wgmma, tile: 64x64x64, warp: 64x64, cluster: 1x1, stages: 3, align: 8, residue: loop, store: auto, schedule: cooperative}
    tuned:
      "CPU model":
        1-16x64x256: {kernel: {arch: sm_90a, mma: wgmma, tile: 8x64x32, warp: 8x64, cluster: 1x1, stages: 3, align: 8, residue: loop, store: auto, swap: true, schedule: cooperative, split_k: auto, reduce: cluster}, splits: 2}
      "NVIDIA H100 80GB HBM3":
        512x4096x4096: {kernel: {arch: sm_90a, mma: wgmma, tile: 64x32x64, warp: 64x32, cluster: auto, stages: 3, align: 8, residue: loop, store: auto, schedule: cooperative}, cluster: 2x1}
