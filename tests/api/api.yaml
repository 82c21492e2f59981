# The catalog that the C API's tests call. harness.c lists the same operations.
name: api
operations:
  bf16: {a: {type: bf16, layout: row}, b: {type: bf16, layout: col}}
  f16: {a: {type: f16, layout: col}, b: {type: f16, layout: row}, d: {layout: col}}
  f32: {a: {type: f32, layout: row}, b: {type: f32, layout: row}}
  f64: {a: {type: f64, layout: col}, b: {type: f64, layout: col}, d: {layout: col}}

  clustered:
    a: {type: f16, layout: row}
    b: {type: f16, layout: col}
    d: {type: f32}
    kernels:
      - {tile: 64x32x32, cluster: 2x1}
      - {tile: 64x40x32, cluster: 2x2, store: staged}
      - {tile: 64x32x32, cluster: 1x2, store: direct}
      - {tile: 32x32x8, mma: simt}

  strict: # serves aligned operands only
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    kernels: [{tile: 64x64x64, store: tma}]

  future:
    a: &f32 {type: f32, layout: row}
    b: *f32
    kernels: [{arch: sm_120, tile: 32x32x8}]

  mixed:
    a: *f32
    b: *f32
    kernels: [{arch: [sm_120, sm_80], tile: 32x32x8}]
