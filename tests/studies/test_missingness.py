import numpy as np
import pandas as pd
import pytest

import fairbound as fb
from fairbound.data import Options, load
from fairbound.studies.missingness import gaps
from tests.loans import ROLES as LOAN_ROLES
from tests.loans import loans

NAMES = {"label": "y", "sensitive": "g"}
COUNTED = {**NAMES, "estimator": "counts", "binning": "none", "alphas": [0, 1]}


def table(rows=6000):
    """Where x is missing the label is mostly 1, and its mode, 0, points the other way."""
    rng = np.random.default_rng(0)
    x = rng.choice([0.0, 1.0, 5.0, np.nan], rows, p=[0.35, 0.2, 0.2, 0.25])
    label = rng.random(rows) < np.where(x == 0, 0.1, 0.9)
    return pd.DataFrame({"x": x, "g": rng.choice(["a", "b"], rows), "y": 1 * label})


def accuracies(frontier):
    return frontier.to_frame().accuracy.to_numpy()


@pytest.mark.parametrize(
    ("options", "value"),
    [({}, 0), ({"impute": "median"}, 1), ({"impute": "mean"}, 1), ({"fill": {"x": 5}}, 5)],
)
def test_real_gaps_match_frontiers_of_tables_filled_by_pandas(options, value):
    kept, filled = fb.missingness(table(), methods=[], **COUNTED, **options).scenarios
    expected = [
        accuracies(fb.frontier(frame, use_sensitive=True, **COUNTED))
        for frame in (table(), table().fillna(value))
    ]
    np.testing.assert_allclose(accuracies(kept.sweep.frontier), expected[0], atol=1e-6)
    np.testing.assert_allclose(accuracies(filled.sweep.frontier), expected[1], atol=1e-6)
    costs = [entry["value"] for entry in filled.cost]
    np.testing.assert_allclose(costs, expected[0] - expected[1], atol=1e-6)


@pytest.mark.parametrize("estimator", ["counts", pytest.param("crossfit", marks=pytest.mark.slow)])
def test_the_interval_on_the_cost_holds_the_truth(estimator):
    result = fb.missingness(table(), methods=[], **{**COUNTED, "estimator": estimator})
    cost = result.scenarios[1].cost[-1]
    assert 0.16 < cost["low"] < 0.25 * 0.8 < cost["high"] < 0.24


def test_injected_gaps_follow_each_groups_rate_and_lower_the_frontier():
    rates = [[0.1, 0.1], {"a": 0.8}]
    result = fb.missingness(
        table().dropna(), rates=rates, model="DecisionTreeClassifier", **COUNTED
    )
    whole, _, even, kept, uneven = result.scenarios
    assert uneven.missing == pytest.approx({"a": 0.8, "b": 0}, abs=0.02)
    fair = [accuracies(s.sweep.frontier)[0] for s in (whole, even, uneven)]
    assert fair[0] > fair[1] > fair[2] + 0.1
    assert (accuracies(kept.sweep.frontier) >= accuracies(uneven.sweep.frontier) - 1e-9).all()
    base = [s.sweep.outcomes[0].violation.value for s in (even, uneven)]
    assert base[0] < 0.1 < 0.4 < base[1]
    assert len(result.to_frame()) == 10
    assert "a 80% hidden, imputed" in " ".join(repr(result).split())
    assert result.plot().axes


def test_the_mode_is_taken_before_binning():
    x = np.r_[np.linspace(0, 1, 300), [9.0] * 50]
    frame = pd.DataFrame({"x": x, "g": np.arange(350) % 2, "y": np.arange(350) % 3 == 0})
    rows = load(frame, Options("y", "g", binning="width", bins=3)).rows()
    assert rows.columns[0].numbers[gaps.donors(rows, "mode", {})[0]] == 9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give rates="),
        ({"rates": 0.5}, "each group's rate"),
        ({"rates": [50, 10]}, "from 0 to 1"),
        ({"rates": [0.5]}, "one rate for each"),
        ({"rates": {"A": 0.5}}, "Did you mean 'a'"),
        ({"impute": "knn"}, "no imputation"),
        ({"rates": [0.5, 0], "fill": {"z": 1}}, "no feature 'z'"),
        ({"rates": [0.5, 0], "fill": {"x": "many"}}, "needs a number"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(fb.InputError, match=message):
        fb.missingness(table(200).dropna(), **COUNTED, **options)


def test_the_gaps_of_a_lone_person_are_not_described():
    table = loans(600)
    table.loc[0, "race"] = "alone"
    result = fb.missingness(table, **LOAN_ROLES, methods=[], alphas=[0.1])
    assert list(result.to_dict()["scenarios"][0]["missing"]) == ["group 0", "group 1"]
