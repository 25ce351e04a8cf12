"""Race `fairbound.pid` against one sparse cvxpy + Clarabel model: `python -m benchmarks.pid`."""

import warnings
from functools import partial

import numpy as np

import fairbound as fb
from benchmarks.peers.pid import shared_by_cvxpy
from benchmarks.timing import race

# (cells, groups, labels, the ratio to reach)
JOBS = [(2000, 2, 2, 1000), (700, 6, 3, 100)]
TARGETS = {"groups": (1, 0, 2), "labels": (2, 0, 1), "cells": (0, 1, 2)}


def main() -> None:
    warnings.filterwarnings("ignore", "Solution may be inaccurate")
    rng = np.random.default_rng(0)
    print("| Job | fairbound | cvxpy + Clarabel | Ratio | Target |\n|---|---|---|---|---|")
    for cells, groups, labels, ratio in JOBS:
        # No two cells have the same posterior, so merging saves nothing.
        masses = rng.exponential(size=(cells, groups, labels))
        for target, axes in TARGETS.items():
            joint = np.ascontiguousarray(masses.transpose(axes) / masses.sum())
            if abs(fb.pid(joint).shared - shared_by_cvxpy(joint)) > 1e-6:
                raise SystemExit("fairbound and its peer disagree.")
            name = f"`pid`, {groups} groups × {labels} labels, {cells:,} cells, {target} as target"
            race(name, partial(fb.pid, joint), partial(shared_by_cvxpy, joint), ratio)


if __name__ == "__main__":
    main()
