import json
import math
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pandas as pd
import polars as pl
import pytest
from models import EXAMPLES
from pytest import approx

import credo
from credo.fuzzy import LinguisticVariable, ramp, triangle

LEVELS = {"low": ramp(10, 0), "high": ramp(0, 10)}
INPUTS = {"a": {"range": [0, 10], "terms": LEVELS}, "b": {"range": [0, 10], "terms": LEVELS}}


def strength(condition, a=2, b=7, **operators):
    output = {"y": {"terms": {"one": 1}, "defuzzifier": "weighted_sum", "default": 0}}
    system = credo.FuzzySystem(INPUTS, output, f"if {condition} then y is one", **operators)
    return system.evaluate({"a": a, "b": b})["y"]


def test_the_pendulum(pendulum, both_ways):
    inputs = {"angle": 1, "rate": -4}
    assert pendulum.evaluate(inputs) == {"force": approx(-276 / 145, abs=1e-15)}
    trace = pendulum.trace(inputs)
    assert trace.memberships["rate"] == approx({"N": 0.8, "Z": 0.2, "P": 0})
    assert [rule.text.split()[-1] for rule in trace.rules] == ["P", "Z", "Z", "N"]
    assert [rule.strength for rule in trace.rules] == approx([0.2, 0.5, 0.2, 0.5])
    assert json.loads(json.dumps(trace.to_dict()))["outputs"] == pendulum.evaluate(inputs)
    assert "(-12, 0.5) (4, 0.5) (6.4, 0.2) (14.4, 0.2)" in str(trace)
    assert not pendulum.gaps


@pytest.mark.parametrize(("aggregation", "expected"), [("maximum", -2), (None, -12 / 7)])
def test_the_pendulum_by_weighted_peaks(pendulum, aggregation, expected):
    settings = {"defuzzifier": "weighted average", "aggregation": aggregation}
    system = credo.FuzzySystem(pendulum.inputs, pendulum.outputs, pendulum.rules, **settings)
    assert system.evaluate({"angle": 1, "rate": -4})["force"] == approx(expected)


def test_the_controller_holds_the_pendulum_up():
    simulation = {"__name__": "simulation", "__file__": str(EXAMPLES / "fuzzy/balance.py")}
    exec((EXAMPLES / "fuzzy/balance.py").read_text(), simulation)
    for start in (0.5, -0.3):
        assert abs(simulation["simulate"](start, simulation["controlled"])[-1]) < 1e-3
        assert max(map(abs, simulation["simulate"](start, lambda *_: 0))) > math.pi / 2


def test_compensation():
    system = credo.load(EXAMPLES / "fuzzy/compensation.yaml")
    assert system.inputs["delay"]["severe"](60) == 0.5
    assert system.inputs["delay"]["very severe"](60) == 0.25
    answer = system.evaluate({"delay": 96, "customer": 30})["compensation"]
    assert answer == approx(system.outputs["compensation"]["high"].defuzzify())


def test_when_no_rule_fires_the_answer_is_never_the_previous_one(both_ways):
    inputs, rule = (
        {"x": {"range": [0, 10], "terms": {"low": ramp(4, 0)}}},
        "if x is low then y is t",
    )
    terms = {"t": triangle(0, 0.5, 3)}
    with pytest.warns(credo.Notice, match="No rule fires for y where x is 4 to 10"):
        strict = credo.FuzzySystem(inputs, {"y": {"terms": terms}}, rule)
    lenient = credo.FuzzySystem(inputs, {"y": {"terms": terms, "default": 9}}, rule)
    for _ in range(2):
        with pytest.raises(credo.DataError, match='At x = 7, no rule fires for "y"'):
            strict.evaluate({"x": 7})
        assert lenient.evaluate({"x": 7}) == {"y": 9}
        assert strict.evaluate({"x": 0}) == lenient.evaluate({"x": 0}) == {"y": approx(7 / 6)}
    assert strict.trace({"x": 7}).outputs == {"y": None}
    table = pd.DataFrame({"x": [7, 0, 7]})
    assert list(strict.predict(table).status) == [
        "no rule fires for y",
        "ok",
        "no rule fires for y",
    ]
    assert list(strict.predict(table).y.isna()) == [True, False, True]
    assert list(lenient.predict(table).status) == ["default for y", "ok", "default for y"]


@pytest.mark.parametrize("strengths", [(0.8, 0.3), (0.3, 0.8)])
def test_two_rules_with_one_conclusion(firing, strengths):
    system = firing({"t": triangle(0, 1, 2)}, ["t", "t"])
    trace = system.trace(dict(zip(("w0", "w1"), strengths, strict=True)))
    assert trace.strengths["y"]["t"] == max(y for _, y in trace.shapes["y"]) == 0.8


