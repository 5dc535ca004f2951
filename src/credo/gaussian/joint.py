"""A shortcut for small networks without discrete variables: the joint distribution, kept whole."""

from collections.abc import Mapping

import numpy as np

from credo.arrays import Floats
from credo.gaussian.conditioning import FARTHEST, LOG_ROOT_TWO_PI
from credo.model.hybrid import HybridModel

MOST_VARIABLES = 400
LEAST_SHARE_LEFT = 1e-4  # Of a variance. A smaller difference of two would lack digits.
LARGEST_MEAN = 1e5  # In standard deviations, for the same reason.


class Joint:
    """It gives None where it would lose digits, which leaves the case to `Conditioning`."""

    def __init__(self, means: Floats, covariances: Floats) -> None:
        self._means, self._covariances = means, covariances
        self._variances = covariances.diagonal().copy()
        self._floors = LEAST_SHARE_LEFT * self._variances

    @classmethod
    def of(cls, model: HybridModel, memory_limit: int) -> "Joint | None":
        count = len(model.normals)
        if model.discrete or 40 * count**2 > memory_limit:
            return None
        if not all(normal.variances for normal in model.normals):
            return None
        means, noises = np.zeros(count), np.zeros((count, count))
        with np.errstate(over="ignore", invalid="ignore"):
            for v in model.normal_order:
                normal, parents = model.normals[v], list(model.normal_parents[v])
                means[v] = normal.intercepts + normal.slopes @ means[parents]
                noises[v] = normal.slopes @ noises[parents]
                noises[v, v] = np.sqrt(normal.variances)
            covariances = noises @ noises.T
            is_tame = (means**2 < LARGEST_MEAN**2 * covariances.diagonal()).all()
        return cls(means, covariances) if is_tame and covariances.max() < 1e200 else None

    def given(self, values: Mapping[int, float]) -> tuple[float, Floats, Floats] | None:
        """The log density of the values, and the mean and variance of every variable."""
        if not values:
            return 0.0, self._means, self._variances
        seen, numbers = np.array(list(values)), np.array(list(values.values()))
        rows = self._covariances.take(seen, axis=0)
        try:
            root = np.linalg.cholesky(rows.take(seen, axis=1))
        except np.linalg.LinAlgError:
            return None
        whitening = np.linalg.inv(root)
        gains, errors = whitening @ rows, whitening @ (numbers - self._means[seen])
        variances = self._variances - np.einsum("ij,ij->j", gains, gains)
        # For a finding, what counts is the variance that all the others leave it.
        variances[seen] = 1 / np.einsum("ij,ij->j", whitening, whitening)
        if (variances < self._floors).any() or np.abs(errors).max() > FARTHEST:
            return None
        means = self._means + errors @ gains
        means[seen], variances[seen] = numbers, 0
        log_scale = np.log(root.diagonal()).sum() + len(seen) * LOG_ROOT_TWO_PI
        return float(-log_scale - errors @ errors / 2), means, variances
