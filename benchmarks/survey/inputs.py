"""Writes one fresh input: python -m survey.inputs SHAPE SCALE SEED FOLDER"""

import json
import random
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from diagrams import random_diagram
from rules import layers

import credo

CASES = 200
TERMS = ["t0", "t1", "t2", "t3", "t4", "t5", "t6"]


def network(chance, sizes, parents_of, zeros=0.0):
    variables = {}
    for v, size in enumerate(sizes):
        parents = sorted(map(int, parents_of(v)))
        table = chance.dirichlet(np.full(size, 0.8), [sizes[p] for p in parents]) + 1e-3
        is_kept = (chance.random(table.shape) >= zeros) | (table == table.max(-1, keepdims=True))
        table = np.round(table * is_kept / (table * is_kept).sum(-1, keepdims=True), 6)
        variables[f"v{v}"] = {
            "states": [f"s{k}" for k in range(size)],
            "parents": [f"v{p}" for p in parents],
            "table": table / table.sum(-1, keepdims=True),
        }
    return credo.Network(variables)


def among_recent(chance, window, most):
    def parents_of(v):
        recent = chance.permutation(np.arange(max(0, v - window), v))
        return recent[: chance.integers(1, most + 1)]

    return parents_of


def under_causes(chance, causes):
    return lambda v: chance.choice(causes, 2, replace=False) if v >= causes else ()


def write_network(net, chance, folder, target, observed):
    """Each case observes its own random choice of variables."""
    net.save(folder / "model.bif")
    others = [name for name in net.variables if name != target]
    worlds = net.sample(CASES, seed=chance.integers(2**31).item()).to_dict("records")
    cases = [
        {name: world[name] for name in chance.choice(others, observed, replace=False).tolist()}
        for world in worlds
    ]
    states = net.states(target)
    utilities = pd.DataFrame(chance.integers(-99, 0, (4, len(states))), [*"abcd"], states)
    utilities.to_csv(folder / "utilities.csv", index_label="action")
    return {"target": target, "cases": cases, "utilities": utilities.to_dict("index")}


