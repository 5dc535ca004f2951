"""Importance sampling from a mixture of proposals that know the findings, tuned by trial runs."""

import math
import time
from collections.abc import Sequence
from functools import cache

import numpy as np

from credo.arrays import Codes, Floats, log_of, log_sum
from credo.inference.ordering import elimination_order
from credo.model.factors import Scope
from credo.sampling.buckets import Buckets
from credo.sampling.budget import Budget
from credo.sampling.problem import Problem
from credo.sampling.program import scorer
from credo.sampling.scouts import Scouts, Sightings
from credo.sampling.weighted import forward, keys

_MANY_SAMPLES = 20_000  # From here on, a better order and larger tables pay from the start.
_BOUNDS = (1 << 6, 1 << 9, 1 << 12, 1 << 15, 1 << 18)  # The entries of one table, at each attempt.
_EXACT_WORK = 8  # Exact elimination is one pass, and an attempt's proposals take about this many.
_MOST_ENTRIES, _BYTES_AN_ENTRY = 1 << 24, 100
_GROWTH = 8  # About how much longer each attempt takes than the last.
_GOOD_ENOUGH = 0.2  # The effective share of the cases.
_LEAST_SHARE = 0.05
_MOST_MISSED = 2  # Modes worth more samples than this call for larger tables.


class _Mixture:
    """Each proposal draws a share of the cases, and every case is weighed against them all.

    One proposal that covers a mode thus makes up for others that miss it (Veach and Guibas, 1995).
    """

    def __init__(self, problem: Problem, ways: list[Buckets], seed: np.random.SeedSequence) -> None:
        proposals = [way.close() for way in ways] + ([] if ways[0].is_exact else [ways[0].broad()])
        self._problem, self._proposals = problem, proposals
        self._key, self._trial_key, self._scout_key = keys(seed, 3)
        self.sightings = Sightings(np.empty(0), np.empty(0))
        self._shares = np.full(len(proposals), 1 / len(proposals))
        self._posterior = scorer(problem.sizes, problem.core) if len(proposals) > 1 else None

    def batch(self, first: int, count: int) -> tuple[Codes, Floats]:
        return self._drawn(self._key, first, count)[:2]

    def tune(self, count: int, scouts: Scouts, samples: int) -> float:
        """Shift the shares to the proposals that earn the weight (Douc and others, 2007).

        It gives the effective share of the last trial's cases, or below 0 the probability of the
        modes that the scouts find and that a run of `samples` would miss.
        """
        for trial in range(2):
            codes, logs, credit = self._drawn(self._trial_key, trial * count, count)
            if logs.max() == -np.inf:
                return -1.0
            weights = np.exp(logs - logs.max())
            earned = (np.exp(credit) * weights).sum(axis=1) / weights.sum()
            self._shares = _LEAST_SHARE + earned * (1 - _LEAST_SHARE * len(earned))
        shares = scouts.climb(codes, self._scout_key)
        chances, masses = self._scored(codes, self._shares)
        is_possible = masses > -np.inf
        chance, masses = log_sum(chances[:, is_possible], 0), masses[is_possible]
        self.sightings = Sightings(masses - chance, masses - shares[is_possible])
        missed = self.sightings.suspected(logs.max() + math.log(weights.mean()), samples)
        if missed * samples > _MOST_MISSED:
            return -missed
        return float(weights.mean() ** 2 / (weights**2).mean())

    def _drawn(self, key: np.uint64, first: int, count: int) -> tuple[Codes, Floats, Floats]:
        """The cases, and as logs their weights and each proposal's part in them."""
        ends = np.rint(np.cumsum([0, *self._shares]) * count).astype(int)
        parts = [self._problem.started(size) for size in np.diff(ends)]
        for proposal, part, start in zip(self._proposals, parts, ends, strict=False):
            proposal.draw(part, key, first + start)
        if self._posterior is None:
            return parts[0], np.zeros(count), np.zeros((1, count))
        codes = np.hstack(parts)
        chances, masses = self._scored(codes, np.diff(ends) / count)
        chance = log_sum(chances, 0)
        return codes, masses - chance, chances - chance

    def _scored(self, codes: Codes, shares: Floats) -> tuple[Floats, Floats]:
        """As logs, each case's chance of coming from each proposal, and its mass."""
        assert self._posterior
        chances = np.array([proposal.score(codes) for proposal in self._proposals])
        return chances + log_of(shares)[:, None], self._posterior.score(codes)


class Guided:
    """Tables grow until the trial goes well, or until memory or time is short."""

    def __init__(
        self,
        problem: Problem,
        wanted: Sequence[Scope],
        seed: np.random.SeedSequence,
        budget: Budget,
    ) -> None:
        self._core = _best_mixture(problem, seed, budget)
        self.sightings = self._core.sightings
        self._rest, (self._key,) = forward(problem, problem.beyond_core(wanted)), keys(seed, 1)

    def batch(self, first: int, count: int) -> tuple[Codes, Floats]:
        codes, log_weights = self._core.batch(first, count)
        self._rest.draw(codes, self._key, first)
        return codes, log_weights


def _best_mixture(problem: Problem, seed: np.random.SeedSequence, budget: Budget) -> _Mixture:
    variables, samples = problem.core_variables, budget.expected_samples
    most = min(_MOST_ENTRIES, problem.engine.memory_limit // _BYTES_AN_ENTRY)
    # Children first: what the findings do not touch is then drawn exactly, however wide it is.
    upward = [variable for variable in reversed(problem.parents_first) if variable in variables]

    @cache
    def greedy(is_hasty: bool) -> tuple[list[int], int]:
        scopes = [scope for scope, _ in problem.core]
        order, entries = elimination_order(problem.sizes, scopes, attempt=int(is_hasty))
        return order + sorted(variables.difference(order)), entries

    scouts = cache(lambda: Scouts(problem))
    tried: list[tuple[float, _Mixture]] = []
    for bound in _BOUNDS if samples < _MANY_SAMPLES else _BOUNDS[1:]:
        started = time.monotonic()
        order, entries = greedy(not tried and samples < _MANY_SAMPLES)
        if entries <= min(most, (_EXACT_WORK * bound + samples // 2) * len(variables)):
            return _Mixture(problem, [Buckets(problem, order, math.inf)], seed)
        fitting = min(bound, most // len(variables))
        ways = [Buckets(problem, each, fitting) for each in (order, upward) if each]
        if tried and sum(way.entries for way in ways) > most:
            break
        if exact := [way for way in ways if way.is_exact]:
            return _Mixture(problem, exact[:1], seed)
        mixture, count = _Mixture(problem, ways, seed), min(max(samples // 16, 128), 1024)
        tried.append((mixture.tune(count, scouts(), max(samples, 1)), mixture))
        if tried[-1][0] >= _GOOD_ENOUGH or fitting < bound:
            break
        if _GROWTH * (time.monotonic() - started) > budget.seconds_left:
            break
    return max(reversed(tried), key=lambda trial: trial[0])[1]
