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
