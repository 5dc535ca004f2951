"""Checks of what a caller or a file gives, which several packages share."""

import math
from numbers import Integral

from credo.errors import DataError


def whole_number(name: str, value: object, least: int, most: float = math.inf) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise DataError(f"{name} must be a whole number of {least} or more, not {value!r}.")
    if int(value) > most:
        raise DataError(f"{name} must be at most {most:,}.")
    return int(value)
