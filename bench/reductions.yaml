# What a reduced output adds to a product.
arch: sm_90a
x-linear: &linear
  a: {type: bf16, layout: row}
  b: {type: bf16, layout: col}
  epilogue: acc
  sizes: [4096x4096x4096, 8192x3072x768]
operations:
  plain: *linear
  squares:
    <<: *linear
    outputs: {squares: {value: acc * acc, reduce: sum, per: row}}
  amax:
    <<: *linear
    outputs: {amax: {value: abs(acc), reduce: max, per: scalar}}
