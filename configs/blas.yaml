# BLAS's GEMM, which examples/blas gives cuBLAS's arguments. Matrices are column-major, so a
# transposed one is row-major. The last two letters say whether A and B are transposed.
name: blas
arch: native # this machine's cards, or every architecture if it has none
operations:
  sgemm_nn: {a: {type: f32, layout: col}, b: {type: f32, layout: col}, d: {layout: col}}
  sgemm_nt: {a: {type: f32, layout: col}, b: {type: f32, layout: row}, d: {layout: col}}
  sgemm_tn: {a: {type: f32, layout: row}, b: {type: f32, layout: col}, d: {layout: col}}
  sgemm_tt: {a: {type: f32, layout: row}, b: {type: f32, layout: row}, d: {layout: col}}
  dgemm_nn: {a: {type: f64, layout: col}, b: {type: f64, layout: col}, d: {layout: col}}
  dgemm_nt: {a: {type: f64, layout: col}, b: {type: f64, layout: row}, d: {layout: col}}
  dgemm_tn: {a: {type: f64, layout: row}, b: {type: f64, layout: col}, d: {layout: col}}
  dgemm_tt: {a: {type: f64, layout: row}, b: {type: f64, layout: row}, d: {layout: col}}
