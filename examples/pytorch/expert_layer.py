"""Qwen3-30B-A3B's layer of experts on tilegen's kernels, beside one on torch._grouped_mm.

tilegen generate examples/pytorch/experts.yaml --python -o out/experts
make -j8 -C out/experts
PYTHONPATH=out python3 examples/pytorch/expert_layer.py
"""

import functools
import sys

import experts
import torch
from measuring import captured, distance, race
from torch import Tensor, nn

MODEL, HIDDEN, EXPERTS, TOP = 2048, 768, 128, 8


def sort_by_expert(chosen: Tensor, expert_count: int) -> tuple[Tensor, Tensor]:
    """Returns the order of the (token, choice) pairs by expert, and where each expert's end.

    Nothing here waits for the device, so a CUDA graph can replay it with another routing.
    """
    sorted_experts, order = chosen.flatten().sort(stable=True)
    every_expert = torch.arange(expert_count, device=chosen.device)
    return order.int(), torch.searchsorted(sorted_experts, every_expert, right=True, out_int32=True)


def layer(x: Tensor, chosen: Tensor, weights: Tensor, gate_up: Tensor, down: Tensor) -> Tensor:
    """`chosen` and `weights` are tokens x top. The matrices are experts x outputs x inputs."""
    tokens, top = chosen.shape
    order, ends = sort_by_expert(chosen, len(down))
    gate, up = gate_up.chunk(2, dim=1)
    hidden = experts.gate_up(x, gate.mT, up.mT, ends, a_rows=order // top)
    parts = experts.down(hidden, down.mT, ends, d_rows=order, weight=weights.flatten()[order])
    return parts.view(tokens, top, -1).sum(1)


def pytorch_layer(
    x: Tensor, chosen: Tensor, weights: Tensor, gate_up: Tensor, down: Tensor
) -> Tensor:
    tokens, top = chosen.shape
    order, ends = sort_by_expert(chosen, len(down))
    gate, up = torch._grouped_mm(x[order // top], gate_up.mT, offs=ends).chunk(2, dim=1)
    rows = torch._grouped_mm(nn.functional.silu(gate) * up, down.mT, offs=ends)
    parts = torch.empty_like(rows).index_copy_(0, order.long(), rows).view(tokens, top, -1)
    return (parts * weights[..., None]).sum(1).to(x.dtype)


def main() -> int:
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    torch.set_default_device("cuda")
    gate_up = torch.randn(EXPERTS, 2 * HIDDEN, MODEL, dtype=torch.bfloat16) / MODEL**0.5
    down = torch.randn(EXPERTS, MODEL, HIDDEN, dtype=torch.bfloat16) / HIDDEN**0.5
    popularity = (0.5 * torch.randn(EXPERTS)).exp()
    layers = [torch.compile(own, dynamic=False) for own in (layer, pytorch_layer)]

    print(torch.cuda.get_device_name())
    right = True
    for tokens in 16, 4096:
        x = torch.randn(tokens, MODEL, dtype=torch.bfloat16)
        chosen = torch.multinomial(popularity.expand(tokens, -1), TOP)
        weights = torch.randn(tokens, TOP).softmax(1)
        runs = [functools.partial(own, x, chosen, weights, gate_up, down) for own in layers]
        apart = distance(runs[0](), runs[1]())
        right = right and apart < 2**-6
        ours, theirs = race([captured(run) for run in runs], calls=1)
        print(
            f"{tokens} tokens: the layers differ by {apart:.1e}; in a CUDA graph, "
            f"tilegen {ours:.1f} us, PyTorch {theirs:.1f} us, ratio {theirs / ours:.2f}"
        )
    print("The results match." if right else "The results are WRONG.")
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
