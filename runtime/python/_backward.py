"""Gives an operation with `backward` its formula, from the operations that were derived for it."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ._binding import Operand, Operation, as_tuple


@dataclass(frozen=True)
class Step:
    """One of the catalog's operations, and its custom op."""

    custom_op: Any
    operation: Operation

    def operand(self, name: str) -> Operand:
        return next(x for x in self.operation.inputs if x.name == name)

    def __call__(self, **given: Any) -> dict[str, Tensor]:
        results = as_tuple(self.operation.run_by_name(given))
        return {x.name: tensor for x, tensor in zip(self.operation.outputs, results, strict=True)}


def _dense(tensor: Tensor, row_major: bool) -> Tensor:
    """Autograd hands over gradients with any strides, 0 included."""
    return tensor.contiguous() if row_major or tensor.dim() < 2 else tensor.mT.contiguous().mT


def _is_within(rows: Tensor, count: int) -> Tensor:
    return ((rows >= 0) & (rows < count))[:, None]


def _take_rows(matrix: Tensor, rows: Tensor) -> Tensor:
    """As a kernel gathers: an index out of range gives zeros."""
    *batch, count, columns = matrix.shape
    if count == 0:
        return matrix.new_zeros((*batch, len(rows), columns))
    return matrix.index_select(-2, rows.clamp(0, count - 1)).where(_is_within(rows, count), 0)


def _add_rows(matrix: Tensor, rows: Tensor, count: int) -> Tensor:
    """The gradient of _take_rows."""
    total = matrix.new_zeros((*matrix.shape[:-2], count, matrix.shape[-1]))
    if count == 0:
        return total
    return total.index_add(-2, rows.clamp(0, count - 1), matrix.where(_is_within(rows, count), 0))


def _clear_ungrouped(tensor: Tensor, ends: Tensor) -> Tensor:
    """No kernel writes the rows past the last group, and no result depends on them."""
    positions = torch.arange(tensor.shape[0], device=tensor.device)
    is_grouped = positions < (ends.max() if ends.shape[0] else 0)
    return tensor.where(is_grouped[:, None] if tensor.dim() == 2 else is_grouped, 0)


def _sum_to(gradient: Tensor, shape: torch.Size) -> Tensor:
    """Adds up the batches that share a tensor."""
    if shape[-1:] == (1,) and len(shape) == 2 and gradient.shape[-1] != 1:
        gradient = gradient[..., None]  # of a row input that was given as (m, 1)
    return gradient.reshape(shape) if gradient.dim() < len(shape) else gradient.sum_to_size(shape)


