"""tilegen.compile, and with it every kind of operation through libtilegen."""

import inspect
import os
import tempfile
import warnings
from pathlib import Path
from unittest import mock

import tilegen
import torch
from package_support import BACKEND, PackageTest, normal
from support import DEVICE, needs_gpu, small

LINEAR = "a: {type: bf16, layout: row}, b: {type: bf16, layout: col}"


def compile_one(keys):
    return tilegen.compile(f"operations: {{own: {{{keys}}}}}")


def indices(*values):
    return torch.tensor(values, dtype=torch.int32, device=DEVICE)


class Compile(PackageTest):
    def setUp(self):
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_a_path_or_the_text(self):
        path = self.folder / "mlp.yaml"
        path.write_bytes(f"\ufeffoperations:\r\n  up: {{{LINEAR}}}\r\n".encode())
        ops = tilegen.compile(path)
        self.assertIs(tilegen.compile(str(path)), ops)
        self.assertEqual([*inspect.signature(ops.up).parameters], "a b c alpha beta out".split())
        a, b, c = small(5, 40), small(24, 40).t(), small(5, 24)
        self.assert_same(ops.up(a, b, c, alpha=2), (2 * a.float() @ b.float() + c).bfloat16())
        with self.assertRaisesRegex(TypeError, "mlp.up: a is torch.float32"):
            ops.up(a.float(), b)
        torch.library.opcheck(ops.custom_ops["up"], (a, b))

    def test_mistakes_are_named(self):
        with self.assertRaisesRegex(ValueError, "config:1.*bf17"):
            compile_one(LINEAR.replace("bf16", "bf17"))
        with self.assertRaisesRegex(ValueError, "nothing can be named `lambda`"):
            tilegen.compile(f"operations: {{lambda: {{{LINEAR}}}}}")
        with warnings.catch_warnings(record=True, action="always") as caught:
            compile_one(f"{LINEAR}, inputs: {{spare: row}}, epilogue: acc")
        self.assertIn("spare", str(caught[0].message))
        with self.assertRaises(FileNotFoundError):
            tilegen.compile("no-such.yaml")
        (self.folder / "wide.yaml").write_text("operations:", encoding="utf-16")
        with self.assertRaisesRegex(ValueError, "save it as UTF-8"):
            tilegen.compile(self.folder / "wide.yaml")

    def test_only_selected_kernels_are_compiled(self):
        with mock.patch.dict(os.environ, TILEGEN_CACHE_DIR=str(self.folder)):
            ops = compile_one(f"{LINEAR}, epilogue: acc + 3")
        before = len([*self.folder.iterdir()])
        a, b = small(5, 40), small(24, 40).t()
        for _ in range(2):
            self.assert_same(ops.own(a, b), (a.float() @ b.float() + 3).bfloat16())
        self.assertEqual((before, len([*self.folder.iterdir()])), (1, 2))

    def test_a_failure_to_compile_is_reported_and_passes(self):
        ops, a = compile_one(f"{LINEAR}, epilogue: acc + 4"), small(8, 8)
        with mock.patch.dict(os.environ, TILEGEN_CACHE_MIB="much"):
            with self.assertRaisesRegex(RuntimeError, "TILEGEN_CACHE_MIB must be"):
                ops.own(a, a.t())
        self.assert_same(ops.own(a, a.t()), (a.float() @ a.float().t() + 4).bfloat16())

    def test_integer_scalars(self):
        ops = compile_one("a: {type: s8, layout: row}, b: {type: s8, layout: col}, d: {type: s32}")
        a, b = small(5, 32, dtype=torch.int8), small(24, 32, dtype=torch.int8).t()
        self.assert_same(ops.own(a, b, alpha=-3), (-3 * a.float() @ b.float()).int())
        with self.assertRaisesRegex(ValueError, "no int32"):
            ops.own(a, b, alpha=2**31)

    def test_groups_and_a_reduction(self):
        outputs = "outputs: {most: {value: acc, reduce: max, per: row}}"
        ops = compile_one(f"{LINEAR}, groups: m, gather: true, epilogue: acc, {outputs}")
        a, b, rows = small(4, 40), small(2, 24, 40).mT, indices(3, 0, 1)
        d, most = ops.own(a, b, indices(1, 3), rows)
        expected = (a[rows][:, None].float() @ b[[0, 1, 1]].float())[:, 0]
        self.assert_same((d, most), (expected.bfloat16(), expected.amax(1)))

    def test_gradients_under_the_compiler(self):
        ops = compile_one(
            f"{LINEAR}, inputs: {{bias: column}}, epilogue: tanh(acc + bias), backward: true"
        )
        layer = torch.compile(lambda x, w, b: ops.own(x, w.t(), b), fullgraph=True, backend=BACKEND)
        given = normal(2, 3, 5, 40), normal(24, 40, scale=0.1), normal(24)
        self.assert_agrees(layer, lambda x, w, b: (x @ w.t() + b).tanh(), *given)

    @needs_gpu
    def test_a_kernel_is_compiled_during_a_capture(self):
        ops, a = compile_one(f"{LINEAR}, epilogue: acc + 5"), small(300, 40)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            d = ops.own(a, a.t())
        graph.replay()
        self.assert_same(d, (a.float() @ a.float().t() + 5).bfloat16())
