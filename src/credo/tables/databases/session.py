"""What the rest needs from one transaction, whichever the engine."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import pyarrow as pa
from sqlglot import exp

TEXT = pa.large_string()


class Reading(NamedTuple):
    """How a column is selected so that equal cells are the same, and its type if we must say."""

    expression: exp.Expr
    type: pa.DataType | None = None


class Listed(NamedTuple):
    """A table or a view. `is_near` if its name alone finds it."""

    schema: str
    name: str
    is_near: bool


class Session(ABC):
    """A transaction is open from the start. Leaving the block drops what was not committed."""

    dialect: str
    failures: tuple[type[Exception], ...]
    most_name_bytes = 1 << 20
    minds_case = False
    connection: Any

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def sql(self, statement: exp.Expr | str) -> str:
        return statement if isinstance(statement, str) else statement.sql(self.dialect)

    def run(self, statement: exp.Expr | str) -> list[Any]:
        """For statements that give few rows, or none."""
        cursor = self.connection.execute(self.sql(statement))
        return cursor.fetchall() if cursor.description else []

    def schemas(self) -> list[str]:
        """The first is where a new table goes."""
        query = "SELECT schema_name FROM information_schema.schemata"
        rows = self.run(f"{query} ORDER BY schema_name <> current_schema()")
        return [name for (name,) in rows]

    def description(self, relation: exp.Expr) -> Sequence[Any]:
        cursor = self.connection.execute(self.sql(exp.select("*").from_(relation).limit(0)))
        description = list(cursor.description)
        cursor.fetchall()  # DuckDB takes no other statement until then.
        return description

    def keeps_order(self) -> bool:
        """Whether each reading of a stored table gives its rows in the same order."""
        return False

    def is_stored(self, relation: exp.Expr) -> bool:
        """True only if it is a table whose rows cannot change during the transaction."""
        return False

    @abstractmethod
    def tables(self) -> list[Listed]: ...

    @abstractmethod
    def readings(self, relation: exp.Expr, columns: Sequence[exp.Column]) -> list[Reading]: ...

    @abstractmethod
    def fetch(self, select: exp.Select, types: Sequence[pa.DataType]) -> Iterator[pa.Table]:
        """The rows, a bounded number at a time."""

    @abstractmethod
    def load(self, table: exp.Table, rows: pa.RecordBatchReader) -> None:
        """Make a temporary table of the rows, for one statement to read."""

    def _create_for(self, table: exp.Table, schema: pa.Schema) -> None:
        kinds = {pa.int64(): "bigint", pa.float64(): "double", pa.string(): "text"}
        columns = [
            exp.ColumnDef(this=named(field.name), kind=exp.DataType.build(kinds[field.type]))
            for field in schema
        ]
        self.run(creation(exp.Schema(this=table.copy(), expressions=columns), is_temporary=True))


def creation(
    table: exp.Expr, rows: exp.Select | None = None, is_temporary: bool = False
) -> exp.Expr:
    properties = exp.Properties(expressions=[exp.TemporaryProperty()] * is_temporary)
    return exp.Create(this=table, kind="TABLE", expression=rows, properties=properties)


def named(name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=True)


def collated(expression: exp.Expr, collation: str) -> exp.Expr:
    """Or a collation that ignores case would merge the states AA and aa."""
    return exp.Collate(this=expression, expression=named(collation))
