"""Reads a checkpoint's `quantization_config`, and finds a layer's tensors by it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import torch
from torch import Tensor

from ._layout import divide_up
from ._products import FLOAT_TYPES

Config = Mapping[str, Any]
Tensors = Mapping[str, Tensor]

_WORD_BITS = 32
_A_SCALE = {"block": "1x128"}
_PLAIN_TYPES = {torch.float8_e4m3fn: "e4m3", torch.int8: "s8"}
_FOR_ACTIVATIONS = {"input_scale", "input_zero_point", "input_global_scale"}
_FOR_THE_KV_CACHE = {"k_scale", "v_scale", "kv_scale", "output_scale"}
_UNNEEDED = _FOR_ACTIVATIONS | _FOR_THE_KV_CACHE | {"bias", "weight_shape", "g_idx", "weight_g_idx"}


@dataclass(frozen=True)
class Scheme:
    """How one layer is stored."""

    b: dict[str, Any]  # its keys in a config
    n: int
    k: int
    names: list[str]  # of the tensors to pack or, without a `format`, of the codes and any scales
    # A scale for the whole tensor or for each output, and its power that multiplies the weights.
    factor: tuple[str, int] | None = None
    a_scale: dict[str, str] | None = None  # its keys, if each call is to quantize its input


def _refuse(key: str, value: object, served: str) -> NoReturn:
    raise ValueError(f"tilegen.QuantizedLinear cannot serve {key} {value!r}; it serves {served}")


def _choice(config: Config, key: str, choices: list[Any], default: Any = None) -> Any:
    value = config.get(key)
    value = default if value is None else getattr(value, "value", value)  # of an enum
    value = value.lower() if isinstance(value, str) else value
    if value not in choices:
        _refuse(key, value, ", ".join(map(repr, choices)))
    return value


def _tensor(tensors: Tensors, name: str, rank: int | None = None) -> Tensor:
    if name not in tensors:
        raise ValueError(f"tilegen.QuantizedLinear: no tensor is named {name}, only {[*tensors]}")
    if rank is not None and tensors[name].dim() != rank:
        shape = tuple(tensors[name].shape)
        raise ValueError(
            f"tilegen.QuantizedLinear: {name} has shape {shape}, not {rank} dimensions"
        )
    return tensors[name]


def _scale_type(tensors: Tensors, name: str, served: tuple[str, ...]) -> str:
    dtype = _tensor(tensors, name).dtype
    if FLOAT_TYPES.get(dtype) not in served:
        _refuse(f"a {name} of", dtype, ", ".join(served))
    return FLOAT_TYPES[dtype]


def _integers(config: Config, tensors: Tensors, bits_key: str, scales: str) -> dict[str, Any]:
    return {
        "bits": _choice(config, bits_key, [4, 8]),
        "group": _choice(config, "group_size", [32, 64, 128, -1], default=-1),
        "scale_type": _scale_type(tensors, scales, ("f16", "bf16", "f32")),
    }


def _is_reordered(tensors: Tensors, name: str, group: int) -> bool:
    """The tensor says so more reliably than the config does."""
    if name not in tensors or group < 0:
        return False
    order = _tensor(tensors, name, 1)
    in_order = torch.arange(len(order), device=order.device) // group
    if torch.equal(order.long(), in_order) or (order == -1).all():  # which means unset
        return False
    if not torch.equal(order.long().sort().values, in_order):
        raise ValueError(
            f"tilegen.QuantizedLinear: {name} does not give each group {group} members"
        )
    return True


def _gptq(config: Config, tensors: Tensors) -> Scheme:
    key = "checkpoint_format" if config.get("checkpoint_format") else "format"
    b = _integers(config, tensors, "bits", "scales")
    b["format"] = _choice(config, key, ["gptq", "gptq_v2"], default="gptq")
    if config.get("desc_act"):
        _tensor(tensors, "g_idx")
    b["act_order"] = _is_reordered(tensors, "g_idx", b["group"])
    words, n = _tensor(tensors, "qweight", 2).shape
    names = ["qweight", "scales", "qzeros"] + ["g_idx"] * b["act_order"]
    return Scheme(b, n, words * _WORD_BITS // b["bits"], names)


def _awq(config: Config, tensors: Tensors) -> Scheme:
    _choice(config, "version" if config.get("version") else "format", ["gemm"], default="gemm")
    _choice(config, "zero_point", [True], default=True)
    b = _integers(config, tensors, "bits", "scales")
    b["format"] = "awq"
    k, words = _tensor(tensors, "qweight", 2).shape
    return Scheme(b, words * _WORD_BITS // b["bits"], k, ["qweight", "scales", "qzeros"])


def _e2m1(tensors: Tensors, kind: str, names: list[str], factor: tuple[str, int] | None) -> Scheme:
    codes = _tensor(tensors, names[0])
    if codes.dim() != 3 or kind != "mxfp4":  # which may have a dimension for its groups
        _tensor(tensors, names[0], 2)
    return Scheme({"format": kind}, len(codes), 2 * codes.shape[1:].numel(), names, factor)


def _block_fp8(tensors: Tensors, scales: str, block: object, a_scale: Any) -> Scheme:
    if block not in ([128, 128], (128, 128)):
        _refuse("FP8 in blocks of", block, "[128, 128]")
    codes = _tensor(tensors, "weight", 2)
    if codes.dtype is not torch.float8_e4m3fn:
        _refuse("a weight of", codes.dtype, "torch.float8_e4m3fn")
    n, k = codes.shape
    blocks, shape = (divide_up(n, 128), divide_up(k, 128)), tuple(_tensor(tensors, scales).shape)
    if shape != blocks:
        raise ValueError(f"tilegen.QuantizedLinear: {scales} has shape {shape}, not {blocks}")
    scale = {"block": "128x128", "type": _scale_type(tensors, scales, ("bf16", "f32"))}
    b = {"type": "e4m3", "layout": "col", "scale": scale}
    return Scheme(b, n, k, ["weight", scales], a_scale=a_scale)


def _plain(tensors: Tensors) -> Scheme:
    codes = _tensor(tensors, "weight", 2)
    if codes.dtype not in _PLAIN_TYPES:
        _refuse("a weight of", codes.dtype, ", ".join(map(str, _PLAIN_TYPES)))
    n, k = codes.shape
    b = {"type": _PLAIN_TYPES[codes.dtype], "layout": "col"}
    return Scheme(b, n, k, ["weight"], ("weight_scale", 1))


def _fp8(config: Config, tensors: Tensors) -> Scheme:
    if config.get("weight_block_size") is None:
        return _plain(tensors)
    _choice(config, "activation_scheme", ["dynamic"], default="dynamic")
    rounds = _choice(config, "scale_fmt", ["float", "ue8m0"], default="float") == "ue8m0"
    a_scale = _A_SCALE | ({"round": "power_of_two"} if rounds else {})
    return _block_fp8(tensors, "weight_scale_inv", config["weight_block_size"], a_scale)


def _pack_quantized(weights: Config, tensors: Tensors) -> Scheme:
    _choice(weights, "type", ["int"], default="int")
    _choice(weights, "strategy", ["group", "channel"], default="group")
    b = _integers(weights, tensors, "num_bits", "weight_scale")
    b["format"] = "pack_quantized"
    b["symmetric"] = _choice(weights, "symmetric", [True, False], default=True)
    if weights.get("actorder") in ("group", "dynamic", True):
        _tensor(tensors, "weight_g_idx")
    b["act_order"] = _is_reordered(tensors, "weight_g_idx", b["group"])
    n, k = _tensor(tensors, "weight_shape", 1).tolist()
    names = ["weight_packed", "weight_scale"] + ["weight_zero_point"] * (not b["symmetric"])
    return Scheme(b, n, k, names + ["weight_g_idx"] * b["act_order"])


def _compressed_tensors(config: Config, tensors: Tensors) -> Scheme:
    for key in "transform_config", "sparsity_config":
        if config.get(key) and config[key].get("format") != "dense":
            raise ValueError(f"tilegen.QuantizedLinear cannot serve a checkpoint with a {key}")
    unpacked = ["float-quantized", "int-quantized", "naive-quantized"]
    packed = ["pack-quantized", "nvfp4-pack-quantized", "mxfp4-pack-quantized"]
    kind = _choice(config, "format", packed + unpacked)
    groups = [own.get("weights") for own in (config.get("config_groups") or {}).values()]
    if not groups or not groups[0] or any(own != groups[0] for own in groups):
        _refuse("config_groups", [*(config.get("config_groups") or {})], "one kind of weights")
    if kind == "pack-quantized":
        return _pack_quantized(groups[0], tensors)
    if kind in unpacked:
        if _choice(groups[0], "strategy", ["tensor", "channel", "block"]) != "block":
            _choice(groups[0], "symmetric", [True], default=True)
            return _plain(tensors)
        quantizes_input = all(
            own.get("input_activations") for own in config["config_groups"].values()
        )
        a_scale = _A_SCALE if quantizes_input else None
        return _block_fp8(tensors, "weight_scale", groups[0].get("block_structure"), a_scale)
    factor = ("weight_global_scale", -1) if kind.startswith("nvfp4") else None
    return _e2m1(tensors, kind.partition("-")[0], ["weight_packed", "weight_scale"], factor)


def _mxfp4(config: Config, tensors: Tensors) -> Scheme:
    return _e2m1(tensors, "mxfp4", ["blocks", "scales"], None)


def _modelopt(config: Config, tensors: Tensors) -> Scheme:
    if _choice(config, "quant_algo", ["nvfp4", "fp8"]) == "fp8":
        return _plain(tensors)
    return _e2m1(tensors, "nvfp4", ["weight", "weight_scale"], ("weight_scale_2", 1))


_METHODS: dict[str, Callable[[Config, Tensors], Scheme]] = {
    "fp8": _fp8,
    "gptq": _gptq,
    "awq": _awq,
    "compressed-tensors": _compressed_tensors,
    "mxfp4": _mxfp4,
    "modelopt": _modelopt,
}


def read_scheme(config: Config, tensors: Tensors) -> Scheme:
    scheme = _METHODS[_choice(config, "quant_method", [*_METHODS])](config, tensors)
    needed = scheme.names + ([scheme.factor[0]] if scheme.factor else [])
    for name in needed:
        _tensor(tensors, name)
    if scheme.factor and (factor := tensors[scheme.factor[0]]).numel() != 1:
        if factor.shape not in ((scheme.n,), (scheme.n, 1)):
            _refuse(f"a {scheme.factor[0]} of shape", tuple(factor.shape), "one for each output")
    # To pass over one, such as a scale for the inputs' channels, would give wrong results.
    for name in sorted(tensors.keys() - {*needed} - _UNNEEDED):
        _refuse("a tensor named", name, ", ".join(needed))
    return scheme
