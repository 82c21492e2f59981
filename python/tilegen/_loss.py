"""The cross-entropy of a linear layer's logits, a chunk of rows at a time."""

import functools
import json
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from . import _products
from ._binding import wants_gradient
from ._layout import divide_up
from ._products import ADDING, BARE, FLOAT_TYPES, as_rows, layout_of, module_for, product, serves

# More chunks would take less memory, but each reads and rounds the weight's gradient once more.
_CHUNKS = 5
_LEAST_CHUNK_BYTES = 64 << 20
_CHUNK_ROWS_MULTIPLE = 128  # a tile's
_ROW_MULTIPLE = 64  # of the logits' leading dimension, so that each row starts a cache line


def _sum_type(dtype: torch.dtype) -> torch.dtype:
    return torch.promote_types(dtype, torch.float32)


@functools.cache
def _logits_keys(has_bias: bool, stores: bool) -> str:
    """It gives each row's log-sum-exp, and its label's logit."""
    logit = "acc + bias" if has_bias else "acc"
    inputs: dict[str, Any] = {"label": {"per": "row", "type": "s32"}}
    outputs = {
        "lse": {"value": logit, "reduce": "logsumexp", "per": "row"},
        "hit": {"value": f"where(column() == label, {logit}, 0)", "reduce": "sum", "per": "row"},
    }
    keys = {"inputs": inputs | ({"bias": "column"} if has_bias else {}), "outputs": outputs}
    return json.dumps(keys | ({"epilogue": logit} if stores else {"d": "none"}))


@functools.cache
def _slope_keys(sum_type: str, sums: bool) -> str:
    """An empty product, which turns the logits in C into the loss's slope by each.

    The label's comes from its unrounded logit: where the model is sure, it is a small difference.
    """
    inputs = {name: {"per": "row", "type": sum_type} for name in ("lse", "at_label", "factor")}
    inputs["label"] = {"per": "row", "type": "s32"}
    slope = "where(column() == label, at_label, exp(acc + c - lse)) * factor"
    outputs = {"outputs": {"sums": {"value": slope, "reduce": "sum", "per": "column"}}}
    return json.dumps({"inputs": inputs, "epilogue": slope} | (outputs if sums else {}))


