# Volta's tensor cores. Building for sm_70 takes CUDA 12.9 or older; `verify` runs these kernels on
# any later GPU too.
name: volta
arch: sm_70
operations:
  hgemm: # the default set
    a: {type: f16, layout: row}
    b: {type: f16, layout: col}

  hgemm_f16_sums: # half the accumulator registers, and only 11 bits of precision
    a: {type: f16, layout: col}
    b: {type: f16, layout: row}
    d: {layout: col}
    accumulator: f16
    kernels:
      - {mma: volta, tile: 128x256x32, warp: 64x64, residue: loop}
