"""The best posterior for the whole table, as P(label | columns) × P(group | columns, label).

The frontier needs more of a posterior than impacts do. Its rule must be as accurate as any model's,
and it closes every fitted difference between the groups, however faint, so none may be noise.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from fairbound.arrays import Codes, Floats
from fairbound.estimators.estimate import Estimate, raked

_SMALLEST_POSTERIOR = 1e-6
_STRONGEST_OPINION = 1.5
# Doubtful differences between groups stay visible, so that intervals can allow for them.
_WEAKEST_ON_GROUP = 0.1


def stacked(network: Estimate, boosted: Floats, of_proxies: Estimate) -> Estimate:
    """Mix and calibrate held-out opinions by their log loss.

    On the label, trees (`boosted[row, label]`) find the sharp edges of real tables, and networks
    the smooth trends. On the group, the networks see only the columns that tell it, `of_proxies`.
    """
    rows, pairs = network.rows, network.observed.sum(axis=0)
    share = rows.weight / rows.weight.sum()
    by_label = _labels(network.fitted.sum(axis=1), boosted, pairs.sum(axis=0), rows.label, share)
    given_label = _groups(of_proxies, pairs, share)
    masses = given_label * (by_label * share[:, None])[:, None, :]
    return replace(network, fitted=raked(masses, pairs))


def _labels(network: Floats, boosted: Floats, prior: Floats, label: Codes, share: Floats) -> Floats:
    """P(label | columns), as [row, label]."""
    opinions = np.log(np.maximum([network / share[:, None], boosted], _SMALLEST_POSTERIOR) / prior)
    mix = _best_mix(opinions, np.log(prior), label, share)
    return np.asarray(softmax(_mixed(mix, opinions, np.log(prior)), axis=1)).clip(min=1e-12)


def _groups(network: Estimate, pairs: Floats, share: Floats) -> Floats:
    """P(group | columns, label), as [row, group, label]."""
    rows = network.rows
    prior = _log_given_label(pairs)
    opinion = _log_given_label(network.fitted) - prior
    heard = opinion[np.arange(len(rows)), :, rows.label][None]
    (slope,) = _best_mix(heard, prior.T[rows.label], rows.group, share)
    return np.asarray(softmax(prior + max(slope, _WEAKEST_ON_GROUP) * opinion, axis=1))


def _log_given_label(masses: Floats) -> Floats:
    """log P(group | label) of `masses[..., group, label]`, finite even for an empty pair."""
    of_label = np.maximum(masses.sum(axis=-2, keepdims=True), np.finfo(float).tiny)
    return np.asarray(np.log(np.maximum(masses / of_label, _SMALLEST_POSTERIOR)))


def _mixed(mix: Floats, opinions: Floats, log_prior: Floats) -> Floats:
    return np.asarray(log_prior + (mix[:, None, None] * opinions).sum(axis=0))


def _best_mix(opinions: Floats, log_prior: Floats, outcome: Codes, share: Floats) -> Floats:
    """The weight of each of `opinions[model, row, outcome]`, which are log ratios to the prior.

    Weights stay non-negative: on pure noise, held-out scores point slightly the wrong way, and
    turning them round would fake a signal.
    """
    row = np.arange(len(outcome))

    def loss(mix: Floats) -> tuple[float, Floats]:
        logs = log_softmax(_mixed(mix, opinions, log_prior), axis=1)
        error = np.exp(logs)
        error[row, outcome] -= 1
        slope = (opinions * (error * share[:, None])).sum(axis=(1, 2))
        return -(share * logs[row, outcome]).sum(), slope

    start, bounds = np.full(len(opinions), 1 / len(opinions)), [(0, _STRONGEST_OPINION)]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds * len(opinions))
    return np.asarray(best.x)
