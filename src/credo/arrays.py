"""Names for the kinds of array that pass between the packages, and the rule for ties."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Integers: TypeAlias = np.ndarray[Any, np.dtype[np.integer[Any]]]
Flags: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]

Codes: TypeAlias = np.ndarray[Any, np.dtype[np.int16]]
"""Positions of states. Cases are stored as [variable, case], so that a variable is contiguous."""

BLANK = -1
UNKNOWN = -2

ROUNDING = 1e-13  # Results that differ by less than this share count as equal.


def likeliest(probabilities: Floats) -> Integers:
    """Along the first axis. Of states that tie but for rounding, the first."""
    most = probabilities.max(axis=0)
    is_top = probabilities >= most - ROUNDING * np.abs(most)
    first: Integers = is_top.argmax(axis=0)
    return first
