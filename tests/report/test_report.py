"""The analyst's report, against the diagnosed table and against Python."""

import csv
import json
import random
import re
import sqlite3
from collections import defaultdict
from html import unescape
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest
from models import INCIDENTS
from pytest import approx

import credo
from credo.report.shortlist import MOST_LISTED, Shortlist

CASES, COSTS, MODEL = (INCIDENTS / n for n in ("incidents.csv", "costs.csv", "incidents.yaml"))


@pytest.fixture
def table():
    return pd.read_csv(CASES, dtype=str, keep_default_na=False)


@pytest.fixture
def report(command, tmp_path):
    """Gives the page's text, and the diagnosed rows."""

    def report(cases, *options):
        if isinstance(cases, pd.DataFrame):
            cases.to_csv(tmp_path / "cases.csv", index=False)
            cases = tmp_path / "cases.csv"
        page = tmp_path / "report.html"
        status, output, errors = command(
            "diagnose", cases, "--target", "cause", "--report", page, *options
        )
        assert status == 0, errors
        return page.read_text("utf-8"), list(csv.DictReader(output.splitlines()))

    return report


def part(text, name):
    return re.search(rf'(?s)<section[^>]* id="{name}".*?</section>', text)[0]


def figures(text, name):
    return [float(value) for value in re.findall(r'<data value="(.*?)"', part(text, name))]


def links(text, name="cases"):
    found = re.findall(r'<a class="case" href="#(.*?)">(.*?)</a>', part(text, name))
    return {unescape(label): dict(parse_qsl(unescape(link))) for link, label in found}


def test_the_saving_the_accuracy_and_the_listed_cases(report):
    text, rows = report(CASES, "--utilities", COSTS)
    costs = pd.read_csv(COSTS, index_col="action")
    opened = pd.DataFrame(rows).query("status == 'ok'").set_index("incident")
    chances = opened[[f"p_{cause}" for cause in costs]].astype(float).to_numpy()
    expected = chances @ costs.to_numpy().T
    assert figures(text, "saving") == approx([expected.max(1).sum() - expected.sum(0).max()])

    with pytest.warns(credo.Notice):
        evaluation = credo.evaluate(CASES, target="cause")
    assert figures(text, "accuracy") == [evaluation.accuracy]
    cells = re.findall(r'<td[^>]*style="[^>]*>(.*?)<', part(text, "confusion"))
    assert cells == [f"{n:.0f}" for row in evaluation.confusion.values() for n in row.values()]
    assert part(text, "calibration").count("<circle") == len(evaluation.calibration)

    opened["gain"] = chances @ costs.max().to_numpy() - expected.max(1)
    findings = list(opened.columns[:5])
    neediest = opened.drop_duplicates(findings).nlargest(MOST_LISTED, "gain")
    assert figures(text, "cases") == approx(list(neediest["gain"]))
    assert links(text) == {
        name: {column: cell for column, cell in row.items() if cell}
        for name, row in neediest[findings].iterrows()
    }


def test_a_click_loads_a_listed_case(report, tab, tmp_path, table):
    table["order_value"] = [random.Random(row).randint(10, 200) for row in range(len(table))]
    costs = INCIDENTS / "order_costs.csv"
    text, rows = report(table, "--costs", costs, "--column", "order_value=10,100,150")
    tab.open(tmp_path / "report.html")
    for name in list(links(text))[::7]:
        tab.page.get_by_role("link", name=name).click()
        seen, (row,) = tab.read(), (row for row in rows if row["incident"] == name)
        assert tab.page.inner_text("#loaded") == f"Loaded: {name}"
        for cause, p in seen["beliefs"]["cause"].items():
            assert p == approx(float(row[f"p_{cause}"]), abs=1e-9)
        assert seen["utilities"][row["action"]] == approx(float(row["expected_utility"]), abs=1e-9)
        for column in ("diagnosis", "because", "ask_next", "action"):
            assert (seen[column] or "") == row[column]


