"""Time `load`, `counts` and `describe` together, beside a pandas group-by of the same table."""

import numpy as np
import pandas as pd

from benchmarks.timing import race
from fairbound.data import Options, load

_SHAPES = [(20_000, 8, "int"), (20_000, 8, "str"), (100_000, 5, "int"), (100_000, 5, "str")]


def table(rows: int, columns: int, kind: str) -> pd.DataFrame:
    """Features of six levels, then a group and a label."""
    levels = [6] * (columns - 2) + [2, 2]
    names = [*(f"x{place}" for place in range(columns - 2)), "group", "label"]
    codes = np.random.default_rng(0).integers(0, levels, (rows, columns))
    frame = pd.DataFrame(codes, columns=names)
    return frame if kind == "int" else "level " + frame.astype(str)


def read(frame: pd.DataFrame) -> None:
    """What every counted analysis does first."""
    dataset = load(frame, Options("label", "group"))
    dataset.counts()
    dataset.describe()


def main() -> None:
    for rows, columns, kind in _SHAPES:
        frame = table(rows, columns, kind)
        race(f"read {rows:,} × {columns}, {kind}", lambda f=frame: read(f), frame.value_counts, 1)


if __name__ == "__main__":
    main()
