"""Means and scatter for each row of a continuous variable, and the regression that they give."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from credo.arrays import Floats, Integers
from credo.model.hybrid import LARGEST, Normal

_COLLINEAR = 1e-12  # An eigenvalue of the parents' correlations that counts as 0.
_RESOLUTION = 1e-14  # The least share of a variance that sums of squares can show to be left.
_CONSTANT = 1e-15  # A spread this small beside the mean is rounding.
_LONG_RUN = 500  # From this many cases a row, it pays to take the rows one by one.


class Moments(NamedTuple):
    """Of the continuous parents and last the variable: [row], [row, member], [row, member, member].

    Scatter is around each row's own means, so that large means cost no digits.
    """

    counts: Floats
    means: Floats
    scatters: Floats

    @classmethod
    def of(cls, rows: Integers, size: int, weights: Floats, values: Floats) -> "Moments":
        """Case i belongs to `rows[i]`, and `values` is [member, case]."""
        if size == 1:
            return cls.of_one_row(weights, values.copy())
        counts = np.bincount(rows, weights, size).astype(float)

        def averages(columns: Floats) -> Floats:
            sums = np.array([np.bincount(rows, weights * column, size) for column in columns])
            return np.asarray(sums / np.where(counts > 0, counts, 1))

        means = averages(values)
        means += averages(values - means[:, rows])  # Exact, where a column is constant.
        centred = values - means[:, rows]
        scatters = np.empty((size, len(values), len(values)))
        for a, b in zip(*np.triu_indices(len(values)), strict=True):
            products = weights * centred[a] * centred[b]
            scatters[:, a, b] = scatters[:, b, a] = np.bincount(rows, products, size)
        return cls(counts, means.T, scatters)

    @classmethod
    def of_one_row(cls, weights: Floats | None, values: Floats) -> "Moments":
        """This centres `values` in place. A case with a NaN is left out."""
        count = float(values.shape[1] if weights is None else weights.sum())
        means = np.zeros((1, len(values)))
        for _ in range(2):  # The second round makes it exact, where a column is constant.
            sums = (values if weights is None else values * weights).sum(axis=1)
            if math.isnan(sums.sum()) and (is_blank := np.isnan(values).any(axis=0)).any():
                weights = None if weights is None else weights[~is_blank]
                return cls.of_one_row(weights, values.compress(~is_blank, axis=1))
            sums /= count or 1
            means += sums
            values -= sums[:, None]
        weighted = values if weights is None else values * weights
        # BLAS would start threads of its own for a single column.
        scatter = np.einsum("ai,bi", weighted, values) if len(values) == 1 else weighted @ values.T
        return cls(np.array([count]), means, scatter[None])

    @classmethod
    def pooled(cls, parts: Sequence[tuple[Integers, "Moments"]], size: int) -> "Moments":
        """Each part says which of `size` rows each of its own belongs to."""
        rows = np.concatenate([rows for rows, _ in parts])
        counts, means, scatters = map(
            np.concatenate, zip(*(part for _, part in parts), strict=True)
        )
        between = cls.of(rows, size, counts, means.T)
        area = between.scatters[0].size
        cells = (rows[:, None] * area + np.arange(area)).ravel()
        between.scatters.reshape(-1)[:] += np.bincount(cells, scatters.ravel(), size * area)
        return between

    def overall(self) -> "Moments":
        counts, means, between = Moments.of_one_row(self.counts, self.means.T.copy())
        return Moments(counts, means, between + self.scatters.sum(axis=0))


class Grouping:
    """Cases sorted into `size` rows once, for any columns. A negative row leaves its case out."""

    def __init__(self, rows: Integers, size: int, weights: Floats) -> None:
        self._rows, self._size, self._weights = rows, size, weights
        self._cases = np.flatnonzero((rows >= 0) & (weights > 0))
        self._runs: list[tuple[Integers, Floats | None]] = []
        if len(self._cases) >= _LONG_RUN * size:
            rows = rows[self._cases]
            order = rows.astype(np.min_scalar_type(size)).argsort(kind="stable")  # A radix sort.
            for run in np.split(self._cases[order], np.bincount(rows, None, size).cumsum()[:-1]):
                own = weights[run]
                self._runs.append((run, None if (own == 1).all() else own))

    def moments(self, columns: Sequence[Floats]) -> Moments:
        """Of the cases that have a number in each of the columns."""
        if not self._runs:
            values = _picked(columns, self._cases)
            is_whole = ~np.isnan(values).any(axis=0)
            cases, values = self._cases[is_whole], values[:, is_whole]
            return Moments.of(self._rows[cases], self._size, self._weights[cases], values)
        parts = [Moments.of_one_row(weights, _picked(columns, run)) for run, weights in self._runs]
        return Moments(*map(np.concatenate, zip(*parts, strict=True)))


def _picked(columns: Sequence[Floats], cases: Integers) -> Floats:
    values = np.empty((len(columns), len(cases)))
    for column, out in zip(columns, values, strict=True):
        column.take(cases, out=out, mode="clip")  # The other modes go through a buffer.
    return values


def regressed(normal: Normal, moments: Moments, smoothing: float | None, prior: float) -> Normal:
    """Least squares for each row, with imagined cases.

    Those of `smoothing` have the row's own means, and the spread that the rows have on average.
    Those of the `prior` follow `normal`. A row without cases takes the regression of all cases.
    """
    smoothing = float(not prior) if smoothing is None else smoothing
    size, overall = len(moments.counts), moments.overall()
    if not (total := overall.counts[0]):
        return normal
    typical = moments.scatters.sum(axis=0) / total
    if not typical[-1, -1]:  # No row has two different values to show a spread.
        typical = overall.scatters[0] / total
    is_empty = moments.counts == 0
    means = np.where(is_empty[:, None], overall.means, moments.means)
    every = np.arange(size)
    if prior:
        imagined = _imagined(normal, means, typical, prior)
        moments = Moments.pooled([(every, moments), (every, imagined)], size)
        means, is_empty = moments.means, np.zeros(size, bool)
    counts = np.where(is_empty, 1, moments.counts + smoothing)
    covariances = (moments.scatters + smoothing * typical) / counts[:, None, None]
    covariances[is_empty] = overall.scatters[0] / total

    slopes = _slopes(covariances, means)
    variances = covariances[:, -1, -1] - (slopes * covariances[:, -1, :-1]).sum(axis=1)
    if normal.parents:
        variances = np.maximum(variances, _RESOLUTION * covariances[:, -1, -1])
    variances[variances < 1 / LARGEST] = 0
    intercepts, shape = means[:, -1] - (slopes * means[:, :-1]).sum(axis=1), normal.variances.shape
    return normal._replace(
        intercepts=intercepts.reshape(shape),
        slopes=slopes.reshape(normal.slopes.shape),
        variances=variances.reshape(shape),
    )


def _slopes(covariances: Floats, means: Floats) -> Floats:
    """Collinear parents share their effect equally, on the scale of their spreads."""
    if means.shape[1] == 1:
        return np.zeros((len(means), 0))
    spreads = np.sqrt(covariances.diagonal(axis1=1, axis2=2)[:, :-1])
    varies = spreads > _CONSTANT * np.abs(means[:, :-1])
    scales = np.divide(1, spreads, where=varies, out=np.zeros(spreads.shape))
    correlations = covariances[:, :-1, :-1] * scales[:, None] * scales[..., None]
    inverse = np.linalg.pinv(correlations, _COLLINEAR, hermitian=True)
    slopes: Floats = scales * (inverse @ (scales * covariances[:, -1, :-1])[..., None])[..., 0]
    return slopes


def _imagined(normal: Normal, means: Floats, typical: Floats, count: float) -> Moments:
    """Cases whose parents are like the real ones', and whose own value follows `normal`."""
    size, width = means.shape
    slopes = normal.slopes.reshape(size, width - 1)
    links = np.concatenate([np.tile(np.eye(width - 1), (size, 1, 1)), slopes[:, None]], axis=1)
    covariances = links @ typical[:-1, :-1] @ links.mT
    covariances[:, -1, -1] += normal.variances.ravel()
    own = normal.intercepts.ravel() + (slopes * means[:, :-1]).sum(axis=1)
    return Moments(np.full(size, float(count)), np.c_[means[:, :-1], own], count * covariances)
