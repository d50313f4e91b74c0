"""Streams of a real PostgreSQL: changes, their order, and transactions."""

import os
import threading
import time

import pytest
from databases import CHECKPOINT, ENRICH, PROBES, SHOP, Job, lookup
from harness import wait_until

LARGE = "repeat('x', 9000)"
# Transactions are posted in parts, and held on disk, from this size on.
THRESHOLDS = pytest.mark.parametrize("thresholds", ["", "3"])


def environment(thresholds):
    return os.environ | ({"TENON_THRESHOLDS": thresholds} if thresholds else {})


def test_a_probe_meets_every_change_that_was_committed_before_it(tenon, db):
    db.sql(SHOP + "INSERT INTO users VALUES (1, 'ann'), (2, 'bob')")
    job = Job(tenon, lookup(db.stream("users")))
    assert job.ask(1, 2, 3) == ["ann", "bob", ""]
    for change, names in [
        ("INSERT INTO users VALUES (3, 'cy')", ["ann", "bob", "cy"]),
        ("UPDATE users SET name = 'bo' WHERE id = 2", ["ann", "bo", "cy"]),
        ("DELETE FROM users WHERE id = 1", ["", "bo", "cy"]),
        ("UPDATE users SET id = 1 WHERE id = 3", ["cy", "bo", ""]),
        ("BEGIN; DELETE FROM users; ROLLBACK", ["cy", "bo", ""]),
        ("ALTER TABLE users DROP bio, ADD age int; UPDATE users SET name = name || '!'", None),
        (
            "BEGIN; TRUNCATE orders, users; INSERT INTO users VALUES (3, 'di'); COMMIT",
            ["", "", "di"],
        ),
    ]:
        db.sql(change)
        assert job.ask(1, 2, 3) == (names or ["cy!", "bo!", ""])
    assert db.slots("temporary") == ["t"]
    job.stop()
    assert job.stderr() == ""
    wait_until(lambda: db.slots() == [])


@pytest.mark.parametrize("identity", ["DEFAULT", "FULL"])
def test_a_large_value_outlasts_updates_that_leave_it_out(tenon, db, identity):
    db.sql(f"""{SHOP} ALTER TABLE users REPLICA IDENTITY {identity};
               INSERT INTO users VALUES (1, 'ann', {LARGE}), (2, 'hidden', {LARGE} || 'y')""")
    side = "(SELECT * FROM users WHERE name <> 'hidden')"
    sql = lookup(db.stream("users"), "u.name, length(u.bio)", side)
    job = Job(tenon, sql, "--record", "events")
    answers = job.ask(1, 2)
    db.sql("UPDATE users SET name = 'new' || id")
    answers += job.ask(1, 2)
    db.sql("UPDATE users SET id = 3 WHERE id = 1")
    answers += job.ask(1, 3)
    assert answers == ["ann,9000", ",", "new1,9000", "new2,9001", ",", "new1,9000"]
    job.stop()
    assert job.stderr() == ""
    assert ('"unchanged":["bio"]' in tenon.read("events")) == (identity == "DEFAULT")

    # The recording has the columns and the key, so the replay needs no server.
    tenon.write("job.sql", sql.replace(db.name, "no_such_database"))
    replayed = tenon.ok("replay", "job.sql", "events").stdout
    assert [line.count("9000") for line in replayed.splitlines()] == [1, 0, 1, 0, 0, 1]


def test_a_stream_without_a_key_needs_the_whole_old_row(tenon, db):
    db.sql(f"{SHOP} INSERT INTO users VALUES (1, 'ann', {LARGE})")
    keyless = db.stream("users", columns="(id INTEGER, name VARCHAR)")
    sql = lookup(keyless, side="LATERAL SNAPSHOT(input => TABLE users)")
    error = tenon.fails("io", "run", "-c", sql)
    assert "PRIMARY KEY (id), or: ALTER TABLE public.users REPLICA IDENTITY FULL;" in error
    db.sql("ALTER TABLE users REPLICA IDENTITY FULL")
    job = Job(tenon, sql)
    assert job.ask(1) == ["ann"]
    db.sql("UPDATE users SET bio = ''; UPDATE users SET name = 'an'")
    assert job.ask(1, 2) == ["an", ""]
    db.sql("ALTER TABLE users REPLICA IDENTITY DEFAULT; DELETE FROM users")
    assert "REPLICA IDENTITY FULL" in job.fails("io")


