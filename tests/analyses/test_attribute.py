import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fairbound as fb
from tests.analyses import oracle
from tests.analyses.oracle import EXACT, ROLES, random_tally, tally, values

NAMES = ["x0", "x1", "x2"]
seeds = st.integers(0, 10_000)


@pytest.mark.parametrize(("groups", "labels", "sparse"), [(2, 2, 0), (2, 2, 0.6), (4, 3, 0.5)])
def test_every_measure_matches_its_definition(groups, labels, sparse):
    """The oracle uses each measure's own formula, so this also proves Theorem 3.4."""
    frame = random_tally(groups, groups=groups, labels=labels, sparse=sparse)
    result = fb.attribute(frame, measures="all", **EXACT)
    assert len(result.impacts) == 11
    for measure in fb.MEASURES:
        expected = oracle.shapley(lambda own, m=measure: oracle.value(frame, m, own), NAMES)
        assert values(result, measure) == pytest.approx(expected, abs=2e-6), measure
    for name, measure in (("R_A", "dp_shared"), ("R_X", "dp_signed")):
        shares = [
            1 - oracle.value(frame, measure, own) / oracle.value(frame, "dp", own)
            for own in oracle.subsets(NAMES)[1:]
        ]
        assert result.ratios[name] == pytest.approx(np.mean(shares), abs=1e-3)


def test_cells_with_equal_margins_stay_apart():
    frame = tally(dict.fromkeys(["x0", "a", "y"], 2), lambda x0, a, y: int(x0 == a ^ y))
    totals = fb.attribute(frame, **EXACT).totals
    assert [totals[name]["value"] for name in ("dp", "eo", "accuracy")] == pytest.approx([0, 1, 1])


@pytest.mark.parametrize("table", ["adult", "compas"])
def test_authors_shapley_values(shared, table):
    published = json.loads((shared / f"reference/attribution_{table}.json").read_text())
    expected = published.pop("impacts")
    path = shared / f"reference/attribution_{table}.csv.gz"
    result = fb.attribute(
        path, **published, measures=list(expected), estimator="counts", binning="none"
    )
    for measure, impacts in expected.items():
        assert values(result, measure) == pytest.approx(impacts, abs=2e-6)


@given(seeds)
def test_efficiency_symmetry_and_dummies(seed):
    frame = random_tally(seed, sparse=0.3).assign(copy=lambda f: f.x0, constant=7)
    frame = pd.concat([frame.assign(coin=side, w=frame.w * (1 + side)) for side in (0, 1)])
    result = fb.attribute(frame, measures="all", **EXACT)
    whole = fb.measure(frame, subset=list(result.impacts["dp"]), measures="all", **EXACT).values
    for measure in fb.MEASURES:
        impacts = values(result, measure)
        assert sum(impacts.values()) == pytest.approx(whole[measure], abs=1e-7)
        assert impacts["copy"] == pytest.approx(impacts["x0"], abs=1e-7)
        assert [impacts["constant"], impacts["coin"]] == pytest.approx([0, 0], abs=1e-7)
        assert all(i["low"] <= i["value"] <= i["high"] for i in result.impacts[measure].values())


@given(seeds)
def test_row_order_and_level_names_do_not_matter(seed):
    frame = random_tally(seed, groups=3, sparse=0.3)
    renamed = frame.sample(frac=1, random_state=seed)
    renamed = renamed.assign(**{name: renamed[name].map("zyx".__getitem__) for name in ("x0", "a")})
    first, second = (fb.attribute(f, measures="all", **EXACT) for f in (frame, renamed))
    for measure in fb.MEASURES:
        assert values(first, measure) == pytest.approx(values(second, measure), abs=1e-7)


@pytest.mark.parametrize("measure", ["dp", "dp_signed", "eo"])
@pytest.mark.parametrize("count", [3, 6])
def test_redundancy_formulas_of_section_9(measure, count):
    frame = random_tally(5, features=2)
    one, two, both = (oracle.value(frame, measure, own) for own in (["x0"], ["x1"], ["x0", "x1"]))
    copies = frame.assign(**{f"x{i}": frame.x1 for i in range(2, count)})
    impacts = values(fb.attribute(copies, measures=measure, **EXACT), measure)
    assert impacts["x0"] == pytest.approx(
        one / count + (both - two) * (count - 1) / count, abs=1e-6
    )
    assert impacts["x1"] == pytest.approx(
        two / count + (both - one) / count / (count - 1), abs=1e-6
    )


def test_example_3_3():
    """x0 depends on the group only through the label; x1 is independent of the group."""

    def chance(event, rate):
        return rate if event else 1 - rate

    frame = tally(
        dict.fromkeys(["x0", "x1", "a", "y"], 2),
        lambda x0, x1, a, y: chance(y, 0.1 + 0.4 * a + 0.4 * x1) * chance(x0 == y, 0.8),
    )
    result = fb.attribute(frame, measures="all", **EXACT)
    assert values(result, "dp")["x0"] > values(result, "dp")["x1"] + 0.01
    assert values(result, "eo")["x1"] > values(result, "eo")["x0"] + 0.01
    for measure in ("dp_eo", "khodadadian"):
        first, second = values(result, measure).values()
        assert first == pytest.approx(second, abs=1e-10)
        assert first > 1e-6


