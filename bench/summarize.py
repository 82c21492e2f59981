#!/usr/bin/env python3
"""Sums up the ratios between other kernels in the text that `tilegen bench` printed.

It prints Markdown tables: by operation's type, by kind of size with the worst kind first, and the
lowest sizes. An operation's name must start with its type and an underscore, as draw.py's do.
"""

import argparse
import re
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

# The last of eight figures is the ratio between other kernels.
ROW = re.compile(r"(\w+) +(\d+(?:x\d+){2,3})(?: +[-\d.]+){7} +([-\d.]+) +\w+_(\d+x\d+x\d+)_\w+(.*)")
LOWEST_SHOWN = 10


class Result(NamedTuple):
    operation: str
    size: str
    ratio: float
    kernel: str


def kind_of(result: Result) -> str:
    thin, few_tokens, some_tokens, long_k = 16, 64, 640, 16384
    m, n, k, *batch = (int(extent) for extent in result.size.split("x"))
    if batch:
        return "Batched, thin" if min(m, n, k) <= thin else "Batched"
    if k >= long_k and max(m, n) <= some_tokens:
        return "Long K, small D"
    if k <= thin:
        return f"K up to {thin}"
    for most in (thin, few_tokens, some_tokens):
        if min(m, n) <= most:
            return f"M or N up to {most}"
    return f"M and N over {some_tokens}"


def print_groups(title: str, results: list[Result], group_of: Callable[[Result], str]) -> None:
    groups: dict[str, list[float]] = defaultdict(list)
    for result in results:
        groups[group_of(result)].append(result.ratio)
    print(f"| {title} | Sizes | Geometric mean | Lowest |\n|---|--:|--:|--:|")
    ordered = sorted(groups.items(), key=lambda group: statistics.geometric_mean(group[1]))
    for name, ratios in [*ordered, ("**All**", [result.ratio for result in results])]:
        mean = statistics.geometric_mean(ratios)
        print(f"| {name} | {len(ratios)} | {mean:.3f} | {min(ratios):.2f} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=argparse.FileType(), nargs="?", default=sys.stdin)
    rows = [row.groups() for row in map(ROW.match, parser.parse_args().output) if row]
    least_ratio = 0.0005  # anything lower is printed as 0
    results = [
        Result(operation, size, max(float(ratio), least_ratio), tile + variant)
        for operation, size, ratio, tile, variant in rows
        if ratio != "-"
    ]
    if not results:
        sys.exit("summarize.py: the input has no row of `tilegen bench` with a ratio")
    print_groups("Type", results, lambda result: result.operation.split("_")[0])
    print_groups("Kind", results, kind_of)
    print("| Operation | Size | Kernel | Ratio |\n|---|---|---|--:|")
    for result in sorted(results, key=lambda result: result.ratio)[:LOWEST_SHOWN]:
        print(f"| {result.operation} | {result.size} | {result.kernel} | {result.ratio:.2f} |")
    if len(rows) > len(results):
        print(f"\n{len(rows) - len(results)} more had no correct result from cuBLASLt.")


if __name__ == "__main__":
    main()
