"""Credo's own model file: YAML in which every label stays text."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from credo.errors import ModelError, TooLarge, listing, located, not_among, quoted
from credo.formats import AnyModel
from credo.model.definition import (
    has_continuous,
    markov_definition,
    network_definition,
    read_markov,
    read_network,
)
from credo.model.directed import DirectedModel
from credo.model.labels import folded

VERSION = 1
MAX_DEPTH = 100
_WORTH_A_SHORT_CUT = 20_000  # Characters.


class _Mapping(dict[Any, Any]):
    def __init__(self) -> None:
        self.lines: dict[Any, int] = {}


class _Kind(NamedTuple):
    """A kind's keys beside `credo` and `kind`, and its ways from a document and back to one."""

    keys: tuple[str, ...]
    read: Callable[[dict[str, Any], str], AnyModel]
    write: Callable[[Any], dict[str, Any]]


def _section(
    document: dict[str, Any], source: str, key: str, contents: str
) -> tuple[_Mapping, Callable[[str], str]]:
    """The mapping under `key`, and the place of each name in it."""
    section = document.get(key)
    if not isinstance(section, _Mapping) or not section:
        raise ModelError(f'{source}: "{key}" must map {contents}.')
    lines = {str(name): line for name, line in section.lines.items()}
    return section, lambda name: f"{source}, line {lines[name]}"


def _read_network(document: dict[str, Any], source: str) -> AnyModel:
    contents = "each variable to its states and table"
    variables, place_of = _section(document, source, "variables", contents)
    if not has_continuous(variables):
        return read_network(variables, place_of)
    from credo.model.hybrid_definition import read_hybrid

    return read_hybrid(variables, place_of)


def _write_network(model: Any) -> dict[str, Any]:
    from credo.model.hybrid_definition import hybrid_definition

    is_discrete = isinstance(model, DirectedModel)
    return {"variables": (network_definition if is_discrete else hybrid_definition)(model)}


def _read_markov(document: dict[str, Any], source: str) -> AnyModel:
    with located(source):
        return read_markov(document.get("variables", {}), document.get("factors", []))


def _read_diagram(document: dict[str, Any], source: str) -> AnyModel:
    from credo.model.diagram_definition import read_diagram

    contents = "each variable to its states and table, and each decision to its actions"
    variables, place_of = _section(document, source, "variables", contents)
    contents = "each utility to its parents and table"
    utilities, place_of_utility = _section(document, source, "utilities", contents)
    return read_diagram(variables, utilities, place_of, place_of_utility)


def _write_diagram(model: Any) -> dict[str, Any]:
    from credo.model.diagram_definition import diagram_definition

    return diagram_definition(model)


def _read_evidence(document: dict[str, Any], source: str) -> AnyModel:
    from credo.evidence.frame import Frame
    from credo.evidence.sources import Sources

    with located(source):
        frame = Frame(document.get("frame", ""))
    return Sources(frame, *_section(document, source, "sources", "each source to its masses"))


def _read_fuzzy(document: dict[str, Any], source: str) -> AnyModel:
    from credo.fuzzy.definition import read_system

    return read_system(document, source)


def _write_fuzzy(model: Any) -> dict[str, Any]:
    from credo.fuzzy.definition import system_definition

    return system_definition(model)


_FUZZY_KEYS = ("conjunction", "disjunction", "implication", "aggregation", "defuzzifier")
_KINDS = {
    "network": _Kind(("variables",), _read_network, _write_network),
    "markov network": _Kind(("variables", "factors"), _read_markov, markov_definition),
    "influence diagram": _Kind(("variables", "utilities"), _read_diagram, _write_diagram),
    "fuzzy system": _Kind(("inputs", "outputs", "rules", *_FUZZY_KEYS), _read_fuzzy, _write_fuzzy),
    "evidence": _Kind(("frame", "sources"), _read_evidence, lambda m: m._definition()),
}


def parse(text: str, source: str) -> AnyModel:
    if len(text) > _WORTH_A_SHORT_CUT:
        from credo.formats.yaml_tables import document_with_arrays

        if document := document_with_arrays(text, lambda rest: _parsed(rest, source)):
            with suppress(ModelError):  # Only the full reading knows the line of each row.
                return _model(document, source)
    return _model(_parsed(text, source), source)


