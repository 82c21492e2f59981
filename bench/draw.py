#!/usr/bin/env python3
"""Prints a config with freshly drawn sizes, for `tilegen bench` or for fitting the cost model.

The same arguments give the same config. docs/performance.md describes the kinds.
"""

import argparse
import math
import random
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

PLAIN_BYTES = {"f64": 8, "f32": 4, "tf32": 4, "f16": 2, "bf16": 2, "e4m3": 1, "s8": 1}
# The keys of A and B. These types serve only forward products, in whole blocks along K.
WIDE_A = "type: bf16, layout: row"
QUANTIZED = {
    "blocks": (
        "type: e4m3, layout: row, scale: {block: 1x128, layout: col}",
        "type: e4m3, layout: col, scale: 128x128",
    ),
    "int4": (WIDE_A, "format: pack_quantized, symmetric: true"),
    "mxfp4": (WIDE_A, "format: mxfp4"),
    "nvfp4": (WIDE_A, "format: nvfp4"),
}
ELEMENT_BYTES = PLAIN_BYTES | dict.fromkeys(QUANTIZED, 1)
BLOCK = 128
ROUTINGS = {
    "groups": ["groups: m"],
    "gather": ["groups: m", "gather: true", "epilogue: silu(acc) * acc2"],
    "scatter": ["groups: m", "scatter: true"],
    "gradient": ["groups: k"],
}
FORWARD, INPUT_GRADIENT, WEIGHT_GRADIENT = "row_col", "row_row", "col_row"
LAYOUTS = (FORWARD, INPUT_GRADIENT, WEIGHT_GRADIENT, "col_col")
# cuBLASLt multiplies 8-bit operands only if both are K-major, at multiples of this size.
BYTE_MULTIPLE = 16
MOST_TOKENS = 8192
MOST_BYTES = 1e9


class Size(NamedTuple):
    m: int
    n: int
    k: int
    batch: int = 1

    def __str__(self) -> str:
        return "x".join(str(extent) for extent in (self if self.batch > 1 else self[:3]))

    def flops(self) -> int:
        return 2 * math.prod(self)

    def elements(self) -> int:
        return (self.m * self.k + self.k * self.n + self.m * self.n) * self.batch


class Problem(NamedTuple):
    type: str
    layouts: str
    size: Size
    routing: str = ""

    def operation(self) -> str:
        return f"{self.type}_{self.routing or self.layouts}"


class Model(NamedTuple):
    hidden: int
    mlp: int
    heads: int
    kv_heads: int
    head_size: int
    gated: bool = True

    def layers(self) -> list[tuple[int, int]]:
        """The inputs and outputs of a block's four linear layers."""
        return [
            (self.hidden, (self.heads + 2 * self.kv_heads) * self.head_size),
            (self.heads * self.head_size, self.hidden),
            (self.hidden, self.mlp * (2 if self.gated else 1)),
            (self.mlp, self.hidden),
        ]


MODELS = {
    "Llama 3.2 1B": Model(2048, 8192, 32, 8, 64),
    "Llama 3.2 3B": Model(3072, 8192, 24, 8, 128),
    "Llama 3 8B": Model(4096, 14336, 32, 8, 128),
    "Llama 3 70B": Model(8192, 28672, 64, 8, 128),
    "Llama 2 7B": Model(4096, 11008, 32, 32, 128),
    "Llama 2 13B": Model(5120, 13824, 40, 40, 128),
    "Qwen2.5 0.5B": Model(896, 4864, 14, 2, 64),
    "Qwen2.5 1.5B": Model(1536, 8960, 12, 2, 128),
    "Qwen2.5 7B": Model(3584, 18944, 28, 4, 128),
    "Qwen2.5 32B": Model(5120, 27648, 40, 8, 128),
    "Gemma 2 2B": Model(2304, 9216, 8, 4, 256),
    "Gemma 2 9B": Model(3584, 14336, 16, 8, 256),
    "Mistral NeMo": Model(5120, 14336, 32, 8, 128),
    "Phi-3 mini": Model(3072, 8192, 32, 32, 96),
    "Phi-2": Model(2560, 10240, 32, 32, 80, gated=False),
    "Falcon 7B": Model(4544, 18176, 71, 1, 64, gated=False),
    "GPT-2": Model(768, 3072, 12, 12, 64, gated=False),
    "GPT-2 XL": Model(1600, 6400, 25, 25, 64, gated=False),
    "BERT large": Model(1024, 4096, 16, 16, 64, gated=False),
    "Whisper large": Model(1280, 5120, 20, 20, 64, gated=False),
    "SigLIP 400M": Model(1152, 4304, 16, 16, 72, gated=False),
    "ViT-g": Model(1408, 6144, 16, 16, 88, gated=False),
}


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def log_uniform(rng: random.Random, least: int, most: int, multiple: int = 1) -> int:
    value = int(math.exp(rng.uniform(math.log(least), math.log(most + 1))))
    return round_up(value, multiple)


