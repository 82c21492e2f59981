"""Registers an operation as a PyTorch operator whose kernel is torch_operator.h's, in C."""

import ctypes
import functools
import hashlib
import threading
from collections.abc import Callable
from ctypes import c_char, c_int32, c_int64, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from . import _library
from ._layout import Form, Layout
from ._library import Library

# These and the structures are those of torch_operator.h.
_MAX_PARAMETERS, _MAX_BUFFERS, _MAX_RANK = 32, 24, 3
_ARGUMENTS_BYTES, _MESSAGE_BYTES = 1024, 2048
_NO_SOURCE = -1
_TENSOR, _SIZE = 0, 1
_SCALAR_KINDS = {
    ("float", "c_float"): 2,
    ("float", "c_double"): 3,
    ("SymInt", "c_int32"): 4,
    ("SymInt", "c_double"): 5,
}
_FUNCTIONS = """is_defined get_data_ptr get_dim get_sizes get_strides get_dtype get_device_type
    get_device_index empty_strided copy_ delete_tensor_object create_cuda_guard delete_cuda_guard
    get_current_cuda_stream check""".split()


class _Form(ctypes.Structure):
    _fields_ = (
        *((name, c_int32) for name in ("is_given", "dtype", "device_type", "device_index")),
        ("rank", c_int64),
        ("sizes", c_int64 * _MAX_RANK),
        ("strides", c_int64 * _MAX_RANK),
    )


class _Buffer(ctypes.Structure):
    _fields_ = (("form", _Form), ("source", c_int64), ("offset_bytes", c_int64))


class _Layout(ctypes.Structure):
    _fields_ = (
        ("arguments", ctypes.c_ubyte * _ARGUMENTS_BYTES),
        ("buffer_count", c_int64),
        ("buffers", _Buffer * _MAX_BUFFERS),
    )


class _Parameter(ctypes.Structure):
    _fields_ = (("kind", c_int64), ("is_optional", c_int64), ("offset_bytes", c_int64))


_Message = ctypes.POINTER(c_char * _MESSAGE_BYTES)
_LayOut = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(_Form), ctypes.POINTER(_Layout), _Message)
_DescribeStatus = ctypes.CFUNCTYPE(None, ctypes.c_int, _Message)


class _Operator(ctypes.Structure):
    _fields_ = (
        ("id", c_int64),
        *((name, c_void_p) for name in ("next", "torch", "call", "workspace")),
        ("lay_out", _LayOut),
        ("describe_status", _DescribeStatus),
        ("workspace_offset_bytes", c_int64),
        ("byte_dtype", c_int64),
        ("parameter_count", c_int64),
        ("parameters", _Parameter * _MAX_PARAMETERS),
    )


@dataclass(frozen=True)
class Field:
    """A field of the C arguments. The catalog's C code asserts that it has this offset."""

    name: str
    ctype: str
    offset: int

    def write(self, arguments: Any, value: float) -> None:
        getattr(ctypes, self.ctype).from_buffer(arguments, self.offset).value = value


@functools.cache
def _pytorch() -> ctypes.CDLL:
    """Its symbols include those of every library that it needs."""
    return ctypes.CDLL(str(Path(torch._C.__file__)))


def _find(name: str) -> Any:
    return getattr(_pytorch(), f"aoti_torch_{name}")


@functools.cache
def _interface() -> Any:
    # The stable interface boxes an optional with C++'s new, and this is operator delete.
    functions = [*map(_find, _FUNCTIONS), _pytorch()._ZdlPv]
    return (c_void_p * len(functions))(*(ctypes.cast(x, c_void_p) for x in functions))


@functools.cache
def _dtype_codes() -> dict[torch.dtype, int]:
    names = """float64 float32 float16 bfloat16 float8_e4m3fn float8_e5m2 int8 uint8 int16 int32
        int64 bool complex64 complex128""".split()
    return {getattr(torch, name): _find(f"dtype_{name}")() for name in names}


def _read_form(name: str, form: _Form) -> Form:
    dtypes = {code: dtype for dtype, code in _dtype_codes().items()}
    devices = {_find(f"device_type_{kind}")(): kind for kind in ("cpu", "cuda")}
    if form.rank > _MAX_RANK or form.dtype not in dtypes or form.device_type not in devices:
        raise ValueError(f"tilegen: no kernel takes the rank, type or device of {name}")
    kind, index = devices[form.device_type], form.device_index
    shape, strides = (tuple(own[: form.rank]) for own in (form.sizes, form.strides))
    return Form(
        shape, strides, dtypes[form.dtype], torch.device(kind if index < 0 else f"{kind}:{index}")
    )


def _write_message(message: Any, text: str) -> None:
    message.contents.value = text.encode()[: _MESSAGE_BYTES - 1].decode(errors="ignore").encode()


_loading = threading.RLock()
_operators: list["Operator"] = []  # C and PyTorch point into each for as long as the program runs


