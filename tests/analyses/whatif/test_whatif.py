import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score

import fairbound as fb
from benchmarks.whatif_accuracy import TARGETS, compare, tables
from benchmarks.worlds import WORLDS
from fairbound.analyses.fit import fit_table
from fairbound.analyses.whatif import result as whatif_module
from fairbound.analyses.whatif import whatif_of
from fairbound.data import Options

ROLES = {"label": "label", "sensitive": "group"}
COUNTED = {**ROLES, "estimator": "counts", "binning": "none"}
DENSE = WORLDS["dense"]


@cache
def crossfit():
    return fit_table(WORLDS["gaps"].sample(4000), Options("label", "group"))


def by_pandas(frame, kept):
    """The five figures of the in-sample best rule."""
    cell = frame.groupby(kept).ngroup()

    def commonest(column):
        order = frame[column].value_counts().index
        return cell.map(pd.crosstab(cell, frame[column])[order].idxmax(axis=1))

    predicted = commonest("label")
    chosen = pd.get_dummies(predicted)
    by_pair = chosen.groupby([frame["label"], frame["group"]]).mean().groupby("label")
    return {
        "accuracy": (predicted == frame["label"]).mean(),
        "dp_gap": np.ptp(chosen.groupby(frame["group"]).mean().to_numpy(), axis=0).max(),
        "eo_gap": (by_pair.max() - by_pair.min()).max(axis=None),
        "group_accuracy": (commonest("group") == frame["group"]).mean(),
        "group_information": mutual_info_score(cell, frame["group"]) / np.log(2),
    }


@pytest.mark.parametrize(
    ("world", "columns"), [("dense", ["x1", "x2", "x3"]), ("labels", ["x3", "x6", "x9"])]
)
def test_counted_figures_match_pandas(world, columns):
    frame = WORLDS[world].sample(3000)[[*columns, "group", "label"]]
    drops = [[columns[2]], columns[:2], [columns[2]], []]
    document = fb.whatif(frame, drop=drops, **COUNTED).to_dict()
    assert [scenario["drop"] for scenario in document["scenarios"]] == drops
    for scenario in [document["baseline"], *document["scenarios"]]:
        expected = by_pandas(frame, [name for name in columns if name not in scenario["drop"]])
        assert {name: scenario[name] for name in expected} == pytest.approx(expected)
        for name, change in scenario["change"].items():
            assert change["value"] == pytest.approx(scenario[name] - document["baseline"][name])


def test_a_copy_takes_over_and_changes_nothing():
    frame = DENSE.sample(5000)
    scenario = fb.whatif(frame.assign(copy=frame["x1"]), drop="x1", **COUNTED).scenarios[0]
    assert [change.value for change in scenario.change.values()] == pytest.approx([0] * 5)
    heir = scenario.takeover[0]
    lost = -fb.whatif(frame, drop="x1", **COUNTED).scenarios[0].change["group_information"].value
    assert heir["column"] == "copy"
    assert (heir["before"], heir["after"]) == pytest.approx((0, lost))
    assert heir["low"] < heir["gain"] < heir["high"]


def test_noise_neither_takes_over_nor_is_taken_over_from():
    noise, result = WORLDS["gaps"].noise, whatif_of(crossfit())
    assert [own.drop for own in result.scenarios] == [[name] for name in WORLDS["gaps"].columns]
    assert any(scenario.takeover for scenario in result.scenarios)
    for scenario in result.scenarios:
        assert not {heir["column"] for heir in scenario.takeover} & set(noise)
        if scenario.drop[0] in noise:
            assert not scenario.takeover
            assert all(change.low < 0 < change.high for change in scenario.change.values())


def test_crossfit_is_near_the_true_best_rule():
    result = whatif_of(crossfit(), drop=["x1", ["x2", "x3"]])
    for scenario in [result.baseline, *result.scenarios]:
        for name, truth in WORLDS["gaps"].bayes_rule(scenario.drop).items():
            level = scenario.intervals[name]
            # Some of fifteen 95% intervals may miss, but none by much.
            assert abs(level.value - truth) < level.high - level.low < 0.25


