"""Signals, full disks and closed pipes. Nothing may be lost or half written."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pandas as pd
import pytest
from models import INCIDENTS

from credo import cli

resource = pytest.importorskip("resource")

MODEL, CASES = INCIDENTS / "incidents.yaml", INCIDENTS / "incidents.csv"
EXAMPLES = INCIDENTS.parent
DIAGNOSE = ["diagnose", CASES, "--target=cause", "--model", MODEL]
WRITES = {
    "model.yaml": ["learn", CASES, "--model", MODEL, "-o"],
    "model.xdsl.gz": ["convert", MODEL, "-o"],
    "table.csv": [*DIAGNOSE, "-o"],
    "table.csv.gz": [*DIAGNOSE, "-o"],
    "table.parquet": [*DIAGNOSE, "-o"],
    "sample.json": ["sample", MODEL, "--seed=1", "-o"],
    "page.html": ["show", MODEL, "-o"],
    "picture.svg": ["show", MODEL, "-o"],
    "report.html": [*DIAGNOSE, "-o", os.devnull, "--report"],
    "query.sql": ["sql", MODEL, "--export", "-o"],
}
PRINTS = {
    "diagnose": DIAGNOSE[1:],
    "learn": [CASES, "--model", MODEL],
    "evaluate": DIAGNOSE[1:],
    "query": [MODEL],
    "explain": [MODEL, "--target=cause"],
    "decide": [MODEL, "--utilities", INCIDENTS / "costs.csv"],
    "solve": [EXAMPLES / "textbook/oil.yaml"],
    "sample": [MODEL],
    "sql": [MODEL, "--export"],
    "convert": [MODEL, "-o", "m.bif", "--json"],
    "show": [MODEL, "-o", "m.svg", "--json"],
    "rules": [EXAMPLES / "rules/birds.rules"],
    "fuzzy": [EXAMPLES / "fuzzy/compensation.yaml", EXAMPLES / "fuzzy/orders.csv"],
    "combine": [EXAMPLES / "evidence/diagnosis.yaml"],
}


@contextmanager
def room_for(size):
    """The system itself refuses to let a file grow, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "dont_write_bytecode", True)  # Or an import leaves a cut-off .pyc.
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as stream:
        yield stream
        with open(os.devnull, "w") as nowhere:  # Closing would try to write again.
            os.dup2(nowhere.fileno(), writer)


def program(*arguments, before="", **streams):
    script = f"import os, signal, sys, credo.cli\n{before}\nsys.exit(credo.cli.program())"
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONUNBUFFERED"}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], env=environment, text=True, **streams
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", WRITES)
def test_a_full_disk_or_ctrl_c_keeps_the_old_file(command, write, tmp_path, monkeypatch, name):
    assert command(*WRITES[name], tmp_path / name)[0] == 0
    size, path = (tmp_path / name).stat().st_size, write(name, "old")
    for room in (10, size // 2, size - 1):
        with room_for(room):
            status, _, errors = command(*WRITES[name], path)
        assert status == 1
        assert errors.endswith(f"Error: {path}: cannot be written: file too large.\n")
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGINT))
    assert command(*WRITES[name], path)[0] == 130
    assert contents(tmp_path) == {name: b"old"}


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_being_told_to_end_leaves_no_draft(write, tmp_path, name):
    stop = f"signal.signal(signal.SIGHUP, signal.SIG_DFL); kind = signal.{name}\n"
    stop += "os.fsync = lambda _: signal.raise_signal(kind)"
    ended = program("convert", MODEL, "-o", write("m.bif", "old"), before=stop)
    assert (ended.returncode, ended.stderr) == (130, "Stopped.\n")
    assert contents(tmp_path) == {"m.bif": b"old"}


def test_a_full_disk_keeps_the_old_table_in_a_database(command, tmp_path):
    path = tmp_path / "shop.db"
    with closing(sqlite3.connect(path)) as connection:
        pd.read_csv(CASES).to_sql("cases", connection, index=False)
        pd.DataFrame({"precious": [1]}).to_sql("results", connection, index=False)
    arguments = ["diagnose", path, *DIAGNOSE[2:], "--table=cases", "--into=results", "--replace"]
    assert command(*DIAGNOSE)[0] == 0  # So that the kernels are compiled.
    for room in (1000, 3 * path.stat().st_size):
        with room_for(room):
            status, _, errors = command(*arguments)
        assert status == 1
        assert "cannot write the output" not in errors
        with closing(sqlite3.connect(path)) as connection:
            assert connection.execute("SELECT * FROM results").fetchall() == [(1,)]


@pytest.mark.parametrize("name", cli._COMMANDS)
def test_a_closed_pipe_ends_each_command_quietly(command, monkeypatch, tmp_path, name):
    monkeypatch.chdir(tmp_path)
    with closed_pipe() as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        status, _, errors = command(name, *PRINTS[name])
    assert status == 1
    assert "Error" not in errors


def test_a_closed_pipe_does_not_lose_the_report(command, monkeypatch, tmp_path):
    command(*DIAGNOSE, "--report", tmp_path / "whole.html")
    with closed_pipe() as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        command(*DIAGNOSE, "--report", tmp_path / "piped.html")
    assert (tmp_path / "piped.html").read_text() == (tmp_path / "whole.html").read_text()


@pytest.mark.parametrize("arguments", [["--help"], ["query", MODEL]])
def test_python_does_not_complain_of_the_pipe_as_it_exits(arguments):
    with closed_pipe() as stream:
        assert program(*arguments, stdout=stream).stderr == ""


def test_streams_that_were_never_open(tmp_path):
    close = "for k in range(3): os.close(k)\nsys.stdin = sys.stdout = sys.stderr = None"
    assert program("convert", MODEL, "-o", tmp_path / "m.bif", before=close).returncode == 0
    assert (tmp_path / "m.bif").read_text().startswith("network")


def test_naming_standard_output_keeps_the_log_that_it_leads_to(command, write):
    log = write("log", "earlier\n")
    with open(log, "a") as stream:
        command("sql", MODEL, "--export", "-o", f"/dev/fd/{stream.fileno()}")
    assert log.read_text().startswith("earlier\nCREATE")


def test_a_read_only_file_is_not_replaced(command, write, monkeypatch):
    path = write("m.bif", "old")
    path.chmod(0o444)
    if os.geteuid() == 0:  # Who may write anything.
        monkeypatch.setattr(os, "access", lambda *_: False)
    assert "it is read-only" in command("convert", MODEL, "-o", path)[2]
    assert path.read_text() == "old"
