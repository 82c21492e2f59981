# Kernels for problems that large tiles suit badly: few rows, few tiles, a long K, unaligned rows.
name: split_k
operations:
  rcr: # the layouts of A, B and D
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    kernels:
      - {tile: 16x64x128, split_k: auto}                # swapped; a cluster adds up the splits
      - {tile: 128x64x64, cluster: 1x2, split_k: 2}     # multicast and splits in one cluster
      - {tile: 64x64x64, cluster: auto, split_k: auto}  # each call chooses both
      - {tile: 128x256x64, split_k: stream}             # evens out the last wave
      - {tile: 64x128x64, schedule: ping_pong}          # one consumer stores while the other multiplies
      - {tile: 128x128x64, repack: true}                # takes any alignment, given a workspace
      - {arch: sm_80, tile: 64x64x32, split_k: 3, reduce: workspace}

  crc_to_f32:
    a: {type: f16, layout: col}
    b: {type: f16, layout: row}
    d: {type: f32, layout: col}
    kernels:
      - {tile: 128x32x64, split_k: 5}
      - {tile: 64x64x32, cluster: auto, swap: true, schedule: ping_pong, split_k: stream, repack: true}
      - {arch: sm_80, tile: 32x64x32, swap: true, split_k: auto, repack: true}
