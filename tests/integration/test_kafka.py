"""The Kafka connector against a real Apache Kafka broker."""

import json
import os
import time

import pytest
from harness import PATIENCE, wait_until
from kafka_broker import PASSWORD, USER
from kafka_jobs import CHECKPOINT, lookup, order, user
from topics import ENRICH, ORDERS, USERS, Topic, start_job, stop_job, while_running

SASL = "kafka.security.protocol = 'sasl_plaintext', kafka.sasl.mechanism = 'PLAIN'"


# Where history ends


def test_an_empty_topic_opens_the_gate(tenon, broker):
    assert tenon.rows(*lookup(tenon, Topic(broker, 3))) == []


def test_an_empty_partition_is_not_awaited(tenon, broker):
    users = Topic(broker, 3)
    users.send(user(2), partition=1)
    assert tenon.rows(*lookup(tenon, users)) == ["user 2"]


def test_a_marker_may_be_the_last_offset_and_aborted_records_never_match(tenon, broker):
    users = Topic(broker)
    users.begin(user(1)).abort_transaction()
    users.begin(user(2)).commit_transaction()
    wait_until(lambda: users.size() == 4)
    assert tenon.rows(*lookup(tenon, users)) == ["user 2"]
    users.begin(user(3)).abort_transaction()
    wait_until(lambda: users.size() == 6)
    assert tenon.rows(*lookup(tenon, users)) == ["user 2"]


def test_deleted_records_are_not_awaited(tenon, broker):
    users = Topic(broker)
    users.spread(map(user, [1, 2, 3]))
    users.delete_before(2)
    assert tenon.rows(*lookup(tenon, users)) == ["user 3"]
    users.delete_before(3)
    assert tenon.rows(*lookup(tenon, users)) == []


def test_a_compacted_tail_is_not_awaited(tenon, broker):
    eager = {"segment.ms": "100", "min.cleanable.dirty.ratio": "0", "delete.retention.ms": "0"}
    users = Topic(broker, config={"cleanup.policy": "compact", **eager})
    users.send(user(1), key="1")
    users.send(user(2), key="2")
    users.send(None, key="2")

    def only_the_first_is_left():
        # The cleaner never touches the last segment, so records that nobody sees must end it.
        time.sleep(0.3)
        users.begin(user(3), key="3").abort_transaction()
        return [message.offset() for message in users.messages()] == [0]

    wait_until(only_the_first_is_left)
    assert tenon.rows(*lookup(tenon, users, "format = 'upsert-json'")) == ["user 1"]


@pytest.mark.parametrize("commits", [True, False])
def test_an_open_transaction_is_awaited_aloud(tenon, broker, commits):
    users = Topic(broker)
    users.send(user(1))
    writer = users.begin(user(2))
    users.send(user(3))
    job = start_job(tenon, lookup(tenon, users)[1], "-o", "out.csv")
    while_running(job, lambda: "open transaction at partition 0 offset 1" in tenon.read("log"))
    assert "user" not in tenon.read("out.csv")
    writer.commit_transaction() if commits else writer.abort_transaction()
    assert job.wait(PATIENCE) == 0
    assert tenon.read("out.csv") == "name\nuser 1\n" + "user 2\n" * commits + "user 3\n"


def test_a_table_holds_what_the_topic_held_at_the_start(tenon, broker):
    users = Topic(broker, 2)
    writer = users.begin(user(1))
    job = start_job(tenon, lookup(tenon, users, source="table(users)")[1], "-o", "out.csv")
    while_running(job, lambda: "open transaction" in tenon.read("log"))
    users.send(user(2), partition=1)
    users.send(user(3), partition=0)
    writer.commit_transaction()
    assert job.wait(PATIENCE) == 0
    assert tenon.read("out.csv") == "name\nuser 1\n"
    declared = users.stream("users", USERS).replace("STREAM", "TABLE")
    assert len(tenon.rows("-c", declared + "SELECT * FROM users")) == 3


