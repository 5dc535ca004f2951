import io
import math

import numpy as np
import pandas as pd
import pytest
import yaml
from hybrids import findings, from_corpus, random_network
from models import EXAMPLES
from pytest import approx

import credo

PATH = EXAMPLES / "continuous/pump.yaml"
PUMP = credo.load(PATH)


def given(row, target=None):
    return {name: value for name, value in row.items() if name != target and not pd.isna(value)}


@pytest.mark.parametrize("seed", range(6))
def test_samples_follow_the_posterior(seed):
    net, count = random_network(seed, discrete=seed % 4), 40_000
    evidence = findings(net, seed, 0.15 * seed)
    cases = net.sample(count, evidence, seed=seed)
    assert tuple(cases) == net.variables
    for name, exact in net.marginals(evidence).items():
        if name not in net.continuous:
            assert dict(cases[name].value_counts(normalize=True)) == approx(exact, abs=0.012)
        elif exact.variance:
            for share in (0.1, 0.5, 0.9):
                assert (cases[name] <= exact.quantile(share)).mean() == approx(share, abs=0.012)
        else:
            assert (cases[name] == exact.mean).all()


def test_sampling_options(command):
    cases = PUMP.sample(70_000, blanks=0.2, do={"ambient": 3}, seed=1)
    assert cases.isna().mean().tolist() == approx([0.2] * 6, abs=0.01)
    assert set(cases.ambient.dropna()) == {3}
    assert cases[:50].equals(PUMP.sample(50, blanks=0.2, do={"ambient": 3}, seed=1))
    batches = PUMP.sample_batches(70_000, blanks=0.2, do={"ambient": 3}, seed=1)
    assert cases.equals(pd.concat(batches))
    assert PUMP.sample(0).shape == (0, 6)
    assert set(PUMP.sample(99, {"flow": 0}).running) == {"no"}
    assert set(PUMP.sample(99, {"flow": 1e5}).fault) == {"blockage"}
    written = pd.read_csv(io.StringIO(command("sample", PATH, 20, "--seed", 1)[1]))
    assert written.flow.tolist() == approx(PUMP.sample(20, seed=1).flow.tolist(), rel=1e-15)
    with pytest.raises(credo.TooLarge):
        PUMP.sample(10**10)
    with pytest.raises(credo.ImpossibleEvidence):
        PUMP.sample(1, {"flow": 1, "running": "no"})


@pytest.mark.parametrize("is_shared", [True, False])
@pytest.mark.parametrize("seed", range(6))
def test_rows_get_the_answers_of_single_queries(seed, is_shared, monkeypatch):
    monkeypatch.setattr("credo.gaussian.rows._BYTES_A_SHARED_ROW", 1e9 * is_shared)
    monkeypatch.setattr("credo.gaussian.rows._BYTES_A_CHUNK", 20_000)
    net, target = (random_network(seed), f"d{seed % 3}") if seed else (PUMP, "fault")
    cases = net.sample(30, blanks=0.35, seed=seed)
    found = net.predict_proba(cases, target)
    assert set(found.pop("status")) == {"ok"}
    expected = [
        list(net.query(target, given(r, target)).values()) for r in cases.to_dict("records")
    ]
    assert found.to_numpy() == approx(np.array(expected), abs=1e-12)


def test_cells_as_people_write_them(write):
    rows = ["yes;40,5", "yes;NA", "no;3", "yes;high", "yes;1e50", "yes;inf", "maybe;40,5"]
    path = write("cases.csv", "\n".join(["running;flow", *rows]))
    found = PUMP.predict_proba(path, "fault")
    assert found.status.tolist() == [
        "ok",
        "ok",
        "impossible evidence",
        'unknown value "high" in flow',
        "a number is too far out",
        'unknown value "inf" in flow',
        'unknown value "maybe" in running',
    ]
    expected = PUMP.query("fault", {"flow": 40.5})["none"]
    assert found.p_none.tolist() == approx([expected, 0.9, *[math.nan] * 5], nan_ok=True)
    assert PUMP.predict_proba(path, "fault", unknown="blank").p_none[3] == approx(0.9)
    with pytest.raises(credo.DataError, match='line 5, column "flow": "high"'):
        PUMP.fit(path)


