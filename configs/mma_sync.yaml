# Warp-level tensor cores, from Turing on. These kernels also run on later GPUs that have the shared
# memory for them.
name: mma_sync
arch: sm_80
operations:
  linear:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    kernels:
      - {tile: 128x256x64, warp: 64x64, stages: 3} # cp.async fills a ring of stages
      - {tile: 128x128x32, residue: loop, store: direct}
      - {tile: 64x64x32, align: 1} # any row length; loads through registers
      - {arch: [sm_86, sm_89, sm_100, sm_120], tile: 128x128x32}

  turing: # no cp.async, so two stages
    a: {type: f16, layout: col}
    b: {type: f16, layout: row}
    d: {layout: col}
    kernels:
      - {arch: sm_75, tile: 128x128x32}