def test_labels_stay_text_and_a_phone_needs_no_sideways_scrolling(report, tab, tmp_path, table):
    odd = "</script><b>_<i>"
    table = table[:300].rename(columns={"delay": odd}).replace("stale_stock", odd)
    report(table.assign(incident=table["incident"] + odd), "--id", "incident")
    tab.page.set_viewport_size({"width": 360, "height": 700})
    tab.open(tmp_path / "report.html")
    assert not tab.page.locator("b, i").count()
    assert all(odd in tab.page.inner_text(f"#{name}") for name in ("cases", "confusion", "reading"))
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("options", [[], ["--model", MODEL]], ids=["learned", "given"])
def test_no_other_cell_gets_into_the_report(report, table, tmp_path, options):
    table = table[:400].copy()
    table["remark"] = [f"SECRET rang about parcel {row} again" for row in range(400)]
    table["serial"] = [f"SECRET{row}" for row in range(400)]
    table.loc[::20, "incident"] = "SECRET remark in the wrong column"
    if options:
        table.loc[:30, "delay"] = "SECRET remark in a finding"
        table.loc[40, "cause"] = "SECRET remark in the target"
    text, rows = report(table, *options)
    assert "SECRET" not in text
    assert str(tmp_path) not in text
    assert str(INCIDENTS) not in text
    assert "remark <span" in part(text, "reading")
    assert any(name.startswith("INC-") for name in links(text))
    if options:
        assert next(iter(links(text, "unsettled"))) == "INC-0002"
        assert f"first 10 of {sum(not row['diagnosis'] for row in rows)}." in text
        assert part(text, "unsettled").count("An unknown value in delay") == 10


@pytest.mark.parametrize(
    ("name", "cell", "is_shown"),
    [
        ("ticket", lambda row: 5000 + row, True),
        ("order", lambda row: f"A7/{row}", True),
        ("income", lambda row: 20_000 + 137 * row, False),
        ("phone", lambda row: 600_000_000 + 7919 * row, False),
        ("contact", lambda row: f"someone{row}@example.org", False),
        ("born", lambda row: f"{1700 + row}-03-04", False),
        ("note", lambda row: f"parcel {row} was left outside", False),
    ],
)
def test_only_a_plain_code_is_taken_for_the_identifier(report, table, name, cell, is_shown):
    table = table[:200].assign(incident=list(map(cell, range(200))))
    text, rows = report(table.rename(columns={"incident": name}), "--model", MODEL)
    cells = [row[name] for row in rows]
    for label, findings in links(text).items():
        row = rows[cells.index(label) if is_shown else int(label.removeprefix("row ")) - 1]
        assert findings.items() <= row.items()
    assert len(links(text)) == MOST_LISTED


def test_a_given_model_is_measured_as_the_batches_pass(report, incidents, monkeypatch, tmp_path):
    whole, _ = report(CASES, "--model", MODEL, "--utilities", COSTS)
    accuracy = credo.evaluate(CASES, target="cause", model=incidents).accuracy
    assert figures(whole, "accuracy") == approx([accuracy])

    from credo.tables.source import Source

    def in_pieces(self, positions, batches=Source.batches):
        for batch in batches(self, positions):
            for first in range(0, batch.row_count, 250):
                yield batch._replace(arrays=[a[first:][:250] for a in batch.arrays], row_count=250)

    monkeypatch.setattr(Source, "batches", in_pieces)
    pieces, _ = report(CASES, "--model", MODEL, "--utilities", COSTS)
    assert part(pieces, "cases") == part(whole, "cases")
    assert figures(pieces, "accuracy") == approx([accuracy])
    assert figures(pieces, "saving") == approx(figures(whole, "saving"))


def test_a_large_table_is_validated_on_a_sample_with_every_cause(report, table, monkeypatch):
    monkeypatch.setattr("credo.reporting._MOST_VALIDATED", 100)
    table.loc[0, "cause"] = "zebra"
    text, _ = report(table, "--structure", "naive")
    assert re.search("a sample of 10[01] known cases", text)
    assert "zebra" in part(text, "confusion")


