"""Shapley impacts on one estimator, with every source of their error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import ceil, log
from typing import NamedTuple

import numpy as np

from fairbound.analyses.game import BIAS, TERMS, VALUE, MeasureGame
from fairbound.analyses.intervals import Z95, bounds, corrected
from fairbound.analyses.measures import Quantity
from fairbound.analyses.quantities import cost_of_a_row
from fairbound.arrays import Floats
from fairbound.data.rows import Rows
from fairbound.progress import progress_bar
from fairbound.solvers.shapley import exact_shapley, paired_order_shapley
from fairbound.threads import in_threads

BLOCK = 2048
# Work is counted in rows read, never in seconds, so that results are the same on every machine.
_ROWS_OF_OVERHEAD = 1000
_EXACT_WORK = {"counts": 2.5e9, "crossfit": 2e7}
_SAMPLED_WORK = {"counts": 2.5e9, "crossfit": 1.2e8}
USUAL_PRECISION = 0.03
_FEWEST_DRAWS = 16
_SWEEPS_AT_ANY_SIZE = 6
# Sampling more subsets is pointless once their error is this small beside the rows' own.
_SMALL_BESIDE_ROWS = 0.5
_OPTIMISM_ROWS = 8 * BLOCK
_ALWAYS_EXACT = 4


@dataclass(frozen=True, eq=False)
class Impacts:
    """Arrays [player, product] in bits, whose last row is the sum over the players.

    `bias` is what counting may have added. `optimism` is how much more the models find in rows
    that they were fitted to than in held-out ones.
    """

    value: Floats
    bias: Floats
    row_variance: Floats
    subset_variance: Floats
    optimism: Floats
    exact: bool
    games: Sequence[MeasureGame]
    cut_short: bool = False

    @property
    def estimate(self) -> Floats:
        """The value, with what held-out scores lose to noise in the training rows put back."""
        return corrected(self.value, self.optimism)

    def bounds(self, z: float = Z95) -> tuple[Floats, Floats]:
        """The low and high ends, at `z` standard errors."""
        error = np.sqrt(self.row_variance + self.subset_variance)
        game = self.games[0]
        modelled = game.estimator.name != "counts"
        low, high = bounds(self.value, error, self.bias, self.optimism, modelled=modelled, z=z)
        reach = self.bias * [Quantity.SHARED_ABOUT_COLUMNS in own for own in game.products]
        # An information's variance grows with it, so one that chance made low also looks too sure.
        skew = z**2 / (2 * log(2) * game.estimator.rows.effective_size)
        skewed = np.array([not modelled and len(own) == 1 for own in game.products])
        return low + np.minimum(reach, 0), high + np.maximum(reach, 0) + skew * skewed

    def test_bounds(self, z: float) -> tuple[Floats, Floats]:
        """The ends that a finding must clear zero with, which no correction may help."""
        (low, high), moved = self.bounds(z), self.estimate - self.value
        return low - np.maximum(moved, 0), high - np.minimum(moved, 0)

    @property
    def people(self) -> float:
        """How many observations were scored."""
        return sum(float(game.estimator.rows.people.sum()) for game in self.games)

    @property
    def subset_error(self) -> float:
        """The worst product's standard error from sampled subsets, relative to its impacts."""
        scale = np.maximum(np.abs(self.value[:-1]).sum(axis=0), 1e-300)
        return float((np.sqrt(self.subset_variance[:-1]).sum(axis=0) / scale).max())


def shapley_impacts(
    game: MeasureGame, *, precision: float, seed: int, work_share: float = 1.0
) -> Impacts:
    """Exact where all subsets are affordable, else sampled until the error meets `precision`.

    A caller that plays several games gives each a `work_share` of the usual limits.
    """
    estimator, rng = game.estimator, np.random.default_rng(seed)
    wanted = [quantity for product in game.products for quantity in product]
    effort = work_share * (USUAL_PRECISION / precision) ** 2
    effort /= cost_of_a_row(wanted, estimator.rows, counted=estimator.name == "counts")
    # The fewest sweeps read each row four times for every player.
    affordable = max(
        2 * BLOCK, int(_SAMPLED_WORK[estimator.name] * effort / (4 * game.players + 1))
    )
    if len(estimator.rows) >= 2 * affordable:
        estimator = estimator.parts(affordable)[0]
        game = game.on(estimator)
    # A mean over blocks of rows is right for a single quantity, but not for a product of them.
    size = BLOCK if max(map(len, game.products)) == 1 else len(estimator.rows)
    blocks = [game.on(part) for part in estimator.parts(size)]
    optimism = _optimism(blocks, ceil(min(work_share, 4 * effort) * _OPTIMISM_ROWS), rng)
    exact_work = 2**game.players * (len(estimator.rows) + _ROWS_OF_OVERHEAD)
    with progress_bar("Sharing out the impacts") as advance:
        if game.players <= _ALWAYS_EXACT or exact_work <= _EXACT_WORK[estimator.name] * effort:
            worths = _with_total(exact_shapley(game, advance))
            variance = _row_variance(worths, estimator.rows)
            value, bias = worths[..., VALUE].copy(), worths[..., BIAS].copy()
            return Impacts(value, bias, variance, 0 * variance, optimism, True, [game])
        sweep = 2 * game.players * (len(estimator.rows) + _ROWS_OF_OVERHEAD * len(blocks))
        most_sweeps = effort * max(_SAMPLED_WORK[estimator.name] / sweep, _SWEEPS_AT_ANY_SIZE)
        return _Sampler(blocks, optimism, rng).run(precision, most_sweeps, advance)


