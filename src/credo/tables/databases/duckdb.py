"""DuckDB, which reads and writes Arrow itself."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from tempfile import TemporaryDirectory

import duckdb
import pyarrow as pa
from sqlglot import exp

from credo.parallel import thread_count
from credo.tables.databases.session import TEXT, Listed, Reading, Session, collated

_CELLS_A_FETCH = 1 << 21
_MEGABYTES_A_THREAD, _FEWEST_MEGABYTES = 250, 1000


class DuckDB(Session):
    dialect = "duckdb"
    failures = (duckdb.Error,)

    def __init__(self, path: str, writes: bool) -> None:
        try:
            self.connection = _connected(path, writes)
        except duckdb.CatalogException:  # It takes a CSV file for a wish to load that into memory.
            raise duckdb.Error("is not a database, so it has no tables to name.") from None
        self.run("BEGIN" if writes else "BEGIN TRANSACTION READ ONLY")

    def __exit__(self, *failure: object) -> None:
        super().__exit__(*failure)
        # This is what DuckDB makes of Ctrl-C during a statement.
        if failure[0] is RuntimeError and str(failure[1]) == "Query interrupted":
            raise KeyboardInterrupt from None

    def keeps_order(self) -> bool:
        return bool(self.run("SELECT current_setting('preserve_insertion_order')")[0][0])

    def is_stored(self, relation: exp.Expr) -> bool:
        """A generated column is worked out at each reading, and may come out differently."""
        stored = self.run(
            "SELECT schema_name, table_name FROM duckdb_tables() "
            "WHERE database_name = current_database() AND sql NOT LIKE '%GENERATED ALWAYS AS%'"
        )
        return isinstance(relation, exp.Table) and (relation.db, relation.name) in stored

    def tables(self) -> list[Listed]:
        rows = self.run(
            "SELECT table_schema, table_name, table_schema = current_schema() "
            "FROM information_schema.tables WHERE table_catalog = current_database() ORDER BY 1, 2"
        )
        return [Listed(*row) for row in rows]

    def readings(self, relation: exp.Expr, columns: Sequence[exp.Column]) -> list[Reading]:
        texts = {name for name, kind, *_ in self.description(relation) if str(kind) == "VARCHAR"}
        return [Reading(collated(c, "binary") if c.name in texts else c) for c in columns]

    def fetch(self, select: exp.Select, types: Sequence[pa.DataType]) -> Iterator[pa.Table]:
        length = max(1024, _CELLS_A_FETCH // len(types))
        try:
            for rows in self.connection.sql(self.sql(select)).to_arrow_reader(length):
                plain = [TEXT if kind == pa.string() else kind for kind in rows.schema.types]
                yield pa.table(
                    list(map(pa.Array.cast, rows.columns, plain)), names=rows.schema.names
                )
        except (OSError, pa.ArrowInvalid) as error:  # How Arrow passes on DuckDB's errors.
            raise duckdb.Error(str(error)) from None

    def load(self, table: exp.Table, rows: pa.RecordBatchReader) -> None:
        self.connection.register(table.name, rows)


def _connected(path: str, writes: bool) -> duckdb.DuckDBPyConnection:
    threads = thread_count()
    settings: dict[str, str | bool | int | float | list[str]] = {
        "threads": threads,
        "memory_limit": f"{max(threads * _MEGABYTES_A_THREAD, _FEWEST_MEGABYTES)}MB",
        "temp_directory": _spill_folder().name,  # By default it is beside the database.
        "autoinstall_known_extensions": False,
    }
    # Where this process has the file open already, DuckDB admits only the same settings.
    for config in (settings, {}):
        with suppress(duckdb.ConnectionException):
            return duckdb.connect(path, read_only=not writes, config=config)
    return duckdb.connect(path)


@cache
def _spill_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="credo-")
