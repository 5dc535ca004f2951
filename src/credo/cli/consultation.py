"""`credo diagnose --interactive`: one case, one question at a time."""

import math
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np

from credo.arrays import likeliest
from credo.cli import decide, models, stakes
from credo.cli.terminal import aligned
from credo.decision.asking import OTHERS, read_ask_costs
from credo.decision.case import case_number
from credo.decision.deciding import Decision, Situation, naming_the_state
from credo.errors import (
    DataError,
    ImpossibleEvidence,
    TooLarge,
    listing,
    located,
    not_among,
    printable,
)
from credo.explanation.request import Request
from credo.explanation.result import Explanation
from credo.inference.evidence import Conditions
from credo.inference.solver import Setting
from credo.model import Model
from credo.model.graph import common_cause
from credo.model.variable import Variable
from credo.printing import amount
from credo.tables.blanks import is_blank

_BITS_WORTH_A_QUESTION = 0.01
_UNKNOWN, _WHY, _UNDO, _STOP = "unknown", "why", "undo", "stop"
_WORDS = {word: word for word in (_UNKNOWN, _WHY, _UNDO, _STOP)} | {
    "why?": _WHY,
    "skip": _UNKNOWN,
    "don't know": _UNKNOWN,
    "quit": _STOP,
    "exit": _STOP,
}


