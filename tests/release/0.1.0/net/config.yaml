# Most of the keys that 0.1.0 has. Every kernel spells out what would otherwise be derived, because
# derived values may change between releases, and a kernel's name with them.
version: 1
name: net
arch: sm_90a

x-wgmma: &wgmma {mma: wgmma, cluster: 1x1, stages: 3, align: 8, residue: loop, store: auto,
                 swap: false, schedule: cooperative, split_k: 1, repack: false}

operations:
  linear:
    a: &a {type: bf16, layout: row}
    b: &b {type: bfloat16, layout: column_major}
    d: {type: f32, layout: row}
    accumulator: f32
    sizes: [1-16x512x1024, 64x64x64x2]
    kernels:
      - {<<: *wgmma, tile: 16x64x32, warp: 16x64, swap: true, split_k: 2, reduce: cluster}
      - {<<: *wgmma, tile: 64x32x32, warp: 64x32, schedule: ping_pong, split_k: stream,
         reduce: workspace, repack: true}
      - arch: sm_80
        mma: mma_sync
        tile: 64x32x32
        warp: 32x32
        align: 8
        residue: prologue
        store: direct
        thread_map: {a: warp_raked, b: stripmined}
        sweep: {stages: [2, 3]}

  fused:
    a: *a
    b: *b
    d: {type: f32}
    inputs:
      bias: column
      gain: {per: row, type: bf16}
      residual: element
      scale: scalar
      shift: {per: scalar, type: f32, on: device}
    outputs: {pre: {value: acc * gain + bias, type: s32}}
    epilogue: relu(pre) * scale + residual + shift
    kernels: {<<: *wgmma, tile: 64x32x32, warp: 64x32, cluster: 2x1, store: staged}

  gated:
    a: *a
    b: *b
    d: {type: f32}
    epilogue: relu(acc) * acc2
    kernels: {<<: *wgmma, tile: 64x16x32, warp: 64x16, cluster: auto}

  eight_bit:
    a: {type: e4m3, layout: row}
    b: {type: e5m2, layout: col}
    d: {type: f32}
    fast_accum: true
    kernels: {<<: *wgmma, tile: 64x16x64, warp: 64x16, align: 16}
