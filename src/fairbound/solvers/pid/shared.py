"""Shared information, by whichever solver fits the alphabets, with its gradient and its gap."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fairbound.arrays import Floats
from fairbound.compiled import inlined_kernel, kernel, vector_kernel
from fairbound.errors import ConvergenceError
from fairbound.solvers.pid.binary_sources import solve_binary_sources
from fairbound.solvers.pid.binary_target import solve_binary_target
from fairbound.solvers.pid.cells import merge_cells, pair_marginals, spread
from fairbound.solvers.pid.certificate import Solution, bound_over_all_pairs, lower_bound
from fairbound.solvers.pid.interior import solve_general
from fairbound.solvers.pid.logarithm import take_logs
from fairbound.table import sizes_of

_BITS_PER_NAT = 1 / math.log(2)
# In bits: the gap that ends a solve, the largest that is returned, and an allowance for rounding.
_GOAL = 1e-9
_ACCEPTED = 1e-7
_ROUNDING = 1e-11


def shared_information(masses: Floats, target: int) -> tuple[float, Floats, float]:
    """What the other two axes of `masses[cell, group, label]` share about the axis `target`.

    Returns the value, each mass's influence on it, and the gap, all in bits. The influence is the
    gradient, where there is one; it means nothing at entries without mass. The masses must be
    C-contiguous and sum to 1, which is not checked: `pid` is the entry for users.
    """
    sizes = sizes_of(masses)
    merged, place = merge_cells(masses, target, sizes)
    if min(merged.shape) == 1:
        return 0.0, np.zeros(masses.shape), 0.0
    tu, tv = pair_marginals(merged, target, sizes)
    split = decompose(tu, tv)
    return split.shared, spread(split.on_tu, split.on_tv, place, target, sizes), split.gap


@inlined_kernel
def binary_shared_information(masses: Floats, target: int) -> tuple[float, Floats, float]:
    """`shared_information` of two groups and labels, for kernels. `require_certified` the gap."""
    merged, place = merge_cells(masses, target, None)
    if len(merged) == 1:
        return 0.0, np.zeros(masses.shape), 0.0
    tu, tv = pair_marginals(merged, target, None)
    upper, lam, mu = solve_binary_target(tu, tv) if len(tu) == 2 else solve_binary_sources(tu, tv)
    gap = _gap(upper, bound_over_all_pairs(tu, tv, lam, mu))
    shared = _informations_and_gradient(tu, tv, upper, lam, mu)[0]
    return shared, spread(lam, mu, place, target, None), gap


def require_certified(gap: float) -> None:
    """Refuse a decomposition whose gap is too wide, or is no number."""
    if not gap <= _ACCEPTED:
        raise ConvergenceError(
            f"The decomposition could be certified only to {gap:.1g} bits, not to {_ACCEPTED:g}."
        )


def unique_information(first: Floats, second: Floats) -> float:
    """UI(T; first \\ second) in bits, from the two marginals [cell, target], each summing to 1."""
    tu, tv = (_merged_source(marginal) for marginal in (first, second))
    if min(*tu.shape, *tv.shape) == 1:
        return information(tu)
    split = decompose(tu, tv)
    return split.in_first - split.shared


def _merged_source(marginal: Floats) -> Floats:
    """[cell, target] as [target, merged cell], without the target values that never occur."""
    masses = np.ascontiguousarray(marginal[:, marginal.any(axis=0), None])
    sizes = sizes_of(masses)
    return pair_marginals(merge_cells(masses, 1, sizes)[0], 1, sizes)[0]


class Split(NamedTuple):
    """In bits: SI, I(T;U), I(T;V), the gap, and the gradient of SI in each marginal."""

    shared: float
    in_first: float
    in_second: float
    gap: float
    on_tu: Floats
    on_tv: Floats


def decompose(tu: Floats, tv: Floats) -> Split:
    """SI = I(T;U) + I(T;V) − H(T) − min f. The truth is at most `gap` above the value."""
    gap, best = math.inf, (math.nan, tu, tv)
    for solution in _solutions(tu, tv):
        upper, lam, mu = solution
        if (attained := _gap(upper, lower_bound(tu, tv, lam, mu))) < gap:
            gap, best = attained, solution
        if gap <= _GOAL:
            break
    require_certified(gap)
    upper, lam, mu = best
    return Split(*_informations_and_gradient(tu, tv, upper, lam, mu), gap, lam, mu)


def _solutions(tu: Floats, tv: Floats) -> Iterable[Solution]:
    if len(tu) == 2:
        return [solve_binary_target(tu, tv)]
    if tu.shape[1] == tv.shape[1] == 2:
        return [solve_binary_sources(tu, tv)]
    return solve_general(tu, tv, _GOAL / _BITS_PER_NAT)


@kernel
def _gap(upper: float, lower: float) -> float:
    """In bits, from two bounds in nats."""
    return (0.0 if upper < lower else upper - lower) * _BITS_PER_NAT + _ROUNDING


@kernel
def _conditional_entropy(marginal: Floats, multipliers: Floats) -> float:
    """H(T | source). The multipliers become log p(t | source) less themselves. Both in bits."""
    targets, levels = marginal.shape
    logs = np.empty((targets, levels))
    for level in range(levels):
        total = 0.0
        for t in range(targets):
            total += marginal[t, level]
        for t in range(targets):
            logs[t, level] = marginal[t, level] / total
    take_logs(logs.reshape(-1))
    entropy = 0.0
    for t in range(targets):
        for level in range(levels):
            mass = marginal[t, level]
            log_posterior = logs[t, level] if mass > 0 else multipliers[t, level]
            entropy -= mass * log_posterior
            multipliers[t, level] = (log_posterior - multipliers[t, level]) * _BITS_PER_NAT
    return entropy * _BITS_PER_NAT


@kernel
def _informations_and_gradient(
    tu: Floats, tv: Floats, least: float, lam: Floats, mu: Floats
) -> tuple[float, float, float]:
    """SI, I(T;U) and I(T;V) in bits, from the `least` f. λ and μ become the gradient of SI."""
    given_u, given_v = _conditional_entropy(tu, lam), _conditional_entropy(tv, mu)
    entropy = 0.0
    for t in range(len(tv)):
        total = 0.0
        for v in range(tv.shape[1]):
            total += tv[t, v]
        surprise = -math.log(total) * _BITS_PER_NAT if total > 0 else 0.0
        entropy += total * surprise
        for v in range(tv.shape[1]):
            mu[t, v] += surprise
    in_first, in_second = max(entropy - given_u, 0.0), max(entropy - given_v, 0.0)
    shared = entropy - given_u - given_v - least * _BITS_PER_NAT
    return min(max(shared, 0.0), in_first, in_second), in_first, in_second


@vector_kernel
def information(table: Floats) -> float:
    """The mutual information of `table[row, column]`, in bits."""
    rows, columns = table.shape
    row_masses, column_masses = np.zeros(rows), np.zeros(columns)
    for row in range(rows):
        total = 0.0
        for column in range(columns):
            total += table[row, column]
            column_masses[column] += table[row, column]
        row_masses[row] = total
    nats = _nats(row_masses) + _nats(column_masses) - _nats(table.reshape(-1))
    return max(nats * _BITS_PER_NAT, 0.0)


@vector_kernel
def _nats(masses: Floats) -> float:
    """The entropy of flat masses."""
    logs, entropy = masses.copy(), 0.0
    take_logs(logs)
    for at in range(len(masses)):
        entropy -= masses[at] * logs[at]
    return entropy
