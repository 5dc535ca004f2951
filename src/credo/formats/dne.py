"""Netica's text format, DNET-1."""

import re
from bisect import bisect_right
from functools import partial

from credo.arrays import Floats
from credo.errors import ModelError, located, quoted
from credo.formats.blocks import Block, Value, read_blocks
from credo.formats.decoration import NAME
from credo.formats.nodes import (
    Built,
    Family,
    Kind,
    Node,
    Nodes,
    are_labels,
    deterministic,
    intervals,
    numbers,
    unsupported,
)
from credo.formats.scanner import C_COMMENT, ESCAPED_STRING, Scanner
from credo.model.appearance import Appearance, read_point

_COMMENTS = re.compile(rf"({ESCAPED_STRING})|{C_COMMENT}")
_NODE = re.compile(r"(define\s++)?(?:node|param)\s++(\w++)\s*+(?:\(([\w\s,]*+)\))?")
_KINDS: dict[str, Kind] = {"NATURE": "chance", "DECISION": "decision", "UTILITY": "utility"}
_NOT_KEPT = {
    "evidence": "saved findings",
    "value": "saved findings",
    "likelihood": "saved findings",
    "numcases": "experience counts",
    "equation": "equations, whose saved tables are used",
}
_INHERITED = {"kind", "discrete", "states", "statetitles", "numstates", "levels", "parents"}
_INHERITED |= {"probs", "functable", "title", "comment", "delays", "persist", *_NOT_KEPT}


def parse(text: str, source: str) -> Built:
    blocks, nodes = read_blocks(Scanner(text, source, _COMMENTS)), Nodes(source)
    if len(blocks) != 1 or blocks[0].head.split()[0] != "bnet":
        raise ModelError(f'{blocks[-1].place if blocks else source}: Expected one "bnet" block.')
    templates: dict[str, Block] = {}
    nodes.unread.update([NAME], blocks[0].filled_keys(but=set()))
    for block in blocks[0].children:
        nodes.unread.update(block.filled_keys(but=_INHERITED))
        nodes.unread.update(*(child.filled_keys(but={"center"}) for child in block.children))
        if (keyword := block.head.split()[0]) not in ("node", "param", "define"):
            if keyword not in ("visual", "NodeSet", "user"):
                nodes.pass_over("blocks of unknown kinds", block.head)
            continue
        if not (head := _NODE.fullmatch(block.head)):
            raise ModelError(f"{block.place}: Expected a node, but found {quoted(block.head)}.")
        _inherit(block, (head[3] or "").replace(",", " ").split(), templates)
        if head[1]:
            templates[head[2]] = block
        elif block.text("kind") == "CONSTANT":
            nodes.pass_over("constants and captions", head[2])
        else:
            _define(nodes.add(_node(head[2], block, nodes)), block, nodes)
    return nodes.build()


def _inherit(block: Block, names: list[str], templates: dict[str, Block]) -> None:
    inherited: dict[str, Value] = {}
    for name in names:
        if name not in templates:
            raise ModelError(f"{block.place}: {quoted(name)} is not defined before this line.")
        values = templates[name].values
        for key in _INHERITED.intersection(values).difference(block.values):
            if inherited.setdefault(key, values[key]).written != values[key].written:
                raise ModelError(f"{block.place}: Two definitions give {quoted(key)}.")
    block.values |= dict(sorted(inherited.items()))


def _node(name: str, block: Block, nodes: Nodes) -> Node:
    kind = block.text("kind") or "NATURE"
    if kind not in _KINDS:
        raise unsupported(f"the {quoted(kind.lower())[1:-1]} node {quoted(name)}", block.place)
    if "persist" in block.values or set(block.items("delays")) - {"0"}:
        raise unsupported(f"the time delays of {quoted(name)}. Expand time in Netica", block.place)
    centres = [child for child in block.children if "center" in child.values]
    with located(block.place):
        position = read_point(centres[0].items("center"), name) if centres else None
    appearance = Appearance(block.text("title"), position, block.text("comment"))
    states = [] if kind == "UTILITY" else _states(name, block, nodes)
    return Node(name, block.place, _KINDS[kind], states, appearance)


def _states(name: str, block: Block, nodes: Nodes) -> list[str]:
    """States go by their names, or else their titles, their levels or their positions."""
    levels, is_continuous = block.items("levels"), block.text("discrete") == "FALSE"
    choices = {
        "names of states": block.items("states"),
        "titles of states": block.items("statetitles"),
        "the numbers that states stand for": intervals(levels) if is_continuous else levels,
    }
    usable = [labels for labels in choices.values() if are_labels(labels)]
    if usable or choices["names of states"]:
        states = choices["names of states"] or usable[0]
    elif "numstates" in block.values:
        states = nodes.numbered_states(block.text("numstates"), block.place)
    elif is_continuous:
        raise unsupported(f"{quoted(name)}, which is continuous and has no levels", block.place)
    else:
        raise ModelError(f"{block.place}: {quoted(name)} has no states.")
    for what, labels in choices.items():
        if labels and labels != states:
            nodes.pass_over(what, name)
    return states


def _define(node: Node, block: Block, nodes: Nodes) -> None:
    key = next((key for key in ("probs", "functable") if key in block.values), None)
    node.define(block.items("parents"), block.values[key].place if key else block.place)
    for what in dict.fromkeys(_NOT_KEPT[own] for own in block.values if own in _NOT_KEPT):
        nodes.pass_over(what, node.name)
    if node.kind == "decision":
        if key:
            nodes.pass_over("saved policies", node.name)
    elif not key:
        if "equation" in block.values:
            raise unsupported(
                f"the equation of {quoted(node.name)}. Convert it to a table in Netica",
                block.values["equation"].place,
            )
    elif "*" in (written := block.flat(key)) or "@" in written:
        raise unsupported(
            f"undefined entries in the table of {quoted(node.name)}", node.table_place
        )
    elif key == "probs" or node.kind == "utility":
        node.list_table(written, node.table_place)
    else:
        node.table = partial(_function_table, block)


def _function_table(block: Block, family: Family) -> Floats:
    """Each result is a state's name, its position after "#", or a number among the levels."""
    own = family[-1]
    known = {f"#{position}": position for position in range(own.size)}
    with located(block.values["functable"].place):
        is_continuous = block.text("discrete") == "FALSE"
        bounds = numbers(" ".join(block.items("levels"))).tolist() if is_continuous else []
        results = block.items("functable")
        for result in dict.fromkeys(results):
            if result in known:
                continue
            if len(bounds) == own.size + 1 and result not in own.lookup.positions:
                known[result] = _interval_of(result, bounds)
            else:
                known[result] = own.position(result, ModelError)
        return deterministic([known[result] for result in results], family)


def _interval_of(written: str, bounds: list[float]) -> int:
    """An interval holds its lower bound, and the highest holds its upper one too."""
    values, rising = numbers(written).tolist(), sorted(bounds)
    if len(values) != 1 or not rising[0] <= values[0] <= rising[-1]:
        raise ModelError(f"The result {quoted(written)} is outside the levels.")
    position = bisect_right(rising, values[0], 1, len(rising) - 1) - 1
    return position if bounds[0] < bounds[-1] else len(bounds) - 2 - position
