"""A network as a still SVG picture, with a bar chart in each node where beliefs are affordable."""

from collections.abc import Sequence
from typing import Any

from credo.inference.engine import MEMORY_LIMIT
from credo.inference.evidence import Conditions
from credo.inference.ordering import elimination_order
from credo.inference.solver import Setting, Solver
from credo.model import Model
from credo.model.hybrid import HybridModel
from credo.model.variable import Variable
from credo.report import cards
from credo.report.templates import render

_MOST_TERMS = 100_000_000


def network_picture(
    model: Model | HybridModel,
    conditions: Conditions | None = None,
    memory_limit: int = MEMORY_LIMIT,
) -> str:
    """Findings are never passed over: if their beliefs cannot be found, that is an error."""
    conditions = conditions or Conditions({}, [])
    beliefs = _beliefs(model, conditions, memory_limit)
    drawing = cards.drawing_of(model, with_states=bool(beliefs))
    nodes = [
        _node(
            variable, drawing.sizes[v][0], beliefs[v] if beliefs else (), conditions.states.get(v)
        )
        for v, variable in enumerate(drawing.variables)
    ]
    values = {"drawing": drawing, "nodes": nodes, "size": model.size, "cards": cards}
    return render("network.svg", is_cut=not (beliefs or isinstance(model, HybridModel)), **values)


def _beliefs(
    model: Model | HybridModel, conditions: Conditions, memory_limit: int
) -> list[list[float]]:
    if isinstance(model, HybridModel):
        return []
    solver = Solver(model, memory_limit)
    sizes, scopes, *_ = solver.engine.factors
    if not any(conditions) and elimination_order(sizes, scopes, [])[1] > _MOST_TERMS:
        return []
    flat = iter(solver.posteriors(conditions, tuple(zip(range(len(model.variables)))), Setting()))
    return [[next(flat) for _ in variable.states] for variable in model.variables]


def _node(
    variable: Variable, width: float, beliefs: Sequence[float], finding: int | None
) -> dict[str, Any]:
    rows = [(variable.states[state], p, state == finding) for state, p in enumerate(beliefs)]
    if len(rows) > cards.MOST_ROWS:
        rows.sort(key=lambda row: -row[1])
        rest = rows[cards.MOST_ROWS - 1 :]
        rows[cards.MOST_ROWS - 1 :] = [(f"{len(rest):,} others", sum(p for _, p, _ in rest), False)]
    title, room = cards.title_of(variable), width - cards.STATE_PADDING
    return {
        "name": variable.name,
        "title": cards.shortened(title, width - cards.TITLE_PADDING, cards.TITLE_LETTER),
        "rows": [
            (cards.shortened(label, room, cards.STATE_LETTER), *rest) for label, *rest in rows
        ],
    }
