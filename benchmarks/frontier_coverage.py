"""How often counted frontiers cover the truth: `python -m benchmarks.frontier_coverage`.

Rows are drawn from random tables whose frontier is known exactly. `benchmarks.accuracy` does the
same for cross-fitted estimates.
"""

import itertools

import numpy as np
import pandas as pd

import fairbound as fb
from benchmarks.peers.frontier import whole_lp

ALPHAS = (0.0, 0.05, 0.15, 1.0)


def population(cells, groups, labels, bias, rng):
    """True masses [cell, group, label]. With no `bias`, every rule is exactly fair."""
    traits = rng.normal(size=(cells, 3))
    lean = (traits @ rng.normal(0, 0.5, (3, groups)))[:, :, None]
    merit = (traits @ rng.normal(0, 0.7, (3, labels)))[:, None, :]
    odds = np.exp(merit + bias * (lean + rng.normal(0, 0.5, (groups, labels))))
    masses = odds / odds.sum(axis=(1, 2), keepdims=True) * rng.gamma(2, size=(cells, 1, 1))
    masses *= np.linspace(1, 0.3, groups)[:, None]
    return masses / masses.sum()


def coverage(masses, size, draws, rng):
    """For accuracy and then for cost: the share of intervals that cover, and their mean width."""
    truth = np.array([whole_lp(masses, {"equalized_odds": alpha}) for alpha in ALPHAS])
    cell, group, label = np.indices(masses.shape).reshape(3, -1)
    tally = pd.DataFrame({"cell": cell, "group": group, "label": label})
    results = pd.concat(
        fb.frontier(
            tally.assign(people=rng.multinomial(size, masses.ravel())), label="label",
            sensitive="group", weight="people", weight_kind="frequency", alphas=ALPHAS,
            estimator="counts", binning="none",
        ).to_frame().assign(truth=truth, true_cost=truth[-1] - truth)
        for _ in range(draws)
    )  # fmt: skip
    costs = results[results["alpha"] < 1]
    return [
        (results["truth"].between(results["low"], results["high"]).mean()),
        (results["high"] - results["low"]).mean(),
        costs["true_cost"].between(costs["cost_low"] - 1e-8, costs["cost_high"] + 1e-8).mean(),
        (costs["cost_high"] - costs["cost_low"]).mean(),
    ]


def main():
    rng = np.random.default_rng(1)
    print("| Cells | Rows | Accuracy covered (worst) | Width | Cost covered (worst) | Width |")
    print("|---|---|---|---|---|---|")
    for cells, size in itertools.product([5, 60, 1000], [1000, 30_000]):
        kinds = itertools.product([(2, 2), (6, 2), (2, 3)], [0, 1])
        found = np.array(
            [coverage(population(cells, *shape, bias, rng), size, 40, rng) for shape, bias in kinds]
        )
        mean, worst = found.mean(axis=0), found.min(axis=0)
        parts = [f"{mean[at]:.0%} ({worst[at]:.0%}) | {100 * mean[at + 1]:.1f}" for at in (0, 2)]
        print(f"| {cells:,} | {size:,} | {' | '.join(parts)} |", flush=True)


if __name__ == "__main__":
    main()
