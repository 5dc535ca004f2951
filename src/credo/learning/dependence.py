"""How strongly findings depend on one another once the cause is known."""

import math

import numpy as np

from credo.arrays import Floats, Integers
from credo.errors import TooLarge
from credo.learning.counting import Layout, thinned
from credo.learning.pairs import gains_given_cause, times_log
from credo.learning.survey import Cases

MAX_STATES_IN_A_TREE = 6000
_PAIRS_BUDGET, _PRODUCTS_BUDGET, _LARGEST_TABLE = 50_000_000, 50_000_000_000, 50_000


def classic_parents(cases: Cases, with_tree: bool) -> list[list[int]]:
    """Naive Bayes, or its tree-augmented form (Friedman, Geiger and Goldszmidt, 1997)."""
    sizes = cases.variables.sizes
    parents: list[list[int]] = [[], *([0] for _ in sizes[1:])]
    if not with_tree:
        return parents
    if sum(sizes[1:]) > MAX_STATES_IN_A_TREE:
        raise TooLarge(
            f"The columns have {sum(sizes[1:]):,} states in all, and a full tree is sought among "
            f"at most {MAX_STATES_IN_A_TREE:,}. Use the default structure, or fewer columns."
        )
    gains, _ = _dependence(cases, np.arange(1, len(sizes)), np.flatnonzero(cases.codes[0] >= 0))
    for parent, child in heaviest_forest(gains + 1):
        parents[child + 1].append(parent + 1)
    return parents


def useful_parents(cases: Cases) -> tuple[dict[int, int], list[int]]:
    """A forest of the arcs that gain more than chance would, and the findings, weakest first.

    Arcs point away from the findings that tell most about the cause, so that a finding which only
    echoes its parent can lose its own arc from the cause.
    """
    sizes, known = np.array(cases.variables.sizes), np.flatnonzero(cases.codes[0] >= 0)
    ranked = 1 + np.argsort(-_information(cases), kind="stable")
    most_states = min(math.isqrt(_PAIRS_BUDGET // sizes[0]), MAX_STATES_IN_A_TREE // 2)
    among = ranked[np.cumsum(sizes[ranked]) <= most_states]
    if len(among) < 2:
        return {}, ranked[::-1].tolist()
    step = math.ceil(len(known) * sizes[among].sum() ** 2 / _PRODUCTS_BUDGET)
    if cases.weights is not None and step > 1:  # Skipping distinct rows would pass for dependence.
        weights = thinned(cases.weights, 1 / step, np.random.default_rng(0))
        cases, known, step = cases._replace(weights=weights), known[weights[known] > 0], 1
    gains, freedom = _dependence(cases, among, known[::step])
    # What chance gains on average, two deviations, and a margin for having tried many pairs.
    gains -= freedom / 2 + 2 * np.sqrt(freedom / 2) + 3
    gains[sizes[0] * np.outer(sizes[among], sizes[among]) > _LARGEST_TABLE] = 0
    arcs = heaviest_forest(gains)
    return {int(among[b]): int(among[a]) for a, b in arcs}, ranked[::-1].tolist()


def _information(cases: Cases) -> Floats:
    """For each finding, the log likelihood that its arc from the cause gains beyond chance."""
    sizes, gains = cases.variables.sizes, []
    layout = Layout(sizes, [(0, finding) for finding in range(1, len(sizes))])
    for table in layout.split(layout.count(cases.codes, cases.weights)):
        margins = times_log(table.sum(axis=0)).sum() + times_log(table.sum(axis=1)).sum()
        gain = times_log(table).sum() - margins + times_log(table.sum())
        gains.append(gain - (len(table) - 1) * (table.shape[1] - 1) / 4)
    return np.round(gains, 6)


def _dependence(cases: Cases, findings: Integers, rows: Integers) -> tuple[Floats, Floats]:
    return gains_given_cause(
        cases.codes, cases.weights, np.array(cases.variables.sizes), findings, rows
    )


def heaviest_forest(weights: Floats) -> list[tuple[int, int]]:
    """The arcs of positive weight in a maximum spanning forest (Prim). The first are roots."""
    best, links = np.zeros(len(weights)), np.zeros(len(weights), int)
    is_outside, arcs = np.ones(len(weights), bool), []
    while is_outside.any():
        child = int(np.where(is_outside, best, -1).argmax())
        if best[child] > 0:
            arcs.append((int(links[child]), child))
        is_outside[child] = False
        links[weights[child] > best] = child
        np.maximum(best, weights[child], out=best)
    return arcs
