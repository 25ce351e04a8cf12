"""The convex problem inside the search, in which piece i is tied to prediction i.

It maximises Σ_i a_i·channel[:, i] − Σ_cell max_i a_i·likelihoods[:, cell] over pieces in [-1, 1].
By duality that is the channel's distance from the achievable ones, so it has a cut exactly when
the channel cannot be achieved.
"""

from typing import NamedTuple

import numpy as np

from fairbound.arrays import Floats
from fairbound.solvers.frontier.cutting.linear import GrowingProgram
from fairbound.solvers.frontier.rule import Rule

ACHIEVABLE = 1e-8
"""A channel within this distance of an achievable one, summed over its entries, counts as one."""

# A search stops at a cut that is certainly this share of the deepest one.
_DEEP_ENOUGH = 0.5
# The program's prices swing widely, so a pass moves only this far to them from the best pieces.
_STEP = 0.2


class Separation(NamedTuple):
    """`pieces[pair, prediction]` cut to at least this `depth`, and none cut beyond `distance`."""

    pieces: Floats
    depth: float
    distance: float


class Hull:
    """The mixtures of the rules met so far, and the pieces that part a target from them.

    The targets are the channels that the first variables of `lp` may be. Its prices are pieces,
    and a pass over the cells either confirms their cut or finds a rule that the hull lacks.
    """

    def __init__(self, lp: GrowingProgram, likelihoods: Floats, labels: int) -> None:
        self._lp, self._likelihoods, self._labels = lp, likelihoods, labels
        size = len(likelihoods) * labels
        misses = lp.add_variables(np.full(2 * size, -1.0), 0.0, np.inf)
        # A target equals a mixture plus its misses, and the mixture's shares sum to 1.
        same, totals = np.eye(size + 1, size), np.eye(size + 1)[-1]
        columns = np.append(np.arange(size), misses)
        self._rows = lp.add_rows(np.hstack([same, -same, same]), totals, totals, columns)
        self._first_rule = misses[-1] + 1
        self._rules: list[Floats] = []
        self._shares = np.zeros(0)
        self.passes = 0
        self._add_rule(np.zeros((len(likelihoods), labels)))

    def separate(self, most_passes: int) -> Separation:
        """A deep cut of every target, or the best found within so many passes over the cells."""
        last = self.passes + most_passes
        best, floor, depth = np.zeros((len(self._likelihoods), self._labels)), 0.0, -np.inf
        while True:
            self._forget_idle_rules()
            loss, values, prices = self._lp.maximise()
            self._shares, distance = values[self._first_rule :], max(0.0, -loss)
            if distance < ACHIEVABLE or depth > _DEEP_ENOUGH * distance or self.passes >= last:
                return Separation(best, depth, distance)
            priced, reach = prices[self._rows[:-1]].reshape(best.shape), prices[self._rows[-1]]
            for step in (_STEP, 1.0) if np.isfinite(depth) else (1.0,):
                # No target scores under `least` on these pieces.
                pieces = best + step * (priced - best)
                least = floor + step * (reach + distance - floor)
                channel = self._add_rule(pieces)
                if (found := float(least - np.vdot(pieces, channel))) > depth:
                    best, floor, depth = pieces, least, found
                if np.vdot(priced, channel) > reach + _STEP * (distance - depth) / 2:
                    break

    def nearest(self) -> tuple[Floats, Floats]:
        """The shares, and scores [rule, pair, prediction], of the last search's nearest mixture."""
        mixed = np.flatnonzero(self._shares > 1e-12)
        return self._shares[mixed] / self._shares[mixed].sum(), np.array(self._rules)[mixed]

    def _add_rule(self, pieces: Floats) -> Floats:
        """Add the rule that predicts each cell's highest piece, and return its channel."""
        # The nudge makes a tie fall the same way wherever the rule is applied.
        scores = pieces - 1e-11 * np.arange(self._labels)
        channel = self._likelihoods @ Rule(np.ones(1), scores[None]).apply(self._likelihoods.T)
        self._lp.add_column(self._rows, np.append(-channel, 1.0))
        self._rules.append(scores)
        self.passes += 1
        return np.asarray(channel)

    def _forget_idle_rules(self) -> None:
        """The program slows as it grows, so old rules that bear no weight are dropped."""
        recent = 2 * len(self._rows) + 30
        if len(self._rules) > 2 * recent:
            idle = np.flatnonzero(self._shares[:-recent] == 0)
            self._lp.delete_variables(self._first_rule + idle)
            self._rules = list(np.delete(self._rules, idle, axis=0))
