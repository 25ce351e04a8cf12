"""Measures and Shapley values from their definitions, with pandas and cvxpy alone."""

from itertools import combinations, permutations, product
from math import factorial

import numpy as np
import pandas as pd

from benchmarks.peers.pid import shared_by_cvxpy

ROLES = {"label": "y", "sensitive": "a"}
EXACT = {**ROLES, "weight": "w", "estimator": "counts", "binning": "none"}


def tally(levels, mass):
    """Every combination of `levels` (name → count), weighted by `mass(**values)`."""
    rows = [dict(zip(levels, row, strict=True)) for row in product(*map(range, levels.values()))]
    return pd.DataFrame([{**row, "w": w} for row in rows if (w := mass(**row)) > 0])


def random_tally(seed, features=3, groups=2, labels=2, sparse=0.0):
    rng = np.random.default_rng(seed)
    levels = {f"x{i}": int(rng.integers(2, 4)) for i in range(features)}
    levels |= {"a": groups, "y": labels}
    return tally(levels, lambda **_: (rng.exponential() + 1e-3) * (rng.random() >= sparse))


def entropy(frame, names):
    if not names:
        return 0.0
    p = frame.groupby(list(names))["w"].sum() / frame["w"].sum()
    return -(p * np.log2(p)).sum()


def information(frame, first, second, given=()):
    parts = ([*first, *given], [*second, *given], [*first, *second, *given], given)
    return np.dot([1, 1, -1, -1], [entropy(frame, names) for names in parts])


def shared(frame, *axes):
    if not all(axes):
        return 0.0
    codes = [frame.groupby(list(names)).ngroup().to_numpy() for names in axes]
    joint = np.zeros([code.max() + 1 for code in codes])
    np.add.at(joint, tuple(codes), frame["w"])
    return shared_by_cvxpy(joint)


def value(frame, measure, subset):
    a, y, own = ["a"], ["y"], list(subset)
    rest = [name for name in frame if name.startswith("x") and name not in own]
    dp, eo = information(frame, a, own), information(frame, a, own, y)
    return {
        "dp": lambda: dp,
        "dp_unique": lambda: dp - shared(frame, a, own, rest),
        "dp_conditional": lambda: information(frame, a, own, rest),
        "dp_shared": lambda: shared(frame, a, own, y),
        "dp_signed": lambda: shared(frame, own, a, y),
        "eo": lambda: eo,
        "eo_unique": lambda: sum(
            part["w"].sum() / frame["w"].sum() * value(part, "dp_unique", own)
            for _, part in frame.groupby("y")
        ),
        "eo_conditional": lambda: information(frame, a, own, rest + y),
        "dp_eo": lambda: dp * eo,
        "khodadadian": lambda: dp * eo * shared(frame, y, own, a),
        "accuracy": lambda: information(frame, y, own, rest + a),
    }[measure]()


def subsets(names):
    return [own for size in range(len(names) + 1) for own in combinations(names, size)]


def shapley(function, names):
    """The mean gain over every order of `names`."""
    worth = {frozenset(own): function(own) for own in subsets(names)}
    gains = dict.fromkeys(names, 0.0)
    for order in permutations(names):
        for place, name in enumerate(order):
            gain = worth[frozenset(order[: place + 1])] - worth[frozenset(order[:place])]
            gains[name] += gain / factorial(len(names))
    return gains


def values(result, measure):
    return {name: impact["value"] for name, impact in result.impacts[measure].items()}
