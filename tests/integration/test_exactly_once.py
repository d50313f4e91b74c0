"""guarantee=exactly-once, topics for rejects and misses, and seek_to with a time."""

import json
import shutil
import signal

import pytest
from committed_rows import await_rows, ids_of, once, start_once
from harness import PATIENCE, wait_until
from kafka_jobs import QUICK_GROUP, lookup, order, pipeline, user
from topics import ENRICH, ORDERS, USERS, Topic, flowing, start_job, stop_job, while_running

NEVER = "10m"


def run_until(tenon, sql, output, count, *arguments, **options):
    job = start_once(tenon, sql, output, *arguments, **options)
    await_rows(job, output, count)
    stop_job(job)


def start_and_commit(tenon, sql, output, *arguments, **options):
    """A job that has taken its first checkpoint, and takes no other by itself."""
    job = start_once(tenon, sql, output, *arguments, **{"interval": NEVER, **options})
    while_running(job, (tenon / options.get("state", "state") / "checkpoint").exists)
    return job


def hold(job, orders, output, numbers):
    """Brings rows into the open transaction."""
    size = output.size()
    orders.spread(map(order, numbers))
    while_running(job, lambda: output.size() >= size + len(numbers))


def refusal(tenon, kind, sql, url, state="state"):
    return tenon.fails(kind, "run", "-c", sql, "-o", url, "--checkpoint", state)


def headers_of(message):
    return {name: value.decode() for name, value in message.headers()}


def forget_stamp(broker, output):
    name = f"tenon-{output.name}"
    broker.admin.delete_consumer_groups([name])[name].result()


def test_rows_appear_with_their_checkpoint(tenon, broker):
    orders, output, sql = pipeline(broker)
    job = start_and_commit(tenon, sql, output)
    hold(job, orders, output, range(100))
    assert output.rows() == []
    job.kill()
    job.wait()
    run_until(tenon, sql, output, 100)
    assert ids_of(output) == list(range(100))
    assert output.size() > 200


def test_a_clean_stop_commits(tenon, broker):
    orders, output, sql = pipeline(broker)
    job = start_and_commit(tenon, sql, output)
    hold(job, orders, output, range(100))
    stop_job(job)
    wait_until(lambda: ids_of(output) == list(range(100)))
    assert tenon.read("state.log") == ""


@pytest.mark.parametrize("state", ["memory", "disk"])
def test_a_restart_takes_the_checkpoint_that_kafka_committed(tenon, broker, state):
    orders, output, sql = pipeline(broker)
    sql = f"SET state = '{state}';" + sql
    orders.spread(map(order, range(10)))
    run_until(tenon, sql, output, 10)
    shutil.copytree(tenon / "state", tenon / "earlier")
    orders.spread(map(order, range(10, 20)))
    run_until(tenon, sql, output, 20)

    # As after a crash between the commit and the renaming.
    (tenon / "state/checkpoint").rename(tenon / "state/checkpoint.next")
    shutil.copytree(tenon / "earlier", tenon / "state", dirs_exist_ok=True)
    assert "only a run with guarantee=exactly-once" in refusal(tenon, "checkpoint", sql, output.url)
    orders.spread(map(order, range(20, 30)))
    run_until(tenon, sql, output, 30)
    assert ids_of(output) == list(range(30))

    # As after one before the commit: the next checkpoint covers rows that the topic lacks.
    orders.spread(map(order, range(30, 40)))
    shutil.copytree(tenon / "state", tenon / "copy")
    other = Topic(broker)
    run_until(tenon, sql, other, 10, state="copy")
    shutil.copy(tenon / "copy/checkpoint", tenon / "state/checkpoint.next")
    run_until(tenon, sql, output, 40)
    assert ids_of(output) == list(range(40))
    assert all(row["name"] == f"user {row['id']}" for row in output.rows())


def test_a_lost_or_outdated_folder_is_refused_and_fences_nobody(tenon, broker):
    orders, output, sql = pipeline(broker)
    orders.spread(map(order, range(10)))
    run_until(tenon, sql, output, 10)
    shutil.copytree(tenon / "state", tenon / "outdated")
    job = start_once(tenon, sql, output)
    orders.spread(map(order, range(10, 20)))
    await_rows(job, output, 20)
    assert "holds none of that job" in refusal(tenon, "checkpoint", sql, once(output), "lost")
    assert "holds number" in refusal(tenon, "checkpoint", sql, once(output), "outdated")
    orders.spread(map(order, range(20, 30)))
    await_rows(job, output, 30)
    stop_job(job)
    assert ids_of(output) == list(range(30))
    run_until(tenon, sql, output, 60, state="lost", more="&name=anew")


