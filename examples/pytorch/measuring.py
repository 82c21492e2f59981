"""How the examples compare results and times."""

import statistics
from collections.abc import Callable, Sequence

import torch
from torch import Tensor


def distance(found: Tensor, expected: Tensor) -> float:
    return float((found.float() - expected.float()).norm() / expected.float().norm())


def captured(run: Callable[[], object]) -> Callable[[], None]:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        run()
    return graph.replay


def race(runs: Sequence[Callable[[], object]], calls: int) -> list[float]:
    """The median microseconds of a call. They take turns, so that all meet the same clocks."""
    times: list[list[float]] = [[] for _ in runs]
    for turn in range(15 * len(runs)):
        index = (turn + turn // len(runs)) % len(runs)
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        runs[index]()
        stop.record()
        stop.synchronize()
        times[index].append(1000 * start.elapsed_time(stop) / calls)
    return [statistics.median(own) for own in times]
