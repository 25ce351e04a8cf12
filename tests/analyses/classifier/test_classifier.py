import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from fairlearn.metrics import demographic_parity_difference, equalized_odds_difference
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import softmax
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import fairbound as fb
from fairbound.analyses.classifier.draws import draw, row_keys
from fairbound.solvers.frontier import FrontierSolver, row_confusion, violation


def world(rows, seed=0, groups=2, labels=2):
    """Features, labels, groups and the true posterior. Each pair is a Gaussian."""
    shape = np.random.default_rng(7)
    means = shape.normal(size=(1, labels, 4)) * 0.7 + shape.normal(size=(groups, 1, 4)) * 0.7
    prior = 1 + 2.0 * (np.arange(groups)[:, None] % labels == np.arange(labels)).ravel()
    prior /= prior.sum()
    means = means.reshape(-1, 4)
    rng = np.random.default_rng(seed)
    pair = rng.choice(len(prior), rows, p=prior)
    X = means[pair] + rng.normal(size=(rows, 4))
    truth = softmax(np.log(prior) + X @ means.T - np.square(means).sum(axis=1) / 2, axis=1)
    return X, pair % labels, pair // labels, truth.reshape(rows, groups, labels)


def gap(predicted, y, group, fairness="equalized_odds"):
    decisions = np.eye(y.max() + 1)[predicted]
    table = row_confusion(group, y, np.ones(len(y)), decisions, group.max() + 1)
    return violation(table, fairness, 1)


def linear(**options):
    return fb.FairClassifier(LogisticRegression(), **options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "base", [LogisticRegression(tol=1e-10), pytest.param(None, marks=pytest.mark.slow)]
)
def test_it_passes_the_scikit_learn_checks(base):
    outcomes = check_estimator(fb.FairClassifier(base), on_fail=None)
    assert [(o["check_name"], o["exception"]) for o in outcomes if o["status"] == "failed"] == []


@pytest.mark.parametrize("aware", [False, True])
@pytest.mark.parametrize(
    ("groups", "labels", "fairness"),
    [
        (2, 2, "equalized_odds"),
        (2, 2, "equal_opportunity"),
        (4, 2, "accuracy_equality"),
        (3, 3, "demographic_parity"),
    ],
)
def test_it_attains_the_true_frontier_on_new_rows(groups, labels, fairness, aware):
    X, y, group, _ = world(15_000, 0, groups, labels)
    model = linear(fairness=fairness, alpha=0.02, use_sensitive=aware)
    model.fit(X, y, sensitive_features=group)
    X, y, group, truth = world(40_000, 1, groups, labels)
    predicted = model.predict(X, sensitive_features=group)
    if aware:
        truth = truth * np.eye(groups)[group, :, None]
        truth /= truth.sum(axis=(1, 2), keepdims=True)
    measured = gap(predicted, y, group, fairness)
    best = FrontierSolver(truth, fairness=fairness).at(float(measured)).accuracy
    assert measured < 0.05
    assert np.mean(predicted == y) == pytest.approx(best, abs=0.015)


@pytest.mark.parametrize("aware", [False, True])
@pytest.mark.parametrize("base", [GaussianNB(), RandomForestClassifier(8, min_samples_leaf=2)])
def test_a_miscalibrated_or_overfitted_base_still_meets_the_limit(base, aware):
    (X, y, group, _), (new, new_y, new_group, _) = world(8000), world(20_000, 1)
    noise = np.random.default_rng(2).normal(scale=0.4, size=28_000)
    X, new = np.c_[X, group + noise[:8000]], np.c_[new, new_group + noise[8000:]]
    twice = [0, 1, 2, 3, 4, 4, 0]
    model = fb.FairClassifier(base, alpha=0.01, use_sensitive=aware)
    model.fit(X[:, twice], y, sensitive_features=group)

    def measured(predicted):
        return equalized_odds_difference(new_y, predicted, sensitive_features=new_group)

    assert measured(model.estimator_.predict(new[:, twice])) > 0.12
    assert measured(model.predict(new[:, twice], sensitive_features=new_group)) < 0.055


@pytest.mark.parametrize("seed", range(3))
def test_the_limit_holds_where_rows_repeat_heavily(seed):
    X, y, group, _ = world(20_000, seed)
    X = X.round().clip(-1, 1)
    model = fb.FairClassifier(DecisionTreeClassifier(), fairness="demographic_parity", alpha=0)
    predicted = model.fit(X, y, sensitive_features=group).predict(X)
    assert demographic_parity_difference(y, predicted, sensitive_features=group) < 0.02


def test_a_group_among_the_features_is_as_good_as_being_told():
    X, y, group, _ = world(3000)
    X = np.c_[X, group]
    blind, aware = (
        linear(alpha=0, use_sensitive=told).fit(X, y, sensitive_features=group)
        for told in (False, True)
    )
    told = aware.predict_proba(X, sensitive_features=group)
    np.testing.assert_allclose(blind.predict_proba(X), told, atol=1e-6)


