"""Gradients, against those that autograd finds for the same operation written in PyTorch."""

import contextlib
import functools
import inspect
import json
import random
from pathlib import Path
from unittest import mock

import drawn
import gradients
import in_pytorch
import torch
import training
import training_step as example
from measuring import distance
from support import DEVICE, OnAnyDevice

M, N, K, SOURCE_ROWS = 9, 7, 10, 6


def read_operations(package):
    manifest = Path(package.__file__).with_name("manifest.json")
    return json.loads(manifest.read_text())["operations"]


def indices(values):
    return torch.tensor(values, dtype=torch.int32, device=DEVICE)


def draw_arguments(rng, package, name, description):
    """With empty groups, rows in none, indices out of range, and tensors that batches share."""
    operation, axis = package._operations[name], description.get("groups")
    parameters = inspect.signature(getattr(package, name)).parameters
    batch = 3 if axis else rng.choice([0, 0, 2])
    extents = {"m": M, "n": N, "k": K, "a": SOURCE_ROWS}
    given = {own: rng.choice([1.0, 0.6]) for own in operation.values}
    for x in operation.inputs:
        if x.name == "group_ends":
            given[x.name] = indices([3, 3, extents[axis] - rng.choice([0, 2])])
        elif x.name == "a_rows":
            given[x.name] = indices([rng.randint(-1, SOURCE_ROWS) for _ in range(M)])
        elif x.name == "d_rows":
            given[x.name] = indices(rng.sample(range(-1, M + 1), M))
        elif x.name == "b2":
            given[x.name] = torch.randn_like(given["b"]) / 2
        elif x.name in parameters:
            front = [batch] if batch and not x.unbatched and rng.random() < 0.6 else []
            shape, flipped = [extents[own] for own in x.axes], x.ld and not x.row_major
            tensor = torch.randn(front + (shape[::-1] if flipped else shape), device=DEVICE) / 2
            given[x.name] = (tensor.mT if flipped else tensor).to(x.dtype)
    if operation.beta_needs_c and rng.random() < 0.3:
        del given["c"], given["beta"]
    for x in given.values():
        if isinstance(x, torch.Tensor) and x.is_floating_point():
            x.requires_grad_(x is given["a"] or rng.random() < 0.8)
    return given


@contextlib.contextmanager
def without_kernels(package):
    """PyTorch stands in for them, so that none need be compiled."""
    descriptions = read_operations(package)

    def run(operation, *arguments):
        outputs = operation.allocate(*arguments)
        results = in_pytorch.run(descriptions[operation.name], operation._by_name(arguments))
        for x, result in zip(as_tuple(outputs), results.values(), strict=True):
            x.copy_(result)
        return outputs

    operations = package._operations.values()
    natives = [x.native for x in operations]
    for x in operations:
        x.native = functools.partial(run, x)
    try:
        yield
    finally:
        for x, native in zip(operations, natives, strict=True):
            x.native = native


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


