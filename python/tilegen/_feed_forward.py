"""An MLP whose activation is in the epilogues of its products, forward and backward.

    hidden = activation(linear(x, weight, bias)) * linear(x, weight2, bias2)
    y = linear(hidden, down, down_bias)

The second factor and the last line may be absent.
"""

import functools
import json
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from . import _products
from ._activations import ACTIVATIONS
from ._binding import wants_gradient
from ._products import (
    ADDING,
    BARE,
    affine,
    as_rows,
    in_graph,
    product,
    weight_gradient,
    with_front_of,
)


@functools.cache
def _hidden_keys(activation: str, gated: bool, has_bias: bool, has_bias2: bool, keeps: bool) -> str:
    """With `keeps`, it also stores the slope of the hidden layer by each product."""
    own = ACTIVATIONS[activation]
    first, second = "acc + bias" if has_bias else "acc", "(acc2 + bias2)" if has_bias2 else "acc2"
    factor = f" * {second}" if gated else ""
    keys: dict[str, Any] = {"epilogue": own.value.format(first) + factor}
    if has_bias or has_bias2:
        keys["inputs"] = dict.fromkeys(["bias"] * has_bias + ["bias2"] * has_bias2, "column")
    if keeps:
        keys["outputs"] = {"slope": own.slope.format(first) + factor}
        keys["outputs"] |= {"slope2": own.value.format(first)} if gated else {}
    return json.dumps(keys)


def _hidden(activation: str, keeps: bool, x: Tensor, *layers: Any) -> Any:
    weight, bias, weight2, bias2 = layers
    gated = weight2 is not None
    keys = _hidden_keys(activation, gated, bias is not None, bias2 is not None, keeps)
    others = [own for own in (weight2.t() if gated else None, bias, bias2) if own is not None]
    return product(keys, x, weight.t(), *others)


@functools.cache
def _grad_acc_keys(gated: bool, sum_type: str | None) -> str:
    """It takes the hidden layer's gradient through the slopes, and may add up the biases'."""
    slopes = ["slope", "slope2"][: 1 + gated]
    outputs: dict[str, Any] = {"grad_acc2": "acc * slope2"} if gated else {}
    for slope in slopes if sum_type else ():
        reduction = {"reduce": "sum", "per": "column", "type": sum_type}
        outputs[f"{slope}_sum"] = {"value": f"acc * {slope}"} | reduction
    keys = {"inputs": dict.fromkeys(slopes, "element"), "epilogue": "acc * slope"}
    return json.dumps(keys | ({"outputs": outputs} if outputs else {}))


def _in_pytorch(activation: str, x: Tensor, *layers: Any) -> Tensor:
    weight, bias, weight2, bias2, down, down_bias = layers
    hidden = ACTIVATIONS[activation].function(functional.linear(x, weight, bias))
    hidden = hidden if weight2 is None else hidden * functional.linear(x, weight2, bias2)
    return hidden if down is None else functional.linear(hidden, down, down_bias)


class _FeedForward(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, activation: str, x: Tensor, *layers: Any) -> Tensor:
        down, down_bias = layers[4:]
        hidden, *slopes = _hidden(activation, True, x, *layers[:4])
        ctx.activation = activation
        ctx.save_for_backward(x, *layers, hidden if ctx.needs_input_grad[6] else None, *slopes)
        y: Tensor = hidden if down is None else affine(hidden, down, down_bias)
        return y

    @staticmethod
    def _backward_in_pytorch(ctx: Any, given: list[Any], grad_y: Tensor) -> list[Tensor | None]:
        """For higher derivatives, which would take the kept slopes for constants."""
        wanted = ctx.needs_input_grad[1:]
        # Or a weight would also get the gradient of its other uses, such as one that made x.
        given = [None if x is None else x.view_as(x) for x in given]
        variables = [x for x, is_wanted in zip(given, wanted, strict=True) if is_wanted]
        y = _in_pytorch(ctx.activation, *given)
        found = iter(torch.autograd.grad(y, variables, grad_y, create_graph=True))
        return [next(found) if is_wanted else None for is_wanted in wanted]

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        saved, grad_y = ctx.saved_tensors, gradients[0].contiguous()
        if torch.is_grad_enabled():
            return None, *_FeedForward._backward_in_pytorch(ctx, saved[:7], grad_y)
        x, weight, _, weight2, _, down, _, hidden, *slopes = saved
        _, wants_x, *wants_layers, wants_down, wants_down_bias = ctx.needs_input_grad
        wants_weights, wants_biases = wants_layers[::2], wants_layers[1::2]
        count = len(slopes)

        if down is None:
            grad_accs = [grad_y * slope for slope in slopes]
            sums = [_products.bias_gradient(own) for own in grad_accs if any(wants_biases)]
        else:
            sum_type = _products.FLOAT_TYPES[x.dtype] if any(wants_biases) else None
            found = product(_grad_acc_keys(count == 2, sum_type), grad_y, down, *slopes)
            found = [found] if isinstance(found, Tensor) else found
            grad_accs, sums = found[:count], found[count:]
        grad_x = product(BARE, grad_accs[0], weight) if wants_x else None
        if wants_x and weight2 is not None:
            grad_x = product(ADDING, grad_accs[1], weight2, grad_x, 1.0, 1.0)
        of_layers: list[Tensor | None] = []
        for i, own in enumerate((weight, weight2)):
            of_layers.append(weight_gradient(own, x, grad_accs[i]) if wants_weights[i] else None)
            of_layers.append(sums[i] if wants_biases[i] else None)
        grad_down = weight_gradient(down, hidden, grad_y) if wants_down else None
        return (
            None,
            grad_x,
            *of_layers,
            grad_down,
            _products.bias_gradient(grad_y) if wants_down_bias else None,
        )


@in_graph
def feed_forward(activation: str, x: Tensor, *layers: Any) -> Tensor:
    """`layers` are weight, bias, weight2, bias2, down and down_bias, or None for the absent."""
    if torch.is_autocast_enabled():
        x, *cast = _products.autocast(x, *layers)
        layers = tuple(cast)
    if wants_gradient(x, *layers):
        return with_front_of(x, _FeedForward.apply(activation, as_rows(x), *layers))
    rows = x if 1 < x.dim() < 4 else as_rows(x)
    y: Tensor = _hidden(activation, False, rows, *layers[:4])
    y = y if layers[4] is None else affine(y, layers[4], layers[5])
    return y if rows is x else with_front_of(x, y)
