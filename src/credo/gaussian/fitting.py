"""Fitting a network with continuous variables: by regression, and by EM where cells are blank."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import numpy as np

from credo.arrays import Floats, Integers
from credo.errors import DataError
from credo.gaussian.conditioning import places
from credo.gaussian.moments import Moments, regressed
from credo.gaussian.reading import Table
from credo.gaussian.rows import Chunk, Rows, in_groups
from credo.gaussian.scaling import Scaling, with_counts
from credo.gaussian.shown import LEAST_SHARE, Shown
from credo.learning import parameters
from credo.learning.climbing import climb
from credo.learning.counting import observed_counts
from credo.model.directed import DirectedModel
from credo.model.hybrid import HybridModel, Normal


def fit(
    model: HybridModel,
    cases: tuple[Table, Floats],
    smoothing: float | None,
    prior: float,
    max_iterations: int | None,
    memory_limit: int,
) -> HybridModel:
    parameters.check_settings(smoothing, prior, max_iterations)
    table, weights = cases
    if not weights.all():
        table, weights = table.take(weights > 0), weights[weights > 0]
    discrete, imagined = model.discrete, []
    if discrete:
        imagined = parameters.imagined_counts(discrete, smoothing, prior)
        batches = [(table.codes, weights)]
        discrete = parameters.fit(discrete, batches, imagined, max_iterations, memory_limit).model
        model = HybridModel(discrete, model.normals, model.names)
    job = _Job(model, table, weights, smoothing, prior)
    if groups := job.groups(memory_limit):
        climbed = job.climb(groups, job.first_guess(), imagined, max_iterations)
        return job.made_exact(groups, climbed)
    return HybridModel(discrete, job.shown.regressions(smoothing, prior), model.names)


class _Job:
    """A family that a row shows in full is counted once. EM fills in only the others."""

    def __init__(
        self,
        model: HybridModel,
        table: Table,
        weights: Floats,
        smoothing: float | None,
        prior: float,
    ) -> None:
        self._model, self._table, self._weights = model, table, weights
        self._smoothing, self._prior = smoothing, prior
        self._is_blank = np.vstack([table.codes < 0, np.isnan(table.values)])
        self.shown = Shown(model, table.codes, list(table.values), weights)
        switches = list({v for normal in model.normals for v in normal.switches})
        # Unless a switch is blank, the numbers say nothing new about the discrete variables.
        self._open_families = [
            family
            for family in model.families[: model.first_normal]
            if self._is_blank[switches].any() and self._is_blank[list(family)].any()
        ]
        self._partial = np.flatnonzero(self._is_blank.any(axis=0) & ~self._is_blank.all(axis=0))

    @cached_property
    def _columns(self) -> list[tuple[float, float]]:
        return [_mean_and_variance(column) for column in self._table.values]

    def groups(self, memory_limit: int) -> list[Rows]:
        if not len(self._partial):
            return []
        partial = self._table.take(self._partial)
        groups = list(in_groups(self._model, partial, self._open_families, True, memory_limit))
        return groups if self._open_families or any(group.has_blocks for group in groups) else []

    def _regressions(self, expected: Sequence[list[tuple[Integers, Moments]]]) -> list[Normal]:
        normals = []
        for v, (normal, parts) in enumerate(zip(self._model.normals, expected, strict=True)):
            size, shown = normal.variances.size, self.shown.moments[v]
            moments = Moments.pooled([(np.arange(size), shown), *parts], size) if parts else shown
            normals.append(regressed(normal, moments, self._smoothing, self._prior))
        return normals

    def first_guess(self) -> HybridModel:
        """Broad, so that every row is possible. See `_guessed` for what no row shows in full."""
        discrete, normals = self._model.discrete, []
        for v, normal in enumerate(self._model.normals):
            shown, variance = self.shown.moments[v], self._columns[v][1]
            if shown.counts.any():
                # A row that no case shows in full starts as the expert gave it, if one did.
                prior = 1e-3 * (len(np.unique(normal.intercepts)) > 1)
                normal = regressed(normal, shown, 1, prior)
                variance *= 0.1
            elif not self._is_blank[self._model.first_normal + v].all():
                normal = self._guessed(v, normal)
            else:
                variance = 0
            normals.append(normal._replace(variances=np.maximum(normal.variances, variance)))
        if discrete and self._open_families:
            tables = [0.9 * table + 0.1 / table.shape[-1] for table in discrete.tables]
            discrete = DirectedModel.of_tables(discrete.variables, discrete.parents, tables)
        return HybridModel(discrete, normals, self._model.names)

    def _guessed(self, v: int, normal: Normal) -> Normal:
        """The numbers that it has, which keep what an expert meant by each hidden state. Where
        they tell no states apart, or give a parent no effect, seeded noise breaks the symmetry."""
        (mean, variance), random = (
            self._columns[v],
            np.random.default_rng(list(normal.name.encode())),
        )
        size, slopes = normal.variances.size, normal.slopes
        rows = np.c_[normal.intercepts.ravel(), normal.variances.ravel(), slopes.reshape(size, -1)]
        if normal.parents and not slopes.any():
            scales = np.sqrt([variance / (self._columns[p][1] or 1) for p in normal.parents])
            slopes = scales * random.uniform(0.25, 0.75, slopes.shape)
        elif not size > 1 == len(np.unique(rows, axis=0)):
            return normal
        offsets = random.normal(0, 0.1, size) + (np.linspace(-1, 1, size) if size > 1 else 0)
        centre = mean - slopes @ np.array([self._columns[p][0] for p in normal.parents])
        intercepts = centre + math.sqrt(variance) * offsets.reshape(normal.variances.shape)
        return normal._replace(intercepts=np.asarray(intercepts), slopes=slopes)

    def climb(
        self, groups: list[Rows], model: HybridModel, imagined: list[Floats], most: int | None
    ) -> HybridModel:
        if model.discrete and self._open_families:
            shown = observed_counts(model.discrete, self._table.codes, self._weights)
            imagined = list(map(np.add, imagined, shown))
        scaling = Scaling(self._columns)

        def step(before: HybridModel) -> tuple[float, HybridModel]:
            # Smoothing follows the cases, so no likelihood is sure to rise. The steps must shrink.
            after = self._step(groups, before, imagined)
            return -float(np.linalg.norm(scaling.numbers(after) - scaling.numbers(before))), after

        return climb(step, model, scaling.numbers, scaling.landing, most)[0]

    def _step(self, groups: list[Rows], model: HybridModel, counted: list[Floats]) -> HybridModel:
        expected: list[list[tuple[Integers, Moments]]] = [[] for _ in model.normals]
        counts, discrete = [table.copy() for table in counted], model.discrete
        for chunk in (chunk for group in groups for chunk in group.chunks(model)):
            rows = self._partial[chunk.rows]
            is_blank = self._is_blank[: model.first_normal, rows]
            if chunk.is_impossible.any():
                row = rows[chunk.is_impossible.argmax()] + 1
                raise DataError(f"EM came to rule out row {row:,}. Use a smoothing above 0.")
            for v, part in _expected_moments(model, chunk, self._weights[rows]):
                expected[v].append(part)
            for family in self._open_families:
                scope, own = tuple(v for v in family if v not in chunk.fixed), counts[family[-1]]
                weights = self._weights[rows] * is_blank[list(family)].any(axis=0)
                found = chunk.posteriors[scope] @ weights
                own.reshape(-1)[places(model, family, scope, chunk.fixed)] += found
        if discrete and self._open_families:
            discrete = with_counts(discrete, counts)
        normals = [
            normal._replace(variances=np.maximum(normal.variances, LEAST_SHARE * variance))
            if parts
            else normal
            for normal, parts, (_, variance) in zip(
                self._regressions(expected), expected, self._columns, strict=True
            )
        ]
        return HybridModel(discrete, normals, model.names)

    def made_exact(self, groups: list[Rows], model: HybridModel) -> HybridModel:
        """A few whole cases always fit some line exactly, so the cases with blanks must agree."""
        for v, normal in enumerate(model.normals):
            normals = list(model.normals)
            normals[v] = self.shown.exact_where_possible(v, normal, self._columns[v][1])
            if normals[v] is not normal:
                exact = HybridModel(model.discrete, normals, model.names)
                chunks = (chunk for group in groups for chunk in group.chunks(exact))
                model = model if any(chunk.is_impossible.any() for chunk in chunks) else exact
        return model


def _mean_and_variance(column: Floats) -> tuple[float, float]:
    seen = column[~np.isnan(column)]
    return (float(seen.mean()), float((seen - seen[0]).var())) if len(seen) else (0.0, 1.0)


def _expected_moments(
    model: HybridModel, chunk: Chunk, weights: Floats
) -> Iterator[tuple[int, tuple[Integers, Moments]]]:
    rows_of = cache(lambda switches, scope: places(model, switches, scope, chunk.fixed))
    for conditioning, rows, values, errors in chunk.blocks:
        members, known, scope = conditioning.block
        shares = chunk.posteriors[scope][:, rows] * weights[rows]
        filled = np.empty((len(shares), len(known) + len(conditioning.hidden), shares.shape[1]))
        filled[:, : len(known)], filled[:, len(known) :] = (
            values,
            conditioning.means(values, errors),
        )
        counts, origin = shares.sum(axis=1), filled[..., 0].copy()
        filled -= origin[..., None]
        means = (filled @ shares[..., None]) / np.where(counts > 0, counts, 1)[:, None, None]
        filled -= means
        scatters = (filled * shares[:, None]) @ filled.mT
        doubt = conditioning.noises @ conditioning.noises.mT
        scatters[:, len(known) :, len(known) :] += counts[:, None, None] * doubt
        means, place = means[..., 0] + origin, (*known, *conditioning.hidden).index
        for v in members:
            normal = model.normals[v]
            family = np.array([*map(place, normal.parents), place(v)])
            own = Moments(counts, means.take(family, 1), scatters.take(family, 1).take(family, 2))
            yield v, (rows_of(normal.switches, scope), own)
