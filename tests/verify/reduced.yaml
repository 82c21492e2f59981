# Each reduction and each shape of reduced output, on each back end, with each store and each kind of
# split-K, and beside the other features.
arch: sm_90a
operations:
  # Without a D. An all-negative maximum shows any element from outside the product.
  loss:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    d: none
    inputs: {label: {per: row, type: s32}}
    outputs:
      lse: {value: acc, reduce: logsumexp, per: row}
      hit: {value: "where(column() == abs(label), acc, 0)", reduce: sum, per: row}
      own: {value: (label == column()) * acc, reduce: sum, per: scalar}
      top: {value: -1 - abs(acc), reduce: max, per: scalar}
    kernels:
      - {tile: 64x72x64, schedule: ping_pong}
      - {tile: 16x128x64, split_k: auto, reduce: workspace}
      - {arch: sm_75, mma: simt, tile: 32x64x32, split_k: auto}
  beside_d:
    a: {type: f16, layout: row}
    b: {type: f16, layout: row}
    inputs: {pre: element}
    outputs:
      by_column: {value: acc * (row() >= column()) + 1, reduce: sum, per: column, type: f16}
      least: {value: abs(acc) + 1, reduce: min, per: row}
      soft: {value: acc, reduce: logsumexp, per: column}
    epilogue: acc * gelu_tanh_grad(pre) + silu_grad(acc) * gelu_grad(pre)
    kernels:
      - {tile: 256x48x64, warp: 128x48, cluster: 1x2, split_k: auto}
      - {mma: mma_sync, tile: 64x32x64, warp: 32x32x32, store: staged}
      - {arch: sm_75, mma: volta, tile: 64x32x16, warp: 32x32}
  doubles:
    a: {type: f64, layout: col}
    b: {type: f64, layout: row}
    d: {layout: col}
    outputs:
      squares: {value: acc * acc, reduce: sum, per: row}
      all: {value: acc, reduce: logsumexp, per: scalar}
      top: {value: acc - 100, reduce: max, per: column, type: bf16}
    epilogue: where(acc > 1, log(acc) + rsqrt(acc), erf(acc) + sqrt(abs(acc) + 1))
    kernels:
      - {mma: simt, tile: 32x32x8, store: staged, split_k: 2}
      - {mma: sliced, tile: 2x4x4, split_k: auto}
  experts:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    groups: m
    scatter: true
    outputs:
      by_expert: {value: acc + 1, reduce: sum, per: column}
      by_token: {value: acc2 + row(), reduce: max, per: row}
      total: {value: acc2 + 1, reduce: sum, per: scalar}
    epilogue: where(acc > 1, log(acc) + rsqrt(acc), erf(acc2) + sqrt(abs(acc) + 1))
    kernels:
      - {tile: 128x32x64}
      - {tile: 24x64x64}
      - {mma: mma_sync, tile: 32x32x32}
  invariant:
    a: {type: e4m3, layout: row, scale: 1x128}
    b: {type: e4m3, layout: col, scale: 128x128}
    d: {type: e4m3, scale: 1x128}
    batch_invariant: true
    outputs: {squares: {value: acc * acc - 1, reduce: sum, per: row}}
    epilogue: acc
    kernels: [{tile: 64x128x128}]
