operations:
  linear: &base
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    kernels: {tile: 64x32x32, repack: true}
  gated:
    <<: *base
    d: {type: f32}
    inputs: {bias: column, gain: row, skip: element, scale: scalar, shift: {per: scalar, on: device}}
    outputs: {pre: acc * gain + bias}
    epilogue: relu(pre) * acc2 * scale + skip - shift
  columns:
    a: {type: s8, layout: col}
    b: {type: s8, layout: row}
    d: {type: s32, layout: col}
    epilogue: alpha * acc - c
    kernels: {arch: sm_80, tile: 32x32x64, align: 1}
  blocks:
    a: {type: e4m3, layout: row, scale: 1x128}
    b: {type: e4m3, layout: col, scale: 128x128}
    d: {type: f32}
    kernels: {tile: 64x48x128, repack: true}
  quantizing:
    a: {type: e4m3, layout: row, scale: 1x128, from: bf16}
    b: {type: e4m3, layout: col, scale: 128x128}
    d: {type: f32}
    kernels: {tile: 16x64x128}
  into_blocks:
    <<: *base
    d: {type: e4m3, scale: {block: 1x128, round: power_of_two}}
    kernels: {tile: 16x128x32}
  awq:
    a: {type: f16, layout: row}
    b: {format: awq, group: 32}
    d: {type: f32}
    kernels: {tile: 8x64x64}
  compressed:
    a: {type: bf16, layout: row}
    b: {format: pack_quantized, group: 64, act_order: true}
    d: {type: f32}
    kernels: {tile: 16x64x128}
  mxfp4:
    <<: *base
    b: {format: mxfp4}
    d: {type: f32}
    kernels: {arch: sm_80, tile: 16x32x64}
  routed:
    <<: *base
    d: {type: f32}
    groups: m
    gather: true
    scatter: true
    inputs: {bias: column}
    epilogue: acc + bias
    kernels: {tile: 16x64x32}
  gradient:
    a: {type: bf16, layout: col}
    b: {type: bf16, layout: row}
    d: {type: f32, layout: row}
    groups: k
    kernels: {tile: 64x32x32}
