"""Replaces the MLP of a Llama 3 8B block with tilegen's kernels, and compares it with PyTorch's.

tilegen generate examples/pytorch/mlp.yaml --python -o out/mlp
make -j8 -C out/mlp
PYTHONPATH=out python3 examples/pytorch/block.py
"""

import sys
from collections.abc import Callable

import mlp
import torch
from measuring import captured, distance, race
from torch import Tensor, nn

MODEL, HIDDEN, HEADS = 4096, 14336, 32


class Mlp(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gate = nn.Linear(MODEL, HIDDEN, bias=False)
        self.up = nn.Linear(MODEL, HIDDEN, bias=False)
        self.down = nn.Linear(HIDDEN, MODEL, bias=False)

    def forward(self, x: Tensor, residual: Tensor) -> Tensor:
        y: Tensor = self.down(nn.functional.silu(self.gate(x)) * self.up(x))
        return y + residual


class FusedMlp(nn.Module):
    """Uses another's weights where they are."""

    def __init__(self, original: Mlp) -> None:
        super().__init__()
        self.gate, self.up, self.down = original.gate, original.up, original.down

    def forward(self, x: Tensor, residual: Tensor) -> Tensor:
        hidden = mlp.gate_up(x, self.gate.weight.t(), self.up.weight.t())
        return mlp.down(hidden, self.down.weight.t(), residual)


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm, self.mlp_norm = nn.RMSNorm(MODEL), nn.RMSNorm(MODEL)
        self.attention = nn.MultiheadAttention(MODEL, HEADS, bias=False, batch_first=True)
        self.mlp: nn.Module = Mlp()

    def forward(self, x: Tensor) -> Tensor:
        y = self.attention_norm(x)
        x = x + self.attention(y, y, y, need_weights=False)[0]
        result: Tensor = self.mlp(self.mlp_norm(x), x)
        return result


def repeated(module: Callable[..., Tensor], x: Tensor, calls: int) -> Callable[[], None]:
    def run() -> None:
        for _ in range(calls):
            module(x, x)

    run()  # compiles and loads
    return run


def main() -> int:
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    block = Block().to("cuda", torch.bfloat16)
    original = block.mlp
    assert isinstance(original, Mlp)
    fused = FusedMlp(original)
    in_f32 = Mlp().to("cuda")
    in_f32.load_state_dict(original.state_dict())
    compiled = torch.compile(original, dynamic=False)

    print(torch.cuda.get_device_name())
    right = True
    for tokens, calls in (16, 100), (4096, 5):
        x = torch.randn(1, tokens, MODEL, device="cuda", dtype=torch.bfloat16)
        block.mlp = original
        expected = block(x)
        block.mlp = fused
        apart = distance(block(x), expected)
        exact = in_f32(x.float(), x.float())
        ours, theirs = distance(fused(x, x), exact), distance(original(x, x), exact)
        right = right and apart < 2**-8 and ours <= theirs
        print(f"{tokens} tokens: the blocks differ by {apart:.1e}")
        print(f"  error of the MLP against f32: tilegen {ours:.2e}, PyTorch {theirs:.2e}")

        runs = [repeated(module, x, calls) for module in (fused, compiled)]
        for how, racers in ("from Python", runs), ("in a CUDA graph", list(map(captured, runs))):
            ours, theirs = race(racers, calls)
            print(
                f"  {how}: tilegen {ours:.1f} us, torch.compile {theirs:.1f} us, "
                f"ratio {theirs / ours:.2f}"
            )
    print("The results match." if right else "The results are WRONG.")
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
