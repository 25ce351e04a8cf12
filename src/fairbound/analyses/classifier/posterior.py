"""Calibrated probabilities of (group, label) from any probabilistic scikit-learn classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils import _safe_indexing

from fairbound.analyses.classifier.calibration import Calibration, calibrate
from fairbound.arrays import Floats, Indices
from fairbound.threads import one_blas_thread

# Added before logarithms are taken: forests give exact zeros, and clipping would tie scores.
_SMOOTHING = 1e-3
# The share of every group that must be recognised for the features to count as stating the group.
_RECOGNISED = 0.995
# In a smaller group, a model of its own adds more noise than it finds.
_OWN_MODEL_ROWS = 2500
_OWN_MODEL_LABEL_ROWS = 50


@dataclass(frozen=True, eq=False)
class Sample:
    """Training rows. `label` indexes `classes`, and `group` runs below `groups`."""

    features: Any
    label: Indices
    group: Indices
    weight: Floats | None
    classes: NDArray[Any]
    groups: int

    def take(self, rows: Indices) -> "Sample":
        weight = None if self.weight is None else self.weight[rows]
        features = _safe_indexing(self.features, rows)
        return Sample(
            features, self.label[rows], self.group[rows], weight, self.classes, self.groups
        )


def seeded(model: Any, seed: int) -> Any:
    """An unfitted copy, in which each `random_state` that was left open is `seed`."""
    copy = clone(model)
    open_states = [
        name
        for name, value in copy.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    copy.set_params(**dict.fromkeys(open_states, seed))
    return copy


def train(template: Any, features: Any, target: NDArray[Any], weight: Floats | None) -> Any:
    """A fitted copy of `template`, or a constant where the rows hold only one class."""
    model = clone(template) if (target != target[0]).any() else DummyClassifier()
    return model.fit(features, target, **({} if weight is None else {"sample_weight": weight}))


def train_label(template: Any, sample: Sample) -> Any:
    """A model of the sample's labels, under their own names."""
    return train(template, sample.features, sample.classes[sample.label], sample.weight)


def chances(model: Any, features: Any, classes: NDArray[Any]) -> Floats:
    """The model's probabilities [row, class], with zero for the classes that it never saw."""
    known = model.predict_proba(features)
    every = np.zeros((len(known), len(classes)))
    every[:, np.searchsorted(classes, model.classes_)] = known
    return every


def large_groups(sample: Sample) -> list[int]:
    """The groups with enough rows, and enough of every label, for a label model of their own."""
    labels = len(sample.classes)
    pairs = np.bincount(sample.group * labels + sample.label, minlength=sample.groups * labels)
    rows = pairs.reshape(-1, labels)
    large = (rows.sum(axis=1) >= _OWN_MODEL_ROWS) & (rows.min(axis=1) >= _OWN_MODEL_LABEL_ROWS)
    return [int(group) for group in np.flatnonzero(large)]


