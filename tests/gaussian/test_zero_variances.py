"""Networks in which half the variances are 0, against conditioning in exact fractions."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hybrids import random_network
from pytest import approx

import credo

SWITCHES = {
    "c": {"states": ["yes", "no"], "table": [0.25, 0.75]},
    "d": {"states": ["yes", "no"], "noisy_or": {"c": 0.5}, "leak": 0.25},
    "only": {"states": ["one"], "table": [1]},
}
NAMES = [f"x{k}" for k in range(6)]


def definition_of(random):
    definition = dict(SWITCHES)
    for k, name in enumerate(NAMES):
        switches = [switch for switch in SWITCHES if random.random() < 0.4]
        parents = [parent for parent in NAMES[:k] if random.random() < 0.5]
        rows = {
            key: {
                "intercept": random.choice(["0", "0.1"]),
                "slopes": {p: random.choice(["-0.3", "0", "0.1", "3", "-1"]) for p in parents},
                "variance": random.choice(["0", "0", "1", "0.7"]),
            }
            for key in product(*(SWITCHES[switch]["states"] for switch in switches))
        }
        definition[name] = {"parents": switches + parents, "normal": rows.get((), rows)}
    return definition


def joint(definition, states):
    means, covariances = np.zeros(6, object), np.zeros((6, 6), object)
    for k, name in enumerate(NAMES):
        entry = definition[name]
        key = tuple(states[parent] for parent in entry["parents"] if parent in states)
        row = entry["normal"][key] if key else entry["normal"]
        slopes = np.array([Fraction(row["slopes"].get(parent, 0)) for parent in NAMES])
        means[k] = Fraction(row["intercept"]) + slopes @ means
        covariances[k] = covariances[:, k] = slopes @ covariances
        covariances[k, k] = slopes @ covariances[k] + Fraction(row["variance"])
    return means, covariances


def conditioned(means, covariances, k, value):
    gains = covariances[k] / covariances[k, k]
    return means + gains * (value - means[k]), covariances - np.outer(gains, covariances[k])


def exact(definition, values):
    """P(c=yes), and the first two moments of each variable."""
    terms = []
    for (c, d), chance in zip(product(["yes", "no"], repeat=2), (5, 3, 6, 18), strict=True):
        means, covariances = joint(definition, {"c": c, "d": d, "only": "one"})
        forced, log = 0, math.log(chance)
        for k, value in sorted(values.items()):
            if variance := covariances[k, k]:
                log -= ((value - means[k]) ** 2 / variance + math.log(2 * math.pi * variance)) / 2
                means, covariances = conditioned(means, covariances, k, value)
            else:
                forced += 1 if value == means[k] else -math.inf
        terms.append((forced, log, [c == "yes", *means, *(covariances.diagonal() + means**2)]))
    _, logs, numbers = zip(*(t for t in terms if t[0] == max(t[0] for t in terms)), strict=True)
    return np.exp(np.array(logs) - np.logaddexp.reduce(logs)) @ np.array(numbers, float)


@pytest.mark.parametrize("seed", [*range(50), 2011])
def test_against_fractions(seed):
    random = np.random.default_rng(seed)
    definition = definition_of(random)
    c, d = random.choice(["yes", "no"], 2)
    means, covariances = joint(definition, {"c": c, "d": d, "only": "one"})
    for k in range(6):
        if covariances[k, k]:
            means, covariances = conditioned(means, covariances, k, Fraction(random.normal()))
    values = {k: value for k, value in enumerate(means) if random.random() < 0.6}
    evidence = {NAMES[k]: float(value) for k, value in values.items()}

    net, expected = credo.Network(definition), exact(definition, values)
    found = net.marginals(evidence)
    squares = [found[name].variance + found[name].mean ** 2 for name in NAMES]
    numbers = [found["c"]["yes"], *(found[name].mean for name in NAMES), *squares]
    assert numbers == approx(expected, rel=1e-8, abs=1e-9)
    table = pd.DataFrame([evidence, {}], columns=NAMES, dtype=float)
    assert net.predict_proba(table, "c").p_yes.tolist() == approx([expected[0], 0.25], abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_an_unsmoothed_fit_keeps_its_own_cases_possible(seed):
    net = random_network(seed)
    cases = net.sample(15, blanks=0.15, seed=seed)
    fitted = net.fit(cases, smoothing=0, max_iterations=60)
    assert all(
        fitted.log_probability(c.dropna().to_dict()) > -math.inf for _, c in cases.iterrows()
    )
