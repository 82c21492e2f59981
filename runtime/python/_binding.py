"""An operation as its Python function calls it: on whatever tensors torch.matmul would take."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.utils.flop_counter import register_flop_formula

from . import _library
from ._layout import Form, Operand, Signature
from ._library import Library
from ._native import Field, Operator
from ._packing import Packed, Packer, Stored

__all__ = ["Field", "Library", "Operand", "Operation", "Packed", "Packer", "Stored"]

AUTOCAST_TYPES = (torch.float32, torch.float16, torch.bfloat16)


def wants_gradient(*arguments: object) -> bool:
    """Whether autograd would record a call."""
    if torch.is_grad_enabled():
        for x in arguments:
            if isinstance(x, Tensor) and x.requires_grad:
                return True
    return False


def refuse_tangents(label: str, *arguments: object) -> None:
    """Forward-mode differentiation would take an operator's result for a constant."""
    for x in arguments if forward_ad._current_level >= 0 else ():
        if isinstance(x, Tensor) and forward_ad.unpack_dual(x).tangent is not None:
            raise RuntimeError(f"{label} has no forward-mode derivative")


def as_tuple(results: Any) -> tuple[Tensor, ...]:
    return () if results is None else (results,) if isinstance(results, Tensor) else tuple(results)


def _forms(given: dict[str, Any]) -> dict[str, Any]:
    return {name: Form.of(x) if isinstance(x, Tensor) else x for name, x in given.items()}


