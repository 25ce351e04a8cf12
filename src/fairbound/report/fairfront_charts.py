"""Charts and tables of the interventions, of missing values, and of the FairFront slides."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from fairbound.report.blocks import COLOURS, Curve, Document, Dot, Plane, Section, Table
from fairbound.report.sections.common import INTERVALS, criterion
from fairbound.report.words import estimate, joined, level, name, percent, points, span

_COLOUR = {
    "base": 0, "reduction": 1, "fair_projection": 2, "fair_projection_drawn": 2, "eq_odds": 3,
    "cal_eq_odds": 5, "lev_eq_opp": 5, "fair_classifier": 4,
}  # fmt: skip
_SWEPT = ("reduction", "fair_projection", "fair_projection_drawn", "fair_classifier")
_FIGURES = {
    1: "Figure 1: interventions on a near-Bayes model",
    2: "Figure 2: interventions on a random forest",
    3: "Figure 3: values that go missing unequally",
}


def interventions_sections(document: Document) -> Iterator[Section]:
    title, outcomes = "Interventions against the frontier", document["outcomes"]
    table = _outcome_table(title, outcomes, _protocol(document))
    yield Section(title, [_run_chart(title, document, _protocol(document)), table], [table])


def missingness_sections(document: Document) -> Iterator[Section]:
    scenarios = document["scenarios"]
    trained = [scenario for scenario in scenarios if scenario["outcomes"]]
    shown = [scenarios[0], *(s for s in scenarios if s["treatment"] == "imputed")]
    chart = _frontiers_chart("The frontier with imputed values", shown, _scenario_name)
    rows = [
        (_scenario_name(s), level(point["alpha"]), estimate(point, percent, key="accuracy"), cost)
        for s in scenarios
        for point, cost in _ends_with_costs(s)
    ]
    head = ("Table", "Gap allowed", "Best accuracy", "Lost by imputing")
    note = (
        "The loss is in points, against keeping the same gaps as a value of their own. A gap of "
        f"100 is no constraint. {INTERVALS}"
    )
    frontiers = Table("The frontier", head, rows, note=note)
    yield Section("Missing values", [chart, frontiers], [frontiers])
    for scenario in trained:
        title = _scenario_name(scenario)
        table = _outcome_table(title, scenario["outcomes"], _protocol(document))
        yield Section(title, [_run_chart(title, scenario, _protocol(document)), table], [table])


def slides_sections(document: Document) -> Iterator[Section]:
    for figure, title in _FIGURES.items():
        runs = [run for run in document["runs"] if run["figure"] == figure]
        if not runs:
            continue
        charts = []
        for panel, grouped in groupby(runs, _panel_name):
            own, heading = list(grouped), f"Figure {figure}: {panel}"
            charts.append(
                _frontiers_chart(heading, own, lambda run: f"{_share(run['missing'])} missing")
                if figure == 3
                else _run_chart(heading, own[0], "")
            )
        table = _slides_table(title, runs)
        yield Section(title, [*charts, table], [table])


def _run_chart(title: str, run: Document, note: str) -> Plane:
    """One frontier. A method with a tolerance is a line, and any other a dot at its best."""
    curves, dots = [_frontier_curve("Frontier", run, 0, run["outcomes"])], []
    for method, own in _by_method(run["outcomes"]):
        if method in _SWEPT and len(own) > 1:
            curves.append(_method_curve(own[0]["title"], own, _COLOUR[method]))
        else:
            dots.append(_dot(_tightest(own), _COLOUR[method]))
    return Plane(title, note, _x_title(run), "Accuracy", curves, dots)


def _frontiers_chart(
    title: str, runs: Sequence[Document], named: Callable[[Document], str]
) -> Plane:
    """Several frontiers, each with its own models as dots of its colour."""
    every = [outcome for run in runs for outcome in run["outcomes"]]
    curves, dots = [], []
    for place, run in enumerate(runs):
        colour = place % len(COLOURS)
        curves.append(_frontier_curve(named(run), run, colour, every))
        for _, own in _by_method(run["outcomes"]):
            tightest = _tightest(own)
            dots += [_dot(o, colour, named=o is tightest) for o in own]
    dots.sort(key=lambda dot: not dot.name)
    return Plane(title, "", _x_title(runs[0]), "Accuracy", curves, dots)


def _frontier_curve(title: str, run: Document, colour: int, outcomes: Sequence[Document]) -> Curve:
    """The curve is flat beyond its binding alpha, so it is drawn as far as the models reach."""
    frontier = run["frontier"]
    tightest = [_tightest(own)["violation"] for _, own in _by_method(outcomes)]
    bases = [outcome["violation"] for outcome in outcomes if outcome["method"] == "base"]
    reach = 1.1 * max([frontier["binding_alpha"], *tightest, *bases, 0.01])
    mean = run.get("other_draws", {}).get("points")
    drawn = [point for point in mean or frontier["points"] if point["alpha"] < reach]
    drawn.sort(key=lambda point: point["alpha"])
    if not frontier["limits"]:
        drawn.append(
            {**(mean[-1] if mean else frontier["unconstrained"]), "alpha": min(reach, 1.0)}
        )
    x, y, low, high = ([p[key] for p in drawn] for key in ("alpha", "accuracy", "low", "high"))
    # A counted frontier is exact for the rows that the models are scored on.
    return Curve(title, x, y, *((y, y) if frontier["exact"] and not mean else (low, high)), colour)


def _method_curve(title: str, outcomes: Sequence[Document], colour: int) -> Curve:
    """The settings that no other setting of the method beats on both axes."""
    ordered: list[Document] = []
    for outcome in sorted(outcomes, key=lambda outcome: outcome["violation"]):
        if not ordered or outcome["accuracy"] > ordered[-1]["accuracy"]:
            ordered.append(outcome)
    y = [outcome["accuracy"] for outcome in ordered]
    return Curve(title, [outcome["violation"] for outcome in ordered], y, y, y, colour)


def _dot(outcome: Document, colour: int, *, named: bool = True) -> Dot:
    x, y = outcome["violation"], outcome["accuracy"]
    return Dot(outcome["title"] if named else "", x, y, (x, x), (y, y), colour)


def _by_method(outcomes: Sequence[Document]) -> Iterator[tuple[str, list[Document]]]:
    return ((method, list(own)) for method, own in groupby(outcomes, lambda o: o["method"]))


def _tightest(outcomes: Sequence[Document]) -> Document:
    return min(outcomes, key=lambda outcome: round(outcome["violation"], 9))


def _outcome_table(title: str, outcomes: Sequence[Document], protocol: str) -> Table:
    rows = [
        (
            o["title"],
            o["setting"],
            f"{points(o['violation'])} {span(o['violation_low'], o['violation_high'], points)}",
            estimate(o, percent, key="accuracy"),
            points(o["epistemic_gap"]),
        )
        for o in outcomes
    ]
    head = ("Method", "Setting", "Gap", "Accuracy", "Below frontier")
    note = f"{protocol} Gaps, and distances to the frontier at the same gap, are in points."
    return Table(title, head, rows, 2, f"{note} {INTERVALS}")


def _slides_table(title: str, runs: Sequence[Document]) -> Table:
    """Each in-sample run, between the authors' figures and the held-out run."""
    rows = []
    held_out = (run for run in runs if run["held_out"])
    for seen, new in zip((run for run in runs if not run["held_out"]), held_out, strict=True):
        panel = seen["table"] + (f", {_share(seen['missing'])}" if seen["missing"] else "")
        authors = seen.get("authors")
        ends = _ends(authors) if authors else "", _ends(seen.get("other_draws") or _own_ends(seen))
        rows.append((panel, "Frontier", *ends, "", _ends(_own_ends(new))))
        for (method, own), (_, other) in zip(
            _by_method(seen["outcomes"]), _by_method(new["outcomes"]), strict=True
        ):
            ours, theirs = _tightest(own), authors and authors["methods"].get(method)
            resampled = points(ours["resampled_violation"])
            cells = _cell(theirs) if theirs else "", _cell(ours), resampled, _cell(_tightest(other))
            rows.append(("", ours["title"], *cells))
    note = (
        "The frontier's accuracy is at a gap of 0, then unconstrained. A method shows its least "
        "equalized-odds gap, in points, and its accuracy there. The authors' gaps are means over "
        "samples of 30% of the rows, as the resampled one is."
    )
    # A saved result may lack the authors' figures, and all but the ends of the mean frontier.
    if mean := runs[0].get("other_draws"):
        band = ", and its band their range" if "points" in mean else " in this table"
        note += (
            f" The in-sample frontier is the mean of {mean['draws']} draws of the missing values"
            f"{band}. All else rests on one more draw."
        )
    head = ("Table", "Method", "Authors", "In-sample", "Resampled", "Held-out")
    if "authors" not in runs[0]:
        return Table(title, head[:2] + head[3:], [row[:2] + row[3:] for row in rows], 2, note)
    return Table(title, head, rows, 2, note)


