"""The synthetic study's records, summed up as the paper's tables and figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairbound.arrays import Flags, Floats
from fairbound.studies.impact.causal_graph import Parameters
from fairbound.studies.impact.forecasts import PAPER_MEASURES, forecast_scores, spoken_of
from fairbound.studies.impact.jobs import Record
from fairbound.studies.impact.scores import SCORES, named_scores, normalised_error, raised
from fairbound.studies.impact.trial import METHODS

FORECASTS = (*PAPER_MEASURES, "model_dp", "whatif", "best_rule")
RATIOS = {"R_A": ("dp", "dp_shared"), "R_X": ("dp", "dp_signed")}

_POOLED_DRAWS = 3
_DISTINCT_ABOVE = 0.2
_HISTOGRAM_EDGES = np.linspace(0, 1, 41)
_DP, _EO, _ACCURACY = map(SCORES.index, ("dp", "eo", "accuracy"))

Errors = Mapping[str, Floats]


def summarise(graphs: Sequence[Parameters], records: Sequence[Record]) -> dict[str, Any]:
    """The findings, as JSON values. Every mean is over draws first and graphs second.

    `errors[source][method][graphs][forecast][score]` holds the mean errors. The source `pooled` is
    the paper's: a forecast is the mean over a graph's first three tables. Under `own`, each table
    has its own forecast, as a user would. `graphs` is `all`, `distinct` where mean substitution
    moves DP and EO differently, or `other`. The remaining keys are the paper's breakdowns, and so
    rest on pooled forecasts and mean substitution.
    """
    # Each of these is [graph, draw, ...].
    found = {key: np.array([record[key] for record in records]) for key in records[0]}
    sources = {
        "pooled": {f: found[f][:, :_POOLED_DRAWS].mean(axis=1, keepdims=True) for f in FORECASTS},
        "own": {forecast: found[forecast] for forecast in FORECASTS},
    }
    errors = {
        source: {
            method: {f: normalised_error(v, found[method]).mean(axis=1) for f, v in values.items()}
            for method in METHODS
        }
        for source, values in sources.items()
    }
    apart = normalised_error(found["mean"][..., [_DP]], found["mean"][..., [_EO]])
    distinct = apart.mean(axis=(1, 2)) > _DISTINCT_ABOVE
    kinds = {"all": np.ones_like(distinct), "distinct": distinct, "other": ~distinct}
    as_paper = errors["pooled"]["mean"]
    accuracy = found["baseline"][..., _ACCURACY].mean(axis=1)
    raising = raised(found["mean"]).mean(axis=1)
    return {
        "graphs": {kind: int(chosen.sum()) for kind, chosen in kinds.items()},
        "errors": {
            source: {
                method: {kind: _means(e, chosen) for kind, chosen in kinds.items() if chosen.any()}
                for method, e in methods.items()
            }
            for source, methods in errors.items()
        },
        "raised": named_scores(raising.mean(axis=0)),
        "histograms": _histograms(as_paper, accuracy),
        "by_accuracy": [
            {"accuracy": float(accuracy[at].mean()), "raised": named_scores(raising[at].mean(0))}
            for at in np.array_split(np.argsort(accuracy, kind="stable"), min(4, len(accuracy)))
        ],
        "by_density": _breakdown(graphs, ("confounders", "density"), as_paper, accuracy),
        "by_confounders": _breakdown(graphs, ("confounders",), as_paper, accuracy),
        "by_direct_link": _breakdown(graphs, ("direct_link",), as_paper, accuracy),
        "correlations": {
            ratio: {m: _correlation(values, as_paper[m][:, _DP]) for m in RATIOS[ratio]}
            for ratio, values in zip(RATIOS, found["ratios"].mean(axis=1).T, strict=True)
        },
    }


def _means(errors: Errors, chosen: Flags) -> dict[str, dict[str, float]]:
    """`errors[forecast][graph, score]`, averaged over the chosen graphs."""
    return {name: spoken_of(name, values[chosen].mean(axis=0)) for name, values in errors.items()}


def _histograms(errors: Errors, accuracy: Floats) -> dict[str, Any]:
    """Figures 3 and 4: how many graphs fall between each two `edges`."""

    def counts(values: Floats) -> list[int]:
        return list(np.histogram(values.clip(0, 1), _HISTOGRAM_EDGES)[0].tolist())

    return {
        "edges": _HISTOGRAM_EDGES.tolist(),
        "accuracy": counts(accuracy),
        "errors": {
            name: {s: counts(errors[name][:, SCORES.index(s)]) for s in forecast_scores(name)}
            for name in PAPER_MEASURES
        },
    }


def _breakdown(
    graphs: Sequence[Parameters], names: Sequence[str], errors: Errors, accuracy: Floats
) -> list[dict[str, Any]]:
    """Figures 6 to 8: the mean errors and accuracy at each setting of these parameters."""
    settings = [tuple(getattr(graph, name) for name in names) for graph in graphs]
    members = {key: np.array([own == key for own in settings]) for key in sorted(set(settings))}
    return [
        {
            **dict(zip(names, setting, strict=True)),
            "graphs": int(chosen.sum()),
            "accuracy": float(accuracy[chosen].mean()),
            "errors": _means(errors, chosen),
        }
        for setting, chosen in members.items()
    ]


def _correlation(first: Floats, second: Floats) -> float | None:
    varied = np.ptp(first) > 0 and np.ptp(second) > 0
    return float(np.corrcoef(first, second)[0, 1]) if varied else None