def test_fitting_complete_rows_is_least_squares():
    cases = PUMP.sample(3000, seed=2)
    net = PUMP.fit(cases, smoothing=0)
    own = cases[cases.fault == "bearing"]
    design = np.c_[np.ones(len(own)), own.ambient, own.flow]
    (intercept, *slopes), (squares,), *_ = np.linalg.lstsq(design, own.temperature)
    row = net.normal("temperature")["bearing"]
    assert [row["intercept"], *row["slopes"].values()] == approx([intercept, *slopes], rel=1e-9)
    assert row["variance"] == approx(squares / len(own), rel=1e-9)
    assert net.normal("flow")["no"]["none"] == {"mean": 0, "variance": 0}
    blanked = PUMP.fit(PUMP.sample(3000, blanks=0.1, seed=2), smoothing=0)
    assert blanked.normal("flow")["no"]["none"] == {"mean": 0, "variance": 0}
    twice = PUMP.fit(pd.concat([cases, cases[:500]])).normal("ambient")
    assert PUMP.fit(cases, weights=1 + (cases.index < 500)).normal("ambient") == approx(twice)


def test_collinear_parents_exact_sums_and_large_means():
    a = np.random.default_rng(0).normal(size=(2, 200))
    cases = pd.DataFrame({"a": a[0], "b": 2 * a[0], "c": 0.1, "t": 1e9 + a[1], "y": 4 * a[0] + 1})
    normal = {"intercept": 0, "slopes": dict.fromkeys("abc", 0), "sd": 1}
    definition = {name: {"normal": {"mean": 0, "sd": 1}} for name in "abct"}
    net = credo.Network(definition | {"y": {"parents": list("abc"), "normal": normal}}).fit(cases)
    assert net.normal("y")["slopes"] == approx({"a": 2, "b": 1, "c": 0})
    assert net.normal("y")["variance"] == net.normal("c")["variance"] == 0
    assert net.normal("t")["variance"] == approx(a[1].var(), rel=1e-6)
    assert all(net.log_probability(row) > -math.inf for row in cases.to_dict("records"))


def test_thin_rows_and_priors():
    cases = PUMP.sample(40, {"fault": "none", "running": "yes"}, seed=1)
    cases.loc[0, "fault"] = "bearing"
    rows = PUMP.fit(cases).normal("flow")["yes"]
    assert rows["bearing"]["mean"] == cases.flow[0]
    assert rows["bearing"]["variance"] > 1
    assert rows["blockage"]["mean"] == approx(cases.flow.mean())
    rows = PUMP.fit(cases, prior=3).normal("flow")["yes"]
    assert rows["bearing"]["mean"] == approx((cases.flow[0] + 3 * 47) / 4)
    assert rows["blockage"] == approx({"mean": 30, "variance": 64})


def test_no_row_is_dropped():
    """With x always seen, the maximum is known in closed form (Anderson, 1957)."""
    x, noise = np.random.default_rng(1).normal(size=(2, 400))
    cases = pd.DataFrame({"x": x, "y": np.where(x < 0.3, 2 * x + noise, np.nan)})
    row = {"intercept": 0, "slopes": {"y": 0}, "sd": 1}
    net = credo.Network(
        {"y": {"normal": {"mean": 0, "sd": 1}}, "x": {"parents": "y", "normal": row}}
    )
    line = np.polyfit(*cases.dropna().to_numpy().T, 1)
    assert net.fit(cases, smoothing=0).query("y").mean == approx(
        np.polyval(line, x.mean()), abs=1e-6
    )


@pytest.mark.parametrize("is_shared", [True, False])
def test_em_ends_at_a_maximum_of_the_likelihood(is_shared, monkeypatch, tmp_path):
    monkeypatch.setattr("credo.gaussian.rows._BYTES_A_SHARED_ROW", 1e9 * is_shared)
    truth = random_network(43, discrete=2, continuous=2)
    cases = truth.sample(250, blanks=0.15, seed=1)
    truth.fit(cases, smoothing=0).save(tmp_path / "net.yaml")
    definition = yaml.safe_load((tmp_path / "net.yaml").read_text())["variables"]
    rows = list(map(given, cases.to_dict("records")))

    def likelihood():
        return sum(map(credo.Network(definition).log_probability, rows))

    best, row = likelihood(), definition["x1"]["normal"]
    assert best > sum(map(truth.log_probability, rows))
    while "a" in row:
        row = row["a"]
    table = definition["d0"]["table"]
    places = [(row, key) for key in row if key != "slopes"] + [(row["slopes"], "x0")]
    for step in (-1e-3, 1e-3):
        for holder, key in places:
            holder[key] += step
            assert likelihood() < best, key
            holder[key] -= step
        definition["d0"]["table"] = [table[0] + step, table[1] - step, *table[2:]]
        assert likelihood() < best
        definition["d0"]["table"] = table


