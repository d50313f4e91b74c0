"""--accept-changes on streams of a real PostgreSQL and a real Kafka."""

import pytest
from databases import CHECKPOINT, ENRICH, SHOP, Job
from harness import wait_until
from kafka_jobs import order, user
from topics import ORDERS, USERS, Topic, start_job, stop_job, while_running

TO_FILE = (*CHECKPOINT, "-o", "out.ndjson")
ACCEPT = "--accept-changes"
ANN = "INSERT INTO users VALUES (1, 'ann', 'tall'); INSERT INTO orders (user_id) VALUES (1);"
ORDER = "INSERT INTO orders (user_id) VALUES (1);"


def rows(tenon):
    return [tuple(row.values()) for row in tenon.json_lines("out.ndjson")]


def await_rows(job, count):
    wait_until(lambda: job.tenon.read("out.ndjson").count("\n") >= count or job.process.poll())
    assert job.process.poll() is None, job.stderr()
    return rows(job.tenon)


def run_once(tenon, sql, *options):
    job = Job(tenon, sql, *TO_FILE, *options)
    await_rows(job, 1)
    wait_until((tenon / "state/checkpoint").exists)
    job.stop()


def test_a_side_takes_a_new_snapshot_while_the_driving_stream_keeps_its_slot(tenon, db):
    db.sql(SHOP + ANN)
    run_once(tenon, db.shop())
    slots = db.slots()
    # The slot has a change of users from before the column was there.
    db.sql(ORDER + "UPDATE users SET name = 'an'")
    db.sql("ALTER TABLE users ADD age int; UPDATE users SET age = 30;" + ORDER)

    sql = db.shop(ENRICH.replace("u.name", "u.age"))
    job = Job(tenon, sql, *TO_FILE, ACCEPT)
    await_rows(job, 3)
    db.sql("UPDATE users SET age = 31;" + ORDER)
    db.sql("UPDATE users SET age = 32")
    await_rows(job, 4)
    job.stop()
    assert 'load u from the start of "users"' in job.stderr() and "no longer" not in job.stderr()
    db.sql(ORDER)
    job = Job(tenon, sql, *TO_FILE)
    assert await_rows(job, 5) == [(1, "ann"), (2, 30), (3, 30), (4, 31), (5, 32)]
    assert db.slots() == slots


def test_a_kill_while_a_side_awaits_its_snapshot_loses_nothing(tenon, db):
    db.sql(SHOP + ANN)
    run_once(tenon, db.shop())
    db.sql(ORDER)
    sql = db.shop(ENRICH.replace("u.name", "u.bio"))
    commit = db.begin(ORDER)
    job = Job(tenon, sql, *TO_FILE, ACCEPT)
    job.await_word("only once the transactions that are open have ended")
    job.kill()
    commit()
    job = Job(tenon, sql, *TO_FILE, ACCEPT)
    assert await_rows(job, 3) == [(1, "ann"), (2, "tall"), (3, "tall")]


@pytest.mark.parametrize("new_comes_first", [False, True])
def test_a_new_stream_joins_the_slot_and_gets_each_row_once(tenon, db, new_comes_first):
    db.sql(SHOP + ANN)
    db.sql("CREATE TABLE tags (id int, tag text); ALTER TABLE tags REPLICA IDENTITY FULL")
    db.sql("ALTER PUBLICATION tenon ADD TABLE tags")
    tenon.write("keys.csv", "k\n1\n")
    declared = "CREATE STREAM keys (k INTEGER) WITH (path = 'keys.csv');"
    declared += db.stream("users") + db.stream("tags")
    users = " JOIN users u ON k = u.id"
    tags = " JOIN LATERAL SNAPSHOT(input => TABLE tags) t ON k = t.id"
    run_once(tenon, declared + "SELECT name FROM keys" + users, "--follow")
    slots = db.slots()
    db.sql("INSERT INTO tags VALUES (1, 'old'); UPDATE users SET name = 'an'")
    tenon.append("keys.csv", "1\n")

    joins = tags + users if new_comes_first else users + tags
    job = Job(tenon, declared + "SELECT name, tag FROM keys" + joins, *TO_FILE, "--follow", ACCEPT)
    await_rows(job, 2)
    db.sql("INSERT INTO tags VALUES (1, 'new')")
    tenon.append("keys.csv", "1\n")
    assert await_rows(job, 4) == [("ann",), ("an", "old"), ("an", "old"), ("an", "new")]
    assert "keep u" in job.stderr() and "loaded anew" not in job.stderr()
    assert db.slots() == slots


def test_a_slot_that_is_left_behind_is_named(tenon, db):
    db.sql(SHOP + ANN)
    tenon.write("keys.csv", "k\n1\n")
    declared = "CREATE STREAM keys (k INTEGER) WITH (path = 'keys.csv');" + db.stream("users")
    sql = declared + "SELECT name FROM keys JOIN users u ON k = u.id"
    run_once(tenon, sql, "--follow")
    [slot] = db.slots()

    tenon.append("keys.csv", "1\n")
    job = Job(tenon, sql.replace("SELECT name", "SELECT bio"), *TO_FILE, "--follow", ACCEPT)
    assert await_rows(job, 2) == [("ann",), ("tall",)]
    job.stop()
    assert db.slots() == [slot] and "no longer" not in job.stderr()

    done = tenon.ok("run", "-c", declared + "SELECT k FROM keys", *TO_FILE, ACCEPT)
    assert f"SELECT pg_drop_replication_slot('{slot}');" in done.stderr


def test_a_topic_is_loaded_again_while_the_driving_one_keeps_its_offsets(tenon, broker):
    orders, users = Topic(broker), Topic(broker, 2)
    users.spread({**user(number), "age": 20 + number} for number in range(3))
    declared = orders.stream("orders", ORDERS) + users.stream("users", "age BIGINT, " + USERS)
    for number, column in enumerate(["u.name", "u.age", "u.age + 1"]):
        orders.send(order(number))
        sql = declared + ENRICH.replace("u.name", column)
        job = start_job(tenon, sql, *TO_FILE, ACCEPT)
        while_running(job, lambda count=number: tenon.read("out.ndjson").count("\n") > count)
        stop_job(job)
    assert rows(tenon) == [(0, "user 0"), (1, 21), (2, 23)]
    assert [line.split("; ")[1][:6] for line in tenon.read("log").splitlines()] == [
        "load u",
        "keep u",
    ]
