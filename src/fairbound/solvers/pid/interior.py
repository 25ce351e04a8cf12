"""A primal-dual interior-point method, with Mehrotra's steps, for any alphabets.

It seeks q, λ + μ and z ≥ 0 with both marginals met, log(q/r) = λ + μ + z, and q·z = τ·w for a
falling τ. Arrays are [block, a, y, x]: the widest axis is cut into blocks that fit the cache.
`newton` names the axes and solves each step's equations.
"""

from collections.abc import Iterator

import numpy as np

from fairbound.arrays import Floats
from fairbound.compiled import vector_kernel
from fairbound.errors import InputError
from fairbound.solvers.pid import newton
from fairbound.solvers.pid.certificate import Solution, split_multipliers
from fairbound.solvers.pid.logarithm import take_logs

# The most that |x|·|y|·(|a|·|y|)² may be. A step then takes a few seconds.
_WORK_LIMIT = 5e10
_BLOCK = 128
_USUAL_STEPS = 40
_MOST_STEPS = 150
_TO_BOUNDARY = 0.99
# Such entries swing widely, and would hold back every dual step. Their z is clipped instead.
_TOO_LIGHT_TO_BLOCK = 1e-11
_TINY = 1e-150


def solve_general(tu: Floats, tv: Floats, tolerance: float) -> Iterator[Solution]:
    """Yield a solution after each step that may have met the tolerance, for the caller to judge."""
    shape = (len(tu), tu.shape[1], tv.shape[1])
    narrow, wide = (1, 2) if shape[1] < shape[2] else (2, 1)
    wide_target = shape[0] > shape[wide]
    axes = (wide, narrow, 0) if wide_target else (0, narrow, wide)
    _require_affordable(*(shape[axis] for axis in axes))

    independent = tu[:, :, None] * (tv / (tv.sum(axis=1, keepdims=True) + _TINY))[:, None, :]
    pinned = tv if narrow == 2 else tu
    heaviest = np.arange(shape[narrow]) == pinned.argmax(axis=1)[:, None]
    pin = independent * np.expand_dims(heaviest, wide)
    path = _Path(_to_blocks(independent, axes), _to_blocks(pin, axes), wide_target)
    for step in range(_MOST_STEPS):
        if path.step(tolerance / 10) > tolerance / 2 and step < _USUAL_STEPS:
            continue
        value = _objective(_make_feasible(_from_blocks(path.q, axes, shape), tu, tv))
        yield value, *split_multipliers(_from_blocks(path.sums, axes, shape).copy(), tu, tv)


class _Path:
    """The iterates q, z and `sums` = λ + μ, from a `start` that meets both marginals."""

    def __init__(self, start: Floats, pin: Floats, wide_target: bool) -> None:
        self._start, self._pin, self._wide_target = start, pin, wide_target
        self._weight = np.sqrt(start)
        self._weight /= self._weight.sum()
        self.q, self.sums = start.copy(), np.zeros_like(start)
        self._z = self._weight / (start + _TINY)
        # Fresh memory for each step would cost about as much as the arithmetic.
        self._scratch = np.empty((8, *start.shape))

    def step(self, least_tau: float) -> float:
        """Take one predictor-corrector step, and return the new Σ q·z."""
        q, z, wide_target = self.q, self._z, self._wide_target
        d, h, miss, field = self._scratch[:4]
        by_cell, by_pair = _sum_over_target(q, wide_target)
        inverse = _linearise(q, z, self.sums, by_cell, by_pair, d, h)
        np.subtract(self._start, q, out=miss)
        factors = newton.factor_system(d, z, self._pin, inverse, wide_target)
        flat_field, centring, growth, dz, z_growth = self._scratch[3:].reshape(5, -1)
        flat_q, flat_z = q.ravel(), z.ravel()

        def solve(reach: float) -> tuple[Floats, float, float]:
            """Fill the direction for this h. Returns Δr/r, and the primal and dual lengths."""
            field[...] = h
            beta, gamma = newton.solve_system(
                field, d, inverse, miss, by_cell, *factors, wide_target
            )
            _direction(flat_q, flat_z, flat_field, centring, growth, dz, z_growth)
            primal, dual = (reach / max(-own.min(), reach) for own in (growth, z_growth))
            return gamma.reshape(*q.shape[1:3], 1) if wide_target else beta[:, None], primal, dual

        centring.fill(0)
        _, primal, dual = solve(1.0)
        _centre(flat_q, flat_z, self._weight.ravel(), growth, dz, primal, dual, least_tau, centring)
        h += centring.reshape(q.shape)
        r_growth, primal, dual = solve(_TO_BOUNDARY)
        field -= h
        field -= r_growth
        return _move(flat_q, flat_z, self.sums.ravel(), growth, dz, flat_field, primal, dual)


def _require_affordable(outer: int, inner: int, wide: int) -> None:
    work = wide * inner * (outer * inner) ** 2
    if work > _WORK_LIMIT:
        raise InputError(
            f"This decomposition is too large: after equal levels are merged, its axes have "
            f"{wide:,}, {outer:,} and {inner:,} levels, which is {work / _WORK_LIMIT:,.1f} times "
            "the limit. Only one axis may be wide, unless the target is binary. Use fewer "
            "columns, bins, groups or labels."
        )


