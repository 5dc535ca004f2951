"""Evaluating each row of a table."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from credo import progress
from credo.arrays import Flags, Floats
from credo.errors import printable, quoted
from credo.fuzzy.engine import OUTCOMES, Engine
from credo.fuzzy.variables import LinguisticVariable
from credo.kernels.fuzzy_records import DEFAULT
from credo.model.measurements import PLAIN, Notation, decimal_marks
from credo.tables.added import OK, fresh_names
from credo.tables.blanks import is_blank
from credo.tables.numeric import read_numbers
from credo.tables.source import Batch, Source

_CELLS_FOR_THE_MARK = 300


class _Statuses:
    """Each row's status. A later one replaces an earlier one, so the gravest are set last."""

    def __init__(self, rows: int) -> None:
        self.codes, self.texts = np.zeros(rows, np.int32), {OK: 0}

    def code(self, text: str) -> int:
        return self.texts.setdefault(text, len(self.texts))

    def mark(self, rows: Flags, text: str) -> None:
        if rows.any():
            self.codes[rows] = self.code(text)


class TableRun:
    def __init__(self, engine: Engine, source: Source) -> None:
        self._engine, self.source = engine, source
        names = list(engine.model.inputs)
        found = source.find(names)
        self._columns = [
            source.position(name) if column is None else column
            for name, column in zip(names, found, strict=True)
        ]
        self.added = fresh_names([*engine.model.outputs, "status"], source.columns)
        self.statuses: Counter[str] = Counter()
        self.empty_rows = 0

    def frame(self) -> Any:
        """Only our columns, as the caller's kind of frame."""
        outputs = list(self._engine.model.outputs)
        parts = [
            self._results(batch, batch.arrays)
            for batch in self.source.batches(self._columns or [0])
        ]
        kinds = [*[pa.float64()] * len(outputs), pa.dictionary(pa.int32(), pa.string())]
        columns = [pa.chunked_array([part[k] for part in parts], t) for k, t in enumerate(kinds)]
        return self.source.frame(pa.table(columns, [*outputs, *fresh_names(["status"], outputs)]))

    def batches(self) -> Iterator[list[pa.Array]]:
        """The table's columns as they were typed, and then ours. Counts the statuses."""
        for whole in self.source.batches(range(len(self.source.columns))):
            batch = whole.without_empty_rows()
            self.empty_rows += whole.row_count - batch.row_count
            if not batch.row_count:
                continue
            results = self._results(batch, [batch.arrays[column] for column in self._columns])
            for entry in results[-1].value_counts().to_pylist():
                self.statuses[entry["values"]] += entry["counts"]
            yield [*(array.combine_chunks() for array in batch.arrays), *results]
        if not self.statuses:
            raise self.source.no_rows()

    def _results(self, batch: Batch, arrays: list[pa.ChunkedArray]) -> list[pa.Array]:
        model, rows = self._engine.model, batch.row_count
        notes, faults = _Statuses(rows), _Statuses(rows)
        notation = _notation(arrays, self.source.decimal_mark)
        inputs = np.empty((len(model.inputs), rows))
        for k, variable in reversed(list(enumerate(model.inputs.values()))):
            inputs[k] = _numbers(variable, arrays[k], notation, notes, faults)
        is_faulty = faults.codes > 0
        inputs[:, is_faulty] = 0
        answers, outcomes = self._engine.many(inputs)
        answers[:, is_faulty] = np.nan
        # The first output with no answer is named, since a later one may only have followed it.
        for kinds in ([DEFAULT], OUTCOMES.keys() - {DEFAULT}) if outcomes.any() else ():
            for name, own in reversed(list(zip(model.outputs, outcomes, strict=True))):
                for outcome in kinds:
                    notes.mark(own == outcome, OUTCOMES[outcome].format(printable(name)))
        if is_faulty.any():
            codes = np.array(list(map(notes.code, faults.texts)), np.int32)
            notes.codes[is_faulty] = codes[faults.codes[is_faulty]]
        progress.report("Evaluating", batch.share_done)
        status = pa.DictionaryArray.from_arrays(notes.codes, list(notes.texts), safe=False)
        return [*(pa.array(own, mask=np.isnan(own)) for own in answers), status]


def _notation(arrays: list[pa.ChunkedArray], of_format: str) -> Notation:
    """The decimal mark on which the columns agree, or else the one that the format implies."""
    texts = [array for array in arrays if array.type in (pa.string(), pa.large_string())]
    marks = decimal_marks(
        cell for array in texts for cell in array[:_CELLS_FOR_THE_MARK].drop_null().to_pylist()
    )
    mark = next(iter(marks), of_format) if len(marks) < 2 else ""
    return PLAIN.with_decimal(mark) if mark else PLAIN


def _numbers(
    variable: LinguisticVariable,
    array: pa.ChunkedArray,
    notation: Notation,
    notes: _Statuses,
    faults: _Statuses,
) -> Floats:
    name = printable(variable.name)
    values, others = read_numbers(array, notation)
    if variable.range:
        is_outside = (values < variable.range[0]) | (values > variable.range[1])
        done = {"clamp": "clamped", "extend": "used", "refuse": "refused"}[variable.outside]
        (faults if done == "refused" else notes).mark(is_outside, f"{name} out of range, {done}")
        if done == "clamped":
            values = values.clip(*variable.range)
    faults.mark(np.isnan(values), f"{name} is blank")
    if others:
        texts = (f"{name} is not a number: {quoted(text)}" for text in others.texts)
        pairs = zip(others.texts, texts, strict=True)
        codes = np.array([0 if is_blank(cell) else faults.code(text) for cell, text in pairs])
        codes = codes[others.positions]
        faults.codes[codes > 0] = codes[codes > 0]
    return values
