"""Whether any state of the target would give findings like these."""

import math

import numpy as np

from credo.arrays import Floats, log_sum, shares
from credo.explanation.case import AS_FOUND, IN_STATE, WITHDRAWN
from credo.explanation.parts import Fit
from credo.explanation.variations import Variations, first_best

POOR_FIT = 0.01
_MOST_VALUES = 2048


def fit(variations: Variations, states: tuple[str, ...]) -> Fit:
    """Each finding is forecast from the state and the findings before it (Dawid, 1984), and the
    total surprise is set against what those forecasts expect."""
    forecasts = _forecasts(variations)
    tails = np.zeros(len(states))
    for state in np.flatnonzero(variations.found > -math.inf):
        tails[state] = _tail([forecast[:, state] for forecast in forecasts])
    # Of states that fit equally well, the more probable one is named.
    order = np.argsort(-variations.found, kind="stable")
    best = order[first_best(tails[order], 1e-9 * tails.max())]
    conflict = float(log_sum(variations.alone).sum() - log_sum(variations.found))
    return Fit(states[best], float(tails[best]), bool(tails[best] < POOR_FIT), round(conflict, 12))


def _forecasts(variations: Variations) -> list[Floats]:
    """For each finding, log weights as [outcome, state]. The first outcome is what was found.

    A soft finding is no outcome, so it is left out.
    """
    clues, forecasts = variations.case.clues, []
    variations.check_aside(sum(1 + len(clue.alternatives) for clue in clues if not clue.is_soft))
    for game in variations.games:
        blocks, earlier = [], np.full(len(game.members), WITHDRAWN, np.int32)
        for place, member in enumerate(game.members):
            if not clues[member].is_soft:
                outcomes = [AS_FOUND, *(IN_STATE + s for s in clues[member].alternatives)]
                blocks.append(np.tile(earlier, (len(outcomes), 1)))
                blocks[-1][:, place], earlier[place] = outcomes, AS_FOUND
        if blocks:
            ends = np.cumsum(list(map(len, blocks)))
            forecasts += np.split(game(np.concatenate(blocks)), ends[:-1])
    return forecasts


def _tail(forecasts: list[Floats]) -> float:
    """The probability of a sum of log probabilities as low as that of the first outcomes."""
    sums, chances, found = np.zeros(1), np.ones(1), 0.0
    for forecast in forecasts:
        logs = forecast[forecast > -math.inf] - log_sum(forecast)
        found += logs[0]
        sums, chances = np.add.outer(sums, logs).ravel(), np.outer(chances, shares(logs)).ravel()
        if len(sums) > _MOST_VALUES:
            sums, chances = _merged(sums, chances)
    return min(1.0, float(chances[sums <= found + 1e-9].sum()))


def _merged(sums: Floats, chances: Floats) -> tuple[Floats, Floats]:
    """Sums that lie close together become their mean."""
    bins = ((sums - sums.min()) * (_MOST_VALUES / 2 / (np.ptp(sums) + 1e-9))).astype(int)
    totals, moments = np.bincount(bins, chances), np.bincount(bins, chances * sums)
    is_held = totals > 1e-290
    return moments[is_held] / totals[is_held], totals[is_held].astype(float)