def test_an_old_instance_is_fenced(tenon, broker):
    orders, output, sql = pipeline(broker)
    old = start_and_commit(tenon, sql, output)
    hold(old, orders, output, range(100))
    shutil.copytree(tenon / "state", tenon / "copy")
    new = start_once(tenon, sql, output, state="copy")
    await_rows(new, output, 100)
    with flowing(orders, lambda number: order(100 + number)) as sent:
        assert old.wait(PATIENCE) == 1
    assert "this job is fenced" in tenon.read("state.log")
    await_rows(new, output, 100 + len(sent))
    stop_job(new)
    assert ids_of(output) == list(range(100 + len(sent)))


def test_a_transaction_that_times_out_is_done_again(tenon, broker):
    orders, output, sql = pipeline(broker)
    short = "&kafka.transaction.timeout.ms=4000"
    job = start_and_commit(tenon, sql, output, interval="3s", more=short)
    hold(job, orders, output, range(100))
    job.send_signal(signal.SIGSTOP)
    size = output.size()
    # The broker writes markers when it aborts.
    wait_until(lambda: output.size() > size)
    job.send_signal(signal.SIGCONT)
    await_rows(job, output, 100)
    stop_job(job)
    assert ids_of(output) == list(range(100))
    assert "longer than kafka.transaction.timeout.ms" in tenon.read("state.log")


def test_a_commit_without_an_answer_is_settled_by_starting_again(tenon, broker):
    orders, output, sql = pipeline(broker)
    job = start_and_commit(tenon, sql, output, interval="3s")
    hold(job, orders, output, range(100))
    broker.kill()
    while_running(job, lambda: "has had no answer" in tenon.read("state.log"))
    broker.start()
    orders.send(order(100))
    await_rows(job, output, 101)
    stop_job(job)
    assert ids_of(output) == list(range(101))


def test_an_expired_stamp_matters_only_within_a_commit(tenon, broker):
    orders, output, sql = pipeline(broker)
    orders.spread(map(order, range(10)))
    run_until(tenon, sql, output, 10)
    forget_stamp(broker, output)
    shutil.copy(tenon / "state/checkpoint", tenon / "state/checkpoint.next")
    assert "Kafka knows no commit" in refusal(tenon, "checkpoint", sql, once(output))
    (tenon / "state/checkpoint.next").unlink()
    orders.spread(map(order, range(10, 20)))
    run_until(tenon, sql, output, 20)
    assert ids_of(output) == list(range(20))
    assert "goes on from its folder unchecked" in tenon.read("state.log")


@pytest.mark.parametrize("strategy", ["range", "cooperative-sticky"])
def test_members_hand_partitions_on_between_checkpoints(tenon, broker, strategy):
    options = f"{QUICK_GROUP}, kafka.partition.assignment.strategy = '{strategy}'"
    orders, output, sql = pipeline(broker, f"group = '{strategy}', {options}")
    with flowing(orders, order) as sent:
        first = start_and_commit(tenon, sql, output, state="a")
        while_running(first, lambda: output.size() > 500)
        second = start_and_commit(tenon, sql, output, state="b")
        while_running(second, lambda: orders.shares(strategy) == [2, 2])
        stop_job(first)
        while_running(second, lambda: orders.shares(strategy) == [4])
    stop_job(second)
    sent.append(len(sent))
    orders.send(order(sent[-1]))
    run_until(tenon, sql, output, len(sent), state="b")
    assert ids_of(output) == sent
    assert orders.committed(strategy) == len(sent)


def test_a_member_that_was_expelled_commits_nothing(tenon, broker):
    orders, output, sql = pipeline(broker, f"group = 'expels', {QUICK_GROUP}")
    frozen = start_and_commit(tenon, sql, output, state="a")
    while_running(frozen, lambda: orders.shares("expels") == [4])
    hold(frozen, orders, output, range(100))
    hold(frozen, orders, output, range(100, 200))
    frozen.send_signal(signal.SIGSTOP)
    other = start_once(tenon, sql, output, state="b")
    while_running(other, lambda: orders.committed("expels") == 200)
    frozen.send_signal(signal.SIGCONT)
    while_running(frozen, lambda: orders.shares("expels") == [2, 2])
    assert "going on from the last commit" in tenon.read("a.log")
    stop_job(frozen)
    await_rows(other, output, 200)
    stop_job(other)
    assert ids_of(output) == list(range(200))


def test_a_two_way_join_gives_each_pair_once(tenon, broker):
    left, right, output = Topic(broker, 2), Topic(broker, 2), Topic(broker)
    sql = left.stream("l", ORDERS) + right.stream("r", ORDERS)
    sql += "SELECT l.id FROM l JOIN r ON l.id = r.id"
    left.spread(map(order, range(100)))
    right.spread(map(order, range(50)))
    run_until(tenon, sql, output, 50)
    before = tenon / "state/checkpoint"
    inode = before.stat().st_ino
    job = start_once(tenon, sql, output, interval=NEVER)
    while_running(job, lambda: before.stat().st_ino != inode)
    hold(job, right, output, range(50, 100))
    job.kill()
    job.wait()
    run_until(tenon, sql, output, 100)
    assert ids_of(output) == list(range(100))