def layer_product(rng: random.Random, type_: str, inputs: int, outputs: int) -> Problem:
    """One of the three products of a linear layer. Training takes more tokens than inference."""
    least_training_tokens = 128
    if type_ in QUANTIZED:  # cuBLASLt's block scales need a multiple of 4 tokens
        tokens = log_uniform(rng, 1, MOST_TOKENS, 4 if type_ == "blocks" else rng.choice((1, 8)))
        return Problem(type_, FORWARD, Size(tokens, outputs, round_up(inputs, BLOCK)))
    layouts = rng.choices((FORWARD, INPUT_GRADIENT, WEIGHT_GRADIENT), weights=(3, 1, 1))[0]
    tokens = log_uniform(rng, 1 if layouts == FORWARD else least_training_tokens, MOST_TOKENS)
    padded = round_up(tokens, rng.choice((1, 8, 64)))
    tokens = padded if padded < 2 * tokens else tokens
    size = {
        FORWARD: Size(tokens, outputs, inputs),
        INPUT_GRADIENT: Size(tokens, inputs, outputs),
        WEIGHT_GRADIENT: Size(outputs, inputs, tokens),
    }[layouts]
    if ELEMENT_BYTES[type_] == 1:  # 8-bit training keeps transposed copies
        return Problem(type_, FORWARD, size._replace(k=round_up(size.k, BYTE_MULTIPLE)))
    return Problem(type_, layouts, size)


def draw_layer(rng: random.Random, type_: str) -> Problem:
    return layer_product(rng, type_, *rng.choice(rng.choice(list(MODELS.values())).layers()))


def draw_invented_layer(rng: random.Random, type_: str) -> Problem:
    """Like a layer, but of no real model, so that those stay unseen."""
    most_flops = 2e11  # larger ones take long, and every large tile does well on them
    while True:
        inputs, outputs = (
            log_uniform(rng, 512, most, rng.choice((16, 64, 128, 128, 256, 256, 512)))
            for most in (20000, 40000)
        )
        problem = layer_product(rng, type_, inputs, outputs)
        if problem.size.flops() <= most_flops:
            return problem


