# Kernels on the ordinary cores, which run on every GPU from sm_80 up and take any alignment.
name: simt
arch: sm_80
operations:
  sgemm: # column-major throughout, as in BLAS
    a: {type: f32, layout: col}
    b: {type: f32, layout: col}
    d: {layout: col}

  dgemm:
    a: {type: f64, layout: row}
    b: {type: f64, layout: row}
    kernels: [{mma: simt, tile: 64x64x8, store: staged}]

  sgemm_tiles:
    a: {type: f32, layout: col}
    b: {type: f32, layout: row}
    d: {layout: row}
    kernels:
      - {tile: 256x128x8, warp: 64x64, align: 4}
      - {tile: 48x96x6, warp: 24x32}

  f16_to_f32:
    a: {type: f16, layout: row}
    b: {type: f16, layout: col}
    d: {type: f32}
    kernels:
      - {mma: simt, tile: 64x128x16, align: 8}