@THRESHOLDS
def test_an_order_meets_its_user_as_of_its_commit(tenon, db, thresholds):
    db.sql(SHOP + "INSERT INTO users VALUES (1, 'old'); INSERT INTO orders VALUES (0, 1)")
    # A side that must catch up makes the scheduler read orders ahead.
    tenon.write("notes.csv", "id\n1\n")
    notes = "CREATE STREAM notes (id INTEGER, PRIMARY KEY (id)) WITH (path = 'notes.csv');"
    sql = notes + db.shop(ENRICH + " JOIN notes n ON n.id = o.user_id")
    job = Job(tenon, sql, "--follow", env=environment(thresholds))
    assert job.rows(1) == ["0,old"]
    db.sql("""DO $$ BEGIN FOR n IN 1..500 LOOP
                INSERT INTO orders (user_id) SELECT 1 FROM generate_series(1, 4);
                UPDATE users SET name = 'passing';
                INSERT INTO orders (user_id) VALUES (1);
                UPDATE users SET name = n;
                COMMIT;
              END LOOP; END $$""")
    assert job.rows(2500) == [f"{n + 1},{n // 5 + 1}" for n in range(2500)]
    assert len(db.slots()) == 1


def test_a_transaction_of_more_orders_than_fit_in_memory(tenon, db):
    db.sql(SHOP + "ALTER TABLE orders ADD note text; INSERT INTO orders VALUES (0, 1)")
    query = ENRICH + " WHERE o.id % 20000 = 0 AND o.note IS DISTINCT FROM ''"
    job = Job(tenon, "SET memory_limit = '8MB';" + db.shop(query))
    assert job.rows(1) == ["0,"]
    db.sql("""BEGIN;
              INSERT INTO orders SELECT n, 1, repeat('x', 1000) FROM generate_series(1, 60000) n;
              INSERT INTO users VALUES (1, 'last'); COMMIT""")
    assert job.rows(3) == ["20000,last", "40000,last", "60000,last"]


@THRESHOLDS
@pytest.mark.parametrize("catch_up", ["true", "false"])
def test_no_probe_meets_half_a_transaction(tenon, db, thresholds, catch_up):
    db.sql(f"""{SHOP} INSERT INTO users SELECT n, '0', {LARGE} FROM generate_series(1, 200) n;
               CREATE TABLE plans AS SELECT 1 AS id, '0' AS name;
               ALTER TABLE plans ADD PRIMARY KEY (id); ALTER PUBLICATION tenon ADD TABLE plans""")
    streams = "".join(db.stream(s, options=f"catch_up = {catch_up}") for s in ("users", "plans"))
    query = """SELECT a.name, b.name, c.name FROM probes p JOIN users a ON a.id = p.k
               JOIN users b ON b.id = p.k + 199 AND length(b.bio) > 0 JOIN plans c ON c.id = p.k"""
    job = Job(tenon, PROBES + streams + query, env=environment(thresholds))
    assert job.ask(1) == ["0,0,0"]
    rounds = """DO $$ BEGIN FOR n IN 1..30 LOOP
                  UPDATE users SET name = n; UPDATE plans SET name = n; COMMIT;
                END LOOP; END $$"""
    writer = threading.Thread(target=db.sql, args=[rounds])
    writer.start()
    while (row := job.ask(1)[0]) != "30,30,30":
        assert len(set(row.split(","))) == 1
    writer.join()