def draw_invented_experts(rng: random.Random, type_: str) -> Problem:
    most_flops, most_bytes = 3e11, 4e8
    routing = rng.choices(list(ROUTINGS), weights=(3, 1, 1, 0 if type_ in QUANTIZED else 2))[0]
    while True:
        experts = log_uniform(rng, 4, 256, 4)
        rows = log_uniform(rng, experts // 2, 2048 * experts)
        inputs, outputs = (log_uniform(rng, 512, 8192, BLOCK) for _ in range(2))
        weight_bytes = experts * inputs * outputs * ELEMENT_BYTES[type_]
        if 2 * rows * inputs * outputs > most_flops or weight_bytes > most_bytes:
            continue
        if routing == "gradient":
            return Problem(type_, WEIGHT_GRADIENT, Size(outputs, inputs, rows, experts), routing)
        return Problem(type_, FORWARD, Size(rows, outputs, inputs, experts), routing)


def draw_shape(rng: random.Random, type_: str) -> Problem:
    """Small, odd, thin, long or batched."""

    def extents(least: int, most: int, multiple: int) -> list[int]:
        return [log_uniform(rng, least, most, multiple) for _ in range(3)]

    def thin() -> Size:
        sides = extents(512, 8192, rng.choice((1, 8, 64)))
        sides[rng.randrange(3)] = log_uniform(rng, 1, 16)
        return Size(*sides)

    def long() -> Size:
        m, n, _ = extents(1, 128, 1)
        return Size(m, n, log_uniform(rng, 1 << 14, 1 << 20, rng.choice((1, 64))))

    def batched() -> Size:
        m, n, k = extents(2, 256, rng.choice((1, 8)))
        return Size(m, n, k, log_uniform(rng, 16, 1 << 15))

    small, odd = Size(*extents(64, 1024, 32)), Size(*(side | 1 for side in extents(100, 3000, 1)))
    return Problem(type_, rng.choice(LAYOUTS), rng.choice((small, odd, thin(), long(), batched())))


def draw_any(rng: random.Random, type_: str) -> Problem:
    """Log-uniform in M, N, K and the batch. Half have no batch."""
    most_flops = 1e11
    is_byte = ELEMENT_BYTES[type_] == 1
    while True:
        multiple = BYTE_MULTIPLE if is_byte else rng.choice((1, 2, 8, 64))
        m, n, k = (log_uniform(rng, 1, most, multiple) for most in (1 << 16, 1 << 16, 1 << 18))
        size = Size(m, n, k, rng.choice((1, log_uniform(rng, 1, 1 << 15))))
        if size.flops() <= most_flops:
            return Problem(type_, FORWARD if is_byte else rng.choice(LAYOUTS), size)


def draw_thin(rng: random.Random, type_: str) -> Problem:
    """As `draw_any`, where a sliced kernel may win: D or K is thin, or there is little work."""
    most_thin_side, most_short_k, most_small_flops, most_bytes = 32, 16, 2e7, 2e8
    while True:
        problem = draw_any(rng, type_)
        m, n, k, _ = size = problem.size
        thin = min(m, n) <= most_thin_side or k <= most_short_k or size.flops() <= most_small_flops
        if thin and size.elements() * ELEMENT_BYTES[type_] <= most_bytes:
            return problem


class Kind(NamedTuple):
    draw: Callable[[random.Random, str], Problem]
    sizes: int
    types: str  # they take turns


KINDS = {
    "layers": Kind(draw_layer, 100, "bf16,bf16,bf16,bf16,bf16,f16,f16,e4m3,e4m3,s8"),
    "invented-layers": Kind(draw_invented_layer, 500, "bf16,bf16,bf16,bf16,e4m3"),
    "invented-experts": Kind(draw_invented_experts, 400, "bf16,bf16,blocks,int4"),
    "shapes": Kind(draw_shape, 90, "f32,f64,tf32"),
    "sweep": Kind(draw_any, 1000, ",".join(PLAIN_BYTES)),
    "thin": Kind(draw_thin, 500, "f64,f32,f32,bf16,bf16,e4m3"),
}


def draw(kind: Kind, seed: str, count: int, types: list[str], most_m: float) -> list[Problem]:
    """Leaves out the sizes on which the defaults may be tuned, or the cost model is fitted."""
    folder = Path(__file__).parent
    paths = [*folder.glob("*.yaml"), *folder.glob("timings/*.txt")]
    configs = "".join(path.read_text() for path in paths)
    known = set(re.findall(r"\d+(?:x\d+)+", configs))
    rng = random.Random(seed)
    problems: dict[Problem, None] = {}
    most_tries = 200 * count
    for _ in range(most_tries):
        problem = kind.draw(rng, types[len(problems) % len(types)])
        size = problem.size._replace(batch=1) if problem.routing else problem.size
        fits = size.elements() * ELEMENT_BYTES[problem.type] <= MOST_BYTES and size.m <= most_m
        if fits and str(problem.size) not in known:
            problems[problem] = None
        if len(problems) == count:
            return list(problems)
    sys.exit(f"draw.py: found only {len(problems)} such sizes")


def print_operations(problems: list[Problem]) -> None:
    print("operations:")
    for name, first in sorted({problem.operation(): problem for problem in problems}.items()):
        plain = (f"type: {first.type}, layout: {layout}" for layout in first.layouts.split("_"))
        a, b = QUANTIZED.get(first.type, plain)
        keys = [f"a: {{{a}}}", f"b: {{{b}}}", "d: {layout: row}", *ROUTINGS.get(first.routing, [])]
        print(f"  {name}:", *keys, "sizes:", sep="\n    ")
        for problem in problems:
            if problem.operation() == name:
                print(f"      - {problem.size}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("seed", type=int)
    parser.add_argument("--count", type=int, help="of sizes in all")
    parser.add_argument("--types", help=f"some of {','.join(ELEMENT_BYTES)}")
    parser.add_argument("--most-m", type=int, default=math.inf, help="leaves out any larger M")
    arguments = parser.parse_args()
    kind = KINDS[arguments.kind]
    count = kind.sizes if arguments.count is None else arguments.count
    types = arguments.types or kind.types
    most_count = 10000  # well below the number of different layers
    if not 1 <= count <= most_count:
        parser.error(f"--count must be from 1 to {most_count}")
    if not set(types.split(",")) <= set(ELEMENT_BYTES):
        parser.error(f"--types takes some of {','.join(ELEMENT_BYTES)}")
    seed = f"{arguments.kind} {arguments.seed}"
    problems = draw(kind, seed, count, types.split(","), arguments.most_m)
    print("# bench/draw.py", *sys.argv[1:])
    print("name: drawn\narch: native")
    print_operations(problems)


if __name__ == "__main__":
    main()
