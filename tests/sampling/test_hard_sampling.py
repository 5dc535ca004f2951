import itertools
import math
import random
import warnings

import numpy as np
import pytest
from models import COPY, binary, grid, symptoms
from pytest import approx

import credo

RARE = {"A": binary([1e-6]), "B": binary([1, 1e-6], "A")}


def assert_within_its_error(estimate, state, p):
    assert estimate.is_reliable
    assert estimate[state] == approx(p, abs=4 * estimate.standard_error[state])


@pytest.mark.parametrize("method", ["guided", "gibbs"])
def test_a_rare_cause_of_rare_evidence_is_found(method):
    assert_within_its_error(credo.Network(RARE).query("A", "B=t", method=method, seed=1), "t", 0.5)


@pytest.mark.parametrize("method", ["rejection", "likelihood-weighting"])
@pytest.mark.parametrize("samples", [1000, 100_000, 2_000_000])
def test_a_sampler_that_cannot_find_it_says_so(method, samples):
    for seed in range(3):
        with (
            warnings.catch_warnings(action="error"),
            pytest.raises((credo.Notice, credo.DataError), match=r'unreliable.*"guided"'),
        ):
            credo.Network(RARE).query("A", "B=t", method=method, samples=samples, seed=seed)


@pytest.mark.parametrize(
    ("evidence", "p"), [(None, 0.5), ({"C": "t"}, 0.5), ({"D": "t"}, 0.8)], ids=str
)
def test_gibbs_is_not_trapped_by_a_copy(evidence, p):
    net = credo.Network(COPY | {"D": binary([0.8, 0.2], "B")})
    assert_within_its_error(net.query("A", evidence, method="gibbs", seed=1), "t", p)


@pytest.mark.parametrize("precision", [None, 0.01])
def test_chains_that_are_trapped_say_so(precision):
    net = credo.Network(COPY | {"B": binary([1 - 1e-9, 1e-9], "A"), "D": binary([0.8, 0.2], "B")})
    with pytest.warns(credo.Notice, match="unreliable: its chains disagree"):
        estimate = net.query("A", "D=t", method="gibbs", precision=precision, seed=1)
    assert not estimate.is_reliable
    assert estimate.samples < 1_000_000
    assert estimate.r_hat > 2
    assert repr(estimate).startswith("<Unreliable estimate")


def test_chains_that_all_miss_a_small_mode_say_so():
    copy = binary([1 - 1e-12, 1e-12], "A")
    net = credo.Network({"A": binary([0.002]), "B": copy, "D": binary([0.6, 0.4], "B")})
    doubts = set()
    for seed in range(4):
        with pytest.warns(credo.Notice, match="unreliable"):
            doubts.add(net.query("A", "D=t", method="gibbs", seed=seed).doubt)
    assert "it missed cases that a guided sampler finds" in doubts


@pytest.mark.parametrize("method", ["guided", "likelihood-weighting", "gibbs"])
def test_2000_findings_do_not_underflow(method):
    evidence = {f"s{i}": "t" if i < 1001 else "f" for i in range(2000)}
    net = credo.Network(symptoms(2000))
    estimate = net.query("cause", evidence, method=method, samples=10_000, seed=1)
    assert_within_its_error(estimate, "t", 81 / 82)


@pytest.mark.parametrize("method", ["guided", "rejection", "likelihood-weighting", "gibbs"])
def test_a_noisy_or_of_40_causes(method):
    causes = {f"c{i}": binary([0.1]) for i in range(40)}
    effect = {"states": ["t", "f"], "noisy_or": dict.fromkeys(causes, 0.5)}
    net = credo.Network(causes | {"effect": effect})
    assert_within_its_error(net.query("c17", "effect=t", method=method, seed=1), "t", 0.106985086)


def grid_chances(side, root):
    """P(t) is linear in the parents, so each variable's follows from theirs."""
    p = np.full((side, side), float(root))
    for row, column in list(itertools.product(range(side), repeat=2))[1:]:
        parents = [p[r, c] for r, c in ((row - 1, column), (row, column - 1)) if min(r, c) >= 0]
        p[row, column] = 0.1 + 0.8 * np.mean(parents)
    return p


@pytest.fixture(scope="module")
def large_grid():
    return credo.Network(grid(40))


def test_the_grid_is_refused_and_then_answered_as_the_refusal_advises(large_grid):
    for ask in (large_grid.marginals, lambda: large_grid.query("39,39")):
        with pytest.raises(credo.TooLarge, match='method="guided"'):
            ask()
    exact = grid_chances(40, 0.3)
    assert_within_its_error(large_grid.query("39,39", method="guided", seed=1), "t", exact[39, 39])
    found = large_grid.marginals(method="guided", samples=10_000, seed=1).values()
    intervals = np.array([estimate.interval("t") for estimate in found]).T
    assert 0.9 <= np.mean((intervals[0] <= exact.flat) & (exact.flat <= intervals[1])) <= 0.99


def test_the_grid_given_its_far_corner(large_grid):
    # By Bayes' rule, from the same recurrence with the root set to t.
    given_t, overall = grid_chances(40, 1), grid_chances(40, 0.3)
    estimate = large_grid.query("0,0", {"39,39": "t"}, method="guided", samples=10_000, seed=1)
    assert_within_its_error(estimate, "t", 0.3 * given_t[39, 39] / overall[39, 39])


