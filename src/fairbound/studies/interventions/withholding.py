"""CalEqOdds (Pleiss et al. 2017): equal costs that keep the scores calibrated."""

from dataclasses import dataclass

import numpy as np

from fairbound.arrays import Codes, Flags, Floats


@dataclass(frozen=True, eq=False)
class Withholding:
    """With probability `share[group]`, a row's score is replaced by `base_rate[group]`."""

    share: Floats
    base_rate: Floats

    def chance(self, score: Floats, group: Codes) -> Floats:
        """The probability that the score given out is above one half."""
        share = self.share[group]
        return np.asarray((1 - share) * (score > 0.5) + share * (self.base_rate[group] > 0.5))


def fit_withholding(
    score: Floats, positive: Flags, group: Codes, groups: int, *, miss_weight: float
) -> Withholding:
    """Raise every group's cost to that of the worst served, by withholding scores at random.

    The cost is `miss_weight` times the mean of 1 − score over positive rows, plus the rest times
    the mean score over negative rows. Where withholding every score costs less than the worst
    group pays, no share is enough, and the nearest is taken.
    """
    pair = 2 * group + positive
    people = np.bincount(pair, minlength=2 * groups).reshape(groups, 2)
    summed = np.bincount(pair, score, minlength=2 * groups).reshape(groups, 2)
    base_rate = people[:, 1] / np.maximum(people.sum(axis=1), 1)
    mean = summed / np.maximum(people, 1)
    judged = (people > 0).all(axis=1)

    def cost(on_negatives: Floats, on_positives: Floats) -> Floats:
        return (1 - miss_weight) * on_negatives + miss_weight * (1 - on_positives)

    present = cost(mean[:, 0], mean[:, 1])
    room = cost(base_rate, base_rate) - present
    needed = present.max(where=judged, initial=0.0) - present
    share = np.divide(needed, room, out=np.zeros(groups), where=judged & (room > 0))
    return Withholding(np.clip(share, 0, 1), base_rate)
