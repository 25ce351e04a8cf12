"""Compiled training of a one-hidden-layer network.

The synthetic study fits 108,000 networks of about 20 weights. At that size SciPy's optimiser
spends far longer between evaluations than in them, so the whole of L-BFGS is compiled.
"""

import math

import numpy as np

from fairbound.arrays import Floats
from fairbound.compiled import repeatable_kernel

# Cells go through the network this many at a time, so that a layer stays in the cache.
BLOCK = 64
_REMEMBERED_STEPS = 10
_PATIENCE = 10
_SUFFICIENT_DECREASE = 1e-4
_SHORTEST_STEP = 1e-10


@repeatable_kernel
def minimise(
    weights: Floats,
    inputs: Floats,
    masses: Floats,
    hidden: int,
    ridge: float,
    steps: int,
    tolerance: float,
) -> None:
    """Improve `weights` in place by L-BFGS with backtracking. Shapes are those of `objective`."""
    size = len(weights)
    moves, turns = np.zeros((_REMEMBERED_STEPS, size)), np.zeros((_REMEMBERED_STEPS, size))
    slope, next_slope = np.zeros(size), np.zeros(size)
    trial, direction = np.zeros(size), np.zeros(size)
    loss = checkpoint = objective(weights, inputs, masses, hidden, ridge, slope)
    stored = 0
    for step in range(1, steps + 1):
        _quasi_newton(slope, moves, turns, stored, direction)
        descent, length = _dot(slope, direction), 1.0
        while True:
            for i in range(size):
                trial[i] = weights[i] + length * direction[i]
            next_loss = objective(trial, inputs, masses, hidden, ridge, next_slope)
            if next_loss <= loss + _SUFFICIENT_DECREASE * length * descent:
                break
            length /= 3
            if length < _SHORTEST_STEP:
                return
        # A kink of the rectifier can show negative curvature, which L-BFGS must not remember.
        if _dot(next_slope, direction) > descent * (1 - 1e-8):
            for i in range(size):
                moves[stored % _REMEMBERED_STEPS, i] = trial[i] - weights[i]
                turns[stored % _REMEMBERED_STEPS, i] = next_slope[i] - slope[i]
            stored += 1
        else:
            stored = 0
        for i in range(size):
            weights[i], slope[i] = trial[i], next_slope[i]
        loss = next_loss
        if step % _PATIENCE == 0:
            if checkpoint - loss < tolerance:
                return
            checkpoint = loss


@repeatable_kernel
def _quasi_newton(
    slope: Floats, moves: Floats, turns: Floats, stored: int, direction: Floats
) -> None:
    """The two-loop recursion over the ring of `moves` and slope changes, each [step, weight]."""
    for i in range(len(slope)):
        direction[i] = -slope[i]
    oldest = max(stored - _REMEMBERED_STEPS, 0)
    shares = np.zeros(_REMEMBERED_STEPS)
    for step in range(stored - 1, oldest - 1, -1):
        at = step % _REMEMBERED_STEPS
        shares[at] = _dot(moves[at], direction) / _dot(moves[at], turns[at])
        _add(direction, -shares[at], turns[at])
    if stored:
        at = (stored - 1) % _REMEMBERED_STEPS
        scale = _dot(moves[at], turns[at]) / _dot(turns[at], turns[at])
        for i in range(len(slope)):
            direction[i] *= scale
    for step in range(oldest, stored):
        at = step % _REMEMBERED_STEPS
        undone = _dot(turns[at], direction) / _dot(moves[at], turns[at])
        _add(direction, shares[at] - undone, moves[at])


