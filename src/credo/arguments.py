"""Checks of what a caller or a file gives, which several packages share."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from credo.errors import DataError, ModelError, not_among


def whole_number(name: str, value: object, least: int, most: float = math.inf) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise DataError(f"{name} must be a whole number of {least} or more, not {value!r}.")
    if int(value) > most:
        raise DataError(f"{name} must be at most {most:,}.")
    return int(value)


def with_keys(entry: object, keys: tuple[str, ...]) -> Mapping[str, Any]:
    """A mapping in a model's definition, which may have any of `keys` and no other."""
    if not isinstance(entry, Mapping):
        raise ModelError(f"Expected a mapping with some of the keys {', '.join(keys)}.")
    for key in entry:
        if key not in keys:
            raise ModelError(not_among(key, "key", keys))
    return entry
