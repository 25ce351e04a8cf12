"""Which columns carry information on the group."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate

from fairbound.report.blocks import (
    Bar,
    Bars,
    Block,
    Document,
    Dot,
    Finding,
    Gallery,
    Paragraph,
    Plane,
    Section,
    Table,
)
from fairbound.report.sections.common import INTERVALS, scaled, sensitive
from fairbound.report.words import (
    counted,
    digits_for,
    estimate,
    fine_percent,
    joined,
    name,
    percent,
    quoted,
    quoted_list,
)

_MOST_BARS, _FEW_BARS, _BRIEF_ROWS, _MEASURES_ACROSS = 15, 8, 40, 5
# The headline counts the few columns that carry this much of all the findings.
_BULK = 0.8
_PLAIN_MEASURES = {
    "dp": ("What each column reveals of the group", "The measure for demographic parity."),
    "eo": ("What each reveals, given the label", "The measure for equalized odds."),
    "dp_shared": (
        "What each column and the label both reveal",
        "Only what the label also reveals.",
    ),
    "dp_signed": (
        "What each column shares with group and label",
        "Dropping a column below zero could widen the gap.",
    ),
    "accuracy": ("What each column tells of the label", "Beyond what the group tells."),
}


def _ranked(document: Document, measure: str) -> list[str]:
    impacts = document["impacts"][measure]
    return sorted(impacts, key=lambda c: (-abs(impacts[c]["value"]), -impacts[c]["high"]))


def _leading(document: Document, measure: str, most: int) -> list[str]:
    """The top columns. Those that showed no signal all look alike, so two stand for them."""
    ranked, aside = _ranked(document, measure), set(document["screened_out"])
    silent = [column for column in ranked if column in aside]
    return [*(column for column in ranked if column not in aside), *silent[:2]][:most]


def _share(document: Document, measure: str, column: str) -> dict[str, float]:
    whole = document["entropy"]["label" if measure == "accuracy" else "group"]
    return scaled(document["impacts"][measure][column], whole)


def revealed(document: Document) -> str:
    """The share of the group's entropy that all the columns hold, with its interval."""
    return estimate(scaled(document["totals"]["dp"], document["entropy"]["group"]), percent)


def column_findings(document: Document) -> Iterator[Finding]:
    if "dp" not in document["impacts"]:
        return
    impacts, group = document["impacts"]["dp"], sensitive(document)
    found = [column for column in _ranked(document, "dp") if impacts[column]["finding"]]
    if found:
        first, *others = (
            f"{quoted(column)} {verb} {estimate(_share(document, 'dp', column), percent)}"
            for column, verb in zip(found, ("carries", "with", "with"), strict=False)
        )
        text = f"{first} of the information in {group}"
        text += f", followed by {joined(others)}." if others else "."
        text += f" In all, {counted(len(found), 'column stands', 'columns stand')} out from chance."
        running = list(accumulate(impacts[column]["value"] for column in found))
        few = 1 + bisect_left(running, _BULK * running[-1])
        part = running[few - 1] / max(document["totals"]["dp"]["value"], running[-1])
        caption = f"columns {'carries' if few == 1 else 'carry'} {part:.0%} of what is revealed"
    else:
        nearest = max(impacts, key=lambda column: impacts[column]["high"])
        text = (
            f"No column stands out from chance as a proxy for {group}. The one that could carry "
            f"most is {quoted(nearest)}, at {estimate(_share(document, 'dp', nearest), percent)}."
        )
        few, caption = 0, "columns clearly carry the group"
    eo = document["impacts"].get("eo", {})
    if within := [column for column in eo if eo[column]["finding"] and column not in found]:
        text += f" Among people with the same label, it also shows in {quoted_list(within, 3)}."
    yield Finding(f"{few} of {len(impacts)}", caption, text)


def share_bars(document: Document, measure: str, most: int = _FEW_BARS) -> Bars:
    """The largest impacts, as shares of the group's entropy or, for accuracy, of the label's."""
    title, note = _PLAIN_MEASURES[measure]
    impacts = document["impacts"][measure]
    bars = [
        Bar(name(column), **_share(document, measure, column), clear=impacts[column]["finding"])
        for column in _leading(document, measure, most)
    ]
    show = percent if max(bar.high for bar in bars) >= 0.05 else fine_percent
    whole = quoted(document["label"]) if measure == "accuracy" else sensitive(document)
    note = f"{note} As a share of the information in {whole}{_top(len(bars), len(impacts))}."
    return Bars(f"{title} ({measure})", note, bars, show, 2 * (measure == "accuracy"))


def _top(shown: int, columns: int) -> str:
    return f"; the top {shown} of {columns} columns" if shown < columns else ""