def test_a_probe_does_not_wait_for_a_large_transaction_that_is_open(tenon, db):
    db.sql(SHOP + "INSERT INTO users VALUES (1, 'ann')")
    job = Job(tenon, lookup(db.stream("users")))
    assert job.ask(1) == ["ann"]
    commit = db.begin("INSERT INTO users SELECT n, 'new' FROM generate_series(2, 20000) n")
    wait_until(lambda: db.sql("SELECT (pg_current_wal_flush_lsn() - '0/0') % 8192") == ["0"])
    assert job.ask(1, 2) == ["ann", ""]
    commit()
    assert job.ask(20000) == ["new"]


def test_a_driving_stream_takes_only_inserts(tenon, db):
    db.sql(SHOP + "INSERT INTO orders VALUES (1, 1)")
    job = Job(tenon, db.stream("orders") + "SELECT id FROM orders")
    assert job.rows(1) == ["1"]
    db.sql("UPDATE orders SET user_id = 2")
    assert "this is an update; WITH (changes = 'inserts')" in job.fails("input")

    latest = db.stream("orders", options="changes = 'inserts', seek_to = 'latest'")
    wait_until(lambda: db.slots() == [])
    job = Job(tenon, latest + "SELECT id FROM orders")
    wait_until(lambda: db.slots(condition="confirmed_flush_lsn IS NOT NULL"))
    db.sql("UPDATE orders SET id = 5; DELETE FROM orders; TRUNCATE orders")
    db.sql("INSERT INTO orders VALUES (2, 1)")
    assert job.rows(1) == ["2"]


def test_the_snapshot_has_the_rows_that_the_publication_has(tenon, db):
    db.sql("""CREATE TABLE users (id int PRIMARY KEY, name text) PARTITION BY RANGE (id);
              CREATE TABLE low PARTITION OF users FOR VALUES FROM (0) TO (5);
              CREATE TABLE high PARTITION OF users DEFAULT;
              INSERT INTO users VALUES (1, 'ann'), (2, 'bob');
              CREATE PUBLICATION tenon FOR TABLE users WHERE (id <> 2)
                WITH (publish_via_partition_root = true)""")
    job = Job(tenon, lookup(db.stream("users")))
    assert job.ask(1, 2) == ["ann", ""]
    db.sql("UPDATE users SET id = 7 WHERE id = 1; UPDATE users SET id = 3 WHERE id = 2")
    assert job.ask(1, 2, 3, 7) == ["", "", "bob", "ann"]


@THRESHOLDS
def test_an_asof_join_gets_the_later_change_that_it_waits_for(tenon, db, thresholds):
    db.sql("""CREATE TABLE prices (ts timestamp, price int); CREATE TABLE sales (ts timestamp);
              INSERT INTO prices VALUES ('2026-01-03', 3), ('2026-01-01', 1);
              INSERT INTO sales VALUES ('2026-01-04'), ('2026-01-02');
              CREATE PUBLICATION tenon FOR TABLE prices, sales""")
    watermark = "(WATERMARK FOR ts AS ts)"
    streams = db.stream("prices", columns=watermark) + db.stream("sales", columns=watermark)
    query = "SELECT day(s.ts), p.price FROM sales s ASOF JOIN prices p ON s.ts >= p.ts"
    job = Job(tenon, streams + query, env=environment(thresholds))
    assert job.rows(1) == ["2,1"]
    db.sql("""INSERT INTO sales SELECT '2026-01-05' FROM generate_series(1, 100);
              INSERT INTO prices VALUES ('2026-01-04', 4), ('2026-01-06', 6)""")
    assert job.rows(101) == ["4,4"] + ["5,4"] * 100


def test_wait_on_miss_lets_an_order_meet_a_user_of_a_later_commit(tenon, db):
    db.sql(SHOP + "INSERT INTO users VALUES (1, 'ann'); INSERT INTO orders VALUES (1, 1), (2, 2)")
    users = db.stream("users", options="wait_on_miss = INTERVAL '1' HOUR")
    job = Job(tenon, users + db.stream("orders") + ENRICH)
    assert job.rows(1) == ["1,ann"]
    db.sql("INSERT INTO orders VALUES (3, 1); INSERT INTO users VALUES (2, 'bob')")
    assert job.rows(2) == ["2,bob", "3,ann"]


