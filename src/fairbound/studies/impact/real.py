"""The real-data study: the ablation on the paper's seven benchmarks."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from fairbound.analyses.arguments import require_count
from fairbound.analyses.fit import fit_table
from fairbound.analyses.result import Result
from fairbound.data import Options
from fairbound.data.rows import Rows
from fairbound.errors import InputError, require_known
from fairbound.studies.ablation import Protocol, ablation_of, model_rows
from fairbound.studies.impact.jobs import Record, run_jobs
from fairbound.studies.impact.network import Network
from fairbound.studies.impact.published import published_real
from fairbound.studies.impact.recipes import RECIPES, find_files, prepare, wanted_files
from fairbound.studies.impact.scores import named_scores
from fairbound.studies.impact.trial import PAPER_TEST_SHARE, Trial

Binning = Literal["width", "quantile"]

PAPER_REPEATS = 10
_PAPER_BINS = 10
_WIDTHS = (5, 10, 20, 50, 100, 200)


@dataclass(frozen=True, repr=False)
class RealStudy(Result):
    """Tables 2, 4 and 6.

    `datasets[name]` holds the `title`, `files`, `rows`, the `hidden` units chosen, the whole
    `ablation` document, and the errors of the `paper`. `absent` has the titles without files.
    """

    kind: ClassVar[str] = "real_study"
    datasets: Mapping[str, Mapping[str, Any]]
    absent: Sequence[str]

    def content(self) -> dict[str, Any]:
        return {"datasets": self.datasets, "absent": self.absent}

    def to_frame(self) -> pd.DataFrame:
        """A row for each error, with the paper's where it has one."""
        return pd.DataFrame(
            [
                (name, method, forecast, score, error, paper.get(forecast, {}).get(score))
                for name, dataset in self.datasets.items()
                for method, forecasts in dataset["ablation"]["errors"].items()
                for paper in [dataset["paper"] if method == "mean" else {}]
                for forecast, errors in forecasts.items()
                for score, error in errors.items()
            ],
            columns=["dataset", "method", "forecast", "score", "error", "paper"],
        )


def real_study(
    data: str | Path,
    *,
    datasets: str | Sequence[str] | None = None,
    repeats: int = PAPER_REPEATS,
    binning: Binning = "width",
    seed: int = 0,
    folder: str | Path | None = None,
) -> RealStudy:
    """Run the real-data study of Aldarmini and Nafea (sections 5, 17 and 18), on all cores.

    Parameters
    ----------
    data
        A folder that holds the published files, at any depth, under their published names.
    datasets
        Which of `acs_income`, `acs_employment`, `acs_public_coverage`, `adult`, `census_income`,
        `compas` and `heritage_health` to study. The default is all that have files.
    repeats
        The number of random splits and networks for each dataset.
    binning
        How numbers are cut into at most ten bins. The paper says `width`.
    folder
        Keep each dataset's outcome here, so that a stopped run takes up from there.

    Examples
    --------
    >>> real_study("downloads", datasets="compas").to_frame()  # doctest: +SKIP
    """
    require_count("repeats", repeats)
    require_count("seed", seed, least=0)
    require_known("binning", binning, ("width", "quantile"))
    asked = [datasets] if isinstance(datasets, str) else list(datasets or RECIPES)
    files = {name: find_files(name, data) for name in asked}
    absent = [name for name in files if not files[name]]
    lacking = [f"{RECIPES[name].title} needs {wanted_files(name)}." for name in absent]
    if absent and (datasets or len(absent) == len(files)):
        raise InputError(f"Files are missing from {str(data)!r}. {' '.join(lacking)}")
    settings = {"repeats": int(repeats), "binning": binning, "seed": int(seed)}
    jobs = {
        name: {"name": name, "hashes": _hashes(paths), **settings}
        for name, paths in files.items()
        if paths
    }
    records = run_jobs(study_dataset, list(jobs.values()), folder=folder, description="Real study")
    about = {
        "rows": {key: sum(record["rows"][key] for record in records) for key in ("read", "used")},
        "estimator": "counts",
        **settings,
        "warnings": [f"Not studied: {reason}" for reason in lacking],
    }
    studied = {
        name: {"title": RECIPES[name].title, **record, "paper": published_real(name)}
        for name, record in zip(jobs, records, strict=True)
    }
    return RealStudy(about, studied, [RECIPES[name].title for name in absent])


def study_dataset(
    *, name: str, hashes: Mapping[str, str], repeats: int, binning: Binning, seed: int
) -> Record:
    """One dataset's ablation. `hashes` names its files, and ties the record to their content."""
    files = [Path(path) for path in hashes]
    table = prepare(name, files)
    options = Options(
        "label",
        "group",
        features=table.data.columns.drop(["label", "group", "unit"], errors="ignore").tolist(),
        unit="unit" if "unit" in table.data else None,
        favorable=1,
        estimator="counts",
        bins=_PAPER_BINS,
        binning=binning,
        seed=seed,
    )
    fit = fit_table(table.data, options)
    hidden = _best_width(model_rows(fit, binned=True), seed)
    return {
        "files": [file.name for file in files],
        "rows": {"read": table.rows_read, "used": len(table.data)},
        "hidden": hidden,
        "ablation": ablation_of(
            fit, Protocol(Network(hidden), repeats=repeats, binned=True)
        ).to_dict(),
    }


def _hashes(files: Sequence[Path]) -> dict[str, str]:
    hashes = {}
    for file in files:
        try:
            with file.open("rb") as stream:
                hashes[str(file.resolve())] = hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    return hashes


def _best_width(rows: Rows, seed: int) -> int:
    """The fewest hidden units within a standard error of the best accuracy, on one split."""
    trials = (
        Trial(rows, Network(width), PAPER_TEST_SHARE, np.random.default_rng(seed))
        for width in _WIDTHS
    )
    accuracies = [named_scores(trial.baseline())["accuracy"] for trial in trials]
    best = max(accuracies)
    error = sqrt(max(best * (1 - best), 0) / (rows.effective_size * PAPER_TEST_SHARE))
    return next(w for w, score in zip(_WIDTHS, accuracies, strict=True) if score >= best - error)
