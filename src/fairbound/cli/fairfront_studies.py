"""The commands for the experiments of the FairFront slides."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import fairbound as fb
from fairbound.cli.analyses import Alphas, frontier_options, given
from fairbound.cli.impact_studies import Seed
from fairbound.cli.lists import Listed, assignments, number, numbers, words
from fairbound.cli.options import TableOptions
from fairbound.cli.output import TERMINAL, Output

Metric = Annotated[
    Listed,
    Parameter(
        help="equalized_odds (the default), demographic_parity, equal_opportunity or "
        "accuracy_equality."
    ),
]
Methods = Annotated[
    Listed,
    Parameter(
        help="Any of reduction, fair_projection, fair_projection_drawn, eq_odds, cal_eq_odds, "
        "lev_eq_opp and fair_classifier; or none, for the frontier alone."
    ),
]
Model = Annotated[
    str | None, Parameter(help="A scikit-learn classifier's name. By default, small boosting.")
]
Tolerances = Annotated[
    Listed, Parameter(metavar="0.001,0.02,0.05", help="The settings of methods that have one.")
]
Blind = Annotated[bool, Parameter(help="Hide the group from the models and from the frontier.")]
InSample = Annotated[bool, Parameter(help="Score the models on their own training rows.")]


def interventions(
    table: TableOptions,
    *,
    methods: Methods = (),
    model: Model = None,
    fairness: Metric = (),
    tolerances: Tolerances = (),
    blind: Blind = False,
    in_sample: InSample = False,
    output: Output = TERMINAL,
) -> None:
    """Train published fairness interventions, and place each against the frontier."""
    options = _swept(methods, tolerances) | given(model=model) | frontier_options(fairness)
    output.run(fb.interventions, table, use_sensitive=not blind, held_out=not in_sample, **options)


def missingness(
    table: TableOptions,
    *,
    rates: Annotated[tuple[str, ...], Parameter(metavar="A=0.5,B=0.1")] = (),
    impute: str = "mode",
    fill: Annotated[tuple[str, ...], Parameter(metavar="COLUMN=VALUE")] = (),
    methods: Methods = (),
    model: Model = None,
    fairness: Metric = (),
    alphas: Alphas = (),
    tolerances: Tolerances = (),
    blind: Blind = False,
    in_sample: InSample = False,
    output: Output = TERMINAL,
) -> None:
    """The frontier with gaps kept as a value and with them imputed, for real and injected gaps.

    Args:
        rates: The chance that a value is hidden, by group or as a list in the groups' order.
            Repeat it for more scenarios.
        impute: mode, median or mean, for numbers. Categories take their mode.
        fill: The value to impute in one column. May be repeated.
    """
    options = _swept(methods, tolerances) | frontier_options(fairness, alphas)
    options |= given(
        model=model, rates=[*map(_scenario, rates)], fill=assignments("--fill", fill, "age=36")
    )
    protocol = {"use_sensitive": not blind, "held_out": not in_sample}
    output.run(fb.missingness, table, impute=impute, **protocol, **options)


def slides(
    *,
    compas: Path | None = None,
    adult: Path | None = None,
    figures: Annotated[Listed, Parameter(metavar="1,2,3")] = (),
    methods: Methods = (),
    tolerances: Tolerances = (),
    seed: Seed = 0,
    output: Output = TERMINAL,
) -> None:
    """Redraw the FairFront slides' figures: in-sample as published, and on held-out rows.

    Args:
        compas: ProPublica's compas-scores-two-years.csv, or the authors' binned table.
        adult: The authors' binned table. By default it is rebuilt from the bundled data.
        figures: By default all three, which take a few minutes.
    """
    from fairbound.studies.slides import slides as redraw

    options = _swept(methods, tolerances) | given(figures=numbers("--figures", figures))
    inputs = [str(path) for path in (compas, adult) if path]
    output.deliver(lambda: redraw(compas=compas, adult=adult, seed=seed, **options), inputs)


def _swept(methods: Listed, tolerances: Listed) -> dict[str, Any]:
    options = given(methods=words(methods), tolerances=numbers("--tolerances", tolerances))
    return options | {"methods": []} if words(methods) == ["none"] else options


def _scenario(text: str) -> dict[str, float] | list[float]:
    if "=" not in text:
        return numbers("--rates", (text,))
    named = assignments("--rates", words((text,)), "Female=0.5")
    return {group: number("--rates", rate) for group, rate in named.items()}
