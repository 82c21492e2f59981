# Each of the nine thread maps where it belongs. `tilegen explain --svg` draws them.
name: thread_maps
arch: sm_80
operations:
  bf16:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: row}
    kernels:
      # A warp takes a patch of whole 128-byte lines at a time.
      - {tile: 64x64x64, thread_map: {a: warp_raked, b: warp_striped}}

  f32: # SIMT multiplies lines along M and N, so it transposes this A and not this B
    a: {type: f32, layout: row}
    b: {type: f32, layout: row}
    kernels:
      - {tile: 64x64x8, thread_map: {a: transposed_simt, b: stripmined}}
      - {tile: 64x64x8, thread_map: {a: transposed_warp, b: stripmined}}
      # A's short rows go one to a thread, and B's long ones a vector to a thread.
      - {tile: 32x128x4, warp: 32x128, align: 4, thread_map: {a: thread_strided, b: thread_contiguous}}

  int8: # tensor cores want four bytes along K in a register, so both operands turn in 4x4 blocks
    a: {type: s8, layout: col}
    b: {type: s8, layout: row}
    d: {layout: row}
    kernels:
      - {tile: 64x64x64, thread_map: {a: thread_tile_2d, b: transposed_tile_2d}}
