"""What is written to a database, and what never is."""

import json
import subprocess
import sys
from contextlib import closing, nullcontext

import numpy as np
import pandas as pd
import pytest
from models import INCIDENTS, assert_same_network

import credo
from credo.diagnosis import Diagnosis
from credo.tables.databases.session import Session

pytestmark = pytest.mark.filterwarnings("ignore::credo.Notice")
MODEL = INCIDENTS / "incidents.yaml"
AWKWARD = 'select "my" cases\'; -- 100%s \\ ?'


def test_typed_columns_and_awkward_names(db, tmp_path, command):
    random = np.random.default_rng(0)
    cause = random.integers(0, 2, 300)
    frame = pd.DataFrame(
        {
            "order": np.arange(300) + 10**17,
            'the "weight" %s': (random.normal(cause, 1) * 3).round(3),
            "group": random.random(300) < 0.3 + 0.4 * cause,
            "a.b\\": random.choice(['it\'s, "so"', "two\nlines", "\\.", "", None], 300),
            "STATUS": random.integers(0, 3, 300),
            "cause": np.where(np.arange(300) < 250, np.array(["x'; --", "ñ y"])[cause], None),
        }
    )
    if db.engine == "sqlite":  # Which has no booleans.
        frame["group"] = frame["group"].astype(int)
    frame.to_csv(path := tmp_path / "cases.csv", index=False)
    table = db.add(AWKWARD, frame)
    assert_same_network(credo.learn(table, target="cause"), credo.learn(path, target="cause"))

    assert db.diagnose(command, AWKWARD, "--into", f"{AWKWARD}.2")[0] == 0
    command("diagnose", path, "--target", "cause", "-o", tmp_path / "out.parquet")
    written, given = (
        db.read(name).sort_values("order", ignore_index=True) for name in (f"{AWKWARD}.2", AWKWARD)
    )
    expected = pd.read_parquet(tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(written.iloc[:, :6], given)
    pd.testing.assert_frame_equal(written.iloc[:, 6:], expected.iloc[:, 6:], check_dtype=False)
    assert "status_2" in written


@pytest.mark.parametrize("db", ["duckdb"], indirect=True)
@pytest.mark.parametrize("source", ["many", "shuffled", "many, in no order"])
def test_each_of_many_rows_gets_its_own_result(db, command, source):
    db.run(
        "CREATE TABLE many AS SELECT range AS id, NULL::text AS cause, "
        "CASE WHEN hash(id) % 2 = 0 THEN 'yes' ELSE 'no' END AS delay FROM range(400000)",
        "DELETE FROM many WHERE id % 1000 < 7",
        "CREATE VIEW shuffled AS FROM many ORDER BY random()",
    )
    with closing(db.connect()) if "no order" in source else nullcontext() as connection:
        if connection:  # It shares its settings with all others of this process.
            connection.execute("SET preserve_insertion_order = false")
        options = ["--model", MODEL, "--brief", "--into=results"]
        assert db.diagnose(command, source.partition(",")[0], *options)[0] == 0
    net = credo.load(MODEL)
    found = db.run("SELECT delay, p_stale_stock, count(*) FROM results GROUP BY ALL")
    assert sum(count for *_, count in found) == 397_200
    for delay, probability, _ in found:
        assert probability == pytest.approx(net.query("cause", {"delay": delay})["stale_stock"])


def test_diagnose_never_replaces_a_table_unasked(db, cases, command):
    db.run("CREATE TABLE results (precious int)", "INSERT INTO results VALUES (1)")
    status, _, error = db.diagnose(command, "cases", "--into", "results")
    assert (status, "exists already" in error) == (1, True)
    assert "also an input" in db.diagnose(command, "cases", "--into", "cases", "--replace")[2]
    assert db.run("SELECT * FROM results") == [(1,)]
    status, output, _ = db.diagnose(command, "cases", "--into", "results", "--replace", "--json")
    assert (status, json.loads(output)["rows"]) == (0, len(db.read("cases")))
    assert sorted(db.read("results")["incident"]) == sorted(db.read("cases")["incident"])
    again = credo.learn(credo.database(db.location, "results"), target="cause")
    assert_same_network(again, credo.learn(cases, target="cause"))


@pytest.mark.parametrize("moment", ["scoring", "the end"])
def test_an_interrupted_diagnosis_changes_nothing(db, cases, command, monkeypatch, moment):
    db.run("CREATE TABLE results (precious int)", "INSERT INTO results VALUES (1)")
    batches, run = Diagnosis.batches, Session.run

    def stopped(*given):
        yield next(batches(*given))
        raise KeyboardInterrupt

    def all_but_commit(session, statement):
        if statement == "COMMIT":
            raise KeyboardInterrupt
        return run(session, statement)

    if moment == "scoring":
        monkeypatch.setattr(Diagnosis, "batches", stopped)
    else:
        monkeypatch.setattr(Session, "run", all_but_commit)
    assert db.diagnose(command, "cases", "--model", MODEL, "--into=results", "--replace")[0] == 130
    assert db.run("SELECT * FROM results") == [(1,)]
    with pytest.raises(credo.DataError, match=r"Tables: cases, results$"):
        credo.database(db.location)


IN_A_CALLBACK = """
def batches(*given, batches=Diagnosis.batches):
    ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGTERM))()
    for _ in range(500):
        time.sleep(0.01)
    return batches(*given)
Diagnosis.batches = batches
"""
IN_A_STATEMENT = """
def run(session, statement, run=Session.run):
    if statement == "COMMIT":
        threading.Timer(0.2, signal.raise_signal, [signal.SIGTERM]).start()
        run(session, "SELECT sum(hash(range)) FROM range(5000000000)")
    return run(session, statement)
Session.run = run
"""


@pytest.mark.parametrize("db", ["duckdb"], indirect=True)
@pytest.mark.parametrize("moment", [IN_A_CALLBACK, IN_A_STATEMENT], ids=["callback", "statement"])
def test_a_real_signal_stops_the_command_wherever_it_lands(db, cases, moment):
    db.run("CREATE TABLE results AS SELECT 1")
    script = f"""
import ctypes, signal, sys, threading, time
from credo.cli import program
from credo.diagnosis import Diagnosis
from credo.tables.databases.session import Session
{moment}
sys.exit(program())
"""
    arguments = ["diagnose", db.location, "--table=cases", "--target=cause", "--model", MODEL]
    command = [sys.executable, "-c", script, *arguments, "--brief", "--into=results", "--replace"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (130, "Stopped.\n")
    assert db.run("SELECT * FROM results") == [(1,)]


@pytest.mark.parametrize("db", ["duckdb", "sqlite"], indirect=True)
def test_reading_leaves_the_folder_as_it_was(db, cases, incidents, tmp_path, command):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    incidents.fit(cases)
    credo.learn(cases, target="cause")
    for name in ("missing.duckdb", "missing.sqlite", "missing.db"):
        error = command("diagnose", tmp_path / name, "--table=a", "--target=b", "--into=c")[2]
        assert "no such database file" in error
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_query_cannot_write(db, cases, incidents):
    for query in ("DELETE FROM cases", "SELECT 1; DROP TABLE cases", ""):
        with pytest.raises(credo.DataError, match="must be one SELECT"):
            credo.database(db.location, query=query)
    if db.engine != "sqlite":
        db.run("CREATE SEQUENCE counter")
        query = "SELECT *, nextval('counter') AS n FROM cases"
        with pytest.raises(credo.DataError, match="read-only"):
            incidents.predict_proba(credo.database(db.location, query=query), "cause")


@pytest.mark.parametrize("db", ["duckdb", "postgres"], indirect=True)
def test_schemas_and_uncommon_types(db, command, incidents):
    kinds = ["numeric(30, 2)", "numeric", "uuid", "json", "timestamptz", "interval", "bytea"]
    cells = ["1234567890123456789012345.50", "1.5", "0" * 32, '{"a":  1}']
    cells += ["2026-01-05 10:00:00.123456+02", "1 month", "ab"]
    values = [f"CAST('{c}' AS {kind})" for c, kind in zip(cells, kinds, strict=True)]
    values.append("ARRAY[1, 2]")
    columns = ", ".join(f"{value} AS c{k}" for k, value in enumerate(values))
    db.run("CREATE SCHEMA sales", f"CREATE TABLE sales.\"A.b\" AS SELECT {columns}, 'no' AS delay")
    assert db.diagnose(command, "sales.A.b", "--model", MODEL, "--into", "sales.out")[0] == 0
    as_text = "SELECT " + ", ".join(f"CAST(c{k} AS text)" for k in range(len(values)))
    assert db.run(f"{as_text} FROM sales.out") == db.run(f'{as_text} FROM sales."A.b"')
    assert cells[0] in db.diagnose(command, 'sales."A.b"', "--model", MODEL)[1]


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_long_names_stay_apart(db, command):
    causes = ["é" * 40 + end for end in "ab"]
    db.add("cases", pd.DataFrame({"x": list("uv") * 10, "cause": causes * 10}))
    assert db.diagnose(command, "cases", "--into", "out")[0] == 0
    assert db.read("out").filter(like="p_").iloc[:2].to_numpy().tolist() == [[1, 0], [0, 1]]
    assert "63 bytes" in db.diagnose(command, "cases", "--into", "x" * 64)[2]


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_full_database_changes_nothing(db, cases, command, monkeypatch):
    db.run("CREATE TABLE results AS SELECT 1")
    run = Session.run

    def without_room(session, statement):
        if statement == "BEGIN IMMEDIATE":
            run(session, "PRAGMA max_page_count = 1")  # Or the pages in use, if they are more.
        return run(session, statement)

    monkeypatch.setattr(Session, "run", without_room)
    errors = db.diagnose(command, "cases", "--model", MODEL, "--into=results", "--replace")[2]
    assert "disk is full. It needs room beside the file, and in TMPDIR" in errors
    assert db.run("SELECT * FROM results") == [(1,)]


def test_a_generated_column_is_written_as_it_was_diagnosed(tmp_path):
    duckdb, path = pytest.importorskip("duckdb"), tmp_path / "cases.duckdb"
    copy = {"states": ["a", "b"], "parents": ["cause"], "table": {"a": [1, 0], "b": [0, 1]}}
    net = credo.Network({"cause": {"states": ["a", "b"], "table": [0.5, 0.5]}, "sign": copy})
    with duckdb.connect(path) as connection:
        connection.execute("CREATE TABLE cases (id INT, sign AS (IF(random() < 0.5, 'a', 'b')))")
        connection.execute("INSERT INTO cases SELECT * FROM range(200)")
    credo.diagnose(credo.database(path, "cases"), target="cause", model=net, into="done")
    with duckdb.connect(path) as connection:
        agreeing = connection.sql("SELECT id FROM done WHERE sign = diagnosis").fetchall()
    assert len(agreeing) == 200
