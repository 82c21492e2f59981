"""The products behind linear_cross_entropy. They go through the rows a chunk at a time.

A row's loss is lse - hit: its logits' log-sum-exp, less its label's logit. Its slope by a logit is
exp(logit - lse), less 1 at the label. A chunk's first product stores exp(logit - reference) in
place of the logits, which is that slope times one number for each row. The products for the
gradients divide by that number, so no other pass over the chunk is needed.
"""

import functools
import json
from typing import Any

import torch
from torch import Tensor

from ._layout import divide_up
from ._products import ADDING, BARE, FLOAT_TYPES, layout_of, module_for, product

# More chunks would take less memory, but each reads and rounds the weight's gradient once more.
_CHUNKS = 5
_LEAST_CHUNK_BYTES = 64 << 20
_CHUNK_ROWS_MULTIPLE = 128  # a tile's
_ROW_MULTIPLE = 64  # of a chunk's leading dimension, so that each row starts a cache line
# The most that a reference may lie from lse. Their exponentials then stay far within bf16's range.
_MOST_DISTANCE = 30


def sum_type(dtype: torch.dtype) -> torch.dtype:
    return torch.promote_types(dtype, torch.float32)


def _by_row(dtype: torch.dtype) -> dict[str, str]:
    return {"per": "row", "type": FLOAT_TYPES[sum_type(dtype)]}


@functools.cache
def _logits_keys(
    dtype: torch.dtype,
    has_bias: bool,
    *,
    reduces: bool = False,
    stores: bool = False,
    may_skip: bool = False,
) -> str:
    """With `reduces` it gives each row's lse and hit, and with `stores` exp(logit - reference).

    With `may_skip`, it is one group, which the device can make empty.
    """
    logit = "acc + bias" if has_bias else "acc"
    inputs: dict[str, Any] = {"bias": "column"} if has_bias else {}
    keys: dict[str, Any] = {"inputs": inputs} | ({"groups": "m"} if may_skip else {})
    if reduces:
        inputs["label"] = {"per": "row", "type": "s32"}
        keys["outputs"] = {
            "lse": {"value": logit, "reduce": "logsumexp", "per": "row"},
            "hit": {
                "value": f"where(column() == label, {logit}, 0)",
                "reduce": "sum",
                "per": "row",
            },
        }
    if stores:
        inputs |= dict.fromkeys(["reference"] + ["factor"] * (not reduces), _by_row(dtype))
        keys["epilogue"] = f"exp({logit} - reference)" + " * factor" * (not reduces)
    return json.dumps(keys if stores else keys | {"d": "none"})


@functools.cache
def _scaled_rows_keys(dtype: torch.dtype) -> str:
    return json.dumps({"inputs": {"scale": _by_row(dtype)}, "epilogue": "acc * scale"})


@functools.cache
def _rescaling_keys(dtype: torch.dtype) -> str:
    scale = _by_row(dtype) | {"per": "scalar", "on": "device"}
    return json.dumps({"groups": "m", "inputs": {"scale": scale}, "epilogue": "acc + c * scale"})


def _into(out: Tensor, keys: str, a: Tensor, b: Tensor, *others: Any) -> Any:
    with torch.no_grad(), torch.autocast("cuda", enabled=False):
        return module_for(a, b, keys).product(a, b, *others, out=out)


def _all_rows_if(condition: Tensor, rows: int) -> Tensor:
    """The end of a single group. So the device decides whether a product runs, with no wait."""
    return (condition.reshape(1) * rows).int()


def rescale(matrix: Tensor, scale: Tensor) -> Tensor:
    """In place. It takes no time where the scale is 1, as a loss's gradient usually is."""
    rows = matrix if layout_of(matrix) == "row" else matrix.t()
    ends = _all_rows_if(scale != 1, len(rows))
    _into(rows, _rescaling_keys(rows.dtype), rows[:, :0], rows[:0], ends, scale, rows)
    return matrix


def reduce_logits(x: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor) -> Tensor:
    """Each row's lse, and its hit."""
    keys = _logits_keys(x.dtype, bias is not None, reduces=True)
    return torch.stack(product(keys, x, weight.t(), *([] if bias is None else [bias]), labels))


