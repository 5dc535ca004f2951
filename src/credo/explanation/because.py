"""A short reason for each of many cases: the findings that favour its diagnosis most.

A finding's weight of evidence for the diagnosis against the runner-up is found twice: as the only
finding, and as the last one. Their mean is its Shapley value if it interacts with the others only
in pairs. The first keeps the credit of findings that repeat one another, and the second credits
those that matter only beside others.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from credo.arrays import Codes, Floats, Integers, likeliest
from credo.inference.what_ifs import Block
from credo.model.labels import phrase
from credo.model.variable import Variable
from credo.tables.added import BASE_RATE

NAMED = 3
_WORTH_NAMING = 0.1  # Of the largest weight.
_DECISIVE = 1000.0  # Stands for an infinite weight, as of a finding that rules the runner-up out.
_DIGITS = 9  # Rounding must not rank findings that tie.


def strongest(weights: Floats) -> Integers:
    """The findings worth naming, as [place, case] with -1 for none. It uses up `weights`."""
    cases, least = np.arange(weights.shape[1]), _WORTH_NAMING * weights.max(axis=0)
    named = np.empty((NAMED, len(cases)), np.intp)
    for place in range(NAMED):
        best = weights.argmax(axis=0)
        is_named = (weights[best, cases] > 0) & (weights[best, cases] >= least)
        named[place] = np.where(is_named, best, -1)
        weights[best, cases] = 0
    return named


def joined(phrases: list[pa.Array], rivals: pa.Array) -> pa.Array:
    others = [pc.binary_join_element_wise(", ", other, "") for other in phrases[1:]]
    rest = (part.fill_null("") for part in (*others, rivals))
    return pc.binary_join_element_wise(phrases[0], *rest, "")


class Reasons:
    """`alone` holds the what-ifs of a case with no findings. The target leads their outcomes."""

    def __init__(self, target: Variable, findings: list[Variable], alone: list[Block]) -> None:
        self._size = target.size
        self._starts = np.cumsum([0, *(variable.size for variable in findings)])[:-1, None]
        self._phrases = pa.array(
            [*(phrase(v.name, state) for v in findings for state in v.states), BASE_RATE]
        )
        self._rivals = pa.array([f" (vs {state})" for state in target.states])
        parts = {
            position: part.reshape(target.size, -1, part.shape[1]).sum(axis=1)
            for positions, table in alone
            for position, part in zip(positions, table, strict=True)
        }
        self._prior = parts[0].sum(axis=1, keepdims=True)
        joint = np.hstack([parts[position] for position in range(len(findings))])
        with np.errstate(divide="ignore", invalid="ignore"):
            self._log_likelihoods = np.log(joint / self._prior)

    def find(self, codes: Codes, probabilities: Floats, blocks: list[Block]) -> Integers:
        """For each case, its phrases by number with -1 for none, and last its runner-up."""
        cases = np.arange(codes.shape[1])
        leading = likeliest(probabilities)
        # Among causes that are ruled out, the rival is the one that was likeliest beforehand.
        standing = np.where(probabilities > 0, probabilities, self._prior - 1)
        standing[leading, cases] = -np.inf
        rival = likeliest(standing)

        phrases = self._starts + np.maximum(codes, 0)
        weights = self._weights(phrases, probabilities, blocks, leading, rival)
        weights[codes < 0] = 0
        found, named = np.empty((NAMED + 1, len(cases)), np.int32), strongest(weights)
        found[:NAMED] = np.where(named >= 0, phrases[named, cases], -1)
        found[0, found[0] < 0] = len(self._phrases) - 1
        found[NAMED] = np.where(rival == leading, -1, rival)
        return found

    def texts(self, found: Integers) -> pa.Array:
        """Such as "damaged=yes, delay=yes (vs picking_error)". A column of -1 gives a null."""
        *named, rival = (pa.array(row, mask=row < 0) for row in found)
        return joined(list(map(self._phrases.take, named)), self._rivals.take(rival))

    def _weights(
        self,
        phrases: Integers,
        probabilities: Floats,
        blocks: list[Block],
        leading: Integers,
        rival: Integers,
    ) -> Floats:
        """As [finding, case]."""
        cases = np.arange(len(leading))
        last = np.empty(phrases.shape)
        with np.errstate(all="ignore"):
            alone = self._log_likelihoods[leading, phrases] - self._log_likelihoods[rival, phrases]
            for positions, table in blocks:
                by_cause = table.reshape(len(positions), self._size, -1, len(cases))
                ours, theirs = (by_cause[:, c, :, cases].sum(axis=2).T for c in (leading, rival))
                last[positions] = theirs / ours
            last = np.log(last * (probabilities[leading, cases] / probabilities[rival, cases]))
        alone, last = (part.clip(-_DECISIVE, _DECISIVE) for part in (alone, last))
        # Where one of the two is 0 / 0 or was not found, the other stands.
        mean = (np.fmin(alone, last) + np.fmax(alone, last)) / 2
        weights: Floats = np.nan_to_num(mean, copy=False).round(_DIGITS)
        return weights
