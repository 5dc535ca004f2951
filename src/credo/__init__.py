"""Credo: reason and decide under uncertainty."""

from importlib import import_module
from typing import TYPE_CHECKING

from credo.errors import DataError, Error, ImpossibleEvidence, ModelError, Notice, TooLarge

if TYPE_CHECKING:
    from credo import fuzzy, rules
    from credo.calculator import diagnostic_test
    from credo.decision.deciding import Decision
    from credo.diagnosing import diagnose
    from credo.drawing import draw
    from credo.evidence.mass import MassFunction
    from credo.evidence.sources import Sources
    from credo.explanation.result import Explanation
    from credo.from_tables import arc_confidence, evaluate, learn, read_table
    from credo.fuzzy_system import FuzzySystem
    from credo.gaussian.mixture import Mixture
    from credo.inference.answers import Assignment, Distribution, Estimate
    from credo.influence import InfluenceDiagram
    from credo.loading import from_networkx, from_pgmpy, from_pyagrum, load
    from credo.network import MarkovNetwork, Network, read_uai_evidence
    from credo.rules import KnowledgeBase
    from credo.tables.databases.table import database

    __version__: str

__all__ = [
    "Assignment",
    "DataError",
    "Decision",
    "Distribution",
    "Error",
    "Estimate",
    "Explanation",
    "FuzzySystem",
    "ImpossibleEvidence",
    "InfluenceDiagram",
    "KnowledgeBase",
    "MarkovNetwork",
    "MassFunction",
    "Mixture",
    "ModelError",
    "Network",
    "Notice",
    "Sources",
    "TooLarge",
    "arc_confidence",
    "database",
    "diagnose",
    "diagnostic_test",
    "draw",
    "evaluate",
    "from_networkx",
    "from_pgmpy",
    "from_pyagrum",
    "fuzzy",
    "learn",
    "load",
    "read_table",
    "read_uai_evidence",
    "rules",
]

_HOMES = {
    "Assignment": "inference.answers",
    "Decision": "decision.deciding",
    "Distribution": "inference.answers",
    "Estimate": "inference.answers",
    "Explanation": "explanation.result",
    "FuzzySystem": "fuzzy_system",
    "InfluenceDiagram": "influence",
    "KnowledgeBase": "rules",
    "MarkovNetwork": "network",
    "MassFunction": "evidence.mass",
    "Mixture": "gaussian.mixture",
    "Network": "network",
    "Sources": "evidence.sources",
    "database": "tables.databases.table",
    "diagnose": "diagnosing",
    "diagnostic_test": "calculator",
    "arc_confidence": "from_tables",
    "draw": "drawing",
    "evaluate": "from_tables",
    "learn": "from_tables",
    "read_table": "from_tables",
    "load": "loading",
    "from_networkx": "loading",
    "from_pgmpy": "loading",
    "from_pyagrum": "loading",
    "read_uai_evidence": "network",
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # A type checker would take it to mean that any name exists.

    def __getattr__(name: str) -> object:
        if name in ("fuzzy", "rules"):
            return import_module(f"credo.{name}")
        if name == "__version__":
            from importlib.metadata import version

            return version("credo")
        if name not in _HOMES:
            raise AttributeError(f"module 'credo' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"credo.{_HOMES[name]}"), name)
        return value
