"""Cut numbers into bins. A value equal to an edge falls in the bin below it."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fairbound.arrays import Codes, Floats, Indices
from fairbound.data.cells.numbers import as_written
from fairbound.data.cells.values import Values
from fairbound.errors import InputError

# Sums of weights that should tie may differ in their last bits when the weights are rescaled.
_TIE = 1e-9
_LARGEST_SINGLE = float(np.finfo(np.float32).max)


def quantile_edges(numbers: Floats, mass: Floats, bins: int, *, single: bool = False) -> Floats:
    """Edges for bins of equal weight, given the weight of each distinct number.

    A value that outweighs a bin, such as the zero of a column that is mostly zeros, counts as
    just one bin, so that the other values still share the rest.
    """
    heaviest = np.sort(np.partition(mass, -bins)[-bins:])[::-1]
    rest = mass.sum() - np.append(0.0, np.cumsum(heaviest[:-1]))
    shares = rest / np.arange(bins, 0, -1)
    share = shares[np.argmax(heaviest <= shares * (1 + _TIE))]
    reached = np.cumsum(np.minimum(mass, share))
    last = np.unique(np.searchsorted(reached, share * np.arange(1, bins) * (1 - _TIE)))
    last = last[last < len(numbers) - 1]
    around = zip(numbers[last].tolist(), numbers[last + 1].tolist(), strict=True)
    return np.array([_roundest(low, high, single) for low, high in around])


def _roundest(low: float, high: float, single: bool) -> float:
    """The number with the fewest decimals from `low` up to, but not including, `high`."""
    written = as_written(low) if single else low
    for decimals in range(16 if abs(low) < 1e15 else 0):
        edge: float = math.ceil(written * 10**decimals - _TIE) / 10**decimals
        if low <= upper_limits(np.array(edge), single=single) < high:
            return edge + 0.0
    return low


def upper_limits(edges: Floats, *, single: bool) -> Floats:
    """The largest number that falls below each edge. As a `single` float, 0.1 is a little more."""
    if not single:
        return edges
    return np.maximum(edges, edges.clip(-_LARGEST_SINGLE, _LARGEST_SINGLE).astype(np.float32))


def width_edges(lowest: float, highest: float, bins: int, *, single: bool = False) -> Floats:
    """Edges for bins of equal width."""
    if single:
        lowest, highest = as_written(lowest), as_written(highest)
    edges = 2 * np.linspace(lowest / 2, highest / 2, bins + 1)[1:-1]  # Halved, against overflow.
    return np.unique([float(f"{edge:.15g}") for edge in edges])


def given_edges(name: str, points: Sequence[float | str], values: Values) -> Floats:
    """The user's cut points for a column."""
    if values.kind == "nested" or (values.words and not len(values.numbers)):
        raise InputError(
            f"`cuts` needs numbers or dates, but {name!r} holds words. Pool them with `recode`."
        )
    edges = [values.reading.number(p) if isinstance(p, str) else float(p) for p in points]
    if any(map(math.isnan, edges)):
        raise InputError(f"`cuts` for {name!r} must each be a {values.kind}, not {list(points)}.")
    return np.unique(edges)


def bin_sizes(values: Values, edges: Floats) -> Indices:
    """How many of a column's different numbers fall in each bin."""
    numbers, limits = values.numbers, upper_limits(edges, single=values.reading.single)
    ends = np.concatenate(([0], numbers.searchsorted(limits, side="right"), [len(numbers)]))
    return ends[1:] - ends[:-1]


def cut(values: Values, edges: Floats) -> tuple[Codes, list[str]]:
    """The bin of each of a column's numbers, and the name of each bin.

    Bins without a number are left out. No name gives away the least or greatest value.
    """
    marks = [values.spell(edge) for edge in edges.tolist()]
    names = [f"({low}, {high}]" for low, high in pairwise(marks)]
    names = [f"≤ {marks[0]}", *names, f"> {marks[-1]}"] if marks else ["any"]
    sizes = bin_sizes(values, edges)
    used = np.flatnonzero(sizes)
    return np.repeat(np.arange(len(used), dtype=np.int32), sizes[used]), [names[at] for at in used]
