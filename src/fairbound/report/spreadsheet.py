"""CSV in which users' text stays text."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def inert_csv(frame: "pd.DataFrame") -> str:
    """The frame as CSV, with an apostrophe before any text that a spreadsheet would run."""
    inert = frame.astype(object).map(_inert).rename(columns=_inert)
    return str(inert.to_csv(index=False, lineterminator="\r\n"))


def _inert(value: object) -> object:
    runs = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if runs else value
