"""The explanation of one case. The posterior is found at once, and each part when it is read."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from credo import notebook
from credo.arrays import shares
from credo.errors import DataError, TooLarge, located, quoted
from credo.explanation import changes, fit, sensitivity, stakes, tensions
from credo.explanation.case import AS_FOUND, WITHDRAWN, Case
from credo.explanation.contest import Contest
from credo.explanation.parts import (
    BestAction,
    Change,
    Conflict,
    Contribution,
    Dependence,
    Exclusion,
    ExplainingAway,
    Fit,
)
from credo.explanation.request import Request
from credo.explanation.shapley import weights_of_evidence
from credo.explanation.variations import Variations
from credo.explanation.wording import sentences
from credo.inference.answers import Distribution
from credo.inference.solver import Setting, Solver

_PARTS = (
    *("target", "leading", "runner_up", "prior", "posterior", "prior_log_odds", "log_odds"),
    *("is_given", "evidence", "findings", "ruled_out", "conflicts", "fit", "explaining_away"),
    *("changes", "sensitivity"),
    *("decision", "action_changes", "action_sensitivity", "utility_sensitivity"),
)


class Explanation:
    """Why `leading` is the likeliest state of `target`, and what would change that.

    `str` gives it in sentences, and `to_dict` as plain data. The weights of the `findings` add up
    to `log_odds` less `prior_log_odds`, which are those of `leading` against `runner_up`.
    """

    target: str
    leading: str
    runner_up: str | None
    prior_log_odds: float
    log_odds: float
    _pair: tuple[int, int | None]
    _solver: Solver
    _request: Request
    _variations: Variations
    _states: tuple[str, ...]

    _repr_html_ = notebook.html

    def __init__(self, solver: Solver, request: Request) -> None:
        variables, target = solver.model.variables, request.target
        states = variables.states[target]
        variations = Variations(Case(solver, request.conditions, request.do), (target,))
        if variations.found.max() == -math.inf:
            raise solver.impossible(request.conditions, Setting(request.do))
        leading = Contest(variations, states).winner
        if request.against == leading:
            raise DataError(
                f"{quoted(states[leading])} is the leading state, so it cannot be set against "
                "itself. Name another, or none for the runner-up."
            )
        rival = _runner_up(variations, leading) if request.against is None else request.against
        if rival is not None and variations.prior[rival] == -math.inf:
            raise DataError(f"{quoted(states[rival])} is impossible whatever the findings are.")
        before, after = (
            math.inf if rival is None else float(logs[leading] - logs[rival])
            for logs in (variations.prior, variations.found)
        )
        vars(self).update(
            target=variables.names[target],
            leading=states[leading],
            runner_up=None if rival is None else states[rival],
            prior_log_odds=before,
            log_odds=after,
            _pair=(leading, rival),
            _solver=solver,
            _request=request,
            _variations=variations,
            _states=states,
        )

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("An explanation cannot be changed.")

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._solver.model, self._solver.engine.memory_limit, self._request)

    def __repr__(self) -> str:
        return f"<Explanation of {self.target}={self.leading}>"

    def __str__(self) -> str:
        return "\n".join(sentences(self))

    @property
    def prior(self) -> Distribution:
        return Distribution(zip(self._states, shares(self._variations.prior).tolist(), strict=True))

    @property
    def posterior(self) -> Distribution:
        return Distribution(zip(self._states, shares(self._variations.found).tolist(), strict=True))

    @property
    def is_given(self) -> bool:
        """Whether the target itself was observed or set."""
        target, conditions, do, *_ = self._request
        return target in conditions.states or target in do

    @cached_property
    def findings(self) -> tuple[Contribution, ...]:
        """The weightiest first."""
        with located("The weights of evidence cannot be found"):
            return _contributions(self._variations, self._states, *self._pair, self._request.seed)

    @property
    def evidence(self) -> tuple[str, ...]:
        return tuple(clue.text for clue in self._variations.case.clues)

    @cached_property
    def ruled_out(self) -> tuple[Exclusion, ...]:
        with located("What rules states out cannot be found"):
            return tensions.exclusions(self._variations, self._states)

    @cached_property
    def conflicts(self) -> tuple[Conflict, ...]:
        with located("Conflicts cannot be found"):
            return tensions.conflicts(self._variations)

    @cached_property
    def fit(self) -> Fit:
        with located("The fit cannot be found"):
            return fit.fit(self._variations, self._states)

    @cached_property
    def explaining_away(self) -> tuple[ExplainingAway, ...]:
        """Empty in a Markov network, which has no causes and effects."""
        with located("Explaining away cannot be found"):
            return tensions.explaining_away(self._variations, self._states)

    @cached_property
    def changes(self) -> tuple[Change, ...] | None:
        """The smallest changes of findings that give another diagnosis. It is empty if there is
        none, and None if none was found among too many to try."""
        with located("The smallest change cannot be found"):
            return changes.smallest_changes(Contest(self._variations, self._states))

    @cached_property
    def sensitivity(self) -> tuple[Dependence, ...]:
        """The table entries that move the leading state's probability most."""
        with located("The sensitivity cannot be found"):
            return sensitivity.table_sensitivity(Contest(self._variations, self._states))

    @property
    def decision(self) -> BestAction | None:
        """None without utilities. The three parts that follow are then empty."""
        if (choice := self._choice) is None:
            return None
        expected = choice.scores(shares(choice.variations.found)).tolist()
        others = dict(zip(choice.options, expected, strict=True))
        best = others.pop(name := choice.options[choice.winner])
        second = max(others, key=others.__getitem__, default=None)
        return BestAction(
            name, best, second, math.inf if second is None else max(best - others[second], 0.0)
        )

    @cached_property
    def action_changes(self) -> tuple[Change, ...] | None:
        with located("The smallest change of the action cannot be found"):
            return changes.smallest_changes(self._choice) if self._choice else ()

    @cached_property
    def action_sensitivity(self) -> tuple[Dependence, ...]:
        """The table entries that move the best action's margin over the next best most."""
        with located("The action's sensitivity cannot be found"):
            return sensitivity.table_sensitivity(self._choice) if self._choice else ()

    @cached_property
    def utility_sensitivity(self) -> tuple[Dependence, ...]:
        utilities, choice = self._request.utilities, self._choice
        return stakes.utility_sensitivity(choice, utilities) if choice and utilities else ()

    def to_dict(self) -> dict[str, Any]:
        """Every part as JSON would hold it, with the `text`. An infinite number is None, and so is
        a part that is too large, whose reason is then under `refused`."""
        parts: dict[str, Any] = dict.fromkeys(_PARTS)
        refused = {}
        for name in _PARTS:
            try:
                parts[name] = _plain(getattr(self, name))
            except TooLarge as error:
                refused[name] = str(error)
        return {**parts, "refused": refused, "text": str(self)}

    @cached_property
    def _choice(self) -> Contest | None:
        if (utilities := self._request.utilities) is None:
            return None
        variations = self._variations
        if utilities.scope != variations.kept:
            variations = Variations(variations.case, utilities.scope)
        return Contest(variations, utilities.actions, utilities.table(self._request.numbers))


