from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import EqualizedOdds, ExponentiatedGradient
from scipy.stats import binom
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from fairbound.data import Options, load
from fairbound.studies.interventions.methods import METHODS
from fairbound.studies.interventions.reduction import Learner
from fairbound.studies.interventions.trial import trials
from fairbound.studies.people import one_row_each

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:fairlearn")


@pytest.fixture(scope="module")
def trial():
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=600)
    skill = rng.normal(size=600) + group
    label = 1 * (skill + rng.normal(size=600) > 0.5)
    frame = pd.DataFrame({"x": (3 * skill).round(), "g": group, "y": label})
    people, _ = one_row_each(load(frame, Options("y", "g")).rows(), rng)
    (found,) = trials(people, LogisticRegression(), held_out=False, use_sensitive=True, seed=0)
    # Fairlearn's own prediction fails on scores in single precision.
    return replace(found, matrix=found.matrix.astype(np.float64))


def assert_is_the_mean_of_draws(decisions, draw):
    """`draw(seed)` are fairlearn's own random predictions."""
    chance, said = decisions[:, 1].clip(0, 1), np.sum([draw(seed) for seed in range(200)], axis=0)
    assert ((chance > 0.05) & (chance < 0.95)).any()
    fewest, most = binom.interval(1 - 1e-6, 200, chance)
    assert ((fewest <= said) & (said <= most)).all()


def test_reduction_gives_the_expected_decisions_of_plain_fairlearn(trial):
    *_, (_, decisions) = METHODS["reduction"].sweep(trial, "equalized_odds", [0.2, 0.02])
    plain = ExponentiatedGradient(trial.model, EqualizedOdds(difference_bound=0.02))
    seen = trial.train
    plain.fit(trial.matrix[seen], trial.rows.label[seen], sensitive_features=trial.rows.group[seen])
    assert_is_the_mean_of_draws(decisions, lambda seed: plain.predict(trial.matrix, seed))


def test_eq_odds_gives_the_expected_decisions_of_plain_fairlearn(trial):
    decisions = dict(METHODS["eq_odds"].sweep(trial, "equalized_odds", []))["scores"]
    plain = ThresholdOptimizer(estimator=trial.model, constraints="equalized_odds")
    seen, group = trial.train, trial.rows.group
    plain.set_params(predict_method="predict_proba")
    plain.fit(trial.matrix[seen], trial.rows.label[seen], sensitive_features=group[seen])
    assert_is_the_mean_of_draws(
        decisions,
        lambda seed: plain.predict(trial.matrix, sensitive_features=group, random_state=seed),
    )


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(),
        DecisionTreeClassifier(min_samples_leaf=7),
        DecisionTreeClassifier(min_samples_split=12),
        DecisionTreeClassifier(min_samples_leaf=0.02),
        RandomForestClassifier(3, min_samples_leaf=3, bootstrap=False),
        RandomForestClassifier(3, random_state=0),
    ],
)
def test_thinning_repeated_rows_changes_no_decision(model):
    rng = np.random.default_rng(0)
    distinct, kind = rng.normal(size=(150, 1)), rng.geometric(0.03, 2000) % 150
    label, weight = rng.integers(2, size=2000), rng.random(2000)
    found = Learner(model, distinct).fit(kind[:, None], label, weight)
    plain = clone(model).fit(distinct[kind], label, sample_weight=weight)
    assert (found.predict(kind[:, None]) == plain.predict(distinct[kind])).all()
