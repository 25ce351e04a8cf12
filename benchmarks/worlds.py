"""Synthetic worlds whose truth is known. `python -m benchmarks.worlds` summarises them.

A person has a class: a group, a label and a hidden sign. Columns are independent given the class,
so the posterior of (group, label) given any of them has a closed form. The hidden sign makes
columns repeat each other, or speak only together. True values are integrals of that posterior,
taken on Sobol points to about 1%, and kept in a temporary folder.
"""

import hashlib
import json
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special, stats

from fairbound.files import write_atomically
from fairbound.solvers.frontier import FrontierSolver, bayes_decisions, confusion, violation
from fairbound.solvers.pid import shared_information

ALPHAS = (0.0, 0.02, 0.05, 0.1, 1.0)
MEASURES = ("dp", "eo", "dp_signed", "accuracy")
_POINTS = 2**17
_SOLVER_POINTS = 2**14

# Each turns the classes' scores into their distributions.
FAMILIES = {
    "normal": lambda score: stats.norm(score),
    "heavy": lambda score: stats.t(2, score),
    "skewed": lambda score: stats.lognorm(1.5, scale=1000 * np.exp(1.5 * score)),
    "spread": lambda score: stats.norm(0, np.exp(score)),
    "waiting": lambda score: stats.expon(0, np.exp(score)),
    "count": lambda score: stats.poisson(2 * np.exp(score)),
}


@dataclass(frozen=True)
class Signal:
    """How far the group, the label and the hidden sign move a column's score.

    With `flipped`, the hidden sign also reverses the score, so the column alone says little.
    """

    group: float = 0.0
    label: float = 0.0
    hidden: float = 0.0
    flipped: bool = False

    def scores(self, shape, rng):
        """The score of each class, flat over [group, label, hidden]."""
        group, label = (np.linspace(-1, 1, size) for size in shape[:2])
        group, label = (rng.permutation(e / e.std()) if len(e) > 2 else e for e in (group, label))
        sign = np.array([-1.0, 1.0])
        score = (self.group * group[:, None] + self.label * label)[:, :, None]
        return (score * (sign if self.flipped else 1) + self.hidden * sign).ravel()


@dataclass(frozen=True)
class Number:
    """A column from one of `FAMILIES`. With `gaps`, a second score is its log odds of missing."""

    family: str
    signal: Signal = Signal()
    gaps: Signal | None = None

    def law(self, shape, rng):
        """`draw(uniforms, classes)`, and `log_likelihood(values)` as [row, class]."""
        score, family = self.signal.scores(shape, rng), FAMILIES[self.family]
        missing = special.expit(self.gaps.scores(shape, rng) - 1) if self.gaps else 0 * score

        def draw(uniforms, classes):
            rest = (uniforms - missing[classes]) / (1 - missing[classes])
            return family(score[classes]).ppf(rest)  # It is NaN where `rest` is negative.

        def log_likelihood(values):
            law, values = family(score), np.asarray(values, float)[:, None]
            density = law.logpmf(values) if self.family == "count" else law.logpdf(values)
            absent = np.log(np.maximum(missing, 1e-300))
            return np.where(np.isnan(values), absent, density + np.log1p(-missing))

        return draw, log_likelihood


@dataclass(frozen=True)
class Code:
    """A column of unordered levels, as text or as integers. Later levels are rarer."""

    levels: int
    signal: Signal = Signal()
    integers: bool = False

    def law(self, shape, rng):
        """As for `Number`."""
        lean = rng.permutation(np.linspace(-1, 1, self.levels))
        logits = np.outer(self.signal.scores(shape, rng), lean / lean.std())
        if self.levels > 2:
            logits -= 0.5 * np.log1p(np.arange(self.levels))
        log_chances = special.log_softmax(logits, axis=1)
        ends = np.exp(log_chances).cumsum(axis=1)[:, :-1]
        names = rng.permutation(self.levels) + 100
        names = pd.Index(names if self.integers else [f"k{name}" for name in names])

        def draw(uniforms, classes):
            level = np.empty(len(classes), int)
            for position, own in enumerate(ends):
                level[classes == position] = own.searchsorted(uniforms[classes == position])
            return names[level]

        return draw, lambda values: log_chances.T[names.get_indexer(values)]


