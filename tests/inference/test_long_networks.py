"""Chains so long that findings cut them into islands, and that their probability underflows."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import logsumexp

import credo

LENGTH, STATES = 400, 12

pytestmark = pytest.mark.usefixtures("every_runner")


@pytest.fixture(scope="module")
def tables():
    tables = np.random.default_rng(1).dirichlet(np.ones(STATES), (LENGTH, STATES))
    tables[-1] = np.eye(STATES)
    return tables


def chain(tables):
    states = range(STATES)
    later = {
        v: {"states": states, "parents": [v - 1], "table": tables[v]} for v in range(1, LENGTH)
    }
    return credo.Network({0: {"states": states, "table": tables[0, 0]}} | later)


def forward(tables, findings, total=logsumexp):
    """The forward algorithm, or with `np.max` Viterbi's."""
    logs = np.where(np.arange(STATES) == 0, 0, -np.inf)
    with np.errstate(divide="ignore"):
        for v, table in enumerate(np.log(tables)):
            logs = total(logs[:, None] + table, axis=0)
            if v in findings:
                logs[np.arange(STATES) != findings[v]] = -np.inf
    return total(logs)


def labelled(findings):
    return {str(v): str(state) for v, state in findings.items()}


@pytest.mark.parametrize("share", [0.1, 0.8])
def test_answers_match_the_forward_algorithm(tables, share):
    net, chance = chain(tables), np.random.default_rng(2)
    findings = {v: chance.integers(STATES) for v in range(LENGTH - 1) if chance.random() < share}
    findings.pop(200, None)
    evidence, total = labelled(findings), forward(tables, findings)
    assert (total < np.log(1e-300)) == (share > 0.5)
    expected = np.exp(forward(tables, findings | {200: 3}) - total)
    assert net.log_probability(evidence) == approx(total)
    assert net.query("200", evidence)["3"] == approx(expected)
    assert net.marginals(evidence)["200"]["3"] == approx(expected)
    best = net.most_probable(evidence)
    assert net.log_probability(best) == approx(forward(tables, findings, np.max))


def test_a_clash_far_from_the_target_is_still_found(tables):
    evidence = labelled({5: 0, LENGTH - 2: 1, LENGTH - 1: 2})
    with pytest.raises(credo.ImpossibleEvidence):
        chain(tables).query("1", evidence)
