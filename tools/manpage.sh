#!/bin/sh
# Prints the man page, from the program's own help.
#
# usage: sh tools/manpage.sh PROGRAM
set -eu
roff() { sed 's/\\/\\e/g; s/-/\\-/g'; }

cat <<ROFF
.TH TILEGEN 1 "" "$("$1" --version)"
.SH NAME
tilegen \\- generate CUDA GEMM kernels from a YAML config
.SH SYNOPSIS
.B tilegen
.I COMMAND
.RI [ ARGUMENT ]...\\ [ OPTION ]...
.SH DESCRIPTION
A config names operations, such as a linear layer with its bias and activation.
.B tilegen
turns them into readable CUDA kernels, and a catalog that calls them from C or PyTorch.
.B \\-\\-help
describes the program or a command, and
.B \\-\\-version
prints the version.
.SH COMMANDS
ROFF
for command in $("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
    "$1" "$command" --help | roff | sed -E '
        1s/^usage: tilegen (.*)/.SS "\1"/
        2s/^(.)(.*)/\U\1\E\2./
        /^$/d
        s/^A SIZE/.PP\n&/
        s/^  ([^ ]+( [^ ]+)*)  +(.*)/.TP\n.B \1\n\3/'
done
cat <<'ROFF'
.SH EXAMPLE
.EX
operations:
  up:
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    inputs: {bias: column}
    epilogue: gelu(acc + bias)
.EE
.PP
With that in mlp.yaml,
.B tilegen generate mlp.yaml && make \-C out/mlp
builds libmlp.a.
.SH ENVIRONMENT
.TP
.B CUDA_HOME
Where to look first for NVRTC and cuBLASLt.
.TP
.B CUDA_VISIBLE_DEVICES
The first visible GPU is used.
.TP
.B CXX
The C++17 compiler for the CPU model.
.SH EXIT STATUS
0 for success, 1 for a bad config or a failed check, 2 for bad usage, and 3 if a GPU, library or compiler is missing.
.SH SEE ALSO
The manual, in share/doc/tilegen under the installation's prefix.
ROFF