def _unpickled(model: Any, memory_limit: int, request: Request) -> Explanation:
    return Explanation(Solver(model, memory_limit), request)


def _runner_up(variations: Variations, leading: int) -> int | None:
    """If all others are ruled out: the best without findings on the target, or without any."""

    def best_other(logs: Any) -> int | None:
        others = logs.tolist()
        others[leading] = -math.inf
        top = max(others)
        return None if top == -math.inf else [log >= top - 1e-13 for log in others].index(True)

    if (rival := best_other(variations.found)) is None:
        clues = variations.case.clues
        codes = [WITHDRAWN if clue.variable in variations.kept else AS_FOUND for clue in clues]
        rival = best_other(variations(np.array([codes], np.int32))[0])
    return best_other(variations.prior) if rival is None else rival


def _contributions(
    variations: Variations, states: tuple[str, ...], leading: int, rival: int | None, seed: int
) -> tuple[Contribution, ...]:
    clues, prior = variations.case.clues, variations.prior.tolist()
    if rival is None:
        return tuple(Contribution(clue.text, 0.0, 0.0, 1.0, ()) for clue in clues)
    weights, errors = weights_of_evidence(variations, leading, rival, seed)
    found = []
    for clue, weight, error, alone in zip(
        clues, weights.tolist(), errors.tolist(), variations.alone.tolist(), strict=True
    ):
        log_ratio = alone[leading] - alone[rival] - (prior[leading] - prior[rival])
        ratio = tensions.ratio(log_ratio if abs(log_ratio) > 1e-12 else 0)
        out = [
            s for s, now, was in zip(states, alone, prior, strict=True) if now == -math.inf < was
        ]
        found.append(Contribution(clue.text, weight, error, ratio, tuple(out)))
    return tuple(sorted(found, key=lambda part: -round(abs(part.weight), 10)))


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, tuple | list):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
