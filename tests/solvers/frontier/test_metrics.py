import numpy as np
import pytest

from fairbound.errors import InputError
from fairbound.solvers.frontier import (
    METRICS,
    accuracy,
    bayes_decisions,
    confusion,
    group_rates,
    row_confusion,
    violation,
)

# [group, label, prediction]
COUNTS = np.array([[[30.0, 10], [20, 40]], [[45, 5], [15, 35]]])


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("demographic_parity", 0.5 - 0.4),
        ("equalized_odds", 0.25 - 0.1),
        ("equal_opportunity", 0.7 - 40 / 60),
        ("accuracy_equality", 0.8 - 0.7),
    ],
)
def test_violations_worked_by_hand(metric, expected):
    assert violation(COUNTS, metric, 1) == pytest.approx(expected)


def test_equal_opportunity_follows_the_favourable_label():
    assert violation(COUNTS, "equal_opportunity", 0) == pytest.approx(0.9 - 0.75)


def test_a_list_takes_the_worst_metric():
    assert violation(COUNTS, list(METRICS), 1) == pytest.approx(0.15)


def test_a_stack_is_read_entry_by_entry():
    stack = np.array([COUNTS, COUNTS[[0, 0]]])
    assert accuracy(stack) == pytest.approx([0.75, 0.7])
    assert violation(stack, "equalized_odds", 1) == pytest.approx([0.15, 0])


def test_a_pair_without_rows_has_no_rate():
    counts = COUNTS.copy()
    counts[1, 0] = 0
    assert np.isnan(group_rates(counts, "equalized_odds", 1)[0, 1])
    assert violation(counts, "equalized_odds", 1) == pytest.approx(0.7 - 40 / 60)


def test_an_unjudged_pair_is_ignored():
    judged = np.array([[True, True], [False, True]])
    assert violation(COUNTS, "equalized_odds", 1, judged) == pytest.approx(0.7 - 40 / 60)


def test_rows_and_cells_give_the_same_confusion(table):
    masses = table("dense", 5, 3, 3)
    decisions = np.random.default_rng(0).dirichlet(np.ones(3), 5)
    cell, group, label = np.nonzero(masses)
    by_row = row_confusion(group, label, 7 * masses.ravel(), decisions[cell], 3)
    assert by_row == pytest.approx(confusion(masses, decisions))


def test_ties_and_empty_cells_go_to_the_commoner_label():
    masses = np.array([[[0.1 + 0.2, 0.3]], [[0, 0]], [[0.1, 0.6]], [[0.2, 0.1]]])
    assert bayes_decisions(masses).argmax(axis=1).tolist() == [1, 1, 1, 0]


def test_a_misspelt_metric_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'equalized_odds'"):
        violation(COUNTS, "equalised_odds", 1)
