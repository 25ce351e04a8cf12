"""Who is in the table, and how the groups differ."""

from collections.abc import Iterator, Mapping, Sequence

from fairbound.report.blocks import (
    Block,
    Document,
    Finding,
    Gallery,
    Paragraph,
    Section,
    Spread,
    Table,
)
from fairbound.report.sections.common import sensitive
from fairbound.report.words import (
    counted,
    decimal,
    estimate,
    name,
    percent,
    points,
    quoted,
    quoted_list,
)

_MOST_GROUPS = 10
_MOST_MISSING = 12

Shares = Mapping[str, float | None]


def base_rate_findings(document: Document) -> Iterator[Finding]:
    gap = document["profile"]["base_rates"]
    if gap is None:
        return
    groups = document["profile"]["groups"]

    def rate(group: str) -> str:
        own = groups[group]["rates"][document["favorable"]]
        return f"{estimate(own, percent)} for {quoted(group)}"

    highest, lowest = rate(gap["highest"]), rate(gap["lowest"])
    spread = (
        f"is {highest} and {lowest}" if len(groups) == 2 else f"runs from {lowest} to {highest}"
    )
    text = (
        f"The rate of {_outcome(document)} {spread}. The difference is "
        f"{estimate(gap['difference'], points, unit=' points')}, and the ratio is "
        f"{estimate(gap['ratio'], lambda ratio: decimal(ratio, 2))}."
    )
    # The extremes often belong to small groups, and then say little about most people.
    if set(largest := _largest(document, 2)) != {gap["highest"], gap["lowest"]}:
        text += f" The two largest groups have {' and '.join(map(rate, largest))}."
    between = "the two" if len(groups) == 2 else "the highest and lowest"
    yield Finding(
        f"{points(gap['difference']['value'])} points", f"between {between} base rates", text
    )


def _outcome(document: Document) -> str:
    kind = "the favourable label" if document["favorable_named"] else "label"
    return f"{kind} {quoted(document['favorable'])}"


def groups_section(document: Document) -> Section:
    groups = document["profile"]["groups"]
    blocks: list[Block] = [Paragraph(_favourable(document)), _sizes(document)]
    if len(document["labels"]) > 2 and _largest(document):
        shown = {group: entry["rates"] for group, entry in groups.items() if entry}
        rates = {
            name(label): {group: own[label]["value"] for group, own in shown.items()}
            for label in document["labels"]
            if label not in document["profile"]["rare_labels"]
        }
        blocks.append(_spread(document, "Labels by group", "The share of each group.", rates))
    return Section("The groups", [*blocks, *_missing(document)])


def _favourable(document: Document) -> str:
    start = (
        f"The table has {counted(len(document['groups']), 'group')} by {sensitive(document)}, and "
        f"{counted(len(document['labels']), 'label')} in {quoted(document['label'])}. "
    )
    if document["favorable_named"]:
        return f"{start}The favourable label was named as {quoted(document['favorable'])}."
    return (
        f"{start}No favourable label was named, so {quoted(document['favorable'])} was assumed. "
        "That does not mean it is the good outcome."
    )


def _sizes(document: Document) -> Table:
    profile, favorable = document["profile"], document["favorable"]
    fewest, notes = profile["fewest_shown"], []
    rows = [
        [
            name(group, whole=True),
            decimal(entry["people"], 0),
            percent(entry["share"]),
            estimate(entry["rates"][favorable], percent) if favorable in entry["rates"] else "few",
        ]
        if entry
        else [name(group, whole=True), "few", "–", "–"]
        for group, entry in profile["groups"].items()
    ]
    if document["weight"] is not None:
        notes.append(f"Shares and rates are weighted by {quoted(document['weight'])}.")
    if profile["rare_labels"] or not all(profile["groups"].values()):
        notes.append(f"No figure is given for a group or label of fewer than {fewest} people.")
    size = "People" if document["unit"] is None else "Records"
    head = ["Group", size, "Share", f"Rate of {name(favorable)}"]
    return Table("Sizes and base rates", head, rows, note=" ".join(notes))


def _missing(document: Document) -> Iterator[Block]:
    missing = document["profile"]["missing"]
    if not missing:
        yield Paragraph("No audited column has a missing value.")
    elif _largest(document):
        uneven = sorted(missing, key=lambda column: -_unevenness(document, missing[column]))[
            :_MOST_MISSING
        ]
        note = "The share of each group with no value. Being missing can itself reveal the group."
        if len(uneven) < len(missing):
            note += f" These are the most uneven of {len(missing)} columns with gaps."
        shares = {name(column): missing[column] for column in uneven}
        yield _spread(document, "Missing values by group", note + _few(document, shares), shares)


def _unevenness(document: Document, shares: Shares) -> float:
    """The distance from the largest group, with each other group counted by its size."""
    groups, usual = document["profile"]["groups"], shares[_largest(document)[0]] or 0.0
    return float(sum(groups[g]["share"] * abs((own or 0.0) - usual) for g, own in shares.items()))


def proxies_sections(document: Document) -> Iterator[Section]:
    """For each top column, the values that give the group away."""
    charts = []
    every: dict[str, Shares] = {}
    for player, found in document["profile"]["distributions"].items():
        shares = {name(level): own for level, own in found["levels"].items()}
        shares |= {"all other values": found["other"]} if found["other"] else {}
        charts.append(_spread(document, quoted(player), "", shares))
        every |= {player + level: own for level, own in shares.items()}
    if charts and _largest(document):
        opening = (
            "A column is a proxy when its values are spread differently in different groups. Each "
            "chart shows the share of each group with each value, for the values that differ most."
        )
        blocks: list[Block] = [Paragraph(opening + _few(document, every)), Gallery(charts)]
        yield Section("Why the top columns are proxies", blocks)


def _largest(document: Document, most: int = _MOST_GROUPS) -> Sequence[str]:
    """The largest groups that may be shown, from the largest down."""
    shares = {g: entry["share"] for g, entry in document["profile"]["groups"].items() if entry}
    return sorted(shares, key=lambda group: -shares[group])[:most]


def _spread(document: Document, title: str, note: str, shares: Mapping[str, Shares]) -> Spread:
    groups = _largest(document)
    if rest := [
        g for g, entry in document["profile"]["groups"].items() if entry and g not in groups
    ]:
        note += f" The JSON also has {quoted_list(rest, 3)}."
    table = [[own[group] for group in groups] for own in shares.values()]
    return Spread(title, note.strip(), list(shares), [name(group) for group in groups], table)


def _few(document: Document, shares: Mapping[str, Shares]) -> str:
    if all(None not in own.values() for own in shares.values()):
        return ""
    return f" “Few” stands for fewer than {document['profile']['fewest_shown']} people."
