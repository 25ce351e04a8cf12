"""One summary of a result, from its `to_dict()` alone."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath

from fairbound.report import fairfront_charts, impact_tables
from fairbound.report.blocks import Document, Finding, Section, Summary
from fairbound.report.sections import dropping, frontier, groups, impacts, record
from fairbound.report.sections.common import sensitive
from fairbound.report.sections.generic import generic_section
from fairbound.report.sections.guideline import guideline_section
from fairbound.report.sections.limits import limits_section
from fairbound.report.sections.pairs import pairs_section
from fairbound.report.words import counted, name, quoted, visible


def _audit(document: Document) -> Iterator[Finding | Section]:
    whatif, compare, advice = document["whatif"], document["compare"], document["guideline"]
    held = f" The columns hold {impacts.revealed(document)} of the information needed to be sure."
    yield dropping.recovery_finding(document, whatif, held)
    yield from impacts.column_findings(document)
    yield from frontier.cost_findings(document["frontier"])
    if document["profile"]["distributions"]:
        yield dropping.drop_finding(document, whatif)
    yield from groups.base_rate_findings(document)

    yield groups.groups_section(document)
    yield impacts.audit_impacts_section(document)
    yield from groups.proxies_sections(document)
    yield frontier.audit_frontier_section(document)
    if compare:
        yield from frontier.model_findings(compare)
        yield frontier.models_section(compare, with_chart=False)
    yield dropping.whatif_section(whatif, brief=False)
    yield dropping.search_section(document["search"], brief=False)
    yield pairs_section(document, in_audit=True)
    unseen = {own["measure"] for own in advice["advice"].values()} - {"dp", "eo"}
    charts = [impacts.share_bars(document, measure) for measure in unseen]
    yield guideline_section(advice, *charts, brief=False)
    yield record.reach_section()
    yield record.definitions_section()
    yield Section("Every impact", list(impacts.impact_tables(document)))
    yield record.provenance_section(document)


# Kind of result -> how its title starts, and its findings and sections.
_SECTIONS: dict[str, tuple[str, Callable[[Document], Iterable[Finding | Section]]]] = {
    "audit": ("Audit of", _audit),
    "attribute": (
        "Column impacts for",
        lambda document: [*impacts.column_findings(document), impacts.impacts_section(document)],
    ),
    "frontier": (
        "Fairness frontier for",
        lambda document: [*frontier.cost_findings(document), frontier.frontier_section(document)],
    ),
    "compare": (
        "Models of",
        lambda document: [
            *frontier.model_findings(document),
            frontier.models_section(document, with_chart=True),
        ],
    ),
    "whatif": (
        "Dropping columns for",
        lambda document: [
            dropping.recovery_finding(document, document),
            dropping.whatif_section(document, brief=True),
        ],
    ),
    "search": ("Column sets for", lambda document: [dropping.search_section(document, brief=True)]),
    "interactions": (
        "Interactions for",
        lambda document: [pairs_section(document, in_audit=False)],
    ),
    "guideline": ("Guideline for", lambda document: [guideline_section(document, brief=True)]),
    "check": ("Check of", lambda document: [limits_section(document)]),
    "ablation": ("Ablation of", impact_tables.ablation_sections),
    "synthetic_study": ("", impact_tables.synthetic_study_sections),
    "real_study": ("", impact_tables.real_study_sections),
    "interventions": ("Interventions on", fairfront_charts.interventions_sections),
    "missingness": ("Missing values for", fairfront_charts.missingness_sections),
    "slides": ("", fairfront_charts.slides_sections),
}


def summarize(document: Document) -> Summary:
    """What to say about a result, in any medium."""
    kind = visible(document["kind"]).replace("_", " ").capitalize()
    opening, contents = _SECTIONS.get(document["kind"], (f"{kind} for", _generic))
    parts = list(contents(document))
    of_a_table = {"label", "sensitive", "rows"} <= document.keys()
    return Summary(
        f"{opening} {quoted(document['label'])} by {sensitive(document)}" if of_a_table else kind,
        list(_facts(document)) if of_a_table else [],
        [part for part in parts if isinstance(part, Finding)],
        [visible(warning) for warning in document.get("warnings", ())],
        [part for part in parts if isinstance(part, Section)],
    )


def _generic(document: Document) -> list[Section]:
    return [generic_section(document)]


def _facts(document: Document) -> Iterator[str]:
    if files := document.get("provenance", {}).get("data", {}).get("files"):
        yield name(PurePath(files[0]).name) + (f" and {len(files) - 1} more" if files[1:] else "")
    read, used = document["rows"]["read"], document["rows"]["used"]
    yield counted(read, "row") if used == read else f"{used:,} of {counted(read, 'row')}"
    if "players" in document:
        yield counted(len(document["players"]), "column")
        yield counted(len(document["groups"]), "group")
        how = "favourable label" if document["favorable_named"] else "label assumed favourable"
        yield f"{how}: {name(document['favorable'])}"
    if document.get("estimator") in _ESTIMATORS:
        yield _ESTIMATORS[document["estimator"]]


_ESTIMATORS = {"counts": "counted", "crossfit": "estimated on held-out rows"}
