"""Which database a path or a URL names, and what a message may say of it."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

from credo import files
from credo.errors import DataError, Error, printable
from credo.tables.databases.session import Session

_URL = re.compile(r"(?i)\s*(?:jdbc:)?([a-z][a-z\d]+)(?:\+\w+)?://")
_EXAMPLE = "postgresql://user@host/name"


class Secret(str):
    """Text that a debugger or a report of a crash does not show."""

    def __repr__(self) -> str:
        return "<hidden>"


class Address(NamedTuple):
    """`connect` takes whether the session may write."""

    name: str
    session: type[Session]
    connect: Callable[[bool], Session]

    @contextmanager
    def transaction(self, writes: bool = False) -> Iterator[Session]:
        """Nothing changes unless it `writes`, and the block ends well."""
        try:
            with self.connect(writes) as session:
                yield session
                if writes:
                    session.run("COMMIT")
        except self.session.failures as error:
            # Later lines quote the statement, which may hold a password too.
            reason = " ".join(str(error).strip().partition("\n")[0].split())
            if reason == "database or disk is full":  # SQLite does not say which disk.
                reason += ". It needs room beside the file, and in TMPDIR."
            raise DataError(f"{self.name}: {printable(reason, 400)}") from None


Transaction = Callable[[], AbstractContextManager[Session]]


def address_of(location: Secret) -> Address:
    if url := _URL.match(location):
        if url[1].lower() in ("postgres", "postgresql"):
            return _server(Secret("postgresql://" + location[url.end() :].strip()))
    elif os.path.isfile(location):
        return _file(str(location))
    elif not re.search("[=@]", location):
        raise DataError(f"{location}: there is no such database file.")
    raise DataError(
        f"A database is the path of an existing DuckDB or SQLite file, or a URL such as {_EXAMPLE}."
    )


def _file(path: str) -> Address:
    from credo.tables.databases import sqlite

    # The drivers look at the file, since closing it here would drop this process's locks on it.
    if files.extension(path) not in (".duckdb", ".ddb") and sqlite.may_hold(path):
        return Address(path, sqlite.SQLite, partial(sqlite.SQLite, os.path.abspath(path)))
    _require("duckdb", "duckdb", f"{path} is not an SQLite file. To read DuckDB")
    from credo.tables.databases.duckdb import DuckDB

    return Address(path, DuckDB, partial(DuckDB, os.path.abspath(path)))


def _server(url: Secret) -> Address:
    _require("psycopg", "postgres", "To read PostgreSQL")
    from credo.tables.databases.postgres import Postgres, public_name

    name = public_name(url)
    if name is None:
        raise DataError(
            f"The database's URL is not valid. Write it as {_EXAMPLE}. In a name or a password, "
            "write @ as %40, / as %2F, & as %26, % as %25 and a space as %20. "
            "The password may also be in PGPASSWORD or .pgpass."
        )
    return Address(name, Postgres, partial(Postgres, url))


def _require(driver: str, extra: str, purpose: str) -> None:
    if not find_spec(driver):
        raise Error(f'{purpose}, install Credo with its "{extra}" extra.')
