"""tilegen.optimize, on modules that are written here."""

import copy
import pickle

import tilegen
import torch
from package_support import BACKEND, Operators, PackageTest, normal
from support import DEVICE
from torch import nn
from torch.nn import functional
from torch.nn.utils import parametrizations


class Block(nn.Module):
    """Its children's names say nothing of their roles."""

    def __init__(self, hidden, bias=True):
        super().__init__()
        self.p, self.q, self.r = (
            nn.Linear(24, 16, bias),
            nn.Linear(16, 24, bias),
            nn.Linear(16, 24, bias),
        )
        self.act, self.drop, self.hidden = nn.SiLU(), nn.Dropout(0.0), hidden

    def forward(self, x):
        return self.drop(self.p(self.hidden(self, x)))


def swiglu(block, x):
    return block.q(x) * block.act(block.r(x))


def stores(block, x):
    block.seen = swiglu(block, x)
    return block.seen


def outside_autocast(block, x):
    with torch.autocast("cuda", enabled=False):
        return swiglu(block, x)


class Reversal(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: x.clone())
    backward = staticmethod(lambda ctx, gradient: -gradient)


class Varied(nn.Linear):
    def __init__(self, function):
        super().__init__(16, 16, bias=False)
        self.function = function

    def forward(self, x):
        return self.function(x, self.weight)


class Transposed(nn.Module):
    def __init__(self, factor=1):
        super().__init__()
        self.weight, self.factor = nn.Parameter(torch.randn(16, 16)), factor

    def forward(self, x):
        return x @ self.weight * self.factor


def optimized(model):
    """Returns its twin in f64, and the report."""
    twin = copy.deepcopy(model.to(DEVICE, torch.bfloat16)).double()
    return twin, tilegen.optimize(model)