def test_em_jumps_ahead():
    """Plain steps take about a hundred to settle here."""
    truth = random_network(1, discrete=2, continuous=4)
    cases = truth.sample(400, blanks=0.4, seed=1)
    early, settled = (truth.fit(cases, smoothing=0, max_iterations=most) for most in (40, None))
    for name in truth.continuous:
        assert early.query(name).mean == approx(settled.query(name).mean, abs=1e-8)


def test_a_hidden_switch_is_found():
    random = np.random.default_rng(0)
    cases = pd.DataFrame({"x": np.r_[random.normal(100, 1, 300), random.normal(110, 2, 700)]})
    row = {"mean": 0, "sd": 1}
    net = credo.Network(
        {
            "c": {"states": ["a", "b"], "table": "uniform"},
            "x": {"parents": "c", "normal": {"a": row, "b": row}},
        }
    ).fit(cases)
    found = [number for part in net.query("x").components for number in part[1:3]]
    assert found == approx([0.7, 110, 0.3, 100], rel=0.01)


def test_mixtures_of_thousands_of_rows(corpus):
    net = credo.Network(from_corpus(corpus / "gaussian/mehra.clg.json.gz"))
    cases = net.sample(4, seed=1).drop(columns=["t2m", "no2"])
    found = net.predict_proba(cases, "Type")
    for k, case in enumerate(cases.to_dict("records")):
        assert found.iloc[k, :-1].tolist() == approx(
            [*net.query("Type", given(case, "Type")).values()]
        )
    with pytest.raises(credo.TooLarge):
        net.query("ssr")


@pytest.fixture
def readings():
    random = np.random.default_rng(3)
    cause = random.integers(3, size=300)
    cases = pd.DataFrame(random.normal(cause[:, None] * [2, -1, 0], 1), columns=["u", "v", "w"])
    return cases.round(3).assign(cause=np.array(["a", "b", "c"])[cause])


def test_naive_bayes_matches_scikit_learn(readings):
    from sklearn.naive_bayes import GaussianNB

    net = credo.learn(readings, target="cause", structure="gaussian", smoothing=0)
    for columns in (["u", "v", "w"], ["v"]):
        peer = GaussianNB(var_smoothing=0).fit(readings[columns], readings.cause)
        blanked = readings.assign(**{name: np.nan for name in "uvw" if name not in columns})
        found = net.predict_proba(blanked, "cause").iloc[:, :3].to_numpy()
        assert found == approx(peer.predict_proba(readings[columns]), abs=1e-12)
    with pytest.raises(credo.DataError, match="gaussian"):
        credo.evaluate(readings, target="cause", structure="gaussian")


def test_diagnose_with_naive_bayes(readings, command, write, tmp_path):
    readings["kind"] = np.where(readings.index % 2, "x", "y")
    readings["u"] = readings.u.astype(str) + " kg"
    opened = "4.5 kg,-2,0,,x\n,,0.1,,x\n,,,,\n1 kg,,0,,x\n"
    cases, model = write("cases.csv", readings.to_csv(index=False) + opened), tmp_path / "m.yaml"
    how = ["--target", "cause", "--structure", "gaussian"]
    stakes = ["--utilities", write("u.csv", "action,a,b,c\nwait,0,0,-9\nfix,-2,-2,0\n")]
    assert command("learn", cases, *how, "-o", model)[0] == 0
    assert command("learn", cases, "--model", model)[0] == 0
    output = command("diagnose", cases, *how)[1]
    assert output == command("diagnose", cases, *how[:2], "--model", model)[1]
    found = pd.read_csv(io.StringIO(output))[300:].reset_index()
    expected = credo.load(model).query("cause", {"u": "4.5 kg", "v": -2, "w": 0, "kind": "x"})
    assert found.p_c[0] == approx(expected["c"], abs=1e-4)
    assert found.because[0].startswith("u=4.5kg, v=-2")
    assert found.because[0].endswith("(vs b)")
    assert found.ask_next.fillna("").tolist() == ["", "u", "v"]
    acted = pd.read_csv(io.StringIO(command("diagnose", cases, *how, *stakes)[1]))[300:]
    assert acted.action.tolist() == ["fix", "fix", "wait"]
    assert acted.ask_next.tolist()[1] == "u"


def test_diagnose_with_any_network(command, write):
    cases = write("cases.csv", PUMP.sample(20, blanks=0.3, seed=1).to_csv(index=False))
    status, output, error = command("diagnose", cases, "--target", "fault", "--model", PATH)
    assert status == 0
    assert "because and ask_next are left empty" in error
    found = pd.read_csv(io.StringIO(output)).query("status == 'ok'")
    expected = PUMP.predict_proba(cases, "fault").p_none[found.index]
    assert found.p_none.tolist() == approx(expected.tolist(), abs=1e-4)