def _bit_bars(document: Document, measure: str) -> Bars:
    impacts = document["impacts"][measure]
    bars = [
        Bar(name(c), *(impacts[c][key] for key in ("value", "low", "high", "finding")))
        for c in _leading(document, measure, _MOST_BARS)
    ]
    note = f"In bits{_top(len(bars), len(impacts))}."
    show = digits_for([bar.value for bar in bars])
    return Bars(name(measure), note, bars, show, 2 * (measure == "accuracy"))


def _trade_off(document: Document) -> Iterator[Plane]:
    impacts = document["impacts"]
    if not {"dp", "accuracy"} <= impacts.keys():
        return
    dots = []
    for column in impacts["dp"]:
        x, y = (_share(document, measure, column) for measure in ("accuracy", "dp"))
        colour = 0 if impacts["dp"][column]["finding"] else None
        colour = 2 if colour is None and impacts["accuracy"][column]["finding"] else colour
        spans = (x["low"], x["high"]), (y["low"], y["high"])
        dots.append(Dot(name(column), x["value"], y["value"], *spans, colour))
    widest, tallest = max(dot.x for dot in dots) or 1, max(dot.y for dot in dots) or 1
    yield Plane(
        "Proxy strength against predictive value",
        "Towards the top left, a column reveals much of the group and adds little to prediction. "
        "Blue columns are clear proxies, green ones clearly only predict, and grey ones neither.",
        f"Tells of {name(document['label'])} (accuracy)",
        f"Reveals {name(' × '.join(document['sensitive']))} (dp)",
        dots=sorted(dots, key=lambda dot: -max(dot.x / widest, dot.y / tallest)),
    )


def _explanation(document: Document) -> Paragraph:
    return Paragraph(
        f"What the columns reveal of {sensitive(document)} together is shared out among them, so "
        "the impacts add up to the whole. The black lines are 95% intervals. A grey bar does not "
        "stand out from chance once the number of columns is allowed for."
    )


def audit_impacts_section(document: Document) -> Section:
    blocks: list[Block] = [
        _explanation(document),
        share_bars(document, "dp", _MOST_BARS),
        Gallery([share_bars(document, "eo"), share_bars(document, "accuracy")]),
        *_trade_off(document),
    ]
    measures = ("dp", "eo", "accuracy")
    rows = [
        [name(column), *(estimate(_share(document, m, column), percent) for m in measures)]
        for column in _leading(document, "dp", _FEW_BARS)
    ]
    head = ["Column", "Reveals group (dp)", "Given the label (eo)", "Tells of label"]
    title = f"Each column's share of the information{_top(len(rows), len(document['players']))}"
    return Section("Which columns carry the group", blocks, [Table(title, head, rows)])


def impacts_section(document: Document) -> Section:
    """The impacts alone, in bits."""
    measures = list(document["impacts"])
    charts = Gallery([_bit_bars(document, measure) for measure in measures])
    blocks = [_explanation(document), charts, *_trade_off(document), *impact_tables(document)]
    columns = _ranked(document, measures[0])
    brief = [
        _bits_table(document, some, columns[:_BRIEF_ROWS], some if len(some) < 3 else some[:1])
        for some in _batches(measures)
    ]
    return Section("Impacts", blocks, brief)


def impact_tables(document: Document) -> Iterator[Table | Paragraph]:
    """Every impact that was estimated, and the columns that were set aside."""
    measures, aside = list(document["impacts"]), document["screened_out"]
    columns = [column for column in _ranked(document, measures[0]) if column not in aside]
    for some in _batches(measures) if columns else ():
        yield _bits_table(document, some, columns, some)
    if aside:
        highest = max(document["impacts"][measures[0]][column]["high"] for column in aside)
        yield Paragraph(
            f"{counted(len(aside), 'column')} showed no signal on held-out rows and got an impact "
            f"of zero: {quoted_list(aside, 12)}. Their intervals for {name(measures[0])} reach "
            f"{digits_for([highest])(highest)} bits at most.",
            aside=True,
        )


def _batches(measures: Sequence[str]) -> list[Sequence[str]]:
    across = _MEASURES_ACROSS if len(measures) <= _MEASURES_ACROSS else _MEASURES_ACROSS - 1
    return [measures[start : start + across] for start in range(0, len(measures), across)]


def _bits_table(
    document: Document, measures: Sequence[str], columns: Sequence[str], ranged: Sequence[str]
) -> Table:
    """Only the `ranged` measures show their intervals."""
    rows = [[name(column)] for column in columns] + [["All columns"]]
    for measure in measures:
        entries = [*(document["impacts"][measure][c] for c in columns), document["totals"][measure]]
        show = digits_for([entry["value"] for entry in entries])
        for row, entry in zip(rows, entries, strict=True):
            text = estimate(entry, show) if measure in ranged else show(entry["value"])
            row.append(f"* {text}" if entry.get("finding") else text)
    title = f"Impacts, in bits{_top(len(columns), len(document['impacts'][measures[0]]))}"
    note = f"* stands out from chance. {INTERVALS}"
    return Table(title, ["Column", *map(name, measures)], rows, note=note)
