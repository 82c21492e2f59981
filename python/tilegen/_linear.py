"""F.linear on tilegen's kernels, with any epilogue."""

import functools
import json
import re
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from . import _products
from ._binding import wants_gradient
from ._products import (
    BARE,
    TYPES,
    affine,
    as_rows,
    in_graph,
    product,
    serves,
    weight_gradient,
    with_front_of,
)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        wants_x, wants_weight, _ = ctx.needs_input_grad
        ctx.save_for_backward(x if wants_weight else None, weight)
        return affine(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), grad_y = ctx.saved_tensors, gradients[0]
        wants_x, wants_weight, wants_bias = ctx.needs_input_grad
        if torch.is_grad_enabled() or torch._C._are_functorch_transforms_active():
            grad_weight = grad_y.t() @ x if wants_weight else None
            return grad_y @ weight, grad_weight, grad_y.sum(0) if wants_bias else None
        grad_y = _products.with_aligned_rows(grad_y)
        return (
            product(BARE, grad_y, weight) if wants_x else None,
            weight_gradient(weight, x, grad_y) if wants_weight else None,
            _products.bias_gradient(grad_y) if wants_bias else None,
        )


@in_graph
def plain_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if torch.is_autocast_enabled():
        x, weight, bias = _products.autocast(x, weight, bias)
    if wants_gradient(x, weight, bias):
        return with_front_of(x, _Linear.apply(as_rows(x), weight, bias))
    if 1 < x.dim() < 4:
        return affine(x, weight, bias)
    return with_front_of(x, affine(as_rows(x), weight, bias))


def _as_input(name: str, value: Any, shape: tuple[int, ...]) -> tuple[dict[str, str], Any]:
    """Its keys in a config, and its argument. It broadcasts to the result, which has `shape`."""
    if not isinstance(value, Tensor):
        return {"per": "scalar"}, float(value)
    value = value.to(torch.uint8) if value.dtype is torch.bool else value
    if value.dtype not in TYPES:
        raise TypeError(f"tilegen.linear: {name} is {value.dtype}, which no epilogue can read")
    try:
        whole = value.expand(shape)
    except RuntimeError:
        message = f"{name} has shape {tuple(value.shape)}, which does not broadcast to {shape}"
        raise ValueError(f"tilegen.linear: {message}") from None
    keys = {"type": TYPES[value.dtype]}
    if value.numel() == 1:
        return keys | {"per": "scalar", "on": "device"}, value.reshape(())
    if all(size == 1 for size in value.shape[:-1]):
        return keys | {"per": "column"}, value.flatten()
    if value.shape[-1] == 1:
        return keys | {"per": "row"}, value.expand(*shape[:-1], 1).flatten()
    return keys | {"per": "element"}, as_rows(whole)


@functools.cache
def _names_in(epilogue: str) -> frozenset[str]:
    return frozenset(re.findall(r"\b[A-Za-z_]\w*", epilogue))


@in_graph
def _fused_linear(
    x: Tensor, weight: Tensor, epilogue: str, names: tuple[str, ...], *values: Any
) -> Tensor:
    if torch.is_autocast_enabled():
        x, weight = _products.autocast(x, weight)
    given = {name: value for name, value in zip(names, values, strict=True) if value is not None}
    for name in given.keys() - _names_in(epilogue):
        raise ValueError(f"tilegen.linear: the epilogue does not use {name}")
    for name in _names_in(epilogue) & {"c", "alpha", "beta", "acc2"}:
        raise ValueError(f"tilegen.linear: `{name}` is reserved in an epilogue; rename it")
    if "bias" in _names_in(epilogue):
        given.setdefault("bias", 0)
    shape = (*x.shape[:-1], len(weight))
    inputs = {name: _as_input(name, value, shape) for name, value in given.items()}
    keys: dict[str, Any] = {"epilogue": epilogue}
    if inputs:
        keys["inputs"] = {name: own for name, (own, _) in inputs.items()}
    if wants_gradient(x, weight, *values):
        keys["backward"] = True
    a, b = as_rows(x), weight.t()
    function = _products.module_for(a, b, json.dumps(keys)).product
    with torch.autocast("cuda", enabled=False):  # the inputs keep their types
        return with_front_of(x, function(a, b, *(argument for _, argument in inputs.values())))


def linear(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    epilogue: str | None = None,
    **inputs: Tensor | float,
) -> Tensor:
    """F.linear. It is left to PyTorch where no kernel serves, as on the CPU.

    With `epilogue`, the result is that expression of `acc`, which is input @ weight.t(), of `bias`,
    and of the named `inputs`: numbers, or tensors that broadcast to the result.
    """
    result: Tensor
    if epilogue is None:
        if inputs:
            raise ValueError(f"tilegen.linear: there is no epilogue to use {', '.join(inputs)}")
        function = plain_linear if serves(input, weight, bias) else functional.linear
        result = function(input, weight, bias)
    elif serves(input, weight, None):
        result = _fused_linear(input, weight, epilogue, ("bias", *inputs), bias, *inputs.values())
    else:
        raise ValueError(
            "tilegen.linear: an epilogue needs plain floating-point tensors on a CUDA device and a "
            "weight of two dimensions, outside torch.func and forward-mode differentiation"
        )
    return result
