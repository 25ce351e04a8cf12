import json

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import mutual_info_score
from sklearn.tree import DecisionTreeClassifier

import fairbound as fb
from benchmarks.peers.frontier import whole_lp
from benchmarks.peers.pid import shared_by_cvxpy

ROLES = {"label": "y", "sensitive": "g", "features": ["skill", "area"]}
COUNTED = {**ROLES, "estimator": "counts"}


def applicants(size=5000, seed=0):
    """`oracle` is the true chance of the label, which also depends on something unrecorded."""
    rng = np.random.default_rng(seed)
    group = rng.integers(2, size=size)
    skill, area = rng.binomial(4, 0.35 + 0.25 * group), rng.binomial(1, 0.3 + 0.4 * group)
    oracle = 1 / (1 + np.exp(3 - 1.2 * skill - 0.5 * area + 1.5 * rng.normal(size=size)))
    frame = pd.DataFrame({"skill": skill, "area": area, "g": group, "oracle": oracle})
    return frame.assign(
        y=(rng.random(size) < oracle).astype(int),
        by_area=area,
        mixed=(skill + 2 * area >= 4).astype(int),
        score=skill / 4,
        never=0,
    )


def counts(frame, *axes):
    codes = [frame.groupby(axis).ngroup().to_numpy() for axis in axes]
    table = np.zeros([code.max() + 1 for code in codes])
    np.add.at(table, tuple(codes), 1)
    return table / len(frame)


def bits(first, second):
    return mutual_info_score(first, second) / np.log(2)


def test_the_shortfall_splits_at_the_models_own_violation():
    frame = applicants()
    result = fb.compare(frame, **COUNTED, predictions=["mixed", "by_area", "never"]).to_dict()
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    table, best = counts(frame, ["skill", "area"], "g", "y"), result["frontier"]["unconstrained"]
    for name, model in result["models"].items():
        rates = frame.groupby(["y", "g"])[name].mean().unstack()
        gap = (rates[0] - rates[1]).abs().max()
        assert model["accuracy"] == pytest.approx((frame[name] == frame["y"]).mean())
        assert model["violation"] == pytest.approx(gap)
        reachable = whole_lp(table, {"equalized_odds": gap})
        assert model["epistemic_gap"] == pytest.approx(reachable - model["accuracy"], abs=1e-7)
        assert model["aleatoric_gap"] == pytest.approx(best["accuracy"] - reachable, abs=1e-7)
        assert not model["raised_frontier"]
        for figure, ends in model["intervals"].items():
            assert ends["low"] <= model[figure] <= ends["high"]


def test_the_epistemic_interval_covers_the_truth_and_is_not_loose():
    options = {**COUNTED, "predictions": ["mixed"]}
    truth = fb.compare(applicants(500_000, 99), **options).models["mixed"].epistemic_gap.value
    gaps = np.array(
        [fb.compare(applicants(seed=s), **options).models["mixed"].epistemic_gap for s in range(30)]
    )
    assert ((gaps[:, 1] <= truth) & (truth <= gaps[:, 2])).mean() >= 0.9
    assert (gaps[:, 2] - gaps[:, 1]).mean() < 8 * gaps[:, 0].std()


@pytest.mark.parametrize(("threshold", "least_skill"), [(0.5, 2), (0.6, 3)])
def test_probabilities_are_cut_at_the_threshold(threshold, least_skill):
    frame = applicants()
    frame["cut"] = (frame["skill"] >= least_skill).astype(int)
    models = fb.compare(frame, **COUNTED, predictions=["score", "cut"], threshold=threshold).models
    assert models["score"] == models["cut"]


def test_equations_7_to_9_match_their_definitions():
    frame = applicants()
    result = fb.compare(frame, **COUNTED, predictions=["mixed"], exempt=["skill"])
    found = result.disparities["mixed"]
    total = bits(frame["g"], frame["mixed"])
    skill, area = (shared_by_cvxpy(counts(frame, "g", "mixed", c)) for c in ("skill", "area"))
    conditional = sum(
        len(part) / len(frame) * bits(part["g"], part["mixed"])
        for _, part in frame.groupby("skill")
    )
    assert found["total"]["value"] == pytest.approx(total)
    assert found["shared"]["skill"]["value"] == pytest.approx((skill + total - area) / 2, abs=1e-6)
    assert found["shared"]["area"]["value"] == pytest.approx((area + total - skill) / 2, abs=1e-6)
    assert found["non_exempt"]["unique"]["value"] == pytest.approx(total - skill, abs=1e-6)
    assert found["non_exempt"]["conditional"]["value"] == pytest.approx(conditional)


