# Each kind of epilogue input and output, with each store, each kind of split-K, and a second B.
name: fused
operations:
  everything:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    inputs:
      bias: column
      gain: {per: row, type: f32}
      residual: element
      s: scalar
      t: {per: scalar, on: device, type: f16}
    outputs: {pre: {value: acc * gain + bias, type: f32}}
    epilogue: gelu_tanh(pre) * s + residual * t + beta * c
    kernels:
      - {tile: 64x40x64, schedule: ping_pong, store: direct}
      - {tile: 16x64x64, split_k: auto}
      - {tile: 64x48x32, split_k: stream, cluster: 2x1}
      - {arch: sm_80, tile: 64x32x64, warp: 32x32x32, split_k: 2, store: staged}
      - {arch: sm_75, tile: 32x32x8, mma: simt}
      - {mma: sliced, tile: 4x2x8, split_k: auto}
  gated:
    a: {type: f16, layout: col}
    b: {type: f16, layout: row}
    d: {type: e4m3, layout: col}
    inputs: {bias: {per: column, type: f16}, e: {per: element, type: bf16}}
    epilogue: silu(acc + bias) * acc2 - e
    kernels:
      - {tile: 64x48x32, repack: true, split_k: 2}
      - {tile: 16x64x32, split_k: auto, repack: true}
      - {arch: sm_80, tile: 64x32x32, split_k: 2, swap: true}
      - {arch: sm_75, mma: volta, tile: 64x32x16}
      - {arch: sm_75, mma: sliced, tile: 1x4x8, split_k: 2, swap: true}
  integers:
    a: {type: s8, layout: row}
    b: {type: s8, layout: col}
    d: {type: s8}
    inputs: {bias: {per: column, type: s32}, scale: {per: column, type: f32}}
    outputs:
      exact: {value: "max(acc + bias, -5) * 3", type: s32}
      exact_of: {value: acc, type: f16}
      wide: {value: gelu(acc * scale) / tanh(scale) + exp(scale), type: f64}
    epilogue: (acc + bias) * scale
    kernels: [{tile: 64x32x64}, {tile: 64x24x64}, {tile: 64x8x64}] # by TMA, staged and direct
  doubles:
    a: {type: f64, layout: row}
    b: {type: f64, layout: row}
    outputs: {narrow: {value: "leaky_relu(acc) + abs(c)", type: bf16}}
    epilogue: gelu(acc) + gelu_tanh(acc2) * tanh(alpha) - silu(exp(c))
    kernels: [{arch: sm_80, tile: 32x16x16, warp: 16x16x8}]
  parts:
    a: {type: f32, layout: row}
    b: {type: f32, layout: row}
    math: tf32x3
    inputs: {bias: column}
    epilogue: silu(acc + bias) * acc2
    kernels: [{tile: 64x8x16, split_k: 2}]
  fragments: # both B matrices pass through registers
    a: {type: tf32, layout: row}
    b: {type: tf32, layout: row}
    epilogue: acc * acc2
    kernels: [{mma: wgmma, tile: 8x64x16}]
  thin: # its lines of D are too short to swizzle
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    kernels: [{tile: 64x8x64}]
  masked:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    inputs: {label: {per: row, type: s32}}
    batch_invariant: true
    epilogue: where(row() >= column(), acc * rsqrt(abs(acc) + 1), log(abs(acc) + 2)) - (column() == label)
    kernels: [{tile: 64x32x32}]
