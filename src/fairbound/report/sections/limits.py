"""The outcome of `check`."""

from fairbound.report.blocks import Document, Paragraph, Section, Table
from fairbound.report.sections.common import INTERVALS, criterion, sensitive
from fairbound.report.words import estimate, level, percent, quoted

_TESTED = {"value": "estimate", "low": "interval's low end", "high": "interval's high end"}


def limits_section(document: Document) -> Section:
    rows = [
        [
            "EXCEEDED" if test["exceeded"] else "within",
            _subject(document, test),
            estimate(test, percent),
            f"{level(test['allowed'])}%",
        ]
        for test in document["tests"]
    ]
    note = f"Each limit is tested on the {_TESTED[document['on']]}. {INTERVALS}"
    table = Table("Limits", ["Result", "Figure", "Found", "Limit"], rows, 2, note)
    outcome = Paragraph("No limit is exceeded." if document["passed"] else "A limit is exceeded.")
    return Section("Outcome", [outcome, table], [table, outcome])


def _subject(document: Document, test: Document) -> str:
    if test["limit"] == "max_cost":
        within = f"within {level(document['alpha'])} points"
        return f"Accuracy lost to {criterion(document['fairness'])} {within}"
    columns = "all columns" if test["column"] is None else quoted(test["column"])
    return f"Share of {sensitive(document)} revealed by {columns}"
