import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import credo


def random_markov(seed):
    numbers = np.random.default_rng(seed)
    sizes = numbers.integers(1, 4, 7)
    scopes = [numbers.choice(6, numbers.integers(0, 4), replace=False).tolist() for _ in range(8)]
    tables = [
        numbers.integers(0, 50, sizes[scope]) / 4 + (sizes[scope].prod() < 3) for scope in scopes
    ]
    operands = [part for pair in zip(tables, scopes, strict=True) for part in pair]
    operands += [part for v in range(7) for part in (np.ones(sizes[v]), [v])]
    factors = [
        {"variables": scope, "table": table} for scope, table in zip(scopes, tables, strict=True)
    ]
    return credo.MarkovNetwork({v: range(n) for v, n in enumerate(sizes)}, factors), np.einsum(
        *operands, range(7)
    )


@pytest.mark.usefixtures("every_runner")
@pytest.mark.parametrize("seed", [0, 1, 2, 4, 5])
def test_against_the_whole_product(seed):
    net, product = random_markov(seed)
    given = product[:1]
    assert net.log_partition() == approx(math.log(product.sum()))
    assert net.log_probability({0: 0}) == approx(math.log(given.sum() / product.sum()), abs=1e-12)
    expected = np.einsum(given, range(7), [3]) / given.sum()
    for how in ({}, {"exact": True}, {"method": "enumeration"}):
        assert list(net.marginals({0: 0}, **how)["3"].values()) == approx(expected)
    assert list(net.predict_proba(pd.DataFrame({"0": [0]}), "3").iloc[0, :-1]) == approx(expected)
    assert net.probability("1=0 or 2=0") == approx(1 - product[:, 1:, 1:].sum() / product.sum())
    assert net.most_probable().probability == approx(product.max() / product.sum())


@pytest.mark.usefixtures("every_runner")
def test_a_partition_function_beyond_any_float():
    links = [{"variables": [v, v + 1], "table": [[900, 100], [100, 900]]} for v in range(1200)]
    net = credo.MarkovNetwork(dict.fromkeys(range(1201), ("a", "b")), links)
    assert net.log_partition() == approx(math.log(2) + 1200 * math.log(1000))
    assert net.query("1", {0: "a"})["a"] == approx(0.9)


def test_saving(tmp_path):
    net, _ = random_markov(1)
    net.save(tmp_path / "m.yaml")
    assert credo.load(tmp_path / "m.yaml").marginals(exact=True) == net.marginals(exact=True)
    with pytest.raises(credo.ModelError, match="BIF cannot hold a Markov"):
        net.save(tmp_path / "m.bif")


def test_what_a_markov_network_refuses():
    def with_tables(*tables):
        return credo.MarkovNetwork(
            {"a": ["x", "y"]}, [{"variables": ["a"], "table": t} for t in tables]
        )

    with pytest.raises(credo.ModelError, match="Factor 2, over a, holds a value that is negative"):
        with_tables([1, 1], [1, -1])
    with pytest.raises(credo.ImpossibleEvidence, match="every assignment the weight 0"):
        with_tables([1, 0], [0, 1]).query("a")
    with pytest.raises(credo.DataError, match="needs arrows"):
        with_tables([1, 1]).query("a", do={"a": "x"})


def test_a_frequency_table():
    counts = pd.DataFrame({"a": [*"xxyyx"], "b": [*"uvuvv"], "n": [10, 5, 20, 40, 15]})
    joint = credo.MarkovNetwork.from_table(counts, weights="n")
    assert joint.probability("a=x", exact=True) == Fraction(1, 3)
    assert joint.independent("a", "b")
    verdict = credo.MarkovNetwork.from_table(counts[:4], weights="n").independent("a", "b")
    assert str(verdict).startswith("a and b are not independent: P(a=")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\nx,y\n", "exactly one column named probability"),
        ("a,probability\nx,.5\ny,.7\n", "sum to 1.2"),
        ("a,count\nx,1\n,2\n", 'line 3, column "a": a joint table has no blanks'),
        ("a,count\nx,1\ny,-2\n", "line 3.*negative"),
    ],
)
def test_bad_joint_tables(write, text, message):
    with pytest.raises(credo.DataError, match=message):
        credo.load(write("joint.csv", text))
