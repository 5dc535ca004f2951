"""The fewest findings that, had they been otherwise, would change the diagnosis or the action."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product

import numpy as np

from credo.arrays import Flags, Floats, log_sum, shares
from credo.explanation.case import AS_FOUND, IN_STATE
from credo.explanation.contest import Contest
from credo.explanation.parts import Change

MOST_TRIED = 20_000
_MOST_LISTED = 5
_MOST_RIVALS = 3
_GREEDY_EFFORT = 10  # Times what is affordable for trying every change.
_GRACE = 20

Edit = tuple[int, int]  # A finding, and the state that it has instead.
_UNDONE = AS_FOUND - IN_STATE  # In place of a state, it takes an earlier edit back.


def smallest_changes(contest: Contest) -> tuple[Change, ...] | None:
    """Changes of one size, the likeliest first. None if the search ended without an answer.

    Withdrawing a finding averages over its states, so it never does more than changing it would.
    """
    clues = contest.variations.case.clues
    edits = [[(k, state) for state in clue.alternatives] for k, clue in enumerate(clues)]
    edits = list(filter(None, edits))
    contest.variations.check_aside(sum(map(len, edits)))
    room = max(sum(map(len, edits)), min(contest.variations.affordable, MOST_TRIED))
    for size in range(1, len(edits) + 1):
        tried = list(islice(_of_size(edits, size), room + 1))
        if (room := room - len(tried)) < 0:
            found = _greedy(contest, [edit for own in edits for edit in own])
            return _flipping(contest, [found], len(found) == size) if found else None
        if changes := _flipping(contest, tried, True):
            return changes
    return ()


def _of_size(edits: list[list[Edit]], size: int) -> Iterator[Sequence[Edit]]:
    for chosen in combinations(edits, size):
        yield from product(*chosen)


def _tried(
    contest: Contest, changes: Sequence[Sequence[Edit]], base: Sequence[Edit] = ()
) -> Floats:
    codes = contest.variations.codes(len(changes), AS_FOUND)
    for finding, state in base:
        codes[:, finding] = IN_STATE + state
    for row, change in zip(codes, changes, strict=True):
        for finding, state in change:
            row[finding] = IN_STATE + state
    return contest.variations(codes)


def _flips(contest: Contest, logs: Floats) -> Flags:
    is_possible = logs.max(axis=1) > -math.inf
    flips: Flags = is_possible & (contest.winners(shares(logs)) != contest.winner)
    return flips


def _flipping(
    contest: Contest, changes: Sequence[Sequence[Edit]], is_smallest: bool
) -> tuple[Change, ...]:
    case, logs = contest.variations.case, _tried(contest, changes)
    flips = np.flatnonzero(_flips(contest, logs))
    found = []
    for k in flips[np.argsort(-log_sum(logs[flips]).round(10), kind="stable")][:_MOST_LISTED]:
        posterior = shares(logs[k])
        winner = int(contest.winners(posterior))
        found.append(
            Change(
                tuple(case.clues[finding].text for finding, _ in changes[k]),
                tuple(case.instead(case.clues[finding], state) for finding, state in changes[k]),
                contest.options[winner],
                float(contest.scores(posterior)[winner]),
                is_smallest,
            )
        )
    return tuple(found)


def _greedy(contest: Contest, edits: list[Edit]) -> list[Edit]:
    """The shortest of the climbs toward the options that one edit brings nearest."""
    singly = _tried(contest, [[edit] for edit in edits])
    rivals = [option for option in range(len(contest.options)) if option != contest.winner]
    rivals.sort(key=lambda rival: -_progress(contest, singly, rival).max())
    room = _GREEDY_EFFORT * contest.variations.affordable
    rivals = rivals[: max(1, min(_MOST_RIVALS, room // len(edits) // 8))]
    climbs = (_climb(contest, edits, singly, rival, room // len(rivals)) for rival in rivals)
    return min((_pruned(contest, climb) for climb in climbs if climb), key=len, default=[])


def _progress(contest: Contest, logs: Floats, rival: int) -> Floats:
    return np.where(logs.max(axis=1) > -math.inf, contest.advantage(logs, rival), -math.inf)


def _climb(
    contest: Contest, edits: list[Edit], singly: Floats, rival: int, room: int
) -> list[Edit]:
    """Take the edits that help the rival most, in ever longer strides, until the winner changes."""
    made = list[Edit]()
    level = contest.advantage(contest.variations.found, rival)
    while True:
        progress, best = _progress(contest, singly, rival), dict[int, int]()
        ranking = np.argsort(-progress, kind="stable").tolist()
        for k in ranking[: np.count_nonzero(progress > level + 1e-9)]:
            best.setdefault(*edits[k])
        if not (stride := list(best.items())[: max(1, len(made))]):
            return []
        logs = _tried(contest, [stride[: k + 1] for k in range(len(stride))], made)
        if (flips := _flips(contest, logs)).any():
            return made + stride[: flips.argmax() + 1]
        progress = _progress(contest, logs, rival)
        made += stride[: progress.argmax() + 1]
        level, changed = progress.max(), dict(made)
        # Where trying all edits again is too costly, the most promising ones go on.
        edits = [edits[k] for k in ranking if edits[k][0] not in changed][: max(room // 2, 4)]
        if (room := room - len(edits) - len(stride)) < -_GRACE:
            return []
        singly = _tried(contest, [[edit] for edit in edits], made)


def _pruned(contest: Contest, made: list[Edit]) -> list[Edit]:
    while True:
        spare = _flips(
            contest, _tried(contest, [[(finding, _UNDONE)] for finding, _ in made], made)
        )
        if not spare.any():
            return sorted(made)
        del made[spare.argmax()]
