"""error-parity and OxonFair on given scores. It imports nothing of fairbound, because those two
need older versions of NumPy and cvxpy, and so run in an environment of their own.

    python postprocessors.py INPUT.npz OUTPUT.npz
"""

import sys
import time

import numpy as np
from error_parity import RelaxedThresholdOptimizer
from oxonfair import DataDict, FairPredictor
from oxonfair import group_metrics as metrics


def error_parity(alphas, score, label, group):
    """One program for each alpha. It returns functions from (score, group) to decisions."""
    rules = []
    for alpha in alphas:
        found = RelaxedThresholdOptimizer(predictor=lambda X: X[:, 0], tolerance=alpha)
        found.fit(score[:, None], label, group=group)
        rules.append(lambda new, its, found=found: found(new[:, None], group=its))
    return rules


def oxonfair(alphas, score, label, group):
    """One search over group thresholds serves every alpha."""

    def table(own, its):
        return DataDict(np.zeros(len(own), int), np.column_stack([1 - own, own]), its)

    found = FairPredictor(None, {**table(score, group), "target": label})
    offsets = []
    for place, alpha in enumerate(alphas):
        found.fit(metrics.accuracy, metrics.equalized_odds_max, alpha, recompute=place == 0)
        offsets.append(found.offset)

    def decide(new, its, offset):
        found.set_threshold(offset)
        return found.predict(table(new, its))

    return [lambda new, its, offset=offset: decide(new, its, offset) for offset in offsets]


if __name__ == "__main__":
    given, results = dict(np.load(sys.argv[1])), {}
    for name, peer in (("error-parity", error_parity), ("OxonFair", oxonfair)):
        seconds = []
        for _ in range(2):
            start = time.perf_counter()
            rules = peer(given["alphas"].tolist(), given["score"], given["label"], given["group"])
            seconds.append(time.perf_counter() - start)
        results[f"{name} seconds"] = min(seconds)
        for part in ("", "new_"):
            rows = given[f"{part}score"], given[f"{part}group"]
            results[f"{name} {part}decisions"] = [rule(*rows) for rule in rules]
    np.savez(sys.argv[2], **results)