def test_unlikely_evidence_in_a_grid_that_is_too_large_for_the_limit():
    net, chance = credo.Network(grid(14)), random.Random(1)
    evidence = {f"{r},{c}": "tf"[(r + c) % 2] for r in (12, 13) for c in range(14)}
    evidence |= {name: chance.choice("tf") for name in chance.sample(net.variables[:160], 5)}
    small = net.with_memory_limit("500 kB")
    with pytest.raises(credo.TooLarge):
        small.marginals(evidence)
    assert net.log_probability(evidence) < -40
    found = small.marginals(evidence, method="guided", samples=20_000, seed=1)
    for name, exact in net.marginals(evidence).items():
        assert found[name]["t"] == approx(exact["t"], abs=5 * found[name].standard_error["t"])
        assert found[name].effective_sample_size > 2000


@pytest.mark.parametrize("strength", [3, 30])
def test_both_modes_of_a_magnet_are_found(strength):
    """All spins agree, nearly always. Belief propagation counts the weak field over and over."""
    names = [f"x{i}" for i in range(30)]
    agree = {"up": [strength, 1], "down": [1, strength]}
    factors = [
        {"variables": list(pair), "table": agree} for pair in itertools.combinations(names, 2)
    ]
    factors += [{"variables": [name], "table": [1.03, 1]} for name in names]
    net = credo.MarkovNetwork({name: ["up", "down"] for name in names}, factors)
    weights = [math.comb(30, k) * 1.03**k * strength ** -(k * (30 - k)) for k in range(31)]
    exact = sum(k / 30 * weight for k, weight in enumerate(weights)) / sum(weights)
    assert_within_its_error(net.query("x0", method="guided", samples=10_000, seed=1), "up", exact)


@pytest.mark.parametrize("name", ["andes", "pathfinder", "munin1"])
def test_public_networks_with_20_leaves_observed(corpus, name):
    with warnings.catch_warnings(action="ignore"):
        net = credo.load(corpus / f"networks/{name}.bif.gz")
    parents = {parent for variable in net.variables for parent in net.parents(variable)}
    leaves = random.Random(1).sample([v for v in net.variables if v not in parents], 20)
    evidence = net.sample(1, seed=1).iloc[0][leaves].to_dict()
    found = net.marginals(evidence, method="guided", samples=20_000, seed=1)
    for variable, exact in net.marginals(evidence).items():
        for state, p in exact.items():
            assert (
                abs(found[variable][state] - p) <= 6 * found[variable].standard_error[state] + 3e-4
            )


@pytest.mark.parametrize("method", ["gibbs", "likelihood-weighting"])
@pytest.mark.filterwarnings("ignore::credo.Notice")
def test_a_missed_mode_of_a_few_in_a_thousand_shows_in_the_error(method):
    # Chains seldom start in it and never reach it, and weighting draws it once in a million.
    copy = binary([1 - 1e-15, 1e-15], "A")
    net = credo.Network({"A": binary([1e-6]), "B": copy, "D": binary([1, 4e-4], "B")})
    exact = 1e-6 / (1e-6 + (1 - 1e-6) * 4e-4)
    found = [net.query("A", "D=t", method=method, samples=8000, seed=seed) for seed in range(8)]
    trusted = [estimate for estimate in found if estimate.is_reliable]
    assert trusted
    for estimate in trusted:
        assert_within_its_error(estimate, "t", exact)


def test_states_that_missed_their_heavy_cases_stay_within_their_errors(corpus):
    with warnings.catch_warnings(action="ignore"):
        net = credo.load(corpus / "networks/link.bif.gz")
    parents = {parent for variable in net.variables for parent in net.parents(variable)}
    leaves = random.Random(0).sample([v for v in net.variables if v not in parents], 60)
    evidence = net.sample(1, seed=5).iloc[0][leaves].to_dict()
    found = net.marginals(evidence, method="guided", samples=2000, seed=1)
    for variable, exact in net.marginals(evidence).items():
        assert found[variable].is_reliable
        for state, p in exact.items():
            error = found[variable].standard_error[state]
            assert found[variable][state] == approx(p, abs=4.5 * error + 1e-12)


def spin_glass(seed):
    """Strong pulls in all directions make modes that elimination with small tables cannot see."""
    chance, names = random.Random(seed), [f"x{i}" for i in range(18)]
    factors = [{"variables": [name], "table": [chance.uniform(0.5, 2), 1]} for name in names]
    for pair in itertools.combinations(names, 2):
        pull = math.exp(chance.gauss(0, 4))
        factors.append({"variables": list(pair), "table": {"up": [pull, 1], "down": [1, pull]}})
    return credo.MarkovNetwork({name: ["up", "down"] for name in names}, factors)


@pytest.mark.filterwarnings("ignore::credo.Notice")
def test_a_mode_that_every_proposal_slights_is_found_or_reported():
    doubts = set()
    for seed in range(25):
        net = spin_glass(seed)
        exact = net.marginals()
        roomy, cramped = (
            each.marginals(method="guided", samples=3000, seed=1)
            for each in (net, net.with_memory_limit("100 kB"))
        )
        doubts.add(cramped["x0"].doubt)
        for found in [roomy] + [cramped] * cramped["x0"].is_reliable:
            for name, estimate in found.items():
                assert_within_its_error(estimate, "up", exact[name]["up"])
    assert "it missed likely cases that a search finds" in doubts
