# Recipes for training. docs/training.md explains each.
arch: sm_90a
x-linear: &linear
  a: {type: bf16, layout: row}
  b: {type: bf16, layout: col}
x-input-gradient: &input_gradient # the same weights, read the other way
  a: {type: bf16, layout: row}
  b: {type: bf16, layout: row}

operations:
  # A row's log-probability is hit - lse. The logits are never stored.
  log_probability:
    <<: *linear
    d: none
    inputs: {label: {per: row, type: s32}}
    outputs:
      lse: {value: acc, reduce: logsumexp, per: row}
      hit: {value: "where(column() == label, acc, 0)", reduce: sum, per: row}
    kernels: [{tile: 128x128x64, schedule: ping_pong, cluster: auto}]

  # RMSNorm between two products. The first also gives each row's sum of squares. The second has the
  # norm's gain folded into its weights, and divides by the root of their mean.
  before_norm:
    <<: *linear
    inputs: {residual: element}
    outputs:
      squares: {value: (acc + residual) * (acc + residual), reduce: sum, per: row}
    epilogue: acc + residual
    kernels: [{tile: 128x128x64, schedule: ping_pong}]
  after_norm:
    <<: *linear
    inputs: {squares: {per: row, type: f32}, inverse_width: scalar, epsilon: scalar}
    epilogue: acc * rsqrt(squares * inverse_width + epsilon)
    kernels: [{tile: 128x256x64}]

  # FP8 with delayed scaling: D is scaled by what earlier steps found, and amax is for later ones.
  fp8_with_amax:
    a: {type: e4m3, layout: row}
    b: {type: e4m3, layout: col}
    d: {type: e4m3}
    inputs: {scale_in: {per: scalar, on: device}, scale_out: {per: scalar, on: device}}
    outputs:
      amax: {value: abs(acc * scale_in), reduce: max, per: scalar}
    epilogue: acc * scale_in * scale_out
    kernels: [{tile: 128x128x128}]

  # The second layer's input gradient, taken through the first layer's activation.
  dgelu:
    <<: *input_gradient
    inputs: {pre: element}
    outputs:
      grad_bias: {value: acc * gelu_tanh_grad(pre), reduce: sum, per: column}
    epilogue: acc * gelu_tanh_grad(pre)
    kernels: [{tile: 128x128x64, schedule: ping_pong}]
  dswiglu:
    <<: *input_gradient
    inputs: {gate: element, up: element}
    outputs:
      grad_up: acc * silu(gate)
      grad_up_bias: {value: grad_up, reduce: sum, per: column}
      grad_gate_bias: {value: acc * up * silu_grad(gate), reduce: sum, per: column}
    epilogue: acc * up * silu_grad(gate)
    kernels: [{tile: 128x128x64, schedule: ping_pong}]
