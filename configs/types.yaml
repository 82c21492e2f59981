# One kernel for each of the other types. Leave `kernels` out to get a type's default set.
name: types
operations:
  f64: # on tensor cores
    a: {type: f64, layout: row}
    b: {type: f64, layout: col}
    kernels: [{tile: 128x128x16}]

  f32: # on tensor cores, as three tf32 products; it needs a workspace
    a: {type: f32, layout: row}
    b: {type: f32, layout: col}
    math: tf32x3
    kernels: [{tile: 128x128x32}]

  tf32: # f32 in memory, rounded to 10 fraction bits
    a: {type: tf32, layout: row}
    b: {type: tf32, layout: col}
    kernels: [{tile: 128x256x32}]

  int8: # D is s32, and alpha and beta are integers
    a: {type: u8, layout: row}
    b: {type: s8, layout: col}
    kernels:
      - {tile: 128x256x128}
      - {mma: simt, tile: 64x64x32} # dp4a

  fp8: # summed in true f32; D is bf16
    a: {type: e4m3, layout: row}
    b: {type: e4m3, layout: col}
    kernels: [{tile: 128x256x128}]

  fp8_fast: # summed in the tensor cores' short format
    a: {type: e5m2, layout: row}
    b: {type: e4m3, layout: col}
    fast_accum: true
    kernels: [{tile: 128x256x128}]
