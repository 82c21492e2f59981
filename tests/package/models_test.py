"""tilegen.optimize on the models of `transformers`, and the example that loads a checkpoint."""

import copy
import json
import os
import tempfile
import unittest
from pathlib import Path

import tilegen
import torch
from measuring import distance
from package_support import BACKEND, Operators, PackageTest, autocast
from quantized_test import gptq
from support import DEVICE, HAS_GPU, needs_gpu

try:
    import peft
    import transformers
    from safetensors.torch import save_file
except ImportError:
    raise unittest.SkipTest("it needs transformers and peft") from None

SIZES = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
DECODER = SIZES | {"vocab_size": 48, "num_key_value_heads": 2, "initializer_range": 0.2}
EXPERTS = DECODER | {"num_experts_per_tok": 2}
MODELS = {
    "llama": (DECODER, "gated MLP with silu"),
    "mistral": (DECODER, "gated MLP with silu"),
    "qwen2": (DECODER | {"tie_word_embeddings": True}, "gated MLP with silu"),
    "qwen3": (DECODER | {"head_dim": 16}, "gated MLP with silu"),
    "qwen3_moe": (EXPERTS | {"num_experts": 4, "moe_intermediate_size": 16}, "experts with silu"),
    "mixtral": (EXPERTS | {"num_local_experts": 4}, "experts with silu"),
    "gpt2": (
        SIZES | {"vocab_size": 48, "bos_token_id": 0, "eos_token_id": 0},
        "MLP with gelu_tanh",
    ),
    "bert": (SIZES | {"vocab_size": 48}, "linear layer with gelu"),
    "vit": (SIZES | {"image_size": 8, "patch_size": 4}, "MLP with gelu"),
}


def build(name, dtype=torch.bfloat16, **changes):
    config = transformers.AutoConfig.for_model(name, **MODELS[name][0] | changes)
    kind = transformers.AutoModel if name in ("bert", "vit") else transformers.AutoModelForCausalLM
    return kind.from_config(config).to(DEVICE, dtype).eval()


def run(model):
    generator = torch.Generator().manual_seed(0)
    if model.config.model_type == "vit":
        return model(torch.randn(2, 3, 8, 8, generator=generator).to(DEVICE, model.dtype))[0]
    return model(torch.randint(1, 48, (2, 5), generator=generator).to(DEVICE))[0]


def gradients(model):
    y = run(model).float()
    variables = [x for x in model.parameters() if x.requires_grad]
    found = torch.autograd.grad(y.sin().sum(), variables, materialize_grads=True)
    return torch.cat([x.flatten() for x in found])


