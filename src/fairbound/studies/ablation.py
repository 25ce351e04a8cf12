"""Remove each column from a real model, and score the forecasts of what that would do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

import numpy as np

from fairbound.analyses.arguments import check_share, require_count
from fairbound.analyses.attribute import attribute_of
from fairbound.analyses.fit import Fit, fit_table
from fairbound.analyses.frontier.rates import pair_sums
from fairbound.analyses.measures import DEFAULT_MEASURES, named_measures
from fairbound.analyses.result import Result
from fairbound.arrays import Floats
from fairbound.data import Common, Options
from fairbound.data.rows import Rows
from fairbound.errors import InputError, listed, require_known
from fairbound.progress import progress_bar
from fairbound.studies.impact.forecasts import (
    PAPER_MEASURES,
    measure_forecasts,
    model_impacts,
    rule_forecasts,
    spoken_of,
)
from fairbound.studies.impact.models import DEFAULT_MODEL, checked_model
from fairbound.studies.impact.scores import SCORES, named_scores, normalised_error, scores
from fairbound.studies.impact.trial import METHODS, PAPER_TEST_SHARE, Trial, with_bins_as_numbers

if TYPE_CHECKING:
    import pandas as pd

# A rate among fewer test rows than this is uncertain by more than 9 points.
_FEW_TEST_ROWS = 30


@dataclass(frozen=True, repr=False)
class Ablation(Result):
    """What removing each column did to a model, and how well each forecast foretold it.

    Scores are `dp`, `eo`, `eop_0`, `eop_1` and `accuracy` on the test rows, averaged over repeats.
    `reductions[method][column][score]` is the `baseline` less the score without the column, so a
    negative one means that removal raised it. `forecasts[name][column][score]` is what stands in
    for it beforehand, and `errors[method][name][score]` is the paper's normalised error.
    `model_impacts[column]` holds equation 6 in bits: its `value` and `sampling_error`.
    """

    kind: ClassVar[str] = "ablation"
    settings: Mapping[str, Any]
    baseline: Mapping[str, float]
    reductions: Mapping[str, Mapping[str, Mapping[str, float]]]
    model_impacts: Mapping[str, Mapping[str, float]]
    forecasts: Mapping[str, Mapping[str, Mapping[str, float]]]
    errors: Mapping[str, Mapping[str, Mapping[str, float]]]

    def content(self) -> dict[str, Any]:
        names = ("baseline", "reductions", "model_impacts", "forecasts", "errors")
        return {**self.settings, **{name: getattr(self, name) for name in names}}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each method, column and score."""
        import pandas as pd

        return pd.DataFrame(
            [
                (method, column, score, self.baseline[score], self.baseline[score] - fall, fall)
                for method, columns in self.reductions.items()
                for column, falls in columns.items()
                for score, fall in falls.items()
            ],
            columns=["method", "column", "score", "baseline", "without", "reduction"],
        )


@dataclass(frozen=True)
class Protocol:
    """The arguments of `ablation` that are its own, checked."""

    model: Any
    methods: Sequence[str] = METHODS
    measures: Sequence[str] = PAPER_MEASURES
    repeats: int = 1
    test_share: float = PAPER_TEST_SHARE
    binned: bool = False

    def __post_init__(self) -> None:
        if not self.methods:
            raise InputError(f"methods is empty. The choices are {listed(METHODS)}.")
        for method in self.methods:
            require_known("method", method, METHODS)
        require_count("repeats", self.repeats)
        check_share("test_share", self.test_share, ends=False)


def ablation(
    data: object,
    *,
    label: str,
    sensitive: str | Sequence[str],
    model: Any = DEFAULT_MODEL,
    methods: str | Sequence[str] = METHODS,
    measures: str | Sequence[str] = DEFAULT_MEASURES,
    repeats: int = 1,
    test_share: float = PAPER_TEST_SHARE,
    binned: bool = False,
    **options: Unpack[Common],
) -> Ablation:
    """Train a model, remove each column in turn, and compare the changes with the forecasts.

    This is the ablation study of Aldarmini and Nafea (section 4). The forecasts are the impacts
    of the `measures`, the impacts of their equation 6 on the model itself, and `whatif`.

    Parameters
    ----------
    model
        A scikit-learn classifier or pipeline, or the name of a classifier; `"Network"` is the
        paper's. Copies are fitted to standardised numbers and indicators, without the group.
    methods
        `mean` sets a column to its training mean in the fitted model, as the paper does.
        `retrain` drops the column and fits again.
    measures
        Names from `fairbound.MEASURES`, or `"all"`.
    repeats
        The number of random splits and model seeds to average over.
    test_share
        The share of the rows, or of the units, held out for scoring.
    binned
        Show the model each number's bin, as the paper does, and not the number itself.

    Examples
    --------
    >>> import fairbound as fb
    >>> table = fb.simulate(rows=5000, seed=2).data
    >>> study = ablation(
    ...     table, label="label", sensitive="group", model="Network", estimator="counts"
    ... )
    >>> list(study.reductions["retrain"]["x1"])
    ['dp', 'eo', 'eop_0', 'eop_1', 'accuracy']
    """
    protocol = Protocol(
        checked_model(model),
        tuple(dict.fromkeys([methods] if isinstance(methods, str) else methods)),
        [measure.name for measure in named_measures(measures)],
        repeats,
        test_share,
        binned,
    )
    return ablation_of(fit_table(data, Options(label, sensitive, **options)), protocol)


