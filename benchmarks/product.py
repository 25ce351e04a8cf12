"""Time and memory of every feature as the table grows: `python -m benchmarks.product`.

Every run is a new process with compiled kernels on disk, on a Parquet file, and shares nothing with
the others. `--peer` races the default audit against refitted boosting instead.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.features import FEATURES
from fairbound.cli import MISTAKE
from fairbound.datasets import ADULT_PATH


class Shape(NamedTuple):
    rows: int
    columns: int = 6
    groups: int = 2
    labels: int = 2

    @classmethod
    def parse(cls, text):
        return cls(*map(int, text.split(",")))

    def __str__(self):
        more = [f"{self.groups} groups"] * (self.groups > 2)
        more += [f"{self.labels} labels"] * (self.labels > 2)
        return ", ".join([f"{self.rows:,} × {self.columns}", *more])


# The rows grow on a narrow table, and everything else on a short one.
SHAPES = (
    *(Shape(rows) for rows in (1000, 50_000, 500_000)),
    *(Shape(1000, columns) for columns in (15, 40, 200)),
    Shape(1000, groups=9),
    Shape(1000, labels=5),
)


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


def write_table(path, shape, seed):
    table(*shape, seed=seed).to_parquet(path)


def run_feature(name, facts, limit):
    """`function` and `command` as (seconds, megabytes); or the `outcome` that came instead."""
    command = [sys.executable, "-m", "benchmarks.features", name, json.dumps(facts)]
    start = time.perf_counter()
    try:
        run = subprocess.run(command, capture_output=True, text=True, timeout=limit, check=False)
    except subprocess.TimeoutExpired:
        return {"outcome": f"over {limit:g} s"}
    seconds = time.perf_counter() - start
    if run.returncode:
        outcome = "refused" if run.returncode == MISTAKE else "FAILED"
        return {"outcome": outcome, "message": run.stderr.strip().rpartition("\n")[2]}
    costs = json.loads(run.stdout.splitlines()[-1])
    peak, compiled = costs.pop("peak"), "fairbound: compiling" in run.stderr
    if FEATURES[name].command is not None:
        costs["command"] = seconds, peak
    return {**costs, "compiled": compiled}


class Grid:
    """The runs so far. They are kept in `folder`, with the tables, so that a rerun resumes."""

    def __init__(self, folder, seed, limit):
        self.folder, self.seed, self.limit = folder, seed, limit
        self.log = folder / f"runs-{seed}.jsonl"
        self.log.touch()
        runs = map(json.loads, self.log.read_text().splitlines())
        self.runs = {(run["feature"], run["shape"] and Shape(*run["shape"])): run for run in runs}

    def time(self, name, shape):
        """Run a feature on a table of this shape, or on its own job if that is None."""
        if (name, shape) in self.runs:
            return
        run = self._run(name, shape)
        if run.get("compiled"):
            run = self._run(name, shape)
        self.runs[name, shape] = run = {"feature": name, "shape": shape, **run}
        with self.log.open("a") as log:
            print(json.dumps(run), file=log)
        print(f"{name}, {shape or 'fixed'}: {cell(run)}", run.get("message", ""), file=sys.stderr)

    def _run(self, name, shape):
        with tempfile.TemporaryDirectory() as work:
            facts = {"work": work, "page": f"{work}/page.html", "made": f"{work}/made.parquet"}
            if shape is None:
                adult = pd.read_csv(ADULT_PATH)
                for ending, half in (("data", adult[::2]), ("test", adult[1::2])):
                    half.to_csv(f"{work}/adult.{ending}", header=False, index=False)
                return run_feature(name, facts, self.limit)
            path = self.folder / f"{'-'.join(map(str, (*shape, self.seed)))}.parquet"
            if not path.exists():
                # A child's peak memory starts from that of this process, which must stay small.
                with ProcessPoolExecutor(1) as pool:
                    pool.submit(write_table, facts["made"], shape, self.seed).result()
                shutil.move(facts["made"], path)
            facts |= {"table": str(path), "saved": str(path.with_suffix(".json"))}
            return run_feature(name, facts | shape._asdict(), self.limit)

    def show(self, names, shapes):
        """Print a table for each way that the size grows, and one of the fixed jobs."""
        print("Seconds and peak megabytes of a first call of the function / of the whole command.")
        base = shapes[0]
        for part in (
            [shape for shape in shapes if shape[1:] == base[1:]],
            [shape for shape in shapes if shape[1:] != base[1:]],
        ):
            steps = [(a, b) for a in part for b in part if b == a._replace(rows=10 * a.rows)]
            growths = [f"Growth from {before.rows:,} rows" for before, _ in steps]
            lines = {
                name: [cell(self.runs.get((name, shape))) for shape in part]
                + [growth(*(self.runs.get((name, shape)) for shape in step)) for step in steps]
                for name in names
                if any((name, shape) in self.runs for shape in part)
            }
            print_table([*map(str, part), *growths], lines)
        fixed = [name for name in names if (name, None) in self.runs]
        print_table(["Its own job"], {name: [cell(self.runs[name, None])] for name in fixed})


def costs_of(run):
    return [run.get(through) for through in ("function", "command")]


def cell(run):
    if run is None or "outcome" in run:
        return run["outcome"] if run else ""
    seconds, megabytes = (
        " / ".join(format(cost[at], style) if cost else "–" for cost in costs_of(run))
        for at, style in enumerate((".2f", ",.0f"))
    )
    return f"{seconds} s, {megabytes} MB"


def growth(before, after):
    """How many times the function's time and memory grow with ten times the rows."""
    if not all(run and "function" in run for run in (before, after)):
        return ""
    seconds, memory = np.divide(after["function"], before["function"])
    return f"{seconds:.1f}× time, {memory:.1f}× memory"


