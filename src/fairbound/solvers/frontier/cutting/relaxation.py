"""Step 1: the most accurate fair channel among those that no inequality has yet ruled out."""

from dataclasses import dataclass

import numpy as np

from fairbound.arrays import Floats
from fairbound.solvers.frontier.cutting.linear import GrowingProgram
from fairbound.solvers.frontier.program import Program

# The simplex cannot pivot on a weight this small, so its rate's window is widened by it instead.
_FAINT = 1e-8


@dataclass(frozen=True, eq=False)
class FairChannels:
    """The channels that meet `program`'s constraints at `alpha`, whether achievable or not.

    `shares[pair]` are the masses of all pairs, empty ones included.
    """

    program: Program
    shares: Floats
    alpha: float

    @property
    def accuracy(self) -> Floats:
        """What each entry of a flattened channel adds to the accuracy."""
        return self._per_entry(self.program.scores(np.zeros(len(self.program)))[None]).ravel()

    def linear_program(self, gains: Floats) -> GrowingProgram:
        """Its first variables are a flattened channel, and its first rows the constraints."""
        program, lp = self.program, GrowingProgram()
        windows = program.windows()
        lp.add_variables(gains, 0.0, 1.0)
        lp.add_variables(np.zeros(len(windows)), 0.0, 1.0)
        rates = self._per_entry(program.matrix())
        faint = np.where(rates < _FAINT, rates, 0.0)
        lp.add_rows(
            np.hstack([rates - faint, -windows.T]), -faint.sum(axis=1), program.widths(self.alpha)
        )
        lp.add_rows(np.eye(len(gains) // program.labels).repeat(program.labels, axis=1), 1.0, 1.0)
        return lp

    def _per_entry(self, weights: Floats) -> Floats:
        """Rows of weights on the confusion masses, as weights on a flattened channel."""
        shares = self.shares.repeat(self.program.labels)
        return np.asarray((weights.reshape(len(weights), len(shares)) * shares)[:, shares > 0])


class Relaxation:
    """A linear program whose optimum bounds the frontier from above, and falls with each cut."""

    def __init__(self, fair: FairChannels, likelihoods: Floats) -> None:
        self._program, self._likelihoods = fair.program, likelihoods
        self._size = len(likelihoods) * fair.program.labels
        self._lp = fair.linear_program(fair.accuracy)

    def solve(self) -> tuple[float, Floats, Floats]:
        """The bound, the channel that attains it, and the fairness constraints' prices."""
        bound, values, prices = self._lp.maximise()
        channel = values[: self._size].reshape(-1, self._program.labels)
        return bound, channel, prices[: len(self._program)]

    def cut(self, pieces: Floats) -> None:
        """Add the inequality of `pieces[pair, piece]`, with a variable for each maximum in it."""
        labels, count = self._program.labels, pieces.shape[1]
        tops = self._lp.add_variables(np.zeros(labels), -np.inf, np.inf)
        below_tops = np.hstack(
            [np.kron(pieces.T, np.eye(labels)), -np.tile(np.eye(labels), (count, 1))]
        )
        self._lp.add_rows(below_tops, -np.inf, 0.0, np.append(np.arange(self._size), tops))
        self._lp.add_rows(np.ones((1, labels)), -np.inf, envelope(pieces, self._likelihoods), tops)


def envelope(pieces: Floats, columns: Floats) -> float:
    """Σ_column max_piece piece·column: one side of Blackwell's inequality, or the other.

    >>> envelope(np.eye(2), np.array([[0.8, 0.2], [0.4, 0.6]]))
    1.4
    """
    return float((pieces.T @ columns).max(axis=0).sum())
