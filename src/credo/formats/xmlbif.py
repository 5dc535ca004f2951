"""XMLBIF 0.3, as Weka, JavaBayes, AIspace, aGrUM and pgmpy write it, and its earlier form."""

from collections.abc import Iterator
from functools import partial
from typing import cast
from xml.etree.ElementTree import Element

from credo.arrays import Floats
from credo.errors import ModelError, located, quoted
from credo.formats import AnyModel
from credo.formats.decoration import NAME, is_a_name
from credo.formats.nodes import Built, Family, Kind, Node, Nodes, numbers, unsupported
from credo.formats.properties import properties, read_properties
from credo.formats.xml_tree import Tree, document, tagged
from credo.model.rows import Rows

_AGRUM_COMMENT = "<!-- Probability distributions -->"


def parse(text: str, source: str) -> Built:
    tree = Tree(text, source)
    if tree.root.tag == "smile":
        from credo.formats.xdsl import read_tree

        return read_tree(tree)
    for element in tree.root.iter():
        element.tag = element.tag.rpartition("}")[2].upper()
    if tree.root.tag != "BIF":
        raise tree.error(tree.root, f"Expected <BIF>, but found {quoted(tree.root.tag)}.")
    network, nodes = tree.one(tree.root, "NETWORK"), Nodes(source, _are_percentages)
    tree.allow_only(network, "NAME", "PROPERTY", "VARIABLE", "DEFINITION", "PROBABILITY")
    nodes.unread.update([NAME] * is_a_name(network.findtext("NAME", "")))
    notes = network.findall("PROPERTY") + network.findall("DEFINITION/PROPERTY")
    nodes.unread.update(note.text.partition("=")[0].strip() for note in notes if note.text)
    for variable in network.findall("VARIABLE"):
        nodes.add(_node(tree, variable, nodes))
    for definition in network.findall("DEFINITION") + network.findall("PROBABILITY"):
        _define(tree, definition, nodes)
    for node in nodes.values():
        if node.kind != "decision" and not node.table:
            raise ModelError(f"{node.place}: {quoted(node.name)} has no table.")
    model = nodes.build()
    is_early_agrum = _AGRUM_COMMENT in text and network.find("NAME") is None
    if is_early_agrum and model.kind == "network" and max(map(len, model.parents)) > 1:
        line = text.count("\n", 0, text.index(_AGRUM_COMMENT)) + 1
        raise ModelError(
            f"{source}, line {line}: This comment marks one of aGrUM's early files, whose order of "
            "rows is unknown, and may differ between tables. Check that in each table the last "
            "GIVEN changes fastest, and then delete the comment."
        )
    return model


def _are_percentages(table: Floats, sums: Floats) -> bool:
    return bool((abs(sums - 100) <= 1e-4).all())


def _texts(tree: Tree, element: Element, *tags: str) -> list[str]:
    return [tree.text(child) for child in element if child.tag in tags]


def _node(tree: Tree, variable: Element, nodes: Nodes) -> Node:
    tree.allow_only(variable, "NAME", "TYPE", "OUTCOME", "VALUE", "PROPERTY")
    written = variable.get("TYPE") or variable.get("type") or tree.text_of(variable, "TYPE")
    kind = "chance" if written.lower() in ("", "nature", "discrete") else written.lower()
    if kind not in ("chance", "decision", "utility"):
        raise unsupported(f"a variable of the type {quoted(kind)}", tree.place(variable))
    texts = _texts(tree, variable, "PROPERTY")
    title = texts.pop(0) if texts and "=" not in texts[0] else ""  # As aGrUM once wrote titles.
    appearance = read_properties(texts, nodes.unread)
    appearance = appearance._replace(title=appearance.title or title)
    states = [] if kind == "utility" else _texts(tree, variable, "OUTCOME", "VALUE")
    name = tree.text(tree.one(variable, "NAME"))
    return Node(name, tree.place(variable), cast(Kind, kind), states, appearance)


def _define(tree: Tree, definition: Element, nodes: Nodes) -> None:
    tree.allow_only(definition, "FOR", "GIVEN", "TABLE", "PROPERTY", "ENTRY", "DEFAULT")
    node = nodes.named(tree.text(tree.one(definition, "FOR")), tree.place(definition))
    node.define(_texts(tree, definition, "GIVEN"), tree.place(definition))
    table = tree.optional(definition, "TABLE")
    has_rows = any(child.tag in ("ENTRY", "DEFAULT") for child in definition)
    if node.kind == "decision":
        if tree.text(table):
            nodes.pass_over("saved policies", node.name)
    elif table is not None:
        if has_rows:
            raise tree.error(table, f"{quoted(node.name)} has a whole table and other rows.")
        is_early_form = definition.tag == "PROBABILITY"
        node.list_table(tree.text(table), tree.place(table), is_own_state_slowest=is_early_form)
    elif has_rows:
        node.table = partial(_by_rows, tree, definition)


def _by_rows(tree: Tree, definition: Element, family: Family) -> Floats:
    rows, default = Rows(family), tree.optional(definition, "DEFAULT")
    for entry in definition.findall("ENTRY") + definition.findall("DEFAULT"):
        given, written = _texts(tree, entry, "VALUE"), tree.text(tree.one(entry, "TABLE"))
        with located(tree.place(entry)):
            if entry is default:
                rows.default = numbers(written).tolist()
            else:
                rows.add(given, numbers(written).tolist())
    with located(tree.place(definition)):
        return rows.table()


def render(model: AnyModel) -> str:
    return document(_lines(model))


def _lines(model: AnyModel) -> Iterator[str]:
    from credo.formats.saving import nodes_of, note_losses, rows

    nodes = nodes_of(model, "XMLBIF")
    yield '<BIF VERSION="0.3">\n<NETWORK>\n<NAME>unknown</NAME>'
    for node in nodes:
        yield f'<VARIABLE TYPE="{node.kind.replace("chance", "nature")}">'
        yield f"  {tagged('NAME', node.name)}"
        yield from (f"  {tagged('OUTCOME', state)}" for state in node.states or ["0"])
        yield from (f"  {tagged('PROPERTY', text)}" for text in properties(node.appearance))
        yield "</VARIABLE>"
    for node in nodes:
        yield f"<DEFINITION>\n  {tagged('FOR', node.name)}"
        yield from (f"  {tagged('GIVEN', nodes[parent].name)}" for parent in node.parents)
        if node.kind != "decision":
            yield "  <TABLE>" + "\n    ".join(rows(node.table)) + "</TABLE>"
        yield "</DEFINITION>"
    yield "</NETWORK>\n</BIF>"
    note_losses("XMLBIF", nodes)
