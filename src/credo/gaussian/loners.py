"""Weighing many rows for continuous variables that have only discrete parents, as in naive Bayes.

Each would be a block of its own. Those with the same parents are weighed together here.
"""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from credo.arrays import Floats
from credo.gaussian.conditioning import LARGEST_SQUARE, LOG_ROOT_TWO_PI, lowered, places
from credo.model.factors import Scope
from credo.model.hybrid import HybridModel

_ENTRIES_AT_ONCE, _FEWEST_CASES = 1 << 16, 256  # To stay in the cache, with long inner loops.
_USUAL_SQUARE = 25  # Of a standard score.


def loners(
    model: HybridModel, among: Sequence[int], fixed: Mapping[int, int]
) -> dict[Scope, Scope]:
    """Those with no arc to a continuous variable and no variance of 0, by their open parents."""
    parents, found = set(chain(*model.normal_parents)), dict[Scope, list[int]]()
    for v in among:
        normal = model.normals[v]
        if v not in parents and not normal.parents and normal.variances.all():
            scope = tuple(sorted(s for s in normal.switches if s not in fixed))
            found.setdefault(scope, []).append(v)
    return {scope: tuple(members) for scope, members in found.items()}


class Loners:
    """Its numbers are [combination, member], and values are [member, case]."""

    def __init__(
        self, model: HybridModel, scope: Scope, members: Scope, fixed: Mapping[int, int]
    ) -> None:
        self.scope, self._members = scope, list(members)
        normals = [model.normals[v] for v in members]
        own = {s: places(model, s, scope, fixed) for s in {normal.switches for normal in normals}}
        self._means = np.stack([n.intercepts.take(own[n.switches]) for n in normals], 1)
        self._precisions = 1 / np.stack([n.variances.take(own[n.switches]) for n in normals], 1)
        self._log_scales = np.log(self._precisions) / 2 - LOG_ROOT_TWO_PI
        # Rounding in a sum of squared scores up to this size is of no account.
        self._usual = _USUAL_SQUARE * (len(members) + 10)

        self._centres = np.average(self._means, 0, self._precisions)
        shifts = self._means - self._centres
        self._tilts, self._at_centres = -2 * self._precisions * shifts, self._precisions * shifts**2
        self._are_close = (self._at_centres / self._usual).sum(axis=1).max() <= 1

    def weigh(self, values: Floats, logs: Floats, offsets: Floats) -> None:
        """Add to `logs` and `offsets`, which are as in `Weights`. `values` has all variables."""
        length = max(_FEWEST_CASES, _ENTRIES_AT_ONCE // len(self._members))
        members = slice(None) if len(self._members) == len(values) else self._members
        sums = np.empty(logs.shape)
        summed = self._by_products if self._are_close else self._by_scores
        with np.errstate(over="ignore"):
            for start in range(0, values.shape[1], length):
                cut = slice(start, start + length)
                is_blank = np.isnan(some := values[members, cut])
                known = 1.0 - is_blank if is_blank.any() else None
                sums[:, cut] = summed(some, known)
                logs[:, cut] += _over(known, self._log_scales)
            least = np.minimum(sums, LARGEST_SQUARE, out=sums).min(axis=0)
            wild = np.flatnonzero(least > self._usual)
            sums -= least
            length = max(1, _ENTRIES_AT_ONCE // self._means.size)
            for start in range(0, len(wild), length):
                cases = wild[start : start + length]
                sums[:, cases], least[cases] = self._far_out(values[:, cases][members])
        logs -= np.multiply(sums, 0.5, out=sums)
        offsets -= least / 2

    def _by_products(self, values: Floats, known: Floats | None) -> Floats:
        """The sums of squared scores, multiplied out. Means that lie far apart would cancel."""
        values = values - self._centres[:, None]
        if known is not None:
            np.add(np.fmax(values, 0), np.fmin(values, 0), out=values)  # Quicker than a mask.
        sums: Floats = self._tilts @ values
        sums += self._precisions @ np.square(values, out=values)
        sums += _over(known, self._at_centres)
        return sums

    def _by_scores(self, values: Floats, known: Floats | None) -> Floats:
        sums = np.empty((len(self._means), 1, values.shape[1]))
        step = max(1, _ENTRIES_AT_ONCE // values.size)
        for first in range(0, len(sums), step):
            some = slice(first, first + step)
            squares = values - self._means[some, :, None]
            np.square(squares, out=squares)
            if known is not None:
                np.fmax(squares, 0, out=squares)
            np.matmul(self._precisions[some, None], squares, out=sums[some])
        return sums[:, 0]

    def _far_out(self, values: Floats) -> tuple[Floats, Floats]:
        """The sums once each finding's best score is taken out, and what that came to."""
        squares = np.fmax((values - self._means[..., None]) ** 2 * self._precisions[..., None], 0)
        least = lowered(np.minimum(squares, LARGEST_SQUARE, out=squares))
        return squares.sum(axis=1), least.sum(axis=0)


def _over(known: Floats | None, terms: Floats) -> Floats:
    """The sums of the terms of the members that each case knows. None stands for all of them."""
    return terms.sum(axis=1, keepdims=True) if known is None else terms @ known
