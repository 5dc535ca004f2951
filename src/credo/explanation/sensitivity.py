"""Which entries of the model's tables an answer depends on most, and where it would flip.

When one entry changes and the rest of its row keeps its proportions, the probability of the
findings with each state is a line in that entry (Castillo, Gutiérrez and Hadi, 1997). One backward
pass for each state gives all those lines.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from credo.arrays import Flags, Floats, Integers, shares
from credo.errors import TooLarge
from credo.explanation.case import AS_FOUND, Case
from credo.explanation.contest import Contest
from credo.explanation.parts import Dependence
from credo.model.conditionals import NoisyMax, Table
from credo.model.directed import DirectedModel
from credo.model.factors import Scope

MOST_OUTCOMES = 1000
_LARGEST_SWINGS, _NEAREST_FLIPS = 10, 3
_NOISE = 1e-11


class _Source(NamedTuple):
    """Numbers as the user wrote them, and the table of the product that they went into.

    `masses` turns that table's posterior into theirs, and `name` names one by its position.
    """

    table: int
    values: Floats
    masses: Callable[[Floats], Floats]
    name: Callable[[Scope], str]


def table_sensitivity(contest: Contest) -> tuple[Dependence, ...]:
    """The result is the winning state's probability, or the winning action's margin."""
    variations, winner = contest.variations, contest.winner
    sources = list(_sources(variations.case, variations.kept))
    if not sources or len(contest.options) < 2:
        return ()
    is_directed = isinstance(variations.case.model, DirectedModel)
    values = np.concatenate([source.values for source in sources], axis=None)
    positions, slopes = _lines(contest, sources, is_directed)
    values, posterior = values[positions], shares(variations.found)

    def results(changed: Floats) -> Floats:
        scores = contest.scores(posterior + (changed - values)[:, None] * slopes)
        scores /= (1 + (changed - values) * slopes.sum(axis=1))[:, None]
        return scores[:, winner] if contest.values is None else margins(scores, winner)

    low, high = (
        values * factor / (1 + is_directed * values * (factor - 1)) for factor in (0.5, 2.0)
    )
    scores = contest.scores(posterior)
    rates = contest.scores(slopes) - scores * slopes.sum(axis=1, keepdims=True)
    derivatives = rates[:, winner]
    if contest.values is not None:
        derivatives = derivatives - rates[:, next_best(scores, winner)]

    # A flip needs no denominator: it is where two lines cross.
    crossings = values[:, None] + steps_to_tie(scores, contest.scores(slopes), winner)
    rest = 1 - crossings if is_directed else np.ones_like(crossings)
    rest_now = (1 - is_directed * values)[:, None]
    is_inside = (crossings > 1e-9 * values[:, None]) & (rest > 1e-9 * rest_now)
    with np.errstate(divide="ignore", invalid="ignore"):
        distances = abs(np.log(crossings / values[:, None] * rest_now / rest))
    distances[~(is_inside & np.isfinite(crossings))] = math.inf

    starts = np.cumsum([0, *(source.values.size for source in sources)])

    def name(k: int) -> str:
        which = int(np.searchsorted(starts, positions[k], side="right")) - 1
        place = np.unravel_index(positions[k] - starts[which], sources[which].values.shape)
        return sources[which].name(tuple(map(int, place)))

    numbers = np.stack([values, derivatives, low, high, results(low), results(high)], axis=1)
    return listed(name, numbers, crossings, distances, contest.options)


def listed(
    name: Callable[[int], str],
    numbers: Floats,
    crossings: Floats,
    distances: Floats,
    options: tuple[str, ...],
) -> tuple[Dependence, ...]:
    """The largest swings, and the nearest flips if they are not among those.

    `numbers` has the six of a Dependence in each row. The others are [row, option].
    """
    swings, nearest = abs(numbers[:, 5] - numbers[:, 4]), distances.min(axis=1)
    order = np.argsort(-(swings / (swings.max(initial=0) or 1)).round(10), kind="stable")
    close = order[np.argsort(nearest[order], kind="stable")[:_NEAREST_FLIPS]]
    found = []
    for k in order[np.isin(order, [*order[:_LARGEST_SWINGS], *close])]:
        rival, flips = distances[k].argmin(), nearest[k] < math.inf
        if flips or swings[k] > _NOISE * abs(numbers[k, 4:]).max():
            value, slope, low, high, at_low, at_high = numbers[k].tolist()
            at, to = (float(crossings[k, rival]), options[rival]) if flips else (None, None)
            found.append(Dependence(name(k), value, slope, low, high, at_low, at_high, at, to))
    return tuple(found)


def next_best(scores: Floats, winner: int) -> int:
    return int(np.where(np.arange(len(scores)) == winner, -math.inf, scores).argmax())


def margins(scores: Floats, winner: int) -> Floats:
    margin: Floats = scores[:, winner] - np.delete(scores, winner, axis=1).max(axis=1)
    return margin


def steps_to_tie(scores: Floats, slopes: Floats, winner: int) -> Floats:
    """How far each line of scores [..., option] runs until an option draws level, or else inf."""
    closing = slopes - slopes[..., [winner]]
    is_moving = abs(closing) > _NOISE * (abs(slopes) + abs(slopes[..., [winner]]))
    with np.errstate(all="ignore"):
        return np.where(is_moving, (scores[..., [winner]] - scores) / closing, math.inf)


def _lines(contest: Contest, sources: list[_Source], is_directed: bool) -> tuple[Integers, Floats]:
    """The entries that can vary, and the derivative by each of P(state, findings) / P(findings)."""
    variations, case = contest.variations, contest.variations.case
    factors, posterior = case.engine.factors, shares(variations.found)
    wanted = tuple(factors.scopes[source.table] for source in sources)
    is_free = [_free(source.values, is_directed) for source in sources]
    positions = np.flatnonzero(np.concatenate(is_free, axis=None))
    outcomes = np.flatnonzero(posterior)
    needed = 80 * len(positions) * max(len(posterior), len(contest.options))
    if len(outcomes) > MOST_OUTCOMES or needed > case.engine.memory_limit:
        raise TooLarge(
            f"It would follow {len(positions):,} entries through {len(outcomes):,} outcomes. The "
            f"limits are {MOST_OUTCOMES:,} outcomes and the memory limit."
        )
    slopes = np.zeros((len(positions), len(posterior)))
    ends = np.cumsum(list(map(factors.entries, wanted)))
    for outcome in outcomes:
        findings = case.findings([AS_FOUND] * variations.count, variations.states(outcome))
        _, flat = case.engine.solve(findings, wanted)
        derivatives = []
        for source, free, part in zip(sources, is_free, np.split(flat, ends[:-1]), strict=True):
            masses = source.masses(part.reshape(factors.tables[source.table].shape))
            own = masses[free] / source.values[free]
            if is_directed:
                rest = (masses.sum(axis=-1, keepdims=True) - masses)[free]
                own -= rest / (1 - source.values[free])
                own[abs(own) < _NOISE * masses[free] / source.values[free]] = 0
            derivatives.append(own)
        slopes[:, outcome] = posterior[outcome] * np.concatenate(derivatives)
    return positions, slopes


def _free(values: Floats, is_directed: bool) -> Flags:
    """Zeros and ones are the model's logic, so they stay. Of two entries, one stands for both."""
    is_free = values > 1e-300
    if is_directed:
        is_second = (is_free.sum(axis=-1, keepdims=True) == 2) & (is_free.cumsum(axis=-1) == 2)
        is_free &= (values < 1) & ~is_second
    return is_free


