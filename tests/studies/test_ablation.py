import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import fairbound as fb
from fairbound.table import entropy

ROLES = {"label": "label", "sensitive": "group", "estimator": "counts"}


def ablate(table, model="LogisticRegression", **options):
    return fb.ablation(table, model=model, **{**ROLES, "measures": ["dp", "accuracy"], **options})


@pytest.fixture(scope="module")
def proxied():
    """`proxy` is the group 80% of the time, the label follows it 90%, and `echo` copies it 85%."""
    rng, size = np.random.default_rng(0), 30_000

    def like(source, fidelity):
        return source ^ (rng.random(size) > fidelity)

    group = rng.random(size) < 0.5
    proxy = like(group, 0.8)
    columns = {"proxy": proxy, "echo": like(proxy, 0.85), "noise": rng.integers(0, 3, size)}
    return pd.DataFrame({**columns, "group": group, "label": like(proxy, 0.9)}).astype(int)


@pytest.fixture(scope="module")
def small():
    return fb.simulate(rows=1500, features=3, seed=2).data


def test_retraining_finds_the_gaps_that_theory_gives(proxied):
    study = ablate(proxied)
    assert study.baseline["dp"] == pytest.approx(0.6, abs=0.02)
    assert study.baseline["accuracy"] == pytest.approx(0.9, abs=0.01)
    retrained = study.reductions["retrain"]
    assert retrained["proxy"]["dp"] == pytest.approx(0.6 - 0.6 * 0.7, abs=0.03)
    assert retrained["proxy"]["accuracy"] == pytest.approx(0.9 - 0.78, abs=0.015)
    assert not any(retrained["echo"].values())
    assert study.errors["retrain"]["whatif"]["dp"] < 0.01 < study.errors["retrain"]["dp"]["dp"]


def test_a_model_that_leaned_on_one_column_is_constant_without_it(proxied):
    study = ablate(proxied, DecisionTreeClassifier(max_depth=1), methods="mean")
    assert list(study.reductions) == ["mean"]
    for gap in ("dp", "eo", "eop_0", "eop_1"):
        assert study.reductions["mean"]["proxy"][gap] == pytest.approx(study.baseline[gap])
    impacts = {column: impact["value"] for column, impact in study.model_impacts.items()}
    told = 1 - entropy(np.array([0.8, 0.2]))
    assert impacts["proxy"] == pytest.approx(told, abs=0.02)
    assert (impacts["echo"], impacts["noise"]) == pytest.approx((0, 0), abs=1e-12)


def test_equation_6_is_sampled_on_a_wide_table(proxied):
    wide = proxied[:3000].assign(**{f"copy{n}": proxied["noise"][:3000] for n in range(7)})
    impacts = ablate(wide, methods="mean").model_impacts
    assert max(impacts, key=lambda column: impacts[column]["value"]) == "proxy"
    assert any(impact["sampling_error"] > 0 for impact in impacts.values())


@pytest.mark.parametrize(
    "model",
    [
        "Network",
        KNeighborsClassifier(15),
        LinearSVC(),
        make_pipeline(StandardScaler(), DecisionTreeClassifier(max_features=1, max_depth=5)),
    ],
)
def test_any_classifier_gives_one_result_for_one_seed_in_any_row_order(small, model):
    study = ablate(small, model)
    assert study.baseline["accuracy"] > 0.75
    assert study.reductions == ablate(small[::-1], model).reductions
    assert study.baseline != ablate(small, model, seed=1).baseline


def test_frequency_weights_equal_repeated_rows(small):
    counted = small.value_counts().reset_index()
    model = DecisionTreeClassifier(min_samples_leaf=40)
    weighted = ablate(counted, model, weight="count", weight_kind="frequency")
    assert weighted.reductions == ablate(small, model).reductions


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), LogisticRegression()),
        GridSearchCV(LogisticRegression(), {"C": [1]}, cv=2),
    ],
)
def test_survey_weights_reach_the_model(proxied, model):
    table = proxied[:2000].assign(w=lambda t: np.where(t["label"] == t["proxy"], 1, 81))
    assert ablate(table, model, weight="w", methods="mean").baseline["accuracy"] > 0.85


def test_a_person_is_never_in_both_training_and_test_rows():
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.integers(0, 2, (600, 2)), columns=["group", "label"])
    people = people.assign(x=rng.normal(size=600), person=range(600))
    table, model = pd.concat([people] * 4), KNeighborsClassifier(1)
    assert ablate(table, model, unit="person").baseline["accuracy"] < 0.62
    assert ablate(table.drop(columns="person"), model).baseline["accuracy"] > 0.9


def test_an_untidy_table_with_three_groups_and_labels():
    rng = np.random.default_rng(0)
    score = rng.normal(size=900)
    table = pd.DataFrame(
        {
            "score": np.where(rng.random(900) < 0.1, np.nan, score),
            "town": rng.choice(["Ayr", "Ely", None], 900),
            "constant": 1,
            "group": rng.choice(["a", "b", "c"], 900, p=[0.5, 0.45, 0.05]),
            "label": pd.cut(score, [-9, -0.5, 0.5, 9], labels=["low", "mid", "high"]),
        }
    )
    study = fb.ablation(table, model="Network", repeats=2, binned=True, **ROLES)
    document = json.loads(study.to_json())
    assert document["reductions"]["retrain"]["score"]["accuracy"] > 0.3
    assert any("test rows" in warning and "'c'" in warning for warning in document["warnings"])
    assert len(study.to_frame()) == 2 * len(study.model_impacts) * 5


def test_the_callers_model_is_left_unfitted(small):
    model = DecisionTreeClassifier()
    ablate(small, model)
    assert model.random_state is None
    assert not hasattr(model, "tree_")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "RandomForest"}, "Did you mean 'RandomForestClassifier'"),
        ({"model": LogisticRegression}, "must be a scikit-learn classifier"),
        ({"model": LinearRegression()}, "must be a scikit-learn classifier"),
        ({"model": LogisticRegression(C=-1)}, "could not be fitted"),
        ({"model": KNeighborsClassifier(), "weight": "x3"}, "takes no sample_weight"),
        ({"model": KNeighborsClassifier(5000)}, "could not predict"),
        ({"methods": "median"}, "no method 'median'"),
        ({"methods": []}, "methods is empty"),
        ({"repeats": 0}, "repeats must be"),
        ({"test_share": 1}, "test_share must be"),
        ({"test_share": 1e-9}, "Raise test_share"),
    ],
)
def test_bad_options_are_named(small, options, message):
    with pytest.raises(fb.InputError, match=message):
        ablate(small, **options)
