"""What fairness costs, and where models stand."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from fairbound.report.blocks import (
    Bar,
    Bars,
    Block,
    Curve,
    Document,
    Dot,
    Finding,
    Gallery,
    Paragraph,
    Plane,
    Section,
    Table,
)
from fairbound.report.sections.common import INTERVALS, criterion, ends, sensitive, stated
from fairbound.report.words import (
    bits,
    estimate,
    joined,
    level,
    name,
    percent,
    points,
    quoted,
    quoted_list,
)

_TABLE_LEVELS = (0, 0.01, 0.02, 0.03, 0.05, 0.1, 0.15, 0.2, 0.3)
_SPOKEN_LEVELS = (0, 0.02, 0.05, 0.1)
_MOST_MODELS_SPOKEN, _MOST_BARS = 3, 6
_NO_COST, _NOTABLE_EXCESS = 0.0005, 0.03
_ASKS_FOR = {
    "demographic_parity": "the same rate of each decision",
    "equalized_odds": "the same rate of each error",
    "equal_opportunity": "the same chance that a favourable case is recognised",
    "accuracy_equality": "the same accuracy",
}


def _nearest(frontier: Document, levels: Sequence[float]) -> list[Document]:
    """The points nearest to these levels, by rising alpha; all of them, if they are few."""
    by_alpha = {point["alpha"]: point for point in frontier["points"]}
    binding = [alpha for alpha in by_alpha if alpha < frontier["binding_alpha"]] or [min(by_alpha)]
    chosen = {min(binding, key=lambda alpha: abs(alpha - wanted)) for wanted in levels}
    return [
        by_alpha[alpha] for alpha in sorted(by_alpha if len(by_alpha) <= len(levels) else chosen)
    ]


def _within(alpha: float) -> str:
    return f"{level(alpha)} point{'' if level(alpha) == '1' else 's'}"


def _best(frontier: Document) -> str:
    if frontier["method"] == "blackwell":
        return "is at most"
    return "is" if frontier["exact"] else "is estimated at"


def _held(frontier: Document) -> str:
    held = [f"{criterion([m])} within {_within(most)}" for m, most in frontier["limits"].items()]
    return f"With only {joined(held)}" if held else "With no constraint"


def cost_findings(frontier: Document) -> Iterator[Finding]:
    strictest, *looser = _nearest(frontier, _SPOKEN_LEVELS)
    metric, free = criterion(frontier["fairness"]), frontier["unconstrained"]
    if strictest["alpha"] == 0:
        aim, step = f"close the gap in {metric}", "Closing that gap"
    else:
        within = f"within {_within(strictest['alpha'])}"
        aim, step = f"hold {metric} {within}", f"Holding it {within}"
    asks = [_ASKS_FOR[one] for one in frontier["fairness"]]
    seeing = "sees" if frontier["use_sensitive"] else "does not see"
    text = (
        f"{metric.capitalize()} {'asks' if len(asks) == 1 else 'ask'} for {joined(asks)} in every "
        f"group. {_held(frontier)}, the best accuracy for a classifier that {seeing} the group "
        f"{_best(frontier)} {estimate(free, percent, key='accuracy')}, with a gap of "
        f"{points(free['violation'])} points. {step} costs "
        f"{estimate(strictest['cost'], points, unit=' points')} of accuracy."
    )
    # One level that costs nothing says it for all the looser ones.
    steps = pairwise([strictest, *looser])
    if looser := [point for before, point in steps if before["cost"]["value"] >= _NO_COST]:
        first, *rest = ((estimate(p["cost"], points), p["alpha"]) for p in looser)
        costs = [f"{first[0]} if a gap of {_within(first[1])} is allowed"]
        text += f" It costs {joined(costs + [f'{cost} at {level(at)}' for cost, at in rest])}."
    if strictest["violation"] > strictest["alpha"] + _NOTABLE_EXCESS:
        text += (
            f" On the observed rows the strictest rule still left a gap of "
            f"{points(strictest['violation'])} points, some of it noise."
        )
    yield Finding(f"{points(strictest['cost']['value'])} points", f"of accuracy to {aim}", text)


def _curve(frontier: Document, reach: float) -> Curve:
    """Beyond its binding alpha the frontier is flat, so it is drawn only as far as `reach`."""
    binding = frontier["binding_alpha"]
    known = {point["alpha"]: point for point in frontier["points"]}
    if max(known) >= binding:
        known |= dict.fromkeys((binding, max(reach, binding)), frontier["unconstrained"])
    alphas = sorted(alpha for alpha in known if alpha <= max(reach, binding))
    ys, lows, highs = ([known[a][key] for a in alphas] for key in ("accuracy", "low", "high"))
    aware = frontier["use_sensitive"]
    return Curve("Sees the group" if aware else "Group-blind", alphas, ys, lows, highs, int(aware))


def _chart(
    frontiers: Sequence[Document], models: Document, raised: Document | None = None
) -> Plane:
    dots = [
        Dot(name(model), own["violation"], own["accuracy"], *_spans(own), colour=3)
        for model, own in models.items()
    ]
    first = frontiers[0]
    reach = max([first["binding_alpha"], 0.02, *(dot.x for dot in dots)])
    curves = [_curve(frontier, reach) for frontier in frontiers]
    if raised:
        curves.append(replace(_curve(raised, reach), name="Raised by the models' scores", colour=3))
    return Plane(
        "Best accuracy at each level of fairness",
        "Stricter fairness is to the left. The bands are 95% intervals."
        + " Each dot is a model." * bool(dots),
        f"Largest gap allowed in {criterion(first['fairness'])}",
        "Accuracy",
        curves,
        dots,
        (f"Always the commonest label: {percent(first['floor'])}", first["floor"]),
    )


def _spans(model: Document) -> tuple[tuple[float, float], tuple[float, float]]:
    return ends(model, "violation"), ends(model, "accuracy")


def _table(frontier: Document, shown: Sequence[Document], aware: Document | None) -> Table:
    free = {**frontier["unconstrained"], "alpha": None}
    seeing = {point["alpha"]: point for point in aware["points"]} if aware else {}
    seeing |= {None: aware["unconstrained"]} if aware else {}
    rows = [
        [
            "any" if point is free else _within(point["alpha"]),
            estimate(point, percent, key="accuracy"),
            "–" if point is free else estimate(point["cost"], points),
            points(point["violation"]),
            *([estimate(seeing[point["alpha"]], percent, key="accuracy")] if aware else []),
        ]
        for point in [*shown, free]
    ]
    head = ["Gap allowed", "Best accuracy", "Cost, points", "Gap realised"]
    where = "in this table" if frontier["exact"] else "on the observed rows, and includes noise"
    return Table(
        f"The cost of {criterion(frontier['fairness'])}",
        head + ["If it sees the group"] * bool(aware),
        rows,
        note=f"Always guessing the commonest label scores {percent(frontier['floor'])}. The gap "
        f"realised is that of the best rule {where}. {INTERVALS}",
    )


def frontier_section(document: Document) -> Section:
    table = _table(document, document["points"], None)
    return Section("The frontier", [_chart([document], {}), table], [table])


def audit_frontier_section(document: Document) -> Section:
    blind, aware = document["frontier"], document["frontier_with_group"]
    models = document["compare"]["models"] if document["compare"] else {}
    status = (
        "It is exact for this table as counted; the band allows for the people it was drawn from."
        if blind["exact"]
        else "It is an estimate from held-out rows, and no proof that no model could do better."
    )
    opening = Paragraph(
        "The curve is the best accuracy that these columns allow when the gap between any two "
        f"groups is limited. {status} A group-blind classifier does not see {sensitive(document)} "
        "when it decides. The other may, which some laws forbid."
    )
    table = _table(blind, _nearest(blind, _TABLE_LEVELS), aware)
    is_raised = any(own["raised_frontier"] for own in models.values())
    chart = _chart([blind, aware], models, document["compare"]["frontier"] if is_raised else None)
    return Section("What fairness costs", [opening, chart, table], [table])


def model_findings(compare: Document) -> Iterator[Finding]:
    for model, own in list(compare["models"].items())[:_MOST_MODELS_SPOKEN]:
        gap, gain = (stated(own, key, points, " points") for key in ("violation", "epistemic_gap"))
        scored = (
            f"The model {quoted(model)} has an accuracy of {stated(own, 'accuracy', percent)} and "
            f"a gap in {criterion(compare['fairness'])} of {gap}."
        )
        if own["looks_in_sample"]:
            yield Finding(
                percent(own["accuracy"]),
                f"for {name(model)} looks too good",
                f"{scored} Its scores look fitted to these very rows, so what a better model "
                "could gain is not known.",
            )
        else:
            yield Finding(
                f"{points(own['epistemic_gap'])} points",
                f"from {name(model)} up to the frontier",
                f"{scored} At that gap, a better model could gain {gain}.",
            )


def models_section(compare: Document, *, with_chart: bool) -> Section:
    models = compare["models"]
    formats = {
        "accuracy": percent,
        "violation": points,
        "epistemic_gap": points,
        "aleatoric_gap": points,
    }
    table = Table(
        "Models against the frontier",
        ["Model", "Accuracy", "Gap, points", "Left to gain", "Imposed by the data"],
        [
            [name(model), *(stated(own, key, show) for key, show in formats.items())]
            for model, own in models.items()
        ],
        note="Left to gain (the epistemic gap) is what a better model could add at the same gap "
        "between groups. Imposed by the data (the aleatoric gap) is what that level of fairness "
        "costs any model. Both are in points of accuracy.",
    )
    blocks: list[Block] = [_chart([compare["frontier"]], models)] if with_chart else []
    blocks += [
        table,
        Gallery([_disparity(model, own["disparity"]) for model, own in models.items()]),
    ]
    exempt = list(_exempt_table(compare))
    return Section("The models", [*blocks, *exempt], [table, _sources(models), *exempt])


def _top_sources(disparity: Document) -> list[tuple[str, Document]]:
    return sorted(disparity["shared"].items(), key=lambda item: -item[1]["value"])[:_MOST_BARS]


def _disparity(model: str, disparity: Document) -> Bars:
    return Bars(
        f"Where the disparity of {quoted(model)} comes from",
        f"Its decisions reveal {estimate(disparity['total'], bits, unit=' bits')} of the group. "
        "These columns share most of that.",
        [
            Bar(name(column), own["value"], own["low"], own["high"], own["finding"])
            for column, own in _top_sources(disparity)
        ],
        bits,
        colour=3,
    )


def _sources(models: Document) -> Table:
    rows = [
        [
            name(model),
            ", ".join(name(c) for c, own in _top_sources(found["disparity"])[:3] if own["finding"]),
            estimate(found["disparity"]["total"], bits),
        ]
        for model, found in models.items()
    ]
    head = ["Model", "Shared most with", "Bits"]
    return Table("What each model's decisions reveal of the group", head, rows, text_columns=2)


def _exempt_table(compare: Document) -> Iterator[Table]:
    if compare["exempt"]:
        forms = ("unique", "conditional")
        rows = [
            [name(model), *(estimate(own["disparity"]["non_exempt"][form], bits) for form in forms)]
            for model, own in compare["models"].items()
        ]
        title = f"Disparity that {quoted_list(compare['exempt'], 3)} cannot explain, in bits"
        yield Table(title, ["Model", "Unique to the decisions", "Given the exempt columns"], rows)
