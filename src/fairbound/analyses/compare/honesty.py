"""Whether a model's lead over the frontier is skill, or memory of the rows that score it.

Skill is a pattern in the columns, which other rows can teach. What a model has memorised of one
row's label, or been leaked of it, no other row can teach. Nor can they teach what it knows from
columns that the table lacks, so only probabilities that look honest may draw on those.
"""

from functools import cached_property

import numpy as np

from fairbound.analyses.compare.model import Model, are_decisions, decide
from fairbound.analyses.compare.replica import replicated
from fairbound.analyses.fit import Fit
from fairbound.analyses.quantities import weighted_mean
from fairbound.analyses.result import Interval
from fairbound.arrays import Floats
from fairbound.data.rows import Rows

# How many standard errors count as clear evidence.
_CLEAR = 2.5
# Chance brings one honest model in 60 within this many standard errors of perfect calibration.
_UNCANNY = 0.02
# No honest model is taken to make under this share of the errors that the frontier makes.
_TOO_FEW_ERRORS = 0.25
# Fewer distinct scores than this may all match their rows by luck.
_FEWEST_LEAVES = 5
# Scores that are each shared by more people than this have next to no room to memorise.
_BIG_LEAF = 200
_MOST_VOTERS = 64


class Examiner:
    """Judges the models of one table."""

    def __init__(self, fit: Fit, threshold: float) -> None:
        self._fit, self._threshold = fit, threshold

    def looks_in_sample(self, model: Model, frontier: Interval) -> bool:
        """Whether the model should not be believed, given the `frontier` at its violation."""
        if _recites_its_rows(model):
            return True
        return _needs_proof(model, frontier) and not self._can_be_taught(model, frontier)

    def _can_be_taught(self, model: Model, frontier: Interval) -> bool:
        """Whether a replica that learns the decisions on other rows keeps half of their lead.

        The lead is over the frontier, or over the same trees taught by the labels if they do
        better. Otherwise a pattern that the estimator missed would hide what was memorised.
        """
        rows = self._fit.dataset.rows()
        decision = decide(rows.predictions[model.name], rows.favorable, self._threshold)
        replica = replicated(rows, decision, self._fit.options.seed)
        losses = 1.0 * (decision == rows.label) - (replica == rows.label)
        if _standard_errors(rows, losses) < _CLEAR:
            return True
        lead = model.accuracy.value - max(frontier.value, self._taught_by_labels)
        return weighted_mean(losses, rows.weight) < lead / 2

    @cached_property
    def _taught_by_labels(self) -> float:
        rows = self._fit.dataset.rows()
        guess = replicated(rows, rows.label, self._fit.options.seed)
        return weighted_mean(1.0 * (guess == rows.label), rows.weight)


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
    is_flawless = 1 - accuracy < _TOO_FEW_ERRORS * (1 - frontier.value)
    return accuracy > frontier.high and bool(is_maximum_likelihood or are_votes or is_flawless)


def _modesty(model: Model) -> float:
    """The score test for a calibration slope above 1, in standard errors."""
    logs = model.log_scores()
    terms = logs[np.arange(len(logs)), model.rows.label] - (model.scores * logs).sum(axis=1)
    return _standard_errors(model.rows, terms)


def _standard_errors(rows: Rows, terms: Floats) -> float:
    """How far the weighted mean of `terms[row]` is above 0."""
    return (
        weighted_mean(terms, rows.weight) / max(float(rows.variance_of_mean(terms)), 1e-24) ** 0.5
    )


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