def _own_ends(run: Document) -> Document:
    strictest, free = run["frontier"]["points"][0], run["frontier"]["unconstrained"]
    return {"strictest": strictest["accuracy"], "unconstrained": free["accuracy"]}


def _ends(frontier: Document) -> str:
    return f"{percent(frontier['strictest'])}, {percent(frontier['unconstrained'])}"


def _cell(outcome: Document) -> str:
    return f"{points(outcome['violation'])}, {percent(outcome['accuracy'])}"


def _ends_with_costs(scenario: Document) -> Iterator[tuple[dict[str, Any], str]]:
    """The strictest point and the unconstrained one, each with what imputing costs there."""
    frontier = scenario["frontier"]
    costs = {entry["alpha"]: estimate(entry, points) for entry in scenario["imputation_cost"]}
    strictest = min(frontier["points"], key=lambda point: point["alpha"])
    for point in (strictest, {**frontier["unconstrained"], "alpha": 1.0}):
        yield point, costs.get(point["alpha"], "")


def _scenario_name(scenario: Document) -> str:
    if not scenario["rates"]:
        return "As given" if scenario["treatment"] == "kept" else "Own gaps imputed"
    rates = [f"{name(group)} {_share(rate)}" for group, rate in scenario["rates"].items() if rate]
    return f"{joined(rates) if rates else 'Nothing'} hidden, {scenario['treatment']}"


def _panel_name(run: Document) -> str:
    return f"{run['table']}, {'held-out' if run['held_out'] else 'in-sample'}"


def _protocol(document: Document) -> str:
    if document["held_out"]:
        return "Each row is scored by models that never saw it."
    return "The models are scored on their own training rows."


def _x_title(run: Document) -> str:
    return f"Gap in {criterion(run['frontier']['fairness'])}"


def _share(rate: float) -> str:
    return f"{level(rate)}%"
