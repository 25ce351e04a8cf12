"""The commands that run one analysis."""

from typing import Annotated, Any, Literal

from cyclopts import Parameter

import fairbound as fb
from fairbound.cli.lists import Listed, assignments, number, numbers, words
from fairbound.cli.options import TableOptions
from fairbound.cli.output import TERMINAL, Output

Measures = Annotated[
    Listed, Parameter(help="Measures, or `all`. By default dp, dp_signed, eo and accuracy.")
]
Fairness = Annotated[
    Listed,
    Parameter(
        help="equalized_odds (the default), demographic_parity, equal_opportunity or "
        "accuracy_equality. Alpha bounds each one named."
    ),
]
Alphas = Annotated[
    Listed,
    Parameter(
        metavar="0,0.05",
        help="The largest gaps allowed between groups. By default, from 0 to where it is free.",
    ),
]
Limits = Annotated[
    tuple[str, ...], Parameter(metavar="METRIC=0.1", help="Hold other metrics at fixed levels.")
]
UseSensitive = Annotated[bool, Parameter(help="Let the classifier see the group.")]
Predictions = Annotated[
    Listed, Parameter(help="Columns of models' decisions, or of their probabilities.")
]
Threshold = Annotated[
    float | None, Parameter(help="Where a probability becomes a decision. By default 0.5.")
]
Exempt = Annotated[Listed, Parameter(help="Columns whose use by a model is accepted.")]
Keep = Annotated[Listed, Parameter(help="Columns that every set must keep.")]


def given(**options: Any) -> dict[str, Any]:
    """The options that were typed. The rest keep the defaults of the analysis."""
    return {name: value for name, value in options.items() if value not in (None, (), [], {})}


def measure_names(tokens: Listed) -> str | list[str]:
    names = words(tokens)
    return "all" if names == ["all"] else names


def frontier_options(fairness: Listed, alphas: Listed = (), limits: Listed = ()) -> dict[str, Any]:
    levels = assignments("--limits", words(limits), "demographic_parity=0.1")
    return given(
        fairness=words(fairness),
        alphas=numbers("--alphas", alphas),
        limits={metric: number("--limits", level) for metric, level in levels.items()},
    )


def attribute(table: TableOptions, *, measures: Measures = (), output: Output = TERMINAL) -> None:
    """Each column's Shapley impact on the measures of discrimination and of accuracy."""
    options = given(measures=measure_names(measures))
    output.run(fb.attribute, table, **options)


def frontier(
    table: TableOptions,
    *,
    fairness: Fairness = (),
    alphas: Alphas = (),
    limits: Limits = (),
    use_sensitive: UseSensitive = False,
    method: Literal["exact", "blackwell"] = "exact",
    output: Output = TERMINAL,
) -> None:
    """The best accuracy that any classifier can reach at each level of fairness.

    Args:
        method: Solve the linear program, or bound it from above by Blackwell's inequalities.
    """
    options = frontier_options(fairness, alphas, limits)
    output.run(fb.frontier, table, use_sensitive=use_sensitive, method=method, **options)


def whatif(table: TableOptions, *, drop: Listed = (), output: Output = TERMINAL) -> None:
    """The accuracy and gaps of the best classifier once some columns are dropped.

    Args:
        drop: Columns to drop together. Repeat it for each scenario. By default, each in turn.
    """
    output.run(fb.whatif, table, **given(drop=[[columns] for columns in drop]))


def search(
    table: TableOptions,
    *,
    gap: Literal["eo_gap", "dp_gap"] = "eo_gap",
    keep: Keep = (),
    output: Output = TERMINAL,
) -> None:
    """The sets of columns that give the best accuracy for their gap between groups.

    Args:
        gap: The gap in equalized odds, or in demographic parity.
    """
    output.run(fb.search, table, gap=gap, keep=keep)


def interactions(table: TableOptions, *, output: Output = TERMINAL) -> None:
    """Pairs of columns that reveal more together than apart, or that repeat each other."""
    output.run(fb.interactions, table)


def compare(
    table: TableOptions,
    *,
    predictions: Predictions,
    fairness: Fairness = (),
    use_sensitive: UseSensitive = False,
    threshold: Threshold = None,
    exempt: Exempt = (),
    held_out: bool = False,
    output: Output = TERMINAL,
) -> None:
    """How far each model is from the frontier, and which columns its disparity comes from.

    Args:
        held_out: Your word that no model was fitted to these rows, so any may raise the frontier.
    """
    output.run(
        fb.compare,
        table,
        predictions=predictions,
        use_sensitive=use_sensitive,
        held_out=held_out,
        **given(threshold=threshold, exempt=exempt),
        **frontier_options(fairness),
    )


def guideline(
    table: TableOptions,
    *,
    fairness: Fairness = (),
    predictor: Literal["trained", "any"] = "trained",
    output: Output = TERMINAL,
) -> None:
    """Which measure to read for a fairness criterion on this table, and why.

    Args:
        predictor: A model trained to predict the label, or any use of the columns at all.
    """
    output.run(fb.guideline, table, predictor=predictor, **frontier_options(fairness))
