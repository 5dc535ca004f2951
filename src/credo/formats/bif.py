"""The Bayesian Interchange Format (BIF 0.15), as bnlearn, aGrUM and JavaBayes write it."""

import re
from collections.abc import Iterator
from itertools import product

from credo.errors import ModelError
from credo.formats import AnyModel
from credo.formats.decoration import NAME, is_a_name
from credo.formats.nodes import Node, Nodes, unsupported
from credo.formats.row_blocks import CLOSE, PROPERTY, WORDS, RowBlocks, check_count, words
from credo.formats.scanner import END, Scanner
from credo.model.appearance import UNADORNED

_BLOCK = re.compile(rf"(?i)\s*+(network|variable|probability)\b({WORDS})(?:\(({WORDS})\))?\s*+\{{")
_TYPE = re.compile(
    rf"(?i)\s*+type\s++(?:discrete\s*+\[\s*+(\d{{1,9}})\s*+\]\s*+\{{({WORDS})\}}\s*+;?|continuous)"
)


def parse(text: str, source: str) -> AnyModel:
    if text[:100].lstrip().startswith("<"):  # Weka and pgmpy give XMLBIF this extension too.
        from credo.formats.xmlbif import parse as parse_xml

        return parse_xml(text, source)
    scanner, nodes = Scanner(text, source), Nodes(source)
    blocks = RowBlocks(scanner)
    while not scanner.accept(END):
        head = scanner.expect(_BLOCK, 'a "network", "variable" or "probability" block')
        place, keyword = scanner.place(head.start(1)), head[1].lower()
        if keyword == "probability":
            blocks.add(head[3] or "", place)
        elif keyword == "variable":
            nodes.add(_variable(words(head[2]), place, *_statements(scanner), nodes))
        else:
            nodes.unread.update(text.partition("=")[0].strip() for text in _statements(scanner)[1])
            nodes.unread.update([NAME] * is_a_name(head[2]))
    return blocks.build(nodes)


def _statements(scanner: Scanner) -> tuple[list[re.Match[str]], list[str]]:
    types, texts = [], []
    while True:
        if statement := scanner.accept(_TYPE):
            if not statement[1]:
                raise unsupported("a continuous variable in BIF", scanner.place())
            types.append(statement)
        elif statement := scanner.accept(PROPERTY):
            texts.append(statement[1].strip().strip('"'))
        else:
            scanner.expect(CLOSE, '"type discrete [n] { ... };", a property or "}"')
            return types, texts


def _variable(
    name: list[str], place: str, types: list[re.Match[str]], texts: list[str], nodes: Nodes
) -> Node:
    if len(name) != 1 or len(types) != 1:
        raise ModelError(f'{place}: A variable needs one name and one "type discrete".')
    states, appearance = words(types[0][2]), UNADORNED
    check_count(name[0], types[0][1], states, place)
    if texts:
        from credo.formats.properties import read_properties

        appearance = read_properties(texts, nodes.unread)
    return Node(name[0], place, "chance", states, appearance)


def render(model: AnyModel) -> str:
    return "\n".join(_lines(model)) + "\n"


def _lines(model: AnyModel) -> Iterator[str]:
    from credo.formats.properties import properties
    from credo.formats.saving import nodes_of, note_losses, rows

    nodes = nodes_of(model, "BIF", holds_diagrams=False)
    names = [_label(node.name) for node in nodes]
    states = [list(map(_label, node.states)) for node in nodes]
    yield "network unknown {\n}"
    for node, name, own in zip(nodes, names, states, strict=True):
        yield f"variable {name} {{\n  type discrete [ {len(own)} ] {{ {', '.join(own)} }};"
        yield from (f"  property {text};" for text in properties(node.appearance, '"'))
        yield "}"
    for node, name in zip(nodes, names, strict=True):
        given = " | " + ", ".join(names[parent] for parent in node.parents) if node.parents else ""
        yield f"probability ( {name}{given} ) {{"
        written = rows(node.table, ", ")
        for key, row in zip(product(*(states[p] for p in node.parents)), written, strict=True):
            start = f"({', '.join(key)})" if key else "table"
            yield f"  {start} {row};"
        yield "}"
    note_losses("BIF", nodes)


def _label(text: str) -> str:
    if re.fullmatch(r"[\w.+-]+", text, re.ASCII):
        return text
    if '"' in text or not text.isprintable():
        from credo.formats.saving import cannot_hold

        raise cannot_hold("BIF", text)
    return f'"{text}"'
