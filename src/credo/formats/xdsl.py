"""Reading XDSL, the format of GeNIe and SMILE."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from xml.etree.ElementTree import Element

import numpy as np

from credo.arrays import Floats
from credo.errors import ModelError, TooLarge, counted, located, notice, printable, quoted
from credo.formats import AnyModel
from credo.formats.decoration import NAME, is_a_name
from credo.formats.nodes import (
    MAX_DEPTH,
    Built,
    Family,
    Kind,
    Node,
    Nodes,
    deterministic,
    numbers,
    shaped,
    unsupported,
)
from credo.formats.spelling import identifiers, restored
from credo.formats.xml_tree import Tree
from credo.model.appearance import UNADORNED, Appearance, read_point
from credo.model.conditionals import Conditional
from credo.model.graph import parents_first
from credo.model.noisy import read_noisy

_KINDS: dict[str, Kind] = dict.fromkeys(("cpt", "deterministic", "noisymax"), "chance")
_KINDS |= {"decision": "decision", "utility": "utility"}
_DEFINING = {"state", "parents", "probabilities", "resultingstates", "strengths", "parameters"}
_DEFINING |= {"utilities", "property"}
_LAST_REVERSING_AGRUM = (3, 3, 1)


def parse(text: str, source: str) -> Built:
    return read_tree(Tree(text, source))


def render(model: AnyModel) -> str:
    from credo.formats.xdsl_writer import render

    return render(model)


def read_tree(tree: Tree) -> Built:
    root, nodes = tree.root, Nodes(tree.source)
    if root.tag != "smile":
        raise tree.error(root, f"Expected <smile>, but found {quoted(root.tag)}.")
    elements = list(tree.one(root, "nodes"))
    keys = {entry.get("id", "") for entry in root.iter("property")}
    elements = _in_saved_order(elements) if "credo_order" in keys else elements
    for element in elements:
        _check_supported(tree, element)
    for part in filter(len, root):
        if part.tag == "dynamic":
            raise unsupported("a dynamic plate", tree.place(part))
        if part.tag not in ("nodes", "extensions"):
            nodes.pass_over("parts of the file", part.tag)
    layouts = root.findall("extensions/genie")
    nodes.unread.update(_decoration(root, layouts), (k for k in keys if not k.startswith("credo_")))
    shown = dict(entry for layout in layouts for entry in _appearances(tree, layout, ()))
    is_reversed = any(_is_by_agrum(layout, tree.source) for layout in layouts)
    words = list(map(tree.id, elements))
    renamed = [_name(tree, element) for element in elements] if "credo_name" in keys else words
    names = dict(zip(words, renamed, strict=True))
    weights = _weights(tree, elements, nodes)
    for word, element in zip(words, elements, strict=True):
        if element.tag == "mau":
            continue
        place = tree.place(element)
        states, appearance = _states(element), shown.get(word, UNADORNED)
        node = nodes.add(Node(names[word], place, _KINDS[element.tag], states, appearance))
        node.define([names.get(parent, parent) for parent in _parents(tree, element)], place)
        for tag in sorted({part.tag for part in element} - _DEFINING):
            nodes.pass_over(f"{quoted(tag)} elements", node.name)
        if element.tag == "noisymax":
            node.rule = partial(_noisy_max, tree, element)
        elif element.tag == "deterministic":
            node.table = partial(_deterministic, tree, element)
        elif element.tag != "decision":
            listed = tree.one(element, "probabilities" if element.tag == "cpt" else "utilities")
            node.table = partial(_table, tree, listed, weights.get(word, 1), is_reversed)
    return nodes.build()


def _in_saved_order(elements: list[Element]) -> list[Element]:
    """The order of decisions may rest on it. Nodes that were added since come last."""

    def rank(element: Element) -> tuple[bool, int, str]:
        digits = _property(element, "credo_order")
        return not digits, len(digits), digits

    return sorted(elements, key=rank)


def _check_supported(tree: Tree, element: Element) -> None:
    if element.get("dynamic"):
        feature = f"a dynamic plate, which holds {quoted(tree.id(element))}. Unroll it in GeNIe"
        raise unsupported(feature, tree.place(element))
    if element.tag not in _KINDS and element.tag != "mau":
        feature = f"the {printable(element.tag)} node {quoted(tree.id(element))}"
        raise unsupported(feature, tree.place(element))


def _is_by_agrum(layout: Element, source: str) -> bool:
    """Whether the tables have the first parent fastest, as aGrUM writes them against the format."""
    version = re.match(r"aGrUM (\d{1,3})\.(\d{1,3})\.(\d{1,3})", layout.get("app", ""))
    if not version:
        return False
    is_reversed = tuple(map(int, version.groups())) <= _LAST_REVERSING_AGRUM
    notice(
        f"{source}: is from aGrUM, which up to version 3.3.1 lists rows with the first parent "
        f"fastest. It is read with the {'first' if is_reversed else 'last'} fastest."
    )
    return is_reversed


def _decoration(root: Element, layouts: list[Element]) -> Iterator[str]:
    if any(layout.get("app") == "Credo" for layout in layouts):
        return  # Its colours are only the ones that GeNIe insists on.
    for layout in layouts:
        yield from [NAME] * is_a_name(layout.get("name", ""))
        tags = {element.tag for element in layout.iter()}
        yield from tags - {"genie", "submodel", "node", "name", "position", "comment"}
        if len(layout.findall(".//comment")) > len(layout.findall(".//node/comment")):
            yield "comment"
    described = (*root.iter("state"), *root.findall("nodes/*"))
    yield from {key for element in described for key in element.attrib} - {"id"}


def _appearances(
    tree: Tree, group: Element, path: tuple[str, ...]
) -> Iterator[tuple[str, Appearance]]:
    if len(path) > MAX_DEPTH:
        raise TooLarge(f"{tree.place(group)}: Nested over {MAX_DEPTH} levels deep.")
    for submodel in group.findall("submodel"):
        name = tree.text_of(submodel, "name") or tree.id(submodel)
        yield from _appearances(tree, submodel, (*path, name))
    for node in group.findall("node"):
        word, box, centre = tree.id(node), node.findtext("position", "").split(), None
        if box:
            with located(tree.place(node)):
                (left, top), (right, bottom) = read_point(box[:2], word), read_point(box[2:], word)
            centre = (left + right) // 2, (top + bottom) // 2
        if comment := node.findtext("comment", ""):
            comment = re.sub(r"\\([n\\])", lambda match: match[1].replace("n", "\n"), comment)
        title = node.findtext("name", "")
        yield word, Appearance(title if title != word else "", centre, comment, path)


def _property(element: Element, key: str) -> str:
    for entry in element.findall("property"):
        if entry.get("id") == key:
            return entry.text or ""
    return ""


def _unescaped(text: str) -> str:
    if "%" not in text:
        return text
    from urllib.parse import unquote  # Importing it takes longer than reading most files.

    return unquote(text)


def _name(tree: Tree, element: Element) -> str:
    return restored(tree.id(element), _unescaped(_property(element, "credo_name")))


def _parents(tree: Tree, element: Element) -> list[str]:
    return tree.text_of(element, "parents").split()


def _states(element: Element) -> Sequence[str]:
    words = tuple([state.get("id", "") for state in element.findall("state")])
    saved = _property(element, "credo_states")
    return _restored_states(words, saved) if saved else words


@lru_cache(256)  # Many nodes have the same states.
def _restored_states(words: tuple[str, ...], saved: str) -> tuple[str, ...]:
    labels = tuple(map(_unescaped, saved.split()))
    return labels if tuple(identifiers(labels)) == words else words


def _table(tree: Tree, listed: Element, weight: float, is_reversed: bool, family: Family) -> Floats:
    written = tree.text(listed)
    with located(tree.place(listed)):
        table = shaped(numbers(written), [*family[-2::-1], family[-1]] if is_reversed else family)
    if weight != 1:
        with np.errstate(all="ignore"):  # The model refuses what is not finite.
            table = table * weight
    return np.moveaxis(table.T, 0, -1) if is_reversed else table


def _deterministic(tree: Tree, element: Element, family: Family) -> Floats:
    results = tree.one(element, "resultingstates")
    positions = {state.get("id"): k for k, state in enumerate(element.findall("state"))}
    words = tree.text(results).split()
    with located(tree.place(results)):
        states = [
            positions[word] if word in positions else family[-1].position(word, ModelError)
            for word in words
        ]
        return deterministic(states, family)


def _noisy_max(tree: Tree, element: Element, family: Family) -> Conditional:
    """`strengths` says which state of each parent each row of `parameters` is for. The last row is
    the leak, which the others do not include, and the node's last state is its lowest."""
    *parents, own = family
    strengths, listed = (
        tree.text_of(element, "strengths").split(),
        tree.text_of(element, "parameters"),
    )
    with located(tree.place(element)):
        flat, count = numbers(listed), sum(parent.size for parent in parents)
        if len(strengths) != count or len(flat) != (count + 1) * own.size:
            raise ModelError(
                f"{quoted(own.name)} needs {counted(count, 'strength')} and "
                f"{counted((count + 1) * own.size, 'parameter')}."
            )
        rows, effects, start = flat.reshape(-1, own.size).tolist(), [], 0
        for parent in parents:
            order = strengths[start : start + parent.size]
            if set(order) != set(map(str, range(parent.size))):
                raise ModelError(f"The strengths must list each state of {quoted(parent.name)}.")
            effects.append({parent.states[int(s)]: rows[start + k] for k, s in enumerate(order)})
            start += parent.size
        return read_noisy("noisy_max", family, effects, rows[-1], own.states[-1])