class Optimize(PackageTest):
    def assert_follows(self, model, twin, function=None):
        function = model if function is None else function
        x = normal(2, 3, 16)
        self.assert_agrees(function, twin, x, tolerance=2**-6)
        found, expected = (
            torch.autograd.grad(
                own(x.to(dtype)).square().sum(), [*owner.parameters()], materialize_grads=True
            )
            for own, owner, dtype in ((function, model, x.dtype), (twin, twin, torch.float64))
        )
        self.assert_near(found, expected, 2**-5)

    def count_products(self, model):
        with Operators() as count, torch.no_grad():
            model(normal(3, 16))
        return count.ours, count.theirs

    def test_blocks_are_known_by_what_they_compute(self):
        def by_hand(block, x):
            h = block.q(x)
            return block.drop(0.5 * h * (1 + torch.erf(h / 2**0.5)))

        for model, description in [
            (Block(swiglu), "gated MLP with silu"),
            (Block(swiglu, bias=False), "gated MLP with silu"),
            (Block(by_hand), "MLP with gelu"),
            (
                Block(lambda block, x: (h := block.q(x)) * (1.702 * h).sigmoid()),
                "MLP with quick_gelu",
            ),
            (nn.Sequential(nn.Linear(16, 8), nn.ReLU(inplace=True)), "linear layer with relu"),
            (nn.Sequential(Transposed(), nn.GELU("tanh"), Transposed()), "MLP with gelu_tanh"),
        ]:
            with self.subTest(description):
                twin, report = optimized(model)
                self.assertEqual((report.replaced[""], report.left), (description, {}))
                self.assertEqual(self.count_products(model), (1 + ("MLP" in description), 0))
                self.assert_follows(model, twin)

    def test_what_only_looks_alike_is_left(self):
        for hidden in [
            lambda block, x: block.act(block.q(x).clamp(max=100)) * block.r(x),
            lambda block, x: block.act(block.q(x)) + block.r(x),
            lambda block, x: block.act(block.q(x)) * block.r(2 * x),
            lambda block, x: block.act(block.q(x)) * 1.001,
            lambda block, x: functional.dropout(block.act(block.q(x)), 0.1, block.training),
            lambda block, x: block.act(block.q(x)) if x.shape[0] > 1 else block.q(x),
            lambda block, x: swiglu(block, x).detach(),
            lambda block, x: swiglu(block, x).flatten(1),
            lambda block, x: swiglu(block, x).squeeze(-1),
            lambda block, x: Reversal.apply(swiglu(block, x)),
            torch.no_grad()(swiglu),
            outside_autocast,
            stores,
        ]:
            _, report = optimized(Block(hidden).eval())
            self.assertEqual(([*report.replaced], [*report.left]), (["p", "q", "r"], [""]))
        others = [
            Transposed(1.001),
            nn.Conv1d(2, 2, 1),
            parametrizations.weight_norm(nn.Linear(2, 2)),
        ]
        report = tilegen.optimize(nn.ModuleList([*others, nn.Embedding(4, 4), nn.LayerNorm(4)]))
        self.assertEqual((report.replaced, [*report.left][:3]), ({}, ["0", "1", "2"]))
        self.assertIn("*: it is parametrized", str(report))

    def test_a_layer_must_agree_in_more_than_its_values(self):
        for function in [
            lambda x, weight: functional.linear(x, weight.detach()),
            lambda x, weight: functional.linear(Reversal.apply(x), weight),
            lambda x, weight: functional.linear(x, weight).squeeze(1),
            torch.autocast("cuda", enabled=False)(functional.linear),
        ]:
            self.assertEqual(tilegen.optimize(Varied(function)).replaced, {})
        model = Varied(lambda x, weight: functional.linear(x, weight.to(x.dtype))).to(DEVICE)
        with torch.inference_mode():
            self.assertEqual(tilegen.optimize(model).left, {})
        x = normal(3, 16)
        self.assert_same(model(x), functional.linear(x, model.weight.bfloat16()))

    def test_it_leaves_no_trace_but_the_classes(self):
        model = Block(swiglu)
        model.r.weight = model.q.weight
        before, state = model.state_dict(keep_vars=True), torch.get_rng_state()
        report = tilegen.optimize(model)
        self.assertEqual(tilegen.optimize(model), report)
        self.assertTrue(
            torch.equal(torch.get_rng_state(), state) and isinstance(model.p, nn.Linear)
        )
        after = model.state_dict(keep_vars=True)
        self.assertEqual([*map(id, before.values()), *before], [*map(id, after.values()), *after])
        model.to(DEVICE, torch.bfloat16)
        for own in copy.deepcopy(model), pickle.loads(pickle.dumps(model)):
            self.assertEqual(self.count_products(own), (2, 0))
            self.assertIs(own.r.weight, own.q.weight)

    def test_later_changes_to_a_block_count(self):
        def double(module, arguments, result):
            return 2 * result

        for change in [
            lambda block: block.q.register_forward_hook(double),
            lambda block: block.act.register_forward_pre_hook(lambda module, given: -given[0]),
            lambda block: block.drop.register_forward_hook(double),
            lambda block: block.register_forward_hook(double),
            lambda block: setattr(block, "act", nn.Tanh()),
            lambda block: setattr(block, "r", nn.Sequential(block.r, nn.Tanh())),
            lambda block: setattr(block.p, "forward", lambda x: x),
        ]:
            model = Block(swiglu)
            twin, _ = optimized(model)
            change(model)
            change(twin)
            self.assert_follows(model, twin)

    def test_later_changes_to_settings_count(self):
        for change in [
            lambda model: model.append(nn.Sigmoid()),
            lambda model: model.pop(2),
            lambda model: setattr(model[0], "factor", 2),
            lambda model: setattr(model[1], "negative_slope", 0.5),
        ]:
            model = nn.Sequential(Transposed(), nn.LeakyReLU(0.0), Transposed())
            twin, report = optimized(model)
            self.assertEqual(report.replaced[""], "MLP with relu")
            self.assert_follows(model[:2], twin[:2])
            change(model)
            change(twin)
            self.assert_follows(model, twin)

    def test_dropout_within_a_block_drops(self):
        model = nn.Sequential(
            nn.Linear(16, 24), nn.SiLU(), nn.Dropout(1.0), nn.Linear(24, 16, False)
        )
        optimized(model)
        self.assertEqual(model(normal(3, 16)).count_nonzero(), 0)
        self.assertGreater(model.eval()(normal(3, 16)).count_nonzero(), 0)

    def test_frozen_layers_and_second_derivatives(self):
        model = Block(swiglu)
        twin, _ = optimized(model)

        def slopes(own, x):
            own.q.requires_grad_(False)
            (first,) = torch.autograd.grad(own(own(x)).sum(), own.r.weight, create_graph=True)
            (second,) = torch.autograd.grad(first.square().sum(), own.r.bias)
            return second, *torch.autograd.grad(own(x).sum(), own.r.bias)

        x = normal(3, 16)
        self.assert_near(slopes(model, x), slopes(twin, x.double()), 2**-5)

    def test_it_compiles_whole(self):
        model = Block(swiglu)
        twin, _ = optimized(model)
        self.assert_follows(model, twin, torch.compile(model, fullgraph=True, backend=BACKEND))
