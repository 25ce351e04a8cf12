"""Which measure to read, and why."""

from fairbound.report.blocks import Block, Document, Paragraph, Section, Table, Terms
from fairbound.report.sections.common import criterion
from fairbound.report.words import decimal, quoted

_DIAGNOSTICS = {
    "dependence": "How closely group and label are related (Cramér's V)",
    "predictability": "Share of the label's information that the columns hold",
    "R_A": "Share of what columns reveal of the group that the label does not (R_A)",
    "R_X": "Share of what the group tells of the columns that the label does not (R_X)",
    "conditioning": "How far knowing the label moves the impacts",
    "redundancy": "Overlap among the top proxies",
}


def guideline_section(guideline: Document, *extra: Block, brief: bool) -> Section:
    use = "a model trained on this label" if guideline["predictor"] == "trained" else "any use"
    opening = Paragraph(
        f"No one measure suits every idea of fairness. For {criterion(guideline['fairness'][:1])} "
        f"on this table, and {use}, read {quoted(guideline['measure'])}."
    )
    advice = Terms(
        "",
        [
            (
                criterion([metric]).capitalize(),
                f"Read {quoted(own['measure'])}. " + " ".join(own["reasons"]),
            )
            for metric, own in guideline["advice"].items()
        ],
    )
    found, thresholds = guideline["diagnostics"], guideline["thresholds"]
    table = Table(
        "What the advice rests on",
        ["Diagnostic", "Here", "High from"],
        [
            [
                meaning,
                "–" if found[key] is None else decimal(found[key], 2),
                decimal(thresholds[key], 2),
            ]
            for key, meaning in _DIAGNOSTICS.items()
        ],
        note="The guideline is that of Aldarmini and Nafea (section 16), who state it in words. "
        "The thresholds are fairbound's. R_A and R_X are means over sets of columns.",
    )
    cautions = [Paragraph(caution) for caution in guideline["cautions"]]
    return Section(
        "Which measure to read",
        [opening, advice, *cautions, *extra, table],
        [opening, advice, *cautions, table] if brief else [],
    )
