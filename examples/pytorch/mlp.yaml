# The feed-forward half of a Llama block, in two kernels.
arch: native
operations:
  gate_up:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    epilogue: silu(acc) * acc2
  down:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    inputs: {residual: element}
    epilogue: acc + residual
