"""A linear layer whose weights stay as narrow as their checkpoint has them."""

import functools
import json
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from . import _compile, _products
from ._activations import ACTIVATIONS
from ._binding import refuse_tangents, wants_gradient
from ._products import FLOAT_TYPES, as_rows, in_graph, with_front_of
from ._schemes import Scheme, read_scheme

_FIRST_CAPABILITY_WITH_FP8 = 89
_HALF_TYPES = (torch.bfloat16, torch.float16)


def _operand_keys(scheme: Scheme, dtype: torch.dtype, device: int) -> str:
    a: dict[str, Any] = {"type": FLOAT_TYPES[dtype], "layout": "row"}
    has_fp8 = _compile.compute_capability(device) >= _FIRST_CAPABILITY_WITH_FP8
    if scheme.a_scale and has_fp8:
        a |= {"type": "e4m3", "from": a["type"], "scale": scheme.a_scale}
    return json.dumps({"a": a, "b": scheme.b, "d": {"type": FLOAT_TYPES[dtype], "layout": "row"}})


@functools.cache
def _module(device: int, operands: str, activation: str, terms: tuple[bool, ...]) -> Any:
    """`terms` says whether there is a factor and whether a bias, for each of one or two layers."""
    keys, inputs, sums = json.loads(operands), {}, []
    for suffix, has_factor, has_bias in zip(("", "2"), terms[::2], terms[1::2], strict=False):
        sums.append(
            f"acc{suffix}" + f" * factor{suffix}" * has_factor + f" + bias{suffix}" * has_bias
        )
        if has_factor:
            inputs[f"factor{suffix}"] = {"per": "column", "type": "f32"}
        if has_bias:
            inputs[f"bias{suffix}"] = {"per": "column", "type": keys["d"]["type"]}
    epilogue = ACTIVATIONS[activation].value.format(sums[0]) if activation else sums[0]
    keys["epilogue"] = epilogue + "".join(f" * ({second})" for second in sums[1:])
    return _products.compile_operation(device, keys | ({"inputs": inputs} if inputs else {}))


class _WithoutGradient(torch.autograd.Function):
    """Lets a model run outside no_grad, but not train as if its earlier layers had no effect."""

    @staticmethod
    def forward(ctx: Any, operator: Any, *arguments: Tensor) -> Any:
        return operator(*arguments)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        raise RuntimeError("tilegen.QuantizedLinear has no gradient")


@in_graph
def _multiply(operands: str, activation: str, k: int, x: Tensor, *tensors: Any) -> Tensor:
    """`tensors` has the codes, scales, factor and bias of each of one or two layers."""
    if x.dim() == 0 or x.shape[-1] != k:
        raise ValueError(
            f"tilegen.QuantizedLinear: the input has shape {tuple(x.shape)}, and k is {k}"
        )
    refuse_tangents("tilegen.QuantizedLinear", x)
    terms = [own for i, own in enumerate(tensors) if i % 4 >= 2]
    module = _module(
        x.get_device(), operands, activation, tuple([own is not None for own in terms])
    )
    rows = x if 1 < x.dim() < 4 else as_rows(x)
    given = [own for own in (rows, *tensors[::4], *tensors[1::4], *terms) if own is not None]
    operator = module._operations["product"].native
    y: Tensor = _WithoutGradient.apply(operator, *given) if wants_gradient(x) else operator(*given)
    return y if rows is x else with_front_of(x, y)