class Operator:
    """`overload` takes the parameters in order. It records nothing for autograd."""

    def __init__(
        self,
        library: Library,
        operation: str,
        kernel: str,
        *,
        name: str,
        parameters: dict[str, str],
        result_count: int,
        fields: dict[str, Field],
        lay_out: Callable[[dict[str, Any]], Layout],
        allocate: Callable[..., Any],
    ) -> None:
        """`parameters` has each one's type in a schema. `allocate` gives results with no values."""
        self._library, self._operation, self._kernel = library, operation, kernel
        self._parameters, self._fields, self._lay_out = parameters, fields, lay_out
        self._allocate, self._label = allocate, f"{library.name}.{operation}"
        self._registered: _Operator | None = None

        namespace = getattr(torch.ops, library.namespace)
        while hasattr(namespace, name):  # the same package was imported from another folder
            name += "_"
        self._name = name
        # PyTorch's compile cache may keep the id, so it must be the same in every run.
        self._id = int(hashlib.sha256(f"{library.namespace}::{name}".encode()).hexdigest()[:15], 16)
        listed = "".join(f"{kind} x{i}, " for i, kind in enumerate(parameters.values()))
        results = "Tensor" if result_count == 1 else f"({', '.join(['Tensor'] * result_count)})"
        self._definition = torch.library.Library(library.namespace, "FRAGMENT")
        self._definition.define(
            f"{name}({listed}int id={self._id}) -> {results}", tags=(torch.Tag.pt2_compliant_tag,)
        )
        self._definition.impl(name, torch.library.fallthrough_kernel, "Autograd")
        self._definition.impl(name, self._load_and_run, "CompositeExplicitAutograd")
        self.overload = getattr(namespace, name).default
        torch.library.register_fake(self.overload, self._describe, lib=self._definition)
        _operators.append(self)

    def _describe(self, *arguments: Any) -> Any:
        return self._allocate(*arguments[: len(self._parameters)])

    def _load_and_run(self, *arguments: Any) -> Any:
        """Serves the first call, and any on a device that no kernel runs on."""
        for x in arguments:
            if isinstance(x, torch.Tensor) and x.layout is not torch.strided:
                raise ValueError(f"{self._label}: no kernel takes a tensor of {x.layout}")
        self._describe(*arguments)  # which refuses any other device
        with _loading:
            if self._registered is None:
                self._register()
        return self.overload(*arguments)

    def _parameter(self, name: str, kind: str) -> _Parameter:
        field, bare = self._fields[name], kind.rstrip("?")
        if bare.startswith("Tensor"):
            code = _TENSOR
        else:
            code = _SIZE if name == "d_row_count" else _SCALAR_KINDS[bare, field.ctype]
        return _Parameter(code, kind != bare, field.offset)

    def _register(self) -> None:
        library = self._library
        library.require(self._kernel)
        call, workspace = library.entry_points(self._operation)
        operator = _Operator(
            id=self._id,
            torch=ctypes.addressof(_interface()),
            call=ctypes.cast(call, c_void_p),
            workspace=ctypes.cast(workspace, c_void_p),
            lay_out=_LayOut(self._write_layout),
            describe_status=_DescribeStatus(self._describe_status),
            workspace_offset_bytes=self._fields["workspace"].offset,
            byte_dtype=_dtype_codes()[torch.uint8],
            parameter_count=len(self._parameters),
            parameters=tuple(self._parameter(*item) for item in self._parameters.items()),
        )
        kernel = c_void_p(library.add_operator(operator))
        self._registered = operator
        for device_type in _library.DEVICE_TYPES:
            handle, names = c_void_p(), (library.namespace.encode(), device_type.upper().encode())
            failed = _find("library_init_impl")(*names, b"tilegen", 0, ctypes.byref(handle))
            if failed or _find("library_impl")(handle, self._name.encode(), kernel):
                raise RuntimeError(f"PyTorch refuses a kernel for {self.overload}")

    def _describe_status(self, status: int, message: Any) -> None:
        _write_message(message, f"{self._label}: {self._library.describe_status(status)}")

    def _read_arguments(self, forms: Any) -> dict[str, Any]:
        given: dict[str, Any] = {}
        for i, (name, kind) in enumerate(self._parameters.items()):
            form = forms[i]
            if kind.startswith("Tensor"):
                given[name] = _read_form(name, form) if form.is_given else None
            elif name == "d_row_count":
                given[name] = form.sizes[0] if form.is_given else None
        return given

    def _write_layout(self, forms: Any, destination: Any, message: Any) -> int:
        try:
            given = self._read_arguments(forms)
            layout = self._lay_out(given)
        except (TypeError, ValueError) as fault:
            _write_message(message, str(fault))
            return 0
        written = _Layout()
        initial = self._library.initial_arguments(self._operation)
        ctypes.memmove(written.arguments, initial, len(initial))
        defaults = {"beta": int(given.get("c") is not None)} if "beta" in self._parameters else {}
        for name, value in (layout.fields | defaults).items():
            self._fields[name].write(written.arguments, value)
        positions = list(self._parameters)
        for name, form in (layout.results | layout.copies).items():
            written.buffers[written.buffer_count] = _Buffer(
                _Form(
                    dtype=_dtype_codes()[form.dtype],
                    rank=len(form.shape),
                    sizes=form.shape,
                    strides=form.strides,
                ),
                positions.index(name) if name in layout.copies else _NO_SOURCE,
                self._fields[name].offset,
            )
            written.buffer_count += 1
        destination[0] = written
        return 1
