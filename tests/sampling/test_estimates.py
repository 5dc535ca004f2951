import functools
import pickle
import random
import time
import warnings

import oracle
import pytest
from models import AB, COPY, EXAMPLES, binary, random_evidence, random_network
from pytest import approx

import credo

WITH_EVIDENCE = ["guided", "rejection", "likelihood-weighting", "gibbs"]
every_sampler = pytest.mark.parametrize("method", WITH_EVIDENCE)

ALARM = {
    "a": binary([0.3]),
    "b": binary([0.4, 0.2], "a"),
    "c": binary([0.5, 0.1], "b"),
    "noisy": {"states": ["t", "f"], "noisy_or": {"a": 0.8, "b": 0.6, "c": 0.3}, "leak": 0.05},
    "rule": {"states": ["t", "f"], "formula": "a or (b and not c)"},
    "last": binary([0.9, 0.6, 0.3, 0.1], "noisy", "rule"),
}
RING = credo.MarkovNetwork(
    {name: ["up", "down"] for name in "abcde"},
    [
        {"variables": list(pair), "table": {"up": [3, 1], "down": [1, 2]}}
        for pair in ("ab", "bc", "cd", "da")
    ],
)


def assert_close(estimate, exact):
    assert estimate.is_reliable
    assert list(estimate) == list(exact)
    for state, p in exact.items():
        assert abs(estimate[state] - p) <= 5 * estimate.standard_error[state] + 1e-12
        assert p or not estimate[state]


@pytest.fixture(params=["whole", "split"])
def _tables_of_any_size(request, monkeypatch):
    """Small networks are eliminated exactly and drawn from merged tables, unless this forbids."""
    if request.param == "split":
        monkeypatch.setattr("credo.sampling.guided._MOST_ENTRIES", 0)
        monkeypatch.setattr("credo.sampling.program._WORTH_MERGING", 0)


@functools.cache
def random_question(seed):
    definition = random_network(seed, size=8)
    worlds = oracle.joint(definition)
    evidence = random_evidence(definition, random.Random(seed), 0.25)
    chance = oracle.probability(worlds, evidence)
    exact = {name: oracle.posterior(worlds, name, evidence) for name in definition if chance}
    return credo.Network(definition), evidence, chance, exact


@every_sampler
@pytest.mark.usefixtures("_tables_of_any_size")
def test_random_networks_match_enumeration(method):
    for seed in range(30):
        net, evidence, chance, exact = random_question(seed)
        if not chance:
            with pytest.raises(credo.ImpossibleEvidence):
                net.marginals(evidence, method=method, samples=1000, seed=seed)
        elif chance > 0.02:
            found = net.marginals(evidence, method=method, samples=20_000, seed=seed)
            for name, estimate in found.items():
                assert_close(estimate, exact[name])


@every_sampler
@pytest.mark.usefixtures("_tables_of_any_size")
@pytest.mark.parametrize(
    ("evidence", "do"),
    [
        ({"last": "t"}, None),
        ({"noisy": "f", "rule": "t"}, None),
        ({"noisy": {"t": 9, "f": 2}}, {"b": "t"}),
        (["a=t or c=t", {"last": {"t", "f"}}], {"noisy": "f"}),
    ],
)
def test_every_kind_of_variable_and_finding(method, evidence, do):
    net = credo.Network(ALARM)
    exact = net.marginals(evidence, do=do, method="enumeration")
    for name, estimate in net.marginals(evidence, do=do, method=method, seed=1).items():
        assert_close(estimate, exact[name])
    joint = net.query(["last", "a"], evidence, do=do, method=method, seed=1)
    assert_close(joint, net.query(["last", "a"], evidence, do=do, method="enumeration"))


@pytest.mark.usefixtures("_tables_of_any_size")
@pytest.mark.parametrize("method", ["guided", "gibbs"])
@pytest.mark.parametrize("evidence", [None, {"a": "down"}, "a=up or c=down"])
def test_markov_networks(method, evidence):
    exact = RING.marginals(evidence, method="enumeration")
    for name, estimate in RING.marginals(evidence, method=method, seed=1).items():
        assert_close(estimate, exact[name])


@every_sampler
@pytest.mark.parametrize(
    ("model", "variable", "evidence", "state", "figure"),
    [
        ("incidents/incidents", "cause", "delay and warehouse=getafe", "stale_stock", 0.567),
        ("incidents/incidents", "warehouse", "wrong_product=yes", "zaragoza", 0.646),
        ("incidents/naive_bayes", "cause", "damaged_package=yes", "transport_damage", 50 / 63),
        ("textbook/sprinkler", "rain", "wet=yes", True, 83 / 195),
        ("textbook/sprinkler", "rain", "wet and sprinkler=on", True, 9 / 37),
    ],
)
def test_worked_examples(method, model, variable, evidence, state, figure):
    net = credo.load(EXAMPLES / f"{model}.yaml")
    estimate = net.query(variable, evidence, method=method, samples=100_000, seed=1)
    assert estimate[state] == approx(figure, abs=4 * estimate.standard_error[state] + 0.0005)
    assert estimate.standard_error[state] < 0.005


