import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import fairbound as fb

FEATURES = ["a", "b", "c"]
# Two bins a column blunt the frontier, so that honest models are well ahead of it.
COARSE = {"label": "y", "sensitive": "g", "features": FEATURES, "estimator": "counts", "bins": 2}
FOREST = RandomForestClassifier(15, min_samples_leaf=5, random_state=0)
OVERFITTED = {
    "full tree": DecisionTreeClassifier(random_state=0),
    "deep tree": DecisionTreeClassifier(max_depth=10, random_state=0),
    "forest": FOREST,
    "neighbours": KNeighborsClassifier(3),
}


def people(size=2000, seed=0):
    """`informed` is the true chance of the label, and `truth` the best guess from the features."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(size, 3)), columns=FEATURES)
    odds = 1.5 * (frame["a"] + frame["b"] - frame["c"])
    hidden = 2 * rng.normal(size=size)
    informed = 1 / (1 + np.exp(-odds - hidden))
    return frame.assign(
        g=rng.integers(2, size=size),
        y=1 * (rng.random(size) < informed),
        informed=informed,
        truth=1 / (1 + np.exp(-odds / 1.6)),
    )


def verdict(frame, scores, **options):
    """Whether the model was flagged, after checking that all else follows from that."""
    result = fb.compare(frame.assign(m=scores), **COARSE, predictions="m", **options)
    model, before = result.models["m"], fb.frontier(frame, **COARSE).unconstrained.value
    assert model.accuracy.value > before
    assert model.raised_frontier != model.looks_in_sample
    is_warned = any("fitted to these very rows" in text for text in result.about["warnings"])
    assert is_warned == model.looks_in_sample
    if model.looks_in_sample:
        assert result.frontier.unconstrained.value == pytest.approx(before)
    else:
        assert result.frontier.unconstrained.value >= model.accuracy.value - 1e-9
    return model.looks_in_sample


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("name", OVERFITTED)
def test_a_model_scored_on_its_training_rows_raises_nothing(name, bare):
    frame = people()
    scores = OVERFITTED[name].fit(frame[FEATURES], frame["y"]).predict_proba(frame[FEATURES])[:, 1]
    assert verdict(frame, 1 * (scores >= 0.5) if bare else scores)


@pytest.mark.parametrize("flipped", [0, 0.15])
def test_the_label_copied_with_noise_raises_nothing(flipped):
    frame = people()
    assert verdict(frame, frame["y"] ^ (np.random.default_rng(1).random(len(frame)) < flipped))


@pytest.mark.slow
def test_a_regression_with_too_many_terms_raises_nothing():
    frame = people()
    terms = np.hstack([frame[FEATURES], np.random.default_rng(1).normal(size=(len(frame), 400))])
    model = LogisticRegression(C=np.inf, tol=1e-8, max_iter=1000).fit(terms, frame["y"])
    assert verdict(frame, model.predict_proba(terms)[:, 1])


def test_memory_of_repeated_rows_is_not_taken_for_a_pattern():
    frame = people(700).loc[lambda rows: rows.index.repeat(4)]
    assert verdict(frame, FOREST.fit(frame[FEATURES], frame["y"]).predict(frame[FEATURES]))


@pytest.mark.parametrize("decimals", [0, 6])
def test_memory_of_a_person_is_not_taught_by_their_other_rows(decimals):
    frame = people(200).loc[lambda rows: rows.index.repeat(8)].reset_index(names="person")
    frame["c"] = np.random.default_rng(1).normal(frame["c"], 0.3).round(decimals)
    roles = {**COARSE, "unit": "person", "predictions": ["recalled", "honest"]}
    frame["recalled"] = FOREST.fit(frame[FEATURES], frame["y"]).predict(frame[FEATURES])
    frame["honest"] = 1 * (frame["a"] + frame["b"] > frame["c"])
    recalled, honest = fb.compare(frame, **roles).models.values()
    assert (recalled.looks_in_sample, honest.looks_in_sample) == (True, False)


def test_one_persons_many_equal_rows_are_no_crowd():
    frame = people(150).assign(person=range(150), visits=120)
    frame["m"] = frame["y"]
    roles = {**COARSE, "unit": "person", "weight": "visits", "weight_kind": "frequency"}
    assert fb.compare(frame, **roles, predictions="m").models["m"].looks_in_sample


@pytest.mark.parametrize("seed", [0, *(pytest.param(s, marks=pytest.mark.slow) for s in (1, 2))])
def test_honest_models_raise_the_frontier(seed):
    frame, elsewhere = people(seed=seed), people(8000, 99)
    forest = RandomForestClassifier(10, min_samples_leaf=30, random_state=0)
    trained = forest.fit(elsewhere[FEATURES], elsewhere["y"]).predict(frame[FEATURES])
    too_modest = 0.25 + frame["truth"] / 2
    for scores in (trained, 1 * (frame["truth"] >= 0.5), too_modest, frame["informed"]):
        assert not verdict(frame, scores)


def test_decisions_that_draw_on_absent_columns_need_the_users_word():
    frame = people()
    decisions = 1 * (frame["informed"] >= 0.5)
    assert verdict(frame, decisions)
    assert not verdict(frame, decisions, held_out=True)


def test_decisions_may_draw_on_a_column_that_is_not_among_the_features():
    frame = people().eval("left_out = log(informed / (1 - informed)) - 1.5 * (a + b - c)")
    assert not verdict(frame, 1 * (frame["informed"] >= 0.5))
    seen = frame[[*FEATURES, "left_out"]]
    assert verdict(frame, FOREST.fit(seen, frame["y"]).predict(seen))


@pytest.mark.parametrize("model", [FOREST, DecisionTreeClassifier()])
def test_no_column_that_leaks_the_label_vouches_for_a_model(model):
    frame = people()
    model.fit(frame[FEATURES], frame["y"])
    decisions = model.predict(frame[FEATURES])
    own = {"scores": model.predict_proba(frame[FEATURES])[:, 1], "decisions": decisions}
    assert verdict(frame.assign(**own, unrelated=frame["a"] ** 2), decisions)
    assert verdict(frame.assign(amount=frame["y"] * 100 + frame["a"]), decisions)


def test_a_tree_that_recites_its_rows_is_named_even_below_the_frontier():
    frame = people().round({"a": 1, "b": 0, "c": 0})
    frame["m"] = frame.groupby("a")["y"].transform("mean")
    model = fb.compare(frame, **{**COARSE, "bins": 4}, predictions="m").models["m"]
    assert model.looks_in_sample
    assert model.epistemic_gap.value > 0


@pytest.mark.slow
def test_three_labels_gaps_and_categories():
    frame = people()
    band = np.array(["low", "mid", "top"])
    frame["y"] = band[np.digitize(frame["informed"], [0.2, 0.8])]
    frame["honest"] = band[np.digitize(frame["truth"], [0.4, 0.6])]
    frame["copy"] = frame["y"].where(frame.index % 10 > 0, "mid")
    frame["town"], frame["rare"] = (frame.index % 3).map("t{}".format), np.nan
    frame.loc[:1, "rare"] = [0.5, 1.5]
    roles = {**COARSE, "features": [*FEATURES, "town", "rare"]}
    honest, copy = fb.compare(frame, **roles, predictions=["honest", "copy"]).models.values()
    assert (honest.raised_frontier, copy.looks_in_sample) == (True, True)
