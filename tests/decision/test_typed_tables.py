"""Utilities and costs as people type them."""

import pandas as pd
import pytest
from models import INCIDENTS

import credo

NET = credo.Network(
    {
        "site": {"states": ["lung", "colon", "skin"], "table": [0.5, 0.3, 0.2]},
        "smoker": {"states": ["yes", "no"], "table": [0.5, 0.5]},
        "cough": {"states": ["yes", "no"], "table": [0.1, 0.9]},
    }
)
EXPECTED = pytest.approx({"scan": -(0.5 * 1000 + 0.5 * 20), "wait": -(0.5 * 5 + 0.5 * 7)})
LONG = "action,site,cost\nscan,lung,1000\nscan,*,20\nwait,lung,5\nwait,colon,7\n"


@pytest.mark.parametrize(
    "text",
    [
        "Decision,lung,colon,skin\nscan,1000,20,20\nwait,5,7,7\n",
        ",lung,colon,skin\nscan,1000,20,20\nwait,5,7,7\n",
        "action,*,lung\nscan,20,1000\nwait,7,5\n",
        "action,site=lung,Site = colon,site=skin\nscan,1000,20,20\nwait,5,7,7\n",
        'action,lung,colon,skin\nscan,"$1,000",$20,$20\nwait,$5,7,7\n',
    ],
)
def test_layouts(write, text):
    assert NET.decide(costs=write("c.csv", text)).expected_utilities == EXPECTED


@pytest.mark.parametrize("name", [None, "action", "option"])
def test_the_actions_may_be_the_index(name):
    index = pd.Index(["scan", "wait"], name=name)
    costs = pd.DataFrame({"lung": [1000, 5], "colon": [20, 7], "skin": [20, 7]}, index)
    assert NET.decide(costs=costs).expected_utilities == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "action,lung,bone,colon,skin\nscan,1000,3,20,20\nwait,5,9,7,7\n",
        LONG + "wait,bone,9\nwait,skin,7\n",
    ],
)
def test_an_outcome_that_the_model_lacks_is_skipped(write, text):
    with pytest.warns(credo.Notice, match='skipped bone, .* state of "site"'):
        assert NET.decide(costs=write("c.csv", text)).expected_utilities == EXPECTED


def test_a_cause_with_no_known_case_does_not_stop_a_diagnosis(command, write):
    cases = write("cases.csv", "cough,site\n" + "yes,lung\nno,colon\nyes,\n" * 10)
    costs = write("c.csv", "action,lung,colon,bone\nscan,1,50,3\nwait,50,1,3\n")
    status, output, errors = command("diagnose", cases, "--target=site", "--costs", costs)
    assert (status, errors.count("skipped bone")) == (0, 1)
    assert ",scan," in output.splitlines()[3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("action,bone,lung,colon,skni\na,1,2,3,4\n", 'Did you mean "skin"'),
        ("action,lung,colom,*\na,1,2,3\n", 'Did you mean "colon"'),
        (LONG + "wait,skni,7\n", 'Did you mean "skin"'),
        ("action,lung\na,1\n", r"Missing: colon, skin\nA column named \*"),
        ("action,lung,colon,skin,fixed cost\na,1,2,3,4\n", '"fixed cost" is not a state'),
        ("action,smokr,lung,colon,skin\na,1,2,3,4\n", '"smokr" is not a state'),
        ("action,ward,lung,colon,skin\na,east,2,3,4\n", '"ward" is not a state'),
        ("action,yes,no,maybe\na,1,2,3\n", "states of smoker, cough"),
        ("action,yes,*\na,1,2\n", "states of smoker, cough"),
        ("action,smoker=yes,cough=no\na,1,2\n", "one target"),
        ("site,scan,wait\nlung,1,2\ncolon,3,4\nskin,5,6\n", "Swap the rows and columns"),
        (",scan,wait\nlung,1,2\ncolon,3,4\nskin,5,6\n", "Swap the rows and columns"),
        ("lung,colon,skin\n1,2,3\n", '"action" is not a column'),
        ("action;lung;colon;skin\na;$1,000;2;3\n", "could be 1000 or 1"),
    ],
)
def test_what_may_be_a_slip_is_refused(write, text, message):
    with pytest.raises(credo.DataError, match=message):
        NET.decide(costs=write("c.csv", text))


def test_utilities_given_as_costs_say_what_to_type(command):
    errors = command("decide", INCIDENTS / "incidents.yaml", "--costs", INCIDENTS / "costs.csv")[2]
    assert "Type --utilities in place of --costs" in errors
