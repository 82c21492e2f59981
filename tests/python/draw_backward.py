"""Prints a config of random f64 operations with `backward`. Its argument is their number."""

import json
import random
import sys

# Each is finite for any operand of moderate size.
FORMS = [
    *(f"{name}(@)" for name in "relu abs sigmoid tanh silu gelu gelu_tanh erf leaky_relu".split()),
    *(f"{name}(abs(@) + 0.5)" for name in ("sqrt", "rsqrt", "log")),
    *(f"(@ {sign} @)" for sign in "+ - * + - * < <= > >= == !=".split()),
    *("exp(tanh(@))", "(-@)", "(@ / (2 + tanh(@)))", "min(@, @)", "max(@, @)"),
    *("leaky_relu(@, @)", "clamp(@, -0.3, 0.4 + abs(@))", "where(@ > @, @, @)"),
]
KERNELS = {"kernels": {"mma": "simt", "tile": "32x32x8"}}
STEPS = "forward", "grad_acc", "grad_a", "grad_b"

# Each has slopes that are infinite, NaN or large somewhere.
EDGES = {
    "root_of_relu": {"epilogue": "sqrt(relu(acc))"},
    "root_of_max": {"epilogue": "sqrt(max(acc, 0)) + log(clamp(acc, 0.1, 1))"},
    "masked_rows": {
        "d": "none",
        "outputs": {
            "lse": {
                "value": "where(column() < row(), acc, -1 / 0)",
                "reduce": "logsumexp",
                "per": "row",
            }
        },
    },
    "unused_log": {"epilogue": "acc", "outputs": {"logs": "log(relu(acc) * acc)"}},
    "half_passed": {"epilogue": "acc + silu(acc2)"},
}


def edge_operation(keys):
    matrices = {"a": {"type": "f64", "layout": "row"}, "b": {"type": "f64", "layout": "col"}}
    return matrices | keys | KERNELS | {"backward": dict.fromkeys(STEPS, KERNELS)}


def draw_expression(rng, leaves, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(leaves)
    first, *rest = rng.choice(FORMS).split("@")
    return first + "".join(draw_expression(rng, leaves, depth - 1) + text for text in rest)


def draw_operation(rng):
    groups = rng.choice([None, None, None, "m", "k"])
    gathers, scatters = groups != "k" and rng.random() < 0.2, rng.random() < 0.2
    stores_d = scatters or rng.random() < 0.8

    def layout(must_be_row):
        return {"layout": "row" if must_be_row else rng.choice(["row", "col"])}

    inputs = {
        name: {"per": per, "on": on}
        for name, per, on in [
            ("bias", "column", "device"),
            ("gain", "row", "device"),
            ("skip", "element", "device"),
            ("scale", "scalar", "device"),
            ("shift", "scalar", "host"),
        ]
        if rng.random() < 0.4
    }
    leaves = ["acc", "acc", "0.7", "alpha", "(row() - column()) * 0.1", *inputs]
    leaves += rng.choice([[], [], ["acc2"]]) + rng.choice([[], ["c"], ["(beta * c)"]]) * stores_d
    outputs = {}
    for name in ["first", "second"][: rng.randint(not stores_d, 2)]:
        outputs[name] = {"value": draw_expression(rng, leaves, 2)}
        if rng.random() < 0.6:
            kinds = ["sum", "logsumexp"] + ["max"] * (stores_d and not groups)
            per = rng.choice(["row", "column", "scalar"])
            outputs[name] |= {"reduce": rng.choice(kinds), "per": per}
    epilogue = rng.choice(["acc", "alpha * acc", "silu(acc)", "acc * acc"])
    epilogue += rng.choice(" + | * ".split("|")) + draw_expression(rng, leaves, rng.randint(0, 3))
    if not stores_d:
        outputs["first"]["value"] = epilogue
    return {
        "a": {"type": "f64"} | ({"layout": "col"} if groups == "k" else layout(groups or gathers)),
        "b": {"type": "f64"} | layout(groups == "k"),
        "d": layout(groups == "m" or scatters) if stores_d else "none",
        **({"groups": groups} if groups else {}),
        "gather": gathers,
        "scatter": scatters,
        "inputs": inputs,
        "outputs": outputs,
        **({"epilogue": epilogue} if stores_d else {}),
        **KERNELS,
        "backward": dict.fromkeys(STEPS, KERNELS),
    }


if __name__ == "__main__":
    operations = {f"op{i}": draw_operation(random.Random(i)) for i in range(int(sys.argv[1]))}
    operations |= {name: edge_operation(keys) for name, keys in EDGES.items()}
    print(json.dumps({"arch": "sm_90a", "operations": operations}, indent=1))
