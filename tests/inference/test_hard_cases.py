"""Kinds of input on which other libraries have been silently wrong."""

import math
import random
from fractions import Fraction

import pandas as pd
import pytest
from models import AB, COPY, binary, grid, symptoms
from pytest import approx

import credo


@pytest.mark.parametrize(
    ("yes", "no", "expected"), [(309, 308, 9 / 10), (311, 310, 9 / 10), (1001, 999, 81 / 82)]
)
@pytest.mark.usefixtures("every_runner")
def test_range(yes, no, expected):
    net = credo.Network(symptoms(yes + no))
    ordered = ["t"] * yes + ["f"] * no
    orders = [ordered, ordered[::-1], random.Random(1).sample(ordered, yes + no)]
    cases = [dict(zip(net.variables[1:], order, strict=True)) for order in orders]
    log_total = no * math.log(0.09) + math.log((0.9 ** (yes - no) + 0.1 ** (yes - no)) / 2)
    for case in cases:
        assert net.query("cause", case)["t"] == approx(expected, abs=1e-10)
        assert net.marginals(case)["cause"]["t"] == approx(expected, abs=1e-10)
        assert net.log_probability(case) == approx(log_total, abs=1e-9)
    answers = net.predict_proba(pd.DataFrame([*cases, {"s0": "f"}]), "cause")
    assert list(answers.p_t) == approx([expected] * 3 + [0.1], abs=1e-10)


@pytest.mark.parametrize("tiny", [1e-160, 1e-300, 5e-324])
@pytest.mark.usefixtures("every_runner")
def test_products_of_tiny_entries_are_not_taken_for_zero(tiny):
    chain = {"a": binary([tiny]), "b": binary([tiny, 0], "a"), "c": binary([tiny, 0], "b")}
    net = credo.Network(chain | {"d": binary([0.25, 0.5], "c")})
    assert net.log_probability({"c": "t"}) == approx(3 * math.log(tiny))
    assert net.query("d", {"c": "t"})["t"] == approx(0.25)
    assert net.predict_proba(pd.DataFrame({"c": ["t", "f"]}), "d").p_t.tolist() == approx(
        [0.25, 0.5]
    )


def test_a_state_far_behind_can_still_win():
    net = credo.Network(symptoms(800) | {"proof": binary([0, 0.5], "cause")})
    case = dict.fromkeys(net.variables[1:], "t")
    assert net.query("cause", case) == {"t": 0, "f": 1}
    assert net.predict_proba(pd.DataFrame([case]), "cause").p_f[0] == 1


@pytest.mark.usefixtures("every_runner")
def test_impossible_evidence_is_not_hidden_by_pruning():
    net = credo.Network(COPY)
    for ask in (lambda e: net.query("C", e), net.marginals, lambda e: net.query("A", e)):
        with pytest.raises(credo.ImpossibleEvidence, match="A=t, B=f cannot all hold"):
            ask({"A": "t", "B": "f"})
    assert net.log_probability({"A": "t", "B": "f"}) == -math.inf


def test_an_impossible_row_leaves_the_others_answered():
    answers = credo.Network(COPY).predict_proba(pd.DataFrame({"A": [*"ttf"], "B": [*"tff"]}), "C")
    assert answers.status.tolist() == ["ok", "impossible evidence", "ok"]
    assert answers.p_t.tolist() == approx([0.3, math.nan, 0.3], nan_ok=True)


def test_a_chain_of_5000():
    links = {f"x{i}": binary([0.999, 0.001], f"x{i - 1}") for i in range(1, 5000)}
    net = credo.Network({"x0": binary([0.5])} | links)
    expected = approx(0.500022518834022, abs=1e-12)
    assert net.query("x0", {"x4999": "t"})["t"] == expected
    assert net.predict_proba(pd.DataFrame({"x4999": ["t"]}), "x0").p_t[0] == expected


def test_a_grid_of_40_by_40_is_refused():
    with pytest.raises(credo.TooLarge, match=r"needs about .* the limit is 2 GB\. Observe more"):
        credo.Network(grid(40)).query("39,39")


def test_a_grid_is_answered_when_enough_of_it_is_observed():
    net = credo.Network(grid(40))
    cases = net.sample(2, seed=1)
    answers = net.predict_proba(cases, "39,39")
    shares = (cases[["38,39", "39,38"]] == "t").mean(axis=1)
    assert answers.p_t.tolist() == approx((0.1 + 0.8 * shares).tolist())


def test_two_identical_tests_both_count():
    net = credo.Network(symptoms(2) | {"cause": binary([0.01])})
    assert net.query("cause", {"s0": "t", "s1": "t"})["t"] == approx(9 / 20)


@pytest.mark.usefixtures("every_runner")
def test_odd_shapes():
    net = credo.Network(AB | {"alone": binary([0.4]), "one": {"states": ["only"], "table": [1]}})
    assert net.query("A", {"B": "t", "alone": "f", "one": "only"})["t"] == approx(3 / 7)
    assert net.query("one") == {"only": 1}
    assert net.query("B", {"B": "f"}) == {"t": 0, "f": 1}
    assert net.log_probability({}) == 0


def noisy_or(count):
    causes = {f"c{i}": binary([0.1]) for i in range(count)}
    effect = {"states": ["t", "f"], "noisy_or": dict.fromkeys(causes, 0.5)}
    return credo.Network(causes | {"effect": effect})


def test_a_noisy_or_of_40_causes():
    net, expected = noisy_or(40), approx(0.10698508646840613, abs=1e-14)
    assert net.query("c17", {"effect": "t"})["t"] == expected
    assert net.marginals({"effect": "t"})["c39"]["t"] == expected
    assert net.predict_proba(pd.DataFrame({"effect": ["t"]}), "c0").p_t[0] == expected
    assert net.probability("c0", "effect=t", exact=True) == expected
    assert net.plan(evidence={"effect": "t"}).cost < 5000


def test_fitting_a_node_with_60_parents_is_refused():
    net = noisy_or(60)
    with pytest.raises(credo.TooLarge, match="60 parents"):
        net.fit(net.sample(10, seed=1))


def test_the_most_probable_pair_is_not_the_pair_of_most_probable_states():
    net = credo.Network({"A": binary([0.4]), "B": binary([1, 0.5], "A")})
    assert net.most_probable() == {"A": "t", "B": "t"}
    assert net.most_probable(variables=["A"]) == {"A": "f"}


def test_range_in_every_kind_of_question():
    net = credo.Network(symptoms(2000))
    case = dict(zip(net.variables[1:], "t" * 1001 + "f" * 999, strict=True))
    assert net.query("cause", case, exact=True)["t"] == Fraction(81, 82)
    assert net.query("cause", case, method="enumeration")["t"] == approx(81 / 82)
    assert net.probability("cause", case) == approx(81 / 82, abs=1e-10)
    assert net.most_probable(case).probability == approx(81 / 82, abs=1e-10)
