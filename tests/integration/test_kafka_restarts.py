"""No row is lost when a job, a member of its group or the broker goes away."""

import pytest
from harness import PATIENCE, wait_until
from kafka_jobs import CHECKPOINT, QUICK_GROUP, lookup, order, pipeline, user
from topics import ENRICH, ORDERS, USERS, Topic, flowing, start_job, stop_job, while_running


def assert_all_arrive(job, output, sent):
    while_running(job, lambda: {row["id"] for row in output.rows()} == set(sent))
    assert all(row["name"] == f"user {row['id'] % 100}" for row in output.rows())


def wait_for_more(job, output, rows=2000):
    wanted = output.size() + rows
    while_running(job, lambda: output.size() >= wanted)


# Jobs and members


def test_no_row_is_lost_across_sigkill(tenon, broker):
    orders, output, sql = pipeline(broker)
    with flowing(orders, order) as sent:
        for _ in range(4):
            job = start_job(tenon, sql, "-o", output.url, *CHECKPOINT)
            wait_for_more(job, output, 3000)
            job.kill()
            job.wait()
    job = start_job(tenon, sql, "-o", output.url, *CHECKPOINT)
    assert_all_arrive(job, output, sent)
    stop_job(job)
    # After a clean stop, nothing is repeated.
    size = output.size()
    orders.send(order(len(sent)))
    job = start_job(tenon, sql, "-o", output.url, *CHECKPOINT)
    assert_all_arrive(job, output, [*sent, len(sent)])
    assert output.size() == size + 1


def test_a_resumed_job_catches_up_on_its_build_side_first(tenon, broker):
    orders, users = Topic(broker), Topic(broker, 4)
    sql = orders.stream("orders", ORDERS) + users.stream("users", USERS) + ENRICH
    orders.send(order(0))
    job = start_job(tenon, sql, "-o", "out.csv", *CHECKPOINT)
    while_running(job, lambda: "0,0," in tenon.read("out.csv"))
    stop_job(job)
    users.spread(map(user, range(100_000, 0, -1)))
    orders.send(order(1))
    job = start_job(tenon, sql, "-o", "out.csv", *CHECKPOINT)
    while_running(job, lambda: "1,1," in tenon.read("out.csv"))
    assert tenon.read("out.csv") == "id,user_id,name\n0,0,\n1,1,user 1\n"


def test_no_row_is_lost_when_one_of_two_members_dies(tenon, broker):
    orders, output, sql = pipeline(broker, f"group = 'dying', {QUICK_GROUP}")
    with flowing(orders, order) as sent:
        first, second = (
            start_job(
                tenon, sql, "-o", output.url, "--checkpoint", name, "--metrics", name + ".json"
            )
            for name in ["first", "second"]
        )
        while_running(first, lambda: orders.shares("dying") == [2, 2])
        for name in ["first.json", "second.json"]:
            while_running(first, lambda name=name: tenon.metrics(name).get("rows_out"))
        first.kill()
        wait_for_more(second, output)
    assert_all_arrive(second, output, sent)
    while_running(second, lambda: orders.committed("dying") == len(sent))


@pytest.mark.parametrize("state", [[], ["--checkpoint", "state", "--checkpoint-interval", "1h"]])
def test_a_member_that_dies_without_a_checkpoint_keeps_its_file(tenon, broker, state):
    group = f"filing{len(state)}"
    orders = Topic(broker)
    sql = orders.stream("orders", ORDERS, f"group = '{group}', {QUICK_GROUP}")
    for count in [1, 2]:
        orders.send(order(count))
        job = start_job(tenon, sql + "SELECT id FROM orders", "-o", "out.csv", *state)
        while_running(job, lambda count=count: orders.committed(group) == count)
        job.kill()
        job.wait()
    assert tenon.read("out.csv") == "id\n1\n2\n"


def test_members_that_come_and_go_in_peace_repeat_nothing(tenon, broker):
    orders, output, sql = pipeline(broker, f"group = 'peace', {QUICK_GROUP}")
    with flowing(orders, order) as sent:
        first = start_job(tenon, sql, "-o", output.url)
        wait_for_more(first, output)
        second = start_job(tenon, sql, "-o", output.url)
        while_running(second, lambda: orders.shares("peace") == [2, 2])
        wait_for_more(second, output)
        stop_job(first)
        wait_for_more(second, output)
    assert_all_arrive(second, output, sent)
    assert output.size() == len(sent)


