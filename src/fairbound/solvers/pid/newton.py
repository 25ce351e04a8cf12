"""Newton's equations for the interior-point method, solved at a cost linear in the wide axis.

Arrays are [a, y, x], within one block of the wide axis x, so that every inner loop runs along x.
Either x is the target, with sources a and y (`wide_target`), or a is, with sources x and y.

A step is Δq = d·field, where field = h + α(a,x) + β(y,x) + γ(a,y). α meets the marginal on (a,x).
Of β and γ, the one that involves the target meets the other marginal, and the other one is Δr/r.
α is eliminated entry by entry and β by one small matrix B for each x, which leaves one matrix S
for γ. Below, L = diag(d) − ddᵀ/Σd over y, and N = diag(q) − L.
"""

import math

import numpy as np

from fairbound.arrays import Floats
from fairbound.compiled import kernel, vector_kernel

_PIVOT_FLOOR = 1e-15
_TINY = 1e-150
# Numba would compile a second copy for a literal False.
_FORWARD = np.bool_(False)


@vector_kernel
def _factor(matrices: Floats) -> None:
    """Cholesky factors of `matrices[:, :, x]`, in their lower halves, with inverted diagonals."""
    size, _, width = matrices.shape
    taken = np.empty(width)
    for row in range(size):
        for column in range(row + 1):
            for x in range(width):
                taken[x] = 0.0
            for k in range(column):
                for x in range(width):
                    taken[x] += matrices[row, k, x] * matrices[column, k, x]
            for x in range(width):
                entry = matrices[row, column, x]
                if column < row:
                    matrices[row, column, x] = (entry - taken[x]) * matrices[column, column, x]
                else:
                    pivot = max(entry - taken[x], _PIVOT_FLOOR * entry)
                    matrices[row, column, x] = 1 / math.sqrt(pivot) if pivot > _TINY else 0.0


@vector_kernel
def _substitute(factors: Floats, sides: Floats, backward: np.bool_) -> None:
    """Solve with each factor, or with its transpose if `backward`, in `sides[:, x]`."""
    size, width = sides.shape
    for step in range(size):
        row = size - 1 - step if backward else step
        for done in range(step):
            k = size - 1 - done if backward else done
            for x in range(width):
                sides[row, x] -= factors[max(row, k), min(row, k), x] * sides[k, x]
        for x in range(width):
            sides[row, x] *= factors[row, row, x]


@kernel
def _solve_factored(factors: Floats, sides: Floats) -> None:
    for turn in range(2):
        _substitute(factors, sides, np.bool_(turn))


@vector_kernel
def _assemble(
    d: Floats, z: Floats, pin: Floats, wide_target: bool, inverse: Floats, b: Floats, s: Floats
) -> Floats:
    """Add a block to B[y, y, x] and to S[ay, ay, 1], and return its L as [ay, y, x].

    The multipliers of a marginal get L, with `pin` on the diagonal to fix their level; Δr/r gets
    N. `inverse[a, x]` is 1/Σd. No diagonal is found as a difference, which would cancel.
    """
    outer, inner, width = d.shape
    links = np.zeros((outer * inner, inner, width))
    for a in range(outer):
        for y in range(inner):
            row = a * inner + y
            for turn in range(1, inner + 1):
                k, total = (y + turn) % inner, 0.0
                for x in range(width):
                    shared = d[a, y, x] * d[a, k, x] * inverse[a, x]
                    if k == y:
                        l_entry = links[row, y, x] + pin[a, y, x]
                        n_entry = shared + d[a, y, x] * z[a, y, x]
                    else:
                        l_entry, n_entry = -shared, shared
                        links[row, k, x] = l_entry
                        links[row, y, x] += shared
                    b[y, k, x] += l_entry if wide_target else n_entry
                    total += n_entry if wide_target else l_entry
                s[row, a * inner + k, 0] += total
    return links


