import json

import numpy as np
import pytest
from hybrids import random_network
from models import EXAMPLES
from pytest import approx

import credo
from credo.gaussian import face
from credo.model.hybrid import HybridModel, Normal

PATH = EXAMPLES / "continuous/pump.yaml"
PUMP = credo.load(PATH)
TAKEN = {*vars(face.Continuous), *face._INHERITED}


def test_numbers_survive_a_round_trip(tmp_path):
    for net in (PUMP, random_network(3), random_network(4, discrete=0)):
        net.save(tmp_path / "net.yaml")
        again = credo.load(tmp_path / "net.yaml")
        assert again.variables == net.variables
        assert [*map(again.normal, net.continuous)] == [*map(net.normal, net.continuous)]


def test_the_plain_constructor():
    x = Normal("x", (), (), np.array(1.0), np.zeros(0), np.array(4.0))
    y = Normal("y", (), (0,), np.array(0.0), np.array([3.0]), np.array(1.0))
    assert credo.Network._of(HybridModel(None, [x, y])).query("y").variance == 37
    with pytest.raises(credo.ModelError, match="negative variance"):
        HybridModel(None, [x._replace(variances=np.array(-1.0))])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sd: 5}\n  flow", "sd: -5}\n  flow", "line 14: .*ambient.*negative"),
        ("mean: 20, sd: 5", "mean: 20, sd: 5, variance: 25", "either"),
        ("mean: 20, sd: 5", "mean: 20, sdd: 5", 'Did you mean "sd"'),
        ("mean: 20,", "mean: nan,", "not a finite number"),
        ("mean: 20,", "mean: warm,", "not a number"),
        ("        bearing: {mean: 47, sd: 5}\n", "", "running=yes, fault=bearing is missing"),
        ("bearing: {mean: 47", "baring: {mean: 47", 'Did you mean "bearing"'),
        ("ambient: 1, flow: 0.4", "ambient: 1", "each continuous parent"),
        ("none: {intercept", "none: {mean", "intercept"),
        ("    parents: [fault]\n", "    parents: [flow]\n", '"noisy" is discrete .* "flow" is'),
        ("table: [0.8, 0.2]", "formula: noisy and flow=3", '"running" is discrete'),
        ("table: [0.8, 0.2]", "noisy_or: {flow: 0.5}", '"running" is discrete'),
        ("  ambient:\n", "  ambient:\n    states: [a]\n", 'no "states"'),
        (
            "normal: {mean: 20,",
            "parents: temperature\n    normal: {intercept: 0, slopes: {temperature: 1},",
            "cycle",
        ),
    ],
)
def test_faults_are_named(write, old, new, message):
    text = PATH.read_text()
    assert old in text
    with pytest.raises(credo.ModelError, match=message):
        credo.load(write("pump.yaml", text.replace(old, new)))


@pytest.mark.parametrize("name", sorted({n for n in dir(credo.Network) if n[0] != "_"} - TAKEN))
def test_every_other_method_refuses_by_name(name):
    with pytest.raises(credo.ModelError, match=f"^{name} does not take .* ambient, flow"):
        getattr(PUMP, name)("fault")


def test_a_method_added_later_refuses_too():
    later = type("Later", (credo.Network,), {"guess": lambda self: len(self.variables)})
    kind = type("Network", (face.Continuous, later), {})
    with pytest.raises(credo.ModelError, match=r"^guess does not take"):
        kind.guess(PUMP)


def test_other_refusals(incidents, tmp_path):
    for what, call in {
        "merge": lambda: incidents.merge(PUMP),
        "evaluate": lambda: credo.evaluate(PUMP.sample(9), target="fault", model=PUMP),
        "BIF": lambda: PUMP.save(tmp_path / "pump.bif"),
        "exact=True": lambda: PUMP.query("fault", exact=True),
        "method='gibbs'": lambda: PUMP.marginals(method="gibbs"),
        "joint query": lambda: PUMP.query(["flow", "fault"]),
        "predict_proba": lambda: PUMP.predict_proba(PUMP.sample(9), "flow"),
        "states": lambda: PUMP.states("flow"),
    }.items():
        with pytest.raises(credo.Error, match=f"{what}.* continuous"):
            call()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("line", "what"),
    [
        ("explain MODEL --target fault", "explain"),
        ("decide MODEL --target fault", "decide"),
        ("sql MODEL --target fault", "sql"),
        ("query MODEL --most-probable", "most_probable"),
        ("query MODEL --plan", "plan"),
        ("diagnose --interactive --model MODEL", "diagnose"),
    ],
)
def test_commands_refuse_by_name(command, line, what):
    status, output, error = command(*(PATH if word == "MODEL" else word for word in line.split()))
    assert (status, output) == (1, "")
    assert f"{what} does not take a network with continuous variables" in error


def test_credo_query(command):
    arguments = ["query", PATH, "flow", "fault", "-e", "temperature=55", "--do", "ambient=-2.5"]
    found = json.loads(command(*arguments, "--quantile", 0.9, "--above", 45, "--json")[1])
    flow = PUMP.query("flow", {"temperature": 55}, do={"ambient": -2.5})
    assert found["flow"]["mean"] == flow.mean
    assert found["flow"]["quantiles"] == {"0.9": flow.quantile(0.9)}
    assert found["flow"]["probability"] == flow.probability(45)
    assert sum(found["fault"].values()) == approx(1)
    assert "97.5%" in command(*arguments)[1]
    assert "continuous" in command("query", PATH, "fault", "--above", 0)[2]


def test_a_bound_is_shown_as_included(command):
    assert "P(0 or more)" in command("query", PATH, "flow", "--above", 0)[1]
    assert "P(0 or less)  0.2000" in command("query", PATH, "flow", "--below", 0)[1]


@pytest.mark.parametrize(("text", "fault"), [("1,055", "not clearly one"), ("1e200", "beyond")])
def test_a_finding_that_is_refused_is_told_why(text, fault):
    with pytest.raises(credo.DataError, match=f'"{text}" is {fault}'):
        PUMP.query("fault", {"temperature": text})
