"""`run_rows` does without Arrow where it can, and must then give what Arrow would."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pyarrow as pa
import pytest
import tenon
from tenon._rows import from_dicts, to_dicts

BERLIN = timezone(timedelta(hours=1))
VALUES = [
    *(
        None,
        True,
        False,
        0,
        1,
        -1,
        127,
        128,
        -129,
        255,
        256,
        2**24 + 1,
        2**31,
        2**53 + 1,
        2**63 - 1,
    ),
    *(2**63, -(2**63), 2**64, 1.0, 1.5, -0.0, 0.1, 1e300, float("inf"), Decimal("1.50")),
    *("", "größe", "a\0b", "x" * 100, "\ud800", "2026-01-02", b"", b"\xff\0"),
    *(date(1, 1, 1), date(2026, 1, 2), datetime(2026, 1, 2), datetime(1969, 1, 2, 3, 4, 5, 6)),
    *(datetime(2026, 1, 2, tzinfo=BERLIN), [1]),
]
TYPES = """BOOLEAN TINYINT UTINYINT INTEGER UINTEGER BIGINT UBIGINT FLOAT DOUBLE VARCHAR BLOB DATE
           TIMESTAMP TIMESTAMPTZ DECIMAL(4,2)"""
LOOKUP = "CREATE STREAM f (k INTEGER); SELECT k, v, v AS v, 10 // k AS q FROM f JOIN d USING (k) "


def outcome(work, *arguments):
    try:
        return repr(work(*arguments))
    except tenon.Error as error:
        return str(error)


def by_arrow(query, rows):
    return to_dicts(query.run(from_dicts(rows, query.input_schema(), None)))


@pytest.mark.parametrize("name", TYPES.split())
def test_each_value_is_read_as_arrow_reads_it(name):
    query = tenon.compile(f"CREATE STREAM f (x {name}); SELECT x, x::VARCHAR AS text FROM f")
    for value in VALUES:
        rows = [{"x": None}, {"x": value}]
        assert outcome(query.run_rows, rows) == outcome(by_arrow, query, rows), value


@pytest.mark.parametrize("count", [0, 1, 1024, 1025])
@pytest.mark.parametrize("tail", ["", "LIMIT 2", "WHERE (k * 100)::TINYINT > 0"])
def test_joins_limits_and_traps_are_the_same(count, tail):
    d = pa.table({"k": pa.array([1, 2, 2], pa.int32()), "v": ["one", "a long second value", None]})
    native, arrow = (tenon.compile(LOOKUP + tail, {"d": d}) for _ in range(2))
    rows = [{"k": 1 + number % 3} for number in range(count)]
    for _ in range(2):
        assert outcome(native.run_rows, rows) == outcome(by_arrow, arrow, rows)
    assert native.metrics() == arrow.metrics()


def test_plain_rows_never_meet_arrow(monkeypatch):
    query = tenon.compile("CREATE STREAM f (k BIGINT, s VARCHAR); SELECT s, k + 1 AS n FROM f")
    monkeypatch.setattr("tenon._query.from_dicts", None)
    assert query.run_rows([{"k": 1, "s": "a"}]) == [{"s": "a", "n": 2}]


def test_keys_that_are_absent_or_in_another_case():
    query = tenon.compile("CREATE STREAM f (k BIGINT, s VARCHAR); SELECT k, s FROM f")
    assert query.run_rows([{"K": 1, "s": "a"}]) == [{"k": 1, "s": "a"}]
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert query.run_rows([{"k": 1}]) == [{"k": 1, "s": None}]
    assert 'no row has the key "s"' in str(caught[0].message)


def test_a_stream_is_awaited_and_followed():
    query = tenon.compile(
        "CREATE STREAM f (k BIGINT); CREATE STREAM d (k BIGINT, v BIGINT);"
        "SELECT v FROM f LATEST JOIN d USING (k)"
    )
    query.signal("d", "history_start")
    with pytest.raises(tenon.Backpressure):
        query.run_rows([{"k": 1}])
    query.signal("d", "history_end")
    for value in (10, 11, 12):
        query.push("d", pa.table({"k": [1], "v": [value]}))
        assert query.run_rows([{"k": 1}]) == [{"v": value}]
    assert query.run_rows([{"k": 1}, {"k": 1}]) == [{"v": 12}] * 2
    assert query.metrics()["rows_in"] == 5


def test_queries_that_a_prepared_call_refuses_go_through_arrow():
    query = tenon.compile(
        "CREATE STREAM f (k BIGINT); CREATE STREAM d (k BIGINT PRIMARY KEY, v BIGINT)"
        "WITH (wait_on_miss = INTERVAL '1' SECOND); SELECT v FROM f JOIN d USING (k)"
    )
    query.signal("d", "heartbeat")
    query.push("d", pa.table({"k": [1], "v": [10]}))
    assert query.run_rows([{"k": 1}]) == [{"v": 10}]


def test_threads_see_one_table_or_the_next():
    def table(version):
        return pa.table({"k": [1, 2], "v": [f"version {version} of the table"] * 2})

    sql = "CREATE STREAM f (k BIGINT); SELECT v FROM f JOIN d USING (k)"
    query = tenon.compile(sql, {"d": table(0)})

    def probe(_):
        return all(len({row["v"] for row in query.run_rows(both)}) == 1 for _ in range(500))

    both = [{"k": 1}, {"k": 2}]
    with ThreadPoolExecutor(4) as pool:
        probes = pool.map(probe, range(4))
        for version in range(1, 30):
            query.replace_table("d", table(version))
        assert all(probes)
    assert query.run_rows([{"k": 2}]) == [{"v": "version 29 of the table"}]
