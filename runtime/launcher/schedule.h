// Divides a number below 2^30 by one multiplication. A GPU takes over a hundred cycles to divide,
// and a block's first load waits for several quotients.
typedef struct Divisor {
  unsigned value, multiplier, shift;
} Divisor;

// A kernel's second argument: how the blocks share the work. The first `whole_tiles` are multiplied
// in one piece. The steps of all the others, laid end to end, are cut into runs, one for each
// block. Blocks that share their loads count as one, and so do their tiles.
typedef struct Schedule {
  long long whole_tiles;
  int total_split_k_tiles, k_tiles_per_split; // of the tile's K
  Divisor k_tiles_per_tile;           // counting the empty ones that fill up a tile's last run
  int spans_tiles;                    // 1 if a run can pass from one tile into the next
  Divisor cluster_splits;             // how many runs a cluster holds
  int cluster_m_bits, cluster_n_bits; // with `cluster: auto`, its shape as powers of two
  // For the tile order of a persistent kernel.
  Divisor batch_tiles, band_tiles, band_rows, last_band_rows;
  int across, last_band;
} Schedule;
