"""The cross-entropy of a linear layer's logits, which it never holds whole."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from . import _products
from ._binding import wants_gradient
from ._loss_products import differentiate, reduce_logits, rescale, sum_type
from ._products import as_rows, in_graph, is_base_tensor, serves


def _weigh(reduced: Tensor, factors: Tensor, sums: bool) -> Tensor:
    losses = ((reduced[0] - reduced[1]) * factors).where(factors != 0, 0)
    return losses.sum() if sums else losses


class _Loss(torch.autograd.Function):
    """The rows' losses times their factors, or the sum of those.

    A sum's gradients are known but for one factor as soon as the logits are. Computing them then
    saves computing the logits twice. f16 has too little range for that.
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
        ctx.wanted, ctx.early = list(ctx.needs_input_grad[:3]), None
        if sums and x.dtype is not torch.float16:
            reduced, *ctx.early = differentiate(x, weight, bias, labels, factors, None, ctx.wanted)
        else:
            reduced = reduce_logits(x, weight, bias, labels)
        ctx.save_for_backward(x, weight, bias, labels, factors, reduced)
        return _weigh(reduced, factors, sums)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise RuntimeError("tilegen.linear_cross_entropy has no second derivatives")
        (x, *given, factors, reduced), (scale,) = ctx.saved_tensors, gradients
        found, ctx.early = ctx.early, None  # a second backward computes them again
        if found is None:
            _, *found = differentiate(x, *given, factors * scale, reduced, ctx.wanted)
        else:  # a compiler's fake tensor is a subclass
            found = [
                rescale(own, scale) if own.dim() == 2 and is_base_tensor(own) else own * scale
                for own in found
            ]
        pairs = zip(found, ctx.wanted, strict=True)
        return (
            *(own.to(x.dtype) if is_wanted else None for own, is_wanted in pairs),
            None,
            None,
            None,
        )


@in_graph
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
    factors = counts.to(sum_type(x.dtype)).masked_fill(is_wrong, torch.nan)
    if reduction == "mean":
        factors = factors / counts.sum().clamp(min=1)
    given, sums = (as_rows(x).contiguous(), weight, bias, flat.int()), reduction != "none"
    loss: Tensor
    if wants_gradient(x, weight, bias):
        loss = _Loss.apply(*given, factors, sums)
    else:
        loss = _weigh(reduce_logits(*given), factors, sums)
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
            f"tilegen: labels is {labels.dtype} of shape {tuple(labels.shape)}; it must be "
            f"int64 or int32, of shape {tuple(input.shape[:-1])}"
        )
    loss: Tensor
    if serves(input, weight, bias) and len(weight) > 0:
        loss = _linear_cross_entropy(input, weight, bias, labels, ignore_index, reduction)
        return loss
    logits = functional.linear(as_rows(input), weight, bias)
    loss = functional.cross_entropy(
        logits.to(sum_type(logits.dtype)),
        labels.flatten().long(),
        ignore_index=ignore_index,
        reduction=reduction,
    )
    return loss.view(labels.shape) if reduction == "none" else loss
