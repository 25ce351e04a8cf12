"""Worlds drawn at random, so that accuracy is also measured where nobody chose the problem."""

import numpy as np
from scipy.special import softmax

from benchmarks.worlds import Code, Number, Signal, World, named_world

_KINDS = ("normal", "normal", "heavy", "skewed", "spread", "waiting", "code", "code")


def random_world(groups: int, seed: int) -> World:
    """A world with 2 or 3 labels, and 2 to 6 telling columns of any kind."""
    rng = np.random.default_rng([11, groups, seed])
    labels = rng.choice([2, 2, 2, 3])
    common, own = rng.normal(0, 0.25, labels), rng.normal(size=(groups, labels))
    rates = softmax(common + own * rng.choice([0.15, 0.35, 0.5]), axis=1)
    columns = [_column(rng, place) for place in range(rng.choice([2, 3, 4, 5, 6, 6]))]
    shares = rng.dirichlet(np.full(groups, 6.0))
    return named_world(f"random{groups}-{seed}", tuple(shares), tuple(map(tuple, rates)), columns)


def _column(rng, place):
    """The first column always tells the label, and the second the group."""
    group = rng.uniform(0.1, 0.7) * rng.choice([-1, 1]) * (rng.random() < 0.65)
    label = rng.uniform(0.1, 0.8) * (rng.random() < 0.75)
    if place == 0:
        label = rng.uniform(0.4, 0.9)
    if place == 1 and not group:
        group = 0.4
    kind, hidden = rng.choice(_KINDS), 0.3 * (rng.random() < 0.3)
    scale = {"code": 0.8, "spread": 0.6, "waiting": 0.6}.get(kind, 1.0)
    signal = Signal(scale * group, scale * label, hidden)
    if kind == "code":
        return Code(int(rng.choice([2, 3, 5, 8, 20])), signal)
    gaps = Signal(*rng.normal(0, [0.5, 0.3])) if rng.random() < 0.12 else None
    return Number(kind, signal, gaps)
