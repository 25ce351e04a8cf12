"""Rows taken apart into people, for studies that train on each or hide values from each."""

from dataclasses import replace

import numpy as np

from fairbound.arrays import Floats, Indices
from fairbound.data.rows import Rows
from fairbound.estimators.folds import evenly_spaced, take

MOST_PEOPLE = 200_000


def one_row_each(rows: Rows, rng: np.random.Generator) -> tuple[Rows, list[str]]:
    """A row for each person, or for a sample of `MOST_PEOPLE`, with a warning that says so."""
    copies = np.maximum(rows.people.round(), 1)
    total = int(copies.sum())
    entry = evenly_drawn(copies, min(total, MOST_PEOPLE), rng)
    weight = (rows.weight / copies)[entry]
    people = replace(
        take(rows, entry), weight=weight, people=np.ones(len(entry)), squared_weight=weight**2
    )
    sampled = f"Models and gaps use a sample of {MOST_PEOPLE:,} of the {total:,} people."
    return people, [sampled] * (total > MOST_PEOPLE)


def evenly_drawn(weight: Floats, size: int, rng: np.random.Generator) -> Indices:
    """A systematic sample of `size` positions by weight, from a random start."""
    return evenly_spaced(weight, size, rng.uniform(0.001, 0.999))
