"""The default network for diagnosis, with every choice made by cross-validated log loss.

The target is variable 0. Each finding's table is a blend of estimates. Picking the best one alone
would fit the noise of a small table, so each has a share by how well it predicts held-out causes.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from credo import progress
from credo.arrays import Codes, Floats, Integers
from credo.learning.dependence import useful_parents
from credo.learning.folds import Folds, Stacked, by_cell
from credo.learning.shrinkage import Blend, Estimate, Estimator, stacked
from credo.learning.survey import Cases
from credo.model.directed import DirectedModel
from credo.tables.parts import Parts, total

_COMMON = [
    Estimate(*pair) for pair in itertools.product((1, 0.5, 2, 4, 10, 30, 200), (None, 16, 4, 1))
]
_ENTRIES_A_STACK = 50_000
_LEAST_SHARE_OF_AN_ARC = 0.1
_OPEN_WEIGHTS, _OPEN_STEPS = (0.1, 1.0), 15
_SETTLED = 0.002  # The mean change of a case's log loss in a step.


class _Fit(NamedTuple):
    """Every version of every table, from one set of counts. Each stack has an estimator."""

    folds: Folds
    causes: Floats
    stacks: list[Integers]
    estimators: list[Estimator]

    @classmethod
    def of(cls, folds: Folds, counts: Sequence[Floats], order: Sequence[int]) -> "_Fit":
        """Findings of one shape are stacked as they come in `order`."""
        stacks: list[list[int]] = []
        latest: dict[tuple[int, ...], list[int]] = {}
        for finding in order:
            own = counts[finding]
            if (
                own.shape not in latest
                or (len(latest[own.shape]) + 1) * own.size > _ENTRIES_A_STACK
            ):
                stacks.append([])
                latest[own.shape] = stacks[-1]
            latest[own.shape].append(finding)
        estimators = [Estimator(stacked(counts[v] for v in stack)) for stack in stacks]
        return cls(folds, stacked(counts[:1]), list(map(np.array, stacks)), estimators)

    @property
    def prior(self) -> Floats:
        prior: Floats = (self.causes + 1 / self.folds.causes) / (self.causes.sum(axis=0) + 1)
        return prior

    def logs(self, blends: Estimate | Mapping[int, Blend]) -> Iterator[Stacked]:
        """By one estimate for all findings, or by each one's blend."""
        yield np.zeros(1, np.int64), np.log(self.prior.repeat(2, axis=2))
        for stack, estimator in zip(self.stacks, self.estimators, strict=True):
            if isinstance(blends, Estimate):
                table = estimator.table(blends)
            else:
                table = estimator.blend([blends[finding] for finding in stack.tolist()])
            yield stack, np.log(estimator.padded(table))

    def with_open_cases(self, logs: list[Stacked], weight: float) -> "_Fit":
        expected = self.folds.open_counts(logs)
        causes = self.causes + weight * next(expected)
        estimators = [
            Estimator(known.counts + weight * more, known.strengths)
            for known, more in zip(self.estimators, expected, strict=True)
        ]
        return self._replace(causes=causes, estimators=estimators)

    def of_whole(self, known: "_Fit", whole: Sequence[Floats]) -> "_Fit":
        """One version, with the `whole` table's counts in the place of the `known` sample's."""
        estimators = [
            Estimator(stacked(whole[v] for v in stack) + (both.counts - own.counts)[..., -1:])
            for stack, both, own in zip(self.stacks, self.estimators, known.estimators, strict=True)
        ]
        causes = stacked(whole[:1]) + (self.causes - known.causes)[..., -1:]
        return self._replace(causes=causes, estimators=estimators)


class _Choice:
    def __init__(self, fit: _Fit, blends: Mapping[int, Blend], open_weight: float) -> None:
        self.fit, self.blends, self.open_weight = fit, blends, open_weight
        self.logs = list(fit.logs(blends))
        self.losses = fit.folds.losses(fit.folds.scores(self.logs))

    def gain_over(self, other: "_Choice") -> tuple[float, float]:
        """How much lower the mean log loss is, and the standard error of that."""
        gains, weights = other.losses - self.losses, self.fit.folds.weights
        gain = float(np.average(gains, weights=weights))
        return gain, math.sqrt(np.average((gains - gain) ** 2, weights=weights) / weights.sum())


