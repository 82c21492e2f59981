"""The models that optimized.py times: real widths, a few layers, random weights, bf16."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import tilegen
import torch
import transformers
from torch import Tensor, nn

LAYERS = 4
CACHE_TOKENS, CONTEXT_TOKENS = 512, 256
GROUP = 128  # of 4-bit weights

LLAMA_3_8B = {
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "vocab_size": 128256,
    "max_position_embeddings": 8192,
}
QWEN3_30B_A3B = {
    "hidden_size": 2048,
    "moe_intermediate_size": 768,
    "num_experts": 128,
    "num_experts_per_tok": 8,
    "norm_topk_prob": True,
    "num_attention_heads": 32,
    "num_key_value_heads": 4,
    "head_dim": 128,
    "vocab_size": 151936,
}

# Given a model, and what to call in its place, it returns one step of the work.
Work = Callable[[Any, Any], Callable[[], Tensor]]


def tokens(model: Any, *shape: int) -> Tensor:
    generator = torch.Generator().manual_seed(0)
    return torch.randint(model.config.vocab_size, shape, generator=generator).to(model.device)


def decoding(batch: int) -> Work:
    def prepare(model: Any, call: Any) -> Callable[[], Tensor]:
        cache: Any = transformers.StaticCache(model.config, max_cache_len=CACHE_TOKENS)
        with torch.no_grad():
            model(tokens(model, batch, CONTEXT_TOKENS), past_key_values=cache, logits_to_keep=1)
        lengths = [layer.cumulative_length for layer in cache.layers]
        token = tokens(model, batch, 1)

        @torch.no_grad()
        def step() -> Tensor:
            logits: Tensor = call(token, past_key_values=cache).logits
            torch._foreach_sub_(lengths, 1)  # so that every step decodes the same position
            return logits

        return step

    return prepare


def forward(*shape: int, **options: Any) -> Work:
    """The shape is that of tokens or, with four dimensions, of images."""

    def prepare(model: Any, call: Any) -> Callable[[], Tensor]:
        torch.manual_seed(0)
        is_image = len(shape) == 4
        given = (
            torch.randn(shape).to(model.device, model.dtype) if is_image else tokens(model, *shape)
        )
        return torch.no_grad()(lambda: call(given, **options)[0])

    return prepare


def training(*shape: int) -> Work:
    """Forward and backward, with no optimizer."""

    def prepare(model: Any, call: Any) -> Callable[[], Tensor]:
        model.loss_type = "ForCausalLM"  # or GPT-2 logs a warning, which ends the compiled graph
        given, parameters = tokens(model.train(), *shape), [*model.parameters()]

        def step() -> Tensor:
            loss = call(given, labels=given, use_cache=False).loss
            return torch.autograd.grad(loss, parameters)[1]

        return step

    return prepare


def with_4_bits(layer: nn.Linear) -> nn.Module:
    """It rounds the layer's own weights too, so that both give the same results."""
    groups = layer.weight.data.unflatten(1, (-1, GROUP))
    scales = groups.abs().amax(2, keepdim=True) / 7
    codes = (groups / scales).round().clamp(-8, 7)
    groups.copy_(codes * scales)
    shifts = torch.arange(0, 32, 4, dtype=torch.int32, device=codes.device)
    words = (codes.int() + 8).view(len(codes), -1, 8) << shifts
    tensors = {
        "weight_packed": words.sum(2, dtype=torch.int32),
        "weight_scale": scales[..., 0],
        "weight_shape": torch.tensor(layer.weight.shape),
    }
    config = {
        "quant_method": "compressed-tensors",
        "format": "pack-quantized",
        "config_groups": {"group_0": {"weights": {"num_bits": 4, "group_size": GROUP}}},
    }
    return tilegen.QuantizedLinear.from_checkpoint(tensors, config)


@dataclass(frozen=True)
class Model:
    kind: str
    sizes: dict[str, Any]
    works: dict[str, Work]
    layers: int = LAYERS
    is_quantized: bool = False

    def build_stock(self, device: str = "cuda") -> Any:
        config = transformers.AutoConfig.for_model(
            self.kind, num_hidden_layers=self.layers, **self.sizes
        )
        is_encoder = self.kind in ("bert", "vit")
        auto = transformers.AutoModel if is_encoder else transformers.AutoModelForCausalLM
        with torch.device(device):
            return auto.from_config(config, dtype=torch.bfloat16).eval()

    def build_ours(self, stock: Any) -> Any:
        """It shares the stock model's parameters."""
        model = copy.deepcopy(stock, {id(x): x for x in stock.parameters()})
        for name, layer in [*model.model.named_modules()] if self.is_quantized else []:
            if isinstance(layer, nn.Linear):
                model.model.set_submodule(name, with_4_bits(layer))
        tilegen.optimize(model)
        return model


_PROMPT = forward(1, 2048, logits_to_keep=1, use_cache=False)
_DECODER = {"decoding 1": decoding(1), "decoding 16": decoding(16), "2048 tokens": _PROMPT}
MODELS = {
    "llama": Model("llama", LLAMA_3_8B, _DECODER),
    "llama-training": Model("llama", LLAMA_3_8B, {"2048 tokens": training(1, 2048)}),
    "gpt2": Model("gpt2", {}, {"8x1024 tokens": forward(8, 1024, use_cache=False)}),
    "gpt2-training": Model("gpt2", {}, {"8x1024 tokens": training(8, 1024)}),
    "bert": Model("bert", {}, {"32x512 tokens": forward(32, 512)}),
    "vit": Model("vit", {}, {"64 images": forward(64, 3, 224, 224)}),
    "qwen3-moe": Model("qwen3_moe", QWEN3_30B_A3B, _DECODER),
    "llama-4-bit": Model("llama", LLAMA_3_8B, {"decoding 1": decoding(1)}, 32, is_quantized=True),
}