@dataclass(frozen=True)
class Backward:
    forward: Step
    parameters: tuple[str, ...]  # the forward's, in order
    results: tuple[str, ...]  # those of its outputs that gradients flow through
    grad_acc: Step | None
    grad_a: Step
    grad_b: Step
    recomputes: bool  # grad_acc multiplies the forward's A and B again
    passed: dict[str, str]  # variables whose gradient is D's, and the name of a factor, or ""
    groups: str  # "m", "k" or ""

    def register(self) -> None:
        self.forward.custom_op.register_autograd(self._differentiate, setup_context=self._save)

    def _save(self, ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        given = dict(zip(self.parameters, inputs, strict=True))
        given |= self.forward.operation.read_values(given)
        outputs = {
            x.name: tensor
            for x, tensor in zip(self.forward.operation.outputs, as_tuple(output), strict=True)
        }
        tensors = {name: x for name, x in (given | outputs).items() if isinstance(x, Tensor)}
        needed = {"a", "b", "b2", "group_ends", "a_rows", "d_rows"}
        if self.grad_acc:  # its own `c` is D's gradient
            names = {x.name for x in self.grad_acc.operation.inputs} - {"c"}
            needed |= names | ({"c"} if "forward_c" in names else set())
        ctx.saved_names = [name for name in tensors if name in needed]
        ctx.save_for_backward(*(tensors[name] for name in ctx.saved_names))
        ctx.numbers = {name: x for name, x in given.items() if name not in tensors}
        ctx.forms = {name: (x.shape, x.dtype) for name, x in tensors.items()}
        ctx.wanted = {name for name in given if name in tensors and tensors[name].requires_grad}
        ctx.mark_non_differentiable(*(x for name, x in outputs.items() if name not in self.results))
        ctx.set_materialize_grads(False)  # or each kept matrix would get one of zeros

    def _read_gradients(
        self, ctx: Any, saved: dict[str, Any], gradients: tuple[Tensor | None, ...]
    ) -> dict[str, Tensor]:
        """Those of the results, by the names that grad_acc has for them."""
        found = {}
        for x, given in zip(self.forward.operation.outputs, gradients, strict=True):
            if x.name not in self.results:
                continue
            shape, dtype = ctx.forms[x.name]
            gradient = saved["a"].new_zeros(shape, dtype=dtype) if given is None else given
            if x.axes.startswith("d"):
                gradient = _take_rows(gradient, saved["d_rows"])
            found[f"grad_{x.name}"] = _dense(gradient, x.row_major or not x.ld)
        return found

    def _run_grad_acc(self, step: Step, known: dict[str, Any]) -> dict[str, Tensor]:
        names = [x.name for x in step.operation.inputs] + step.operation.values
        known = known | {f"forward_{name}": known.get(name) for name in ("alpha", "beta", "c")}
        if "forward_c" in names and self.forward.operation.beta_needs_c and known["beta"] == 0:
            # The forward call has not read C, which may be absent or hold anything.
            rows = known["a_rows" if "a_rows" in known else "a"].shape[
                -1 if "a_rows" in known else -2
            ]
            zeros = known["a"].new_zeros(
                (rows, known["b"].shape[-1]), dtype=step.operand("forward_c").dtype
            )
            known["forward_c"] = _dense(zeros, step.operand("forward_c").row_major)
        if not self.recomputes:  # an empty product adds nothing to D's gradient
            *batch, m, n = known["grad_d"].shape
            a, b = known["a"].new_empty((*batch, m, 0)), known["a"].new_empty((0, n))
            known |= {"a": a, "b": b, "c": known["grad_d"], "beta": 1.0}
        if not step.operation.beta_needs_c:
            names.remove("c")
        return step(**{name: known[name] for name in names})

    def _run_grad_a(
        self, known: dict[str, Any], pairs: list[tuple[Tensor, Tensor]], alpha: float
    ) -> Tensor:
        """`pairs` has each product's gradient and its B."""
        routing = {"group_ends": known["group_ends"]} if self.groups else {}
        total = None
        for gradient, b in pairs:
            left, right = (b, gradient.mT) if self.groups == "k" else (gradient, b.mT)
            total = self.grad_a(
                a=left, b=right, c=total, alpha=alpha if total is None else 1.0, **routing
            )["d"]
        assert total is not None
        if self.groups:
            total = _clear_ungrouped(total, known["group_ends"])
        if "a_rows" in known:
            total = _add_rows(total, known["a_rows"], known["a"].shape[-2])
        return total.mT if self.groups == "k" else total

    def _run_grad_b(
        self, known: dict[str, Any], a: Tensor, gradient: Tensor, alpha: float
    ) -> Tensor:
        routing = {"group_ends": known["group_ends"]} if self.groups else {}
        are_rows = not self.grad_b.operand("a").row_major and self.grad_b.operand("b").row_major
        if are_rows and known["b"].dim() == 2 and a.dim() == 3 and a.shape[0] == gradient.shape[0]:
            # One product adds up the batches too, and rounds only once.
            a, gradient = a.flatten(0, 1).contiguous(), gradient.flatten(0, 1)
        total = self.grad_b(a=a.mT, b=gradient, alpha=alpha, **routing)["d"]
        return _clear_ungrouped(total, known["group_ends"]) if self.groups == "k" else total

    def _differentiate(self, ctx: Any, *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():  # autograd would take what was kept for a constant
            raise RuntimeError(
                "tilegen's operations have no second derivatives, so no create_graph"
            )
        known = dict(zip(ctx.saved_names, ctx.saved_tensors, strict=True)) | ctx.numbers
        known |= self._read_gradients(ctx, known, gradients)
        results: dict[str, Tensor] = {}
        passes_products = "acc" in self.passed and "b2" not in known
        if self.grad_acc and (not passes_products or ctx.wanted - {"a", "b"} - {*self.passed}):
            results = self._run_grad_acc(self.grad_acc, known)
        found = {name[len("grad_") :]: x for name, x in results.items() if name != "d"}
        for name, factor in self.passed.items():
            if name in ctx.wanted:
                found[name] = known["grad_d"] * known[factor] if factor else known["grad_d"]
        if self.groups == "m":
            for x in self.forward.operation.inputs:
                if x.name in ctx.wanted & found.keys() and x.unbatched:
                    found[x.name] = _clear_ungrouped(found[x.name], known["group_ends"])

        of_acc = known["grad_d"] if "acc" in self.passed else results["d"]
        alpha = known[self.passed["acc"]] if self.passed.get("acc") else 1.0
        products = [("b", of_acc, alpha)] + ([("b2", found["acc2"], 1.0)] if "b2" in known else [])
        if "a" in ctx.wanted:
            found["a"] = self._run_grad_a(
                known, [(x, known[name]) for name, x, _ in products], alpha
            )
        if ctx.wanted & {"b", "b2"}:
            a = _take_rows(known["a"], known["a_rows"]) if "a_rows" in known else known["a"]
            for name, gradient, own_alpha in products:
                if name in ctx.wanted:
                    found[name] = self._run_grad_b(known, a, gradient, own_alpha)
        return tuple(
            _sum_to(found[name], ctx.forms[name][0]).to(ctx.forms[name][1])
            if name in ctx.wanted and name in found
            else None
            for name in self.parameters
        )
