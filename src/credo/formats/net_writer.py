"""Writing Hugin's NET language."""

from collections.abc import Iterator, Sequence

from credo.formats import AnyModel
from credo.formats.blocks import in_quotes
from credo.formats.net import KEYWORDS, Point, upside_down
from credo.formats.net_normals import hybrid_nodes, written_rows
from credo.formats.saving import Saved, cannot_hold, nodes_of, note_losses, rows
from credo.formats.spelling import identifiers
from credo.model.hybrid import HybridModel, Normal

_HEADS = {"chance": "node", "continuous": "continuous node"}


def render(model: AnyModel) -> str:
    if isinstance(model, HybridModel):
        lines = _lines(hybrid_nodes(model), {normal.name: normal for normal in model.normals})
    else:
        lines = _lines(nodes_of(model, "NET"), {})
    return "\n".join(lines) + "\n"


def _lines(nodes: Sequence[Saved], normals: dict[str, Normal]) -> Iterator[str]:
    words = identifiers([node.name for node in nodes], KEYWORDS)
    points = [node.appearance.position for node in nodes]
    points = upside_down([point and (round(point[0]), round(point[1])) for point in points])
    yield "net\n{\n  node_size = (80 40);\n}"
    for node, word, point in zip(nodes, words, points, strict=True):
        yield f"{_HEADS.get(node.kind, node.kind)} {word}\n{{"
        yield from (f"  {key} = {value};" for key, value in _attributes(node, word, point))
        yield "}"
    # Decisions come first, so that a file that is cut short lacks a table.
    for node, word in sorted(zip(nodes, words, strict=True), key=lambda n: n[0].kind != "decision"):
        given = [words[parent] for parent in node.parents]
        yield f"potential ({word} | {' '.join(given)})\n{{" if given else f"potential ({word})\n{{"
        if node.kind != "decision":
            shape = [len(nodes[p].states) for p in node.parents if nodes[p].states]
            yield f"  data = {_bracketed(_rows(node, given, normals), shape)};"
        yield "}"
    note_losses("NET", nodes, has_whole_pixels=True)


def _attributes(node: Saved, word: str, point: Point | None) -> Iterator[tuple[str, str]]:
    title, _, comment, submodel = node.appearance
    if node.states:
        yield "states", f"({' '.join(map(in_quotes, node.states))})"
    if point:
        yield "position", "({} {})".format(*point)
    name = node.name if word != node.name else ""
    texts = {"label": title or name, "HR_Desc": comment, "credo_name": name}
    if broken := [group for group in submodel if "\n" in group]:
        raise cannot_hold("NET", broken[0])
    texts["credo_submodel"] = "\n".join(submodel)
    yield from ((key, in_quotes(text)) for key, text in texts.items() if text)


def _rows(node: Saved, given: Sequence[str], normals: dict[str, Normal]) -> list[str]:
    if node.kind == "continuous":
        return written_rows(normals[node.name], given)
    is_bare = node.kind == "utility" and given
    return [row if is_bare else f"({row})" for row in rows(node.table)]


def _bracketed(parts: list[str], shape: Sequence[int]) -> str:
    for size in reversed(shape):
        groups = (parts[start : start + size] for start in range(0, len(parts), size))
        parts = ["(" + "\n    ".join(group) + ")" for group in groups]
    return parts[0]
