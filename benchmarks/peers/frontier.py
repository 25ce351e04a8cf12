"""The frontier as one whole linear program, solved by SciPy's HiGHS.

It shares no code with fairbound, so the tests use it as their oracle.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog


def compared_rates(masses, metric, favorable):
    """Yield, for each rate, every group's coefficients on the chances [cell, prediction]."""
    cells, groups, labels = masses.shape
    predictions = [favorable] if labels == 2 else range(labels)

    def predicted(prediction, rows):
        coefficients = np.zeros((cells, labels))
        coefficients[:, prediction] = rows / rows.sum()
        return coefficients

    by_group = [masses[:, group] for group in range(groups) if masses[:, group].any()]
    if metric == "accuracy_equality":
        yield [table / table.sum() for table in by_group]
    elif metric == "demographic_parity":
        for k in predictions:
            yield [predicted(k, table.sum(axis=1)) for table in by_group]
    else:
        every = [(y, k) for y in range(labels) for k in predictions]
        for y, k in {"equalized_odds": every, "equal_opportunity": [(favorable,) * 2]}[metric]:
            yield [predicted(k, table[:, y]) for table in by_group if table[:, y].any()]


def whole_lp(masses, levels, *, favorable=1, **highs_options):
    """The best accuracy with each metric held to its level in `levels`; None if time runs out.

    The variables are each cell's chances, then the bottom of each rate's window. They are scaled
    so that a typical cell's coefficients are near 1, since HiGHS's tolerances are absolute.
    """
    cells, _, labels = masses.shape
    masses = masses / masses.sum()
    rows, windows, widths = [], [], []
    compared = [(r, levels[m]) for m in levels for r in _sparse_rates(masses, m, favorable)]
    for window, (rate, level) in enumerate(compared):
        rows += rate
        windows += [window] * len(rate)
        widths += [level] * len(rate)
    if not rows:
        return masses.sum(axis=1).max(axis=1).sum()
    bottoms = sparse.eye_array(len(compared), format="csr")[windows]
    heights = sparse.hstack([sparse.vstack(rows) * cells, -bottoms])
    one_each = sparse.kron(sparse.eye_array(cells), np.ones((1, labels)))
    solution = linprog(
        np.concatenate([-cells * masses.sum(axis=1).ravel(), np.zeros(len(compared))]),
        A_ub=sparse.vstack([heights, -heights]),
        b_ub=np.concatenate([cells * np.array(widths), np.zeros(len(widths))]),
        A_eq=sparse.hstack([one_each, sparse.csr_array((cells, len(compared)))]),
        b_eq=np.ones(cells),
        method="highs",
        options=highs_options,
    )
    return -solution.fun / cells if solution.success else None


def _sparse_rates(masses, metric, favorable):
    for rate in compared_rates(masses, metric, favorable):
        yield [sparse.csr_array(coefficients.reshape(1, -1)) for coefficients in rate]
