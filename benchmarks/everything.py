"""Every feature through every interface, on fresh inputs, beside the fastest peer.

    python benchmarks/everything.py [--seed N] [WORD ...]

Words choose jobs or inputs by name, such as `query` or `wide`. Each measurement is a new process.
This one imports no library, since a child's peak memory starts from its parent's.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

from survey import EXPLAINED, SAMPLES

HERE, SCRATCH = Path(__file__).resolve().parent, tempfile.TemporaryDirectory()
SCALES, MOST_SECONDS = (1, 10), 40
NETWORKS, TABLES = ("deep", "wide", "states", "sparse"), ("long", "columns")
PYAGRUM, BNLEARN = {"pyAgrum": None}, {"bnlearn": None}


class Job(NamedTuple):
    """`name` is a function in survey/ours.py, and in peers.py unless `peers` names another."""

    name: str
    inputs: tuple
    peers: dict
    command: str = ""
    tolerance: float = 1e-4
    interface: str = "Python"


def on_frames(*job, **more):
    return Job(*job, **more, interface="pandas")


DIAGNOSE = "diagnose blanks.csv --target v0 -o out.csv"
LOOP = {"pyAgrum": "score"}
JOBS = [
    Job("load", NETWORKS, PYAGRUM),
    Job("save", NETWORKS, PYAGRUM, "convert model.bif -o saved.bif"),
    Job("query", NETWORKS, PYAGRUM, "query model.bif v1 FINDINGS"),
    Job("marginals", NETWORKS, PYAGRUM, "query model.bif FINDINGS"),
    Job("most_probable", NETWORKS, PYAGRUM, "query model.bif --most-probable FINDINGS"),
    Job("estimate", NETWORKS, PYAGRUM, tolerance=0.1),
    Job("explain", NETWORKS, PYAGRUM, "explain model.bif --target v1 FEW"),
    Job(
        "decide",
        NETWORKS,
        PYAGRUM,
        "decide model.bif --target v1 --utilities utilities.csv FINDINGS",
        1e-3,
    ),
    on_frames("sample", NETWORKS, BNLEARN, f"sample model.bif {SAMPLES} -o out.parquet", 0.03),
    Job("page", NETWORKS, {}, "show model.bif -o page.html", interface=""),
    on_frames("score", TABLES, PYAGRUM, f"{DIAGNOSE} --model model.bif --brief"),
    Job("score_polars", TABLES, LOOP, interface="Polars"),
    Job("score_duckdb", TABLES, LOOP, interface="DuckDB SQL"),
    Job("score_sqlite", TABLES, LOOP, interface="SQLite SQL"),
    Job("score_postgres", TABLES, LOOP, interface="PostgreSQL SQL"),
    on_frames(
        "fit", TABLES, PYAGRUM | BNLEARN, "learn complete.csv --model model.bif -o out.yaml", 0.01
    ),
    on_frames("em", TABLES, PYAGRUM),
    on_frames("learn_tan", TABLES, BNLEARN, tolerance=0.01),
    on_frames("learn", TABLES, {}, f"{DIAGNOSE} --utilities utilities.csv --report page.html"),
    Job("evaluate", TABLES, {}, "evaluate blanks.csv --target v0", interface=""),
    on_frames("structure", TABLES, PYAGRUM | BNLEARN, "learn complete.csv -o out.yaml"),
    Job("solve", ("diagram",), PYAGRUM, "solve model.bifxml"),
    Job(
        "normal",
        ("gaussian",),
        {"pyAgrum": "normal_pyagrum", "pgmpy": "normal_pgmpy"},
        "query model.yaml v1 FINDINGS",
    ),
    on_frames("learn_normal", ("numbers",), {"scikit-learn": None}),
    on_frames("score_normal", ("numbers",), {"scikit-learn": None}),
    Job("control", ("controller",), {"ferrifuzz": None}, tolerance=0.1),
    on_frames(
        "control_table",
        ("controller",),
        {"ferrifuzz": None},
        "fuzzy model.yaml complete.csv -o out.csv",
        0.1,
    ),
    Job("combine", ("sources",), {"pybelief": None}, "combine model.yaml"),
    Job("change", ("program",), {"clingo": None}, "rules model.rules a10_0"),
]


class Measurement(NamedTuple):
    cold: float
    warm: float | None
    megabytes: float
    answer: list | None


def run(command, folder, **settings):
    """What it printed, when it started, its seconds and its peak; or why it has no figures."""
    threads = os.environ.get("CREDO_THREADS", str(len(os.sched_getaffinity(0))))
    environment = os.environ | {"PYTHONPATH": str(HERE), "CREDO_THREADS": threads} | settings
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.time()
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=errors)
        (alarm := threading.Timer(MOST_SECONDS, child.kill)).start()
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.time() - start
        alarm.cancel()
        output.seek(0), errors.seek(0)
        if child.returncode:
            cause = errors.read().decode().strip().rpartition("\n")[2][:100]
            return f"over {MOST_SECONDS} s" if seconds > MOST_SECONDS else f"fails: {cause}"
        return output.read(), start, seconds, usage.ru_maxrss / 1000


@cache
def made(shape, scale, seed):
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    command = [sys.executable, "-m", "survey.inputs", shape, str(scale), str(seed), folder]
    subprocess.run(command, cwd=HERE, check=True)
    return folder


@cache
def postgres():
    """The server's URL, and its process, which ends with this one."""
    command, pipe = [sys.executable, "-m", "survey.server"], subprocess.PIPE
    server = subprocess.Popen(command, cwd=HERE, stdin=pipe, stdout=pipe, text=True)
    return server.stdout.readline().strip(), server