def _to_blocks(table: Floats, axes: tuple[int, int, int]) -> Floats:
    """[t, u, v] as [block, a, y, x], padded with empty levels."""
    outer, inner, wide = (table.shape[axis] for axis in axes)
    blocks = -(-wide // _BLOCK)
    width = -(-wide // (16 * blocks)) * 16 if blocks > 1 else wide
    padded = np.zeros((outer, inner, blocks * width))
    padded[:, :, :wide] = table.transpose(axes)
    return padded.reshape(outer, inner, blocks, width).transpose(2, 0, 1, 3).copy()


def _from_blocks(blocks: Floats, axes: tuple[int, int, int], shape: tuple[int, int, int]) -> Floats:
    """[t, u, v] in new memory, along which the wide axis still runs, as NumPy's loops prefer."""
    joined = np.concatenate(list(blocks), axis=2)[:, :, : shape[axes[2]]]
    return joined.transpose(np.argsort(axes))


def _make_feasible(q: Floats, tu: Floats, tv: Floats) -> Floats:
    """Scale down whatever exceeds a marginal, then spread what is missing independently."""
    q *= np.minimum(tu / (np.einsum("tuv->tu", q) + _TINY), 1)[:, :, None]
    q *= np.minimum(tv / (np.einsum("tuv->tv", q) + _TINY), 1)[:, None, :]
    lacks_u = np.maximum(tu - np.einsum("tuv->tu", q), 0)
    lacks_v = np.maximum(tv - np.einsum("tuv->tv", q), 0)
    lacks_v /= lacks_v.sum(axis=1, keepdims=True) + _TINY
    q += np.multiply(lacks_u[:, :, None], lacks_v[:, None, :], out=np.empty_like(q))
    return q


def _objective(q: Floats) -> float:
    return float((q * np.log(q / (q.sum(axis=0) + _TINY) + _TINY)).sum())


@vector_kernel
def _sum_over_target(q: Floats, wide_target: bool) -> tuple[Floats, Floats]:
    """r as [block, y, x] and as [ay, 1]. The one that is no sum over the target stays zero."""
    blocks, outer, inner, width = q.shape
    by_cell, by_pair = np.zeros((blocks, inner, width)), np.zeros((outer * inner, 1))
    for block in range(blocks):
        for a in range(outer):
            for y in range(inner):
                total = 0.0
                for x in range(width):
                    by_cell[block, y, x] += 0.0 if wide_target else q[block, a, y, x]
                    total += q[block, a, y, x]
                by_pair[a * inner + y, 0] += total if wide_target else 0.0
    return by_cell, by_pair


@vector_kernel
def _linearise(
    q: Floats, z: Floats, sums: Floats, by_cell: Floats, by_pair: Floats, d: Floats, h: Floats
) -> Floats:
    """Fill d = q/(1 + z) and the predictor's h = λ + μ − log(q/r). Returns 1/Σ_y d."""
    blocks, outer, inner, width = q.shape
    inverse = np.zeros((blocks, outer, width))
    for block in range(blocks):
        for a in range(outer):
            for y in range(inner):
                of_pair = by_pair[a * inner + y, 0]
                for x in range(width):
                    h[block, a, y, x] = q[block, a, y, x] / (by_cell[block, y, x] + of_pair)
                take_logs(h[block, a, y])
                for x in range(width):
                    at = block, a, y, x
                    d[at] = q[at] / (1 + z[at])
                    h[at] = sums[at] - h[at] if q[at] > 0 else 0.0
                    inverse[block, a, x] += d[at]
            for x in range(width):
                inverse[block, a, x] = 1 / (inverse[block, a, x] + _TINY)
    return inverse


@vector_kernel
def _direction(
    q: Floats,
    z: Floats,
    field: Floats,
    centring: Floats,
    growth: Floats,
    dz: Floats,
    z_growth: Floats,
) -> None:
    """Fill Δq/q, Δz, and Δz/z where it may limit the step, all flat."""
    for i in range(len(q)):
        growth[i] = field[i] / (1 + z[i]) if q[i] > 0 else 0.0
        dz[i] = centring[i] - z[i] * (1 + growth[i])
        z_growth[i] = dz[i] / z[i] if q[i] > _TOO_LIGHT_TO_BLOCK else 0.0


@vector_kernel
def _centre(
    q: Floats,
    z: Floats,
    weight: Floats,
    growth: Floats,
    dz: Floats,
    primal: float,
    dual: float,
    least: float,
    centring: Floats,
) -> None:
    """Fill Mehrotra's term from the predictor's direction and step lengths, all flat.

    Its second-order part is damped by the shorter step, without which hard tables stall.
    """
    now = predicted = 0.0
    for i in range(len(q)):
        now += q[i] * z[i]
        predicted += q[i] * (1 + primal * growth[i]) * (z[i] + dual * dz[i])
    tau = max(now * min(max((predicted / now) ** 2, 1e-3), 1.0), least)
    for i in range(len(q)):
        centring[i] = tau * weight[i] / (q[i] + _TINY) - min(primal, dual) * growth[i] * dz[i]


@vector_kernel
def _move(
    q: Floats,
    z: Floats,
    sums: Floats,
    growth: Floats,
    dz: Floats,
    d_sums: Floats,
    primal: float,
    dual: float,
) -> float:
    """Move the flat q, z and λ + μ by these step lengths, and return the new Σ q·z."""
    slack = 0.0
    for i in range(len(q)):
        q[i] *= 1 + primal * growth[i]
        z[i] = max(z[i] + dual * dz[i], (1 - _TO_BOUNDARY) * z[i])
        sums[i] += dual * d_sums[i]
        slack += q[i] * z[i]
    return slack
