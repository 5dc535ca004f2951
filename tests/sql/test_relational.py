import json
import random
import sqlite3
from contextlib import closing

import oracle
import pytest
from models import (
    COPY,
    EXAMPLES,
    INCIDENTS,
    binary,
    grid,
    random_evidence,
    random_network,
    symptoms,
)
from pytest import approx

import credo

SPRINKLER = EXAMPLES / "textbook/sprinkler.yaml"


def export(database, net):
    for statement in net.to_sql_tables(database.dialect):
        database.run(statement)


def answer(database, net, variable, evidence):
    rows = database.frame(net.to_sql_query(variable, evidence, database.dialect)).to_numpy()
    return {key[0] if len(key) == 1 else tuple(key): p for *key, p in rows.tolist()}


def test_the_sprinkler_and_an_update(database):
    net = credo.load(SPRINKLER)
    export(database, net)
    assert answer(database, net, "rain", {"wet": "yes"})["yes"] == approx(83 / 195, abs=1e-15)
    assert answer(database, net, "rain", {"wet": True, "sprinkler": "on"})["yes"] == approx(9 / 37)
    if database.dialect == "spark":  # Its plain tables have no UPDATE.
        database.run("INSERT OVERWRITE rain VALUES ('yes', 0.5), ('no', 0.5)")
    else:
        database.run("UPDATE rain SET p = 0.5")
    assert answer(database, net, "rain", {"wet": "yes"})["yes"] == approx(83 / 111, abs=1e-15)


@pytest.mark.parametrize("in_logs", [False, True])
def test_random_networks_agree_with_enumeration(database, monkeypatch, in_logs):
    if in_logs:
        monkeypatch.setattr("credo.sql.joins.SMALLEST_LOG", 1)
    for seed in range(1 if database.dialect == "spark" else 6):
        definition, chance = random_network(seed), random.Random(seed)
        net, worlds = credo.Network(definition), oracle.joint(definition)
        export(database, net)
        for variable in net.variables[: 2 if database.dialect == "spark" else 5]:
            evidence = random_evidence(definition, chance)
            found = answer(database, net, variable, evidence)
            if oracle.probability(worlds, evidence):
                expected = oracle.posterior(worlds, variable, evidence)
                assert dict.fromkeys(expected, 0) | found == approx(expected, abs=1e-12)
            else:
                assert set(found.values()) == {None}
        for name in net.variables:
            database.run(f"DROP TABLE {name}")


def test_joint_queries_and_sets_of_states(database, incidents):
    export(database, incidents)
    asked, evidence = ["warehouse", "delay"], ["cause!=stale_stock", {"wrong_product": "no"}]
    expected = dict(incidents.query(asked, evidence))
    assert answer(database, incidents, asked, evidence) == approx(expected, abs=1e-12)


@pytest.mark.parametrize("database", ["duckdb", "sqlite", "postgres"], indirect=True)
def test_hundreds_of_symptoms_stay_in_range(database):
    net = credo.Network(symptoms(621))
    export(database, net)
    evidence = {f"s{k}": "tf"[k >= 311] for k in range(621)}
    assert answer(database, net, "cause", evidence)["t"] == approx(0.9, abs=1e-10)


def test_awkward_names(database):
    names = ["p", "P", "top", "xmin", "select", "a 'b\" `c\\", "product", "entries", "sqlite_x"]
    names += ["pg_class", "é" * 40 + "1", "é" * 40 + "2"]
    labels, rows = ["it's", "${x}\\"], {"it's": [0.9, 0.1], "${x}\\": [0.2, 0.8]}
    definition = {"summed_over_p": {"states": labels, "table": [0.3, 0.7]}}
    for name in names:
        definition[name] = {"states": labels, "parents": [list(definition)[-1]], "table": rows}
    net, evidence = credo.Network(definition), {names[-1]: labels[1]}
    export(database, net)
    assert answer(database, net, "P", evidence) == approx(dict(net.query("P", evidence)))


def test_an_existing_table_is_left_alone():
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE A AS SELECT 'mine' AS A, 1 AS p")
    with pytest.raises(sqlite3.OperationalError, match="already exists"):
        connection.execute(credo.Network(COPY).to_sql_tables("sqlite")[0])
    assert connection.execute("SELECT * FROM A").fetchall() == [("mine", 1)]
    connection.close()


def test_refusals():
    with pytest.raises(credo.DataError, match="a state or a set of states"):
        credo.Network(COPY).to_sql_query("A", "B=t or C=t")
    with pytest.raises(credo.TooLarge, match="The joins would make"):
        credo.Network(grid(40)).to_sql_query("39,39")
    causes = {f"c{k}": binary([0.1]) for k in range(40)}
    effect = {"states": ["t", "f"], "noisy_or": dict.fromkeys(causes, 0.5)}
    with pytest.raises(credo.TooLarge, match='table of "effect"'):
        credo.Network(causes | {"effect": effect}).to_sql_tables()


def test_the_command_prints_a_script_that_runs(command):
    duckdb = pytest.importorskip("duckdb")
    status, script, _ = command(
        "sql", SPRINKLER, "--export", "--posterior", "rain", "-e", "wet=yes"
    )
    assert status == 0
    assert dict(duckdb.connect().execute(script).fetchall())["yes"] == approx(83 / 195)


def test_the_command_scores(command, incidents, tmp_path):
    costs, output = INCIDENTS / "costs.csv", tmp_path / "scored.sql"
    given = ["sql", INCIDENTS / "incidents.yaml", "--target", "cause", "--table", "a.b"]
    given += ["--dialect", "postgres", "--utilities", costs]
    expected = incidents.to_sql("cause", "a.b", "postgres", utilities=costs)
    assert json.loads(command(*given, "--json")[1]) == {"statements": [expected]}
    status, printed, notes = command(*given, "-o", output)
    assert (status, printed) == (0, "")
    assert "add --like" in notes
    assert output.read_text("utf-8") == expected + "\n"


@pytest.mark.parametrize("like", ["shop.db", "export.csv"])
def test_the_command_goes_by_the_real_columns(command, write, tmp_path, like):
    write("export.csv", "Status,WET\nopen,yes\n")
    with closing(sqlite3.connect(tmp_path / "shop.db")) as shop:
        shop.executescript("CREATE TABLE Mornings AS SELECT 'open' AS Status, 'yes' AS WET")
        given = ["--target", "rain", "--table", "mornings", "--like", tmp_path / like]
        dialect = ["--dialect", "sqlite"] * like.endswith("csv")
        _, query, notes = command("sql", SPRINKLER, *given, *dialect)
        row = shop.execute(f"SELECT status, status_2, p_yes FROM ({query})").fetchone()
    assert row == ("open", "ok", approx(83 / 195))
    assert "has status already, so the query adds status_2" in notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give --target"),
        (["--export", "--table", "t"], "--table does not go with"),
        (["--target", "rain", "-e", "wet=yes"], "only with --posterior"),
        (["--target", "rian"], 'Did you mean "rain"'),
    ],
)
def test_the_command_refuses(command, arguments, message):
    status, output, errors = command("sql", SPRINKLER, *arguments)
    assert (status, output) == (1, "")
    assert message in errors
