import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import entr, expit

import fairbound as fb
from fairbound.data import Options, load
from fairbound.estimators.crossfit import fit_crossfit
from fairbound.estimators.folds import assign_folds
from tests.analyses.oracle import ROLES, values


def table(rows=3000, seed=0):
    """`proxy` is the group plus unit noise, and `skill` alone sets the label."""
    rng = np.random.default_rng(seed)
    a, skill = rng.integers(0, 2, rows), rng.normal(size=rows)
    return pd.DataFrame({
        "proxy": rng.normal(size=rows) + a,
        "skill": skill,
        "noise": rng.normal(size=rows),
        "code": [f"c{code}" for code in rng.integers(0, 300, rows)],
        "a": a,
        "y": (rng.random(rows) < expit(2 * skill)).astype(int),
    })  # fmt: skip


def bits_left(chance):
    return np.mean(entr(chance) + entr(1 - chance)) / np.log(2)


def test_impacts_match_the_closed_form_and_noise_stays_listed():
    result, draws = fb.attribute(table(), **ROLES), np.random.default_rng(1).normal(size=10**6)
    proxy, skill = result.impacts["dp"]["proxy"], result.impacts["accuracy"]["skill"]
    assert proxy["low"] < 1 - bits_left(expit(draws + 0.5)) < proxy["high"] < proxy["low"] + 0.07
    assert skill["low"] < 1 - bits_left(expit(2 * draws)) < skill["high"] < skill["low"] + 0.09
    assert result.findings == ["proxy"]
    assert {"noise", "code"} == set(result.screened_out)
    for name in result.screened_out:
        impact = result.impacts["dp"][name]
        assert impact["low"] == impact["value"] == 0 < impact["high"] < 0.05


def test_the_stacked_posterior_is_near_the_true_one():
    rows = load(table(), Options("y", "a")).rows()
    estimate = fit_crossfit(rows, seed=0).best_estimate()
    by_label = estimate.fitted.sum(axis=1)
    truth = expit(2 * next(c.numbers for c in estimate.rows.columns if c.name == "skill"))
    assert estimate.fitted.sum() == pytest.approx(1)
    assert abs(by_label[:, 1] / by_label.sum(axis=1) - truth).mean() < 0.03


def test_threads_and_row_order_do_not_change_the_result(monkeypatch):
    frame, results = table(1000), []
    for threads in (1, 3):
        monkeypatch.setenv("FAIRBOUND_THREADS", str(threads))
        frame = frame.sample(frac=1, random_state=threads)
        results.append(
            [fb.attribute(frame, **ROLES).impacts, fb.frontier(frame, **ROLES).to_dict()]
        )
    assert results[0] == results[1]
    assert fb.attribute(frame, seed=1, **ROLES).impacts != results[0][0]


def test_frequency_weights_equal_repeated_rows():
    frame = table(600).round(0).drop(columns="code").assign(w=np.arange(600) % 3 + 1)
    repeated = frame.loc[frame.index.repeat(frame.w)].drop(columns="w")
    weighted = fb.attribute(
        frame, weight="w", weight_kind="frequency", estimator="crossfit", **ROLES
    )
    assert weighted.impacts == fb.attribute(repeated, estimator="crossfit", **ROLES).impacts


def test_survey_weights_change_the_population():
    frame = table(4000)
    # Weighting by the inverse posterior makes the group independent of its proxy.
    frame["w"] = 1 / expit((frame.proxy - 0.5) * (2 * frame.a - 1))
    assert values(fb.attribute(frame, weight="w", **ROLES), "dp")["proxy"] < 0.01


def test_repeated_people_stay_in_one_fold():
    frame = table(1000).assign(person=[f"p{i}" for i in range(1000)])
    once, thrice = (fb.attribute(pd.concat([frame] * n), **ROLES) for n in (1, 3))
    assert values(thrice, "dp") == pytest.approx(values(once, "dp"), abs=0.015)
    widths = [
        r.impacts["dp"]["proxy"]["high"] - r.impacts["dp"]["proxy"]["low"] for r in (once, thrice)
    ]
    assert widths[1] == pytest.approx(widths[0], rel=0.25)


