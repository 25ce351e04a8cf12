import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairbound.data.ranks import rank, rank_rows


@pytest.mark.parametrize("reach", [5, 2**30, 2**62])
@given(data=st.data())
def test_rank_is_numpy_unique(reach, data):
    values = np.array(data.draw(st.lists(st.integers(-reach, reach), min_size=1)))
    np.testing.assert_equal(rank(values), np.unique(values, return_inverse=True))


def test_narrow_integers_do_not_overflow():
    assert rank(np.array([127, -128], np.int8))[1].tolist() == [1, 0]


@given(columns=st.integers(1, 70), seed=st.integers(0, 99))
def test_rows_are_numbered_in_dictionary_order(columns, seed):
    random = np.random.default_rng(seed)
    table = random.integers(0, 9, (20, columns), np.int32)[random.integers(0, 20, 50)]
    index, rows = rank_rows([(column, 9) for column in table.T], 50)
    np.testing.assert_equal(table[rows], np.unique(table, axis=0))
    np.testing.assert_equal(table[rows][index], table)
