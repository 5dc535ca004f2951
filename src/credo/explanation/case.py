"""One case as a list of findings, each of which can be withdrawn or changed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from credo.arrays import Floats, Integers
from credo.inference.evidence import Conditions, Likelihood, in_words
from credo.inference.findings import Findings
from credo.inference.solver import Setting, Solver
from credo.model import formula
from credo.model.labels import phrase

# A variation of a case has one of these codes for each finding. IN_STATE + s stands for state s.
WITHDRAWN, AS_FOUND, IN_STATE = 0, 1, 2


class Clue(NamedTuple):
    """A finding as a weight for each state, at most 1. A formula's variable is its last gate."""

    text: str
    variable: int
    weights: Floats
    is_soft: bool = False

    @property
    def alternatives(self) -> list[int]:
        """The states that could have been found instead."""
        return [state for state, weight in enumerate(self.weights) if self.is_soft or not weight]

    def weights_for(self, codes: Integers) -> Floats:
        """As [variation, state]."""
        weights: Floats = (codes[:, None] - IN_STATE == np.arange(len(self.weights))).astype(float)
        weights[codes == WITHDRAWN] = 1
        weights[codes == AS_FOUND] = self.weights
        return weights


class Case:
    """The clues are in the model's order, so the order of the evidence changes nothing."""

    def __init__(self, solver: Solver, conditions: Conditions, do: Mapping[int, int]) -> None:
        self.model, self.do = solver.model, do
        variables = solver.model.variables
        self.clues = [
            Clue(self.phrase(v, state), v, (np.arange(variables.sizes[v]) == state).astype(float))
            for v, state in conditions.states.items()
        ]
        rules = {}
        for other in conditions.others:
            text = in_words(variables, other)
            if isinstance(other, Likelihood):
                weights = (other.weights / other.weights.max()).astype(float)
                self.clues.append(Clue(text, other.variable, weights, is_soft=True))
            elif isinstance(other, formula.Among):
                self.clues.append(Clue(text, other.variable, np.array(other.allowed, float)))
            else:
                rules[other] = text
        ordered = sorted(rules, key=rules.__getitem__)
        self.engine, outputs = solver.variant(ordered, Setting(do))
        for rule, gate in zip(ordered, outputs, strict=True):
            self.clues.append(Clue(rules[rule], gate, np.array([0.0, 1.0])))
        self.clues.sort(key=lambda clue: (clue.variable, clue.text))

    def phrase(self, variable: int, state: int) -> str:
        variables = self.model.variables
        return phrase(variables.names[variable], variables.states[variable][state])

    def instead(self, clue: Clue, state: int) -> str:
        is_formula = clue.variable >= len(self.model.variables)
        return f"not {clue.text}" if is_formula else self.phrase(clue.variable, state)

    def findings(self, codes: Sequence[int], also: Mapping[int, int] = {}) -> Findings:
        """One variation as the engine takes it, with some more variables observed."""
        states, likelihoods = dict(also), []
        for clue, code in zip(self.clues, codes, strict=True):
            if code == WITHDRAWN:
                continue
            weights = clue.weights if code == AS_FOUND else clue.weights_for(np.array([code]))[0]
            state = int(weights.argmax())
            if np.count_nonzero(weights) != 1 or states.setdefault(clue.variable, state) != state:
                likelihoods.append((clue.variable, weights))
        return Findings(self.engine.factors.with_implied(states), likelihoods)