class QuantizedLinear(nn.Module):
    """Its state dict has the checkpoint's tensors, which it keeps in the host's memory."""

    dtype: torch.dtype
    codes: Tensor
    scales: Tensor | None
    factor: Tensor | None
    bias: Tensor | None

    def __init__(
        self,
        tensors: Mapping[str, Tensor],
        config: Mapping[str, Any],
        dtype: torch.dtype,
        device: torch.device,
    ) -> None:
        super().__init__()
        self._config = config
        self._load(tensors, dtype, device)

    @classmethod
    def from_checkpoint(
        cls,
        tensors: Mapping[str, Tensor],
        quantization_config: Any,
        *,
        dtype: torch.dtype | None = None,
        device: torch.device | str | int | None = None,
    ) -> "QuantizedLinear":
        """`tensors` are one layer's, by the last part of their names, such as `qweight` and `bias`.

        `quantization_config` is that of config.json, or an object with `to_dict`. The layer
        computes in `dtype`, bf16 or f16: by default the one that its tensors have, or else bf16.
        The default device is that of its tensors, or else the current CUDA device.
        """
        is_mapping = isinstance(quantization_config, Mapping)
        config = dict(quantization_config) if is_mapping else quantization_config.to_dict()
        dtypes = (x.dtype for x in tensors.values() if x.dtype in _HALF_TYPES)
        dtype = dtype or next(dtypes, torch.bfloat16)
        if dtype not in _HALF_TYPES:
            raise ValueError(f"tilegen.QuantizedLinear computes in bf16 or f16, and not in {dtype}")
        if device is None:
            device = next((x.device for x in tensors.values() if _products.is_on_gpu(x)), "cuda")
        return cls(tensors, config, dtype, torch.device(device))

    def _load(
        self, tensors: Mapping[str, Tensor], dtype: torch.dtype, device: torch.device
    ) -> None:
        scheme = read_scheme(self._config, tensors)
        stored = [tensors[name].detach().to(device).contiguous() for name in scheme.names]
        if not _products.is_on_gpu(stored[0]):
            raise ValueError(f"tilegen.QuantizedLinear needs a CUDA device, and not {device}")
        bias = tensors.get("bias")
        if bias is not None and bias.shape != (scheme.n,):
            raise ValueError(
                f"tilegen.QuantizedLinear: bias has shape {tuple(bias.shape)}, not ({scheme.n},)"
            )
        buffers: dict[str, Tensor | None] = dict.fromkeys(("codes", "scales", "factor", "bias"))
        if bias is not None:
            buffers["bias"] = bias.detach().to(device, dtype)
        if scheme.factor:
            name, power = scheme.factor
            factor = tensors[name].detach().to(device, torch.float32).flatten() ** power
            buffers["factor"] = factor.expand(scheme.n).contiguous()
        index = stored[0].get_device()
        operands = _operand_keys(scheme, dtype, index)
        if "format" in scheme.b:
            # The layout depends only on the keys of A and B, so it also serves other epilogues.
            module = _module(index, operands, "", (bool(scheme.factor), bias is not None))
            buffers["codes"] = module.product_pack(scheme.n, scheme.k, *stored).data
        else:
            buffers.update(zip(("codes", "scales"), (x.t() for x in stored), strict=False))

        self.out_features, self.in_features = scheme.n, scheme.k
        self.dtype, self._operands = dtype, operands
        # Two layers' orders differ, and gated kernels for plain weights have only small tiles.
        is_plain = "format" not in scheme.b and not scheme.a_scale
        self._stays_apart = bool(scheme.b.get("act_order")) or is_plain
        self._stored = {name: x.detach().cpu() for name, x in tensors.items()}
        for name, buffer in buffers.items():
            self.register_buffer(name, buffer, persistent=False)

    def joins(self, other: "QuantizedLinear") -> bool:
        """Whether one kernel is to multiply by both."""
        return self._operands == other._operands and not self._stays_apart

    def activated(self, x: Tensor, activation: str, other: "QuantizedLinear | None") -> Tensor:
        """That activation of this layer's result, or none for "", times the other's result."""
        tensors = [self.codes, self.scales, self.factor, self.bias]
        if other is not None:
            tensors += [other.codes, other.scales, other.factor, other.bias]
        given = self._operands, activation, self.in_features
        y: Tensor
        if x.dtype is self.dtype:
            y = _multiply(*given, x, *tensors)
        elif x.dtype is torch.bfloat16:
            raise TypeError(
                "tilegen.QuantizedLinear computes in f16, which cannot hold every bf16 input; "
                "call .to(torch.bfloat16) on it"
            )
        else:
            y = _multiply(*given, x.to(self.dtype), *tensors).to(x.dtype)
        return y

    def forward(self, input: Tensor) -> Tensor:
        return self.activated(input, "", None)

    def extra_repr(self) -> str:
        sizes = f"in_features={self.in_features}, out_features={self.out_features}"
        return f"{sizes}, bias={self.bias is not None}, weights={json.loads(self._operands)['b']}"

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Any:
        """`.to()` moves its tensors, but must not convert them. Another type packs them anew."""
        wanted = fn(self.codes.new_empty(0, dtype=self.dtype))
        if wanted.dtype in _HALF_TYPES and wanted.dtype is not self.dtype:
            device = (wanted if _products.is_on_gpu(wanted) else self.codes).device
            self._load(self._stored, wanted.dtype, device)
        return super()._apply(lambda x: x.to(fn(x.new_empty(0)).device), recurse)

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        destination.update({prefix + name: x for name, x in self._stored.items()})

    def _load_from_state_dict(
        self,
        state_dict: Any,
        prefix: str,
        local_metadata: Any,
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        given = {key[len(prefix) :]: x for key, x in state_dict.items() if key.startswith(prefix)}
        missing_keys += [prefix + name for name in self._stored if name not in given]
        unexpected_keys += [prefix + name for name in given if name not in self._stored]
        tensors = {name: given.get(name, x) for name, x in self._stored.items()}
        resized = [name for name, x in tensors.items() if x.shape != self._stored[name].shape]
        error_msgs += [f"size mismatch for {prefix}{name}" for name in resized]
        if given and not resized:
            self._load(
                {name: x.clone() for name, x in tensors.items()}, self.dtype, self.codes.device
            )
