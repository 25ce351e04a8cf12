import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import fairbound as fb
from fairbound.data import Options, load
from fairbound.solvers.frontier import violation
from fairbound.studies.interventions import plan
from fairbound.studies.interventions.trial import trials
from fairbound.studies.people import MOST_PEOPLE, one_row_each

NAMES = {"label": "y", "sensitive": "g", "estimator": "counts", "binning": "none"}
QUICK = {**NAMES, "model": LogisticRegression(), "tolerances": [0.005]}


def table(rows=3000, groups=2, labels=2):
    rng = np.random.default_rng(0)
    group = rng.integers(groups, size=rows)
    skill = rng.normal(size=rows) + group / (groups - 1)
    merit = skill + rng.normal(size=rows)
    label = np.digitize(merit, np.quantile(merit, np.arange(1, labels) / labels))
    return pd.DataFrame({"x": (6 * skill).round(), "g": group, "y": label})


@pytest.fixture(scope="module")
def in_sample():
    return fb.interventions(table(), held_out=False, **QUICK)


def outcomes(result, method):
    return [outcome for outcome in result.sweep.outcomes if outcome.method == method]


def test_no_method_beats_the_exact_frontier_on_its_own_rows(in_sample):
    frame = in_sample.to_frame()
    assert frame.method.nunique() == 7
    assert frame.epistemic_gap.min() > -1e-6
    exact = fb.frontier(table(), alphas=frame.violation, use_sensitive=True, **NAMES)
    np.testing.assert_allclose(frame.frontier_accuracy, exact.to_frame().accuracy, atol=1e-6)


def test_each_method_closes_the_gap_that_it_aims_at(in_sample):
    assert outcomes(in_sample, "base")[0].violation.value > 0.15
    assert max(outcome.violation.value for outcome in outcomes(in_sample, "eq_odds")) < 1e-3
    assert outcomes(in_sample, "reduction")[0].violation.value < 0.015
    assert outcomes(in_sample, "fair_classifier")[0].violation.value < 0.05
    assert violation(outcomes(in_sample, "lev_eq_opp")[0].confusion, "equal_opportunity", 1) < 0.12


def test_it_renders_and_reloads(in_sample, tmp_path):
    assert json.loads(in_sample.to_json(tmp_path / "r.json")) == in_sample.to_dict()
    assert fb.load(tmp_path / "r.json").to_html() == in_sample.to_html()
    assert "FairProjection" in repr(in_sample)
    assert in_sample.plot().axes


def test_by_default_a_model_that_memorises_noise_gets_no_credit():
    rng = np.random.default_rng(0)
    noise = table(1500).assign(x=rng.normal(size=1500))
    asked = {**NAMES, "methods": "base", "model": DecisionTreeClassifier(), "binning": "quantile"}
    assert fb.interventions(noise, held_out=False, **asked).to_frame().accuracy[0] > 0.99
    assert fb.interventions(noise, **asked).to_frame().accuracy[0] < 0.62


def test_frequency_weights_equal_repeated_rows():
    tally = table().value_counts().reset_index(name="n")
    asked = {**QUICK, "methods": ["fair_projection", "eq_odds"]}
    weighted = fb.interventions(tally, weight="n", weight_kind="frequency", **asked)
    pd.testing.assert_frame_equal(
        weighted.to_frame(), fb.interventions(table(), **asked).to_frame()
    )


