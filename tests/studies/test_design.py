import numpy as np

from fairbound.data.rows import Column, Rows
from fairbound.studies.design import MOST_LEVELS, design_matrix


def rows_of(columns, players):
    size = len(columns[0].codes)
    halves, ones = (np.arange(size) % 2).astype(np.int32), np.ones(size)
    return Rows(columns, players, halves, halves, ("a", "b"), ("0", "1"), 1, ones, ones, ones)


def test_players_own_their_columns_and_gaps_are_marked():
    codes = np.array([0, 1, 2, 2], dtype=np.int32)
    number = Column("n", codes, ("1", "3", "missing"), 2, np.array([1, 3, np.nan, np.nan]))
    text = Column("t", codes, ("x", "y", "z"))
    design = design_matrix(rows_of((number, text), {"t": (1,), "n": (0,)}), with_group=True)
    value, gap = design.matrix[:, design.players["n"]].T
    np.testing.assert_allclose(value, [-(2**0.5), 2**0.5, 0, 0])
    assert gap.tolist() == [0, 0, 1, 1]
    one_hot = design.matrix[:, design.players["t"]]
    np.testing.assert_array_equal(one_hot @ one_hot.T, codes[:, None] == codes)
    assert design.matrix[:, 5:].ravel().tolist() == [0, 1, 0, 1]


def test_rare_levels_share_an_indicator():
    codes = np.append(np.arange(500), [499] * 5).astype(np.int32)
    column = Column("code", codes, tuple(map(str, range(500))))
    matrix = design_matrix(rows_of((column,), {"code": (0,)})).matrix
    assert matrix.shape[1] == MOST_LEVELS
    assert (matrix.sum(axis=1) == 1).all()
    np.testing.assert_array_equal(matrix[:, 0], codes == 499)
