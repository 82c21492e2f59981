"""A loss with no logits in memory, and the training steps of two MLPs, beside torch.compile.

tilegen generate examples/pytorch/training.yaml --python -o out/training
make -j16 -C out/training
PYTHONPATH=out python3 examples/pytorch/training_step.py
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

import torch
import training as ops
from measuring import captured, distance, race
from torch import Tensor
from torch.nn import functional

Function = Callable[..., Tensor]


def row_losses(x: Tensor, weight: Tensor, labels: Tensor) -> Tensor:
    lse, hit = ops.logits(x, weight.t(), labels.int())
    return lse - hit


def pytorch_row_losses(x: Tensor, weight: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(functional.linear(x, weight).float(), labels, reduction="none")


# Autograd needs nothing more than these two.
def gpt2_mlp(x: Tensor, up: Tensor, up_bias: Tensor, down: Tensor, down_bias: Tensor) -> Tensor:
    return ops.down(ops.up(x, up.t(), up_bias), down.t(), down_bias)


def llama_mlp(x: Tensor, gate: Tensor, up: Tensor, down: Tensor) -> Tensor:
    return ops.plain(ops.gate_up(x, gate.t(), up.t()), down.t())


# Calling the derived operations by hand saves a pass over the hidden layer: the product that gives
# its gradient also takes that through the activation.
class FusedGpt2Mlp(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, up: Tensor, up_bias: Tensor, down: Tensor, down_bias: Tensor
    ) -> Tensor:
        hidden, slope = ops.up_forward(x, up.t(), up_bias)
        ctx.save_for_backward(x, up, down, hidden, slope)
        return ops.down(hidden, down.t(), down_bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, ...]:
        x, up, down, hidden, slope = ctx.saved_tensors
        grad_y = gradients[0].contiguous()
        grad_acc, grad_up_bias = ops.up_grad_acc(grad_y, down, slope)
        return (
            ops.up_grad_a(grad_acc, up),
            ops.up_grad_b(x.t(), grad_acc).t(),
            grad_up_bias,
            ops.down_grad_b(hidden.t(), grad_y).t(),
            ops.down_grad_acc(x[:, :0], up[:0], grad_y),  # an empty product, so grad_y's own sums
        )


class FusedLlamaMlp(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, gate: Tensor, up: Tensor, down: Tensor) -> Tensor:
        hidden, *slopes = ops.gate_up_forward(x, gate.t(), up.t())
        ctx.save_for_backward(x, gate, up, down, hidden, *slopes)
        return ops.plain(hidden, down.t())

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, ...]:
        x, gate, up, down, hidden, gate_slope, up_slope = ctx.saved_tensors
        grad_y = gradients[0].contiguous()
        grad_gate, grad_up = ops.gate_up_grad_acc(grad_y, down, gate_slope, up_slope)
        return (
            ops.gate_up_grad_a(grad_up, up, c=ops.gate_up_grad_a(grad_gate, gate)),
            ops.gate_up_grad_b(x.t(), grad_gate).t(),
            ops.gate_up_grad_b(x.t(), grad_up).t(),
            ops.plain_grad_b(hidden.t(), grad_y).t(),
        )


def pytorch_gpt2_mlp(
    x: Tensor, up: Tensor, up_bias: Tensor, down: Tensor, down_bias: Tensor
) -> Tensor:
    hidden = functional.gelu(functional.linear(x, up, up_bias), approximate="tanh")
    return functional.linear(hidden, down, down_bias)


def pytorch_llama_mlp(x: Tensor, gate: Tensor, up: Tensor, down: Tensor) -> Tensor:
    hidden = functional.silu(functional.linear(x, gate)) * functional.linear(x, up)
    return functional.linear(hidden, down)


def normal(*shape: int) -> Tensor:
    return torch.randn(shape, dtype=torch.bfloat16)


def weights(outputs: int, inputs: int) -> Tensor:
    return normal(outputs, inputs).div_(inputs**0.5)


def compare_losses(tokens: int, vocabulary: int, width: int) -> bool:
    given = normal(tokens, width), weights(vocabulary, width), torch.randint(vocabulary, (tokens,))
    functions = row_losses, torch.compile(pytorch_row_losses, dynamic=False)
    runs = [functools.partial(function, *given) for function in functions]
    torch.cuda.reset_peak_memory_stats()
    bytes_before = torch.cuda.memory_allocated()
    losses = runs[0]()
    share = (torch.cuda.max_memory_allocated() - bytes_before) / (2 * tokens * vocabulary)
    apart = distance(losses, runs[1]())
    ours, theirs = race([captured(run) for run in runs], calls=1)
    print(
        f"Losses of {tokens}x{vocabulary}x{width}: tilegen {ours:.0f} us, PyTorch {theirs:.0f} us, "
        f"ratio {theirs / ours:.3f}; {share:.1%} of the logits' memory; they differ by {apart:.1e}"
    )
    return apart < 2**-9


def step(mlp: Function, tensors: list[Tensor], grad_y: Tensor) -> tuple[Tensor, ...]:
    leaves = [x.detach().requires_grad_() for x in tensors]
    return torch.autograd.grad(mlp(*leaves), leaves, grad_y)


def compare_steps(
    name: str, tensors: list[Tensor], by_autograd: Function, fused: Function, pytorch: Function
) -> bool:
    grad_y = torch.randn_like(tensors[0])
    exact = step(pytorch, [x.double() for x in tensors], grad_y.double())
    mlps = {
        "torch.compile": torch.compile(pytorch, dynamic=False),
        "by autograd": by_autograd,
        "fused by hand": fused,
    }
    runs = [functools.partial(step, mlp, tensors, grad_y) for mlp in mlps.values()]
    errors = [list(map(distance, run(), exact)) for run in runs]
    times = race([captured(run) for run in runs], calls=1)
    print(f"{name}, forward and backward on {len(grad_y)} tokens, and each gradient's error:")
    for label, microseconds, own in zip(mlps, times, errors, strict=True):
        listed = " ".join(f"{error:.2e}" for error in own)
        print(f"  {label:14} {microseconds:6.0f} us, ratio {times[0] / microseconds:.3f}; {listed}")
    return max(map(max, errors)) < 2**-7


def main() -> int:
    torch.manual_seed(0)
    torch.set_default_device("cuda")
    print(torch.cuda.get_device_name())
    gpt2 = [normal(16384, 768), weights(3072, 768), normal(3072), weights(768, 3072), normal(768)]
    llama = [normal(4096, 4096), weights(14336, 4096), weights(14336, 4096), weights(4096, 14336)]
    checks = [
        compare_losses(8192, 50304, 768),
        compare_losses(8192, 151936, 2048),
        compare_steps("GPT-2's MLP", gpt2, gpt2_mlp, FusedGpt2Mlp.apply, pytorch_gpt2_mlp),
        compare_steps("Llama 3 8B's", llama, llama_mlp, FusedLlamaMlp.apply, pytorch_llama_mlp),
    ]
    print("The results match." if all(checks) else "The results are WRONG.")
    return 0 if all(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
