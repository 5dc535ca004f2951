import json
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from models import EXAMPLES
from pytest import approx

import credo
from credo.evidence import focal


def masses(**given):
    return credo.MassFunction(given, frame=["a", "b", "c"])


@pytest.fixture
def evidence(write):
    def evidence(*sources):
        lines = "".join(f"  s{k}: {{masses: {{{text}}}}}\n" for k, text in enumerate(sources))
        return write("e.yaml", f"credo: 1\nkind: evidence\nframe: [a, b, c]\nsources:\n{lines}")

    return evidence


@pytest.mark.parametrize("others", [{}, {"c": 1e-30}])
def test_a_nearly_certain_source_keeps_its_doubt(others):
    pooled = masses(a=0.9999999999999, **others).combine(masses(b=0.99999999999))
    assert pooled.belief("a") == approx(100 / 101)


def test_rounding_is_not_doubt():
    assert len(masses(**dict.fromkeys("abc", 0.333333333333333)).focal_sets()) == 3


@pytest.mark.parametrize("exact", [False, True])
def test_a_file_keeps_more_nines_than_a_float(evidence, exact):
    pooled = credo.load(evidence(f"a: 0.{'9' * 20}", f"b: 0.{'9' * 21}")).combine(exact=exact)
    assert float(pooled.belief("a")) == approx(1 / 11)
    assert isinstance(pooled.conflict, Fraction) == exact


def test_a_penalty_that_is_ruled_out_makes_no_tie():
    utilities = {"wait": {"a": 0, "b": 0, "c": 0}, "go": {"a": 0.001, "b": 0.001, "c": -1e15}}
    choice = masses(a=0.6, b=0.4).decide(utilities)
    assert choice.action == "go"
    assert "-0.0" not in repr(choice)


def test_utilities_that_are_fractions_stay_exact():
    utilities = {"go": {"a": Fraction(1, 3), "b": "2/7", "c": 0.1}}
    choice = masses(a=Fraction(1, 2), b=Fraction(1, 4), c=Fraction(1, 4)).decide(utilities)
    assert choice.expected_utility == Fraction(1, 6) + Fraction(1, 14) + Fraction(1, 40)


def test_how_results_are_shown_and_kept():
    half = masses(a=0.5)
    assert str(half.combine(half, half).conflict) == "0.0"
    assert "conflict >0.9999" in repr(masses(a=0.999999).combine(masses(b=1)))
    assert pickle.loads(pickle.dumps(half.focal_sets())) == half.focal_sets()
    assert isinstance(masses(a=np.int64(1)).belief("a"), Fraction)


def test_messages_name_the_cause():
    with pytest.raises(credo.ImpossibleEvidence, match=r"rules out \{b, c\}"):
        masses(a=1).condition(["c", "b"])
    with pytest.raises(credo.DataError, match="Write a set as a list"):
        masses().belief("a, b")
    with pytest.raises(credo.DataError, match="two sources, not 1"):
        masses().combine(rule="pcr5")
    with pytest.raises(credo.DataError, match="is not a rule"):
        masses().combine(rule=["yager"])


def test_fractions_have_a_lower_limit_of_focal_sets(monkeypatch):
    monkeypatch.setattr(focal, "MAX_SETS_IN_FRACTIONS", 3)
    assert len(masses(a=0.5).combine(masses(b=0.5), rule="unnormalised").focal_sets()) == 4
    with pytest.raises(credo.TooLarge, match="over 3 focal sets"):
        masses(a="1/2").combine(masses(b="1/2"))


def test_the_command_prints_fractions_of_thousands_of_digits(command, evidence):
    path = evidence(*[f"a: 0.0{'1' * 99}"] * 50)
    assert "about 0.428" in command("combine", path, "--exact")[1]
    text = json.loads(command("combine", path, "--exact", "--json")[1])["bounds"][0]["belief"]
    belief = Fraction(*(int(Decimal(part)) for part in text.split("/")))
    assert belief == 1 - (1 - Fraction(f"0.0{'1' * 99}")) ** 50


def test_the_command_loses_neither_its_file_nor_a_given_set(command, capsys):
    path = EXAMPLES / "evidence/diagnosis.yaml"
    assert "Give --given once" in command("combine", path, "--given", "flu", "--given", "cold")[2]
    with pytest.raises(SystemExit):
        command("combine", "--given", "flu", path)
    assert "SOURCES. Name it first, since --given and --set take" in capsys.readouterr().err


def test_the_command_reports_the_conflict_with_what_is_given(command):
    arguments = "combine", EXAMPLES / "evidence/diagnosis.yaml", "--given", "flu", "Cold", "--exact"
    assert "Given {cold, flu}, with which their conflict is 6/11." in command(*arguments)[1]


def test_the_commands_bounds_are_the_functions(command, evidence):
    path = evidence("a: 0.2, [b, c]: 0.5", "b: 0.3, [a, c]: 0.1")
    pooled = credo.load(path).combine(rule="unnormalised")
    for row in json.loads(command("combine", path, "--rule=unnormalised", "--json")[1])["bounds"]:
        assert row["belief"] == pooled.belief(row["set"])
        assert row["plausibility"] == pooled.plausibility(row["set"])
