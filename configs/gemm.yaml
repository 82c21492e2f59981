# The default catalog. Neither operation names kernels, so each gets the set that tilegen chooses.
name: gemm
arch: native # this machine's cards, or every architecture if it has none
operations:
  linear: # y = x W', with the weights as PyTorch's nn.Linear stores them
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
  f32:
    a: {type: f32, layout: row}
    b: {type: f32, layout: col}
