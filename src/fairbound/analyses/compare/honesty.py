"""Whether a model's lead over the frontier is skill, or memory of the rows that score it.

Skill is a pattern in the columns, which other rows can teach. What a model has memorised of one
row's label, or been leaked of it, no other row can teach. Nor can they teach what it knows from
columns that the data lacks, so only probabilities that look honest may draw on those.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from fairbound.analyses.compare.model import Model, are_decisions, decide
from fairbound.analyses.compare.replica import replicated
from fairbound.analyses.fit import Fit
from fairbound.analyses.quantities import weighted_mean
from fairbound.analyses.result import Interval
from fairbound.arrays import Floats
from fairbound.data import Predictions, load
from fairbound.data.rows import Column, Rows
from fairbound.data.sources.files import find_files
from fairbound.errors import InputError

Source = tuple[object, Predictions]
"""The `data` and `predictions` that a table was read from."""

# How many standard errors count as clear evidence.
_CLEAR = 2.5
# Chance brings one honest model in 60 within this many standard errors of perfect calibration.
_UNCANNY = 0.02
# With more columns the lead is long, so a replica must come within this share of it.
_MATCHED = 0.2
# No honest model is taken to make under this share of the errors that the frontier makes.
_TOO_FEW_ERRORS = 0.25
# Fewer distinct scores than this may all match their rows by luck.
_FEWEST_LEAVES = 5
# Scores that are each shared by more people than this have next to no room to memorise.
_BIG_LEAF = 200
_MOST_VOTERS = 64


class Examiner:
    """Judges the models of one table. Its `source` may have more columns than the features."""

    def __init__(self, fit: Fit, threshold: float, source: Source | None) -> None:
        self._fit, self._threshold, self._source = fit, threshold, source
        self._accuracies: dict[Rows, float] = {}

    def looks_in_sample(self, model: Model, frontier: Interval) -> bool:
        """Whether the model should not be believed, given the `frontier` at its violation."""
        if _recites_its_rows(model):
            return True
        return _needs_proof(model, frontier) and not (
            self._is_taught_by_features(model, frontier)
            or self._is_taught_by_other_columns(model, frontier)
        )

    def _is_taught_by_features(self, model: Model, frontier: Interval) -> bool:
        """Whether a replica that learns the decisions on other rows keeps half of their lead.

        The lead is over the frontier, or over the same trees taught by the labels if they do
        better. Otherwise a pattern that the estimator missed would hide what was memorised.
        """
        rows = self._fit.dataset.rows()
        losses = self._losses(rows, model)
        if _standard_errors(rows, losses) < _CLEAR:
            return True
        lead = model.accuracy.value - max(frontier.value, self._taught_by_labels(rows))
        return weighted_mean(losses, rows.weight) < lead / 2

    def _is_taught_by_other_columns(self, model: Model, frontier: Interval) -> bool:
        """Whether a replica matches the model once it sees what `features` leaves out."""
        if _is_flawless(model, frontier) or (rows := self._wider_rows) is None:
            return False
        loss = weighted_mean(self._losses(rows, model), rows.weight)
        if loss >= _MATCHED * (model.accuracy.value - frontier.value):
            return False
        # A column that gives the label away would explain any memory of it.
        return 1 - self._taught_by_labels(rows) > (1 - model.accuracy.value) / 2

    def _losses(self, rows: Rows, model: Model) -> Floats:
        """1 on rows where only the model is right, and -1 where only its replica is."""
        decision = decide(rows.predictions[model.name], rows.favorable, self._threshold)
        replica = replicated(rows, decision, self._fit.options.seed)
        return np.asarray(1.0 * (decision == rows.label) - (replica == rows.label))

    def _taught_by_labels(self, rows: Rows) -> float:
        """The accuracy of the replica's trees when they learn the labels."""
        if rows not in self._accuracies:
            guess = replicated(rows, rows.label, self._fit.options.seed)
            self._accuracies[rows] = weighted_mean(1.0 * (guess == rows.label), rows.weight)
        return self._accuracies[rows]

    @cached_property
    def _wider_rows(self) -> Rows | None:
        """The rows with the data's other columns too, or None if there are none to be had."""
        options, own = self._fit.options, self._fit.dataset.rows()
        if self._source is None or options.features is None:
            return None
        data, predictions = self._source
        if not all(file.path.is_file() for file in find_files(data) or ()):
            return None  # A pipe cannot be read again.
        try:
            rows = load(data, replace(options, features=None), predictions=predictions).rows()
        except InputError:
            # Columns that nobody asked for need not be readable.
            return None
        features = {column.name for column in own.columns}
        kept = [c for c in rows.columns if c.name in features or not _may_be_scores(c, rows)]
        return replace(rows, columns=tuple(kept)) if len(kept) > len(features) else None


