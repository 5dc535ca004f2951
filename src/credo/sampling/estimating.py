"""Posteriors by sampling: the choice of sampler, the checks on its result, and the answers."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

import numpy as np

from credo.errors import DataError, not_among, notice, quoted
from credo.inference.answers import Z_95, Estimate
from credo.inference.evidence import Conditions
from credo.inference.solver import METHODS, SAMPLERS, Setting, Solver
from credo.model.factors import Scope
from credo.model.variable import Variables
from credo.sampling import gibbs
from credo.sampling.budget import Budget, entropy_of
from credo.sampling.guided import Guided
from credo.sampling.problem import Problem
from credo.sampling.tally import Summary, Tally, binomial_errors, tallied
from credo.sampling.weighted import Rejection, Weighting

_DISAGREEMENT, _SURPRISE = 5, 3.5  # Standard errors.
_SAFE_GAP = 2


def estimates(
    solver: Solver,
    conditions: Conditions,
    wanted: Sequence[Scope],
    setting: Setting,
    by_tuples: bool,
    samples: int | None,
    precision: float | None,
    seconds: float | None,
    seed: int | None,
) -> list[Estimate]:
    """An estimate for each wanted scope. `by_tuples` asks for a joint distribution's keys."""
    method = setting.method
    _check(setting, solver.engine.factors.parents is not None, conditions)
    problem = Problem(solver, conditions, Setting(setting.do))
    budget = Budget(len(problem.sizes), samples, precision, seconds)
    seed = entropy_of(seed)
    summary = _sampled(problem, wanted, method, budget, np.random.SeedSequence(seed))
    doubt, worst = summary.doubt, float(summary.errors.max())
    if doubt:
        notice(f"The estimate is unreliable: {doubt}. {_advice(method)}")
    elif precision and not budget.is_precise(worst):
        notice(
            f"Sampling stopped after {summary.samples:,} samples, at a precision of "
            f"{Z_95 * worst:.2g} and not {float(precision):g}. Allow more samples or seconds."
        )
    return list(_answers(problem, solver.model.variables, wanted, by_tuples, summary, method, seed))


def _answers(
    problem: Problem,
    variables: Variables,
    wanted: Sequence[Scope],
    by_tuples: bool,
    summary: Summary,
    method: str,
    seed: int,
) -> Iterator[Estimate]:
    counts = list(map(problem.factors.entries, wanted))
    starts = np.cumsum([0, *counts[:-1]])
    totals = np.add.reduceat(summary.probabilities, starts)
    shares = iter((summary.probabilities / np.repeat(totals, counts)).tolist())
    is_open = np.ones(len(summary.errors), bool)  # What the findings settle has no error.
    for scope, start, count in zip(wanted, starts.tolist(), counts, strict=True):
        if not problem.fixed.keys().isdisjoint(scope):
            cells = is_open[start : start + count].reshape([problem.sizes[v] for v in scope])
            cells[...] = False
            cells[problem.sliced.cut(scope)] = bool(problem.sliced.open_part(scope))
    errors = iter((summary.errors * is_open).tolist())
    effective = np.minimum.reduceat(summary.effective, starts).tolist()
    r_hats = [None] * len(wanted)
    if summary.r_hat is not None:
        r_hats = np.maximum.reduceat(summary.r_hat, starts).tolist()
    for scope, size, r_hat in zip(wanted, effective, r_hats, strict=True):
        states = [variables.states[variable] for variable in scope]
        keys = list(product(*states)) if by_tuples else states[0]
        yield Estimate(
            zip(keys, shares, strict=False),
            zip(keys, errors, strict=False),
            method,
            summary.samples,
            size,
            r_hat,
            summary.doubt,
            seed,
        )


def _check(setting: Setting, has_arrows: bool, conditions: Conditions) -> None:
    method = setting.method
    if method in METHODS:
        raise DataError(
            f"samples, precision, seconds and seed go with a sampling method, and {quoted(method)} "
            f"is exact.\nSampling methods: {', '.join(SAMPLERS)}"
        )
    if method not in SAMPLERS:
        raise DataError(not_among(method, "method", METHODS + SAMPLERS))
    if setting.exact:
        raise DataError(f"The method {quoted(method)} gives an estimate, not exact fractions.")
    if not has_arrows and method not in ("guided", "gibbs"):
        raise DataError(
            f"The method {quoted(method)} needs arrows, and a Markov network has none. "
            'Use "guided" or "gibbs".'
        )
    if method == "direct" and (conditions.states or conditions.others):
        raise DataError('The method "direct" cannot take evidence. Use "guided".')


def _sampled(
    problem: Problem,
    wanted: Sequence[Scope],
    method: str,
    budget: Budget,
    seed: np.random.SeedSequence,
) -> Summary:
    guided = cache(lambda: Guided(problem, wanted, seed, budget))
    if method == "gibbs":
        if (codes := gibbs.starts(problem, guided())) is None:
            raise _nothing_found("No case to start the chains from", method)
        summary = gibbs.Chains(problem, wanted, codes, seed).run(budget)
        needs_check = bool(problem.core)  # Chains agree just as well if all of them miss a mode.
    else:
        plain = Rejection if method == "rejection" else Weighting
        sampler = guided() if method == "guided" else plain(problem, wanted, seed)
        tally = tallied(problem, sampler, wanted, budget)
        if not tally.totals[0]:
            guided()  # Its elimination may prove the evidence impossible.
            raise _nothing_found(f"No sample of {tally.samples:,}", method)
        summary = tally.summary()
        if method == "guided":
            summary = _scouted(summary, guided().sightings.missed(tally.log_mean, tally.samples))
        needs_check = method == "likelihood-weighting" and _may_have_missed(tally)
    if needs_check and not summary.doubt:
        second = tallied(problem, guided(), wanted, budget.for_a_check(summary.samples))
        if second.totals[0]:
            return _checked(summary, second.summary())
    return summary


def _scouted(summary: Summary, missed: float) -> Summary:
    """Any probability may be off by as much as that of a mode that was `missed`."""
    if missed > _SURPRISE * summary.errors.max():
        return summary._replace(doubt="it missed likely cases that a search finds")
    return summary._replace(errors=np.maximum(summary.errors, missed))


def _may_have_missed(tally: Tally) -> bool:
    """Whether one case that was never drawn could outweigh many that were. Weights are up to 1."""
    log_total = np.log(tally.totals[0]) + tally.log_scale
    return bool(log_total < np.log(tally.effective / _SAFE_GAP))


def _checked(first: Summary, second: Summary) -> Summary:
    """A mode that only the second run found casts doubt, or if it is small, widens the errors."""
    gaps = np.abs(first.probabilities - second.probabilities)
    # A rare state's count is far from normal, which the last term allows for.
    noise = np.hypot(first.errors, second.errors) + 1 / first.effective + 1 / second.effective
    if (gaps > _DISAGREEMENT * noise).any():
        return first._replace(doubt="it missed cases that a guided sampler finds")
    # What the second run's noise would be if the first were right.
    noise = np.hypot(first.errors, binomial_errors(first.probabilities, second.effective.min()))
    return first._replace(errors=np.where(gaps > _SURPRISE * noise, gaps, first.errors))


def _advice(method: str) -> str:
    return "Allow more samples" + ("." if method == "guided" else ', or use the method "guided".')


def _nothing_found(subject: str, method: str) -> DataError:
    return DataError(
        f"{subject} agreed with the evidence, so any estimate would be unreliable. The evidence "
        f"is very unlikely or impossible. {_advice(method)}"
    )