def test_equal_rows_spread_over_the_folds():
    rows = load(table()[["a", "y"]].assign(x=np.arange(3000) % 2), Options("y", "a")).rows()
    split, fold = assign_folds(rows, np.random.default_rng(0))
    assert len(split) == 5 * len(rows)
    assert np.bincount(fold, split.weight) == pytest.approx([600] * 5, rel=0.15)


def test_integer_codes_work_as_well_as_text():
    rng = np.random.default_rng(2)
    code, lean = rng.integers(0, 200, 8000), rng.uniform(0.1, 0.9, 200)
    frame = pd.DataFrame({"a": rng.random(8000) < lean[code], "y": rng.integers(0, 2, 8000)})
    number, text = (
        values(fb.attribute(frame.assign(x=own), measures="dp", **ROLES), "dp")["x"]
        for own in (code * 7, [f"k{level}" for level in code])
    )
    assert number == pytest.approx(text, rel=0.05)
    assert number == pytest.approx(1 - bits_left(lean), rel=0.2)


def test_gaps_are_a_level():
    frame = table(2000)
    frame["noise"] = frame.noise.mask(np.random.default_rng(5).random(2000) < 0.1 + 0.6 * frame.a)
    impacts = values(fb.attribute(frame, **ROLES), "dp")
    assert max(impacts, key=impacts.get) == "noise"


def test_subset_values_under_crossfit():
    frame = table().assign(blurred=lambda f: f.proxy + f.noise)
    options = {"features": ["proxy", "blurred"], "measures": "all", **ROLES}
    sharp, blurred = (
        fb.measure(frame, subset=name, **options).values for name in ("proxy", "blurred")
    )
    # Blurring only garbles, so the unique part is the difference of the two informations.
    shift = np.random.default_rng(1).normal(size=10**6)
    expected = bits_left(expit(shift / 2**0.5 + 0.25)) - bits_left(expit(shift + 0.5))
    assert sharp["dp_unique"] == pytest.approx(expected, abs=0.02)
    assert blurred["dp_unique"] < 0.005 > blurred["dp_conditional"]


