"""Words that several sections share."""

from collections.abc import Sequence

from fairbound.report.blocks import Document, Format
from fairbound.report.words import estimate, joined, quoted

INTERVALS = "Brackets hold 95% intervals."


def sensitive(document: Document) -> str:
    return quoted(" × ".join(document["sensitive"]))


def criterion(metrics: Sequence[str]) -> str:
    return joined([metric.replace("_", " ") for metric in metrics])


def ends(entry: Document, key: str) -> tuple[float, float]:
    """The interval of a number that has its own under `intervals`."""
    return entry["intervals"][key]["low"], entry["intervals"][key]["high"]


def stated(entry: Document, key: str, show: Format, unit: str = "") -> str:
    """Such a number, with its interval."""
    return estimate({"value": entry[key], **entry["intervals"][key]}, show, unit=unit)


def scaled(entry: Document, whole: float) -> dict[str, float]:
    """A value in bits and its interval, as shares of an entropy."""
    return {end: min(entry[end] / whole, 1.0) for end in ("value", "low", "high")}
