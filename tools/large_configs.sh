# shellcheck shell=sh
# Functions that print a config with COUNT of one thing, to see how tilegen's work grows with it.
small_operation='a: {type: f32, layout: row}, b: {type: f32, layout: col}, kernels: {tile: 8x8x2}'

# named_inputs COUNT: operations, each with 8 inputs whose names no other has.
named_inputs() {
    echo 'operations:'
    for i in $(seq "$1"); do
        echo "  op$i: {$small_operation, inputs: {$(seq -s , -f "x${i}_%g: {per: row}" 8)},"
        echo "    epilogue: acc + $(seq -s + -f "x${i}_%g" 8)}"
    done
}

# tuned_sizes COUNT
tuned_sizes() {
    echo "operations: {op: {$small_operation, tuned: {card: {"
    seq -f '  %gx8x8: {kernel: {tile: 8x8x2}},' "$1"
    echo '  }}}}'
}

# listed_sizes COUNT
listed_sizes() {
    echo "operations: {op: {$small_operation, sizes: [$(seq -s , -f '%gx8x8' "$1")]}}"
}
