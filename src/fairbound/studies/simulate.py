"""Biased tables whose causal graph is known."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import numpy as np

from fairbound.analyses.arguments import require_count
from fairbound.arrays import Codes, Floats
from fairbound.errors import InputError, listed, require_known
from fairbound.studies.impact.causal_graph import PAPER_GRID, Graph, Parameters, draw_graph

if TYPE_CHECKING:
    import pandas as pd

PAPER_ROWS = 100_000
PAPER_BINS = 6
# A table is drawn in memory, at about 20 bytes a value.
_MOST_VALUES = 1_000_000_000


class Shape(TypedDict, total=False):
    """The fields of `Parameters`, as keywords."""

    features: int
    density: float
    label_density: float
    direct_link: bool
    confounders: int
    group_share: float
    threshold: float
    standardize: bool


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """A table with the columns x1 … xn, `group` and `label`, and the graph that made it."""

    data: "pd.DataFrame"
    graph: Graph
    bins: int
    seed: int
    grid: int | None
    draw: int

    def to_frame(self) -> "pd.DataFrame":
        """The table."""
        return self.data

    def to_dict(self) -> dict[str, Any]:
        """Everything but the rows, as plain JSON values."""
        return {
            "kind": "simulate",
            "rows": len(self.data),
            "label": "label",
            "sensitive": "group",
            **{name: getattr(self, name) for name in ("bins", "seed", "grid", "draw")},
            "graph": self.graph.to_dict(),
        }

    def __repr__(self) -> str:
        edges = [f"{parent} → {child}" for parent, child in self.graph.edges]
        return (
            f"Simulation of {len(self.data):,} rows and {self.graph.parameters.features} features; "
            f"label 1 in {self.data['label'].mean():.1%} of rows.\n"
            f"Edges: {listed(edges) or 'none'}"
        )


def simulate(
    *,
    rows: int = PAPER_ROWS,
    bins: int = PAPER_BINS,
    grid: int | None = None,
    draw: int = 0,
    seed: int = 0,
    **shape: Unpack[Shape],
) -> Simulation:
    """Draw a linear causal graph, and a table from it (Aldarmini and Nafea, section 4).

    Parameters
    ----------
    rows
        The number of rows.
    bins
        Each feature is cut into this many bins of equal width. 0 keeps the raw numbers.
    grid
        Take this graph, from 0 to 2,159, of the paper's grid, as the synthetic study does.
    draw
        Each draw is another table from the same graph.
    seed
        Settles the graph and the rows. The graph does not depend on `rows`, `bins` or `draw`.
    **shape
        `features`, `density`, `label_density`, `direct_link`, `confounders`, `group_share`,
        `threshold` and `standardize`: see `fairbound.studies.impact.causal_graph.Parameters`.

    Examples
    --------
    >>> world = simulate(rows=1000, features=3, direct_link=True, seed=1)
    >>> list(world.data.columns)
    ['x1', 'x2', 'x3', 'group', 'label']
    >>> world.graph.edges["group", "label"]
    2.0
    """
    import pandas as pd

    require_count("bins", bins, least=0, most=np.iinfo(np.int32).max)
    require_count("draw", draw, least=0)
    require_count("seed", seed, least=0)
    parameters = _parameters(grid, shape)
    require_count("rows", rows, most=_MOST_VALUES // (parameters.features + parameters.confounders))
    graph = seeded_graph(parameters, seed=seed, grid=grid)
    table = graph.sample(rows, stream(seed, grid, draw))
    features = equal_width_codes(table[:-2], bins) if bins else table[:-2]
    frame = pd.DataFrame(features.T, columns=graph.nodes[-1 - parameters.features : -1])
    frame = frame.assign(group=table[-2].astype(np.int32), label=table[-1].astype(np.int32))
    place = None if grid is None else int(grid)
    return Simulation(frame, graph, int(bins), int(seed), place, int(draw))


def stream(seed: int, grid: int | None, *path: int) -> np.random.Generator:
    """Random numbers of their own for each graph, and for each `path` below it."""
    place = len(PAPER_GRID) if grid is None else grid
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(place, *path)))


def seeded_graph(parameters: Parameters, *, seed: int, grid: int | None) -> Graph:
    """The graph that every draw of this seed and place in the grid shares."""
    return draw_graph(parameters, stream(seed, grid))


def equal_width_codes(values: Floats, bins: int) -> Codes:
    """The bin of each of `values[feature, row]`, between its feature's least and greatest."""
    scaled = values - values.min(axis=1, keepdims=True)
    span = scaled.max(axis=1, keepdims=True)
    scaled *= bins / np.where(span > 0, span, 1)
    return np.asarray(np.minimum(scaled.astype(np.int32), bins - 1), dtype=np.int32)


def _parameters(grid: int | None, shape: Shape) -> Parameters:
    for name in shape:
        require_known("option", name, [field.name for field in fields(Parameters)])
    if grid is None:
        return Parameters(**shape)
    require_count("grid", grid, least=0, most=len(PAPER_GRID) - 1)
    if shape:
        raise InputError(f"grid settles the graph's parameters: leave out it or {listed(shape)}.")
    return PAPER_GRID[grid]
