"""Writing a table's rows, with columns added, to a new table in the same database.

The rows are joined to the results inside the database, so the user's cells never pass through
Python's types on their way to the new table. DuckDB pairs them by position, which spares a copy,
a hash table and two sorts. The others number the rows in a temporary copy.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import pyarrow as pa
from sqlglot import exp

from credo.errors import DataError, Error, quoted
from credo.files import storing
from credo.tables.added import fresh_names
from credo.tables.databases.naming import table_at
from credo.tables.databases.session import Session, creation, named
from credo.tables.databases.table import DatabaseTable
from credo.tables.source import Source
from credo.tables.writing import Columns, plain


class NewTable:
    """Making one checks the name, so that a clash shows before any long work."""

    def __init__(self, source: Source, text: str, replace: bool) -> None:
        if not isinstance(source, DatabaseTable):
            raise DataError(
                f"{source.name}: is no database, so write the result to an output file."
            )
        self._source, self._replace = source, replace
        self.name = f"{source.address.name}, table {quoted(text)}"
        with source.address.transaction() as session:
            schemas, tables = session.schemas(), session.tables()
        schema, _, name = text.partition(".")
        if not (name and schema in schemas):
            schema, name = schemas[0], text
        if not name.strip() or len(name.encode()) > session.most_name_bytes:
            longest = session.most_name_bytes
            raise DataError(f"{self.name}: a table's name takes from 1 to {longest:,} bytes.")
        form = str if session.minds_case else str.lower
        exists = any(each.schema == schema and form(each.name) == form(name) for each in tables)
        if exists and source.reads(schema, name):
            raise DataError(f"{self.name}: is also an input. Write the result to another table.")
        if exists and not replace:
            raise DataError(f"{self.name}: exists already. Choose another name, or add --replace.")
        self._table = table_at(schema, name)

    def write(
        self, names: Sequence[str], extended: Callable[[Source], Iterable[Columns]]
    ) -> dict[str, str]:
        """`extended` gives each row's cells under `names`: the source's own, and then the new ones.

        Returns the new columns' names that had to be shortened, and what they became.
        """
        source, width = self._source, len(self._source.columns)
        results = exp.to_table(_unused_name())
        with (
            storing("the results"),
            source.address.transaction(writes=True) as session,
            TemporaryFile() as file,
        ):
            frozen, number = _frozen(source, session)
            # A connection cannot take rows while it sends others, so the results wait in a file.
            if _store((columns[width:] for columns in extended(frozen)), file) != frozen.row_count:
                raise Error(f"{self.name}: was not written, since some rows have no result.")
            session.load(results, pa.ipc.open_stream(file))

            added = fresh_names(names[width:], source.columns, session.most_name_bytes)
            ours = (exp.column(f"r{k}", "ours").as_(named(name)) for k, name in enumerate(added))
            theirs = (source.column(k).as_(named(name)) for k, name in enumerate(source.columns))
            joined = exp.select(*theirs, *ours).from_(frozen.relation)
            if number:
                is_same_row = exp.column(number, "cases").eq(exp.column("n", "ours"))
                joined = joined.join(results, join_alias="ours", on=is_same_row).order_by("ours.n")
            else:
                joined = joined.join(exp.Join(this=results.as_("ours"), method="POSITIONAL"))
            if self._replace:
                session.run(f"DROP TABLE IF EXISTS {session.sql(self._table)}")
            session.run(creation(self._table, joined))
        return {old: new for old, new in zip(names[width:], added, strict=True) if old != new}


def _frozen(source: DatabaseTable, session: Session) -> tuple[DatabaseTable, str | None]:
    """Rows that each reading gives alike, and the column that numbers them if they need one."""
    number = None if session.keeps_order() else fresh_names(["credo_row"], source.columns)[0]
    rows = source.relation
    if number or not session.is_stored(rows):
        copy, every = _unused_name(), exp.select("*").from_(rows)
        every = every.select(f"ROW_NUMBER() OVER () AS {number}") if number else every
        session.run(creation(exp.to_table(copy), every, is_temporary=True))
        rows = exp.to_table(copy).as_("cases", quoted=True)
    frozen = DatabaseTable(
        source.name, source.columns, rows, source.address, lambda: nullcontext(session), (), number
    )
    return frozen, number


def _unused_name() -> str:
    return f"credo_{os.urandom(8).hex()}"


def _store(batches: Iterable[Columns], file: IO[bytes]) -> int:
    """Numbers the rows from 1, and gives their count."""
    done, writer = 0, None
    for columns in batches:
        numbers = np.arange(done, done + len(columns[0])) + 1
        batch = pa.record_batch(
            {"n": numbers} | {f"r{k}": _typed(plain(c)) for k, c in enumerate(columns)}
        )
        writer = writer or pa.ipc.new_stream(file, batch.schema)
        writer.write_batch(batch)
        done += len(batch)
    file.seek(0)
    return done


def _typed(column: pa.Array) -> pa.Array:
    return column.cast(pa.float64() if pa.types.is_floating(column.type) else pa.string())
