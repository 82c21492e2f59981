# The operations of training_step.py. `backward` derives those for their gradients.
arch: native
x-linear: &linear
  a: {type: bf16, layout: row}
  b: {type: bf16, layout: col}
  backward: true

operations:
  # GPT-2's MLP
  up:
    <<: *linear
    inputs: {bias: column}
    epilogue: gelu_tanh(acc + bias)
  down:
    <<: *linear
    inputs: {bias: column}
    epilogue: acc + bias
  # The first half of Llama's
  gate_up:
    <<: *linear
    epilogue: silu(acc) * acc2
  plain: *linear
  # A row's cross-entropy is lse - hit.
  logits:
    <<: *linear
    d: none
    backward: false # training_step.py times only its forward pass
    inputs: {label: {per: row, type: s32}}
    outputs:
      lse: {value: acc, reduce: logsumexp, per: row}
      hit: {value: "where(column() == label, acc, 0)", reduce: sum, per: row}