def network_shape(build):
    def write(chance, scale, folder):
        net = build(chance, scale)
        return write_network(net, chance, folder, "v1", len(net.variables) // 5)

    return write


def table_shape(columns, rows):
    """A cause, and findings that each depend on it and on at most one other finding."""

    def write(chance, scale, folder):
        def parents_of(v):
            return {0, chance.integers(max(0, v - 5), v)} if v else ()

        net = network(chance, [5, *chance.integers(2, 6, columns - 1)], parents_of)
        table = net.sample(rows * scale, seed=1)
        table.to_parquet(folder / "complete.parquet")
        table.to_csv(folder / "complete.csv", index=False)
        table = table.astype("str").mask(chance.random(table.shape) < [0.5] + [0.2] * (columns - 1))
        table.to_parquet(folder / "blanks.parquet")
        table.to_csv(folder / "blanks.csv", index=False)
        return write_network(net, chance, folder, "v0", 1) | {"rows": len(table)}

    return write


def diagram(chance, scale, folder):
    draft = random_diagram(12 * scale, 3, 2, chance.integers(2**31))
    model = credo.InfluenceDiagram(draft.variables, draft.utilities)
    draft.for_pyagrum().saveBIFXML(str(folder / "model.bifxml"))
    return {"decisions": model.decisions}


def gaussian(chance, scale, folder):
    variables, parents_of = {}, among_recent(chance, 10, 3)
    for v in range(30 * scale):
        slopes = {f"v{p}": chance.uniform(-0.7, 0.7) for p in parents_of(v)}
        mean = {"intercept": chance.normal(), "slopes": slopes} if slopes else {"mean": 0}
        variables[f"v{v}"] = {"parents": [*slopes], "normal": mean | {"sd": chance.uniform(1, 2)}}
    net = credo.Network(variables)
    net.save(folder / "model.yaml")
    return {"variables": variables, **continuous_cases(net, chance)}


def continuous_cases(net, chance):
    others = net.variables[2:]
    cases = [
        {name: world[name] for name in chance.choice(others, len(others) // 5, False).tolist()}
        for world in net.sample(CASES, seed=1).to_dict("records")
    ]
    return {"target": "v1", "cases": cases}


def numbers(chance, scale, folder):
    rows = 50_000 * scale
    causes = chance.integers(4, size=rows)
    values = chance.normal(size=(4, 30))[causes] / 2 + chance.normal(size=(rows, 30))
    table = pd.DataFrame(values).add_prefix("x").assign(cause=causes)
    table.to_parquet(folder / "complete.parquet")
    return {"target": "cause", "rows": rows}


def controller(chance, scale, folder):
    """Three inputs of seven uneven triangles, with a rule for each of the 343 combinations."""
    terms = {}
    for name in "abcz":
        peaks = [-1, 0, *(np.arange(1, 6) + chance.uniform(-0.3, 0.3, 5)).tolist(), 6, 7]
        terms[name] = {term: peaks[k : k + 3] for k, term in enumerate(TERMS)}
    rules = [
        f"if a is {a} and b is {b} and c is {c} then z is {chance.choice(TERMS)}"
        for a, b, c in product(TERMS, repeat=3)
    ]
    *inputs, output = (
        (name, {"range": [0, 6], "terms": {term: {"triangle": at} for term, at in own.items()}})
        for name, own in terms.items()
    )
    credo.FuzzySystem(dict(inputs), dict([output]), rules).save(folder / "model.yaml")
    table = pd.DataFrame(chance.uniform(0, 6, (30_000 * scale, 3)), columns=[*"abc"])
    table.to_parquet(folder / "complete.parquet")
    table.to_csv(folder / "complete.csv", index=False)
    return {"terms": terms, "rules": rules, "cases": table[:CASES].to_dict("records")}


def sources(chance, scale, folder):
    """The work is the product of their sizes, so each grows by the scale's root."""
    frame, count = [f"h{k}" for k in range(40)], round(250 * scale**0.5)
    found = {}
    for name in ("first", "second"):
        sets = {tuple(sorted(chance.choice(frame, 8, False).tolist())) for _ in range(count)}
        found[name] = list(zip(sets, chance.dirichlet(np.ones(len(sets))).tolist(), strict=True))
    lines = ["credo: 1", "kind: evidence", f"frame: {json.dumps(frame)}", "sources:"]
    for name, masses in found.items():
        lines += [f"  {name}:", "    masses:"]
        lines += [f"      [{', '.join(members)}]: {mass}" for members, mass in masses]
    (folder / "model.yaml").write_text("\n".join(lines))
    return {"frame": frame, "sources": found}


def program(chance, scale, folder):
    rules, facts = layers(4_000 * scale, random.Random(chance.random()))
    (folder / "model.rules").write_text("\n".join([*rules, *(f"{fact}." for fact in facts)]))
    externals = (f"#external {fact}. [true]" for fact in facts)
    (folder / "model.lp").write_text("\n".join([*rules, *externals]))
    return {"facts": facts}


SHAPES = {
    "deep": network_shape(lambda c, scale: network(c, [3] * 100 * scale, among_recent(c, 4, 3))),
    "wide": network_shape(lambda c, scale: network(c, [3] * 100 * scale, under_causes(c, 6))),
    "states": network_shape(lambda c, scale: network(c, [30] * 10 * scale, among_recent(c, 2, 2))),
    "sparse": network_shape(
        lambda c, scale: network(c, [4] * 60 * scale, among_recent(c, 8, 3), zeros=0.7)
    ),
    "long": table_shape(20, 100_000),
    "columns": table_shape(500, 1_000),
    **{
        write.__name__: write
        for write in (diagram, gaussian, numbers, controller, sources, program)
    },
}

if __name__ == "__main__":
    shape, scale, seed, folder = sys.argv[1], *map(int, sys.argv[2:4]), Path(sys.argv[4])
    facts = SHAPES[shape](np.random.default_rng(seed), scale, folder)
    (folder / "input.json").write_text(json.dumps(facts))
