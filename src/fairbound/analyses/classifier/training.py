"""The one expensive step of `FairClassifier`, from which every alpha is cheap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairbound.analyses.classifier.draws import Keys, draw
from fairbound.analyses.classifier.posterior import (
    Ensemble,
    Posterior,
    Sample,
    Scorer,
    large_groups,
    train_label,
)
from fairbound.analyses.frontier import Request
from fairbound.analyses.frontier.rates import judged_pairs, rate_sizes, standard_errors
from fairbound.arrays import Flags, Floats, Indices
from fairbound.data.rows import Rows
from fairbound.solvers.frontier import (
    FrontierSolver,
    Rule,
    confusion,
    group_rates,
    row_confusion,
    violation,
)
from fairbound.solvers.frontier.ramp import RampRule, RampSolver

# Among this many equal rows, no one row's label sways their score.
_COMMON = 10
_SALTS = 64
# In standard errors.
_MARGIN = 1.5


@dataclass(frozen=True, eq=False)
class Training:
    """The final models, and the training rows as a new row would be scored.

    `masses[row, group, label]` are posteriors times weights. `rows` has outcomes and no features.
    """

    ensemble: Ensemble
    posterior: Posterior
    masses: Floats
    rows: Rows
    keys: Keys
    repeated: Flags
    blind: bool

    @classmethod
    def run(
        cls, templates: tuple[Any, Any], sample: Sample, rows: Rows, keys: Keys, fold: Indices,
        *, blind: bool,
    ) -> "Training":  # fmt: skip
        """`templates` are the unfitted models of the label and of the group."""
        joint = np.empty((sample.groups, len(sample.classes), len(rows)))
        scorers, large = [], large_groups(sample)
        for number in np.unique(fold):
            scorer = Scorer.trained(*templates, sample.take(np.flatnonzero(fold != number)), large)
            scorers.append(scorer)
            unseen = np.flatnonzero(fold == number)
            joint[..., unseen] = scorer.joint(sample.take(unseen).features)
        posterior = Posterior.fitted(joint, sample, blind=blind)
        ensemble = Ensemble(scorers, train_label(templates[0], sample))
        # Future copies of a common row all get its final score, and so cross a threshold together.
        _, kind, copies = np.unique(keys, return_inverse=True, return_counts=True)
        if len(common := np.flatnonzero(copies[kind] >= _COMMON)):
            joint[..., common] = ensemble.joint(sample.take(common).features)
        masses = (
            posterior.masses(joint, None if blind else sample.group) * rows.weight[:, None, None]
        )
        return cls(ensemble, posterior, masses, rows, keys, copies[kind] > 1, blind)

    @property
    def judged(self) -> Flags:
        """The pairs [group, label] with enough rows to be constrained."""
        return judged_pairs(self.rows)

    def rules(self, request: Request, alphas: Sequence[float]) -> list[Rule | RampRule]:
        """The rule at each alpha.

        On new rows the widest gap is usually that of a group's worst-measured rate, which rests on
        few rows and so costs little to move. Such rates keep clear of the limit.
        """
        exact = FrontierSolver(
            self.masses,
            fairness=request.fairness,
            limits=request.limits,
            favorable=self.rows.favorable,
            judged=self.judged,
        )
        metrics = (*request.fairness, *request.limits)
        rates = group_rates(exact.unconstrained.confusion, metrics, self.rows.favorable)
        errors = standard_errors(rates, rate_sizes(self.rows, metrics))
        return RampSolver(exact, _MARGIN * (errors - np.fmin.reduce(errors))).curve(alphas)

    def observed(self, decisions: Floats) -> Floats:
        """The confusion masses of `decisions[row, prediction]` against the training labels."""
        rows = self.rows
        return row_confusion(rows.group, rows.label, rows.weight, decisions, len(rows.groups))

    def best_salt(self, decisions: Floats, request: Request, seed: int) -> int:
        """Of several seeds for the draws, the one whose rates come nearest to the rule's own.

        Equal rows draw alike, so one unlucky draw for a common row could undo the constraint.
        """
        drawn = self.repeated & (decisions.max(axis=1) < 1 - 1e-9)
        if not drawn.any():
            return seed
        keys, first, kind = np.unique(self.keys[drawn], return_index=True, return_inverse=True)
        masses = np.zeros((len(keys), *self.masses.shape[1:]))
        np.add.at(masses, kind, self.masses[drawn])
        settled = confusion(self.masses, decisions * ~drawn[:, None])
        one_hot, chances = np.eye(decisions.shape[1]), decisions[drawn][first]
        salts = range(seed * _SALTS, (seed + 1) * _SALTS)
        outcomes = (one_hot.take(draw(chances, keys, salt), axis=0) for salt in salts)
        realised = settled + [confusion(masses, outcome) for outcome in outcomes]
        levels = dict.fromkeys(request.fairness, (request.alphas or (1.0,))[0])
        excess = [
            violation(realised, metric, self.rows.favorable, self.judged) - level
            for metric, level in [*levels.items(), *request.limits.items()]
        ]
        return salts[int(np.max(excess, axis=0).clip(0).argmin())]


def outcome_rows(sample: Sample, groups: list[Any], favorable: int) -> Rows:
    """The sample's groups, labels and weights, with each row as one person."""
    ones = np.ones(len(sample.label))
    weight = ones if sample.weight is None else sample.weight
    group, label = sample.group.astype(np.int32), sample.label.astype(np.int32)
    names = tuple(map(str, groups)), tuple(map(str, sample.classes))
    return Rows((), {}, group, label, *names, favorable, weight, ones, np.square(weight))
