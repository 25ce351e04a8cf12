"""The BROJA decomposition as one sparse, vectorised cvxpy model, solved by Clarabel."""

import cvxpy as cp
import numpy as np
from scipy import sparse
from scipy.special import rel_entr


def information(table):
    """The mutual information of a two-way table of probabilities, in bits."""
    return rel_entr(table, np.outer(table.sum(axis=1), table.sum(axis=0))).sum() / np.log(2)


def _adder(keys):
    """The sparse matrix that adds up entries with equal keys; those keys; each entry's row."""
    distinct, row = np.unique(keys, return_inverse=True)
    return sparse.csr_array((np.ones(len(keys)), (row, np.arange(len(keys))))), distinct, row


def shared_by_cvxpy(joint, **settings):
    """SI in bits for `joint[target, a, b]`. `settings` go to Clarabel."""
    joint = np.asarray(joint, float) / np.sum(joint)
    ta, tb = joint.sum(axis=2), joint.sum(axis=1)
    t, a, b = np.nonzero((ta > 0)[:, :, None] & (tb > 0)[:, None, :])
    over_b, ta_keys, _ = _adder(t * ta.shape[1] + a)
    over_a, tb_keys, _ = _adder(t * tb.shape[1] + b)
    over_t, pairs, pair = _adder(a * tb.shape[1] + b)

    # Without r as a variable, a wide target would make the model dense.
    q, r = cp.Variable(len(t)), cp.Variable(len(pairs))
    constraints = [
        over_b @ q == ta.ravel()[ta_keys],
        over_a @ q == tb.ravel()[tb_keys],
        over_t @ q == r,
    ]
    cp.Problem(cp.Minimize(cp.sum(cp.rel_entr(q, r[pair]))), constraints).solve(
        solver=cp.CLARABEL, **settings
    )
    # The problem's own value can be infinite at an optimum on the boundary.
    best = np.zeros(joint.shape)
    best[t, a, b] = np.maximum(q.value, 0)
    return information(ta) + information(tb) - information(best.reshape(len(best), -1))
