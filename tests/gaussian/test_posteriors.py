import math
import pickle
from statistics import NormalDist

import numpy as np
import pytest
from hybrids import dense, findings, from_corpus, random_network
from models import EXAMPLES
from pytest import approx

import credo

PUMP = credo.load(EXAMPLES / "continuous/pump.yaml")
FAIR = {"states": ["a", "b"], "table": [0.5, 0.5]}


def root(mean=0, sd=1):
    return {"normal": {"mean": mean, "sd": sd}}


def linear(sd, intercept=0, **slopes):
    return {"parents": list(slopes), "normal": {"intercept": intercept, "slopes": slopes, "sd": sd}}


def switched(a, b, switch="c"):
    rows = {"a": a, "b": b}
    return {"parents": [switch], "normal": {k: {"mean": m, "sd": s} for k, (m, s) in rows.items()}}


def check(net, evidence):
    log_density, expected = dense(net, evidence)
    assert net.log_probability(evidence) == approx(log_density, rel=1e-9, abs=1e-9)
    marginals = net.marginals(evidence)
    assert tuple(marginals) == net.variables
    for name in net.variables:
        for found in (marginals[name], net.query(name, evidence)):
            numbers = (found.mean, found.variance) if name in net.continuous else found
            assert numbers == approx(expected[name], rel=1e-9, abs=1e-9), name


@pytest.mark.parametrize("seed", range(25))
def test_random_networks_match_dense_conditioning(seed):
    net = random_network(seed, discrete=seed % 4)
    for share in (0, 0.3, 0.7):
        check(net, findings(net, seed, share))


@pytest.mark.parametrize("shortcut", ["joint", "banded", None])
@pytest.mark.parametrize("name", ["ecoli70", "arth150", "magic-irri", "magic-niab"])
def test_public_gaussian_networks(corpus, monkeypatch, name, shortcut):
    monkeypatch.setattr("credo.gaussian.solver.MOST_VARIABLES", 400 * (shortcut == "joint"))
    monkeypatch.setattr("credo.gaussian.banded.MOST_VARIABLES", 400 * (shortcut == "banded"))
    net = credo.Network(from_corpus(corpus / f"gaussian/{name}.json"))
    for seed, share in enumerate((0, 0.2, 0.8)):
        check(net, findings(net, seed, share))


def test_public_conditional_networks(corpus):
    paths = sorted(corpus.glob("gaussian/*.clg.json"))
    assert len(paths) == 8
    for path in paths:
        net = credo.Network(from_corpus(path))
        for seed in range(3):
            evidence = findings(net, seed, 0.6 if "covid" in path.name else 0.3)
            if evidence.get("D") == 0:  # The dense covariance would be singular.
                del evidence["D"]
            check(net, evidence | ({"H": "any"} if "D" in evidence else {}))


def test_a_mixture_has_quantiles_intervals_and_components():
    x = credo.Network({"c": FAIR, "x": switched((0, 1), (10, 2))}).query("x")
    assert (x.mean, x.variance) == approx((5, 27.5))
    below = (NormalDist(0, 1).cdf(8) + NormalDist(10, 2).cdf(8)) / 2
    assert x.probability(high=8) == approx(below, rel=1e-12)
    assert x.probability(0, 8) == approx(below - 0.25 - NormalDist(10, 2).cdf(0) / 2)
    assert x.quantile(below) == approx(8, rel=1e-12)
    assert x.probability(70) == approx(math.erfc(30 / math.sqrt(2)) / 4, rel=1e-9, abs=0)
    assert x.probability(high=x.quantile(1e-100)) == approx(1e-100, rel=1e-9, abs=0)
    assert x.components == [({"c": "a"}, 0.5, 0, 1), ({"c": "b"}, 0.5, 10, 4)]
    for wrong in (lambda: x.quantile(95), lambda: x.probability(2, 1), lambda: x.probability("a")):
        with pytest.raises(credo.DataError):
            wrong()


def test_a_single_value_outweighs_any_density():
    assert PUMP.query("running", {"flow": 0}) == {"yes": 0, "no": 1}
    assert PUMP.query("running", {"flow": 1e-9}) == {"yes": 1, "no": 0}
    assert PUMP.log_probability({"flow": 0}) == approx(math.log(0.2))
    assert PUMP.probability("running", {"flow": 0}) == 0
    flow = PUMP.query("flow")
    assert (flow.quantile(0.1), flow.probability(0, 0)) == (0, approx(0.2))
    # The value is no longer forced once the state that forces it is ruled out.
    assert PUMP.query("fault", ["flow=0", "running or noisy", "not noisy"])["blockage"] > 0.99


