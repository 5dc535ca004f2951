import json
import sqlite3
from contextlib import closing
from functools import partial

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from models import INCIDENTS

import credo

CASES, MODEL, UTILITIES = (INCIDENTS / n for n in ("incidents.csv", "incidents.yaml", "costs.csv"))


@pytest.mark.filterwarnings("ignore:.*did not learn from incident")
@pytest.mark.parametrize("model", [None, MODEL])
def test_python_gives_the_rows_that_the_command_writes(command, tmp_path, model):
    given = ["--model", model] if model else []
    output, page = tmp_path / "out.parquet", tmp_path / "report.html"
    command("diagnose", CASES, "--target=cause", "--utilities", UTILITIES, "-o", output, *given)
    rows = credo.diagnose(CASES, target="cause", model=model, utilities=UTILITIES, report=page)
    pd.testing.assert_frame_equal(rows, pd.read_parquet(output))
    assert "Open cases diagnosed" in page.read_text()


def test_a_frame_keeps_its_index_its_types_and_every_row(incidents):
    cases = pd.DataFrame({"delay": [True, False], "status": [1.5, 2], 7: ["a", 3]}, index=[9, 9])
    with pytest.warns(credo.Notice):
        rows = credo.diagnose(cases, target="cause", model=incidents)
    pd.testing.assert_frame_equal(rows.iloc[:, :3], cases, check_column_type=False)
    expected = [incidents.query("cause", {"delay": d})["stale_stock"] for d in ("yes", "no")]
    assert rows.p_stale_stock.tolist() == pytest.approx(expected)
    assert rows.status_2.tolist() == ["ok", "ok"]


@pytest.mark.parametrize("kind", [pl.DataFrame, pa.table])
def test_other_frames_come_back_as_they_are(incidents, kind):
    cases = kind({"id": ["a", "", "c"], "delay": ["yes", "", "no"]})
    with pytest.warns(credo.Notice):
        rows = credo.diagnose(cases, target="cause", model=incidents, brief=True)
    assert (type(rows), rows.shape) == (type(cases), (3, 9))


def test_evaluate_takes_a_model_file(incidents):
    by_path, loaded = (credo.evaluate(CASES, target="cause", model=m) for m in (MODEL, incidents))
    assert by_path.log_loss == loaded.log_loss


@pytest.mark.parametrize(
    ("rows", "hint"),
    [("yes,stale_stock\n", "run credo evaluate"), ("late,\n", "add spellings: {value: state}")],
)
def test_the_summary_says_what_to_do_when_nothing_was_diagnosed(command, write, rows, hint):
    cases = write("cases.csv", "delay,cause\n" + rows)
    assert hint in command("diagnose", cases, "--target=cause", "--model", MODEL)[2]


def test_python_streams_to_a_file_and_gives_the_summary(command, tmp_path):
    output, page = tmp_path / "out.csv", tmp_path / "report.html"
    places = ["-o", output, "--report", page, "--id", "warehouse"]
    printed = command("diagnose", CASES, "--target=cause", "--model", MODEL, *places, "--json")[1]
    written = output.read_bytes()
    output.unlink()
    summary = credo.diagnose(
        CASES, target="cause", model=MODEL, output=output, report=page, id="warehouse"
    )
    assert summary == json.loads(printed)
    assert summary["id"] == "warehouse"
    assert output.read_bytes() == written


def test_python_writes_into_a_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        pd.read_csv(CASES)[:20].to_sql("cases", connection, index=False)
        table = credo.database(tmp_path / "shop.db", "cases")
        diagnose = partial(credo.diagnose, table, target="cause", model=MODEL, into="done")
        assert diagnose()["rows"] == diagnose(replace=True)["rows"] == 20
        with pytest.raises(credo.DataError, match="exists already"):
            diagnose()
        assert connection.execute("SELECT COUNT(diagnosis) FROM done").fetchone() == (20,)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output": "cases.csv"}, "also an input"),
        ({"output": "a.csv", "into": "b"}, "Choose between"),
        ({"output": "a.htm", "report": "a.htm"}, "also the output"),
        ({"id": "delay"}, "id goes with report"),
        ({"replace": True}, "replace goes with into"),
    ],
)
def test_python_checks_where_the_results_go(write, monkeypatch, options, message):
    monkeypatch.chdir(write("cases.csv", "delay,cause\nyes,\n").parent)
    with pytest.raises(credo.DataError, match=message):
        credo.diagnose("cases.csv", target="cause", model=MODEL, **options)


@pytest.mark.parametrize(
    "arguments",
    [
        ("diagnose", CASES, "--target=cause"),
        ("diagnose", CASES, "--target=cause", "--model", MODEL),
        ("evaluate", CASES, "--target=cause"),
        ("evaluate", CASES, "--target=cause", "--model", MODEL),
        ("learn", CASES, "--model", MODEL),
        ("show", MODEL, "-e", "delay=yes", "-o", "net.svg"),
    ],
)
def test_the_memory_limit_that_an_error_names_is_an_option(
    command, tmp_path, monkeypatch, arguments
):
    monkeypatch.chdir(tmp_path)
    status, _, error = command(*arguments, "--memory-limit=10")
    assert status == 1
    assert "the limit is 10 bytes" in error


def test_a_models_own_memory_limit_holds_unless_another_is_given(incidents):
    tight = incidents.with_memory_limit(10)
    for function in (credo.diagnose, credo.evaluate):
        with pytest.raises(credo.TooLarge):
            function(CASES, target="cause", model=tight)
        assert function(CASES, target="cause", model=tight, memory_limit="1 GB") is not None


@pytest.mark.parametrize("option", ["folds", "seed"])
def test_evaluate_refuses_what_a_given_model_would_ignore(command, option):
    with pytest.raises(credo.DataError, match=f"{option} cannot apply"):
        credo.evaluate(CASES, target="cause", model=MODEL, **{option: 0})
    error = command("evaluate", CASES, "--target=cause", "--model", MODEL, f"--{option}=3")[2]
    assert f"--{option} does not go with --model" in error


def test_a_misspelt_option_is_told_as_that_beside_a_model():
    with pytest.raises(credo.DataError, match='Did you mean "smoothing"'):
        credo.diagnose(CASES, target="cause", model=MODEL, smothing=1)


@pytest.mark.parametrize("option", ["--replace", "--unknown=blank"])
def test_a_consultation_refuses_the_options_of_a_table(command, option):
    with pytest.raises(SystemExit, match="2"):
        command("diagnose", "--interactive", "--model", MODEL, option)


@pytest.mark.filterwarnings("ignore:.*has no column")
def test_evaluate_can_count_an_unknown_value_as_blank(command, write):
    odd, blank = (
        write(f"{k}.csv", f"delay,cause\n{cell},stale_stock\nyes,picking_error\n")
        for k, cell in enumerate(("late", ""))
    )
    evaluate = partial(credo.evaluate, target="cause", model=MODEL)
    assert evaluate(odd, unknown="blank") == evaluate(blank)
    for unknown, message in ((None, '"late" is not a state'), ("flag", "refuse, blank")):
        with pytest.raises(credo.DataError, match=message):
            evaluate(odd, unknown=unknown)
    with pytest.raises(credo.DataError, match="unknown goes with model"):
        evaluate(odd, model=None, unknown="blank")
    assert command("evaluate", odd, "--target=cause", "--model", MODEL, "--unknown=blank")[0] == 0
