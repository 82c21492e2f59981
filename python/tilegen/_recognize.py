"""Finds out what a module computes, by tracing it and running it on stand-ins. No name counts."""

import functools
import inspect
import itertools
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, fx, nn
from torch.nn import functional

from ._activations import ACTIVATIONS
from ._probes import Unswitched, agree, agree_as_functions, in_each_mode, probe, stand_in


@dataclass(frozen=True)
class FeedForward:
    """The children of an MLP, by their roles in _feed_forward.py."""

    activation: str
    first: str
    second: str | None
    down: str | None
    inner: tuple[str, ...]  # those that make the hidden layer, which are not called
    dropouts: tuple[str, ...]  # those that follow


@dataclass(frozen=True)
class Experts:
    """The names of its parameters, as _experts.py has them."""

    activation: str
    gate_up: str
    down: str
    inner: tuple[str, ...]  # its children, which are not called


def parameter_count_of_forward(module: nn.Module) -> int:
    return len(inspect.signature(type(module).forward).parameters) - 1


def find_linear(module: nn.Module) -> bool | None:
    """Whether its weight is inputs x outputs, as that of GPT-2's Conv1D is. None for no layer."""
    if type(module).forward is nn.Linear.forward:
        return False
    weight, bias = module._parameters.get("weight"), module._parameters.get("bias")
    has_more = module._modules or module._buffers or module._parameters.keys() - {"weight", "bias"}
    if weight is None or weight.dim() != 2 or has_more or parameter_count_of_forward(module) != 1:
        return None
    if getattr(module, "bias", None) is not bias:
        return None
    # Overlapping rows make a matrix of any size from little memory.
    rows, columns = weight.shape
    matrix = probe(2 * rows + columns).as_strided((rows, columns), (2, 1))
    parameters = [matrix] if bias is None else [matrix, probe(*bias.shape)]

    def computes(is_transposed: bool, training: bool) -> bool:
        def found(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
            twin = stand_in(module, training, {"weight": weight, "bias": bias})
            with Unswitched():
                return type(module).forward(twin, x.clone())

        def expected(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
            return functional.linear(x, weight.t() if is_transposed else weight, bias)

        sizes = 100.0 ** torch.arange(-1, 2, device="cpu")[:, None]
        x = probe(1, 3, rows if is_transposed else columns) * sizes
        x = x[None, :, :, None] if training else x  # a reshape may change nothing at one rank
        return agree_as_functions(found, expected, [x, *parameters], 1e-9)

    for is_transposed in False, True:
        if in_each_mode(lambda training, own=is_transposed: computes(own, training)):  # type: ignore[misc]
            return is_transposed
    return None


class _Tracer(fx.Tracer):
    def __init__(self) -> None:
        super().__init__()
        self._unswitched = Unswitched()

    def create_node(self, *arguments: Any, **options: Any) -> fx.Node:
        self._unswitched.check()
        return super().create_node(*arguments, **options)

    def is_leaf_module(self, m: nn.Module, module_qualified_name: str) -> bool:
        return True


def _is_dropout(module: nn.Module) -> bool:
    return type(module) is nn.Dropout


def _evaluate(module: nn.Module, nodes: list[fx.Node], values: dict[fx.Node, Any]) -> Any:
    """The last node's value. A dropout counts as absent, and a call checks that it is."""
    for node in nodes:
        arguments, options = fx.node.map_arg((node.args, node.kwargs), values.__getitem__)
        if node.op == "call_module":
            child = module._modules[str(node.target)]
            assert child is not None
            values[node] = (
                arguments[0] if _is_dropout(child) else child.forward(*arguments, **options)
            )
        elif node.op == "call_method":
            values[node] = getattr(arguments[0], str(node.target))(*arguments[1:], **options)
        else:
            assert callable(node.target)
            values[node] = node.target(*arguments, **options)
    return values[nodes[-1]]


def _hidden(activation: str, order: tuple[int, ...], *products: Tensor) -> Tensor:
    activated = ACTIVATIONS[activation].function(products[order[0]])
    return activated * products[order[1]] if order[1:] else activated


def _find_activation(module: nn.Module, layers: list[fx.Node], nodes: list[fx.Node]) -> Any:
    """Returns its name, and the layers by their roles. The probes reach past any usual clamp."""
    sizes = 10.0 ** torch.arange(-2, 6, device="cpu")[:, None]
    probes = [*(probe(len(layers), 8, 64) * sizes)]

    def found(*given: Tensor) -> Any:
        values = {layer: x.clone() for layer, x in zip(layers, given, strict=True)}
        with Unswitched():
            return _evaluate(module, nodes, values)

    # It must work element by element, and so take any shape.
    result = found(*probes)
    for shape in (512,), (2, 4, 64), (1, 8, 1, 64), (8, 64, 1):
        reshaped = found(*(x.view(shape) for x in probes))
        if reshaped.shape != shape or not agree(reshaped.reshape(8, 64), result, 1e-9):
            return None
    for name, order in itertools.product(ACTIVATIONS, itertools.permutations(range(len(layers)))):
        if agree_as_functions(found, functools.partial(_hidden, name, order), probes, 1e-7):
            return name, [str(layers[i].target) for i in order]
    return None


def _match_graph(module: nn.Module, graph: fx.Graph, linears: set[str]) -> FeedForward | None:
    x, *nodes, output = graph.nodes
    children: dict[Any, Any] = module._modules

    def calls(node: fx.Node, names: set[str], argument: fx.Node) -> bool:
        return (
            node.op == "call_module"
            and node.target in names
            and node.args == (argument,)
            and not node.kwargs
        )

    if output.args != (nodes[-1],) or any(not node.users for node in nodes):
        return None
    dropouts: list[str] = []
    all_dropouts = {name for name, child in children.items() if _is_dropout(child)}
    while calls(nodes[-1], all_dropouts, nodes[-2]):
        dropouts.insert(0, nodes.pop().target)
    down = nodes.pop().target if calls(nodes[-1], linears, nodes[-2]) else None
    layers = [node for node in nodes if calls(node, linears, x)]
    nodes = [node for node in nodes if node not in layers]
    inner = {node.target: children[node.target] for node in nodes if node.op == "call_module"}
    has_state = any(child._modules or child.state_dict() for child in inner.values())
    if has_state or len(layers) not in (1, 2) or set(x.users) != set(layers):
        return None
    activation, (first, *second) = _find_activation(module, layers, nodes)
    return FeedForward(
        activation, first, second[0] if second else None, down, tuple(inner), tuple(dropouts)
    )


def find_feed_forward(module: nn.Module, linears: set[str]) -> FeedForward | None:
    """`linears` names its children that are linear layers."""

    def find(training: bool) -> FeedForward | None:
        twin = stand_in(module, training, {})
        twin._modules = {
            name: child if child is None or name in linears else stand_in(child, training, {})
            for name, child in module._modules.items()
        }
        before = dict(vars(twin))
        graph = _Tracer().trace(twin)
        stores = any(name not in before or before[name] is not x for name, x in vars(twin).items())
        return None if stores else _match_graph(twin, graph, linears)

    found: FeedForward | None = in_each_mode(find)
    return found


def _experts_in_pytorch(activation: str, *tensors: Tensor) -> Tensor:
    x, chosen, weights, gate_up, down = tensors
    gate, up = (gate_up[chosen] @ x[:, None, :, None]).chunk(2, dim=2)
    hidden = ACTIVATIONS[activation].function(gate) * up
    return ((down[chosen] @ hidden)[..., 0] * weights[..., None]).sum(1)


def find_experts(module: nn.Module) -> Experts | None:
    """It must take the tokens, each one's choice of experts, and their weights."""
    parameters = dict(module.named_parameters())
    if (
        len(parameters) != 2
        or parameters.keys() != module._parameters.keys()
        or [*module.buffers()]
    ):
        return None
    (down, narrow), (gate_up, wide) = sorted(parameters.items(), key=lambda item: item[1].numel())
    count, width, hidden = narrow.shape
    if wide.shape != (count, 2 * hidden, width):
        return None
    shapes = (8, 32), (8, 2), (count, 32, 32), (count, 32, 16)
    x, weights, *matrices = (probe(*shape, dtype=torch.float32) for shape in shapes)
    x *= 10.0 ** torch.tensor([-1, -1, -0.5, 0, 0, 1, 2, 3], device="cpu")[:, None]
    chosen = probe(8, count).topk(min(2, count)).indices
    given = x, chosen, weights[:, :count]

    def find(training: bool) -> str | None:
        twin = stand_in(module, training, dict(zip((gate_up, down), matrices, strict=True)))
        found = type(module).forward(twin, *(own.clone() for own in given))
        fits = (
            own
            for own in ACTIVATIONS
            if agree(found, _experts_in_pytorch(own, *given, *matrices), 2e-5)
        )
        return next(fits, None)

    activation = in_each_mode(find, serves_training=False)
    inner = tuple(name for name, _ in module.named_children())
    return Experts(activation, gate_up, down, inner) if activation else None
