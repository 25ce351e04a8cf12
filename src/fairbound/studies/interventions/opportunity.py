"""LevEqOpp (Chzhen et al. 2019): group thresholds for equal opportunity, from scores alone."""

import numpy as np

from fairbound.arrays import Codes, Floats


def fit_thresholds(score: Floats, group: Codes, groups: int) -> Floats:
    """Each group's threshold: a row is positive when its score η is at least that.

    The published rule is η·(2 − θ_a / P(a, 1)) ≥ 1 with θ_0 + θ_1 = 0, and θ equalises the recalls
    that the scores imply. Any number of groups works alike, with Σθ_a = 0: a common recall fixes
    each threshold, hence each θ_a, and their sum falls as the recall rises.
    """
    curves = {a: _recall_curve(score[group == a]) for a in np.unique(group[score > 0])}
    mass = np.bincount(group, score, minlength=groups)
    recalls = np.unique(np.concatenate([[0.0], *(recall for _, recall in curves.values())]))
    theta_sum = np.zeros(len(recalls))
    for a, (cuts, recall) in curves.items():
        theta_sum += mass[a] * (2 - 1 / cuts[np.searchsorted(recall, recalls).clip(1)])
    common = recalls.max(where=theta_sum >= 0, initial=0.0)
    thresholds = np.full(groups, 0.5)
    for a, (cuts, recall) in curves.items():
        thresholds[a] = cuts[np.abs(recall - common).argmin()]
    return thresholds


def _recall_curve(score: Floats) -> tuple[Floats, Floats]:
    """Falling thresholds from infinity, and the recall that the scores imply at each."""
    cuts, counts = np.unique(score[score > 0], return_counts=True)
    gained = np.cumsum((cuts * counts)[::-1])
    return np.append(np.inf, cuts[::-1]), np.append(0.0, gained / gained[-1])