def test_sums_and_copies():
    net = credo.Network(
        {
            "a": root(0.1),
            "b": root(0.2, 2),
            "copy": linear(0, a=3),
            "total": linear(0, a=1, b=1),
            "nothing": linear(0, 5, a=0.3, copy=-0.1),
            "y": linear(1, a=1, copy=1),
            "other": root(),
        }
    )
    assert net.query("nothing").variance == 0
    b = net.query("b", {"total": 0.3, "copy": 0.3, "nothing": 5})
    assert (b.mean, b.variance) == (approx(0.2), 0)
    assert net.query("y", {"a": 0.1, "b": 0.2, "total": 0.3, "copy": 0.3}).mean == approx(0.4)
    assert net.query("a", {"y": 4.4}).variance == approx(1 / 17)
    clash = {"y": 1, "b": 0.2, "copy": 0.3, "total": 0.3000001}
    assert net.log_probability(clash) == -math.inf
    with pytest.raises(credo.ImpossibleEvidence) as caught:
        net.query("other", clash)
    assert set(caught.value.findings) == {"b", "copy", "total"}


def test_impossible_mixtures_of_findings():
    with pytest.raises(credo.ImpossibleEvidence, match="running=no, flow=3 cannot all hold"):
        PUMP.marginals({"noisy": "yes", "running": "no", "flow": 3, "ambient": 1})
    with pytest.raises(credo.ImpossibleEvidence, match="both 1 and 2"):
        PUMP.marginals(["flow=1", "flow=2"])
    assert PUMP.log_probability(["flow=1", "flow=2"]) == -math.inf


def test_far_out_findings():
    net = credo.Network(
        {
            "c": FAIR,
            "x": switched((0, 1), (1, 1)),
            "y": switched((1, 1), (0, 1)),
            "same": switched((0, 1), (0, 1)),
        }
    )
    odds = math.e / (1 + math.e)
    assert net.query("c", {"x": 5001, "y": 5000})["b"] == approx(odds)
    assert net.query("c", {"x": 1.5, "same": 1e11})["b"] == approx(odds)
    assert net.probability("c=b", {"x": 1.5, "same": 1e11}) == approx(odds)
    assert net.log_probability({"same": 1e4}) == approx(-5e7 - math.log(2 * math.pi) / 2, abs=1e-6)
    with pytest.raises(credo.DataError, match="too far out"):
        net.query("c", {"x": 1e30})


def test_a_thousand_findings():
    net = credo.Network({"c": FAIR} | {f"x{k}": switched((0, 1), (2, 1)) for k in range(1001)})
    evidence = {f"x{k}": 9.0 if k % 2 else -7.0 for k in range(1000)} | {"x1000": 2.0}
    assert net.query("c", evidence)["b"] == approx(1 / (1 + math.exp(-2)))


@pytest.mark.parametrize("most", [400, 0])
def test_a_vague_prior_and_precise_readings(most, monkeypatch):
    monkeypatch.setattr("credo.gaussian.solver.MOST_VARIABLES", most)
    net = credo.Network({"x": root(0, 1e8), "a": linear(1e-4, x=1), "b": linear(1e-4, x=1)})
    x = net.query("x", {"a": 1.0, "b": 1.0002})
    assert (x.mean, x.variance) == approx((1.0001, 5e-9), rel=1e-9, abs=0)
    assert net.query("a").sd == approx(1e8, rel=1e-12)


def test_what_floats_cannot_follow_is_refused():
    net = credo.Network(
        {"x0": root()} | {f"x{k + 1}": linear(1, **{f"x{k}": 3}) for k in range(60)}
    )
    assert net.query("x19", {"x20": 3}).sd == approx(1 / 3, rel=1e-9)
    with pytest.raises(credo.ModelError, match="floats cannot follow"):
        net.query("x59", {"x60": 3})


def test_a_long_chain_of_switches_is_summed_by_a_plan():
    stay = {"a": [0.9, 0.1], "b": [0.1, 0.9]}
    definition, readings = {"s0": FAIR}, np.random.default_rng(0).normal(0.5, 1, 300)
    belief = np.array([0.5, 0.5])
    for t, reading in enumerate(readings, 1):
        definition[f"s{t}"] = {"states": ["a", "b"], "parents": [f"s{t - 1}"], "table": stay}
        definition[f"x{t}"] = switched((0, 1), (1, 1), f"s{t}")
        belief = belief @ list(stay.values()) * np.exp(-((reading - np.arange(2)) ** 2) / 2)
        belief /= belief.sum()
    found = credo.Network(definition).marginals({f"x{t}": x for t, x in enumerate(readings, 1)})
    assert list(found["s300"].values()) == approx(belief)


def narrow_network(count, intercept=1):
    random, definition = np.random.default_rng(count), {}
    for v in range(count):
        parents = [p for p in range(max(v - 8, 0), v) if random.random() < 0.25]
        slopes = {f"x{p}": random.uniform(-0.7, 0.7) for p in parents}
        sd = random.uniform(1, 2)
        definition[f"x{v}"] = linear(sd, intercept, **slopes) if slopes else root(intercept, sd)
    return credo.Network(
        {str(name): definition[name] for name in random.permutation([*definition])}
    )


