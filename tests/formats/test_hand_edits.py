"""What a domain expert does to a saved model: each slip is named, on its own line."""

import pytest

import credo

MODEL = """%YAML 1.1
---
credo: 1
kind: network
variables:
  cause:
    states: [flu, cold]
    table: [0.25, 0.75]
  sex:
    states: [female, male]
    table: [0.5, 0.5]
  age:
    states: [<7, '>=7']
    cuts: [7]
    parents: [cause, sex]
    table:
      flu:
        female: [0.1, 0.9]
        male: [0.2, 0.8]
      cold:
        female: [0.3, 0.7]
        male: [0.4, 0.6]
...
"""
EDITS = [
    ("0.3, 0.7", "0.35, 0.7", 21, "sums to 1.05"),
    ("0.3, 0.7", "0,3, 0,7", 21, "decimals with a point"),
    ("0.3, 0.7", "0.3 0.7", 21, "Put commas"),
    ("0.3, 0.7", "O.3, 0.7", 21, "not a number"),
    ("0.3, 0.7", "30%, 7%", 21, "sums to 0.37"),
    ("        male: [0.4, 0.6]\n", "", 20, "cause=cold, sex=male is missing"),
    ("male]\n", "male]\n    parents: [cause]\n", 12, r"1 parent \(cause\), but its table has 0"),
    ("[cause, sex]", "[cause]", 16, "2 levels above the rows.*table: uniform"),
    ("[cause, sex]", "[sex, cause]", 18, 'in the order sex, cause. There, "flu" is not a state'),
    ("[female, male]", "[female, man]", 19, 'The table of "age" .* "male" is not a state of "sex"'),
    ("[flu, cold]", "[flu, cold, none]", 8, "2 numbers for 3 states"),
    ("'>=7'", ">=7", 13, "in quotes, as in '>=7'"),
    ("'>=7'", "'>=7", 13, "Close the quote"),
    ("    cuts", "\tcuts", 14, "not tabs"),
    ("    cuts", "   cuts", 14, "Check the indentation"),
    ("[female, male]", "[female, male", 10, "Close the bracket"),
    ("states: [female", "states:[female", 10, "space after the colon"),
    ("  sex:", "  sex", 9, "colon after the name"),
    ("...\n", "...\n  new:\n    states: [a]\n", 24, 'above the line "..."'),
]


@pytest.mark.parametrize(("old", "new", "line", "message"), EDITS)
def test_a_slip_is_named(write, old, new, line, message):
    assert MODEL.count(old) == 1
    with pytest.raises(credo.ModelError, match=rf"m\.yaml, line {line}: .*{message}"):
        credo.load(write("m.yaml", MODEL.replace(old, new)))


def test_a_row_may_hold_percentages(write):
    net = credo.load(write("m.yaml", MODEL.replace("0.25, 0.75", "0.7%, 99.3 %")))
    assert net.table("cause").tolist() == [0.007, 0.993]
