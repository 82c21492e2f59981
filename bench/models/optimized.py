"""Whole models after tilegen.optimize, beside stock PyTorch. docs/performance.md has the method.

pip install . transformers
PYTHONPATH=examples/pytorch python3 bench/models/optimized.py [MODEL...]

Compiling takes most of the time, so each model has a process, and all compile at once. They are
then timed one by one. All together need about 70 GB of the GPU's memory.
"""

import multiprocessing
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from cases import MODELS
from measuring import captured, distance, race
from torch import Tensor

ROUND_SECONDS = 0.02
Step = Callable[[], Tensor]


def compare(steps: list[Callable[[], Any]]) -> str:
    start = time.perf_counter()
    steps[0]()
    torch.cuda.synchronize()
    calls = max(1, round(ROUND_SECONDS / (time.perf_counter() - start)))

    def repeated(step: Callable[[], Any]) -> Callable[[], None]:
        def run() -> None:
            for _ in range(calls):
                step()

        return run

    stock, ours = race([repeated(step) for step in steps], calls)
    return f"{stock:9.0f} {ours:9.0f} {stock / ours:6.3f}"


def prepare(name: str) -> dict[str, tuple[list[Step], list[Step]]]:
    """For each work, its eager and its compiled steps: the stock model's, and ours."""
    torch.manual_seed(0)
    stock = MODELS[name].build_stock()
    models = stock, MODELS[name].build_ours(stock)
    compiled = [torch.compile(model, dynamic=False) for model in models]
    prepared = {}
    for label, work in MODELS[name].works.items():
        eager = [work(model, model) for model in models]
        prepared[label] = eager, [*map(work, models, compiled)]
        for step in 2 * (eager + prepared[label][1]):
            step()
            torch.cuda.empty_cache()
    return prepared


def run(name: str, everyone: Any, turn: Any) -> None:
    try:
        prepared = prepare(name)
    finally:
        everyone.wait()
    with turn:
        for label, (eager, compiled) in prepared.items():
            results = []
            for step in eager + compiled[:1]:
                torch.manual_seed(0)
                results.append(step())
            apart = " ".join(f"{distance(x, results[0]):8.1e}" for x in results[1:])
            del results
            figures = [compare([*eager]), compare([*compiled])]
            figures.append(compare([captured(step) for step in compiled]))
            print(f"{name:15} {label:14}", *figures, apart, flush=True)
            torch.cuda.empty_cache()


def main(names: list[str]) -> int:
    if not set(names) <= MODELS.keys():
        sys.exit(f"optimized.py: the models are {', '.join(MODELS)}")
    print(torch.cuda.get_device_name())
    print("Stock's us, ours and the ratio: eager, compiled, and compiled in a CUDA graph.")
    print("Then how far from stock's eager result ours is, and stock's compiled one.", flush=True)
    context = multiprocessing.get_context("spawn")
    shared = context.Barrier(len(names)), context.Lock()
    processes = [context.Process(target=run, args=(name, *shared)) for name in names]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return int(any(process.exitcode for process in processes))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or [*MODELS]))
