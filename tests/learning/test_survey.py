import warnings

import numpy as np
import pandas as pd
import pytest

import credo
from credo.learning.survey import Survey
from credo.tables import delimited
from credo.tables.opening import open_table

ROWS = 400
CAUSES = np.random.default_rng(0).choice(["late", "lost", "broken"], ROWS)
LATE = "filled only once the cause is known"


@pytest.fixture
def chance():
    return np.random.default_rng(1)


def survey(columns, overrides=None, causes=None):
    """The columns beside a cause and a harmless finding."""
    table = pd.DataFrame(columns)
    causes = np.resize(CAUSES, len(table)) if causes is None else causes
    table = table.assign(cause=causes, other=np.resize(["u", "v"], len(table)))
    return Survey(open_table(table, []), "cause", overrides or {}, None)


def variable(found, name="x"):
    cases = found.cases()
    position = cases.variables.position(name)
    return cases.variables[position], cases.codes[position]


def treatment(name, cells):
    found = survey({name: cells})
    return found.set_aside.get(name) or ("bins" if variable(found, name)[0].cuts else "states")


@pytest.mark.parametrize(
    ("cells", "states"),
    [
        (["None", "mild", "severe", "NA", "?"], ("mild", "None", "severe")),
        (["yes", "yes", "Y", "TRUE", "1", "no", "no", " No ", "0"], ("no", "yes")),
        (["yes", "yes", "Y", "1", "no", "no", "FALSE", "unsure"], ("no", "unsure", "yes")),
        (["yes", "no", "1", "2"], ("1", "2", "no", "yes")),
        (["LIVE", "DIE", "NA", "#DIV/0!", "NULL"], ("DIE", "LIVE")),
        (["N", "N", "no", "TRUE", "TRUE", "Yes"], ("no", "Yes")),
        (["M", "M", "m", "F", "F", "f"], ("F", "M")),
        (["UK", "UK", "uk", "US"], ("UK", "US")),
        (["t", "n", "f", "y"], ("f", "n", "t", "y")),
        (["getafe", "getafe", "GETAFE ", "getafe\u200b", "Madrid"], ("getafe", "Madrid")),
        (["10", "2", "2.0", "2.0", "NaN"], ("2", "10")),
        (["0,5", "1,25"], ("0.5", "1.25")),
        ([True, False, None], ("False", "True")),
        (["yes", "yes", 1, False], ("False", "yes")),
    ],
)
def test_states_are_found_from_spellings(cells, states):
    assert variable(survey({"x": cells * 2}))[0].states == states


@pytest.mark.parametrize(
    "states",
    [
        ("AA", "Aa", "aa"),
        ("APAC", "EU", "NA"),
        ("AB", "Ab", "ab"),
        ("A", "a"),
        ("eu", "na"),
        ("1.1", "1.10", "1.2"),
    ],
)
def test_doubtful_codes_stay_apart_with_a_notice(states):
    with pytest.warns(credo.Notice, match='column "x"'):
        assert variable(survey({"x": states * 3}))[0].states == states


def test_columns_of_odd_types_mean_what_they_print():
    found = survey(
        {
            "age": pd.cut([1, 5, 9, 2], [0, 4, 10]),
            "month": pd.PeriodIndex(["2020-01", "2020-02"] * 2, freq="M"),
            "dose": np.array([0.1, 0.2] * 2, np.float32),
            "level": pd.Categorical([*"abab"], [*"cba"]),
            "raw": [b"p", b"q"] * 2,
        }
    )
    states = [variable(found, name)[0].states for name in ("age", "month", "dose", "level", "raw")]
    assert states[:3] == [("(0, 4]", "(4, 10]"), ("2020-01", "2020-02"), ("0.1", "0.2")]
    assert states[3:] == [("a", "b"), ("p", "q")]


