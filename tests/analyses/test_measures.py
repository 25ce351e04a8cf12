"""Each "Yes" of the paper's Table 3, on tables built to meet its premise."""

import numpy as np
import pytest

import fairbound as fb
from tests.analyses import oracle
from tests.analyses.oracle import EXACT, random_tally, tally

LEVELS = {"x0": 3, "x1": 3, "a": 2, "y": 2}
# Each premise, as the parents of each variable in a Bayesian network. The subset is x0.
DP_INDEPENDENT = {"x0": [], "a": [], "x1": ["x0", "a"], "y": ["x0", "x1", "a"]}
EO_INDEPENDENT = {"y": [], "x0": ["y"], "a": ["y"], "x1": ["x0", "a", "y"]}
PREMISES = {
    "relaxed_dp_independence": DP_INDEPENDENT,
    "relaxed_eo_independence": EO_INDEPENDENT,
    "dp_blocking": {"x1": [], "x0": ["x1"], "a": ["x1"], "y": ["x0", "x1", "a"]},
    "eo_blocking": {"x1": [], "y": ["x1"], "x0": ["x1", "y"], "a": ["x1", "y"]},
    "label_blocking": {"x1": [], "a": ["x1"], "x0": ["x1", "a"], "y": ["x1", "a"]},
    "needs_predictive_columns": {"x0": [], "y": [], "a": ["x0", "y"], "x1": ["x0", "a", "y"]},
    "needs_unequal_base_rates": {"a": [], "y": [], "x0": ["a", "y"], "x1": ["x0", "a", "y"]},
}
TABLE_3 = {
    "relaxed_dp_independence": "dp dp_unique dp_shared dp_signed dp_eo khodadadian",
    "relaxed_eo_independence": "eo eo_unique dp_eo khodadadian",
    "dp_blocking": "dp_unique dp_conditional",
    "eo_blocking": "eo_unique eo_conditional",
    "label_blocking": "accuracy",
    "needs_predictive_columns": "dp_signed khodadadian",
    "needs_unequal_base_rates": "dp_shared khodadadian",
}


def network(parents, seed):
    rng = np.random.default_rng(seed)
    chances = {
        name: rng.dirichlet(np.ones(LEVELS[name]), [LEVELS[parent] for parent in own])
        for name, own in parents.items()
    }

    def mass(**at):
        return np.prod([chances[n][(*(at[p] for p in parents[n]), at[n])] for n in parents])

    return tally(LEVELS, mass)


def values(frame, subset):
    return fb.measure(frame, subset=subset, measures="all", **EXACT).values


@pytest.mark.parametrize("premise", PREMISES)
def test_exactly_the_declared_measures_vanish(premise):
    declared = {name for name, measure in fb.MEASURES.items() if premise in measure.properties}
    assert declared == set(TABLE_3[premise].split())
    draws = [values(network(PREMISES[premise], seed), ["x0"]) for seed in range(12)]
    assert {name for name in fb.MEASURES if max(draw[name] for draw in draws) < 1e-8} == declared


@pytest.mark.parametrize(
    ("name", "premise", "measure"),
    [("dp_independence", EO_INDEPENDENT, "dp"), ("eo_independence", DP_INDEPENDENT, "eo")],
)
def test_strict_independence_sees_any_dependence(name, premise, measure):
    assert [key for key, own in fb.MEASURES.items() if name in own.properties] == [measure]
    assert all(values(network(premise, seed), ["x0"])[measure] > 1e-8 for seed in range(5))


def test_sign_and_monotonicity():
    fell = set()
    for seed in range(8):
        frame = random_tally(seed, groups=2 + seed % 2, sparse=0.4)
        chain = [values(frame, ["x0", "x1", "x2"][:size]) for size in range(4)]
        for name in fb.MEASURES:
            steps = np.diff([own[name] for own in chain])
            assert chain[0][name] == pytest.approx(0, abs=1e-12)
            assert min(own[name] for own in chain) >= 0
            fell |= {name} if steps.min() < -1e-7 else set()
    assert (
        fell == {name for name, measure in fb.MEASURES.items() if measure.signed} == {"dp_signed"}
    )


@pytest.mark.parametrize("groups", [2, 3])
def test_subset_values_match_the_oracle_and_theorem_3_4(groups):
    frame, names = random_tally(9, groups=groups, sparse=0.2), ["x0", "x1", "x2"]
    found = {own: values(frame, own) for own in oracle.subsets(names)}
    for measure in fb.MEASURES:
        expected = oracle.value(frame, measure, ["x0", "x2"])
        assert found["x0", "x2"][measure] == pytest.approx(expected, abs=2e-6), measure
    for plain in ("dp", "eo"):
        first, *others = (
            oracle.shapley(lambda own, m=plain + form: found[own][m], names)
            for form in ("", "_unique", "_conditional")
        )
        assert others == [pytest.approx(first, abs=1e-7)] * 2


def test_a_misspelt_member_gets_a_suggestion():
    with pytest.raises(fb.InputError, match="Did you mean 'x0'"):
        values(random_tally(0), ["x0_"])


def test_the_group_is_no_member():
    with pytest.raises(fb.InputError, match="'a' is the sensitive column"):
        values(random_tally(0), ["a"])
