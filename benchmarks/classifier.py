"""FairClassifier beside fairlearn, on the same base model and the same held-out rows.

    python -m benchmarks.classifier speed [--data FOLDER] [--base boosting] [--fairness ...]
    python -m benchmarks.classifier accuracy --data FOLDER [--base boosting] [--splits 5]

All methods are scored by their expected predictions, which takes the luck of the draws out.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import DemographicParity, EqualizedOdds, ExponentiatedGradient
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

import fairbound as fb
from benchmarks.tables import coded_columns, real_table
from fairbound.data import Options, load
from fairbound.solvers.frontier import accuracy, row_confusion, violation
from fairbound.studies.design import design_matrix

BASES = {
    "boosting": HistGradientBoostingClassifier(max_iter=40, learning_rate=0.2, max_depth=4),
    "forest": RandomForestClassifier(15, min_samples_leaf=3),
    "logistic": LogisticRegression(max_iter=300),
}
COMPAS = ["age", "sex", "priors_count", "c_charge_degree", "juv_fel_count", "juv_misd_count"]
MOMENTS = {"equalized_odds": EqualizedOdds, "demographic_parity": DemographicParity}
ACS_ROWS = 40_000
TEN = np.linspace(0, 0.09, 10)
FINE = [*np.linspace(0, 0.1, 11), 0.125, 0.15, 0.2, 0.25, 0.3, 1]
# The method was chosen on splits with lower seeds.
FIRST_SEED = 1000


def two_group_table(name, folder):
    """Features, labels and groups. ACS is White against Black, and a sample."""
    frame = real_table(name, folder)
    if name == "compas":
        frame = frame[frame.days_b_screening_arrest.between(-30, 30)]
        frame = frame.loc[
            frame.group.isin(["African-American", "Caucasian"]), [*COMPAS, "label", "group"]
        ]
    if name == "acs_income":
        frame = frame[frame.group <= 2].sample(ACS_ROWS, random_state=0)
    coded = [c for c in coded_columns(name, frame) if c not in ("label", "group")]
    rows = load(frame, Options("label", "group", categorical=coded)).rows()
    people = np.repeat(np.arange(len(rows)), rows.people.astype(int))
    matrix = design_matrix(rows).matrix
    # Indicators of rare levels would triple the peer's time and change no ranking.
    matrix = matrix[:, (matrix != 0).mean(axis=0) > 0.015]
    return matrix[people], 1 * (rows.label[people] == rows.favorable), rows.group[people]


def split(table, seed):
    parts = train_test_split(*table, test_size=0.3, random_state=seed)
    return parts[::2], parts[1::2]


def measured(decisions, y, group, fairness="equalized_odds"):
    """The violation and the accuracy."""
    table = row_confusion(group, y, np.ones(len(y)), np.asarray(decisions), group.max() + 1)
    return float(violation(table, fairness, 1)), float(accuracy(table))


def reduction(base, fairness, bound, X, y, group):
    peer = ExponentiatedGradient(base, MOMENTS[fairness](difference_bound=bound))
    return peer.fit(X, y, sensitive_features=group)


def fair_model(base, X, y, group, **options):
    return fb.FairClassifier(base, **options).fit(X, y, sensitive_features=group)


def speed(name, base, fairness, folder, timed):
    """A ten-point curve. The peer's ten fits are independent, so `timed` of them are scaled up."""
    train, _ = split(two_group_table(name, folder), 0)
    fair_model(base, *(part[:500] for part in train))
    start = time.perf_counter(), time.process_time()
    fair_model(base, *train, fairness=fairness).curve(TEN)
    middle = time.perf_counter(), time.process_time()
    for alpha in np.quantile(TEN, (np.arange(timed) + 0.5) / timed, method="nearest"):
        # The peer bounds each group's distance from the mean, which is about half a gap.
        reduction(base, fairness, alpha / 2, *train)
    end = time.perf_counter(), time.process_time()
    ours, theirs = np.subtract(middle, start), np.subtract(end, middle) * 10 / timed
    for clock, mine, peer in zip(("wall", "CPU"), ours, theirs, strict=True):
        job = f"ten alphas, {name}, {type(base).__name__}, {fairness}, {clock}, {timed} timed"
        print(f"| {job} | {mine:.2f} s | {peer:.1f} s | {peer / mine:.1f}× | 20× |", flush=True)


