"""What `optimize` puts in place of a module's forward.

The module gets a subclass of its class, with the same name. So it keeps its parameters, hooks and
attributes, and whatever finds modules by their class still finds it.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules import module as every_module

from ._binding import wants_gradient
from ._experts import experts
from ._feed_forward import feed_forward
from ._linear import plain_linear
from ._products import FLOAT_TYPES, is_base_tensor, serves
from ._quantized import QuantizedLinear
from ._recognize import Experts, FeedForward
from ._settings import Settings

# For a linear layer, whether its weight is inputs x outputs.
Recognized = bool | FeedForward | Experts


def _is_watched(module: nn.Module) -> bool:
    """Whether calling it would do more than its class's forward does."""
    return bool(
        module._forward_hooks
        or module._forward_pre_hooks
        or module._backward_hooks
        or module._backward_pre_hooks
        or "forward" in module.__dict__
    )


def _are_all_watched() -> bool:
    return bool(
        every_module._global_forward_hooks
        or every_module._global_forward_pre_hooks
        or every_module._global_backward_hooks
        or every_module._global_backward_pre_hooks
    )


def _weight_and_bias(layer: Any) -> tuple[Tensor, Tensor | None]:
    weight = layer.weight
    return weight.t() if type(layer).tilegen_recognized else weight, getattr(layer, "bias", None)


def _fits(x: Tensor, weight: Tensor, bias: Tensor | None) -> bool:
    """If not, the layer's own forward may still convert or move its parameters."""
    if not serves(x, weight, bias) or weight.is_cuda != x.is_cuda:
        return False
    has_one_type = x.dtype is weight.dtype and (bias is None or bias.dtype is x.dtype)
    return has_one_type or torch.is_autocast_enabled()


def _run_linear(module: nn.Module, recognized: bool, x: Tensor) -> Tensor | None:
    weight, bias = _weight_and_bias(module)
    return plain_linear(x, weight, bias) if _fits(x, weight, bias) else None


def _is_dense_layer(module: nn.Module) -> bool:
    """It may since have been wrapped, as for LoRA, or have got a subclass."""
    members = type(module).__dict__
    if not isinstance(members.get("tilegen_recognized"), bool):
        return False
    settings: Settings | None = members["tilegen_settings"]
    return settings is None or settings.hold_for(module)


def _run_fused(activation: str, x: Tensor, first: Any, second: Any, down: Any) -> Tensor | None:
    y: Tensor
    if type(first) is QuantizedLinear:
        if second is not None and not (type(second) is QuantizedLinear and first.joins(second)):
            return None
        y = first.activated(x, activation, second)
        return y if down is None else down(y)
    tensors: list[Any] = []
    for layer in first, second, down:
        if layer is not None and not _is_dense_layer(layer):
            return None
        weight, bias = (None, None) if layer is None else _weight_and_bias(layer)
        if weight is not None and not _fits(x, weight, bias):
            return None
        tensors += [weight, bias]
    y = feed_forward(activation, x, *tensors)
    return y


def _run_feed_forward(module: nn.Module, block: FeedForward, x: Tensor) -> Tensor | None:
    children: dict[Any, Any] = module._modules
    layers = [
        None if name is None else children[name] for name in (block.first, block.second, block.down)
    ]
    for name in block.inner:
        child = children[name]
        drops = isinstance(child, nn.Dropout) and child.training and child.p > 0
        if _is_watched(child) or drops:
            return None
    for layer in layers:
        if layer is not None and _is_watched(layer):
            return None
    y = None if _are_all_watched() else _run_fused(block.activation, x, *layers)
    for name in block.dropouts if y is not None else ():
        y = children[name](y)
    return y


def _run_experts(module: nn.Module, block: Experts, *given: Tensor) -> Tensor | None:
    x, chosen, weights = given
    gate_up, down = getattr(module, block.gate_up), getattr(module, block.down)
    is_served = (
        is_base_tensor(gate_up)
        and is_base_tensor(down)
        and serves(x, x, None)  # x must be what a weight must: a matrix of floats
        and x.dtype is gate_up.dtype is down.dtype
        and chosen.dim() == 2
        and weights.dtype in FLOAT_TYPES
        and not wants_gradient(x, weights, gate_up, down)
        and not torch.is_autocast_enabled()
    )
    children: dict[Any, Any] = module._modules
    for name in block.inner:
        is_served = is_served and not _is_watched(children[name])
    return experts(block.activation, x, chosen, weights, gate_up, down) if is_served else None


_RUNS: dict[type, tuple[Callable[..., Tensor | None], int]] = {
    bool: (_run_linear, 1),
    FeedForward: (_run_feed_forward, 1),
    Experts: (_run_experts, 3),
}


def _new(base: Any, recognized: Recognized, settings: Settings | None) -> nn.Module:
    return object.__new__(_subclass(base, recognized, settings))


@functools.cache
def _subclass(base: Any, recognized: Recognized, settings: Settings | None) -> type[nn.Module]:
    run, argument_count = _RUNS[type(recognized)]
    stock = base.forward

    @functools.wraps(stock, assigned=("__doc__",))
    def forward(self: nn.Module, *arguments: Any, **options: Any) -> Any:
        fits = len(arguments) == argument_count and not options
        fits = fits and (settings is None or settings.hold_for(self))
        result = run(self, recognized, *arguments) if fits else None
        return stock(self, *arguments, **options) if result is None else result

    def reduce(self: nn.Module, protocol: int) -> Any:
        """For pickle, which could not find the class by its name."""
        if type(self) is not made:
            return base.__reduce_ex__(self, protocol)
        return _new, (base, recognized, settings), self.__getstate__()

    members = {
        "__module__": base.__module__,
        "__reduce_ex__": reduce,
        "forward": forward,
        "tilegen_recognized": recognized,
        "tilegen_settings": settings,
    }
    made = type(base.__name__, (base,), members)
    return made


def replace_forward(module: nn.Module, recognized: Recognized) -> None:
    base: Any = type(module)
    inner = () if isinstance(recognized, bool) else recognized.inner
    settings = None if base.forward is nn.Linear.forward else Settings.of(module, inner)
    module.__class__ = _subclass(base, recognized, settings)
