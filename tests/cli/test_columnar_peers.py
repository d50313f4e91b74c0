"""Parquet and Arrow files that DuckDB, Polars and pyarrow write, and read back."""

import os
import subprocess
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

TENON = os.environ.get("TENON", Path(__file__).parents[2] / "build/bin/tenon")

EVERY_TYPE = """
SELECT 255::UTINYINT AS tiny, 1.25::DECIMAL(4, 2) AS cents, -1.5::DECIMAL(30, 3) AS wide,
       UUID '00112233-4455-6677-8899-aabbccddeeff' AS id, '\\x00a'::BLOB AS bytes,
       INTERVAL '1 month 2 days 3 seconds' AS span, 'infinity'::TIMESTAMP AS never,
       TIME '10:00:00' AS clock, {'x': [1, NULL], 'y': {'z': 'a,b'}} AS payload,
       MAP {'k': 1.5} AS weights
"""


def copy(source, output, *options, stdin=None):
    command = [TENON, "run", "-c", "SELECT * FROM t", "--stream", f"t={source}", "-o", output]
    return subprocess.run([*command, *options], input=stdin, stdout=subprocess.PIPE, check=True)


def as_text(relation):
    return relation.select("COLUMNS(*)::VARCHAR").fetchall()


def test_duckdb_reads_back_its_own_types(tmp_path):
    written = duckdb.sql(EVERY_TYPE)
    written.write_parquet(str(tmp_path / "in.parquet"))
    copy(tmp_path / "in.parquet", tmp_path / "out.parquet")
    read = duckdb.read_parquet(str(tmp_path / "out.parquet"))
    assert read.types == written.types
    assert as_text(read) == as_text(written)


def test_csv_holds_duckdbs_casts(tmp_path):
    written = duckdb.sql(f"SELECT *, [INTERVAL 1 HOUR] AS waits FROM ({EVERY_TYPE})")
    written.write_parquet(str(tmp_path / "in.parquet"))
    copy(tmp_path / "in.parquet", tmp_path / "out.csv")
    read = duckdb.read_csv(str(tmp_path / "out.csv"), header=True, all_varchar=True)
    assert read.fetchall() == as_text(written)


@pytest.mark.parametrize("writer", ["write_parquet", "write_ipc", "write_ipc_stream"])
def test_polars_views_and_categories(tmp_path, writer):
    frame = pl.DataFrame(
        {
            "text": ["a", "longer than twelve bytes", None],
            "kind": pl.Series(["x", None, "x"], dtype=pl.Categorical),
            "tags": [["a"], None, []],
            "user": [{"name": "n"}, None, {"name": None}],
        }
    )
    source = tmp_path / ("in.parquet" if writer == "write_parquet" else "in.arrow")
    getattr(frame, writer)(source, compression="zstd")
    copy(source, tmp_path / "out.arrow")
    assert pl.read_ipc(tmp_path / "out.arrow").to_dicts() == frame.to_dicts()


@pytest.mark.parametrize(
    "options",
    [
        {"row_group_size": 7000},
        {"dictionary_pagesize_limit": 100, "data_page_size": 1000},
        {"use_dictionary": False, "compression": "gzip", "data_page_version": "2.0"},
        {"use_deprecated_int96_timestamps": True, "store_schema": False},
    ],
)
def test_parquet_encodings(tmp_path, options):
    numbers = range(40_000)
    table = pa.table(
        {
            "repeats": [None if n % 11 == 0 else "é" * (n % 40) for n in numbers],
            "unique": [f"{n * 2654435761:x}" for n in numbers],
            "at": pa.array([n * 10**12 for n in numbers], pa.timestamp("us")),
        }
    )
    pq.write_table(table, tmp_path / "in.parquet", **options)
    copy(tmp_path / "in.parquet", tmp_path / "out.parquet", "--threads", "3")
    assert pq.read_table(tmp_path / "out.parquet").equals(table)


@pytest.mark.parametrize("rows", [1023, 1024])
@pytest.mark.parametrize("size", [65_536, 65_537])
def test_parquet_files_at_the_edges_of_small(tmp_path, rows, size):
    table = pa.table({"n": range(rows), "kind": [("a", None, "é")[n % 3] for n in range(rows)]})
    path = tmp_path / "in.parquet"

    def write(padding):
        with pq.ParquetWriter(path, table.schema) as writer:
            writer.write_table(table)
            writer.add_key_value_metadata({"padding": "x" * padding})
        return path.stat().st_size

    assert write(20_000 + size - write(20_000)) == size
    copy(path, tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").equals(table)


def test_arrow_streams_through_pipes():
    table = pa.table({"n": [1, None, 3]})
    piped = pa.BufferOutputStream()
    with pa.ipc.new_stream(piped, table.schema) as writer:
        writer.write_table(table, max_chunksize=1)
    result = copy("-", "-", "--format", "arrow", stdin=piped.getvalue().to_pybytes())
    assert pa.ipc.open_stream(result.stdout).read_all().equals(table)