def test_a_file_drives_and_the_query_changes(tenon, broker):
    output = Topic(broker)
    arguments = ("-o", once(output), "--checkpoint", "state", "--stream", "o=o.csv")
    tenon.write("o.csv", "id,n\n1,10\n2,20\n")
    for _ in range(2):
        tenon.ok("run", "-c", "SELECT id FROM o", *arguments)
    tenon.append("o.csv", "3,30\n")
    tenon.fails("checkpoint", "run", "-c", "SELECT id, n FROM o", *arguments)
    tenon.ok("run", "-c", "SELECT id, n FROM o", *arguments, "--accept-changes")
    wait_until(lambda: output.rows() == [{"id": 1}, {"id": 2}, {"id": 3, "n": 30}])


@pytest.mark.parametrize("guarantee", ["at-least-once", "exactly-once"])
def test_rejects_and_misses_go_to_topics(tenon, broker, guarantee):
    orders, output, sql = pipeline(broker)
    rejects, misses = Topic(broker), Topic(broker)
    arguments = ["-o", f"{output.url}?guarantee={guarantee}", "--checkpoint", "state"]
    arguments += ["--rejects", rejects.url, "--misses", misses.url, "--checkpoint-interval", NEVER]
    job = start_job(tenon, sql, *arguments)
    if guarantee == "exactly-once":
        while_running(job, (tenon / "state/checkpoint").exists)
    unmatched = json.dumps({"id": 2, "user_id": 777}).encode()
    for value in [order(1), b"\xff\x00 no JSON", unmatched]:
        orders.send(value, partition=1)
    while_running(job, lambda: rejects.size() and misses.size())
    if guarantee == "exactly-once":
        assert rejects.messages() == misses.messages() == []
        job.kill()
        job.wait()
        job = start_job(tenon, sql, *arguments[:-2], "--checkpoint-interval", "100ms")
        await_rows(job, misses, 1)
    stop_job(job)
    [reject], [miss] = rejects.messages(), misses.messages()
    assert reject.value() == b"\xff\x00 no JSON"
    told = headers_of(reject)
    assert told.pop("tenon.reason")
    assert told == {
        "tenon.relation": "orders",
        "tenon.source": orders.name,
        "tenon.position": "partition 1 offset 1",
        "tenon.late": "false",
    }
    assert miss.value() == unmatched
    assert headers_of(miss) == {
        "tenon.join": "u",
        "tenon.key": "[777]",
        "tenon.reason": "no_such_key",
        "tenon.source": orders.name,
        "tenon.position": "partition 1 offset 2",
    }


def test_a_row_that_is_too_large_ends_the_job(tenon, broker):
    output = Topic(broker, config={"max.message.bytes": "1000"})
    tenon.write("o.csv", f"text\n{'x' * 2000}\n")
    assert "refused a row of" in refusal(tenon, "io", "SELECT * FROM 'o.csv'", once(output))
    assert output.rows() == []


NOON = 1_767_268_800_000


@pytest.mark.parametrize("group", ["", ", group = 'seeks'"])
def test_seek_to_a_time(tenon, broker, group):
    orders = Topic(broker, 3, {"retention.ms": "-1"})
    users, output = Topic(broker), Topic(broker)
    for number, (partition, time) in enumerate([(0, -1), (0, 0), (0, 1), (1, -5), (2, 7)]):
        orders.producer.produce(
            orders.name, json.dumps(order(number)), partition=partition, timestamp=NOON + time
        )
    orders.producer.flush()
    sql = orders.stream("orders", ORDERS, f"seek_to = '2026-01-01 13:00:00+01'{group}")
    sql += users.stream("users", USERS) + ENRICH
    run_until(tenon, sql, output, 3)
    orders.send(order(5), partition=1)
    run_until(tenon, sql, output, 4)
    assert ids_of(output) == [1, 2, 4, 5]


def test_a_build_side_that_seeks_to_a_time_has_a_history(tenon, broker):
    users = Topic(broker, config={"retention.ms": "-1"})
    for number in range(1, 5):
        users.producer.produce(users.name, json.dumps(user(number)), timestamp=NOON + number)
    users.producer.flush()
    arguments = lookup(tenon, users, "seek_to = '2026-01-01 12:00:00.0025'", "table(users)")
    assert tenon.rows(*arguments) == ["user 3", "user 4"]
