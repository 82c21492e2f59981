# The default kernels for sm_80, behind docs/performance.md. Any later card can run them too.
arch: sm_80
operations:
  bf16_row_col:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    sizes:
      # decode: the suite's rows for 1 and 16 tokens, which memory bounds
      - 1x6144x4096
      - 1x4096x4096
      - 1x28672x4096
      - 1x4096x14336
      - 16x6144x4096
      - 16x4096x4096
      - 16x28672x4096
      - 16x4096x14336
      # more tokens
      - 128x6144x4096
      - 512x4096x4096
      - 4096x4096x4096
