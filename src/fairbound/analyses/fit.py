"""One read of the data and one fit, shared by every analysis of a table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from fairbound.analyses.flags import flag_columns, flag_warning
from fairbound.data import Dataset, Options, Predictions, load
from fairbound.estimators.choice import choose_estimator
from fairbound.estimators.estimate import Estimator


@dataclass(frozen=True, eq=False)
class Fit:
    """A table, the estimator fitted to it, and why that estimator was chosen."""

    options: Options
    dataset: Dataset
    estimator: Estimator
    reason: str
    warnings: tuple[str, ...]
    flags: Sequence[dict[str, Any]] = ()

    def about(self, warnings: Sequence[str] = ()) -> dict[str, Any]:
        """The keys that open every result, with an analysis's own `warnings` added."""
        return {
            **self.dataset.describe(),
            "estimator": self.estimator.name,
            "estimator_reason": self.reason,
            "inputs": self.dataset.paths,
            "flags": list(self.flags),
            "seed": self.options.seed,
            "warnings": [*self.warnings, *warnings],
        }


def fit_table(
    data: object,
    options: Options,
    *,
    predictions: Predictions = (),
    check: Callable[[int, int], None] | None = None,
) -> Fit:
    """Read the table and fit the estimator that `options` asks for.

    `check` sees the numbers of groups and labels, and can refuse them before the slow part.
    """
    dataset = load(data, options, predictions=predictions)
    if check is not None:
        check(len(dataset.census.groups), len(dataset.census.labels))
    estimator, reason, warnings = choose_estimator(dataset, options)
    flags = flag_columns(estimator.rows)
    notes = (*dataset.warnings, *warnings, *map(flag_warning, flags))
    return Fit(options, dataset, estimator, reason, notes, flags)