def test_what_is_no_finding_is_set_aside(chance):
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(chance.integers(0, 300, ROWS), "D")
    moments = days + pd.to_timedelta(chance.integers(0, 86400, ROWS), "s")
    layouts = (
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%d.%m.%y",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y%m%d",
        "%H:%M",
        "%Y-%m-%dT%H:%M:%SZ",
    )
    expected = {
        "dates or times": [
            ("x", days),
            ("x", moments - days),
            ("x", (days - pd.Timestamp("1899-12-30")).days),
            ("created_at", (moments - pd.Timestamp(0)).total_seconds()),
            *(("x", moments.strftime(layout)) for layout in layouts),
        ],
        "an identifier": [
            ("x", chance.permutation(ROWS) + 5000),
            ("x", [7, *range(7, ROWS + 6)]),
            ("Ticket No.", chance.choice(10**6, ROWS, replace=False)),
            ("x", chance.integers(600_000_000, 700_000_000, ROWS)),
        ],
        "an identifier or free text": [
            ("x", [f"INC-{k}" for k in range(3000)]),
            ("x", ["fine"] * 380 + [f"the customer rang about order {k}" for k in range(20)]),
            ("customer_id", chance.integers(0, 500, ROWS)),
        ],
        "always the same": [("x", ["ours", "Ours"] * 200)],
        "always blank": [("x", [None] * ROWS)],
        "almost always blank": [("x", ["ring back", "see file", *[None] * (ROWS - 2)])],
    }
    for reason, columns in expected.items():
        assert [treatment(*column) for column in columns] == [reason] * len(columns)


def test_what_only_resembles_those_is_kept(chance):
    expected = {
        "bins": [
            ("price", np.sort(chance.choice(10**6, ROWS, replace=False))),
            ("age", [21, 23, 24, 27, 29, 30, 32, 35, 36, 38, 40, 41]),
            ("weight", [1.5, 2.25, 7.1, 3.3, 9.9, 4.4, 0.2, 5.8]),
            ("salary", chance.integers(37_000, 51_000, ROWS)),
            ("paid", chance.integers(0, 90, ROWS)),
            ("copy number", chance.integers(0, 30, ROWS)),
        ],
        "states": [
            ("country", [f"land {k % 20}" for k in range(32)]),
            ("store_id", chance.integers(100, 130, ROWS)),
            ("errorCode", chance.choice(range(400, 520, 6), ROWS)),
            ("x", [f"{k % 30:05}" for k in range(ROWS)]),
            ("grade", chance.integers(1, 11, ROWS)),
            ("shift", ["06:00", "14:00", "22:00"] * 20),
            ("version", ["1.2.10", "1.2.11", "2.0.12"] * 20),
            ("seat", [f"{k % 7}{'ABC'[k % 3]}" for k in range(ROWS)]),
        ],
    }
    for kind, columns in expected.items():
        assert [treatment(*column) for column in columns] == [kind] * len(columns)


@pytest.mark.parametrize("rows", [60, 3000])
@pytest.mark.parametrize(
    "written",
    [
        "{:.2f}".format,
        "{:,.2f}".format,
        " {:.8e} ".format,
        "{:.2f} kg".format,
        "{:.2f}%".format,
        lambda x: f"(${-x:,.2f})" if x < 0 else f"${x:,.2f}",
        lambda x: f"{x:.2f}".replace(".", ","),
        lambda x: f"{x:,.2f} €".translate(str.maketrans(",.", ".,")),
        lambda x: f"{x:,.2f}".translate(str.maketrans(",.-", "\xa0,\N{MINUS SIGN}")),
    ],
)
def test_numbers_mean_the_same_however_they_are_written(chance, written, rows):
    numbers, cuts = chance.normal(0, 3000, rows).round(2), [-1500, -3, 250.5, 1000, 4000]
    coded, codes = variable(survey({"x": list(map(written, numbers))}, {"x": cuts}))
    assert codes.tolist() == np.digitize(numbers, cuts).tolist()
    assert [coded.position(written(number)) for number in numbers] == codes.tolist()
    assert treatment("x", list(map(written, numbers))) == "bins"