@pytest.mark.parametrize("intercept", [1, 1e9])
def test_narrow_networks_match_dense_conditioning(intercept, monkeypatch):
    monkeypatch.setattr("credo.gaussian.solver.MOST_VARIABLES", 0)
    monkeypatch.setattr("credo.gaussian.banded._NARROWEST", 5)
    net = narrow_network(60, intercept)
    for seed, share in enumerate((0, 0.2, 0.8, 1)):
        evidence = findings(net, seed, share)
        log_density, expected = dense(net, evidence)
        digits = 1e-12 if intercept == 1 else 1e-5
        assert net.log_probability(evidence) == approx(log_density, rel=digits)
        for name, found in net.marginals(evidence).items():
            assert (found.mean, found.variance) == approx(expected[name], rel=1e-12, abs=1e-12)
    with pytest.raises(credo.DataError, match="too far out"):
        net.query("x1", {"x30": 1e30})


def test_a_long_chain_needs_little_memory():
    chain = {"x0": root()} | {f"x{k + 1}": linear(0.6, **{f"x{k}": 0.8}) for k in range(1000)}
    found = credo.Network(chain).with_memory_limit(5_000_000).query("x998", {"x1000": 2})
    assert (found.mean, found.variance) == approx((2 * 0.8**2, 1 - 0.8**4), rel=1e-12)


def test_too_large_a_mixture_is_refused_and_smaller_questions_are_not():
    definition = {f"c{k}": FAIR for k in range(40)}
    definition |= {f"x{k}": switched((0, 1), (1, 1), f"c{k}") for k in range(40)}
    net = credo.Network(definition | {"total": linear(1, **{f"x{k}": 1 for k in range(40)})})
    with pytest.raises(credo.TooLarge, match="mixture over the states of c0, c1"):
        net.query("total")
    assert net.query("x3").mean == 0.5
    assert net.query("total", {f"x{k}": 1 for k in range(38)}).mean == approx(39)


def test_interventions():
    assert PUMP.query("running", do={"flow": 0})["yes"] == approx(0.8)
    found = PUMP.query("temperature", do={"flow": 10, "fault": "none"})
    assert (found.mean, found.variance) == approx((26, 29))
    assert PUMP.query("flow", {"flow": 10}, do={"flow": 10}).variance == 0
    with pytest.raises(credo.ImpossibleEvidence):
        PUMP.query("fault", {"flow": 9}, do={"flow": 10})


def test_soft_findings_formulas_and_joints():
    plain = PUMP.query("fault", {"temperature": 55})
    soft = PUMP.query(
        "fault", {"temperature": 55, "fault": {"none": 1, "bearing": 2, "blockage": 0}}
    )
    assert soft["none"] == approx(plain["none"] / (plain["none"] + 2 * plain["bearing"]))
    assert PUMP.probability("fault!=none", "temperature=55") == approx(1 - plain["none"])
    joint = PUMP.query(["noisy", "fault"], {"temperature": 55})
    assert joint["yes", "bearing"] == approx(0.7 * plain["bearing"])


def test_findings_as_people_give_them():
    expected = PUMP.query("fault", {"flow": 40.0})
    for value in (40, "40", " 40,0 ", np.float32(40), np.int64(40)):
        assert PUMP.query("fault", {"Flow": value, "ambient": None}) == expected
    assert PUMP.query("fault", {"flow": math.nan}) == PUMP.query("fault")
    for value in ("high", math.inf, True, [1, 2], {"a": 1}, "1,234", 10**400):
        with pytest.raises(credo.DataError, match='"flow" is continuous'):
            PUMP.query("fault", {"flow": value})
    for formula in ("flow>3", "flow > 3", "noisy or flow=3", "flow>=3"):
        with pytest.raises(credo.DataError, match='"flow" is continuous'):
            PUMP.query("fault", formula)
    with pytest.raises(credo.DataError, match='Did you mean "flow"'):
        PUMP.query("fault", {"flw": 3})


def test_it_is_a_network_like_any_other():
    assert isinstance(PUMP, credo.Network)
    assert pickle.loads(pickle.dumps(PUMP)).marginals("flow=3") == PUMP.marginals("flow=3")
    assert PUMP.with_memory_limit("1 GB").continuous == ("ambient", "flow", "temperature")
    assert PUMP.markov_blanket("ambient") == ("fault", "flow", "temperature")
    assert PUMP.d_separated("ambient", "fault")
    assert not PUMP.d_separated("ambient", "fault", given="temperature")
    with pytest.raises(AttributeError):
        PUMP.other = 1