@dataclass(frozen=True, eq=False)
class Scorer:
    """A model of P(label | x), and one of P(group | x, label) for each label.

    Their product is the joint posterior. A large group also has its own model of the label, which
    errs differently, and so gets half the say. Factored so, it costs at most three fits whatever
    the number of groups and labels, and the features are never altered, so they may be of any type.
    """

    label_model: Any
    group_models: dict[int, Any]
    own_label_models: dict[int, Any]
    classes: NDArray[Any]
    groups: int

    @classmethod
    def trained(
        cls, label_template: Any, group_template: Any, sample: Sample, large: list[int]
    ) -> "Scorer":
        group_models, own_label_models = {}, {}
        for label in np.unique(sample.label).tolist():
            part = sample.take(np.flatnonzero(sample.label == label))
            group_models[label] = train(group_template, part.features, part.group, part.weight)
        for group in np.intersect1d(large, sample.group).astype(int).tolist():
            part = sample.take(np.flatnonzero(sample.group == group))
            own_label_models[group] = train_label(label_template, part)
        label_model = train_label(label_template, sample)
        return cls(label_model, group_models, own_label_models, sample.classes, sample.groups)

    def label_chances(self, model: Any, features: Any) -> Floats:
        """A label model's probabilities [label, row], which are above zero."""
        label = chances(model, features, self.classes).T + _SMOOTHING
        return np.asarray(label / label.sum(axis=0))

    def joint(self, features: Any, second_opinion: Floats | None = None) -> Floats:
        """The models' own posterior [group, label, row], which is above zero.

        A `second_opinion[label, row]` is averaged with the label model's.
        """
        label = self.label_chances(self.label_model, features)
        if second_opinion is not None:
            label = (label + second_opinion) / 2
        group = np.full((self.groups, *label.shape), _SMOOTHING)
        for given, model in self.group_models.items():
            group[:, given] += chances(model, features, np.arange(self.groups)).T
        joint = group / group.sum(axis=0) * label
        for own, model in self.own_label_models.items():
            joint[own] += joint[own].sum(axis=0) * self.label_chances(model, features)
            joint[own] /= 2
        return np.asarray(joint)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Scores new rows by the folds' own models, which the calibration and the rule were fitted to.

    `label_model` saw every row, and joins each fold's model of the label.
    """

    scorers: list[Scorer]
    label_model: Any

    def joint(self, features: Any) -> Floats:
        """The mean posterior [group, label, row]."""
        whole = self.scorers[0].label_chances(self.label_model, features)
        total = sum(scorer.joint(features, whole) for scorer in self.scorers)
        return np.asarray(total / len(self.scorers))


@dataclass(frozen=True, eq=False)
class Posterior:
    """Corrects a `Scorer`'s joint posterior, which the constraints would otherwise trust blindly.

    The label is calibrated on all rows and then within each group, so that a small group falls
    back on the rest. `group` is absent where the classifier will be told the group, or can read it
    off the features. There the doubt that remains is only the models' noise, and a tight rule that
    broke its ties by that noise would not carry over to new rows.
    """

    label: Calibration
    label_in_group: dict[int, Calibration]
    group: Calibration | None

    @classmethod
    def fitted(cls, joint: Floats, sample: Sample, *, blind: bool) -> "Posterior":
        """`joint[group, label, row]` must come from models that never saw the row."""
        weight = np.ones(len(sample.label)) if sample.weight is None else sample.weight
        weight = weight * weight.sum() / np.square(weight).sum()
        missed = np.bincount(sample.group, weight * (_likeliest_group(joint) != sample.group))
        stated = (missed <= (1 - _RECOGNISED) * np.bincount(sample.group, weight)).all()
        doubtful = blind and not stated
        with one_blas_thread():
            label = calibrate(*_label_problem(joint), sample.label, weight)
            pooled = label.log_chances(*_label_problem(joint))
            in_group = {}
            for a in np.unique(sample.group).tolist():
                rows = sample.group == a
                inputs = _inputs_in_group(joint[..., rows], a)
                in_group[a] = calibrate(pooled[:, rows], inputs, sample.label[rows], weight[rows])
            group = calibrate(*_group_problem(joint), sample.group, weight) if doubtful else None
        return cls(label, in_group, group)

    def masses(self, joint: Floats, group: Indices | None) -> Floats:
        """P(group, label | what the classifier sees) as [row, group, label]."""
        pooled = self.label.log_chances(*_label_problem(joint))
        group = _likeliest_group(joint) if group is None else group
        masses = np.zeros((joint.shape[2], *joint.shape[:2]))
        for a, calibration in self.label_in_group.items():
            rows = slice(None) if self.group is not None else group == a
            inputs = _inputs_in_group(joint[..., rows], a)
            masses[rows, a] = np.exp(calibration.log_chances(pooled[:, rows], inputs)).T
        if self.group is not None:
            masses *= np.exp(self.group.log_chances(*_group_problem(joint))).T[:, :, None]
        return masses


def _likeliest_group(joint: Floats) -> Indices:
    return np.asarray(joint.sum(axis=1).argmax(axis=0))


def _label_problem(joint: Floats) -> tuple[Floats, Floats]:
    """The logits to correct, and the inputs that the correction may use."""
    label = joint.sum(axis=0)
    return np.log(label), _log_odds(label)


def _group_problem(joint: Floats) -> tuple[Floats, Floats]:
    group = joint.sum(axis=1)
    return np.log(group), np.vstack([_log_odds(group), _log_odds(joint.sum(axis=0))])


def _inputs_in_group(joint: Floats, group: int) -> Floats:
    """The label's odds overall and in this group, and the group's own odds."""
    label, share = joint.sum(axis=0), joint[group].sum(axis=0)
    overall = _log_odds(label)
    shift = _log_odds(joint[group] / share) - overall
    return np.vstack([overall, shift, np.log(share / (1 - share))])


def _log_odds(chance: Floats) -> Floats:
    """Each class against the rest, as [class, row]. Two classes need only one of them."""
    needed = chance[1:] if len(chance) == 2 else chance
    return np.asarray(np.log(needed / (1 - needed)))
