import pandas as pd
import pytest
from models import AB
from pytest import approx

import credo

PAYOFFS = {"go": {"f": -50.5, "t": 100}, "stay": {"t": 0, "f": 0}}


def test_utilities_match_by_label_in_every_form(write):
    frame = pd.DataFrame({"f": [-50.5, 0], "action": ["go", "stay"], "t": [100, 0]})
    typed = write("u.csv", "Payoffs\nAction;F;T\ngo;\N{MINUS SIGN}50,5;100\n;;\nstay;0;0\n")
    for utilities in (PAYOFFS, frame, typed):
        decision = credo.Network(AB).decide(utilities, {"B": "t"}, target="A")
        assert (decision.action, decision.expected_utility) == ("go", approx(98 / 7))


def test_of_equal_actions_the_first_is_chosen():
    utilities = {"first": {"t": 0.3, "f": 0.3}, "second": {"t": 1.1, "f": 0.1}}
    for actions in (utilities, dict(reversed(utilities.items()))):
        assert credo.Network(AB).decide(actions, target="A").action == next(iter(actions))


def test_an_ambiguous_target_is_refused():
    with pytest.raises(credo.DataError, match=r"states of A, B\. Name one"):
        credo.Network(AB).decide(PAYOFFS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,f\n1,2\n", '"action" is not a column'),
        ("action,t\ngo,1\n", "Missing: f"),
        ("action,t,x\ngo,1,2\n", '"x" is not a state'),
        ("action,t,f\n", "lists no action"),
        ("action,t,f\ngo,1,2\ngo,3,4\n", '"go" twice'),
        ("action,t,f\ngo,1,\n", 'line 2, column "f": "" is not a number'),
        ("action,t,f\ngo,nan,1\n", "not a number"),
        ('action,t,f\ngo,"1,200",1\n', "could be 1200 or 1.2"),
        ("action;t;f\ngo;-1.200;-80,5\n", "could be -1200 or -1.2"),
    ],
)
def test_bad_utilities(write, text, message):
    with pytest.raises(credo.DataError, match=rf"u\.csv.*{message}"):
        credo.Network(AB).decide(write("u.csv", text), target="A")


def expected(*arguments, **settings):
    return credo.Network(AB).decide(*arguments, target="A", **settings).expected_utilities


def test_costs_are_utilities_with_the_other_sign(write):
    wanted = approx({"fix": -10, "wait": -12})
    assert expected(costs={"fix": 10, "wait": {"t": 60, "f": 0}}) == wanted
    assert expected(costs=write("c.csv", "action,t,f\nfix,$10,$10\nwait,$60,0\n")) == wanted
    assert expected(write("c.csv", "action,A,Cost\nfix,,10\nwait,t,60\nwait,f,0\n")) == wanted


def test_signs_are_not_mixed_up_silently(write):
    with pytest.raises(credo.DataError, match="look like utilities"):
        expected(costs={"fix": -10, "wait": {"t": -60, "f": 0}})
    with pytest.raises(credo.DataError, match="says that it holds utilities"):
        expected(costs=write("u.csv", "action,A,utility\nfix,,10\n"))
    with pytest.raises(credo.DataError, match="either utilities"):
        expected(PAYOFFS, costs=PAYOFFS)
    with pytest.warns(credo.Notice, match="highest number wins"):
        expected(write("Repair costs.csv", "action,t,f\nfix,10,10\n"))


def test_utilities_over_two_variables_in_every_form(write):
    wide = write("wide.csv", "action,B,t,f\ngo,,0,1\nGo,t,10,1\nstay,*,2,2\n")
    long = write("long.csv", "B,action,A,utility\n,go,f,1\nt,go,t,10\nf,go,t,0\n,stay,,2\n")
    pairs = {("t", "t"): 10, ("t", "f"): 0, ("f", "t"): 1, ("f", "f"): 1}
    wanted = approx({"go": 0.18 * 10 + 0.8, "stay": 2})
    assert expected(wide) == expected(long) == wanted
    decision = credo.Network(AB).decide({"go": pairs, "stay": 2}, target=["A", "B"])
    assert decision.expected_utilities == wanted


@pytest.mark.parametrize(
    ("cell", "worth"),
    [
        ("value", 200),
        ("'-Value", -200),
        ("-5 - 0.2 * value", -45),
        ("value*0,5+3", 103),
        ("10% \N{MULTIPLICATION SIGN} value", 20),
        ("1/4*value - 1e1", 40),
        ("[weight-kg] \N{MINUS SIGN} value", -197),
    ],
)
def test_amounts_that_depend_on_the_cases_numbers(write, cell, worth):
    case = {"value": 200} | ({"weight-kg": "3"} if "kg" in cell else {})
    assert expected(write("u.csv", f'action,t,f\ngo,"{cell}","{cell}"\n'), case) == approx(
        {"go": worth}
    )


@pytest.mark.parametrize(
    ("cell", "case", "message"),
    [
        ("value", {}, '"value" is not a number, and the case gives none'),
        ("value", {"value": "1,200"}, 'need a number for "value"'),
        ("value", {"value": None}, 'need a number for "value"'),
        ("value * value", {"value": 1}, "is not a number, or a sum"),
        ("value + value", {"value": 1}, "names each column once"),
        ("2 * (value + 1)", {"value": 1}, "is not a number, or a sum"),
        ("abs(value)", {"value": 1}, "is not a number, or a sum"),
        ("5k", {}, "is not a number"),
        ("1e300", {}, "beyond"),
    ],
)
def test_bad_amounts(cell, case, message):
    with pytest.raises(credo.DataError, match=message):
        expected({"go": {"t": cell, "f": 0}}, case)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("action,B,t,f\ngo,t,1,2\n", '"go" has no row for B=f'),
        ("action,B,t,f\ngo,x,1,2\n", 'line 2, column "B": "x" is not a state'),
        ("action,A,B,utility\ngo,t,,1\ngo,,t,2\ngo,,,3\n", "twice for the same states"),
        ("action,A,t,f\ngo,t,1,2\n", '"A" is given twice'),
    ],
)
def test_bad_rows_over_several_variables(write, text, message):
    with pytest.raises(credo.DataError, match=message):
        expected(write("u.csv", text))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hand_over": -1}, "handing over is a number of 0 or more"),
        ({"ask_costs": {"B": "soon"}}, 'asking for "B" is a number'),
        ({"ask_costs": {"Z": 1}}, '"Z" is not a variable'),
    ],
)
def test_bad_costs_of_asking_and_handing_over(settings, message):
    with pytest.raises(credo.DataError, match=message):
        expected(PAYOFFS, **settings)
