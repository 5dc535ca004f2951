"""A column as numbers. Arrow reads the regular cells, and `Notation` the others."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from credo.arrays import Floats
from credo.model.measurements import Notation, parse
from credo.tables.cells import Cells, cells_of

_USUAL_BLANKS = ("", "?", "NA", "N/A", "NULL")
_CELLS_FOR_THE_MARK = 2000


class Numbers(NamedTuple):
    """`values` has NaN where a cell is no number. `others` has its text there, and "" elsewhere."""

    values: Floats
    others: Cells | None


def is_numeric(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def read_numbers(array: pa.ChunkedArray, notation: Notation) -> Numbers:
    kind = array.type
    if is_numeric(kind):
        notation = notation.with_decimal(".")
        # Widened, the float32 0.1 would fall on the wrong side of a cut at 0.1.
        if not (pa.types.is_integer(kind) or pa.types.is_float64(kind)):
            array = array.cast(pa.string())
    elif pa.types.is_string(kind) or pa.types.is_large_string(kind):
        array = pc.if_else(pc.is_in(array, pa.array(_USUAL_BLANKS, kind)), None, array)
    else:
        is_typed = pa.types.is_dictionary(kind) and is_numeric(kind.value_type)
        return numbers_in(cells_of(array), notation.with_decimal(".") if is_typed else notation)
    if notation.thousands != "." and notation.unit != "%":
        try:
            if not pa.types.is_float64(kind):
                array[:200].cast(pa.float64(), safe=False)  # Each cell that fails takes long.
            values = array.cast(pa.float64(), safe=False).to_numpy()
            if not np.isinf(values).any():
                return Numbers(values, None)
        except pa.ArrowInvalid:
            pass
    return _read_texts(array.cast(pa.large_string()).combine_chunks(), notation)


def rejoined(arrays: list[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
    """Floats that were sliced from one array as that array again, which spares a copy."""
    chunks = [chunk for array in arrays for chunk in array.chunks]
    if len(chunks) < 2 or not all(pa.types.is_float64(chunk.type) for chunk in chunks):
        return arrays
    first, length = chunks[0], 0
    for chunk in chunks:
        if _addresses(chunk) != _addresses(first) or chunk.offset != first.offset + length:
            return arrays
        length += len(chunk)
    whole = pa.Array.from_buffers(first.type, length, chunks[-1].buffers(), offset=first.offset)
    return [pa.chunked_array([whole])]


def _addresses(array: pa.Array) -> list[int | None]:
    return [None if buffer is None else buffer.address for buffer in array.buffers()]


def numbers_in(cells: Cells, notation: Notation) -> Numbers:
    values, others = read_numbers(pa.chunked_array([cells.texts], pa.large_string()), notation)
    return Numbers(
        values[cells.positions], others and Cells(others.texts, others.positions[cells.positions])
    )


def _read_texts(texts: pa.Array, notation: Notation) -> Numbers:
    has_mark = pc.or_(pc.match_substring(texts, "."), pc.match_substring(texts, ","))
    notation = notation.beside(texts.filter(has_mark)[:_CELLS_FOR_THE_MARK].to_pylist())
    is_regular = pc.match_substring_regex(texts, _regular(notation))
    plain = pc.utf8_trim(pc.if_else(is_regular, texts, None), " " + notation.unit)
    if notation.thousands:
        plain = pc.replace_substring(plain, notation.thousands, "")
    if notation.decimal == ",":
        plain = pc.replace_substring(plain, ",", ".")
    values = plain.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)

    rows = np.flatnonzero(pc.invert(is_regular).fill_null(False))
    if not len(rows):
        return Numbers(values, None)
    rest = cells_of(pa.chunked_array([texts.take(rows)]))
    numbers = np.array(list(map(notation.read, rest.texts)))
    values[rows] = numbers[rest.positions]
    is_other = np.isnan(numbers)
    positions = np.zeros(len(values), np.int32)
    positions[rows] = (is_other.cumsum() * is_other)[rest.positions]
    return Numbers(values, Cells(["", *np.array(rest.texts, object)[is_other]], positions))


def _regular(notation: Notation) -> str:
    """The pattern of cells that are numbers once their marks and unit are replaced."""
    whole, unit = r"\d{1,30}", re.escape(notation.unit)
    if notation.thousands:
        whole += rf"|[1-9]\d{{0,2}}(?:\{notation.thousands}\d{{3}}){{1,9}}"
    number = rf"(?:{whole})(?:\{notation.decimal or '.'}\d+)?"
    may_lead = unit and parse(f"{notation.unit}1")
    return rf"^ *-?{number} ?{unit} *$" + (rf"|^{unit}{number}$" if may_lead else "")