def peer_point(base, fairness, bound, train, test):
    """ExponentiatedGradient's held-out point at a `bound`, or with none, ThresholdOptimizer's."""
    (X, y, group), (new, *outcomes) = train, test
    if bound is not None:
        decisions = reduction(base, fairness, bound, *train)._pmf_predict(new)
    else:
        # It cannot store its chances among the single-precision scores of a linear model.
        peer = ThresholdOptimizer(estimator=base, constraints=fairness)
        peer.fit(X.astype(np.float64), y, sensitive_features=group)
        decisions = peer._pmf_predict(new.astype(np.float64), sensitive_features=outcomes[1])
    return measured(decisions, *outcomes, fairness)


def our_points(model, fairness, new, y, group):
    """The held-out point at each of `FINE`, from one scoring of the rows."""
    curve = model.set_params(fairness=fairness).curve(FINE)
    masses = model._masses(new, group if model.use_sensitive else None)
    return [measured(point._rule.apply(masses), y, group, fairness) for point in curve]


def contests(base, table, seed, bounds):
    """For each metric and peer, its held-out (violation, accuracy) and then ours."""
    train, test = split(table, seed)
    base = clone(base).set_params(random_state=seed)
    blind, aware = (fair_model(base, *train, use_sensitive=told) for told in (False, True))
    rivals = [("ThresholdOptimizer", None, aware)]
    rivals += [(f"ExponentiatedGradient {bound}", bound, blind) for bound in bounds]
    for fairness in MOMENTS:
        for name, bound, model in rivals:
            theirs = peer_point(base, fairness, bound, train, test)
            yield (fairness, name), [theirs, *our_points(model, fairness, *test)]


def matched(points):
    """The peer's point, which comes first, and ours at its violation or else at our least."""
    (gap, reached), (gaps, accuracies) = points[0], points[1:].T
    rising = np.arange(gaps.argmin(), len(gaps))
    ours = np.interp(gap, np.maximum.accumulate(gaps[rising]), accuracies[rising])
    return gap, reached, max(gap, gaps.min()), ours, ours - reached


def compare_accuracy(names, base, folder, splits, bounds):
    """Points are averaged over the splits and then matched, with a jackknife error on the lead.

    Matching within each split is shown too. There the noise in two violations counts against
    whichever side is a concave curve.
    """
    for name in names:
        table, by_peer = two_group_table(name, folder), {}
        for seed in range(FIRST_SEED, FIRST_SEED + splits):
            for peer, points in contests(base, table, seed, bounds):
                by_peer.setdefault(peer, []).append(points)
        summary = {}
        for peer, runs in by_peer.items():
            runs, mean = np.array(runs), np.mean(runs, axis=0)
            left_out = [matched(np.delete(runs, k, 0).mean(axis=0))[-1] for k in range(splits)]
            within = np.mean([matched(run)[-1] for run in runs])
            error = np.std(left_out) * np.sqrt(splits - 1)
            summary[peer] = *matched(mean), error, within, *mean[[1, 3, 6], 0]
        head = ["violation", "accuracy", "our violation", "ours", "lead", "error", "within splits"]
        frame = pd.DataFrame(summary, [*head, "alpha 0", "0.02", "0.05"]).T.round(4)
        print(f"{name}, {len(table[1]):,} rows\n{frame.to_string()}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["speed", "accuracy"])
    parser.add_argument("--table", nargs="+", choices=["adult", "compas", "acs_income"])
    parser.add_argument("--base", choices=BASES, default="boosting")
    parser.add_argument("--data", type=Path, help="the folder of published datasets")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--bounds", type=float, nargs="+", default=[0.01], help="the peer's")
    parser.add_argument("--fairness", choices=MOMENTS, default="equalized_odds", help="for speed")
    parser.add_argument("--timed", type=int, default=2, help="how many of the peer's ten to run")
    given = parser.parse_args()
    tables = given.table or (["adult", "compas", "acs_income"] if given.data else ["adult"])
    if given.job == "speed":
        for table in tables:
            speed(table, BASES[given.base], given.fairness, given.data, given.timed)
    else:
        compare_accuracy(tables, BASES[given.base], given.data, given.splits, given.bounds)
