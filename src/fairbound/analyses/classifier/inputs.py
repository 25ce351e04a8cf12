"""Check and code what `FairClassifier` is given beside the features."""

from collections.abc import Hashable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from fairbound.analyses.classifier.draws import Keys
from fairbound.analyses.classifier.posterior import Sample
from fairbound.arrays import Floats, Indices
from fairbound.data.levels import usual_favorable
from fairbound.errors import InputError, listed


def group_codes(
    sensitive_features: Any, rows: int, known: Sequence[Hashable] | None = None
) -> tuple[Indices, list[Hashable]]:
    """Each row's group, and the groups: the `known` ones if given. Columns are intersected."""
    values = np.asarray(sensitive_features, dtype=object)
    if values.ndim not in (1, 2) or len(values) != rows or values.size == 0:
        raise InputError(
            f"sensitive_features must hold a group for each of the {rows:,} rows, "
            f"but its shape is {values.shape}."
        )
    values = values.reshape(rows, -1)
    if gaps := int(pd.isna(values).any(axis=1).sum()):
        raise InputError(
            f"sensitive_features is missing in {gaps:,} of {rows:,} rows. Leave those rows out, "
            "or give them a group of their own."
        )
    names = values[:, 0] if values.shape[1] == 1 else pd.Series(map(tuple, values), dtype=object)
    codes, found = pd.factorize(names)
    groups = sorted(found, key=str) if known is None else list(known)
    places = {name: place for place, name in enumerate(groups)}
    if unseen := [name for name in found if name not in places]:
        raise InputError(
            f"sensitive_features holds {listed(unseen)}, which fit never saw. "
            f"The groups are {listed(groups)}."
        )
    return np.array([places[name] for name in found], dtype=np.int64)[codes], groups


def weighed_groups(
    group: Indices, groups: Sequence[Hashable], weight: Floats
) -> tuple[Indices, list[Hashable]]:
    """The same without the groups that have no weight, for which no rule can be learned.

    Their rows get another group's code, and must be dropped.
    """
    kept = np.unique(group[weight > 0])
    if len(kept) == 0:
        raise InputError("sample_weight is zero in every row.")
    return np.searchsorted(kept, group) % len(kept), [groups[code] for code in kept]


def favorable_position(favorable: Any, sample: Sample) -> int:
    """The label named, else 1, true or yes where there is one, else the rarest."""
    classes = sample.classes.tolist()
    if favorable is not None:
        if favorable not in classes:
            raise InputError(f"favorable is {favorable!r}, but y holds only {listed(classes)}.")
        return int(classes.index(favorable))
    weight = np.bincount(sample.label, sample.weight, len(classes)).astype(np.float64)
    return usual_favorable([str(name) for name in classes], weight)


def held_out_folds(cv: Any, sample: Sample, keys: Keys) -> Indices:
    """Each row's fold. A number of folds deals out every (group, label) pair evenly."""
    rows = len(keys)
    if isinstance(cv, Integral):
        if int(cv) < 2:
            raise InputError(f"cv must be 2 folds or more, not {cv!r}.")
        # Dealing equal rows evenly would let each fold's model see the others' very counts.
        shuffle = np.empty(rows)
        shuffle[np.argsort(keys, kind="stable")] = np.random.default_rng(0).random(rows)
        return np.argsort(np.lexsort((shuffle, sample.group, sample.label))) % int(cv)
    tests = [test for _, test in check_cv(cv).split(sample.features, sample.label)]
    if len(tests) < 2 or not np.array_equal(np.sort(np.concatenate(tests)), np.arange(rows)):
        raise InputError("cv must hold out every row exactly once, as KFold does.")
    fold = np.empty(rows, dtype=np.int64)
    for number, test in enumerate(tests):
        fold[test] = number
    return fold
