from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fairbound.data import Options, load
from fairbound.data.engines import adapters, loading


@pytest.fixture(autouse=True)
def little_room(monkeypatch):
    """Lets a small table stand in for a huge one: samples have about 2,000 rows."""
    monkeypatch.setattr(loading, "MOST_ROWS", 8000)


@pytest.fixture
def collected(monkeypatch):
    """Every table that an engine hands to Python."""
    collect, tables = adapters.LazyTable.collect, []

    def recorded(lazy, frame):
        tables.append(collect(lazy, frame))
        return tables[-1]

    monkeypatch.setattr(adapters.LazyTable, "collect", recorded)
    return tables


@pytest.fixture(scope="session")
def large():
    """Awkward names, gaps, infinities, numbers as text, and a group of 12 people."""
    random, size = np.random.default_rng(1), 20_000
    group = random.choice(["a", "b", None], size, p=[0.7, 0.29, 0.01])
    group[:12] = "rare"
    income = random.lognormal(10, 1, size)
    income[::50], income[7], income[8] = np.nan, np.inf, -np.inf
    amount = np.array([f"{value:.2f}" for value in random.normal(0, 900, size)], dtype=object)
    amount[::40], amount[1::400] = "n/a", "1,234.50"
    return pd.DataFrame(
        {
            "row id": np.arange(size),
            "net.income": income,
            'amount "owed"': amount,
            "opened": pd.Timestamp("2021-01-01")
            + pd.to_timedelta(random.integers(0, 10**7, size), "s"),
            "job": random.choice(["clerk", "cook", None], size),
            "w": random.integers(0, 4, size) / 2,
            "group": group,
            "label": (random.random(size) < 0.3).astype(int),
        }
    )


@pytest.fixture(scope="session")
def assert_counts_as_local(assert_same):
    """Load `data`, and check its counts against those of `frame` in memory, on the same edges."""

    def check(data, frame, **options):
        options = Options("label", "group", **{"bins": 3, **options})
        dataset = load(data, options)
        about = dataset.describe()
        edges = {name: c["edges"] for name, c in about["columns"].items() if "edges" in c}
        local = load(frame, replace(options, cuts={**edges, **(options.cuts or {})}))
        assert dataset.sampled
        assert_same(dataset.counts(), local.counts(), 1e-12)
        assert {**about["rows"], "sampled": None} == local.describe()["rows"]
        return dataset

    return check
