import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairbound.solvers.frontier import row_confusion
from fairbound.studies.impact.scores import named_scores, normalised_error, raised, scores


@given(st.integers(2, 4), st.integers(2, 4), st.integers(0, 1000))
def test_scores_match_their_definitions_on_rows(groups, labels, seed):
    rng = np.random.default_rng(seed)
    group, label, predicted = (rng.integers(0, size, 600) for size in (groups, labels, labels))
    favorable = seed % labels

    def gap(among, prediction):
        return np.ptp(
            [(predicted == prediction)[among & (group == a)].mean() for a in range(groups)]
        )

    def widest(among):
        return max(gap(among, prediction) for prediction in range(labels))

    confusion = row_confusion(group, label, np.ones(600), np.eye(labels)[predicted], groups)
    assert named_scores(scores(confusion, favorable)) == pytest.approx(
        {
            "dp": widest(label >= 0),
            "eo": sum((label == y).mean() * widest(label == y) for y in range(labels)),
            "eop_0": gap(label != favorable, favorable),
            "eop_1": gap(label == favorable, favorable),
            "accuracy": (label == predicted).mean(),
        }
    )


def test_the_error_of_four_columns_has_the_papers_eighth():
    forecast, observed = np.array([[4.0, 2, 0, 1]]).T, np.array([[0.1, -0.2, 0, 0.1]]).T
    assert normalised_error(forecast, observed) == pytest.approx([(0.5 + 1.5 + 0 + 0.25) / 8])


@given(st.integers(1, 9), st.floats(1e-3, 1e3), st.integers(0, 1000))
def test_the_error_ignores_scale_and_lies_between_0_and_1(columns, scale, seed):
    forecast, observed = np.random.default_rng(seed).normal(size=(2, columns, 1))
    assert normalised_error(scale * observed, observed) == pytest.approx(0)
    assert 0 <= normalised_error(forecast, observed) <= 1


def test_rounding_is_no_change():
    rounding = np.array([[1e-17], [-1e-17]])
    assert normalised_error(np.zeros((2, 1)), rounding) == 0
    assert raised(rounding) == 0