def learn_diagnostic(
    cases: Cases, whole: Parts[tuple[Codes, Floats]] | None = None
) -> tuple[DirectedModel, float]:
    """The model, and the weight that a case without a known cause had in it.

    If `cases` are a sample of the `whole`, they make the choices, and all known cases the tables.
    """
    parents, weakest_first = useful_parents(cases)
    folds = Folds(cases, parents)
    fit = _Fit.of(folds, list(folds.counts()), weakest_first)
    choice = _Choice(fit, _blends(fit, weakest_first), 0.0)
    if folds.has_open_cases:
        choice = _with_open_cases(choice)
    final = choice.fit
    if whole is not None:
        final = final.of_whole(fit, total(whole, folds.families.known_counts))

    graph: list[list[int]] = [[] for _ in cases.variables.sizes]
    tables = [final.prior[..., -1].ravel()] * len(graph)
    for stack, estimator in zip(final.stacks, final.estimators, strict=True):
        blends = [choice.blends[finding] for finding in stack.tolist()]
        blended = estimator.blend(blends)[..., -1]
        for place, (finding, blend) in enumerate(zip(stack.tolist(), blends, strict=True)):
            arcs = [any(each[arc] for each in blend) for arc in range(2)]
            graph[finding] = list(itertools.compress((0, parents.get(finding, 0)), arcs))
            tables[finding] = blended[*(slice(None) if arc else 0 for arc in arcs), :, place].copy()
    return DirectedModel.of_tables(cases.variables, graph, tables), choice.open_weight


def _blends(fit: _Fit, order: Sequence[int]) -> dict[int, Blend]:
    """Start from the estimate that suits all findings best, then refine each given the others."""
    folds, losses = fit.folds, {}
    has_parents = any(estimator.has_parents for estimator in fit.estimators)
    for estimate in (each for each in _COMMON if has_parents or each.parent is None):
        progress.report("Learning", _COMMON.index(estimate) / len(_COMMON) / 2)
        losses[estimate] = round(folds.loss(folds.scores(fit.logs(estimate))), 6)
    common = min(losses, key=losses.__getitem__)
    scores, blends = folds.scores(fit.logs(common)), {}
    # A stack's options are worked out when its first finding's turn comes.
    starting = {int(s[0]): (s, each) for s, each in zip(fit.stacks, fit.estimators, strict=True)}
    waiting: dict[int, tuple[Estimate, list[Estimate], Floats]] = {}
    for done, finding in enumerate(order):
        progress.report("Learning", 0.5 + done / len(order) / 2)
        if finding in starting:
            stack, estimator = starting[finding]
            options = list(dict.fromkeys(map(estimator.possible, _around(common))))
            each = [by_cell(estimator.padded(estimator.table(option))) for option in options]
            for member, tables in zip(stack.tolist(), np.stack(each, axis=1), strict=True):
                waiting[member] = estimator.possible(common), options, tables
        start, options, tables = waiting.pop(finding)
        folds.add(scores, finding, -np.log(tables[options.index(start)]))
        found = folds.losses_with(scores, finding, tables).tolist()
        blends[finding] = blend = _shares(dict(zip(options, found, strict=True)))
        shares = [blend.get(option, 0.0) for option in options]
        folds.add(scores, finding, np.log(np.einsum("o,o...->...", shares, tables)))
    return blends


def _around(common: Estimate) -> list[Estimate]:
    cause, parent = common.cause or 1, common.parent or 1
    return [
        Estimate(None, None),
        Estimate(None, 1),
        Estimate(cause, None),
        Estimate(cause, parent),
        Estimate(4 * cause, 4 * parent),
        Estimate(cause / 4, parent),
    ]


def _shares(losses: Mapping[Estimate, float]) -> Blend:
    """In proportion to the held-out likelihood. An arc with next to no share is left out."""
    blend = {each: math.exp(min(losses.values()) - loss) for each, loss in losses.items()}
    for arc in range(2):
        without = {each: share for each, share in blend.items() if each[arc] is None}
        if sum(without.values()) > (1 - _LEAST_SHARE_OF_AN_ARC) * sum(blend.values()):
            blend = without
    return {each: share / sum(blend.values()) for each, share in blend.items()}


def _with_open_cases(known: _Choice) -> _Choice:
    """EM on the cases without a cause, at the weight that helps most, if any clearly does."""
    best, best_gain = known, 0.0
    # Few known cases choose poor blends, which EM cannot mend. So plain naive Bayes runs too.
    plain = {finding: {Estimate(1, None): 1.0} for finding in known.blends}
    for blends, weight in itertools.product((known.blends, plain), _OPEN_WEIGHTS):
        choice = _Choice(known.fit, blends, weight)
        # The blends were chosen on these very folds, which flatters them by about this much.
        flattery = min(known.gain_over(choice)[0], len(blends) / 2 / known.fit.folds.weights.sum())
        for _ in range(_OPEN_STEPS):
            progress.report("Weighing the open cases")
            fit, earlier = known.fit.with_open_cases(choice.logs, weight), choice
            choice = _Choice(fit, blends, weight)
            gain, error = choice.gain_over(known)
            gain += max(flattery, 0)
            is_settled = np.abs(choice.losses - earlier.losses).mean() < _SETTLED
            is_hopeless = gain + max(4 * choice.gain_over(earlier)[0], 0) < -error
            if is_settled or is_hopeless:
                break
        if gain - error / 2 > best_gain:
            best, best_gain = choice, gain - error / 2
    return best
