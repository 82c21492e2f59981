# f32 on tensor cores. `tilegen bench` times it beside cuBLASLt's plain f32, and tf32x3_error.cu
# compares their errors.
name: tf32x3
operations:
  row_col:
    a: {type: f32, layout: row}
    b: {type: f32, layout: col}
    math: tf32x3
    sizes: [512x512x512, 1024x1024x1024, 2048x2048x2048, 3000x3000x3000, 4096x4096x4096]
