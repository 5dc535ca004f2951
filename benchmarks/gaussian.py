"""Posteriors in linear Gaussian networks against pgmpy and pyAgrum, and naive Bayes on a table.

It needs: pip install pgmpy
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import corpus, header, pyagrum, row, timed
from pgmpy.factors.continuous import LinearGaussianCPD
from pgmpy.models import LinearGaussianBayesianNetwork
from pyagrum import clg
from sklearn.naive_bayes import GaussianNB

import credo

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from hybrids import findings, from_corpus

CASES, SHARE_OBSERVED = 30, 0.2


def peers(net):
    rows = {name: net.normal(name) for name in net.variables}
    first, second = LinearGaussianBayesianNetwork(), clg.CLG()
    first.add_nodes_from(rows)
    for name, own in rows.items():
        intercept, sd = own.get("mean", own.get("intercept")), own["variance"] ** 0.5
        slopes = own.get("slopes", {})
        first.add_edges_from((parent, name) for parent in slopes)
        first.add_cpds(LinearGaussianCPD(name, [intercept, *slopes.values()], sd, list(slopes)))
        second.add(clg.GaussianVariable(name, intercept, sd))
    for name, own in rows.items():
        for parent, slope in own.get("slopes", {}).items():
            second.addArc(parent, name, slope)
    return first, clg.CLGVariableElimination(second)


def posteriors(name):
    net = credo.Network(from_corpus(corpus() / f"gaussian/{name}.json"))
    pgmpy, agrum = peers(net)
    cases = [findings(net, seed, SHARE_OBSERVED) for seed in range(CASES)]
    random = np.random.default_rng(0)
    targets = [str(random.choice([v for v in net.variables if v not in case])) for case in cases]
    frames = [pd.DataFrame([case]) for case in cases]

    def by_pgmpy(k):
        names, means, covariances = pgmpy.predict_probability(frames[k])
        place = names.index(targets[k])
        return means[0, place], covariances[place, place]

    def by_pyagrum(k):
        agrum.eraseAllEvidence()
        agrum.updateEvidence(cases[k])
        found = agrum.posterior(targets[k])
        return found.mu(), found.sigma() ** 2

    def by_query(k):
        found = net.query(targets[k], cases[k])
        return found.mean, found.variance

    def by_marginals(k):
        found = net.marginals(cases[k])[targets[k]]
        return found.mean, found.variance

    times, answers = [], []
    for way in (by_query, by_marginals, by_pgmpy, by_pyagrum):
        way(0)
        seconds, found = timed(lambda way=way: list(map(way, range(CASES))), 5)
        times.append(1000 * seconds / CASES)
        answers.append(found)
    for found in answers[1:]:
        np.testing.assert_allclose(found, answers[0], rtol=1e-4, atol=1e-5)  # pgmpy rounds.
    ratios = (f"{min(times[2:]) / own:.0f}x" for own in times[:2])
    row(name, *(f"{each:.3g}" for each in times), *ratios)


def mixtures(name):
    net = credo.Network(from_corpus(corpus() / f"gaussian/{name}.clg.json"))
    cases = [findings(net, seed, SHARE_OBSERVED) for seed in range(CASES)]
    first, again = (timed(lambda: list(map(net.marginals, cases)))[0] for _ in range(2))
    blanked = net.sample(2000, blanks=0.1, seed=1)
    fitting = timed(lambda: net.fit(blanked))[0]
    row(name, *(f"{1000 * each / CASES:.2f}" for each in (first, again)), f"{fitting:.1f}")


def naive_bayes(rows=200_000, columns=20):
    random = np.random.default_rng(0)
    causes = random.integers(5, size=rows)
    numbers = random.normal(size=(5, columns))[causes] / 2 + random.normal(size=(rows, columns))
    table = pd.DataFrame(numbers).add_prefix("x")
    labelled = table.assign(cause=causes)
    learning, net = timed(
        lambda: credo.learn(labelled, target="cause", structure="gaussian", smoothing=0), 5
    )
    fitting, peer = timed(lambda: GaussianNB(var_smoothing=0).fit(table, causes), 5)
    ours, found = timed(lambda: net.predict_proba(table, "cause"), 5)
    theirs, expected = timed(lambda: peer.predict_proba(table), 5)
    np.testing.assert_allclose(found.iloc[:, :-1], expected, atol=1e-9)
    blanked = table.mask(random.random(table.shape) < 0.2)
    with_blanks = timed(lambda: net.predict_proba(blanked, "cause"), 5)[0]
    header("Rows a second", "Credo", "Credo, a fifth blank", "scikit-learn")
    row("learning", f"{rows / learning:,.0f}", "", f"{rows / fitting:,.0f}")
    row("scoring", *(f"{rows / seconds:,.0f}" for seconds in (ours, with_blanks, theirs)))


if __name__ == "__main__":
    pyagrum()
    header("Milliseconds", "query", "marginals", "pgmpy", "pyAgrum", "query", "marginals")
    for name in ("ecoli70", "arth150", "magic-irri", "magic-niab"):
        posteriors(name)
    print()
    header("Mixtures", "marginals, new pattern (ms)", "seen before (ms)", "fit (s)")
    for name in ("healthcare", "sangiovese", "bnrep_darktriad"):
        mixtures(name)
    print()
    naive_bayes()
