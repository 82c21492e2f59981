"""Compares the default kernels with the best of other libraries, without building those.

peers.csv has the best peer's time on an H100, and that of plain bf16 in PyTorch in the same run.
This times that anchor again, in turns with tilegen. docs/performance.md gives the method.

tilegen generate bench/peers/peers.yaml --python -o out/peers
make -j8 -C out/peers
PYTHONPATH=out:examples/pytorch python3 bench/peers/compare.py [OPERATION...]
"""

import csv
import functools
import itertools
import math
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import peers
import torch
from measuring import captured, race
from torch import Tensor

BLOCK = 128  # of scales, and of a group of 4-bit weights
ROTATED_BYTES = 200e6  # far more than the L2 holds
GRAPH_MICROSECONDS = 2000
GATHERED_TOKENS = 8192


class Row(NamedTuple):
    operation: str
    tokens: int
    n: int
    k: int
    experts: int
    top: int
    peer: str
    peer_us: float
    anchor_us: float


# A call on operands of its own.
Call = functools.partial[Tensor]


def read_rows() -> list[Row]:
    with Path(__file__).with_name("peers.csv").open(encoding="utf-8") as file:
        _, *lines = csv.reader(file)
    return [
        Row(name, int(tokens), int(n), int(k), int(experts), int(top), peer, float(us), float(base))
        for name, tokens, n, k, experts, top, peer, us, base in lines
    ]


def draw_choices(row: Row) -> Tensor:
    """Each token draws its experts without replacement, by their log-normal popularity."""
    popularity = (0.5 * torch.randn(row.experts)).exp()
    return torch.multinomial(popularity.expand(row.tokens, -1), row.top)


def ends_of(row: Row, chosen: Tensor) -> Tensor:
    return torch.bincount(chosen.flatten(), minlength=row.experts).cumsum(0).int()


def normal(*shape: int) -> Tensor:
    return torch.randn(shape, dtype=torch.bfloat16)


def draw_operands(row: Row) -> tuple[Tensor, Tensor]:
    """A and B in bf16."""
    rows = row.tokens * row.top
    if row.operation == "experts_gradient":
        return normal(rows, row.n).mT, normal(rows, row.k)
    return normal(rows, row.k), normal(row.experts, row.n, row.k).squeeze(0).mT


def anchor_call(row: Row, ends: Tensor) -> Call:
    if row.experts == 1:
        return functools.partial(torch.mm, *draw_operands(row))
    return functools.partial(torch._grouped_mm, *draw_operands(row), offs=ends)


def tilegen_call(row: Row, ends: Tensor) -> Call:
    a, b = draw_operands(row)
    experts, k_blocks = b.shape[:-2], row.k // BLOCK
    operands: list[object] = [a, b]
    if row.operation.endswith("block_fp8"):
        b_scale = torch.rand(*experts, math.ceil(row.n / BLOCK), k_blocks).mT
        operands = [x.to(torch.float8_e4m3fn) for x in (a, b)]
        operands += [torch.rand(k_blocks, len(a)).mT, b_scale]
    elif row.operation.endswith("int4"):
        codes = torch.randint(256, (*experts, row.n, row.k // 2), dtype=torch.uint8)
        pack = getattr(peers, f"{row.operation}_pack")
        scales = normal(*experts, row.n, k_blocks)
        operands = [a, pack(row.n, row.k, codes.view(torch.int32), scales)]
    if row.experts > 1:
        operands.append(ends)
    return functools.partial(getattr(peers, row.operation), *operands)


def draw_calls(draw: Callable[[], Call]) -> list[Call]:
    """So many that none finds its operands in the L2."""
    calls = [draw()]
    call_bytes = sum(operand.data.nbytes for operand in calls[0].args)
    return calls + [draw() for _ in range(int(ROTATED_BYTES / call_bytes))]


def in_rotation(calls: list[Call], launches: int) -> Callable[[], None]:
    def run() -> None:
        for call in itertools.islice(itertools.cycle(calls), launches):
            call()

    calls[0]()  # loads the kernel
    return captured(run)


def time_in_turns(row: Row, draws: list[Callable[[], Call]]) -> list[float]:
    sides = [draw_calls(draw) for draw in draws]
    launches = max(math.ceil(GRAPH_MICROSECONDS / row.anchor_us), *map(len, sides), 3)
    return race([in_rotation(calls, launches) for calls in sides], launches)


def time_row(row: Row) -> list[float]:
    """The microseconds of tilegen and of the anchor."""
    ends = ends_of(row, draw_choices(row))
    return time_in_turns(
        row, [functools.partial(own, row, ends) for own in (tilegen_call, anchor_call)]
    )


def print_cost_of_gathering(row: Row) -> None:
    """Against the same product of rows that are already sorted by expert."""
    chosen = draw_choices(row)
    ends, token_of_row = ends_of(row, chosen), chosen.flatten().argsort(stable=True) // row.top

    def gathering_call() -> Call:
        tokens, weights = normal(row.tokens, row.k), draw_operands(row)[1]
        return functools.partial(peers.gather, tokens, weights, ends, token_of_row.int())

    ours, plain = time_in_turns(row, [gathering_call, functools.partial(tilegen_call, row, ends)])
    print(
        f"gathering {row.tokens}x{row.n}x{row.k}: {ours:.1f} us, {ours / plain:.3f} of {plain:.1f}"
    )


def main() -> None:
    torch.manual_seed(0)
    torch.set_default_device("cuda")
    rows = [row for row in read_rows() if row.operation in sys.argv[1:] or len(sys.argv) == 1]
    print(torch.cuda.get_device_name())
    for operation, own_rows in itertools.groupby(rows, lambda row: row.operation):
        print(f"\n{operation}\ntokens      n      k  tilegen us  anchor us  ratio  peer")
        ratios: dict[int, list[float]] = {}
        for row in own_rows:
            ours, anchor = time_row(row)
            ratio = row.peer_us / row.anchor_us * anchor / ours
            ratios.setdefault(row.tokens, []).append(ratio)
            size = f"{row.tokens:6} {row.n:6} {row.k:6}"
            print(f"{size} {ours:11.1f} {anchor:10.1f} {ratio:6.2f}  {row.peer}", flush=True)
        for tokens, own in ratios.items():
            mean = statistics.geometric_mean(own)
            print(f"{tokens} tokens: geometric mean {mean:.3f}, lowest {min(own):.2f}")
    print()
    for row in rows:
        if row.operation == "experts_bf16" and row.tokens == GATHERED_TOKENS:
            print_cost_of_gathering(row)


if __name__ == "__main__":
    main()
