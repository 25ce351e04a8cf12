"""The linear algebra of the interior-point method."""

from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from fairbound.arrays import Flags, Floats, Indices
from fairbound.compiled import kernel
from fairbound.errors import ConvergenceError
from fairbound.solvers.frontier.program import Program

# Counted cells hold a few pairs each. Below this share, skipping the zeros beats a dense product.
_SPARSE = 0.1


class Equations:
    """The constraints, with windows of these widths, as equations on chances [prediction, cell].

    The first `cells` cells are the table's, and the rest are the constraints' own. Cells that hold
    one group only are kept together, since most of their posterior is zero.
    """

    def __init__(self, program: Program, by_pair: Floats, widths: Floats) -> None:
        size, labels = len(program), program.labels
        self._labels, self._widths = labels, widths
        present = by_pair.reshape(program.groups, labels, -1).any(axis=1)
        only_group = np.where(present.sum(axis=0) == 1, present.argmax(axis=0), -1)
        order = np.argsort(only_group, kind="stable")
        mass = by_pair.sum(axis=0)
        self._only_group = only_group[order]
        self._posterior = (by_pair / mass).take(order, axis=1)
        self.mass = np.concatenate([mass[order], np.full(size, 0.1 / size)])
        self._fixed = np.zeros((labels, len(by_pair)))
        self._swaps = np.array(list(combinations(range(labels), 2)))
        self._is_sparse = np.count_nonzero(by_pair) < _SPARSE * by_pair.size

        identity = sparse.eye_array(size, format="csr")
        self._contrast = (identity - identity[program.anchor])[np.flatnonzero(program.followers)]
        self._prices = self._contrast.T
        j, y, k = np.nonzero(program.weights)
        place = (k * program.groups + program.group[j]) * labels + y
        rates = sparse.csr_array((program.weights[j, y, k], (j, place)), (size, self._fixed.size))
        self._rates = self._contrast @ rates
        self._charges = self._rates.T
        self.count: int = self._contrast.shape[0]

    @property
    def cells(self) -> int:
        return len(self._only_group)

    def reward(self) -> Floats:
        """The chance that each [prediction, cell] is right."""
        by_label = self._posterior.reshape(-1, self._labels, self.cells).sum(axis=0)
        return np.hstack([by_label, np.zeros((self._labels, len(self._widths)))])

    def prices(self, duals: Floats) -> Floats:
        """The constraints' prices, from the equations' multipliers."""
        return np.asarray(self._prices @ duals)

    def confusion(self, chance: Floats) -> Floats:
        """The confusion masses [group, label, prediction]."""
        return self._by_prediction(chance).T.reshape(-1, self._labels, self._labels)

    def residual(self, chance: Floats) -> Floats:
        """How far each equation is from holding."""
        heights = self._widths * chance[0, self.cells :]
        rates = self._rates @ self._by_prediction(chance).ravel()
        return np.asarray(rates - self._contrast @ heights)

    def charge(self, duals: Floats) -> Floats:
        """What these multipliers take from each score [prediction, cell]."""
        by_pair = (self._charges @ duals).reshape(self._fixed.shape)
        charge = np.zeros((self._labels, len(self.mass)))
        for pairs, cells in self._blocks():
            charge[:, cells] = by_pair[:, pairs] @ self._posterior[pairs, cells]
        charge[0, self.cells :] = -self._widths * self.prices(duals) / self.mass[self.cells :]
        return charge

    def normal_matrix(self, ratio: Floats) -> Floats:
        """How the residuals answer the multipliers, where `ratio` is chance over slack."""
        own = slice(self.cells, None)
        root = np.sqrt(ratio * np.sqrt(self.mass / ratio.sum(axis=0)))
        curvature = np.zeros(self._fixed.shape * 2)
        for (k, other), trade in zip(self._swaps.tolist(), self._trades(root), strict=True):
            curvature[k, :, k] += trade
            curvature[other, :, other] += trade
            curvature[k, :, other] = curvature[other, :, k] = -trade
        normal = self._rates @ (self._rates @ curvature.reshape(self._fixed.size, -1)).T
        give = root[0, own] ** 2 * (root[1:, own] ** 2).sum(axis=0)
        give *= (self._widths / self.mass[own]) ** 2
        return np.asarray(normal + self._contrast @ (give[:, None] * self._prices.toarray()))

    def fix(self, is_open: Flags, choice: Indices) -> None:
        """Give each cell that is not open its `choice` for good, and drop it."""
        closing = (choice == np.arange(self._labels)[:, None]) & ~is_open
        self._fixed = self._by_prediction(closing.astype(np.float64))
        self._posterior = self._posterior.compress(is_open[: self.cells], axis=1)
        self._only_group = self._only_group[is_open[: self.cells]]
        self.mass = self.mass[is_open]

    def _trades(self, root: Floats) -> Floats:
        """The posteriors' second moments [swap, pair, pair], weighted by each swap's ease."""
        size = len(self._posterior)
        if self._is_sparse:
            by_pairs = np.zeros((size, size, len(self._swaps)))
            _add_sparse_trades(self._posterior, root, self._swaps, by_pairs)
            return by_pairs.transpose(2, 0, 1)
        trades = np.zeros((len(self._swaps), size, size))
        for pairs, cells in self._blocks():
            for trade, (k, other) in zip(trades, self._swaps.tolist(), strict=True):
                scaled = self._posterior[pairs, cells] * (root[k, cells] * root[other, cells])
                trade[pairs, pairs] += scaled @ scaled.T
        return trades

    def _by_prediction(self, chance: Floats) -> Floats:
        """The confusion masses as [prediction, pair]."""
        masses, total = chance * self.mass, self._fixed.copy()
        for pairs, cells in self._blocks():
            total[:, pairs] += masses[:, cells] @ self._posterior[pairs, cells].T
        return total

    def _blocks(self) -> list[tuple[slice, slice]]:
        """The [pairs, cells] parts of the posterior that are not all zero, sized for the cache."""
        labels, groups = self._labels, len(self._posterior) // self._labels
        edges = np.searchsorted(self._only_group, np.arange(-1, groups + 1)).tolist()
        blocks = []
        for group, (start, end) in enumerate(pairwise(edges), -1):
            pairs = (
                slice(0, groups * labels)
                if group < 0
                else slice(group * labels, (group + 1) * labels)
            )
            length = max(32_768 // (pairs.stop - pairs.start), 256)
            blocks += [
                (pairs, slice(at, min(at + length, end))) for at in range(start, end, length)
            ]
        return blocks


@kernel
def _add_sparse_trades(posterior: Floats, root: Floats, swaps: Indices, trades: Floats) -> None:
    """Add up `trades[pair, pair, swap]` from `posterior[pair, cell]` and `root[label, cell]`."""
    held, ease = np.zeros(len(posterior), np.int64), np.zeros(len(swaps))
    for cell in range(posterior.shape[1]):
        count = 0
        for pair in range(len(posterior)):
            held[count] = pair
            count += posterior[pair, cell] > 0
        for swap in range(len(swaps)):
            ease[swap] = (root[swaps[swap, 0], cell] * root[swaps[swap, 1], cell]) ** 2
        for i in range(count):
            for j in range(count):
                both = posterior[held[i], cell] * posterior[held[j], cell]
                for swap in range(len(swaps)):
                    trades[held[i], held[j], swap] += both * ease[swap]


class Step(NamedTuple):
    """A change to each part of the iterate."""

    duals: Floats
    chance: Floats
    slack: Floats


class NewtonSystem:
    """The Newton equations at one iterate, factored once for several right-hand sides."""

    def __init__(self, equations: Equations, chance: Floats, slack: Floats) -> None:
        self._equations, self._chance, self._slack = equations, chance, slack
        self._ratio = chance / slack
        self._total = self._ratio.sum(axis=0)
        self._factor = _cholesky(equations.normal_matrix(self._ratio))

    def step(self, wanted: Floats) -> Step:
        """The step that meets the equations, and changes chance × slack by `wanted`."""
        push = wanted / self._slack
        lift = push.sum(axis=0) / self._total
        residual = self._equations.residual(self._chance + push - self._ratio * lift)
        duals = linalg.cho_solve(self._factor, residual, check_finite=False)
        slack = self._equations.charge(duals)
        slack += lift - np.einsum("kx,kx->x", self._ratio, slack) / self._total
        return Step(duals, push - self._ratio * slack, slack)


def _cholesky(matrix: Floats) -> Any:
    """Equations may repeat one another, so the least ridge that lets it factor is added."""
    diagonal = matrix.diagonal().copy()
    for ridge in 10.0 ** np.arange(-15, 1):
        np.fill_diagonal(matrix, diagonal * (1 + ridge) + ridge)
        try:
            return linalg.cho_factor(matrix, check_finite=False)
        except linalg.LinAlgError:
            continue
    raise ConvergenceError("The frontier's Newton system could not be factored.")
