import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import fairbound as fb
from fairbound.studies.impact.causal_graph import PAPER_GRID, Parameters, draw_graph


def test_the_grid_has_three_graphs_for_each_of_720_settings():
    assert Counter(Counter(PAPER_GRID).values()) == {3: 720}


def test_regression_recovers_the_returned_weights():
    world = fb.simulate(rows=60_000, features=5, density=0.7, bins=0, seed=3)
    for at in range(1, 6):
        parents = ["group", *(f"x{k}" for k in range(1, at))]
        inputs = world.data[parents].assign(constant=1.0)
        weights, residual, *_ = np.linalg.lstsq(inputs, world.data[f"x{at}"])
        true = [world.graph.edges.get((parent, f"x{at}"), 0) for parent in parents]
        assert weights == pytest.approx([*true, 0], abs=0.05)
        assert residual / 60_000 == pytest.approx(1, abs=0.03)


def test_rows_match_the_equations_evaluated_node_by_node():
    shape = {"confounders": 2, "direct_link": True, "group_share": 0.1, "threshold": 0.45}
    world = fb.simulate(rows=100_000, bins=0, seed=5, **shape)
    rng, size = np.random.default_rng(0), 100_000
    values = {
        "group": rng.random(size) < 0.1,
        "z1": rng.gamma(2, 1, size),
        "z2": rng.uniform(0, 2, size),
    }
    for node in ("x1", "x2", "x3", "x4", "label"):
        causes = (w * values[a] for (a, b), w in world.graph.edges.items() if b == node)
        values[node] = sum(causes) + rng.standard_normal(size)
    values["label"] = stats.zscore(values["label"]) > 0.45
    expected = pd.DataFrame(values)[world.data.columns].astype(float)
    assert (abs(world.data.mean() - expected.mean()) < 0.02 * expected.std()).all()
    np.testing.assert_allclose(world.data.std(), expected.std(), rtol=0.03)
    np.testing.assert_allclose(world.data.corr(), expected.corr(), atol=0.02)


def test_edges_appear_at_the_stated_rates():
    rng = np.random.default_rng(0)
    parameters = Parameters(density=0.2, label_density=0.9, confounders=2)
    weights = np.array([draw_graph(parameters, rng).weights for _ in range(1500)])
    expected = np.zeros((8, 8))
    expected[:, 3:7], expected[1:3, 7], expected[3:7, 7] = 0.2, 0.5, 0.9
    np.testing.assert_allclose((weights > 0).mean(axis=0), np.triu(expected, 1), atol=0.045)
    assert stats.kstest(weights[weights > 0], stats.uniform(1, 1).cdf).pvalue > 0.001


@given(st.integers(1, 12), st.integers(0, 4), st.integers(2, 9), st.integers(0, 2**40))
def test_bins_are_of_equal_width(features, confounders, bins, seed):
    options = {"rows": 200, "features": features, "confounders": confounders, "seed": seed}
    raw, binned = fb.simulate(bins=0, **options).data, fb.simulate(bins=bins, **options).data
    for column in raw.columns[:-2]:
        assert binned[column].tolist() == pd.cut(raw[column], bins, labels=False).tolist()


def test_a_draw_changes_the_rows_and_a_seed_the_graph():
    first, again = fb.simulate(rows=50, grid=900), fb.simulate(rows=50, grid=900)
    drawn, seeded = fb.simulate(rows=50, grid=900, draw=1), fb.simulate(rows=50, grid=900, seed=1)
    assert first.data.equals(again.data)
    assert not first.data.equals(drawn.data)
    assert first.graph.edges == drawn.graph.edges != seeded.graph.edges
    assert first.graph.parameters == PAPER_GRID[900]


def test_a_graph_is_connected_by_features_and_not_by_the_direct_link():
    def connected(**shape):
        return fb.simulate(rows=1, direct_link=True, confounders=2, **shape).graph.connected

    assert connected(density=1, label_density=1)
    assert not connected(density=0, label_density=1)
    assert not connected(density=1, label_density=0)


def test_standardized_features_have_unit_variance_in_a_wide_graph():
    world = fb.simulate(rows=5000, features=60, confounders=3, standardize=True, bins=0)
    np.testing.assert_allclose(world.data.iloc[:, :60].std(), 1, atol=0.06)


def test_numpy_arguments_give_plain_json():
    world = fb.simulate(rows=np.int64(1), features=np.int64(2), seed=np.int64(4))
    assert json.loads(json.dumps(world.to_dict()))["graph"]["parameters"]["features"] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": 0}, "rows must be"),
        ({"rows": 10**12}, "rows must be"),
        ({"features": 2.5}, "features must be"),
        ({"density": 1.5}, "density must be"),
        ({"group_share": 1}, "group_share must be"),
        ({"threshold": float("nan")}, "threshold must be"),
        ({"direct_link": "no"}, "direct_link must be"),
        ({"seed": -1}, "seed must be"),
        ({"grid": 2160}, "grid must be"),
        ({"grid": 3, "features": 5}, "grid settles"),
        ({"densty": 0.5}, "Did you mean 'density'"),
        ({"features": 500, "density": 1, "rows": 5}, "standardize"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(fb.InputError, match=message):
        fb.simulate(**options)
