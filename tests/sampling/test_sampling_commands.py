import io
import json

import pandas as pd
import pytest
from models import INCIDENTS, binary, grid
from pytest import approx

import credo

MODEL = INCIDENTS / "incidents.yaml"
CASE = "-e", "delay=yes", "--do", "warehouse=getafe"


@pytest.mark.parametrize("name", ["cases.csv", "cases.csv.gz", "cases.parquet", "cases.json"])
def test_sample_writes_what_python_gives(command, incidents, tmp_path, name, monkeypatch):
    monkeypatch.setattr("credo.sampling.cases._MOST_ROWS", 128)
    path = tmp_path / name
    status, out, _ = command("sample", MODEL, 300, *CASE, "--blanks", 0.2, "--seed", 0, "-o", path)
    assert (status, out) == (0, f"Wrote 300 cases to {path}, with the seed 0.\n")
    read = {".parquet": pd.read_parquet, ".json": pd.read_json}.get(path.suffix, pd.read_csv)
    expected = incidents.sample(300, "delay=yes", do={"warehouse": "getafe"}, blanks=0.2, seed=0)
    assert read(path).fillna("").equals(expected.astype(object).fillna("").astype(str))


def test_the_seed_that_is_printed_repeats_the_table(command, tmp_path):
    facts = json.loads(command("sample", MODEL, "-o", tmp_path / "a.csv", "--json")[1])
    again = command("sample", MODEL, 1000, "--seed", facts["seed"])[1]
    assert again == (tmp_path / "a.csv").read_text()
    assert pd.read_csv(io.StringIO(again)).shape == (facts["rows"], 6)


def test_a_run_without_a_seed_can_be_repeated(command):
    _, table, summary = command("sample", MODEL, 50)
    assert command("sample", MODEL, 50, "--seed", summary.split()[-1].rstrip("."))[1] == table
    line = "query", MODEL, "cause", *CASE, "--method", "likelihood-weighting", "--samples", 5000
    first = command(*line, "--json")[1]
    seed = json.loads(first)["cause"]["seed"]
    assert command(*line, "--json", "--seed", seed)[1] == first
    assert f"seed {seed};" in command(*line, "--seed", seed)[1]


def test_no_cases_give_an_empty_table(command, incidents):
    assert command("sample", MODEL, 0)[1] == ",".join(incidents.variables) + "\n"
    assert json.loads(command("sample", MODEL, 0, "--json")[1]) == []


def test_labels_stay_text_in_a_spreadsheet(command, tmp_path):
    credo.Network({"x": {"states": ["=1+1,2"], "table": [1]}}).save(tmp_path / "m.yaml")
    assert command("sample", tmp_path / "m.yaml", 1)[1] == 'x\n"\'=1+1,2"\n'


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sample", MODEL, -5], "whole number"),
        (["sample", MODEL, "--blanks", 10], "from 0 to 1"),
        (["sample", MODEL, "-e", "delay=yes", "-e", "delay=no"], "impossible"),
        (["query", MODEL, "--seed", 0], "go with a sampling method"),
        (["query", MODEL, "--most-probable", "--seed", 0], "--seed does not go with"),
        (["query", MODEL, "--method", "weighting"], "likelihood-weighting"),
    ],
)
def test_bad_input(command, arguments, message):
    status, out, error = command(*arguments)
    assert (status, out) == (1, "")
    assert message in error


def test_query_shows_an_estimate_as_one(command):
    arguments = "query", MODEL, "cause", *CASE, "--method", "gibbs", "--samples", 64000, "--seed", 1
    text = command(*arguments)[1]
    assert "+/-" in text
    assert "Estimate (gibbs): 64,000 samples" in text
    answer = json.loads(command(*arguments, "--json")[1])["cause"]
    error = answer["standard_error"]["stale_stock"]
    assert answer["estimate"]["stale_stock"] == approx(0.567, abs=4 * error)
    assert (answer["is_reliable"], answer["r_hat"]) == (True, approx(1, abs=0.01))
    cell = json.loads(command(*arguments, "--joint", "--json")[1])["estimate"][3]
    assert (cell["states"], cell["standard_error"]) == ({"cause": "stale_stock"}, error)


def test_query_says_when_an_estimate_is_unreliable(command, tmp_path):
    credo.Network({"A": binary([1e-6]), "B": binary([1, 1e-6], "A")}).save(tmp_path / "m.yaml")
    method = "--method", "likelihood-weighting", "--seed", 1
    _, out, notes = command("query", tmp_path / "m.yaml", "A", "-e", "B=t", *method)
    assert "Unreliable estimate" in out
    assert notes.startswith("Note: The estimate is unreliable")


def test_an_exact_query_is_refused_and_never_estimated(command, tmp_path):
    credo.Network(grid(10)).save(tmp_path / "m.yaml")
    arguments = "query", tmp_path / "m.yaml", "9,9", "--memory-limit", "20kB"
    status, out, error = command(*arguments)
    assert (status, out) == (1, "")
    assert "--method guided" in error
    assert command(*arguments, "--method", "guided", "--precision", 0.02)[0] == 0
