"""Loads a folder with a quantized language model, and continues a prompt.

pip install . transformers
python3 examples/pytorch/quantized_model.py FOLDER "The capital of France is"
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import tilegen
import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

Tensors = dict[str, Tensor]


def build_without_weights(config: Any, dtype: torch.dtype) -> Any:
    """Its buffers keep their values, which no checkpoint has."""

    def to_meta(module: nn.Module, name: str, x: nn.Parameter) -> Any:
        return x if x.is_meta else nn.Parameter(x.to("meta"))

    with nn.modules.module.register_module_parameter_registration_hook(to_meta):
        return transformers.AutoModelForCausalLM.from_config(config, dtype=dtype)


def take_layer(tensors: Tensors, name: str) -> Tensors:
    """Removes a layer's tensors and returns them, if it is quantized."""
    own = {key: x for key, x in tensors.items() if key.rpartition(".")[0] == name}
    if {key.rpartition(".")[2] for key in own} <= {"weight", "bias"}:
        return {}
    return {key.rpartition(".")[2]: tensors.pop(key) for key in own}


def load(folder: Path, device: str = "cuda") -> Any:
    config = transformers.AutoConfig.from_pretrained(folder, local_files_only=True)
    scheme = vars(config).pop("quantization_config", None)
    if scheme is None:
        raise ValueError("its config.json has no quantization_config")
    dtype = torch.float16 if config.dtype is torch.float16 else torch.bfloat16
    tensors: Tensors = {}
    for path in sorted(folder.glob("*.safetensors")):
        tensors |= load_file(path)

    model = build_without_weights(config, dtype)
    for name, module in [*model.named_modules()]:
        if isinstance(module, nn.Linear) and (own := take_layer(tensors, name)):
            layer = tilegen.QuantizedLinear.from_checkpoint(own, scheme, dtype=dtype, device=device)
            model.set_submodule(name, layer)
    plain = {
        key: x.to(device, dtype if x.is_floating_point() else None) for key, x in tensors.items()
    }
    unknown = model.load_state_dict(plain, strict=False, assign=True).unexpected_keys
    if unknown:
        raise ValueError(f"it has {unknown[0]}, which belongs to no linear layer of the model")
    model.tie_weights()
    for name, x in model.named_parameters():
        if x.is_meta:
            raise ValueError(f"it lacks {name}")
    tilegen.optimize(model)
    return model.to(device).eval()


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description="Continues a prompt with a quantized model.")
    parser.add_argument("folder", type=Path, help="with config.json, a tokenizer and safetensors")
    parser.add_argument("prompt")
    parser.add_argument("--tokens", type=int, default=40, help="how many to add")
    options = parser.parse_args(arguments)
    try:
        model = load(options.folder)
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(options.folder)
    except (OSError, SafetensorError, ValueError) as fault:
        parser.exit(2, f"{options.folder}: {fault}\n")
    prompt = tokenizer(options.prompt, return_tensors="pt").to(model.device)
    tokens = model.generate(**prompt, max_new_tokens=options.tokens, do_sample=False)
    print(tokenizer.decode(tokens[0], skip_special_tokens=True))


if __name__ == "__main__":
    main(sys.argv[1:])
