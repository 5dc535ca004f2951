"""How good the diagnoses are, measured on cases whose cause is known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from credo import progress
from credo.arguments import whole_number
from credo.arrays import BLANK, Codes, Floats, likeliest
from credo.errors import DataError, counted, notice, quoted
from credo.inference.engine import Engine
from credo.learning.counting import Weighted, in_parts
from credo.learning.reading import cases_of
from credo.learning.recipe import Recipe
from credo.learning.survey import Survey
from credo.learning.validation import fold_of_each, predicted, split_heavy_rows
from credo.model.variable import Variables
from credo.tables.parts import total
from credo.tables.source import Source

FOLDS = 5
_BANDS = 10


class Scores(NamedTuple):
    """Log loss is in nats. The Brier score sums over the causes, so it runs from 0 to 2."""

    accuracy: float
    log_loss: float
    brier: float


class Band(NamedTuple):
    """The cases whose diagnosis had a probability from `low` to `high`."""

    low: float
    high: float
    cases: float
    probability: float
    accuracy: float


class Cause(NamedTuple):
    """A rate is None where no case could show it."""

    cases: float
    sensitivity: float | None
    specificity: float | None


@dataclass(frozen=True)
class Evaluation:
    """`base_rate` scores always answering with the causes' overall shares. `confusion[a][b]` counts
    the cases of cause a that were diagnosed as b. `folds` is 0 for a given model."""

    cases: float
    folds: int
    accuracy: float
    log_loss: float
    brier: float
    base_rate: Scores
    calibration_error: float
    calibration: list[Band]
    causes: dict[str, Cause]
    confusion: dict[str, dict[str, float]]


def cross_validated(
    recipe: Recipe, survey: Survey, folds: int, seed: int, memory_limit: int
) -> Evaluation:
    """Each fold's causes are blanked, and everything is learned anew, bins included."""
    causes = survey.causes
    if causes is None:
        raise DataError("An evaluation needs a target.")
    known = np.flatnonzero(causes >= 0)
    if whole_number("The number of folds", folds, 2) > len(known):
        raise DataError(f"{folds:,} folds need as many known cases, and there are {len(known):,}.")
    whole_number("A seed", seed, 0)
    if survey.whole:
        notice(f"{survey.sampling()} to cross-validate on.")
    weights = np.ones(len(causes)) if survey.weights is None else survey.weights
    rows = survey.in_order(known)
    rows, pieces = split_heavy_rows(rows, None if survey.weights is None else weights[rows])
    fold_of = fold_of_each(causes[rows], folds, seed)
    probabilities = np.empty((causes.max() + 1, len(rows)))
    for fold in range(folds):
        progress.report("Evaluating", fold / folds)
        is_held = fold_of == fold
        left = np.bincount(rows[~is_held], pieces[~is_held], len(causes))
        hidden = np.where(left > 0, causes, BLANK).astype(np.int16)
        cases = survey.cases(
            hidden, None if survey.weights is None else np.where(left, left, weights)
        )
        with progress.silenced():
            engine = Engine(recipe.learn(cases).model.factors(), memory_limit)
        probabilities[:, is_held] = predicted(engine, cases.codes[:, rows[is_held]], 0)
    return from_sums(cases.variables.states[0], sums_of(probabilities, causes[rows], pieces), folds)


def of_model(
    engine: Engine, variables: Variables, source: Source, name: str, unknown: str
) -> Evaluation:
    target = variables.position(name)
    source.position(variables.names[target])

    def sums(batch: Weighted) -> tuple[Floats, ...] | None:
        codes, weights = batch
        if not (is_known := codes[target] >= 0).any():
            return None
        codes = codes.compress(is_known, axis=1)
        weights = np.ones(codes.shape[1]) if weights is None else weights[is_known]
        return sums_of(predicted(engine, codes, target), codes[target], weights)

    found = total(in_parts(cases_of(source, variables, None, unknown)), sums)
    if found is None:
        raise DataError(f"{source.name}, column {quoted(name)}: every cell is blank.")
    return from_sums(variables.states[target], found, 0)


def sums_of(probabilities: Floats, causes: Codes, weights: Floats) -> tuple[Floats, ...]:
    """All that adds up over cases: the confusion, the bands, the scores, and the cases left out."""
    is_answered = probabilities.any(axis=0)
    left_out, weights = weights[~is_answered].sum(), weights * is_answered
    diagnoses, confidence = likeliest(probabilities), probabilities.max(axis=0)
    confusion = np.zeros((len(probabilities), len(probabilities)))
    np.add.at(confusion, (causes, diagnoses), weights)
    band = np.minimum((confidence * _BANDS).astype(int), _BANDS - 1)
    bands = [np.bincount(band, weights * v, _BANDS) for v in (1, confidence, diagnoses == causes)]
    return confusion, np.array(bands), _score_sums(probabilities, causes, weights), left_out


def from_sums(states: Sequence[str], sums: tuple[Floats, ...], folds: int) -> Evaluation:
    confusion, (counts, claimed, achieved), scores, left_out = sums
    cases = confusion.sum()
    if not cases:
        raise DataError("The findings of every known case are impossible in the model.")
    if left_out:
        impossible = counted(round(float(left_out)), "case")
        notice(f"Left out {impossible} with findings that the model rules out.")
    actual, named, right = confusion.sum(axis=1), confusion.sum(axis=0), confusion.diagonal()
    base_rates = np.broadcast_to((actual / cases)[:, None], confusion.shape)
    base_scores = _score_sums(base_rates, np.arange(len(states), dtype=np.int16), actual)
    return Evaluation(
        float(cases),
        folds,
        *Scores(*(scores / cases).tolist()),
        base_rate=Scores(*(base_scores / cases).tolist()),
        calibration_error=float(np.abs(claimed - achieved).sum() / cases),
        calibration=[
            Band(k / _BANDS, (k + 1) / _BANDS, n, float(claimed[k]) / n, float(achieved[k]) / n)
            for k, n in enumerate(counts.tolist())
            if n
        ],
        causes={
            state: Cause(
                float(actual[k]),
                _rate(right[k], actual[k]),
                _rate(cases - actual[k] - named[k] + right[k], cases - actual[k]),
            )
            for k, state in enumerate(states)
        },
        confusion={
            a: dict(zip(states, row, strict=True))
            for a, row in zip(states, confusion.tolist(), strict=True)
        },
    )


def _score_sums(probabilities: Floats, causes: Codes, weights: Floats) -> Floats:
    given = probabilities[causes, np.arange(len(causes))]
    with np.errstate(divide="ignore"):
        losses = -np.log(np.where(weights > 0, given, 1))
    errors = (probabilities**2).sum(axis=0) - 2 * given + 1
    each = (likeliest(probabilities) == causes, losses, errors)
    return np.array([(values * weights).sum() for values in each])


def _rate(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 0 else None
