"""What the tests of the tilegen package share. Without a GPU, model_driver.c runs its kernels."""

import contextlib
from unittest import mock

import torch
from support import DEVICE, HAS_GPU, OnAnyDevice
from tilegen import _compile, _products
from torch.utils._python_dispatch import TorchDispatchMode

BACKEND = "inductor" if HAS_GPU else "aot_eager"

if not HAS_GPU:
    _products.is_on_gpu = lambda tensor: tensor.is_cpu
    _compile.compute_capability = lambda device: 90


def normal(*shape, dtype=torch.bfloat16, scale=1.0):
    return (torch.randn(shape) * scale).to(DEVICE, dtype)


@contextlib.contextmanager
def autocast(dtype):
    """For CUDA, which on the CPU model concerns tilegen alone."""
    with mock.patch("torch.cuda.amp.common.amp_definitely_not_available", lambda: False):
        with (
            mock.patch("torch.cuda.is_bf16_supported", lambda: True),
            torch.autocast("cuda", dtype),
        ):
            yield


class Operators(TorchDispatchMode):
    """Counts the products that run: tilegen's, and PyTorch's."""

    ours = theirs = 0

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        self.ours += function.namespace.startswith("tilegen")
        self.theirs += function.namespace == "aten" and function._opname.endswith(("mm", "linear"))
        return function(*arguments, **(options or {}))


class PackageTest(OnAnyDevice):
    packages = ("tilegen",)

    def assert_near(self, found, expected, tolerance=2**-7):
        """In the norm, and for each of several."""
        if not isinstance(found, torch.Tensor):
            for ours, theirs in zip(found, expected, strict=True):
                self.assert_near(ours, theirs, tolerance)
            return
        self.assertEqual(found.shape, expected.shape)
        error = (found.double() - expected.double()).norm()
        self.assertLessEqual(
            float(error.detach()), tolerance * float(expected.detach().double().norm())
        )

    def assert_agrees(self, function, reference, *tensors, tolerance=2**-7):
        """In its result and gradients, with the reference in f64. And also under no_grad."""

        def run(own, convert):
            leaves = [convert(x.detach()).requires_grad_() for x in tensors]
            y = own(*leaves)
            weights = torch.linspace(0.5, 1.5, y.numel(), device=y.device).view(y.shape)
            return y, *torch.autograd.grad(y, leaves, weights.bfloat16().to(y.dtype))

        expected = run(reference, torch.Tensor.double)
        self.assert_near(run(function, lambda x: x), expected, tolerance)
        with torch.no_grad():
            self.assert_near(function(*tensors), expected[0], tolerance)
