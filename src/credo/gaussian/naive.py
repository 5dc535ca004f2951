"""Learning Gaussian naive Bayes: a column of measurements is normal given the target."""

import numpy as np

from credo.errors import notice
from credo.learning import parameters
from credo.learning.checks import report_shift
from credo.learning.recipe import Learned, Recipe
from credo.learning.survey import Cases, Survey
from credo.model.directed import DirectedModel
from credo.model.hybrid import HybridModel, Normal

_ROWS_FOR_A_SHIFT = 5000  # Of each kind. Any shift that is worth a notice shows in so many.


def cases_for(recipe: Recipe, survey: Survey) -> Cases:
    """The columns that are learned as states, with a notice if the open rows differ."""
    if recipe.structure != "gaussian" or not (measured := survey.measurements()):
        report_shift(survey, cases := survey.cases())
        return cases
    assert survey.causes is not None
    if (is_open := survey.causes < 0).any():
        # Comparing takes bins, which would cost more on all rows than the learning does.
        kinds, random = map(np.flatnonzero, (is_open, ~is_open)), np.random.default_rng(0)
        rows = [random.permutation(kind)[:_ROWS_FOR_A_SHIFT] for kind in kinds]
        part = survey.of_rows(np.concatenate(rows))
        report_shift(part, part.cases())
    return survey.without(measured).cases()


def learn_any(recipe: Recipe, survey: Survey, cases: Cases) -> Learned:
    """By any recipe, including the one that `learning` leaves to this package."""
    learn = _gaussian if recipe.structure == "gaussian" else Recipe.learn_from_all
    return learn(recipe, survey, cases)


def _gaussian(recipe: Recipe, survey: Survey, cases: Cases) -> Learned:
    """Only the known cases count. Numbers are seldom quite normal, and EM on the open cases would
    then bend the causes to fit the columns' shapes."""
    from credo.gaussian.shown import Shown

    measured, (variables, codes, weights) = survey.measurements(), cases
    if not measured:
        return recipe._replace(structure="naive").learn_from_all(survey, cases)
    if survey.whole:
        notice(f"{survey.sampling()} to learn from.")
    weights = (codes[0] >= 0) * (1.0 if weights is None else weights)
    batches = [(codes, weights)]
    graph = DirectedModel.uniform(variables, [[0] * bool(v) for v in range(len(variables))])
    imagined = parameters.imagined_counts(graph, recipe.smoothing)
    discrete = parameters.fit(graph, batches, imagined).model

    size, (target, *findings) = variables.sizes[0], variables.names
    blank = np.zeros(size), np.zeros((size, 0)), np.ones(size)
    normals = [Normal(name, (0,), (), *blank, m.notation, m.meant) for name, m in measured.items()]
    columns = [m.numbers for m in measured.values()]
    shown = Shown(HybridModel(discrete, normals), codes, columns, weights)
    names = [target, *sorted([*findings, *measured])]
    model = HybridModel(discrete, shown.regressions(recipe.smoothing, 0), names)
    return Learned(model, batches, 0.0)  # type: ignore[arg-type]
