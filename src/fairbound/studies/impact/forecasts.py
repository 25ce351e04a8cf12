"""Forecasts of what removing each column does, beside the paper's measures."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairbound.arrays import Floats
from fairbound.estimators.estimate import Estimator
from fairbound.solvers.frontier import bayes_decisions, confusion, violation
from fairbound.solvers.shapley import Worth, exact_shapley, paired_order_shapley
from fairbound.studies.impact.scores import SCORES, scores
from fairbound.studies.impact.trial import Trial
from fairbound.table import entropy

PAPER_MEASURES = ("dp", "dp_shared", "dp_signed", "eo", "dp_eo", "khodadadian", "accuracy")

# Equation 6 runs the model on the test rows once for each subset.
_MOST_EXACT_PLAYERS = 8
_SAMPLED_ORDERS = 8
_EO_SCORES = [SCORES.index(name) for name in ("eo", "eop_0", "eop_1")]


def forecast_scores(forecast: str) -> tuple[str, ...]:
    """The scores that a forecast speaks of: a measure is about accuracy or about the gaps."""
    if forecast in ("whatif", "best_rule"):
        return SCORES
    return tuple(score for score in SCORES if (score == "accuracy") == (forecast == "accuracy"))


def spoken_of(forecast: str, values: Floats) -> dict[str, float]:
    """`values[score]` by name, for the scores that the forecast speaks of."""
    return {score: float(values[SCORES.index(score)]) for score in forecast_scores(forecast)}


def measure_forecasts(impacts: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> dict[str, Floats]:
    """An attribution's impacts as [player, 1]: one number stands in for every score."""
    return {
        measure: np.array([[impact["value"]] for impact in players.values()])
        for measure, players in impacts.items()
    }


def rule_forecasts(estimator: Estimator) -> dict[str, Floats]:
    """How far each score of the best rule falls without each player, as [player, score].

    `whatif` uses only what `fairbound.whatif` reports, whose one EO gap is the largest over the
    labels. `best_rule` scores the same rules by the study's own three EO gaps.
    """
    everyone = set(range(len(estimator.rows.players)))
    estimates = map(estimator.estimate, [everyone, *(everyone - {p} for p in sorted(everyone))])
    confusions = np.array([confusion(e.observed, bayes_decisions(e.fitted)) for e in estimates])
    favorable = estimator.rows.favorable
    own = scores(confusions, favorable)
    reported = own.copy()
    reported[:, _EO_SCORES] = violation(confusions, "equalized_odds", favorable)[:, None]
    return {"whatif": reported[0] - reported[1:], "best_rule": own[0] - own[1:]}


def model_impacts(trial: Trial, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Each player's Shapley value under equation 6, in bits, and its error from sampled orders."""
    game = _ModelGame(trial, len(trial.everyone))
    if game.players <= _MOST_EXACT_PLAYERS:
        return exact_shapley(game)[:, 0, 0], np.zeros(game.players)
    orders = (rng.permutation(game.players).tolist() for _ in range(_SAMPLED_ORDERS))
    gains = np.array([paired_order_shapley(game, order)[:, 0, 0] for order in orders])
    return gains.mean(axis=0), gains.std(axis=0, ddof=1) / np.sqrt(_SAMPLED_ORDERS)


@dataclass
class _ModelGame:
    """Equation 6: I(A; Ŷ) when the model's columns outside the subset are set to their means."""

    trial: Trial
    players: int

    def start(self) -> frozenset[int]:
        return frozenset()

    def extend(self, state: frozenset[int], player: int) -> frozenset[int]:
        return state | {player}

    def worth(self, state: frozenset[int]) -> Worth:
        joint = self.trial.substituted(state).sum(axis=1)
        bits = entropy(joint.sum(axis=0)) + entropy(joint.sum(axis=1)) - entropy(joint)
        return Worth.whole(np.array([[bits]]))
