"""The closed form for two binary sources.

At the optimum, every target value couples the sources with the odds ratio θ that r itself has.
Given θ, each coupling is Plackett's distribution, so one equation in θ is left.
"""

import math

import numpy as np

from fairbound.arrays import Floats
from fairbound.compiled import inlined_kernel, kernel, vector_kernel
from fairbound.solvers.pid.certificate import Solution, split_multipliers
from fairbound.solvers.pid.logarithm import take_logs

# Here the couplings are within rounding of their limit, where the optimum often lies.
_LARGEST_LOG_ODDS = 70.0
_TOLERANCE = 1e-12
_MOST_STEPS = 100
_TINY = 1e-100


@inlined_kernel
def solve_binary_sources(tu: Floats, tv: Floats) -> Solution:
    """Minimise f for marginals [t, 2] and [t, 2]."""
    value, sums = _solve(tu, tv)
    lam, mu = split_multipliers(sums, tu, tv)
    return value, lam, mu


@vector_kernel
def _couple(shares: Floats, log_odds: float, q: Floats) -> tuple[float, float, float, float, float]:
    """Fill q[2u + v, t] with Plackett's couplings, for θ ≥ 1 and in forms that do not cancel.

    `shares[:, t]` is p(t), p(u|t) for both u, and p(v|t) for both v. Returns r, as four numbers,
    and the rate at which r(0,0) grows with log θ.
    """
    theta, excess = math.exp(log_odds), math.expm1(log_odds)
    r00 = r01 = r10 = r11 = rate = 0.0
    for t in range(shares.shape[1]):
        mass, u0, u1, v0, v1 = shares[0, t], shares[1, t], shares[2, t], shares[3, t], shares[4, t]
        lead = u1 * v0 - u0 * v1
        root = 1 + math.sqrt(1 + 2 * excess * (u1 * v0 + u0 * v1) + (excess * lead) ** 2)
        q00 = 2 * theta * u0 * v0 / (root + excess * (u0 + v0))
        q11 = 2 * theta * u1 * v1 / (root + excess * (u1 + v1))
        product = q00 * q11 / theta
        larger = 0.5 * (abs(lead) + math.sqrt(lead * lead + 4 * product))
        smaller = product / (larger + _TINY)
        q01, q10 = (smaller, larger) if lead > 0 else (larger, smaller)
        q[0, t], q[1, t], q[2, t], q[3, t] = mass * q00, mass * q01, mass * q10, mass * q11
        r00, r01, r10, r11 = r00 + mass * q00, r01 + mass * q01, r10 + mass * q10, r11 + mass * q11
        rate += mass * q00 * q11 / (root - 1)
    return r00 + _TINY, r01 + _TINY, r10 + _TINY, r11 + _TINY, rate


@inlined_kernel
def _shares(tu: Floats, tv: Floats) -> tuple[Floats, int]:
    """The `shares` for `_couple`, and 1 if v's levels were swapped to make θ at least 1."""
    shares = np.empty((5, len(tu)))
    r00 = r01 = r10 = r11 = 0.0
    for t in range(len(tu)):
        shares[0, t] = tu[t, 0] + tu[t, 1]
        scale = 1 / (shares[0, t] + _TINY)
        shares[1, t], shares[2, t] = tu[t, 0] * scale, tu[t, 1] * scale
        r00, r01 = r00 + shares[1, t] * tv[t, 0], r01 + shares[1, t] * tv[t, 1]
        r10, r11 = r10 + shares[2, t] * tv[t, 0], r11 + shares[2, t] * tv[t, 1]
    swap = int(r00 * r11 < r01 * r10)
    for t in range(len(tu)):
        scale = 1 / (shares[0, t] + _TINY)
        shares[3, t], shares[4, t] = tv[t, swap] * scale, tv[t, 1 - swap] * scale
    return shares, swap


@kernel
def _solve(tu: Floats, tv: Floats) -> tuple[float, Floats]:
    """Find θ by Newton's method within a bracket. Returns f and λ + μ as [t, u, v]."""
    shares, swap = _shares(tu, tv)
    q = np.empty((4, len(tu)))
    log_odds, low, high = 0.0, 0.0, np.inf
    for _ in range(_MOST_STEPS):
        r00, r01, r10, r11, rate = _couple(shares, log_odds, q)
        slope = log_odds - math.log(r00 * r11 / (r01 * r10))
        low, high = (log_odds, high) if slope < 0 else (low, log_odds)
        if abs(slope) < _TOLERANCE or low == _LARGEST_LOG_ODDS or high - low < _TOLERANCE:
            break
        curvature = max(1 - rate * (1 / r00 + 1 / r01 + 1 / r10 + 1 / r11), _TINY)
        log_odds = min(log_odds - slope / curvature, _LARGEST_LOG_ODDS)
        if not low < log_odds < high:
            log_odds = 0.5 * (low + high)

    # λ + μ = log(q/r) needs an r whose odds ratio is exactly θ, so the rarer discord is adjusted.
    r, adjusted = (r00, r01, r10, r11), 1 if r01 < r10 else 2
    sums, value = np.empty((len(tu), 2, 2)), -r[adjusted] * slope
    logs = np.empty(len(tu))
    for pair in range(4):
        scale = (math.exp(slope) if pair == adjusted else 1.0) / r[pair]
        for t in range(len(tu)):
            logs[t] = q[pair, t] * scale
        take_logs(logs)
        for t in range(len(tu)):
            sums[t, pair >> 1, (pair & 1) ^ swap] = logs[t]
            value += q[pair, t] * logs[t]
    return value, sums
