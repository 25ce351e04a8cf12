"""How the ablation study scores a classifier, and a forecast of what removing columns does."""

import numpy as np

from fairbound.arrays import Floats
from fairbound.solvers.frontier import accuracy, violation

SCORES = ("dp", "eo", "eop_0", "eop_1", "accuracy")

# A constant classifier's gaps differ from 0 by rounding, which must not be scaled up to ±1.
_NEGLIGIBLE = 1e-12


def scores(confusion: Floats, favorable: int) -> Floats:
    """The `SCORES` of confusion masses [..., group, label, prediction], as [..., score].

    A gap is the largest difference between two groups. `eo` is the paper's: the mean, over the
    labels, of the gap among rows with that label. `eop_1` is the gap in favourable predictions
    among rows with the favourable label, and `eop_0` among the others (equations 15 and 14).
    """
    labels = np.eye(confusion.shape[-1])
    within = confusion[..., None, :, :, :] * labels[:, None, :, None]
    share = within.sum(axis=(-3, -2, -1))
    by_label = violation(within, "demographic_parity", favorable)
    two_sided = np.stack([1 - labels[favorable], labels[favorable]], axis=1)
    binary = two_sided.T @ confusion @ two_sided
    return np.stack(
        [
            violation(confusion, "demographic_parity", favorable),
            (share * by_label).sum(axis=-1) / share.sum(axis=-1),
            violation(binary, "equal_opportunity", 0),
            violation(binary, "equal_opportunity", 1),
            accuracy(confusion),
        ],
        axis=-1,
    )


def named_scores(values: Floats) -> dict[str, float]:
    """`values[score]` by name."""
    return dict(zip(SCORES, values.tolist(), strict=True))


def normalised_error(forecast: Floats, observed: Floats) -> Floats:
    """The paper's error, from 0 to 1, between arrays [..., column, score], as [..., score].

    Each side is scaled so that its largest size over the columns is 1; a side that is all zero
    stays so. The error is the sum of the absolute differences, over 2n for n columns.

    >>> normalised_error(np.array([[2.0], [1.0]]), np.array([[0.1], [-0.1]])).tolist()
    [0.375]
    """
    return np.asarray(np.abs(_scaled(forecast) - _scaled(observed)).mean(axis=-2) / 2)


def raised(reduction: Floats) -> Floats:
    """The share of the columns of `reduction[..., column, score]` whose removal raises a score."""
    return np.asarray((reduction < -_NEGLIGIBLE).mean(axis=-2))


def _scaled(values: Floats) -> Floats:
    largest = np.abs(values).max(axis=-2, keepdims=True)
    return np.asarray(values / np.where(largest > _NEGLIGIBLE, largest, np.inf))