@pytest.mark.parametrize(
    "group, protocol",
    [
        ("sticky", f"kafka.partition.assignment.strategy = 'cooperative-sticky', {QUICK_GROUP}"),
        ("modern", "kafka.group.protocol = 'consumer'"),
    ],
    ids=["cooperative", "consumer"],
)
def test_incremental_rebalances_lose_nothing(tenon, broker, group, protocol):
    orders, output, sql = pipeline(broker, f"group = '{group}', {protocol}")
    with flowing(orders, order) as sent:
        first, second = (start_job(tenon, sql, "-o", output.url) for _ in range(2))
        while_running(second, lambda: orders.shares(group) == [2, 2])
        wait_for_more(first, output)
        stop_job(first)
    assert_all_arrive(second, output, sent)


def test_a_long_wait_at_the_gate_costs_no_membership(tenon, broker):
    orders, users, output = Topic(broker, 2), Topic(broker), Topic(broker)
    orders.spread(map(order, [1, 101]))
    writer = users.begin(user(1))
    options = f"group = 'gate', {QUICK_GROUP}, kafka.max.poll.interval.ms = 4000"
    sql = orders.stream("orders", ORDERS, options) + users.stream("users", USERS) + ENRICH
    job = start_job(tenon, sql, "-o", output.url)
    while_running(job, lambda: "history is read" in tenon.read("log"))
    writer.commit_transaction()
    assert_all_arrive(job, output, [1, 101])
    assert orders.shares("gate") == [2]
    assert "out of reach" not in tenon.read("log")


def test_offsets_stay_while_the_output_is_not_acknowledged(tenon, broker):
    orders, output = Topic(broker), Topic(broker, config={"max.message.bytes": "500"})
    orders.send(order(1))
    sql = orders.stream("orders", ORDERS, "group = 'refused'")
    sql += f"SELECT id, '{'x' * 600}' AS filler FROM orders"
    assert "refused a row" in tenon.fails("io", "run", "-c", sql, "-o", output.url, *CHECKPOINT)
    assert orders.committed("refused") == 0
    roomy = Topic(broker)
    job = start_job(tenon, sql, "-o", roomy.url, *CHECKPOINT)
    while_running(job, lambda: orders.committed("refused") == 1)
    assert roomy.size() == 1


# The broker, and old checkpoints


def test_a_job_can_be_stopped_while_the_broker_is_away(tenon, broker):
    orders, output, sql = pipeline(broker, "group = 'stranded'")
    orders.send(order(1))
    member = start_job(tenon, sql, "-o", output.url)
    assert_all_arrive(member, output, [1])
    piped = "CREATE STREAM s (id INT) WITH (path = '-', format = 'ndjson'); SELECT * FROM s"
    writer = start_job(tenon, piped, "-o", output.url, "--metrics", "metrics.json", log="w.log")
    writer.stdin.write(b'{"id": 2}\n')
    while_running(writer, lambda: output.size() == 2)
    broker.kill()
    try:
        writer.stdin.write(b'{"id": 3}\n')
        while_running(writer, lambda: tenon.metrics().get("rows_out") == 2)
        writer.terminate()
        stop_job(member)
        assert writer.wait(PATIENCE) == 1
        assert "had acknowledged every row" in tenon.read("w.log")
    finally:
        broker.start()


def test_no_row_is_lost_across_a_restart_of_the_broker(tenon, broker):
    orders, output, sql = pipeline(broker)
    late_users = Topic(broker)
    late_users.send(user(1))
    job = start_job(tenon, sql, "-o", output.url, *CHECKPOINT)
    with flowing(orders, order) as sent:
        wait_for_more(job, output)
        broker.kill()
        try:
            late = start_job(tenon, lookup(tenon, late_users)[1], "-o", "late.csv", log="late.log")
            while_running(job, lambda: "is tried again" in tenon.read("log"))
            while_running(late, lambda: "is tried again" in tenon.read("late.log"))
        finally:
            broker.start()
        broker.insist(output.size)
        wait_for_more(job, output)
    assert_all_arrive(job, output, sent)
    stop_job(job)
    assert late.wait(PATIENCE) == 0
    assert tenon.read("late.csv") == "name\nuser 1\n"


