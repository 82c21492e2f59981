"""tilegen.linear's time on the host, and two MLPs and linear_cross_entropy beside torch.compile.

PYTHONPATH=examples/pytorch python3 bench/models/functions.py
"""

import copy
import functools
from collections.abc import Callable
from typing import Any

import tilegen
import torch
from measuring import captured, distance, race
from torch import Tensor, nn
from torch.nn import functional

CALLS = 100


def normal(*shape: int) -> Tensor:
    return torch.randn(shape, dtype=torch.bfloat16, device="cuda").div_(shape[-1] ** 0.25)


def chain(linear: Callable[[Tensor, Tensor], Tensor], x: Tensor, weight: Tensor) -> Tensor:
    for _ in range(CALLS):
        x = linear(x, weight)
    return x


@torch.no_grad()
def compare_host_times() -> None:
    """The GPU takes less time for such a product than the host does."""
    x, weight = normal(8, 256), normal(256, 256) / 4
    for mode, function in ("Eager", chain), ("Compiled", torch.compile(chain)):
        runs = [
            functools.partial(function, own, x, weight)
            for own in (functional.linear, tilegen.linear)
        ]
        for run in runs:
            run()
        stock, ours = race(runs, CALLS)
        print(f"{mode}, a call of 8x256x256: F.linear {stock:.1f} us, tilegen.linear {ours:.1f} us")


@torch.no_grad()
def compare_swapped_batches() -> None:
    weight = normal(4096, 1024)
    for x in normal(8, 512, 1024).transpose(0, 1), normal(512, 8, 1024).transpose(0, 1):
        runs = [functools.partial(own, x, weight) for own in (functional.linear, tilegen.linear)]
        for run in runs:
            run()
        stock, ours = race([captured(run) for run in runs], 1)
        print(
            f"A transposed {tuple(x.shape)}: F.linear {stock:.1f} us, tilegen.linear {ours:.1f} us"
        )


class GatedMlp(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.gate, self.up = nn.Linear(width, hidden, False), nn.Linear(width, hidden, False)
        self.down = nn.Linear(hidden, width, False)

    def forward(self, x: Tensor) -> Any:
        return self.down(functional.silu(self.gate(x)) * self.up(x))


def compare_steps(name: str, stock: nn.Module, tokens: int, width: int) -> None:
    ours, wide = copy.deepcopy(stock.to("cuda", torch.bfloat16)), copy.deepcopy(stock).double()
    tilegen.optimize(ours)
    x, grad_y = (torch.randn(tokens, width, dtype=torch.bfloat16, device="cuda") for _ in range(2))

    def step(mlp: Any, x: Tensor, grad_y: Tensor) -> tuple[Tensor, ...]:
        x = x.detach().requires_grad_()
        return torch.autograd.grad(mlp(x), [x, *mlp.parameters()], grad_y)

    exact = step(wide, x.double(), grad_y.double())
    runs = [
        functools.partial(step, own, x, grad_y)
        for own in (torch.compile(stock, dynamic=False), ours)
    ]
    errors = [" ".join(f"{error:.2e}" for error in map(distance, run(), exact)) for run in runs]
    times = race([captured(run) for run in runs], 1)
    print(f"{name}, forward and backward on {tokens} tokens, and each gradient's error:")
    for label, microseconds, own in zip(("torch.compile", "tilegen"), times, errors, strict=True):
        print(f"  {label:14} {microseconds:6.0f} us, ratio {times[0] / microseconds:.3f}; {own}")


def stock_loss(x: Tensor, weight: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(functional.linear(x, weight).float(), labels)


def compare_losses(tokens: int, classes: int, width: int) -> None:
    variables = normal(tokens, width).requires_grad_(), normal(classes, width).requires_grad_()
    labels = torch.randint(classes, (tokens,), device="cuda")

    def step(loss: Callable[..., Tensor]) -> tuple[Tensor, ...]:
        return torch.autograd.grad(loss(*variables, labels), variables)

    losses = torch.compile(stock_loss, dynamic=False), tilegen.linear_cross_entropy
    runs = [functools.partial(step, loss) for loss in losses]
    wide = [x.detach().float().requires_grad_() for x in variables]
    exact = torch.autograd.grad(stock_loss(wide[0], wide[1], labels), wide)
    print(f"The loss and its gradients at {tokens}x{classes}x{width}:")
    errors = [[distance(x, y) for x, y in zip(run(), exact, strict=True)] for run in runs]
    for name, run, own, microseconds in zip(
        ("torch.compile", "tilegen"), runs, errors, race(runs, 1), strict=True
    ):
        torch.cuda.reset_peak_memory_stats()
        bytes_before = torch.cuda.memory_allocated() + sum(x.nbytes for x in variables)
        run()
        share = (torch.cuda.max_memory_allocated() - bytes_before) / (2 * tokens * classes)
        print(
            f"  {name:14} {microseconds:6.0f} us, {share:.1%} of the logits' memory; "
            f"errors {own[0]:.1e} {own[1]:.1e}"
        )


if __name__ == "__main__":
    torch.manual_seed(0)
    print(torch.cuda.get_device_name())
    compare_host_times()
    compare_swapped_batches()
    gpt2 = nn.Sequential(nn.Linear(768, 3072), nn.GELU("tanh"), nn.Linear(3072, 768))
    compare_steps("GPT-2's MLP", gpt2, 16384, 768)
    compare_steps("Llama 3 8B's", GatedMlp(4096, 14336), 4096, 4096)
    compare_losses(8192, 151936, 2048)
