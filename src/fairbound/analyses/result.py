"""What every result has in common.

This is the one module that reaches up to `fairbound.report`, and it does so only when asked to
show something.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from fairbound.files import PathLike, write_atomically

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from fairbound.report.blocks import Summary

SCHEMA_VERSION = 1


class Interval(NamedTuple):
    """An estimate, and the ends of its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, low: float, high: float) -> "Interval":
        """An interval on a share: it holds the value, and stays from 0 to 1."""
        value = min(max(float(value), 0.0), 1.0)
        return cls(value, min(max(float(low), 0.0), value), max(min(float(high), 1.0), value))

    def within(self, least: float, most: float) -> "Interval":
        """The same, kept to what is possible."""
        return Interval(*(min(max(number, least), most) for number in self))

    def spanning(self, other: "Interval") -> "Interval":
        """The same value, with ends that hold the other interval too."""
        return Interval(self.value, min(self.low, other.low), max(self.high, other.high))


def interval_ends(intervals: Mapping[str, Interval]) -> dict[str, dict[str, float]]:
    """`{name: {low, high}}`, as a result's document holds them."""
    return {name: {"low": own.low, "high": own.high} for name, own in intervals.items()}


@dataclass(frozen=True, repr=False)
class Result(ABC):
    """`about` says what was read and how it was estimated; see `Fit.about`.

    Its `inputs` are the files that were read. They are never overwritten, and stay out of
    `to_dict()`. `kind` names the public function that makes the result.
    """

    kind: ClassVar[str]
    about: Mapping[str, Any]

    @abstractmethod
    def content(self) -> dict[str, Any]:
        """The keys of `to_dict()` that are particular to this kind of result."""

    @abstractmethod
    def to_frame(self) -> "pd.DataFrame":
        """The main numbers as a tidy pandas frame."""

    def to_dict(self) -> dict[str, Any]:
        """The whole result as plain JSON values."""
        about = {key: value for key, value in self.about.items() if key != "inputs"}
        return {"schema_version": SCHEMA_VERSION, "kind": self.kind, **about, **self.content()}

    def to_json(self, path: PathLike | None = None) -> str:
        """`to_dict()` as JSON, also written to `path` if given. `fairbound.load` reads it back."""
        return self._saved(json.dumps(self.to_dict(), indent=2, allow_nan=False) + "\n", path)

    def to_html(self, path: PathLike | None = None) -> str:
        """One self-contained, printable page, also written to `path` if given."""
        from fairbound.report.html import page

        return self._saved(page(self._summary()), path)

    def to_csv(self, path: PathLike | None = None) -> str:
        """`to_frame()` as CSV that runs no formula, also written to `path` if given."""
        from fairbound.report.spreadsheet import inert_csv

        return self._saved(inert_csv(self.to_frame()), path)

    def plot(self) -> "Figure":
        """The result's main charts, as a Matplotlib figure."""
        from fairbound.report.figures import draw

        return draw(self._summary())

    def __repr__(self) -> str:
        from fairbound.report.terminal import as_text

        return as_text(self._summary())

    def _repr_html_(self) -> str:
        from fairbound.report.html import fragment

        return fragment(self._summary())

    def _summary(self) -> "Summary":
        from fairbound.report.summary import summarize

        return summarize(self.to_dict())

    def _saved(self, text: str, path: PathLike | None) -> str:
        if path is not None:
            write_atomically(path, text, inputs=self.about.get("inputs", ()))
        return text


def in_plain_words(document: Mapping[str, Any]) -> list[str]:
    """The findings that open the page of a result with this `to_dict()`."""
    from fairbound.report.summary import summarize
    from fairbound.report.words import plain

    return [plain(finding.text) for finding in summarize(document).findings]


def warnings_of(results: Iterable[Result]) -> list[str]:
    """The warnings of several results on one table, each once."""
    return list(dict.fromkeys(text for result in results for text in result.about["warnings"]))
