import itertools
import random

import numpy as np
import oracle
import pandas as pd
import pyarrow as pa
import pytest
from models import AB, COPY, INCIDENTS, binary, grid, random_network, symptoms
from pytest import approx

import credo
from credo.sql.dialects import DIALECTS


def assert_as_in_python(database, net, target, columns):
    table = database.load(columns)
    expected = net.predict_proba(table, target).to_pandas()
    scored = database.scored(net, target, columns=table.column_names)
    assert list(scored.columns) == [*table.column_names, "diagnosis", *expected.columns]
    assert list(scored.status) == list(expected.status)
    shares = list(expected.columns[:-1])
    np.testing.assert_allclose(scored[shares].astype(float), expected[shares], rtol=0, atol=1e-9)
    return scored


def random_cases(net, count, seed=1):
    """Half are drawn from the network, and half at random, so that some are impossible."""
    chance, drawn = random.Random(seed), net.sample(count // 2, seed=seed)
    return {
        name: [
            None if chance.random() < 0.4 else state
            for state in [*drawn[name], *chance.choices(net.states(name), k=count // 2)]
        ]
        for name in net.variables
    }


def test_random_networks_agree_with_enumeration(database):
    for seed in range(2 if database.dialect == "spark" else 8):
        definition = random_network(seed)
        net, target, worlds = credo.Network(definition), f"v{seed % 7}", oracle.joint(definition)
        cases = random_cases(net, 16, seed)
        for row in assert_as_in_python(database, net, target, cases).to_dict("records"):
            seen = {name: row[name] for name in cases if pd.notna(row[name]) and name != target}
            if oracle.probability(worlds, seen):
                exact = oracle.posterior(worlds, target, seen)
                assert {state: row[f"p_{state}"] for state in exact} == approx(exact, abs=1e-12)
                assert row["diagnosis"] == max(net.states(target), key=exact.get)
            else:
                assert (row["status"], pd.isna(row["diagnosis"])) == ("impossible evidence", True)


def test_random_networks_in_logs(database, monkeypatch):
    monkeypatch.setattr("credo.sql.arithmetic.SMALLEST_LOG", -3)
    for seed in range(1 if database.dialect == "spark" else 5):
        net = credo.Network(random_network(seed, 10))
        cases = random_cases(net, 30)
        for k, cells in enumerate(cases.values()):
            cells[k] = "no state"
        assert_as_in_python(database, net, f"v{seed}", cases)


@pytest.mark.parametrize(
    ("name", "target"), [("alarm", "LVFAILURE"), ("child", "Disease"), ("hepar2", "Cirrhosis")]
)
def test_public_networks(database, corpus, name, target):
    net = credo.load(corpus / f"networks/{name}.bif.gz")
    scored = assert_as_in_python(database, net, target, random_cases(net, 200))
    if name != "alarm":
        return
    # An optimiser must not copy this filter down through the layers.
    query = net.to_sql(target, dialect=database.dialect)
    state = net.states(target)[0]
    chosen = database.frame(f"SELECT id FROM ({query}) AS s WHERE diagnosis = '{state}'")
    assert len(chosen) == (scored.diagnosis == state).sum() > 0


def test_hundreds_of_symptoms_stay_in_range(database):
    answers = [["t"] * 309 + ["f"] * 308 + [None] * 4, ["t"] * 311 + ["f"] * 310, ["t"] * 621]
    database.load({f"s{k}": column for k, column in enumerate(zip(*answers, strict=True))})
    scored = database.scored(credo.Network(symptoms(621)), "cause")
    assert list(scored.p_t) == approx([0.9, 0.9, 1], abs=1e-10)


def test_tiny_probabilities_are_not_impossible(database):
    rare = {f"s{k}": binary([1e-200, 3e-200], "A") for k in range(3)}
    net = credo.Network(COPY | rare | {"D": binary([0.9, 0.2], "B")})
    database.load({name: ["t", "t"] for name in rare} | {"B": [None, "f"], "A": [None, "t"]})
    scored = database.scored(net, "D", columns=["id", *rare, "A", "B"])
    assert scored.p_t[0] == approx((0.9 + 27 * 0.2) / 28)
    assert list(scored.status) == ["ok", "impossible evidence"]


def test_compact_rules_and_markov_networks(database):
    causes = {f"c{k}": binary([0.1]) for k in range(40)}
    effect = {"states": ["t", "f"], "noisy_or": dict.fromkeys(causes, 0.5)}
    net = credo.Network(causes | {"effect": effect})
    database.load({name: [None] for name in causes} | {"effect": ["t"]})
    assert database.scored(net, "c0").p_t[0] == approx(0.10698508646840613, abs=1e-12)

    factor = {"variables": ["a", "b"], "table": {"up": [3e200, 1e200], "down": [1e200, 3e200]}}
    net = credo.MarkovNetwork(dict.fromkeys("ab", ("up", "down")), [factor] * 2)
    database.load({"b": ["up", None]})
    assert list(database.scored(net, "a").p_up) == approx([0.9, 0.5])


def test_the_target_is_never_read_and_a_view_follows_the_table(database):
    database.load({"A": ["f", "nonsense"], "B": ["t", None]})
    query = credo.Network(AB).to_sql("A", table="cases", dialect=database.dialect)
    database.run(f"CREATE TEMPORARY VIEW scored AS {query}")
    assert list(database.frame("SELECT p_t FROM scored ORDER BY id").p_t) == approx([3 / 7, 0.2])
    assert database.frame("SELECT * FROM scored WHERE id > 5").empty


def test_a_lone_variable_and_many_states(database):
    states = [f"s{k}" for k in range(150)]
    net = credo.Network({"x": {"states": states, "table": [k / 11_175 for k in range(150)]}})
    database.load({"note": ["a"]})
    (row,) = database.scored(net, "x").to_dict("records")
    assert (row["diagnosis"], row["p_s3"], row["status"]) == ("s149", approx(3 / 11_175), "ok")


def test_names_and_labels_stay_text(database):
    labels = ["it's", 'say "x"', "back\\", "a\\'b", "${spark.master}", "{{ x }}", "--;%s", "é\n`中"]
    names = ["select", 'a "b" `c`', "back\\slash", "it's", "credo_row", "code3", "x.y"]
    rows = {state: list(np.roll([0.3] + [0.1] * 7, k)) for k, state in enumerate(["o'x", "d\\"])}
    finding = {"states": labels, "parents": ["order"], "table": rows}
    prior = {"states": list(rows), "table": [0.5, 0.5]}
    net = credo.Network({"order": prior} | dict.fromkeys(names, finding))
    table = database.load(dict.fromkeys(names, labels), "from where")
    if database.dialect == "postgres":
        database.run("SET standard_conforming_strings = off")
    scored = database.scored(net, "order", table="from where")
    assert list(scored["p_o'x"]) == approx(net.predict_proba(table, "order")["p_o'x"].to_pylist())
    assert list(scored.diagnosis[:2]) == list(rows)
    assert list(scored["credo_row"]) == labels
    assert "{{" not in net.to_sql("order", dialect=database.dialect)


def test_added_columns_shadow_nothing(database):
    long = "é" * 40
    states = [long + "1", long + "2", "a", "A"]
    net = credo.Network({"x": {"states": states, "table": [0.1, 0.2, 0.3, 0.4]}, "B": binary([1])})
    table = database.load({"STATUS": ["mine"], "P_a": [7], "b": ["t"], "diagnosis": ["mine"]})
    with pytest.warns(credo.Notice, match="so the query adds diagnosis_2"):
        scored = database.scored(net, "x", columns=table.column_names)
    assert len({name.lower() for name in scored.columns}) == 11
    assert list(scored.iloc[0]) == approx(
        [0, "mine", 7, "t", "mine", "A", 0.1, 0.2, 0.3, 0.4, "ok"]
    )
    assert list(scored.columns[-3:]) == ["p_a_2", "p_A_3", "status_2"]


def test_a_missing_column_is_an_error_and_not_a_text(database):
    database.load({"other": ["t"]})
    with pytest.raises(Exception, match=r"B|b"):
        database.scored(credo.Network(AB), "A")


def test_tables_with_a_schema_or_the_name_of_a_step(database):
    net = credo.Network(AB)
    for name, written in [("credo_0", "credo_0"), ('a.b"', '"a.b"""')]:
        if database.dialect != "spark" or "." not in name:
            database.load({"B": ["t"]}, name)
            assert database.scored(net, "A", table=written).p_t[0] == approx(3 / 7)
    database.run("CREATE TABLE kept AS SELECT * FROM credo_0")
    schema = "scratch" if database.dialect in ("postgres", "spark") else "main"
    assert database.scored(net, "A", table=f"{schema}.kept").p_t[0] == approx(3 / 7)


def test_a_dbt_reference_is_left_for_dbt():
    net = credo.Network(AB)
    assert "FROM {{ ref('cases') }} AS" in net.to_sql("A", table="{{ ref('cases') }}")
    assert 'FROM "{{ x }}; --" AS' in net.to_sql("A", table="{{ x }}; --")
    with pytest.raises(credo.DataError, match="dbt would run"):
        credo.Network({"{{ x }}": binary([0.5])} | AB).to_sql("A", table="{{ ref('cases') }}")


@pytest.mark.parametrize(
    "stakes",
    [
        {"utilities": INCIDENTS / "costs.csv"},
        {"costs": INCIDENTS / "order_costs.csv", "hand_over": 12},
    ],
    ids=["plain", "by warehouse and value"],
)
def test_actions_are_those_of_decide(database, incidents, stakes):
    cases = random_cases(incidents, 30)
    del cases["cause"]
    values = [*itertools.islice(itertools.cycle(["20", "$55.50", "1,400.0"]), 28), None, "lots"]
    database.load(cases | {"order_value": values})
    for row in database.scored(incidents, "cause", **stakes).to_dict("records"):
        seen = {name: row[name] for name in cases if pd.notna(row[name])}
        if "costs" in stakes:
            seen["order_value"] = row["order_value"]
        if row["status"] != "ok" or ("costs" in stakes and row["id"] >= 28):
            assert pd.isna(row["action"])
            assert pd.isna(row["expected_utility"])
        else:
            decision = incidents.decide(evidence=seen, target=None, **stakes)
            assert row["action"] == decision.action
            assert row["expected_utility"] == approx(decision.expected_utility, abs=1e-9)


def test_of_actions_that_tie_the_first_is_chosen(database):
    database.load({"B": [None]})
    utilities = {"bet": {"t": 0.4, "f": -0.1}, "pass": 0, "lose": {"t": -1e90, "f": 0}}
    for order in (utilities, dict(reversed(utilities.items()))):
        first = next(action for action in order if action != "lose")
        assert database.scored(credo.Network(AB), "A", utilities=order).action[0] == first


def chain(length, rare=0.2):
    links = {f"x{k}": binary([0.9, rare], f"x{k - 1}") for k in range(1, length)}
    return credo.Network({"x0": binary([0.5])} | links)


def test_a_deep_plan_in_logs(database):
    net = chain(31, rare=1e-30)
    assert_as_in_python(database, net, "x0", random_cases(net, 6))


def tangle(seed, length, causes=3):
    """A cause, and findings that each say little of it and depend on a recent finding too."""
    chance, variables = np.random.default_rng(seed), {}
    variables["cause"] = {"states": [*"abc"[:causes]], "table": [1 / causes] * causes}
    for k in range(length):
        parents = ["cause", f"x{chance.integers(max(0, k - 3), k)}"] if k else ["cause"]
        shared = chance.choice([1e-3, 0.3, 0.6], [2] * (len(parents) - 1))
        rare = np.multiply.outer(chance.uniform(0.9, 1.1, causes), shared)
        table = np.stack([rare, 1 - rare], axis=-1)
        variables[f"x{k}"] = {"states": ["t", "f"], "parents": parents, "table": table}
    return credo.Network(variables)


def test_hundreds_of_findings_that_depend_on_each_other(database):
    length = 90 if database.dialect == "spark" else 250
    net = tangle(0, length)
    cases = {name: [*cells, "t", None] for name, cells in random_cases(net, 6).items()}
    cases["x70"][0] = "perhaps"
    scored = assert_as_in_python(database, net, "cause", cases)
    assert 1e-4 < scored.p_a[1:].min() < scored.p_a[1:].max() < 1 - 1e-4


@pytest.mark.parametrize("database", ["duckdb", "sqlite", "postgres"], indirect=True)
@pytest.mark.parametrize(("length", "rare"), [(250, 0.2), (70, 1e-30), (250, 0)])
def test_a_long_chain(database, length, rare):
    net = chain(length, rare)
    cases = {name: [*cells, None] for name, cells in random_cases(net, 6).items()}
    cases["x1"] = [None] * 7
    assert_as_in_python(database, net, "x0", cases)


@pytest.mark.parametrize("database", ["duckdb", "sqlite", "postgres"], indirect=True)
def test_random_networks_in_pieces_and_rescaled(database, monkeypatch):
    most_layers = DIALECTS[database.dialect].most_layers
    monkeypatch.setattr("credo.sql.planning._SHALLOW", 0)
    monkeypatch.setattr("credo.sql.planning._OTHER_LAYERS", most_layers - 8)
    monkeypatch.setattr("credo.sql.posterior._FEW_FINDINGS", 0)
    monkeypatch.setattr("credo.sql.posterior._FEW_TERMS", 0)
    monkeypatch.setattr("credo.sql.rescaling.SMALLEST_LOG", -70)
    for seed in range(4):
        monkeypatch.setattr("credo.sql.arithmetic.SMALLEST_LOG", -70 if seed % 2 else -650)
        for net in (tangle(seed, 25), credo.Network(random_network(seed, 16))):
            target = net.variables[seed // 2 * 3]
            assert_as_in_python(database, net, target, random_cases(net, 12, seed))


@pytest.mark.parametrize("database", ["sqlite", "postgres"], indirect=True)
def test_findings_beyond_the_markov_blanket_can_still_be_impossible(database):
    links = {f"x{k}": binary([0.9, 0.2 * (k != 50)], f"x{k - 1}") for k in range(1, 56)}
    net = credo.Network({"x0": binary([0.5])} | links)
    cases = {name: [None] * 4 for name in links}
    cases |= {"x1": ["t", "t", None, None], "x49": ["f"] * 4, "x50": ["t", None] * 2}
    scored = assert_as_in_python(database, net, "x0", cases)
    assert list(scored.status) == ["impossible evidence", "ok"] * 2


@pytest.mark.parametrize(
    ("build", "target", "dialect", "reason"),
    [
        (lambda: credo.Network(grid(40)), "39,39", "duckdb", "multiplications a row"),
        (lambda: credo.Network(symptoms(1700)), "cause", "postgres", "PostgreSQL is 1,664"),
        (lambda: chain(1000, 1e-90), "x0", "spark", "each on top of the last"),
    ],
)
def test_a_plan_too_large_is_refused_with_the_reason(build, target, dialect, reason):
    with pytest.raises(credo.TooLarge, match=reason):
        build().to_sql(target, dialect=dialect)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dialect": "postgress"}, 'Did you mean "postgres"'),
        ({"table": ""}, "A table is named"),
        ({"table": "a..b"}, "A table is named"),
        ({"table": pa.table({"B": ["t"]})}, "A table is named"),
        ({"table": "${x}", "dialect": "spark"}, "cannot quote"),
        ({"columns": "B"}, "as a list"),
        ({"columns": ["id"]}, "no column is a variable"),
        ({"hand_over": 3}, "either utilities"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(credo.DataError, match=message):
        credo.Network(AB).to_sql("A", **options)


def test_variables_that_an_engine_would_confuse_are_refused():
    net = credo.Network(AB | {"a": binary([0.5, 0.1], "A")})
    with pytest.raises(credo.DataError, match="two variables from the column"):
        net.to_sql("A")
    assert '."a"' in net.to_sql("A", dialect="postgres")


@pytest.mark.parametrize(
    ("database", "ours"), [("duckdb", "status_1"), ("sqlite", "status:1")], indirect=["database"]
)
def test_no_name_comes_twice_where_the_columns_are_not_given(database, ours):
    database.load({"B": ["t"], "status": ["open"]})
    scored = database.scored(credo.Network(AB), "A")
    assert list(scored.columns) == ["id", "B", "status", "diagnosis", "p_t", "p_f", ours]
    assert scored.loc[0, ["status", "p_t", ours]].tolist() == ["open", approx(3 / 7), "ok"]
