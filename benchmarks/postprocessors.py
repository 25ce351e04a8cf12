"""The frontier beside error-parity and OxonFair: 21 equalized-odds alphas, from the same scores.

    python -m venv /tmp/peers && /tmp/peers/bin/pip install error-parity oxonfair
    python -m benchmarks.postprocessors /tmp/peers/bin/python [--table adult] [--data FOLDER]

A model is trained on a third of the rows, each method is fitted to its scores on another third,
and the last third is held out. All three see the group.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.classifier import measured, two_group_table
from benchmarks.timing import best_seconds
from fairbound.analyses.classifier.posterior import Posterior, Sample
from fairbound.solvers.frontier import FrontierSolver

ALPHAS = np.linspace(0, 0.1, 21)
SHOWN = (0, 4, 10)
BINS = 50


def scored_thirds(name, folder):
    """Scores, labels and groups of the fitting rows, and of the held-out ones."""
    X, y, group = two_group_table(name, folder)
    first, *others = np.array_split(np.random.default_rng(0).permutation(len(y)), 3)
    model = HistGradientBoostingClassifier(random_state=0).fit(X[first], y[first])
    return [(model.predict_proba(X[rows])[:, 1], y[rows], group[rows]) for rows in others]


def our_rules(score, label, group):
    """Calibrate the scores in each group as FairClassifier does, and solve exactly."""

    def joint(own):
        return np.stack([[1 - own, own]] * 2).clip(1e-6) / 2

    sample = Sample(None, label, group, None, np.arange(2), 2)
    posterior = Posterior.fitted(joint(score), sample, blind=False)
    points = FrontierSolver(posterior.masses(joint(score), group)).curve(ALPHAS.tolist())
    return [
        lambda new, its, rule=point.rule: rule.apply(posterior.masses(joint(new), its))
        for point in points
    ]


def trusting_rules(score, _label, group):
    """Solve on the scores as they are."""

    def masses(own, its):
        return np.eye(2)[its, :, None] * np.column_stack([1 - own, own])[:, None, :]

    points = FrontierSolver(masses(score, group)).curve(ALPHAS.tolist())
    return [lambda new, its, rule=point.rule: rule.apply(masses(new, its)) for point in points]


def counted_rules(score, label, group):
    """Solve on the labels' counts in ranges of the score, which is OxonFair's job on its grid."""
    edges = np.quantile(score, np.arange(1, BINS) / BINS)

    def cells(own, its):
        return its * BINS + edges.searchsorted(own)

    counts = np.bincount((cells(score, group) * 2 + group) * 2 + label, minlength=8 * BINS)
    masses = counts.reshape(-1, 2, 2).astype(np.float64)
    points = FrontierSolver(masses).curve(ALPHAS.tolist())
    return [
        lambda new, its, rule=point.rule: rule.apply(masses)[cells(new, its)] for point in points
    ]


def run_peers(python, seen, new):
    script = Path(__file__).parent / "peers" / "postprocessors.py"
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "given.npz"), Path(folder, "found.npz")
        arrays = dict(zip(("score", "label", "group"), seen, strict=True))
        np.savez(given, alphas=ALPHAS, new_score=new[0], new_group=new[2], **arrays)
        subprocess.run([python, "-P", script, given, found], check=True)
        return dict(np.load(found))


def report(name, seconds, ours, on_seen, on_new):
    def cells(points):
        return " ".join("({:.3f}, {:.4f})".format(*points[place]) for place in SHOWN)

    times = f"{seconds * 1e3:,.0f} ms | {seconds / ours:.1f}×"
    print(f"| {name} | {times} | {cells(on_seen)} | {cells(on_new)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the interpreter that has the two peers")
    parser.add_argument("--table", choices=["adult", "compas", "acs_income"], default="adult")
    parser.add_argument("--data", type=Path, help="the folder of published datasets")
    asked = parser.parse_args()
    parts = scored_thirds(asked.table, asked.data)
    ways = {"calibrated": our_rules, "solver alone": trusting_rules, "counted": counted_rules}
    seconds = {name: best_seconds(lambda way=way: way(*parts[0])) for name, way in ways.items()}
    ours = seconds["counted"]
    print(f"(violation, accuracy) at alphas {ALPHAS[list(SHOWN)]}: fitting rows, then held-out")
    for name, way in ways.items():
        rules = way(*parts[0])
        reached = [[measured(rule(s, group), y, group) for rule in rules] for s, y, group in parts]
        report(f"fairbound, {name}", seconds[name], ours, *reached)
    peers = run_peers(asked.python, *parts)
    for peer in ("error-parity", "OxonFair"):
        reached = [
            [measured(np.eye(2)[own.astype(int)], y, group) for own in peers[f"{peer} {key}"]]
            for key, (_, y, group) in zip(("decisions", "new_decisions"), parts, strict=True)
        ]
        report(peer, float(peers[f"{peer} seconds"]), ours, *reached)
