import json
import math

import numpy as np
import pandas as pd
import pytest
from models import COPY, INCIDENTS
from pytest import approx
from sklearn import metrics

import credo


def test_a_given_model_gets_the_scores_of_scikit_learn(incidents):
    cases = incidents.sample(500, seed=1).astype(str)
    result = credo.evaluate(cases, target="cause", model=incidents)
    states = sorted(incidents.states("cause"))
    answers = incidents.predict_proba(cases, "cause")[[f"p_{state}" for state in states]]
    named = np.array(states)[answers.to_numpy().argmax(axis=1)]
    assert result.accuracy == approx(metrics.accuracy_score(cases.cause, named))
    assert result.log_loss == approx(metrics.log_loss(cases.cause, answers))
    errors = answers.to_numpy() - pd.get_dummies(cases.cause).to_numpy()
    assert result.brier == approx((errors**2).sum(axis=1).mean())
    confusion = [[result.confusion[a][b] for b in states] for a in states]
    assert confusion == metrics.confusion_matrix(cases.cause, named).tolist()
    for state in states:
        rates = metrics.recall_score(cases.cause == state, named == state, average=None)
        assert result.causes[state][1:] == approx(rates[::-1])
    shares = cases.cause.value_counts(normalize=True)
    assert result.base_rate == approx(
        (shares.max(), -(shares * np.log(shares)).sum(), 1 - (shares**2).sum())
    )


def test_the_true_model_is_calibrated(incidents):
    result = credo.evaluate(incidents.sample(50_000, seed=1), target="cause", model=incidents)
    assert sum(band.cases for band in result.calibration) == 50_000
    assert all(band.low <= band.probability <= band.high for band in result.calibration)
    assert result.calibration_error < 0.01


def test_nothing_leaks_from_a_fold_into_its_own_model():
    random = np.random.default_rng(1)
    cases = pd.DataFrame(random.random((150, 40))).add_prefix("x")
    result = credo.evaluate(cases.assign(cause=random.choice([*"ab"], 150)), target="cause")
    assert result.log_loss > math.log(2) - 0.02


def test_a_counted_row_is_not_held_out_whole(incidents):
    cases = incidents.sample(3000, seed=1).astype(str)
    plain = credo.evaluate(cases, target="cause")
    counted = cases.value_counts().rename("n").reset_index()
    weighted = credo.evaluate(counted, target="cause", weights="n")
    assert weighted.cases == approx(3000)
    assert weighted.log_loss == approx(plain.log_loss, abs=0.01)


def test_cases_that_a_model_rules_out_are_reported():
    cases = pd.DataFrame({"A": [*"ttf"], "B": [*"tff"], "C": [*"ttt"]})
    assert credo.evaluate(cases, target="A", model=credo.Network(COPY)).log_loss == math.inf
    with pytest.warns(credo.Notice, match="Left out 1 case"):
        assert credo.evaluate(cases, target="C", model=credo.Network(COPY)).cases == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [({"folds": 1}, "2 or more"), ({"folds": 99}, "there are 50"), ({"seed": -1}, "seed")],
)
def test_bad_options(incidents, options, message):
    with pytest.raises(credo.DataError, match=message):
        credo.evaluate(incidents.sample(50, seed=1), target="cause", **options)


def test_the_command(command):
    arguments = "evaluate", INCIDENTS / "incidents.csv", "--target", "cause"
    facts = json.loads(command(*arguments, "--json")[1])
    assert facts["log_loss"] < 0.6 * facts["base_rate"]["log_loss"]
    text = command(*arguments)[1]
    assert f"{facts['accuracy']:.1%}" in text
    assert all(word in text for word in ("Base rate", "Brier", "Specificity", "Confusion"))
