"""What dropping columns would do: named scenarios, and a search over sets."""

from collections.abc import Collection, Iterator, Sequence

from fairbound.report.blocks import (
    Block,
    Curve,
    Document,
    Dot,
    Finding,
    Paragraph,
    Plane,
    Section,
    Table,
)
from fairbound.report.sections.common import INTERVALS, criterion, ends, sensitive, stated
from fairbound.report.words import (
    bits,
    counted,
    estimate,
    joined,
    name,
    percent,
    points,
    quoted_list,
)

_BRIEF_ROWS = 30


def recovery_finding(document: Document, whatif: Document, more: str = "") -> Finding:
    whole = whatif["baseline"]
    return Finding(
        percent(whole["group_accuracy"]),
        "of people can be placed in their group",
        f"From the other columns, {sensitive(document)} can be guessed right for "
        f"{stated(whole, 'group_accuracy', percent)} of people. Always guessing the largest group "
        f"is right for {percent(whatif['group_floor'])}.{more}",
    )


def drop_finding(document: Document, whatif: Document) -> Finding:
    """The first scenario, which in an audit drops the top proxy."""
    after = whatif["scenarios"][0]
    change = {key: estimate(own, _signed, unit=" points") for key, own in after["change"].items()}
    heirs = [entry["column"] for entry in after["takeover"]]
    return Finding(
        percent(after["group_accuracy"]),
        "can be placed without the top proxy",
        f"Without {quoted_list(after['drop'])}, {sensitive(document)} can be guessed right for "
        f"{stated(after, 'group_accuracy', percent)} of people"
        + (f", as more of it then shows in {quoted_list(heirs)}. " if heirs else ". ")
        + f"The best classifier's accuracy changes by {change['accuracy']}, and its gap in "
        f"{criterion([document['search']['fairness']])} by {change[document['search']['gap']]}.",
    )


def _signed(share: float) -> str:
    text = points(share)
    return text if text.startswith("−") or not float(text) else f"+{text}"


def _names(columns: Sequence[str], most: int = 4) -> str:
    return joined([name(column) for column in columns], most)


def _scenarios(whatif: Document, most: int | None = None) -> Table:
    keys = ("accuracy", "dp_gap", "eo_gap", "group_accuracy")
    shown = whatif["scenarios"][:most]
    rows = [
        [_names(own["drop"]) or "nothing", *(stated(own, key, points) for key in keys)]
        for own in [whatif["baseline"], *shown]
    ]
    note = f"Gaps are in points: demographic parity, then equalized odds. {INTERVALS}"
    if hidden := len(whatif["scenarios"]) - len(shown):
        note += f" The JSON has {counted(hidden, 'more scenario')}."
    head = ["Dropped", "Accuracy, %", "Parity gap", "Odds gap", "Group guessed, %"]
    return Table("The best classifier on the columns that remain", head, rows, note=note)


def _takeovers(whatif: Document) -> Iterator[Table]:
    rows = [
        [
            _names(own["drop"]),
            _names([heir["column"] for heir in own["takeover"]]),
            estimate(own["takeover"][0], bits, key="gain"),
        ]
        for own in whatif["scenarios"]
        if own["takeover"]
    ]
    if rows:
        head = ["Dropped", "Taking over", "Gain of the first, bits"]
        note = "The gain is in what only that column reveals of the group."
        yield Table("Columns that take over as proxies", head, rows, 2, note)


def whatif_section(whatif: Document, *, brief: bool) -> Section:
    opening = Paragraph(
        "Dropping a proxy may change little, because other columns can take its place. Each row "
        "describes the most accurate classifier on the columns that remain, with no constraint on "
        "its fairness. Where figures are estimated, one model serves every scenario, so the first "
        "row can differ a little from the frontier."
    )
    return Section(
        "What if columns are dropped",
        [opening, _scenarios(whatif), *_takeovers(whatif)],
        [_scenarios(whatif, _BRIEF_ROWS), *_takeovers(whatif)] if brief else [],
    )


def _set_name(entry: Document, silent: Collection[str]) -> str:
    kept = [column for column in entry["columns"] if column not in silent]
    if not entry["drop"]:
        return "all columns"
    if len(kept) < len(entry["drop"]):
        return f"only {_names(kept, 6)}"
    return f"all but {_names(entry['drop'], 6)}"


def search_section(search: Document, *, brief: bool) -> Section:
    silent = set(search["screened_out"])
    found = [s for s in search["sets"] if s["drop"] and set(s["columns"]) - silent]
    sets = {str(place): entry for place, entry in enumerate([*found, search["baseline"]], 1)}
    metric = criterion([search["fairness"]])
    kept = f" Every set keeps {quoted_list(search['keep'])}." if search["keep"] else ""
    if silent:
        kept += " Columns that showed no signal are not listed."
    how = "all" if search["method"] == "exact" else "a greedy choice of"
    beaten = sum(entry["constraining_is_better"] for entry in found)
    opening = Paragraph(
        f"Of {how} {counted(search['subsets'], 'set')} of columns, these gave the best accuracy "
        f"for their gap in {metric}. They are scored on rows that did not choose them.{kept} "
        + (
            f"For {beaten} of the {len(found)}, keeping every column and constraining the model "
            "is clearly more accurate at the same gap."
            if found
            else "No smaller set did better than either all the columns or none."
        )
    )
    table = Table(
        "Sets of columns",
        ["Set", "Accuracy", "Gap, points", "Gain by constraining"],
        [
            [
                f"{place}. {_set_name(entry, silent)}",
                stated(entry, "accuracy", percent),
                stated(entry, "gap", points),
                estimate(entry["shortfall"], points),
            ]
            for place, entry in sets.items()
        ],
        note="The gain is the points of accuracy that a constrained model on all the columns adds "
        f"at the same gap. {INTERVALS}",
    )
    blocks: list[Block] = [opening, _search_chart(search, sets), table]
    return Section("Other sets of columns", blocks, [opening, table] if brief else [])


def _search_chart(search: Document, sets: Document) -> Plane:
    alphas, best = ([point[key] for point in search["frontier"]] for key in ("alpha", "accuracy"))
    dots = [
        Dot(place, own["gap"], own["accuracy"], (own["gap"],) * 2, ends(own, "accuracy"), colour=1)
        for place, own in sets.items()
    ]
    return Plane(
        "Dropping columns against constraining the model",
        "Each dot is a set in the table below. Under the line, a constraint does better.",
        f"Gap in {criterion([search['fairness']])}",
        "Accuracy",
        [Curve("All columns, constrained", alphas, best, best, best)],
        dots,
    )
