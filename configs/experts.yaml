# A layer of experts as two calls, and its weight gradient. docs/groups.md describes the keys. The
# sizes are those of Qwen3-30B-A3B, which sends each token to 8 of 128 experts.
arch: sm_90a
operations:
  up:
    a: &rows {type: bf16, layout: row}
    b: &weights {type: bf16, layout: col}
    groups: m
    gather: true
    epilogue: silu(acc) * acc2
    sizes: [128x768x2048x128, 32768x768x2048x128]
  down:
    a: *rows
    b: *weights
    groups: m
    scatter: true
    inputs: {weight: {per: row, type: f32}}
    epilogue: acc * weight
    sizes: [128x2048x768x128, 32768x2048x768x128]
  weight_gradient:
    a: {type: bf16, layout: col}
    b: {type: bf16, layout: row}
    d: {layout: row}
    groups: k
    sizes: [2048x768x32768x128]
