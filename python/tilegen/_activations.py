"""The activations that `optimize` fuses."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Activation:
    function: Callable[[Tensor], Tensor]
    # It and its derivative in an epilogue, with {0} for the operand.
    value: str
    slope: str


ACTIVATIONS = {
    "silu": Activation(functional.silu, "silu({0})", "silu_grad({0})"),
    "gelu": Activation(functional.gelu, "gelu({0})", "gelu_grad({0})"),
    "gelu_tanh": Activation(
        functools.partial(functional.gelu, approximate="tanh"),
        "gelu_tanh({0})",
        "gelu_tanh_grad({0})",
    ),
    "quick_gelu": Activation(
        lambda x: x * torch.sigmoid(1.702 * x),
        "({0}) * sigmoid(1.702 * ({0}))",
        "silu_grad(1.702 * ({0}))",
    ),
    "relu": Activation(functional.relu, "relu({0})", "({0} > 0)"),
}
