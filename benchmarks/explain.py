"""One case's explanation, against pyAgrum's conditional Shapley values. Times are in ms.

python benchmarks/explain.py [NETWORK ...]
"""

import statistics
import sys
from pathlib import Path

import numpy as np
from common import INCIDENTS, SCRATCH, header, measured, pyagrum, row, timed, unpacked

import credo

CASES = 5
PROBLEMS = {  # The target, and the numbers of findings.
    "incidents": ("cause", (2, 5)),
    "asia": ("lung", (4, 7)),
    "alarm": ("HYPOVOLEMIA", (4, 8, 10, 12)),
    "child": ("Disease", (10,)),
    "insurance": ("Theft", (10,)),
    "hepar2": ("PBC", (10,)),
    "win95pts": ("Problem1", (10,)),
}
PEER = """
import sys, pyagrum, pyagrum.explain
case = dict(finding.split("=") for finding in sys.argv[3:])
print(pyagrum.explain.ConditionalShapValues(pyagrum.loadBN(sys.argv[1]), sys.argv[2]).compute(case))
"""


def model_file(name):
    if name != "incidents":
        return unpacked(name)
    path = str(Path(SCRATCH.name) / "incidents.bif")
    credo.load(INCIDENTS / "incidents.yaml").save(path)
    return path


def cases(net, target, count):
    """Each with its own choice of findings. They leave every state possible, as pyAgrum needs."""
    chance, others = np.random.default_rng(count), [v for v in net.variables if v != target]
    found = []
    for _, world in net.sample(200, seed=1).iterrows():
        case = {str(v): str(world[v]) for v in chance.choice(others, count, replace=False)}
        if min(net.query(target, case).values()) > 1e-4 and len(found) < CASES:
            found.append(case)
    return found


def compare(path, target, case):
    """Seconds for pyAgrum and for us: from a model just loaded, and when asked again."""
    from pyagrum.explain import ConditionalShapValues

    net = credo.load(path)
    first, findings = timed(lambda: net.explain(target, case).findings)
    again = timed(lambda: net.explain(target, case).findings, 21)[0]
    net = credo.load(path)
    whole = timed(lambda: net.explain(target, case).to_dict())[0]
    peer_net = pyagrum().loadBN(path)
    setup, explainer = timed(lambda: ConditionalShapValues(peer_net, target))
    peer_first, theirs = timed(lambda: explainer.compute(case))
    peer_again = timed(lambda: explainer.compute(case), 5 if peer_first < 0.1 else 1)[0]
    # pyAgrum sets one state against all others, which is our game only where there are two.
    if len(net.states(target)) == 2:
        values = theirs[net.states(target).index(net.explain(target, case).leading)]
        for part in findings:
            assert abs(part.weight - values[part.finding.partition("=")[0]]) < 1e-3, part
    return setup + peer_first, first, peer_again, again, whole


def main(names):
    compare(model_file("incidents"), "cause", {"delay": "yes"})  # The imports.
    header("Network", "Findings", "First: pyAgrum", "Credo", "Again: pyAgrum", "Credo", "All parts")
    for name in names:
        path, (target, counts) = model_file(name), PROBLEMS[name]
        for count in counts:
            times = [compare(path, target, case) for case in cases(credo.load(path), target, count)]
            *pairs, whole = (1e3 * statistics.median(own) for own in zip(*times, strict=True))
            cells = [
                cell
                for peer, ours in (pairs[:2], pairs[2:])
                for cell in (f"{peer:,.1f}", f"{ours:.2f} ({peer / ours:,.1f}x)")
            ]
            row(name, count, *cells, f"{whole:.0f}")

    print()
    header("Whole process", "Findings", "pyAgrum, s", "credo explain, s")
    for name in [name for name in ("incidents", "alarm") if name in names]:
        path, (target, counts) = model_file(name), PROBLEMS[name]
        case = [f"{v}={s}" for v, s in cases(credo.load(path), target, counts[1])[0].items()]
        theirs = (sys.executable, "-c", PEER, path, target, *case)
        ours = (
            sys.executable,
            "-m",
            "credo",
            "explain",
            path,
            "--target",
            target,
            *(f"-e{f}" for f in case),
        )
        seconds = (statistics.median(measured(*c)[0] for _ in range(3)) for c in (theirs, ours))
        row(name, len(case), *(f"{s:.2f}" for s in seconds))


if __name__ == "__main__":
    main(sys.argv[1:] or list(PROBLEMS))
