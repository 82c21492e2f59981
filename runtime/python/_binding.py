"""Calls a catalog's shared library on PyTorch's tensors."""

import ctypes
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

_DEVICE_TYPES = ("cuda", "meta")
_MOST_LAYOUTS = 4096
_PACKED_ALIGN = 16
# The axes beside m, n and k, with the fields that have their sizes.
_ROUTING_AXES = {"g": "groups", "a": "a_row_count", "d": "d_row_count"}


def _divide_up(x: int, y: int) -> int:
    return (x + y - 1) // y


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
        return size if block == 1 else _divide_up(size, block)

    def describe(self, sizes: dict[str, int]) -> str:
        if self.packed:
            return f"n={sizes['n']}, bytes" if "n" in sizes else "n, bytes"
        return ", ".join(self._describe_axis(i, sizes) for i in range(len(self.axes)))

    def _describe_axis(self, dimension: int, sizes: dict[str, int]) -> str:
        axis, block = self.axes[dimension], self.blocks[dimension]
        name = _ROUTING_AXES.get(axis, axis) if block == 1 else f"ceil({axis}/{block})"
        return f"{name}={self.extent(dimension, sizes[axis])}" if axis in sizes else name


@dataclass(frozen=True)
class Field:
    """A field of the C arguments. The catalog's C code asserts that it has this offset."""

    name: str
    ctype: str
    offset: int


def _structure(fields: list[Field]) -> Any:
    members = [(x.name, getattr(ctypes, x.ctype)) for x in fields]
    structure = type("Arguments", (ctypes.Structure,), {"_fields_": members})
    for x in fields:
        if getattr(structure, x.name).offset != x.offset:
            raise RuntimeError(f"ctypes does not put {x.name} where the C header does")
    return structure


@dataclass(frozen=True)
class _Layout:
    """All of a call that follows from its tensors' types, shapes and strides."""

    arguments: bytes  # without pointers and scalars
    outputs: list[tuple[torch.Size, tuple[int, ...], torch.dtype]]


class _Kernel(ctypes.Structure):
    _fields_ = (("texts", ctypes.c_char_p * 4), ("numbers", ctypes.c_int * 5))


class Library:
    """Loads on first use, so that the module can be imported and traced before it is built."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.path = Path(__file__).resolve().with_name(f"lib{name}.so")

    @cached_property
    def _handle(self) -> ctypes.CDLL:
        if not self.path.exists():
            raise RuntimeError(f"{self.path} is missing; run make in its folder")
        return ctypes.CDLL(str(self.path))

    def function(self, name: str, result: Any, *parameters: Any) -> Any:
        return ctypes.CFUNCTYPE(result, *parameters)((f"{self.name}_{name}", self._handle))

    def check(self, label: str, status: int) -> None:
        if status:
            strerror = self.function("strerror", ctypes.c_char_p, ctypes.c_int)
            raise RuntimeError(f"{label}: {strerror(status).decode()}")

    def require(self, kernel: str) -> None:
        """Refuses a library that was built from another config.

        A kernel's name has a hash of its operation, so a library that has this kernel also has
        this layout of the arguments.
        """
        count = ctypes.c_int()
        listing = self.function("kernels", ctypes.POINTER(_Kernel), ctypes.c_void_p)
        kernels = listing(ctypes.byref(count))
        if all(kernels[i].texts[0].decode() != kernel for i in range(count.value)):
            raise RuntimeError(f"{self.path} is out of date; run make in its folder")


@dataclass(frozen=True)
class Stored:
    """One of a checkpoint's tensors. It has a field for each n, and for each `k_step` along k."""

    name: str
    dtype: torch.dtype
    k_major: bool  # its shape is n by k, rather than k by n
    k_step: int  # 1, or the size of a group
    per_element: tuple[int, int] = (1, 1)  # the fields that one element holds, along n and along k

    def shape(self, n: int, k: int) -> tuple[int, ...]:
        if self.name == "order":
            return (k,)
        along_n = _divide_up(n, self.per_element[0])
        along_k = _divide_up(_divide_up(k, self.k_step), self.per_element[1])
        return (along_n, along_k) if self.k_major else (along_k, along_n)


@dataclass(frozen=True)
class Packed:
    """A layer's packed weights, or those of several layers of one size.

    `data` is for the library that packed it. It has a row of bytes for each of the layer's outputs,
    but an output's weights do not lie in its row. So split or join layers before packing them.
    """

    data: Tensor
    k: int


class _Weights(ctypes.Structure):
    _fields_ = (
        ("n", ctypes.c_int64),
        ("k", ctypes.c_int64),
        *((name, ctypes.c_void_p) for name in ("codes", "scales", "zeros", "order")),
    )


