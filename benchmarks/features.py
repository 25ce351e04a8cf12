"""Every public feature, and the process that `benchmarks.product` starts to time one of them.

A feature with a command is run once, as that command, with a clock around its function too.
"""

import json
import resource
import sys
import time
from typing import NamedTuple

_ROLES = "{table} --label label --sensitive group"
_TABLE = f"{_ROLES} --exclude model"


class Feature(NamedTuple):
    """`function` is a name in `fairbound`. `sized_by` are the sizes of a table that it sees."""

    function: str | None
    command: str | None
    sized_by: tuple[str, ...] = ("rows", "columns", "groups", "labels")

    def takes(self, shape):
        """Whether it has a run of this shape. A feature without sizes runs once, on None."""
        if shape is None or not self.sized_by:
            return shape is None and not self.sized_by
        usual = shape._field_defaults.items()
        return all(size in self.sized_by or getattr(shape, size) == own for size, own in usual)


def _plain(name):
    return Feature(name, f"{name} {_TABLE}")


FEATURES = {
    "audit": Feature("audit", f"audit {_TABLE} --out {{page}} --out {{saved}}"),
    "render": Feature("load", "render {saved} --out {page}"),
    **{name: _plain(name) for name in ("attribute", "interactions", "guideline", "frontier")},
    "blackwell": Feature("frontier", f"frontier {_TABLE} --method blackwell"),
    **{name: _plain(name) for name in ("whatif", "search")},
    "compare": Feature("compare", f"compare {_ROLES} --predictions model"),
    "check": Feature("check", f"check {_TABLE} --max-proxy 1 --max-column-proxy 1 --max-cost 1"),
    **{name: Feature(name, None) for name in ("measure", "FairClassifier")},
    **{
        name: Feature(name, None, ("rows", "groups", "labels"))
        for name in ("pid", "conditional_pid")
    },
    "ablation": _plain("ablation"),
    "missingness": Feature("missingness", f"missingness {_TABLE} --rates 0=0.3"),
    # Of the usual methods, fairlearn's reduction would take nearly all the time.
    "interventions": Feature(
        "interventions", f"interventions {_TABLE} --methods fair_projection,fair_classifier"
    ),
    "simulate": Feature(
        "simulate", "simulate --rows {rows} --features {columns} --out {made}", ("rows", "columns")
    ),
    "synthetic-study": Feature(
        "synthetic_study", "synthetic-study --graphs 12 --draws 2 --folder {work}", ()
    ),
    "real-study": Feature(
        "real_study", "real-study {work} --datasets adult --repeats 1 --folder {work}", ()
    ),
    "slides": Feature(None, "slides --figures 1 --methods none", ()),
    "demo": Feature("audit", "demo", ()),
}


def peak_megabytes():
    """The most memory that this process, or any one of its workers, has held so far."""
    peaks = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return max(usage.ru_maxrss for usage in peaks) / (2**20 if sys.platform == "darwin" else 2**10)


def _call_without_command(name, function, facts):
    import numpy as np
    import pandas as pd

    if name.endswith("pid"):
        # A cell for each row, as if no two rows were alike.
        rows, groups, labels = facts["rows"], facts["groups"], facts["labels"]
        shape = (groups, rows, labels) if name == "pid" else (groups, rows // 4, labels, 4)
        return function(np.random.default_rng(0).exponential(size=shape))
    frame = pd.read_parquet(facts["table"]).drop(columns="model")
    if name == "measure":
        return function(frame, label="label", sensitive="group", subset=["x0", "x1"])
    return function(frame.drop(columns=["group", "label"]), frame["label"], frame["group"])


def _fit_and_predict(features, label, group):
    import fairbound as fb

    return fb.FairClassifier().fit(features, label, sensitive_features=group).predict(features)


def time_feature(name, facts):
    """Run one feature. Returns its exit code, and the seconds and megabytes of its function."""
    import fairbound as fb
    from fairbound.cli import MISTAKE, process

    feature, costs = FEATURES[name], {}
    function = getattr(fb, feature.function) if feature.function else None
    function = _fit_and_predict if name == "FairClassifier" else function

    def timed(*arguments, **options):
        start = time.perf_counter()
        result = function(*arguments, **options)
        costs["function"] = time.perf_counter() - start, peak_megabytes()
        return result

    if feature.command is not None:
        if function is not None:
            setattr(fb, feature.function, timed)
        return process([word.format(**facts) for word in feature.command.split()]), costs
    try:
        _call_without_command(name, timed, facts)
    except fb.InputError as error:
        print(error, file=sys.stderr)
        return MISTAKE, costs
    return 0, costs


if __name__ == "__main__":
    code, costs = time_feature(sys.argv[1], json.loads(sys.argv[2]))
    print("\n" + json.dumps({**costs, "peak": peak_megabytes()}))
    sys.exit(code)
