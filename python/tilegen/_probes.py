"""Runs a module's forward on made-up tensors, on the CPU, and compares it with a known function."""

import contextlib
import copy
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode


def probe(*shape: int, dtype: torch.dtype = torch.float64) -> Tensor:
    """Normal values. It takes none from the generator that the program's results depend on."""
    generator = torch.Generator().manual_seed(hash(shape) % 2**32)
    return torch.randn(shape, generator=generator, dtype=dtype, device="cpu")


def agree(found: object, expected: Tensor, tolerance: float) -> bool:
    """In each row, relative to that row."""
    if not isinstance(found, Tensor) or (found.shape, found.dtype) != (
        expected.shape,
        expected.dtype,
    ):
        return False
    return bool(((found - expected).norm(dim=-1) <= tolerance * expected.norm(dim=-1)).all())


def agree_as_functions(
    found: Callable[..., Any],
    expected: Callable[..., Tensor],
    probes: list[Tensor],
    tolerance: float,
) -> bool:
    """In their results and, if autograd is on, in their gradients."""
    leaves = [x.detach().requires_grad_(torch.is_grad_enabled()) for x in probes]
    results = found(*leaves), expected(*leaves)
    if not agree(*results, tolerance):
        return False
    if not torch.is_grad_enabled():
        return True
    weights = probe(*results[1].shape)
    gradients = (torch.autograd.grad(y, leaves, weights) for y in results)
    return all(agree(x, y, tolerance) for x, y in zip(*gradients, strict=True))


def _switches() -> tuple[object, ...]:
    return (
        torch.is_grad_enabled(),
        torch.is_autocast_enabled("cuda"),
        torch.get_autocast_dtype("cuda"),
        torch.is_autocast_enabled("cpu"),
    )


class Unswitched(TorchFunctionMode):
    """Raises if a forward switches autograd or autocast, as a kernel in its place would not.

    That also finds an autograd.Function, whose forward runs without autograd.
    """

    def __init__(self) -> None:
        self._before = _switches()

    def check(self) -> None:
        if _switches() != self._before:
            raise ValueError("it switches autograd or autocast")

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if func is not torch._C._set_grad_enabled:
            self.check()
        return func(*args, **(kwargs or {}))


@contextlib.contextmanager
def _switched(is_on: bool) -> Iterator[None]:
    """Turns autograd and CUDA's autocast on or off. torch.autocast would need a device."""
    was_on = torch.is_autocast_enabled("cuda")
    with torch.set_grad_enabled(is_on):
        torch.set_autocast_enabled("cuda", is_on)
        try:
            with torch.autocast("cpu", enabled=False):
                yield
        finally:
            torch.set_autocast_enabled("cuda", was_on)


def stand_in(module: nn.Module, training: bool, parameters: dict[str, Any]) -> nn.Module:
    twin = copy.copy(module)
    vars(twin).update(training=training, _parameters=module._parameters | parameters)
    return twin


def in_each_mode(find: Callable[[bool], Any], serves_training: bool = True) -> Any:
    """What it finds both for training and for evaluation, or None. A probe may raise anything."""
    found = []
    try:
        for training in False, True:
            with _switched(training and serves_training), torch.random.fork_rng([]):
                found.append(find(training))
    except Exception:
        return None
    return found[0] if found[0] == found[1] else None
