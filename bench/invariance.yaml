# The suite's prefill and decode rows, with and without `batch_invariant`.
operations:
  bf16_default: &linear
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    sizes:
      - 512x6144x4096
      - 512x4096x4096
      - 512x28672x4096
      - 512x4096x14336
      - 2048x6144x4096
      - 2048x4096x4096
      - 2048x28672x4096
      - 2048x4096x14336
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
  bf16_invariant:
    <<: *linear
    batch_invariant: true