@pytest.mark.parametrize(("mark", "other"), [(".", ","), (",", ".")])
def test_a_mark_before_three_digits_is_settled_by_the_table_or_the_user(mark, other):
    grams = [f"{number:,}".replace(",", other) for number in range(800, 2000, 50)]
    with pytest.raises(credo.DataError, match=r'"x": "1.000" could have a decimal mark'):
        survey({"x": grams})
    told = survey({"x": grams}, {"x": "point" if mark == "." else "comma"})
    shown = survey({"x": grams, "rate": [f"0{mark}5", f"1{mark}5"] * 12})
    assert variable(told)[0].cuts == variable(shown)[0].cuts
    assert min(variable(told)[0].cuts) > 800


def test_words_among_numbers(chance):
    cells = [*map(str, chance.integers(0, 90, 200)), *["-"] * 150, "-999", "-999.0", "<5", "1O"]
    with pytest.warns(credo.Notice, match='without 1 cell of text, such as "1O"'):
        found = survey({"x": cells}, {"x": {-999: "?", "<5": 2}})
    coded, codes = variable(found)
    assert codes[200:].tolist() == [-1] * 152 + [0, -1]
    assert coded.spellings == {"-": "?", "-999": "?", "<5": coded.states[0]}
    assert found.merged == {"x": {"?": ["-", "-999"], "2": ["<5"]}}


def test_limits_and_usual_words_among_numbers():
    cells = [*map(str, range(5, 65)), "<5", "65+", *["never"] * 40] * 2
    coded, codes = variable(survey({"x": cells}, {"x": [5, 65]}))
    assert codes[59:63].tolist() == [1, 0, 2, -1]
    assert coded.spellings == {"<5": "<5", "65+": ">=65", "never": "?"}
    assert treatment("x", cells) == "bins"


def test_a_column_may_become_crowded_in_a_later_block(write, monkeypatch, chance):
    monkeypatch.setattr(delimited, "_BLOCK", 2000)
    numbers = np.r_[np.zeros(900), chance.normal(size=2000).round(4)]
    table = pd.DataFrame({"x": numbers, "cause": np.resize(CAUSES, 2900)})
    path = write("cases.csv", table.to_csv(index=False, sep=";", decimal=","))
    found = Survey(open_table(path, []), "cause", {"x": [-1, 1]}, None)
    assert variable(found)[1].tolist() == np.digitize(numbers, [-1, 1]).tolist()


@pytest.mark.parametrize("open_cases", [1, 3, 200])
@pytest.mark.parametrize("placeholder", [None, "pending", "-", "awaiting review"])
def test_a_column_filled_with_hindsight_is_set_aside(open_cases, placeholder):
    is_open = np.arange(ROWS) < open_cases
    fix = pd.Series(CAUSES).map({"late": "wait", "lost": "resend", "broken": "refund"})
    columns, causes = {"x": fix.mask(is_open, placeholder)}, np.where(is_open, "", CAUSES)
    assert survey(columns, causes=causes).set_aside == {"x": LATE}
    assert not survey(columns, {"x": "category"}, causes).set_aside


def test_hindsight_in_numbers_and_with_a_few_exceptions(chance):
    is_open = np.arange(ROWS) < 200
    columns = {
        "refund": np.where(is_open, 0, chance.integers(1, 90, ROWS)),
        "fix": np.where(np.arange(ROWS) < 197, "", CAUSES),
        "state": np.where(is_open, "open", "closed"),
    }
    found = survey(columns, causes=np.where(is_open, "", CAUSES))
    assert found.set_aside == dict.fromkeys(columns, LATE)