def print_table(headings, lines):
    if lines:
        print(f"\n| Feature | {' | '.join(headings)} |\n{'|---' * (1 + len(headings))}|")
        for name, cells in lines.items():
            print(f"| `{name}` | {' | '.join(cells)} |")


def seconds_of_command(*words):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "fairbound", *words], capture_output=True, check=True)
    return time.perf_counter() - start


def refit_without_each_column(frame):
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import cross_val_predict

    features = frame.drop(columns=["group", "label", "model"])
    for dropped in ([], *features):
        cross_val_predict(
            HistGradientBoostingClassifier(), features.drop(columns=dropped), frame.label
        )


def against_peer(folder):
    roles = ["--label", "label", "--sensitive", "group", "--exclude", "model"]
    roles += ["--out", folder / "page.html"]
    table(1000, 6, 2, 2).to_csv(small := folder / "small.csv", index=False)
    for name in ("attribute", "frontier", "audit"):
        options = roles if name == "audit" else roles[:-2]
        command = name, small, *options, "--estimator", "counts"
        seconds = min(seconds_of_command(*command) for _ in range(3))
        print(f"`{name} --estimator counts` on a 1,000 × 6 CSV: {seconds:.2f} s")
    print(f"`--help`: {min(seconds_of_command('--help') for _ in range(5)):.2f} s")
    (frame := table(40_000, 16, 2, 2, seed=1)).to_parquet(path := folder / "table.parquet")
    ours = seconds_of_command("audit", path, *roles)
    start = time.perf_counter()
    refit_without_each_column(frame)
    peer = time.perf_counter() - start
    print(f"Default audit, 40,000 × 16: {ours:.1f} s; peer {peer:.1f} s ({peer / ours:.2f}×)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", nargs="+", default=list(FEATURES), choices=FEATURES)
    parser.add_argument(
        "--shapes", nargs="+", default=SHAPES, type=Shape.parse, help="rows,columns,groups,labels"
    )
    parser.add_argument("--folder", type=Path, help="keep runs here, and resume from them")
    parser.add_argument("--limit", type=float, default=120, help="the most seconds for one run")
    parser.add_argument("--seed", type=int, default=2, help="another seed gives other tables")
    parser.add_argument("--peer", action="store_true")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        (folder := asked.folder or Path(temporary)).mkdir(parents=True, exist_ok=True)
        if asked.peer:
            against_peer(folder)
            return
        grid = Grid(folder, asked.seed, asked.limit)
        for shape in (*asked.shapes, None):
            for name in asked.features:
                if FEATURES[name].takes(shape):
                    grid.time(name, shape)
        grid.show(asked.features, asked.shapes)


if __name__ == "__main__":
    main()
