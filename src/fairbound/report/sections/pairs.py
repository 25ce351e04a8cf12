"""Columns that reveal more together than apart, or that repeat each other."""

from collections.abc import Iterator

from fairbound.report.blocks import Document, Paragraph, Section, Table
from fairbound.report.sections.common import INTERVALS
from fairbound.report.words import bits, estimate, name

_EACH_KIND = 4
_SUBJECTS = {"dp": "the group", "eo": "the group, given the label", "accuracy": "the label"}
_KINDS = {"synergy": "add to each other", "redundancy": "repeat each other"}


def pairs_section(document: Document, *, in_audit: bool) -> Section:
    opening = Paragraph(
        "Two columns can reveal together what neither reveals alone, so checking them one by one "
        "would miss it. Two others may repeat each other, so dropping one achieves little."
    )
    measures = ["dp"] if in_audit else document["interactions"]
    blocks = [block for measure in measures for block in _clear_pairs(document, measure)]
    informative = len(document["players"]) - len(document["screened_out"])
    if 0 < (leading := len(document["leading"])) < informative:
        tried = f"Only pairs that hold one of the {leading} columns with most impact were tried."
        blocks.append(Paragraph(tried, aside=True))
    return Section("Pairs of columns", [opening, *blocks], [] if in_audit else blocks)


def _clear_pairs(document: Document, measure: str) -> Iterator[Table | Paragraph]:
    strongest = sorted(document["interactions"][measure], key=lambda pair: -abs(pair["value"]))
    rows = [
        [*map(name, pair["pair"]), meaning, estimate(pair, bits)]
        for kind, meaning in _KINDS.items()
        for pair in [pair for pair in strongest if pair["kind"] == kind][:_EACH_KIND]
    ]
    subject = f"{_SUBJECTS[measure]} ({measure})"
    if rows:
        head = ["Column", "With", "The two", "Interaction, bits"]
        yield Table(f"The strongest pairs on {subject}", head, rows, 3, INTERVALS)
    else:
        yield Paragraph(f"No pair stands out from chance on {subject}.")