@dataclass(frozen=True, eq=False)
class World:
    """`rates[group]` holds the chances of the labels. Columns without a signal are `noise`."""

    name: str
    shares: tuple[float, ...]
    rates: tuple[tuple[float, ...], ...]
    columns: Mapping[str, Number | Code]

    @property
    def noise(self):
        """The columns that say nothing, whatever else is known."""
        return [
            name
            for name, column in self.columns.items()
            if column.signal == Signal() and not getattr(column, "gaps", None)
        ]

    @property
    def informative(self):
        """The other columns."""
        return [name for name in self.columns if name not in self.noise]

    def sample(self, rows: int, seed: int = 0) -> pd.DataFrame:
        """Independent people: the columns, then `group` (g0, g1, …) and `label` (0, 1, …)."""
        return self._frame(np.random.default_rng(seed).random((rows, 1 + len(self.columns))))

    def posterior(self, frame: pd.DataFrame, subset: Collection[str]):
        """P(group, label | these columns), as [row, group, label]."""
        return self._posterior([self._likelihood(frame, name) for name in subset], len(frame))

    def impacts(self):
        """`{measure: {column: bits}}`: the Shapley impacts of `MEASURES`."""
        values = self._truth["subsets"]
        return {m: self.shapley(lambda subset, m=m: values[_key(subset)][m]) for m in MEASURES}

    def shapley(self, worth):
        """`{column: value}` by the definition, where `worth` takes a sorted tuple of names."""
        players, impacts = sorted(self.informative), dict.fromkeys(self.columns, 0.0)
        for subset in _subsets(players):
            for name in (name for name in players if name not in subset):
                share = 1 / (len(players) * comb(len(players) - 1, len(subset)))
                impacts[name] += share * (worth(tuple(sorted([*subset, name]))) - worth(subset))
        return impacts

    def frontier(self):
        """`{alpha: accuracy}` at `ALPHAS`, under equalized odds and blind to the group."""
        return dict(zip(ALPHAS, self._truth["frontier"], strict=True))

    def bayes_rule(self, drop: Collection[str] = ()):
        """The best rule without these columns, and what the rest say about the group."""
        kept = self._truth["subsets"][_key(set(self.informative) - set(drop))]
        return {**kept["rule"], "group_information": kept["dp"]}

    @cached_property
    def _prior(self):
        """[group, label, hidden]"""
        return np.einsum("a,ay,h->ayh", self.shares, self.rates, [0.5, 0.5])

    @cached_property
    def _laws(self):
        rng = np.random.default_rng(list(self.name.encode()))
        return {name: column.law(self._prior.shape, rng) for name, column in self.columns.items()}

    def _frame(self, uniforms):
        classes = self._prior.ravel().cumsum()[:-1].searchsorted(uniforms[:, 0])
        group, label, _ = np.unravel_index(classes, self._prior.shape)
        laws = enumerate(self._laws.items(), start=1)
        frame = pd.DataFrame(
            {name: draw(uniforms[:, at], classes) for at, (name, (draw, _)) in laws}
        )
        return frame.assign(group=np.char.add("g", group.astype(str)), label=label)

    def _likelihood(self, frame, name):
        """[row, class], scaled within each row."""
        return special.softmax(self._laws[name][1](frame[name]), axis=1)

    def _posterior(self, likelihoods, rows):
        joint = np.tile(self._prior.ravel(), (rows, 1))
        for likelihood in likelihoods:
            joint *= likelihood
        pairs = joint[:, ::2] + joint[:, 1::2]
        pairs /= np.einsum("xp->x", pairs)[:, None]
        return pairs.reshape(rows, *self._prior.shape[:2])

    @cached_property
    def _truth(self):
        version = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:16]
        path = Path(tempfile.gettempdir()) / f"fairbound-world-{self.name}-{version}.json"
        if not path.exists():
            write_atomically(path, json.dumps(self._integrate()))
        return json.loads(path.read_text())

    def _integrate(self):
        frame = self._frame(stats.qmc.Sobol(1 + len(self.columns), rng=0).random(_POINTS))
        likelihoods = {name: self._likelihood(frame, name) for name in self.informative}
        values = {}
        for subset in _subsets(self.informative):
            posterior = self._posterior([likelihoods[name] for name in subset], _POINTS)
            values[_key(subset)] = _values(posterior)
        whole = self._posterior(likelihoods.values(), _POINTS)[: 4 * _SOLVER_POINTS]
        frontier = [point.accuracy for point in FrontierSolver(whole).curve(ALPHAS)]
        return {"subsets": values, "frontier": frontier}


def _subsets(names):
    return (subset for size in range(len(names) + 1) for subset in combinations(names, size))


def _key(names):
    return ",".join(sorted(names))


def _values(posterior):
    """What a subset is worth, from its posteriors [point, group, label]."""
    groups, labels = np.einsum("xay->xa", posterior), np.einsum("xay->xy", posterior)
    about_pair, about_group, about_label = (
        _entropy(part.mean(axis=0)) - _entropy(part) / len(part)
        for part in (posterior, groups, labels)
    )
    masses = confusion(posterior, bayes_decisions(posterior)) / len(posterior)
    return {
        "dp": about_group,
        "eo": about_pair - about_label,
        "accuracy": about_pair - about_group,
        "dp_signed": shared_information(posterior[:_SOLVER_POINTS] / _SOLVER_POINTS, 0)[0],
        "rule": {
            "accuracy": float(np.einsum("ayy->", masses)),
            "dp_gap": float(violation(masses, "demographic_parity", 1)),
            "eo_gap": float(violation(masses, "equalized_odds", 1)),
            "group_accuracy": float(np.maximum.reduce(groups.T.copy()).mean()),
        },
    }


def _entropy(chances):
    return float(-np.vdot(chances, np.log2(chances + 1e-300)))


def named_world(name, shares, rates, columns, noise=None):
    noise = noise or [Number("normal"), Code(300), Code(4)]
    named = {f"x{place}": column for place, column in enumerate([*columns, *noise], start=1)}
    return World(name, shares, rates, named)


