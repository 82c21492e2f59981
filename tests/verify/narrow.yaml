# Narrow weights: each kind of code and of scale, on each way of loading them.
name: narrow
operations:
  nibbles: # whose f16 scales are in two parts
    a: &bf16 {type: bf16, layout: row}
    b: {format: gptq, constant: true}
    kernels:
      - {tile: 16x128x128, stages: 3, split_k: auto} # but this one scales its sums
      - {tile: 16x64x64, stages: 3}
      - {arch: sm_80, tile: 16x64x128, warp: 16x32x64, stages: 3, split_k: auto}
      - {arch: sm_75, mma: simt, tile: 16x64x32}

  interleaved:
    a: {type: f16, layout: col}
    b: {format: awq, group: 32}
    d: {layout: row}
    kernels:
      - {tile: 32x64x64, stages: 2, cluster: 1x2}
      - {arch: sm_75, tile: 16x32x64, residue: loop}

  reordered:
    a: *bf16
    b: {format: pack_quantized, bits: 8, group: 64, act_order: true}
    epilogue: silu(acc) * acc2
    kernels: [{tile: 8x64x64, stages: 2, split_k: stream}]

  mxfp4:
    a: *bf16
    b: {format: mxfp4}
    kernels: [{tile: 8x64x256, stages: 2}]

  nvfp4:
    a: {type: f16, layout: row}
    b: {format: nvfp4}
    d: {type: f32}
    inputs: {tensor_scale: {per: scalar, type: f32}}
    epilogue: acc * tensor_scale
    kernels: [{arch: sm_80, tile: 16x32x64, align: 1}]

  whole:
    a: {type: f16, layout: row}
    b: {format: gptq_v2, bits: 8, group: all, symmetric: true, scale_type: bf16}
    kernels: [{tile: 8x128x384, warp: 8x128, stages: 2}, {tile: 8x64x64, stages: 2}]

  one_position: # the least K has more scales than bytes of codes
    a: {type: f16, layout: row}
    b: {format: awq, group: all, symmetric: true}
    kernels: [{arch: sm_80, tile: 16x32x64}]

  floats:
    a: *bf16
    b: {type: e4m3, layout: col, scale: 128x128}
    kernels: [{tile: 16x64x128, stages: 2, repack: true}]

  integers:
    a: *bf16
    b: {type: s8, layout: row}
    kernels:
      - {tile: 16x64x32, stages: 2}
      - {arch: sm_80, tile: 16x32x32}
      - {arch: sm_75, mma: simt, tile: 16x32x8}
