"""What a reduced output adds to a product. The three take turns, so that all meet the same clocks.

tilegen generate bench/reductions/reductions.yaml --python -o out/reductions
make -j8 -C out/reductions
PYTHONPATH=out:examples/pytorch python3 bench/reductions/overhead.py
"""

import functools
from collections.abc import Callable

import reductions
import torch
from measuring import captured, race
from torch import Tensor

OPERAND_SETS = 8  # together far more than the L2 holds


def on_each(
    function: Callable[[Tensor, Tensor], object], sets: list[tuple[Tensor, Tensor]]
) -> None:
    for a, weight in sets:
        function(a, weight.t())


def main() -> None:
    print(torch.cuda.get_device_name())
    normal = functools.partial(torch.randn, dtype=torch.bfloat16, device="cuda")
    functions = reductions.plain, reductions.squares, reductions.amax
    for m, n, k in (4096, 4096, 4096), (8192, 3072, 768):
        sets = [(normal(m, k), normal(n, k)) for _ in range(OPERAND_SETS)]
        runs = [functools.partial(on_each, function, sets) for function in functions]
        runs[0]()  # loads the kernels
        plain, squares, amax = race([captured(run) for run in runs], OPERAND_SETS)
        print(
            f"{m}x{n}x{k}: {plain:.1f} us; a sum of squares adds {squares / plain - 1:.1%}, "
            f"and an amax {amax / plain - 1:.1%}"
        )


if __name__ == "__main__":
    main()
