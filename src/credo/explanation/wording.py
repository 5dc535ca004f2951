"""An explanation in plain sentences. They give the main points, and the data holds the rest."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from credo.errors import TooLarge, printable
from credo.explanation.parts import Change, Contribution, Dependence

if TYPE_CHECKING:
    from credo.explanation.result import Explanation

_MOST_FINDINGS, _MOST_NAMED = 5, 5


def sentences(why: "Explanation") -> Iterator[str]:
    sections: list[Callable[[Explanation], Iterator[str]]] = [_weights, _conflict, _fit]
    if not why.is_given:
        sections.insert(int(why.log_odds < math.inf), _ruled_out)
        sections += [_explaining_away, _change, _sensitivity]
    for section in [_verdict, *sections, _action, _action_sensitivity]:
        try:
            yield from (printable(sentence, 1000) for sentence in section(why))
        except TooLarge as error:
            yield str(error)


def _verdict(why: "Explanation") -> Iterator[str]:
    prior, posterior = why.prior, why.posterior
    gone = {out.state for out in why.ruled_out}

    def chance(state: str) -> str:
        now, was = _percent(posterior[state]), _percent(prior[state])
        if state in gone:
            return f"ruled out, from {was}"
        if state == why.leading and all(s in gone or s == state or not prior[s] for s in prior):
            now = "certain" if why.log_odds == math.inf else now
        way = "up" if posterior[state] > prior[state] else "down"
        return now if now == was else f"{now}, {way} from {was}"

    if why.is_given:
        yield f"{why.target}={why.leading} was given."
    elif why.runner_up is None:
        yield f"{why.target}={why.leading} is certain, whatever the findings are."
    else:
        opening = "The" if why.evidence else "With no findings, the"
        verb = "ties with" if abs(why.log_odds) < 1e-12 else "leads"
        yield f"{opening} likeliest state of {why.target} is {why.leading} ({chance(why.leading)})."
        yield f"It {verb} {_state(why, why.runner_up)} ({chance(why.runner_up)})."


def _weights(why: "Explanation") -> Iterator[str]:
    finite = [part for part in why.findings if part.weight < math.inf]
    telling = [part for part in finite if part.weight or part.likelihood_ratio != 1]
    if why.runner_up is None:
        return
    leading, rival = _state(why, why.leading), _state(why, why.runner_up)
    for part in telling[:_MOST_FINDINGS]:
        yield _weight(part, leading, rival)
    if rest := telling[_MOST_FINDINGS:]:
        total = math.fsum(part.weight for part in rest)
        subject = (
            f"{rest[0].finding} has" if len(rest) == 1 else f"{len(rest):,} more findings have"
        )
        yield f"{subject} a weight of {total:+.2f}{' in all' * (len(rest) > 1)}."
    if idle := [p.finding for p in finite if not p.weight and p.likelihood_ratio == 1]:
        verb = "does" if len(idle) == 1 else "do"
        yield f"{_and(idle)} {verb} not tell {leading} from {rival}."


def _weight(part: Contribution, leading: str, rival: str) -> str:
    error = f" ± {part.standard_error:.2f}" if part.standard_error >= 0.005 else ""
    side = f"speaks for {leading if part.weight > 0 else rival}" if part.weight else "is neutral"
    ratio, likelier, other = part.likelihood_ratio, leading, rival
    if ratio < 1:
        ratio, likelier, other = 1 / ratio if ratio else math.inf, rival, leading
    if _times(ratio) == "1":
        plain = f"{'about ' * (ratio != 1)}as likely with either"
    else:
        plain = f"{_times(ratio)} times as likely with {likelier} as with {other}"
    differs = not ratio < math.inf or abs(math.log(ratio) - abs(part.weight)) > 0.005
    alone = "by itself " * (differs or (likelier == leading) != (part.weight >= 0))
    return f"{part.finding} {side} (weight {part.weight:+.2f}{error}): {alone}it is {plain}."


def _ruled_out(why: "Explanation") -> Iterator[str]:
    by_findings: dict[tuple[str, ...], list[str]] = {}
    for state, findings in sorted(why.ruled_out, key=lambda out: out.state != why.runner_up):
        by_findings.setdefault(findings, []).append(_state(why, state))
    for findings, states in list(by_findings.items())[:_MOST_FINDINGS]:
        verb = "rules" if len(findings) == 1 else "together rule"
        yield f"{_and(findings)} {verb} out {_and(states)}."
    if more := sum(map(len, list(by_findings.values())[_MOST_FINDINGS:])):
        yield f"Other findings rule out {more:,} more."


def _conflict(why: "Explanation") -> Iterator[str]:
    for findings, ratio in why.conflicts[:1]:
        yield (
            f"{_and(findings)} conflict: together they are {_times(ratio)} times rarer than if "
            "they were unrelated."
        )


def _fit(why: "Explanation") -> Iterator[str]:
    state, tail, is_poor, _ = why.fit
    if is_poor:
        opening = "The findings fit it badly: with"
        if not why.is_given:
            opening = f"No state of {why.target} fits well: even with"
        yield f"{opening} {_state(why, state)}, {_percent(tail)} of cases look this unusual."


def _explaining_away(why: "Explanation") -> Iterator[str]:
    for state, finding, by, *chances in why.explaining_away[:1]:
        prior, raised, lowered = map(_percent, chances)
        yield (
            f"{by} explains away {finding}, which alone raises {why.target}={state} from {prior} "
            f"to {raised}. With both it is {lowered}."
        )


def _change(why: "Explanation") -> Iterator[str]:
    if why.evidence and why.runner_up is not None:
        yield _changed(why.changes, "diagnosis", _percent)


def _changed(changes: Sequence[Change] | None, what: str, shown: Callable[[float], str]) -> str:
    if changes is None:
        return f"No change of the findings that was tried alters the {what}."
    if not changes:
        return f"No change of these findings would alter the {what}."
    findings, instead, outcome, result, is_smallest = changes[0]
    change = f"{_and(instead)} in place of {_and(findings)}"
    if len(findings) > 2:
        change = f"{len(findings):,} findings changed, to {_and(instead)}"
    doubt = "" if is_smallest else " A smaller change may exist."
    return f"With {change}, the {what} would be {outcome} ({shown(result)}).{doubt}"


def _sensitivity(why: "Explanation") -> Iterator[str]:
    yield from _depends(why.sensitivity, "Of the model's numbers, the diagnosis")


def _depends(parts: Sequence[Dependence], subject: str) -> Iterator[str]:
    if not parts:
        return
    first = parts[0]
    opening = f"{subject} depends most on {first.name}, now {_number(first.value)}"
    flipping = next((part for part in parts if part.flips_at is not None), None)
    if flipping is None or flipping.flips_at is None:
        yield f"{opening}, but no moderate change of any one flips it."
        return
    digits = next(
        (d for d in range(3, 12) if _number(flipping.flips_at, d) != _number(flipping.value, d)), 3
    )
    at = _number(flipping.flips_at, digits)
    if flipping is first:
        yield f"{opening}: at {at} it flips to {flipping.flips_to}."
    else:
        yield (
            f"{opening}. It flips to {flipping.flips_to} if {flipping.name} goes from "
            f"{_number(flipping.value, digits)} to {at}."
        )


def _action(why: "Explanation") -> Iterator[str]:
    if why.decision is None:
        return
    name, utility, second, margin = why.decision
    best = f"{name}, with an expected utility of {_number(utility, 4)}"
    if second is None:
        yield f"The only action is {best}."
        return
    yield f"The best action is {best}, against {_number(utility - margin, 4)} for {second}."
    if why.evidence:
        yield _changed(why.action_changes, "action", lambda utility: _number(utility, 4))


def _action_sensitivity(why: "Explanation") -> Iterator[str]:
    yield from _depends(why.utility_sensitivity, "Of the utilities, the action")
    yield from _depends(why.action_sensitivity, "Of the model's numbers, the action")


def _state(why: "Explanation", state: str) -> str:
    """A bare yes or no would not say what it is about."""
    return f"{why.target}={state}" if len(why.prior) == 2 else state


def _percent(share: float) -> str:
    """Rounding must not make anything look impossible or certain."""
    if share < 1e-5:
        return "under 0.001%"
    if share > 0.999:
        return "over 99.9%"
    return f"{100 * share:.{2 if share < 0.01 else 3}g}%"


def _number(value: float, digits: int = 3) -> str:
    if 0.999 < value < 1:
        digits = max(digits, 2 - int(math.log10(1 - value)))
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:.{digits}g}"


def _times(ratio: float) -> str:
    return _number(ratio, 3 if ratio < 1.1 or ratio >= 100 else 2)


def _and(names: Sequence[str]) -> str:
    shown = [printable(name) for name in names[:_MOST_NAMED]]
    shown += [f"{len(names) - _MOST_NAMED:,} more"] * (len(names) > _MOST_NAMED)
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