@pytest.mark.filterwarnings("ignore::credo.Notice")
@pytest.mark.parametrize("method", [*WITH_EVIDENCE, "direct", "split"])
def test_intervals_cover_the_exact_answer_in_90_to_99_of_100_runs(method, monkeypatch):
    if method == "split":
        monkeypatch.setattr("credo.sampling.guided._MOST_ENTRIES", 0)
    net, evidence = credo.Network(ALARM), None if method == "direct" else {"last": "t"}
    exact, method = net.marginals(evidence), method.replace("split", "guided")
    runs = [net.marginals(evidence, method=method, samples=4000, seed=seed) for seed in range(200)]
    for name in ("a", "c", "rule"):
        intervals = [run[name].interval("t") for run in runs]
        assert 0.9 <= sum(low <= exact[name]["t"] <= high for low, high in intervals) / 200 <= 0.99


@every_sampler
def test_a_seed_gives_the_same_on_any_number_of_threads(method, monkeypatch):
    found = []
    for threads, seed in (("1", 1), ("3", 1), ("3", 2)):
        monkeypatch.setenv("CREDO_THREADS", threads)
        answers = credo.Network(ALARM).marginals(
            "last=t", method=method, precision=0.005, seed=seed
        )
        found.append([(dict(answer), vars(answer)) for answer in answers.values()])
    assert found[0] == found[1] != found[2]


@every_sampler
def test_a_precision_is_met_without_much_waste(method):
    estimate = credo.Network(ALARM).query("a", "last=t", method=method, precision=0.004, seed=1)
    low, high = estimate.interval("t")
    assert 0.002 < (high - low) / 2 <= 0.004


@every_sampler
def test_a_precision_that_is_not_met_is_reported(method):
    with pytest.warns(credo.Notice, match="stopped after .* and not 1e-05"):
        credo.Network(AB).query("A", "B=t", method=method, precision=1e-5, samples=9000, seed=1)


def test_the_search_for_a_precision_ends(monkeypatch):
    monkeypatch.setattr("credo.sampling.budget._MOST_CELLS", 4_000_000)
    with pytest.warns(credo.Notice, match="stopped after 200,000 samples"):
        credo.Network(AB).query("A", method="direct", precision=1e-9)


@pytest.mark.parametrize("method", ["likelihood-weighting", "gibbs"])
def test_a_time_budget_ends_the_run(method):
    net = credo.Network(AB)
    net.query("A", "B=t", method=method, seed=1)
    started = time.monotonic()
    with warnings.catch_warnings(action="ignore"):
        estimate = net.query("A", "B=t", method=method, seconds=0.2, seed=1)
    assert 0.02 < time.monotonic() - started < 10
    assert_close(estimate, {"t": 3 / 7, "f": 4 / 7})


def test_an_estimate_says_that_it_is_one():
    net = credo.Network(AB)
    found = net.marginals({"B": True}, method="gibbs", samples=6400, seed=1)
    estimate = pickle.loads(pickle.dumps(found["A"]))
    assert isinstance(estimate, credo.Estimate)
    assert not isinstance(net.query("A"), credo.Estimate)
    assert repr(estimate).startswith("<Estimate (gibbs): 6,400 samples, ")
    assert estimate.r_hat == approx(1, abs=0.01)
    assert estimate.standard_error[True] == approx((12 / 49 / 6400) ** 0.5, rel=0.3)
    assert (found["B"].interval("t"), found["B"].interval("f")) == ((1, 1), (0, 0))


def test_a_state_that_was_never_drawn_still_has_an_error():
    net = credo.Network({"A": binary([1e-9])})
    estimate = net.query("A", method="direct", samples=1000, seed=1)
    assert (estimate["t"], estimate.standard_error["t"]) == (0, approx(0.0014, abs=1e-4))
    assert estimate.interval("t") == approx((0, 0.005), abs=1e-3)


@every_sampler
@pytest.mark.parametrize("samples", [1, 2, 50])
def test_a_handful_of_samples_is_unreliable(method, samples):
    with warnings.catch_warnings(record=True, action="always") as notices:
        estimate = credo.Network(AB).query("A", method=method, samples=samples, seed=1)
    assert (
        estimate.is_reliable == (not notices) == (estimate.samples > 100 and estimate.r_hat < 1.05)
    )
    assert sum(estimate.values()) == approx(1)


@every_sampler
def test_impossible_evidence_is_named_though_the_question_is_elsewhere(method):
    with pytest.raises(credo.ImpossibleEvidence, match="A=t, B=f"):
        credo.Network(COPY).query("C", {"A": "t", "B": "f"}, method=method)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gibs"}, 'Did you mean "gibbs"'),
        ({"samples": 10}, "go with a sampling method"),
        ({"method": "direct", "evidence": "B=t"}, "cannot take evidence"),
        ({"method": "guided", "exact": True}, "not exact fractions"),
        ({"method": "guided", "samples": 0}, "whole number of 1 or more"),
        ({"method": "guided", "samples": 1.5}, "whole number"),
        ({"method": "guided", "samples": 10**30}, "at most"),
        ({"method": "guided", "seed": -1}, "seed"),
        ({"method": "guided", "precision": 5}, "below 1"),
        ({"method": "guided", "precision": "0.1"}, "a number"),
        ({"method": "guided", "seconds": float("nan")}, "above 0"),
        ({"method": "guided", "seconds": float("inf")}, "above 0"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(credo.DataError, match=message):
        credo.Network(AB).query("A", **options)


def test_what_does_not_apply_is_refused_by_name():
    with pytest.raises(credo.DataError, match='"likelihood-weighting" needs arrows'):
        RING.query("a", method="likelihood-weighting")
    with pytest.raises(credo.DataError, match='"gibbs" is for posteriors only'):
        credo.Network(AB).probability("A", method="gibbs")
    with pytest.raises(TypeError, match="evidnce"):
        credo.Network(AB).query("A", evidnce={"B": "t"})
