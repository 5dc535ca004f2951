"""An explanation's weights of evidence as a waterfall, and its sensitivity as a tornado."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

from credo.explanation.parts import Contribution, Dependence
from credo.explanation.result import Explanation
from credo.printing import percent
from credo.report.charts import Lane, Row, caption, lanes, padded, upright
from credo.report.distribution_pictures import distribution_picture
from credo.report.lettering import SMALL, figure, wrapped
from credo.report.sheet import Scale, Sheet, bar, polyline, write

MOST_FINDINGS = 12
_TORNADO_WIDTH = 900
_QUICK_TERMS, _SUBSETS_A_FINDING = 20_000_000, 128


def quick_waterfall(why: Explanation) -> str:
    """Weighing the findings can take seconds, which only an explicit request may spend."""
    games = [game for game in why._variations.games if game.table is None and game.members]
    sizes = [len(game.members) for game in games]
    subsets = [min(2**size, _SUBSETS_A_FINDING * size) for size in sizes]
    work = sum(count * game.terms() for count, game in zip(subsets, games, strict=True))
    if work <= _QUICK_TERMS or "findings" in vars(why):
        return waterfall(why)
    remark = "Weighing these findings takes a while. For the waterfall, call credo.draw on this."
    return distribution_picture(why.posterior, f"The probabilities of {why.target}", remark)


def waterfall(why: Explanation) -> str:
    title, rival = f"Why {why.target} is {why.leading}", why.runner_up
    if rival is None:
        return distribution_picture(why.posterior, title, "It is certain, whatever is found.")
    sheet = Sheet(
        f"{title} rather than {rival}",
        "Each finding adds its weight of evidence to the natural log of the odds between the two.",
    )
    steps, cut = _steps(why.findings)
    levels = list(accumulate((weight for _, weight in steps), initial=why.prior_log_odds))

    def total(label: str, log_odds: float, shares: dict[str, float]) -> Row:
        detail = f"{percent(shares[why.leading])} against {percent(shares[rival])}"
        return Row(label, _signed(log_odds), detail, is_strong=True)

    rows = [
        total("Before any finding", why.prior_log_odds, why.prior),
        *(row for row, _ in steps),
        total("With all findings", why.log_odds, why.posterior),
    ]
    low, high = padded([0, *filter(math.isfinite, levels)])
    high += (high - low) / 4 * (why.log_odds == math.inf)
    top = sheet.y
    scale, placed = lanes(sheet, rows, (low, high))
    upright(sheet.root, "base", scale(0), top, sheet.y - 23)
    for (above, below), level in zip(pairwise(placed), levels, strict=True):
        upright(above.group, "guide", scale(level), above.y + 8, below.y - 8)
    for lane, (before, after) in zip(placed[1:], pairwise(levels), strict=False):
        if before == math.inf:  # Findings that rule the rival out together all start at one place.
            before = next(level for level in reversed(levels) if level < math.inf)
        _arrow(lane, "solid" if after >= before else "against", scale(before), scale(after))
    bar(placed[0].group, "total", scale(0), scale(why.prior_log_odds), placed[0].y, 16)
    bar(placed[-1].group, "total", scale(0), scale(why.log_odds), placed[-1].y, 16)
    _sides(sheet, scale, rival, why.leading)
    if cut:
        sheet.note(f"Cut down: the weights of {cut:,} findings are added up in one row.")
    return sheet.svg()


def _steps(findings: Sequence[Contribution]) -> tuple[list[tuple[Row, float]], int]:
    """Each row with its weight, and how many findings share a row. Infinite weights come last."""
    shown = findings if len(findings) <= MOST_FINDINGS else findings[: MOST_FINDINGS - 1]
    steps = []
    for name, weight, error, *_ in shown:
        doubt = f" ± {error:.2f}" * (error >= 0.005)
        detail = "helps to rule the other out" * (weight == math.inf)
        steps.append((Row(name, _signed(weight) + doubt, detail), weight))
    if rest := findings[len(shown) :]:
        weight = math.fsum(part.weight for part in rest)
        steps.append((Row(f"{len(rest):,} other findings", _signed(weight)), weight))
    return sorted(steps, key=lambda step: step[1] == math.inf), len(rest)


def _signed(weight: float) -> str:
    return "+∞" if weight == math.inf else f"{weight:+.2f}" if weight else "0"


def _arrow(lane: Lane, style: str, start: float, end: float) -> None:
    neck = end - math.copysign(min(7, abs(end - start)), end - start)
    top, bottom = lane.y - 8, lane.y + 8
    corners = [(start, top), (neck, top), (end, lane.y), (neck, bottom), (start, bottom)]
    polyline(lane.group, "polygon", style, corners)
    upright(lane.group, "base", start, top, bottom)


def _sides(sheet: Sheet, scale: Scale, left: str, right: str) -> None:
    room = (scale.end - scale.start) / 2 - 50
    (left,), (right,) = (wrapped(state, room, 1, SMALL) for state in (left, right))
    write(sheet.root, scale.start, sheet.y + 6, f"← for {left}", "small")
    write(sheet.root, scale.end, sheet.y + 6, f"for {right} →", "small end")
    sheet.y += 16


def tornado(why: Explanation) -> str:
    subject, decision = f"{why.target}={why.leading}", why.decision
    sheet = Sheet(
        f"What {subject} {'and the action depend' if decision else 'depends'} on",
        "Each row moves one number down and up. The largest swings come first.",
        _TORNADO_WIDTH,
    )
    sheet.legend(("hollow", "with the lower number"), ("solid", "with the higher number"))
    sheet.heading(f"The probability of {subject}, as an entry's odds are halved and doubled")
    _swings(sheet, why.sensitivity, why.posterior[why.leading], percent)
    if decision and decision.next_best is not None:
        lead = f"The lead of {decision.action} in expected utility"
        sheet.heading(f"{lead}, as an entry's odds are halved and doubled")
        _swings(sheet, why.action_sensitivity, decision.margin, figure)
        sheet.heading(f"{lead}, as a utility or cost changes")
        _swings(sheet, why.utility_sensitivity, decision.margin, figure)
    return sheet.svg()


def _swings(
    sheet: Sheet, parts: Sequence[Dependence], now: float, shown: Callable[[float], str]
) -> None:
    if not parts:
        sheet.note("No one number moves it.")
        return
    rows = [
        Row(part.name, f"{shown(part.at_low)} to {shown(part.at_high)}", _range(part))
        for part in parts
    ]
    low, high = padded([now, *(end for part in parts for end in (part.at_low, part.at_high))])
    is_share, top = shown is percent, sheet.y
    span = (max(low, 0), min(high, 1)) if is_share else (low, high)
    scale, placed = lanes(sheet, rows, span, is_share, label_room=440)
    for (group, y), part in zip(placed, parts, strict=True):
        # Where both ends lie on one side, neither bar may hide the other.
        shift = 4.5 * ((part.at_low - now) * (part.at_high - now) > 0)
        bar(group, "hollow", scale(now), scale(part.at_low), y - shift, 16 - 2 * shift)
        bar(group, "solid", scale(now), scale(part.at_high), y + shift, 16 - 2 * shift)
    upright(sheet.root, "mark", scale(now), top, sheet.y - 23)
    caption(sheet, scale(now), f"now {shown(now)}", "strong")


def _range(part: Dependence) -> str:
    moved = f"{figure(part.low)} to {figure(part.high)}, now {figure(part.value)}"
    if part.flips_at is None:
        return moved
    return f"{moved}; flips to {part.flips_to} at {figure(part.flips_at)}"