def _may_be_scores(column: Column, rows: Rows) -> bool:
    """Another model's output would teach a replica whatever that model has memorised."""
    if column.numbers is not None and ((column.numbers >= 0) & (column.numbers <= 1)).all():
        return True
    return set(column.levels) <= set(rows.labels)


def _is_flawless(model: Model, frontier: Interval) -> bool:
    return 1 - model.accuracy.value < _TOO_FEW_ERRORS * (1 - frontier.value)


def _needs_proof(model: Model, frontier: Interval) -> bool:
    """Whether the model is ahead, and its scores do not vouch for it."""
    accuracy = model.accuracy.value
    if are_decisions(model.scores):
        return accuracy > frontier.high
    # On new rows a model is calibrated or too sure. On its own it is right more often than it says.
    modesty = _modesty(model)
    if modesty > _CLEAR:
        return accuracy > frontier.value
    distinct = np.unique(model.scores[:, model.rows.favorable])
    has_small_leaves = model.rows.people.sum() < _BIG_LEAF * len(distinct)
    is_maximum_likelihood = has_small_leaves and abs(modesty) < _UNCANNY
    # Votes of nearest neighbours are calibrated even where a row votes for itself.
    are_votes = len(distinct) <= _MOST_VOTERS and distinct[0] == 0 and distinct[-1] == 1
    is_flawless = _is_flawless(model, frontier)
    return accuracy > frontier.high and bool(is_maximum_likelihood or are_votes or is_flawless)


def _modesty(model: Model) -> float:
    """The score test for a calibration slope above 1, in standard errors."""
    logs = model.log_scores()
    terms = logs[np.arange(len(logs)), model.rows.label] - (model.scores * logs).sum(axis=1)
    return _standard_errors(model.rows, terms)


def _standard_errors(rows: Rows, terms: Floats) -> float:
    """How far the weighted mean of `terms[row]` is above 0."""
    error = float(np.sqrt(rows.variance_of_mean(terms)))
    return weighted_mean(terms, rows.weight) / max(error, 1e-12)


def _recites_its_rows(model: Model) -> bool:
    """Whether the scores are those of a deep tree or a table of means, on its training rows.

    Each score is then its own rows' share of the label, closer than chance would ever bring it,
    and leaves small enough to be pure are never wrong.
    """
    from scipy.special import chdtr

    rows = model.rows
    claimed, leaf = np.unique(model.scores[:, rows.favorable], return_inverse=True)
    people = np.bincount(leaf, rows.people)
    miss = np.bincount(leaf, rows.people * (rows.label == rows.favorable)) - people * claimed
    variance = people * claimed * (1 - claimed)
    pure, mixed = variance == 0, variance >= 0.5
    if not pure.any() or np.abs(miss[pure]).max() > 1e-6 or mixed.sum() < _FEWEST_LEAVES:
        return False
    return bool(chdtr(mixed.sum(), (miss[mixed] ** 2 / variance[mixed]).sum()) < 1e-3)