class Operation:
    def __init__(
        self,
        library: Library,
        name: str,
        kernel: str,
        *,
        parameters: dict[str, str],
        inputs: list[Operand],
        outputs: list[Operand],
        beta_needs_c: bool,
        fields: list[Field],
        packer: Packer | None = None,
        reads_rows: bool = False,
    ) -> None:
        """`parameters` has each one's type in a schema, in order."""
        self.name, self.inputs, self.outputs = name, inputs, outputs
        self.values = [
            own
            for own, kind in parameters.items()
            if not kind.startswith("Tensor") and own != "d_row_count"
        ]
        self.beta_needs_c = beta_needs_c
        self._library, self._kernel, self._parameters = library, kernel, parameters
        self._label = f"{library.name}.{name}"
        self._fields = {x.name: x for x in fields}
        self._signature = Signature(
            self._label, inputs, outputs, reads_rows, packer.row_bytes if packer else None
        )
        self._is_routed = not parameters.keys().isdisjoint(("group_ends", "a_rows", "d_rows"))
        # The quickest way to call it. It takes at most one batch dimension, and casts nothing.
        self.native = self._define("native", parameters, len(outputs), self.allocate)

    def _define(
        self, variant: str, parameters: dict[str, str], results: int, allocate: Callable[..., Any]
    ) -> Any:
        operator = Operator(
            self._library,
            self.name,
            self._kernel,
            name=f"{self.name}_{variant}_{self._kernel.rpartition('_')[2]}",
            parameters=parameters,
            result_count=results,
            fields=self._fields,
            lay_out=self._signature.lay_out,
            allocate=allocate,
        )
        self.count_flops_of(operator.overload)
        return operator.overload

    @cached_property
    def _native_into(self) -> Any:
        """As `native`, but it writes D into one more argument."""

        def allocate_others(*arguments: Any) -> Any:
            others = as_tuple(self.allocate(*arguments[:-1]))[1:]
            return others[0] if len(others) == 1 else others or None

        parameters = self._parameters | {"d": "Tensor(a!)"}
        return self._define("into", parameters, len(self.outputs) - 1, allocate_others)

    def count_flops_of(self, overload: Any) -> None:
        """Tells FlopCounterMode about an operator that has this operation's parameters."""

        def count(*arguments: Any, out_val: object = None) -> int:
            sizes, batch = self._signature.measure(_forms(self._by_name(arguments)))
            products = (1 if "g" in sizes else math.prod(batch)) * (1 + ("b2" in self._parameters))
            return 2 * sizes["m"] * sizes["n"] * sizes["k"] * products

        register_flop_formula(overload.overloadpacket, get_raw=True)(count)

    def _by_name(self, arguments: tuple[Any, ...]) -> dict[str, Any]:
        """The dispatcher leaves out the last arguments, if they have their defaults."""
        return {
            x: arguments[i] if i < len(arguments) else None for i, x in enumerate(self._parameters)
        }

    def read_values(self, given: dict[str, Any]) -> dict[str, Any]:
        values = {name: given[name] for name in self.values}
        has_c = given.get("c") is not None
        if values.get("beta", 0) is None:
            values["beta"] = int(has_c)
        if self.beta_needs_c and not has_c and values["beta"] != 0:
            raise ValueError(f"{self._label}: beta is {values['beta']}, so it needs c")
        for name, value in values.items():
            is_integer = self._parameters[name].startswith("SymInt") and isinstance(value, int)
            if is_integer and not -(2**31) <= value < 2**31:
                raise ValueError(f"{self._label}: {name} is {value}, which is no int32")
        return values

    def allocate(self, *arguments: Any) -> Any:
        """Checks the arguments, and returns D and the other outputs, not yet computed."""
        given = self._read(arguments)
        results = [
            given["a"].new_empty_strided(x.shape, x.strides, dtype=x.dtype)
            for x in self._signature.results(_forms(given)).values()
        ]
        return results[0] if len(results) == 1 else tuple(results)

    def run(self, *arguments: Any) -> Any:
        """As `native`, where C can only raise a RuntimeError, but with the fitting exception."""
        try:
            return self.native(*arguments)
        except RuntimeError as error:
            fault = error
        self._signature.lay_out(_forms(self._read(arguments)))
        raise fault

    def run_by_name(self, given: dict[str, Any]) -> Any:
        """Parameters that have a default may be left out."""
        defaults = dict.fromkeys(self._parameters) | (
            {"alpha": 1} if "alpha" in self.values else {}
        )
        return self.run(*(defaults | given).values())

    def _read(self, arguments: tuple[Any, ...]) -> dict[str, Any]:
        given = self._by_name(arguments)
        for x in self.inputs:
            is_absent = given.get(x.name) is None and self._parameters.get(x.name) != "Tensor"
            if not is_absent and not isinstance(given[x.name], Tensor):
                raise TypeError(f"{self._label}: {x.name} must be a tensor")
        self.read_values(given)
        return given

    def call(self, custom_op: Any, arguments: tuple[Any, ...], out: Tensor | None = None) -> Any:
        """`custom_op` serves where autograd records, and on other devices, for which its user may
        have given it kernels. Its first results are the operation's.
        """
        refuse_tangents(self._label, *arguments)
        if (
            out is None
            and 1 < arguments[0].dim() < 4
            and not torch.compiler.is_compiling()
            and not torch.is_autocast_enabled()
            and not wants_gradient(*arguments)
        ):
            try:
                return self.native(*arguments)
            except (RuntimeError, TypeError, ValueError):
                pass  # the general way either takes these arguments, or names their fault
        return self._call_generally(custom_op, self._by_name(arguments), out)

    def zero_bias(self, a: Tensor, b: Tensor | Packed) -> Tensor:
        columns = b.data.shape[-2] if isinstance(b, Packed) else b.shape[-1]
        dtypes = [x.dtype for x in self.inputs if x.name == "bias"]
        return a.new_zeros(columns, dtype=dtypes[0])

    def _autocast(self, given: dict[str, Any]) -> None:
        for x in self.inputs:
            tensor = given.get(x.name)
            if isinstance(tensor, Tensor) and x.dtype in AUTOCAST_TYPES:
                given[x.name] = tensor.to(x.dtype) if tensor.dtype in AUTOCAST_TYPES else tensor

    def _flatten_batches(self, given: dict[str, Any]) -> tuple[int, ...]:
        """Leaves each tensor at most one batch dimension. Returns all, if there were several."""
        fronts = {}
        for x in self.inputs:
            tensor = given.get(x.name)
            if isinstance(tensor, Tensor) and not x.unbatched:
                fronts[x.name] = tensor.shape[: max(tensor.dim() - len(x.axes), 0)]
        if self._is_routed or max([len(front) for front in fronts.values()]) < 2:
            return ()
        batches = tuple(torch.broadcast_shapes(*fronts.values()))
        for name, front in fronts.items():
            tensor, rest = given[name], given[name].shape[len(front) :]
            if math.prod(front) == 1:
                given[name] = tensor.reshape(rest)
            else:
                given[name] = tensor.expand(*batches, *rest).reshape(math.prod(batches), *rest)
        return batches

    def _call_generally(self, custom_op: Any, given: dict[str, Any], out: Tensor | None) -> Any:
        if torch.is_autocast_enabled():
            self._autocast(given)
        is_vector = given["a"].dim() == 1 and not self._is_routed
        for x in self.inputs if is_vector else ():
            if x.axes.startswith("m") and isinstance(given.get(x.name), Tensor):
                tensor = given[x.name]
                given[x.name] = tensor[None] if tensor.dim() < len(x.axes) else tensor
        batches = self._flatten_batches(given)

        arguments = tuple(given.values())
        if out is not None and wants_gradient(*arguments):
            raise RuntimeError(f"{self._label}: with out, no argument may require a gradient")
        if wants_gradient(*arguments) or given["a"].device.type not in _library.DEVICE_TYPES:
            results = list(as_tuple(custom_op(*arguments))[: len(self.outputs)])
        elif torch.compiler.is_compiling():
            results = list(as_tuple(self.native(*arguments)))
        elif out is not None and not is_vector and not batches and self._can_write(out, given):
            results = [out, *as_tuple(self._native_into(*arguments, out))]
            torch.autograd.graph.increment_version(out)
        else:
            results = list(as_tuple(self.run(*arguments)))

        for i, x in enumerate(self.outputs):
            rest = results[i].shape[results[i].dim() - len(x.axes) :]
            if batches:
                results[i] = results[i].reshape(*batches, *rest)
            if is_vector and x.axes.startswith("m"):
                results[i] = results[i].squeeze(-len(x.axes))
        if out is not None and results[0] is not out:
            results[0] = self._copy_into(out, results[0])
        return results[0] if len(results) == 1 else tuple(results)

    def _can_write(self, out: Tensor, given: dict[str, Any]) -> bool:
        self.read_values(given)
        return self._signature.can_write(_forms(given), Form.of(out))

    def _copy_into(self, out: Tensor, d: Tensor) -> Tensor:
        if out.dtype != d.dtype:
            raise TypeError(f"{self._label}: out is {out.dtype}, not {d.dtype}")
        if out.device != d.device:
            raise ValueError(f"{self._label}: out is on {out.device}, and a on {d.device}")
        if out.shape != d.shape:
            if out.numel() != 0:
                raise ValueError(
                    f"{self._label}: out has shape {tuple(out.shape)}, not {tuple(d.shape)}"
                )
            out.resize_(d.shape)
        return out.copy_(d)
