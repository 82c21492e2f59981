# The problems behind docs/performance.md. All but the last use the default kernels.
name: bench
operations:
  bf16_row_col:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    sizes:
      - 4096x4096x4096
      - 8192x8192x8192
      # Llama 3 8B's projections on 2048 tokens
      - 2048x6144x4096
      - 2048x4096x4096
      - 2048x28672x4096
      - 2048x4096x14336
      # GPT-2's output layer, whose rows of D are not 16-byte aligned
      - 8192x50257x768
      # Too small to fill the GPU with large tiles
      - 2048x2048x2048
      - 1024x1024x1024
      - 512x4096x4096
      - 16x4096x4096
      # Rows of A and B that TMA cannot load
      - 4095x4097x4093

  f16_row_row:
    a: {type: f16, layout: row}
    b: {type: f16, layout: row}
    sizes: [4096x4096x4096]

  bf16_col_row:
    a: {type: bf16, layout: col}
    b: {type: bf16, layout: row}
    d: {layout: row}
    sizes: [4096x4096x4096]

  f32_row_col:
    a: {type: f32, layout: row}
    b: {type: f32, layout: col}
    sizes: [4096x4096x4096]

  f64_row_col:
    a: {type: f64, layout: row}
    b: {type: f64, layout: col}
    sizes: [4096x4096x4096]

  tf32_row_col:
    a: {type: tf32, layout: row}
    b: {type: tf32, layout: col}
    sizes: [4096x4096x4096]

  s8_row_col:
    a: {type: s8, layout: row}
    b: {type: s8, layout: col}
    sizes: [4096x4096x4096]

  e4m3_row_col:
    a: {type: e4m3, layout: row}
    b: {type: e4m3, layout: col}
    sizes: [4096x4096x4096]

  bf16_sm80: # mma.sync, which is all that a catalog for Ampere has
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    sizes: [4096x4096x4096]
    kernels: [{arch: sm_80, tile: 128x256x64}]
