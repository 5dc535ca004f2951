"""Gibbs sampling: many chains, each redrawing one variable at a time given all the others.

Zeros can trap such a chain, so their variables are summed out where that is cheap, and drawn
afterwards. The errors come from the spread between chains, so slow mixing shows in them.
"""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np

from credo.arrays import Codes, Floats, log_sum
from credo.errors import TooLarge
from credo.inference.ordering import elimination_order
from credo.inference.planner import byte_size
from credo.kernels.sampling import add_visits
from credo.model.factors import Factor, Scope
from credo.parallel import in_threads
from credo.sampling.budget import MOST_SAMPLES, Budget
from credo.sampling.guided import Guided
from credo.sampling.logs import log_product
from credo.sampling.problem import Problem
from credo.sampling.program import Program, Step, layout
from credo.sampling.tally import Summary, binomial_errors, too_few, with_floor
from credo.sampling.weighted import batch_size, keys

CHAINS, _GROUPS = 64, 2
HIGHEST_R_HAT = 1.05
_FIRST_SWEEPS, _SWEEPS_TO_MIX = 50, 3000
_SUMMED_ENTRIES = 1 << 12
_BATCHES_FOR_STARTS = 16
_COPIES = 5  # Of the counts, while they are summed up.


def starts(problem: Problem, guided: Guided) -> Codes | None:
    """A possible case for each chain. Unweighted proposals are more spread than the posterior."""
    size, possible = batch_size(problem), problem.started(0)
    for number in range(_BATCHES_FOR_STARTS):
        codes, log_weights = guided.batch(MOST_SAMPLES + number * size, size)  # Used nowhere else.
        possible = np.hstack([possible, codes[:, log_weights > -np.inf]])
        if possible.shape[1] >= CHAINS:
            break
    count = possible.shape[1]
    return possible[:, np.arange(CHAINS) * count // CHAINS] if count else None


class Chains:
    def __init__(
        self, problem: Problem, wanted: Sequence[Scope], codes: Codes, seed: np.random.SeedSequence
    ) -> None:
        self._layout = layout(problem.sizes, wanted, [1] * len(wanted))
        self._cells, limit = int(self._layout[0][-1, 0]), problem.engine.memory_limit
        if len(wanted[0]) > 1 and (memory := self._cells * 2 * CHAINS * 8 * _COPIES) > limit:
            raise TooLarge(
                f"Gibbs sampling of this joint distribution needs about {byte_size(memory)} of "
                'memory. Ask about fewer variables, or use the method "guided".'
            )
        moving, summed = _collapsed(problem)
        beyond = [Step(family[0][-1:], [family]) for family in problem.beyond_core(wanted)]
        self._sweep = Program(problem.sizes, moving)
        self._rest = Program(problem.sizes, summed + beyond)
        self._groups = [codes[:, group::_GROUPS].copy() for group in range(_GROUPS)]
        self._keys = [keys(seed, 2) for _ in self._groups]
        self._stretch, self._sweeps = batch_size(problem) * _GROUPS // CHAINS, 0

    def run(self, budget: Budget) -> Summary:
        """Rounds grow until the budget is met. Each serves as the warm-up of the next."""
        most = max(2, math.ceil(budget.samples / CHAINS / 2))
        half = most if budget.is_a_count else min(most, _FIRST_SWEEPS)
        self._visits(max(2 * _FIRST_SWEEPS, half // 2), budget)
        while True:
            started = time.monotonic()
            summary = _summary(np.hstack([self._visits(half, budget) for _ in range(2)]), half)
            if half == most or (not summary.doubt and budget.is_precise(summary.errors.max())):
                return summary
            affordable = budget.seconds_left / max(time.monotonic() - started, 1e-9)
            is_trapped = half >= _SWEEPS_TO_MIX and too_few(summary.effective.min())
            if affordable <= 1 or (is_trapped and budget.is_open_ended):
                return summary
            # A last round takes all the time that is left, where one more would not fit after it.
            half = min(most, math.ceil(half * (affordable if affordable < 6 else 2)))

    def _visits(self, sweeps: int, budget: Budget) -> Floats:
        """Move on by `sweeps`, and give the counts as [cell, chain]."""
        width = CHAINS // _GROUPS
        counts = [np.zeros((self._cells, width)) for _ in self._groups]

        def advance(group: int) -> None:
            codes, (sweep_key, rest_key) = self._groups[group], self._keys[group]
            for first in range(self._sweeps, stop, self._stretch):
                length = min(self._stretch, stop - first)
                history = self._sweep.sweep(codes, sweep_key, first * width, length)
                self._rest.draw(history, rest_key, first * width)
                add_visits(*self._layout, history, counts[group])

        end = self._sweeps + sweeps
        while self._sweeps < end:  # In short stretches, so that Ctrl-C works.
            stop = min(end, self._sweeps + 8 * self._stretch)
            list(in_threads(advance, range(_GROUPS)))
            self._sweeps = stop
            budget.report(stop * CHAINS * 4 // 5)
        return np.hstack(counts)


def _summary(counts: Floats, half: int) -> Summary:
    """From the counts in each chain's two halves. R-hat is the split one of Gelman and others."""
    means, samples = counts / half, 2 * half * CHAINS
    shares = counts.sum(axis=1) / samples
    within, between = (means * (1 - means)).mean(axis=1), means.var(axis=1, ddof=1)
    variances = ((means[:, :CHAINS] + means[:, CHAINS:]) / 2).var(axis=1, ddof=1) / CHAINS
    with np.errstate(divide="ignore", invalid="ignore"):
        r_hat = np.where(between > 0, np.sqrt((1 + between / within) * (half - 1) / half), 1.0)
        effective = np.fmin(shares * (1 - shares) / variances, samples)
    doubt = too_few(effective.min())
    if r_hat.max() > HIGHEST_R_HAT:
        doubt = f"its chains disagree (R-hat is {r_hat.max():.3g})"
    errors = np.maximum(np.sqrt(variances), binomial_errors(shares, effective))
    return Summary(shares, with_floor(errors, effective), samples, effective, r_hat, doubt)


def _collapsed(problem: Problem) -> tuple[list[Step], list[Step]]:
    """The steps of a sweep, and those that then draw the variables which were summed out."""
    holding: defaultdict[int, dict[int, Factor]] = defaultdict(dict)

    def hold(number: int, table: Factor) -> None:
        for variable in table[0]:
            holding[variable][number] = table

    for number, table in enumerate(problem.core):
        hold(number, table)
    rigid = set(chain(*(scope for scope, table in problem.core if table.min() == -np.inf)))
    scopes, summed = [scope for scope, _ in problem.core], list[Step]()
    order = elimination_order(problem.sizes, scopes, holding.keys() - rigid)[0] if rigid else []
    for variable in filter(rigid.__contains__, order):
        tables = list(holding[variable].values())
        around = tuple(sorted(set(chain(*(scope for scope, _ in tables))) - {variable}))
        if problem.factors.entries(around) > _SUMMED_ENTRIES:
            continue
        gone = holding.pop(variable)
        for other in around:
            holding[other] = {n: table for n, table in holding[other].items() if n not in gone}
        product = log_product(tables, (*around, variable), problem.sizes)
        hold(len(scopes) + len(summed), (around, log_sum(product, -1)))
        summed.append(Step((variable,), [((*around, variable), product)]))
    moving = [Step((v,), list(tables.values())) for v, tables in sorted(holding.items())]
    return moving, summed[::-1]
