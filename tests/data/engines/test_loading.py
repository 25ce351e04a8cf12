import json
import os
import signal
import threading
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

from fairbound.data import Options, TooManyCountsError, load
from fairbound.data.engines import adapters, loading
from fairbound.data.engines.passes import Passes
from fairbound.data.engines.scans import scan_files
from fairbound.data.sources import formats
from fairbound.data.sources.files import find_files
from fairbound.errors import InputError

OPTIONS = Options("label", "group")


@pytest.fixture(params=["duckdb", "polars"])
def lazy(request):
    if request.param == "polars":
        return lambda frame: pl.from_pandas(frame).lazy()
    return duckdb.connect(config={"autoinstall_known_extensions": False}).from_df


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(formats, "MOST_ROWS", 1000)
    monkeypatch.setattr(formats, "MOST_BYTES", 1000)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weight": "w"},
        {"weight": "w", "weight_kind": "frequency", "groups": ["a", "b"]},
        {"missing": [0.5], "bins": 2},
        {"features": ["net.income"], "bins": 300},
    ],
)
def test_counts_equal_the_local_ones(lazy, large, assert_counts_as_local, options):
    assert_counts_as_local(lazy(large), large, **options)


def test_a_continuous_sensitive_column_is_cut_in_the_engine(lazy, large, assert_counts_as_local):
    frame = large.assign(group=large['amount "owed"'])
    dataset = assert_counts_as_local(lazy(frame), frame, cuts={"group": [-5.5, 700]})
    assert dataset.rows().groups == ("≤ -5.5", "(-5.5, 700]", "> 700")


def test_single_floats_and_measures_are_binned_as_in_memory(lazy, large, assert_counts_as_local):
    tenths = (large["row id"] % 11 / 10).astype(np.float32)
    term = (large["row id"] % 60).astype(str) + " months"
    frame = large[["label"]].assign(group=tenths, x=tenths.to_numpy()[::-1], term=term)
    dataset = assert_counts_as_local(lazy(frame), frame, cuts={"group": [0.1], "x": [0.1, 0.3]})
    assert dataset.sizes("rows")[0].sum() == (large["row id"] % 11 < 2).sum()


@pytest.mark.parametrize("as_text", [False, True])
def test_a_fractional_mark_is_missing_in_the_engine(lazy, large, assert_counts_as_local, as_text):
    marked = large["row id"] % 7 == 0
    amount = (large["row id"] % 50 / 10).mask(marked, -99.9).astype(np.float32)
    if as_text:
        amount = amount.map("{:.2f}".format).str.replace(".", ",")
    frame = large[["label"]].assign(group=amount, x=np.roll(amount, 1))
    options = {"missing": ["-99,9"], "decimal": ","} if as_text else {"missing": [-99.9]}
    dataset = assert_counts_as_local(lazy(frame), frame, cuts={"group": [0.1]}, **options)
    assert dataset.describe()["rows"]["left_out"]["no_group"] == marked.sum()
    assert dataset.counts().columns[0].levels[-1] == "(missing)"


def test_dates_of_every_type_are_binned_in_the_engine(lazy, large, assert_counts_as_local):
    opened = large["opened"]
    frame = large[["group", "label"]].assign(
        day=opened.dt.date,
        zoned=opened.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        text=opened.dt.strftime("%Y-%m-%dT%H:%M:%S"),
        written=opened.dt.strftime("%d %b %Y"),
    )
    assert_counts_as_local(lazy(frame), frame)


def test_bins_of_equal_width_span_the_whole_table(lazy, large, assert_same):
    options = Options("label", "group", features=["net.income"], binning="width")
    frame = large.dropna(subset="group")
    assert_same(load(lazy(frame), options).counts(), load(frame, options).counts())


def test_the_sample_keeps_rare_groups_and_true_sizes(lazy, large):
    dataset = load(lazy(large), OPTIONS)
    rows, about = dataset.rows(), dataset.describe()
    assert about["rows"]["sampled"] == rows.people.sum() < 2500
    assert about["columns"]["row id"]["role"] == "left_out"
    assert rows.people[rows.group == rows.groups.index("rare")].sum() == 12
    sizes = np.bincount(rows.group * 2 + rows.label, rows.weight)
    np.testing.assert_allclose(sizes, large.groupby(["group", "label"]).size())


