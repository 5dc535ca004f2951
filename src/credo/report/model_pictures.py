"""Influence diagrams, and networks within the time that a notebook's cell may take."""

from collections.abc import Iterable, Sequence
from itertools import combinations, islice

from credo.errors import listing
from credo.inference.ordering import elimination_order
from credo.model import Model
from credo.model.diagram import DiagramModel
from credo.model.hybrid import HybridModel
from credo.model.undirected import UndirectedModel
from credo.report.cards import title_of
from credo.report.graphs import Link, Node, graph_sheet, key
from credo.report.lettering import figure
from credo.report.network_picture import network_picture
from credo.report.sheet import Sheet

MOST_NODES, MOST_LINKS = 100, 400
_QUICK_TERMS = 3_000_000


def quick_network(model: Model | HybridModel) -> str:
    """With beliefs if they are cheap. Otherwise the graph, or a part of it."""
    variables, scopes = model.columns, model.families
    is_directed = not isinstance(model, UndirectedModel)
    if is_directed:
        links = [Link(parent, scope[-1]) for scope in scopes for parent in scope[:-1]]
    else:
        pairs = (pair for scope in scopes for pair in combinations(sorted(scope), 2))
        links = [Link(*pair, end="none") for pair in dict.fromkeys(pairs)]
    is_small = len(variables) <= MOST_NODES and len(links) <= MOST_LINKS
    if is_small and (isinstance(model, HybridModel) or _is_cheap(model)):
        return network_picture(model)
    nodes = [Node("card", "chance", title_of(variable)) for variable in variables]
    remark = "It is too large to show with its beliefs at once. For all of it, call credo.draw."
    return _within_limits(f"A network of {model.size}", remark, nodes, links).svg()


def _is_cheap(model: Model) -> bool:
    sizes, scopes, *_ = model.factors()
    return elimination_order(sizes, scopes)[1] <= _QUICK_TERMS


def diagram_picture(model: DiagramModel) -> str:
    nodes = []
    for position, variable in enumerate(model.variables):
        name, states = title_of(variable), listing(variable.states, 4)
        if position in model.observes:
            turn = f"{model.order.index(position) + 1}. " * (len(model.order) > 1)
            nodes.append(Node("box", "decision", turn + name, (states,)))
        else:
            nodes.append(Node("oval", "chance", name, (states,)))
    for name, _, table, appearance in model.utilities:
        span = " to ".join(
            dict.fromkeys(figure(float(end), 4) for end in (table.min(), table.max()))
        )
        nodes.append(Node("hexagon", "utility", appearance.title.strip() or name, (span,)))
    parents = [*model.parents, *(utility.parents for utility in model.utilities)]
    links = [
        Link(parent, child, is_dashed=child in model.observes)
        for child, own in enumerate(parents)
        for parent in own
    ]
    first = range(len(model.variables), len(nodes))
    sheet = _within_limits("An influence diagram", model.size, nodes, links, first)
    samples = [("oval", "chance"), ("box", "decision"), ("hexagon", "utility")]
    entries = [(Node(form, kind, ""), kind) for form, kind in samples]
    key(sheet, [*entries, (Link(0, 0, is_dashed=True), "known before deciding")])
    return sheet.svg()


def _within_limits(
    title: str, remark: str, nodes: Sequence[Node], links: Sequence[Link], first: Iterable[int] = ()
) -> Sheet:
    kept = sorted(_connected(len(nodes), links, islice(first, 1)))
    number = {node: position for position, node in enumerate(kept)}
    among = [
        link._replace(source=number[link.source], target=number[link.target])
        for link in links
        if link.source in number and link.target in number
    ][:MOST_LINKS]
    if len(kept) < len(nodes) or len(among) < len(links):
        remark = (
            f"{remark.rstrip('.')}. Cut down to {len(kept):,} of {len(nodes):,} nodes and "
            f"{len(among):,} of {len(links):,} arcs."
        )
    return graph_sheet(title, remark, [nodes[node] for node in kept], among)


def _connected(count: int, links: Sequence[Link], first: Iterable[int]) -> list[int]:
    """As many nodes as fit, breadth first, so that they hang together."""
    around: list[list[int]] = [[] for _ in range(count)]
    for source, target, *_ in links:
        around[source].append(target)
        around[target].append(source)
    kept: dict[int, None] = {}
    for start in (*first, *range(count)):
        queue = [start]
        for node in queue:
            if len(kept) < MOST_NODES and node not in kept:
                kept[node] = None
                queue += around[node]
    return list(kept)
