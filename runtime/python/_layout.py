"""Checks a call's types and shapes, and works out its sizes and strides. It reads no tensor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from . import _library

# The axes beside m, n and k, with the fields that have their sizes.
_ROUTING_AXES = {"g": "groups", "a": "a_row_count", "d": "d_row_count"}
# With fewer rows, each batch's product does too little with the weights that it reads. Copying the
# batches so that they join then costs less.
_LEAST_ROWS_TO_STAY_APART = 256


def divide_up(x: int, y: int) -> int:
    return (x + y - 1) // y


def _is_known(condition: Any) -> bool:
    """False also where it depends on data, while PyTorch's compiler traces."""
    if isinstance(condition, bool):
        return condition
    from torch.fx.experimental.symbolic_shapes import guard_or_false  # slow to import

    return guard_or_false(condition)


def _agree(size: int, other: int) -> bool:
    """Where the compiler cannot tell, it is to assume so, and to check at run time."""
    if _is_known(size != other):
        return False
    torch._check(size == other)
    return True


@dataclass(frozen=True)
class Operand:
    """A tensor that a call reads or writes, and its fields in the C arguments."""

    name: str
    dtype: torch.dtype
    axes: str  # those of one batch, from "mnk"
    row_major: bool
    ld: str  # empty unless it is a matrix
    stride: str
    strides_from: str  # the tensor that those two fields belong to; usually its own name
    blocks: tuple[int, int] = (1, 1)  # of scales: the positions of each axis that share one
    packed: bool = False  # it is bytes: n rows of whatever length holds them
    unbatched: bool = False  # it has no batch dimension, as one that runs through all groups

    def extent(self, dimension: int, size: int) -> int:
        block = self.blocks[dimension]
        return size if block == 1 else divide_up(size, block)

    def describe(self, sizes: dict[str, int]) -> str:
        if self.packed:
            return f"n={sizes['n']}, bytes" if "n" in sizes else "n, bytes"
        return ", ".join(self._describe_axis(i, sizes) for i in range(len(self.axes)))

    def _describe_axis(self, dimension: int, sizes: dict[str, int]) -> str:
        axis, block = self.axes[dimension], self.blocks[dimension]
        name = _ROUTING_AXES.get(axis, axis) if block == 1 else f"ceil({axis}/{block})"
        return f"{name}={self.extent(dimension, sizes[axis])}" if axis in sizes else name


@dataclass(frozen=True)
class Form:
    """All that a layout depends on in a tensor."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype
    device: torch.device

    @staticmethod
    def of(tensor: Tensor) -> "Form":
        return Form(tuple(tensor.shape), tensor.stride(), tensor.dtype, tensor.device)

    def without(self, dimension: int) -> "Form":
        kept = [i for i in range(len(self.shape)) if i != dimension]
        shape, strides = (tuple(own[i] for i in kept) for own in (self.shape, self.strides))
        return replace(self, shape=shape, strides=strides)


def _dense(operand: Operand, shape: Sequence[int], device: torch.device) -> Form:
    order = list(range(len(shape)))
    if operand.ld and not operand.row_major:
        order[-2:] = reversed(order[-2:])
    strides, step = [0] * len(shape), 1
    for dimension in reversed(order):
        strides[dimension], step = step, step * torch.sym_max(shape[dimension], 1)
    return Form(tuple(shape), tuple(strides), operand.dtype, device)


@dataclass(frozen=True)
class Layout:
    """All of a call that follows from its tensors' types, shapes and strides."""

    fields: dict[str, int]  # of the C arguments
    copies: dict[str, Form]  # of the inputs that no kernel can read where they are
    results: dict[str, Form]


