"""A generated function takes what torch.matmul and F.linear do, and PyTorch's tools know it."""

import threading

import ops
import torch
from ops_test import gated_arguments, gated_reference
from support import DEVICE, HAS_GPU, OnAnyDevice, small
from torch.autograd import forward_ad
from torch.utils.flop_counter import FlopCounterMode


def matmul(a, b):
    return (a.float() @ b.float()).bfloat16()


class Arguments(OnAnyDevice):
    packages = ("ops",)

    def assert_linear(self, a, b):
        self.assert_same(ops.linear(a, b), matmul(a, b))

    def test_any_number_of_dimensions(self):
        b = small(24, 40).t()
        self.assert_linear(small(40), b)
        self.assert_linear(small(40), small(3, 24, 40).mT)
        self.assert_linear(small(2, 3, 5, 40), b)
        self.assert_linear(small(2, 1, 5, 40), small(3, 24, 40).mT)
        self.assert_linear(small(5, 40), small(1, 1, 24, 40).mT)
        self.assert_linear(small(2, 0, 5, 40), b)
        given = gated_arguments(2, 3)
        self.assert_same(ops.gated(**given), gated_reference(**given))
        given = gated_arguments(m=1)
        flat = {name: given[name][0] for name in ("a", "gain", "skip")}
        self.assert_same(ops.gated(**given | flat), tuple(x[0] for x in gated_reference(**given)))

    def test_a_tangent_is_refused_and_not_dropped(self):
        a, b = small(5, 40), small(24, 40).t()
        with self.assertRaisesRegex(RuntimeError, "ops.linear has no forward-mode derivative"):
            torch.func.jvp(lambda x: ops.linear(x, b), (a,), (a,))
        with forward_ad.dual_level():
            self.assert_linear(a, b)
            with self.assertRaisesRegex(RuntimeError, "no forward-mode derivative"):
                ops.linear(a, forward_ad.make_dual(b, b))

    def test_any_strides(self):
        self.assert_linear(small(40, 5).t(), small(40, 24))
        self.assert_linear(small(1, 40).expand(5, 40), small(24, 80)[:, ::2].t())
        self.assert_linear(small(5, 1).expand(3, 5, 40), small(24, 40).t())
        good = gated_arguments(3)
        for change in [
            {"b2": small(24, 48)[:, :40].t()},
            {"b2": small(3, 24, 40).mT},
            {"bias": good["bias"][:1].expand(24)},
            {"bias": small(24, 2, dtype=torch.float32).t()[:1]},
            {"gain": small(20, 2, dtype=torch.float32)[:, :1]},
            {"skip": good["skip"][:, :1].expand(3, 20, 24)},
        ]:
            given = good | change
            flat = {name: given[name].squeeze() for name in ("bias", "gain")}
            with self.subTest([*change]):
                self.assert_same(ops.gated(**given), gated_reference(**given | flat))

    def test_short_batches_of_swapped_rows_become_one_product(self):
        def lay_out(a):
            forms = ops._binding._forms({"a": a, "b": small(24, 40).t()})
            return ops._operations["linear"]._signature.lay_out(forms)

        short, long = small(8, 512, 40).transpose(0, 1), small(512, 8, 40).transpose(0, 1)
        self.assertEqual((lay_out(short).fields["m"], [*lay_out(short).copies]), (4096, ["a"]))
        self.assertEqual((lay_out(long).fields["m"], [*lay_out(long).copies]), (512, []))

    def test_a_bias_may_be_none(self):
        given = gated_arguments()
        expected = gated_reference(**given | {"bias": 0 * given["bias"]})
        self.assert_same(ops.gated(**given | {"bias": None}), expected)

    def test_autocast_converts_to_the_operations_types(self):
        a, b = small(5, 40, dtype=torch.float32), small(24, 40, dtype=torch.float32).t()
        expected = matmul(a, b)
        torch.set_autocast_enabled("cuda", True)
        self.addCleanup(torch.set_autocast_enabled, "cuda", False)
        self.assert_same(ops.linear(a, b), expected)

    def test_out_gets_d(self):
        a, b = small(5, 40), small(24, 40).t()
        for out in a.new_empty(5, 24), a.new_empty(5, 32)[:, :24], a.new_empty(24, 5).t(), small(0):
            version = out._version
            self.assertIs(ops.linear(a, b, out=out), out)
            self.assert_same(out, matmul(a, b))
            self.assertGreater(out._version, version)
        total = a.new_empty(5, 24).fill_(1)
        self.assert_same(ops.linear(a, b, total, out=total), matmul(a, b) + 1)
        with self.assertRaisesRegex(ValueError, r"out has shape \(4, 24\), not \(5, 24\)"):
            ops.linear(a, b, out=total[1:])
        with self.assertRaisesRegex(TypeError, "out is torch.float32"):
            ops.linear(a, b, out=total.float())
        with self.assertRaisesRegex(RuntimeError, "no argument may require a gradient"):
            ops.linear(a.requires_grad_(), b, out=total)

    def test_a_batch_may_depend_on_data(self):
        def layer(a, b, keep):
            return ops.linear(a[keep], b[keep]), ops.linear(a[0][keep.nonzero()[:, 0]], b[0])

        given = small(3, 5, 40), small(3, 24, 40).mT, torch.tensor([1, 0, 1], device=DEVICE) > 0
        backend = "inductor" if HAS_GPU else "aot_eager"
        self.assert_same(
            torch.compile(layer, fullgraph=True, backend=backend)(*given), layer(*given)
        )

    def test_flops_are_counted(self):
        given = gated_arguments(3)
        for function in ops.gated, ops.custom_ops["gated"]:
            with FlopCounterMode(display=False) as counter:
                function(**given)
            self.assertEqual(counter.get_total_flops(), 2 * 2 * 3 * 20 * 24 * 40)

    def test_the_c_operator_is_consistent(self):
        torch.library.opcheck(ops._operations["gated"].native, tuple(gated_arguments(2).values()))
        arguments = small(5, 40), small(24, 40).t(), None, 2.0, None
        torch.library.opcheck(ops._operations["linear"].native, arguments)

    def test_a_call_keeps_no_tensor(self):
        a, b = small(5, 40), small(24, 40).t()
        counts = a._use_count(), b._use_count()
        self.assertEqual(ops.linear(a, b)._use_count(), 1)
        with self.assertRaises(RuntimeError):
            ops._operations["linear"].native(a, b, a, 1.0, None)
        self.assertEqual((a._use_count(), b._use_count()), counts)

    def test_more_shapes_than_are_remembered(self):
        b, wrong = small(8, 40).t(), []

        def call(first):
            empty = small(0, 1, 40)
            wrong.extend(
                m
                for m in range(first, 4200, 2)
                if ops.linear(empty.expand(0, m, 40), b).shape != (0, m, 8)
            )

        threads = [threading.Thread(target=call, args=(first,)) for first in (1, 2)]
        for method in threading.Thread.start, threading.Thread.join:
            for thread in threads:
                method(thread)
        self.assertEqual(wrong, [])
        self.assert_linear(small(5, 40), b)
