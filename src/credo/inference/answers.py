"""What questions return."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from credo import notebook
from credo.errors import not_among
from credo.model.labels import States
from credo.printing import share, with_bars

Z_95 = 1.959963984540054


class Distribution(dict[Any, Any]):
    """A mapping from each state to its probability, in the model's order.

    A joint distribution's keys are tuples of states. A state can be looked up by any spelling that
    the model accepts, such as True for "yes".
    """

    __slots__ = ()

    _repr_html_ = notebook.html

    def __missing__(self, key: object) -> Any:
        first = next(iter(self), None)
        if not isinstance(first, tuple):
            return self[_spelled(key, self)]
        if not isinstance(key, tuple) or len(key) != len(first):
            raise KeyError(f"A key of this distribution is a tuple such as {first}.")
        return self[tuple(map(_spelled, key, zip(*self, strict=True)))]

    def get(self, key: object, default: Any = None) -> Any:
        try:
            return self[key]
        except KeyError:
            return default

    def __contains__(self, key: object) -> bool:
        return self.get(key) is not None

    def __str__(self) -> str:
        rows = [(label_of(key), *self._figures(key)) for key in self]
        return "\n".join(with_bars(rows, list(self.values())))

    def _figures(self, key: object) -> tuple[str, ...]:
        return (share(self[key]),)


def label_of(key: object) -> str:
    """A state, or the states of a joint distribution's key."""
    return ", ".join(key) if isinstance(key, tuple) else str(key)


class Marginals(dict[str, Any]):
    """A mapping from each variable to its distribution."""

    __slots__ = ()

    _repr_html_ = notebook.html


def _spelled(state: object, choices: Iterable[str]) -> str:
    states = list(dict.fromkeys(choices))
    position = States(states).find(state)
    if position is None:
        raise KeyError(not_among(state, "state", states).replace("\n", " "))
    return states[position]


class Estimate(Distribution):
    """A distribution that was estimated by sampling. `doubt` says why it is not `is_reliable`."""

    def __init__(
        self,
        probabilities: Iterable[tuple[Any, float]],
        standard_error: Iterable[tuple[Any, float]],
        method: str,
        samples: int,
        effective_sample_size: float,
        r_hat: float | None,
        doubt: str | None,
        seed: int,
    ) -> None:
        super().__init__(probabilities)
        self.standard_error = Distribution(standard_error)
        self.method, self.samples, self.seed = method, samples, seed
        self.effective_sample_size, self.r_hat = effective_sample_size, r_hat
        self.is_reliable, self.doubt = doubt is None, doubt

    def interval(self, state: object) -> tuple[float, float]:
        """A 95% interval for the state's probability: Wilson's, at its own effective count."""
        p, error = self[state], self.standard_error[state]
        if not error:
            return p, p
        pull = Z_95**2 * error**2 / max(p * (1 - p), error)
        middle = (p + pull / 2) / (1 + pull)
        reach = math.sqrt(pull * p * (1 - p) + pull**2 / 4) / (1 + pull)
        return max(0.0, min(p, middle - reach)), min(1.0, max(p, middle + reach))

    @property
    def account(self) -> str:
        """How it was made, and whether to trust it."""
        chains = "" if self.r_hat is None else f", R-hat {self.r_hat:.3f}"
        return (
            f"{'Estimate' if self.is_reliable else 'Unreliable estimate'} ({self.method}): "
            f"{self.samples:,} samples, {self.effective_sample_size:,.0f} effective{chains}, "
            f"seed {self.seed}"
        )

    def __repr__(self) -> str:
        cells = (f"{key!r}: {p:.4g} ± {self.standard_error[key]:.2g}" for key, p in self.items())
        return f"<{self.account}; {', '.join(cells)}>"

    def __str__(self) -> str:
        return f"{super().__str__()}\n  {self.account}; +/- one standard error"

    def _figures(self, key: object) -> tuple[str, ...]:
        return share(self[key]), "+/-", share(self.standard_error[key])


class Assignment(dict[str, str]):
    """A mapping from variable to state, with its `probability` given the evidence."""

    def __init__(
        self, states: Iterable[tuple[str, str]], log_weight: float, log_total: Callable[[], float]
    ) -> None:
        super().__init__(states)
        self._log_weight, self._log_total = log_weight, log_total

    @cached_property
    def log_probability(self) -> float:
        """Found when it is first read, since it takes a second pass."""
        return min(0.0, self._log_weight - self._log_total())

    @property
    def probability(self) -> float:
        return math.exp(self.log_probability)

    def __reduce__(self) -> tuple[Any, ...]:
        return Assignment, (list(self.items()), self.log_probability, float)


class Verdict(NamedTuple):
    """True or false, with its reason in words. For d-separation, `path` is an open path."""

    holds: bool
    reason: str
    path: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        return self.reason


class ParameterCount(NamedTuple):
    """The free parameters of a network, and of a full joint table over its variables."""

    free: int
    joint: int
