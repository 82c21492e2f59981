"""tilegen.QuantizedLinear. Each checkpoint is written here, from its format's description."""

import tilegen
import torch
from optimize_test import Block, swiglu
from package_support import BACKEND, Operators, PackageTest, normal
from support import DEVICE

E2M1 = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
GROUP = 32


def in_words(fields, bits=4):
    """Packs the last dimension into int32, from the lowest bits up."""
    shifts = torch.arange(0, 32, bits)
    return (fields.unflatten(-1, (-1, len(shifts))) << shifts).sum(-1).int()


def integers(n, k, bits=4, order=None):
    codes, zeros = torch.randint(2**bits, (n, k)), torch.randint(1, 2**bits, (n, k // GROUP))
    scales = ((torch.rand(n, k // GROUP) + 0.5) / 2**bits / k**0.5).half()
    order = torch.arange(k) // GROUP if order is None else order
    return codes, scales, zeros, (codes - zeros[:, order]) * scales[:, order].float()


def gptq(n, k, bits=4, version="gptq", shuffled=False):
    order = (torch.randperm(k) if shuffled else torch.arange(k)) // GROUP
    codes, scales, zeros, weight = integers(n, k, bits, order)
    tensors = {
        "qweight": in_words(codes, bits).t().contiguous(),
        "scales": scales.t().contiguous(),
        "qzeros": in_words(zeros.t() - int(version == "gptq"), bits),
        "g_idx": order.int(),
    }
    config = {"quant_method": "gptq", "bits": bits, "group_size": GROUP, "desc_act": shuffled}
    return tensors, config | {"checkpoint_format": version, "sym": False}, weight


def awq(n, k):
    codes, scales, zeros, weight = integers(n, k)
    columns = torch.arange(n).view(-1, 8)[:, [0, 2, 4, 6, 1, 3, 5, 7]].flatten()
    tensors = {
        "qweight": in_words(codes[columns].t()),
        "scales": scales.t(),
        "qzeros": in_words(zeros[columns].t()),
    }
    return (
        tensors,
        {"quant_method": "awq", "bits": 4, "group_size": GROUP, "version": "GEMM"},
        weight,
    )


def compressed(kind, **weights):
    return {
        "quant_method": "compressed-tensors",
        "format": kind,
        "config_groups": {"group_0": {"weights": weights}},
    }


def pack_quantized(n, k):
    codes, scales, _, _ = integers(n, k)
    scales = scales.bfloat16()
    tensors = {
        "weight_packed": in_words(codes),
        "weight_scale": scales,
        "weight_shape": torch.tensor([n, k]),
    }
    config = compressed(
        "pack-quantized", num_bits=4, group_size=GROUP, symmetric=True, actorder="weight"
    )
    return tensors, config, (codes - 8) * scales.float().repeat_interleave(GROUP, 1)


def e2m1(n, k):
    codes = torch.randint(16, (n, k))
    return (codes[:, ::2] + 16 * codes[:, 1::2]).byte(), E2M1[codes]


def mxfp4(n, k):
    (codes, values), scales = e2m1(n, k), torch.randint(122, 126, (n, k // 32))
    tensors = {"blocks": codes.view(n, -1, 16), "scales": scales.byte()}
    return (
        tensors,
        {"quant_method": "mxfp4"},
        values * 2.0 ** (scales - 127).repeat_interleave(32, 1),
    )


def nvfp4(n, k, by_modelopt):
    (codes, values), scales = e2m1(n, k), (torch.rand(n, k // 16) + 0.5).to(torch.float8_e4m3fn)
    weight = values * scales.float().repeat_interleave(16, 1) / 10
    if by_modelopt:
        tensors = {
            "weight": codes,
            "weight_scale_2": torch.tensor(0.1),
            "input_scale": torch.ones(()),
        }
        return (
            tensors | {"weight_scale": scales},
            {"quant_method": "modelopt", "quant_algo": "NVFP4"},
            weight,
        )
    tensors = {
        "weight_packed": codes,
        "weight_scale": scales,
        "weight_global_scale": torch.tensor([10.0]),
    }
    return tensors, compressed("nvfp4-pack-quantized", num_bits=4), weight


def block_fp8(n, k):
    codes, scales = (
        torch.randn(n, k).to(torch.float8_e4m3fn),
        torch.rand(-(-n // 128), -(-k // 128)) + 0.5,
    )
    config = {
        "quant_method": "fp8",
        "activation_scheme": "dynamic",
        "weight_block_size": [128, 128],
    }
    weight = codes.float() * scales.repeat_interleave(128, 0).repeat_interleave(128, 1)[:n, :k]
    return {"weight": codes, "weight_scale_inv": scales}, config, weight


def plain(n, k, dtype, scale_shape, config):
    codes, scale = (30 * torch.randn(n, k)).to(dtype), (torch.rand(scale_shape) + 0.5) / 200
    tensors = {"weight": codes, "weight_scale": scale, "input_scale": torch.ones(1)}
    return tensors, config, codes.float() * scale


def load(tensors, config, **options):
    return tilegen.QuantizedLinear.from_checkpoint(tensors, config, device=DEVICE, **options)


class Quantized(PackageTest):
    def test_each_scheme(self):
        for tensors, config, weight in [
            gptq(24, 64),
            gptq(24, 64, bits=8, version="gptq_v2", shuffled=True),
            awq(24, 64),
            pack_quantized(24, 64),
            mxfp4(24, 64),
            nvfp4(24, 64, by_modelopt=True),
            nvfp4(24, 64, by_modelopt=False),
            block_fp8(136, 160),
            plain(24, 64, torch.int8, (24, 1), compressed("int-quantized", strategy="channel")),
            plain(24, 64, torch.float8_e4m3fn, (), {"quant_method": "fp8"}),
        ]:
            with self.subTest(config):
                bias = torch.randn(len(weight))
                layer = load(tensors | {"bias": bias}, config)
                x = normal(2, 3, weight.shape[1], dtype=layer.dtype)
                tolerance = 2**-4 if "weight_block_size" in config else 2**-7  # it rounds x
                self.assert_near(layer(x).cpu(), x.cpu().float() @ weight.t() + bias, tolerance)

    def test_an_unknown_scheme_is_refused_by_name(self):
        tensors, config, _ = gptq(24, 64)
        for changed_tensors, changed_config, message in [
            ({}, {"quant_method": "bitsandbytes"}, "quant_method 'bitsandbytes'"),
            ({}, {"bits": 3}, "bits 3"),
            ({}, {"checkpoint_format": "marlin"}, "checkpoint_format 'marlin'"),
            ({}, {"quant_method": "awq", "version": "gemv"}, "version 'gemv'"),
            ({}, {"quant_method": "fp8", "weight_block_size": [1, 32]}, r"blocks of \[1, 32\]"),
            (
                {},
                {"quant_method": "compressed-tensors", "transform_config": {"u": 1}},
                "transform_config",
            ),
            ({}, {"quant_method": "mxfp4"}, "no tensor is named blocks"),
            ({}, {"group_size": 64}, r"scales has shape \(2, 24\)|g_idx"),
            ({"pre_quant_scale": torch.ones(64)}, {}, "a tensor named 'pre_quant_scale'"),
            ({"g_idx": tensors["g_idx"] + 1}, {}, "g_idx does not give each group 32 members"),
            ({"bias": torch.ones(1)}, {}, r"bias has shape \(1,\)"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                load(tensors | changed_tensors, config | changed_config)
        with self.assertRaisesRegex(ValueError, r"weight_scale of shape \(1, 24\)"):
            load(*plain(24, 24, torch.float8_e4m3fn, (1, 24), {"quant_method": "fp8"})[:2])

    def test_what_changes_no_weight_is_passed_over(self):
        tensors, config, weight = pack_quantized(24, 64)
        tensors |= {"weight_g_idx": torch.full([64], -1), "k_scale": torch.ones(())}
        layer, x = load(tensors, config | {"sparsity_config": {"format": "dense"}}), normal(64)
        self.assert_near(layer(x).cpu(), x.cpu().float() @ weight.t())

    def test_an_input_is_narrowed_only_if_asked(self):
        tensors, _, weight = block_fp8(136, 160)
        tensors["weight_scale"], x = tensors.pop("weight_scale_inv"), normal(160)
        config = compressed("float-quantized", strategy="block", block_structure=[128, 128])
        self.assert_near(load(tensors, config)(x).cpu(), x.cpu().float() @ weight.t())
        tensors, config, weight = gptq(24, 64)
        layer, x = load(tensors, config), normal(64, scale=1e5)
        with self.assertRaisesRegex(TypeError, "computes in f16"):
            layer(x)
        self.assert_near(layer.bfloat16()(x).cpu(), x.cpu().float() @ weight.t())

    def test_its_state_is_the_checkpoints(self):
        (tensors, config, _), (others, _, weight) = gptq(24, 64), gptq(24, 64)
        layer, x = load(tensors, config), normal(64, dtype=torch.float32)
        self.assert_same(dict(layer.state_dict()), tensors)
        layer.load_state_dict(others)
        self.assert_near(layer.float()(x).cpu(), x.cpu() @ weight.t())
        with self.assertRaisesRegex(ValueError, "k is 64"):
            layer(x[1:])
        with self.assertRaisesRegex(RuntimeError, "no forward-mode derivative"):
            torch.func.jvp(layer, (x,), (x,))
        with self.assertRaisesRegex(RuntimeError, "has no gradient"):
            layer(x.requires_grad_()).sum().backward()

    def test_optimize_joins_a_gate_and_compiles(self):
        for write, tolerance in (pack_quantized, 2**-6), (block_fp8, 2**-3):
            model, weights = Block(swiglu), {}
            for name, size in {"p": (64, 96), "q": (96, 64), "r": (96, 64)}.items():
                tensors, config, weights[name] = write(*size)
                setattr(model, name, load(tensors, config))
            self.assertEqual(tilegen.optimize(model).replaced, {"": "gated MLP with silu"})
            x = normal(3, 64)
            gate, up = (x.cpu().float() @ weights[name].t() for name in "rq")
            expected = (torch.nn.functional.silu(gate) * up) @ weights["p"].t()
            with Operators() as count:
                self.assert_near(model(x).cpu(), expected, tolerance)
            self.assertEqual(count.ours, 2)
            self.assert_same(torch.compile(model, fullgraph=True, backend=BACKEND)(x), model(x))
