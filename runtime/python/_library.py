"""A catalog's shared library."""

import ctypes
from functools import cached_property
from pathlib import Path
from typing import Any

# The types of device whose memory kernels can read.
DEVICE_TYPES = ("cuda",)


class _Kernel(ctypes.Structure):
    _fields_ = (("texts", ctypes.c_char_p * 4), ("numbers", ctypes.c_int * 5))


class Weights(ctypes.Structure):
    _fields_ = (
        ("n", ctypes.c_int64),
        ("k", ctypes.c_int64),
        *((name, ctypes.c_void_p) for name in ("codes", "scales", "zeros", "order")),
    )


class Library:
    """Loads on first use, so that the package can be imported and traced before it is built.

    In each method, `operation` is the name of one of the catalog's operations.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.namespace = f"tilegen_{name}"  # in torch.ops
        self.path = Path(__file__).resolve().with_name(f"lib{name}.so")

    @cached_property
    def _handle(self) -> ctypes.CDLL:
        if not self.path.exists():
            raise RuntimeError(f"{self.path} is missing; run make in its folder")
        return ctypes.CDLL(str(self.path))

    def _function(self, symbol: str, result: Any, *parameters: Any) -> Any:
        if not hasattr(self._handle, symbol):
            raise RuntimeError(f"{self.path} is out of date; run make in its folder")
        return ctypes.CFUNCTYPE(result, *parameters)((symbol, self._handle))

    def require(self, kernel: str) -> None:
        """Refuses a library that was built from another config.

        A kernel's name has a hash of its operation, so a library that has this kernel also has
        this layout of the arguments.
        """
        count = ctypes.c_int()
        listing = self._function(f"{self.name}_kernels", ctypes.POINTER(_Kernel), ctypes.c_void_p)
        kernels = listing(ctypes.byref(count))
        if all(kernels[i].texts[0].decode() != kernel for i in range(count.value)):
            raise RuntimeError(f"{self.path} is out of date; run make in its folder")

    def describe_status(self, status: int) -> str:
        strerror = self._function(f"{self.name}_strerror", ctypes.c_char_p, ctypes.c_int)
        return str(strerror(status).decode())

    def add_operator(self, operator: ctypes.Structure) -> int:
        """Returns the address of its kernel, as torch_add_operator does."""
        add = self._function(f"tilegen_operator_of_{self.name}", ctypes.c_void_p, ctypes.c_void_p)
        return int(add(ctypes.byref(operator)))

    def entry_points(self, operation: str) -> tuple[Any, Any]:
        """The C functions that call it, and that size its workspace."""
        symbol = f"{self.name}_{operation}"
        return self._function(symbol, None), self._function(f"{symbol}_workspace", None)

    def initial_arguments(self, operation: str) -> bytes:
        """The first bytes of its arguments. The rest start as zeros."""
        return b""

    def packed_bytes(self, operation: str, weights: Weights) -> int:
        symbol = f"{self.name}_{operation}_packed_bytes"
        return int(self._function(symbol, ctypes.c_size_t, ctypes.c_void_p)(ctypes.byref(weights)))

    def pack(self, operation: str, weights: Weights, packed: int, stream: int) -> int:
        """Returns a status."""
        pack = self._function(f"{self.name}_{operation}_pack", ctypes.c_int, *[ctypes.c_void_p] * 3)
        return int(pack(ctypes.byref(weights), packed, stream))
