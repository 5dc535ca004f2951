"""SQLite, in which any cell may hold any type."""

import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
from sqlglot import exp

from credo.tables.cells import text_of
from credo.tables.databases.session import TEXT, Listed, Reading, Session, collated

_CELLS_A_FETCH = 1 << 19
_TYPES = (TEXT, pa.int64(), pa.float64(), TEXT)


class SQLite(Session):
    dialect = "sqlite"
    failures = (sqlite3.Error,)

    def __init__(self, path: str, writes: bool) -> None:
        # Neither mode makes a file that is missing.
        uri = f"{Path(path).absolute().as_uri()}?mode={'rw' if writes else 'ro'}"
        self.connection = sqlite3.connect(
            uri, uri=True, isolation_level=None, check_same_thread=False
        )
        self.run("BEGIN IMMEDIATE" if writes else "BEGIN")

    def schemas(self) -> list[str]:
        return ["main"]

    def tables(self) -> list[Listed]:
        rows = self.run("SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY 1")
        return [Listed("main", name, True) for (name,) in rows]

    def readings(self, relation: exp.Expr, columns: Sequence[exp.Column]) -> list[Reading]:
        """A declared type promises nothing, so each column gets the widest one that it holds."""

        def rank(column: exp.Column) -> exp.Expr:
            case = exp.case(exp.Anonymous(this="TYPEOF", expressions=[column.copy()]))
            for place, kind in enumerate(("null", "integer", "real")):
                case = case.when(exp.convert(kind), exp.convert(place))
            return exp.Max(this=case.else_(exp.convert(3)))

        ranks = self.run(exp.select(*map(rank, columns)).from_(relation))[0]
        return [
            Reading(collated(column, "binary"), _TYPES[place or 0])
            for column, place in zip(columns, ranks, strict=True)
        ]

    def fetch(self, select: exp.Select, types: Sequence[pa.DataType]) -> Iterator[pa.Table]:
        cursor = self.connection.execute(self.sql(select))
        names = [name for name, *_ in cursor.description]
        while rows := cursor.fetchmany(max(256, _CELLS_A_FETCH // len(types))):
            yield pa.table(list(map(_array, zip(*rows, strict=True), types)), names=names)

    def load(self, table: exp.Table, rows: pa.RecordBatchReader) -> None:
        self._create_for(table, rows.schema)
        marks = tuple(exp.Placeholder() for _ in rows.schema)
        statement = self.sql(exp.insert(exp.values([marks]), table))
        for batch in rows:
            cells = (column.to_pylist() for column in batch.columns)
            self.connection.executemany(statement, zip(*cells, strict=True))


def may_hold(path: str) -> bool:
    """False only where the file is certainly something else."""
    try:
        with SQLite(path, writes=False) as session:
            session.run("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode != sqlite3.SQLITE_NOTADB
    return True


def _array(cells: Sequence[object], kind: pa.DataType) -> pa.Array:
    try:
        # Arrow would cut 1.5 to 1 where told to expect whole numbers, but not in a cast.
        return pa.array(cells).cast(kind) if kind == pa.int64() else pa.array(cells, kind)
    except pa.ArrowException:  # Numbers among texts, or ones too long for a float.
        return pa.array([None if cell is None else text_of(cell) for cell in cells], TEXT)
