import doctest
import json

import numpy as np
import pytest
from models import EXAMPLES, INCIDENTS
from pytest import approx

import credo
from credo import influence

OIL = EXAMPLES / "textbook/oil.yaml"
VARIABLES = {
    "w": {"states": ["no", "01"], "table": ["1/3", "2/3"]},
    "act": {"actions": ["None", "a b", "中"], "observes": ["w"]},
}


def test_the_docstring():
    assert doctest.testmod(influence) == (0, 3)


@pytest.mark.parametrize("name", ["saved.yaml", "saved.yml.gz"])
def test_a_round_trip_is_exact(tmp_path, name):
    table = np.array([[0.1 + 0.2, -0.0, 1e22], [1.23456789012e-7, -1 / 3, 5e-324]])
    utilities = {"yes": {"parents": ["w", "act"], "table": table}, "fee": {"table": -2.5}}
    diagram = credo.InfluenceDiagram(VARIABLES, utilities)
    diagram.save(tmp_path / name)
    loaded = credo.load(tmp_path / name)
    assert (loaded.variables, loaded.decisions) == (("w", "act"), ("act",))
    assert (loaded.utilities, loaded.parents("act")) == (("yes", "fee"), ("w",))
    assert loaded.states("act") == ("None", "a b", "中")
    for node in ("w", "yes", "fee"):
        assert loaded.parents(node) == diagram.parents(node)
        assert loaded.table(node).tobytes() == diagram.table(node).tobytes()
    assert loaded.table("yes").tobytes() == table.tobytes()


@pytest.mark.parametrize(
    "table",
    [
        {"01": {"中": 6, "a b": 5, "None": 4}, "no": [1, 2, 3]},
        {("no", "None"): 1, ("no", "a b"): 2, ("no", "中"): "6/2", "01": np.array([4, 5, 6])},
        lambda w, act: 3 * (w == "01") + 1 + ["None", "a b", "中"].index(act),
    ],
)
def test_ways_to_write_a_utility(table):
    diagram = credo.InfluenceDiagram(VARIABLES, {"u": {"parents": ["w", "act"], "table": table}})
    assert diagram.table("u").tolist() == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("observes: [test, result]", "parents: [result]", r'line 19: .*"parents" is not a key'),
        ("[test, result]", "[test, reslt]", r'line 19: .*Did you mean "result"'),
        ("[test, result]", "[test, profit]", r'line 19: .*"profit" is not a variable'),
        ("test:\n", "test:\n    observes: [result]\n", r"line \d+: The arcs form a cycle"),
        ("actions: [yes, no]\n    obs", "states: [yes, no]\n    obs", r'line 19: .*"drill"'),
        (
            "actions: [yes, no]\n  res",
            "action: [yes, no]\n  res",
            r'line 8: .*Did you mean "actions"',
        ),
        ("{yes: -10, no: 0}", "{yes: -10}", r'line 23: .*"test_fee" for test=no is missing'),
        ("{yes: -10, no: 0}", "{yes: -inf, no: 0}", r"line 23: .*a large negative"),
        ("{yes: -10, no: 0}", "{yes: nan, no: 0}", r"line 23: .*Each number must be"),
        ("{yes: -10, no: 0}", "{yes: ten, no: 0}", r'line 23: .*"ten", which is not a number'),
        ("{yes: -10, no: 0}", "{yes: [-10], no: 0}", r"line 23: .*one level for each"),
        ("{yes: -10, no: 0}", "uniform", r"line 23: .*one level for each"),
        ("test_fee:", "test:", r'line 23: "test" names both'),
        ("utilities:", "utility:", r'Did you mean "utilities"'),
        ("kind: influence diagram", "kind: diagram", r"Kinds: .*influence diagram"),
        ("kind: influence diagram", "kind: network", r"kind: influence diagram"),
    ],
)
def test_a_fault_is_named_with_its_place(write, old, new, message):
    assert old in OIL.read_text()
    with pytest.raises(credo.ModelError, match=f"(?s)oil.yaml.*{message}"):
        credo.load(write("oil.yaml", OIL.read_text().replace(old, new)))


def test_bif_refuses_a_diagram(tmp_path):
    with pytest.raises(credo.ModelError, match="BIF cannot hold an influence diagram"):
        credo.load(OIL).save(tmp_path / "oil.bif")


def test_solve_prints_the_policies(command):
    status, output, _ = command("solve", OIL)
    assert status == 0
    assert output == f"{credo.load(OIL).solve()}\n"
    assert "diffuse  -> no" in output


def test_solve_as_json(command):
    answer = json.loads(command("solve", OIL, "--json")[1])
    assert answer["expected_utility"] == approx(22.5)
    assert (answer["remember"], answer["is_optimal"]) == (True, True)
    assert answer["policy"]["drill"]["rules"][2] == {
        "situation": {"result": "diffuse"},
        "action": "no",
        "probability": approx(0.41),
    }
    options = "--pessimistic", "--no-remember", "-e", "test=yes", "--json"
    answer = json.loads(command("solve", OIL, *options)[1])
    assert (answer["worst_case"], answer["remember"]) == (-10, False)


@pytest.mark.parametrize(
    "arguments",
    [
        ["query", OIL],
        ["query", INCIDENTS / "incidents.yaml", "--merge", OIL],
        *(
            [name, INCIDENTS / "incidents.csv", "--target", "oil", "--model", OIL]
            for name in ("diagnose", "evaluate")
        ),
        ["learn", INCIDENTS / "incidents.csv", "--model", OIL],
    ],
)
def test_commands_for_networks_refuse_a_diagram(command, arguments):
    status, output, error = command(*arguments)
    assert (status, output) == (1, "")
    assert "oil.yaml: This is an influence diagram" in error
    assert "credo solve" in error


def test_evaluate_refuses_a_diagram():
    with pytest.raises(credo.DataError, match="must be a network"):
        credo.evaluate(INCIDENTS / "incidents.csv", target="oil", model=credo.load(OIL))


def test_solve_refuses_a_network(command):
    status, _, error = command("solve", INCIDENTS / "incidents.yaml")
    assert status == 1
    assert "This is a Bayesian network, and an influence diagram is needed" in error
