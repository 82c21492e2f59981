# Every type for every architecture, and then catalogs that suit only some cards.
arch: all
x-bf16: &bf16
  a: {type: bf16, layout: row}
  b: {type: bf16, layout: col}
operations:
  bf16: *bf16
  f16: {a: {type: f16, layout: row}, b: {type: f16, layout: col}}
  tf32: {a: {type: tf32, layout: row}, b: {type: tf32, layout: col}}
  f32: {a: {type: f32, layout: row}, b: {type: f32, layout: col}}
  f64: {a: {type: f64, layout: row}, b: {type: f64, layout: col}}
  e4m3: {a: {type: e4m3, layout: row}, b: {type: e4m3, layout: col}}
  e5m2: {a: {type: e5m2, layout: row}, b: {type: e5m2, layout: col}}
  s8: {a: {type: s8, layout: row}, b: {type: s8, layout: col}}
  u8: {a: {type: u8, layout: row}, b: {type: u8, layout: col}}
  hopper:
    <<: *bf16
    kernels: [{arch: sm_90a}, {arch: sm_90a, align: 1}]
  ampere_and_hopper:
    <<: *bf16
    kernels: [{arch: sm_80, tile: 32x32x32}, {arch: sm_90a}, {arch: sm_90a, align: 1}]
  newest_aligned_only:
    <<: *bf16
    kernels: [{arch: sm_80, tile: 128x128x32}, {arch: sm_80, align: 1}, {arch: sm_120, tile: 32x32x32}]
