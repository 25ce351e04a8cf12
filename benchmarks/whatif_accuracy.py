"""How close `whatif` comes to the true best rule: `python -m benchmarks.whatif_accuracy`.

Each world's scenarios are the baseline, each informative column, and a few larger sets.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd

import fairbound as fb
from benchmarks.worlds import WORLDS

TARGETS = {"accuracy": 0.01, "dp_gap": 0.02, "eo_gap": 0.03}
LARGER_DROPS = [["x1", "x2"], ["x3", "x4"], ["x1", "x3", "x5"]]


def compare(frame: pd.DataFrame, truths: list[dict]) -> pd.DataFrame:
    """A row for each scenario and figure. The first of the `truths` is the baseline."""
    drops = [truth["drop"] for truth in truths[1:]]
    result = fb.whatif(frame, label="label", sensitive="group", drop=drops)
    records = []
    for scenario, truth in zip([result.baseline, *result.scenarios], truths, strict=True):
        for figure in truth.keys() & scenario.intervals.keys():
            level, change = scenario.intervals[figure], scenario.change[figure]
            moved = truth[figure] - truths[0][figure]
            records.append(
                {
                    "figure": figure,
                    "error": abs(level.value - truth[figure]),
                    "covered": level.low <= truth[figure] <= level.high,
                    "half_width": (level.high - level.low) / 2,
                    "change_error": abs(change.value - moved) if truth["drop"] else np.nan,
                    "change_covered": change.low <= moved <= change.high
                    if truth["drop"]
                    else np.nan,
                    "change_half_width": (change.high - change.low) / 2
                    if truth["drop"]
                    else np.nan,
                }
            )
    return pd.DataFrame(records).astype({"change_covered": float})


def tables(rows: int, draws: int, shared: Path | None):
    """Yield each table's name, its rows and its truths."""
    for name, world in WORLDS.items():
        drops = [[], *([column] for column in world.informative), *LARGER_DROPS]
        truths = [{"drop": drop, **world.bayes_rule(drop)} for drop in drops]
        for seed in range(draws):
            yield name, world.sample(rows, seed), truths
    for path in sorted(shared.glob("known_truth/*.json")) if shared else ():
        frame = pd.read_csv(path.with_suffix(".csv.gz"), nrows=rows)
        yield path.stem, frame, json.loads(path.read_text())["bayes_rule"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=30_000)
    parser.add_argument("--draws", type=int, default=1, help="samples of each world")
    parser.add_argument("--shared", type=Path, help="a folder that holds known_truth/")
    asked = parser.parse_args()
    found = pd.concat(
        compare(frame, truths).assign(world=name)
        for name, frame, truths in tables(asked.rows, asked.draws, asked.shared)
    )
    errors = found.pivot_table("error", "world", "figure", sort=False)[list(TARGETS)]
    errors.loc["target at 30,000 rows"] = TARGETS
    print("Mean absolute error", errors.round(4).to_string(), sep="\n", end="\n\n")
    intervals = found.drop(columns="world").groupby("figure").mean()
    print("95% intervals", intervals.round(4).to_string(), sep="\n")


if __name__ == "__main__":
    main()