@pytest.mark.parametrize("estimator", ["counts", "crossfit"])
def test_exempt_columns_explain_only_the_model_built_on_them(estimator):
    models = ["score", "by_area", "never"]
    result = fb.compare(
        applicants(), **ROLES, predictions=models, exempt="skill", estimator=estimator
    )
    left = {name: result.disparities[name]["non_exempt"]["conditional"] for name in models}
    assert left["score"]["value"] < 0.002
    assert left["by_area"]["low"] > 0.05
    assert left["never"]["high"] == 0


@pytest.mark.parametrize("use_sensitive", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("estimator", ["counts", "crossfit"])
def test_a_better_informed_model_raises_the_frontier(estimator, use_sensitive):
    frame, options = applicants(), {**ROLES, "estimator": estimator, "use_sensitive": use_sensitive}
    plain = fb.frontier(frame, **options, alphas=[0])
    result = fb.compare(frame, **options, predictions=["oracle", "mixed"])
    oracle = result.models["oracle"]
    assert (oracle.raised_frontier, oracle.looks_in_sample) == (True, False)
    assert 0 <= oracle.epistemic_gap.value < 0.01
    assert result.frontier.points[0].accuracy > plain.points[0].accuracy + 0.04
    assert any("'oracle' beat" in text and "raised" in text for text in result.about["warnings"])


def test_scores_fitted_to_these_rows_get_a_warning_and_raise_nothing():
    frame = applicants(2000)
    features = frame[["skill", "area"]].assign(noise=np.random.default_rng(1).random(2000))
    forest = RandomForestClassifier(30, min_samples_leaf=5, random_state=0)
    frame["forest"] = forest.fit(features, frame["y"]).predict_proba(features)[:, 1]
    result = fb.compare(frame.assign(copy=frame["y"]), **COUNTED, predictions=["forest", "copy"])
    assert [model.looks_in_sample for model in result.models.values()] == [True, True]
    assert result.frontier.unconstrained == pytest.approx(
        fb.frontier(frame, **COUNTED).unconstrained
    )
    assert sum("fitted to these very rows" in text for text in result.about["warnings"]) == 2


@pytest.mark.parametrize("trained_here", [True, False])
def test_a_tree_raises_the_frontier_only_from_held_out_rows(trained_here):
    frame = applicants(2000)
    training = frame if trained_here else applicants(20_000, 7)
    tree = DecisionTreeClassifier(max_depth=8, random_state=0)
    tree.fit(training[["skill", "oracle"]], training["y"])
    frame["tree"] = tree.predict_proba(frame[["skill", "oracle"]])[:, 1]
    model = fb.compare(frame, **COUNTED, predictions="tree").models["tree"]
    assert (model.looks_in_sample, model.raised_frontier) == (trained_here, not trained_here)


def test_columns_may_be_named_by_an_index_or_a_generator():
    frame = applicants(500)
    result = fb.compare(frame, **COUNTED, predictions=iter(["mixed"]), exempt=frame.columns[:2])
    assert (list(result.models), result.exempt) == (["mixed"], ("skill", "area"))


def test_three_labels():
    frame = applicants()
    frame["y"] = np.array(["low", "mid", "top"])[frame["y"] + (frame["oracle"] > 0.8)]
    frame["guess"] = np.array(["low", "low", "mid", "mid", "top"])[frame["skill"]]
    model = fb.compare(frame, **COUNTED, predictions="guess").models["guess"]
    assert model.accuracy.value == pytest.approx((frame["guess"] == frame["y"]).mean())
    table = counts(frame, ["skill", "area"], "g", "y")
    expected = whole_lp(table, {"equalized_odds": model.violation.value})
    assert model.frontier_accuracy.value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        ({"score": 1.5}, {}, "'score' runs from"),
        ({"score": "maybe"}, {}, "'score' holds"),
        ({"score": [0.5, None] * 50}, {}, "'score' is missing"),
        ({}, {"predictions": []}, "at least one column"),
        ({}, {"predictions": ["scor"]}, "Did you mean 'score'"),
        ({}, {"exempt": ["skil"]}, "Did you mean 'skill'"),
        ({}, {"exempt": 0}, "exempt takes column names"),
        ({}, {"predictions": 40}, "no column '40'"),
        ({}, {"threshold": 50}, "threshold must be"),
        ({}, {"held_out": "no"}, "held_out must be"),
    ],
)
def test_bad_input_is_named(change, arguments, message):
    with pytest.raises(fb.InputError, match=message):
        fb.compare(
            applicants(100).assign(**change), **COUNTED, **{"predictions": ["score"], **arguments}
        )
