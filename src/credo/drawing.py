"""Which picture shows what. Each kind's code is loaded only when one is drawn."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from credo import files
from credo.errors import DataError, not_among

_SMALLEST_SCALE = 0.7  # A picture that would have to shrink further scrolls instead.

# For each class, its views: the module in `report`, and the function. The first is the default.
_VIEWS = {
    "Questions": {"network": "network_picture.network_picture"},
    "InfluenceDiagram": {"diagram": "model_pictures.diagram_picture"},
    "Distribution": {"distribution": "distribution_pictures.distribution_picture"},
    "Mixture": {"distribution": "distribution_pictures.distribution_picture"},
    "Explanation": {
        "waterfall": "explanation_pictures.waterfall",
        "tornado": "explanation_pictures.tornado",
    },
    "Decision": {"actions": "decision_pictures.actions_picture"},
    "Solution": {"policies": "decision_pictures.policies_picture"},
    "MassFunction": {"intervals": "evidence_pictures.intervals"},
    "Sources": {"sources": "evidence_pictures.sources_picture"},
    "Beliefs": {"justifications": "rule_pictures.beliefs_picture"},
    "Why": {"justifications": "rule_pictures.why_picture"},
    "FuzzySystem": {
        "memberships": "fuzzy_pictures.memberships",
        "rules": "fuzzy_pictures.fired_rules",
        "surface": "surface_picture.surface",
    },
    "Trace": {"rules": "fuzzy_pictures.fired_rules"},
    "LinguisticVariable": {"memberships": "fuzzy_pictures.variable_picture"},
    "FuzzySet": {"memberships": "fuzzy_pictures.set_picture"},
    "marginals": {"distribution": "distribution_pictures.marginals_picture"},
}


@dataclass(frozen=True, repr=False)
class Picture:
    """A notebook shows it. `svg` is its text, which needs no other file."""

    svg: str

    def save(self, path: files.Path) -> None:
        from credo.report.page import save

        if files.extension(path) != ".svg":
            raise DataError(f"{path}: a picture's name must end in .svg.")
        save(self.svg, path)

    def __repr__(self) -> str:
        return "<Picture: save it, or read its svg>"

    def _repr_html_(self) -> str:
        least = _SMALLEST_SCALE * float(re.findall(r' width="([\d.]+)"', self.svg)[0])
        fitted = f'<svg style="max-width:100%;min-width:{least:.0f}px;height:auto" '
        return f'<div style="overflow-x:auto">{self.svg.replace("<svg ", fitted, 1)}</div>'


def draw(thing: Any, view: str | None = None, *, evidence: Any = None) -> Picture:
    """A picture of a model or an answer.

    An explanation has the views "waterfall" and "tornado", and a fuzzy system "memberships",
    "rules" and "surface". `evidence` is a network's findings, or a fuzzy system's inputs.
    """
    kind = _kind_of(thing)
    views = _VIEWS[kind]
    if view is None:
        view = "rules" if kind == "FuzzySystem" and evidence else next(iter(views))
    if view not in views:
        raise DataError(not_among(view, "view", list(views)))
    picture = _function(views[view])
    if kind == "Questions":
        conditions = _conditions(thing._model, evidence)
        return Picture(picture(thing._model, conditions, thing.memory_limit))
    if kind == "FuzzySystem" and view == "rules":
        return Picture(picture(thing.trace(evidence or {})))
    if view == "surface":
        if not isinstance(evidence or {}, Mapping):
            raise DataError("The inputs must be a mapping from each name to a number.")
        return Picture(picture(thing._engine, evidence or {}))
    if evidence:
        raise DataError(f'The view "{view}" takes no evidence.')
    return Picture(picture(thing._model if kind in ("FuzzySystem", "InfluenceDiagram") else thing))


def glance(thing: Any) -> Picture:
    """The default picture, or a plainer one where that would keep a notebook waiting."""
    kind = _kind_of(thing)
    if kind == "Questions":
        return Picture(_function("model_pictures.quick_network")(thing._model))
    if kind == "Explanation":
        return Picture(_function("explanation_pictures.quick_waterfall")(thing))
    return draw(thing)


def _kind_of(thing: object) -> str:
    for base in type(thing).__mro__:
        if base.__module__.startswith("credo.") and base.__name__ in _VIEWS:
            return base.__name__
    answers = thing.values() if isinstance(thing, dict) else ()
    if answers and all(
        type(a).__name__ in ("Distribution", "Estimate", "Mixture") for a in answers
    ):
        return "marginals"
    raise DataError(
        f"There is no picture of a {type(thing).__name__}. Draw a model, a distribution, an "
        "explanation, a decision, a solution, a mass function, a fuzzy trace or the answer to a "
        "why."
    )


def _function(name: str) -> Callable[..., str]:
    module, _, function = name.partition(".")
    found: Callable[..., str] = getattr(import_module(f"credo.report.{module}"), function)
    return found


def _conditions(model: Any, evidence: Any) -> Any:
    from credo.inference.evidence import read_evidence

    if evidence is None:
        return None
    if refusal := getattr(model, "refusal", None):
        raise refusal("A picture with evidence")
    return read_evidence(model.variables, evidence)
