"""Figures printed in textbooks and course notes."""

import math
import runpy
from fractions import Fraction

import pandas as pd
import pytest
from models import EXAMPLES, INCIDENTS
from pytest import approx

import credo

YES, NO = "yes", "no"
DELIVERED_DAMAGED_LATE = dict(damaged_package=YES, delay=YES, wrong_product=NO, not_delivered=NO)


@pytest.mark.parametrize(
    ("evidence", "variable", "expected"),
    [
        ({}, "cause", {"picking_error": 0.310, "transport_damage": 0.260}),
        ({"delay": YES}, "cause", {"stale_stock": 0.375}),
        ({"delay": YES, "warehouse": "getafe"}, "cause", {"stale_stock": 0.567}),
        ({"delay": YES, "warehouse": "getafe"}, "not_delivered", {YES: 0.397}),
        (DELIVERED_DAMAGED_LATE, "cause", {"transport_damage": 0.864}),
        ({"wrong_product": YES}, "cause", [0.789, 0.019, 0.005, 0.065, 0.122]),
        ({"wrong_product": YES}, "warehouse", {"zaragoza": 0.646}),
        (
            {"wrong_product": YES, "damaged_package": YES},
            "cause",
            [0.694, 0.133, 0.001, 0.012, 0.161],
        ),
        (
            {"not_delivered": YES, "warehouse": "zaragoza"},
            "cause",
            [0.072, 0.123, 0.525, 0.132, 0.148],
        ),
        (
            {"not_delivered": YES, "warehouse": "getafe"},
            "cause",
            [0.042, 0.067, 0.344, 0.445, 0.101],
        ),
    ],
)
def test_incident_posteriors(incidents, evidence, variable, expected):
    if isinstance(expected, list):
        expected = dict(zip(incidents.states(variable), expected, strict=True))
    row = incidents.predict_proba(pd.DataFrame([{"delay": None} | evidence]), variable).iloc[0]
    for state, p in expected.items():
        assert incidents.query(variable, evidence)[state] == approx(p, abs=5e-4)
        assert incidents.marginals(evidence)[variable][state] == approx(p, abs=5e-4)
        assert row[f"p_{state}"] == approx(p, abs=5e-4)


@pytest.mark.parametrize(
    ("evidence", "action", "investigating"),
    [
        ({}, "investigate", -45.05),
        ({"delay": YES}, "investigate", -54.54),
        ({"delay": YES, "warehouse": "getafe"}, "refund", -66.98),
        ({"not_delivered": YES, "warehouse": "zaragoza"}, "investigate", -39.02),
        ({"not_delivered": YES, "warehouse": "getafe"}, "investigate", -59.23),
    ],
)
def test_incident_decisions(incidents, evidence, action, investigating):
    decision = incidents.decide(INCIDENTS / "costs.csv", evidence)
    assert decision.action == action
    assert decision.expected_utility == approx(max(investigating, -60), abs=5e-3)
    assert decision.expected_utilities["investigate"] == approx(investigating, abs=5e-3)


def test_naive_bayes():
    net = credo.load(INCIDENTS / "naive_bayes.yaml")
    assert net.query("cause", {"damaged_package": YES})["transport_damage"] == approx(50 / 63)
    assert net.query("cause", {"damaged_package": NO})["picking_error"] == approx(270 / 748)
    late = {"delay": YES, "wrong_product": NO}
    damaged = net.query("cause", late | {"damaged_package": YES})
    assert damaged["transport_damage"] == approx(0.816, abs=5e-4)
    whole = net.query("cause", late | {"damaged_package": NO})
    assert (whole["stale_stock"], whole["wrong_address"]) == approx((0.511, 0.281), abs=5e-4)


def test_robot():
    net = credo.load(EXAMPLES / "textbook/robot.yaml")
    well = {"gauge": YES, "battery": YES, "liftable": YES}
    assert math.exp(net.log_probability(well | {"moves": YES})) == approx(0.568575)
    assert math.exp(net.log_probability(well | {"moves": NO})) == approx(0.063175)
    assert net.query("moves", {"liftable": YES})[YES] == approx(0.855)
    assert net.query("liftable", {"moves": NO})[NO] == approx(0.737895, abs=1e-6)
    assert net.query("liftable", {"moves": NO, "battery": NO})[NO] == approx(0.3)


