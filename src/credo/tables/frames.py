"""Tables whose columns have types: pandas, Polars and Arrow frames, and Parquet files."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa

from credo import files
from credo.arrays import Array, Integers
from credo.errors import DataError, quoted
from credo.tables.source import CELLS_A_BATCH, Source

_OBJECTS_TRIED = 1000


class Frame(Source):
    def __init__(self, frame: Any) -> None:
        self.name = "The table"
        try:
            whole = pa.table(frame) if isinstance(frame, pa.RecordBatch) else frame
            self._frame = nw.from_native(whole, eager_only=True)
        except TypeError:
            raise DataError(
                "A table is a path, a credo.database, or a pandas, Polars, Arrow or Spark frame, "
                f"not a {type(frame).__name__}."
            ) from None
        except nw.exceptions.DuplicateError:
            raise DataError("The table has two columns of one name. Rename one.") from None
        self._keys = self._frame.columns
        self.columns = tuple(map(str, self._keys))

    def _batches(self, positions: Sequence[int]) -> Iterator[tuple[list[pa.ChunkedArray], float]]:
        pairs = zip(positions, self._exported(positions), strict=True)
        arrays = [self._array(p) if own is None else pa.chunked_array([own]) for p, own in pairs]
        rows, length = len(self._frame), max(1024, CELLS_A_BATCH // len(positions))
        for first in range(0, rows, length):
            yield [array.slice(first, length) for array in arrays], min(1, (first + length) / rows)

    def _exported(self, positions: Sequence[int]) -> Iterable[pa.Array | None]:
        """The columns of floats or of few texts, which pandas' own export is slow on."""
        if not self._frame.implementation.is_pandas():
            return [None] * len(positions)
        frame = self._frame.to_native()
        if 4 * len(positions) < len(self.columns):
            return (_export(frame.iloc[:, position]) for position in positions)
        every = [series for _, series in frame.items()]  # Far quicker than one at a time.
        return (_export(every[position]) for position in positions)

    def _array(self, position: int) -> pa.ChunkedArray:
        series = self._frame.get_column(self._keys[position])
        try:
            array = series.to_arrow()
        except (pa.ArrowException, OverflowError):  # Such as "yes" beside 1.
            array = None
        except UnicodeError:
            name = quoted(self.columns[position])
            raise DataError(f"{self.name}, column {name}: holds broken characters.") from None
        # Intervals and periods mean what their frame prints, not what Arrow stores.
        if array is None or isinstance(
            getattr(array.type, "value_type", array.type), pa.ExtensionType
        ):
            cells = zip(series.to_list(), series.is_null().to_list(), strict=True)
            array = pa.array([None if is_null else str(cell) for cell, is_null in cells])
        return _without_views(pa.chunked_array([array]) if isinstance(array, pa.Array) else array)

    def frame(self, table: pa.Table) -> Any:
        if self._frame.implementation.is_pandas():
            return table.to_pandas().set_axis(nw.maybe_get_index(self._frame))
        return nw.from_arrow(table, backend=self._frame.implementation).to_native()

    def extended(self, table: pa.Table) -> Any:
        """The caller's own columns, with their types, and then those of `table`."""
        added = nw.from_native(self.frame(table), eager_only=True)
        return nw.concat([self._frame, added], how="horizontal").to_native()


def _export(series: Any) -> pa.Array | None:
    if series.dtype != np.float64:
        return _coded_text(series.array)
    values = series.to_numpy()  # Marking the blanks takes long, even where there are none.
    return pa.array(values, from_pandas=bool(np.isnan(values.min(initial=0))))


def _coded_text(values: Any) -> pa.DictionaryArray | None:
    try:
        if hasattr(values, "categories"):
            positions, texts = values.codes, pa.array(values.categories.array)
        elif values.dtype.name == "object" and (shared := _shared_objects(np.asarray(values))):
            positions, texts = shared
        else:
            return None
    except (pa.ArrowException, OverflowError, UnicodeError):
        return None
    if not isinstance(texts, pa.StringArray | pa.LargeStringArray):
        return None
    is_filled = np.packbits(positions >= 0, bitorder="little")
    buffers = [pa.py_buffer(is_filled), pa.py_buffer(np.ascontiguousarray(positions))]
    kind = pa.dictionary(pa.from_numpy_dtype(positions.dtype), texts.type)
    return pa.DictionaryArray.from_buffers(kind, len(positions), buffers, texts)


def _shared_objects(objects: Array) -> tuple[Integers, pa.Array] | None:
    """Readers give equal cells one object, and addresses are quicker to tell apart than texts."""
    import pandas as pd

    tried = objects[:_OBJECTS_TRIED]
    if 10 * len(set(map(id, tried))) >= len(tried):
        return None
    numbers, addresses = pd.factorize(np.frombuffer(objects.tobytes(), np.intp))
    rows = np.empty(len(addresses), np.intp)
    rows[numbers] = np.arange(len(numbers))
    distinct = pa.array(objects[rows], from_pandas=True)
    if not isinstance(distinct, pa.StringArray):
        return None
    column = distinct.dictionary_encode()
    narrow = np.int8 if len(column.dictionary) < 127 else np.int32
    return column.indices.fill_null(-1).to_numpy().astype(narrow)[numbers], column.dictionary


class ParquetFile(Source):
    def __init__(self, path: files.Path) -> None:
        from pyarrow import parquet

        self.name = str(path)
        with files.reading(path, DataError):
            try:
                self._file = parquet.ParquetFile(pa.OSFile(self.name))
            except pa.ArrowException as error:
                raise DataError(f"{path}: is not a Parquet file: {error}") from None
        self.columns = tuple(self._file.schema_arrow.names)

    def _batches(self, positions: Sequence[int]) -> Iterator[tuple[list[pa.ChunkedArray], float]]:
        names = [self.columns[position] for position in positions]
        done = 0
        try:
            for batch in self._file.iter_batches(
                max(1024, CELLS_A_BATCH // len(names)), None, names
            ):
                done += len(batch)
                arrays = [_without_views(pa.chunked_array([batch[name]])) for name in names]
                yield arrays, done / self._file.metadata.num_rows
        except (pa.ArrowException, OSError, KeyError) as error:
            raise DataError(f"{self.name}: cannot be read after row {done}: {error}") from None


def _without_views(array: pa.ChunkedArray) -> pa.ChunkedArray:
    """Polars hands Arrow its text as views, which most of Arrow's functions do not take."""
    kind = array.type
    if pa.types.is_dictionary(kind) and pa.types.is_string_view(kind.value_type):
        return array.cast(pa.dictionary(kind.index_type, pa.large_string()))
    return array.cast(pa.large_string()) if pa.types.is_string_view(kind) else array
