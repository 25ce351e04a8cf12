"""One summary of a result, from its `to_dict()` alone."""

from fairbound.report.blocks import Document, Summary
from fairbound.report.sections.generic import generic_section


def summarize(document: Document) -> Summary:
    """What to say about a result, in any medium."""
    warnings = document.get("warnings", ())
    return Summary(document["kind"].capitalize(), (), (), warnings, [generic_section(document)])
