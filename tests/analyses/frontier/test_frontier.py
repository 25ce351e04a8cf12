import json

import numpy as np
import pandas as pd
import pytest

import fairbound as fb
from benchmarks.peers.frontier import whole_lp
from fairbound.solvers.frontier import METRICS

ROLES = {"label": "y", "sensitive": "g"}
COUNTED = {**ROLES, "estimator": "counts"}


def people(size=6000, seed=0):
    rng = np.random.default_rng(seed)
    group = rng.integers(2, size=size)
    skill, area = rng.binomial(4, 0.35 + 0.25 * group), rng.binomial(1, 0.3 + 0.4 * group)
    label = rng.random(size) < 1 / (1 + np.exp(3 - 1.2 * skill - 0.5 * area))
    groups = np.array(["a", "b"], object)[group]
    return pd.DataFrame({"skill": skill, "area": area, "g": groups, "y": label.astype(int)})


def counts_of(frame, columns):
    cell = frame.groupby(columns).ngroup()
    counts = np.zeros((cell.max() + 1, frame["g"].nunique(), 2))
    np.add.at(counts, (cell, pd.factorize(frame["g"])[0], frame["y"]), 1)
    return counts


def figures(result):
    return result.to_frame().to_numpy()


@pytest.mark.parametrize("use_sensitive", [False, True])
@pytest.mark.parametrize("metric", METRICS)
def test_counted_points_match_the_whole_program_in_the_order_asked(metric, use_sensitive):
    frame, alphas = people(), [0.1, 0, 1, 0.1]
    counts = counts_of(frame, ["skill", "area", "g"][: 2 + use_sensitive])
    result = fb.frontier(
        frame, **COUNTED, fairness=metric, alphas=alphas, use_sensitive=use_sensitive
    )
    assert result.exact
    assert [point.alpha for point in result.points] == alphas
    for point in result.points:
        assert point.accuracy == pytest.approx(whole_lp(counts, {metric: point.alpha}), abs=1e-7)
        assert point.violation <= point.alpha + 1e-7
        assert point.low < point.accuracy < point.high
        assert point.cost.value == pytest.approx(result.unconstrained.value - point.accuracy)


def test_limits_hold_at_every_alpha():
    frame, limits = people(), {"demographic_parity": 0.2}
    for point in fb.frontier(frame, **COUNTED, limits=limits, alphas=[0.05, 1]).points:
        levels = {"equalized_odds": point.alpha, **limits}
        assert point.accuracy == pytest.approx(
            whole_lp(counts_of(frame, ["skill", "area"]), levels)
        )
        rates = point.rates["demographic_parity"]["predicted 1"]
        assert abs(rates["a"].value - rates["b"].value) <= 0.2 + 1e-7


def test_the_rates_attain_the_point():
    frame = people()
    (point,) = fb.frontier(frame, **COUNTED, alphas=0.03).points
    rates = point.rates["equalized_odds"]
    chance = [rates[f"predicted 1 given {y}"][g].value for g, y in frame[["g", "y"]].to_numpy()]
    assert np.where(frame["y"], chance, 1 - np.array(chance)).mean() == pytest.approx(
        point.accuracy
    )


def test_default_alphas_are_round_and_end_where_the_constraint_stops_binding():
    result = fb.frontier(people(), **ROLES)
    *steps, last = result.points
    assert 8 <= len(steps) <= 20
    assert steps[0].alpha == 0
    assert all(point.alpha == round(point.alpha, 2) for point in steps)
    assert steps[-1].accuracy < last.accuracy == result.unconstrained.value
    assert last.alpha == pytest.approx(result.unconstrained_violation)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()


def test_weights_equal_repeated_rows_and_order_and_names_do_not_matter():
    frame = people()
    expected = figures(fb.frontier(frame, **COUNTED))
    tally = frame.value_counts().reset_index()
    weighted = fb.frontier(tally, **COUNTED, weight="count", weight_kind="frequency")
    assert figures(weighted) == pytest.approx(expected, abs=1e-7)
    other = frame[::-1].replace({"g": {"a": "z"}})
    assert figures(fb.frontier(other, **COUNTED)) == pytest.approx(expected, abs=1e-7)


def test_copies_of_a_person_add_no_precision():
    frame = people(3000).rename_axis("person").reset_index()
    once = fb.frontier(frame, **COUNTED, exclude=["person"], alphas=[0.05])
    thrice = fb.frontier(pd.concat([frame] * 3), **COUNTED, unit="person", alphas=[0.05])
    assert figures(thrice) == pytest.approx(figures(once), abs=1e-4)


def test_the_interval_of_a_memorised_table_reaches_the_floor():
    frame = people(500).assign(code=np.arange(500))
    result = fb.frontier(frame, **COUNTED, binning="none", alphas=[0, 1])
    assert [point.accuracy for point in result.points] == pytest.approx([1, 1])
    assert max(point.low for point in result.points) <= result.floor


@pytest.mark.parametrize("use_sensitive", [False, True])
@pytest.mark.parametrize("estimator", ["auto", pytest.param("crossfit", marks=pytest.mark.slow)])
def test_a_one_row_group_is_named_and_moves_nothing(estimator, use_sensitive):
    frame = people(20_000)
    joined = pd.concat([frame, pd.DataFrame([{"skill": 0, "area": 0, "g": "solo", "y": 1}])])
    options = {**ROLES, "alphas": [0], "estimator": estimator, "use_sensitive": use_sensitive}
    before, after = fb.frontier(frame, **options), fb.frontier(joined, **options)
    assert after.points[0].accuracy == pytest.approx(before.points[0].accuracy, abs=0.01)
    assert (before.small_groups, after.small_groups) == ((), ("solo",))
    assert sum("'solo'" in text for text in after.about["warnings"]) >= 2
    rate = after.points[0].rates["equalized_odds"]["predicted 1 given 1"]["solo"]
    assert rate.high - rate.low > 0.7


