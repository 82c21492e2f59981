# Operations whose default kernels come nearest to spilling registers.
operations:
  requantized:
    a: {type: s8, layout: row}
    b: {type: s8, layout: col}
    d: {type: s8}
    inputs:
      bias: {per: column, type: s32}
      scale: {per: column, type: f32}
      zero_point: {per: scalar, type: s32}
    epilogue: (acc + bias) * scale + zero_point
  to_fp8:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    d: {type: e4m3}
    inputs: {bias: {per: column, type: bf16}}
    epilogue: relu(acc + bias)
  residual:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    inputs: {bias: column, skip: element}
    epilogue: acc + bias + skip
  loss:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    d: none
    inputs: {label: {per: row, type: s32}}
    outputs:
      lse: {value: acc, reduce: logsumexp, per: row}
      hit: {value: "where(column() == label, acc, 0)", reduce: sum, per: row}
  wide:
    a: {type: f16, layout: row}
    b: {type: f16, layout: col}
    d: {type: f32}
    inputs: {bias: column, skip: {per: element, type: f16}}
    outputs: {kept: {value: acc, type: f16}}
    epilogue: gelu(acc + bias) + skip + beta * c