class Backward(OnAnyDevice):
    packages = ("drawn", "gradients", "training")

    def check(self, package, name, description, seed, function=None, tolerance=1e-9):
        rng = random.Random(seed)
        given = draw_arguments(rng, package, name, description)
        variables = {key: x for key, x in given.items() if getattr(x, "requires_grad", False)}
        expected = in_pytorch.run(description, given)
        found = as_tuple((function or getattr(package, name))(**given))
        losses = [sum(0 * x.sum() for x in variables.values()) for _ in range(2)]
        for ours, theirs in zip(found, expected.values(), strict=True):
            is_written = theirs.isfinite()
            close = {"rtol": tolerance, "atol": tolerance, "check_dtype": False}
            torch.testing.assert_close(ours[is_written], theirs[is_written], **close)
            if ours.requires_grad and (len(found) == 1 or rng.random() < 0.8):
                weights = torch.randn_like(ours)[is_written]
                losses = [
                    loss + (x[is_written] * weights).sum()
                    for loss, x in zip(losses, (ours, theirs), strict=True)
                ]
        ours, theirs = (torch.autograd.grad(x, list(variables.values())) for x in losses)
        named = (dict(zip(variables, x, strict=True)) for x in (ours, theirs))
        torch.testing.assert_close(*named, rtol=tolerance, atol=tolerance)

    def test_random_operations_have_autograds_gradients(self):
        with without_kernels(drawn):
            for seed, (name, description) in enumerate(read_operations(drawn).items()):
                for turn in range(2 * ("backward" in description and name.startswith("op"))):
                    with self.subTest(description):
                        self.check(drawn, name, description, seed + turn)

    def test_infinite_slopes_that_nothing_uses_reach_no_gradient(self):
        losses = {
            "root_of_relu": lambda d: d.sum(),
            "root_of_max": lambda d: d.sum(),
            "masked_rows": lambda lse: lse[1:].sum(),  # the first row has no element
            "unused_log": lambda d, logs: d.sum(),
            "half_passed": lambda d: d.sum(),
        }
        for name, loss in losses.items():
            a, b, b2 = (torch.randn(rows, K, device=DEVICE).double() for rows in (M, N, N))
            given = {"a": a.requires_grad_(), "b": b.requires_grad_().t()}
            given |= {"b2": b2.t()} if name == "half_passed" else {}
            expected = loss(*in_pytorch.run(read_operations(drawn)[name], given).values())
            with self.subTest(name), without_kernels(drawn):
                found = loss(*as_tuple(getattr(drawn, name)(**given)))
                torch.testing.assert_close(
                    *(torch.autograd.grad(x, (a, b)) for x in (found, expected))
                )

    def test_a_row_input_may_be_a_column_vector(self):
        a, b, gain = (torch.randn(x, device=DEVICE).double() for x in [(2, M, K), (N, K), (M,)])
        gain.requires_grad_()
        losses = (gradients.gated(a, b.t(), b.t(), x).sum() for x in (gain, gain[:, None]))
        self.assert_same(*(torch.autograd.grad(loss, gain) for loss in losses))

    def test_a_second_derivative_is_refused(self):
        given = draw_arguments(random.Random(0), gradients, "gated", {})
        with self.assertRaisesRegex(RuntimeError, "no second derivatives"):
            torch.autograd.grad(gradients.gated(**given).sum(), given["a"], create_graph=True)

    def test_the_kernels_give_them_too(self):
        for name, description in read_operations(gradients).items():
            tolerance = 1e-9 if description["a"]["type"] == "f64" else 2**-5
            for seed in range(3 * ("backward" in description)):
                with self.subTest(name, seed=seed):
                    self.check(gradients, name, description, seed, tolerance=tolerance)

    def test_the_compiler_traces_them(self):
        for name in "gated", "experts":
            compiled = torch.compile(getattr(gradients, name), backend="aot_eager", fullgraph=True)
            self.check(gradients, name, read_operations(gradients)[name], 0, compiled)

    def test_nothing_is_kept_when_no_gradient_is_wanted(self):
        description = read_operations(gradients)["gelu"]
        given = draw_arguments(random.Random(0), gradients, "gelu", description)
        with mock.patch.object(gradients, "_run_gelu_forward") as keeping, torch.no_grad():
            gradients.gelu(**given)
        keeping.assert_not_called()

    def test_a_sums_gradient_has_no_strides(self):
        description = read_operations(gradients)["gated"]
        given = draw_arguments(random.Random(0), gradients, "gated", description)
        losses = gradients.gated(**given).sum(), in_pytorch.run(description, given)["d"].sum()
        torch.testing.assert_close(*(torch.autograd.grad(x, given["a"]) for x in losses))

    def test_the_examples_steps_are_pytorchs(self):
        with torch.device(DEVICE):
            x, grad_y, labels = example.normal(9, 16), example.normal(9, 16), torch.arange(9)
            up, gate, down = (example.weights(*own) for own in [(24, 16), (24, 16), (16, 24)])
            gpt2 = [x, up, example.normal(24), down, example.normal(16)]
        for tensors, theirs, ours in [
            (gpt2, example.pytorch_gpt2_mlp, (example.gpt2_mlp, example.FusedGpt2Mlp.apply)),
            (
                [x, gate, up, down],
                example.pytorch_llama_mlp,
                (example.llama_mlp, example.FusedLlamaMlp.apply),
            ),
        ]:
            exact = example.step(theirs, [own.double() for own in tensors], grad_y.double())
            for mlp in ours:
                with without_kernels(training):
                    found = example.step(mlp, tensors, grad_y)
                self.assertLess(max(map(distance, found, exact)), 2**-7)
        with without_kernels(training):
            losses = example.row_losses(x, up, labels)
        self.assertLess(distance(losses, example.pytorch_row_losses(x, up, labels)), 2**-7)