def test_dropping_every_column_leaves_the_commonest_label():
    result = whatif_of(crossfit(), drop=[list(WORLDS["gaps"].columns)])
    scenario = result.scenarios[0]
    assert scenario.accuracy == pytest.approx(result.label_floor)
    assert scenario.group_accuracy == pytest.approx(result.group_floor)
    assert scenario.intervals["dp_gap"] == scenario.intervals["eo_gap"] == (0, 0, 0)
    assert "every column dropped" in result.about["warnings"][-1]


def test_a_sample_of_rows_is_stated(monkeypatch):
    monkeypatch.setattr(whatif_module, "_MOST_WORK", 1)
    monkeypatch.setattr(whatif_module, "_FEWEST_ROWS", 1000)
    result = whatif_of(crossfit(), drop="x1")
    assert result.rows_scored == 1000
    assert "1,000 of the rows" in result.about["warnings"][-1]


def test_threads_do_not_change_the_result(monkeypatch):
    documents = []
    for threads in ("1", "3"):
        monkeypatch.setenv("FAIRBOUND_THREADS", threads)
        documents.append(whatif_of(crossfit()).to_json())
    assert documents[0] == documents[1]


def test_frequency_weights_equal_repeated_rows():
    frame = DENSE.sample(2000)
    tally = frame.value_counts().reset_index()
    weighted = fb.whatif(tally, weight="count", weight_kind="frequency", **COUNTED).to_frame()
    pd.testing.assert_frame_equal(weighted, fb.whatif(frame, **COUNTED).to_frame())


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 4), max_size=30))
def test_any_small_table_gives_ordered_intervals_and_loses_by_dropping(rows):
    frame = pd.DataFrame([(0, 0, 0, 0), (1, 1, 1, 1), *rows], columns=["a", "b", "group", "label"])
    result = fb.whatif(frame, drop=["a", "b", ["a", "b"]], **COUNTED)
    table = pd.DataFrame(json.loads(result.to_json())["scenarios"])
    assert (table["accuracy"] <= result.baseline.accuracy + 1e-12).all()
    assert result.to_frame().eval("0 <= low <= value <= high").all()
    assert result.to_frame().eval("change_low <= change <= change_high").all()


@pytest.mark.parametrize(
    ("drop", "message"),
    [("x11", "no column 'x11'"), ([["x1", 2]], "names as text"), (3, "names as text")],
)
def test_bad_drops_are_named(drop, message):
    with pytest.raises(fb.InputError, match=message):
        fb.whatif(DENSE.sample(50), drop=drop, **COUNTED)


def test_a_column_that_is_no_feature_cannot_be_dropped():
    with pytest.raises(fb.InputError, match="'group'"):
        fb.whatif(DENSE.sample(50), drop="group", **COUNTED)


@pytest.mark.slow
def test_errors_and_coverage_at_30000_rows(shared):
    found = {name: compare(frame, truths) for name, frame, truths in tables(30_000, 1, shared)}
    for name, world in found.items():
        errors = world.groupby("figure")["error"].mean()
        # Half of this world's true gaps are 0, where noise alone parts eight groups by about 0.04.
        targets = {**TARGETS, "dp_gap": 0.03} if name == "shifts" else TARGETS
        assert all(errors[figure] <= target for figure, target in targets.items()), name
    assert pd.concat(found)[["covered", "change_covered"]].mean().min() >= 0.9


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_no_interval_on_a_tiny_table_passes_what_is_possible(seed):
    frame = pd.DataFrame(np.random.default_rng(seed).integers(2, size=(10, 4)))
    frame.columns = ["a", "b", "group", "label"]
    table = fb.whatif(frame, **COUNTED).to_frame()
    assert table.eval("0 <= low <= value <= high <= 1").all()
    assert table.eval("-1 <= change_low <= change <= change_high <= 1").all()
    assert table.eval("change_high - change_low > 1").any()
