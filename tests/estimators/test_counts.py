import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairbound.data import Options, load
from fairbound.estimators.choice import choose_estimator
from fairbound.estimators.counts import Counts


def table(rows, levels, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {f"x{i}": rng.integers(0, n, rows).astype(str) for i, n in enumerate(levels)}
    )
    return ("k" + frame).assign(a=np.arange(rows) % 2, y=rng.integers(0, 2, rows))


def choose(frame, **options):
    settings = Options("y", "a", **options)
    return choose_estimator(load(frame, settings), settings)


@given(st.lists(st.integers(2, 40), min_size=1, max_size=4), st.integers(0, 100))
def test_cells_are_those_of_a_group_by(levels, seed):
    frame = table(200, levels, seed)
    rows = load(frame, Options("y", "a", binning="none")).counts()
    masses = Counts(rows).best_estimate().fitted.reshape(-1, 4)
    expected = pd.crosstab([frame[f"x{i}"] for i in range(len(levels))], [frame.a, frame.y])
    assert sorted((masses * 200).round().tolist()) == sorted(expected.to_numpy().tolist())


def test_auto_counts_only_dense_tables_without_bins():
    dense = table(20_000, [3, 4])
    assert choose(dense)[0].name == "counts"
    estimator, reason, _ = choose(table(600, [9, 9, 9]))
    assert (estimator.name, "too sparse" in reason) == ("crossfit", True)
    estimator, reason, _ = choose(dense[:600].assign(x0=np.linspace(0, 1, 600) ** 2))
    assert (estimator.name, "'x0' into bins" in reason) == ("crossfit", True)


def test_auto_counts_a_tally():
    tally = table(20_000, [3, 4]).value_counts().reset_index()
    assert choose(tally, weight="count")[0].name == "counts"


@pytest.mark.parametrize(("rows", "warnings"), [(300, 1), (50_000, 0)])
def test_explicit_counts_warn_when_sparse(rows, warnings):
    assert len(choose(table(rows, [6, 6]), estimator="counts")[2]) == warnings


def test_couples_in_a_survey_are_no_tally():
    homes = table(300, [40, 40, 40]).assign(w=np.random.default_rng(0).uniform(50, 200, 300))
    couples = pd.concat([homes.assign(a=0), homes.assign(a=1)])
    assert choose(couples, weight="w")[0].name == "crossfit"
