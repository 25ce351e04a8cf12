import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def loans():
    """300 applications, with a column of each common type."""
    random, size = np.random.default_rng(0), 300
    income = random.lognormal(10, 1, size).round(2)
    income[::17] = np.nan
    return pd.DataFrame(
        {
            "opened": pd.Timestamp("2021-01-01")
            + pd.to_timedelta(random.integers(0, 900, size), "D"),
            "income": income,
            "balance": random.integers(-5000, 90_000, size),
            "children": random.integers(0, 4, size),
            "city": random.choice(["Zürich", "São Paulo", "Paris, TX", None], size),
            "owner": random.random(size) < 0.5,
            "sex": random.choice(["Female", "Male"], size),
            "approved": random.choice(["yes", "no"], size),
        }
    )


@pytest.fixture(scope="session")
def assert_same():
    """Check that two `Rows` are equal in every field, but for sums within `tolerance`."""

    def check(left, right, tolerance=0.0):
        for field in ("players", "groups", "labels", "favorable"):
            assert getattr(left, field) == getattr(right, field)
        for one, other in zip(left.columns, right.columns, strict=True):
            np.testing.assert_equal(vars(one), vars(other))
        for field in ("group", "label", "unit", "predictions"):
            np.testing.assert_equal(getattr(left, field), getattr(right, field))
        for field in ("weight", "people", "squared_weight"):
            np.testing.assert_allclose(getattr(left, field), getattr(right, field), rtol=tolerance)

    return check
