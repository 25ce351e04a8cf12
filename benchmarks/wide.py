"""Default `dp` and `eo` on one wide table: `python -m benchmarks.wide kdd --data FOLDER`."""

import argparse
import resource
import time
from pathlib import Path

import fairbound as fb
from benchmarks.product import table
from benchmarks.tables import NAMES, real_table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=[*NAMES, "synthetic"])
    parser.add_argument("--data", type=Path, help="folder of the real tables")
    asked = parser.parse_args()
    options = {"label": "label", "sensitive": "group", "measures": ["dp", "eo"]}
    fb.attribute(table(500, 4, 2, 2), **options)
    if asked.table == "synthetic":
        frame = table(100_000, 200, 2, 2).drop(columns="model")
    else:
        frame = real_table(asked.table, asked.data)
    start = time.perf_counter()
    error = fb.attribute(frame, **options).shapley["error"]
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    size = f"{len(frame):,} × {frame.shape[1] - 2}"
    print(f"{size}: {seconds:.1f} s, peak {peak / 1024:.0f} MB, error from subsets {error:.1%}")


if __name__ == "__main__":
    main()