def test_counts_by_name_constrains_even_one_row():
    frame = people()
    frame.loc[frame.query("skill == 0 and y == 1").index[0], "g"] = "solo"
    (point,) = fb.frontier(frame, **COUNTED, alphas=[0.1]).points
    expected = whole_lp(counts_of(frame, ["skill", "area"]), {"equalized_odds": 0.1})
    assert point.accuracy == pytest.approx(expected)


def test_a_tiny_one_of_two_groups_stays_constrained_with_a_wide_interval():
    frame = people()
    frame = pd.concat([frame.query("g == 'a'"), frame.query("g == 'b'")[:8]])
    result = fb.frontier(frame, **ROLES, alphas=[0, 1])
    assert result.small_groups == ("b",)
    assert result.points[0].low <= result.floor < result.points[1].low
    assert result.points[0].cost.high >= result.unconstrained.value - result.floor


@pytest.fixture(scope="module")
def wide():
    frame = people(3000)
    return frame.assign(**{f"noise{i}": np.random.default_rng(i).random(3000) for i in range(4)})


def test_a_fitted_curve_is_an_estimate_that_covers_the_truth(wide):
    result = fb.frontier(wide, **ROLES)
    assert (result.about["estimator"], result.exact) == ("crossfit", False)
    values = [point.accuracy for point in result.points]
    assert values == sorted(values)
    assert result.floor <= values[0]
    truth = counts_of(people(400_000, seed=1), ["skill", "area"])
    for point in result.points[2::4]:
        assert point.low < whole_lp(truth, {"equalized_odds": point.alpha}) < point.high
        assert point.violation != pytest.approx(point.alpha, abs=1e-6)


def test_shuffled_labels_give_the_floor(wide):
    shuffled = wide.assign(y=np.random.default_rng(0).permutation(wide["y"]))
    result = fb.frontier(shuffled, **ROLES, alphas=[0, 1])
    assert all(0 <= point.accuracy - result.floor < 0.01 for point in result.points)


def test_blackwell_reports_its_rounds_and_meets_the_exact_method():
    exact, bound = (
        fb.frontier(people(), **COUNTED, alphas=[0, 0.05], method=method).to_dict()
        for method in ("exact", "blackwell")
    )
    assert not bound["exact"]
    for solved, cut in zip(exact["points"], bound["points"], strict=True):
        assert "history" not in solved
        assert cut["history"][0] > cut["history"][-1] == cut["accuracy"]
        assert cut["accuracy"] == pytest.approx(solved["accuracy"], abs=1e-6)


def test_blackwell_says_when_it_runs_out_of_rounds(monkeypatch):
    monkeypatch.setattr("fairbound.solvers.frontier.blackwell._MOST_ROUNDS", 2)
    result = fb.frontier(people(), **COUNTED, alphas=[0], method="blackwell")
    assert any("ran out of rounds" in text for text in result.about["warnings"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"fairness": "equalised_odds"}, "Did you mean 'equalized_odds'"),
        ({"fairness": []}, "at least one metric"),
        ({"alphas": [-0.1]}, "from 0 to 1"),
        ({"alphas": [5]}, "from 0 to 1"),
        ({"alphas": [float("nan")]}, "from 0 to 1"),
        ({"alphas": "0.1"}, "from 0 to 1"),
        ({"alphas": []}, "alphas must hold"),
        ({"limits": {"parity": 0.1}}, "fairness metric 'parity'"),
        ({"limits": {"demographic_parity": 2}}, "limit on demographic_parity"),
        ({"limits": 0.1}, "limits must map"),
        ({"method": "simplex"}, "method 'simplex'"),
        ({"use_sensitive": "no"}, "True or False"),
    ],
)
def test_bad_arguments_are_refused_before_any_data_is_read(arguments, message):
    with pytest.raises(fb.InputError, match=message):
        fb.frontier("no such file.csv", **ROLES, **arguments)


@pytest.mark.parametrize("method", ["exact", "blackwell"])
@pytest.mark.parametrize("name", ["adult", "compas"])
def test_the_authors_points(shared, name, method):
    case = json.loads((shared / "reference/frontier_published.json").read_text())[name]
    alphas, expected = zip(*case["equalized_odds"], strict=True)
    result = fb.frontier(
        shared / "reference" / case["table"], label=case["label"], sensitive=case["sensitive"],
        alphas=alphas, use_sensitive=True, method=method, estimator="counts", binning="none",
    )  # fmt: skip
    assert [point.accuracy for point in result.points] == pytest.approx(expected, abs=2e-6)
    for point, value in zip(result.points, expected, strict=True):
        assert all(bound >= value - 1e-6 for bound in point.history)


@pytest.mark.slow
@pytest.mark.parametrize(("size", "tolerance"), [(30_000, 0.01), (3000, 0.025)])
@pytest.mark.parametrize("name", ["categorical", "correlated"])
def test_known_frontiers(shared, name, size, tolerance):
    truth = json.loads((shared / f"known_truth/{name}.json").read_text())["equalized_odds_frontier"]
    frame = pd.read_csv(shared / f"known_truth/{name}.csv.gz", nrows=size)
    alphas = [point["alpha"] for point in truth]
    result = fb.frontier(frame, label="label", sensitive="group", alphas=alphas)
    for point, known in zip(result.points, truth, strict=True):
        assert point.accuracy == pytest.approx(known["accuracy"], abs=tolerance)
        # The truth is itself known only to 0.2 points.
        assert point.low - 0.002 <= known["accuracy"] <= point.high + 0.002
