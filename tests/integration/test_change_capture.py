"""Jobs on a real Debezium give the rows that PostgreSQL gives for the same join."""

import itertools
import signal

import pytest
from change_capture import POSTGRESQL, VARIANTS, Connect
from harness import wait_until
from kafka_broker import Broker
from postgres_server import Server
from topics import Topic, start_job, while_running

NUMBERS = itertools.count()
JOIN = "SELECT o.id, u.name, length(u.bio) FROM orders o LEFT JOIN users u ON o.user_id = u.id"
TABLES = """
CREATE TABLE users (id bigint PRIMARY KEY, name text, bio text);
ALTER TABLE users ALTER bio SET STORAGE EXTERNAL;
CREATE TABLE orders (id bigint PRIMARY KEY, user_id bigint);
"""
TOASTED = "repeat('b', 3000)"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("kafka")) as broker, Server(POSTGRESQL) as database:
        database.sql("CREATE PUBLICATION everything FOR ALL TABLES")
        yield broker, database


def count_of(text, topic):
    return sum(text in (message.value() or b"") for message in topic.messages())


class Shop:
    """Users and orders in a schema of their own, and their topics."""

    def __init__(self, tenon, servers, variants=("noschema",), partitions=1, config=None):
        self.tenon, (self.broker, self.database) = tenon, servers
        self.schema = f"shop{next(NUMBERS)}"
        self.sql(f"CREATE SCHEMA {self.schema}; {TABLES}")
        self.variants = variants
        self.users = {
            v: Topic(self.broker, partitions, config, f"{v}.{self.schema}.users") for v in variants
        }
        self.captured_orders = [
            Topic(self.broker, name=f"{v}.{self.schema}.orders") for v in variants
        ]
        self.orders = Topic(self.broker)

    def sql(self, script):
        return self.database.sql(f"SET search_path = {self.schema}; {script}")

    def connect(self):
        return Connect(self.tenon.folder, self.broker, self.database, self.schema, self.variants)

    def add_users(self, first, last, bio="NULL"):
        numbers = f"generate_series({first}, {last}) n"
        self.sql(f"INSERT INTO users SELECT n, 'user ' || n, {bio} FROM {numbers}")

    def order(self, first, last):
        """One order for each user, which reaches tenon by a way that is faster than Debezium."""
        self.sql(f"INSERT INTO orders SELECT n, n FROM generate_series({first}, {last}) n")
        self.orders.spread({"id": n, "user_id": n} for n in range(first, last + 1))

    def await_messages(self, count):
        wait_until(lambda: all(topic.size() >= count for topic in self.users.values()))

    def start(self, options="", variant="noschema", form="debezium-json", orders=None):
        columns = "id BIGINT, name VARCHAR, bio VARCHAR, PRIMARY KEY (id)"
        sql = self.users[variant].stream("users", columns, f"format = '{form}'{options}")
        sql += orders or self.orders.stream("orders", "id BIGINT, user_id BIGINT")
        (self.tenon / "out.csv").unlink(missing_ok=True)
        return start_job(self.tenon, sql + JOIN, "-o", "out.csv")

    def assert_agrees(self, job):
        expected = self.sql(JOIN + " ORDER BY o.id")
        while_running(job, lambda: self.tenon.read("out.csv").count("\n") > len(expected))
        assert self.tenon.read("out.csv").splitlines()[1:] == expected


@pytest.mark.parametrize("partitions", [1, 3])
def test_a_job_that_starts_before_the_snapshot(tenon, servers, partitions):
    shop = Shop(tenon, servers, partitions=partitions)
    shop.add_users(1, 10_000)
    shop.order(1, 10_000)
    job = shop.start(", await_snapshot = true")
    with shop.connect():
        shop.assert_agrees(job)


def test_a_job_that_starts_during_the_snapshot(tenon, servers):
    shop = Shop(tenon, servers, partitions=3)
    shop.add_users(1, 100_000)
    shop.order(90_001, 100_000)
    with shop.connect() as connect:
        shop.await_messages(100)
        connect.process.send_signal(signal.SIGSTOP)
        assert shop.users["noschema"].size() < 90_000
        job = shop.start()
        while_running(job, lambda: "snapshot has not ended" in tenon.read("log"))
        connect.process.send_signal(signal.SIGCONT)
        shop.assert_agrees(job)