class Packer:
    """Packs an operation's weights, from the tensors that a checkpoint has."""

    def __init__(self, library: Library, name: str, kernel: str, stored: list[Stored]) -> None:
        self._library = library
        self._name = name
        self._kernel = kernel
        self._label = f"{library.name}.{name}_pack"
        self._stored = stored

    def row_bytes(self, n: int, k: int) -> int:
        """The length of the packed tensor's n rows. It keeps each layer of a batch aligned."""
        size = self._library.function(
            f"{self._name}_packed_bytes", ctypes.c_size_t, ctypes.c_void_p
        )
        total: int = size(ctypes.byref(_Weights(n=n, k=k)))
        return _divide_up(total, _PACKED_ALIGN * max(n, 1)) * _PACKED_ALIGN

    def open(self, name: str, packed: Packed, a: Tensor) -> Tensor:
        """The bytes that a call takes for its parameter `name`."""
        label = f"{self._library.name}.{self._name}"
        if not isinstance(packed, Packed):
            raise TypeError(f"{label}: {name} must be what {self._name}_pack returns")
        if a.shape[-1:] != (packed.k,):
            raise ValueError(
                f"{label}: a has shape {tuple(a.shape)}, and {name} was packed for k={packed.k}"
            )
        return packed.data

    def _check(self, stored: Stored, tensor: Tensor, n: int, k: int, batch: torch.Size) -> None:
        # Checkpoints keep narrow floats as plain bytes too, and may split the last dimension.
        is_bytes = tensor.dtype == torch.uint8 and stored.dtype.itemsize == 1
        if tensor.dtype != stored.dtype and not is_bytes:
            raise TypeError(f"{self._label}: {stored.name} is {tensor.dtype}, not {stored.dtype}")
        shape = (*batch, *stored.shape(n, k))
        if (tensor.flatten(-2) if tensor.dim() == len(shape) + 1 else tensor).shape != shape:
            raise ValueError(
                f"{self._label}: {stored.name} has shape {tuple(tensor.shape)}; "
                f"with n={n} and k={k} it must be {shape}"
            )

    def pack(self, n: int, k: int, *tensors: Tensor) -> Packed:
        given = {x.name: tensor for x, tensor in zip(self._stored, tensors, strict=True)}
        for name, tensor in given.items():
            if not isinstance(tensor, Tensor):
                raise TypeError(f"{self._label}: {name} must be a tensor")
        codes, batch = given["codes"], given["scales"].shape[:-2][:1]
        if codes.is_meta or codes.device.type not in _DEVICE_TYPES:
            raise ValueError(f"{self._label}: codes is on {codes.device}, not on a CUDA device")
        for stored in self._stored:
            tensor = given[stored.name]
            if tensor.device != codes.device:
                raise ValueError(
                    f"{self._label}: {stored.name} is on {tensor.device}, "
                    f"and codes on {codes.device}"
                )
            self._check(stored, tensor, n, k, batch)

        library, pointer = self._library, ctypes.c_void_p
        library.require(self._kernel)
        packed = codes.new_empty((*batch, n, self.row_bytes(n, k)), dtype=torch.uint8).zero_()
        call = library.function(f"{self._name}_pack", ctypes.c_int, pointer, pointer, pointer)
        index = codes.get_device()
        with torch.cuda.device(index):
            stream = torch.cuda.current_stream(index).cuda_stream
            for layer in [(i,) for i in range(batch[0])] if batch else [()]:
                dense = {name: tensor[layer].contiguous() for name, tensor in given.items()}
                weights = _Weights(n=n, k=k, **{name: x.data_ptr() for name, x in dense.items()})
                status = call(ctypes.byref(weights), packed[layer].data_ptr(), stream)
                library.check(self._label, status)
        return Packed(packed, k)


