"""Turns the output of optimized.py into what docs/performance.md shows.

python3 bench/models/report.py table|chart <OUTPUT
"""

import re
import statistics
import sys
from html import escape
from typing import NamedTuple

MODES = {"Eager": "#9db9d6", "Compiled": "#4a7fb5", "Compiled, in a CUDA graph": "#1c3d5e"}
NAMES = {
    "llama": "Llama 3 8B",
    "llama-training": "Llama 3 8B, training",
    "qwen3-moe": "Qwen3-30B-A3B",
    "gpt2": "GPT-2",
    "gpt2-training": "GPT-2, training",
    "bert": "BERT",
    "vit": "ViT",
    "llama-4-bit": "Llama 3 8B with 4-bit weights",
}
ROW = re.compile(r"(\S+) +(.+?)((?: +\d+ +\d+ +\d+\.\d+){3}) ")


class Row(NamedTuple):
    model: str
    work: str
    stock_microseconds: list[float]
    ratios: list[float]


def read_rows() -> list[Row]:
    rows = []
    for found in filter(None, map(ROW.match, sys.stdin)):
        figures = [float(x) for x in found[3].split()]
        rows.append(Row(found[1], found[2], figures[::3], figures[2::3]))
    return sorted(rows, key=lambda row: [*NAMES].index(row.model))


def print_table(rows: list[Row]) -> None:
    def print_row(row: Row) -> None:
        pairs = zip(row.ratios, row.stock_microseconds, strict=True)
        cells = (f"{ratio:.2f} of {microseconds / 1000:.2f} ms" for ratio, microseconds in pairs)
        print(f"| {NAMES[row.model]} | {row.work} | {' | '.join(cells)} |")

    plain = [row for row in rows if row.model != "llama-4-bit"]
    print(f"| Model | Work | {' | '.join(MODES)} |\n|---|---|--:|--:|--:|")
    for row in plain:
        print_row(row)
    means = map(statistics.geometric_mean, zip(*(row.ratios for row in plain), strict=True))
    print("| **Geometric mean** | |", *(f"**{mean:.2f}** |" for mean in means))
    for row in rows[len(plain) :]:
        print_row(row)


def print_chart(rows: list[Row]) -> None:
    """Bars start from a ratio of 1. The few that leave the scale are cut short."""
    one, scale, most, top, pitch, bar = 300, 800, 1.5, 66, 40, 11  # pixels, but for `most`
    bottom = top + pitch * len(rows)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{bottom + 8}"')
    print(' font-family="sans-serif" font-size="11">')
    print('<rect width="100%" height="100%" fill="white"/>')
    title = "Time of stock PyTorch over time after tilegen.optimize. Above 1, tilegen is faster."
    print(f'<text x="12" y="20" font-size="14">{title}</text>')
    for i, (mode, colour) in enumerate(MODES.items()):
        x = one + 90 * i
        print(f'<rect x="{x}" y="36" width="10" height="10" fill="{colour}"/>')
        print(f'<text x="{x + 14}" y="45">{mode}</text>')
    for i, row in enumerate(rows):
        label, first = escape(f"{NAMES[row.model]}: {row.work}"), top + pitch * i
        print(f'<text x="{one - 40}" y="{first + 20}" text-anchor="end">{label}</text>')
        for j, (ratio, colour) in enumerate(zip(row.ratios, MODES.values(), strict=True)):
            length, y = round(scale * (min(ratio, most) - 1)), first + bar * j
            size = f'width="{max(abs(length), 1)}" height="{bar - 1}"'
            print(f'<rect x="{one + min(length, 0)}" y="{y}" {size} fill="{colour}"/>')
            text = f"{ratio:.2f}{' (cut)' * (ratio > most)}"
            print(f'<text x="{one + max(length, 0) + 4}" y="{y + 9}" font-size="10">{text}</text>')
    print(f'<line x1="{one}" x2="{one}" y1="{top - 6}" y2="{bottom}" stroke="black"/></svg>')


if __name__ == "__main__":
    if sys.argv[1:] not in (["table"], ["chart"]):
        sys.exit(__doc__)
    (print_table if sys.argv[1] == "table" else print_chart)(read_rows())