def test_trials_keep_units_whole_and_train_by_weight():
    frame = table(900).assign(person=np.arange(900) // 3, w=lambda f: 1.0 + 3 * f.y)
    rows = load(frame, Options("y", "g", unit="person", weight="w")).rows()
    people, _ = one_row_each(rows, np.random.default_rng(0))
    splits = list(trials(people, LogisticRegression(), held_out=True, use_sensitive=False, seed=0))
    assert sorted(np.concatenate([trial.test for trial in splits])) == list(range(900))
    for trial in splits:
        assert not set(people.unit[trial.train]) & set(people.unit[trial.test])
        assert people.label[trial.train].mean() == pytest.approx(0.8, abs=0.04)
        for seen, unseen in trial.inner_splits:
            assert not set(people.unit[trial.train[seen]]) & set(people.unit[trial.train[unseen]])


def test_a_huge_tally_is_sampled_and_says_so():
    tally = table().value_counts().reset_index(name="n").eval("n = n * 1000000")
    rows = load(tally, Options("y", "g", weight="n", weight_kind="frequency")).rows()
    people, notes = one_row_each(rows, np.random.default_rng(0))
    assert (len(people), len(notes)) == (MOST_PEOPLE, 1)
    assert people.group.mean() == pytest.approx(table().g.mean(), abs=1e-3)


def test_what_cannot_run_is_skipped_aloud_or_refused(monkeypatch):
    three = table(groups=3, labels=3)
    result = fb.interventions(three, **QUICK)
    assert set(result.to_frame().method) == {"base", "fair_projection", "fair_classifier"}
    assert sum("two labels" in text for text in result.about["warnings"]) == 4
    with pytest.raises(fb.InputError, match="two labels, not 3"):
        fb.interventions(three, methods="eq_odds", **QUICK)
    monkeypatch.setattr(plan, "find_spec", lambda _name: None)
    with pytest.raises(fb.InputError, match=r"fairbound\[fairlearn\]"):
        fb.interventions(three, methods="reduction", **QUICK)


@pytest.mark.slow
def test_a_one_row_group_breaks_no_method():
    frame = table(600)
    frame.loc[0, "g"] = 5
    result = fb.interventions(frame, **{**QUICK, "tolerances": [0.2], "favorable": 0})
    assert result.to_frame().method.nunique() == 7
    assert result.to_frame().accuracy.median() > 0.65


@pytest.mark.parametrize("column", ["g", "y"])
def test_a_fold_with_one_group_or_one_label_keeps_the_base_model(column):
    frame = table(300).assign(**{column: [1] + [0] * 299})
    result = fb.interventions(frame, methods="fair_classifier", **QUICK)
    assert outcomes(result, "fair_classifier")[0].accuracy.value > 0.5
    assert any("FairClassifier kept the base model" in text for text in result.about["warnings"])


def test_eq_odds_names_a_group_that_it_leaves_alone(in_sample):
    frame = table(600, groups=3).eval("y = y * (g != 1)")
    warnings = fb.interventions(frame, methods="eq_odds", **QUICK).about["warnings"]
    assert any("EqOdds kept the base model's decisions for '1'" in text for text in warnings)
    assert not any("EqOdds" in text for text in in_sample.about["warnings"])


def test_three_people_do_not_set_fair_projections_rule():
    frame = table(900)
    lone = pd.DataFrame({"x": [-15, -15, -15], "g": 2, "y": 0})
    asked = {**QUICK, "methods": "fair_projection", "fairness": "demographic_parity"}
    alone, joined = (fb.interventions(own, **asked) for own in (frame, pd.concat([frame, lone])))
    (before,), (after,) = (outcomes(own, "fair_projection") for own in (alone, joined))
    assert after.accuracy.value == pytest.approx(before.accuracy.value, abs=0.02)
    assert any("FairProjection left '2' unconstrained" in text for text in joined.about["warnings"])


def test_a_wider_violation_never_meets_a_lower_frontier():
    frame = table(600, groups=3).assign(z=np.random.default_rng(1).normal(size=600))
    roles = {"label": "y", "sensitive": "g", "estimator": "crossfit", "model": LogisticRegression()}
    swept = fb.interventions(frame, **roles, methods=["fair_projection", "fair_classifier"])
    assert swept.to_frame().sort_values("violation").frontier_accuracy.is_monotonic_increasing


def test_the_frontier_does_not_depend_on_which_methods_ran():
    frame = table(600, groups=3).assign(z=np.random.default_rng(1).normal(size=600))
    roles = {"label": "y", "sensitive": "g", "estimator": "crossfit", "use_sensitive": True}
    swept = fb.interventions(frame, **roles, methods="fair_projection", model=LogisticRegression())
    alone = fb.frontier(frame, **roles)
    pd.testing.assert_frame_equal(swept.sweep.frontier.to_frame(), alone.to_frame())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "reductions"}, "Did you mean 'reduction'"),
        ({"methods": "eq_odds", "use_sensitive": False}, "must see the group"),
        ({"methods": "reduction", "model": KNeighborsClassifier()}, "sample_weight"),
        ({"model": "LinearSVC"}, "predict_proba"),
        ({"tolerances": [2]}, "Each of tolerances"),
        ({"fairness": ["equalized_odds", "demographic_parity"]}, "one fairness metric"),
    ],
)
def test_mistakes_are_refused_before_the_data_is_read(options, message):
    with pytest.raises(fb.InputError, match=message):
        fb.interventions("absent.csv", **NAMES, **options)
