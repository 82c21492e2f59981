"""Turns a config into the module that a generated package would be, on top of libtilegen."""

import ctypes
import functools
import hashlib
import os
import sys
import threading
import warnings
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from ._library import Library, Weights
from ._nvidia import find_libraries

# As in tilegen.h.
_ERROR_CONFIG, _ERROR_COMPILER = 500, 501
_ARGUMENTS_BYTES = 1024  # at least its tilegen_args


class _Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("source_name", c_char_p),
        ("cache_directory", c_char_p),
        ("compute_capability", c_int),
        ("on_demand", c_int64),
    )


class _Weights(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("operation", c_void_p), ("stored", Weights))


@functools.cache
def _libtilegen() -> ctypes.CDLL:
    # libtilegen asks for NVRTC by its bare name, and so gets one that is already loaded.
    major = (torch.version.cuda or "").partition(".")[0]
    for path in find_libraries(f"libnvrtc.so.{major}")[:1]:
        ctypes.CDLL(str(path))
    library = ctypes.CDLL(str(Path(__file__).with_name("lib") / "libtilegen_python.so"))
    start = [c_void_p, c_size_t, c_void_p, c_char_p, c_int64, c_int64]
    prototypes: dict[str, list[Any]] = {
        "compile": [c_int, c_char_p, c_void_p, c_void_p],
        "diagnostics": [c_char_p, c_void_p],
        "destroy": [None, c_void_p],
        "strerror": [c_char_p, c_void_p, c_int],
        "init": [c_int, *start, c_int64],
        "weights_init": [c_int, *start],
        "packed_bytes": [c_size_t, c_void_p],
        "pack": [c_int, c_void_p, c_void_p, c_void_p],
        "python_module": [c_char_p, c_void_p],
        "python_name": [c_char_p, c_void_p],
        "python_add_operator": [c_void_p, c_void_p],
    }
    for name, (result, *parameters) in prototypes.items():
        function = getattr(library, f"tilegen_{name}")
        function.restype, function.argtypes = result, parameters
    return library


def _diagnostics(catalog: c_void_p) -> str:
    return str(_libtilegen().tilegen_diagnostics(catalog).decode(errors="replace").rstrip())


class _CompiledLibrary(Library):
    """A catalog of libtilegen's. It is never destroyed, since a CUDA graph may hold its kernels."""

    def __init__(self, catalog: c_void_p, digest: str) -> None:
        self._catalog, self._c = catalog, _libtilegen()
        super().__init__(self._c.tilegen_python_name(catalog).decode())
        self.namespace = f"tilegen_{digest}"

    def require(self, kernel: str) -> None:
        """It cannot be out of date."""

    def describe_status(self, status: int) -> str:
        if status == _ERROR_COMPILER:
            return _diagnostics(self._catalog)
        return str(self._c.tilegen_strerror(self._catalog, status).decode())

    def add_operator(self, operator: ctypes.Structure) -> int:
        return int(self._c.tilegen_python_add_operator(ctypes.byref(operator)))

    def entry_points(self, operation: str) -> tuple[Any, Any]:
        return self._c.tilegen_call, self._c.tilegen_workspace

    def initial_arguments(self, operation: str) -> bytes:
        arguments = ctypes.create_string_buffer(_ARGUMENTS_BYTES)
        self._c.tilegen_init(arguments, len(arguments), self._catalog, operation.encode(), 0, 0, 0)
        return arguments.raw

    def _weights(self, operation: str, stored: Weights) -> Any:
        weights = _Weights()
        start = ctypes.byref(weights), ctypes.sizeof(weights)
        self._c.tilegen_weights_init(*start, self._catalog, operation.encode(), 0, 0)
        weights.stored = stored
        return ctypes.byref(weights)

    def packed_bytes(self, operation: str, weights: Weights) -> int:
        return int(self._c.tilegen_packed_bytes(self._weights(operation, weights)))

    def pack(self, operation: str, weights: Weights, packed: int, stream: int) -> int:
        return int(self._c.tilegen_pack(self._weights(operation, weights), packed, stream))


def compute_capability(device: int | None) -> int:
    if not torch.cuda.is_available():
        raise RuntimeError("tilegen needs a CUDA device, and PyTorch finds none")
    major, minor = torch.cuda.get_device_capability(device)
    return 10 * major + minor


def _build(text: bytes, source_name: bytes, capability: int, digest: str) -> ModuleType:
    c, catalog = _libtilegen(), c_void_p()
    options = _Options(ctypes.sizeof(_Options), source_name, None, capability, on_demand=True)
    status = c.tilegen_compile(text, ctypes.byref(options), ctypes.byref(catalog))
    source = None if status else c.tilegen_python_module(catalog)
    diagnostics = _diagnostics(catalog)
    if source is None:
        c.tilegen_destroy(catalog)
        raise (ValueError if status in (0, _ERROR_CONFIG) else RuntimeError)(diagnostics)
    if diagnostics:
        warnings.warn(diagnostics, stacklevel=4)
    module = ModuleType(f"{__package__}._compiled_{digest}")
    vars(module).update(__package__=__package__, _catalog=_CompiledLibrary(catalog, digest))
    exec(source, vars(module))
    return module


_compiling = threading.Lock()


def compile_text(text: bytes, source_name: bytes, device: int | None) -> Any:
    capability = compute_capability(device)
    # It names the operators, which PyTorch's compile cache tells apart by nothing else.
    digest = hashlib.sha256(b"%d %s\0%s" % (capability, source_name, text)).hexdigest()[:12]
    name = f"{__package__}._compiled_{digest}"
    with _compiling:
        if name not in sys.modules:  # where torch.compile looks for a function's globals
            sys.modules[name] = _build(text, source_name, capability, digest)
    return sys.modules[name]


def compile(config: str | os.PathLike[str]) -> Any:
    """Returns the functions that `tilegen generate --python` would, for the current device.

    `config` is a path or, if it has a line break or a `{`, the text itself. A kernel is compiled by
    the first call that selects it.
    """
    if isinstance(config, str) and ("\n" in config or "{" in config):
        text, source_name = config.encode(), b"config"
    else:
        text, source_name = Path(config).read_bytes(), os.fsencode(config)
    if b"\0" in text:
        raise ValueError(f"{os.fsdecode(source_name)} has a NUL byte; save it as UTF-8")
    return compile_text(text, source_name, None)