def test_no_match_is_lost_in_20_cold_starts(tenon, broker):
    users, orders = Topic(broker, 4), Topic(broker, 4)
    users.spread(f'{{"id":{n},"name":"user {n}"}}' for n in range(1_000_000))
    # The first orders need the last row of every partition.
    wanted = [*range(999_999, 990_000, -1), *range(0, 1_000_000, 100)]
    orders.spread({"id": n, "user_id": n} for n in wanted)
    sql = orders.stream("orders", ORDERS) + users.stream("users", USERS) + ENRICH
    for _ in range(20):
        rows = tenon.rows("-c", f"{sql} LIMIT {len(wanted)}", "--metrics", "metrics.json")
        assert sorted(rows) == sorted(f"{n},{n},user {n}" for n in wanted)
        assert tenon.metrics()["joins"]["u"]["rows"] == 1_000_000


# Formats, time and growth


def test_a_change_feed_is_followed(tenon, broker):
    users = Topic(broker)
    kept = {"id": 1, "name": "__debezium_unavailable_value"}
    for number in [1, 2, 3]:
        users.send({"op": "r", "before": None, "after": user(number)}, key={"id": number})
    users.send({"op": "u", "before": None, "after": kept}, key={"id": 1})
    users.send({"op": "d", "before": {"id": 2, "name": None}, "after": None}, key={"id": 2})
    users.send(None, key={"id": 2})
    users.send(None, key={"id": 3})
    arguments = lookup(tenon, users, "format = 'debezium-json'")
    assert tenon.rows(*arguments, "--metrics", "metrics.json") == ["user 1"]
    assert tenon.metrics()["joins"]["u"]["unmatched_retractions"] == 0
    users.send({"op": "t"})
    users.send({"op": "c", "after": user(4)}, key={"id": 4})
    assert tenon.rows(*arguments) == ["user 4"]


def test_a_truncation_that_cannot_be_ordered_is_refused(tenon, broker):
    users = Topic(broker, 2)
    users.send({"op": "t"})
    arguments = lookup(tenon, users, "format = 'debezium-json'")
    assert "cannot be ordered" in tenon.fails("input", "run", *arguments)


def test_a_bad_message_is_named_or_set_aside(tenon, broker):
    orders = Topic(broker)
    orders.spread([order(1), '{"id": "x"}', order(3)])
    sql = orders.stream("orders", ORDERS) + "SELECT id FROM orders LIMIT 2"
    assert "partition 0 offset 1" in tenon.fails("input", "run", "-c", sql)
    assert tenon.rows("-c", sql, "--rejects", "bad.ndjson") == ["1", "3"]
    assert [line["raw"] for line in tenon.json_lines("bad.ndjson")] == ['{"id": "x"}']


def test_the_watermark_is_that_of_the_slowest_active_partition(tenon, broker):
    rates, orders = Topic(broker, 3), Topic(broker)
    rates.send({"rate": 1, "ts": "2026-01-01 00:00:10"}, partition=0)
    rates.send({"rate": 9, "ts": "2026-01-01 00:00:50"}, partition=1)
    orders.send({"ts": "2026-01-01 00:00:30"})
    sql = (
        rates.stream("r", "rate INT, ts TIMESTAMP, WATERMARK FOR ts AS ts")
        + orders.stream("o", "ts TIMESTAMP")
        + "SELECT rate FROM o ASOF JOIN r ON o.ts >= r.ts LIMIT 1"
    )
    job = start_job(tenon, sql, "-o", "out.csv", "--metrics", "metrics.json")
    while_running(job, lambda: "00:00:10" in tenon.read("metrics.json"))
    rates.send({"rate": 2, "ts": "2026-01-01 00:00:20"}, partition=0)
    rates.send({"rate": 3, "ts": "2026-01-01 00:00:40"}, partition=0)
    assert job.wait(PATIENCE) == 0
    assert tenon.read("out.csv") == "rate\n2\n"


def test_a_silent_partition_stops_holding_the_watermark_after_the_timeout(tenon, broker):
    rates = Topic(broker, 2)
    rates.send({"ts": "2026-01-01 00:00:10"}, partition=0)
    rates.send({"ts": "2026-01-01 00:00:50"}, partition=1)
    columns = "ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL 5 SECOND"
    sql = rates.stream("r", columns, "idle_timeout = INTERVAL 1 SECOND")
    sql += Topic(broker).stream("o", "ts TIMESTAMP") + "SELECT * FROM o ASOF JOIN r ON o.ts >= r.ts"
    job = start_job(tenon, sql, "--metrics", "metrics.json")
    while_running(job, lambda: "00:00:45" in tenon.read("metrics.json"))


