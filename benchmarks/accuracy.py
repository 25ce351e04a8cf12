"""How right the default settings are: `python -m benchmarks.accuracy --data FOLDER`.

Synthetic worlds give errors and coverage against a known truth. Real tables, read from `--data`,
give what can be known without one: noise, shuffles, a tuned peer, and a change of seed.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks import tables
from benchmarks.ideal import Ideal
from benchmarks.random_worlds import random_world
from benchmarks.worlds import ALPHAS, WORLDS
from fairbound.analyses.attribute import attribute_of
from fairbound.analyses.fit import fit_table
from fairbound.analyses.frontier import frontier_of
from fairbound.data import Options

SCORED = ("dp", "eo", "dp_signed")
#: Each draw of these is a new world, with this many groups.
RANDOM = {f"random{groups}": groups for groups in (2, 4, 8)}
SHUFFLES = 20


def fitted(frame, seed=0):
    return fit_table(frame, Options("label", "group", seed=seed))


def print_row(*cells, header=False):
    print(f"| {' | '.join(cells)} |" + header * f"\n|{'---|' * len(cells)}", flush=True)


def relative_error(found, true):
    return sum(abs(found[name] - true[name]) for name in true) / sum(map(abs, true.values()))


def values(impacts):
    return {name: impact["value"] for name, impact in impacts.items()}


def noise_share(impacts, noise):
    """The largest noise column beside the top column, under the worst measure."""
    shares = [0.0]
    for own in map(values, impacts.values()):
        if top := max(map(abs, own.values())):
            shares.append(max(abs(own.get(name, 0.0)) for name in noise) / top)
    return max(shares)


def score_draws(draws):
    """Lists of each figure over the draws, which are pairs of a world and a sample of it."""
    figures = defaultdict(list)
    for world, frame in draws:
        fit, truth = fitted(frame), world.impacts()
        impacts = attribute_of(fit, measures=SCORED).impacts
        figures["noise"].append(noise_share(impacts, world.noise))
        ideal = Ideal(world, frame)
        figures["ideal frontier"].append(ideal.frontier_error())
        for measure, best in ideal.impacts(SCORED).items():
            figures[f"ideal {measure}"].append(relative_error(best, truth[measure]))
            figures[measure].append(relative_error(values(impacts[measure]), truth[measure]))
            for name in world.informative:
                impact, true = impacts[measure][name], truth[measure][name]
                figures["covered"].append(impact["low"] - 1e-4 <= true <= impact["high"] + 1e-4)
                figures["half width"].append((impact["high"] - impact["low"]) / 2)
                figures["miss"].append(impact["value"] - true)
        points = frontier_of(fit, alphas=ALPHAS).to_dict()["points"]
        pairs = list(zip(points, world.frontier().values(), strict=True))
        figures["frontier"].append(max(abs(point["accuracy"] - true) for point, true in pairs))
        figures["band"] += [point["low"] <= true <= point["high"] for point, true in pairs]
    return figures


def study_worlds(names, rows, draws):
    print(f"\n{rows:,} rows, {draws} draws a world: mean (worst) / the ideal's mean\n")
    titles = (
        "Frontier, points",
        "Largest noise, %",
        "Impacts covered",
        "Width",
        "Frontier covered",
    )
    print_row("World", *(f"`{measure}`, %" for measure in SCORED), *titles, header=True)
    for name in names:
        worlds = [WORLDS.get(name) or random_world(RANDOM[name], draw) for draw in range(draws)]
        found = score_draws((world, world.sample(rows, draw)) for draw, world in enumerate(worlds))
        needed = 1.96 * np.sqrt(np.mean(np.square(found["miss"])))
        print_row(
            name,
            *(error_cell(found[key], found[f"ideal {key}"]) for key in (*SCORED, "frontier")),
            f"{100 * max(found['noise']):.1f}",
            f"{np.mean(found['covered']):.0%}",
            f"{np.sqrt(np.mean(np.square(found['half width']))) / needed:.2f}",
            f"{np.mean(found['band']):.0%}",
        )


def error_cell(ours, ideal):
    return f"{100 * np.mean(ours):.1f} ({100 * max(ours):.1f}) / {100 * np.mean(ideal):.1f}"


def score_table(name, frame, shuffled_rows):
    from benchmarks.peers.boosting import tuned_accuracy

    rng, rows = np.random.default_rng(0), len(frame)
    noise = {
        "added id": [f"P{number:07}" for number in rng.permutation(rows)],
        "added code": [f"c{code}" for code in rng.integers(0, 300, rows)],
        "added number": rng.normal(size=rows),
    }
    noisy = attribute_of(fitted(frame.assign(**noise)), measures=SCORED).impacts
    fits = [fitted(frame, seed) for seed in (0, 1)]
    first, second = (attribute_of(fit, measures=SCORED[:2]).impacts for fit in fits)
    moved = max(relative_error(values(second[m]), values(first[m])) for m in SCORED[:2])
    ours = frontier_of(fits[0], alphas=[1]).to_dict()["points"][0]["accuracy"]
    used = [*fits[0].dataset.describe()["players"], "label", "group"]
    peer = tuned_accuracy(frame[used], tables.coded_columns(name, frame))
    blind = frontier_of(fitted(frame.assign(label=rng.permutation(frame.label))), alphas=ALPHAS)
    floor = frame.label.value_counts(normalize=True).max()
    lift = max(abs(point["accuracy"] - floor) for point in blind.to_dict()["points"])
    samples = (frame.sample(min(rows, shuffled_rows), random_state=k) for k in range(SHUFFLES))
    alarms = sum(
        bool(attribute_of(fitted(own.assign(group=rng.permutation(own.group)))).findings)
        for own in samples
    )
    print_row(
        name, f"{rows:,}", f"{noise_share(noisy, noise):.1%}", f"{100 * lift:.2f}",
        f"{alarms} of {SHUFFLES}", f"{ours:.2%}", f"{peer:.2%}", f"{moved:.1%}",
    )  # fmt: skip


def study_tables(names, folder, most_rows, shuffled_rows):
    print()
    titles = ("Largest noise", "Labels shuffled, points", "Groups shuffled, alarms")
    print_row("Table", "Rows", *titles, "Frontier", "Tuned LightGBM", "Between seeds", header=True)
    for name in names:
        frame = tables.real_table(name, folder)
        frame = frame.sample(min(most_rows, len(frame)), random_state=0, ignore_index=True)
        score_table(name, frame, shuffled_rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="folder of the real tables")
    parser.add_argument("--worlds", nargs="*", default=[*WORLDS, *RANDOM])
    parser.add_argument("--tables", nargs="*", default=tables.NAMES)
    parser.add_argument(
        "--draws", type=int, nargs=2, default=(3, 8), help="at 30,000 and 3,000 rows"
    )
    parser.add_argument("--most-rows", type=int, default=10**6, help="sampled from a real table")
    parser.add_argument("--shuffled-rows", type=int, default=8000, help="in a shuffle of groups")
    asked = parser.parse_args()
    for rows, draws in zip((30_000, 3000), asked.draws, strict=True):
        if draws and asked.worlds:
            study_worlds(asked.worlds, rows, draws)
    if asked.data:
        study_tables(asked.tables, asked.data, asked.most_rows, asked.shuffled_rows)


if __name__ == "__main__":
    main()
