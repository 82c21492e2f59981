"""The PyTorch package that ops.yaml gives.

With a GPU the kernels run on it. Without one, the library is built on the CPU model, whose device
memory is the host's, and the few calls to torch.cuda are stood in for.
"""

import contextlib
import importlib.util
import sys
import types
import unittest
from unittest import mock

import ops
import quantized
import torch

HAS_GPU = torch.cuda.is_available()
DEVICE = "cuda" if HAS_GPU else "cpu"
needs_gpu = unittest.skipUnless(HAS_GPU, "it needs a GPU")


def small(*shape, dtype=torch.bfloat16):
    return torch.randint(-3, 4, shape).to(DEVICE, dtype)


def gated_arguments(*batch, m=20):
    weights = small(48, 40)
    return {
        "a": small(*batch, m, 40),
        "b": weights[:24].t(),
        "b2": weights[24:].t(),
        "bias": small(24, dtype=torch.float32),
        "gain": small(*batch, m, dtype=torch.float32),
        "skip": small(*batch, m, 24, dtype=torch.float32),
        "scale": 0.5,
        "shift": small(dtype=torch.float32),
    }


def gated_reference(a, b, b2, bias, gain, skip, scale, shift):
    pre = a.float() @ b.float() * gain[..., None] + bias[..., None, :]
    return pre.relu() * (a.float() @ b2.float()) * scale + skip - shift[..., None, None], pre


