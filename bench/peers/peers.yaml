# The operations that compare.py times, with their default kernels.
arch: sm_90a
operations:
  block_fp8: &block_fp8
    a: {type: e4m3, layout: row, scale: {block: 1x128, layout: col}} # as the peers take them
    b: {type: e4m3, layout: col, scale: 128x128}
  int4: &int4
    a: {type: bf16, layout: row}
    b: {format: pack_quantized, group: 128, symmetric: true}
  experts_bf16: &experts
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    groups: m
  gather: {<<: *experts, gather: true}
  experts_block_fp8: {<<: *block_fp8, groups: m}
  experts_int4: {<<: *int4, groups: m}
  experts_gradient:
    a: {type: bf16, layout: col}
    b: {type: bf16, layout: row}
    d: {layout: row}
    groups: k
