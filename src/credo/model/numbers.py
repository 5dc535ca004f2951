"""Numbers as they were written. A float stands for its shortest decimal, so 0.1 is 1/10."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from credo.arrays import Array
from credo.errors import Error, quoted

Number: TypeAlias = float | Fraction

_RATIO = re.compile(r"\s*(\d{1,300})\s*/\s*([1-9]\d{0,299})\s*", re.ASCII)
_NOT_ZERO = re.compile(r"[^eE]*[1-9]")


def is_missing(value: object) -> bool:
    """None, or a blank of NumPy or pandas. Whether a text is blank is for its variable to say."""
    return value is None or (
        not isinstance(value, str) and str(value).lower() in ("nan", "<na>", "nat")
    )


def read_number(value: Any, holder: str, failure: type[Error]) -> Number:
    """A float, or a Fraction if it was given as one or as text such as 1/3."""
    try:
        if isinstance(value, str) and "/" in value and (ratio := _RATIO.fullmatch(value)):
            return Fraction(int(ratio[1]), int(ratio[2]))
        rounded = float(value)
    except (TypeError, ValueError, OverflowError):
        raise failure(f"{holder} holds {quoted(value)}, which is not a number.") from None
    if not rounded and (_NOT_ZERO.match(value) if isinstance(value, str) else value):
        raise failure(f"{holder} holds a number that is too small to tell from 0 (under 1e-323).")
    return value if isinstance(value, Fraction) else rounded


def fraction(number: Number) -> Fraction:
    return Fraction(repr(float(number))) if isinstance(number, float) else Fraction(number)


def fractions(table: Array) -> Array:
    return np.array([*map(fraction, table.ravel().tolist())], object).reshape(table.shape)


def summing_to_one(row: Sequence[Fraction]) -> Sequence[Fraction]:
    total = sum(row)
    if total == 1:
        return row
    # In floats, 1 - 0.9 is 0.09999999999999998. Undo that where the row then sums to 1.
    rounded = [round(entry, 12) for entry in row]
    is_rounding = all(
        abs(a - b) * 10**15 < 1 and abs(a - b) * 10**6 <= b
        for a, b in zip(rounded, row, strict=True)
    )
    return rounded if is_rounding and sum(rounded) == 1 else [entry / total for entry in row]


def plain(number: Number) -> float | str:
    """What to write in a file, for `read_number` to read back."""
    if isinstance(number, Fraction) and fraction(float(number)) != number:
        return str(number) if _RATIO.fullmatch(str(number)) else float(number)
    return float(number)


def has_ratios(table: Array) -> bool:
    """Whether some entry, such as 1/3, has no exact decimal."""
    return table.dtype == object and any(isinstance(plain(entry), str) for entry in table.flat)
