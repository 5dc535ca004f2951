"""Drawing cases against R's bnlearn, and estimating posteriors against pyAgrum's samplers.

Arguments: "cases", "estimates" or "coverage", and then any networks. Needs Rscript on PATH.
"""

import random
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from common import SCRATCH, header, pyagrum, row, timed, unpacked

import credo

ROWS, GOAL, CASES, PEER_SECONDS, RUNS = 1_000_000, 0.01, 3, 2, 40
# Its Gibbs and Monte Carlo samplers give one sample or none in the time that these take.
PLAIN = ("WeightedSampling", "ImportanceSampling")
LOOPY = ("LoopyWeightedSampling", "LoopyImportanceSampling")

PEER = """
library(bnlearn)
arguments <- commandArgs(trailingOnly = TRUE)
net <- read.bif(arguments[1])
seconds <- numeric(3)
for (i in 1:3) seconds[i] <- system.time(cases <- rbn(net, as.integer(arguments[2])))[["elapsed"]]
cat(median(seconds), sapply(cases, function(column) mean(as.integer(column) == 1)))
"""


def cases(name):
    path, script = unpacked(name), Path(SCRATCH.name) / "peer.R"
    net = credo.load(path)
    first = timed(lambda: net.sample(ROWS, seed=1))[0]
    ours, frame = timed(lambda: net.sample(ROWS, seed=1), 5)
    script.write_text(PEER)
    peer, *shares = map(
        float, subprocess.check_output(["Rscript", script, path, str(ROWS)]).split()
    )
    assert (
        np.abs([(frame[v].cat.codes == 0).mean() for v in frame] - np.array(shares)).max() < 0.005
    )
    row(name, f"{first:.3f}", f"{ours:.3f}", f"{peer:.3f}", f"{peer / ours:.1f}x")


def hellinger(estimates, exact):
    """The mean over the unobserved variables."""
    return statistics.mean(
        np.linalg.norm(np.sqrt(estimates[name]) - np.sqrt(p)) / np.sqrt(2)
        for name, p in exact.items()
    )


def by_credo(path, evidence, exact):
    """The seconds and error of the first doubling of the samples that meets the goal."""
    for samples in (250 * 2**k for k in range(16)):
        # A network just loaded has nothing left over from an earlier call.
        nets = [credo.load(path) for _ in range(3)]
        ask = partial(credo.Network.marginals, evidence=evidence, method="guided", samples=samples)
        seconds, found = sorted(timed(partial(ask, net, seed=1)) for net in nets)[1]
        error = hellinger({name: list(found[name].values()) for name in exact}, exact)
        if error <= GOAL and all(estimate.is_reliable for estimate in found.values()):
            return seconds, error
    raise AssertionError("The goal was not met.")


def by_pyagrum(path, evidence, exact, sampler):
    """The same for doublings of its time limit, or else the longest run, which misses the goal."""
    gum, limit = pyagrum(), 0.001
    network = gum.loadBN(path)
    while True:
        engine = getattr(gum, sampler)(network)
        engine.setEvidence(evidence)
        engine.setEpsilon(1e-300)
        engine.setMinEpsilonRate(1e-300)
        engine.setMaxIter(2_000_000_000)
        engine.setMaxTime(limit)
        seconds = timed(engine.makeInference)[0]
        error = hellinger({name: engine.posterior(name).toarray() for name in exact}, exact)
        if error <= GOAL or limit >= PEER_SECONDS:
            return seconds, error
        limit = min(2 * max(limit, seconds / 4), PEER_SECONDS)


def questions(name):
    path = unpacked(name)
    net = credo.load(path)
    parents = {parent for variable in net.variables for parent in net.parents(variable)}
    leaves = [variable for variable in net.variables if variable not in parents]
    for number, world in enumerate(net.sample(CASES, seed=1).to_dict("records")):
        evidence = {leaf: world[leaf] for leaf in random.Random(number).sample(leaves, 20)}
        posteriors = net.marginals(evidence).items()
        yield path, evidence, {v: list(p.values()) for v, p in posteriors if v not in evidence}


def estimates(name):
    for question in questions(name):
        ours, cells = by_credo(*question)[0], []
        for samplers in (PLAIN, LOOPY):
            runs = [by_pyagrum(*question, sampler) for sampler in samplers]
            seconds, error = min(runs, key=lambda run: (max(run[1], GOAL), run[0]))
            over, missed = ("over ", f" (error {error:.3f})") if error > GOAL else ("", "")
            cells += [f"{over}{1000 * seconds:.0f}{missed}", f"{over}{seconds / ours:.0f}x"]
        row(name, f"{1000 * ours:.1f}", *cells)


def coverage(name):
    """The share of 95% intervals that hold the exact answer, for probabilities from 1% to 99%."""
    path, evidence, exact = next(questions(name))
    net, cells = credo.load(path), []
    for method in ("guided", "rejection", "likelihood-weighting", "gibbs"):
        covered, trusted = [], 0
        for seed in range(RUNS):
            try:
                found = net.marginals(evidence, method=method, samples=20_000, seed=seed)
            except credo.DataError:  # No sample agreed with the evidence.
                continue
            if found[net.variables[0]].is_reliable:
                trusted += 1
                for variable, chances in exact.items():
                    intervals = map(found[variable].interval, found[variable])
                    pairs = zip(intervals, chances, strict=True)
                    covered += [low <= p <= high for (low, high), p in pairs if 0.01 < p < 0.99]
        cells.append(f"{np.mean(covered):.1%} in {trusted} runs" if trusted else "none reliable")
    row(name, *cells)


if __name__ == "__main__":
    parts, networks = sys.argv[1:2] or ("cases", "estimates", "coverage"), sys.argv[2:]
    if "cases" in parts:
        header("Network", "Credo, first call (s)", "Credo (s)", "rbn (s)", "Faster by")
        for network in networks or ("alarm", "hepar2", "andes"):
            cases(network)
    if "estimates" in parts:
        header("Network", "Credo (ms)", "Plain (ms)", "Faster by", "Loopy (ms)", "Faster by")
        for network in networks or ("andes", "pathfinder", "munin1"):
            estimates(network)
    if "coverage" in parts:
        header("Network", "Guided", "Rejection", "Likelihood weighting", "Gibbs")
        for network in networks or ("hepar2", "andes", "pathfinder", "munin1"):
            coverage(network)
