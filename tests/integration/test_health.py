"""Lag and health, on a real broker and a real PostgreSQL."""

import json
import os
import signal
import time
from contextlib import contextmanager

from databases import ENRICH as SHOP_QUERY
from databases import SHOP
from kafka_jobs import CHECKPOINT, QUICK_GROUP, order, pipeline, user
from topics import ENRICH, ORDERS, USERS, Topic, start_job, stop_job, while_running
from watching import Watched

# The promise of docs/operating.md, with room to spare.
SECONDS_TO_NOTICE = 30


@contextmanager
def frozen(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield time.monotonic()
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)


def lags(found, source):
    return {key[2]: lag for key, lag in found.items() if key[:2] == ("source_lag_messages", source)}


def watch_file_against(tenon, declaration, *arguments):
    tenon.write("orders.csv", "id,user_id\n1,1\n")
    inputs = ("--stream", "orders=orders.csv", "--follow", "-o", "out.csv")
    job = Watched(tenon, "-c", declaration + ENRICH, *inputs, *arguments)
    job.until_status("/ready", 200)
    job.until_metric(("source_connected", "users"), bool)
    return job


def test_a_frozen_broker_fails_the_health_check_until_it_thaws(tenon, broker):
    users = Topic(broker, 2)
    users.spread(map(user, range(10)))
    job = watch_file_against(tenon, users.stream("users", USERS), "--log-format", "json")
    with frozen(broker.process.pid) as since:
        tenon.append("orders.csv", "2,2\n")
        assert job.until_status("/healthz", 503).startswith("users is stalled")
        assert time.monotonic() - since < SECONDS_TO_NOTICE
        found = job.metrics()
        assert (found["source_connected", "users"], found["source_stalled", "orders"]) == (0, 0)
        assert found["source_age_seconds", "users"] >= 15
        assert found["waiting_seconds", "catch_up"] > 5
    job.until_status("/healthz", 200)
    job.until(lambda: "user 2" in tenon.read("out.csv"))
    job.stop()
    lines = [json.loads(line) for line in job.log().splitlines()]
    assert any(line["level"] == "warning" and "out of reach" in line["message"] for line in lines)


def test_sources_that_are_quiet_or_held_back_are_not_stalled(tenon, broker, db):
    db.sql(SHOP)
    quiet = Watched(tenon, "-c", db.shop(), log="quiet")
    orders, users = Topic(broker, 2), Topic(broker)
    orders.spread(map(order, range(7)))
    writer = users.begin(user(1))
    sql = orders.stream("orders", ORDERS) + users.stream("users", USERS) + ENRICH
    job = Watched(tenon, "-c", sql)
    job.until(lambda: lags(job.metrics(), "orders") == {"0": 4, "1": 3})
    orders.spread(map(order, range(2)))
    found = job.until_metric(("waiting_seconds", "gate"), lambda waited: waited > 18)
    assert lags(found, "orders") == {"0": 5, "1": 4} and found["source_age_seconds", "orders"] > 17
    assert (job.get("/ready")[0], job.get("/healthz")[0]) == (503, 200)
    assert quiet.get("/ready")[0] == quiet.get("/healthz")[0] == 200
    found = quiet.metrics()
    assert found["source_age_seconds", "users"] < 10 < found["source_idle_seconds", "users"]
    writer.commit_transaction()
    found = job.until_metric("rows_out_total", lambda rows: rows == 9)
    assert lags(found, "orders") == {"0": 0, "1": 0} and found["source_delay_seconds", "orders"] > 9


def test_lag_grows_while_the_output_is_blocked(tenon, broker):
    orders = Topic(broker)
    orders.spread(map(order, range(200_000)))
    job = Watched(tenon, "-c", orders.stream("orders", ORDERS) + "FROM orders")
    job.until_metric(("waiting_seconds", "output"), lambda waited: waited > 1)
    key = ("source_lag_messages", "orders", "0")
    before = job.until_metric(key, bool)[key]
    orders.spread(map(order, range(5)))
    job.until_metric(key, lambda lag: lag == before + 5)