def test_the_curve_equals_separate_fits():
    X, y, group, _ = world(3000)
    model = linear(alpha=0.05, fairness="demographic_parity").fit(X, y, sensitive_features=group)
    loose, tight = model.curve([1, 0])
    assert (model.alpha, loose.alpha, tight.alpha) == (0.05, 1, 0)
    assert tight.violation_ < model.violation_ < loose.violation_
    alone = linear(alpha=0, fairness="demographic_parity").fit(X, y, sensitive_features=group)
    assert np.mean(alone.predict(X) == tight.predict(X)) > 0.995


def test_predictions_repeat_in_any_batch_and_after_pickling():
    X, y, group, _ = world(3000)
    X = X.round()
    model = linear(alpha=0, use_sensitive=True).fit(X, y, sensitive_features=group)
    chance = model.predict_proba(X, sensitive_features=group)[:, 1]
    assert ((chance > 0.01) & (chance < 0.99)).any()
    whole = model.predict(X, sensitive_features=group)
    some = np.random.default_rng(0).permutation(3000)[:500]
    again = pickle.loads(pickle.dumps(model))
    assert (again.predict(X[some].astype(int), sensitive_features=group[some]) == whole[some]).all()
    row = np.full(4000, np.abs(chance - 0.5).argmin())
    apart = model.predict(X[row], sensitive_features=group[row], row_ids=np.arange(4000))
    assert apart.mean() == pytest.approx(chance[row[0]], abs=0.03)


@pytest.mark.parametrize("kind", [int, float, str])
def test_long_row_ids_draw_apart(kind):
    X, y, group, _ = world(1000)
    model = linear(alpha=0).fit(X, y, sensitive_features=group)
    chance = model.predict_proba(X)[:, 1]
    row, ids = np.full(4000, np.abs(chance - 0.5).argmin()), 10**15 + np.arange(4000)
    drawn = model.predict(X[row], row_ids=ids.astype(kind))
    assert drawn.mean() == pytest.approx(chance[row[0]], abs=0.03)
    np.testing.assert_array_equal(drawn[:50], model.predict(X[row[:50]], row_ids=list(ids[:50])))


def test_rows_may_be_dictionaries():
    X, y, group, _ = world(500)
    records = pd.DataFrame(X, columns=list("abcd")).to_dict("records")
    model = fb.FairClassifier(make_pipeline(DictVectorizer(), LogisticRegression()), alpha=0)
    whole = model.fit(records, y, sensitive_features=group).predict(records)
    np.testing.assert_array_equal(model.predict(records[::-3]), whole[::-3])


@given(st.integers(0, 1000))
def test_keys_ignore_the_container_and_draws_follow_the_chances(seed):
    rng = np.random.default_rng(seed)
    table = rng.integers(-50, 50, size=(4000, 5)) * rng.integers(2, size=(4000, 5))
    keys = row_keys(table)
    for same in (sparse.csr_array(table), pd.DataFrame(table * 1.0), table.tolist()):
        np.testing.assert_array_equal(row_keys(same), keys)
    assert len(np.unique(keys)) == len(np.unique(table, axis=0))
    chances, keys = rng.dirichlet(np.ones(3)), np.unique(keys)
    drawn = draw(np.tile(chances, (len(keys), 1)), keys, seed)
    np.testing.assert_allclose(np.bincount(drawn, minlength=3) / len(keys), chances, atol=0.04)


def test_frames_with_text_and_intersected_groups_inside_a_pipeline():
    X, y, group, _ = world(4000, groups=4)
    frame = pd.DataFrame(X, columns=list("abcd")).assign(a=np.where(X[:, 0] > 0, "up", None))
    sensitive = pd.DataFrame({"sex": np.array(["f", "m"])[group % 2], "old": group > 1})
    names = np.array(["no", "yes"])[y]
    encode = make_column_transformer((OneHotEncoder(), ["a"]), remainder="passthrough")
    options = {"fairness": "demographic_parity", "alpha": 0.02}
    inside = fb.FairClassifier(make_pipeline(encode, LogisticRegression()), **options)
    inside.fit(frame, names, sensitive_features=sensitive)
    outside = make_pipeline(encode, linear(**options))
    outside.fit(frame, names, fairclassifier__sensitive_features=sensitive)
    assert (inside.groups_[0], inside.favorable_) == (("f", False), "yes")
    for model in (inside, outside):
        assert gap(1 * (model.predict(frame) == "yes"), y, group, "demographic_parity") < 0.07


def test_a_search_routes_the_groups():
    X, y, group, _ = world(2000)
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), linear(use_sensitive=True))
        search = GridSearchCV(
            pipeline, {"fairclassifier__alpha": [0, 1]}, cv=2, error_score="raise"
        )
        search.fit(X, y, sensitive_features=group)
    assert search.best_params_ == {"fairclassifier__alpha": 1}


