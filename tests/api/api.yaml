# The catalog that the C API's tests call. harness.c lists the same operations.
name: api
operations:
  bf16: {a: {type: bf16, layout: row}, b: {type: bf16, layout: col}}
  f16: {a: {type: f16, layout: col}, b: {type: f16, layout: row}, d: {layout: col}}
  f32: {a: {type: f32, layout: row}, b: {type: f32, layout: row}}
  f64: {a: {type: f64, layout: col}, b: {type: f64, layout: col}, d: {layout: col}}

  clustered:
    a: {type: f16, layout: row}
    b: {type: f16, layout: col}
    d: {type: f32}
    kernels:
      - {tile: 64x32x32, cluster: 2x1}
      - {tile: 64x40x32, cluster: 2x2, store: staged}
      - {tile: 64x32x32, cluster: 1x2, store: direct}
      - {tile: 32x32x8, mma: simt}

  warps: # each way in which warps load and multiply
    a: {type: f16, layout: row}
    b: {type: f16, layout: row}
    kernels:
      - {arch: sm_80, tile: 64x64x32, stages: 4, store: staged}
      - {arch: sm_80, tile: 32x64x32, stages: 3, align: 2, residue: loop, store: direct}
      - {arch: sm_75, tile: 64x32x32, residue: loop}
      - {arch: sm_75, mma: volta, tile: 64x64x32, store: staged}
      - {arch: sm_75, mma: volta, tile: 32x32x16, align: 1, store: direct}

  fp8:
    a: {type: e4m3, layout: row}
    b: {type: e4m3, layout: col}
    d: {type: f32}
    kernels:
      - {tile: 64x64x256}
      - {arch: sm_89, tile: 32x32x64, align: 1}

  splits: # each way of sharing out a tile, and of using a workspace
    a: {type: f16, layout: row}
    b: {type: f16, layout: col}
    kernels:
      - {tile: 16x64x32, split_k: 3, repack: true}
      - {tile: 128x16x16, cluster: auto, split_k: auto, stages: 4}
      - {tile: 64x32x32, cluster: auto, schedule: ping_pong, split_k: stream, repack: true}
      - {arch: sm_80, tile: 32x32x32, split_k: 3, repack: true}
      - {arch: sm_75, mma: simt, tile: 32x32x8, swap: true, split_k: auto}

  s8:
    a: {type: s8, layout: row}
    b: {type: s8, layout: col}
    kernels:
      - {tile: 64x32x64}
      - {arch: sm_80, tile: 32x32x64}
      - {arch: sm_75, mma: simt, tile: 32x32x32}

  strict: # serves aligned operands only
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    kernels: [{tile: 64x64x64, store: tma}]

  future:
    a: &f32 {type: f32, layout: row}
    b: *f32
    kernels: [{arch: sm_120, tile: 32x32x8}]

  mixed:
    a: *f32
    b: *f32
    kernels: [{arch: [sm_120, sm_80], tile: 32x32x8}]

  parts: # tf32x3.c's
    a: *f32
    b: {type: f32, layout: col}
    math: tf32x3
    kernels: [{tile: 64x16x32, split_k: 2}, {mma: simt, tile: 32x32x8}]

  # The next three are scales.c's.
  blocks:
    a: {type: e4m3, layout: row, scale: 1x128}
    b: {type: e4m3, layout: col, scale: {block: 128x128, type: bf16}}
    d: {type: f32}
    kernels: [{tile: 64x48x128, repack: true}, {arch: sm_89, tile: 32x32x64, align: 1}]

  quantizing:
    a: {type: e4m3, layout: row, scale: {block: 1x128, round: power_of_two}, from: bf16}
    b: {type: e4m3, layout: col}
    d: {type: f32}
    kernels: [{tile: 8x64x256}, {arch: sm_80, mma: simt, tile: 16x32x16}]

  requantizing:
    a: {type: e4m3, layout: row, scale: {block: 1x128, round: power_of_two}, from: bf16}
    b: {type: e4m3, layout: col}
    d: {type: e4m3, scale: {block: 1x128, round: power_of_two}}
    kernels: [{tile: 64x128x128}, {tile: 8x128x128, split_k: 2}]

  # From here to e4m3_weights they are weights.c's.
  gptq: &from_bf16
    a: {type: bf16, layout: row}
    b: {format: gptq, group: 32}
    d: {type: f32}
    kernels:
      - {tile: 16x64x128, stages: 3}
      - {arch: sm_80, tile: 16x32x64}
      - {arch: sm_75, mma: simt, tile: 16x32x32}
  act_order: &from_f16
    a: {type: f16, layout: row}
    b: {format: gptq, group: 32, act_order: true}
    d: {type: f32}
    kernels: [{tile: 16x64x128, stages: 3}, {arch: sm_75, tile: 16x32x64}]
  gptq8: {<<: *from_bf16, b: {format: gptq, bits: 8, group: 32}, kernels: &one {tile: 16x64x64, stages: 2}}
  awq: {<<: *from_f16, b: {format: awq, group: 32}, kernels: *one}
  symmetric: {<<: *from_bf16, b: {format: pack_quantized, group: 32, symmetric: true}, kernels: *one}
  asymmetric: {<<: *from_bf16, b: {format: pack_quantized, group: 32}, kernels: *one}
  symmetric8: {<<: *from_f16, b: {format: pack_quantized, bits: 8, group: 32, symmetric: true}, kernels: *one}
  nvfp4: {<<: *from_f16, b: {format: nvfp4}}
  mxfp4: {<<: *from_bf16, b: {format: mxfp4}}
  e4m3_weights: {<<: *from_bf16, b: {type: e4m3, layout: col}}

  # The next three are routing.c's.
  experts: &experts
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    d: {type: f32}
    groups: m
    kernels: [{tile: 128x64x32, cluster: 2x2}, {tile: 16x64x64}, {arch: sm_80, tile: 32x32x32}]
  routed:
    <<: *experts
    gather: true
    scatter: true
    kernels: [{tile: 64x64x64}, {tile: 16x64x64}, {arch: sm_80, tile: 32x32x32}]
  gradient:
    a: {type: bf16, layout: col}
    b: {type: bf16, layout: row}
    d: {type: f32, layout: row}
    groups: k
    kernels: [{tile: 128x64x32}, {tile: 64x64x64, schedule: ping_pong}, {arch: sm_80, tile: 32x32x32}]

  # The next three are fused.c's.
  gate:
    a: {type: f16, layout: row}
    b: {type: f16, layout: col}
    d: {type: f32}
    inputs: {bias: column, gain: row, skip: element, scale: scalar, shift: {per: scalar, on: device}}
    outputs: {pre: acc * gain + bias}
    epilogue: relu(pre) * acc2 * scale + skip - shift
    kernels: [{tile: 64x32x32}, {tile: 16x64x32, split_k: 2}, {arch: sm_80, tile: 32x32x32}]

  curves:
    a: *f32
    b: *f32
    inputs: {x: element}
    outputs: {by_erf: gelu(acc + x), by_tanh: gelu_tanh(x), hyperbolic: tanh(x), logistic: sigmoid(x)}
    epilogue: exp(x)
    kernels: [{arch: sm_80, tile: 32x32x8}]

  conversions:
    a: *f32
    b: *f32
    d: {type: s8}
    inputs: {x: {per: element, type: f32}}
    outputs:
      e4m3: {value: x, type: e4m3}
      e5m2: {value: x, type: e5m2}
      word: {value: x, type: s32}
      bounded: {value: "clamp(relu(x), -1, max(2, min(x, 1)))", type: f32}
    epilogue: acc + x
    kernels: [{arch: [sm_80, sm_89], tile: 32x32x8}]

  reduced: # reductions.c's
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    d: none
    outputs:
      lse: {value: acc, reduce: logsumexp, per: row}
      sum: {value: acc, reduce: sum, per: column}
      most: {value: acc, reduce: max, per: scalar}
    kernels:
      - {tile: 128x64x64, schedule: ping_pong}
      - {tile: 16x64x64, split_k: 3}
      - {arch: sm_80, tile: 32x32x32, split_k: 2}

  # The next three are invariance.c's.
  steady: &steady
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    d: {type: f32} # which hides no difference in the sums
    batch_invariant: true
  steady_blocks:
    <<: *steady
    a: {type: e4m3, layout: row, scale: 1x128}
    b: {type: e4m3, layout: col, scale: 128x128}
  steady_int4: {<<: *steady, b: {format: pack_quantized, symmetric: true}}

  tuned:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    kernels: [{arch: sm_80, tile: 32x32x32, align: 1}]
    tuned:
      CPU model: &table
        1-32x64x256: {kernel: {tile: 32x64x32, split_k: auto}, splits: 2}
        16x64x256: {kernel: {tile: 16x64x32}}
      NVIDIA H100 80GB HBM3: *table
      'another "card" \ ??/':
        64x64x256: {kernel: {tile: 64x64x32}}
