import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

import fairbound as fb
from fairbound.studies.impact.network import Network
from fairbound.studies.impact.network_training import BLOCK, objective


@given(st.integers(1, 5), st.integers(1, 4), st.integers(2, 4), st.integers(0, 1000))
def test_the_slope_is_the_derivative_of_the_loss(width, hidden, labels, seed):
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(2, width + 1, BLOCK))
    masses = rng.random((2, labels, BLOCK)) / BLOCK
    weights = rng.normal(size=hidden * (width + 1) + (labels - 1) * (hidden + 1))
    slope = np.zeros(len(weights))
    numerical = approx_fprime(weights, objective, 1e-8, inputs, masses, hidden, 0.1, slope)
    objective(weights, inputs, masses, hidden, 0.1, slope)
    np.testing.assert_allclose(slope, numerical, atol=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("grid", [5, 700, 2005])
def test_it_fits_as_well_as_scikit_learn_and_predicts_alike(grid):
    table = fb.simulate(rows=5000, grid=grid).data
    x, y = table.iloc[:, :4].to_numpy() - 2.5, table["label"]
    ours = Network(random_state=0).fit(x, y)
    theirs = MLPClassifier((3,), solver="lbfgs", random_state=0).fit(x, y)
    assert log_loss(y, ours.predict_proba(x)) < log_loss(y, theirs.predict_proba(x)) + 0.003
    assert (ours.predict(x) == theirs.predict(x)).mean() > 0.97


def test_weights_equal_repeated_rows_in_any_order():
    rng = np.random.default_rng(0)
    x, y, times = rng.normal(size=(40, 2)), rng.integers(0, 2, 40), rng.integers(1, 5, 40)
    repeated = rng.permutation(np.repeat(np.arange(40), times))
    weighted = Network(max_iter=15, random_state=0).fit(x, y, times)
    plain = Network(max_iter=15, random_state=0).fit(x[repeated], y[repeated])
    np.testing.assert_allclose(weighted.predict_proba(x), plain.predict_proba(x), atol=1e-6)


def test_it_learns_the_chances_of_three_labels():
    chances = np.array([[0.7, 0.2, 0.1], [0.1, 0.1, 0.8], [0.3, 0.6, 0.1]])
    x, y = np.repeat(np.eye(3), 3, axis=0), ["a", "b", "c"] * 3
    network = Network(hidden=8, random_state=0).fit(x, y, 1000 * chances.ravel())
    np.testing.assert_allclose(network.predict_proba(np.eye(3)), chances, atol=0.005)
    assert network.predict(np.eye(3)).tolist() == ["a", "c", "b"]