def test_two_streams_join_both_ways(tenon, db):
    db.sql("""CREATE TABLE a AS SELECT 1 AS k; CREATE TABLE b AS SELECT 2 AS k;
              INSERT INTO a VALUES (2); CREATE PUBLICATION tenon FOR ALL TABLES""")
    job = Job(tenon, db.stream("a") + db.stream("b") + "SELECT k FROM a JOIN b USING (k)")
    assert job.rows(1) == ["2"]
    db.sql("INSERT INTO b VALUES (3), (1); INSERT INTO a VALUES (3)")
    assert job.rows(2) == ["1", "3"]


@pytest.mark.parametrize(
    "change, words",
    [
        ("ALTER TABLE users DROP name", "would miss changes"),
        (
            "BEGIN; ALTER TABLE users DROP name; ALTER TABLE users RENAME bio TO name; END",
            "replaced",
        ),
        (
            "ALTER TABLE users ALTER id TYPE numeric; UPDATE users SET id = id / 2",
            "changed its type",
        ),
        ("ALTER PUBLICATION tenon DROP TABLE users", "would miss changes"),
        ("ALTER PUBLICATION tenon SET (publish = 'insert')", "would miss changes"),
        ("DROP TABLE users; CREATE TABLE users (id int, name text)", "would miss changes"),
    ],
)
def test_a_change_of_the_schema_that_cannot_be_followed_ends_the_job(tenon, db, change, words):
    db.sql(SHOP + "INSERT INTO users VALUES (1, 'ann')")
    job = Job(tenon, lookup(db.stream("users")))
    assert job.ask(1) == ["ann"]
    db.sql("ALTER TABLE users ALTER id TYPE bigint; INSERT INTO users VALUES (5, 'wide')")
    assert job.ask(5) == ["wide"]
    job.await_word('"id" of public.users has changed its type; it is still read as INTEGER')
    db.sql(change)
    assert words in job.fails("input")


def test_a_driving_stream_that_loses_a_column_ends_the_job(tenon, db):
    db.sql(SHOP + "INSERT INTO orders VALUES (1, 1)")
    job = Job(tenon, db.shop())
    assert job.rows(1) == ["1,"]
    db.sql("ALTER TABLE orders DROP user_id; INSERT INTO orders VALUES (2)")
    assert 'no column "user_id" any more' in job.fails("input")


PARTITIONED = """
CREATE TABLE users (id int, name text) PARTITION BY RANGE (id);
CREATE TABLE users_0 PARTITION OF users (PRIMARY KEY (id)) FOR VALUES FROM (0) TO (10);
INSERT INTO users VALUES (1, 'ann'), (2, 'bob');
CREATE PUBLICATION tenon FOR TABLE users WITH (publish_via_partition_root);
"""


@pytest.mark.parametrize(
    "published, harmless, change",
    [
        ("ALL TABLES", "VACUUM FULL users", "ALTER TABLE users SET UNLOGGED"),
        (
            "TABLES IN SCHEMA public",
            "ALTER PUBLICATION tenon ADD TABLE users",
            "ALTER PUBLICATION tenon SET TABLE orders",
        ),
        (
            "TABLES IN SCHEMA public",
            "ALTER PUBLICATION tenon SET (publish_via_partition_root)",
            "ALTER PUBLICATION tenon DROP TABLES IN SCHEMA public",
        ),
    ],
)
def test_a_table_that_is_no_longer_sent_ends_the_job(tenon, db, published, harmless, change):
    db.sql(SHOP.replace("TABLE users, orders", published) + "INSERT INTO users VALUES (1, 'ann')")
    first = Job(tenon, lookup(db.stream("users")), *CHECKPOINT)
    assert first.ask(1) == ["ann"]
    first.stop()
    db.sql(harmless)
    job = Job(tenon, lookup(db.stream("users")), *CHECKPOINT)
    assert job.ask(1) == ["ann"] and "anew" not in job.stderr()
    db.sql(change)
    assert "would miss changes" in job.fails("input")


