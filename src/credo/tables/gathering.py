"""Reading whole columns into little memory, for learning."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from credo import progress
from credo.arrays import Integers
from credo.errors import DataError, quoted
from credo.model.labels import tidy
from credo.model.measurements import Notation, parse, shapes
from credo.parallel import in_threads
from credo.tables.cells import Cells, encoded, labelled, texts_of
from credo.tables.numeric import Numbers, is_numeric, numbers_in, read_numbers, rejoined
from credo.tables.source import Source
from credo.tables.spreadsheet import unguarded

MAX_SPELLINGS = 4000
_USUAL_SPELLINGS, _SAMPLE, _SAMPLE_OF_NUMBERS = 1000, 300, 50


class Column:
    """At most two bytes a cell while the spellings are few. `counts` has the rows of each.

    Past that it is crowded: `counts` is only a sample, and the cells are kept if they are numbers.
    `totals` are the counts in the whole table, of which these rows may be a sample, or None if
    the spellings are too many.
    """

    def __init__(self, is_wanted: bool) -> None:
        self.counts: Counter[str] = Counter()
        self.totals: Counter[str] | None = self.counts
        self.is_crowded = self.is_typed = self.is_temporal = False
        self.most_spellings = MAX_SPELLINGS if is_wanted else _USUAL_SPELLINGS
        self._keeps_cells = is_wanted
        self._parts: list[Cells] = []
        self._arrays: list[pa.ChunkedArray] = []

    def add(self, array: pa.ChunkedArray) -> None:
        kind = getattr(array.type, "value_type", array.type)
        self.is_typed, self.is_temporal = is_numeric(kind), pa.types.is_temporal(kind)
        if not self.is_crowded:
            self._add_spellings(array)
        if self.is_crowded and self._keeps_cells:
            self._arrays.append(array)

    def _add_spellings(self, array: pa.ChunkedArray) -> None:
        most, sample = self.most_spellings, _SAMPLE
        column = encoded(_spread(array, 2 * most) if is_numeric(array.type) else array)
        if len(column) < len(array):  # Measurements soon show that they are too many.
            if len(column.dictionary) > most:
                sample = _SAMPLE_OF_NUMBERS
            else:
                column = encoded(array)
        if len(column.dictionary) > most and pa.types.is_dictionary(array.type):
            column = encoded(pa.chunked_array([column.dictionary_decode()]))  # Some may be unused.
        if len(column.dictionary) <= most:
            cells = labelled(column)
            self.counts.update(cells.tally())
            if len(self.counts) <= most:
                is_wide = cells.positions.itemsize > 2
                narrow = np.int8 if len(cells.texts) < 128 else np.int16
                self._parts.append(
                    Cells(cells.texts, cells.positions.astype(narrow)) if is_wide else cells
                )
                return
        self.is_crowded, self.totals = True, None
        texts = texts_of(_spread(column.dictionary, sample))
        self.counts = Counter(dict.fromkeys([*self.counts, *texts], 1))
        self._keeps_cells |= self.is_typed or any(map(parse, shapes(self.counts)))

    def coded(self, codes: dict[str, int]) -> Integers:
        """Each row's code, given that of each text. Not for a crowded column."""
        narrow: type = np.int8 if max(codes.values(), default=0) < 127 else np.int16
        out: Integers = np.empty(sum(len(part.positions) for part in self._parts), narrow)
        first = 0
        for part in self._parts:
            own = [codes.get(text, 0) for text in part.texts]
            part.look_up(own, out[first : first + len(part.positions)])
            first += len(part.positions)
        return out

    def cells(self) -> Cells:
        """Of a crowded column, only a sample of texts, and no rows."""
        texts = list(self.counts)
        if self.is_crowded:
            return Cells(texts, np.zeros(0, np.int16))
        return Cells(texts, self.coded({text: k for k, text in enumerate(texts)}))

    def numbers(self, notation: Notation) -> Iterator[Numbers]:
        """The rows, part by part."""
        as_text = notation.with_decimal(".") if self.is_typed else notation
        yield from (numbers_in(cells, as_text) for cells in self._parts)
        yield from (read_numbers(array, notation) for array in rejoined(self._arrays))


def _spread(array: Any, most: int) -> Any:
    """Cells from all through the array, in case it is sorted."""
    if len(array) <= most:
        return array
    return array.take(np.arange(most) * (len(array) - 1) // (most - 1))


def column_name(source: Source, position: int) -> str:
    return tidy(unguarded(source.columns[position]))


def _is_worth_a_thread(array: pa.ChunkedArray) -> bool:
    """Floats are mostly measurements, of which only a sample is looked at."""
    return not (pa.types.is_dictionary(array.type) or pa.types.is_float64(array.type))


def gather(
    source: Source, ignored: Collection[str], wanted: Collection[str]
) -> tuple[dict[str, Column], int]:
    """Every column that has a name, and the number of rows. A `wanted` one is kept at any cost."""
    every = ((position, column_name(source, position)) for position in range(len(source.columns)))
    names = {position: name for position, name in every if name and name not in ignored}
    for name, count in Counter(names.values()).most_common(1):
        if count > 1:
            raise DataError(f"{source.name}: {count} columns are named {quoted(name)}. Rename one.")
    columns, rows = [Column(name in wanted) for name in names.values()], 0
    for batch in source.batches(list(names) or [0]):
        progress.report("Reading", batch.share_done)
        heavy = sum(map(_is_worth_a_thread, batch.arrays))
        pairs = zip(columns, batch.arrays, strict=False)
        list(in_threads(lambda pair: pair[0].add(pair[1]), pairs, min(heavy, 8)))
        rows += batch.row_count
    if not rows:
        raise source.no_rows()
    pa.default_memory_pool().release_unused()  # From here on it is NumPy that needs the room.
    return dict(zip(names.values(), columns, strict=True)), rows
