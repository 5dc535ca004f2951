"""A table in parts that are worked on where they lie, so that only sums come back.

Learning is written once against `Parts`. Whether the parts are in memory, stream from a database
or lie on a cluster's executors is settled here and in `spark.py`.
"""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import reduce
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Generic, TypeVar

import numpy as np

from credo.arrays import Array
from credo.files import storing

Part = TypeVar("Part", covariant=True)
Other = TypeVar("Other")
Total = TypeVar("Total")

_BYTES_IN_MEMORY = 64 << 20


class Parts(ABC, Generic[Part]):
    """The functions that are passed in may run in other processes."""

    @abstractmethod
    def mapped(self, change: Callable[[Part], Iterable[Other]]) -> "Parts[Other]":
        """Each part turned into any number of others, whenever they are needed."""

    @abstractmethod
    def kept(self) -> "Parts[Part]":
        """Made once, and stored while the result is in use. A part must be a pair of arrays."""

    @abstractmethod
    def summed(self, work: Callable[[Iterator[Part]], Total]) -> Total:
        """What `work` makes of each run of parts, put together by `plus`. A run may be empty."""


class Streamed(Parts[Part]):
    """Parts that pass through this process one at a time."""

    def __init__(self, stream: Callable[[], Iterable[Part]]) -> None:
        self._stream = stream

    def mapped(self, change: Callable[[Part], Iterable[Other]]) -> Parts[Other]:
        return Streamed(lambda: (other for part in self._stream() for other in change(part)))

    def kept(self) -> Parts[Part]:
        file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 (closed with the result)
        starts: list[int] = []

        def stream() -> Iterator[Any]:
            for start in starts:
                file.seek(start)
                yield read_pair(file)

        kept = Streamed[Part](stream)
        weakref.finalize(kept, _discard, file)
        for part in self._stream():
            starts.append(file.tell())
            with storing("the cases"):
                write_pair(file, part)
                file.flush()
        return kept

    def summed(self, work: Callable[[Iterator[Part]], Total]) -> Total:
        return work(iter(self._stream()))


def _discard(file: Any) -> None:
    with suppress(OSError):  # Closing tries again to write what a full disk refused.
        file.close()


def plus(first: Any, second: Any) -> Any:
    """Tuples are added item by item, and None is nothing."""
    if first is None or second is None:
        return second if first is None else first
    return tuple(map(plus, first, second)) if isinstance(first, tuple) else first + second


def total(parts: Parts[Other], work: Callable[[Other], Any]) -> Any:
    """The sum of `work` over single parts, or None if there is none."""
    return parts.summed(lambda run: reduce(plus, map(work, run), None))


def write_pair(stream: IO[bytes], pair: Any) -> None:
    for array in pair:
        np.save(stream, array, allow_pickle=False)


def read_pair(stream: IO[bytes]) -> tuple[Array, Array]:
    return np.load(stream), np.load(stream)
