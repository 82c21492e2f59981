"""The PyTorch package that ops.yaml gives."""

import importlib
import unittest

import ops
import torch
from support import DEVICE, HAS_GPU, OnAnyDevice, needs_gpu, small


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


class Case(OnAnyDevice):
    packages = ("ops",)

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

    def test_a_vector_may_have_the_shape_in_which_it_broadcasts(self):
        for given in gated_arguments(), gated_arguments(m=24):
            shaped = {"bias": given["bias"][None], "gain": given["gain"][:, None]}
            self.assert_same(ops.gated(**given | shaped), gated_reference(**given))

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
            ({"b": good["b"].t()}, r"b has shape \(24, 40\); it must be \(k=40, n"),
            ({"bias": good["bias"][:23]}, r"bias has shape \(23,\); it must be \(n=24\)"),
            ({"skip": good["skip"][:2]}, "skip has shape .* a batch of 3"),
            ({"gain": None}, "gain must be a tensor"),
            ({"gain": good["gain"].to("meta")}, "gain is on meta, and a on"),
        ]:
            with self.assertRaisesRegex((TypeError, ValueError), message):
                ops.gated(**good | change)
        with self.assertRaisesRegex(ValueError, "beta is 2, so it needs c"):
            ops.linear(good["a"], good["b"], beta=2)

    def test_a_stale_library_is_refused(self):
        with self.assertRaisesRegex(RuntimeError, "out of date; run make"):
            ops._catalog.require("ops_linear_from_another_config")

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


class Unpatched(unittest.TestCase):
    def test_host_memory_is_refused(self):
        a = torch.ones(8, 8, dtype=torch.bfloat16)
        with self.assertRaisesRegex(ValueError, "a is on cpu, and must be on a CUDA device"):
            importlib.import_module("other").linear(a, a.t())

    def test_another_catalog_of_the_same_name_keeps_apart(self):
        a = torch.empty(8, 8, dtype=torch.bfloat16, device="meta")
        other = importlib.import_module("other")
        self.assertEqual(other.linear(a, a.t()).dtype, torch.float32)
        self.assertEqual(ops.linear(a, a.t()).dtype, torch.bfloat16)

    def test_a_dry_run_checks_shapes(self):
        a = torch.empty(8, 8, dtype=torch.bfloat16, device="meta")
        self.assertEqual(ops.linear(a, a.t()).shape, (8, 8))
        with self.assertRaisesRegex(ValueError, "b has shape"):
            ops.linear(a, a[1:])
