"""A layer of gated experts in two products. Nothing in it waits for the device."""

import functools
import json

import torch
from torch import Tensor

from ._activations import ACTIVATIONS
from ._products import FLOAT_TYPES, in_graph, product


@functools.cache
def _gate_up_keys(activation: str) -> str:
    epilogue = ACTIVATIONS[activation].value.format("acc") + " * acc2"
    return json.dumps({"groups": "m", "gather": True, "epilogue": epilogue})


@functools.cache
def _down_keys(weight_type: str) -> str:
    inputs = {
        "weight": {"per": "row", "type": weight_type},
        "expert": {"per": "row", "type": "s32"},
        "experts": {"per": "scalar", "type": "s32"},
    }
    # Where experts are spread over devices, an index past the last stands for another device's.
    epilogue = "where(expert < experts, acc * weight, 0)"
    return json.dumps({"groups": "m", "scatter": True, "inputs": inputs, "epilogue": epilogue})


@in_graph
def experts(
    activation: str, x: Tensor, chosen: Tensor, weights: Tensor, gate_up: Tensor, down: Tensor
) -> Tensor:
    """`chosen` and `weights` are tokens x choices. The matrices are experts x outputs x inputs."""
    (tokens, choices), count = chosen.shape, len(down)
    expert, order = chosen.flatten().int().sort(stable=True)
    following = torch.arange(1, count + 1, dtype=torch.int32, device=x.device)
    ends = torch.searchsorted(expert, following, out_int32=True)
    ends[-1:].fill_(tokens * choices)  # so that every row is written
    rows = order.int()
    gate, up = gate_up.mT.chunk(2, dim=2)
    hidden = product(_gate_up_keys(activation), x, gate, up, ends, rows // choices)
    keys = _down_keys(FLOAT_TYPES[weights.dtype])
    parts: Tensor = product(
        keys, hidden, down.mT, ends, rows, weights.take(order), expert, count, None
    )
    return parts.view(tokens, choices, parts.shape[-1]).sum(1)
