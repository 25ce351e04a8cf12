"""A table in memory, whatever it came from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from fairbound.arrays import Floats
from fairbound.data.cells.columns import Raw
from fairbound.data.cells.words import spelled
from fairbound.errors import InputError, listed


@dataclass(frozen=True, eq=False)
class Tally:
    """What each row stands for: `rows` of the source, and the three sums of `Rows`."""

    rows: Floats
    weight: Floats
    people: Floats
    squared_weight: Floats


@dataclass(frozen=True, eq=False)
class Table:
    """`column(position)` fetches a column when it is needed, so that unused ones cost nothing.

    `decimal` is the mark that the file's numbers mostly use. A table that an engine has already
    counted or sampled has a `tally`.
    """

    names: tuple[str, ...]
    length: int
    column: Callable[[int], Raw]
    notes: tuple[str, ...] = ()
    decimal: str = "."
    tally: Tally | None = None

    def __getitem__(self, name: str) -> Raw:
        return self.column(self.names.index(name))


def numbered(position: int) -> str:
    """The name of a column that has none. People count columns from 1."""
    return f"column{position + 1}"


def name_columns(
    found: Iterable[object], given: Sequence[str] | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A distinct name for each column, the user's if `given`, and a note if any was repeated."""
    names = [spelled(name) for name in found]
    if given is not None:
        if len(given) != len(names):
            raise InputError(f"`names` has {len(given)} names for {len(names)} columns.")
        return tuple(given), ()
    names = [name if name.strip() else numbered(place) for place, name in enumerate(names)]
    taken, seen, renamed = set(names), set(), []
    for place, name in enumerate(names):
        if name in seen:
            copy = 1
            while f"{name}.{copy}" in taken:
                copy += 1
            names[place] = f"{name}.{copy}"
            taken.add(names[place])
            renamed.append(names[place])
        seen.add(name)
    note = f"Some column names are repeated. The later columns are called {listed(renamed)}."
    return tuple(names), (note,) if renamed else ()
