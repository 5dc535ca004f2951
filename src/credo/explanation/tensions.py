"""How findings bear on one another: they rule out together, conflict, or explain away."""

import math
from itertools import combinations

import numpy as np

from credo.arrays import Floats, Integers, log_sum, shares
from credo.explanation.case import AS_FOUND, WITHDRAWN
from credo.explanation.parts import Conflict, Exclusion, ExplainingAway
from credo.explanation.variations import Variations
from credo.model.graph import with_ancestors

CONFLICT_RATIO = 2
_MOST_LISTED = 10
_MOST_PAIRS = 5_000
_CLEAR_SHIFT = math.log(1.25)  # In log odds.
_TAKEN_BACK = 0.25


def exclusions(variations: Variations, states: tuple[str, ...]) -> tuple[Exclusion, ...]:
    """For each state that was possible and is no longer."""
    clues = variations.case.clues
    return tuple(
        Exclusion(states[state], tuple(clues[k].text for k in _ruling_out(variations, state)))
        for state in range(len(states))
        if variations.found[state] == -math.inf < variations.prior[state]
    )


def _ruling_out(variations: Variations, state: int) -> list[int]:
    if (alone := np.flatnonzero(np.isinf(variations.alone[:, state]))).size:
        return [int(alone[0])]
    # As findings arrive in turn, the one that rules the state out is needed, and no later one is.
    needed, candidates = list[int](), variations.count
    while True:
        codes = np.tri(candidates + 1, variations.count, -1, np.int32)
        codes[:, needed] = AS_FOUND
        candidates = int(np.isinf(variations(codes)[:, state]).argmax()) - 1
        if candidates < 0:
            return needed[::-1]
        needed.append(candidates)


def conflicts(variations: Variations) -> tuple[Conflict, ...]:
    """The pairs with the largest conflict measure (Jensen and others, 1990)."""
    count, alone = variations.count, log_sum(variations.alone)
    if count < 2:
        return ()
    most = _most_pairs(variations)
    if math.comb(count, 2) <= most:
        pairs = list(combinations(range(count), 2))
    else:
        variations.check_aside(2 * count)
        # The suspects are the findings that the rest make least likely.
        rest = log_sum(variations(AS_FOUND - np.eye(count, dtype=np.int32)))
        suspects = np.argsort(-(alone + rest), kind="stable")[: most // count].tolist()
        pairs = sorted({(min(s, k), max(s, k)) for s in suspects for k in range(count) if k != s})
    both = np.array(pairs)
    measures = (alone[both].sum(axis=1) - log_sum(_together(variations, both))).round(12)
    texts = [clue.text for clue in variations.case.clues]
    return tuple(
        Conflict((texts[pairs[k][0]], texts[pairs[k][1]]), ratio(measures[k]))
        for k in np.argsort(-measures, kind="stable")[:_MOST_LISTED]
        if measures[k] >= math.log(CONFLICT_RATIO)
    )


def explaining_away(variations: Variations, states: tuple[str, ...]) -> tuple[ExplainingAway, ...]:
    """An effect of the target raises a state, and news of another cause takes that back."""
    clues, parents = variations.case.clues, variations.case.engine.factors.parents
    if parents is None:
        return ()
    (target,) = variations.kept
    lineages = [with_ancestors(parents, [clue.variable]) for clue in clues]
    upstream = with_ancestors(parents, [target])
    prior, alone = shares(variations.prior), shares(variations.alone)
    rises = (alone - prior).max(axis=1)
    pairs = [
        (effect, other)
        for effect in np.argsort(-rises, kind="stable").tolist()
        if target in lineages[effect] and clues[effect].variable != target
        for other, lineage in enumerate(lineages)
        if target not in lineage and not upstream.issuperset(lineage & lineages[effect])
    ]
    if not pairs:
        return ()
    both = np.array(pairs[: _most_pairs(variations)])
    together, raised = shares(_together(variations, both)), alone[both[:, 0]]
    fall = _log_odds(raised) - _log_odds(together)
    fall_anyway = _log_odds(prior) - _log_odds(alone[both[:, 1]])
    is_explained = (
        (_log_odds(raised) - _log_odds(prior) >= _CLEAR_SHIFT)
        & (fall - np.maximum(fall_anyway, 0) >= _CLEAR_SHIFT)
        & (raised - together >= _TAKEN_BACK * (raised - prior))
    )
    drops = np.where(is_explained, raised - together, 0)
    found = []
    for k in np.argsort(-drops.max(axis=1), kind="stable")[:_MOST_LISTED]:
        if drops[k, state := int(drops[k].argmax())] > 0:
            numbers = map(float, (prior[state], raised[k, state], together[k, state]))
            effect, other = (clues[position].text for position in both[k])
            found.append(ExplainingAway(states[state], effect, other, *numbers))
    return tuple(found)


def ratio(log: float) -> float:
    return math.exp(log) if log < 709 else math.inf


def _most_pairs(variations: Variations) -> int:
    return max(variations.count, min(variations.affordable, _MOST_PAIRS))


def _together(variations: Variations, pairs: Integers) -> Floats:
    codes = variations.codes(len(pairs), WITHDRAWN)
    np.put_along_axis(codes, pairs, AS_FOUND, axis=1)
    return variations(codes)


def _log_odds(probabilities: Floats) -> Floats:
    inside = probabilities.clip(1e-300, 1 - 1e-15)
    result: Floats = np.log(inside / (1 - inside))
    return result
