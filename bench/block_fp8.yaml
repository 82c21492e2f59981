# Block-scaled FP8 on the layers of DeepSeek-V3 and of Qwen3 32B. cuBLASLt needs an M that is a
# multiple of 4.
arch: sm_90a
x-operands: &operands
  a: {type: e4m3, layout: row, scale: 1x128}
  b: {type: e4m3, layout: col, scale: 128x128}
operations:
  e4m3_blocks:
    <<: *operands
    sizes:
      - 4x4096x7168
      - 64x24576x1536
      - 64x7168x2048
      - 128x7168x16384
      - 128x4096x7168
      - 4096x24576x1536
      - 4096x7168x2048
      - 4096x4096x7168
      - 16x10240x5120
      - 48x5120x25600
      - 512x5120x8192
      - 2048x10240x5120
  swiglu_to_bf16: &swiglu
    <<: *operands
    epilogue: silu(acc) * acc2
    sizes: [16384x768x2048, 4096x2048x7168]
  swiglu_to_blocks:
    <<: *swiglu
    d: {type: e4m3, scale: 1x128}
