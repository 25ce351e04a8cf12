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


@kernel
def lower_bound(tu: Floats, tv: Floats, lam: Floats, mu: Floats) -> float:
    """The bound above, with log x replaced by x − 1, which is no smaller and as tight near 1."""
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
