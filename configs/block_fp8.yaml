# The MLP of a model whose weights are FP8 with a scale for each 128x128, as DeepSeek's and Qwen's
# are. docs/scales.md describes the keys.
arch: sm_90a
operations:
  # Takes bf16 activations, and gives the codes and the scales that `down` takes.
  up:
    a: {type: e4m3, layout: row, scale: 1x128, from: bf16}
    b: &weights {type: e4m3, layout: col, scale: 128x128} # for Qwen, {block: 128x128, type: bf16}
    d: {type: e4m3, scale: 1x128}
    epilogue: silu(acc) * acc2
    sizes: [16x2048x7168, 4096x2048x7168]
  down:
    a: {type: e4m3, layout: row, scale: 1x128}
    b: *weights
    sizes: [16x7168x2048, 4096x7168x2048]
