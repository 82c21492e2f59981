# Operations whose gradients run on real kernels.
arch: sm_90a
x-simt: &simt {kernels: {mma: simt, tile: 32x32x8}}
x-wgmma: &wgmma {kernels: {tile: 64x64x64, repack: true}}
x-doubles: &doubles
  <<: *simt
  a: {type: f64, layout: row}
  b: {type: f64, layout: col}
  backward: {forward: *simt, grad_acc: *simt, grad_a: *simt, grad_b: *simt}
operations:
  gelu:
    <<: *wgmma
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    inputs: {bias: column}
    epilogue: gelu_tanh(acc + bias)
    backward: {forward: *wgmma, grad_acc: *wgmma, grad_a: *wgmma, grad_b: *wgmma}
  gated:
    <<: *doubles
    inputs: {gain: row}
    epilogue: silu(acc) * acc2 * gain + beta * c
  experts:
    <<: *doubles
    groups: m
    gather: true
    d: none
    inputs: {bias: column}
    outputs: {lse: {value: acc + bias, reduce: logsumexp, per: row}}
    backward: {grad_acc: *simt, grad_a: *simt, grad_b: *simt}