@dataclass(frozen=True)
class Signature:
    """An operation's tensors. `given` has a Form for each that a call has, and `d_row_count`."""

    label: str
    inputs: list[Operand]
    outputs: list[Operand]
    reads_rows: bool  # an expression has `row()`, so batches cannot become one tall product
    packed_row_bytes: Callable[[int, int], int] | None  # for n and k

    def _flatten_vectors(self, given: dict[str, Any]) -> dict[str, Any]:
        """A vector may have the shape in which it broadcasts to D: (m, 1) or (1, n)."""
        rows = given["a_rows"].shape[-1:] if given.get("a_rows") else given["a"].shape[-2:-1]
        has_one_row = len(rows) == 1 and _is_known(rows[0] == 1)
        flattened = dict(given)
        for x in self.inputs:
            form = given.get(x.name)
            if form is None or len(form.shape) != 2:
                continue
            if x.axes == "n" and _is_known(form.shape[0] == 1):
                flattened[x.name] = form.without(0)
            elif x.axes == "m" and _is_known(form.shape[1] == 1) and not has_one_row:
                flattened[x.name] = form.without(1)
        return flattened

    def measure(self, given: dict[str, Any]) -> tuple[dict[str, int], tuple[int, ...]]:
        """Returns the size of each axis, and the batch dimension if there is one."""
        given = self._flatten_vectors(given)
        sizes: dict[str, int] = {}
        batch: tuple[int, ...] = ()
        device = given["a"].device
        if device.type not in (*_library.DEVICE_TYPES, "meta"):
            raise ValueError(f"{self.label}: a is on {device}, and must be on a CUDA device")
        for operand in self.inputs:
            name, axes, form = operand.name, operand.axes, given.get(operand.name)
            if form is None:
                continue
            if form.dtype != operand.dtype:
                raise TypeError(f"{self.label}: {name} is {form.dtype}, not {operand.dtype}")
            if form.device != device:
                raise ValueError(f"{self.label}: {name} is on {form.device}, and a on {device}")
            shape = form.shape
            if operand.packed and len(shape) > 1:
                shape = (*shape[:-2], sizes["k"], shape[-2])  # that of the matrix that it means
            lead = len(shape) - len(axes)
            fits = lead == 0 or (lead == 1 and not operand.unbatched)
            for i, axis in enumerate(axes if fits else ""):
                sizes.setdefault(axis, shape[lead + i])  # the operands come before their scales
                fits = fits and _agree(operand.extent(i, sizes[axis]), shape[lead + i])
            # One value in a vector is the usual way to hold a scalar.
            if fits and lead and (axes or not _is_known(shape[0] == 1)):
                is_settled = batch and ("g" in sizes or not _is_known(batch[0] == 1))
                batch = batch if is_settled else (shape[0],)
                fits = _is_known(shape[0] == 1) or _agree(shape[0], batch[0])
            if not fits:
                front = f", with at most a batch{f' of {batch[0]}' if batch else ''} in front"
                front += ", which is the length of group_ends" if "g" in sizes else ""
                raise ValueError(
                    f"{self.label}: {name} has shape {form.shape}; it must be "
                    f"({operand.describe(sizes)}){'' if operand.unbatched else front}"
                )
            if axes == "g":  # it comes first, and its groups are the batches
                batch = shape
        if self.outputs[0].axes.startswith("d"):
            sizes["d"] = sizes["m"] if given["d_row_count"] is None else given["d_row_count"]
            if _is_known(sizes["d"] < 0):
                raise ValueError(f"{self.label}: d_row_count is {sizes['d']}, which is negative")
        return sizes, batch

    def results(self, given: dict[str, Any]) -> dict[str, Form]:
        sizes, batch = self.measure(given)
        results = {}
        for x in self.outputs:
            shape = [x.extent(i, sizes[axis]) for i, axis in enumerate(x.axes)]
            front = () if x.unbatched else batch
            results[x.name] = _dense(x, (*front, *shape), given["a"].device)
        return results

    def _check_packed(self, operand: Operand, form: Form, n: int, k: int) -> None:
        assert self.packed_row_bytes
        row_bytes = self.packed_row_bytes(n, k)
        is_dense = 0 in form.shape or (
            form.strides[-1] == 1 and (n == 1 or form.strides[-2] == row_bytes)
        )
        if form.shape[-1] != row_bytes or not is_dense:
            name = self.label.rpartition(".")[2]
            raise ValueError(
                f"{self.label}: {operand.name} is not what {name}_pack gives for n={n} and k={k}"
            )

    @staticmethod
    def _place(operand: Operand, form: Form) -> dict[str, int] | None:
        """Its fields, if a kernel can read it. A dimension of one element may have any stride."""
        shape, strides, rank = form.shape, form.strides, len(operand.axes)
        place = {operand.stride: strides[0] if len(shape) > rank and shape[0] > 1 else 0}
        along, across = (-1, -2) if operand.row_major or rank < 2 else (-2, -1)
        fits = operand.packed or rank == 0 or shape[along] == 1 or strides[along] == 1
        if operand.ld and not operand.packed:
            has_lines = shape[across] > 1 and 0 not in shape
            place[operand.ld] = strides[across] if has_lines else shape[along]
            fits = fits and place[operand.ld] >= shape[along]
        return (place if operand.stride else {}) if fits or 0 in shape else None

    def can_write(self, given: dict[str, Any], out: Form) -> bool:
        """Whether a kernel can write D there."""
        d = self.results(given)["d"]
        return out == replace(d, strides=out.strides) and bool(self._place(self.outputs[0], out))

    def _copy_unreadable(self, forms: dict[str, Form], batch: tuple[int, ...]) -> dict[str, Form]:
        """Tensors that share their strides, as b and b2 do, are copied together."""
        copies = {}
        for owner in self.inputs:
            sharers = [x for x in self.inputs if x.strides_from == owner.name and x.name in forms]
            places = [self._place(x, forms[x.name]) for x in sharers]
            if all(place is not None and place == places[0] for place in places):
                continue
            rank = 2 if owner.packed else len(owner.axes)
            fronts = [forms[x.name].shape[: len(forms[x.name].shape) - rank] for x in sharers]
            is_batched = any(front not in ((), (1,)) for front in fronts)
            for x in sharers:
                shape = forms[x.name].shape
                shape = (*batch, *shape[len(shape) - rank :]) if is_batched else shape
                row_major = replace(x, row_major=True) if x.packed else x
                copies[x.name] = _dense(row_major, shape, forms[x.name].device)
        return copies

    def _set_fields(self, sizes: dict[str, int], forms: dict[str, Form]) -> dict[str, int]:
        fields = dict(sizes)
        for x in self.inputs + self.outputs:
            if x.name in forms:
                fields |= self._place(x, forms[x.name]) or {}
        return fields

    def _join_batches(self, fields: dict[str, int], forms: dict[str, Form]) -> bool:
        """Turns the batches into one tall product, which reads B only once.

        That is possible if every tensor without an M axis is the same for all batches, and in
        every other tensor each batch's rows continue those of the batch before.
        """
        m, lds = fields["m"], {}
        for x in self.inputs + self.outputs:
            if x.name not in forms:
                continue
            stride = fields[x.stride]
            if "m" not in x.axes:
                joins = stride == 0
            elif x.blocks[0] != 1:
                joins = False  # a batch's last block of rows may be short
            elif x.ld:
                lds[x.ld] = stride if m == 1 else fields[x.ld]
                joins = x.row_major and stride == m * lds[x.ld] and lds[x.ld] >= fields[x.ld]
            else:
                joins = stride == m
            if not joins:
                return False
        fields.update(lds, m=m * fields["batch"], batch=1)
        return True

    def lay_out(self, given: dict[str, Any]) -> Layout:
        """With `d` among the given, the call writes there, and returns only its other outputs."""
        sizes, batch = self.measure(given)
        results = self.results(given)
        flattened = self._flatten_vectors(given)
        forms = {x.name: flattened[x.name] for x in self.inputs if given.get(x.name)}
        for x in self.inputs:
            if x.packed:
                self._check_packed(x, forms[x.name], sizes["n"], sizes["k"])
        copies = self._copy_unreadable(forms, batch)
        forms |= copies | results
        if given.get("d"):
            forms["d"] = given["d"]
            del results["d"]

        counts = {_ROUTING_AXES.get(axis, axis): size for axis, size in sizes.items()}
        if "groups" not in counts:
            counts["batch"] = batch[0] if batch else 1
        fields = self._set_fields(counts, forms)
        may_join = sizes.keys().isdisjoint(_ROUTING_AXES) and not self.reads_rows
        if may_join and fields["batch"] > 1 and not self._join_batches(fields, forms):
            a = next(x for x in self.inputs if x.name == "a")
            dense = {"a": _dense(a, forms["a"].shape, forms["a"].device)}
            joined = self._set_fields(counts, forms | dense)
            if sizes["m"] < _LEAST_ROWS_TO_STAY_APART and self._join_batches(joined, forms):
                fields, copies = joined, copies | dense
        for name, copy in copies.items():
            if len(given[name].shape) > len(copy.shape):  # a vector keeps the shape it came in
                copies[name] = replace(copy, shape=given[name].shape, strides=(1, 1))
        return Layout(fields, copies, results)
