import itertools
from fractions import Fraction

import numpy as np
import pytest
from models import AB, binary
from pytest import approx

import credo

LEVELS = ["none", "mild", "severe"]
CAUSES = AB | {"dose": {"states": ["zero", "low", "high"], "table": [0.5, 0.3, 0.2]}}
PAIN = {
    "states": LEVELS,
    "noisy_max": {"A": [0.2, 0.5, 0.3], "dose": {"low": [0.6, 0.4, 0], "high": [0.1, 0.2, 0.7]}},
    "leak": [0.9, 0.1, 0],
}
RULES = {
    "pain": PAIN,
    "fever": {
        "states": ["no", "yes"],
        "noisy_or": {"B": "1/3", "dose": {"high": 0.9}},
        "leak": 0.1,
    },
    "alarm": {"states": ["yes", "no"], "formula": "fever and not A or pain=severe"},
    "same": {"states": ["t", "f"], "parents": ["A", "B"], "table": lambda a, b: a == b},
    "copy": {"states": ["x", "y"], "parents": ["A"], "table": {"t": "y", "f": "x"}},
}


def test_noisy_max_is_the_maximum_of_independent_effects():
    nothing, effects = [1, 0, 0], PAIN["noisy_max"]
    expected = np.zeros((2, 3, 3))
    for a, first in enumerate([effects["A"], nothing]):
        for dose, second in enumerate([nothing, *effects["dose"].values()]):
            for i, j, k in itertools.product(range(3), repeat=3):
                expected[a, dose, max(i, j, k)] += first[i] * second[j] * PAIN["leak"][k]
    assert credo.Network(CAUSES | RULES).table("pain") == approx(expected)


def test_each_rule_gives_its_table():
    net = credo.Network(CAUSES | RULES)
    assert net.probability("not fever", "B and dose=high", exact=True) == Fraction(
        2, 3
    ) / 10 * Fraction(9, 10)
    assert net.probability("alarm") == approx(net.probability("fever and not A or pain=severe"))
    assert net.parents("alarm") == ("fever", "A", "pain")
    assert net.table("same")[..., 0].tolist() == [[1, 0], [0, 1]]
    assert net.table("copy").tolist() == [[0, 1], [1, 0]]
    assert net.parameter_count().free == 5 + 8 + 3 + 0 + 4 + 2


@pytest.mark.usefixtures("every_runner")
def test_rules_answer_as_their_full_tables_do():
    net = credo.Network(CAUSES | RULES)
    full = credo.Network(
        {
            v: {"states": net.states(v), "parents": net.parents(v), "table": net.table(v)}
            for v in net.variables
        }
    )
    for case in ({"evidence": "alarm=yes"}, {"evidence": "pain=mild", "do": {"fever": True}}):
        expected = full.marginals(**case, method="enumeration")
        for name, posterior in net.marginals(**case).items():
            assert posterior == approx(expected[name], abs=1e-12)
        best = [[a.probability for a in n.k_most_probable(5, **case)] for n in (net, full)]
        assert best[0] == approx(best[1])


def test_rules_are_sampled_saved_and_fitted(tmp_path):
    net = credo.Network(CAUSES | RULES)
    cases = net.sample(20_000, seed=1)
    assert (cases.alarm == "yes").mean() == approx(net.probability("alarm"), abs=0.015)
    net.save(tmp_path / "m.yaml")
    assert "noisy_max" in (tmp_path / "m.yaml").read_text()
    assert credo.load(tmp_path / "m.yaml").marginals("alarm=yes", exact=True) == net.marginals(
        "alarm=yes", exact=True
    )
    with pytest.warns(credo.Notice, match="pain, fever, alarm give way to full tables"):
        assert net.fit(cases).table("pain") == approx(net.table("pain"), abs=0.05)


def test_a_long_formula_is_cheap():
    causes = {f"c{i}": binary([0.01]) for i in range(300)}
    net = credo.Network(causes | {"any": {"states": ["t", "f"], "formula": " or ".join(causes)}})
    assert net.probability("any") == approx(1 - 0.99**300)
    assert list(net.most_probable("any=t").values()).count("t") == 2


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"states": LEVELS, "noisy_or": {"A": 0.5}}, "use noisy_max"),
        ({"noisy_or": {"dose": 0.5}}, "state by state"),
        ({"noisy_or": {"A": 1.5}}, "not from 0 to 1"),
        ({"noisy_or": {"A": 0.5}, "parents": ["B"]}, "not the ones that its noisy_or names"),
        ({"noisy_or": {"A": 0.5}, "table": "uniform"}, "or else one of"),
        ({"table": "uniform", "leak": 0.1}, "goes with noisy_or"),
        ({"formula": "A or x"}, "cycle"),
        ({"parents": ["A"], "table": [1, 0]}, "one level for each parent"),
    ],
)
def test_bad_rules(entry, message):
    with pytest.raises(credo.ModelError, match=message):
        credo.Network(CAUSES | {"x": {"states": ["t", "f"]} | entry})
