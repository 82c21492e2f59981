# A layer of experts, in two kernels.
arch: native
operations:
  gate_up:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    groups: m
    gather: true
    epilogue: silu(acc) * acc2
  down:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    groups: m
    scatter: true
    inputs: {weight: {per: row, type: f32}}
    epilogue: acc * weight
