"""When to stop sampling: at a count, a precision or a time, whichever comes first."""

import math
import secrets
import time
from numbers import Real

from credo import progress
from credo.arguments import whole_number
from credo.errors import DataError
from credo.inference.answers import Z_95

DEFAULT_SAMPLES = 100_000
MOST_SAMPLES = 10**12
_MOST_CELLS = 2_000_000_000  # Where the search for a precision ends, if nothing else ends it.
_CELLS_A_SECOND = 10_000_000  # A guess, which only sets the effort spent on proposals.


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def share_of_blanks(blanks: float) -> float:
    if not (is_number(blanks) and 0 <= blanks <= 1):
        raise DataError(f"The share of blanks must be a number from 0 to 1, not {blanks!r}.")
    return float(blanks)


def entropy_of(seed: object) -> int:
    fresh = secrets.randbits(53)  # A seed that is printed must survive a trip through JSON.
    return whole_number("A seed", fresh if seed is None else seed, 0)


class Budget:
    def __init__(
        self, variables: int, samples: object, precision: float | None, seconds: float | None
    ) -> None:
        for name, value, top in (("precision", precision, 1), ("seconds", seconds, math.inf)):
            if value is not None and not (is_number(value) and 0 < value < top):
                below = " and below 1" if top == 1 else ""
                raise DataError(f"{name} must be a number above 0{below}, not {value!r}.")
        self.precision, self._seconds = precision, seconds
        self.is_a_count = precision is None and seconds is None
        self.is_open_ended = precision is not None and samples is None and seconds is None
        self.samples = DEFAULT_SAMPLES
        if samples is not None:
            self.samples = whole_number("The number of samples", samples, 1, MOST_SAMPLES)
        elif seconds is not None:
            self.samples = MOST_SAMPLES
        elif precision is not None:
            self.samples = max(DEFAULT_SAMPLES, _MOST_CELLS // max(variables, 20))
        expected = [
            self.samples,
            max(precision, 1e-9) ** -2 if precision else math.inf,
            seconds * _CELLS_A_SECOND / variables if seconds else math.inf,
        ]
        self.expected_samples = int(min(expected))
        self._deadline = time.monotonic() + float(seconds or math.inf)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def for_a_check(self, samples: int) -> "Budget":
        """For a second opinion on a run of this many samples. It must see rarer cases, or for
        a long run nearly as rare."""
        count = max(min(4 * samples, DEFAULT_SAMPLES), samples // 2, 4096)
        return Budget(1, count, None, self._seconds and self._seconds / 10)

    def is_precise(self, standard_error: float) -> bool:
        return self.precision is not None and Z_95 * standard_error <= self.precision

    def report(self, samples: int) -> None:
        timed = 1 - self.seconds_left / self._seconds if self._seconds else 0
        share = max(timed, samples / self.samples)
        progress.report("Sampling", None if self.precision else min(share, 1))
