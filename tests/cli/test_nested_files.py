"""The nested values of a later file of a glob are kept or refused, and never changed."""

from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

FINE = datetime(2026, 1, 1, 0, 0, 1, 234567)
WRITERS = {"parquet": pq.ParquetWriter, "arrow": pa.ipc.new_file}
READERS = {"parquet": pq.read_table, "arrow": lambda path: pa.ipc.open_file(path).read_all()}
SELECT = ["run", "-c", "SELECT * FROM t"]


def write_files(tenon, extension, first, later, value):
    """Two files, whose list of structs has the field `first`, and then `later`."""
    for name, field, rows in [("a", first, [None, [None]]), ("b", later, [[{"x": value}]])]:
        table = pa.table({"v": pa.array(rows, pa.list_(pa.struct([field])))})
        with WRITERS[extension](tenon / f"in_{name}.{extension}", table.schema) as writer:
            writer.write_table(table)
    return ["--stream", f"t=in_*.{extension}"]


def item(kind, nullable=True):
    return pa.field("x", kind, nullable)


@pytest.mark.parametrize("source, target", [("parquet", "arrow"), ("arrow", "parquet")])
@pytest.mark.parametrize(
    "first, later, value",
    [
        (item(pa.int64(), False), item(pa.int8()), 5),
        (item(pa.timestamp("ms")), item(pa.timestamp("ns")), FINE.replace(microsecond=234000)),
        (item(pa.date64()), item(pa.date32()), date(1960, 2, 3)),
        (item(pa.decimal128(5, 1)), item(pa.decimal128(9, 3)), Decimal("1.5")),
        (item(pa.float32()), item(pa.float64()), 0.5),
        (item(pa.float64()), item(pa.int64()), 2**53),
        (item(pa.float64()), item(pa.null()), None),
    ],
)
def test_an_item_that_fits_is_kept(tenon, source, target, first, later, value):
    tenon.ok(*SELECT, *write_files(tenon, source, first, later, value), "-o", f"out.{target}")
    assert READERS[target](tenon / f"out.{target}")["v"].to_pylist() == [
        None,
        [None],
        [{"x": value}],
    ]


@pytest.mark.parametrize("source, target", [("parquet", "arrow"), ("arrow", "parquet")])
@pytest.mark.parametrize(
    "first, later, value, words",
    [
        (item(pa.int64(), False), item(pa.int64()), None, "not nullable"),
        (item(pa.timestamp("ms")), item(pa.timestamp("us")), FINE, "held in milliseconds"),
        (item(pa.timestamp("us")), item(pa.timestamp("us", "UTC")), FINE, "cannot be read as"),
        (item(pa.time32("ms")), item(pa.time64("us")), FINE.time(), "cannot be read as"),
        (item(pa.date32()), item(pa.timestamp("us")), FINE, "does not fit"),
        (item(pa.decimal128(5, 1)), item(pa.decimal128(5, 2)), Decimal("1.25"), "does not fit"),
        (item(pa.int8()), item(pa.int64()), 300, "does not fit"),
        (item(pa.float32()), item(pa.float64()), 0.1, "does not fit"),
        (item(pa.float64()), item(pa.int64()), 2**53 + 1, "does not fit"),
        (item(pa.int64()), item(pa.string()), "1.5", "does not fit"),
        (item(pa.string()), item(pa.binary()), b"\xff", "does not fit"),
    ],
)
def test_an_item_that_does_not_fit_is_refused(tenon, source, target, first, later, value, words):
    inputs = write_files(tenon, source, first, later, value)
    error = tenon.fails("input", *SELECT, *inputs, "-o", f"out.{target}")
    assert 'column "v"' in error and words in error


def test_text_output_and_a_declared_column_hold_what_the_first_file_cannot(tenon):
    inputs = write_files(tenon, "parquet", item(pa.int64(), False), item(pa.int64()), None)
    tenon.ok(*SELECT, *inputs, "-o", "out.ndjson")
    assert tenon.json_lines("out.ndjson")[-1] == {"v": [{"x": None}]}

    declared = "CREATE STREAM t (v STRUCT(x BIGINT)[]); SELECT * FROM t"
    tenon.ok("run", "-c", declared, *inputs, "-o", "out.parquet")
    assert pq.read_table(tenon / "out.parquet")["v"][-1].as_py() == [{"x": None}]