def _store_first(
    slopes: Tensor, x: Tensor, weight: Tensor, biases: list[Tensor], labels: Tensor
) -> tuple[Tensor, Tensor]:
    """Returns lse and hit, and what each row of the slopes has been multiplied by.

    The label's logit is the reference, since it lies below lse by just the loss. Where some loss is
    huge, the chunk is computed again from lse itself.
    """
    within = labels.clamp(0, len(weight) - 1)
    reference = (x * weight[within]).sum(1, dtype=sum_type(x.dtype))
    reference = reference + biases[0][within] if biases else reference
    keys = _logits_keys(x.dtype, bool(biases), reduces=True, stores=True)
    _, lse, hit = _into(slopes, keys, x, weight.t(), *biases, labels, reference)
    is_far = ((lse - reference).abs() <= _MOST_DISTANCE).all().logical_not()
    keys = _logits_keys(x.dtype, bool(biases), stores=True, may_skip=True)
    _into(
        slopes,
        keys,
        x,
        weight.t(),
        _all_rows_if(is_far, len(x)),
        *biases,
        lse,
        torch.ones_like(lse),
    )
    return torch.stack([lse, hit]), (lse - reference).masked_fill(is_far, 0).exp()


def _allocate(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    labels: Tensor,
    factors: Tensor,
    known: Tensor | None,
    wanted: list[bool],
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The results of `differentiate`. As its fake kernel, this must have the same parameters."""
    shape = weight.shape if wanted[1] else (0, 0)
    return (
        factors.new_empty(2, len(x)),
        x.new_empty(x.shape if wanted[0] else (0, 0)),
        x.new_empty(shape[::-1]).t() if layout_of(weight) == "col" else x.new_empty(shape),
        factors.new_zeros(len(weight) if wanted[2] else 0),
    )


@torch.library.custom_op("tilegen::linear_cross_entropy", mutates_args=())
def differentiate(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    labels: Tensor,
    factors: Tensor,
    known: Tensor | None,
    wanted: list[bool],
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Returns what reduce_logits does, which may be `known` already, and three gradients.

    They are those of the sum of the rows' losses, each times its factor. An unwanted one is empty.
    """
    reduced, grad_x, grad_weight, grad_bias = _allocate(
        x, weight, bias, labels, factors, known, wanted
    )
    classes, biases = len(weight), [] if bias is None else [bias]
    least_rows = max(
        divide_up(len(x), _CHUNKS), _LEAST_CHUNK_BYTES // (classes * x.element_size()), 1
    )
    step = divide_up(least_rows, _CHUNK_ROWS_MULTIPLE) * _CHUNK_ROWS_MULTIPLE
    buffer = x.new_empty(min(step, len(x)), divide_up(classes, _ROW_MULTIPLE) * _ROW_MULTIPLE)

    for first in range(0, max(len(x), 1), step):
        rows = slice(first, first + step)
        chunk, label = x[rows], labels[rows]
        slopes = buffer[: len(chunk), :classes]
        if known is None:
            reduced[:, rows], applied = _store_first(slopes, chunk, weight, biases, label)
            scale = factors[rows] / applied
        else:
            reduced[:, rows], applied = known[:, rows], factors[rows]
            keys = _logits_keys(x.dtype, bool(biases), stores=True)
            _into(slopes, keys, chunk, weight.t(), *biases, known[0, rows], applied)
            scale = torch.ones_like(applied)
        # Where the model is sure, the label's slope is a small difference. An ignored row has a hit
        # of 0, which may lie far above its lse.
        at_label = (reduced[1, rows] - reduced[0, rows]).clamp(max=0).expm1() * applied
        slopes.scatter_(
            1, label.long().clamp(0, classes - 1)[:, None], at_label[:, None].to(x.dtype)
        )

        if wanted[0]:
            _into(grad_x[rows], _scaled_rows_keys(x.dtype), slopes, weight, scale)
        if wanted[1]:
            scaled = torch.mul(chunk, scale[:, None], out=torch.empty_like(chunk))
            is_transposed = layout_of(weight) == "col"
            total = grad_weight.t() if is_transposed else grad_weight
            a, b = (scaled.t(), slopes) if is_transposed else (slopes.t(), scaled)
            _into(total, ADDING, a, b, total if first else None)
        if wanted[2]:
            grad_bias += product(BARE, scale[None].to(x.dtype), slopes)[0]
    return reduced, grad_x, grad_weight, grad_bias


differentiate.register_fake(_allocate)
