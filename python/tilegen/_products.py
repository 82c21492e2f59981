"""The products that the package's functions are made of. Each is planned on first use."""

import functools
import json
from collections.abc import Callable
from typing import Any, ParamSpec

import torch
from torch import Tensor, nn
from torch.autograd import forward_ad
from torch.nn import functional

from . import _compile
from ._binding import AUTOCAST_TYPES

# A config's word for each of PyTorch's types.
FLOAT_TYPES = {
    torch.bfloat16: "bf16",
    torch.float16: "f16",
    torch.float32: "f32",
    torch.float64: "f64",
}
TYPES = FLOAT_TYPES | {
    torch.float8_e4m3fn: "e4m3",
    torch.float8_e5m2: "e5m2",
    torch.int8: "s8",
    torch.uint8: "u8",
    torch.int32: "s32",
}
_Parameters = ParamSpec("_Parameters")
_ALIGN_BYTES, _LINE_BYTES = 16, 128
_LEAST_TO_MULTIPLY = 1 << 22  # elements, below which two launches cost more than they save


def in_graph(function: Callable[_Parameters, Tensor]) -> Callable[_Parameters, Tensor]:
    """torch.compile puts it into its graph whole, and runs it on fake tensors later.

    So it may plan and register an operation, which the compiler could not trace.
    """
    torch.compiler.allow_in_graph(function)
    return function


def is_on_gpu(tensor: Tensor) -> bool:
    return tensor.is_cuda


def is_base_tensor(tensor: object) -> bool:
    """False for a subclass, which may keep its values anywhere, as a sharded one does."""
    return type(tensor) is Tensor or type(tensor) is nn.Parameter


def serves(x: Tensor, weight: Tensor, bias: Tensor | None) -> bool:
    """Whether kernels can compute F.linear of these, with all that PyTorch would derive from it."""
    return (
        is_base_tensor(x)
        and is_base_tensor(weight)
        and is_on_gpu(x)
        and weight.dtype in FLOAT_TYPES
        and weight.dim() == 2
        and x.dim() > 0
        and x.layout is weight.layout is torch.strided
        and not x.is_nested
        and (bias is None or (is_base_tensor(bias) and bias.shape == weight.shape[:1]))
        and not torch._C._are_functorch_transforms_active()
        and forward_ad._current_level < 0
    )


def autocast(*tensors: Any) -> list[Any]:
    """Casts them as autocast would for F.linear. It must be enabled."""
    dtype = torch.get_autocast_dtype("cuda")
    return [x.to(dtype) if x is not None and x.dtype in AUTOCAST_TYPES else x for x in tensors]


def operand_type(dtype: torch.dtype) -> str:
    if dtype is torch.float32 and torch.backends.cuda.matmul.fp32_precision == "tf32":
        return "tf32"
    if dtype not in FLOAT_TYPES:
        raise RuntimeError(f"tilegen: the input is {dtype}, and must have the weights' type")
    return FLOAT_TYPES[dtype]


def layout_of(matrix: Tensor) -> str:
    """If it has neither, the call copies it."""
    return "row" if matrix.stride(-1) == 1 else "col"


def compile_operation(device: int, keys: dict[str, Any]) -> Any:
    """A module whose only operation, `product`, has these keys."""
    text = json.dumps({"operations": {"product": keys}})
    return _compile.compile_text(text.encode(), b"tilegen", device)


@functools.cache
def _module(device: int, operands: str, a_is_col: bool, b_is_row: bool, keys: str) -> Any:
    a = {"type": operands, "layout": "col" if a_is_col else "row"}
    b = {"type": operands, "layout": "row" if b_is_row else "col"}
    return compile_operation(device, {"a": a, "b": b, "d": {"layout": "row"}} | json.loads(keys))


def module_for(a: Tensor, b: Tensor, keys: str) -> Any:
    """`keys` has the operation's keys beside those of its matrices, as JSON."""
    a_strides = a.stride()
    a_is_col = bool(a_strides[-1] != 1 and a_strides[-2] == 1)
    return _module(a.get_device(), operand_type(a.dtype), a_is_col, bool(b.stride()[-1] == 1), keys)


def product(keys: str, a: Tensor, b: Tensor, *others: Any) -> Any:
    """Calls that operation with all its arguments. Autograd sees nothing of it."""
    return module_for(a, b, keys)._operations["product"].native(a, b, *others)


BARE = json.dumps({"epilogue": "acc"})
BIASED = json.dumps({"inputs": {"bias": "column"}, "epilogue": "acc + bias"})
ADDING = json.dumps({})  # alpha * acc + beta * c


def affine(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """F.linear, on an x of two or three dimensions."""
    y: Tensor = (
        product(BARE, x, weight.t()) if bias is None else product(BIASED, x, weight.t(), bias)
    )
    return y


def weight_gradient(weight: Tensor, x: Tensor, grad_y: Tensor) -> Tensor:
    """It lies in memory as the weight does, so that autograd need not copy it."""
    is_transposed = layout_of(weight) == "col"
    gradient: Tensor = (
        product(BARE, x.t(), grad_y).t() if is_transposed else product(BARE, grad_y.t(), x)
    )
    return gradient


def bias_gradient(grad_y: Tensor) -> Tensor:
    """A product adds up many rows sooner than PyTorch does, unless its compiler fuses the sum."""
    if (
        not is_base_tensor(grad_y)
        or grad_y.element_size() != 2
        or grad_y.numel() < _LEAST_TO_MULTIPLY
    ):
        return grad_y.sum(0)
    sums: Tensor = product(BARE, grad_y.new_ones(1, len(grad_y)), grad_y)
    return sums[0]


def with_aligned_rows(matrix: Tensor) -> Tensor:
    """For a gradient that two products read. Each would copy unaligned rows for itself."""
    columns = matrix.shape[1]
    if columns * matrix.element_size() % _ALIGN_BYTES == 0:
        return matrix.contiguous()
    padding = -columns % (_LINE_BYTES // matrix.element_size())
    if not is_base_tensor(matrix):  # the compiler fuses this into whatever writes the matrix
        return functional.pad(matrix, (0, padding))[:, :columns]
    return matrix.new_empty(len(matrix), columns + padding)[:, :columns].copy_(matrix)


def as_rows(x: Tensor) -> Tensor:
    return x[None] if x.dim() == 1 else x.flatten(0, -2)


def with_front_of(x: Tensor, rows: Tensor) -> Tensor:
    """Undoes as_rows."""
    return rows.view(*x.shape[:-1], rows.shape[-1])
