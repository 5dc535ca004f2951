"""Hugin's NET language, as Hugin, bnlearn, gRain, UnBBayes, SamIam and aGrUM write it."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from credo.arrays import Floats
from credo.errors import ModelError, located, notice, quoted
from credo.formats import AnyModel
from credo.formats.blocks import Block, read_blocks
from credo.formats.decoration import NAME, is_a_name
from credo.formats.nodes import (
    Kind,
    Node,
    Nodes,
    are_labels,
    intervals,
    unsupported,
)
from credo.formats.scanner import ESCAPED_STRING, Scanner
from credo.formats.spelling import restored
from credo.model.appearance import Appearance, read_point

_COMMENTS = re.compile(rf"({ESCAPED_STRING})|%[^\n]*+")
_POTENTIAL = re.compile(r"potential\s*+\(\s*+([^\s|()]++)\s*+(?:\|([^|()]*+))?\)")
_KINDS: dict[str, Kind] = {"node": "chance", "decision": "decision", "utility": "utility"}
_KINDS["continuous node"] = "continuous"
_FEATURES = {
    "instance": "an object-oriented network",
    "temporal": "a dynamic network's temporal clone",
    "function": "a function node",
}
KEYWORDS = (
    *_KINDS,
    *_FEATURES,
    "class",
    "continuous",
    "data",
    "discrete",
    "net",
    "normal",
    "potential",
)
_NOT_KEPT = {"experience": "experience counts", "fading": "fading factors"}
_READ = {"states", "state_values", "subtype", "label", "position", "HR_Desc"}
_READ |= {"credo_name", "credo_submodel"}

Point = tuple[float, float]


def parse(text: str, source: str) -> AnyModel:
    scanner, nodes = Scanner(text, source, _COMMENTS), Nodes(source, _are_counts)
    settings, blocks = _contents(read_blocks(scanner))
    declarations = [block for block in blocks if not block.head.startswith("potential")]
    nodes.unread.update(settings.filled_keys(but={"name", "node_size"}))
    nodes.unread.update([NAME] * is_a_name(settings.text("name")))
    nodes.unread.update(*(block.filled_keys(but=_READ) for block in declarations))
    names = {}
    points = [_point(block) for block in declarations]
    # UnBBayes, which is known by its "tree", measures downward like other programs.
    points = points if "tree" in settings.values else upside_down(points)
    for block, point in zip(declarations, points, strict=True):
        names[block.head.split()[-1]] = nodes.add(_node(block, point, nodes)).name
    potentials = {
        _define(block, names, nodes).name: block
        for block in blocks
        if block.head.startswith("potential")
    }
    for node in nodes.values():
        # Hugin writes one for every node, so this is how a file that was cut short shows.
        if not node.table_place and node.kind == "decision":
            notice(f"{node.place}: {quoted(node.name)} has no potential, so it observes nothing.")
        elif not node.table_place:
            end = scanner.place(len(scanner.text))
            raise ModelError(f"{end}: The file ends with no potential for {quoted(node.name)}.")
    if any(node.kind == "continuous" for node in nodes.values()):
        from credo.formats.net_normals import build_hybrid

        return build_hybrid(nodes, potentials, names)
    return nodes.build()


def _contents(blocks: list[Block]) -> tuple[Block, list[Block]]:
    """The network's own attributes, and its nodes and potentials. One class is a plain network."""
    if classes := [block for block in blocks if block.head.split()[0] == "class"]:
        if len(blocks) > 1:
            raise unsupported(_FEATURES["instance"], classes[-1].place)
        return classes[0], classes[0].children
    if blocks and blocks[0].head == "net":
        return blocks[0], blocks[1:]
    return Block("", ""), blocks


def _point(block: Block) -> Point | None:
    if "position" not in block.values:
        return None
    with located(block.values["position"].place):
        return read_point(block.items("position"), block.head.split()[-1])


def upside_down(points: Sequence[Point | None]) -> list[Point | None]:
    """Hugin's y grows upward. The nodes stay within the same box."""
    heights = [point[1] for point in points if point] or [0]
    mirror = min(heights) + max(heights)
    return [point and (point[0], mirror - point[1]) for point in points]


def _node(block: Block, point: Point | None, nodes: Nodes) -> Node:
    *keywords, word = block.head.split()
    keywords = keywords[1:] if keywords[:1] == ["discrete"] else keywords
    if keywords and keywords[0] in _FEATURES:
        raise unsupported(_FEATURES[keywords[0]], block.place)
    if not (kind := _KINDS.get(" ".join(keywords))) or block.children:
        raise ModelError(
            f"{block.place}: Expected a node or a potential, but found {quoted(block.head)}."
        )
    name, states = restored(word, block.text("credo_name")), block.items("states")
    values = block.items("state_values")
    values = intervals(values) if block.text("subtype") == "interval" else values
    if not are_labels(states) and len(values) == len(states):
        states = values
    elif not any(states):
        states = nodes.numbered_states(str(len(states)), block.place)
    elif values and not _say_the_same(states, values):
        nodes.pass_over("the numbers that states stand for", name)
    groups = tuple(filter(None, block.text("credo_submodel").split("\n")))
    appearance = Appearance(block.text("label"), point, block.text("HR_Desc"), groups)
    return Node(name, block.place, kind, () if kind == "utility" else states, appearance)


def _say_the_same(states: list[str], values: list[str]) -> bool:
    def plain(label: str) -> list[str]:
        return [word.removesuffix(".0") for word in label.split() if word not in ("-", "to")]

    return list(map(plain, states)) == list(map(plain, values))


def _define(block: Block, names: dict[str, str], nodes: Nodes) -> Node:
    head = _POTENTIAL.fullmatch(block.head)
    if not head or block.children:
        raise ModelError(f'{block.place}: Expected "potential (node | parents) {{ attributes }}".')
    node = nodes.named(names.get(head[1], head[1]), block.place)
    node.define([names.get(word, word) for word in (head[2] or "").split()], block.place)
    for key in block.values:
        if key in _NOT_KEPT:
            nodes.pass_over(_NOT_KEPT[key], node.name)
    has_data = "data" in block.values
    if block.items("model_data"):
        if not has_data:
            place = block.values["model_data"].place
            raise unsupported(f"the expression of {quoted(node.name)} without its table", place)
        nodes.pass_over("expressions, whose saved tables are used", node.name)
    if has_data and node.kind == "decision":
        if len(set(block.flat("data").split())) > 1:
            nodes.pass_over("saved policies", node.name)
    elif has_data and node.kind != "continuous":
        node.list_table(block.flat("data"), block.values["data"].place)
    return node


def _are_counts(table: Floats, sums: Floats) -> Any:
    """Hugin rescales any row. Only one of whole numbers is plainly meant so, and not a slip."""
    return (table == np.floor(table)).all(-1, keepdims=True) & (sums >= 2) & (sums < np.inf)


def render(model: AnyModel) -> str:
    from credo.formats.net_writer import render

    return render(model)
