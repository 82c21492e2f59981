"""Packing narrow weights from Python."""

import importlib.util
import unittest

import ops
import torch
from support import DEVICE, OnAnyDevice, small


def in_words(fields, bits=4):
    """Packs the last dimension into int32, from the lowest bits up."""
    shifts = torch.arange(0, 32, bits, device=fields.device)
    return (fields.unflatten(-1, (-1, len(shifts))) << shifts).sum(-1).int()


def random_layer(n, k, group):
    """Codes, scales and zero points with n rows."""
    codes, zeros = (torch.randint(16, (n, length), device=DEVICE) for length in (k, k // group))
    return codes, small(n, k // group, dtype=torch.float32), zeros


class PackedWeights(OnAnyDevice):
    packages = ("ops",)

    def awq_layer(self, n=24, k=96):
        codes, scales, zeros = random_layer(n, k, 32)
        weight = (codes - zeros.repeat_interleave(32, 1)) * scales.repeat_interleave(32, 1)
        columns = torch.arange(n).reshape(-1, 8)[:, [0, 2, 4, 6, 1, 3, 5, 7]].flatten()
        stored = in_words(codes[columns].t()), scales.t().half(), in_words(zeros[columns].t())
        return stored, weight

    def test_a_packed_layer_multiplies(self):
        stored, weight = self.awq_layer()
        a = small(5, 96, dtype=torch.float16)
        self.assert_same(ops.awq(a, ops.awq_pack(24, 96, *stored)), a.float() @ weight.t())

    def test_layers_pack_as_a_batch(self):
        layers = [self.awq_layer() for _ in range(3)]
        stacked = map(torch.stack, zip(*(stored for stored, _ in layers), strict=True))
        packed = ops.awq_pack(24, 96, *stacked)
        weights = torch.stack([weight for _, weight in layers])
        a = small(3, 5, 96, dtype=torch.float16)
        self.assert_same(ops.awq(a, packed), a.float() @ weights.mT)
        self.assert_same(ops.awq(a, ops.Packed(packed.data[1], 96)), a.float() @ weights[1].t())

    def test_act_order(self):
        codes, scales, zeros = random_layer(16, 192, 64)
        order = torch.randperm(192, device=DEVICE) // 64
        stored = in_words(codes), scales.bfloat16(), in_words(zeros.t()).t(), order.int()
        a, weight = small(7, 192), (codes - zeros[:, order]) * scales[:, order]
        packed = ops.compressed_pack(16, 192, *stored)
        self.assert_same(ops.compressed(a, packed), a.float() @ weight.t())

    def test_blocks_may_keep_their_own_dimension(self):
        blocks = torch.full((5, 2, 16), 0x22, dtype=torch.uint8, device=DEVICE)  # ones
        scales = torch.full((5, 2), 128, dtype=torch.uint8, device=DEVICE)  # twos
        a = small(3, 64)
        d = ops.mxfp4(a, ops.mxfp4_pack(5, 64, blocks, scales))
        self.assert_same(d, 2 * a.float().sum(1, keepdim=True).expand(3, 5))
        typed = blocks.view(torch.float4_e2m1fn_x2), scales.view(torch.float8_e8m0fnu)
        self.assert_same(ops.mxfp4(a, ops.mxfp4_pack(5, 64, *(x[None] for x in typed))), d[None])

    def test_mistakes_are_named(self):
        (codes, scales, zeros), _ = self.awq_layer()
        with self.assertRaisesRegex(ValueError, r"scales has shape \(2, 24\); .* be \(3, 24\)"):
            ops.awq_pack(24, 96, codes, scales[:2], zeros)
        with self.assertRaisesRegex(TypeError, "scales is torch.bfloat16, not torch.float16"):
            ops.awq_pack(24, 96, codes, scales.bfloat16(), zeros)
        with self.assertRaisesRegex(RuntimeError, "cannot store this k"):
            ops.awq_pack(24, 90, codes[:90], scales, zeros)
        packed = ops.awq_pack(24, 96, codes, scales, zeros)
        with self.assertRaisesRegex(ValueError, "b was packed for k=96"):
            ops.awq(small(1, 128, dtype=torch.float16), packed)
        with self.assertRaisesRegex(TypeError, "b must be what awq_pack returns"):
            ops.awq(small(1, 96, dtype=torch.float16), packed.data[:16])
        with self.assertRaisesRegex(TypeError, "zeros must be a tensor"):
            ops.awq_pack(24, 96, codes, scales, None)

    def test_the_registration_is_consistent(self):
        packed = ops.awq_pack(24, 96, *self.awq_layer()[0])
        torch.library.opcheck(
            ops.custom_ops["awq"], (small(5, 96, dtype=torch.float16), packed.data)
        )

    def test_it_compiles(self):
        stored, weight = self.awq_layer()
        a = small(5, 96, dtype=torch.float16)
        compiled = torch.compile(ops.awq, backend="aot_eager", fullgraph=True)
        self.assert_same(compiled(a, ops.awq_pack(24, 96, *stored)), a.float() @ weight.t())

    @unittest.skipUnless(importlib.util.find_spec("compressed_tensors"), "it needs that package")
    def test_compressed_tensors_agrees(self):
        from compressed_tensors.compressors import PackedQuantizationCompressor
        from compressed_tensors.quantization import QuantizationArgs, QuantizationScheme
        from compressed_tensors.quantization.utils import calculate_qparams

        n, k = 43, 192
        arguments = QuantizationArgs(num_bits=4, group_size=64, symmetric=False)
        scheme = QuantizationScheme(targets=["Linear"], weights=arguments)
        weight = torch.randn(n, k).bfloat16()
        scale, zero = calculate_qparams(*weight.unflatten(1, (-1, 64)).aminmax(dim=2), arguments)
        state = {"weight": weight, "weight_scale": scale, "weight_zero_point": zero}
        stored = PackedQuantizationCompressor.compress(state, scheme)
        meant = PackedQuantizationCompressor.decompress(stored, scheme)["weight"]
        tensors = [
            stored[f"weight_{name}"].to(DEVICE) for name in ("packed", "scale", "zero_point")
        ]
        order = torch.arange(k, dtype=torch.int32, device=DEVICE) // 64
        identity = torch.eye(k, dtype=torch.bfloat16, device=DEVICE)
        found = ops.compressed(identity, ops.compressed_pack(n, k, *tensors, order))
        self.assert_same(found.cpu(), meant.t().float())


@unittest.skipUnless(importlib.util.find_spec("safetensors"), "it needs that package")
class CheckpointExample(OnAnyDevice):
    packages = ("quantized",)

    def run_on(self, order, name="layer"):
        import checkpoint_layer
        from safetensors.torch import save_file

        codes, scales, zeros = random_layer(24, len(order), 128)
        stored = {
            "layer.qweight": in_words(codes).t(),
            "layer.scales": scales.t().half() / 7,
            "layer.qzeros": in_words(zeros.t()),
            "layer.g_idx": order.int(),
        }
        save_file({key: x.cpu().contiguous() for key, x in stored.items()}, "layer.safetensors")
        return checkpoint_layer.main(["layer.safetensors", name], DEVICE)

    def test_a_layer_multiplies_in_either_order(self):
        self.assertEqual(self.run_on(torch.arange(384) // 128), 0)
        self.assertEqual(self.run_on(torch.randperm(384) // 128), 0)

    def test_a_missing_layer_is_an_error(self):
        with self.assertRaisesRegex(SystemExit, "2"):
            self.run_on(torch.arange(128) // 128, "other")
