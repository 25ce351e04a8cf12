"""Figures 3 to 8 of Aldarmini and Nafea, from a synthetic study's document."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from fairbound.report.blocks import COLOURS, Bar, Bars, Curve, Document, Plane
from fairbound.report.words import counted, percent

_GAPS = {"dp": "DP", "eo": "EO"}

Line = tuple[Sequence[float], Sequence[float]]


def study_charts(study: Document) -> list[Bars | Plane]:
    """The figures, in the paper's order."""
    histograms = study["histograms"]
    measures = [name for name, scores in histograms["errors"].items() if "dp" in scores]

    def spread(counts: Sequence[int]) -> Line:
        middles = [fmean(ends) for ends in pairwise(histograms["edges"])]
        return middles, [count / sum(counts) for count in counts]

    quarters = study["by_accuracy"]
    return [
        _lines(
            "Figure 3a. Error of the accuracy measure",
            ("Error", "Share of graphs"),
            {"accuracy": spread(histograms["errors"]["accuracy"]["accuracy"])},
        ),
        _lines(
            "Figure 3b. Accuracy of the network",
            ("Accuracy", "Share of graphs"),
            {"network": spread(histograms["accuracy"])},
        ),
        *(
            _lines(
                f"Figure 4. Errors of the measures for {title}",
                ("Error", "Share of graphs"),
                {name: spread(histograms["errors"][name][gap]) for name in measures},
            )
            for gap, title in _GAPS.items()
        ),
        _bars(
            "Figure 5. Columns whose removal widens a gap",
            "Graphs are in four equal groups, by the network's accuracy.",
            [
                (f"{title}, accuracy {percent(part['accuracy'])}", part["raised"][gap])
                for gap, title in _GAPS.items()
                for part in quarters
            ],
        ),
        *(_by_density(study["by_density"], gap, measures) for gap in _GAPS),
        _bars(
            "Figure 7. Accuracy of the network, by confounders",
            "",
            [(_confounders(p["confounders"]), p["accuracy"]) for p in study["by_confounders"]],
        ),
        *(_by_direct_link(study["by_direct_link"], gap, measures) for gap in _GAPS),
    ]


def _by_density(parts: Sequence[Document], gap: str, measures: Sequence[str]) -> Plane:
    lines: dict[str, tuple[list[float], list[float]]] = {}
    for part in parts:
        densities, errors = lines.setdefault(_confounders(part["confounders"]), ([], []))
        densities.append(part["density"])
        errors.append(fmean(part["errors"][name][gap] for name in measures))
    title = f"Figure 6. Error for {_GAPS[gap]}, by density and confounders"
    return _lines(title, ("Density of edges", "Mean error of the measures"), lines)


def _by_direct_link(parts: Sequence[Document], gap: str, measures: Sequence[str]) -> Bars:
    return _bars(
        f"Figure 8. Error for {_GAPS[gap]}, by direct link",
        "The link is an edge from the group to the label.",
        [
            (f"{name}, {'link' if part['direct_link'] else 'no link'}", part["errors"][name][gap])
            for name in measures
            for part in parts
        ],
    )


def _confounders(count: int) -> str:
    return counted(count, "confounder")


def _lines(title: str, axes: tuple[str, str], lines: Mapping[str, Line]) -> Plane:
    curves = [
        Curve(name, x, y, y, y, at % len(COLOURS))
        for at, (name, (x, y)) in enumerate(lines.items())
    ]
    return Plane(title, "", *axes, curves)


def _bars(title: str, note: str, shares: Sequence[tuple[str, float]]) -> Bars:
    return Bars(title, note, [Bar(name, share, share, share) for name, share in shares], percent)
