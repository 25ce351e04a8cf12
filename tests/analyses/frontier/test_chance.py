from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fairbound as fb
from fairbound.analyses.fit import fit_table
from fairbound.analyses.frontier import check_request
from fairbound.analyses.frontier.curve import Curve
from fairbound.data import Options


def table(base_rates, shift=0.0, rows=1500):
    """`x` follows the label, and follows the group only by `shift`."""
    rng = np.random.default_rng(0)
    group = rng.integers(len(base_rates), size=rows)
    label = (rng.random(rows) < np.array(base_rates)[group]).astype(int)
    x = 2.4 * label + shift * group + rng.normal(size=rows)
    return pd.DataFrame({"y": label, "a": group, "x": x})


def strictest(data, fairness):
    curve = fb.frontier(data, label="y", sensitive="a", fairness=fairness, alphas=[0])
    return curve, curve.points[0]


@pytest.mark.parametrize("fairness", ["demographic_parity", "equalized_odds"])
def test_fairness_is_free_where_groups_are_drawn_at_random(fairness):
    curve, point = strictest(table([0.5] * 6), fairness)
    assert point.accuracy == curve.unconstrained.value == pytest.approx(0.885, abs=0.025)
    assert point.cost.value == 0
    # So small a table cannot rule out a faint difference, which would be dear to close.
    assert point.cost.high > 0.05


def test_unequal_base_rates_alone_cost_parity_everything_and_equalized_odds_nothing():
    data = table([0.4, 0.55])
    curve, point = strictest(data, "demographic_parity")
    assert point.accuracy == pytest.approx(curve.floor, abs=0.005)
    assert strictest(data, "equalized_odds")[1].cost.value == 0


def test_a_real_difference_keeps_its_cost():
    assert strictest(table([0.5, 0.5], shift=1.0), "equalized_odds")[1].cost.low > 0.05


def test_base_rates_that_differ_by_chance_do_not_make_parity_dear():
    data = table([0.5] * 6, rows=3000)
    data["proxy"] = np.random.default_rng(1).normal(data.a / 2)
    curve, point = strictest(data, "demographic_parity")
    assert point.accuracy == pytest.approx(curve.unconstrained.value, abs=0.02)


def test_low_gives_up_what_a_rule_gained_by_passing_its_limit():
    fit = fit_table(table([0.5, 0.5], shift=1.0, rows=3000), Options("y", "a"))
    estimate = fit.estimator.best_estimate()
    # A posterior that sees half of the groups' difference closes only part of their gap.
    alike = estimate.fitted.mean(axis=1, keepdims=True)
    timid = replace(estimate, fitted=(estimate.fitted + alike) / 2)
    curve = Curve(timid, check_request(), spare_tiny=True)
    assert curve.at(0.0).overstated > 0.004
    assert curve.unconstrained.overstated == pytest.approx(0, abs=1e-12)
