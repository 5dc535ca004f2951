"""The parts of an explanation, as plain data. A finding is named by its text: "delay=yes"."""

from typing import NamedTuple


class Contribution(NamedTuple):
    """What one finding says for the leading state against the runner-up.

    `weight` is its Shapley share of the change in their natural log odds, and `standard_error` is 0
    unless that was sampled. `likelihood_ratio` is for the finding alone, and so is `rules_out`.
    """

    finding: str
    weight: float
    standard_error: float
    likelihood_ratio: float
    rules_out: tuple[str, ...]


class Exclusion(NamedTuple):
    """A state that these findings rule out together. None of them can be spared."""

    state: str
    findings: tuple[str, ...]


class Conflict(NamedTuple):
    """Two findings that are `ratio` times rarer together than if they were unrelated."""

    findings: tuple[str, str]
    ratio: float


class Fit(NamedTuple):
    """`state` fits the findings best, and gives ones as unusual with probability `tail`.

    `conflict` is the log of how much rarer all findings are together than if they were unrelated.
    """

    state: str
    tail: float
    is_poor: bool
    conflict: float


class ExplainingAway(NamedTuple):
    """`finding` alone raises `state` from `prior` to `raised`. With `by` it falls to `lowered`."""

    state: str
    finding: str
    by: str
    prior: float
    raised: float
    lowered: float


class BestAction(NamedTuple):
    """The best action, and its `margin` over the next best in expected utility."""

    action: str
    expected_utility: float
    next_best: str | None
    margin: float


class Change(NamedTuple):
    """With `instead` in place of `findings`, the diagnosis or action would be `outcome`.

    `result` is then its probability or expected utility. `is_smallest` says that every smaller
    change was tried.
    """

    findings: tuple[str, ...]
    instead: tuple[str, ...]
    outcome: str
    result: float
    is_smallest: bool


class Dependence(NamedTuple):
    """How a result moves with one number of the model or the utilities, which is now `value`.

    The result is `at_low` and `at_high` where the number is `low` and `high`, and `slope` is its
    derivative now. At `flips_at`, the nearest such value, the diagnosis or action becomes
    `flips_to`. Both are None if no value changes it, short of a billionfold change in an entry.
    """

    name: str
    value: float
    slope: float
    low: float
    high: float
    at_low: float
    at_high: float
    flips_at: float | None
    flips_to: str | None