def test_weights_set_the_population_and_a_frozen_model_is_kept():
    X, y, group, _ = world(12_000)
    base = LogisticRegression().fit(*world(500, 5)[:2])
    weight = np.where(X[:, 0] > 0, 4.0, 1.0) * (np.arange(len(y)) % 10 > 0)
    model = fb.FairClassifier(
        FrozenEstimator(base), group_estimator=LogisticRegression(), alpha=0, cv=KFold(2)
    ).fit(X, y, weight, sensitive_features=group)
    np.testing.assert_array_equal(model.estimator_.coef_, base.coef_)
    assert (
        violation(row_confusion(group, y, weight, model.predict_proba(X), 2), "equalized_odds", 1)
        < 0.03
    )


def test_a_group_without_weight_is_as_good_as_absent():
    X, y, group, _ = world(900, groups=3)
    kept, model = group > 0, linear(use_sensitive=True)
    model.fit(X, y, 1.0 * kept, sensitive_features=group)
    assert model.groups_ == [1, 2]
    score = model.score(X[kept], y[kept], sensitive_features=group[kept])
    assert score == pytest.approx(model.accuracy_, abs=0.03)
    with pytest.raises(fb.InputError, match="never saw"):
        model.predict(X, sensitive_features=group)
    with pytest.raises(fb.InputError, match="sample_weight is zero"):
        model.fit(X, y, np.zeros(900), sensitive_features=group)


def test_without_groups_it_warns_and_is_the_base_model():
    X, y, _, _ = world(300)
    with pytest.warns(UserWarning, match="unconstrained"):
        model = linear().fit(X, y)
    np.testing.assert_array_equal(model.predict(X), LogisticRegression().fit(X, y).predict(X))
    with pytest.raises(fb.InputError, match="no curve"):
        model.curve([0])


@pytest.mark.parametrize("aware", [False, True])
def test_a_one_row_group_and_label_break_nothing(aware):
    X, y, group, _ = world(2000)
    group[0], y[1] = 2, 2
    with pytest.warns(UserWarning, match="'2'.* not constrained"):
        model = linear(use_sensitive=aware).fit(X, y, sensitive_features=group)
    assert model.score(X, y, sensitive_features=group) > np.bincount(y).max() / 2000 + 0.05


@pytest.mark.parametrize(
    ("options", "groups", "message"),
    [
        ({"alpha": 5}, None, "alpha must be"),
        ({"fairness": "equalised_odds"}, None, "Did you mean 'equalized_odds'"),
        ({"favorable": "good"}, None, "y holds only 0, 1"),
        ({"cv": 1}, None, "2 folds"),
        ({"cv": ShuffleSplit()}, None, "exactly once"),
        ({"estimator": LinearSVC()}, None, "predict_proba"),
        ({}, ["a"] * 200, "holds only 'a'"),
        ({}, ["a", "b"], "each of the 200 rows"),
        ({}, ["a", None] * 100, "missing in 100"),
        ({}, range(200), "200 values"),
    ],
)
def test_mistakes_are_named(options, groups, message):
    X, y, group, _ = world(200)
    with pytest.raises(fb.InputError, match=message):
        linear().set_params(**options).fit(X, y, sensitive_features=groups or group)


def test_an_aware_model_needs_known_groups():
    X, y, group, _ = world(300)
    model = linear(use_sensitive=True).fit(X, y, sensitive_features=group)
    with pytest.raises(fb.InputError, match="need sensitive_features"):
        model.predict(X)
    with pytest.raises(fb.InputError, match="never saw"):
        model.predict(X, sensitive_features=group + 1)


@pytest.mark.parametrize("labels", [["a", "b"], ["no", "yes"], [1.0, 2.0], [False, True]])
def test_it_assumes_the_same_favorable_label_as_the_frontier(labels):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.integers(3, size=200), "g": rng.integers(2, size=200)})
    table["y"] = labels * 100
    model = fb.FairClassifier(LogisticRegression())
    model.fit(table[["x"]], table["y"], sensitive_features=table["g"])
    about = fb.frontier(table, label="y", sensitive="g", estimator="counts", alphas=1).about
    assert labels.index(model.favorable_) == about["labels"].index(about["favorable"])


@pytest.mark.slow
def test_a_near_proxy_of_the_group_does_not_unsettle_a_tight_rule():
    """In Adult nearly every wife is a woman, and an exact rule sorts wives by the doubt left."""
    adult = fb.datasets.adult()
    numbers = adult[["age", "education-num", "hours-per-week", "capital-gain"]]
    levels = pd.get_dummies(adult[["relationship", "marital-status", "occupation"]])
    X = np.c_[StandardScaler().fit_transform(numbers), levels].astype(np.float64)
    y, group = (pd.factorize(adult[name], sort=True)[0] for name in ("income", "sex"))
    gaps = []
    for seen, new in ShuffleSplit(3, test_size=0.5, random_state=0).split(X):
        model = linear(alpha=0).fit(X[seen], y[seen], sensitive_features=group[seen])
        gaps.append(gap(model.predict(X[new]), y[new], group[new]))
    assert np.mean(gaps) < 0.035
