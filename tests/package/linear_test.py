"""tilegen.linear and tilegen.linear_cross_entropy."""

import functools
from unittest import mock

import tilegen
import torch
from package_support import BACKEND, Operators, PackageTest, autocast, normal
from support import DEVICE
from tilegen import _loss_products, _products
from torch.autograd import forward_ad
from torch.nn import functional


def layer(*front, dtype=torch.bfloat16, n=24, k=40):
    return (
        normal(*front, k, dtype=dtype),
        normal(n, k, dtype=dtype, scale=0.2),
        normal(n, dtype=dtype),
    )


class Linear(PackageTest):
    def test_it_takes_any_shape_and_strides(self):
        x, weight, bias = layer(2, 3)
        for given in [
            (x, weight),
            (x[0, 0], weight, bias),
            (x[0], weight.t().contiguous().t(), bias),
            (x.transpose(0, 1), weight, bias),
            (x[None].expand(2, 2, 3, 40), weight, bias),
            (x[:0], weight, bias),
            (x[..., :0], weight[:, :0], bias),
        ]:
            with self.subTest([own.shape for own in given]):
                self.assert_agrees(tilegen.linear, functional.linear, *given)
                with Operators() as count:
                    tilegen.linear(*given)
                self.assertEqual((count.ours, count.theirs), (1, 0))

    def test_unaligned_gradients_and_long_sums(self):
        with mock.patch.object(_products, "_LEAST_TO_MULTIPLY", 0):
            for function in tilegen.linear, torch.compile(tilegen.linear, backend=BACKEND):
                self.assert_agrees(function, functional.linear, *layer(5, n=27))

    def test_each_type(self):
        for dtype, tolerance in (
            (torch.float16, 2**-10),
            (torch.float32, 2**-21),
            (torch.float64, 2**-50),
        ):
            self.assert_agrees(
                tilegen.linear, functional.linear, *layer(5, dtype=dtype), tolerance=tolerance
            )

    def test_f32_takes_tf32_only_if_pytorch_may(self):
        self.addCleanup(torch.set_float32_matmul_precision, "highest")
        for precision, expected in ("high", "tf32"), ("highest", "f32"):
            torch.set_float32_matmul_precision(precision)
            self.assertEqual(_products.operand_type(torch.float32), expected)

    def test_pytorch_gets_what_no_kernel_serves(self):
        x, weight, bias = layer(5, dtype=torch.float32)
        for given in (x, weight[0]), (x, weight, bias[:1]), (x.cfloat(), weight.cfloat()):
            self.assert_same(tilegen.linear(*given), functional.linear(*given))
        slopes = (
            torch.func.jacrev(own)(x[0], weight) for own in (tilegen.linear, functional.linear)
        )
        self.assert_same(*slopes)
        with forward_ad.dual_level():
            y = tilegen.linear(forward_ad.make_dual(x, x), weight)
            self.assert_same(*forward_ad.unpack_dual(y))
        for wrong in (x[:, 1:], weight), (x.half(), weight), (x.int(), weight):
            with self.assertRaises((RuntimeError, TypeError, ValueError)):
                tilegen.linear(*wrong)

    def test_second_derivatives(self):
        def curvature(function, *given):
            slopes = torch.autograd.grad(function(*given).square().sum(), given, create_graph=True)
            return torch.autograd.grad(sum(x.square().sum() for x in slopes), given)

        given = [x.requires_grad_() for x in layer(5, dtype=torch.float64)]
        self.assert_near(
            curvature(tilegen.linear, *given), curvature(functional.linear, *given), 1e-12
        )

    def test_autocast(self):
        def cast(*given):
            with autocast(torch.bfloat16):
                y = tilegen.linear(*given)
            self.assertEqual(y.dtype, torch.bfloat16)
            return y

        self.assert_agrees(cast, functional.linear, *layer(5, dtype=torch.float32))

    def test_an_epilogue_with_every_kind_of_input(self):
        def ours(x, weight, bias, skip, gain, shift):
            inputs = {"skip": skip, "gain": gain, "shift": shift, "half": 0.5, "mask": mask}
            epilogue = "where(mask, gelu(acc + bias) * gain, shift) * half + skip"
            return tilegen.linear(x, weight, bias, epilogue=epilogue, **inputs)

        def theirs(x, weight, bias, skip, gain, shift):
            return (functional.gelu(x @ weight.t() + bias) * gain).where(mask, shift) / 2 + skip

        mask = normal(3, 24) > 0
        given = *layer(2, 3), normal(2, 3, 24), normal(2, 1, 1, dtype=torch.float32), normal()
        self.assert_agrees(ours, theirs, *given)
        self.assert_agrees(torch.compile(ours, fullgraph=True, backend=BACKEND), theirs, *given)

    def test_an_epilogues_mistakes_are_named(self):
        x, weight, bias = layer(5)
        for options, message in [
            ({"epilogue": "relu(acc)", "bias": bias}, "does not use bias"),
            ({"epilogue": "acc + skip"}, "skip"),
            ({"epilogue": "acc + skip", "skip": bias[1:]}, r"skip has shape \(23,\)"),
            ({"epilogue": "acc + c", "c": bias}, "`c` is reserved"),
            ({"epilogue": 'acc", "d": "none'}, "error"),
            ({"skip": bias}, "no epilogue to use skip"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                tilegen.linear(x, weight, **options)

    def test_it_compiles_with_dynamic_shapes(self):
        compiled = torch.compile(tilegen.linear, fullgraph=True, dynamic=True, backend=BACKEND)
        for rows in 5, 7:
            self.assert_agrees(compiled, functional.linear, *layer(2, rows))


class Loss(PackageTest):
    def pair(self, labels, **options):
        def ours(x, weight, *bias):
            return tilegen.linear_cross_entropy(x, weight, labels, *bias, **options)

        def theirs(*given):
            loss = functional.cross_entropy(
                functional.linear(*given).flatten(0, -2), labels.flatten(), **options
            )
            return loss.view(labels.shape) if loss.dim() else loss

        return ours, theirs

    def labels(self, *shape, classes=24):
        labels = torch.randint(classes, shape, device=DEVICE)
        return labels.where(labels != 3, -100)

    def test_each_reduction_in_several_chunks(self):
        given, labels = layer(2, 150, n=27), self.labels(2, 150, classes=27)
        with mock.patch.object(_loss_products, "_LEAST_CHUNK_BYTES", 0):
            for reduction in "mean", "sum", "none":
                with self.subTest(reduction):
                    self.assert_agrees(*self.pair(labels, reduction=reduction), *given)

    def test_other_types_and_a_transposed_weight(self):
        for dtype, tolerance in (torch.float16, 2**-9), (torch.float64, 1e-12):
            x, weight, _ = layer(9, dtype=dtype)
            pair = self.pair(self.labels(9))
            self.assert_agrees(*pair, x, weight.t().contiguous().t(), tolerance=tolerance)

    def test_a_sure_label_keeps_its_small_gradient(self):
        x, weight = normal(1, 8).fill_(1), normal(24, 8, scale=0.1)
        weight[0] = torch.linspace(0.9, 1.5, 8)
        self.assert_agrees(*self.pair(self.labels(1).zero_()), x, weight, tolerance=2**-6)

    def test_huge_losses_keep_their_gradients(self):
        x, weight, bias = layer(9)
        for size in 8, 1000:
            self.assert_agrees(*self.pair(self.labels(9)), size * x, weight, bias)

    def test_an_ignored_row_may_have_very_low_logits(self):
        x, weight, bias = layer(9)
        labels = self.labels(9).index_fill(0, torch.tensor([2], device=DEVICE), -100)
        for reduction in "mean", "none":
            self.assert_agrees(*self.pair(labels, reduction=reduction), x, weight, bias - 100)

    def test_a_second_backward_gives_the_same(self):
        x, weight, _ = (own.requires_grad_() for own in layer(9))
        loss = tilegen.linear_cross_entropy(x, weight, self.labels(9))
        self.assert_near(
            *(torch.autograd.grad(loss, (x, weight), retain_graph=True) for _ in range(2))
        )

    def test_edges(self):
        x, weight, _ = layer(9)
        loss = functools.partial(tilegen.linear_cross_entropy, x.requires_grad_(), weight)
        ignored = self.labels(9).fill_(-100)
        self.assertTrue(loss(ignored).isnan() and loss(ignored, reduction="sum") == 0)
        self.assertEqual(torch.autograd.grad(loss(ignored), x)[0].count_nonzero(), 0)
        for wrong in 24, -1, 2**32:
            self.assertTrue(loss(ignored.index_fill(0, ignored.new_zeros(1), wrong)).isnan())
        self.assertEqual(
            tilegen.linear_cross_entropy(x[:0], weight, ignored[:0], reduction="sum"), 0
        )
        with self.assertRaisesRegex(ValueError, r"labels is torch.int64 of shape \(8,\)"):
            loss(ignored[1:])
        with self.assertRaisesRegex(RuntimeError, "no second derivatives"):
            torch.autograd.grad(loss(self.labels(9)), x, create_graph=True)
        with self.assertRaisesRegex(ValueError, "reduction is 'average'"):
            loss(ignored, reduction="average")

    def test_it_compiles(self):
        ours, theirs = self.pair(self.labels(9))
        self.assert_agrees(torch.compile(ours, fullgraph=True, backend=BACKEND), theirs, *layer(9))
        x, weight, bias = layer(9)
        given = (
            x,
            weight,
            bias,
            self.labels(9).int(),
            normal(9, dtype=torch.float32),
            None,
            [True] * 3,
        )
        torch.library.opcheck(_loss_products.differentiate, given)
