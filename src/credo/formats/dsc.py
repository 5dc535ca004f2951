"""Microsoft's DSC format, which bnlearn writes too. Its rows are named by positions of states."""

import re

from credo.errors import ModelError, located, quoted
from credo.formats.decoration import NAME, is_a_name
from credo.formats.nodes import Built, Node, Nodes, unsupported
from credo.formats.row_blocks import CLOSE, WORDS, RowBlocks, check_count, words
from credo.formats.scanner import END, Scanner
from credo.model.appearance import Appearance, read_point

_HEADER = re.compile(r'(?i)\s*+(?:belief\s++)?network\b[ \t]*+("[^"\n]*+"|[^\s{]*+)(\s*+\{)?')
_BLOCK = re.compile(rf"(?i)\s*+(node|probability|properties)\b({WORDS})(?:\(({WORDS})\))?\s*+\{{")
_IS = r"\s*+(?:[:=]|is\b)"
_TYPE = re.compile(
    rf"(?i)\s*+type{_IS}\s*+discrete\s*+\[\s*+(\d{{1,9}})\s*+\]\s*+"
    rf"(?:(?:=|choice\s++of)?\s*+[{{\[]((?:\"[^\"\n]*+\"|[^;{{}}\]\"]++)*+)[}}\]]\s*+)?;?"
)
_ATTRIBUTE = re.compile(rf'\s*+(\w++)(?:{_IS})?((?:"[^"\n]*+"|[^;{{}}"]++)*+);')


def parse(text: str, source: str) -> Built:
    scanner, nodes = Scanner(text, source), Nodes(source)
    blocks = RowBlocks(scanner, is_numbered=True)
    name, has_body = scanner.expect(_HEADER, '"belief network"').groups()
    nodes.unread.update([NAME] * is_a_name(name), _statements(scanner)[1] if has_body else ())
    while not scanner.accept(END):
        head = scanner.expect(_BLOCK, 'a "node" or "probability" block')
        place, keyword = scanner.place(head.start(1)), head[1].lower()
        if keyword == "probability":
            blocks.add(head[3] or "", place)
        elif keyword == "node":
            nodes.add(_node(words(head[2]), place, *_statements(scanner), nodes))
        else:
            nodes.unread.update(_statements(scanner)[1])
    return blocks.build(nodes)


def _statements(scanner: Scanner) -> tuple[list[re.Match[str]], dict[str, str]]:
    types, attributes = [], {}
    while not scanner.accept(CLOSE):
        if statement := scanner.accept(_TYPE):
            types.append(statement)
        else:
            statement = scanner.expect(_ATTRIBUTE, 'an attribute that ends in ";", or "}"')
            attributes[statement[1].lower()] = statement[2].strip().strip('"')
    return types, attributes


def _node(
    names: list[str],
    place: str,
    types: list[re.Match[str]],
    attributes: dict[str, str],
    nodes: Nodes,
) -> Node:
    if "type" in attributes:
        raise unsupported(f"a node of the type {quoted(attributes['type'])}", place)
    if len(names) != 1 or len(types) != 1:
        raise ModelError(f'{place}: A node needs one name and one "type: discrete".')
    nodes.unread |= attributes.keys() - {"name", "position"}
    name, (count, listed) = names[0], types[0].groups()
    states = nodes.numbered_states(count, place) if listed is None else words(listed)
    check_count(name, count, states, place)
    with located(place):
        written = attributes.get("position")
        position = read_point(written.strip("()").split(","), name) if written else None
    return Node(name, place, "chance", states, Appearance(attributes.get("name", ""), position))
