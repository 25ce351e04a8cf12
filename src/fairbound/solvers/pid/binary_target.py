"""The closed form for a binary target.

The minimiser is the least experiment that dominates both sources in Blackwell's order. Its ROC
curve is the upper convex hull of theirs.
"""

import math
from typing import cast

import numpy as np

from fairbound.arrays import Floats, Indices
from fairbound.compiled import inlined_kernel, kernel
from fairbound.solvers.pid.certificate import Solution, under_chord

# Stands in for a posterior of zero, to keep the multipliers finite.
_LEAST_POSTERIOR = 1e-30
# Numba would compile a second `under_chord` for a literal 0.
_ORIGIN = cast("int", np.int64(0))


@inlined_kernel
def solve_binary_target(tu: Floats, tv: Floats) -> Solution:
    """Minimise f for marginals [2, u] and [2, v]."""
    return _solve(tu, tv, _roc_order(tu), _roc_order(tv))


@kernel
def _roc_order(marginal: Floats) -> Indices:
    """The levels by falling odds of target 1, which is the order of a ROC curve.

    Numba's own sort takes seconds to compile and runs slower. This one takes a byte at a time,
    since positive floats sort as their bits do.
    """
    levels = marginal.shape[1]
    odds, order, spare = np.empty(levels), np.empty(levels, np.int64), np.empty(levels, np.int64)
    for level in range(levels):
        odds[level], order[level] = marginal[0, level] / (marginal[1, level] + 1e-200), level
    bits, next_place = odds.view(np.int64), np.zeros((8, 257), np.uint32)
    for level in range(levels):
        for byte in range(8):
            next_place[byte, (bits[level] >> 8 * byte & 255) + 1] += 1
    for byte in range(8):
        for digit in range(256):
            next_place[byte, digit + 1] += next_place[byte, digit]
        for at in range(levels):
            digit = bits[np.uint64(order[at])] >> 8 * byte & 255
            spare[next_place[byte, digit]] = order[at]
            next_place[byte, digit] += 1
        order, spare = spare, order
    return order


@inlined_kernel
def _hull(tu: Floats, tv: Floats, u_order: Indices, v_order: Indices) -> tuple[Floats, Indices]:
    """The hull's points [vertex, t], from the origin, and where each lies.

    That is k for the point after k levels of the first source, and −k for the second.
    """
    firsts, seconds = len(u_order), len(v_order)
    points = np.empty((firsts + seconds + 1, 2))
    lies = np.empty(firsts + seconds + 1, np.int64)
    points[0, 0] = points[0, 1] = ux = uy = vx = vy = 0.0
    taken_u = taken_v = 0
    top = _ORIGIN
    while taken_u < firsts or taken_v < seconds:
        next_ux = ux + tu[0, u_order[taken_u]] if taken_u < firsts else np.inf
        next_vx = vx + tv[0, v_order[taken_v]] if taken_v < seconds else np.inf
        if next_ux <= next_vx:
            ux, uy = next_ux, uy + tu[1, u_order[taken_u]]
            taken_u += 1
            x, y, lie = ux, uy, taken_u
        else:
            vx, vy = next_vx, vy + tv[1, v_order[taken_v]]
            taken_v += 1
            x, y, lie = vx, vy, -taken_v
        if y <= points[top, 1]:
            if x <= points[top, 0]:
                continue
            y = points[top, 1]
        while top > 0 and under_chord(points, top, x, y):
            top -= 1
        top += 1
        points[top, 0], points[top, 1], lies[top] = x, y, lie
    return points[: top + 1], lies


@kernel
def _solve(tu: Floats, tv: Floats, u_order: Indices, v_order: Indices) -> Solution:
    """Read f and the multipliers off the hull.

    Along a segment, λ + μ is the log of its posterior. At a vertex, the source on whose curve it
    lies takes up the change.
    """
    points, lies = _hull(tu, tv, u_order, v_order)
    lam, mu = np.empty(tu.shape), np.empty(tv.shape)
    value = 0.0
    for t in range(2):
        done_u = done_v = 0
        lam_now = mu_now = 0.0
        for vertex in range(1, len(points)):
            mass = points[vertex, t] - points[vertex - 1, t]
            other = points[vertex, 1 - t] - points[vertex - 1, 1 - t]
            log_posterior = math.log(max(mass / (mass + other), _LEAST_POSTERIOR))
            value += mass * log_posterior
            if vertex == 1 or lies[vertex - 1] > 0:
                lam_now = log_posterior - mu_now
            else:
                mu_now = log_posterior - lam_now
            last = vertex == len(points) - 1
            while done_u < (len(u_order) if last else lies[vertex]):
                lam[t, u_order[done_u]] = lam_now
                done_u += 1
            while done_v < (len(v_order) if last else -lies[vertex]):
                mu[t, v_order[done_v]] = mu_now
                done_v += 1
    return value, lam, mu