def test_sprinkler():
    net = credo.load(EXAMPLES / "textbook/sprinkler.yaml")
    assert net.query("rain", {"wet": YES})[YES] == approx(83 / 195)
    assert net.query("rain", {"wet": YES, "sprinkler": "on"})[YES] == approx(9 / 37)


def test_the_shipped_table_is_what_its_script_writes():
    table = runpy.run_path(INCIDENTS / "make_table.py")["make_table"]()
    assert (
        table.to_csv(index=False).splitlines()
        == (INCIDENTS / "incidents.csv").read_text().splitlines()
    )
    assert table["cause"].isna().mean() == 0.5


def test_exact_figures(incidents):
    naive = credo.load(INCIDENTS / "naive_bayes.yaml")
    sprinkler = credo.load(EXAMPLES / "textbook/sprinkler.yaml")
    for method in ("elimination", "enumeration"):
        how = {"exact": True, "method": method}
        damaged = naive.query("cause", {"damaged_package": YES}, **how)
        assert damaged["transport_damage"] == Fraction(50, 63)
        assert sprinkler.query("rain", "wet=yes", **how)[YES] == Fraction(83, 195)
        assert sprinkler.probability("rain", "wet and sprinkler=on", **how) == Fraction(9, 37)
    specificity = naive.probability("not damaged_package", "cause!=transport_damage", exact=True)
    assert specificity == Fraction(698, 750)
    assert incidents.parameter_count() == (29, 159)


def test_the_sprinklers_working():
    working = credo.load(EXAMPLES / "textbook/sprinkler.yaml").working("rain", {"wet": YES})
    assert "Each term is P(rain) * P(sprinkler) * P(wet | rain, sprinkler)" in working
    assert "  sprinkler=on: 0.2 * 0.3 * 0.9 = 0.054\n" in working
    assert "total = 0.166 + 0.224 = 0.39" in working
    assert "P(rain=yes | wet=yes) = 0.166 / 0.39 = 0.425641" in working


def test_merging_two_classifiers():
    rain, sprinkler = (
        credo.load(EXAMPLES / f"textbook/{n}_classifier.yaml") for n in ("rain", "sprinkler")
    )
    with pytest.raises(credo.ModelError, match='"wet" given rain, sprinkler'):
        rain.merge(sprinkler)
    whole = credo.load(EXAMPLES / "textbook/sprinkler.yaml")
    for merged in (
        rain.merge(sprinkler, tables={"wet": whole.table("wet")}),
        rain.merge(sprinkler, whole),
    ):
        assert set(merged.variables) == {"rain", "wet", "thunder", "sprinkler", "hose"}
        assert merged.probability("rain", "wet=yes", exact=True) == Fraction(83, 195)
        assert merged.probability("rain", "wet and hose") < 83 / 195


def test_a_joint_table():
    joint = credo.load(EXAMPLES / "textbook/traffic.csv")
    assert joint.probability("traffic", exact=True) == Fraction(2, 5)
    assert joint.probability("traffic or construction") == approx(0.6)
    assert joint.probability("traffic", "construction=yes") == approx(0.6)
    assert joint.probability("construction implies traffic") == approx(0.8)
    assert not joint.independent("traffic", "construction")


def test_a_rare_disease():
    test = credo.diagnostic_test(prevalence="1/10000", sensitivity=1, specificity="99%", exact=True)
    assert test.positive_predictive_value == Fraction(100, 10099)
    assert "Of 1,000,000 cases, 100 have the condition, and 100 of them test positive" in str(test)
    assert "100 of the 10,099 positives" in str(test)
    damage = credo.diagnostic_test(prevalence=0.25, sensitivity=0.8, specificity=Fraction(698, 750))
    assert damage.positive_predictive_value == approx(0.794, abs=5e-4)


@pytest.mark.parametrize(
    ("model", "first", "second", "given", "expected"),
    [
        ("dentist", "toothache", "catch", [], False),
        ("dentist", "toothache", "catch", ["cavity"], True),
        ("rash", "virus", "rash", [], False),
        ("rash", "virus", "rash", ["measles"], True),
        ("rash", "measles", "allergy", [], True),
        ("rash", "measles", "allergy", ["rash"], False),
    ],
)
def test_independence(model, first, second, given, expected):
    net = credo.load(EXAMPLES / f"textbook/{model}.yaml")
    assert bool(net.d_separated(first, second, given=given)) is expected
    assert bool(net.independent(first, second, given=given)) is expected