def test_rows_without_an_action_and_a_table_without_causes(report, table):
    table = table[:50].drop(columns="cause").assign(order_value="40")
    table.loc[3, "order_value"], table.loc[5, "delay"] = "", "perhaps"
    text, _ = report(table, "--model", MODEL, "--costs", INCIDENTS / "order_costs.csv")
    assert list(links(text, "unsettled")) == ["INC-0004", "INC-0006"]
    assert "No number in order_value" in text
    assert "could not be measured" in text


def test_a_model_too_large_for_the_page_still_gets_its_report(report, monkeypatch):
    monkeypatch.setattr("credo.report.export.MOST_NUMBERS", 10)
    text, _ = report(CASES, "--model", MODEL)
    assert "Its tables hold 52 numbers" in text
    assert "INC-" in part(text, "cases")
    assert not links(text)


def test_a_report_on_a_database_query_does_not_quote_it(command, table, tmp_path):
    with sqlite3.connect(database := tmp_path / "shop.sqlite") as connection:
        table[:200].to_sql("cases", connection, index=False)
    connection.close()
    status, output, errors = command(
        *("diagnose", database, "--query", "SELECT * FROM cases WHERE incident <> 'SECRET'"),
        *("--target", "cause", "--into", "done", "--report", tmp_path / "r.html", "--json"),
    )
    assert status == 0, errors
    assert json.loads(output)["id"] == "incident"
    assert "SECRET" not in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--report", "report.pdf"], "must end in .html"),
        (["--report", "nowhere/report.html"], "cannot be written"),
        (["--report", "report.html", "--id", "incidnet"], 'Did you mean "incident"?'),
    ],
)
def test_a_bad_option_is_refused_before_any_file_is_written(
    command, tmp_path, monkeypatch, options, message
):
    monkeypatch.chdir(tmp_path)
    status, _, errors = command("diagnose", CASES, "--target", "cause", "-o", "out.csv", *options)
    assert (status, list(tmp_path.iterdir())) == (1, [])
    assert message in errors


@pytest.mark.parametrize("seed", range(10))
def test_the_shortlist_is_the_same_however_the_rows_arrive(seed):
    chance = np.random.default_rng(seed)
    codes, numbers = chance.integers(-1, 3, (3, 900), np.int16), chance.integers(0, 2, (1, 900)) / 2
    needs = (codes.sum(axis=0) + numbers[0]) % 3
    shortlist = Shortlist()
    for rows in np.split(np.arange(900), np.sort(chance.integers(0, 900, 6))):
        shortlist.add(
            needs[rows],
            lambda some, rows=rows: (codes[:, rows[some]], numbers[:, rows[some]]),
            lambda _: None,
            lambda some, rows=rows: rows[some].tolist(),
        )
    groups = defaultdict(list)
    for row in range(900):
        groups[-needs[row], tuple(codes[:, row]), tuple(numbers[:, row])].append(row)
    expected = [(len(rows), rows[:3]) for _, rows in sorted(groups.items())[:MOST_LISTED]]
    assert [(case.rows, case.names) for case in shortlist.cases] == expected


def test_a_remark_that_became_a_state_is_withheld(report, table, tab, tmp_path):
    table["remark"] = ""
    table.loc[[5, 9], "remark"] = ["Maria is  angry", "maria@example.org"]
    table.loc[[20, 21], "remark"] = "urgent"
    table.loc[11, "warehouse"] = "ask Maria first"
    table.loc[13, "cause"] = "Maria dropped it"
    table.loc[[5, 9, 11], "cause"] = ""
    text, rows = report(table)
    assert "p_Maria dropped it" in rows[0]
    assert "maria" not in text.lower()
    assert "4 values that may be free text" in text
    beliefs = tab.open(tmp_path / "report.html").read()["beliefs"]
    assert {"getafe", "zaragoza", "withheld 4"} == beliefs["warehouse"].keys()
