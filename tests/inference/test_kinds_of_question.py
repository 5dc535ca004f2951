"""Random networks with zeros, against a listing of the joint distribution in fractions."""

import itertools
import math
import pickle
import random
from collections import Counter
from fractions import Fraction

import oracle
import pytest
from models import random_evidence, random_network
from pytest import approx

import credo


def random_formula(definition, chance, depth=2):
    """Its text, and a function that tells whether it holds in a world."""
    if not depth or chance.random() < 0.2:
        name = chance.choice(list(definition))
        state, sign = chance.choice(definition[name]["states"]), chance.choice(["=", " != "])
        return f"{name}{sign}{state}", lambda world: (world[name] == state) == (sign == "=")
    (left, a), (right, b) = (random_formula(definition, chance, depth - 1) for _ in "ab")
    return chance.choice(
        [
            (f"({left} and {right})", lambda world: a(world) and b(world)),
            (f"({left} or {right})", lambda world: a(world) or b(world)),
            (f"({left} implies {right})", lambda world: not a(world) or b(world)),
            (f"not {left}", lambda world: not a(world)),
        ]
    )


def random_case(seed):
    """A network, every kind of evidence at once, and each world's weight under it."""
    definition, chance = random_network(seed, size=6), random.Random(seed)
    do, hard = random_evidence(definition, chance, 0.1), random_evidence(definition, chance, 0.15)
    soft, among = chance.sample(list(definition), 2)
    weights = {state: Fraction(chance.randint(1, 30), 10) for state in definition[soft]["states"]}
    allowed = set(chance.choices(definition[among]["states"], k=3))
    text, holds = random_formula(definition, chance)
    kinds = [
        (hard, lambda world: hard.items() <= world.items()),
        (
            {soft: {state: float(w) for state, w in weights.items()}},
            lambda world: weights[world[soft]],
        ),
        ({among: allowed}, lambda world: world[among] in allowed),
        (text, holds),
    ]
    kinds = chance.sample(kinds, chance.randint(1, 4))
    cut = {
        name: {
            "states": (s := definition[name]["states"]),
            "parents": [],
            "table": [int(x == state) for x in s],
        }
        for name, state in do.items()
    }
    worlds = [
        (w, p * math.prod(weigh(w) for _, weigh in kinds))
        for w, p in oracle.joint(definition | cut)
    ]
    return definition, {"evidence": [evidence for evidence, _ in kinds], "do": do}, worlds


def joint_posterior(worlds, names):
    weights = Counter()
    for world, p in worlds:
        weights[tuple(world[name] for name in names)] += p
    return {key: Fraction(weight) / weights.total() for key, weight in weights.items()}


def check_sums(seed, same, **how):
    definition, case, worlds = random_case(seed)
    net, chance = credo.Network(definition), random.Random(seed + 1)
    total = oracle.probability(worlds, {})
    assert math.exp(net.log_probability(**case)) == approx(total, abs=1e-12)
    if not total:
        with pytest.raises(credo.ImpossibleEvidence):
            net.marginals(**case, **how)
        return
    for name, posterior in net.marginals(**case, **how).items():
        assert posterior == same(oracle.posterior(worlds, name, {}))
    names = chance.sample(net.variables, chance.randint(1, 3))
    assert net.query(names, **case, **how) == same(joint_posterior(worlds, names))
    text, holds = random_formula(definition, chance)
    assert net.probability(text, **case, **how) == same(
        Fraction(sum(p for w, p in worlds if holds(w))) / total
    )


@pytest.mark.usefixtures("every_runner")
@pytest.mark.parametrize("seed", range(25))
def test_sums_in_floats(seed):
    check_sums(seed, lambda expected: approx(expected, abs=1e-12))


@pytest.mark.parametrize("method", ["elimination", "enumeration"])
@pytest.mark.parametrize("seed", range(25))
def test_sums_in_fractions(seed, method):
    check_sums(seed, lambda expected: expected, exact=True, method=method)


@pytest.mark.usefixtures("every_runner")
@pytest.mark.parametrize("seed", range(40))
def test_the_k_most_probable(seed):
    definition, case, worlds = random_case(seed)
    net, chance = credo.Network(definition), random.Random(seed + 1)
    if not oracle.probability(worlds, {}):
        with pytest.raises(credo.ImpossibleEvidence):
            net.most_probable(**case)
        return
    for names in (None, chance.sample(net.variables, chance.randint(1, 4))):
        posterior = joint_posterior(worlds, names or net.variables)
        k = chance.choice([1, 3, 1000])
        found = net.k_most_probable(k, variables=names, **case)
        assert [a.probability for a in found] == approx(
            sorted(filter(None, posterior.values()), reverse=True)[:k]
        )
        assert [a.probability for a in found] == approx(
            [posterior[tuple(a.values())] for a in found]
        )
        assert len({tuple(a.values()) for a in found}) == len(found)
        best = pickle.loads(pickle.dumps(net.most_probable(variables=names, **case)))
        assert (
            posterior[tuple(best.values())] == max(posterior.values()) == approx(best.probability)
        )


@pytest.mark.parametrize("seed", range(15))
def test_d_separation_is_independence_for_generic_numbers(seed):
    chance = random.Random(seed)
    definition = {
        name: {
            "states": ["a", "b"],
            "parents": entry["parents"],
            "table": lambda *_: [p := chance.random(), 1 - p],
        }
        for name, entry in random_network(seed, size=6).items()
    }
    net = credo.Network(definition)
    for first, second in itertools.combinations(net.variables, 2):
        given = [v for v in net.variables if v not in (first, second) and chance.random() < 0.4]
        verdict = net.d_separated(first, second, given=given)
        assert verdict.holds == net.independent(first, second, given=given).holds
        if not verdict:
            assert (verdict.path[0], verdict.path[-1]) == (first, second)
            assert len(set(verdict.path)) == len(verdict.path)
            assert all(
                a in net.parents(b) or b in net.parents(a)
                for a, b in itertools.pairwise(verdict.path)
            )
    for name in net.variables:
        blanket = net.markov_blanket(name)
        others = [v for v in net.variables if v != name and v not in blanket]
        assert not others or net.d_separated(name, others, given=blanket)
        assert not any(net.d_separated(name, v, given=set(blanket) - {v}) for v in blanket)


@pytest.mark.parametrize("extra", [{}, {"x": {"normal": {"mean": 0, "variance": 1}}}])
def test_a_name_alone_is_an_event_but_no_finding(extra):
    coin = {"states": ["no", "yes"], "table": [0.75, 0.25]}
    net = credo.Network({"rain": coin, "wet": coin} | extra)
    for slip in (
        lambda: net.query("rain", "wet"),
        lambda: net.marginals(["wet"]),
        lambda: net.query("rain", do=" 'wet' "),
        lambda: net.probability("rain", "wet"),
    ):
        with pytest.raises(credo.DataError, match=r'"wet" is a variable, not a finding.*wet=yes'):
            slip()
    assert net.probability("rain") == approx(0.25)
    assert net.probability("rain", "rain or wet") == approx(4 / 7)
    assert net.probability("rain", "not wet") == approx(0.25)
