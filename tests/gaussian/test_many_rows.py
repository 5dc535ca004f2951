"""The ways of learning and scoring that only long tables take."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import credo


def readings(rows, apart, seed=0):
    random = np.random.default_rng(seed)
    causes = random.integers(3, size=rows)
    means, sds = 1e6 + apart * random.normal(size=(3, 5)), random.uniform(0.5, 2, (3, 5))
    means[1] = means[0] + 1  # Two causes stay in doubt, however far off the third is.
    table = pd.DataFrame(random.normal(means[causes], sds[causes]), columns=list("abcde"))
    return table.mask(random.random(table.shape) < 0.2 * (table.index > 60)[:, None]), causes


def learned(table, **options):
    return credo.learn(table, target="cause", structure="gaussian", smoothing=0, **options)


@pytest.mark.parametrize("apart", [1, 1e5])
def test_rows_get_the_answers_of_single_queries(apart, monkeypatch):
    monkeypatch.setattr("credo.gaussian.loners._ENTRIES_AT_ONCE", 30)
    monkeypatch.setattr("credo.gaussian.loners._FEWEST_CASES", 20)
    table, causes = readings(120, apart)
    net = learned(table.assign(cause=causes))
    table.loc[[3, 4, 5, 90], "b"] = 1e6 + 500
    for some in (table, table[["b", "d"]]):
        found = net.predict_proba(some, "cause")
        assert set(found.pop("status")) == {"ok"}
        expected = [[*net.query("cause", dict(row)).values()] for _, row in some.iterrows()]
        assert found.to_numpy() == approx(np.array(expected), abs=1e-12)


def test_a_wild_finding_drowns_no_other():
    def rows(second):
        return {"a": {"mean": 0, "sd": 1e-40}, "b": {"mean": second, "sd": 1e-40}}

    cause = {"cause": {"states": ["a", "b"], "table": "uniform"}}
    normals = {"x": rows(0), "y": rows(1e-40)}
    net = credo.Network(cause | {v: {"parents": "cause", "normal": normals[v]} for v in "xy"})
    found = net.predict_proba(pd.DataFrame({"x": [0, 1e-30, 1e-27, 1e100], "y": 0.0}), "cause")
    assert found.p_a[:2].tolist() == approx([1 / (1 + np.exp(-0.5))] * 2, abs=1e-15)
    assert found.status[2:].tolist() == ["a number is too far out"] * 2


@pytest.mark.parametrize("is_weighted", [False, True])
def test_learning_from_long_tables(is_weighted, monkeypatch):
    monkeypatch.setattr("credo.tables.frames.CELLS_A_BATCH", 20_000)
    table, causes = readings(9000, 1)
    table.loc[causes == 2, "e"] = 0.1
    weights = np.arange(9000.0) % 3 if is_weighted else np.ones(9000)
    known = pd.Series(causes).where(table.index % 10 > 0)
    net = learned(table.assign(cause=known), weights=weights)
    assert net.variables == ("cause", *table)
    for name, column in table.items():
        for cause, row in net.normal(name).items():
            is_used = (known == int(cause)) & column.notna()
            mean = np.average(column[is_used], weights=weights[is_used])
            variance = np.average((column[is_used] - mean) ** 2, weights=weights[is_used])
            assert row == approx({"mean": mean, "variance": variance}, rel=1e-12)
    assert net.normal("e")["2"] == {"mean": 0.1, "variance": 0}


def test_open_rows_that_differ_in_a_measurement_are_noticed():
    table, causes = readings(30_000, 1)
    table.loc[:999, "c"] += 2
    with pytest.warns(UserWarning, match="differ from the open ones: c is"):
        learned(table.assign(cause=pd.Series(causes).where(table.index >= 1000)))
