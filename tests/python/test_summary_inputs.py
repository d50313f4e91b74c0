"""A summary reads each Arrow layout, with NULLs and from a slice, wherever the column is used."""

import struct
from collections import Counter
from decimal import Decimal

import pyarrow as pa
import pytest
import tenon

TEXTS = ["b", None, "a text of more than twelve bytes", "", "a text of more than twelve bites"]
AMOUNTS = [Decimal("1.25"), None, Decimal("-7.50"), Decimal("0.00"), Decimal("9999999.99")]
# The distinct values of each layout, and how they are made an array.
LAYOUTS = {
    "string_view": (TEXTS, lambda values: pa.array(values, pa.string_view())),
    "dictionary": (TEXTS, lambda values: pa.array(values).dictionary_encode()),
    "dictionary that holds NULL": (
        TEXTS,
        lambda values: pa.array(values).dictionary_encode(null_encoding="encode"),
    ),
    "narrow decimal128": (AMOUNTS, lambda values: pa.array(values, pa.decimal128(9, 2))),
    "wide decimal128": (AMOUNTS, lambda values: pa.array(values, pa.decimal128(30, 2))),
}
# The slice starts within a byte of the validity bitmap, and is longer than a frame.
START, COUNT = 3, 2500


class Input:
    def __init__(self, layout):
        self.distinct, self.make = LAYOUTS[layout]
        values = [self.distinct[n * n % 11 % 5] for n in range(START + COUNT + 2)]
        whole = pa.table({"n": range(len(values)), "x": self.make(values)})
        self.table = whole[START : START + COUNT]
        self.values = values[START : START + COUNT]

    def query(self, sql, role, **tables):
        """Gives a call that runs it, with the rows as the table or the stream `t`."""
        if role == "table":
            return tenon.compile(sql, {"t": self.table, **tables}).run
        query = tenon.compile(sql, tables, {"t": self.table.schema})
        return lambda: query.run(self.table)

    def rows(self, sql, role, **tables):
        return [tuple(row.values()) for row in self.query(sql, role, **tables)().to_pylist()]


@pytest.fixture(params=LAYOUTS)
def given(request):
    return Input(request.param)


@pytest.fixture(params=["table", "stream"])
def role(request):
    return request.param


def test_in_a_filter(given, role):
    wanted = given.distinct[4]
    sql = f"SELECT count(*), count(x) FROM t WHERE x = '{wanted}' OR x IS NULL"
    counts = Counter(given.values)
    assert counts[wanted] and counts[None]
    assert given.rows(sql, role) == [(counts[wanted] + counts[None], counts[wanted])]


def test_as_a_join_key(given, role):
    places = pa.table({"x": given.make(given.distinct), "place": range(5)})[1:]
    sql = "SELECT place, count(*) FROM t JOIN places USING (x) GROUP BY place"
    counts = Counter(given.distinct.index(x) for x in given.values if x in given.distinct[2:])
    assert given.rows(sql, role, places=places) == list(counts.items())


def test_as_a_group_key(given, role):
    sql = "SELECT x, count(*) FROM t GROUP BY x"
    assert given.rows(sql, role) == list(Counter(given.values).items())


def test_as_an_argument(given, role):
    known = [x for x in given.values if x is not None]
    expected = (min(known), max(known), len(set(known)))
    assert given.rows("SELECT min(x), max(x), count(DISTINCT x) FROM t", role) == [expected]


def test_in_the_report_of_a_trap(given, role):
    sql = "SELECT n % 2, sum(x::VARCHAR::DOUBLE::TINYINT) FROM t WHERE x = '{0}' GROUP BY 1"
    bad = given.distinct[4]
    with pytest.raises(tenon.Error, match=rf"row {given.values.index(bad) + 1}\b") as raised:
        given.query(sql.format(bad), role)()
    assert raised.value.kind == "trap" and str(bad) in str(raised.value)


@pytest.mark.parametrize("select", ["sum(x) FROM t", "sum(x) FROM t GROUP BY n"])
@pytest.mark.parametrize("unscaled", [10**9, -(10**9), 2**64 + 1])
def test_a_summed_decimal_must_fit_its_precision(role, select, unscaled):
    wide = pa.array([Decimal(1), None, Decimal(unscaled)], pa.decimal128(38, 0))
    table = pa.table({"n": [1, 2, 3], "x": wide.view(pa.decimal128(9, 2))})
    with pytest.raises(tenon.Error, match='"x"') as raised:
        if role == "table":
            tenon.compile(f"SELECT {select}", {"t": table}).run()
        else:
            tenon.compile(f"SELECT {select}", streams={"t": table.schema}).run(table)
    assert raised.value.kind == "input"


@pytest.mark.parametrize("offset", [80, 81])
def test_a_view_that_a_filter_follows_must_lie_in_its_array(offset):
    view = pa.py_buffer(struct.pack("<i4sii", 20, b"aaaa", 0, offset))
    views = pa.Array.from_buffers(pa.string_view(), 1, [None, view, pa.py_buffer(b"a" * 100)])
    sql = "SELECT count(*) AS n FROM t WHERE s LIKE '%aa'"
    query = tenon.compile(sql, {"t": pa.table({"s": views})})
    if offset == 80:
        assert query.run()["n"].to_pylist() == [1]
    else:
        with pytest.raises(tenon.Error, match=r"error\[input\].*points outside"):
            query.run()


def test_a_sum_can_be_given_back_as_a_hugeint():
    sums = tenon.compile("SELECT sum(x) AS h FROM t", {"t": pa.table({"x": [2**62] * 4})}).run()
    again = tenon.compile("CREATE TABLE t (h HUGEINT); SELECT h // 2 AS h FROM t", {"t": sums})
    assert again.run()["h"].to_pylist() == [2**63]
