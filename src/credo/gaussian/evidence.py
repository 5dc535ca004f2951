"""From a user's evidence to discrete conditions and the values of continuous variables."""

import math
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

from credo.errors import DataError, Error, ImpossibleEvidence, quoted
from credo.inference.evidence import Conditions, Evidence, read_evidence
from credo.model.hybrid import LARGEST, HybridModel, Normal
from credo.model.labels import tidy
from credo.model.numbers import is_missing
from credo.model.variable import Variables


class Case(NamedTuple):
    """`values` are by position among the continuous variables."""

    conditions: Conditions
    values: dict[int, float]

    def fixed(self, do: "Case") -> dict[int, int]:
        """The discrete states, with those that an intervention sets."""
        return do.conditions.states | self.conditions.states

    def known(self, model: HybridModel, do: "Case") -> dict[int, float]:
        for v, value in do.values.items():
            if self.values.get(v, value) != value:
                raise _clash(model.normal_names[v], value, self.values[v])
        return self.values | do.values


NOTHING = Case(Conditions({}, []), {})


class Reader:
    def __init__(self, model: HybridModel) -> None:
        self._model, self._discrete = model, _InFormulas(model)
        self._plain = {n.name: v for v, n in enumerate(model.normals) if not n.spellings}

    def case(self, evidence: Evidence, is_event: bool = False) -> Case:
        values: dict[int, float] = {}
        rest: list[Any] = []
        for part in evidence if isinstance(evidence, list | tuple) else [evidence]:
            part = self._assignment(part) if isinstance(part, str) else part
            if hasattr(part, "items"):
                part = self._take_values(part, values) or None
            if part is not None:
                rest.append(part)
        conditions = read_evidence(self._discrete, rest, is_event) if rest else Conditions({}, [])
        return Case(conditions, values)

    def _take_values(self, findings: Any, values: dict[int, float]) -> dict[str, Any]:
        """Gives the findings that are left, which are discrete."""
        model, others = self._model, {}
        for name, value in findings.items():
            position = self._plain.get(name)
            if position is None or not (isinstance(value, float) and abs(value) <= LARGEST):
                position = model.columns.position(name) - model.first_normal
                if position < 0:
                    others[name] = value
                    continue
                if math.isnan(value := _number(model.normals[position], value)):
                    continue
            if values.setdefault(position, float(value)) != value:
                raise _clash(model.normal_names[position], values[position], value)
        return others

    def _assignment(self, text: str) -> Mapping[str, str] | str:
        """NAME=NUMBER as a mapping. Any other text is a formula."""
        name, _, value = text.rpartition("=")
        position = self._model.columns.lookup.find(name)
        is_continuous = position is not None and position >= self._model.first_normal
        return {name: value} if is_continuous else text


def _clash(name: str, first: float, second: float) -> ImpossibleEvidence:
    return ImpossibleEvidence(
        f"The evidence is impossible: {quoted(name)} is both {first:.15g} and {second:.15g}.",
        {name: second},
    )


def _number(normal: Normal, value: object) -> float:
    """NaN for a blank."""
    text = tidy(str(value))
    if text in normal.spellings:
        return normal.spellings[text]
    if is_missing(value):
        return math.nan
    if isinstance(value, str):
        number = normal.notation.read(text)
    elif isinstance(value, Real | Decimal) and not isinstance(value, bool):
        number = float(value if "/" in text else text)  # By its text, a float32 0.1 is 0.1.
    else:
        number = math.nan
    if not abs(number) <= LARGEST:
        unit = f" in {normal.notation.unit}" if normal.notation.unit else ""
        fault = f"beyond {LARGEST:g}" if abs(number) > LARGEST else "not clearly one"
        raise DataError(
            f"{quoted(normal.name)} is continuous, so its finding is one finite number{unit}. "
            f"{quoted(value)} is {fault}."
        )
    return special_numbers(normal).get(number, number)


def special_numbers(normal: Normal) -> dict[float, float]:
    """Such as -999 for a blank, which must hold for -999.0 too."""
    pairs = ((normal.notation.read(text), meant) for text, meant in normal.spellings.items())
    return {number: meant for number, meant in pairs if not math.isnan(number)}


class _InFormulas(Variables):
    """All the names, of which a formula may use the discrete ones."""

    def __init__(self, model: HybridModel) -> None:
        super().__init__(model.columns)
        self._first_normal = model.first_normal

    def position(self, name: object, failure: type[Error] = DataError) -> int:
        found = self.lookup.find(name)
        if found is not None and found >= self._first_normal:
            raise failure(
                f"{quoted(self.names[found])} is continuous, so it cannot be part of a formula. "
                "Give its value as a finding of its own. For the probability of an interval, "
                "use query(...).probability(low, high), or --above and --below."
            )
        return super().position(name, failure)
