# A linear layer of a GPTQ checkpoint whose quantization_config has bits: 4 and group_size: 128.
arch: native
operations:
  linear:
    a: &activations {type: f16, layout: row}
    b: {format: gptq, bits: 4, group: 128}
  reordered: # for desc_act: true
    a: *activations
    b: {format: gptq, bits: 4, group: 128, act_order: true}
