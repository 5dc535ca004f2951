"""The probability that a decision would stand once more is known.

This is the same-decision probability of Choi, Xue and Darwiche. It is summed over all answers
where they are few, and otherwise over a seeded sample of them.
"""

import math
from typing import NamedTuple

import numpy as np

from credo.arrays import Flags, Floats, Integers
from credo.decision.choice import among_best
from credo.errors import TooLarge
from credo.inference import numpy_runner
from credo.inference.engine import Engine
from credo.inference.findings import Findings, Sliced
from credo.inference.plan import Plan
from credo.inference.semirings import LOGS
from credo.model.factors import Scope

MOST_SUMMED = 1 << 20
SAMPLES, _FEWEST_SAMPLES = 10_000, 200
_TERMS_FOR_SAMPLES, _TERMS_A_STEP = 2_000_000_000, 20_000
_ENTRIES_AT_ONCE = 1 << 20


class Stability(NamedTuple):
    """A probability, and its standard error: 0 if it is exact."""

    probability: float
    standard_error: float = 0.0


def stability(
    engine: Engine, findings: Findings, rest: Scope, scope: Scope, table: Floats, action: int
) -> Stability:
    """That `action` is still among the best after seeing `rest`. No likelihood exceeds 1."""
    if not rest:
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
    stands = _sampled(engine, findings, rest, scope, table, action)
    smoothed = (stands.sum() + 1) / (len(stands) + 2)  # So that a sample never looks exact.
    return Stability(float(stands.mean()), math.sqrt(smoothed * (1 - smoothed) / len(stands)))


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
    engine: Engine, findings: Findings, rest: Scope, scope: Scope, table: Floats, action: int
) -> Flags:
    from credo.inference.batch import Posteriors, distinct_cases

    # A soft finding becomes a child that is seen, since a table of cases holds only states.
    factors, seen = engine.factors, dict(findings.states)
    for variable, weights in findings.likelihoods:
        child = len(factors.sizes)
        factors = factors.with_gates([((variable, child), np.stack([1 - weights, weights], 1))])
        seen[child] = 1
    engine = Engine(factors, engine.memory_limit) if findings.likelihoods else engine
    observed = (*seen, *rest)
    answer, count = Posteriors(engine, observed, (scope,), 1), SAMPLES
    if not answer.runner:
        plan = engine.plan(Sliced(factors, Findings(dict.fromkeys(observed, 0)), scope), (scope,))
        affordable = _TERMS_FOR_SAMPLES // (plan.cost + _TERMS_A_STEP * len(plan.steps))
        count = min(max(affordable, _FEWEST_SAMPLES), count)
    count = min(count, max(_FEWEST_SAMPLES, 16 * _ENTRIES_AT_ONCE // table.shape[1]))
    drawn = _drawn(engine, Sliced(factors, Findings(seen), rest), count)
    cases, of_sample = distinct_cases(np.array([drawn[v] for v in observed], np.int16))
    stands: Flags = among_best(table, answer(cases)[1])[0][action, of_sample]
    return stands


def _drawn(engine: Engine, sliced: Sliced, count: int) -> dict[int, Integers]:
    """Exact draws from the posterior: sum all variables out, and draw them in reverse order."""
    plan = engine.plan(sliced, ())
    every = range(len(plan.scopes))
    keeping = Plan(plan.sizes, plan.scopes, plan.input_count, plan.steps, every, plan.maximised)
    if keeping.memory > engine.memory_limit:
        raise TooLarge("Sampling the other findings would pass the memory limit.")
    logs = numpy_runner.run(keeping, sliced.logs(), LOGS)
    random = np.random.default_rng(0)
    drawn: dict[int, Integers] = {v: np.full(count, state) for v, state in sliced.fixed.items()}
    for result in reversed(range(plan.first_result, len(plan.scopes))):
        if not (removed := plan.removed(result)):
            continue
        shape = [plan.sizes[variable] for variable in removed]
        options = dict(zip(removed, np.indices(shape).reshape(len(shape), -1, 1), strict=True))
        chosen, length = [], max(1, _ENTRIES_AT_ONCE // math.prod(shape))
        for first in range(0, count, length):
            some = slice(first, min(first + length, count))
            scores = random.gumbel(size=(math.prod(shape), some.stop - first))
            for operand in plan.steps[result - plan.first_result][:2]:
                at = (options[v] if v in options else drawn[v][some] for v in plan.scopes[operand])
                scores += logs[operand][tuple(at)]
            chosen.append(scores.argmax(axis=0))
        drawn.update(zip(removed, np.unravel_index(np.concatenate(chosen), shape), strict=True))
    return drawn
