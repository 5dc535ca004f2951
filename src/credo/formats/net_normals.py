"""NET's continuous nodes: `normal (intercept + slope * parent, variance)` for each row."""

import math
import re
from collections.abc import Sequence

import numpy as np

from credo.errors import ModelError, counted, located, quoted
from credo.formats.blocks import Block
from credo.formats.nodes import Node, Nodes, unsupported
from credo.formats.saving import Saved, nodes_of
from credo.model.directed import DirectedModel, distinct_positions
from credo.model.hybrid import HybridModel, Normal
from credo.model.table import table_shape
from credo.model.variable import Variable, Variables

_NUMBER = r"(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
_NORMAL = re.compile(rf"[\s()]*+normal\s*+\(([^(),]++),\s*+([-+]?{_NUMBER})\s*+\)")
_TERM = re.compile(rf"\s*+((?:[-+]\s*+){{0,2}})(?:({_NUMBER})(?:\s*+\*\s*+(\w++))?|(\w++))\s*+")


def build_hybrid(nodes: Nodes, potentials: dict[str, Block], names: dict[str, str]) -> HybridModel:
    """`names` gives the name for each identifier."""
    order = list(nodes)
    continuous = {name: nodes.pop(name) for name in order if nodes[name].kind == "continuous"}
    for node in nodes.values():
        if node.kind != "chance":
            raise unsupported("a decision or utility beside continuous nodes", node.place)
        if not continuous.keys().isdisjoint(node.parents):
            feature = f"a continuous parent of the discrete {quoted(node.name)}"
            raise unsupported(feature, node.table_place)
    discrete = nodes.build() if nodes else None
    assert isinstance(discrete, DirectedModel | None)
    own = list(discrete.variables) if discrete else []
    with located(nodes.source):
        columns = Variables([*own, *(Variable(name, ["any"]) for name in continuous)])
    normals = [
        _normal(node, potentials[name], columns, len(own), names)
        for name, node in continuous.items()
    ]
    places = [str(node.table_place) for node in continuous.values()]
    model = HybridModel(discrete, normals, order, places)
    model.columns.unread = frozenset(nodes.unread)
    return model


def _normal(
    node: Node, potential: Block, columns: Variables, first: int, names: dict[str, str]
) -> Normal:
    with located(node.table_place):
        listed = distinct_positions(columns, node.parents, f"The parents of {quoted(node.name)}")
        switches, parents = [v for v in listed if v < first], [v for v in listed if v >= first]
        shape = table_shape([*columns.at(switches), Variable(node.name, range(len(parents) + 2))])
        if "data" not in potential.values:
            raise ModelError(f"{quoted(node.name)} has no data.")
    written, place = potential.values["data"]
    slots = {columns.names[parent]: slot for slot, parent in enumerate(parents, 2)}
    rows, end = [], 0
    with located(place):
        while row := _NORMAL.match(written, end):
            rows.append(_row(row[1], float(row[2]), slots, names))
            end = row.end()
        if rest := written[end:].strip("() \t\n"):
            raise ModelError(f'Expected "normal (mean, variance)", but found {quoted(rest)}.')
        if len(rows) != (needed := math.prod(shape[:-1])):
            found = counted(len(rows), "distribution")
            raise ModelError(f"{quoted(node.name)} has {found}, but needs {needed:,}.")
    table = np.reshape(rows, shape)
    scopes = tuple(switches), tuple(parent - first for parent in parents)
    arrays = table[..., 0], table[..., 2:], table[..., 1]
    return Normal(node.name, *scopes, *arrays, appearance=node.appearance)


def _row(mean: str, variance: float, slots: dict[str, int], names: dict[str, str]) -> list[float]:
    """The intercept, the variance and the slopes."""
    row, end = [0.0, variance, *[0.0] * len(slots)], 0
    while end < len(mean):
        term = _TERM.match(mean, end)
        if not term or (end and not term[1]):
            raise ModelError(f"The mean {quoted(mean.strip())} is not a linear sum.")
        word, end = term[3] or term[4], term.end()
        if word and names.get(word) not in slots:
            raise ModelError(f"{quoted(word)} is in the mean, but is not a continuous parent.")
        row[slots[names[word]] if word else 0] += float(term[2] or 1) * (-1) ** term[1].count("-")
    return row


def hybrid_nodes(model: HybridModel) -> list[Saved]:
    """In the order in which the model shows its variables."""
    nodes = nodes_of(model.discrete, "NET") if model.discrete else []
    for normal, family in zip(model.normals, model.families[len(nodes) :], strict=True):
        nodes.append(Saved(normal.name, "continuous", (), family[:-1], normal.appearance, None))
    positions = {name: position for position, name in enumerate(model.names)}
    moved = [
        node._replace(parents=[positions[nodes[parent].name] for parent in node.parents])
        for node in nodes
    ]
    return sorted(moved, key=lambda node: positions[node.name])


def written_rows(normal: Normal, given: Sequence[str]) -> list[str]:
    """`given` has the identifiers of the discrete parents, and then the continuous ones."""
    words, rows = given[len(normal.switches) :], []
    for row in np.ndindex(normal.variances.shape):
        slopes = zip(normal.slopes[row].tolist(), words, strict=True)
        terms = "".join(f" {'-' if b < 0 else '+'} {abs(b)!r} * {word}" for b, word in slopes)
        intercept, variance = float(normal.intercepts[row]), float(normal.variances[row])
        rows.append(f"normal ({intercept!r}{terms}, {variance!r})")
    return rows
