"""Calls a catalog's shared library on PyTorch's tensors."""

import ctypes
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor

_DEVICE_TYPES = ("cuda", "meta")
_MOST_LAYOUTS = 4096
_C_TYPES: dict[torch.dtype, Any] = {
    torch.float32: ctypes.c_float,
    torch.float64: ctypes.c_double,
    torch.int32: ctypes.c_int32,
}


@dataclass(frozen=True)
class Matrix:
    dtype: torch.dtype
    row_major: bool


@dataclass(frozen=True)
class Extra:
    """An input of the epilogue, or an output beside D."""

    name: str
    kind: Literal["value", "scalar", "row", "column", "element", "output"]
    dtype: torch.dtype


@dataclass(frozen=True)
class _Operand:
    """A tensor that a call reads or writes, and its fields in the C arguments."""

    name: str
    dtype: torch.dtype
    axes: str  # those of one batch, from "mnk"
    row_major: bool
    ld: str  # empty unless it is a matrix
    stride: str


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

    def require(self, kernel: str) -> None:
        """A kernel's name changes with its operation, and so with the layout of the arguments."""
        count = ctypes.c_int()
        listing = self.function("kernels", ctypes.POINTER(_Kernel), ctypes.c_void_p)
        kernels = listing(ctypes.byref(count))
        if all(kernels[i].texts[0].decode() != kernel for i in range(count.value)):
            raise RuntimeError(f"{self.path} is out of date; run make in its folder")