def test_a_checkpoint_older_than_the_tombstones_reloads_its_side(tenon, broker):
    config = {
        "cleanup.policy": "compact",
        "segment.ms": "100",
        "min.cleanable.dirty.ratio": "0",
        "delete.retention.ms": "100",
    }
    users = Topic(broker, config=config)
    users.send(user(1), key="1")
    sql = users.stream("users", USERS, "format = 'upsert-json'")
    sql += "SELECT k, name FROM o LEFT JOIN users ON k = id"
    job = ("run", "-c", sql, "--stream", "o=keys.csv", "-o", "out.csv", *CHECKPOINT)
    tenon.write("keys.csv", "k\n1\n")
    tenon.ok(*job)
    users.send(None, key="1")
    wait_until(
        lambda: users.send(user(2), key="2") or all(m.key() != b"1" for m in users.messages())
    )
    tenon.append("keys.csv", "1\n2\n")
    assert "is loaded again" in tenon.ok(*job).stderr
    assert tenon.read("out.csv") == "k,name\n1,user 1\n1,\n2,user 2\n"


def test_a_group_commits_only_the_rows_of_files_that_have_rolled(tenon, broker):
    def rows_shown():
        return sum(path.read_text().count("\n") for path in tenon.folder.glob("out.ndjson/*"))

    orders, _, sql = pipeline(broker, "group = 'rolling'")
    job = start_job(tenon, sql, "-o", "out.ndjson", "--roll-age", "1h", "--metrics", "m")
    # Metrics are written once a second, which is how often a job with one file commits.
    for sent in (100, 200, 300):
        orders.spread(map(order, range(100)))
        while_running(job, lambda sent=sent: tenon.metrics("m").get("rows_out") == sent)
    assert orders.committed("rolling") <= rows_shown() <= 100
    stop_job(job)
    assert orders.committed("rolling") == rows_shown() == 300


def test_a_new_group_starts_from_the_checkpoint(tenon, broker):
    orders, output, sql = pipeline(broker)
    for first, group in [(0, ""), (100, "group = 'added', ")]:
        orders.spread(map(order, range(first, first + 100)))
        grouped = sql.replace("WITH (", "WITH (" + group, 1)
        job = start_job(tenon, grouped, "-o", output.url, *CHECKPOINT)
        assert_all_arrive(job, output, range(first + 100))
        stop_job(job)
    assert output.size() == 200


@pytest.mark.parametrize(
    "option, waits",
    [("", True), ("max_staleness = INTERVAL '1' HOUR", False), ("catch_up = false", False)],
)
def test_a_build_side_out_of_reach_is_waited_for_unless_it_may_be_stale(
    tenon, broker, option, waits
):
    users = Topic(broker)
    users.send(user(1))
    sql = users.stream("users", USERS, option) + "SELECT name FROM o JOIN users ON k = id"
    tenon.write("keys.csv", "k\n1\n")
    job = start_job(tenon, sql, "--stream", "o=keys.csv", "--follow", "-o", "out.csv")
    while_running(job, lambda: tenon.read("out.csv").count("user 1") == 1)
    broker.kill()
    try:
        tenon.append("keys.csv", "1\n")
        if waits:
            while_running(job, lambda: "users to catch up" in tenon.read("log"))
        while_running(job, lambda: tenon.read("out.csv").count("user 1") == (1 if waits else 2))
    finally:
        broker.start()
    while_running(job, lambda: tenon.read("out.csv").count("user 1") == 2)


def test_a_topic_that_takes_only_small_batches_names_the_cure(tenon, broker):
    output = Topic(broker, config={"max.message.bytes": "20000"})
    job = ("run", "-c", "FROM range(50000)", "-o")
    assert "kafka.batch.size" in tenon.fails("io", *job, f"{output.url}?kafka.linger.ms=1000")
    before = output.size()
    tenon.ok(*job, f"{output.url}?kafka.batch.size=15000")
    assert output.size() - before == 50000


def test_windows_in_a_group_are_warned_of(tenon, broker):
    columns = "ts TIMESTAMP, WATERMARK FOR ts AS ts"
    sql = Topic(broker).stream("e", columns, "group = 'windows'")
    job = start_job(
        tenon, sql + "SELECT time_bucket(INTERVAL 1 HOUR, ts), count(*) FROM e GROUP BY 1"
    )
    while_running(job, lambda: "sums up only the rows that it reads" in tenon.read("log"))
