"""Find the players that say nothing about the group or the label on held-out rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fairbound.arrays import Floats
from fairbound.estimators.scoring import Scorer, State
from fairbound.threads import in_threads

_BLOCK = 2048
_FEWEST_ROW_ORDERS = 60_000
_MOST_ORDERS = 16
# In standard errors: the gain that keeps a player, and the reach of a 95% interval.
_KEPT_ABOVE, _Z95 = 1.65, 1.96


class Screening(NamedTuple):
    """The `silent` players, each with the most bits that it might still hold, and the `proxies`.

    A proxy tells the groups apart among rows of one label.
    """

    silent: dict[int, float]
    proxies: list[int]


def screen(scorer: Scorer, levels: Sequence[int], size: float) -> Screening:
    """Sort the players by what they say.

    A player is judged by its mean gain in log loss over random subsets of the others, so that one
    that matters only with a partner is kept, and so is each of two copies. `size` is the number of
    independent rows.
    """
    rows = scorer.rows
    players = [p for p in range(len(rows.players)) if p not in scorer.screened_out]
    if not players:
        return Screening({}, [])
    parts = scorer.parts(_BLOCK)
    orders = min(_MOST_ORDERS, -(-_FEWEST_ROW_ORDERS // len(rows)))
    jobs = zip(parts, np.random.default_rng(scorer.seed).spawn(len(parts)), strict=True)
    means, variances = zip(
        *in_threads(lambda job: _gains(*job, players, orders), jobs), strict=True
    )
    share = np.array([[[part.rows.weight.sum()]] for part in parts]) / rows.weight.sum()
    gain, on_group = (share * means).sum(axis=0).T
    error, group_error = np.sqrt((share**2 * variances).sum(axis=0)).T
    # The penalty can silence a weak column, whose gain and error are then both zero. It would
    # have been heard above two standard deviations of the chi-square of its own table.
    classes = len(rows.groups) * len(rows.labels)
    freedom = (classes - 1) * np.array([max(levels[player] - 1, 1) for player in players])
    one_freedom = 1 / (2 * size * np.log(2))
    most = np.maximum(gain, 0) + _Z95 * (error + np.sqrt(2 * freedom) * one_freedom)
    is_silent = gain <= _KEPT_ABOVE * error + one_freedom
    is_proxy = ~is_silent & (on_group > _KEPT_ABOVE * group_error)
    return Screening(
        {players[place]: float(most[place]) for place in np.flatnonzero(is_silent)},
        [players[place] for place in np.flatnonzero(is_proxy)],
    )


def _gains(
    part: Scorer, rng: np.random.Generator, players: Sequence[int], orders: int
) -> tuple[Floats, Floats]:
    """The mean and the variance of each player's two gains on one block, in bits."""
    gains = np.zeros((len(players), 2, len(part.rows)))
    for _ in range(orders):
        order = rng.permutation(len(players))
        for direction in (order, order[::-1]):
            state = part.start()
            before = _log_likelihood(part, state)
            for place in direction:
                state = part.extend(state, players[place])
                after = _log_likelihood(part, state)
                gains[place] += (after - before) / (2 * orders)
                before = after
    return np.average(gains, axis=2, weights=part.rows.weight), part.rows.variance_of_mean(gains)


def _log_likelihood(part: Scorer, state: State) -> Floats:
    """Of each row's group and label, and of its group given its label, as [2, row]."""
    estimate = part.read(state)
    own = estimate.per_row(estimate.fitted)
    of_label = np.einsum("xay->xy", estimate.fitted)[estimate.cell, part.rows.label]
    return np.log2([own, own / of_label])
