"""Randomised classifiers that decide by linear scores of a cell's posterior."""

from dataclasses import dataclass

import numpy as np

from fairbound.arrays import Floats

_CENTRING_STEPS = 12


@dataclass(frozen=True, eq=False)
class Rule:
    """A mixture: with chance `shares[i]`, predict what `scores[i]` ranks highest.

    `scores[i, group, label, prediction]` is averaged over the cell's posterior. With a `softness`
    above 0, predictions whose scores are about that close share the cell between them.
    """

    shares: Floats
    scores: Floats
    softness: float = 0.0

    def apply(self, masses: Floats) -> Floats:
        """The chance of each prediction, [cell, prediction], for any [cell, group, label]."""
        labels = self.scores.shape[-1]
        by_pair = masses.reshape(len(masses), -1).T
        total = np.ones(len(by_pair)) @ by_pair
        decisions = np.zeros((labels, len(masses)))
        for share, scores in zip(self.shares, self.scores, strict=True):
            score = scores.reshape(-1, labels).T @ by_pair
            shortfall = score.max(axis=0) - score
            if self.softness:
                chance = soft_choice(shortfall / np.where(total > 0, total * self.softness, 1.0))
            else:
                chance = shortfall == 0
            decisions += chance * (share / chance.sum(axis=0))
        return decisions.T

    def confusion(self, by_pair: Floats) -> Floats:
        """The rule's confusion masses [group, label, prediction] on masses [pair, cell]."""
        return np.asarray(by_pair @ self.apply(by_pair.T)).reshape(self.scores.shape[1:])


def soft_choice(shortfall: Floats) -> Floats:
    """Chances 1 / (level + shortfall[prediction, cell]), at the level where they sum to 1.

    This is the choice that a logarithmic barrier makes. Newton's method on the reciprocal of the
    sum, which is concave, rises to the level without overshooting.
    """
    level = np.ones(shortfall.shape[1])
    for _ in range(_CENTRING_STEPS):
        chance = 1 / (level + shortfall)
        total = chance.sum(axis=0)
        if total.max(initial=1.0) < 1 + 1e-12:
            break
        level += total * (total - 1) / np.square(chance).sum(axis=0)
    return np.asarray(chance / total)