class Models(PackageTest):
    def test_each_family_gives_what_it_gave(self):
        for name, (_, block) in MODELS.items():
            with self.subTest(name):
                model = build(name, torch.float32)
                stock = copy.deepcopy(model)
                self.assertIn(block, tilegen.optimize(model).replaced.values())
                with torch.no_grad():
                    self.assert_near(run(model), run(stock), 1e-5)
                    with Operators() as count:
                        run(model)
                self.assertLessEqual(count.theirs, 2)  # a router, and the rotary angles
                self.assert_near(gradients(model), gradients(stock), 1e-4)

    def test_they_compile_whole(self):
        for name in "llama", "qwen3_moe", "gpt2":
            with self.subTest(name), torch.no_grad():
                model = build(name, torch.float32)
                tilegen.optimize(model)
                self.assert_near(
                    run(torch.compile(model, fullgraph=True, backend=BACKEND)), run(model), 1e-4
                )

    def test_another_devices_experts_add_nothing(self):
        layer = build("qwen3_moe").model.layers[0].mlp.experts
        tilegen.optimize(layer)
        x, weights = (torch.ones(2, size, dtype=torch.bfloat16, device=DEVICE) for size in (32, 2))
        with torch.no_grad():
            y = layer(x, torch.tensor([[4, 4], [1, 4]], device=DEVICE), weights)
            self.assert_same(y[1], layer(x, torch.ones_like(weights).long(), weights / 2)[1])
        self.assertEqual(y[0].count_nonzero(), 0)

    def test_experts_follow_a_new_activation(self):
        model = build("qwen3_moe", torch.float32)
        stock = copy.deepcopy(model)
        tilegen.optimize(model)
        for own in model, stock:
            own.model.layers[0].mlp.experts.act_fn = torch.nn.Tanh()
        with torch.no_grad():
            self.assert_near(run(model), run(stock), 1e-5)

    def test_lora_before_and_after(self):
        def add_lora(model):
            torch.manual_seed(2)
            config = peft.LoraConfig(target_modules=["q_proj", "up_proj"], init_lora_weights=False)
            return peft.get_peft_model(model, config).eval()

        before = build("llama", torch.float32)
        after, stock = copy.deepcopy(before), add_lora(copy.deepcopy(before))
        tilegen.optimize(before)
        before, after = add_lora(before), add_lora(after)
        tilegen.optimize(after)
        for model in before, after:
            self.assert_near((run(model), gradients(model)), (run(stock), gradients(stock)), 1e-4)
            self.assert_near(run(model.merge_and_unload()), run(stock), 1e-4)

    def test_autocast_and_checkpointing(self):
        model = build("llama", torch.float32).train()
        expected = gradients(model)
        tilegen.optimize(model)
        with autocast(torch.bfloat16), torch.autocast("cpu"):  # for attention on the CPU model
            self.assertEqual(run(model).dtype, torch.bfloat16)
            self.assert_near(gradients(model), expected, 2**-3)
        model.gradient_checkpointing_enable()
        self.assert_near(gradients(model), expected, 1e-4)

    def test_the_example_loads_a_quantized_folder(self):
        import quantized_model

        stock = build("qwen2", torch.float16)
        tensors = {
            key: x.cpu().clone() for key, x in stock.state_dict().items() if "lm_head" not in key
        }
        for name, layer in stock.model.named_modules(prefix="model"):
            if isinstance(layer, torch.nn.Linear):
                own, config, weight = gptq(*layer.weight.shape)
                layer.weight.data.copy_(weight)
                del tensors[f"{name}.weight"]
                tensors |= {f"{name}.{key}": x for key, x in own.items()}
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        save_file(tensors, folder / "model.safetensors")
        described = stock.config.to_dict() | {"quantization_config": config, "dtype": "float16"}
        (folder / "config.json").write_text(json.dumps(described))
        model = quantized_model.load(folder, DEVICE)
        prompt = torch.tensor([[1, 2, 3]], device=DEVICE)
        with torch.no_grad():
            self.assert_near(run(model), run(stock), 2**-7)
        self.assert_same(
            *(x.generate(prompt, max_new_tokens=3, do_sample=False) for x in (model, stock))
        )

    def test_a_pretrained_model_gives_what_it_gave(self):
        name = os.environ.get("PRETRAINED_MODEL", "sentence-transformers/all-MiniLM-L6-v2")
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            model = transformers.AutoModel.from_pretrained(name, dtype=torch.float16).to(DEVICE)
        except OSError:
            self.skipTest(f"it needs {name}")
        texts = ["A matrix has rows."] + ["It has columns too. " * i for i in range(40 * HAS_GPU)]
        given = tokenizer(texts, padding=True, return_tensors="pt").to(DEVICE)
        with torch.no_grad():
            exact, stock = copy.deepcopy(model).double()(**given)[0], model(**given)[0]
            self.assertEqual(tilegen.optimize(model).left, {})
            errors = [distance(x, exact) for x in (model(**given)[0], stock)]
        print(f"\n{name} is {errors[0]:.2e} from its f64 result, and was {errors[1]:.2e}")
        self.assertLess(errors[0], 1.2 * errors[1])

    @needs_gpu
    def test_training_follows_stock_pytorch(self):
        def train(model):
            optimizer, losses = torch.optim.AdamW(model.parameters(), lr=1e-3), []
            generator = torch.Generator().manual_seed(0)
            for _ in range(200):
                starts, steps = torch.randint(1, 9, (2, 16, 1), generator=generator)
                tokens = ((starts * 53 + steps * torch.arange(64)) % 500).to(DEVICE)
                with torch.autocast("cuda", torch.bfloat16):
                    loss = model(tokens, labels=tokens).loss
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                losses.append(loss.detach())
            return torch.stack(losses)

        sizes = {"hidden_size": 256, "num_hidden_layers": 2, "vocab_size": 500}
        model = build("gpt2", torch.float32, **sizes)
        stock = copy.deepcopy(model)
        tilegen.optimize(model)
        ours, theirs = train(model), train(stock)
        print(
            f"\nFrom {theirs[0]:.3f}, the loss falls to {ours[-1]:.3f}; stock's to {theirs[-1]:.3f}"
        )
        print(f"They are at most {(ours - theirs).abs().max():.3f} apart")
        self.assertLess(theirs[-1], theirs[0] / 4)
        self.assert_near(ours, theirs, 0.01)