@pytest.mark.parametrize("common", [0.0, 0.5, 1.0])
def test_the_sample_is_fair_to_equal_rows_and_ignores_order(lazy, large, assert_same, common):
    random = np.random.default_rng(2)
    size = 60_000
    x = np.where(random.random(size) < common, random.integers(0, 2, size), random.random(size))
    frame = pd.DataFrame({"x": x, "group": random.integers(0, 2, size), "label": x > 0.5})
    rows = load(lazy(frame), OPTIONS).rows()
    zeros = np.average(rows.columns[0].numbers == 0, weights=rows.weight)
    assert zeros == pytest.approx((x == 0).mean(), abs=0.025)
    assert rows.effective_size > 1500
    assert_same(rows, load(lazy(frame.sample(frac=1, random_state=0)), OPTIONS).rows())


def test_a_table_of_few_distinct_rows_is_counted_exactly(lazy, large, assert_counts_as_local):
    frame = large[["job", "w", "group", "label"]]
    assert_counts_as_local(lazy(frame), frame, weight="w")


def test_the_seed_changes_the_sample(lazy, large):
    one, other = (load(lazy(large), Options("label", "group", seed=seed)) for seed in (0, 1))
    assert one.fingerprint() != other.fingerprint()


def test_a_small_lazy_table_is_used_whole(lazy, loans, assert_same):
    options = Options("approved", "sex")
    assert_same(load(lazy(loans), options).rows(), load(loans, options).rows())


def test_too_many_counts_are_refused_without_a_pass(lazy, large, monkeypatch):
    dataset = load(lazy(large), Options("label", "group", bins=100))
    monkeypatch.delattr(Passes, "count")
    with pytest.raises(TooManyCountsError, match="crossfit"):
        dataset.counts()


def test_counts_that_fit_are_not_refused_for_repeated_rows(lazy, assert_counts_as_local):
    digits = np.indices((2, 2, 10, 10, 10)).reshape(5, -1).T
    frame = pd.DataFrame(digits.repeat(5, axis=0), columns=["label", "group", "x", "y", "z"])
    assert len(assert_counts_as_local(lazy(frame), frame, bins=10).counts()) == len(digits)


def test_a_negative_weight_is_found_outside_the_sample(lazy, large):
    frame = large.assign(w=np.where(large.index == 5, -1.0, 1.0))
    with pytest.raises(InputError, match="'w' is negative in 1 row"):
        load(lazy(frame), Options("label", "group", weight="w"))


def test_nested_columns_are_left_out_and_named(large):
    frame = pl.from_pandas(large).with_columns(tags=pl.concat_list("job")).lazy()
    assert load(frame, OPTIONS).describe()["columns"]["tags"]["reason"] == "lists or records"


@pytest.mark.usefixtures("little_memory")
@pytest.mark.parametrize("name", ["d[1].parquet", "d[1].csv", "d.csv.gz", "d.ssv", "d.jsonl"])
def test_large_files_stay_in_duckdb(large, tmp_path, assert_counts_as_local, name):
    path = tmp_path / "group=x" / name
    path.parent.mkdir()
    frame = large.replace([np.inf, -np.inf], np.nan).round({"net.income": 2})
    if name.endswith("parquet"):
        frame.to_parquet(path)
    elif name.endswith("jsonl"):
        frame.to_json(path, orient="records", lines=True, date_format="iso", date_unit="s")
    elif name.endswith("ssv"):
        frame = frame.drop(columns='amount "owed"')
        path.write_text("Loans\n\n" + frame.to_csv(index=False, sep=";", decimal=","))
    else:
        frame.to_csv(path, index=False)
    dataset = assert_counts_as_local(path, frame)
    assert "sizes" in dataset.fingerprint()["of"]
    json.dumps(dataset.describe(), allow_nan=False)


@pytest.mark.usefixtures("little_memory")
def test_a_partitioned_folder_keeps_its_partition_column(large, tmp_path, assert_counts_as_local):
    frame = large[[*large.columns.drop("job"), "job"]].fillna({"job": "none"})
    frame.to_parquet(tmp_path, partition_cols=["job"])
    assert_counts_as_local(tmp_path, frame)


@pytest.mark.usefixtures("little_memory")
def test_a_late_faulty_row_is_named(large, tmp_path):
    path = tmp_path / "late.csv"
    path.write_text(large.to_csv(index=False) + "1,2,3\n")
    with pytest.raises(InputError, match="20002"):
        load(path, OPTIONS)


