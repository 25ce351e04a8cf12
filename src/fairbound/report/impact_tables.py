"""What to say about an ablation, and about the two studies that are made of ablations."""

from collections.abc import Sequence

from fairbound.report.blocks import Bar, Bars, Document, Paragraph, Section, Table
from fairbound.report.impact_charts import study_charts
from fairbound.report.words import bits, counted, decimal, joined, name, percent, points, visible

_SCORES = {"dp": "DP", "eo": "EO", "eop_0": "EOP 0", "eop_1": "EOP 1", "accuracy": "Accuracy"}
_METHODS = {"mean": "Set to its mean", "retrain": "Dropped and retrained"}
_GRAPHS = {"distinct": "graphs where DP and EO differ", "other": "other graphs"}
_MOST_BARS = 12
_ABOUT_ERRORS = Paragraph(
    "An error runs from 0 to 1. It compares a forecast's pattern over the columns with what "
    "removing each one did. model_dp is equation 6, on the model itself; best_rule is the rule "
    "behind whatif, scored by this study's own EO gaps.",
    aside=True,
)


def ablation_sections(document: Document) -> list[Section]:
    """The model's scores without each column, and the forecasts' errors."""
    model = Paragraph(
        f"{visible(document['model'])}, scored on {percent(document['test_share'])} of the rows "
        f"in {counted(document['repeats'], 'split')}. EO is the mean gap over the labels. EOP 1 is "
        "the gap among rows with the favourable label, and EOP 0 among the others."
    )
    methods = document["reductions"]
    removals = [_removal_table(document, method) for method in methods]
    charts = [_removal_chart(methods[m], m, gap) for m in methods for gap in ("dp", "eo")]
    errors = [_error_table(_titled("Errors", m), document["errors"][m]) for m in methods]
    return [
        Section("Removing each column", [model, *removals, *charts], [model, *removals]),
        _section("The model's own impacts", [_model_table(document["model_impacts"])]),
        _section("Errors of the forecasts", [_ABOUT_ERRORS, *errors]),
    ]


def synthetic_study_sections(document: Document) -> list[Section]:
    """The paper's tables beside ours, the forecasts that it lacks, and its figures."""
    paper, counts = document["paper"], document["graphs"]
    pooled, own = document["errors"]["pooled"]["mean"], document["errors"]["own"]
    variant = [option for option in ("connected", "standardize") if document[option]]
    graphs = counted(counts["all"], "graph") + (f" ({joined(variant)})" if variant else "")
    size = Paragraph(
        f"{graphs}, each with {counted(document['draws'], 'table')} of "
        f"{counted(document['rows']['each'], 'row')}. The paper's figures are in brackets."
    )
    tables = [
        _error_table(
            f"Tables 1 and 5: {title}, {counts[kind]:,} ({paper['graphs'][kind]:,})",
            {measure: pooled[kind][measure] for measure in paper["errors"][kind]},
            paper["errors"][kind],
        )
        for kind, title in _GRAPHS.items()
        if kind in pooled
    ]
    beyond = [_error_table(_titled("Each table's own forecasts", m), own[m]["all"]) for m in own]
    return [
        _section("Beside the paper", [size, *tables, _figures_in_the_text(document)]),
        _section("Beyond the paper, over all graphs", [_ABOUT_ERRORS, *beyond]),
        Section("The paper's figures", study_charts(document)),
    ]


def real_study_sections(document: Document) -> list[Section]:
    """A section for each dataset, with the paper's Tables 2, 4 and 6 in brackets."""
    opening = Paragraph("The paper's figures are in brackets.")
    datasets = document["datasets"].values()
    return [_section("Errors", [_ABOUT_ERRORS, opening]), *map(_dataset_section, datasets)]


def _dataset_section(dataset: Document) -> Section:
    title, rows, ablation = visible(dataset["title"]), dataset["rows"], dataset["ablation"]
    scored = {score: percent(value) for score, value in ablation["baseline"].items()}
    facts = Paragraph(
        f"{title} takes {rows['used']:,} of {counted(rows['read'], 'row')}. With "
        f"{dataset['hidden']} hidden units the accuracy is {scored['accuracy']}, the DP gap "
        f"{scored['dp']} and the EO gap {scored['eo']}."
    )
    tables = [
        _error_table(_titled(title, method), errors, dataset["paper"] if method == "mean" else None)
        for method, errors in ablation["errors"].items()
    ]
    return _section(title, [facts, *tables])


def _titled(subject: str, method: str) -> str:
    return f"{subject}: column {_METHODS[method].lower()}"


def _section(title: str, blocks: Sequence[Paragraph | Table]) -> Section:
    return Section(title, blocks, blocks)


def _removal_table(document: Document, method: str) -> Table:
    baseline = document["baseline"]
    rows = [
        [name(column), *(percent(baseline[score] - fall[score]) for score in _SCORES)]
        for column, fall in document["reductions"][method].items()
    ]
    whole = ["(none)", *(percent(baseline[score]) for score in _SCORES)]
    return Table(_METHODS[method], ["Column removed", *_SCORES.values()], [whole, *rows])


def _removal_chart(reductions: Document, method: str, gap: str) -> Bars:
    falls = sorted(((c, fall[gap]) for c, fall in reductions.items()), key=lambda e: -abs(e[1]))
    return Bars(
        f"{_METHODS[method]}: fall in the {_SCORES[gap]} gap, in points",
        "The largest changes. Below zero, removal widens the gap.",
        [Bar(name(column), fall, fall, fall) for column, fall in falls[:_MOST_BARS]],
        points,
    )


def _model_table(impacts: Document) -> Table:
    sampled = any(impact["sampling_error"] for impact in impacts.values())
    keys = {"value": "Bits", **({"sampling_error": "Sampling error"} if sampled else {})}
    ranked = sorted(impacts, key=lambda column: -impacts[column]["value"])
    return Table(
        "What the predictions say about the group, shared among the columns",
        ["Column", *keys.values()],
        [[name(column), *(bits(impacts[column][key]) for key in keys)] for column in ranked],
    )


def _error_table(title: str, errors: Document, paper: Document | None = None) -> Table:
    scores = [score for score in _SCORES if any(score in own for own in errors.values())]
    rows = [
        [forecast, *(_beside(own.get(s), (paper or {}).get(forecast, {}).get(s)) for s in scores)]
        for forecast, own in errors.items()
    ]
    return Table(title, ["Forecast", *(_SCORES[score] for score in scores)], rows)


def _figures_in_the_text(study: Document) -> Table:
    paper = study["paper"]
    pooled = study["errors"]["pooled"]["mean"]
    errors = (source["all"]["accuracy"]["accuracy"] for source in (pooled, paper["errors"]))
    rows = [["Error of the accuracy measure", _beside(*errors)]]
    rows += [
        [f"Share of removals that widen the {_SCORES[gap]} gap", _beside(study["raised"][gap], was)]
        for gap, was in paper["raised"].items()
    ]
    rows += [
        [f"Correlation of {ratio} with the DP error of {m}", _beside(ours[m], was)]
        for ratio, ours in study["correlations"].items()
        for m, was in paper["correlations"][ratio].items()
    ]
    return Table("Figures in the text", ["Figure", "Value"], rows)


def _beside(ours: float | None, published: float | None) -> str:
    shown = "" if ours is None else decimal(ours, 3)
    return shown if published is None else f"{shown} ({decimal(published, 3)})"