class Operation:
    def __init__(
        self,
        library: Library,
        name: str,
        kernel: str,
        a: Matrix,
        b: Matrix,
        d: Matrix,
        *,
        scalar: torch.dtype,
        factors: list[str],
        c_use: Literal["with_beta", "always", "never"],
        gated: bool,
        extras: list[Extra],
    ) -> None:
        self._library, self._name, self._kernel, self._c_use = library, name, kernel, c_use
        self._label = f"{library.name}.{name}"
        self._values = dict.fromkeys(factors, scalar)
        self._inputs = [
            _Operand("a", a.dtype, "mk", a.row_major, "lda", "stride_a"),
            _Operand("b", b.dtype, "kn", b.row_major, "ldb", "stride_b"),
            _Operand("b2", b.dtype, "kn", b.row_major, "ldb", "stride_b"),
            _Operand("c", d.dtype, "mn", d.row_major, "ldc", "stride_c"),
        ]
        self._outputs = [_Operand("d", d.dtype, "mn", d.row_major, "ldd", "stride_d")]

        # In the order of the C header.
        pointers = ["a", "b", "b2", "c", "d"] if gated else ["a", "b", "c", "d"]
        fields: list[tuple[str, Any]] = [(x, ctypes.c_int64) for x in ("m", "n", "k", "batch")]
        fields += [(x, ctypes.c_void_p) for x in pointers]
        fields += [(prefix + x, ctypes.c_int64) for prefix in ("ld", "stride_") for x in "abcd"]
        fields += [(x, _C_TYPES[scalar]) for x in factors]
        for x in extras:
            if x.kind == "value":
                self._values[x.name] = x.dtype
                fields.append((x.name, _C_TYPES[x.dtype]))
                continue
            axes = {"scalar": "", "row": "m", "column": "n"}.get(x.kind, "mn")
            ld = f"ld_{x.name}" if axes == "mn" else ""
            operand = _Operand(x.name, x.dtype, axes, d.row_major, ld, f"stride_{x.name}")
            (self._outputs if x.kind == "output" else self._inputs).append(operand)
            fields.append((x.name, ctypes.c_void_p))
            fields += [(field, ctypes.c_int64) for field in (ld, operand.stride) if field]
        fields += [("workspace", ctypes.c_void_p), ("workspace_bytes", ctypes.c_size_t)]
        self._arguments: Any = type("Arguments", (ctypes.Structure,), {"_fields_": fields})
        self._layouts: dict[tuple[Any, ...], _Layout] = {}

    @cached_property
    def _functions(self) -> tuple[Any, Any, Any]:
        library, pointer = self._library, ctypes.c_void_p
        library.require(self._kernel)
        return (
            library.function(self._name, ctypes.c_int, pointer, pointer),
            library.function(f"{self._name}_workspace", ctypes.c_size_t, pointer),
            library.function("strerror", ctypes.c_char_p, ctypes.c_int),
        )

    def _check(self, given: dict[str, Any]) -> tuple[dict[str, int], tuple[int, ...]]:
        """Returns m, n and k, and the batch dimension if any tensor has one."""
        sizes: dict[str, int] = {}
        batch: tuple[int, ...] = ()
        device = given["a"].device
        if device.type not in _DEVICE_TYPES:
            raise ValueError(f"{self._label}: a is on {device}, and must be on a CUDA device")
        for operand in self._inputs:
            name, axes, tensor = operand.name, operand.axes, given.get(operand.name)
            if tensor is None:
                continue
            if tensor.dtype != operand.dtype:
                raise TypeError(f"{self._label}: {name} is {tensor.dtype}, not {operand.dtype}")
            if tensor.device != device:
                raise ValueError(f"{self._label}: {name} is on {tensor.device}, and a on {device}")
            shape = tensor.shape
            lead = len(shape) - len(axes)
            fits = lead in (0, 1)
            for i, axis in enumerate(axes if fits else ""):
                fits = fits and sizes.setdefault(axis, shape[lead + i]) == shape[lead + i]
            # One value in a vector is the usual way to hold a scalar.
            if fits and lead and (axes or shape[0] != 1):
                batch = batch if batch and batch[0] != 1 else (shape[0],)
                fits = shape[0] == 1 or shape[0] == batch[0]
            if not fits:
                wanted = ", ".join(f"{x}={sizes[x]}" if x in sizes else x for x in axes)
                raise ValueError(
                    f"{self._label}: {name} has shape {tuple(shape)}; it must be ({wanted}), "
                    f"with at most a batch{f' of {batch[0]}' if batch else ''} in front"
                )
        return sizes, batch

    def _new(self, like: Tensor, sizes: dict[str, int], batch: tuple[int, ...]) -> list[Tensor]:
        m, n = sizes["m"], sizes["n"]
        return [
            like.new_empty((*batch, m, n), dtype=x.dtype)
            if x.row_major
            else like.new_empty((*batch, n, m), dtype=x.dtype).mT
            for x in self._outputs
        ]

    def allocate(self, /, **given: Any) -> list[Tensor]:
        """D and the other outputs, not yet computed."""
        if given["a"].is_meta:  # a dry run, unlike a compiler's trace, has the final strides
            self._lay_out(given)
            self._read_values(given)
        return self._new(given["a"], *self._check(given))

    def _place(self, fields: dict[str, Any], operand: _Operand, tensor: Tensor) -> None:
        """Sets an operand's strides. That of a dimension of one element means nothing."""
        shape, strides, rank = tensor.shape, tensor.stride(), len(operand.axes)
        place = {operand.stride: strides[0] if len(shape) > rank and shape[0] > 1 else 0}
        along, across = (-1, -2) if operand.row_major or rank < 2 else (-2, -1)
        fits = rank == 0 or shape[along] == 1 or strides[along] == 1
        if operand.ld:
            place[operand.ld] = strides[across] if shape[across] > 1 else shape[along]
            fits = fits and place[operand.ld] >= shape[along]
        if not fits and 0 not in shape:
            order = "row-major" if operand.row_major else "column-major, as weight.t() is"
            raise ValueError(
                f"{self._label}: {operand.name} has strides {strides}; "
                f"it must be {order if operand.ld else 'contiguous'}"
            )
        if operand.name == "b2" and any(fields[key] != place[key] for key in place):
            raise ValueError(f"{self._label}: b and b2 must have the same batch and strides")
        fields.update(place)

    def _join_batches(self, fields: dict[str, Any], operands: list[_Operand]) -> None:
        """Makes batches that share B into one tall product, which reads it only once."""
        m, lds = fields["m"], {}
        for x in operands:
            stride = fields[x.stride]
            if "m" not in x.axes:
                joins = stride == 0
            elif x.ld:
                lds[x.ld] = stride if m == 1 else fields[x.ld]
                joins = x.row_major and stride == m * lds[x.ld] and lds[x.ld] >= fields[x.ld]
            else:
                joins = stride == m
            if not joins:
                return
        fields.update(lds, m=m * fields["batch"], batch=1)

    def _read_values(self, given: dict[str, Any]) -> dict[str, Any]:
        values = {name: given[name] for name in self._values}
        has_c = given.get("c") is not None
        if values.get("beta", 0) is None:
            values["beta"] = int(has_c)
        if self._c_use == "with_beta" and values["beta"] != 0 and not has_c:
            raise ValueError(f"{self._label}: beta is {values['beta']}, so it needs c")
        for name, dtype in self._values.items():
            if dtype == torch.int32 and not -(2**31) <= values[name] < 2**31:
                raise ValueError(f"{self._label}: {name} is {values[name]}, which is no int32")
        return values

    def _lay_out(self, given: dict[str, Any]) -> _Layout:
        sizes, batch = self._check(given)
        outputs = self._new(given["a"].new_empty(0, device="meta"), sizes, batch)
        tensors = given | {x.name: tensor for x, tensor in zip(self._outputs, outputs, strict=True)}
        operands = [x for x in self._inputs + self._outputs if tensors.get(x.name) is not None]
        fields = sizes | {"batch": batch[0] if batch else 1}
        for operand in operands:
            self._place(fields, operand, tensors[operand.name])
        if fields["batch"] > 1:
            self._join_batches(fields, operands)
        forms = [(x.shape, x.stride(), x.dtype) for x in outputs]
        return _Layout(bytes(self._arguments(**fields)), forms)

    def run(self, /, **given: Any) -> list[Tensor]:
        # Checking takes longer than a small product does, and programs repeat their shapes.
        tensors = [(name, x) for name, x in given.items() if isinstance(x, Tensor)]
        key = tuple([(name, x.shape, x.stride(), x.dtype, x.device) for name, x in tensors])
        layout = self._layouts.get(key)
        if layout is None:
            if len(self._layouts) >= _MOST_LAYOUTS:
                self._layouts.clear()
            layout = self._layouts[key] = self._lay_out(given)

        a = given["a"]
        arguments = self._arguments.from_buffer_copy(layout.arguments)
        for name, value in self._read_values(given).items():
            setattr(arguments, name, value)
        for name, tensor in tensors:
            setattr(arguments, name, tensor.data_ptr())
        outputs = [
            a.new_empty_strided(size, step, dtype=kind) for size, step, kind in layout.outputs
        ]
        for operand, tensor in zip(self._outputs, outputs, strict=True):
            setattr(arguments, operand.name, tensor.data_ptr())

        call, size_workspace, strerror = self._functions
        address, index = ctypes.addressof(arguments), a.get_device()
        with torch.cuda.device(index):
            # The allocator gives it to no other stream, so it can be let go once it is enqueued.
            if workspace_bytes := size_workspace(address):
                workspace = a.new_empty(workspace_bytes, dtype=torch.uint8)
                arguments.workspace = workspace.data_ptr()
                arguments.workspace_bytes = workspace_bytes
            status = call(address, torch.cuda.current_stream(index).cuda_stream)
        if status:
            raise RuntimeError(f"{self._label}: {strerror(status).decode()}")
        return outputs
