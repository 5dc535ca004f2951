"""The probability that a decision would stand once more is known.

This is the same-decision probability of Choi, Xue and Darwiche. It is summed over all answers
that could matter where they are few, and otherwise over a seeded sample of them.
"""

import math
from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from credo.arrays import Codes, Flags, Floats
from credo.decision.choice import among_best
from credo.errors import TooLarge
from credo.inference.engine import Engine
from credo.inference.findings import Findings, Sliced
from credo.model.factors import Factors, Scope, holders_of

MOST_SUMMED = 1 << 20
SAMPLES, _FEWEST_SAMPLES = 10_000, 200
_TERMS_FOR_SAMPLES, _TERMS_A_STEP = 2_000_000_000, 20_000
_MOST_ENTRIES = 1 << 24

Draw = Callable[[int], Iterable[Codes]]  # That many cases from the posterior, in batches.


class Stability(NamedTuple):
    """A probability, and its standard error: 0 if it is exact."""

    probability: float
    standard_error: float = 0.0


def stability(
    engine: Engine,
    findings: Findings,
    rest: Scope,
    scope: Scope,
    table: Floats,
    action: int,
    draw: Draw,
) -> Stability:
    """That `action` is still among the best after seeing `rest`. No likelihood exceeds 1."""
    island = _island(engine.factors, findings, rest, scope)
    shore = {*scope, *chain(*(engine.factors.scopes[table] for table in island))}
    if not (rest := tuple(variable for variable in rest if variable in shore)):
        return Stability(1.0)
    hidden = tuple(variable for variable in scope if variable not in rest)
    everything = (*scope, *(variable for variable in rest if variable not in scope))
    if len(table) * engine.factors.entries(everything) <= MOST_SUMMED:
        try:
            joint = engine.solve(findings, (everything,))[1].reshape(table.shape[1], -1)
        except TooLarge:
            pass
        else:
            return Stability(_summed(engine, joint, scope, hidden, table, action))
    seen = {variable: state for variable, state in findings.states.items() if variable in shore}
    # Numbered afresh: those seen already, then those to be drawn, then the hidden ones.
    number = {v: k for k, v in enumerate(dict.fromkeys([*seen, *rest, *sorted(shore)]))}
    sizes = [engine.factors.sizes[variable] for variable in number]
    parts = [(engine.factors.scopes[table], engine.factors.tables[table]) for table in island]
    parts += [((v,), weights) for v, weights in findings.likelihoods if v in shore]
    parts += [((v,), np.ones(sizes[number[v]])) for v in scope]
    scopes = [tuple(map(number.__getitem__, own)) for own, _ in parts]
    factors = Factors(sizes, scopes, [part for _, part in parts], None)
    outcome = tuple(map(number.__getitem__, scope))
    stands = _sampled(Engine(factors, engine.memory_limit), seen, rest, outcome, table, draw)[
        action
    ]
    smoothed = (stands.sum() + 1) / (len(stands) + 2)  # So that a sample never looks exact.
    return Stability(float(stands.mean()), math.sqrt(smoothed * (1 - smoothed) / len(stands)))


def _island(factors: Factors, findings: Findings, rest: Scope, scope: Scope) -> list[int]:
    """The tables that still bear on the outcome once `rest` is seen too."""
    holders = holders_of(factors.scopes, factors.bearing_on(chain(scope, rest, *findings.pattern)))
    for variable in chain(rest, findings.states):
        holders.pop(variable, None)
    island, waiting = set(), list(scope)
    while waiting:
        for table in holders.pop(waiting.pop(), ()):
            island.add(table)
            waiting += factors.scopes[table]
    return sorted(island)


def _summed(
    engine: Engine, joint: Floats, scope: Scope, hidden: Scope, table: Floats, action: int
) -> float:
    """`joint` is [outcome, answers]. An outcome's variable is an answer too, unless hidden."""
    shape = [engine.factors.sizes[variable] for variable in scope]
    order = [scope.index(v) for v in (*(v for v in scope if v not in hidden), *hidden)]
    outcomes = np.arange(len(joint)).reshape(shape).transpose(order)
    total = 0.0
    for alike in outcomes.reshape(-1, engine.factors.entries(hidden)):
        total += joint[alike][:, among_best(table[:, alike], joint[alike])[0][action]].sum()
    return min(float(total), 1.0)


def _sampled(
    engine: Engine, seen: dict[int, int], rest: Scope, scope: Scope, table: Floats, draw: Draw
) -> Flags:
    """Whether each action is among the best, in each case drawn."""
    from credo.inference.batch import Posteriors, distinct_cases

    observed = tuple(range(len(seen) + len(rest)))
    answer, count = Posteriors(engine, observed, (scope,), 1), SAMPLES
    if not answer.runner:
        sliced = Sliced(engine.factors, Findings(dict.fromkeys(observed, 0)), scope)
        plan = engine.plan(sliced, (scope,))
        count = min(count, _TERMS_FOR_SAMPLES // (plan.cost + _TERMS_A_STEP * len(plan.steps)))
    count = max(_FEWEST_SAMPLES, min(count, _MOST_ENTRIES // table.shape[1]))
    given = np.array(list(seen.values()), np.int16).repeat(count).reshape(len(seen), count)
    drawn = np.hstack([codes[list(rest)] for codes in draw(count)])
    cases, of_sample = distinct_cases(np.vstack([given, drawn]))
    stands: Flags = among_best(table, answer(cases)[1])[0][:, of_sample]
    return stands
