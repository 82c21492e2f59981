# The operations that overhead.py times, with their default kernels.
arch: sm_90a
x-linear: &linear
  a: {type: bf16, layout: row}
  b: {type: bf16, layout: col}
  epilogue: acc
operations:
  plain: *linear
  squares:
    <<: *linear
    outputs: {squares: {value: acc * acc, reduce: sum, per: row}}
  amax:
    <<: *linear
    outputs: {amax: {value: abs(acc), reduce: max, per: scalar}}
