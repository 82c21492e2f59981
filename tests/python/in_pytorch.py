"""An operation of a manifest, computed by PyTorch alone, so that autograd can differentiate it."""

import ast
import operator

import torch
from torch.nn import functional


def gelu_tanh(x):
    return functional.gelu(x, approximate="tanh")


def slope_of(backward, **options):
    return lambda x: backward(torch.ones_like(x), x, **options)


FUNCTIONS = {
    **{name: getattr(torch, name) for name in "relu abs exp sigmoid tanh sqrt rsqrt log".split()},
    "erf": torch.erf,
    "min": torch.minimum,
    "max": torch.maximum,
    "clamp": lambda *operands: torch.clamp(*torch.broadcast_tensors(*operands)),
    "leaky_relu": lambda x, slope=0.01: torch.where(x > 0, x, x * slope),
    "where": lambda condition, x, y: torch.where(condition != 0, x, y),
    "silu": functional.silu,
    "gelu": functional.gelu,
    "gelu_tanh": gelu_tanh,
    "silu_grad": slope_of(torch.ops.aten.silu_backward),
    "gelu_grad": slope_of(torch.ops.aten.gelu_backward),
    "gelu_tanh_grad": slope_of(torch.ops.aten.gelu_backward, approximate="tanh"),
}
OPERATORS = {
    ast.USub: operator.neg,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
REDUCTIONS = {"sum": torch.sum, "max": torch.amax, "min": torch.amin, "logsumexp": torch.logsumexp}
REDUCED_DIMENSIONS = {"row": (-1,), "column": (-2,), "scalar": (-2, -1)}


def evaluate(text, names):
    """The language is a part of Python's. `names` also has the results of row() and column()."""

    def value(node):
        match node:
            case ast.Constant(number):
                return names["acc"].new_tensor(number)
            case ast.Name(name) | ast.Call(ast.Name(name), []):
                return names[name]
            case ast.Call(ast.Name(name), operands):
                return FUNCTIONS[name](*map(value, operands))
            case ast.UnaryOp(sign, x):
                return OPERATORS[type(sign)](value(x))
            case ast.BinOp(x, sign, y) | ast.Compare(x, [sign], [y]):
                return OPERATORS[type(sign)](value(x), value(y)).double()

    return value(ast.parse(text, mode="eval").body)


def name_inputs(description, given, pick_rows, pick_batch):
    names = {}
    for name, x in (description.get("inputs", {}) | {"c": {"per": "element"}}).items():
        if given.get(name) is None:
            continue
        value = torch.as_tensor(given[name], dtype=torch.float64, device=given["a"].device)
        if x["per"] == "element":
            names[name] = pick_batch(pick_rows(value), 2)
        elif x["per"] == "row":
            names[name] = pick_batch(pick_rows(value[..., None]), 2)
        else:
            value = pick_batch(value, 1 if x["per"] == "column" else 0)
            names[name] = value[..., None, :] if x["per"] == "column" else value[..., None, None]
    beta = int("c" in names) if given.get("beta") is None else given["beta"]
    scalars = {"alpha": given.get("alpha", 1), "beta": beta}
    scalars |= {} if "c" in names else {"c": 0}
    return names | {name: given["a"].double().new_tensor(x) for name, x in scalars.items()}


def run_part(description, given, a, rows, k, group):
    """The results for some rows and some positions of K: a group's, or all."""

    def pick_batch(x, rank):
        return x[group % len(x)] if group is not None and x.dim() > rank else x

    names = name_inputs(description, given, lambda x: x[..., rows, :], pick_batch)
    for product, b in ("acc", "b"), ("acc2", "b2"):
        if b in given:
            names[product] = a[..., rows, k] @ pick_batch(given[b], 2)[..., k, :].double()
    indices = torch.arange(max(a.shape[-2], given["b"].shape[-1]), device=a.device).double()
    names["row"] = indices[: a.shape[-2]][rows, None]
    names["column"] = indices[: given["b"].shape[-1]]
    shape = torch.broadcast_shapes(*(x.shape for x in names.values()))
    results = {}
    for name, x in outputs_of(description).items():
        results[name] = evaluate(x["value"], names).expand(shape)
        if "reduce" in x:
            results[name] = REDUCTIONS[x["reduce"]](results[name], REDUCED_DIMENSIONS[x["per"]])
    return results


def outputs_of(description):
    d = {"d": {"value": description.get("epilogue", "alpha * acc + beta * c")}}
    return ({} if description["d"] == "none" else d) | description.get("outputs", {})


def run(description, given):
    """Its outputs in f64, by name. They are NaN wherever a kernel writes nothing."""
    a, everything = given["a"].double(), slice(None)
    if "a_rows" in given:
        a = functional.pad(a, (0, 0, 0, 1))[..., given["a_rows"].clamp(-1, a.shape[-2]), :]
    m, axis = a.shape[-2], description.get("groups")
    if axis:
        ends = given["group_ends"].tolist()
        spans = list(map(slice, [0, *ends], ends))
        cuts = [(x, everything) if axis == "m" else (everything, x) for x in spans]
        parts = [run_part(description, given, a, *cut, group) for group, cut in enumerate(cuts)]
        results = {}
        for name, x in outputs_of(description).items():
            own = [part[name] for part in parts]
            if axis == "m" and x.get("per", "element") in ("element", "row"):
                unwritten = a.new_full((m - ends[-1], *own[0].shape[1:]), torch.nan)
                results[name] = torch.cat([*own, unwritten])
            else:
                results[name] = torch.stack(own)
    else:
        results = run_part(description, given, a, everything, everything, None)
    if "d_rows" in given:
        d, count = results["d"], given.get("d_row_count") or m
        scattered = d.new_full((*d.shape[:-2], count + 1, d.shape[-1]), torch.nan)
        scattered[..., given["d_rows"].clamp(-1, count), :] = d
        results["d"] = scattered[..., :count, :]
    return results
