"""The dual bound that certifies every solver.

Each solver minimises f(q) = Σ q log(q/r), with r(u,v) = Σ_t q, over the q[t, u, v] that have the
marginals `tu` and `tv`. It returns a value of f that some q attains, and multipliers λ[t, u] and
μ[t, v]. Whatever they are, the minimum is at least

    Σ λ·tu + Σ μ·tv − Σ_u p(u)·max_v log Σ_t exp(λ + μ),

where the last sum runs over the t that have mass with both u and v. All is in nats.
"""

import math

import numpy as np

from fairbound.arrays import Floats
from fairbound.compiled import kernel

# (f at a feasible q, λ, μ)
Solution = tuple[float, Floats, Floats]
_MANY_LEVELS = 200


@kernel
def split_multipliers(sums: Floats, tu: Floats, tv: Floats) -> tuple[Floats, Floats]:
    """λ and μ from `sums[t, u, v]` = λ + μ, read along each t's heaviest row and column."""
    lam, mu = np.empty(tu.shape), np.empty(tv.shape)
    for t in range(len(sums)):
        row = column = 0
        for u in range(tu.shape[1]):
            row = u if tu[t, u] > tu[t, row] else row
        for v in range(tv.shape[1]):
            column = v if tv[t, v] > tv[t, column] else column
        for u in range(tu.shape[1]):
            lam[t, u] = sums[t, u, column]
        for v in range(tv.shape[1]):
            mu[t, v] = sums[t, row, v] - sums[t, row, column]
    return lam, mu


@kernel
def _exponentials(multipliers: Floats, marginal: Floats) -> tuple[Floats, float]:
    """exp(multipliers) as [source, t], zero where there is no mass; and Σ multipliers·marginal."""
    targets, levels = marginal.shape
    powers, total = np.empty((levels, targets)), 0.0
    for t in range(targets):
        for level in range(levels):
            powers[level, t] = 0.0
            if marginal[t, level] > 0:
                powers[level, t] = math.exp(multipliers[t, level])
                total += multipliers[t, level] * marginal[t, level]
    return powers, total


def lower_bound(tu: Floats, tv: Floats, lam: Floats, mu: Floats) -> float:
    """The bound above, with log x replaced by x − 1, which is no smaller and as tight near 1."""
    if len(tu) > 2 or min(tu.shape[1], tv.shape[1]) < _MANY_LEVELS:
        return bound_over_all_pairs(tu, tv, lam, mu)
    first, first_total = _exponentials(lam, tu)
    second, second_total = _exponentials(mu, tv)
    largest = _largest_in_plane(first, second[np.lexsort(second.T[::-1])])
    return first_total + second_total - float((tu * (largest - 1)).sum())


@kernel
def bound_over_all_pairs(tu: Floats, tv: Floats, lam: Floats, mu: Floats) -> float:
    """`lower_bound`, at a cost that suits a source of few levels."""
    first, first_total = _exponentials(lam, tu)
    second, second_total = _exponentials(mu, tv)
    excess = 0.0
    for u in range(len(first)):
        largest = mass = 0.0
        for v in range(len(second)):
            total = 0.0
            for t in range(len(tu)):
                total += first[u, t] * second[v, t]
            largest = largest if total <= largest else total
        for t in range(len(tu)):
            mass += tu[t, u]
        excess += mass * (largest - 1)
    return first_total + second_total - excess


@kernel
def _largest_in_plane(directions: Floats, points: Floats) -> Floats:
    """Each direction's largest inner product with the points, which are sorted and get overwritten.

    Only points on the upper convex hull can win, and along it the product rises and then falls.
    """
    top = 0
    for next_point in range(1, len(points)):
        x, y = points[next_point, 0], points[next_point, 1]
        while top >= 0 and (points[top, 1] <= y or (top > 0 and under_chord(points, top, x, y))):
            top -= 1
        top += 1
        points[top, 0], points[top, 1] = x, y
    largest = np.empty(len(directions))
    for u in range(len(directions)):
        across, up = directions[u, 0], directions[u, 1]
        low, high = 0, top
        while low < high:
            middle = (low + high) // 2
            run = points[middle + 1, 0] - points[middle, 0]
            fall = points[middle, 1] - points[middle + 1, 1]
            low, high = (middle + 1, high) if across * run > up * fall else (low, middle)
        largest[u] = across * points[low, 0] + up * points[low, 1]
    return largest


@kernel
def under_chord(points: Floats, top: int, x: float, y: float) -> bool:
    """Whether `points[top]` lies on or under the line from the point before it to (x, y)."""
    run, rise = points[top, 0] - points[top - 1, 0], points[top, 1] - points[top - 1, 1]
    return bool(rise * (x - points[top, 0]) <= run * (y - points[top, 1]))
