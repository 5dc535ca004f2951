"""How an answer came about, as plain data."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import InitVar, asdict, dataclass
from typing import Any

from credo import notebook
from credo.errors import printable
from credo.fuzzy import curves
from credo.fuzzy.compiling import merging_norm, shape_of
from credo.fuzzy.engine import OUTCOMES, Engine
from credo.fuzzy.model import FuzzyModel, Output
from credo.fuzzy.operators import IMPLICATIONS, LOGICAL_IMPLICATIONS, NOT
from credo.fuzzy.rules import Is
from credo.fuzzy.shapes import Points
from credo.kernels.fuzzy_steps import norm

_POINTS_SHOWN = 12


@dataclass(frozen=True)
class FiredRule:
    number: int
    text: str
    strength: float


@dataclass(frozen=True)
class Trace:
    """`shapes` has each output's combined shape as points to join with lines.

    For a weighted defuzzifier or singletons, they are instead each term's value and strength.
    An output with no answer is None, and its `status` says why.
    """

    inputs: dict[str, float]
    memberships: dict[str, dict[str, float]]
    rules: list[FiredRule]
    strengths: dict[str, dict[str, float]]
    shapes: dict[str, Points]
    outputs: dict[str, float | None]
    status: dict[str, str]
    model: InitVar[FuzzyModel]

    _repr_html_ = notebook.html

    def __post_init__(self, model: FuzzyModel) -> None:
        self._model: FuzzyModel  # For the picture. It is no part of the data.
        object.__setattr__(self, "_model", model)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return "\n".join(printable(line, 1000) for line in self._lines())

    def _lines(self) -> Iterator[str]:
        yield "Inputs"
        for name, value in self.inputs.items():
            terms = _degrees(self.memberships[name])
            yield f"  {name} = {value:.6g}" + (f": {terms}" if terms else "")
        yield "Rules that fired" if self.rules else "No rule fired"
        for rule in self.rules:
            yield f"  {rule.strength:<8.3g} {rule.number}. {rule.text}"
        yield "Outputs"
        for name, answer in self.outputs.items():
            why = _degrees(self.strengths[name]) if self.status[name] == "ok" else self.status[name]
            yield f"  {name}{'' if answer is None else f' = {answer:.6g}'}: {why}"
            if points := self.shapes[name]:
                shown = " ".join(f"({x:.4g}, {y:.3g})" for x, y in points)
                is_short = len(points) <= _POINTS_SHOWN
                yield f"    shape: {shown if is_short else f'{len(points)} points'}"


def _degrees(degrees: Mapping[str, float]) -> str:
    return ", ".join(f"{term} {value:.3g}" for term, value in degrees.items() if value > 0)


def trace(engine: Engine, inputs: Mapping[str, Any]) -> Trace:
    model, compiled, values = engine.model, engine.compiled, engine.read(inputs)
    memory, outcomes = compiled.program.run(list(values.values()))
    rules = [
        FiredRule(number, str(rule), memory[slot])
        for number, (rule, slot) in enumerate(zip(model.rules, compiled.strengths, strict=True), 1)
        if memory[slot] > 0
    ]
    memberships = {name: model.inputs[name].fuzzify(value) for name, value in values.items()}
    found = Trace(values, memberships, rules, {}, {}, {}, {}, model)
    ran = zip(model.outputs.items(), compiled.program.outputs, outcomes, strict=True)
    for (name, output), record, outcome in ran:
        fired = [(each, memory[slot]) for each, slot in compiled.conclusions[name] if memory[slot]]
        found.strengths[name] = strengths = dict.fromkeys(output.terms.labels, 0.0)
        for each, strength in fired:
            words = " ".join([*map(str, each.hedges), str(each.term)])
            strengths[words] = norm(merging_norm(output), strengths.get(words, 0.0), strength)
        if output.is_weighted or output.values:
            spikes = ((memory[compiled.places[each]], strength) for each, strength in fired)
            found.shapes[name] = sorted(spike for spike in spikes if math.isfinite(spike[0]))
        else:
            found.shapes[name] = _shape(output, fired) if fired else []
        answer = memory[record.answer]
        found.outputs[name] = None if math.isnan(answer) else answer
        found.status[name] = OUTCOMES[outcome].format(name) if outcome else "ok"
    return found


def _shape(output: Output, fired: list[tuple[Is, float]]) -> Points:
    implication = IMPLICATIONS[output.implication]
    implied = [curves.Joined(implication, curves.level(w), shape_of(output, c)) for c, w in fired]
    combined = curves.joined(merging_norm(output), implied)
    if output.implication in LOGICAL_IMPLICATIONS:
        combined = curves.Hedged(NOT, combined)
    return curves.outline(combined, *output.variable.span)
