"""Fast matrix products for PyTorch, compiled for the card at hand as calls need them."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._compile import compile
    from ._linear import linear
    from ._loss import linear_cross_entropy
    from ._optimize import Report, optimize
    from ._quantized import QuantizedLinear

__all__ = ["QuantizedLinear", "Report", "compile", "linear", "linear_cross_entropy", "optimize"]

# Each is imported on first use, so that the `tilegen` command does not wait for PyTorch.
_MODULES = {
    "QuantizedLinear": "._quantized",
    "Report": "._optimize",
    "compile": "._compile",
    "linear": "._linear",
    "linear_cross_entropy": "._loss",
    "optimize": "._optimize",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'tilegen' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(_MODULES[name], __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
