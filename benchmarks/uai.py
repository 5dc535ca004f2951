"""The UAI 2014 competition's Markov networks, against their published answers, within 8 GB."""

import math

import numpy as np
from common import corpus, header, row, timed

import credo


def check(path):
    net = credo.load(path).with_memory_limit("8 GB")
    evidence = credo.read_uai_evidence(f"{path}.evid")

    def attempt():
        try:
            return net.marginals(evidence)
        except credo.TooLarge as error:
            return str(error).split(",")[0]

    seconds, marginals = timed(attempt)
    if isinstance(marginals, str):
        return f"{seconds:.1f}", marginals, "", ""
    ours = [len(marginals), *(x for d in marginals.values() for x in (len(d), *d.values()))]
    gap = np.abs(np.array(path.with_suffix(".uai.MAR").read_text().split()[1:], float) - ours).max()
    published = path.with_suffix(".uai.PR").read_text().split()[-1]
    return (
        f"{seconds:.1f}",
        f"{gap:.0e}",
        f"{net.log_partition(evidence) / math.log(10):.6g}",
        published,
    )


if __name__ == "__main__":
    header("Instance", "Seconds", "Largest gap in a marginal", "log10 Z", "Published")
    for path in sorted(corpus().glob("formats/uai2014/*.uai")):
        row(path.stem, *check(path))
