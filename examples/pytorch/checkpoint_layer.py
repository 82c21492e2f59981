"""Multiplies by one layer of a GPTQ checkpoint, straight from its safetensors file.

tilegen generate examples/pytorch/quantized.yaml --python -o out/quantized
make -j8 -C out/quantized
PYTHONPATH=out python3 examples/pytorch/checkpoint_layer.py FILE model.layers.0.mlp.down_proj
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass

import quantized
import torch
from measuring import distance
from safetensors import SafetensorError, safe_open
from torch import Tensor

BITS, GROUP = 4, 128  # as in quantized.yaml


@dataclass(frozen=True)
class Layer:
    """Its tensors, as the checkpoint names and stores them."""

    qweight: Tensor
    scales: Tensor
    qzeros: Tensor
    g_idx: Tensor


def read_layer(path: str, name: str, device: str) -> Layer:
    with safe_open(path, framework="pt", device=device) as file:
        parts = ("qweight", "scales", "qzeros", "g_idx")
        return Layer(*(file.get_tensor(f"{name}.{part}") for part in parts))


def pack(layer: Layer) -> Callable[[Tensor], Tensor]:
    """Returns the layer as a function, which needs none of the checkpoint's tensors."""
    n, k = layer.qweight.shape[1], len(layer.g_idx)
    stored = layer.qweight, layer.scales, layer.qzeros
    in_order = torch.arange(k, dtype=torch.int32, device=layer.g_idx.device) // GROUP
    if torch.equal(layer.g_idx, in_order):
        packed = quantized.linear_pack(n, k, *stored)
        return lambda x: quantized.linear(x, packed)
    packed = quantized.reordered_pack(n, k, *stored, layer.g_idx)
    return lambda x: quantized.reordered(x, packed)


def unpack_words(words: Tensor) -> Tensor:
    shifts = torch.arange(0, 32, BITS, device=words.device)
    return (words[..., None] >> shifts).bitwise_and((1 << BITS) - 1).flatten(-2)


def dequantize(layer: Layer) -> Tensor:
    """The k x n weights that the checkpoint means, in plain PyTorch."""
    codes, zeros = unpack_words(layer.qweight.t()).t(), unpack_words(layer.qzeros) + 1
    return (codes - zeros[layer.g_idx]) * layer.scales[layer.g_idx].float()


def main(arguments: list[str], device: str = "cuda") -> int:
    parser = argparse.ArgumentParser(description="Multiplies by one layer of a GPTQ checkpoint.")
    parser.add_argument("file", help="a safetensors file")
    parser.add_argument("layer", help="the name of its tensors, without `.qweight`")
    options = parser.parse_args(arguments)
    try:
        layer = read_layer(options.file, options.layer, device)
        multiply = pack(layer)
    except (OSError, SafetensorError, TypeError, ValueError) as fault:
        parser.exit(2, f"{options.file}: {fault}\n")

    weights = dequantize(layer)
    x = torch.randn(16, len(weights), dtype=torch.float16, device=device)
    error = distance(multiply(x), x.float() @ weights)
    print(f"{len(weights)} inputs, {weights.shape[1]} outputs: {error:.1e} from PyTorch's f32")
    return 0 if error < 2**-10 else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
