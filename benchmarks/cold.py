"""First answers against pyAgrum: loading and answering, a whole process, and peak memory.

Each measurement is a new process. The first answer is every posterior, with 20% observed.
"""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from common import SCRATCH, corpus, header, measured, row, unpacked
from marginals import random_cases

import credo
from credo.parallel import thread_count

START = "import json, sys, time; cases = json.load(open(sys.argv[2]))\n"
OURS = (
    START
    + """
import credo.network, credo.formats.bif
start = time.perf_counter()
net = credo.load(sys.argv[1])
for evidence in cases:
    answer = [list(posterior.values()) for posterior in net.marginals(evidence).values()]
print(json.dumps([time.perf_counter() - start, sum(answer, [])]))
"""
)
PEERS = (
    START
    + f"""
import pyagrum as gum
gum.setNumberOfThreads({thread_count()})
start = time.perf_counter()
network = gum.loadBN(sys.argv[1])
inference = gum.LazyPropagation(network)
for evidence in cases:
    inference.setEvidence(evidence)
    inference.makeInference()
    answer = [inference.posterior(node).tolist() for node in sorted(network.nodes())]
print(json.dumps([time.perf_counter() - start, sum(answer, [])]))
"""
)
PEERS_QUERY = """
import sys, pyagrum as gum
inference = gum.LazyPropagation(gum.loadBN(sys.argv[1]))
inference.setEvidence({"BP": "LOW", "HRBP": "HIGH"})
inference.addTarget("HYPOVOLEMIA")
print(inference.posterior("HYPOVOLEMIA"))
"""


def commands(path, cases):
    file = Path(SCRATCH.name) / "cases.json"
    file.write_text(json.dumps(cases))
    return [(sys.executable, "-c", program, path, file) for program in (OURS, PEERS)]


def first_answer(path):
    seconds = []
    for case in random_cases(credo.load(path), 7):
        ours, peers = (json.loads(subprocess.check_output(c)) for c in commands(path, [case]))
        assert max(abs(a - b) for a, b in zip(ours[1], peers[1], strict=True)) < 1e-5
        seconds.append((ours[0], peers[0]))
    return map(statistics.median, zip(*seconds, strict=True))


def whole_process():
    path, command = unpacked("alarm"), Path(sys.executable).with_name("credo")
    ours = command, "query", path, "HYPOVOLEMIA", "-e", "BP=LOW", "-e", "HRBP=HIGH"
    pairs = [
        (measured(*ours)[0], measured(sys.executable, "-c", PEERS_QUERY, path)[0])
        for _ in range(31)
    ]
    return map(statistics.median, zip(*pairs, strict=True))


def show(name, ours, peers):
    row(name, f"{ours * 1e3:.0f}", f"{peers * 1e3:.0f}", f"{peers / ours:.2f}x")


if __name__ == "__main__":
    header("Job", "Credo, ms", "pyAgrum, ms", "Ratio")
    show("`credo query` on alarm, whole process", *whole_process())
    for name in sorted(path.name.split(".")[0] for path in corpus().glob("networks/*.bif.gz")):
        if os.path.getsize(path := unpacked(name)) > 100_000:
            show(f"Load {name} and answer", *first_answer(path))
    print()
    header("Peak over 21 cases", "Credo, MB", "pyAgrum, MB")
    for name in ("barley", "link", "munin1"):
        path = unpacked(name)
        runs = commands(path, random_cases(credo.load(path), 21))
        row(name, *(f"{measured(*command)[1]:,.0f}" for command in runs))