@pytest.mark.parametrize("terms", [[triangle(-3, -2, -1), triangle(0, 1, 2)], [1, -2]])
def test_the_smallest_of_maxima_is_signed(firing, both_ways, terms):
    expected = {"som": -2, "lom": 1, "mom": -0.5, "first_of_maxima": -2}
    for method, place in expected.items():
        system = firing(dict(zip("ab", terms, strict=True)), defuzzifier=method)
        assert system.evaluate({"w0": 1, "w1": 1}) == {"y": place}


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("a is very low", 0.64),
        ("a is not very low", 0.36),
        ("a is very not low", 0.04),
        ("A IS EXTREMELY Low", 0.512),
        ("a is more or less low", 0.8**0.5),
        ("a is power 1.5 low", 0.8**1.5),
        ("a is indeed low", 0.92),
        ("not a is low", 0.2),
        ("a is any", 1),
        ("a is low or a is high and b is low", 0.8),
        ("(a is low or a is high) and b is low", 0.3),
        ("very (a is low and not (b is low))", 0.49),
    ],
)
def test_conditions(condition, expected, both_ways):
    assert strength(condition) == approx(expected)


@pytest.mark.parametrize(
    ("name", "both"),
    {
        "minimum": 0.7,
        "product": 0.56,
        "bounded": 0.5,
        "drastic": 0,
        "einstein": 0.56 / 1.06,
        "hamacher": 0.56 / 0.94,
        "nilpotent": 0.7,
    }.items(),
)
def test_each_norm_comes_with_its_dual(name, both):
    assert strength("a is low and b is high", conjunction=name) == approx(both)
    assert strength("a is high or b is low", conjunction=name) == approx(1 - both)


def test_sugeno_formulas_weights_and_chains(both_ways):
    system = credo.FuzzySystem(
        INPUTS,
        {
            "y": {"terms": {"line": "2*a - b/7 + 1", "wave": "-a^2 + max(sin(pi/2), 0) * 2^3^0"}},
            "z": {"terms": {"double": "2 * y"}, "range": [0, 4], "outside": "clamp"},
        },
        [
            "if a is low then y is line with 0.5",
            "if a is high then y is wave",
            "if y is line or y is wave then z is double",
        ],
    )
    assert system.evaluate({"a": 2, "b": 7}) == approx({"y": (0.4 * 4 - 0.2 * 2) / 0.6, "z": 4})


def test_a_formula_with_no_value_matters_only_if_its_rule_fires(both_ways):
    outputs = {"y": {"terms": {"root": "sqrt(b - 5) / a", "flat": 3}, "default": 0}}
    rules = ["if a is high then y is root", "if a is low then y is flat"]
    system = credo.FuzzySystem(INPUTS, outputs, rules)
    assert system.evaluate({"a": 0, "b": 0}) == {"y": 3}
    with pytest.raises(credo.DataError, match='a formula for "y" has no value'):
        system.evaluate({"a": 1, "b": 0})


def test_names_with_spaces_and_a_term_that_looks_hedged():
    terms = {"very low": ramp(2, 0), "low": ramp(10, 0), "and": ramp(0, 10)}
    rules = ["if wait time is very low then y is t", 'if wait_time is "and" then y is t']
    variable = LinguisticVariable("wait time", terms)
    system = credo.FuzzySystem({"wait time": variable}, {"y": {"terms": {"t": 1}}}, rules)
    assert [rule.strength for rule in system.trace({"Wait time": 1}).rules] == [0.5, 0.1]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("if a is lwo then y is t", 'Did you mean "low"'),
        ("if c is low then y is t", '"c" is not a variable'),
        ("if a is low y is t", "Rule 1"),
        ("if a is low then", "Expected an output, but the rule ends"),
        ("if (a is low then y is t", 'Expected "\\)"'),
        ("if a is low then b is low", "does not name a term of an output"),
        ("if a is low then y is t with 2", "not between 0 and 1"),
        ("if a is low then y is very t", "no shape to act on"),
        ("if y is t then y is t", "already a condition"),
        ("if " + "(" * 5000, "nested over"),
        ({"rows": "a", "columns": "b", "then": "y", "matrix": {"low": ["t"]}}, "2, not 1"),
    ],
)
def test_faulty_rules(rule, message):
    with pytest.raises(credo.Error, match=message):
        credo.FuzzySystem(INPUTS, {"y": {"terms": {"t": 1}}}, [rule])


@pytest.mark.parametrize(
    "formula", ["__import__('os').getcwd()", "a.real", "a b", "1 +", "(" * 5000, "y", "a; b", ""]
)
def test_a_formula_is_only_arithmetic(formula):
    with pytest.raises(credo.Error, match='Term "t"'):
        credo.FuzzySystem(INPUTS, {"y": {"terms": {"t": formula}}}, [])


@pytest.mark.parametrize("blank", [None, math.nan, "", "many", math.inf, "1,234", [1], 10**400])
def test_an_input_must_be_a_number(pendulum, both_ways, blank):
    pendulum.evaluate({"angle": 0, "rate": 0})
    with pytest.raises(credo.DataError, match='"rate"'):
        pendulum.evaluate({"angle": 0, "rate": blank})


