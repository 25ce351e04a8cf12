"""The public `compare` function and its result."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from fairbound.analyses.arguments import check_names, check_share
from fairbound.analyses.compare.disparity import disparity_of
from fairbound.analyses.compare.honesty import Examiner, Source
from fairbound.analyses.compare.model import Model
from fairbound.analyses.compare.placement import Placement, alphas_through, place
from fairbound.analyses.fit import Fit, fit_table
from fairbound.analyses.frontier import Frontier, check_request
from fairbound.analyses.frontier.curve import Curve
from fairbound.analyses.frontier.result import describe, spares_tiny
from fairbound.analyses.result import Interval, Result, interval_ends
from fairbound.analyses.subset import player_positions
from fairbound.data import Common, Options, Predictions
from fairbound.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_NO_MODELS = "predictions must name at least one column of a model's decisions or probabilities."


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """Each model's place against the `frontier`, and its `disparities` in bits."""

    kind = "compare"
    frontier: Frontier
    threshold: float
    exempt: tuple[str, ...]
    models: Mapping[str, Placement]
    disparities: Mapping[str, Mapping[str, Any]]

    def content(self) -> dict[str, Any]:
        return {
            "fairness": list(self.frontier.request.fairness),
            "use_sensitive": self.frontier.request.use_sensitive,
            "threshold": self.threshold,
            "exempt": list(self.exempt),
            "frontier": self.frontier.content(),
            "models": {
                name: {**_plain(placement), "disparity": self.disparities[name]}
                for name, placement in self.models.items()
            },
        }

    def to_frame(self) -> "pd.DataFrame":
        """One row for each model."""
        import pandas as pd

        records = []
        for name, placement in self.models.items():
            record = {"model": name, **_plain(placement)}
            for figure, ends in record.pop("intervals").items():
                record |= {f"{figure}_{end}": value for end, value in ends.items()}
            records.append(record)
        return pd.DataFrame(records)


def _plain(placement: Placement) -> dict[str, Any]:
    figures = {name: v for name, v in vars(placement).items() if isinstance(v, Interval)}
    return {
        **vars(placement),
        **{name: figure.value for name, figure in figures.items()},
        "intervals": interval_ends(figures),
    }


def compare(
    data: object,
    *,
    label: str,
    sensitive: str | Sequence[str],
    predictions: Predictions,
    fairness: str | Sequence[str] = "equalized_odds",
    use_sensitive: bool = False,
    threshold: float = 0.5,
    exempt: str | Sequence[str] = (),
    held_out: bool = False,
    **options: Unpack[Common],
) -> Comparison:
    """Place each model against the frontier, and say how much of its shortfall could be closed.

    The predictions should come from rows that the models were not trained on.

    Parameters
    ----------
    predictions
        The columns that hold each model's decisions, or its probability of the favourable label.
    fairness
        The metric whose violation places a model, or a list, of which the worst does.
    use_sensitive
        Whether the frontier's classifier may see the group. Set it if the models do.
    threshold
        A probability from here up is a favourable decision.
    exempt
        Features whose use is justified. The result then also gives the part of each model's
        disparity that they cannot explain.
    held_out
        Your word that no model was fitted to these rows. Any model that beats the frontier then
        raises it, without the test for memorised or leaked labels.

    Examples
    --------
    >>> import fairbound as fb
    >>> adult = fb.datasets.adult()
    >>> adult["rule"] = (adult["education"] == "Doctorate").astype(float)
    >>> result = fb.compare(
    ...     adult, label="income", sensitive="sex", predictions=["rule"],
    ...     features=["education", "relationship"], estimator="counts",
    ... )
    >>> round(result.models["rule"].epistemic_gap.value, 2)
    0.04
    """
    request = check_request(fairness=fairness, use_sensitive=use_sensitive)
    check_share("threshold", threshold)
    if not isinstance(held_out, bool | np.bool_):
        raise InputError(f"held_out must be True or False, not {held_out!r}.")
    predictions = _named_models(predictions)
    exempt = [] if exempt is None else check_names("exempt", exempt)
    fit = fit_table(
        data,
        Options(label, sensitive, **options),
        predictions=predictions,
        check=request.check_size,
    )
    return compare_of(
        fit,
        fairness=fairness,
        use_sensitive=use_sensitive,
        threshold=threshold,
        exempt=exempt,
        held_out=held_out,
        source=(data, predictions),
    )


def _named_models(predictions: object) -> Predictions:
    """One name or several, in a form that can be read twice."""
    if isinstance(predictions, str) or not isinstance(predictions, Iterable):
        predictions = [] if predictions is None else [predictions]
    named = predictions if isinstance(predictions, Mapping) else [*map(str, predictions)]
    if not named:
        raise InputError(_NO_MODELS)
    return named


def compare_of(
    fit: Fit,
    *,
    fairness: str | Sequence[str] = "equalized_odds",
    use_sensitive: bool = False,
    threshold: float = 0.5,
    exempt: str | Sequence[str] = (),
    held_out: bool = False,
    source: Source | None = None,
) -> Comparison:
    """`compare` on a table that is already fitted, with its predictions.

    The `source` is read again only if a model's lead needs other columns to explain it.
    """
    request = check_request(fairness=fairness, use_sensitive=use_sensitive)
    threshold, rows = check_share("threshold", threshold), fit.estimator.rows
    if not rows.predictions:
        raise InputError(_NO_MODELS)
    excused = player_positions(fit, [exempt] if isinstance(exempt, str) else exempt or ())
    curve = Curve(fit.estimator.best_estimate(), request, spare_tiny=spares_tiny(fit))
    models = [
        Model(rows, name, threshold, request.fairness, curve.judged) for name in rows.predictions
    ]
    curve, placements = place(curve, models, None if held_out else Examiner(fit, threshold, source))
    by_name = dict(zip(rows.predictions, placements, strict=True))
    frontier = describe(fit, curve, alphas_through(curve, models))
    warnings = [*frontier.about["warnings"], *_warnings(by_name)]
    return Comparison(
        about={**frontier.about, "warnings": warnings},
        frontier=frontier,
        threshold=threshold,
        exempt=tuple(list(rows.players)[player] for player in excused),
        models=by_name,
        disparities={name: disparity_of(fit, name, threshold, excused) for name in by_name},
    )


def _warnings(placements: Mapping[str, Placement]) -> list[str]:
    warnings = []
    for name, placement in placements.items():
        if placement.looks_in_sample:
            warnings.append(
                f"The scores of {name!r} look fitted to these very rows (in-sample), or the label "
                "leaks into them: they fit the labels better than the table's columns explain. "
                "They were not used to raise the frontier. Give predictions for held-out rows. If "
                "these are, and the model knows more than this table can show, run compare with "
                "held_out=True."
            )
        elif placement.raised_frontier:
            warnings.append(
                f"The model {name!r} beat the estimated frontier, so the estimate was raised by "
                "using its scores. That is sound only if it was not fitted to these rows. If it "
                "sees the group or other columns, the frontier now does too."
            )
    return warnings
