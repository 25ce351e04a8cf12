"""Time the command on a Parquet file too large for memory, beside DuckDB's bare GROUP BY.

Each side runs in a process of its own, so that peak memory is its own and start-up counts.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

_CONNECT = """
import sys, duckdb
connection = duckdb.connect(config={"autoinstall_known_extensions": False})
connection.execute("SET enable_progress_bar = false")
connection.execute(sys.argv[1], sys.argv[2:]).fetchall()
"""
_WRITE = """
COPY (
    SELECT (18 + hash(i, 1) % 60)::INT AS age,
           {income} AS income,
           'job ' || (hash(hash(i), 3) % (12 + 3 * sex)) AS job,
           ['F', 'M'][sex + 1] AS sex,
           (hash(hash(i), 5) % 100 < age / 2 + 10 * sex)::INT AS hired
    FROM (SELECT range AS i, (hash(range) % 3 > 0)::INT AS sex FROM range({rows}))
) TO $1 (FORMAT parquet)
"""
_INCOME = "exp(9 + sex / 4 + (hash(hash(i), 2) % 1000003) / 500000)"


class Run(NamedTuple):
    """Times are in seconds, and peak memory in MiB."""

    wall: float
    cpu: float
    peak: float
    output: str


def show(name: str, run: Run, bare: Run) -> None:
    """Print one Markdown table row."""
    costs = f"{run.wall:.1f} s | {run.cpu:.1f} s | {run.peak:,.0f} MiB"
    print(f"| {name} | {costs} | {run.wall / bare.wall:.1f}× |", flush=True)


def measure(command: list[str]) -> Run:
    """Run a command to its end."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"A step failed: {command[-8:]}")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak, output)


def duckdb_command(query: str, path: Path) -> list[str]:
    """Runs one query whose only parameter is a path."""
    return [sys.executable, "-c", _CONNECT, query, str(path)]


def bare_query(columns: dict) -> str:
    """GROUP BY with CASE on the edges that fairbound chose."""
    keys = []
    for name, column in columns.items():
        edges = enumerate(column.get("edges", ()))
        cases = " ".join(f"WHEN {name} <= {edge!r}::DOUBLE THEN {at}" for at, edge in edges)
        keys.append(f"CASE {cases} ELSE -1 END" if cases else name)
    return f"SELECT {', '.join(keys)}, count(*) FROM read_parquet($1) GROUP BY ALL"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--repeats", action="store_true", help="round incomes, so rows repeat")
    parser.add_argument("--audit", action="store_true", help="also run the default audit")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.parquet"
        income = f"round({_INCOME}, {-3 if asked.repeats else 2})"
        measure(duckdb_command(_WRITE.format(rows=asked.rows, income=income), path))

        def fairbound(*words: str) -> list[str]:
            command = str(Path(sys.executable).with_name("fairbound"))
            return [command, *words, str(path), "--label", "hired", "--sensitive", "sex", "--json"]

        # The two take turns, and each keeps its best, so that a busy moment slows neither alone.
        ours, theirs = [], []
        for _ in range(3):
            ours.append(measure(fairbound("attribute", "--estimator", "counts")))
            query = bare_query(json.loads(ours[0].output)["columns"])
            theirs.append(measure(duckdb_command(query, path)))
        counted, bare = min(ours), min(theirs)
        print(f"| {asked.rows:,} rows × 5 | Wall | CPU | Peak | Wall, to the bare query |")
        print("|---|---|---|---|---|")
        show("bare GROUP BY", bare, bare)
        show("attribute, counts", counted, bare)
        if asked.audit:
            show("default audit", measure(fairbound("audit")), bare)


if __name__ == "__main__":
    main()
