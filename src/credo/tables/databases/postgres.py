"""PostgreSQL. Rows travel by COPY, so that Arrow and not Python reads and writes the cells."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import psycopg
import pyarrow as pa
from psycopg.conninfo import conninfo_to_dict
from pyarrow import csv
from sqlglot import exp

from credo.tables.databases.session import TEXT, Listed, Reading, Session, collated

_CELLS_A_FETCH = 1 << 20
_SECONDS_TO_CONNECT = 20
_FLOAT_DIGITS, _DECIMAL_DIGITS = 15, 38
_TYPES = {
    "bool": pa.bool_(),
    **dict.fromkeys(("int2", "int4", "int8"), pa.int64()),
    **dict.fromkeys(("float4", "float8"), pa.float64()),
}


class Postgres(Session):
    dialect = "postgres"
    failures = (psycopg.Error,)
    most_name_bytes = 63
    minds_case = True

    def __init__(self, url: str, writes: bool) -> None:
        patience = conninfo_to_dict(url).get("connect_timeout", _SECONDS_TO_CONNECT)
        self.connection = psycopg.connect(
            url, autocommit=True, client_encoding="UTF8", connect_timeout=patience
        )
        self.run(
            f"BEGIN {'READ WRITE' if writes else 'READ ONLY'};"
            "SET LOCAL standard_conforming_strings = on; SET LOCAL extra_float_digits = 1;"
            "SET LOCAL DateStyle = ISO; SET LOCAL synchronize_seqscans = off"
        )

    def tables(self) -> list[Listed]:
        rows = self.run(
            "SELECT nspname, relname, pg_table_is_visible(c.oid) "
            "FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
            "WHERE relkind IN ('r', 'p', 'v', 'm', 'f') "
            "AND nspname !~ '^(pg_|information_schema$)' ORDER BY 1, 2"
        )
        return [Listed(*row) for row in rows]

    def readings(self, relation: exp.Expr, columns: Sequence[exp.Column]) -> list[Reading]:
        described = {each.name: each for each in self.description(relation)}
        return [self._reading(relation, column, described[column.name]) for column in columns]

    def _reading(self, relation: exp.Expr, column: exp.Column, described: Any) -> Reading:
        kind = getattr(psycopg.postgres.types.get(described.type_code), "name", "")
        if described.type_display.endswith("[]"):  # An array has the name of its elements.
            kind = ""
        if kind in _TYPES:
            return Reading(column, _TYPES[kind])
        text = exp.cast(column, "text")
        if kind == "numeric":
            digits, scale = described.precision, described.scale
            if digits and 0 <= scale <= digits <= _DECIMAL_DIGITS:
                number = exp.Nullif(this=column, expression=exp.convert("NaN"))
                return Reading(number, pa.decimal128(digits, scale))
            longest = exp.select(exp.Max(this=exp.Length(this=text.copy()))).from_(relation)
            if (self.run(longest)[0][0] or 0) <= _FLOAT_DIGITS:
                return Reading(column, pa.float64())
        return Reading(collated(text, "C"), TEXT)

    def fetch(self, select: exp.Select, types: Sequence[pa.DataType]) -> Iterator[pa.Table]:
        names = [f"c{position}" for position in range(len(types))]
        parsing = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)
        converting = csv.ConvertOptions(
            column_types=dict(zip(names, types, strict=True)),
            true_values=["t"],
            false_values=["f"],
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        )
        length, header = max(256, _CELLS_A_FETCH // len(types)), ",".join(names).encode() + b"\n"
        statement = f"COPY ({self.sql(select)}) TO STDOUT (FORMAT csv)"
        with self.connection.cursor().copy(statement) as copy:
            lines = iter(copy)  # The protocol sends each row by itself.
            while data := b"".join(islice(lines, length)):
                whole = csv.ReadOptions(block_size=len(header) + len(data) + 1, use_threads=False)
                yield csv.read_csv(pa.BufferReader(header + data), whole, parsing, converting)

    def load(self, table: exp.Table, rows: pa.RecordBatchReader) -> None:
        self._create_for(table, rows.schema)
        statement = f"COPY {self.sql(table)} FROM STDIN (FORMAT csv)"
        with self.connection.cursor().copy(statement) as copy:
            for batch in rows:
                stream = io.BytesIO()
                csv.write_csv(batch, stream, csv.WriteOptions(include_header=False))
                copy.write(stream.getvalue())


def public_name(url: str) -> str | None:
    """The URL with no secret. None if it is not valid, or if a password could pass for a host."""
    account = url.partition("://")[2].rpartition("@")[0]
    if re.search("[@/]|[?&]password=", account):
        return None
    try:
        given = {key: str(value) for key, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, UnicodeError):  # Its message would quote the URL.
        return None
    user, host, port, name = (given.get(key, "") for key in ("user", "host", "port", "dbname"))
    if not re.fullmatch(r"[\d,]*", port) or "=" in name + host:
        return None
    return f"postgresql://{user}{user and '@'}{host}{port and ':'}{port}/{name}"
