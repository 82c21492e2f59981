"""What the tests of the generated packages share.

With a GPU the kernels run on it. Without one, each library is built on the CPU model, whose device
memory is the host's, and the few calls to torch.cuda are stood in for.
"""

import contextlib
import types
import unittest
from unittest import mock

import drawn
import experts
import gradients
import ops
import quantized
import torch
import training

PACKAGES = ops, quantized, experts, gradients, drawn, training
HAS_GPU = torch.cuda.is_available()
DEVICE = "cuda" if HAS_GPU else "cpu"
needs_gpu = unittest.skipUnless(HAS_GPU, "it needs a GPU")


def small(*shape, dtype=torch.bfloat16):
    return torch.randint(-3, 4, shape).to(DEVICE, dtype)


def in_shared_memory(name):
    """The model runs in a child process."""
    allocate = getattr(torch.Tensor, name)

    def allocate_shared(like, *arguments, **options):
        tensor = allocate(like, *arguments, **options)
        return tensor.share_memory_() if type(tensor) is torch.Tensor and tensor.is_cpu else tensor

    return mock.patch.object(torch.Tensor, name, allocate_shared)


class OnAnyDevice(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(1)
        stream = types.SimpleNamespace(cuda_stream=None)
        stand_ins = [
            *map(in_shared_memory, ("new_empty", "new_empty_strided")),
            *(mock.patch.object(x._binding, "_DEVICE_TYPES", ("cpu",)) for x in PACKAGES),
            mock.patch("torch.cuda.device", lambda device: contextlib.nullcontext()),
            mock.patch("torch.cuda.current_stream", lambda device: stream),
        ]
        for patch in [] if HAS_GPU else stand_ins:
            patch.start()
            self.addCleanup(patch.stop)

    def assert_same(self, found, expected):
        torch.testing.assert_close(found, expected, rtol=0, atol=0)
