import json
import shlex

import pytest
from models import EXAMPLES, INCIDENTS
from pytest import approx

import credo

MODEL, CASES = INCIDENTS / "incidents.yaml", INCIDENTS / "incidents.csv"


def test_query(command, incidents):
    assert "stale_stock       0.3748" in command("query", MODEL, "cause", "-e", "delay=yes")[1]
    everything = json.loads(command("query", MODEL, "-e", "delay=yes", "--json")[1])
    assert everything == incidents.marginals({"delay": "yes"})


def test_a_label_may_hold_an_equals_sign(command, tmp_path):
    credo.Network({"a=b": {"states": ["<60", ">=60"], "table": "uniform"}}).save(
        tmp_path / "m.yaml"
    )
    out = command("query", tmp_path / "m.yaml", "-e", "a=b=>=60", "--json")[1]
    assert json.loads(out) == {"a=b": {"<60": 0, ">=60": 1}}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-e", "warehouse=Getaffe"], 'Did you mean "getafe"?\nStates: zaragoza, getafe'),
        (["couse"], 'Did you mean "cause"?'),
        (["-e", "delay"], '"delay" is a variable, not a finding'),
        (["-e", "not cause"], 'expected "=" and one of picking_error'),
    ],
)
def test_a_bad_query(command, arguments, message):
    status, out, error = command("query", MODEL, *arguments)
    assert (status, out) == (1, "")
    assert message in error


@pytest.mark.parametrize(
    "graph",
    [["--target", "cause"], ["--target", "cause", "--structure", "naive"], ["--model", MODEL]],
)
def test_a_learned_model_can_be_queried(command, tmp_path, graph):
    assert command("learn", CASES, *graph, "-o", tmp_path / "m.yaml")[0] == 0
    answer = credo.load(tmp_path / "m.yaml").query("cause", {"delay": "yes"})
    assert answer["stale_stock"] == approx(0.375, abs=0.04)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("sprinkler.yaml -e wet=yes rain --exact", "83/195"),
        ("sprinkler.yaml rain -e wet=yes --method enumeration", "0.4256"),
        ("sprinkler.yaml rain --do wet=yes", "0.2000"),
        ("sprinkler.yaml rain -e sprinkler!=off --likelihood wet=yes:3,no:0", "0.2432"),
        ("sprinkler.yaml rain sprinkler --joint", "0.5600"),
        ("sprinkler.yaml -e wet=yes --log-probability", "-0.9416085399"),
        ("sprinkler.yaml -e wet=yes --most-probable --top 2", "0.2872"),
        ("sprinkler.yaml rain -e wet=yes --working", "0.2 * 0.7 * 0.8 = 0.112"),
        ("sprinkler.yaml rain -e wet=yes --plan", "sum over sprinkler"),
        (
            "sprinkler.yaml rain sprinkler --d-separated --given wet",
            "rain -> wet <- sprinkler is open",
        ),
        ("sprinkler.yaml rain sprinkler --independent", "are independent"),
        ("sprinkler.yaml rain --blanket", "rain: sprinkler, wet"),
        ("sprinkler.yaml --parameters", "6 free parameters, against 7"),
        ("traffic.csv --probability 'construction implies traffic'", "0.8"),
        (
            "rain_classifier.yaml rain --merge sprinkler.yaml -e wet=yes",
            "0.4256",
        ),
        ("--test 1/10000 1 99% --exact", "100/10099"),
    ],
)
def test_every_kind_of_question(command, monkeypatch, arguments, expected):
    monkeypatch.chdir(EXAMPLES / "textbook")
    assert expected in command("query", *shlex.split(arguments))[1]
    assert json.loads(command("query", *shlex.split(arguments), "--json")[1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "sprinkler.yaml rain sprinkler --d-separated -e wet=yes",
            "--evidence does not go with --d-separated",
        ),
        ("sprinkler.yaml --top 2", "--top does not go with"),
        ("sprinkler.yaml --memory-limit 10", "the limit is 10 bytes"),
        ("sprinkler.yaml --likelihood wet=0.8", "Write a soft finding as"),
        ("traffic.csv --parameters", "needs arrows"),
        ("--test 2 1 1", "from 0 to 1"),
        ("", "Name a model file"),
    ],
)
def test_a_question_that_makes_no_sense(command, monkeypatch, arguments, message):
    monkeypatch.chdir(EXAMPLES / "textbook")
    status, _, error = command("query", *shlex.split(arguments))
    assert status == 1
    assert message in error


def test_an_option_is_never_abbreviated(command, capsys):
    with pytest.raises(SystemExit):
        command("query", MODEL, "cause", "--like", "delay=yes:1,no:2")
    assert "unrecognized arguments: --like" in capsys.readouterr().err


@pytest.mark.parametrize(("verb", "name"), [("learn", "m.yaml"), ("diagnose", "d.csv")])
def test_a_summary_names_its_output(command, tmp_path, verb, name):
    line = verb, CASES, "--target", "cause", "--structure", "naive", "-o", tmp_path / name
    assert json.loads(command(*line, "--json")[1])["output"] == str(tmp_path / name)
