"""NetworkX graphs whose nodes' attributes are the keys of Credo's own model file."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from itertools import combinations
from typing import Any

from credo.errors import ModelError, listing, nearest, notice, quoted
from credo.formats import AnyModel
from credo.formats.yaml_file import document
from credo.model.definition import OPTIONAL_KEYS, has_continuous, read_markov, read_network
from credo.model.diagram_definition import read_diagram
from credo.model.hybrid_definition import read_hybrid
from credo.model.rows import as_list
from credo.peers import library, not_convertible

_KEYS = {"states", "actions", "observes", "normal", *OPTIONAL_KEYS}
_RULES = ("noisy_or", "noisy_max", "formula")


def read(graph: Any, states: Mapping[Any, Sequence[Any]]) -> AnyModel:
    if not isinstance(graph, library("networkx").Graph):
        raise not_convertible(graph, "a graph of NetworkX")
    if not isinstance(states, Mapping):
        raise ModelError("The states are a mapping from each variable to a list.")
    entries = {node: _entry(node, own, states) for node, own in graph.nodes(data=True)}
    if not graph.is_directed():
        if "factors" not in graph.graph:
            raise ModelError('A graph must be directed, or else have the attribute "factors".')
        variables = {node: entry.get("states") for node, entry in entries.items()}
        return read_markov(variables, graph.graph["factors"])
    for node, entry in entries.items():
        _take_arcs(node, entry, list(graph.predecessors(node)))
    payoffs = [node for node, kind in graph.nodes(data="kind") if kind == "utility"]
    if utilities := {node: entries.pop(node) for node in payoffs}:
        return read_diagram(entries, utilities)
    return read_hybrid(entries) if has_continuous(entries) else read_network(entries)


def _entry(node: Any, own: Mapping[Any, Any], states: Mapping[Any, Any]) -> dict[str, Any]:
    for key in own.keys() - _KEYS:
        # A graph may have attributes of its own, but a misspelt table would leave a uniform one.
        if (meant := nearest(str(key), _KEYS - own.keys(), 0.75)) is not None:
            notice(f'{quoted(node)} has {quoted(key)}, which is not read. Did you mean "{meant}"?')
    entry = {key: value for key, value in own.items() if key in _KEYS}
    return entry | ({"states": states[node]} if node in states else {})


def _take_arcs(node: Any, entry: dict[str, Any], parents: list[Any]) -> None:
    """Edges have no order that a table could rely on, so a table of several parents lists them."""
    key = "observes" if "actions" in entry else "parents"
    if key not in entry and len(parents) > 1 and ("table" in entry or "normal" in entry):
        raise ModelError(f'{quoted(node)} needs "parents", in the order that its table has them.')
    listed = as_list(entry.setdefault(key, parents), f"The parents of {quoted(node)}")
    if set(map(str, listed)) != set(map(str, parents)):
        raise ModelError(
            f'The "{key}" of {quoted(node)} are {listing(listed) or "none"}, but its edges come '
            f"from {listing(parents) or 'nowhere'}."
        )
    if entry.keys().isdisjoint(("table", "actions", "normal", *_RULES)):
        entry["table"] = "uniform"


def write(model: AnyModel) -> Any:
    networkx, parts = library("networkx"), deepcopy(document(model))
    if "factors" in parts:
        graph = networkx.Graph(factors=parts["factors"])
        graph.add_nodes_from((name, {"states": own}) for name, own in parts["variables"].items())
        for factor in parts["factors"]:
            graph.add_edges_from(combinations(factor["variables"], 2))
        return graph
    graph = networkx.DiGraph()
    for name, entry in parts["variables"].items():
        graph.add_node(name, kind="decision" if "actions" in entry else "chance", **entry)
    for name, entry in parts.get("utilities", {}).items():
        graph.add_node(name, kind="utility", **entry)
    for name, entry in list(graph.nodes(data=True)):
        parents = entry.get("parents") or entry.get("observes", ())
        graph.add_edges_from((parent, name) for parent in parents)
    return graph
