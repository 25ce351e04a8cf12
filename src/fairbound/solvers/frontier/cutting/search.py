"""Step 2: the difference-of-convex search for inequalities that a channel breaks."""

import numpy as np

from fairbound.arrays import Floats, Indices
from fairbound.solvers.frontier.cutting.hull import ACHIEVABLE, Hull
from fairbound.solvers.frontier.cutting.linear import GrowingProgram
from fairbound.solvers.frontier.cutting.relaxation import envelope

PIECES = 6
"""The authors' k."""

_RANDOM_STARTS = 2
_MOST_STEPS = 10
_PASSES_A_STEP = 500


class Search:
    """The convex-concave procedure on the slides' program, over k pieces a_i in [-1, 1]:

        maximise  Σ_j max_i a_i·channel[:, j] − Σ_cell max_i a_i·likelihoods[:, cell]

    A step ties each prediction to its highest piece, which makes the first sum linear, and solves
    the convex problem that is left. Steps repeat while the cut deepens.
    """

    def __init__(self, likelihoods: Floats, labels: int) -> None:
        self._likelihoods, self._labels = likelihoods, labels
        self._lp = GrowingProgram()
        self._lp.add_variables(np.zeros(len(likelihoods) * labels), 0.0, 1.0)
        self._hull = Hull(self._lp, likelihoods, labels)
        self._random = np.random.default_rng(0)

    def cuts(self, channel: Floats) -> list[Floats]:
        """The pieces [pair, piece] of each inequality found, from the tied start and random ones.

        A random start often ties every prediction to one piece, which cuts nothing. The tied
        start gives each prediction its own, and any other tying is a special case of that.
        """
        tried: set[bytes] = set()
        found = [self.descend(channel, self._drawn(), np.arange(self._labels), tried)]
        for start in (self._drawn() for _ in range(_RANDOM_STARTS)):
            found.append(self.descend(channel, start, _ties(start, channel), tried))
        return [pieces for pieces in found if self.depth(pieces, channel) > ACHIEVABLE]

    def descend(self, channel: Floats, pieces: Floats, ties: Indices, tried: set[bytes]) -> Floats:
        """The pieces at which the procedure stops, when prediction j starts on piece `ties[j]`.

        A step depends only on which predictions share a piece, so none in `tried` is repeated.
        """
        depth = self.depth(pieces, channel)
        for _ in range(_MOST_STEPS):
            if (sharing := (ties[:, None] == ties).tobytes()) in tried:
                break
            tried.add(sharing)
            stepped = self._convex_step(channel, pieces, ties)
            if (deeper := self.depth(stepped, channel)) <= depth:
                break
            pieces, depth, ties = stepped, deeper, _ties(stepped, channel)
        return pieces

    def depth(self, pieces: Floats, channel: Floats) -> float:
        """By how much the channel breaks the inequality of these pieces."""
        return envelope(pieces, channel) - envelope(pieces, self._likelihoods)

    def _convex_step(self, channel: Floats, pieces: Floats, ties: Indices) -> Floats:
        """Move the tied pieces to a deep cut, and the others out of its way."""
        tied, first, place = np.unique(ties, return_index=True, return_inverse=True)
        # Predictions on one piece act as a single prediction, the first of them.
        self._lp.fix((channel @ np.eye(self._labels)[first[place]]).ravel())
        solved = self._hull.separate(_PASSES_A_STEP).pieces[:, first]
        stepped = self._lowered(pieces, solved)
        stepped[:, tied] = solved
        return stepped

    def _lowered(self, pieces: Floats, tied: Floats) -> Floats:
        """Each piece, drawn towards -1 until it tops the `tied` ones in no cell.

        It then costs the convex problem nothing, yet can still strengthen the inequality, and win
        a prediction in the next step.
        """
        room = ((tied + 1).T @ self._likelihoods).max(axis=0).clip(0)
        height = (pieces + 1).T @ self._likelihoods
        scale = np.divide(room, height, out=np.ones_like(height), where=height > room).min(axis=1)
        return np.asarray(scale * (pieces + 1) - 1)

    def _drawn(self) -> Floats:
        return self._random.uniform(-1, 1, (len(self._likelihoods), max(PIECES, self._labels)))


def _ties(pieces: Floats, channel: Floats) -> Indices:
    """The highest piece at each prediction."""
    return np.asarray((pieces.T @ channel).argmax(axis=0))