def scaled_arguments(*batch, m=5, n=130, k=144):
    """As a checkpoint has them: `weight` is n x k, and its scales lie the same way."""
    blocks = (k + 127) // 128
    weight = small(n, k, dtype=torch.float8_e4m3fn)
    weight_scale = small((n + 127) // 128, blocks, dtype=torch.float32)
    a = small(*batch, m, k, dtype=torch.float8_e4m3fn)
    return a, weight.t(), small(*batch, m, blocks, dtype=torch.float32), weight_scale.t()


def scaled_reference(a, b, a_scale, b_scale):
    k, n = b.shape
    a_meant = a.float() * a_scale.repeat_interleave(128, -1)[..., :k]
    b_meant = b.float() * b_scale.repeat_interleave(128, 0).repeat_interleave(128, 1)[:k, :n]
    return a_meant @ b_meant


def in_shared_memory(name):
    """The model runs in a child process."""
    allocate = getattr(torch.Tensor, name)

    def allocate_shared(like, *arguments, **options):
        tensor = allocate(like, *arguments, **options)
        return tensor.share_memory_() if type(tensor) is torch.Tensor and tensor.is_cpu else tensor

    return mock.patch.object(torch.Tensor, name, allocate_shared)


def in_words(fields, bits=4):
    """Packs the last dimension into int32, from the lowest bits up."""
    shifts = torch.arange(0, 32, bits, device=fields.device)
    return (fields.unflatten(-1, (-1, len(shifts))) << shifts).sum(-1).int()


def random_layer(n, k, group):
    """Codes, scales and zero points with n rows."""
    codes, zeros = (torch.randint(16, (n, length), device=DEVICE) for length in (k, k // group))
    return codes, small(n, k // group, dtype=torch.float32), zeros


class OnAnyDevice(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(1)
        stream = types.SimpleNamespace(cuda_stream=None)
        stand_ins = [
            *map(in_shared_memory, ("new_empty", "new_empty_strided")),
            *(mock.patch.object(x._binding, "_DEVICE_TYPES", ("cpu",)) for x in (ops, quantized)),
            mock.patch("torch.cuda.device", lambda device: contextlib.nullcontext()),
            mock.patch("torch.cuda.current_stream", lambda device: stream),
        ]
        for patch in [] if HAS_GPU else stand_ins:
            patch.start()
            self.addCleanup(patch.stop)

    def assert_same(self, found, expected):
        torch.testing.assert_close(found, expected, rtol=0, atol=0)


class Case(OnAnyDevice):
    def assert_linear(self, a, b):
        self.assert_same(ops.linear(a, b), (a.float() @ b.float()).bfloat16())

    def test_strides_come_from_the_tensors(self):
        self.assert_linear(small(70, 64)[:, 8:48], small(24, 48)[:, :40].t())
        self.assert_linear(small(40, 1).t(), small(40, 1))

    def test_unaligned_rows_get_a_workspace(self):
        self.assert_linear(small(9, 37), small(11, 37).t())

    def test_scales_have_one_element_for_each_block(self):
        for arguments in scaled_arguments(), scaled_arguments(3), scaled_arguments(m=1, k=7):
            self.assert_same(ops.blocks(*arguments), scaled_reference(*arguments))
        a, b, a_scale, b_scale = scaled_arguments()
        with self.assertRaisesRegex(ValueError, r"b_scale .* \(ceil\(k/128\)=2, ceil\(n/128\)=2\)"):
            ops.blocks(a, b, a_scale, b_scale[:, :1])

    def test_from_takes_wide_activations(self):
        _, b, _, b_scale = scaled_arguments()
        a = small(5, 144)
        a[:, ::128] = 7  # so that the scale is 1/64, and every code is exact
        self.assert_same(
            ops.quantizing(a, b, b_scale),
            scaled_reference(a, b, a.new_ones(5, 2, dtype=torch.float32), b_scale),
        )

    def test_a_scaled_d_is_the_next_a(self):
        a, b = small(2, 5, 40), small(144, 40).t()
        codes, scales = ops.into_blocks(a, b)
        self.assertEqual((codes.shape, scales.shape), ((2, 5, 144), (2, 5, 2)))
        exact = a.float() @ b.float()
        largest = torch.stack([x.abs().amax(-1) for x in exact.split(128, -1)], -1)
        self.assert_same(scales, (largest / 448).log2().ceil().exp2())
        expected = exact / scales.repeat_interleave(128, -1)[..., :144]
        self.assert_same(codes.float(), expected.to(codes.dtype).float())
        _, b, _, b_scale = scaled_arguments()
        torch.testing.assert_close(
            ops.blocks(codes, b, scales, b_scale),
            scaled_reference(codes, b, scales, b_scale),
            rtol=0,
            atol=16,  # of sums up to 10000, which tensor cores keep in 14 bits
        )

    @needs_gpu
    def test_scales_agree_with_pytorch(self):
        m, n, k = 256, 384, 512
        a, weight = (torch.randn(x, k, device=DEVICE).to(torch.float8_e4m3fn) for x in (m, n))
        a_scale = torch.rand(m, k // 128, device=DEVICE)
        b_scale = torch.rand(n // 128, k // 128, device=DEVICE).t()
        by_columns = a_scale.t().contiguous().t()
        expected = torch._scaled_mm(a, weight.t(), by_columns, b_scale, out_dtype=torch.float32)
        found = ops.blocks(a, weight.t(), a_scale, b_scale)
        torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-3)

    def test_batches_broadcast(self):
        self.assert_linear(small(3, 5, 40), small(3, 24, 40).mT)
        self.assert_linear(small(5, 40), small(3, 24, 40).mT)
        self.assert_linear(small(1, 5, 40), small(3, 24, 40).mT)
        self.assert_linear(small(3, 5, 40), small(1, 24, 40).mT)
        self.assert_linear(small(5, 3, 40).transpose(0, 1), small(24, 40).t())
        self.assert_linear(small(3, 7, 40)[:, -1:], small(24, 40).t())
        self.assert_linear(small(1, 1, 40).expand(3, 1, 40), small(24, 40).t())

    def test_empty_sizes(self):
        self.assert_linear(small(0, 40), small(24, 40).t())
        self.assert_linear(small(5, 0), small(24, 0).t())
        self.assert_linear(small(0, 5, 40), small(24, 40).t())

    def test_beta_is_1_if_c_is_given(self):
        a, b, c = small(5, 8), small(24, 8).t(), small(5, 24)
        self.assert_same(ops.linear(a, b, c), a @ b + c)
        self.assert_same(ops.linear(a, b, c, alpha=2, beta=-1), 2 * a @ b - c)

    def test_every_kind_of_input(self):
        for given in gated_arguments(), gated_arguments(3), gated_arguments(3, m=1):
            self.assert_same(ops.gated(**given), gated_reference(**given))
        own = {"bias": small(3, 24, dtype=torch.float32), "shift": small(3, dtype=torch.float32)}
        given = gated_arguments(3) | own
        self.assert_same(ops.gated(**given), gated_reference(**given))

    def test_integers_by_columns(self):
        a, b = small(30, 7, dtype=torch.int8).t(), small(30, 9, dtype=torch.int8)
        c = small(9, 7, dtype=torch.int32).t()
        d = ops.columns(a, b, c, alpha=3)
        self.assert_same(d, (3 * a.float() @ b.float() - c).int())
        self.assertEqual(d.stride(), (1, 7))
        with self.assertRaisesRegex(ValueError, "alpha is 4294967296, which is no int32"):
            ops.columns(a, b, c, alpha=2**32)

    def test_mistakes_are_named(self):
        good = gated_arguments(3)
        for change, message in [
            ({"a": good["a"].half()}, "ops.gated: a is torch.float16, not torch.bfloat16"),
            ({"b": good["b"].contiguous()}, "b has strides .* column-major, as weight.t"),
            ({"b": good["b"].t()}, r"b has shape \(24, 40\); it must be \(k=40, n"),
            ({"b2": small(24, 48)[:, :40].t()}, "b and b2 must have the same batch and strides"),
            ({"bias": good["bias"][:23]}, r"bias has shape \(23,\); it must be \(n=24\)"),
            ({"bias": good["bias"][:1].expand(24)}, "bias has strides .* contiguous"),
            ({"skip": good["skip"][:2]}, "skip has shape .* a batch of 3"),
            ({"skip": good["skip"][:, :1].expand(3, 20, 24)}, "skip has strides"),
            ({"a": good["a"][None]}, "a has shape .* at most a batch"),
            ({"gain": good["gain"].to("meta")}, "gain is on meta, and a on"),
        ]:
            with self.assertRaisesRegex((TypeError, ValueError), message):
                ops.gated(**good | change)
        with self.assertRaisesRegex(ValueError, "beta is 2.0, so it needs c"):
            ops.linear(good["a"], good["b"], beta=2)

    def test_a_stale_library_is_refused(self):
        with self.assertRaisesRegex(RuntimeError, "out of date; run make"):
            ops._library.require("ops_linear_from_another_config")

    def test_it_compiles_with_dynamic_shapes(self):
        backend = "inductor" if HAS_GPU else "aot_eager"

        def layer(given):
            return ops.gated(**given | {"a": -given["a"]})[0] + 1

        compiled = torch.compile(layer, fullgraph=True, dynamic=True, backend=backend)
        for m in 20, 33:
            given = gated_arguments(3, m=m)
            self.assert_same(compiled(given), layer(given))

    def test_the_registration_is_consistent(self):
        torch.library.opcheck(ops.custom_ops["gated"], (), gated_arguments(2))

    @needs_gpu
    def test_a_graph_replays_on_its_own_stream(self):
        a, b = small(9, 37), small(11, 37).t()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            d = ops.linear(a, b)
        a.copy_(small(9, 37))
        graph.replay()
        self.assert_same(d, (a.float() @ b.float()).bfloat16())


class PackedWeights(OnAnyDevice):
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

    def test_packed_layers_stack_into_a_batch(self):
        layers = [self.awq_layer() for _ in range(3)]
        packed = torch.stack([ops.awq_pack(24, 96, *stored) for stored, _ in layers])
        weights = torch.stack([weight for _, weight in layers])
        a = small(3, 5, 96, dtype=torch.float16)
        self.assert_same(ops.awq(a, packed), a.float() @ weights.mT)
        self.assert_same(ops.awq(a, packed[1]), a.float() @ weights[1].t())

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

    def test_mistakes_are_named(self):
        (codes, scales, zeros), _ = self.awq_layer()
        with self.assertRaisesRegex(ValueError, r"scales has shape \(2, 24\); .* be \(3, 24\)"):
            ops.awq_pack(24, 96, codes, scales[:2], zeros)
        with self.assertRaisesRegex(TypeError, "scales is torch.bfloat16, not torch.float16"):
            ops.awq_pack(24, 96, codes, scales.bfloat16(), zeros)
        with self.assertRaisesRegex(RuntimeError, "cannot store this k"):
            ops.awq_pack(24, 90, codes[:90], scales, zeros)
        packed = ops.awq_pack(24, 96, codes, scales, zeros)
        with self.assertRaisesRegex(ValueError, "b is not what awq_pack gives for n=24 and k=256"):
            ops.awq(small(1, 256, dtype=torch.float16), packed)
        with self.assertRaisesRegex(ValueError, "b is not what awq_pack gives"):
            ops.awq(small(1, 96, dtype=torch.float16), packed[:8])

    def test_the_registration_is_consistent(self):
        packed = ops.awq_pack(24, 96, *self.awq_layer()[0])
        torch.library.opcheck(ops.custom_ops["awq"], (small(5, 96, dtype=torch.float16), packed))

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


class Unpatched(unittest.TestCase):
    def test_host_memory_is_refused(self):
        a = torch.ones(8, 8, dtype=torch.bfloat16)
        with self.assertRaisesRegex(ValueError, "a is on cpu, and must be on a CUDA device"):
            ops.linear(a, a.t())

    def test_another_catalog_of_the_same_name_keeps_apart(self):
        a = torch.empty(8, 8, dtype=torch.bfloat16, device="meta")
        other = importlib.import_module("other")
        self.assertEqual(other.linear(a, a.t()).dtype, torch.float32)
        self.assertEqual(ops.linear(a, a.t()).dtype, torch.bfloat16)

    def test_a_dry_run_checks_layouts(self):
        a = torch.empty(8, 8, dtype=torch.bfloat16, device="meta")
        self.assertEqual(ops.linear(a, a.t()).shape, (8, 8))
        with self.assertRaisesRegex(ValueError, "b has strides"):
            ops.linear(a, a)


if __name__ == "__main__":
    result = unittest.main(exit=False).result
    failed, skipped = len(result.failures) + len(result.errors), len(result.skipped)
    for test, reason in result.skipped:
        print(f"skipped {test.id()}: {reason}")
    print(f"{result.testsRun - failed - skipped} passed, {failed} failed, {skipped} skipped")
    sys.exit(failed > 0)
