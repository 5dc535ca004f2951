"""Compiled kernels load in a new process without the rest of Numba's compiler."""

import subprocess
import sys
from importlib import import_module

from models import ROOT

KERNELS = [
    f"credo.kernels.{path.stem}"
    for path in sorted(ROOT.glob("src/credo/kernels/*.py"))
    if "policy.kernel" in path.read_text() or "@kernel(" in path.read_text()
]
PROGRAM = """
import importlib, sys
import numpy as np
for name in sys.argv[1:]:
    importlib.import_module(name)
from credo.inference.batch import distinct_cases
print(*distinct_cases(np.array([[4, 7, 4]], np.int16))[1], "numba.np.polynomial" in sys.modules)
"""


def test_every_kernel_loads_from_the_cache_alone():
    assert len(list(map(import_module, KERNELS))) > 10
    output = subprocess.check_output([sys.executable, "-c", PROGRAM, *KERNELS], text=True)
    assert output.split() == ["0", "1", "0", "False"]
