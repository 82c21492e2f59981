"""What the tests of the generated packages and of the tilegen package share.

With a GPU the kernels run on it. Without one they run on the CPU model, whose device memory is the
host's, and the few calls to PyTorch's CUDA side are stood in for.
"""

import contextlib
import ctypes
import importlib
import types
import unittest
from ctypes import POINTER, c_int32, c_int64, c_void_p
from unittest import mock

import torch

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
        is_real = (
            type(tensor) is torch.Tensor and tensor.is_cpu and not torch.compiler.is_compiling()
        )
        return tensor.share_memory_() if is_real else tensor

    return mock.patch.object(torch.Tensor, name, allocate_shared)


def stand_in_for_cuda(native):
    """Gives the C operators of one package shared memory, and no device or stream."""
    find, dtypes = native._find, {code: dtype for dtype, code in native._dtype_codes().items()}
    shape = POINTER(c_int64)

    @ctypes.CFUNCTYPE(c_int32, c_int64, shape, shape, c_int32, c_int32, c_int32, c_void_p)
    def empty_strided(rank, sizes, strides, dtype, device_type, device_index, result):
        with torch._C._DisableTorchDispatch():
            tensor = torch.empty_strided(sizes[:rank], strides[:rank], dtype=dtypes[dtype])
            tensor.untyped_storage().fill_(0xFF).share_memory_()
        capsule = torch._C._aoti.unsafe_alloc_void_ptr_from_tensor(tensor)
        open_capsule = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_void_p)
        handle = open_capsule(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, None)
        c_void_p.from_address(result).value = handle
        return 0

    succeed = ctypes.CFUNCTYPE(c_int32)(lambda: 0)
    functions = dict.fromkeys(
        ("create_cuda_guard", "delete_cuda_guard", "get_current_cuda_stream"), succeed
    )
    functions["empty_strided"] = empty_strided
    native._find = lambda name: functions.get(name) or find(name)


class OnAnyDevice(unittest.TestCase):
    packages = ()  # the names of those that it calls

    @classmethod
    def setUpClass(cls):
        for name in () if HAS_GPU else cls.packages:
            native = importlib.import_module(f"{name}._native")
            if native._library.DEVICE_TYPES != ("cpu",):
                native._library.DEVICE_TYPES = ("cpu",)
                stand_in_for_cuda(native)

    def setUp(self):
        torch.manual_seed(1)
        stream = types.SimpleNamespace(cuda_stream=None)
        stand_ins = [
            in_shared_memory("new_empty"),
            mock.patch("torch.cuda.device", lambda device: contextlib.nullcontext()),
            mock.patch("torch.cuda.current_stream", lambda device: stream),
        ]
        for patch in [] if HAS_GPU else stand_ins:
            patch.start()
            self.addCleanup(patch.stop)

    def assert_same(self, found, expected):
        torch.testing.assert_close(found, expected, rtol=0, atol=0)
