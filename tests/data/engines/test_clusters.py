"""Real Dask workers and Spark executors, in processes of their own, listening on loopback only."""

import sys

import numpy as np
import pytest

from fairbound.data import Options, load

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def on_dask():
    import dask.dataframe as dd
    from dask.distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
    )
    with cluster, Client(cluster):
        yield lambda path: dd.read_parquet(path).repartition(npartitions=3)


@pytest.fixture(scope="module")
def on_spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "localhost")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.executorEnv.SPARK_LOCAL_IP": "127.0.0.1",
            "spark.master.rest.enabled": "false",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
            "spark.ui.enabled": "false",
        }
        builder = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings)
        with builder.getOrCreate() as spark:
            yield lambda path: spark.read.parquet(str(path)).repartition(3)


@pytest.fixture(params=["on_dask", "on_spark"])
def distributed(request, tmp_path):
    def distribute(frame):
        frame.to_parquet(tmp_path / "table.parquet", coerce_timestamps="us")
        return request.getfixturevalue(request.param)(tmp_path / "table.parquet")

    return distribute


def test_counts_are_exact_and_the_sample_agrees(distributed, large, assert_counts_as_local):
    rows = assert_counts_as_local(distributed(large), large, weight="w").rows()
    used = large.dropna(subset="group")
    job = next(column for column in rows.columns if column.name == "job")
    cooks = (job.codes == job.levels.index("cook")).astype(float)
    truth = np.average(used["job"] == "cook", weights=used["w"])
    error = np.average(cooks, weights=rows.weight) - truth
    assert abs(error) < 4 * np.sqrt(rows.variance_of_mean(cooks))
    assert "rare" in rows.groups


def test_equal_rows_are_merged_in_the_engine(distributed, large, assert_counts_as_local):
    frame = large[["job", "group", "label"]]
    assert_counts_as_local(distributed(frame), frame)


def test_bins_of_equal_width_span_the_whole_table(distributed, large, assert_same):
    options = Options("label", "group", features=["net.income"], binning="width")
    frame = large.dropna(subset="group")
    assert_same(load(distributed(frame), options).counts(), load(frame, options).counts())


def test_a_small_table_is_counted_where_it_is(
    distributed, large, collected, assert_counts_as_local
):
    frame = large[:1600][["net.income", "job", "group", "label"]]
    assert_counts_as_local(distributed(frame), frame, estimator="counts")
    _, sample, counts = collected
    assert len(sample) < len(frame) / 3
    assert counts["c0"].to_pandas().nunique() <= 3 + 2  # The bins and the two infinities.


def test_a_small_table_gives_the_local_rows(distributed, loans, assert_same):
    frame, options = loans.loc[[*range(300), *range(50)]], Options("approved", "sex")
    frame = frame.reset_index(drop=True)
    assert_same(load(distributed(frame), options).rows(), load(frame, options).rows())
