"""Running a system: in Python at first, and compiled once the work repays loading Numba."""

import math
import sys
import time
from array import array
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from credo.arrays import Array, Floats
from credo.errors import DataError, listing, not_among, notice, printable, quoted
from credo.fuzzy.compiling import Compiled
from credo.fuzzy.model import FuzzyModel
from credo.fuzzy.operators import written
from credo.fuzzy.variables import LinguisticVariable
from credo.kernels import fuzzy_records as records
from credo.model.labels import Labels
from credo.model.measurements import PLAIN
from credo.model.numbers import is_missing
from credo.parallel import in_threads

COLD_CALLS, COLD_SECONDS = 20, 0.3
_SECONDS_A_CHUNK, _FIRST_CHUNK = 0.008, 64
_NATIVE = "credo.kernels.fuzzy_native"
OUTCOMES = {
    records.DEFAULT: "default for {}",
    records.NO_RULE: "no rule fires for {}",
    records.NO_SHAPE: "the rules that fire leave no shape for {}",
    records.NO_VALUE: "a formula for {} has no value",
}


class Engine:
    def __init__(self, model: FuzzyModel) -> None:
        self.model, self.compiled = model, Compiled(model)
        self._program = self.compiled.program
        self._inputs, self._outputs = tuple(model.inputs), tuple(model.outputs)
        self._labels = Labels(self._inputs)
        self._calls = 0
        self._one: Callable[[Any], bool] | None = None
        self._tables: list[Any] = []
        self._blanks = [0.0] * len(self._outputs)

    def evaluate(self, inputs: Mapping[str, Any]) -> dict[str, float]:
        if self._one is not None and type(inputs) is dict and len(inputs) == len(self._inputs):
            try:
                row = array("d", [*map(inputs.__getitem__, self._inputs), *self._blanks])
                if self._one(row):
                    return dict(zip(self._outputs, row[len(inputs) :]))  # noqa: B905
            except (KeyError, OverflowError, TypeError, ValueError):
                pass  # Whatever is unusual takes the long way, which explains it.
        values = self.read(inputs)
        self._calls += 1
        if self._calls > COLD_CALLS:
            answers, outcomes = self._natively(np.array([*values.values()]).reshape(-1, 1))
            found, how = answers[:, 0].tolist(), outcomes[:, 0].tolist()
        else:
            found, how = self._in_python(list(values.values()))
        for name, outcome in zip(self._outputs, how, strict=True):
            if outcome > records.DEFAULT:
                why = OUTCOMES[outcome].format(quoted(name))
                where = listing(f"{name} = {written(value)}" for name, value in values.items())
                advice = "" if outcome == records.NO_VALUE else " Add a rule, or give it a default."
                raise DataError(f"At {where}, {why}.{advice}")
        return dict(zip(self._outputs, found, strict=True))

    def read(self, inputs: Mapping[str, Any]) -> dict[str, float]:
        """Each input's number, in the model's order, and within its range if it is clamped."""
        if not hasattr(inputs, "items"):
            raise DataError("The inputs must be a mapping from each name to a number.")
        given: dict[str, Any] = {}
        for key, value in inputs.items():
            if (position := self._labels.find(key)) is None:
                raise DataError(not_among(key, "input", self._inputs))
            if self._inputs[position] in given:
                raise DataError(f"{quoted(self._inputs[position])} is given twice.")
            given[self._inputs[position]] = value
        return {name: _number(v, given.get(name)) for name, v in self.model.inputs.items()}

    def _in_python(self, values: list[float]) -> tuple[list[float], list[int]]:
        memory, outcomes = self._program.run(values)
        return [memory[output.answer] for output in self._program.outputs], outcomes

    def many(self, inputs: Floats) -> tuple[Floats, Array]:
        """From finite numbers as [input, row] to answers and outcomes as [output, row]."""
        rows = inputs.shape[1]
        if _NATIVE in sys.modules:
            return self._natively(inputs)
        start, results = time.perf_counter(), []
        for row in range(rows):
            results.append(self._in_python(inputs[:, row].tolist()))
            if row > 2 and (time.perf_counter() - start) * rows / (row + 1) > COLD_SECONDS:
                return self._natively(inputs)
        both = np.array(results, float).reshape(rows, 2, len(self._outputs)).T
        return both[:, 0], both[:, 1].astype(np.int8)

    def _natively(self, inputs: Floats) -> tuple[Floats, Array]:
        from credo.kernels import fuzzy_native

        if self._one is None:
            program = self._program
            tables = fuzzy_native.packed(
                program.steps, program.cells, program.parts, program.outputs
            )
            self._tables = [*tables, np.array(program.memory, float), program.most_active]
            self._one = partial(fuzzy_native.one, *self._tables)
        rows = inputs.shape[1]
        answers = np.empty((len(self._outputs), rows))
        outcomes = np.empty(answers.shape, np.int8)

        def run(first: int, length: int) -> None:
            part = np.s_[:, first : first + length]
            fuzzy_native.many(*self._tables, inputs[part], answers[part], outcomes[part])

        start = time.perf_counter()
        run(0, _FIRST_CHUNK)
        if rows > _FIRST_CHUNK:
            length = math.ceil(
                _SECONDS_A_CHUNK * _FIRST_CHUNK / (time.perf_counter() - start + 1e-7)
            )
            list(in_threads(partial(run, length=length), range(_FIRST_CHUNK, rows, length)))
        return answers, outcomes


def _number(variable: LinguisticVariable, given: Any) -> float:
    name = quoted(variable.name)
    try:
        value = PLAIN.read(given) if isinstance(given, str) else float(given)
    except (TypeError, ValueError, OverflowError):
        value = math.nan
    if not math.isfinite(value):
        if is_missing(given) or str(given).strip().lower() in ("", "nan"):
            raise DataError(f"{name} has no value. A fuzzy system needs a number for every input.")
        raise DataError(f"{name} is {quoted(given)}, which is not plainly a finite number.")
    low, high = variable.range or (value, value)
    if low <= value <= high:
        return value
    outside = f"outside its range, {written(low)} to {written(high)}"
    if variable.outside == "refuse":
        raise DataError(f"{name} is {written(value)}, which is {outside}.")
    is_clamped = variable.outside == "clamp"
    done = "The nearer end was used" if is_clamped else "It was used as it is"
    notice(f"{printable(variable.name)} is {outside}. {done}.")
    return min(max(value, low), high) if is_clamped else value