def _shortfall(impacts: Impacts, precision: float) -> float:
    """How many times the subsets drawn so far the worst product needs."""
    error = np.sqrt(impacts.subset_variance[:-1]).sum(axis=0)
    allowed = np.maximum(
        precision * np.abs(impacts.value[:-1]).sum(axis=0),
        _SMALL_BESIDE_ROWS
        * precision
        / USUAL_PRECISION
        * np.sqrt(impacts.row_variance[:-1]).sum(axis=0),
    )
    return float(np.square(error / np.maximum(allowed, 1e-12)).max())


def _with_total(worths: Floats) -> Floats:
    return np.concatenate([worths, worths.sum(axis=0, keepdims=True)])


def _row_variance(worths: Floats, rows: Rows) -> Floats:
    return np.array([rows.variance_of_mean(player[:, TERMS]) for player in worths])


def _optimism(games: Sequence[MeasureGame], rows: int, rng: np.random.Generator) -> Floats:
    """In-sample impacts less held-out ones, on the same rows and in the same orders."""
    first = games[0]
    if first.estimator.in_sample() is first.estimator:
        return np.zeros((first.players + 1, len(first.products)))

    def excess(job: tuple[MeasureGame, Sequence[int]]) -> Floats:
        game, order = job
        seen, unseen = (
            paired_order_shapley(game.on(estimator), order)
            for estimator in (game.estimator.in_sample(), game.estimator)
        )
        return seen[..., VALUE] - unseen[..., VALUE]

    draws = ceil(rows / max(len(first.estimator.rows), BLOCK))
    jobs = [
        (games[draw % len(games)], rng.permutation(first.players).tolist()) for draw in range(draws)
    ]
    return _with_total(np.mean(list(in_threads(excess, jobs)), axis=0))


class _Batch(NamedTuple):
    """Draws on one block, as `worths[draw, player, product, value or bias]`."""

    worths: Floats
    row_variance: Floats


class _Sampler:
    """Draws random orders of the players, each block of rows its own.

    Many orders on few rows each cost the same as few orders on all rows, and err far less.
    """

    def __init__(
        self, games: Sequence[MeasureGame], optimism: Floats, rng: np.random.Generator
    ) -> None:
        self.games, self.optimism, self.rng = games, optimism, rng
        self.batches: list[list[_Batch]] = [[] for _ in games]
        self.sweeps = 0

    def run(self, precision: float, most: float, advance: Callable[[float], None]) -> Impacts:
        """Sweep over the blocks until the error is small enough, or `most` times."""
        more = max(2, ceil(_FEWEST_DRAWS / len(self.games)))
        while True:
            impacts = self._draw(more)
            needed = self.sweeps * _shortfall(impacts, precision)
            wanted = min(most, needed)
            if wanted <= self.sweeps:
                return replace(impacts, cut_short=needed > self.sweeps)
            advance(self.sweeps / wanted)
            more = min(ceil(1.1 * wanted - self.sweeps), 2 * self.sweeps)

    def _draw(self, sweeps: int) -> Impacts:
        """Add this many draws on every block."""
        # A lone block is split into several jobs, to keep the threads busy.
        splits = min(sweeps, ceil(4 / len(self.games)))
        jobs = [
            (block, [self.rng.permutation(game.players).tolist() for _ in draws])
            for block, game in enumerate(self.games)
            for draws in np.array_split(np.arange(sweeps), splits)
        ]
        batches = in_threads(lambda job: _run_batch(self.games[job[0]], job[1]), jobs)
        for (block, _), batch in zip(jobs, batches, strict=True):
            self.batches[block].append(batch)
        self.sweeps += sweeps
        return self._impacts()

    def _impacts(self) -> Impacts:
        weight = np.array([game.estimator.rows.weight.sum() for game in self.games])
        share = (weight / weight.sum())[:, None, None]
        worths = np.array([np.concatenate([b.worths for b in own]) for own in self.batches])
        # The longest batch has the least noise from its own orders in its row terms.
        longest = [max(own, key=lambda batch: len(batch.worths)) for own in self.batches]
        return Impacts(
            value=(share * worths[..., VALUE].mean(axis=1)).sum(axis=0),
            bias=(share * worths[..., BIAS].mean(axis=1)).sum(axis=0),
            row_variance=(share**2 * [batch.row_variance for batch in longest]).sum(axis=0),
            subset_variance=(share**2 * worths[..., VALUE].var(axis=1, ddof=1)).sum(axis=0)
            / self.sweeps,
            optimism=self.optimism,
            exact=False,
            games=self.games,
        )


def _run_batch(game: MeasureGame, orders: Sequence[Sequence[int]]) -> _Batch:
    total = np.zeros((game.players + 1, len(game.products), 2 + len(game.estimator.rows)))
    worths = []
    for order in orders:
        gains = paired_order_shapley(game, order)
        worths.append(_with_total(gains[..., : TERMS.start]))
        total[:-1] += gains
    total[-1] = total[:-1].sum(axis=0)
    return _Batch(np.array(worths), _row_variance(total, game.estimator.rows) / len(orders) ** 2)
