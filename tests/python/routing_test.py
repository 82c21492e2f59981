"""Groups, gather and scatter from Python."""

import expert_layer
import ops
import torch
from measuring import distance
from support import DEVICE, OnAnyDevice, small


def indices(*values):
    return torch.tensor(values, dtype=torch.int32, device=DEVICE)


class Routing(OnAnyDevice):
    packages = ("ops", "experts")

    def routed_arguments(self):
        return {
            "a": small(4, 40),
            "b": small(3, 24, 40).mT,
            "group_ends": indices(2, 2, 5),
            "a_rows": indices(3, 0, 0, 9, 1),
            "d_rows": indices(6, 2, 0, 1, 4),
            "bias": small(3, 24, dtype=torch.float32),
        }

    def test_each_row_meets_its_expert_and_its_bias(self):
        x = self.routed_arguments()
        d = ops.routed(**x, d_row_count=7)
        self.assertEqual(d.shape, (7, 24))
        rows = torch.cat([x["a"], small(6, 40).zero_()]).float()[x["a_rows"]]
        for i, group in enumerate([0, 0, 2, 2, 2]):
            self.assert_same(d[x["d_rows"][i]], rows[i] @ x["b"][group].float() + x["bias"][group])
        self.assertEqual(ops.routed(**x).shape, (5, 24))

    def test_the_weight_gradient_has_a_matrix_for_each_group(self):
        dy, x = small(30, 16), small(30, 24)
        found = ops.gradient(dy.t(), x, indices(11, 11, 30))
        parts = zip(dy.float().split([11, 0, 19]), x.float().split([11, 0, 19]), strict=True)
        self.assert_same(found, torch.stack([own_dy.t() @ own_x for own_dy, own_x in parts]))

    def test_mistakes_are_named(self):
        for change, error, message in [
            (
                {"group_ends": indices(5)},
                ValueError,
                "b has shape .* 1 in front, which is the length of",
            ),
            ({"group_ends": indices(2, 2, 5).long()}, TypeError, "group_ends is torch.int64"),
            ({"a": small(3, 4, 40)}, ValueError, r"it must be \(a_row_count, k\)$"),
            ({"d_rows": indices(0, 1)}, ValueError, r"d_rows has shape \(2,\); it must be \(m=5\)"),
            ({"d_row_count": -1}, ValueError, "d_row_count is -1"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                ops.routed(**self.routed_arguments() | change)

    def test_the_registration_is_consistent(self):
        x = self.routed_arguments() | {"d_rows": indices(4, 2, 0, 1, 3)}
        torch.library.opcheck(ops.custom_ops["routed"], (), x)

    def test_the_example_layer_is_the_sum_over_a_tokens_experts(self):
        x, gate_up, down = small(6, 40) / 4, small(5, 2 * 24, 40) / 4, small(5, 40, 24)
        weights, chosen = torch.randn(6, 5, device=DEVICE).softmax(1).topk(2)
        gate, up = torch.einsum("tk,tenk->ten", x.float(), gate_up[chosen].float()).chunk(2, -1)
        hidden = torch.nn.functional.silu(gate) * up
        expected = torch.einsum("te,ten,tekn->tk", weights, hidden, down[chosen].float())
        for layer in expert_layer.layer, expert_layer.pytorch_layer:
            self.assertLess(distance(layer(x, chosen, weights, gate_up, down), expected), 2**-7)
