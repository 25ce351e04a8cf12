"""Choose a scikit-learn classifier, and fit it to rows that may each stand for many people."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import all_estimators
from sklearn.utils.validation import has_fit_parameter

from fairbound.arrays import Codes, Floats, Indices, Singles
from fairbound.errors import InputError, require_known
from fairbound.studies.impact.network import Network

DEFAULT_MODEL = "HistGradientBoostingClassifier"

# Up to here an entry that stands for several people is repeated, because a model's leaf sizes
# and validation splits count rows and not weights.
_MOST_REPEATED_ROWS = 2_000_000


def named_model(name: str, /, **parameters: Any) -> Any:
    """The paper's `Network`, or the scikit-learn classifier of that name."""
    classes = {"Network": Network, **dict(all_estimators(type_filter="classifier"))}
    require_known("model", name, classes)
    try:
        return classes[name](**parameters)
    except TypeError as error:
        raise InputError(f"Cannot make the model: {error}.") from error


def checked_model(model: Any) -> Any:
    """A classifier from itself or its name."""
    if isinstance(model, str):
        return named_model(model)
    usable = all(hasattr(model, name) for name in ("fit", "predict", "get_params"))
    if isinstance(model, type) or not usable or _regresses(model):
        raise InputError(
            "model must be a scikit-learn classifier, such as LogisticRegression(), or the name "
            f"of one, not {model!r}."
        )
    return model


def fitted(model: Any, matrix: Singles, label: Codes, people: Indices, weight: Floats) -> Any:
    """A copy of `model`, fitted to entries of so many `people` who share the entry's `weight`."""
    if isinstance(model, Network) or people.sum() > max(_MOST_REPEATED_ROWS, len(people)):
        weight = weight * (people.sum() / weight.sum())
    else:
        # Entries are sorted by content, which would skew a model's own unshuffled folds.
        entry = np.random.default_rng(0).permutation(np.repeat(np.arange(len(people)), people))
        matrix, label, weight = matrix[entry], label[entry], (weight / people)[entry]
        weight /= weight.mean()
    weights = {} if np.allclose(weight, 1) else {_weight_parameter(model): weight}
    try:
        return clone(model).fit(matrix, label, **weights)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{type(model).__name__} could not be fitted. It gets a matrix of standardised "
            f"numbers and indicators, without column names. It said: {error}"
        ) from error


def predictions(model: Any, matrix: Singles) -> Indices:
    """The label that a fitted model gives each row."""
    try:
        # A tree reads few columns, and reads them far faster where each is contiguous.
        return np.ravel(model.predict(np.asfortranarray(matrix))).astype(np.int64)
    except ValueError as error:
        raise InputError(f"{type(model).__name__} could not predict. It said: {error}") from error


def _regresses(model: Any) -> bool:
    return hasattr(model, "__sklearn_tags__") and bool(is_regressor(model))


def _weight_parameter(model: Any) -> str:
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    searched = getattr(model, "estimator", None) if hasattr(model, "refit") else None
    if has_fit_parameter(model, "sample_weight"):
        return "sample_weight"
    if searched is not None:
        return _weight_parameter(searched)
    raise InputError(
        f"The rows are weighted, but {type(model).__name__} takes no sample_weight. "
        "Choose another model, or leave out weight."
    )
