"""A column as its distinct texts, and which of those are blanks."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from credo.arrays import Integers

_FEW_TEXTS = 12


class Cells(NamedTuple):
    """Row i holds texts[positions[i]]. Some texts may be repeated, or in no row."""

    texts: list[str]
    positions: Integers

    def counts(self) -> Integers:
        if len(self.texts) <= _FEW_TEXTS:  # Far quicker than bincount, which widens each position.
            return np.array([np.count_nonzero(self.positions == k) for k in range(len(self.texts))])
        return np.bincount(self.positions, minlength=len(self.texts))

    def tally(self, repeats: Integers | None = None) -> Counter[str]:
        """The rows of each text that some row holds."""
        rows = self.counts() if repeats is None else np.bincount(self.positions, repeats)
        tally: Counter[str] = Counter()
        for text, count in zip(self.texts, rows.tolist(), strict=False):
            if count:
                tally[text] += int(count)
        return tally


def cells_of(array: pa.ChunkedArray) -> Cells:
    return labelled(encoded(array))


def encoded(array: pa.ChunkedArray) -> pa.DictionaryArray:
    """The column's distinct values, and the position of each row's among them."""
    kind = array.type
    if pa.types.is_dictionary(kind):
        if array.num_chunks == 1:
            return array.chunk(0)
        decoded = [chunk.dictionary.take(chunk.indices) for chunk in array.chunks]
        return encoded(pa.chunked_array(decoded, kind.value_type))
    if pa.types.is_nested(kind) or pa.types.is_null(kind) or isinstance(kind, pa.BaseExtensionType):
        array = pa.chunked_array([list(map(text_of, array.to_pylist()))], pa.large_string())
    elif pa.types.is_float16(kind):
        array = array.cast(pa.float32())
    return pc.dictionary_encode(array).combine_chunks()


def labelled(column: pa.DictionaryArray) -> Cells:
    texts, positions = [*texts_of(column.dictionary), ""], column.indices
    if positions.null_count:
        if len(texts) > 127:
            positions = positions.cast(pa.int32())
        positions = positions.fill_null(len(texts) - 1)
    return Cells(texts, positions.to_numpy())


def texts_of(values: pa.Array) -> list[str]:
    if pa.types.is_float32(values.type):  # Widened, 0.1 would read as 0.10000000149.
        values = values.cast(pa.string())
    return list(map(text_of, values.to_pylist()))


def text_of(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):  # Some writers of Parquet do not mark text as such.
        return value.decode(errors="backslashreplace")
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))  # pandas turns whole numbers into floats beside a blank.
    return "" if value is None else str(value)
