"""Where compiled kernels are kept when the installation and the home are read-only."""

import os
import runpy
import tempfile

import numba
import pytest

from credo.kernels import policy

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs owners and modes")
SOURCE = """
from credo.kernels.policy import kernel

@kernel("int64(int64)")
def twice(n):
    return 2 * n
"""


@pytest.fixture
def load(write, tmp_path, monkeypatch):
    """Files stand where Numba wants its folders, which stops root too."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(write("home", "")))
    write("__pycache__", "")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    source = write("twice.py", SOURCE)
    return lambda: runpy.run_path(source, run_name=__name__)["twice"]


def test_a_later_run_does_not_compile_again(load, tmp_path):
    first, later = load(), load()
    assert (first(2), later(3)) == (4, 6)
    assert (len(first.stats.cache_hits), len(later.stats.cache_hits)) == (0, 1)
    assert later.stats.cache_path.startswith(policy.private_folder())
    assert numba.config.CACHE_DIR == ""


@pytest.mark.parametrize("fault", ["open", "link", "open parent", "another's"])
def test_a_folder_that_others_could_fill_is_not_used(load, tmp_path, monkeypatch, fault):
    if fault == "another's":
        monkeypatch.setattr(os, "geteuid", lambda: 54321)
    folder = tmp_path / f"credo-cache-{os.geteuid()}"
    if fault == "link":
        folder.symlink_to(tempfile.mkdtemp())
    else:
        folder.mkdir(0o700)
    if fault.startswith("open"):
        (folder if fault == "open" else tmp_path).chmod(0o777)
    assert load()(2) == 4
    assert not list(folder.iterdir())
