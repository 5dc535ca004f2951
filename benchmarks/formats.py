"""Loading model files against pyAgrum, on large networks.

Give `cold` for first loads, `growth`, `yaml` for Credo's own file beside pyAgrum's BIF, or `counts`
for how many of the corpus's files each library opens.
"""

import gzip
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from common import SCRATCH, corpus, header, pyagrum, row, timed, unpacked

import credo

EXTENSIONS = ("bif", "net", "xdsl")
NETWORKS = ("pathfinder", "barley", "diabetes", "munin", "link", "water")


def check_equal(net, peer, extension):
    for name in net.variables[:: len(net.variables) // 20]:
        family = [*net.parents(name), name]
        table = peer.cpt(name).toarray()
        # pyAgrum takes XDSL's parents in reverse, so there only the list of numbers can agree.
        if extension != "xdsl":
            table = table.transpose([peer.cpt(name).names[::-1].index(v) for v in family])
        assert np.allclose(table.ravel(), net.table(name).ravel(), atol=1e-6)


def side_by_side(path, repeats=5):
    """The least seconds of each, taken in turns."""
    gum, ours, peers = pyagrum(), [], []
    for _ in range(repeats):
        seconds, net = timed(lambda: credo.load(path))
        ours.append(seconds)
        seconds, peer = timed(lambda: gum.loadBN(str(path)))
        peers.append(seconds)
    check_equal(net, peer, path.suffix[1:])
    return min(ours), min(peers)


def saved(net, extension):
    path = Path(SCRATCH.name) / f"saved.{extension}"
    net.save(path)
    return path


def random_network(count):
    """Three parents and three states a variable, with probabilities of 17 digits."""
    random = np.random.default_rng(1)
    return credo.Network(
        {
            f"v{k}": {
                "states": ["low", "mid", "high"],
                "parents": [f"v{parent}" for parent in range(max(k - 3, 0), k)],
                "table": random.dirichlet([1, 1, 1], (3,) * min(k, 3)),
            }
            for k in range(count)
        }
    )


def speed():
    header("Network", *(f"{e.upper()}: Credo, pyAgrum, ms" for e in EXTENSIONS))
    for name in (*NETWORKS, "random, 2,000 variables"):
        is_real = name in NETWORKS
        net = credo.load(unpacked(name)) if is_real else random_network(2000)
        paths = [
            Path(unpacked(name)) if is_real and extension == "bif" else saved(net, extension)
            for extension in EXTENSIONS
        ]
        show(name, map(side_by_side, paths))


FIRST_LOAD = """
import sys, time, {}
start = time.perf_counter()
{}(sys.argv[1])
print(time.perf_counter() - start)
"""


def cold():
    """The first load in a new process, which for Credo includes importing the reader."""
    programs = [
        FIRST_LOAD.format("credo.loading, credo.network", "credo.load"),
        FIRST_LOAD.format("pyagrum", "pyagrum.loadBN"),
    ]

    def seconds(program, path):
        return float(subprocess.check_output([sys.executable, "-c", program, path]))

    header("First load", *(f"{e.upper()}: Credo, pyAgrum, ms" for e in EXTENSIONS))
    for name in ("barley", "diabetes", "munin"):
        net = credo.load(unpacked(name))
        paths = [unpacked(name), *(saved(net, extension) for extension in EXTENSIONS[1:])]
        runs = ([[seconds(p, path) for p in programs] for _ in range(3)] for path in paths)
        show(name, (np.min(own, axis=0) for own in runs))


def own_file():
    header("Network", "Save: YAML, pyAgrum's BIF, ms", "Load: YAML, pyAgrum's BIF, ms")
    for name in ("munin", "link", "diabetes"):
        show(name, own_beside_bif(with_words(credo.load(unpacked(name))), 5))
    for count in (1000, 10_000):
        show(f"random, {count:,} variables", own_beside_bif(random_network(count), 1))


def with_words(net):
    """pyAgrum will not write a state that begins with a digit, such as 1_1."""
    return credo.Network(
        {
            name: {
                "states": [f"s{state}" for state in net.states(name)],
                "parents": net.parents(name),
                "table": net.table(name),
            }
            for name in net.variables
        }
    )


def own_beside_bif(net, repeats):
    gum, ours, theirs = pyagrum(), saved(net, "yaml"), str(saved(net, "bif"))
    our_load, loaded = timed(lambda: credo.load(ours), repeats)
    their_load, peer = timed(lambda: gum.loadBN(theirs), repeats)
    check_equal(loaded, peer, "bif")
    our_save, _ = timed(lambda: net.save(ours), repeats)
    their_save, _ = timed(lambda: gum.saveBN(peer, theirs), repeats)
    return (our_save, their_save), (our_load, their_load)


def show(name, pairs):
    row(name, *(f"{a * 1e3:.0f}, {b * 1e3:.0f}: {b / a:.1f}x" for a, b in pairs))


def growth():
    header("Variables", *(f"{e.upper()}, microseconds a variable" for e in EXTENSIONS))
    for count in (1000, 8000, 32000):
        net = random_network(count)
        paths = [saved(net, extension) for extension in EXTENSIONS]
        seconds = [timed(lambda path=path: credo.load(path), 3)[0] for path in paths]
        row(f"{count:,}", *(f"{each / count * 1e6:.0f}" for each in seconds))


FORMATS = {"bif": "BIF", "xdsl": "XDSL", "net": "NET", "oobn": "NET", "dne": "DNE", "dsc": "DSC"}
FORMATS |= dict.fromkeys(("xml", "xmlbif", "bifxml", "xml03"), "XMLBIF") | {"uai": "UAI"}
PEERS_READING = """
import os, signal, sys, warnings
warnings.simplefilter("ignore")
import pyagrum as gum, pgmpy.readwrite as pgmpy

def in_pyagrum(path):
    for load in (gum.loadBN, gum.loadID, gum.loadMRF):
        yield lambda: load(path).size()

def in_pgmpy(path):
    names = {"bif": "BIF", "bifxml": "XMLBIF", "xdsl": "XDSL", "net": "NET", "uai": "UAI"}
    yield lambda: len(getattr(pgmpy, names[path.split(".")[-1]] + "Reader")(path).get_model())

def works(attempt, least):
    if not os.fork():  # A peer may crash or hang.
        signal.alarm(20)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        try:
            os._exit(attempt() < least)
        finally:
            os._exit(1)
    return os.wait()[1] == 0

for path, least in zip(sys.argv[1::2], map(int, sys.argv[2::2])):
    for peer in (in_pyagrum, in_pgmpy):
        print(int(any(works(attempt, least) for attempt in peer(path))), end=" ", flush=True)
    print(flush=True)
"""


def variable_count(path):
    try:
        return len(credo.load(path).variables)
    except credo.Error:
        return 0


def counts():
    """The peers get each file unpacked, under the extension that they expect. A file of
    which a peer leaves out variables does not count for it."""
    found, copies = [], []
    for path in sorted(corpus().glob("formats/*/*")):
        if name := FORMATS.get(path.name.lower().removesuffix(".gz").rpartition(".")[2]):
            copy = Path(SCRATCH.name) / f"{len(found)}.{name.lower().replace('xmlbif', 'bifxml')}"
            data = path.read_bytes()
            copy.write_bytes(gzip.decompress(data) if path.suffix == ".gz" else data)
            found.append((name, bool(count := variable_count(path))))
            copies += [copy, str(count or 1)]
    command = [sys.executable, "-c", PEERS_READING, *copies]
    lines = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).splitlines()
    tally = Counter()
    for (name, ours), line in zip(found, lines, strict=True):
        for column, opened in enumerate((1, ours, *map(int, line.split()))):
            tally[name, column] += opened
            tally["All", column] += opened
    header("Format", "Files", "Credo", "pyAgrum", "pgmpy")
    for name in (*dict.fromkeys(FORMATS.values()), "All"):
        row(name, *(tally[name, column] for column in range(4)))


if __name__ == "__main__":
    {"speed": speed, "cold": cold, "growth": growth, "yaml": own_file, "counts": counts}[
        (sys.argv[1:] or ["speed"])[0]
    ]()