def test_a_partitioned_table_needs_the_identity_of_its_partitions(tenon, db):
    db.sql(PARTITIONED + "ALTER TABLE users REPLICA IDENTITY FULL")
    sql = lookup(db.stream("users"), side="LATERAL SNAPSHOT(input => TABLE users)")
    cure = "ALTER TABLE public.users_0 REPLICA IDENTITY FULL;"
    assert cure in tenon.fails("io", "run", "-c", sql)
    db.sql(cure + "ALTER TABLE users REPLICA IDENTITY DEFAULT")
    job = Job(tenon, sql)
    assert job.ask(1, 2) == ["ann", "bob"]
    db.sql("UPDATE users SET name = 'an' WHERE id = 1; DELETE FROM users WHERE id = 2")
    assert job.ask(1, 2) == ["an", ""]
    db.sql("ALTER PUBLICATION tenon SET (publish_via_partition_root = false)")
    assert "would miss changes" in job.fails("input")


@pytest.mark.parametrize(
    "constraint, is_loose",
    [("", True), ("PRIMARY KEY DEFERRABLE", True), ("PRIMARY KEY", False), ("UNIQUE", False)],
)
def test_a_key_that_the_server_does_not_keep_unique_is_warned_of(tenon, db, constraint, is_loose):
    db.sql(
        f"""CREATE TABLE users (name text, id int {constraint});
        INSERT INTO users VALUES ('ann', 1);
        ALTER TABLE users REPLICA IDENTITY FULL; CREATE PUBLICATION tenon FOR TABLE users"""
    )
    job = Job(tenon, lookup(db.stream("users", columns="(PRIMARY KEY (id))")))
    assert job.ask(1) == ["ann"]
    assert ("no index keeps the PRIMARY KEY of users unique" in job.stderr()) == is_loose


def test_a_declared_column_is_found_in_its_own_spelling_first(tenon, db):
    db.sql("""CREATE TABLE v ("Name" text, name text); INSERT INTO v VALUES ('upper', 'lower')""")
    assert tenon.rows("-c", db.table("v") + "SELECT name, name_1 FROM v") == ["upper,lower"]
    assert tenon.rows("-c", db.table("v", columns="(name VARCHAR)") + "FROM v") == ["lower"]


def test_the_connection_outlasts_a_blocked_output(tenon, db):
    db.sql(f"""{SHOP} ALTER TABLE orders ADD note text; INSERT INTO orders VALUES (0, 1, '');
               ALTER DATABASE {db.name} SET wal_sender_timeout = '1s'""")
    job = Job(tenon, db.stream("orders") + "SELECT note FROM orders")
    job.rows(1)
    sender = db.slots("active_pid")
    db.sql("INSERT INTO orders SELECT n, 1, repeat('x', 999) FROM generate_series(1, 40000) n")
    waits = "SELECT pid FROM pg_stat_activity WHERE wait_event ~* 'WalSenderWriteData'"
    wait_until(lambda: db.sql(waits))
    time.sleep(3)
    assert db.sql(waits)
    left = 40000 * 1000
    while left > 0:
        piece = job.process.stdout.read(left)
        assert piece, job.stderr()
        left -= len(piece)
    assert db.slots("active_pid") == sender and job.stderr() == ""


def test_a_stop_ends_the_wait_for_a_slot(tenon, db):
    db.sql(SHOP)
    commit = db.begin("INSERT INTO users VALUES (1, 'ann')")
    job = Job(tenon, db.shop(), "--checkpoint", "state")
    job.await_word("transactions that are open")
    job.stop()
    commit()
    wait_until(lambda: db.slots() == [])
