import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairbound.data import Options, load
from fairbound.data.bins import quantile_edges


def feature(x, **options):
    frame = pd.DataFrame({"x": x, "a": np.arange(len(x)) % 2, "y": np.arange(len(x)) // 2 % 2})
    rows = load(frame, Options("y", "a", **options)).counts()
    return rows.columns[0], np.bincount(rows.columns[0].codes, rows.weight).tolist()


@pytest.mark.parametrize(("binning", "oracle"), [("quantile", pd.qcut), ("width", pd.cut)])
def test_bins_are_those_of_pandas(binning, oracle):
    x = np.random.default_rng(0).normal(size=700)
    column, sizes = feature(x, bins=7, binning=binning)
    assert sizes == oracle(x, 7).value_counts().tolist()
    assert column.binned


def test_a_mostly_zero_column_keeps_its_other_bins():
    _, sizes = feature(np.append(np.zeros(910), np.arange(1, 91) * 1.5))
    assert sizes == [910] + [10] * 9


@pytest.mark.parametrize("options", [{"bins": 12}, {"binning": "none"}, {"categorical": ["x"]}])
def test_values_can_stay_apart(options):
    column, sizes = feature(np.arange(120) % 12, **options)
    assert sizes == [10] * 12
    assert not column.binned


def test_a_value_on_a_cut_point_falls_below_it():
    column, sizes = feature([20, 25, 25, 26, 70, None], cuts={"x": [60, 25]})
    assert column.levels == ("≤ 25", "(25, 60]", "> 60", "(missing)")
    assert (sizes, column.missing) == ([3, 1, 1, 1], 3)


@given(mass=st.lists(st.integers(1, 1000), min_size=6), scale=st.floats(1e-6, 1e6))
def test_edges_do_not_depend_on_the_scale_of_the_weights(mass, scale):
    numbers, mass = np.arange(len(mass)) / 7, np.array(mass, float)
    edges = quantile_edges(numbers, mass, 5)
    assert 1 < len(edges) < 5
    np.testing.assert_equal(edges, quantile_edges(numbers, mass * scale, 5))


@pytest.mark.parametrize("options", [{"cuts": {"x": [0.1, 0.3, 0.7, 1e300]}}, {"bins": 4}])
def test_single_floats_fall_where_their_decimals_do(options):
    x = np.round(np.random.default_rng(0).random(500), 1)
    (single, sizes), (double, expected) = (feature(x.astype(t), **options) for t in "fd")
    assert (single.levels, sizes) == (double.levels, expected)


def test_single_floats_get_the_equal_widths_of_their_decimals():
    x = np.arange(100) % 10 / 10
    (single, sizes), (double, expected) = (
        feature(x.astype(t), binning="width", bins=3) for t in "fd"
    )
    assert (single.levels, sizes) == (double.levels, expected)
