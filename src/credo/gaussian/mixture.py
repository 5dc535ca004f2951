"""The posterior of a continuous variable."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from credo import notebook
from credo.arrays import Flags, Floats
from credo.errors import DataError
from credo.model.variable import Variable

_erfc = np.frompyfunc(math.erfc, 1, 1)


class Component(NamedTuple):
    """The normal distribution that holds `given` some discrete states, and their probability."""

    given: dict[str, str]
    probability: float
    mean: float
    variance: float


class Parts(NamedTuple):
    """Each array has an entry for each combination of the `switches`' states."""

    switches: Sequence[Variable]
    weights: Floats
    means: Floats
    variances: Floats


class Mixture:
    """A mixture of normal distributions, one for each combination of the open discrete variables
    that the variable depends on. A component of variance 0 is a single value."""

    __slots__ = ("_parts", "mean", "variance")

    _repr_html_ = notebook.html

    def __init__(self, mean: float, variance: float) -> None:
        self.mean = mean
        self.variance = variance
        self._parts: Parts | None = None

    @classmethod
    def _of(cls, parts: Parts) -> "Mixture":
        # From the likeliest mean, so that equal means give exactly that value.
        origin = parts.means[parts.weights.argmax()]
        mean = origin + parts.weights @ (parts.means - origin)
        variance = parts.weights @ (parts.variances + (parts.means - mean) ** 2)
        mixture = cls(float(mean), float(variance))
        mixture._parts = parts
        return mixture

    def __repr__(self) -> str:
        count = np.count_nonzero(self._parts.weights) if self._parts else 1
        return f"Mixture(mean={self.mean:.6g}, sd={self.sd:.6g}, components={count})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mixture) and self.components == other.components

    @property
    def sd(self) -> float:
        return math.sqrt(self.variance)

    @property
    def components(self) -> list[Component]:
        """Those that have some probability, likeliest first."""
        if self._parts is None:
            return [Component({}, 1.0, self.mean, self.variance)]
        switches, weights, means, variances = self._parts
        rows = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        states = np.transpose(np.unravel_index(rows, [v.size for v in switches])).tolist()
        given = ({v.name: v.states[s] for v, s in zip(switches, c, strict=True)} for c in states)
        return list(map(Component, given, *(a[rows].tolist() for a in (weights, means, variances))))

    def probability(self, low: float = -math.inf, high: float = math.inf) -> float:
        """The probability of a value from `low` to `high`, both included."""
        low, high = _number(low, "The lower bound"), _number(high, "The upper bound")
        if low > high:
            raise DataError(f"The lower bound {low:g} is above the upper bound {high:g}.")
        return _within(*self._arrays(), low, high)

    def quantile(self, share: float) -> float:
        """The least value that has at least that `share` of the probability at or below it."""
        from statistics import NormalDist

        if not 0 < (share := _number(share, "A quantile's share")) < 1:
            raise DataError(f"A quantile's share is above 0 and below 1, not {share:g}.")
        weights, means, sds = self._arrays()

        def is_enough(value: float) -> bool:
            if share <= 0.5:
                return _within(weights, means, sds, -math.inf, value) >= share
            # The far tail keeps its digits only if it is summed from its own side.
            above = math.nextafter(value, math.inf)
            return _within(weights, means, sds, above, math.inf) <= 1 - share

        own = means + sds * NormalDist().inv_cdf(share)
        low, high = float(own.min()), float(own.max())
        if is_enough(low):
            return low
        precision = 1e-16 * sds.min(where=sds > 0, initial=high - low)
        while low < (middle := (low + high) / 2) < high and high - low > precision:
            low, high = (low, middle) if is_enough(middle) else (middle, high)
        points = means[(sds == 0) & (means > low) & (means <= high)]
        return next(filter(is_enough, sorted(set(points.tolist()))), high)

    def _arrays(self) -> tuple[Floats, Floats, Floats]:
        if self._parts is None:
            return np.ones(1), np.array([self.mean]), np.array([self.sd])
        _, weights, means, variances = self._parts
        is_possible = weights > 0
        return weights[is_possible], means[is_possible], np.sqrt(variances[is_possible])


def _within(weights: Floats, means: Floats, sds: Floats, low: float, high: float) -> float:
    return min(1.0, float(weights @ shares_within(means, sds, low, high)))


def shares_within(means: Floats, sds: Floats, low: Floats | float, high: Floats | float) -> Floats:
    """Each normal's probability from `low` to `high`. The arrays broadcast."""
    is_point: Flags = sds == 0
    scales = np.where(is_point, 1.0, sds * math.sqrt(2))
    with np.errstate(over="ignore"):
        start, stop = (low - means) / scales, (high - means) / scales
    # Mirrored into the upper tail, where erfc has full relative precision.
    near, far = np.where(start > -stop, (start, stop), (-stop, -start))
    shares = (_erfc(near) - _erfc(far)).astype(float) / 2
    return np.where(is_point, (low <= means) & (means <= high), shares)


def _number(value: object, what: str) -> float:
    if not isinstance(value, Real) or math.isnan(value):
        raise DataError(f"{what} must be a number, not {value!r}.")
    return float(value)