@repeatable_kernel
def objective(
    weights: Floats, inputs: Floats, masses: Floats, hidden: int, ridge: float, slope: Floats
) -> float:
    """The penalised log loss; its gradient goes to `slope`.

    `inputs` is [block, input, cell] and `masses` is [block, label, cell]. `weights` holds the
    layers [hidden, input] and [label − 1, hidden + 1]. A layer's last input is the constant 1.
    """
    width, outputs = inputs.shape[1], masses.shape[1] - 1
    first, second = weights[: hidden * width], weights[hidden * width :]
    first_slope, second_slope = slope[: hidden * width], slope[hidden * width :]
    loss = _penalty(first, width, ridge, first_slope)
    loss += _penalty(second, hidden + 1, ridge, second_slope)
    active, blame = np.zeros((hidden + 1, BLOCK)), np.zeros((hidden, BLOCK))
    logits = np.zeros((outputs, BLOCK))
    for block in range(len(inputs)):
        _forward(first, inputs[block], active)
        for cell in range(BLOCK):
            active[hidden, cell] = 1.0
        for unit in range(hidden):
            for cell in range(BLOCK):
                active[unit, cell] = max(active[unit, cell], 0.0)
        _forward(second, active, logits)
        loss += _log_loss(logits, masses[block])
        _add_slope(logits, active, second_slope)
        _backward(second, logits, active, blame)
        _add_slope(blame, inputs[block], first_slope)
    return loss


@repeatable_kernel
def _penalty(layer: Floats, width: int, ridge: float, slope: Floats) -> float:
    """The ridge on a flat layer of `width` inputs, sparing its biases. It sets `slope`."""
    for i in range(len(layer)):
        slope[i] = 0.0 if i % width == width - 1 else ridge * layer[i]
    return _dot(slope, layer) / 2


@repeatable_kernel
def _forward(layer: Floats, inputs: Floats, outputs: Floats) -> None:
    """outputs[output, cell] = layer[output, input] @ inputs[input, cell], for a flat `layer`."""
    width = len(inputs)
    for output in range(len(layer) // width):
        for cell in range(BLOCK):
            outputs[output, cell] = 0.0
        for source in range(width):
            weight = layer[output * width + source]
            for cell in range(BLOCK):
                outputs[output, cell] += weight * inputs[source, cell]


@repeatable_kernel
def _log_loss(logits: Floats, masses: Floats) -> float:
    """The loss of a block. `logits[label − 1, cell]` becomes the loss's slope in each logit."""
    loss = 0.0
    for cell in range(BLOCK):
        top, mass = 0.0, masses[0, cell]
        for k in range(len(logits)):
            top = max(top, logits[k, cell])
            mass += masses[k + 1, cell]
            loss -= masses[k + 1, cell] * logits[k, cell]
        total = math.exp(-top) if top else 1.0
        for k in range(len(logits)):
            logits[k, cell] = math.exp(logits[k, cell] - top) if logits[k, cell] < top else 1.0
            total += logits[k, cell]
        loss += mass * (top + math.log(total))
        for k in range(len(logits)):
            logits[k, cell] = mass * logits[k, cell] / total - masses[k + 1, cell]
    return loss


@repeatable_kernel
def _backward(layer: Floats, errors: Floats, active: Floats, blame: Floats) -> None:
    """Carry `errors[output, cell]` back through a flat `layer` and the rectifier, to `blame`."""
    for unit in range(len(blame)):
        for cell in range(BLOCK):
            blame[unit, cell] = 0.0
        for output in range(len(errors)):
            weight = layer[output * len(active) + unit]
            for cell in range(BLOCK):
                blame[unit, cell] += weight * errors[output, cell] * (active[unit, cell] > 0)


@repeatable_kernel
def _add_slope(errors: Floats, inputs: Floats, slope: Floats) -> None:
    """slope[output, input] += errors[output, cell] @ inputs[input, cell]ᵀ, for a flat `slope`."""
    for output in range(len(errors)):
        for source in range(len(inputs)):
            total = 0.0
            for cell in range(BLOCK):
                total += errors[output, cell] * inputs[source, cell]
            slope[output * len(inputs) + source] += total


@repeatable_kernel
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@repeatable_kernel
def _add(target: Floats, scale: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += scale * source[i]
