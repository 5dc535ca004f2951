"""Prints the URL of a temporary PostgreSQL server, which lasts until standard input ends."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from engines import temporary_postgres

with temporary_postgres() as url:
    print(url, flush=True)
    sys.stdin.read()
