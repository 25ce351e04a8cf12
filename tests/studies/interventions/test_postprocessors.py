"""Each method written here meets its own constraint, checked from its definition."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.special import rel_entr, softmax

from fairbound.studies.interventions.opportunity import fit_thresholds
from fairbound.studies.interventions.projection import fit_projection
from fairbound.studies.interventions.withholding import fit_withholding

METRICS = ["demographic_parity", "equalized_odds", "equal_opportunity", "accuracy_equality"]
seeds = st.integers(0, 10_000)


def every(groups):
    return np.ones(groups, bool)


def calibrated(seed, rows, groups, labels=2):
    rng = np.random.default_rng(seed)
    group = rng.integers(groups, size=rows).astype(np.int32)
    sharpness = np.linspace(0.8, 1.6, groups)[group, None]
    lean = rng.normal(scale=0.4, size=(groups, labels))[group]
    scores = softmax(lean + sharpness * rng.uniform(-1.7, 1.7, size=(rows, labels)), axis=1)
    label = (rng.random(rows)[:, None] > scores.cumsum(axis=1)).sum(axis=1)
    return scores, group, label


def rates(fairness, chances, scores, rows):
    """The metric's rates on these rows, for an array or a cvxpy variable. Label 1 is favourable."""
    labels = range(scores.shape[1])
    if fairness == "demographic_parity":
        return [chances[:, c] @ rows / rows.sum() for c in labels]
    hits = [chances[:, c] @ (rows * scores[:, c]) for c in labels]
    if fairness == "accuracy_equality":
        return [sum(hits) / rows.sum()]
    recalls = [hits[c] / (rows @ scores[:, c]) for c in labels]
    return recalls if fairness == "equalized_odds" else recalls[1:2]


def rate_pairs(fairness, chances, scores, group):
    overall = rates(fairness, chances, scores, np.ones(len(group)))
    for a in np.unique(group):
        yield from zip(rates(fairness, chances, scores, 1.0 * (group == a)), overall, strict=True)


@given(seeds, st.sampled_from(METRICS), st.integers(2, 4), st.integers(2, 3), st.floats(0, 0.2))
@example(seed=2, fairness="equalized_odds", groups=4, labels=2, ratio=0.01953125)
def test_projection_holds_every_ratio(seed, fairness, groups, labels, ratio):
    scores, group, _ = calibrated(seed, 400, groups, labels)
    found = fit_projection(
        scores, group, every(groups), fairness=fairness, ratio=ratio, favorable=1
    )
    for own, overall in rate_pairs(fairness, found.tilted(scores, group), scores, group):
        assert abs(own / overall - 1) <= ratio + 5e-4


@pytest.mark.parametrize("fairness", METRICS)
def test_projection_is_the_nearest_fair_point(fairness):
    scores, group, _ = calibrated(3, 90, 3, 3)
    chances = cp.Variable(scores.shape, nonneg=True)
    pairs = rate_pairs(fairness, chances, scores, group)
    fair = [cp.abs(own - overall) <= 0.02 * overall for own, overall in pairs]
    distance = cp.sum(cp.rel_entr(chances, scores))
    cp.Problem(cp.Minimize(distance), [cp.sum(chances, axis=1) == 1, *fair]).solve(cp.CLARABEL)
    found = fit_projection(scores, group, every(3), fairness=fairness, ratio=0.02, favorable=1)
    assert rel_entr(chances.value, scores).sum() > 0.05
    np.testing.assert_allclose(found.tilted(scores, group), chances.value, atol=5e-4)


def test_projection_ignores_a_group_without_rows():
    scores, group, _ = calibrated(0, 300, 2)
    asked = {"fairness": "equalized_odds", "ratio": 0.01, "favorable": 1}
    two, three = (
        fit_projection(scores, group, every(n), **asked).tilted(scores, group) for n in (2, 3)
    )
    np.testing.assert_allclose(two, three, atol=1e-5)


@pytest.mark.parametrize("miss_weight", [0.0, 0.5, 1.0])
def test_withholding_equalises_costs_and_keeps_calibration(miss_weight):
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=200_000).astype(np.int32)
    score = rng.beta(np.array([0.5, 1.0, 3.0])[group], np.array([0.6, 1.1, 3.2])[group])
    positive = rng.random(len(score)) < score
    found = fit_withholding(score, positive, group, 3, miss_weight=miss_weight)
    given_out = np.where(rng.random(len(score)) < found.share[group], found.base_rate[group], score)

    def costs(s):
        return [
            miss_weight * (1 - s[(group == a) & positive]).mean()
            + (1 - miss_weight) * s[(group == a) & ~positive].mean()
            for a in range(3)
        ]

    assert np.ptp(costs(score)) > 0.1
    np.testing.assert_allclose(costs(given_out), max(costs(score)), atol=0.004)
    for a in range(3):
        for side in (given_out > 0.5, given_out <= 0.5):
            rows = side & (group == a)
            assert given_out[rows].mean() == pytest.approx(positive[rows].mean(), abs=0.01)
        decided = found.chance(score, group)[group == a].mean()
        assert decided == pytest.approx((given_out[group == a] > 0.5).mean(), abs=0.005)


def implied_recalls(score, group, decided):
    return np.bincount(group, score * decided) / np.bincount(group, score)


@given(seeds, st.integers(2, 5))
def test_thresholds_equalise_implied_recalls(seed, groups):
    scores, group, _ = calibrated(seed, 5000, groups)
    score = scores[:, 1]
    decided = score >= fit_thresholds(score, group, groups)[group]
    assert np.ptp(implied_recalls(score, group, decided)) < 0.005


def test_thresholds_match_a_search_over_the_published_theta():
    scores, group, _ = calibrated(5, 6000, 2)
    score = scores[:, 1]
    tilt = (np.array([-1, 1]) * len(score) / np.bincount(group, score))[group]
    rules = [score * (2 - theta * tilt) >= 1 for theta in np.linspace(-0.3, 0.3, 1201)]
    best = min(rules, key=lambda rule: np.ptp(implied_recalls(score, group, rule)))
    assert np.mean(best != (score >= 0.5)) > 0.02
    assert np.mean(best != (score >= fit_thresholds(score, group, 2)[group])) < 0.002
