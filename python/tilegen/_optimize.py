"""Puts tilegen's kernels into a model."""

import re
from collections import Counter
from dataclasses import dataclass, field

import torch
from torch import nn
from torch.nn.utils import parametrize

from . import _recognize
from ._forwards import Recognized, replace_forward
from ._products import FLOAT_TYPES, is_base_tensor
from ._quantized import QuantizedLinear
from ._recognize import Experts, FeedForward


@dataclass
class Report:
    """By the modules' names: what the replaced ones are, and why other products were left."""

    replaced: dict[str, str] = field(default_factory=dict)
    left: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        lines = []
        for title, modules in ("Replaced", self.replaced), ("Left to PyTorch", self.left):
            alike = Counter((re.sub(r"\b\d+\b", "*", name), text) for name, text in modules.items())
            lines.append(f"{title}:" if modules else f"{title}: nothing")
            for (name, text), count in alike.items():
                lines.append(f"  {name or 'the model'}{f' ({count})' if count > 1 else ''}: {text}")
        return "\n".join(lines)


def _describe(recognized: Recognized) -> str:
    if isinstance(recognized, FeedForward):
        kind = "gated MLP" if recognized.second else "MLP" if recognized.down else "linear layer"
        return f"{kind} with {recognized.activation}"
    return (
        f"experts with {recognized.activation}"
        if isinstance(recognized, Experts)
        else "linear layer"
    )


def _objection(module: nn.Module) -> str | None:
    if "forward" in vars(module):
        return "something else has replaced its forward"
    if parametrize.is_parametrized(module):
        return "it is parametrized"
    for x in module.parameters(recurse=False):
        if not is_base_tensor(x):
            return f"it has a {type(x).__name__} for a parameter"
        if x.dtype not in FLOAT_TYPES:
            return f"it has a parameter of {x.dtype}"
    return None


def _recognized_in(module: nn.Module) -> Recognized | None:
    found: Recognized | None = vars(type(module)).get("tilegen_recognized")
    return found


def _is_layer(module: nn.Module) -> bool:
    return isinstance(_recognized_in(module), bool) or type(module) is QuantizedLinear


def _examine(module: nn.Module) -> Recognized | str | None:
    """What it is, or why it is left, or None if it has no product of its own."""
    own = [*module.parameters(recurse=False)]
    layers = {name for name, child in module.named_children() if _is_layer(child)}
    arguments = _recognize.parameter_count_of_forward(module)
    has_matrix = isinstance(module, nn.Linear) or any(
        not is_base_tensor(x) or x.dim() >= 2 for x in own
    )
    may_be_block = (
        layers and arguments == 1 and not own and type(module).forward is not nn.Module.forward
    )
    if isinstance(module, nn.Embedding | nn.EmbeddingBag) or not (has_matrix or may_be_block):
        return None
    if objection := _objection(module):
        return objection
    if may_be_block:
        block = _recognize.find_feed_forward(module, layers)
        unfused = "it is no MLP with a known activation, so its layers are replaced one by one"
        return block or (unfused if len(layers) > 1 else None)
    if arguments == 3 and all(x.dim() == 3 for x in own):
        return _recognize.find_experts(module) or "it is no layer of experts of a known kind"
    is_transposed = _recognize.find_linear(module)
    return "it computes no plain linear layer" if is_transposed is None else is_transposed


def optimize(model: nn.Module) -> Report:
    """Replaces the forward of each linear layer, MLP and layer of experts, in place.

    It compiles nothing, and the model may be on any device. A call that no kernel serves still
    goes to PyTorch.
    """
    report = Report()
    modules = [*model.named_modules()]
    found: dict[str, Recognized | str | None] = {}
    for name, module in reversed(modules):  # children first
        found[name] = _recognized_in(module)
        if found[name] is None:
            with torch.inference_mode(False):  # since probes are differentiated
                own = found[name] = _examine(module)
            if own is not None and not isinstance(own, str):
                replace_forward(module, own)
    for name, _ in modules:
        own = found[name]
        if isinstance(own, str):
            report.left[name] = own
        elif own is not None:
            report.replaced[name] = _describe(own)
    return report
