"""Checks tenon.spark against Spark's own join, on two executors. test_spark.py runs it."""

import pickle
import sys
from collections import Counter
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tenon
from pyspark.sql import SparkSession
from tenon.spark import enrich

SQL = """
    SELECT o.*, u.user_id, u.name, u.since, u.credit
    FROM orders o LEFT JOIN users u ON o.user_id = u.user_id AND o.amount > 3
"""
USERS = pa.table(
    {
        "user_id": [n % 80 for n in range(100)] + [None],
        "name": [f"user {n}" for n in range(101)],
        "since": [datetime(2026, 1, 1, 12, n % 60) for n in range(101)],
        "credit": [Decimal(n) / 4 for n in range(101)],
    }
)


def rows(frame):
    return Counter(map(tuple, frame.collect()))


def check_batch(spark, orders, expected):
    for users in (USERS, spark.table("users")):
        enriched = enrich(orders, SQL, tables={"users": users})
        assert enriched.dtypes == expected.dtypes
        assert rows(enriched) == rows(expected)


def processes_that_map(path):
    def has_it(maps):
        with suppress(OSError):
            return f"{path}\n" in maps.read_text()

    return sum(bool(has_it(maps)) for maps in Path("/proc").glob("[0-9]*/maps"))


def check_workers_share_a_cache(orders, expected, folder):
    pq.write_table(USERS, folder / "users.parquet")
    for name, users in {"broadcast": USERS, "path": folder / "users.parquet"}.items():
        enriched = enrich(orders, SQL, tables={"users": users}, cache=folder / name)
        assert rows(enriched) == rows(expected)
        table = max((folder / name).glob("*.tenon-table"), key=lambda path: path.stat().st_size)
        assert processes_that_map(table) >= 2


def check_a_worker_compiles_once():
    """Plays a worker, which gets a new copy of the job with each task."""
    orders = pa.record_batch({"id": [1]})
    tables = SimpleNamespace(value=tenon.spark._Tables({}))
    sent = tenon.spark._Job("key", "FROM orders", orders.schema, tables, {}, 1, None, ["c0"])
    job = pickle.dumps(sent)
    with mock.patch("tenon.compile", wraps=tenon.compile) as compiling:
        for _ in range(3):
            assert [len(batch) for batch in pickle.loads(job).join([orders])] == [1]
    assert compiling.call_count == 1


def check_streaming(spark, orders, expected, folder):
    orders.write.parquet(str(folder / "orders"))
    source = spark.readStream.schema(orders.schema).option("maxFilesPerTrigger", 2)
    enriched = enrich(source.parquet(str(folder / "orders")), SQL, tables={"users": USERS})
    writer = enriched.toDF(*"abcdefgh").writeStream.format("memory").queryName("streamed")
    writer = writer.option("checkpointLocation", str(folder / "checkpoint"))
    writer.trigger(availableNow=True).start().awaitTermination()
    assert rows(spark.table("streamed")) == rows(expected)


def check_refusals(orders):
    with pytest.raises(tenon.Error, match="LIMIT"):
        enrich(orders, SQL + " LIMIT 1", tables={"users": USERS})
    for summary in ("SELECT count(*) FROM orders", "FROM orders ORDER BY id"):
        with pytest.raises(tenon.Error, match="let Spark do that"):
            enrich(orders, summary)
    with pytest.raises(tenon.Error, match="build side"):
        enrich(orders, "CREATE STREAM s (id BIGINT); FROM orders LATEST JOIN s USING (id)")
    with pytest.raises(tenon.Error, match="did you mean"):
        enrich(orders, "SELECT amont FROM orders")


def main(folder):
    spark = (
        SparkSession.builder.master("local-cluster[2,1,1024]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.session.timeZone", "Europe/Oslo")
        .config("spark.sql.timestampType", "TIMESTAMP_NTZ")
        .config("spark.sql.warehouse.dir", str(folder / "warehouse"))
        .getOrCreate()
    )
    orders = spark.range(0, 30_000, numPartitions=4).selectExpr(
        "id",
        "nullif(id % 101, 7) AS user_id",
        "id / 8 AS amount",
        "timestamp_seconds(id) AS placed",
    )
    orders.createTempView("orders")
    spark.createDataFrame(USERS).createTempView("users")
    expected = spark.sql(SQL)
    assert expected.count() > orders.count()

    check_batch(spark, orders, expected)
    check_streaming(spark, orders, expected, folder)
    check_workers_share_a_cache(orders, expected, folder)
    check_refusals(orders)
    check_a_worker_compiles_once()
    spark.stop()
    print("agreed with Spark")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
