"""All of a network's numbers as one vector, along which EM measures its steps and jumps."""

import math
from collections.abc import Sequence

import numpy as np

from credo.arrays import Floats
from credo.model.directed import DirectedModel
from credo.model.hybrid import LARGEST, HybridModel


class Scaling:
    """Numbers are in their columns' standard deviations, and intercepts at the parents' means."""

    def __init__(self, columns: Sequence[tuple[float, float]]) -> None:
        """`columns` has the mean and variance of each continuous variable's cells."""
        self._means = np.array([mean for mean, _ in columns])
        self._sds = np.array([math.sqrt(variance) or 1 for _, variance in columns])
        # Beside a large mean, rounding alone would look like a step.
        self._units = [math.sqrt(variance) + 1e-6 * abs(mean) or 1 for mean, variance in columns]

    def numbers(self, model: HybridModel) -> Floats:
        return np.concatenate(self._parts(model), axis=None)

    def landing(self, numbers: Floats, near: HybridModel) -> HybridModel:
        """The model with about these numbers. No probability or spread falls far below `near`'s."""
        shapes = self._parts(near)
        pieces = np.split(numbers, np.cumsum([part.size for part in shapes[:-1]]))
        parts = (piece.reshape(part.shape) for piece, part in zip(pieces, shapes, strict=True))
        discrete, normals = near.discrete, []
        if discrete:
            tables = [np.maximum(next(parts), table / 10) for table in discrete.tables]
            discrete = with_counts(discrete, tables)
        for normal, unit in zip(near.normals, self._units, strict=True):
            centres, tilts, spreads = (unit * next(parts) for _ in range(3))
            slopes = tilts / self._sds[list(normal.parents)]
            intercepts = np.asarray(centres - slopes @ self._means[list(normal.parents)])
            variances = np.asarray(np.maximum(spreads, np.sqrt(normal.variances) / 3) ** 2)
            largest = max(np.abs(part).max(initial=0) for part in (intercepts, slopes, variances))
            # Rounding would move a single value off the cases that show it.
            if normal.variances.min() > 10 / LARGEST and largest <= LARGEST:
                normal = normal._replace(intercepts=intercepts, slopes=slopes, variances=variances)
            normals.append(normal)
        return HybridModel(discrete, normals, near.names)

    def _parts(self, model: HybridModel) -> list[Floats]:
        parts = list(model.discrete.tables) if model.discrete else []
        for normal, unit in zip(model.normals, self._units, strict=True):
            parents = list(normal.parents)
            centres = normal.intercepts + normal.slopes @ self._means[parents]
            tilts = normal.slopes * self._sds[parents]
            parts += [centres / unit, tilts / unit, np.sqrt(normal.variances) / unit]
        return parts


def with_counts(model: DirectedModel, counts: Sequence[Floats]) -> DirectedModel:
    """Tables in proportion to the counts. A row without any becomes uniform."""
    tables = [np.where(t.any(axis=-1, keepdims=True), t, 1.0) for t in counts]
    tables = [table / table.sum(axis=-1, keepdims=True) for table in tables]
    return DirectedModel.of_tables(model.variables, model.parents, tables)
