# The same product with and without the promise about B, for chain.cu.
arch: sm_90a
operations:
  plain:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
  constant:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col, constant: true}
