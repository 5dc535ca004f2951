"""Writing batches of rows as CSV, TSV, JSON or Parquet."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from credo import files
from credo.errors import DataError
from credo.parallel import in_threads
from credo.tables.cells import text_of
from credo.tables.spreadsheet import guarded

Columns = list[pa.Array]
Writer = Callable[[BinaryIO, Sequence[str], Iterable[Columns]], None]

_TEXT = pa.large_string()


def file_writer(path: files.Path) -> Callable[[Sequence[str], Iterable[Columns]], None]:
    """A bad extension is refused now, before the rows are made."""
    write = writer_for(path)

    def write_file(names: Sequence[str], batches: Iterable[Columns]) -> None:
        with files.writing(path) as stream:
            write(stream, names, batches)

    return write_file


def writer_for(path: files.Path) -> Writer:
    extension = files.extension(path)
    if extension in (".xlsx", ".xls", ".ods", ".html", ".yaml", ".bif"):
        raise DataError(f"{path}: tables are written as .csv, .tsv, .json, .jsonl or .parquet.")
    if extension == ".parquet" and files.is_gzipped(path):
        raise DataError(f"{path}: Parquet is compressed already. Leave out the .gz.")
    writers: dict[str, Writer] = {
        ".tsv": _write_tsv,
        ".json": write_json,
        ".jsonl": _write_json_lines,
        ".parquet": _write_parquet,
    }
    return writers.get(extension, write_csv)


def write_csv(
    stream: BinaryIO, names: Sequence[str], batches: Iterable[Columns], separator: str = ","
) -> None:
    # Arrow's own writer puts every text in quotes, and formats repeated numbers again and again.
    def lines(columns: Columns) -> pa.Buffer:
        *cells, last = (_csv_cells(column, separator) for column in columns)
        last = pc.binary_join_element_wise(last, pa.scalar("", _TEXT), pa.scalar("\n", _TEXT))
        return _characters(pc.binary_join_element_wise(*cells, last, pa.scalar(separator, _TEXT)))

    # Nothing is written before the first batch is ready, so an early error leaves no stray header.
    header = lines([pa.array([name]) for name in names]).to_pybytes()
    for data in in_threads(lines, batches, most=4):
        stream.write(header)
        stream.write(data)
        header = b""


def _write_tsv(stream: BinaryIO, names: Sequence[str], batches: Iterable[Columns]) -> None:
    write_csv(stream, names, batches, "\t")


def _csv_cells(column: pa.Array, separator: str) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return _csv_cells(column.dictionary, separator).take(column.indices).fill_null("")
    try:
        cells = column.cast(_TEXT).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Lists, records and raw bytes.
        cells = pa.array(map(text_of, column.to_pylist()), _TEXT)
    if pa.types.is_floating(column.type):
        return cells
    # One scan of all the bytes spares most columns a search of each cell.
    characters = _characters(cells).to_pybytes()
    if any(sign in characters for sign in b"=+-@"):
        cells = guarded(cells)
    if any(sign in characters for sign in f'{separator}"\r\n'.encode()):
        quote, nothing = pa.scalar('"', _TEXT), pa.scalar("", _TEXT)
        escaped = pc.replace_substring(cells, '"', '""')
        in_quotes = pc.binary_join_element_wise(quote, escaped, quote, nothing)
        cells = pc.if_else(pc.match_substring_regex(cells, f'[{separator}"\r\n]'), in_quotes, cells)
    return cells


def _characters(texts: pa.Array) -> pa.Buffer:
    """All the texts end to end, as the Arrow format lays them out."""
    _, offsets, data = texts.buffers()
    start, stop = np.frombuffer(offsets, np.int64)[[texts.offset, texts.offset + len(texts)]]
    return data[start:stop] if stop > start else pa.py_buffer(b"")


def write_json(stream: BinaryIO, names: Sequence[str], batches: Iterable[Columns]) -> None:
    count = 0
    for count, record in enumerate(_records(names, batches), 1):
        stream.write((b",\n" if count > 1 else b"[\n") + record)
    stream.write(b"\n]\n" if count else b"[]\n")


def _write_json_lines(stream: BinaryIO, names: Sequence[str], batches: Iterable[Columns]) -> None:
    stream.writelines(record + b"\n" for record in _records(names, batches))


def _records(names: Sequence[str], batches: Iterable[Columns]) -> Iterator[bytes]:
    if len(set(names)) < len(names):
        raise DataError("JSON cannot hold two columns of one name. Rename one, or write CSV.")
    for columns in batches:
        for row in zip(*(plain(column).to_pylist() for column in columns), strict=True):
            cells = (None if cell != cell else cell for cell in row)  # JSON has no NaN.
            record = dict(zip(names, cells, strict=True))
            yield json.dumps(record, ensure_ascii=False, default=str).encode()


def _write_parquet(stream: BinaryIO, names: Sequence[str], batches: Iterable[Columns]) -> None:
    from pyarrow import parquet

    tables = (pa.table(list(map(plain, columns)), names=names) for columns in batches)
    first = next(tables)
    with parquet.ParquetWriter(stream, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def plain(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