def ablation_of(fit: Fit, protocol: Protocol) -> Ablation:
    """The ablation study of a table that is already fitted."""
    rows = model_rows(fit, binned=protocol.binned)
    baseline, reductions, of_model = _run_trials(rows, protocol, fit.options.seed)
    attribution = attribute_of(fit, measures=protocol.measures).to_dict()
    forecasts = {
        **measure_forecasts(attribution["impacts"]),
        "model_dp": of_model[:, 0, :, None],
        **rule_forecasts(fit.estimator),
    }
    repeats, players = protocol.repeats, list(rows.players)
    shape = (repeats, len(players), len(SCORES))
    forecasts = {name: np.broadcast_to(values, shape) for name, values in forecasts.items()}
    impact, error = of_model[:, 0].mean(axis=0), np.linalg.norm(of_model[:, 1], axis=0) / repeats
    warnings = [w for w in attribution["warnings"] if w not in fit.warnings]
    return Ablation(
        about=fit.about([*warnings, *_thin_groups(rows, protocol.test_share)]),
        settings={
            "model": " ".join(repr(protocol.model).split()),
            "repeats": int(repeats),
            "test_share": float(protocol.test_share),
            "binned": bool(protocol.binned),
        },
        baseline=named_scores(baseline.mean(axis=0)),
        reductions={
            method: dict(zip(players, map(named_scores, falls.mean(axis=0)), strict=True))
            for method, falls in reductions.items()
        },
        model_impacts={
            player: {"value": float(impact[at]), "sampling_error": float(error[at])}
            for at, player in enumerate(players)
        },
        forecasts={
            name: {
                player: spoken_of(name, values[:, at].mean(axis=0))
                for at, player in enumerate(players)
            }
            for name, values in forecasts.items()
        },
        errors={
            method: {
                name: spoken_of(name, normalised_error(values, falls).mean(axis=0))
                for name, values in forecasts.items()
            }
            for method, falls in reductions.items()
        },
    )


def model_rows(fit: Fit, *, binned: bool) -> Rows:
    """The rows as the model is to see them."""
    if not binned:
        return fit.dataset.rows()
    columns = fit.dataset.describe()["columns"]
    numeric = [name for name, column in columns.items() if column["type"] in ("number", "date")]
    return with_bins_as_numbers(fit.dataset.counts(), numeric)


def _run_trials(
    rows: Rows, protocol: Protocol, seed: int
) -> tuple[Floats, dict[str, Floats], Floats]:
    """Scores [repeat, score], each method's reductions [repeat, player, score], and equation 6.

    That comes as [repeat, value or error, player].
    """
    removals = [(method, at) for method in protocol.methods for at in range(len(rows.players))]
    baselines, confusions, of_model = [], [], []
    with progress_bar("Removing columns") as show:
        for rng in np.random.default_rng(seed).spawn(protocol.repeats):
            trial = Trial(rows, protocol.model, protocol.test_share, rng)
            baselines.append(trial.baseline())
            for method, player in removals:
                confusions.append(trial.without(method, player))
                show(len(confusions) / (protocol.repeats * len(removals)))
            of_model.append(model_impacts(trial, rng))
    without = scores(np.array(confusions), rows.favorable)
    without = without.reshape(protocol.repeats, len(protocol.methods), -1, len(SCORES))
    baseline = np.array(baselines)
    reductions = {m: baseline[:, None] - without[:, at] for at, m in enumerate(protocol.methods)}
    return baseline, reductions, np.array(of_model)


def _thin_groups(rows: Rows, test_share: float) -> list[str]:
    expected = pair_sums(rows, rows.people) * test_share
    thin = [rows.groups[at] for at in np.flatnonzero(expected.min(axis=1) < _FEW_TEST_ROWS)]
    if not thin:
        return []
    return [
        f"The test rows hold fewer than about {_FEW_TEST_ROWS} of some label in {listed(thin)}, "
        "so the gaps and their reductions are noisy. Merge or leave out small groups."
    ]