class Operation:
    def __init__(
        self,
        library: Library,
        name: str,
        kernel: str,
        *,
        inputs: list[Operand],
        outputs: list[Operand],
        values: list[str],
        beta_needs_c: bool,
        fields: list[Field],
        packer: Packer | None = None,
        reads_rows: bool = False,
    ) -> None:
        """`values` names the parameters that are numbers, and not tensors.

        With `reads_rows`, an expression has `row()`, so batches cannot become one tall product.
        """
        self._library = library
        self._name = name
        self._kernel = kernel
        self._label = f"{library.name}.{name}"
        self._packer = packer
        self.inputs = inputs
        self.outputs = outputs
        self._gathers = any(x.axes.startswith("a") for x in inputs)
        self._scatters = outputs[0].axes.startswith("d")
        self._reads_rows = reads_rows
        self.values = values
        self.beta_needs_c = beta_needs_c
        self._int32_values = [x.name for x in fields if x.ctype == "c_int32"]
        self._arguments = _structure(fields)
        self._layouts: dict[tuple[Any, ...], _Layout] = {}

    @cached_property
    def _functions(self) -> tuple[Any, Any]:
        library, pointer = self._library, ctypes.c_void_p
        library.require(self._kernel)
        return (
            library.function(self._name, ctypes.c_int, pointer, pointer),
            library.function(f"{self._name}_workspace", ctypes.c_size_t, pointer),
        )

    def _flatten_vectors(self, given: dict[str, Any]) -> dict[str, Any]:
        """A vector may have the shape in which it broadcasts to D: (m, 1) or (1, n)."""
        rows = given["a_rows"].shape[-1:] if self._gathers else given["a"].shape[-2:-1]
        views = {}
        for x in self.inputs:
            tensor = given.get(x.name)
            if tensor is None or tensor.dim() != 2:
                continue
            if x.axes == "n" and tensor.shape[0] == 1:
                views[x.name] = tensor[0]
            elif x.axes == "m" and tensor.shape[1] == 1 and rows != (1,):
                views[x.name] = tensor[:, 0]
        return given | views

    def _check(self, given: dict[str, Any]) -> tuple[dict[str, int], tuple[int, ...]]:
        """Returns the size of each axis, and the batch dimension if there is one."""
        sizes: dict[str, int] = {}
        batch: tuple[int, ...] = ()
        device = given["a"].device
        if device.type not in _DEVICE_TYPES:
            raise ValueError(f"{self._label}: a is on {device}, and must be on a CUDA device")
        for operand in self.inputs:
            name, axes, tensor = operand.name, operand.axes, given.get(operand.name)
            if tensor is None:
                continue
            if tensor.dtype != operand.dtype:
                raise TypeError(f"{self._label}: {name} is {tensor.dtype}, not {operand.dtype}")
            if tensor.device != device:
                raise ValueError(f"{self._label}: {name} is on {tensor.device}, and a on {device}")
            shape = tuple(tensor.shape)
            if operand.packed and len(shape) > 1:
                shape = (*shape[:-2], sizes["k"], shape[-2])  # that of the matrix that it means
            lead = len(shape) - len(axes)
            fits = lead == 0 or (lead == 1 and not operand.unbatched)
            for i, axis in enumerate(axes if fits else ""):
                sizes.setdefault(axis, shape[lead + i])  # the operands come before their scales
                fits = fits and operand.extent(i, sizes[axis]) == shape[lead + i]
            # One value in a vector is the usual way to hold a scalar.
            if fits and lead and (axes or shape[0] != 1):
                batch = batch if batch and (batch[0] != 1 or "g" in sizes) else (shape[0],)
                fits = shape[0] == 1 or shape[0] == batch[0]
            if not fits:
                front = f", with at most a batch{f' of {batch[0]}' if batch else ''} in front"
                front += ", which is the length of group_ends" if "g" in sizes else ""
                raise ValueError(
                    f"{self._label}: {name} has shape {tuple(tensor.shape)}; it must be "
                    f"({operand.describe(sizes)}){'' if operand.unbatched else front}"
                )
            if axes == "g":  # it comes first, and its groups are the batches
                batch = shape
        if self._scatters:
            sizes["d"] = sizes["m"] if given["d_row_count"] is None else given["d_row_count"]
            if sizes["d"] < 0:
                raise ValueError(f"{self._label}: d_row_count is {sizes['d']}, which is negative")
        return sizes, batch

    def _new(self, like: Tensor, sizes: dict[str, int], batch: tuple[int, ...]) -> list[Tensor]:
        def new(x: Operand) -> Tensor:
            front = () if x.unbatched else batch
            shape = [x.extent(i, sizes[axis]) for i, axis in enumerate(x.axes)]
            if x.row_major or not x.ld:
                return like.new_empty((*front, *shape), dtype=x.dtype)
            return like.new_empty((*front, *reversed(shape)), dtype=x.dtype).mT

        return [new(x) for x in self.outputs]

    def allocate(self, /, **given: Any) -> list[Tensor]:
        """D and the other outputs, not yet computed."""
        if given["a"].is_meta:  # a dry run, unlike a compiler's trace, has the final strides
            self._lay_out(given)
            self.read_values(given)
        return self._new(given["a"], *self._check(self._flatten_vectors(given)))

    def _check_packed(self, operand: Operand, tensor: Tensor, n: int, k: int) -> None:
        # A dry run needs no library, and only that knows the size.
        packer = None if tensor.is_meta else self._packer
        layer = tensor if tensor.dim() == 2 else tensor[:1]
        if not layer.is_contiguous() or (packer and tensor.shape[-1] != packer.row_bytes(n, k)):
            raise ValueError(
                f"{self._label}: {operand.name} is not what {self._name}_pack gives "
                f"for n={n} and k={k}"
            )

    def _place(self, fields: dict[str, Any], operand: Operand, tensor: Tensor) -> None:
        """Sets an operand's strides. A dimension of one element may have any stride."""
        shape, strides, rank = tensor.shape, tensor.stride(), len(operand.axes)
        place = {operand.stride: strides[0] if len(shape) > rank and shape[0] > 1 else 0}
        along, across = (-1, -2) if operand.row_major or rank < 2 else (-2, -1)
        fits = rank == 0 or shape[along] == 1 or strides[along] == 1
        if operand.packed:
            self._check_packed(operand, tensor, fields["n"], fields["k"])
            fits = True
        elif operand.ld:
            place[operand.ld] = strides[across] if shape[across] > 1 else shape[along]
            fits = fits and place[operand.ld] >= shape[along]
        if not fits and 0 not in shape:
            order = "row-major" if operand.row_major else "column-major, as weight.t() is"
            raise ValueError(
                f"{self._label}: {operand.name} has strides {strides}; "
                f"it must be {order if operand.ld else 'contiguous'}"
            )
        owner = operand.strides_from
        if owner != operand.name and any(fields[key] != place[key] for key in place):
            raise ValueError(
                f"{self._label}: {owner} and {operand.name} must have the same batch and strides"
            )
        fields.update(place if operand.stride else {})

    def _join_batches(self, fields: dict[str, Any], operands: list[Operand]) -> None:
        """Turns the batches into one tall product, which reads B only once.

        That is possible if every tensor without an M axis is the same for all batches, and in
        every other tensor each batch's rows continue those of the batch before.
        """
        m, lds = fields["m"], {}
        for x in operands:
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
                return
        fields.update(lds, m=m * fields["batch"], batch=1)

    def read_values(self, given: dict[str, Any]) -> dict[str, Any]:
        values = {name: given[name] for name in self.values}
        has_c = given.get("c") is not None
        if values.get("beta", 0) is None:
            values["beta"] = int(has_c)
        if self.beta_needs_c and values["beta"] != 0 and not has_c:
            raise ValueError(f"{self._label}: beta is {values['beta']}, so it needs c")
        for name in self._int32_values:
            if not -(2**31) <= values[name] < 2**31:
                raise ValueError(f"{self._label}: {name} is {values[name]}, which is no int32")
        return values

    def _lay_out(self, given: dict[str, Any]) -> _Layout:
        given = self._flatten_vectors(given)
        sizes, batch = self._check(given)
        outputs = self._new(given["a"].new_empty(0, device="meta"), sizes, batch)
        tensors = given | {x.name: tensor for x, tensor in zip(self.outputs, outputs, strict=True)}
        operands = [x for x in self.inputs + self.outputs if tensors.get(x.name) is not None]
        fields = {_ROUTING_AXES.get(axis, axis): size for axis, size in sizes.items()}
        if "groups" not in fields:
            fields["batch"] = batch[0] if batch else 1
        for operand in operands:
            self._place(fields, operand, tensors[operand.name])
        if sizes.keys().isdisjoint(_ROUTING_AXES) and fields["batch"] > 1 and not self._reads_rows:
            self._join_batches(fields, operands)
        forms = [(x.shape, x.stride(), x.dtype) for x in outputs]
        return _Layout(bytes(self._arguments(**fields)), forms)

    def run(self, /, **given: Any) -> list[Tensor]:
        # Checking takes longer than a small product does, and programs repeat their shapes.
        tensors = [(name, x) for name, x in given.items() if isinstance(x, Tensor)]
        key = tuple([(name, x.shape, x.stride(), x.dtype, x.device) for name, x in tensors])
        if self._scatters:
            key += (given["d_row_count"],)
        layout = self._layouts.get(key)
        if layout is None:
            if len(self._layouts) >= _MOST_LAYOUTS:
                self._layouts.clear()
            layout = self._layouts[key] = self._lay_out(given)

        a = given["a"]
        arguments = self._arguments.from_buffer_copy(layout.arguments)
        for name, value in self.read_values(given).items():
            setattr(arguments, name, value)
        for name, tensor in tensors:
            setattr(arguments, name, tensor.data_ptr())
        outputs = [
            a.new_empty_strided(size, step, dtype=kind) for size, step, kind in layout.outputs
        ]
        for operand, tensor in zip(self.outputs, outputs, strict=True):
            setattr(arguments, operand.name, tensor.data_ptr())

        call, size_workspace = self._functions
        address, index = ctypes.addressof(arguments), a.get_device()
        with torch.cuda.device(index):
            # PyTorch reuses the workspace only on this stream, so it may be freed once the call is
            # enqueued.
            if workspace_bytes := size_workspace(address):
                workspace = a.new_empty(workspace_bytes, dtype=torch.uint8)
                arguments.workspace = workspace.data_ptr()
                arguments.workspace_bytes = workspace_bytes
            status = call(address, torch.cuda.current_stream(index).cuda_stream)
        self._library.check(self._label, status)
        return outputs