def test_a_member_shows_the_lag_of_its_own_partitions(tenon, broker):
    orders, output, sql = pipeline(broker, f"group = 'watched', {QUICK_GROUP}")
    orders.spread(map(order, range(8)))
    one, other = (Watched(tenon, "-c", sql, "-o", output.url, log=log) for log in "ab")

    def shares():
        return [sorted(lags(job.metrics(), "orders")) for job in (one, other)]

    one.until(lambda: sorted(shares()) == [["0", "1"], ["2", "3"]])


def test_offsets_are_shown_without_a_group(tenon, broker):
    orders, output, sql = pipeline(broker, "report_as = 'shown'")
    orders.spread(map(order, range(10)))
    job = start_job(tenon, sql, "-o", output.url)
    while_running(job, lambda: orders.committed("shown") == 10)
    assert orders.shares("shown") == []
    stop_job(job)
    # They are shown, and never read.
    job = start_job(tenon, sql, "-o", output.url, *CHECKPOINT[:3], "1h")
    orders.spread(map(order, range(5)))
    while_running(job, lambda: output.size() == 25)
    assert orders.committed("shown") == 10
    stop_job(job)
    assert orders.committed("shown") == 15 and "warning" not in tenon.read("log")


def test_showing_offsets_cannot_disturb_a_group(tenon, broker):
    orders = Topic(broker)
    orders.spread(map(order, range(3)))
    member = broker.kafka.Consumer(broker.config({"group.id": "busy", "enable.auto.commit": False}))
    member.subscribe([orders.name])
    broker.insist(lambda: member.poll(0.1) or member.assignment())
    job = start_job(tenon, orders.stream("o", ORDERS, "report_as = 'busy'") + "FROM o")
    while_running(job, lambda: "a group of that name has members" in tenon.read("log"))
    assert orders.committed("busy") == 0
    member.close()
    both = orders.stream("o", ORDERS, "report_as = 'a', group = 'b'") + "FROM o"
    assert "report_as" in tenon.fails("usage", "run", "-c", both)


def test_a_frozen_database_or_replication_fails_the_health_check(tenon, db):
    db.sql(SHOP + "INSERT INTO users VALUES (1, 'ann')")
    job = watch_file_against(tenon, db.stream("users"))
    (sender,) = map(int, db.slots("active_pid"))
    with frozen(sender) as since:
        db.sql("INSERT INTO users VALUES (2, 'bob')")
        assert "answers, but has sent nothing" in job.until_status("/healthz", 503)
        assert time.monotonic() - since < SECONDS_TO_NOTICE
        assert job.metrics()["source_lag_bytes", "users"] > 0
    job.until_status("/healthz", 200)
    job.until_metric(("source_lag_bytes", "users"), lambda lag: lag == 0)
    everyone = db.sql("SELECT pid FROM pg_stat_activity WHERE application_name = 'tenon'")
    with frozen(*map(int, everyone)) as since:
        assert "has not said where it ends" in job.until_status("/healthz", 503)
        assert time.monotonic() - since < SECONDS_TO_NOTICE
    job.until_status("/healthz", 200)
    job.stop()


def test_the_lag_of_a_database_grows_while_the_output_is_blocked(tenon, db):
    db.sql(SHOP)
    job = Watched(tenon, "-c", db.shop(SHOP_QUERY))
    job.until_status("/ready", 200)
    db.sql("INSERT INTO orders (user_id) SELECT 1 FROM generate_series(1, 50000)")
    job.until_metric(("waiting_seconds", "output"), lambda waited: waited > 1)
    db.sql("INSERT INTO orders (user_id) SELECT 1 FROM generate_series(1, 1000)")
    found = job.until_metric(("source_lag_bytes", "orders"), lambda lag: lag > 50_000)
    assert found["healthy"] == found["source_connected", "orders"] == 1


def test_a_job_that_writes_exactly_once_can_be_watched(tenon, broker):
    orders, output, sql = pipeline(broker, "report_as = 'once'")
    orders.spread(map(order, range(10)))
    job = Watched(tenon, "-c", sql, "-o", output.url + "?guarantee=exactly-once", *CHECKPOINT)
    job.until(lambda: orders.committed("once") == 10)
    assert len(output.rows()) == 10
    found = job.until_metric("checkpoint_unsaved_seconds", lambda unsaved: unsaved == 0)
    assert found["healthy"] == found["ready"] == 1 and found["latency_seconds_count"] == 10
    job.stop()