def _sources(case: Case, kept: Scope) -> Iterator[_Source]:
    model, factors = case.model, case.engine.factors
    if not isinstance(model, DirectedModel):
        for table, written in enumerate(model.written):
            if scope := model.scopes[table]:
                yield _entries(case, table, written.astype(float), scope, f"factor {table + 1}")
        return
    for variable in factors.bearing_on([*kept, *(clue.variable for clue in case.clues)]):
        if variable < len(model.variables) and variable not in case.do:
            conditional = model.conditionals[variable]
            if isinstance(conditional, Table):
                yield _entries(case, variable, factors.tables[variable], model.scopes[variable])
            elif isinstance(conditional, NoisyMax):
                yield from _effects(case, variable, conditional)


def _entries(case: Case, table: int, values: Floats, scope: Scope, factor: str = "") -> _Source:
    def name(states: Scope) -> str:
        *given, own = map(case.phrase, scope, states)
        if factor:
            return f"{factor} at {', '.join([*given, own])}"
        return f"P({own} | {', '.join(given)})" if given else f"P({own})"

    return _Source(table, values, lambda masses: masses, name)


def _effects(case: Case, variable: int, conditional: NoisyMax) -> Iterator[_Source]:
    """Each parent's own effect, from its link in the chain of running maxima, and last the leak."""
    factors, levels = case.engine.factors, np.array(conditional.levels)
    before = np.arange(len(levels))[:, None]
    after = np.where(levels[:, None] < levels, before.T, before)  # [level so far, effect]

    def effect(table: int, parent: int) -> _Source:
        link = factors.tables[table]
        values = link[conditional.lowest]

        def masses(posterior: Floats) -> Floats:
            derivatives = np.divide(posterior, link, np.zeros(link.shape), where=link > 0)
            own: Floats = derivatives[before, :, after].sum(axis=0).T * values
            return own

        def name(states: Scope) -> str:
            given = case.phrase(parent, states[0])
            return f"P({case.phrase(variable, states[1])} through {given} alone)"

        return _Source(table, values, masses, name)

    table = variable
    while len(scope := factors.scopes[table]) > 1:
        yield effect(table, scope[1])
        table = scope[0]
    yield _Source(
        table,
        factors.tables[table],
        lambda masses: masses,
        lambda states: f"P({case.phrase(variable, states[0])} through the leak)",
    )