def _binary(*chances):
    return tuple((1 - chance, chance) for chance in chances)


# fmt: off
WORLDS = {world.name: world for world in [
    named_world("skewed", (0.6, 0.4), _binary(0.3, 0.55), [
        Number("skewed", Signal(0.55, 0.1)), Number("skewed", Signal(0.1, 0.5, 0.4)),
        Number("heavy", Signal(0.5, 0.3, 0.4)), Number("heavy", Signal(0, 0.6)),
        Number("waiting", Signal(-0.35, 0.1)), Number("waiting", Signal(0.2, 0.25)),
    ], [Number("heavy"), Code(300), Number("skewed")]),
    named_world("variance", (0.5, 0.5), _binary(0.35, 0.6), [
        Number("spread", Signal(0.5)), Number("spread", Signal(0.25, 0.3)),
        Number("spread", Signal(0, 0.4, 0.2)), Number("spread", Signal(-0.3, 0.1, 0.2)),
        Number("normal", Signal(0.1, 0.45)), Number("normal", Signal(0.3)),
    ]),
    named_world("interactions", (0.55, 0.45), _binary(0.35, 0.55), [
        Code(2, Signal(hidden=2)), Code(2, Signal(0.7, flipped=True)),
        Number("normal", Signal(0, 0.6, flipped=True)), Number("normal", Signal(0.4, flipped=True)),
        Number("normal", Signal(0.3, 0.4)), Code(5, Signal(0.15, 0.3)),
    ]),
    named_world("gaps", (0.65, 0.35), _binary(0.5, 0.3), [
        Number("normal", gaps=Signal(1.2)), Number("normal", Signal(0, 0.6), Signal(0.8)),
        Number("skewed", Signal(0.3, -0.2), Signal(0, 0.9)),
        Number("normal", Signal(0.35, -0.3, 0.4), Signal(hidden=1)),
        Number("heavy", Signal(0.3, 0.1), Signal(-0.5, 0.4)), Code(4, Signal(0.15, -0.3)),
    ]),
    named_world("codes", (0.5, 0.3, 0.2), _binary(0.3, 0.5, 0.6), [
        Code(40, Signal(0.6, 0.1), integers=True), Code(12, Signal(0.1, 0.5), integers=True),
        Code(100, Signal(0.35, 0.3), integers=True), Number("count", Signal(0.25, 0.2, 0.2)),
        Code(5, Signal(0.3, 0, 0.4), integers=True), Number("count", Signal(0, 0.3)),
    ], [Number("count"), Code(300, integers=True), Code(4)]),
    named_world("groups", (0.22, 0.18, 0.15, 0.12, 0.1, 0.09, 0.08, 0.06),
           _binary(0.3, 0.45, 0.55, 0.35, 0.6, 0.4, 0.5, 0.65), [
        Number("normal", Signal(0.55, 0.1)), Number("normal", Signal(0.3, 0.5, 0.3)),
        Code(8, Signal(0.45, 0.1)), Number("skewed", Signal(0, 0.5)),
        Number("spread", Signal(0.2, 0.1)), Code(3, Signal(0.15, 0.3, 0.3)),
    ]),
    named_world("labels", (0.4, 0.35, 0.25), ((0.5, 0.3, 0.2), (0.3, 0.4, 0.3), (0.2, 0.3, 0.5)), [
        Number("normal", Signal(0.6, 0.1)), Number("normal", Signal(0.25, 0.7, 0.3)),
        Code(6, Signal(0.45, 0.2)), Number("heavy", Signal(0, 0.8)),
        Number("waiting", Signal(0.3, 0.1)), Code(4, Signal(0, 0.5, 0.3)),
    ]),
    named_world("shift", (0.35, 0.65), _binary(0.45, 0.5), [
        Number("normal", Signal(0.2, 1.2)), Number("normal", Signal(0, 0.35)),
    ]),
    named_world("shifts", tuple(np.arange(1, 9) / 36), _binary(*[0.5] * 8), [
        Number("normal", Signal(0.23, 1.2)), Number("normal", Signal(0, 0.35)),
    ]),
    named_world("dense", (0.6, 0.4), _binary(0.3, 0.55), [
        Code(3, Signal(0.8, 0.1)), Code(3, Signal(0.15, 0.6)),
        Code(2, Signal(0.45, 0.3, 0.4)), Code(3, Signal(0, 0.45, 0.4)),
    ], [Code(2)]),
]}
# fmt: on


def main() -> None:
    print("| World | Total dp | Total eo | Accuracy | At alpha 0 | DP gap | EO gap |")
    print("|---|---|---|---|---|---|---|")
    for name, world in WORLDS.items():
        impacts, rule = world.impacts(), world.bayes_rule()
        totals = [sum(impacts[measure].values()) for measure in ("dp", "eo")]
        figures = [*totals, rule["accuracy"], world.frontier()[0], rule["dp_gap"], rule["eo_gap"]]
        print(f"| {name} | {' | '.join(f'{figure:.3f}' for figure in figures)} |", flush=True)


if __name__ == "__main__":
    main()