def _model(document: Any, source: str) -> AnyModel:
    with located(source):
        if not isinstance(document, dict) or "credo" not in document:
            raise ModelError(f'This is not a Credo model: it lacks the line "credo: {VERSION}".')
        if document["credo"] != str(VERSION):
            raise ModelError(
                f"The format version is {quoted(document['credo'])}, but this Credo reads "
                f"version {VERSION}. A newer Credo may read it."
            )
        kind = _kind(document.get("kind"))
        keys = ("credo", "kind", *kind.keys)
        for key in document:
            if key not in keys:
                owner = next((name for name, other in _KINDS.items() if key in other.keys), None)
                hint = f'\nIt goes with "kind: {owner}".' if owner else ""
                raise ModelError(not_among(key, "key", keys) + hint)
    try:
        return kind.read(document, source)
    except ModelError as error:
        _point_at_row(error, document.get("variables"), source)
        raise


def _point_at_row(error: ModelError, variables: object, source: str) -> None:
    """A table may run over hundreds of lines, so its variable's line is not near enough."""
    if not error._row:
        return
    (name, *given), node, lines = error._row, variables, []
    for key in (name, "table", *given):
        if not (isinstance(node, _Mapping) and key in node):
            break
        lines.append(node.lines[key])
        node = node[key]
    if lines:
        was, now = (f"{source}, line {line}:" for line in (lines[0], lines[-1]))
        error.args = (str(error).replace(was, now, 1),)


def _kind(name: object) -> _Kind:
    if not name:
        raise ModelError(
            f'The file needs a line such as "kind: network".\nKinds: {listing(_KINDS)}'
        )
    if (kind := _KINDS.get(folded(str(name)))) is None:
        raise ModelError(not_among(name, "kind", list(_KINDS)))
    return kind


def _parsed(text: str, source: str) -> Any:
    """Build from parser events: a loader would read `no` as False, and let a repeated key win."""
    open_nodes: list[tuple[int, list[tuple[Any, int]]]] = [(1, [])]
    marks_its_end = False
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            line = event.start_mark.line + 1 if event.start_mark else 0
            if isinstance(event, yaml.ScalarEvent):
                open_nodes[-1][1].append((event.value, line))
            elif isinstance(event, yaml.CollectionStartEvent):
                if len(open_nodes) > MAX_DEPTH:
                    raise TooLarge(f"{source}, line {line}: Nested over {MAX_DEPTH} levels deep.")
                open_nodes.append((line, []))
            elif isinstance(event, yaml.CollectionEndEvent):
                start, items = open_nodes.pop()
                is_list = isinstance(event, yaml.SequenceEndEvent)
                node = [item for item, _ in items] if is_list else _mapping(items, source)
                open_nodes[-1][1].append((node, start))
            elif isinstance(event, yaml.DocumentStartEvent):
                # YAML cut off between two variables is still valid, so saved files mark their end.
                marks_its_end = event.version is not None
            elif isinstance(event, yaml.DocumentEndEvent) and marks_its_end and not event.explicit:
                raise ModelError(
                    f'{source}, line {line}: The file is cut short. One that begins with "%YAML" '
                    'must end with the line "...".'
                )
            elif isinstance(event, yaml.AliasEvent):
                raise ModelError(f"{source}, line {line}: Aliases are not read. Write it in full.")
    except yaml.MarkedYAMLError as error:
        from credo.formats.yaml_slips import explained

        raise ModelError(explained(error, text, source)) from None
    except yaml.YAMLError as error:
        raise ModelError(
            f"{source}: This is not valid YAML: {str(error).splitlines()[0]}."
        ) from None
    documents = open_nodes[0][1]
    if len(documents) > 1:
        raise ModelError(f"{source}, line {documents[1][1]}: A second document begins here.")
    return documents[0][0] if documents else None


def _mapping(items: list[tuple[Any, int]], source: str) -> _Mapping:
    mapping = _Mapping()
    for (key, line), (value, _) in zip(items[::2], items[1::2], strict=True):
        if isinstance(key, list) and all(isinstance(part, str) for part in key):
            key = tuple(key)
        elif not isinstance(key, str):
            raise ModelError(f"{source}, line {line}: A key must be a label or a list of labels.")
        if key in mapping:
            raise ModelError(f"{source}, line {line}: {quoted(key)} is given twice.")
        mapping[key], mapping.lines[key] = value, line
    return mapping


def document(model: AnyModel) -> dict[str, Any]:
    return {"credo": VERSION, "kind": model.kind, **_KINDS[model.kind].write(model)}


def render(model: AnyModel) -> str:
    from credo.formats import yaml_writer

    if not isinstance(model, DirectedModel):
        return yaml_writer.render(document(model))
    variables = network_definition(model, yaml_writer.conditional_definition)
    return yaml_writer.render({"credo": VERSION, "kind": model.kind, "variables": variables})