@vector_kernel
def _add_products(links: Floats, s: Floats) -> None:
    """Add the inner products of `links[ay, y, x]` to the lower half of S."""
    size, inner, width = links.shape
    flat = links.reshape((size, inner * width))
    # Two rows by two columns at once need half the loads. An odd last row stands in twice.
    for row in range(0, size, 2):
        below = min(row + 1, size - 1)
        for column in range(0, row + 1, 2):
            beside = min(column + 1, size - 1)
            first = second = third = fourth = 0.0
            for x in range(inner * width):
                first += flat[row, x] * flat[column, x]
                second += flat[row, x] * flat[beside, x]
                third += flat[below, x] * flat[column, x]
                fourth += flat[below, x] * flat[beside, x]
            s[row, column, 0] += first
            s[row, beside, 0] += second if column < row else 0.0
            if below > row:
                s[below, column, 0] += third
                s[below, beside, 0] += fourth


@vector_kernel
def _settle_alpha(
    field: Floats, beta: Floats, gamma: Floats, d: Floats, inverse: Floats, miss: Floats
) -> None:
    """Add β[y, x] and γ[ay, 1] to the field, and then the α with which Σ_y Δq = Σ_y `miss`."""
    outer, inner, width = d.shape
    wanting = np.empty(width)
    for a in range(outer):
        for y in range(inner):
            offset = gamma[a * inner + y, 0]
            for x in range(width):
                field[a, y, x] += beta[y, x] + offset
                here = miss[a, y, x] - d[a, y, x] * field[a, y, x]
                wanting[x] = here + wanting[x] if y else here
        for y in range(inner):
            for x in range(width):
                field[a, y, x] += wanting[x] * inverse[a, x]


@vector_kernel
def _add_residuals(
    field: Floats, d: Floats, miss: Floats, wide_target: bool, of_beta: Floats, of_gamma: Floats
) -> None:
    """Add the right sides for B and S, less their Δr terms, to `of_beta` and `of_gamma`."""
    outer, inner, width = d.shape
    for a in range(outer):
        for y in range(inner):
            total = 0.0
            for x in range(width):
                step = d[a, y, x] * field[a, y, x]
                lack = miss[a, y, x] - step
                of_beta[y, x] += lack if wide_target else step
                total += step if wide_target else lack
            of_gamma[a * inner + y, 0] += total


@kernel
def factor_system(
    d: Floats, z: Floats, pin: Floats, inverse: Floats, wide_target: bool
) -> tuple[Floats, Floats]:
    """The factors of B[block, y, y, x] and of S[ay, ay, 1]. Arguments lead with a block axis."""
    blocks, outer, inner, width = d.shape
    b, s = np.zeros((blocks, inner, inner, width)), np.zeros((outer * inner, outer * inner, 1))
    for block in range(blocks):
        links = _assemble(d[block], z[block], pin[block], wide_target, inverse[block], b[block], s)
        _factor(b[block])
        for row in range(len(links)):
            _substitute(b[block], links[row], _FORWARD)
        _add_products(links, s)
    _factor(s)
    return b, s


@kernel
def solve_system(
    field: Floats,
    d: Floats,
    inverse: Floats,
    miss: Floats,
    r: Floats,
    b: Floats,
    s: Floats,
    wide_target: bool,
) -> tuple[Floats, Floats]:
    """Turn `field` from h into h + α + β + γ, and return β[block, y, x] and γ[ay, 1].

    It settles α and β with γ at zero, solves for γ, and settles them again.
    `r[block, y, x]` is zero for a wide target.
    """
    blocks, outer, inner, width = d.shape
    beta, gamma = np.zeros((blocks, inner, width)), np.zeros((outer * inner, 1))
    zero, ignored = np.zeros((outer * inner, 1)), np.zeros((outer * inner, 1))
    for sweep in range(2):
        for block in range(blocks):
            here, weights, lacking = field[block], d[block], miss[block]
            change = np.zeros((inner, width))
            _settle_alpha(here, change, gamma if sweep else zero, weights, inverse[block], lacking)
            _add_residuals(here, weights, lacking, wide_target, change, ignored)
            for y in range(inner):
                for x in range(width):
                    change[y, x] -= r[block, y, x] * beta[block, y, x]
            _solve_factored(b[block], change)
            _settle_alpha(here, change, zero, weights, inverse[block], lacking)
            for y in range(inner):
                for x in range(width):
                    beta[block, y, x] += change[y, x]
            if sweep == 0:
                _add_residuals(here, weights, lacking, wide_target, change, gamma)
        if sweep == 0:
            _solve_factored(s, gamma)
    return beta, gamma
