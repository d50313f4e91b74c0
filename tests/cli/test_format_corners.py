"""Rare but valid files, and output that others must read back whole."""

import struct
from datetime import datetime

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

NAN = float("nan")


def select(path):
    return "-c", f"SELECT * FROM '{path}'"


def arrow_stream(**columns):
    table, sink = pa.table(columns), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def test_arrow_streams_end_to_end_are_all_read(tenon):
    tenon.write("t.arrows", arrow_stream(a=[1]) + arrow_stream(a=[2]))
    assert tenon.quiet_rows(*select("t.arrows")) == ["1", "2"]
    tenon.write("t.arrows", arrow_stream(a=[1]) + arrow_stream(b=["x"]))
    tenon.fails("input", "run", *select("t.arrows"))


def test_row_groups_count_for_more_than_the_footer_s_total(tenon):
    pq.write_table(pa.table({"a": range(6)}), tenon / "t.parquet")
    whole = (tenon / "t.parquet").read_bytes()
    total = b"\x16\x0c\x19\x1c"
    assert whole.count(total) == 1
    tenon.write("t.parquet", whole.replace(total, b"\x16\x00\x19\x1c"))
    assert tenon.quiet_rows(*select("t.parquet")) == list("012345")


def test_zstd_with_a_long_window_is_read(tenon):
    text = b"x\n1\n"
    header = b"\x28\xb5\x2f\xfd\x00" + bytes([18 << 3])
    tenon.write("t.csv.zst", header + (len(text) << 3 | 1).to_bytes(3, "little") + text)
    assert tenon.quiet_rows(*select("t.csv.zst")) == ["1"]


def test_an_int96_time_keeps_its_value_or_is_refused(tenon):
    plain = {"compression": "none", "use_dictionary": False, "store_schema": False}
    table = pa.table({"t": [datetime(9999, 12, 31)]})
    pq.write_table(table, tenon / "t.parquet", use_deprecated_int96_timestamps=True, **plain)
    assert tenon.quiet_rows(*select("t.parquet")) == ["9999-12-31 00:00:00"]

    whole, julian_day = (tenon / "t.parquet").read_bytes(), struct.pack("<I", 5_373_484)
    assert whole.count(julian_day) == 1
    tenon.write("t.parquet", whole.replace(julian_day, struct.pack("<I", 2**31 - 1)))
    assert "INT96" in tenon.fails("input", "run", *select("t.parquet"))


PAIR = pa.list_(pa.float32(), 2)


@pytest.mark.parametrize("position", [0, 300_000])
@pytest.mark.parametrize(
    "value", [pa.array([[1, 2]], PAIR), pa.array([{"e": [1, 2]}], pa.struct({"e": PAIR}))]
)
def test_a_miss_on_a_list_of_fixed_size_is_read_back(tenon, value, position):
    pq.write_table(pa.table({"id": [1], "v": value}), tenon / "u.parquet")
    tenon.write("o.csv", "id\n" + "1\n" * position + "2\n1\n")
    sql = "SELECT v FROM 'o.csv' LEFT JOIN 'u.parquet' USING (id)"
    tenon.ok("run", "-c", sql, "-o", "j.parquet")
    tenon.ok("run", *select("j.parquet"), "-o", "again.parquet")
    for name in ["j.parquet", "again.parquet"]:
        rows = duckdb.sql(f"FROM '{tenon / name}' OFFSET {position}").fetchall()
        assert rows == [(None,), (value[0].as_py(),)]


@pytest.mark.parametrize("position", [0, 1, 300_000])
@pytest.mark.parametrize("kind", [pa.float32(), pa.float64()])
def test_no_statistic_hides_a_nan_from_duckdb(tenon, kind, position):
    tenon.write("t.arrows", arrow_stream(d=pa.array([1.5] * position + [NAN, 2.5], kind)))
    tenon.ok("run", *select("t.arrows"), "-o", "o.parquet")
    assert duckdb.sql(f"SELECT count(*) FROM '{tenon / 'o.parquet'}' WHERE d > 9").fetchone() == (
        1,
    )


@pytest.mark.parametrize("text", ["a;b", "a|b", "a\tb"])
def test_one_column_with_another_delimiter_in_it_is_read_back(tenon, text):
    tenon.ok("run", "-c", f"SELECT * FROM (VALUES ('{text}'), ('{text}')) t(v)", "-o", "o.csv")
    assert duckdb.sql(f"FROM '{tenon / 'o.csv'}'").fetchall() == [(text,), (text,)]
    assert tenon.quiet_rows(*select("o.csv")) == [f'"{text}"'] * 2


def test_a_row_of_nulls_that_was_written_comes_back_or_is_reported(tenon):
    tenon.ok("run", "-c", "SELECT * FROM (VALUES (1, 2), (NULL, NULL)) t(a, b)", "-o", "o.csv")
    assert duckdb.sql(f"FROM '{tenon / 'o.csv'}'").fetchall() == [(1, 2), (None, None)]
    assert tenon.warns("keep_empty_rows = true", *select("o.csv")) == ["1,2"]
