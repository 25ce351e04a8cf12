"""Column generation, the fastest method where constraints are few.

A master program mixes the rules found so far. Its prices define the linear score whose rule would
improve the mixture most, and one pass over the cells finds that rule and an upper bound.

The master is: maximise gain·x subject to matrix·x ≤ room and x ≥ 0. Its variables are a slack for
each row, each anchor's height in its window, and each rule's share. What the shares leave goes to
guessing uniformly, which is fair by every metric, so x = 0 is always a feasible start. Rows j and
m + j keep constraint j under the top and over the bottom of its window; the last sums the shares.
"""

import numpy as np

from fairbound.arrays import Floats, Indices
from fairbound.compiled import kernel, vector_kernel
from fairbound.solvers.frontier.program import Point, Program
from fairbound.solvers.frontier.rule import Rule

_TARGET_GAP = 1e-9
_MOST_RULES = 3000
_BLOCK = 256
# Far above rounding error and far below the tolerance: a tie falls the same way wherever the rule
# is applied, and the master, whose windows may have no width, does not cycle.
_NUDGE = 1e-11


class ColumnGeneration:
    """Solves one program at any alpha, keeping its rules and prices from each solve to the next."""

    def __init__(self, program: Program, by_pair: Floats) -> None:
        self._program, self._by_pair = program, by_pair
        size, labels = len(program), program.labels
        rows = 2 * size + 1
        windows = program.windows()
        self._first_rule = self._used = rows + len(windows)
        capacity = self._first_rule + _MOST_RULES
        self._matrix = np.zeros((capacity, rows))
        self._matrix[:rows] = np.eye(rows)
        self._matrix[rows : self._used, :-1] = np.hstack([windows, -windows])
        self._gain = np.zeros(capacity)
        self._scores = np.zeros((capacity, len(by_pair), labels))
        self._confusions = np.zeros_like(self._scores)
        weights = program.matrix()
        self._contrasts = weights - weights[program.anchor]
        self._reward = program.scores(np.zeros(size)).reshape(-1, labels)
        self._guessing = np.outer(by_pair.sum(axis=1), np.full(labels, 1 / labels))
        self._prices = np.zeros(size)
        self._jitter = _NUDGE * np.random.default_rng(0).uniform(0.1, 1, rows)

    def solve(self, alpha: float) -> Point:
        """The best point found. The caller checks its certificate."""
        program = self._program
        if self._used > self._first_rule + _MOST_RULES // 2:
            self._used = self._first_rule
        widths = program.widths(alpha)
        room = np.concatenate([widths, np.zeros(len(program)), [1.0]]) + self._jitter
        basis, prices = np.arange(len(room)), self._prices.copy()
        self._used, bound = _generate(
            self._by_pair, self._contrasts, self._reward, program.anchor, widths,
            self._matrix, self._gain, self._scores, self._confusions, self._used,
            basis, room, prices,
        )  # fmt: skip
        self._prices = prices
        mixed = (basis >= self._first_rule) & (room > 0)
        rules, shares = basis[mixed], room[mixed] / max(room[mixed].sum(), 1.0)
        scores, confusions = self._scores[rules], self._confusions[rules]
        if shares.sum() < 1 - 1e-12:
            shares = np.append(shares, 1 - shares.sum())
            scores = np.concatenate([scores, [np.zeros_like(self._reward)]])
            confusions = np.concatenate([confusions, [self._guessing]])
        shape = (program.groups, program.labels, program.labels)
        confusion = np.einsum("i,ipk->pk", shares, confusions)
        value = float(np.vdot(confusion, self._reward))
        rule = Rule(shares, scores.reshape(-1, *shape))
        return Point(alpha, value, max(bound - value, 0.0), confusion.reshape(shape), rule, prices)


@kernel
def _generate(
    by_pair: Floats,
    contrasts: Floats,
    reward: Floats,
    anchor: Indices,
    widths: Floats,
    matrix: Floats,
    gain: Floats,
    scores: Floats,
    confusions: Floats,
    used: int,
    basis: Indices,
    level: Floats,
    centre: Floats,
) -> tuple[int, float]:
    """Add rules until the master meets the bound. Return the columns in use, and the bound.

    `contrasts[constraint, pair, prediction]` gives a rate less its anchor's. `basis` and `level`
    start as the slacks and the room, and end as the master's solution. `centre` ends as the prices
    with the lowest bound.
    """
    size, rows, labels = len(widths), len(level), reward.shape[1]
    inverse, duals, prices = np.zeros((rows, rows)), np.zeros(rows), np.zeros(size)
    for row in range(rows):
        inverse[row, row] = 1.0
    bound, pull, steady = np.inf, 1.0, 0.0 if size <= 4 else 0.7
    while used < len(gain):
        value = 1 / labels + _simplex(matrix, gain, used, basis, level, inverse, duals)
        if bound - value < _TARGET_GAP:
            break
        for j in range(size):
            prices[j] = pull * centre[j] + (1 - pull) * (duals[j] - duals[size + j])
        _balance(prices, anchor)
        _score(reward, contrasts, prices, scores[used])
        _best_rule(by_pair, scores[used], confusions[used])
        gain[used] = _inner(reward, confusions[used]) - 1 / labels
        matrix[used, rows - 1] = 1.0
        trial = gain[used] + 1 / labels + labels * _NUDGE
        profit = gain[used] - duals[rows - 1]
        for j in range(size):
            contrast = _inner(contrasts[j], confusions[used])
            matrix[used, j], matrix[used, size + j] = contrast, -contrast
            trial += max(prices[j], 0.0) * widths[j] - prices[j] * contrast
            profit -= (duals[j] - duals[size + j]) * contrast
        used += 1
        if trial < bound:
            bound = trial
            for j in range(size):
                centre[j] = prices[j]
        # Prices pulled towards the best so far oscillate less, but may find no useful rule.
        if profit < _NUDGE and pull == 0:
            break
        pull = 0.0 if profit < _NUDGE else steady
    return used, bound


