"""Finds the libraries of NVIDIA's wheels, which PyTorch brings."""

import sys
from pathlib import Path


def find_libraries(pattern: str) -> list[Path]:
    return [
        path for root in sys.path for path in sorted(Path(root).glob(f"nvidia/*/lib/{pattern}"))
    ]
