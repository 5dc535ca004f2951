import math
import os
from pathlib import Path

import pytest
from engines import postgres_url, spark  # noqa: F401
from models import INCIDENTS

import credo
from credo.cli import main


@pytest.fixture(scope="session")
def corpus():
    """A folder of public networks and tables that may not be shipped with Credo."""
    if not os.environ.get("CREDO_CORPUS"):
        pytest.skip("CREDO_CORPUS is not set")
    return Path(os.environ["CREDO_CORPUS"])


@pytest.fixture
def incidents():
    return credo.load(INCIDENTS / "incidents.yaml")


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def command(capsys):
    """Run `credo`, and give its exit status, output and error output."""

    def command(*arguments):
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return command


RUNNERS = {
    "numpy": {"engine.COLD_CALLS": math.inf},
    "logs": {"engine.SAFE_TOTAL": math.inf, "engine.COLD_CALLS": math.inf},
    "searched": {
        "planner._TERMS_A_MOVE": 0.1,
        "engine.COLD_CALLS": math.inf,
        "planner._WORTH_LOADING": 0,
    },
    "split": {
        "engine.WORTH_SPLITTING": 0,
        "splitting.WORTH_SPLITTING": 0,
        "splitting._WORTH_MORE": 0,
        "engine.COLD_CALLS": math.inf,
    },
    "circuit": {},
    "tables": {"warm.MAX_TERMS": 0},
    "own plan": {"warm.MAX_TERMS": 0, "single_runner._TERMS_A_PLANNED_STEP": 0},
}


@pytest.fixture(params=RUNNERS)
def every_runner(request, monkeypatch):
    """Force each way in which the engine can answer a single case."""
    settings = {
        "engine.COLD_CALLS": 0,
        "engine.COLD_STEPS": -1,
        "warm.REPEATS_BEFORE_COMPILING": 0,
    } | RUNNERS[request.param]
    for name, value in settings.items():
        monkeypatch.setattr(f"credo.inference.{name}", value)