def test_missing_and_unknown_inputs(pendulum, both_ways):
    pendulum.evaluate({"angle": 0, "rate": 0})
    with pytest.raises(credo.DataError, match='"rate" has no value'):
        pendulum.evaluate({"angle": 0})
    with pytest.raises(credo.DataError, match=r'not an input\. Did you mean "rate"'):
        pendulum.evaluate({"angle": 0, "rate": 0, "rat": 0})


@pytest.mark.parametrize(("outside", "answer"), [("clamp", 10), ("extend", 12), ("refuse", None)])
def test_out_of_range(both_ways, outside, answer):
    inputs = {"a": INPUTS["a"] | {"outside": outside}}
    system = credo.FuzzySystem(inputs, {"y": {"terms": {"t": "a"}}}, "if a is any then y is t")
    system.evaluate({"a": 1})
    (row,) = system.predict(pl.DataFrame({"a": [12]})).rows()
    assert row[0] == answer
    assert row[1].startswith("a out of range")
    if answer is None:
        with pytest.raises(credo.DataError, match="outside its range, 0 to 10"):
            system.evaluate({"a": 12})
    else:
        with pytest.warns(credo.Notice, match="outside its range"):
            assert system.evaluate({"a": 12}) == {"y": answer}


@pytest.mark.parametrize("seed", range(25))
def test_gaps_are_where_no_rule_fires(seed):
    rng = random.Random(seed)
    inputs = {
        name: {
            "range": [0, 8],
            "terms": {t: {"trapezoid": sorted(rng.choices(range(9), k=4))} for t in "pq"},
        }
        for name in "abc"
    }

    hedges = ["", "", "very", "not"][: 3 + seed % 2]

    def statement():
        return f"{rng.choice('abc')} is {rng.choice(hedges)} {rng.choice('pq')}"

    rules = [
        f"if {statement()} {rng.choice(['and', 'and', 'or'])} {statement()} then y is t"
        for _ in range(rng.randint(1, 5))
    ]
    system = credo.FuzzySystem(inputs, {"y": {"terms": {"t": 1}, "default": 0}}, rules)
    table = pd.DataFrame(product([k / 2 for k in range(17)], repeat=3), columns=list("abc"))
    is_silent = system.predict(table).y == 0
    is_covered = is_silent & False
    for gap in system.gaps:
        within = inside = is_silent | True
        for name, (low, high) in gap.where.items():
            within = within & table[name].between(low, high)
            inside = inside & table[name].between(low, high, "neither" if low < high else "both")
        assert is_silent[inside].all()
        is_covered |= within
    assert is_covered[is_silent].all()


def test_one_missing_rule_among_thousands_is_found():
    variable = {"range": [0, 6], "terms": {k: triangle(k - 1, k, k + 1) for k in range(7)}}
    cells = (cell for cell in product(range(7), repeat=4) if cell != (5, 2, 6, 3))
    rules = ["if a is {} and b is {} and c is {} and d is {} then y is 0".format(*c) for c in cells]
    with pytest.warns(credo.Notice, match=r"where a is 5 and b is 2 and c is 6 and d is 3\."):
        credo.FuzzySystem(dict.fromkeys("abcd", variable), {"y": variable}, rules)


def test_a_table_agrees_with_single_calls_in_any_order(pendulum):
    rng = random.Random(1)
    cases = [{"rate": rng.uniform(-5, 5), "angle": rng.uniform(-2, 2)} for _ in range(3000)]
    table = pd.DataFrame(cases, index=range(3000, 0, -1))
    found = pendulum.predict(table)
    with ThreadPoolExecutor(4) as pool:
        assert list(found.force) == [each["force"] for each in pool.map(pendulum.evaluate, cases)]
    assert pendulum.predict(table[::-1]).equals(found[::-1])
    assert list(pendulum.predict(table[:0])) == ["force", "status"]
    assert pickle.loads(pickle.dumps(pendulum)).predict(table).equals(found)


@pytest.mark.parametrize(
    "terms",
    [
        {f"t{k}": triangle(k, k + 1, k + 2) for k in range(501)},
        {f"t{k}": {"gaussian_pair": [k / 7, 99] * 2} for k in range(500)},
        {"t": {"union": [{"gaussian": [k, 1]} for k in range(51)]}},
        {"t": {"points": [[k, 0] for k in range(10_001)]}},
    ],
)
def test_limits(terms):
    rules = [f"if a is low then y is {term}" for term in terms]
    with pytest.raises(credo.TooLarge):
        credo.FuzzySystem(INPUTS, {"y": {"terms": terms, "range": [-5000, 5000]}}, rules)


def test_small_jobs_do_not_load_numba():
    script = (
        "import sys; from credo.cli import main; "
        "main(['fuzzy', 'pendulum.yaml', 'angle=1', 'rate=-4']); "
        "main(['fuzzy', 'compensation.yaml', 'orders.csv']); assert 'numba' not in sys.modules"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=EXAMPLES / "fuzzy")
    assert output.startswith(b"force = -1.903448276\norder,delay,customer,compensation,status")
