# The 46 problems behind `make bench` and docs/performance.md, all with the default kernels. The f16
# irregular and unaligned sizes are from Baidu's DeepBench.
name: bench
operations:
  bf16_row_col:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    sizes:
      # square
      - 1024x1024x1024
      - 2048x2048x2048
      - 4096x4096x4096
      - 8192x8192x8192
      # prefill: Llama 3 8B's projections on many tokens
      - 512x6144x4096
      - 512x4096x4096
      - 512x28672x4096
      - 512x4096x14336
      - 2048x6144x4096
      - 2048x4096x4096
      - 2048x28672x4096
      - 2048x4096x14336
      # decode: the same on a few
      - 1x6144x4096
      - 1x4096x4096
      - 1x28672x4096
      - 1x4096x14336
      - 16x6144x4096
      - 16x4096x4096
      - 16x28672x4096
      - 16x4096x14336
      - 128x6144x4096
      - 128x4096x4096
      - 128x28672x4096
      - 128x4096x14336
      # unaligned: a row is no multiple of 16 bytes
      - 8192x50257x768
      - 4095x4097x4093
      # irregular
      - 1000x1000x1000
      # batched
      - 512x512x64x96
      - 64x64x64x4096

  f16_row_row:
    a: {type: f16, layout: row}
    b: {type: f16, layout: row}
    sizes:
      # square
      - 4096x4096x4096

  bf16_col_row:
    a: {type: bf16, layout: col}
    b: {type: bf16, layout: row}
    d: {layout: row}
    sizes:
      # square
      - 4096x4096x4096

  f16_row_col:
    a: {type: f16, layout: row}
    b: {type: f16, layout: col}
    sizes:
      # irregular
      - 7000x1760x1760
      - 64x2560x2560
      - 128x7680x2560
      - 1500x3072x1024
      - 16x512x500000
      # unaligned: a row is no multiple of 16 bytes
      - 9124x5124x2048
      - 8457x35x4096

  bf16_row_row:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: row}
    sizes:
      # batched
      - 1024x128x1024x32

  f32_row_col:
    a: {type: f32, layout: row}
    b: {type: f32, layout: col}
    sizes:
      # types
      - 4096x4096x4096

  tf32_row_col:
    a: {type: tf32, layout: row}
    b: {type: tf32, layout: col}
    sizes:
      # types
      - 4096x4096x4096

  f64_row_col:
    a: {type: f64, layout: row}
    b: {type: f64, layout: col}
    sizes:
      # types
      - 4096x4096x4096

  s8_row_col:
    a: {type: s8, layout: row}
    b: {type: s8, layout: col}
    sizes:
      # types
      - 4096x4096x4096

  e4m3_row_col:
    a: {type: e4m3, layout: row}
    b: {type: e4m3, layout: col}
    sizes:
      # types
      - 4096x4096x4096
      - 8192x8192x8192
      - 16x28672x4096