def test_real_findings_are_not_taken_for_hindsight(chance):
    first = np.arange(ROWS) < 10
    columns = {
        "outage": np.where(first | (chance.random(ROWS) < 0.03), "E17", "fine"),
        "rarely_noted": np.where(first | (chance.random(ROWS) < 0.9), "", CAUSES),
    }
    assert not survey(columns, causes=np.where(first, "", CAUSES)).set_aside
    first = np.arange(ROWS) < 2
    untested = {"x": np.where(first, "", chance.choice(["yes", "no"], ROWS))}
    assert not survey(untested, causes=np.where(first, "", CAUSES)).set_aside


def test_placeholders_in_the_target():
    columns, causes = {"x": [*"pqqp"] * 3}, ["a", "b", "TBD", "NA"] * 3
    with pytest.warns(credo.Notice, match='"TBD" is no cause'):
        assert survey(columns, causes=causes).causes[:4].tolist() == [0, 1, -1, -1]
    assert survey(columns, {"cause": "category"}, causes).causes[:4].tolist() == [0, 1, 2, -1]
    assert survey(columns, causes=["+", "-", "++"] * 4).causes.min() == 0
    with pytest.warns(credo.Notice, match="--same cause unknown"):
        survey(columns, causes=["a", "b", "unknown"] * 4)


@pytest.mark.parametrize(
    ("how", "cells", "states"),
    [
        ("exact", ["yes", "Yes", "NA", "?"], ("NA", "Yes", "yes")),
        ("category", list(range(12)), tuple(map(str, range(12)))),
        ([2], [1, 2, 3], ("<2", ">=2")),
        ({"gtf": "Getafe", "zz": "?"}, ["GTF", "Getafe", "Leon", "zz"], ("Getafe", "Leon")),
        ({"NA": "NA"}, ["NA", "K"], ("K", "NA")),
    ],
)
def test_overrides(how, cells, states):
    assert variable(survey({"x": cells * 2}, {"X": how}))[0].states == states


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"x": "numbr"}, 'Did you mean "number"'),
        ({"x": "number"}, '"x": does not hold numbers'),
        ({"x": []}, "a list of cuts"),
        ({"x": {"r": "p"}}, '"r" is not a value'),
        ({"n": {"r": "?"}}, '"r" is not a value'),
        ({"n": {"1.5": "low"}}, "a number or ?"),
        ({"y": "ignore"}, '"y" is not a column'),
        ({"cause": "ignore"}, "cannot be set aside"),
        ({"cause": [1]}, "a target is not binned"),
        (dict.fromkeys(["x", "n", "other"], "ignore"), "no column to learn from"),
    ],
)
def test_bad_overrides(overrides, message):
    with pytest.raises(credo.DataError, match=message):
        survey({"x": [*"pq"] * 10, "n": np.arange(20) / 2}, overrides)


def test_real_tables(corpus):
    def read(name, target, **options):
        with warnings.catch_warnings(action="ignore", category=credo.Notice):
            table = credo.read_table(corpus / "tables" / name, **options)
            found = Survey(open_table(table, []), target, {}, None)
        return set(found.set_aside), {v.name for v in found.cases().variables if v.cuts}

    assert read("titanic.csv", "Survived") == (
        {"PassengerId", "Name", "Ticket", "Cabin"},
        {"Age", "Fare"},
    )
    measured = {f"column{k}" for k in (1, 3, 5, 11, 12, 13)}
    assert read("adult.csv.gz", "column15", header=False) == (set(), measured)
    assert read("mushroom.csv.gz", None) == ({"veil-type"}, set())


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([f"{k / 4}" for k in range(60)] * 2, "a measurement"),
        ([f"n{k}" for k in range(60)], "an id"),
    ],
)
def test_a_target_that_is_no_set_of_classes_is_refused(values, kind):
    table = pd.DataFrame({"target": values, "x": np.resize(["a", "b"], len(values))})
    with pytest.raises(credo.DataError, match=f"60 different values, and looks like {kind}"):
        credo.learn(table, target="target")
    net = credo.learn(table, target="target", structure="naive", columns={"target": "category"})
    assert len(net.states("target")) == 60