@pytest.mark.parametrize("rows", [4, 9, 40])
def test_tiny_tables_give_sound_numbers(rows):
    frame = table(rows).assign(a=np.arange(rows) % 2, y=np.arange(rows) // 2 % 2, flat=1)
    result = fb.attribute(frame.drop(columns="code"), measures="all", estimator="crossfit", **ROLES)
    json.dumps(result.to_dict(), allow_nan=False)
    assert result.findings == []
    assert result.impacts["dp"]["flat"]["value"] == 0
    assert 0 < result.impacts["dp"]["noise"]["high"] <= result.totals["dp"]["high"] <= 1


@pytest.mark.slow
@pytest.mark.parametrize("name", ["categorical", "correlated"])
@pytest.mark.parametrize(("rows", "allowed"), [(30_000, 0.1), (3000, 0.2)])
def test_known_truth(shared, name, rows, allowed):
    truth = json.loads((shared / f"known_truth/{name}.json").read_text())
    frame = pd.read_csv(shared / f"known_truth/{name}.csv.gz", nrows=rows)
    result = fb.attribute(frame, label="label", sensitive="group")
    for measure, true in truth["impacts"].items():
        found = values(result, measure)
        error = sum(abs(found[column] - true[column]) for column in true) / sum(
            map(abs, true.values())
        )
        assert error <= allowed * (2 if measure == "dp_signed" else 1)
        assert max(abs(found[column]) for column in truth["noise"]) <= 0.02 * max(found.values())


@pytest.mark.parametrize("scale", [1, 1 / 2000])
def test_a_tally_gives_what_its_rows_give(scale):
    frame = table(2000)[["proxy", "skill", "a", "y"]].round(0)
    tally = frame.value_counts().mul(scale).reset_index()
    by_line, by_row = fb.attribute(tally, weight="count", **ROLES), fb.attribute(frame, **ROLES)
    assert values(by_line, "dp") == pytest.approx(values(by_row, "dp"), abs=0.03)


def test_a_few_large_units_still_teach_the_model():
    frame = table(2000)
    branches = frame.assign(branch=np.arange(2000) % 40)
    clustered, plain = fb.attribute(branches, unit="branch", **ROLES), fb.attribute(frame, **ROLES)
    assert values(clustered, "dp") == pytest.approx(values(plain, "dp"), abs=0.02)
    with pytest.raises(fb.InputError, match="only 2 distinct values"):
        fb.attribute(frame.assign(branch=np.arange(2000) % 2), unit="branch", **ROLES)


def test_the_scale_of_a_number_does_not_matter():
    frame = table(1000)
    huge, plain = (
        fb.attribute(frame.assign(proxy=frame.proxy * k), **ROLES) for k in (2.0**1020, 1)
    )
    assert values(huge, "dp") == pytest.approx(values(plain, "dp"), abs=0.005)


@pytest.mark.parametrize("shape", ["flag", "amount", "level"])
def test_a_rare_value_that_only_one_group_has_is_found(shape):
    frame, rng = table(6000), np.random.default_rng(4)
    rare = (frame.a == 1) & (rng.random(6000) < 0.025)
    frame["leave"] = {
        "flag": rare,
        "amount": rare * rng.lognormal(size=6000),
        "level": frame.pop("code").mask(rare, "rare"),
    }[shape]
    result = fb.attribute(frame, measures="dp", **ROLES)
    assert "leave" in result.findings
    # A rare value that settles an even chance is worth about one bit for each row that has it.
    assert 0.75 < values(result, "dp")["leave"] / rare.mean() < 1.2


def test_survey_weights_are_never_read_as_counts():
    tally = table(2000)[["proxy", "skill", "a", "y"]].round(0).value_counts().reset_index()
    told, untold = (
        fb.attribute(tally, weight="count", weight_kind=kind, estimator="crossfit", **ROLES)
        for kind in ("survey", None)
    )
    assert "read as a count" in untold.to_dict()["estimator_reason"]
    assert "read as a count" not in told.to_dict()["estimator_reason"]
    chosen = fb.attribute(tally, weight="count", weight_kind="survey", **ROLES)
    assert chosen.to_dict()["estimator"] == "counts"


def test_three_columns_that_speak_only_together_are_found():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.normal(size=(3000, 6))).add_prefix("x")
    parity = frame.x0 * frame.x1 * frame.x2 > 0
    frame = frame.assign(a=parity ^ (rng.random(3000) < 0.1), y=rng.integers(0, 2, 3000))
    result = fb.attribute(frame, measures="dp", **ROLES)
    assert result.findings == ["x0", "x1", "x2"]
    assert result.totals["dp"]["value"] == pytest.approx(1 - bits_left(0.1), rel=0.2)


def test_a_column_that_says_nothing_of_the_group_is_left_to_a_fair_rule():
    rng = np.random.default_rng(0)
    a, y = rng.integers(0, 6, 3000), rng.integers(0, 2, 3000)
    proxy, fair = rng.normal(y / 2 + a / 4), rng.normal(2 * y)
    frame = pd.DataFrame({"proxy": proxy, "fair": fair, "a": a, "y": y})
    (strict,) = fb.frontier(frame, alphas=[0], **ROLES).points
    # `fair` alone meets equalized odds exactly, with an accuracy of Φ(1). Both reach 0.849.
    assert strict.accuracy == pytest.approx(0.841, abs=0.02)


def test_a_long_table_walks_to_the_same_estimates_without_hidden_sums(monkeypatch):
    fit = fit_crossfit(
        load(table(600)[["proxy", "skill", "a", "y"]], Options("y", "a")).rows(), seed=0
    )

    def walked():
        return fit.read(fit.extend(fit.extend(fit.start(), 1), 0)).fitted

    with_sums = walked()
    monkeypatch.setattr("fairbound.estimators.scoring._LONG", 100)
    assert fit.start() == ()
    assert walked() == pytest.approx(with_sums, rel=1e-4)
