"""Which utilities a decision depends on most, and where each would flip it."""

import math

import numpy as np

from credo.arrays import shares
from credo.decision.choice import Utilities
from credo.explanation.contest import Contest
from credo.explanation.parts import Dependence
from credo.explanation.sensitivity import listed, margins, next_best, steps_to_tie

SWING = 0.1  # Of the distance between the lowest utility and the highest.
_MOST_CELLS = 2_000_000


def utility_sensitivity(contest: Contest, utilities: Utilities) -> tuple[Dependence, ...]:
    """The result is the winning action's margin. Costs are shown as costs."""
    table, winner, count = contest.values, contest.winner, len(contest.options)
    if table is None or count < 2:
        return ()
    posterior = shares(contest.variations.found)
    scores, hands_over = contest.scores(posterior), utilities.hand_over is not None
    own = table[: count - hands_over]
    actions, outcomes = np.nonzero(np.broadcast_to(posterior, own.shape))
    # If there are too many, the cells that are furthest from mattering are left out.
    promise = posterior[outcomes] / (scores[winner] - scores[actions] + 1e-100)
    kept = np.sort(np.argsort(-promise, kind="stable")[: _MOST_CELLS // count])
    actions, outcomes = actions[kept], outcomes[kept]
    values, chances, cells = own[actions, outcomes], posterior[outcomes], np.arange(len(kept))

    # Scores are a line in each cell, but for one kink: handing over is worth the best action in
    # each outcome, so it follows a cell only while that is the best.
    below = np.zeros((len(cells), count))
    below[cells, actions] = chances
    above, kinks = below.copy(), np.zeros(len(cells))
    signs = np.full(len(cells), -1 if utilities.were_costs else 1)
    if utilities.hand_over is not None:
        above[:, -1] = chances
        if len(own) > 1:
            second, first = np.sort(own, axis=0)[-2:, outcomes]
            kinks = np.where(values == first, second, first) - values
        else:
            below = above
        fee = np.eye(count)[-1:]
        below, above = np.concatenate([below, fee]), np.concatenate([above, fee])
        values, kinks = np.append(values, -utilities.hand_over), np.append(kinks, 0)
        signs = np.append(signs, -1)

    kink = kinks[:, None]
    now = np.where(kink > 0, below, above)
    at_kink = scores + kink * now
    down, up = (steps_to_tie(at_kink, slopes, winner) for slopes in (below, above))
    down, up = np.where(down <= 0, kink + down, math.inf), np.where(up >= 0, kink + up, math.inf)
    steps = np.where(abs(down) < abs(up), down, up)
    swings = np.full(len(values), SWING * (np.ptp(own) or abs(own).max() or 1))
    lows, highs = -swings, swings.copy()
    if utilities.hand_over is not None:  # A cost below 0 is no cost.
        highs[-1] = min(highs[-1], utilities.hand_over)
        steps[-1, steps[-1] > utilities.hand_over * (1 - 1e-9)] = math.inf
    lows, highs = np.where(signs > 0, lows, highs), np.where(signs > 0, highs, lows)
    ends = [
        margins(at_kink + (step - kink) * np.where(step > kink, above, below), winner)
        for step in (lows[:, None], highs[:, None])
    ]
    slopes = now[:, winner] - now[:, next_best(scores, winner)]
    written = signs * np.stack([values, slopes, values + lows, values + highs]) + 0.0

    def name(cell: int) -> str:
        if cell == len(cells):
            return "the cost of handing over"
        outcome = contest.variations.states(outcomes[cell])
        states = map(contest.variations.case.phrase, outcome, outcome.values())
        kind = "cost" if utilities.were_costs else "utility"
        return f"the {kind} of {contest.options[actions[cell]]} if {', '.join(states)}"

    crossings = signs[:, None] * (values[:, None] + steps) + 0.0
    return listed(name, np.vstack([written, *ends]).T, crossings, abs(steps), contest.options)
