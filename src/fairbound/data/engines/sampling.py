"""Draw a stratified sample that depends on the rows' content, and not on their order.

A row is drawn when its hash falls below its stratum's rate, so equal rows are drawn together.
Where that would distort the sample, the engine first merges equal rows, and each is then drawn
with a chance in proportion to its copies.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np

from fairbound.arrays import Floats, Indices
from fairbound.data.cells.columns import as_arrow, as_numpy
from fairbound.data.engines.adapters import HASHES
from fairbound.data.engines.passes import Passes
from fairbound.data.sources.table import Table, Tally

# A rare pair of group and label gets this many rows, if it has them and the sample has room; and
# in any sample so many that it cannot be missed.
_FLOOR, _NEVER_MISSED = 5000, 30
_STANDARD_ERRORS = 4


@dataclass(frozen=True, eq=False)
class Strata:
    """The ascending hashes of the strata that are used, with their rows and sampling rates."""

    hashes: Indices
    rows: Floats
    rates: Floats

    def of(self, collected: Any) -> Indices:
        """The stratum of each collected row."""
        return np.searchsorted(self.hashes, as_numpy(collected["stratum"]))

    def sums(self, stratum: Indices, amounts: Floats) -> Floats:
        """The total of `amounts` in each stratum."""
        return np.bincount(stratum, amounts, len(self.hashes)).astype(np.float64)


def choose_rates(hashes: Indices, rows: Floats, size: int) -> Strata:
    """One rate for about `size` rows, doubled as often as a rare stratum needs."""
    order = np.argsort(hashes)
    rows, rate = rows[order], size / rows.sum()
    wanted = np.clip(size / 2 / len(rows), _NEVER_MISSED, _FLOOR) / rows
    doublings = np.ceil(np.log2(wanted / rate)).clip(min=0)
    return Strata(hashes[order], rows, (rate * 2**doublings).clip(max=1))


def draw(
    passes: Passes, names: Sequence[str], strata: Strata, *, clustering: float, room: int, seed: int
) -> tuple[Table, float, Table | None]:
    """A sample of the named columns, about how many distinct rows they have, and perhaps those.

    The distinct rows come only if they had to be merged anyway, and fit `room`. Drawing equal rows
    together may cost the factor `clustering` in precision, and no more.
    """
    lazy = passes.lazy
    columns = [lazy.alias(name) for name in names]
    frame = lazy.frame.select(*columns)
    luck, limit = nw.col("luck").cast(nw.Float64), _limit(strata)

    # Most rows fail the highest rate, and need no stratum.
    highest = float(strata.rates.max()) * HASHES
    hopeful = lazy.hashed(frame, columns, "luck", seed).filter(luck < highest)
    chosen = passes.with_strata(hopeful).filter(luck < limit)
    drawn = lazy.collect(chosen.group_by("stratum", *columns).agg(copies=nw.len()))
    variety = float((1 / strata.rates[strata.of(drawn)]).sum())
    if _is_faithful(drawn, strata, clustering):
        return _expanded(passes, drawn, names, strata, by_copies=False), variety, None

    distinct = lazy.hashed(passes.distinct(frame, columns), columns, "luck", seed).with_columns(
        limit=limit * nw.col("copies").cast(nw.Float64)
    )
    if variety < 0.9 * room:
        everything = lazy.collect(distinct.filter(nw.col("limit") > 0))
        lucky = np.flatnonzero(as_numpy(everything["luck"]) < as_numpy(everything["limit"]))
        copies = as_numpy(everything["copies"]).astype(np.float64)
        whole = passes.table(everything, names, Tally(copies, copies, copies, copies))
        drawn = everything.take(as_arrow(lucky))
        return _expanded(passes, drawn, names, strata, by_copies=True), variety, whole
    drawn = lazy.collect(distinct.filter(luck < nw.col("limit")))
    return _expanded(passes, drawn, names, strata, by_copies=True), variety, None


def _limit(strata: Strata) -> nw.Expr:
    """Each row's rate, on the scale of the hashes. A stratum that is not used has none."""
    limit = nw.lit(0.0)
    for rate in np.unique(strata.rates)[::-1].tolist():
        among = nw.col("stratum").is_in(strata.hashes[strata.rates == rate].tolist())
        limit = nw.when(among).then(nw.lit(rate * HASHES)).otherwise(limit)
    return limit


def _is_faithful(drawn: Any, strata: Strata, clustering: float) -> bool:
    """A common row shows as clustering if it was drawn, and as a shortfall if it was not."""
    stratum, copies = strata.of(drawn), as_numpy(drawn["copies"]).astype(np.float64)
    found, variance = strata.sums(stratum, copies), strata.sums(stratum, np.square(copies))
    as_expected = np.abs(found - strata.rows * strata.rates) <= _STANDARD_ERRORS * np.sqrt(variance)
    return bool(((strata.rates == 1) | as_expected & (variance <= clustering * found)).all())


def _expanded(
    passes: Passes, drawn: Any, names: Sequence[str], strata: Strata, *, by_copies: bool
) -> Table:
    """A row for each observation, weighted so that every stratum has its true size.

    Equal rows that were drawn together are one observation.
    """
    stratum, copies = strata.of(drawn), as_numpy(drawn["copies"]).astype(np.float64)
    rate = strata.rates[stratum]
    # Summed as whole numbers of rows, so that the order of collection cannot change a bit.
    rows = np.maximum(copies, np.round(1 / rate)) if by_copies else copies
    rows *= (strata.rows / strata.sums(stratum, rows))[stratum]
    repeats = np.where(by_copies | (rate == 1), copies * rate, 1).astype(np.int64).clip(min=1)
    each = np.repeat(np.arange(len(rows)), repeats)
    share = (rows / repeats)[each]
    tally = Tally(share, share, np.ones(len(each)), np.square(share))
    return passes.table(drawn.take(as_arrow(each)), names, tally)