def _weights(tree: Tree, elements: list[Element], nodes: Nodes) -> dict[str, float]:
    """What each utility counts for in the total, through the nodes that add utilities up."""
    payoffs = [element for element in elements if element.tag in ("utility", "mau")]
    positions = {tree.id(element): k for k, element in enumerate(payoffs)}
    terms: list[dict[int, float]] = []
    for element in payoffs:
        name = tree.id(element)
        parents = _parents(tree, element) if element.tag == "mau" else []
        if positions[name] != len(terms):
            raise ModelError(f"{tree.place(element)}: {quoted(name)} is declared twice.")
        if element.findall("expression") or not all(parent in positions for parent in parents):
            raise unsupported(f"{quoted(name)}, which is not a weighted sum", tree.place(element))
        written = tree.text_of(element, "weights")
        with located(tree.place(element)):
            factors = numbers(written).tolist()
            if not len(factors) == len(parents) == len(set(parents)):
                raise ModelError(f"{quoted(name)} needs one weight for each of its parents.")
        terms.append({positions[parent]: w for parent, w in zip(parents, factors, strict=True)})
        if element.tag == "mau":
            nodes.pass_over("sums of utilities, whose weights are now in the utilities", name)
    summed = {position for own in terms for position in own}
    weights = [float(position not in summed) for position in range(len(payoffs))]
    places = [tree.place(element) for element in payoffs]
    for position in reversed(parents_first(list(map(list, terms)), list(positions), places)):
        for parent, factor in terms[position].items():
            weights[parent] += weights[position] * factor
    return dict(zip(positions, weights, strict=True))
