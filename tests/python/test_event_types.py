"""JSON, lists, times of day, nanoseconds and addresses, to and from a host."""

import ipaddress
import random
from datetime import UTC, date, datetime, time, timedelta
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pytest
import tenon

ASOF = "SELECT t.ts, q.bid FROM t ASOF JOIN q ON t.ts >= q.ts"


def nanos(*counts):
    return pa.array(counts, pa.timestamp("ns"))


def test_tables_with_nanoseconds_keep_them():
    quotes = pa.table({"ts": nanos(1100, 1900), "bid": [1, 2]})
    result = tenon.compile(ASOF, {"t": pa.table({"ts": nanos(1500)}), "q": quotes}).run()
    assert result == pa.table({"ts": nanos(1500), "bid": [1]})


def test_a_table_of_whole_microseconds_stays_a_timestamp():
    query = tenon.compile("FROM t", {"t": pa.table({"ts": nanos(1000, None)})})
    assert query.schema.types == [pa.timestamp("us")]


def test_a_stream_is_told_to_declare_its_nanoseconds():
    rows = pa.table({"ts": nanos(1500)})
    with pytest.raises(tenon.Error, match="declare the column as TIMESTAMP_NS"):
        tenon.compile("FROM t", streams={"t": rows.schema}).run(rows)
    assert tenon.compile("CREATE STREAM t (ts TIMESTAMP_NS); FROM t").run(rows) == rows


@pytest.mark.parametrize(
    ("given", "count"),
    [
        ("1970-01-01 00:00:00.000001500", 1500),
        ("1970-01-01T01:00:00.0000015+01:00", 1500),
        (pd.Timestamp(1500), 1500),
        (datetime(1970, 1, 1, microsecond=2), 2000),
    ],
)
def test_nanoseconds_in_dicts(given, count):
    query = tenon.compile("CREATE STREAM t (ts TIMESTAMP_NS); SELECT ts, epoch_ns(ts) AS n FROM t")
    assert query.run_rows([{"ts": given}]) == [{"ts": pd.Timestamp(count), "n": count}]


def test_json_addresses_and_times_in_dicts():
    query = tenon.compile("""
        CREATE STREAM e (j JSON, ip INET, t TIME);
        SELECT j, j->>'a' AS a, ip, ip <<= '10.0.0.0/8' AS inside, t FROM e""")
    rows = [
        {"j": {"a": "é"}, "ip": ipaddress.ip_address("10.1.1.7"), "t": time(9, 30)},
        {"j": '{"a": 1}', "ip": "::0:1", "t": "09:30:00.5"},
    ]
    assert query.run_rows(rows) == [
        {"j": '{"a":"é"}', "a": "é", "ip": "10.1.1.7", "inside": True, "t": time(9, 30)},
        {"j": '{"a": 1}', "a": "1", "ip": "::1", "inside": False, "t": time(9, 30, 0, 500000)},
    ]


@pytest.mark.parametrize(
    ("kind", "value", "words"),
    [("INET", "10.0.0.256", "INET"), ("TIME", 5, "number"), ("JSON", "{a", "JSON")],
)
def test_a_bad_value_is_named(kind, value, words):
    query = tenon.compile(f"CREATE STREAM e (v {kind}); FROM e")
    with pytest.raises(tenon.Error, match=words):
        query.run_rows([{"v": value}])


@pytest.mark.parametrize("kind", [pa.list_, pa.large_list])
@pytest.mark.parametrize("item", [pa.string(), pa.large_string(), pa.int16()])
@pytest.mark.parametrize("nulls", [0, 0.1])
def test_lists_of_each_layout_are_unnested(kind, item, nulls):
    rng = random.Random(1)
    make = int if item == pa.int16() else str

    def items():
        return [None if rng.random() < nulls else make(n) for n in range(rng.randrange(5))]

    lists = [None if rng.random() < 0.1 else items() for _ in range(3000)]
    rows = pa.table({"id": range(3000), "l": pa.array(lists, kind(item))}).slice(7)
    query = tenon.compile("SELECT id, unnest(l) AS v FROM e", streams={"e": rows.schema})
    wanted = [{"id": n, "v": v} for n in range(7, 3000) for v in lists[n] or []]
    assert query.run(rows).to_pylist() == wanted


def test_now_follows_the_clock_of_a_query():
    before = datetime.now(UTC)
    query = tenon.compile("CREATE STREAM e (id INT); SELECT now() AS at FROM e", clock="manual")
    [first] = query.run_rows([{"id": 1}])
    query.set_clock(timedelta(hours=5))
    [second] = query.run_rows([{"id": 1}])
    assert before <= first["at"] <= datetime.now(UTC)
    assert second["at"] - first["at"] == timedelta(hours=5)


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        (datetime(2026, 1, 1, 20), "2026-01-01 20:00:00+01"),
        ("2026-07-01 20:00:00", "2026-07-01 20:00:00+02"),
        (date(2026, 7, 1), "2026-07-01 00:00:00+02"),
        (datetime(2026, 3, 29, 2, 30), "2026-03-29 03:30:00+02"),
        (datetime(2026, 10, 25, 2, 30), "2026-10-25 02:30:00+01"),
        (datetime(2026, 1, 1, 20, tzinfo=UTC), "2026-01-01 21:00:00+01"),
        ("2026-01-01T20:00:00-02:00", "2026-01-01 23:00:00+01"),
    ],
)
def test_a_time_without_an_offset_is_in_the_zone_of_the_script(given, wanted):
    def text_of(kind, value, row):
        sql = f"SET TimeZone = 'europe/berlin'; CREATE STREAM e (t {kind}); SELECT {value} FROM e"
        return tenon.compile(sql).run_rows([{"t": row}])

    assert text_of("TIMESTAMPTZ", "t::VARCHAR v", given) == [{"v": wanted}]
    assert text_of("STRUCT(a TIMESTAMPTZ[])", "t.a[1]::VARCHAR v", {"a": [given]}) == [
        {"v": wanted}
    ]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("JSON[]", ["1", None, '{"a":2}']),
        ("STRUCT(j JSON, u UUID[])", {"j": "[]", "u": [UUID(int=7)]}),
        ("MAP(VARCHAR, JSON)", [("a", "true")]),
    ],
)
def test_json_and_uuids_within_nested_values_of_dicts(kind, value):
    rows = [{"v": value}, {"v": None}]
    assert tenon.compile(f"CREATE STREAM e (v {kind}); FROM e").run_rows(rows) == rows


def test_a_string_that_is_declared_json_is_checked_where_it_is_read():
    query = tenon.compile("CREATE STREAM e (j JSON); SELECT j->>'a' FROM e")
    with pytest.raises(tenon.Error, match="malformed JSON"):
        query.run(pa.table({"j": ["{bad"]}))