def _allocate(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    labels: Tensor,
    factors: Tensor,
    wanted: list[bool],
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Each row's loss, and three gradients, of which the unwanted are empty."""
    shape = weight.shape if wanted[1] else (0, 0)
    return (
        factors.new_empty(len(x)),
        x.new_empty(x.shape if wanted[0] else 0),
        x.new_empty(shape[::-1]).t() if layout_of(weight) == "col" else x.new_empty(shape),
        factors.new_zeros(len(weight) if wanted[2] else 0),
    )


@torch.library.custom_op("tilegen::linear_cross_entropy", mutates_args=())
def _losses_and_gradients(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    labels: Tensor,
    factors: Tensor,
    wanted: list[bool],
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The gradients are those of the sum of the rows' losses, each times its factor."""
    losses, grad_x, grad_weight, grad_bias = _allocate(x, weight, bias, labels, factors, wanted)
    classes, biases = len(weight), [] if bias is None else [bias]
    least_rows = _LEAST_CHUNK_BYTES // (max(classes, 1) * x.element_size())
    step = divide_up(max(divide_up(len(x), _CHUNKS), least_rows, 1), _CHUNK_ROWS_MULTIPLE)
    step *= _CHUNK_ROWS_MULTIPLE
    padded = divide_up(classes, _ROW_MULTIPLE) * _ROW_MULTIPLE
    buffer = x.new_empty(min(step, len(x)), padded)[:, :classes]

    def into(out: Tensor, keys: str, a: Tensor, b: Tensor, *others: Any) -> Any:
        with torch.no_grad(), torch.autocast("cuda", enabled=False):
            return module_for(a, b, keys).product(a, b, *others, out=out)

    for first in range(0, max(len(x), 1), step):
        rows = slice(first, first + step)
        chunk, label = x[rows], labels[rows]
        logits = buffer[: len(chunk)]
        _, lse, hit = into(
            logits, _logits_keys(bool(biases), True), chunk, weight.t(), label, *biases
        )
        losses[rows] = lse - hit
        keys = _slope_keys(FLOAT_TYPES[lse.dtype], wanted[2])
        inputs = lse, (hit - lse).expm1(), factors[rows], label, logits
        found = into(logits, keys, chunk[:, :0], weight.t()[:0], *inputs)
        if wanted[0]:
            into(grad_x[rows], BARE, logits, weight)
        if wanted[1]:
            is_transposed = layout_of(weight) == "col"
            total = grad_weight.t() if is_transposed else grad_weight
            a, b = (chunk.t(), logits) if is_transposed else (logits.t(), chunk)
            into(total, ADDING, a, b, total if first else None)
        if wanted[2]:
            grad_bias += found[1]
    return losses, grad_x, grad_weight, grad_bias


_losses_and_gradients.register_fake(_allocate)


def _row_losses(x: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor) -> Tensor:
    biases = [] if bias is None else [bias]
    lse, hit = product(_logits_keys(bool(biases), False), x, weight.t(), labels, *biases)
    losses: Tensor = lse - hit
    return losses


class _Loss(torch.autograd.Function):
    """The rows' losses times their factors, or the sum of those.

    A sum's gradients are known but for one factor as soon as the logits are. Computing them then
    saves computing the logits twice. In f16 they would underflow without that factor.
    """

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        labels: Tensor,
        factors: Tensor,
        sums: bool,
    ) -> Tensor:
        ctx.save_for_backward(x, weight, bias, labels, factors)
        ctx.wanted, ctx.early = list(ctx.needs_input_grad[:3]), None
        if sums and x.dtype is not torch.float16:
            losses, *ctx.early = _losses_and_gradients(x, weight, bias, labels, factors, ctx.wanted)
        else:
            losses = _row_losses(x, weight, bias, labels)
        return _weigh(losses, factors, sums)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, bias, labels, factors = ctx.saved_tensors
        found, ctx.early = ctx.early, None  # a second backward computes them again
        if found is None:
            _, *found = _losses_and_gradients(
                x, weight, bias, labels, factors * gradients[0], ctx.wanted
            )
        else:
            found = [own.mul_(gradients[0]) for own in found]
        kept = [
            own.to(x.dtype) if is_wanted else None
            for own, is_wanted in zip(found, ctx.wanted, strict=True)
        ]
        return *kept, None, None, None


def _weigh(losses: Tensor, factors: Tensor, sums: bool) -> Tensor:
    weighed = (losses * factors).where(factors != 0, 0)
    return weighed.sum() if sums else weighed


@torch.compiler.allow_in_graph
def _linear_cross_entropy(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    labels: Tensor,
    ignore_index: int,
    reduction: str,
) -> Tensor:
    if torch.is_autocast_enabled():
        x, weight, bias = _products.autocast(x, weight, bias)
    flat = labels.flatten()
    counts = flat != ignore_index
    is_wrong = counts & ((flat < 0) | (flat >= len(weight)))
    factors = counts.to(_sum_type(x.dtype)).masked_fill(is_wrong, torch.nan)
    if reduction == "mean":
        factors = factors / counts.sum().clamp(min=1)
    given, sums = (as_rows(x).contiguous(), weight, bias, flat.int()), reduction != "none"
    loss: Tensor
    if wants_gradient(x, weight, bias):
        loss = _Loss.apply(*given, factors, sums)
    else:
        loss = _weigh(_row_losses(*given), factors, sums)
    if reduction == "mean":  # of no rows, it is NaN in PyTorch too
        return loss.where(counts.any(), torch.nan)
    return loss if sums else loss.view(labels.shape)


def linear_cross_entropy(
    input: Tensor,
    weight: Tensor,
    labels: Tensor,
    bias: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: str = "mean",
) -> Tensor:
    """F.cross_entropy of F.linear(input, weight, bias) in f32, with the classes last.

    `labels` has a class for each row of `input`. One that is out of range makes the loss NaN.
    """
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"tilegen: reduction is {reduction!r}, not 'mean', 'sum' or 'none'")
    if labels.shape != input.shape[:-1] or labels.dtype not in (torch.int64, torch.int32):
        raise ValueError(
            f"tilegen: labels is {labels.dtype} of shape {tuple(labels.shape)}; it must be int64 or "
            f"int32, of shape {tuple(input.shape[:-1])}"
        )
    loss: Tensor
    if serves(input, weight, bias):
        loss = _linear_cross_entropy(input, weight, bias, labels, ignore_index, reduction)
        return loss
    logits = functional.linear(as_rows(input), weight, bias)
    loss = functional.cross_entropy(
        logits.to(_sum_type(logits.dtype)),
        labels.flatten().long(),
        ignore_index=ignore_index,
        reduction=reduction,
    )
    return loss.view(labels.shape) if reduction == "none" else loss
