"""Time and memory of each feature as the table grows: `python -m benchmarks.product`.

Every run is a new process with compiled kernels on disk. It times the function on a frame, or the
whole command on a Parquet file. `--peer` races the default audit against refitted boosting.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

FEATURES = (
    "attribute",
    "frontier",
    "whatif",
    "search",
    "interactions",
    "compare",
    "guideline",
    "audit",
)
# Rows, columns, groups and labels: one of them moves at a time.
SHAPES = (
    "1000,6,2,2", "5000,15,2,2", "50000,15,2,2", "500000,15,2,2", "50000,6,2,2", "50000,40,2,2",
    "50000,200,2,2", "50000,15,9,2", "50000,15,2,5", "50000,15,9,5",
)  # fmt: skip
_CALL = """
import sys, time, pandas, fairbound
feature, path = sys.argv[1:]
function, frame = getattr(fairbound, feature), pandas.read_parquet(path)
own = {"predictions" if feature == "compare" else "exclude": ["model"]}
start = time.perf_counter()
function(frame, label="label", sensitive="group", **own).to_dict()
print(time.perf_counter() - start)
"""


def table(rows, columns, groups, labels, seed=0):
    """Numbers, skewed amounts and categories. A third are noise, and the rest share two factors."""
    rng = np.random.default_rng(seed)
    group = rng.choice(groups, rows, p=(share := 1 / np.arange(1, groups + 1) ** 0.5) / share.sum())
    factors = rng.normal(size=(rows, 2)) + 0.5 * rng.normal(size=(groups, 2))[group]
    frame, score = {}, 0.7 * rng.normal(size=rows)
    for place in range(columns):
        value = rng.normal(size=rows)
        if rng.random() < 2 / 3 or place == 0:
            value += factors @ rng.normal(0, 0.5, 2) + rng.normal(0, 0.2, groups)[group]
            score += rng.normal() * np.tanh(value) * 2 / np.sqrt(columns)
        levels = np.digitize(value, np.linspace(-2, 2, rng.integers(2, 12)))
        kinds = (
            value.round(3),
            pd.Categorical(levels).rename_categories("k{}".format),
            np.exp(value).round(2),
        )
        frame[f"x{place}"] = kinds[place % 3]
    edges = np.quantile(score, np.arange(1, labels) / labels)
    label, model = (np.digitize(own, edges) for own in (score, score + rng.normal(0, 1.5, rows)))
    return pd.DataFrame(frame).assign(group=group, label=label, model=model)


def run(arguments):
    """The wall seconds, peak megabytes and output of one process."""
    start = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [sys.executable, *arguments], stdout=output, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        if status:
            raise RuntimeError(f"{arguments} failed")
        output.seek(0)
        return seconds, usage.ru_maxrss / 1024, output.read()


def as_command(feature, path, *more):
    own = ["--predictions" if feature == "compare" else "--exclude", "model"]
    out = ["--out", str(path.with_suffix(".html"))] if feature == "audit" else []
    roles = ["--label", "label", "--sensitive", "group"]
    return run(["-m", "fairbound", feature, str(path), *roles, *own, *out, *more])[:2]


def as_function(feature, path):
    _, memory, output = run(["-c", _CALL, feature, str(path)])
    return float(output), memory


def refit_without_each_column(frame):
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import cross_val_predict

    features = frame.drop(columns=["group", "label", "model"])
    for dropped in ([], *features):
        cross_val_predict(
            HistGradientBoostingClassifier(), features.drop(columns=dropped), frame.label
        )


def against_peer(path):
    table(1000, 6, 2, 2).to_csv(small := path.with_suffix(".csv"), index=False)
    for feature in ("attribute", "frontier", "audit"):
        seconds = min(as_command(feature, small, "--estimator", "counts")[0] for _ in range(3))
        print(f"`{feature} --estimator counts` on a 1,000 × 6 CSV: {seconds:.2f} s")
    print(f"`--help`: {min(run(['-m', 'fairbound', '--help'])[0] for _ in range(5)):.2f} s")
    (frame := table(40_000, 16, 2, 2, seed=1)).to_parquet(path)
    ours, _ = as_command("audit", path)
    start = time.perf_counter()
    refit_without_each_column(frame)
    peer = time.perf_counter() - start
    print(f"Default audit, 40,000 × 16: {ours:.1f} s; peer {peer:.1f} s ({peer / ours:.2f}×)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", nargs="*", default=FEATURES)
    parser.add_argument("--shapes", nargs="*", default=SHAPES, help="rows,columns,groups,labels")
    parser.add_argument("--through", nargs="*", default=["function", "command"])
    parser.add_argument("--peer", action="store_true")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.parquet"
        if asked.peer:
            return against_peer(path)
        print(f"| Table | Through | {' | '.join(asked.features)} |")
        print("|---" * (2 + len(asked.features)) + "|")
        for shape in asked.shapes:
            table(*map(int, shape.split(","))).to_parquet(path)
            for through in asked.through:
                timed = {"function": as_function, "command": as_command}[through]
                cells = (
                    "{:.1f} s, {:.0f} MB".format(*timed(name, path)) for name in asked.features
                )
                print(f"| {shape} | {through} | {' | '.join(cells)} |", flush=True)
    return None


if __name__ == "__main__":
    main()
