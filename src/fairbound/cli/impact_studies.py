"""The commands for the experiments of Aldarmini and Nafea."""

import io
import json as json_format
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import fairbound as fb
from fairbound.cli.analyses import Measures, given, measure_names
from fairbound.cli.lists import Listed, words
from fairbound.cli.options import TableOptions
from fairbound.cli.output import TERMINAL, Output, say
from fairbound.errors import InputError, require_known
from fairbound.files import require_writable, write_atomically

if TYPE_CHECKING:
    from fairbound.studies.simulate import Simulation

Folder = Annotated[
    Path, Parameter(help="Where finished work is kept. Run again to resume from there.")
]
Seed = Annotated[int, Parameter(help="The same seed gives the same result.")]
Standardize = Annotated[
    bool, Parameter(help="Scale each feature to variance 1 before it acts on others.")
]
_FOLDER = Path("impact-study")


def simulate(
    *,
    rows: int | None = None,
    features: int | None = None,
    density: float | None = None,
    label_density: float | None = None,
    direct_link: bool = False,
    confounders: int | None = None,
    group_share: float | None = None,
    threshold: float | None = None,
    standardize: Standardize = False,
    bins: int | None = None,
    grid: int | None = None,
    draw: int = 0,
    seed: Seed = 0,
    json: bool = False,
    out: Annotated[tuple[Path, ...], Parameter(metavar="FILE")] = (),
) -> None:
    """Draw a causal graph, and from it a table of x1 … xn, group and label.

    The table is printed as CSV unless --out or --json is given.

    Args:
        rows: By default 100,000.
        features: By default 4.
        density: The chance of each edge into a feature. By default 0.6.
        label_density: The chance of each edge from a feature to the label. By default 0.7.
        direct_link: Let the group act on the label directly.
        confounders: The number of hidden causes. By default none.
        group_share: The share of rows in group 1. By default 0.6.
        threshold: The label's cut, in standard deviations above the mean. By default 0.
        bins: Bins of equal width for each feature, or 0 for raw numbers. By default 6.
        grid: Take this graph, from 0 to 2159, of the paper's grid.
        draw: Each draw is another table from the same graph.
        json: Print the graph as JSON.
        out: Write the table as .csv or .parquet, or the graph as .json. May be repeated.
    """
    for path in out:
        require_known("--out file ending", path.suffix.lower(), (".csv", ".parquet", ".json"))
        require_writable(path)
    typed = given(
        rows=rows,
        features=features,
        density=density,
        label_density=label_density,
        direct_link=direct_link or None,
        confounders=confounders,
        group_share=group_share,
        threshold=threshold,
        standardize=standardize or None,
        bins=bins,
    )
    world = fb.simulate(grid=grid, draw=draw, seed=seed, **typed)
    for path in out:
        write_atomically(path, _encoded(world, path.suffix.lower()))
        say(f"wrote {path}")
    if json or not out:
        sys.stdout.write(_encoded(world, ".json" if json else ".csv").decode())
    if not json:
        say(repr(world))


def ablation(
    table: TableOptions,
    *,
    model: str | None = None,
    model_options: Annotated[str, Parameter(metavar="JSON")] = "{}",
    methods: Listed = (),
    measures: Measures = (),
    repeats: int = 1,
    test_share: float | None = None,
    binned: bool = False,
    output: Output = TERMINAL,
) -> None:
    """Train a model, remove each column in turn, and score the forecasts of what that does.

    Args:
        model: A scikit-learn classifier's name, or Network for the paper's. By default
            HistGradientBoostingClassifier.
        model_options: The model's parameters, such as '{"max_depth": 4}'.
        methods: mean sets a column to its mean; retrain drops it and fits again. By default both.
        repeats: The number of splits and model seeds to average over.
        test_share: The share of rows held out. By default 0.33.
        binned: Show the model each number's bin, as the paper does.
    """
    from fairbound.studies.impact.models import DEFAULT_MODEL, named_model

    output.run(
        fb.ablation,
        table,
        model=named_model(model or DEFAULT_MODEL, **_model_parameters(model_options)),
        repeats=repeats,
        binned=binned,
        **given(methods=words(methods), measures=measure_names(measures), test_share=test_share),
    )


def synthetic_study(
    *,
    graphs: int | None = None,
    draws: int | None = None,
    rows: int | None = None,
    connected: bool = False,
    standardize: Standardize = False,
    seed: Seed = 0,
    folder: Folder = _FOLDER,
    output: Output = TERMINAL,
) -> None:
    """Reproduce Tables 1 and 5 and Figures 3 to 8 of Aldarmini and Nafea, on all cores.

    Args:
        graphs: How many of the grid's 2,160 graphs to take. By default all.
        draws: Tables from each graph. By default 10.
        rows: Rows in each table. By default 100,000.
        connected: Leave out graphs where the group acts on no feature, or none on the label.
    """
    chosen = given(graphs=graphs, draws=draws, rows=rows, connected=connected)
    output.deliver(
        lambda: fb.synthetic_study(standardize=standardize, seed=seed, folder=folder, **chosen)
    )


def real_study(
    data: Path,
    /,
    *,
    datasets: Listed = (),
    repeats: int | None = None,
    binning: Literal["width", "quantile"] = "width",
    seed: Seed = 0,
    folder: Folder = _FOLDER,
    output: Output = TERMINAL,
) -> None:
    """Reproduce Tables 2, 4 and 6 of Aldarmini and Nafea from your copies of their datasets.

    Args:
        data: A folder that holds the published files, at any depth.
        datasets: acs_income, acs_employment, acs_public_coverage, adult, census_income, compas
            or heritage_health. By default all that have files.
        repeats: Splits and networks for each dataset. By default 10.
        binning: How numbers are cut into at most ten bins.
    """
    from fairbound.studies.impact.recipes import RECIPES, find_files

    chosen = given(datasets=words(datasets), repeats=repeats)
    names = chosen.get("datasets", RECIPES)
    output.deliver(
        lambda: fb.real_study(data, binning=binning, seed=seed, folder=folder, **chosen),
        [str(file) for name in names for file in find_files(name, data)],
    )


def _encoded(world: "Simulation", ending: str) -> bytes:
    if ending == ".json":
        return (json_format.dumps(world.to_dict(), indent=2) + "\n").encode()
    content = io.BytesIO()
    if ending == ".csv":
        world.data.to_csv(content, index=False, lineterminator="\n")
    else:
        world.data.to_parquet(content, index=False)
    return content.getvalue()


def _model_parameters(text: str) -> dict[str, Any]:
    try:
        return {**json_format.loads(text)}
    except (TypeError, ValueError):
        raise InputError(
            f"""--model-options is a JSON object, such as '{{"max_depth": 4}}', not {text!r}."""
        ) from None
