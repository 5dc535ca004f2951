"""Names for the kinds of array that pass between the packages, and arithmetic on them."""

import math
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
_LOWEST_LOG = -1e308  # It stands in for -inf where that would be subtracted from itself.


def likeliest(probabilities: Floats) -> Integers:
    """Along the first axis. Of states that tie but for rounding, the first."""
    most = probabilities.max(axis=0)
    is_top = probabilities >= most - ROUNDING * np.abs(most)
    first: Integers = is_top.argmax(axis=0)
    return first


def log_of(table: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(table))


def floor_of(values: Floats) -> float:
    """The log of the least value above 0."""
    return math.log(values.min(where=values > 0, initial=1))


def log_sum(logs: Floats, axes: int | tuple[int, ...] = -1) -> Floats:
    top = logs.max(axes, keepdims=True, initial=_LOWEST_LOG)
    total: Floats = log_of(np.exp(logs - top).sum(axes)) + top.squeeze(axes)
    return total


def shares(logs: Floats, axis: int = -1) -> Floats:
    """Probabilities in proportion to the weights whose logs these are. All 0 if the weights are."""
    result: Floats = np.exp(logs - np.maximum(logs.max(axis, keepdims=True), _LOWEST_LOG))
    result /= np.maximum(result.sum(axis, keepdims=True), 1)
    return result