def test_a_job_that_was_paused_or_whose_broker_restarted(tenon, servers):
    shop = Shop(tenon, servers)
    shop.add_users(1, 2)
    with shop.connect():
        job = shop.start(", await_snapshot = true")
        shop.order(1, 2)
        shop.assert_agrees(job)
        job.send_signal(signal.SIGSTOP)
        shop.add_users(3, 10_002)
        shop.await_messages(10_002)
        shop.order(3, 10_002)
        job.send_signal(signal.SIGCONT)
        shop.assert_agrees(job)
        shop.broker.kill()
        shop.broker.start()
        shop.add_users(10_003, 11_000)
        shop.await_messages(11_000)
        shop.order(10_003, 11_000)
        shop.assert_agrees(job)


def test_a_user_and_an_order_of_one_transaction(tenon, servers):
    shop = Shop(tenon, servers)
    shop.add_users(-1, 0)
    orders = shop.captured_orders[0].stream(
        "orders", "id BIGINT, user_id BIGINT", "format = 'debezium-json', changes = 'inserts'"
    )
    with shop.connect():
        shop.await_messages(2)
        job = shop.start(", wait_on_miss = INTERVAL '30' SECOND", orders=orders)
        both = "INSERT INTO orders VALUES ({0}, {0}); INSERT INTO users VALUES ({0}, 'new')"
        shop.sql("".join(f"BEGIN; {both.format(n)}; COMMIT;" for n in range(1, 1001)))
        shop.assert_agrees(job)


def test_a_toasted_row_changes_its_key_in_every_form_of_feed(tenon, servers):
    shop = Shop(tenon, servers, list(VARIANTS), partitions=3)
    shop.add_users(1, 20, TOASTED)
    with shop.connect():
        shop.await_messages(20)
        shop.sql("UPDATE users SET id = id + 20 WHERE id <= 10")
        shop.sql("UPDATE users SET name = 'renamed'; DELETE FROM users WHERE id = 11")
        # These reach every partition, after all of the above.
        shop.add_users(100, 199, "'the end'")
        for topic in shop.users.values():
            wait_until(lambda topic=topic: count_of(b"the end", topic) == 100)
    shop.order(1, 30)
    for variant in VARIANTS:
        job = shop.start(variant=variant)
        shop.assert_agrees(job)
        job.kill()


def test_wrapped_and_flattened_rows_read_as_json(tenon, servers):
    shop = Shop(tenon, servers, ["unwrapschema", "rewrite"])
    shop.add_users(1, 20, TOASTED)
    with shop.connect():
        shop.await_messages(20)
        shop.sql("UPDATE users SET name = 'renamed'; DELETE FROM users WHERE id = 11")
        shop.await_messages(41)
    shop.order(1, 20)
    for variant, form in [("unwrapschema", "upsert-json"), ("rewrite", "json")]:
        job = shop.start(variant=variant, form=form)
        shop.assert_agrees(job)
        job.kill()


def test_a_compacted_topic_whose_toasted_value_is_gone(tenon, servers):
    eager = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
    shop = Shop(tenon, servers, config=eager)
    shop.add_users(1, 2, TOASTED)
    with shop.connect():
        shop.await_messages(2)
        shop.sql("UPDATE users SET name = 'renamed' WHERE id = 1")

        def is_compacted():
            shop.sql("UPDATE users SET bio = 'short' WHERE id = 2")
            return shop.users["noschema"].messages()[0].offset() > 1

        wait_until(is_compacted)
    shop.order(1, 2)
    job = shop.start()
    while_running(job, lambda: tenon.read("out.csv").endswith("1,renamed,\n2,user 2,5\n"))
    assert "no earlier value is known" in tenon.read("log")


def test_keys_that_moved_to_new_partitions(tenon, servers):
    shop = Shop(tenon, servers)
    users = shop.users["noschema"]
    shop.add_users(1, 50_000)
    with shop.connect():
        shop.await_messages(50_000)
        users.grow_to(4)

        def writes_to_new_partitions():
            shop.sql("UPDATE users SET name = name WHERE id <= 9")
            return any(shop.broker.end_offsets(users.name)[1:])

        wait_until(writes_to_new_partitions)
        shop.sql("UPDATE users SET name = 'new' WHERE id > 49000")
        wait_until(lambda: count_of(b'"new"', users) == 1000)
    shop.order(49_001, 50_000)
    shop.assert_agrees(shop.start())
