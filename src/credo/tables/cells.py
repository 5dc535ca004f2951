"""A column as its distinct texts, and which of those are blanks."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from credo.arrays import Integers

_FEW_TEXTS = 12
_INDEX_TYPES = {pa.from_numpy_dtype(code).id: np.dtype(code) for code in np.typecodes["AllInteger"]}


class Cells(NamedTuple):
    """Row i holds texts[positions[i]]. Some texts may be repeated, or in no row."""

    texts: list[str]
    positions: Integers

    def counts(self) -> Integers:
        if len(self.texts) <= _FEW_TEXTS:  # Far quicker than bincount, which widens each position.
            return np.array([np.count_nonzero(self.positions == k) for k in range(len(self.texts))])
        return np.bincount(self.positions, minlength=len(self.texts))

    def look_up(self, codes: list[int], out: Integers) -> None:
        """Give each row its text's code. `take` comes last, since it widens each position."""
        positions, used = self.positions, codes[: int(self.positions.max(initial=0)) + 1]
        if used == list(range(len(used))):
            out[:] = positions
        elif positions.itemsize == 1 and max(used) < 128:
            bytewise = bytes(code & 255 for code in used).ljust(256)
            out[:] = np.frombuffer(positions.tobytes().translate(bytewise), np.int8)
        else:
            np.array(used, out.dtype).take(positions, out=out, mode="clip")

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
    """Read from Arrow's buffers, since its own way to NumPy imports pandas."""
    texts, indices = [*texts_of(column.dictionary), ""], column.indices
    (validity, data), first, rows = indices.buffers(), indices.offset, len(indices)
    kind = _INDEX_TYPES[indices.type.id]
    positions = np.frombuffer(data or b"", kind, rows, first * kind.itemsize if rows else 0)
    if indices.null_count:
        bits = np.frombuffer(validity, np.uint8, offset=first // 8)
        is_filled = np.unpackbits(bits, count=first % 8 + rows, bitorder="little")[first % 8 :]
        if len(texts) > 127:
            positions = positions.astype(np.int32)
        positions = positions - (len(texts) - 1)  # A product is far quicker than a choice.
        positions *= is_filled.view(bool)
        positions += len(texts) - 1
    return Cells(texts, positions)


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
