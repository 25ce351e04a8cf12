"""The commands that run, gate on, or show a whole audit."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import fairbound as fb
from fairbound.cli.analyses import (
    Alphas,
    Exempt,
    Fairness,
    Keep,
    Limits,
    Measures,
    Predictions,
    Threshold,
    UseSensitive,
    frontier_options,
    given,
    measure_names,
)
from fairbound.cli.options import TableOptions
from fairbound.cli.output import TERMINAL, Output, say

EXCEEDED = 1


def audit(
    table: TableOptions,
    *,
    fairness: Fairness = (),
    alphas: Alphas = (),
    limits: Limits = (),
    measures: Annotated[Measures, Parameter(help="Measures to add to the report's own.")] = (),
    keep: Keep = (),
    predictions: Predictions = (),
    threshold: Threshold = None,
    exempt: Exempt = (),
    output: Output = TERMINAL,
) -> None:
    """Audit a table. Without --out or --json, the report goes to a new NAME-audit.html."""
    if not output.out and not output.json and os.access(Path.cwd(), os.W_OK):
        output = replace(output, out=(_unused_report_path(table.files),))
    options = given(
        measures=measure_names(measures),
        keep=keep,
        predictions=predictions,
        threshold=threshold,
        exempt=exempt,
    )
    output.run(fb.audit, table, **options, **frontier_options(fairness, alphas, limits))


def demo(*, output: Output = TERMINAL) -> None:
    """Audit income by sex in Adult: 48,842 people from the 1994 US census."""
    from fairbound.datasets import ADULT_PATH

    output.deliver(lambda: fb.audit(ADULT_PATH, label="income", sensitive="sex"))
    if not output.out and not output.json:
        say("for the whole report, with its charts, add --out report.html")


def check(
    table: TableOptions,
    *,
    max_proxy: float | None = None,
    max_column_proxy: float | None = None,
    max_cost: float | None = None,
    alpha: float | None = None,
    fairness: Fairness = (),
    use_sensitive: UseSensitive = False,
    on: Literal["value", "low", "high"] = "value",
    output: Output = TERMINAL,
) -> int:
    """Exit 1 if a limit is exceeded, and 0 if none is. Limits are shares: 0.02 is 2 points.

    Args:
        max_proxy: The most that all columns together may reveal of the group.
        max_column_proxy: The most that any one column may carry of that.
        max_cost: The most accuracy that fairness at --alpha may cost.
        alpha: The gap between groups at which cost is measured. By default 0.05.
        on: Test the estimate, or one end of its 95% interval.
    """
    options = given(
        max_proxy=max_proxy, max_column_proxy=max_column_proxy, max_cost=max_cost, alpha=alpha
    )
    options |= frontier_options(fairness)
    result = output.run(fb.check, table, use_sensitive=use_sensitive, on=on, **options)
    return 0 if result.passed else EXCEEDED


def render(file: str, /, *, output: Output = TERMINAL) -> None:
    """Show a saved result, or write it as a page. The data is not needed.

    Args:
        file: A result saved by --json or --out.
    """
    output.deliver(lambda: fb.load(file), [file])


def _unused_report_path(files: Sequence[str]) -> Path:
    """Named after the table, and never an earlier report's name."""
    table = Path(files[0])
    stem = table.name.partition(".")[0] if table.exists() else ""
    names = (f"{stem or 'fairbound'}-audit{f'-{n}' if n > 1 else ''}.html" for n in count(1))
    return next(Path(name) for name in names if not os.path.lexists(name))