@cache
def in_library(side, function, folder):
    command = [sys.executable, "-m", "survey.one", "ours" if side == "Credo" else "peers", function]
    if side == "bnlearn":
        if not shutil.which("Rscript"):
            return "needs Rscript"
        command = ["Rscript", HERE / "survey/bnlearn.R", function, str(SAMPLES)]
    settings = {"SURVEY_POSTGRES": postgres()[0]} if function == "score_postgres" else {}
    if "" in settings.values():
        return "needs PostgreSQL"
    if isinstance(result := run(command, folder, **settings), str):
        return result
    output, start, _, megabytes = result
    answered, warm, answer = json.loads(output.splitlines()[-1])
    return Measurement(answered - start, warm, megabytes, answer)


def as_command(line, folder, **settings):
    words = []
    for word in line.split():
        if word in ("FINDINGS", "FEW"):
            case = json.loads((folder / "input.json").read_text())["cases"][0]
            findings = [f"-e{name}={state}" for name, state in case.items()]
            words += findings[: EXPLAINED if word == "FEW" else None]
        else:
            words.append(word)
    result = run([Path(sys.executable).with_name("credo"), *words], folder, **settings)
    return result if isinstance(result, str) else Measurement(result[2], None, result[3], None)


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def beside(ours, peers, measure):
    """Our time, and how many times as long the fastest peer took."""
    if isinstance(ours, str):
        return ours
    if (seconds := getattr(ours, measure)) is None:
        return ""
    times = [getattr(peer, measure) for peer in peers.values() if not isinstance(peer, str)]
    if not times:
        return duration(seconds)
    ratio = min(times) / seconds
    return f"{duration(seconds)} ({ratio:,.{1 if ratio < 10 else 0}f}x)"


def described(name, peer, ours, tolerance):
    if isinstance(peer, str):
        return f"{name} {peer}"
    if not isinstance(ours, str) and ours.answer is not None:
        pairs = zip(ours.answer, peer.answer, strict=True)
        if not all(abs(a - b) <= tolerance for a, b in pairs):
            return f"{name} DIFFERS"
    return name


def show(job, shape, interface, ours, peers):
    """Each of the last two has an entry for the small input and one for the large."""
    pairs = list(zip(ours, peers, strict=True))
    times = [beside(*pair, measure) for pair in pairs for measure in ("cold", "warm")]
    growth = memory = ""
    if not any(isinstance(own, str) for own in ours):
        small, large = (own.warm or own.cold for own in ours)
        theirs = [peer.megabytes for peer in peers[1].values() if not isinstance(peer, str)]
        growth = f"{large / small:.1f}"
        memory = f"{ours[1].megabytes:,.0f}" + (f" ({min(theirs):,.0f})" if theirs else "")
    names = {described(*peer, own, job.tolerance) for own, each in pairs for peer in each.items()}
    row(job.name, shape, interface, *times, growth, memory, ", ".join(sorted(names)))


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def survey(job, shape, seed):
    folders = [made(shape, scale, seed) for scale in SCALES]
    peers = [
        {name: in_library(name, own or job.name, folder) for name, own in job.peers.items()}
        for folder in folders
    ]
    if job.interface:
        ours = [in_library("Credo", job.name, folder) for folder in folders]
        show(job, shape, job.interface, ours, peers)
    if job.command:
        show(job, shape, "CLI", [as_command(job.command, folder) for folder in folders], peers)


def first_runs():
    """The README's job, with a cache of compiled kernels that starts empty."""
    folder, cache = HERE.parent / "examples/incidents", tempfile.mkdtemp(dir=SCRATCH.name)
    outputs = f"-o {SCRATCH.name}/out.csv --report {SCRATCH.name}/report.html"
    main_job = f"diagnose incidents.csv --target cause --utilities costs.csv {outputs}"
    row("Command", "Time", "Peak MB")
    row(*["---"] * 3)
    for title, line in {
        "`credo --help`": "--help",
        "First run": main_job,
        "Next": main_job,
    }.items():
        found = as_command(line, folder, NUMBA_CACHE_DIR=cache)
        row(title, duration(found.cold), f"{found.megabytes:.0f}")
    print()


def is_chosen(words, name, names):
    return name in words or not words & names


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("words", nargs="*")
    parser.add_argument("--seed", type=int, default=random.randrange(10_000))
    options = parser.parse_args()
    words, names = set(options.words), {job.name for job in JOBS}
    shapes = {shape for job in JOBS for shape in job.inputs}
    if words - names - shapes:
        parser.error(f"choose from {', '.join(sorted(names | shapes))}")
    print(f"Seed {options.seed}\n")
    if not words:
        first_runs()
    times = "Small, cold", "Warm", "Large, cold", "Warm"
    row("Job", "Input", "Through", *times, "Growth", "Peak MB (peer)", "Peers")
    row(*["---"] * 10)
    for job in JOBS:
        for shape in job.inputs:
            if is_chosen(words, job.name, names) and is_chosen(words, shape, shapes):
                survey(job, shape, options.seed)
