"""From a user's evidence to conditions by position, and back to words for messages."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from credo.arrays import Array
from credo.errors import DataError, ImpossibleEvidence, TooLarge, listing, quoted
from credo.model import formula
from credo.model.formula import Among, Formula
from credo.model.labels import phrase
from credo.model.numbers import is_missing, read_number
from credo.model.variable import Variable, Variables

Evidence: TypeAlias = Mapping[str, Any] | str | Sequence[Mapping[str, Any] | str] | None


class Likelihood(NamedTuple):
    variable: int
    weights: Array


class Conditions(NamedTuple):
    """All of these hold: some observed states, and findings of other kinds."""

    states: dict[int, int]
    others: list[Formula | Likelihood]

    def add(self, condition: Formula | Likelihood) -> None:
        if isinstance(condition, Among) and sum(condition.allowed) == 1:
            state = condition.allowed.index(True)
            if self.states.setdefault(condition.variable, state) == state:
                return
        self.others.append(condition)

    def include(self, variables: Variables, more: "Conditions") -> None:
        for variable, state in more.states.items():
            self.add(Among(variable, tuple(s == state for s in range(variables.sizes[variable]))))
        self.others.extend(more.others)


def read_evidence(variables: Variables, evidence: Evidence, is_event: bool = False) -> Conditions:
    """Only an event may be a name alone. As evidence, that is most often a misplaced question."""
    if type(evidence) is dict:
        try:  # Nearly all evidence is labels as the model spells them.
            found = map(variables.findings.__getitem__, evidence.items())
            return Conditions(dict(found), [])
        except (KeyError, TypeError):
            pass
    conditions = Conditions({}, [])
    for part in evidence if isinstance(evidence, list | tuple) else [evidence]:
        if isinstance(part, str):
            if not is_event and (lone := formula.lone_variable(part, variables)):
                raise DataError(
                    f"{quoted(lone.name)} is a variable, not a finding. Give its state, as in "
                    f"{quoted(f'{lone.name}={lone.states[lone.yes or 0]}')}."
                )
            for conjunct in formula.conjuncts(formula.parse(part, variables, DataError)):
                conditions.add(conjunct)
        elif hasattr(part, "items"):
            for name, value in part.items():  # type: ignore[union-attr]
                position = variables.position(name)
                if condition := _finding(position, variables[position], value):
                    conditions.add(condition)
        elif part is not None:
            raise DataError(
                'Evidence is a mapping such as {"delay": "yes"}, a formula such as '
                '"delay=yes or lost=yes", or a list of those.'
            )
    return conditions


def read_intervention(variables: Variables, do: Mapping[str, Any]) -> dict[int, int]:
    states, others = read_evidence(variables, do)
    if others:
        raise DataError("An intervention sets each of its variables to one state.")
    return states


def _finding(position: int, variable: Variable, value: object) -> Among | Likelihood | None:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return Likelihood(position, _weights(variable, value))
    if isinstance(value, list | tuple) and not all(isinstance(v, str) for v in value):
        raise DataError(
            f"The finding for {quoted(variable.name)} is a list of numbers, and states are never "
            "matched by position. Give a mapping from state to likelihood, or a set of states.\n"
            f"States: {listing(variable.states)}"
        )
    if isinstance(value, set | frozenset | list | tuple):
        allowed = set(map(variable.position, value))
    elif is_missing(value) or variable.spells_blank(value):
        return None
    else:
        allowed = {variable.position(value)}
    return Among(position, tuple(state in allowed for state in range(variable.size)))


def _weights(variable: Variable, written: Mapping[Any, Any]) -> Array:
    holder = f"The soft finding for {quoted(variable.name)}"
    weights = {variable.position(s): read_number(w, holder, DataError) for s, w in written.items()}
    is_valid = len(weights) == len(written) == variable.size and all(
        0 <= weight < math.inf for weight in weights.values()
    )
    if not is_valid or not any(weights.values()):
        raise DataError(
            f"{holder} needs one finite likelihood of 0 or more for each state, and not all 0.\n"
            f"States: {listing(variable.states)}"
        )
    if min(filter(None, weights.values())) / max(weights.values()) < 1e-307:
        raise DataError(f"{holder} has likelihoods more than 1e307 times apart.")
    return np.array([weights[state] for state in range(variable.size)], object)


def in_words(variables: Variables, condition: Formula | Likelihood) -> str:
    if isinstance(condition, formula.Junction):
        parts = (in_words(variables, part) for part in condition.parts)
        return f"({(' and ' if condition.needs_all else ' or ').join(parts)})"
    name, states = variables.names[condition.variable], variables.states[condition.variable]
    if isinstance(condition, Likelihood):
        weights = zip(states, condition.weights, strict=True)
        return f"{name} weighted {', '.join(f'{state}:{weight}' for state, weight in weights)}"
    allowed = [state for state, is_in in zip(states, condition.allowed, strict=True) if is_in]
    if len(allowed) == len(states) - 1 > 1:
        return f"{name}!={states[condition.allowed.index(False)]}"
    return f"{name}={'|'.join(allowed) or 'nothing'}"


def phrases(variables: Variables, conditions: Conditions) -> list[str]:
    observed = (
        phrase(variables.names[v], variables.states[v][s]) for v, s in conditions.states.items()
    )
    return [*observed, *(in_words(variables, other) for other in conditions.others)]


def impossible(
    variables: Variables, conditions: Conditions, is_possible: Callable[[Conditions], bool]
) -> Exception:
    """The error for impossible findings, naming a clashing subset in which each one matters."""
    observed = list(conditions.states.items())

    def subset(kept: list[int]) -> Conditions:
        others = [conditions.others[k - len(observed)] for k in kept if k >= len(observed)]
        return Conditions(dict(observed[k] for k in kept if k < len(observed)), others)

    clash = list(range(len(observed) + len(conditions.others)))
    chunk = len(clash) + 1
    while chunk > 1:
        chunk = (chunk + 1) // 2
        for start in reversed(range(0, len(clash), chunk)):
            rest = clash[:start] + clash[start + chunk :]
            try:
                clash = clash if is_possible(subset(rest)) else rest
            except TooLarge:
                continue
    if not clash:
        return ImpossibleEvidence("The model's factors give every assignment the weight 0.")
    found = subset(clash)
    named: dict[str, object] = {
        variables.names[v]: variables.states[v][state] for v, state in found.states.items()
    }
    named |= {in_words(variables, other): True for other in found.others}
    verdict = "cannot happen" if len(clash) == 1 else "cannot all hold"
    text = listing(phrases(variables, found))
    return ImpossibleEvidence(f"The evidence is impossible in this model: {text} {verdict}.", named)