class Consultation:
    """`answers` has the state of each variable that was asked for, or None if it is unknown."""

    def __init__(self, options: Namespace) -> None:
        self.net = models.network(options.model, options)
        self.variables = self.net._model.variables
        with located(options.model):
            named = None if options.target is None else self.variables.position(options.target)
        self.utilities = stakes.utilities(options, self.variables, named)
        if self.utilities:
            named = self.utilities.scope[0]
        self.target = _common_cause(self.net._model) if named is None else named
        default = {} if self.utilities else {OTHERS: _BITS_WORTH_A_QUESTION}
        self.costs, _ = read_ask_costs(self.variables, default | stakes.ask_costs(options))
        self.answers: dict[int, int | None] = {}
        self.numbers: list[float] = []
        self.screen = sys.stderr if options.json else sys.stdout

    def hold(self) -> Decision:
        self._say(
            f"Diagnosing {printable(self.variables.names[self.target])}. Answer each question, "
            f"or type {_UNKNOWN}, {_WHY}, {_UNDO} or {_STOP}."
        )
        for column in self.utilities.columns if self.utilities else ():
            self._ask_number(column)
        decision = self._decide()
        while (name := _next_question(decision)) is not None:
            position = self.variables.position(name)
            self._say(f"\nSo far: {self._state_of_play(decision)}")
            if not self._ask(position, decision):
                return decision
            try:
                decision = self._decide()
            except ImpossibleEvidence as error:
                self._say(f"{error} That answer is not counted.")
                del self.answers[position]
        self._say("\nNo other question is worth its cost.")
        return decision

    @property
    def findings(self) -> dict[str, str]:
        names, states = self.variables.names, self.variables.states
        return {names[v]: states[v][state] for v, state in self._conditions().states.items()}

    def diagnosis(self) -> tuple[str, dict[str, float]]:
        posterior = self.net.query(self.variables.names[self.target], self.findings)
        return list(posterior)[likeliest(np.array(list(posterior.values())))], posterior

    def _conditions(self) -> Conditions:
        return Conditions({v: state for v, state in self.answers.items() if state is not None}, [])

    def _decide(self) -> Decision:
        costs = self.costs.copy()
        costs[list(self.answers)] = math.inf
        utilities = self.utilities or naming_the_state(self.variables, self.target)
        case = self.net._solver, self._conditions(), Setting(), utilities, self.numbers
        return Decision._of(Situation(*case, costs, in_bits=not self.utilities))

    def _state_of_play(self, decision: Decision) -> str:
        state, posterior = self.diagnosis()
        action = f"; best action: {printable(decision.action)}" if self.utilities else ""
        return f"{printable(state)} ({posterior[state]:.3f}){action}"

    def _ask_number(self, column: str) -> None:
        while (text := self._read(f"{printable(column)}? [a number] ")) is not None:
            if _WORDS.get(text.lower()) == _STOP:
                break
            try:
                self.numbers.append(case_number(self.variables, column, text))
                position = self.variables.lookup.find(column)
                if position is not None and position != self.target:
                    self.answers[position] = self.variables[position].lookup.find(text)
                return
            except DataError as error:
                self._say(str(error))
        raise DataError(f"No action can be chosen without a number for {printable(column)}.")

    def _ask(self, position: int, decision: Decision) -> bool:
        """Whether to go on. A state that is spelled like one of our words is a state."""
        variable = self.variables[position]
        choices = "a number" if variable.cuts else listing(variable.states, 20)
        while (text := self._read(f"{printable(variable.name)}? [{choices}] ")) is not None:
            state, word = variable.lookup.find(text), _WORDS.get(text.lower())
            if state is not None or word == _UNKNOWN or is_blank(text):
                self.answers[position] = state
                return True
            if word == _STOP:
                break
            if word == _WHY:
                self._say(*self._why(variable, decision))
            elif word == _UNDO and self.answers:
                self.answers.popitem()
                return True
            elif word == _UNDO:
                self._say("There is nothing to undo.")
            else:
                self._say(not_among(text, "state", variable.states, variable.name))
        return False

    def _why(self, variable: Variable, decision: Decision) -> Iterator[str]:
        case = decision._situation
        question = case.questions.index(self.variables.position(variable.name))
        worth = (
            f"tell {case.gains[question]:.3g} bits"
            if case.in_bits
            else f"gain {amount(case.values[question])}"
        )
        cost = amount(case.ask_costs[question])
        yield f"The answer is expected to {worth}, at a cost of {cost}."
        if decision.ask_next is None and decision.look_ahead:
            net = amount(decision.look_ahead.value)
            yield f"With the questions that may follow, it gains {net} beyond their cost."
        rows = [
            (state, f"{p.sum():.3f}", case.utilities.decide(p / p.sum(), self.numbers).action)
            for state, p in zip(variable.states, case.joint(question).T, strict=True)
            if p.any()
        ]
        then = "Most probable then" if case.in_bits else "Best action then"
        yield from aligned([("Answer", "Probability", then), *rows])
        request = Request(
            self.target, self._conditions(), {}, None, self.utilities, self.numbers, 0
        )
        try:
            yield str(Explanation(self.net._solver, request))
        except TooLarge as error:
            yield str(error)

    def _read(self, prompt: str) -> str | None:
        print(prompt, end="", file=self.screen, flush=True)
        try:
            line = sys.stdin.readline() if sys.stdin else ""
        except UnicodeDecodeError:
            raise DataError("The answers are not in the terminal's encoding.") from None
        if not line or not sys.stdin.isatty():  # Nothing has echoed the line's end.
            self._say(printable(line.strip()))
        return line.strip() if line else None

    def _say(self, *lines: str) -> None:
        print(*lines, sep="\n", file=self.screen)


def run(options: Namespace) -> None:
    consultation = Consultation(options)
    decision = consultation.hold()
    state, posterior = consultation.diagnosis()
    if options.json:
        import json

        facts: dict[str, Any] = {"findings": consultation.findings, "diagnosis": state}
        facts["probabilities"] = posterior
        print(
            json.dumps(facts | (decide.facts(decision) if consultation.utilities else {}), indent=2)
        )
        return
    if consultation.utilities:
        print(f"Most probable: {printable(state)} ({posterior[state]:.4f})")
    print(*decide.verdict(decision), *decide.standing(decision), sep="\n")


def _next_question(decision: Decision) -> str | None:
    if decision.ask_next is None and (ahead := decide.if_affordable(decision, "look_ahead")):
        return str(ahead.first)
    return decision.ask_next


def _common_cause(model: Model) -> int:
    cause = common_cause([scope[:-1] for scope in model.scopes], len(model.variables))
    if cause is None:
        raise DataError(
            "Name the variable to diagnose with --target.\n"
            f"Variables: {listing(model.variables.names)}"
        )
    return cause