def test_latest_skips_history_and_a_new_partition_is_found(tenon, broker):
    orders = Topic(broker)
    orders.send(order(1))
    sql = orders.stream("orders", ORDERS, "seek_to = 'latest'") + "SELECT id FROM orders LIMIT 2"
    job = start_job(tenon, sql, "-o", "out.csv", "--metrics", "metrics.json")
    while_running(job, tenon.metrics)
    orders.send(order(2))
    more = broker.kafka.admin.NewPartitions(orders.name, 2)
    broker.admin.create_partitions([more])[orders.name].result()
    broker.insist(lambda: len(broker.end_offsets(orders.name)) == 2)
    orders.producer = broker.kafka.Producer(broker.config())
    orders.send(order(3), partition=1)
    assert job.wait(PATIENCE) == 0
    assert sorted(tenon.read("out.csv").split()) == ["2", "3", "id"]


def test_the_sink_writes_json_under_a_key(tenon, broker):
    output = Topic(broker)
    tenon.write("in.csv", 'id,note\n7,"two\nlines"\n,none\n')
    tenon.ok("run", "-c", "SELECT * FROM 'in.csv'", "-o", output.url + "?key=id")
    assert [(message.key(), json.loads(message.value())) for message in output.messages()] == [
        (b"7", {"id": 7, "note": "two\nlines"}),
        (None, {"id": None, "note": "none"}),
    ]


# Errors


def test_a_missing_topic_is_an_error(tenon, broker):
    users = Topic(broker)
    arguments = lookup(tenon, users)
    assert "does not exist" in tenon.fails("io", "run", *arguments, "-o", users.url + "-not")
    broker.delete_topic(users.name)
    assert f'"{users.name}" of users does not exist' in tenon.fails("io", "run", *arguments)


@pytest.mark.parametrize("group", ["", "group = 'behind'"])
def test_an_offset_that_no_longer_exists_is_an_error(tenon, broker, group):
    orders = Topic(broker)
    orders.send(order(1))
    sql = orders.stream("orders", ORDERS, group) + "SELECT id FROM orders"
    job = start_job(tenon, sql, "-o", "out.csv", *CHECKPOINT)
    while_running(job, lambda: "1" in tenon.read("out.csv"))
    stop_job(job)
    orders.spread(map(order, [2, 3]))
    orders.delete_before(2)
    again = ("run", "-c", sql, "-o", "out.csv", *CHECKPOINT)
    error = tenon.fails("input" if group else "checkpoint", *again)
    assert "offset 1 of partition 0" in error and "no longer exists" in error
    broker.delete_topic(orders.name)
    broker.create_topic(orders.name)
    orders.producer = broker.kafka.Producer(broker.config())
    orders.spread(map(order, range(5)))
    assert "made anew" in tenon.fails("checkpoint", *again)


def test_credentials_are_used_refused_and_never_shown(tenon, broker):
    orders, output = Topic(broker), Topic(broker)
    orders.send(order(1))
    options = f"{SASL}, kafka.sasl.username = '{USER}', kafka.sasl.password = '${{SECRET}}'"
    sql = orders.stream("orders", ORDERS, options, broker.guarded_address)
    sql += "SELECT id FROM orders LIMIT 1"
    url = (
        f"kafka://{broker.guarded_address}/{output.name}?kafka.security.protocol=sasl_plaintext"
        f"&kafka.sasl.mechanism=PLAIN&kafka.sasl.username={USER}&kafka.sasl.password=${{SECRET}}"
    )
    right, wrong = ({**os.environ, "SECRET": word} for word in [PASSWORD, "mistyped"])
    tenon.ok("run", "-c", sql, "-o", url, *CHECKPOINT, env=right)
    tenon.ok("run", "-c", sql, "--record", "events", "--metrics", "metrics.json", env=right)
    assert output.rows() == [{"id": 1}]
    files = [path for path in tenon.folder.rglob("*") if path.is_file()]
    assert len(files) >= 3 and not any(PASSWORD.encode() in path.read_bytes() for path in files)
    for arguments in [(sql,), ("SELECT * FROM (VALUES (1)) t(id)", "-o", url)]:
        error = tenon.fails("io", "run", "-c", *arguments, env=wrong)
        assert "refused the credentials" in error and "mistyped" not in error
