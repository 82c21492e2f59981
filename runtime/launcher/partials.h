// Where the partial results of one reduced output lie in the workspace, and who joins them.
typedef struct Partials {
  void *data;
  // From batch to batch, and from cell to cell down the rows and across the columns.
  long long batch_stride, row_stride, column_stride;
  long long length;      // the output's elements in one batch; their results are adjacent
  long long cells;       // that each element is joined from
  long long first_block; // of the joining kernel
  int slice_bits;        // 2 to this power of threads share the cells of one element
} Partials;