@pytest.mark.parametrize("keeps_hashes", [True, False])
@pytest.mark.parametrize(("rows", "copies"), [(20_000, 1), (2000, 1), (400, 50)])
def test_counting_takes_only_a_small_sample_from_a_cluster(
    large, monkeypatch, collected, assert_counts_as_local, keeps_hashes, rows, copies
):
    cluster = replace(adapters._POLARS, remote=True, keeps_hashes=keeps_hashes)
    monkeypatch.setitem(adapters._ENGINES, "polars", cluster)
    monkeypatch.setattr(loading, "MOST_ROWS", 2_000_000)
    monkeypatch.setattr(loading, "PLANNING_ROWS", 2000 // copies)
    frame = pd.concat([large[:rows].drop(columns=["w", "row id"])] * copies, ignore_index=True)
    lazy = pl.from_pandas(frame).lazy()
    assert_counts_as_local(lazy, frame, estimator="counts", features=["net.income", "job"])
    assert sum(map(len, collected)) < min(2500, 0.9 * rows)


@pytest.mark.parametrize("seed", range(3))
def test_a_small_sample_tells_ids_from_codes_as_the_whole_table_does(large, monkeypatch, seed):
    monkeypatch.setitem(adapters._ENGINES, "polars", replace(adapters._POLARS, remote=True))
    frame = large[20:1220][["group", "label"]].assign(
        counter=np.arange(1200),
        name=[f"n{row}" for row in range(1200)],
        town=[f"t{town}" for town in np.random.default_rng(seed).integers(0, 250, 1200)],
    )
    options = replace(OPTIONS, estimator="counts", seed=seed)
    sampled = load(pl.from_pandas(frame).lazy(), options)
    assert sampled.sampled
    assert sampled.plan.left_out == load(frame, options).plan.left_out
    assert set(sampled.plan.left_out) == {"counter", "name"}


def test_a_small_table_that_leaves_a_cluster_says_so(loans, monkeypatch):
    monkeypatch.setitem(adapters._ENGINES, "polars", replace(adapters._POLARS, remote=True))
    dataset = load(pl.from_pandas(loans).lazy(), Options("approved", "sex"))
    assert "holds all 300 rows" in dataset.warnings[-1]


def test_counting_needs_no_pass_to_merge_a_few_copies(large, monkeypatch, collected):
    monkeypatch.setattr(loading, "PLANNING_ROWS", 200)
    frame = pd.concat([large[["net.income", "group", "label"]][20:2020].dropna()] * 20)
    monkeypatch.delattr(Passes, "distinct")
    load(pl.from_pandas(frame).lazy(), replace(OPTIONS, estimator="counts")).counts()
    assert len(collected) == 3


def test_ctrl_c_stops_a_query_on_files(large, tmp_path):
    """The query would take days, so this ends only if the signal stops it."""
    large.to_parquet(tmp_path / "t.parquet")
    lazy = scan_files(find_files(tmp_path), OPTIONS)
    endless = lazy.connection.sql("SELECT max(hash(range)) FROM range(10000000000000)")
    keyboard = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    keyboard.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            lazy.collect(adapters.as_frame(endless))
    finally:
        keyboard.cancel()
        signal.signal(signal.SIGINT, usual)


@pytest.mark.usefixtures("little_memory")
@pytest.mark.parametrize(
    ("encoding", "in_duckdb"), [("utf-8-sig", True), ("cp1252", False), ("utf-16", False)]
)
def test_duckdb_gets_only_the_text_that_it_can_read(large, tmp_path, encoding, in_duckdb):
    frame = large[["group", "label", "net.income"]].replace("rare", "räre")
    frame.to_csv(path := tmp_path / "t.csv", index=False, encoding=encoding)
    dataset = load(path, OPTIONS)
    assert (dataset.sampled, dataset.census.groups) == (in_duckdb, ("a", "b", "räre"))


@pytest.mark.usefixtures("little_memory")
def test_a_header_that_comes_again_is_no_row(large, tmp_path, assert_counts_as_local):
    frame, path = large[["job", "group", "label"]], tmp_path / "joined.csv"
    path.write_text(frame[:9000].to_csv(index=False) + frame[9000:].to_csv(index=False))
    assert_counts_as_local(path, frame)
