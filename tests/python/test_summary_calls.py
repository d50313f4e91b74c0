"""Groups, sorts and time windows in a host."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pytest
import tenon

USERS = pa.table({"user_id": [1, 2], "name": ["ada", "grace"]})
ORDERS = pa.table({"user_id": [2, 1, None, 2], "amount": [1, 2, 4, 8]})
TOTALS = """SELECT name, sum(amount)::BIGINT AS total
            FROM orders LEFT JOIN users USING (user_id) GROUP BY name"""
EXPECTED = [("grace", 9), ("ada", 2), (None, 4)]
WINDOWS = """
    CREATE STREAM s (t TIMESTAMP, WATERMARK FOR t AS t);
    SELECT time_bucket(INTERVAL 10 SECOND, t) AS start, count(*) AS n FROM s GROUP BY start
"""


def rows_of(table):
    return [tuple(row.values()) for row in table.to_pylist()]


def compile_totals(sql=TOTALS):
    return tenon.compile(sql, {"users": USERS}, {"orders": ORDERS.schema})


def at(second):
    return datetime(2026, 1, 1, 0, 0, second)


def times(*seconds):
    return pa.table({"t": [at(second) for second in seconds]})


def test_tables_are_summarised_again_by_each_run():
    query = tenon.compile(TOTALS, {"orders": ORDERS, "users": USERS})
    assert rows_of(query.run()) == rows_of(query.run()) == EXPECTED


def test_a_sum_of_integers_is_a_decimal_of_38_digits():
    query = tenon.compile("SELECT sum(n) AS total FROM t", {"t": pa.table({"n": [2**63 - 1] * 3})})
    assert query.schema.types == [pa.decimal128(38, 0)]
    assert rows_of(query.run()) == [(Decimal(3 * (2**63 - 1)),)]


def test_each_probe_is_a_whole_input():
    query = compile_totals()
    assert rows_of(query.run(ORDERS)) == EXPECTED
    assert rows_of(query.run(ORDERS.to_batches()[0][:2])) == [("grace", 1), ("ada", 2)]
    assert rows_of(query.reader(ORDERS.to_reader(max_chunksize=1)).read_all()) == EXPECTED
    assert query.run_rows([{"user_id": 1, "amount": 5}] * 2) == [{"name": "ada", "total": 10}]


def test_no_rows_give_no_group_but_one_count():
    assert rows_of(compile_totals().run(ORDERS[:0])) == []
    query = tenon.compile("SELECT count(*), max(amount) FROM s", streams={"s": ORDERS.schema})
    assert rows_of(query.run(ORDERS[:0])) == [(0, None)]
    assert query.run_rows([]) == [{"count_star()": 0, "max(amount)": None}]


def test_a_probe_that_fails_leaves_nothing_in_the_next():
    query = compile_totals(TOTALS.replace("sum(amount)", "sum(amount::TINYINT)"))
    too_large = pa.concat_tables([ORDERS, pa.table({"user_id": [1], "amount": [999]})])
    with pytest.raises(tenon.Error, match=r"error\[trap\].*row 5\b"):
        query.run(too_large.to_reader(max_chunksize=2))
    assert rows_of(query.run(ORDERS)) == EXPECTED


def test_pushed_rows_are_summarised_at_their_end():
    query = compile_totals()
    assert rows_of(query.push("orders", ORDERS[:3])) == []
    assert rows_of(query.push("orders", ORDERS[3:])) == []
    assert rows_of(query.signal("orders", "end")) == EXPECTED


def test_a_table_that_was_chosen_to_drive_leaves_nothing_to_probe_with():
    orders = pa.concat_tables([ORDERS] * 5000).combine_chunks()
    sql = "SELECT count(*) FROM users JOIN orders USING (user_id)"
    query = tenon.compile(sql, {"users": USERS, "orders": orders})
    assert rows_of(query.run()) == [(15_000,)]
    with pytest.raises(tenon.Error, match='"orders" was chosen to drive') as raised:
        query.run(USERS)
    assert raised.value.kind == "usage"


def test_a_time_window_is_given_by_the_call_that_closes_it():
    query = tenon.compile(WINDOWS)
    assert rows_of(query.push("s", times(1, 9))) == []
    assert rows_of(query.push("s", times(10, 3, 15))) == [(at(0), 2)]
    assert rows_of(query.watermark("s", at(19))) == []
    assert rows_of(query.watermark("s", at(20))) == [(at(10), 2)]
    assert rows_of(query.push("s", times(21))) == []
    assert rows_of(query.signal("s", "end")) == [(at(20), 1)]
    assert query.metrics()["late_rows"] == 1


def test_replacing_a_table_that_is_joined_before_the_groups():
    query = compile_totals()
    query.replace_table("users", pa.table({"user_id": [1], "name": ["new"]}))
    assert rows_of(query.run(ORDERS)) == [(None, 13), ("new", 2)]


def test_replacing_a_table_that_is_grouped_as_a_build_side():
    query = compile_totals(
        "SELECT (SELECT count(*) FROM users u WHERE u.user_id = o.user_id) FROM orders o"
    )
    assert rows_of(query.run(ORDERS)) == [(1,), (1,), (0,), (1,)]
    query.replace_table("users", pa.table({"user_id": [2, 2], "name": ["a", "b"]}))
    assert rows_of(query.run(ORDERS)) == [(2,), (0,), (0,), (2,)]


def test_replacing_the_table_that_drives():
    query = tenon.compile(TOTALS, {"orders": ORDERS, "users": USERS})
    assert rows_of(query.run()) == EXPECTED
    query.replace_table("orders", ORDERS[1:2])
    assert rows_of(query.run()) == [("ada", 2)]


@pytest.mark.parametrize(
    "select",
    [
        "SELECT n FROM s ORDER BY n DESC",
        "SELECT DISTINCT n FROM s",
        "SELECT max(n) OVER (ORDER BY n) FROM s",
    ],
)
def test_a_host_does_not_spill_but_fails_at_the_memory_limit(select):
    numbers = pa.table({"n": pa.arange(0, 1_000_000)})
    query = tenon.compile(f"SET memory_limit = '4MB'; {select}", streams={"s": numbers.schema})
    with pytest.raises(tenon.Error, match="memory_limit") as raised:
        query.run(numbers)
    assert raised.value.kind == "limit"
    assert rows_of(query.run(numbers[7:8])) == [(7,)]


@pytest.mark.parametrize(
    "select",
    [
        "SELECT count(*) FROM a JOIN b ON xor(a.n, b.n) >= 0",
        "SELECT count(*) FROM (SELECT DISTINCT n FROM a) a JOIN b ON xor(a.n, b.n) >= 0",
    ],
    ids=["first stage", "later stage"],
)
def test_another_thread_can_cancel(select):
    """The join has 10^11 pairs, so it ends only if it is stopped."""
    numbers = pa.table({"n": pa.arange(0, 400_000)})
    query = tenon.compile(select, {"b": numbers}, {"a": numbers.schema})
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(query.run, numbers)
        while not running.done():
            time.sleep(0.1)
            query.cancel()
    assert isinstance(running.exception(), tenon.Cancelled)
    assert rows_of(query.run(numbers[:1])) == [(400_000,)]
