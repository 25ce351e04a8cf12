"""Speed of `attribute`: `python -m benchmarks.attribute`."""

import os
import resource
from functools import partial
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd

import fairbound as fb
from benchmarks.timing import best_seconds, race


def table(rows, columns, seed):
    """Categorical columns that each lean on the group and the label."""
    rng = np.random.default_rng(seed)
    group = rng.random(rows) < 0.4
    label = rng.random(rows) < 0.3 + 0.2 * group
    frame = {"group": group.astype(int), "label": label.astype(int)}
    for column in range(columns):
        lean = rng.normal(0, 0.6) * group + rng.normal(0, 0.6) * label + rng.normal(size=rows)
        frame[f"x{column}"] = np.digitize(lean, np.linspace(-1, 1, rng.integers(2, 6)))
    return pd.DataFrame(frame)


def impacts_by_peer(frame, features):
    """[column, dp_shared or dp_signed] from a pandas group-by and two models for each subset."""
    from benchmarks.peers.pid import shared_by_cvxpy  # Its memory must not count as ours.

    count = len(features)
    impacts = np.zeros((count, 2))
    for size in range(1, count + 1):
        for subset in combinations(features, size):
            sizes = frame.groupby([*subset, "group", "label"]).size()
            joint = sizes.unstack(["group", "label"], fill_value=0).sort_index(axis=1)
            joint = joint.to_numpy().reshape(-1, 2, 2)
            value = np.array([shared_by_cvxpy(joint.transpose(1, 0, 2)), shared_by_cvxpy(joint)])
            for place, name in enumerate(features):
                inside = name in subset
                impacts[place] += (
                    (2 * inside - 1) * value / (count * comb(count - 1, size - inside))
                )
    return impacts


def against_peer():
    frame = table(20_000, 6, seed=11)
    features, measures, answers = list(frame)[2:], ["dp_shared", "dp_signed"], {}

    def ours():
        options = {"measures": measures, "estimator": "counts"}
        answers["ours"] = fb.attribute(frame, label="label", sensitive="group", **options).impacts

    def peer():
        answers["peer"] = impacts_by_peer(frame, features)

    race("`attribute`, two shared measures, 6 columns × 20,000 rows", ours, peer, 200)
    values = [
        [answers["ours"][measure][name]["value"] for measure in measures] for name in features
    ]
    np.testing.assert_allclose(values, answers["peer"], atol=1e-5)


def whole_walk():
    adult = fb.datasets.adult()

    def walk(threads, **options):
        os.environ["FAIRBOUND_THREADS"] = str(threads)
        fb.attribute(adult, label="income", sensitive="sex", estimator="counts", **options)
        del os.environ["FAIRBOUND_THREADS"]

    walk(2, measures="all")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"All 8,192 subsets of Adult, every measure, in a new process: peak {peak:.0f} MB")
    for name, options in (("every measure", {"measures": "all"}), ("default measures", {})):
        two, one = (best_seconds(partial(walk, n, **options), budget=16 / n) for n in (2, 1))
        print(f"The walk, {name}: {two:.1f} s on two threads, {one:.1f} s on one, {one / two:.2f}×")


if __name__ == "__main__":
    whole_walk()
    against_peer()
