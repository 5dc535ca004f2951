"""What the cases that show a continuous variable's whole family say about it."""

from collections.abc import Sequence

import numpy as np

from credo.arrays import Codes, Flags, Floats, Integers
from credo.gaussian.conditioning import AGREEMENT
from credo.gaussian.moments import Grouping, Moments, regressed
from credo.model.factors import Scope
from credo.model.hybrid import HybridModel, Normal
from credo.parallel import in_threads

LEAST_SHARE = 1e-12  # Of a column's variance. EM would drive a row onto a single value without it.
_ROWS_WORTH_THREADS = 100_000


class Shown:
    """`columns` has the numbers of each continuous variable, with NaN for a blank."""

    def __init__(
        self, model: HybridModel, codes: Codes, columns: Sequence[Floats], weights: Floats
    ) -> None:
        self._model, self._codes, self._columns, self._weights = model, codes, columns, weights
        sharing: dict[Scope, list[int]] = {}
        for v, normal in enumerate(model.normals):
            sharing.setdefault(normal.switches, []).append(v)
        found: dict[int, Moments] = {}
        for switches, some in sharing.items():
            grouping = Grouping(self._rows(switches), model.combinations(switches), weights)
            threads = 1 + len(weights) // _ROWS_WORTH_THREADS
            moments = in_threads(grouping.moments, map(self._family, some), threads)
            found.update(zip(some, moments, strict=True))
        self.moments = [found[v] for v in range(len(columns))]

    def regressions(self, smoothing: float | None, prior: float) -> list[Normal]:
        """The whole fit, where no other case says anything about a continuous variable."""
        normals = []
        for v, moments in enumerate(self.moments):
            normal = regressed(self._model.normals[v], moments, smoothing, prior)
            (count,), _, (scatter,) = moments.overall()
            normals.append(self.exact_where_possible(v, normal, scatter[-1, -1] / (count or 1)))
        return normals

    def exact_where_possible(self, v: int, normal: Normal, column_variance: float) -> Normal:
        """Sums of squares cannot tell a tiny variance from 0, but the cases themselves can."""
        shown, variances = self.moments[v], normal.variances.ravel()
        is_tiny = (shown.counts > 0) & (variances <= 2 * LEAST_SHARE * column_variance)
        if not is_tiny.any():
            return normal
        rows, values = self._rows(normal.switches), np.array(self._family(v))
        is_shown: Flags = (rows >= 0) & (self._weights > 0) & ~np.isnan(values).any(axis=0)
        rows, values, plain = rows[is_shown], values[:, is_shown], regressed(normal, shown, 0, 0)
        terms = plain.slopes.reshape(len(variances), -1)[rows].T * values[:-1]
        terms = np.vstack([terms, plain.intercepts.take(rows)])
        is_off = np.abs(terms.sum(axis=0) - values[-1]) > AGREEMENT / 2 * np.abs(terms).sum(axis=0)
        is_tiny[rows[is_off]] = False
        is_exact = is_tiny.reshape(normal.variances.shape)
        return normal._replace(
            intercepts=np.where(is_exact, plain.intercepts, normal.intercepts),
            slopes=np.where(is_exact[..., None], plain.slopes, normal.slopes),
            variances=np.where(is_exact, 0, normal.variances),
        )

    def _rows(self, switches: Scope) -> Integers:
        """Each case's combination of states, or -1 if one of them is blank."""
        rows = self._model.rows(switches, self._codes)
        rows[(self._codes[list(switches)] < 0).any(axis=0)] = -1
        return rows

    def _family(self, v: int) -> list[Floats]:
        return [self._columns[member] for member in (*self._model.normal_parents[v], v)]
