import csv
import io
import json
import sqlite3
from contextlib import closing

import pytest
from models import EXAMPLES, INCIDENTS
from pytest import approx

PENDULUM = EXAMPLES / "fuzzy/pendulum.yaml"
FORCE = approx(-276 / 145)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_one_input(command):
    assert command("fuzzy", PENDULUM, "-e", "angle=1", "Rate=-4,0")[1] == "force = -1.903448276\n"
    assert json.loads(command("fuzzy", PENDULUM, "angle=1", "rate=-4", "--json")[1]) == {
        "force": FORCE
    }
    assert "Rules that fired" in command("fuzzy", PENDULUM, "angle=1", "rate=-4", "--trace")[1]
    assert "Note: angle is outside" in command("fuzzy", PENDULUM, "angle=9", "rate=0")[2]


def test_a_description(command):
    assert "9 rules" in command("fuzzy", PENDULUM)[1]
    assert json.loads(command("fuzzy", PENDULUM, "--json")[1])["gaps"] == []


def test_a_table_keeps_its_cells_and_marks_its_rows(command, write):
    table = write("a.csv", "id;Rate;angle;force\n01;-4,00;1;x\n02;;1;y\n03;=fast;1;z\n04;-4;7;w\n")
    status, output, summary = command("fuzzy", PENDULUM, table)
    first, *others = rows(output)
    assert (status, first["id"], first["Rate"], first["force"]) == (0, "01", "-4,00", "x")
    assert float(first["force_2"]) == FORCE
    assert [(row["status"], bool(row["force_2"])) for row in others] == [
        ("rate is blank", False),
        ('rate is not a number: "=fast"', False),
        ("angle out of range, clamped", True),
    ]
    assert "Read 4 rows" in summary


def test_rows_of_bare_separators_are_skipped(command, write):
    table = write("a.csv", "id;angle;rate\n1;1;-4\n;;\n2;;\n;;\n")
    _, output, summary = command("fuzzy", PENDULUM, table)
    assert [row["status"] for row in rows(output)] == ["ok", "angle is blank"]
    assert "skipping 2 empty rows" in summary


def test_a_table_of_a_database(command, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "a.sqlite")) as database:
        database.executescript("create table a as select 1 angle, -4 rate; create table b (x)")
    for choice in (("--table", "a"), ("--query", "select * from a")):
        assert float(rows(command("fuzzy", PENDULUM, path, *choice)[1])[0]["force"]) == FORCE


def test_a_doubtful_number_is_settled_by_its_neighbours_or_marked(command, write):
    settled = write("a.csv", 'angle,rate\n"1,000","-4,0"\n')
    assert float(rows(command("fuzzy", PENDULUM, settled)[1])[0]["force"]) == FORCE
    doubtful = write("b.csv", 'angle,rate\n"1,000",-4\n')
    assert "not a number" in rows(command("fuzzy", PENDULUM, doubtful)[1])[0]["status"]


def test_writing_a_file(command, write, tmp_path):
    table, output = write("a.csv", "angle,rate\n1,-4\n"), tmp_path / "b.json"
    facts = json.loads(command("fuzzy", PENDULUM, table, "-o", output, "--json")[1])
    assert (facts["statuses"], facts["output"]) == ({"ok": 1}, str(output))
    assert json.loads(output.read_text())[0]["force"] == FORCE
    assert "also an input" in command("fuzzy", PENDULUM, table, "-o", table)[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fuzzy", PENDULUM, "angle=1"], '"rate" has no value'),
        (["fuzzy", PENDULUM, "angle=1", "angle=2"], "given twice"),
        (["fuzzy", PENDULUM, "-e", "angle"], "Write an input as"),
        (["fuzzy", PENDULUM, INCIDENTS / "incidents.csv"], '"angle" is not a column'),
        (["fuzzy", INCIDENTS / "incidents.yaml"], "a fuzzy system is needed"),
        (["query", PENDULUM], "Try: credo fuzzy"),
        (["solve", PENDULUM], "Try: credo fuzzy"),
        (["diagnose", INCIDENTS / "incidents.csv", "--target=cause", "--model", PENDULUM], "fuzzy"),
    ],
)
def test_faults(command, arguments, message):
    status, output, error = command(*arguments)
    assert (status, output) == (1, "")
    assert message in error
