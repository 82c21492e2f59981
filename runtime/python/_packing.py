"""Packs narrow weights, from the tensors that a checkpoint has."""

from dataclasses import dataclass

import torch
from torch import Tensor

from . import _library
from ._layout import divide_up
from ._library import Library, Weights

_PACKED_ALIGN = 16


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
        along_n = divide_up(n, self.per_element[0])
        along_k = divide_up(divide_up(k, self.k_step), self.per_element[1])
        return (along_n, along_k) if self.k_major else (along_k, along_n)


@dataclass(frozen=True)
class Packed:
    """A layer's packed weights, or those of several layers of one size.

    `data` is for the library that packed it. It has a row of bytes for each of the layer's outputs,
    but an output's weights do not lie in its row. So split or join layers before packing them.
    """

    data: Tensor
    k: int


class Packer:
    def __init__(self, library: Library, name: str, kernel: str, stored: list[Stored]) -> None:
        self._library = library
        self._name = name
        self._kernel = kernel
        self._label = f"{library.name}.{name}_pack"
        self._stored = stored

    def row_bytes(self, n: int, k: int) -> int:
        """The length of the packed tensor's n rows. It keeps each layer of a batch aligned."""
        total = self._library.packed_bytes(self._name, Weights(n=n, k=k))
        return divide_up(total, _PACKED_ALIGN * max(n, 1)) * _PACKED_ALIGN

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
        if codes.device.type not in _library.DEVICE_TYPES:
            raise ValueError(f"{self._label}: codes is on {codes.device}, not on a CUDA device")
        for stored in self._stored:
            tensor = given[stored.name]
            if tensor.device != codes.device:
                raise ValueError(
                    f"{self._label}: {stored.name} is on {tensor.device}, "
                    f"and codes on {codes.device}"
                )
            self._check(stored, tensor, n, k, batch)

        library = self._library
        library.require(self._kernel)
        packed = codes.new_empty((*batch, n, self.row_bytes(n, k)), dtype=torch.uint8).zero_()
        index = codes.get_device()
        with torch.cuda.device(index):
            stream = torch.cuda.current_stream(index).cuda_stream
            for layer in [(i,) for i in range(batch[0])] if batch else [()]:
                dense = {name: tensor[layer].contiguous() for name, tensor in given.items()}
                weights = Weights(n=n, k=k, **{name: x.data_ptr() for name, x in dense.items()})
                if status := library.pack(self._name, weights, packed[layer].data_ptr(), stream):
                    raise RuntimeError(f"{self._label}: {library.describe_status(status)}")
        return Packed(packed, k)
