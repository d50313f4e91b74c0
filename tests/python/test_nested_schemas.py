"""A nested value under another schema than the first is kept or refused, and never changed."""

from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pyarrow as pa
import pytest
import tenon

COARSE = datetime(2026, 1, 1, 0, 0, 1)
FINE = COARSE.replace(microsecond=234567)

# How to put an item's field, and an item, into a nested type.
SHAPES = {
    "struct": (lambda f: pa.struct([f]), lambda v: {"x": v}),
    "list": (pa.list_, lambda v: [v]),
    "large list": (pa.large_list, lambda v: [v]),
    "list view": (pa.list_view, lambda v: [v]),
    "fixed list": (lambda f: pa.list_(f, 2), lambda v: [v, v]),
    "map": (lambda f: pa.map_(pa.string(), f), lambda v: [("k", v)]),
    "deep": (
        lambda f: pa.list_(pa.struct([pa.field("m", pa.map_(pa.int8(), pa.list_(f)), False)])),
        lambda v: [{"m": [(1, [v])]}],
    ),
}


def item(kind, nullable=True):
    return pa.field("x", kind, nullable)


def dictionary(index):
    return item(pa.dictionary(index, pa.string()))


KEPT = [
    (item(pa.int64(), False), item(pa.int64()), 5),
    (item(pa.timestamp("s")), item(pa.timestamp("ns")), COARSE),
    (item(pa.timestamp("ns")), item(pa.timestamp("us")), FINE),
    (
        item(pa.timestamp("us", "UTC")),
        item(pa.timestamp("ms", "+02:00")),
        COARSE.replace(tzinfo=timezone.utc),
    ),
    (item(pa.date64()), item(pa.date32()), date(1960, 2, 3)),
    (item(pa.decimal32(5, 2)), item(pa.decimal128(5, 2)), Decimal("-999.99")),
    (dictionary(pa.int8()), dictionary(pa.int32()), "a"),
]
REFUSED = [
    (item(pa.int64(), False), item(pa.int64()), None, "not nullable"),
    (item(pa.string(), False), item(pa.null()), None, "not nullable"),
    (item(pa.list_(pa.int8()), False), item(pa.list_(pa.int8())), None, "not nullable"),
    (item(pa.timestamp("ms")), item(pa.timestamp("us")), FINE, "held in milliseconds"),
    (item(pa.timestamp("s")), item(pa.timestamp("ns")), FINE, "held in seconds"),
    (item(pa.timestamp("us")), item(pa.timestamp("us", "UTC")), FINE, "is declared"),
    (item(pa.time32("s")), item(pa.time64("us")), FINE.time(), "is declared"),
    (item(pa.duration("s")), item(pa.duration("ms")), timedelta(milliseconds=5), "is declared"),
    (item(pa.decimal128(5, 1)), item(pa.decimal128(5, 2)), Decimal("1.25"), "is declared"),
    (item(pa.int8()), item(pa.int64()), 300, "is declared"),
]


def table(kind, value):
    return pa.table({"k": [1, 2], "v": pa.array([value, None], kind)})


def by_run(schema, rows):
    return tenon.compile("SELECT v FROM t", streams={"t": schema}).run(rows)


def by_push(schema, rows):
    keys = rows.select(["k"])
    query = tenon.compile(
        "SELECT v FROM f JOIN t USING (k)", streams={"f": keys.schema, "t": schema}
    )
    query.push("t", rows)
    query.signal("t", "end")
    return query.run(keys)


def by_replacing(schema, rows):
    keys = rows.select(["k"])
    query = tenon.compile("SELECT v FROM f JOIN t USING (k)", {"t": schema}, {"f": keys.schema})
    query.replace_table("t", rows)
    return query.run(keys)


def schema_of(kind):
    return pa.schema({"k": pa.int64(), "v": kind})


@pytest.mark.parametrize("send", [by_run, by_push, by_replacing])
@pytest.mark.parametrize("shape", SHAPES)
def test_an_item_that_fits_is_kept(send, shape):
    nest, wrap = SHAPES[shape]
    for first, later, value in KEPT:
        result = send(schema_of(nest(first)), table(nest(later), wrap(value)))
        result.validate(full=True)
        assert result["v"].to_pylist() == [wrap(value), None]


@pytest.mark.parametrize("send", [by_run, by_push, by_replacing])
@pytest.mark.parametrize("shape", SHAPES)
def test_an_item_that_does_not_fit_is_refused(send, shape):
    nest, wrap = SHAPES[shape]
    for first, later, value, words in REFUSED:
        rows = table(nest(later), wrap(value))
        with pytest.raises(tenon.Error, match=f'column "v".*{words}') as raised:
            send(schema_of(nest(first)), rows)
        assert raised.value.kind == "input"


def test_a_field_that_is_read_keeps_what_its_struct_cannot_hold():
    first = pa.struct([item(pa.timestamp("s"), False)])
    later = pa.array([{"x": FINE}, {"x": None}], pa.struct([item(pa.timestamp("us"))]))
    query = tenon.compile("SELECT v.x FROM t", streams={"t": pa.schema({"v": first})})
    assert query.run(pa.table({"v": later}))["x"].to_pylist() == [FINE, None]


def test_fields_whose_names_differ_only_in_case_stay_apart():
    first = pa.struct({"a": pa.int8(), "A": pa.int8()})
    later = table(pa.struct({"A": pa.int8(), "a": pa.int8()}), {"a": 1, "A": 2})
    assert by_run(schema_of(first), later)["v"][0].as_py() == {"a": 1, "A": 2}


def test_the_members_of_a_union_do_not_change_names():
    def union(names):
        members = [pa.array([1]), pa.array([2])]
        return pa.table({"v": pa.UnionArray.from_sparse(pa.array([0], pa.int8()), members, names)})

    with pytest.raises(tenon.Error, match="is declared UNION"):
        by_run(union(["a", "b"]).schema, union(["b", "a"]))
