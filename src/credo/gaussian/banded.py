"""A shortcut for long, narrow networks without discrete variables, in time linear in their length.

The variables are cut into slabs, so that each family lies within two neighbours. The matrix of
precisions is then block tridiagonal, and one sweep down and up gives all means and variances.
"""

from collections.abc import Mapping
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from credo.arrays import Flags, Floats
from credo.gaussian.conditioning import LOG_ROOT_TWO_PI
from credo.gaussian.joint import LARGEST_MEAN, LEAST_SHARE_LEFT, MOST_VARIABLES
from credo.model.hybrid import HybridModel

_NARROWEST = 24  # Narrower slabs would spend their time in the interpreter.
_COPIES = 16  # Of a square matrix for each slab.


class _Slab(NamedTuple):
    """`both` adds the next slab to its `own` places. The standard scores of the families that start
    in it are `weights @ values[both] - constants`."""

    own: slice
    both: slice
    weights: Floats
    constants: Floats
    precisions: Floats


class Banded:
    """Like `Joint`, it gives None where it would lose digits."""

    def __init__(self, model: HybridModel, slabs: list[list[int]]) -> None:
        self._place = np.argsort(list(chain(*slabs)))
        lengths = list(map(len, slabs))
        ends, slab_at = np.cumsum([0, *lengths, 0]), np.repeat(np.arange(len(slabs)), lengths)
        families = [self._place[list(family)] for family in model.families]
        starting: list[list[int]] = [[] for _ in slabs]
        for v, family in enumerate(families):
            starting[slab_at[family.min()]].append(v)
        sds = np.sqrt([normal.variances for normal in model.normals])
        intercepts = np.array([normal.intercepts for normal in model.normals])
        self._log_scale = np.log(sds).sum()
        self._slabs, self._diagonal = [], np.zeros(len(sds))
        for some, (start, middle), stop in zip(starting, pairwise(ends), ends[2:], strict=False):
            weights = np.zeros((len(some), stop - start))
            for row, v in zip(weights, some, strict=True):
                row[families[v] - start] = *-model.normals[v].slopes, 1
            weights /= sds[some, None]
            own, both, precisions = slice(start, middle), slice(start, stop), weights.T @ weights
            self._slabs.append(_Slab(own, both, weights, intercepts[some] / sds[some], precisions))
            self._diagonal[both] += precisions.diagonal()

    @classmethod
    def of(cls, model: HybridModel, memory_limit: int) -> "Banded | None":
        if model.discrete or not all(normal.variances for normal in model.normals):
            return None
        slabs = _slabs(model)
        memory = 8 * _COPIES * sum(len(slab) ** 2 for slab in slabs)
        if max(map(len, slabs)) > MOST_VARIABLES or memory > memory_limit:
            return None
        with np.errstate(all="ignore"):
            return cls(model, slabs)

    def given(self, values: Mapping[int, float]) -> tuple[float, Floats, Floats] | None:
        """The log density of the values, and the mean and variance of every variable."""
        means, is_open = np.zeros(len(self._place)), np.ones(len(self._place), bool)
        seen = self._place[list(values)]
        means[seen], is_open[seen] = list(values.values()), False
        with np.errstate(all="ignore"):
            try:
                inverses, gains, log_root = self._eliminated(is_open)
            except np.linalg.LinAlgError:
                return None
            for _ in range(2):  # The second step makes up for rounding in the first.
                means -= self._step(means, is_open, inverses, gains)
            covariances, parts = np.zeros((0, 0)), []
            for inverse, gain in zip(inverses[::-1], gains[::-1], strict=True):
                covariances = inverse + gain @ covariances @ gain.T
                parts.append(covariances.diagonal())
            variances = np.concatenate(parts[::-1]) * is_open
            # The diagonal has the inverse of the variance that all the others leave each one.
            keeps_digits = (LEAST_SHARE_LEFT * variances * self._diagonal <= 1).all()
            is_tame = (means**2 * self._diagonal < LARGEST_MEAN**2).all()
            squares = sum(
                ((s.weights @ means[s.both] - s.constants) ** 2).sum() for s in self._slabs
            )
        if not (keeps_digits and is_tame and squares < LARGEST_MEAN**2):
            return None
        log_scale = self._log_scale + log_root + len(values) * LOG_ROOT_TWO_PI
        log_density = float(-log_scale - squares / 2) if values else 0.0
        return log_density, means[self._place], variances[self._place]

    def _eliminated(self, is_open: Flags) -> tuple[list[Floats], list[Floats], float]:
        """For each slab, its covariances given the next, and how far that one lowers its means.
        Then half the log determinant of all precisions. A known variable stands alone, with 1."""
        inverses, gains, log_root, carried = [], [], 0.0, np.zeros(())
        for slab in self._slabs:
            size, is_kept = slab.own.stop - slab.own.start, is_open[slab.both]
            precisions = slab.precisions * np.outer(is_kept, is_kept)
            root = np.linalg.cholesky(precisions[:size, :size] + carried + np.diag(~is_kept[:size]))
            whitening = np.linalg.inv(root)
            links = whitening @ precisions[:size, size:]
            carried = precisions[size:, size:] - links.T @ links
            inverses.append(whitening.T @ whitening)
            gains.append(whitening.T @ links)
            log_root += np.log(root.diagonal()).sum()
        return inverses, gains, log_root

    def _step(
        self, means: Floats, is_open: Flags, inverses: list[Floats], gains: list[Floats]
    ) -> Floats:
        """Newton's step from `means` to the peak of the density, but for its sign."""
        step = np.zeros(len(means))
        for (own, both, weights, constants, _), gain in zip(self._slabs, gains, strict=True):
            step[both] += (weights @ means[both] - constants) @ weights * is_open[both]
            step[own.stop : both.stop] -= step[own] @ gain
        for slab, inverse, gain in reversed(list(zip(self._slabs, inverses, gains, strict=True))):
            step[slab.own] = inverse @ step[slab.own] - gain @ step[slab.own.stop : slab.both.stop]
        return step


def _slabs(model: HybridModel) -> list[list[int]]:
    """Runs of the levels of a breadth-first search, in which a family's members are neighbours."""
    member_of: list[list[int]] = [[] for _ in model.families]
    for child, family in enumerate(model.families):
        for v in family:
            member_of[v].append(child)
    slabs: list[list[int]] = [[]]
    waiting = set(model.normal_order)
    for first in model.normal_order:
        level = waiting & {first}
        while level:
            waiting -= level
            if len(slabs[-1]) >= _NARROWEST:
                slabs.append([])
            slabs[-1] += sorted(level)
            children = {child for v in level for child in member_of[v]}
            level = {v for child in children for v in model.families[child] if v in waiting}
    return slabs