@kernel
def _balance(prices: Floats, anchor: Indices) -> None:
    """Set each anchor's price so that its rate's prices sum to zero."""
    for j in range(len(prices)):
        if anchor[j] == j:
            prices[j] = 0.0
        else:
            prices[anchor[j]] -= prices[j]


@kernel
def _score(reward: Floats, contrasts: Floats, prices: Floats, scores: Floats) -> None:
    """Fill `scores[pair, prediction]` with the Lagrangian's, nudged to break ties."""
    for pair in range(reward.shape[0]):
        for k in range(reward.shape[1]):
            total = reward[pair, k] - k * _NUDGE
            for j in range(len(prices)):
                total -= prices[j] * contrasts[j, pair, k]
            scores[pair, k] = total


@kernel
def _inner(left: Floats, right: Floats) -> float:
    total = 0.0
    for row in range(left.shape[0]):
        for column in range(left.shape[1]):
            total += left[row, column] * right[row, column]
    return total


@vector_kernel
def _best_rule(by_pair: Floats, scores: Floats, confusion: Floats) -> None:
    """Fill `confusion[pair, prediction]` for the rule that follows `scores[pair, prediction]`.

    `by_pair[pair, cell]` is read in blocks that stay in the cache, by loops that vectorise.
    """
    pairs, labels = scores.shape
    lead, best, choice = np.zeros(_BLOCK), np.zeros(_BLOCK), np.zeros(_BLOCK)
    for pair in range(pairs):
        for k in range(labels):
            confusion[pair, k] = 0.0
    for start in range(0, by_pair.shape[1], _BLOCK):
        count = min(_BLOCK, by_pair.shape[1] - start)
        for x in range(count):
            best[x] = choice[x] = 0.0
        for k in range(1, labels):
            for pair in range(pairs):
                masses, edge = by_pair[pair, start:], scores[pair, k] - scores[pair, 0]
                for x in range(count):
                    lead[x] += edge * masses[x]
            for x in range(count):
                choice[x] = k if lead[x] > best[x] else choice[x]
                best[x] = lead[x] if lead[x] > best[x] else best[x]
                lead[x] = 0.0
        for pair in range(pairs):
            masses = by_pair[pair, start:]
            for k in range(labels):
                total = 0.0
                for x in range(count):
                    total += masses[x] * (choice[x] == k)
                confusion[pair, k] += total


@kernel
def _simplex(
    matrix: Floats,
    gain: Floats,
    used: int,
    basis: Indices,
    level: Floats,
    inverse: Floats,
    duals: Floats,
) -> float:
    """Pivot to the optimum over the first `used` of `matrix[column, row]`, and return its value.

    `inverse` is that of the basis, and `level` holds the basic variables.
    """
    rows = len(level)
    direction = np.zeros(rows)
    for _ in range(100 * rows):
        for row in range(rows):
            duals[row] = 0.0
            for i in range(rows):
                duals[row] += gain[basis[i]] * inverse[i, row]
        entering, steepest = -1, _NUDGE / 2
        for column in range(used):
            profit = gain[column]
            for row in range(rows):
                profit -= duals[row] * matrix[column, row]
            if profit > steepest:
                entering, steepest = column, profit
        if entering < 0:
            break
        leaving, step = -1, np.inf
        for i in range(rows):
            direction[i] = 0.0
            for row in range(rows):
                direction[i] += inverse[i, row] * matrix[entering, row]
            if direction[i] > 1e-9 and max(level[i], 0.0) < step * direction[i]:
                leaving, step = i, max(level[i], 0.0) / direction[i]
        if leaving < 0:
            break
        for row in range(rows):
            inverse[leaving, row] /= direction[leaving]
        for i in range(rows):
            if i != leaving:
                level[i] -= step * direction[i]
                for row in range(rows):
                    inverse[i, row] -= direction[i] * inverse[leaving, row]
        basis[leaving], level[leaving] = entering, step
    value = 0.0
    for i in range(rows):
        value += gain[basis[i]] * level[i]
    return value