def test_counted_intervals_cover_the_truth_and_are_not_idle():
    frame = random_tally(8)
    frame["w"] *= np.where(frame.x0 == frame.a, 4, 1) * np.where(frame.x1 == frame.y, 3, 1)
    truth = fb.attribute(frame, measures="all", **EXACT)
    rng, covered, widths, errors = np.random.default_rng(0), [], [], []
    for _ in range(40):
        drawn = frame.assign(w=rng.multinomial(4000, frame.w / frame.w.sum()))
        result = fb.attribute(drawn, measures="all", weight_kind="frequency", **EXACT)
        for measure, columns in result.impacts.items():
            true = values(truth, measure)
            covered += [i["low"] <= true[name] <= i["high"] for name, i in columns.items()]
        impact = result.impacts["dp"]["x0"]
        widths.append(impact["high"] - impact["low"])
        errors.append(impact["value"] - values(truth, "dp")["x0"])
    assert np.mean(covered) >= 0.92
    assert np.mean(widths) < 1.6 * 2 * 1.96 * np.std(errors)


def test_shuffled_groups_give_no_findings():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({name: rng.integers(0, 4, 3000) for name in NAMES})
    frame["y"] = (frame.x0 + rng.normal(size=3000) > 2).astype(int)
    alarms = [
        fb.attribute(frame.assign(a=rng.integers(0, 2, 3000)), estimator="counts", **ROLES).findings
        for _ in range(20)
    ]
    assert sum(map(bool, alarms)) <= 1
    proxied = frame.assign(a=(frame.x1 + rng.normal(0, 3, 3000) > 2).astype(int))
    assert fb.attribute(proxied, estimator="counts", **ROLES).findings == ["x1"]


def test_the_scale_of_survey_weights_does_not_fake_precision():
    frame = random_tally(2)
    small, large = (fb.attribute(frame.assign(w=frame.w * k), **EXACT) for k in (1, 1e4))
    counted = fb.attribute(frame.assign(w=frame.w * 1e4), weight_kind="frequency", **EXACT)
    plain, scaled, repeated = (r.impacts["dp"]["x0"] for r in (small, large, counted))
    assert scaled == pytest.approx(plain)
    assert repeated["value"] == pytest.approx(plain["value"])
    assert repeated["high"] - repeated["low"] < (plain["high"] - plain["low"]) / 10


def test_sampled_impacts_meet_their_measured_error(monkeypatch):
    rng = np.random.default_rng(3)
    a, y = rng.integers(0, 2, (2, 3000))
    frame = pd.DataFrame(
        {f"x{i}": rng.random(3000) < 0.1 + 0.08 * i * a + 0.2 * y for i in range(8)}
    )
    options = {"estimator": "counts", "precision": 0.02, **ROLES}
    exact = fb.attribute(frame.assign(a=a, y=y), **options)
    monkeypatch.setattr("fairbound.analyses.impacts._EXACT_WORK", {"counts": 0})
    sampled = fb.attribute(frame.assign(a=a, y=y), **options)
    assert (exact.shapley["method"], sampled.shapley["method"]) == ("exact", "sampled")
    for measure in exact.impacts:
        true, found = (np.array([*values(r, measure).values()]) for r in (exact, sampled))
        assert 0 < abs(found - true).sum() / abs(true).sum() < 2 * sampled.shapley["error"] < 0.1
    assert sampled.ratios["R_X"] == pytest.approx(exact.ratios["R_X"], abs=0.03)


def test_a_leak_and_a_restated_group_are_flagged():
    frame = random_tally(4).assign(outcome=lambda f: f.y, twin=lambda f: 1 - f.a)
    found = fb.attribute(frame.assign(w=frame.w * 1e3), weight_kind="frequency", **EXACT).to_dict()
    kinds = {flag["column"]: flag["kind"] for flag in found["flags"]}
    assert kinds == {"outcome": "determines_label", "twin": "restates_group"}
    assert any("'outcome' all but determines the label" in text for text in found["warnings"])


@pytest.mark.parametrize(("measures", "message"), [(["dp_sined"], "'dp_signed'"), ([], "empty")])
def test_bad_measures_are_named(measures, message):
    with pytest.raises(fb.InputError, match=message):
        fb.attribute(random_tally(0), measures=measures, **EXACT)


def test_noise_in_a_sparse_counted_table_is_no_finding_and_a_constant_is_zero():
    rng = np.random.default_rng(6)
    frame = pd.DataFrame({name: rng.integers(0, 9, 800) for name in NAMES})
    frame = frame.assign(flat=1, **{name: frame.x0 + rng.normal(0, 2, 800) > 4 for name in "ay"})
    result = fb.attribute(frame, estimator="counts", **ROLES)
    assert result.findings == ["x0"]
    assert result.impacts["dp"]["flat"] == {"value": 0, "low": 0, "high": 0, "finding": False}
