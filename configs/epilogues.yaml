# Fused epilogues; docs/epilogues.md explains each. The kernels here want aligned rows of A and B.
# Remove an operation's `kernels` to get the default set, which serves every size.
name: epilogues
operations:
  linear_gelu: # a transformer's first feed-forward layer
    a: &activations {type: bf16, layout: row}
    b: &weights {type: bf16, layout: col}
    inputs: {bias: column}
    epilogue: gelu_tanh(acc + bias)
    kernels: &hidden {tile: 128x128x64, schedule: ping_pong, cluster: auto}

  linear_gelu_training: # it also keeps what the backward pass needs
    a: *activations
    b: *weights
    inputs: {bias: column}
    outputs: {pre: acc + bias}
    epilogue: gelu(pre)
    kernels: *hidden

  linear_residual:
    a: *activations
    b: *weights
    inputs: {bias: column, residual: element}
    epilogue: acc + bias + residual
    kernels: *hidden

  swiglu: # b is the gate's weights, and b2 the up projection's
    a: *activations
    b: *weights
    epilogue: silu(acc) * acc2
    kernels: {tile: 128x64x64, schedule: ping_pong, cluster: auto}

  scaled_fp8: # a scale for each token, and one for each output channel
    a: {type: e4m3, layout: row}
    b: {type: e4m3, layout: col}
    d: {type: bf16}
    inputs:
      scale_a: {per: row, type: f32}
      scale_b: {per: column, type: f32}
    epilogue: acc * scale_a * scale_b
    kernels: {tile: 128x176x128, cluster: auto}

  requantized_int8:
    a: {type: s8, layout: row}
    b: {type: s8, layout: col}
    d: {type: s8}
    inputs:
      bias: {per: column, type: s32}
      scale: {per: column, type: f32}
      zero_point: {per: scalar, type: s32}
    epilogue: (acc + bias) * scale + zero_point
    kernels: {tile: 128x128x128, schedule: ping_pong, cluster: auto}
