"""The synthetic study: the ablation on each table of the paper's grid of causal graphs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fairbound.analyses.arguments import require_count
from fairbound.analyses.attribute import attribution
from fairbound.analyses.result import Result
from fairbound.arrays import Floats
from fairbound.data.rows import Column, Rows
from fairbound.estimators.counts import Counts
from fairbound.studies.impact.causal_graph import PAPER_GRID
from fairbound.studies.impact.forecasts import (
    PAPER_MEASURES,
    measure_forecasts,
    model_impacts,
    rule_forecasts,
)
from fairbound.studies.impact.grid_summary import RATIOS, summarise
from fairbound.studies.impact.jobs import Record, run_jobs
from fairbound.studies.impact.network import Network
from fairbound.studies.impact.published import published_synthetic
from fairbound.studies.impact.scores import scores
from fairbound.studies.impact.trial import METHODS, PAPER_TEST_SHARE, Trial
from fairbound.studies.simulate import (
    PAPER_BINS,
    PAPER_ROWS,
    equal_width_codes,
    seeded_graph,
    stream,
)

if TYPE_CHECKING:
    import pandas as pd

PAPER_DRAWS = 10
# With fewer rows the smaller group, a tenth of them, can be absent from the test rows.
_FEWEST_ROWS = 1_000
_MOST_ROWS = 10_000_000


@dataclass(frozen=True, repr=False)
class SyntheticStudy(Result):
    """Tables 1 and 5 and the data of Figures 3 to 8; see `summarise` for the keys of `findings`."""

    kind: ClassVar[str] = "synthetic_study"
    findings: Mapping[str, Any]

    def content(self) -> dict[str, Any]:
        return {**self.findings, "paper": published_synthetic()}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each mean error."""
        import pandas as pd

        return pd.DataFrame(
            [
                (source, method, graphs, forecast, score, error)
                for source, methods in self.findings["errors"].items()
                for method, kinds in methods.items()
                for graphs, forecasts in kinds.items()
                for forecast, errors in forecasts.items()
                for score, error in errors.items()
            ],
            columns=["source", "method", "graphs", "forecast", "score", "error"],
        )


def synthetic_study(
    *,
    graphs: int = len(PAPER_GRID),
    draws: int = PAPER_DRAWS,
    rows: int = PAPER_ROWS,
    connected: bool = False,
    standardize: bool = False,
    seed: int = 0,
    folder: str | Path | None = None,
) -> SyntheticStudy:
    """Run the synthetic study of Aldarmini and Nafea (sections 4 and 12 to 15), on all cores.

    Parameters
    ----------
    graphs
        How many of the 2,160 graphs to take, in a seeded random order.
    draws
        The number of tables from each graph.
    rows
        The number of rows in a table.
    connected
        Leave out graphs in which the group acts on no feature, or no feature on the label.
        In most of those the DP gap is only noise.
    standardize
        Scale each feature to variance 1 before it acts on others, which the paper's equations
        do not. It shows how much the findings owe to the generator.
    folder
        Keep each graph's outcome here, so that a stopped or larger run takes up from there.

    Examples
    --------
    >>> study = synthetic_study(graphs=1, draws=2, rows=5000).to_dict()
    >>> study["graphs"]["all"], study["rows"]["used"]
    (1, 10000)
    """
    require_count("graphs", graphs, most=len(PAPER_GRID))
    require_count("draws", draws)
    require_count("rows", rows, least=_FEWEST_ROWS, most=_MOST_ROWS)
    require_count("seed", seed, least=0)
    order = np.random.default_rng(seed).permutation(len(PAPER_GRID)).tolist()
    if connected:
        order = [at for at in order if seeded_graph(PAPER_GRID[at], seed=seed, grid=at).connected]
    places = sorted(order[:graphs])
    settings = {"draws": int(draws), "standardize": bool(standardize), "seed": int(seed)}
    jobs = [{"grid": place, "rows": int(rows), **settings} for place in places]
    records = run_jobs(study_graph, jobs, folder=folder, description="Synthetic study")
    total = int(len(places) * draws * rows)
    about = {
        "rows": {"read": total, "used": total, "each": int(rows)},
        "estimator": Counts.name,
        "connected": bool(connected),
        **settings,
        "warnings": [],
    }
    return SyntheticStudy(about, summarise([PAPER_GRID[place] for place in places], records))


def study_graph(*, grid: int, draws: int, rows: int, standardize: bool, seed: int) -> Record:
    """Everything measured on one graph, as lists that begin with the draw."""
    graph = seeded_graph(replace(PAPER_GRID[grid], standardize=standardize), seed=seed, grid=grid)
    outcomes = []
    for draw in range(draws):
        rng = stream(seed, grid, draw)
        outcomes.append(_study_table(counted_rows(graph.sample(rows, rng)), rng))
    return {key: [outcome[key].tolist() for outcome in outcomes] for key in outcomes[0]}


def counted_rows(table: Floats) -> Rows:
    """A `Graph.sample` binned and counted. Going through a frame would take far longer."""
    shape = (PAPER_BINS,) * (len(table) - 2) + (2, 2)
    codes = (*equal_width_codes(table[:-2], PAPER_BINS), *table[-2:].astype(np.int32))
    counts = np.bincount(np.ravel_multi_index(codes, shape))
    entries = np.flatnonzero(counts)
    *features, group, label = np.array(np.unravel_index(entries, shape), dtype=np.int32, order="C")
    levels = tuple(map(str, range(PAPER_BINS)))
    columns = tuple(
        Column(f"x{at + 1}", bins, levels, numbers=bins.astype(float))
        for at, bins in enumerate(features)
    )
    people = counts[entries].astype(float)
    players = {column.name: (at,) for at, column in enumerate(columns)}
    return Rows(columns, players, group, label, levels[:2], levels[:2], 1, people, people, people)


def _study_table(rows: Rows, rng: np.random.Generator) -> dict[str, Floats]:
    """Reductions and forecasts are [player, score], or [player, 1] where one serves all scores."""
    players = range(len(rows.players))
    trial = Trial(rows, Network(hidden=3), PAPER_TEST_SHARE, rng)
    baseline = trial.baseline()
    confusions = np.array([[trial.without(method, p) for p in players] for method in METHODS])
    estimator = Counts(rows)
    attributed = attribution(estimator, PAPER_MEASURES)
    return {
        "baseline": baseline,
        **dict(zip(METHODS, baseline - scores(confusions, rows.favorable), strict=True)),
        **measure_forecasts(attributed["impacts"]),
        "model_dp": model_impacts(trial, rng)[0][:, None],
        **rule_forecasts(estimator),
        "ratios": np.array([attributed["ratios"][name] for name in RATIOS], dtype=float),
    }
