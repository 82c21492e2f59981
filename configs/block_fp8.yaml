# The layers of a model whose weights are FP8 with a scale for each 128x128, as DeepSeek's and
# Qwen's are. docs/scales.md describes the keys.
arch: sm_90a
operations:
  # Takes activations that are already quantized.
  linear:
    a: {type: e4m3, layout: row, scale: 1x128}
    b: {type: e4m3, layout: col, scale: 128x128}
    sizes: [16x2112x7168, 4096x7168x2048]
  # Takes them in bf16. Qwen's checkpoints store their scales in bf16.
  swiglu:
    a: {type: e4m3, layout: row, scale: 1x128, from: bf16}
    b: {type: e4m3, layout: col, scale: {block: 128x128, type: bf16}}
    epilogue: silu(acc) * acc2
    kernels:
      - {tile: 128x64x128, cluster: auto}
      - {tile: 16x64x128, split_k: auto}
