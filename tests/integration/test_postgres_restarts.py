"""Checkpoints, slots and reconnects of streams of a real PostgreSQL."""

import os
import random
import shutil
import subprocess
import threading
import time

import pytest
from databases import CHECKPOINT, ENRICH, SHOP, Job, lookup
from harness import wait_until

TO_FILE = (*CHECKPOINT, "-o", "out.csv")
ANN = "INSERT INTO users VALUES (1, 'ann'); INSERT INTO orders (user_id) VALUES (1);"

# It locks a few users, changes them and orders for them in any order, and last notes what each
# order must meet. The locks last until the commit, so that is the state as of that commit.
RANDOM_TRANSACTION = """
CREATE TABLE expected (id bigint, name text, bio text);
CREATE FUNCTION random_transaction() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  ids int[] := ARRAY(SELECT DISTINCT (random() * 20)::int FROM generate_series(1, 3) ORDER BY 1);
  made bigint[] := '{}';
  one int;
  other int;
BEGIN
  PERFORM pg_advisory_xact_lock(id) FROM unnest(ids) id;
  FOR step IN 0..random() * 6 LOOP
    one := ids[1 + floor(random() * cardinality(ids))];
    other := ids[1 + floor(random() * cardinality(ids))];
    CASE floor(random() * 8)
      WHEN 0 THEN DELETE FROM users WHERE id = one;
      WHEN 1 THEN UPDATE users SET id = other
                  WHERE id = one AND NOT EXISTS (SELECT FROM users WHERE id = other);
      WHEN 2, 3 THEN UPDATE users SET name = md5(random()::text) WHERE id = one;
      WHEN 4 THEN INSERT INTO users VALUES (one, 'new', repeat(md5(random()::text), 100))
                  ON CONFLICT (id) DO UPDATE SET bio = excluded.bio;
      ELSE WITH new AS (
             INSERT INTO orders (user_id)
             SELECT one FROM generate_series(1, CASE WHEN random() < 0.01 THEN 500 ELSE 1 END)
             RETURNING id)
           SELECT made || array_agg(id) INTO made FROM new;
    END CASE;
  END LOOP;
  INSERT INTO expected SELECT o.id, u.name, left(u.bio, 8)
  FROM orders o LEFT JOIN users u ON o.user_id = u.id WHERE o.id = ANY (made);
END $$;
"""
WRITERS = """
\\set luck random(1, 10)
BEGIN;
SELECT random_transaction();
\\if :luck = 1
ROLLBACK;
\\else
COMMIT;
\\endif
"""


def output(tenon):
    return tenon.read("out.csv").splitlines()[1:]


def await_output(job, count):
    wait_until(lambda: len(output(job.tenon)) >= count or job.process.poll() is not None)
    assert job.process.poll() is None, job.stderr()
    return output(job.tenon)


def write_until(done, db, script):
    bench = [db.server.bin / "pgbench", "-n", "-c", "2", "-R", "200", "-T", "2", "-f", script]
    while not done.is_set():
        if subprocess.run([*bench, db.url], capture_output=True).returncode != 0:
            time.sleep(0.05)


def test_each_order_once_with_its_user_through_kills_and_restarts(tenon, db):
    db.sql(SHOP + RANDOM_TRANSACTION)
    sql = db.shop(ENRICH.replace("u.name", "u.name, left(u.bio, 8)"))
    luck = random.Random(18)

    def start():
        # With small thresholds, checkpoints fall within transactions.
        sizes = luck.choice([{}, {"TENON_THRESHOLDS": "chunk_bytes=200,batch_bytes=4000"}])
        interval = "--checkpoint-interval", luck.choice(["1ms", "20ms", "200ms"])
        files = "--checkpoint", "state", "-o", "out.csv"
        return Job(tenon, sql, *files, *interval, env=os.environ | sizes)

    job = start()
    # An order that is older than the snapshot would meet its user as of the snapshot.
    wait_until((tenon / "state/checkpoint").exists)
    done = threading.Event()
    writers = threading.Thread(target=write_until, args=[done, db, tenon.write("w.sql", WRITERS)])
    writers.start()
    try:
        for kill in range(100):
            time.sleep(luck.uniform(0, 0.4))
            if kill % 10 == 5:
                db.server.stop(crash=kill % 20 == 5)
                db.server.start()
                time.sleep(luck.uniform(0, 1.5))
            job.kill()
            job = start()
    finally:
        done.set()
        writers.join()

    db.sql("INSERT INTO orders VALUES (0, NULL); INSERT INTO expected VALUES (0)")
    wait_until(lambda: tenon.read("out.csv").endswith("\n0,,\n") or job.process.poll() is not None)
    job.stop()
    expected = db.sql("SELECT * FROM expected")
    assert len(expected) > 2000 and len({row.split(",")[1] for row in expected}) > 100
    assert sorted(output(tenon)) == sorted(expected)
    assert len(db.slots()) == 1


def test_a_checkpoint_within_a_transaction_resumes_there(tenon, db):
    db.sql(SHOP + ANN)
    # The row that traps ends the run, after checkpoints of the rows before it.
    sql = db.shop(ENRICH + " WHERE o.id + 9223372036854775000 * (o.id = 900)::BIGINT > 0")
    options = "--checkpoint", "state", "--checkpoint-interval", "1ms", "-o", "out.csv"
    job = Job(tenon, sql, *options, env=os.environ | {"TENON_THRESHOLDS": "1"})
    await_output(job, 1)
    db.sql("""BEGIN; INSERT INTO orders (user_id) SELECT 1 FROM generate_series(2, 1000);
              UPDATE users SET name = 'an'; COMMIT; UPDATE users SET name = 'later'""")
    job.fails("trap")
    note = (tenon / "state/checkpoint").read_bytes()
    assert 0 < int(note.split(b"postgres-1 ")[1].split(b" ")[3].split(b"\n")[0][:-1]) < 899

    job = Job(tenon, sql, *options, "--rejects", "bad")
    rest = [f"{n},an" for n in range(2, 1001) if n != 900]
    assert await_output(job, 999) == ["1,ann", *rest]


def test_a_job_that_is_killed_within_its_snapshot_begins_anew(tenon, db):
    db.sql(SHOP + ANN + "INSERT INTO orders (user_id) SELECT 1 FROM generate_series(2, 50000)")
    job = Job(tenon, db.shop(), *CHECKPOINT, env=os.environ | {"TENON_THRESHOLDS": "scan_rows=100"})
    job.rows(10000)
    time.sleep(0.1)
    job.kill()
    assert not (tenon / "state/checkpoint").exists()
    slots = db.slots()
    assert f"pg_drop_replication_slot('{slots[0]}')" in job.stderr()

    db.sql("UPDATE users SET name = 'an'")
    job = Job(tenon, db.shop(), *TO_FILE)
    assert await_output(job, 50000) == [f"{n},an" for n in range(1, 50001)]
    assert db.slots() == slots


def test_a_folder_shows_each_order_once(tenon, db):
    db.sql(SHOP + ANN)

    def shown():
        files = (tenon / "out").glob("name=ann/*.csv")
        return sorted(int(row) for file in files for row in file.read_text().splitlines()[1:])

    for count in 1, 2, 3:
        job = Job(tenon, db.shop(), *CHECKPOINT, "-o", "out", "--partition-by", "name")
        wait_until(lambda count=count: len(shown()) >= count)
        assert shown() == list(range(1, count + 1))
        job.kill()
        db.sql("INSERT INTO orders (user_id) VALUES (1)")


def test_a_job_that_fails_before_its_first_checkpoint_leaves_no_slot(tenon, db):
    db.sql(SHOP + ANN)
    tenon.fails("trap", "run", "-c", db.shop(ENRICH + " WHERE u.name::INTEGER = o.id"), *TO_FILE)
    assert db.slots() == []


def is_confirmed(db, lsn):
    return db.slots(f"confirmed_flush_lsn >= '{lsn}'") == ["t"]


def test_the_slot_moves_only_with_a_checkpoint(tenon, db):
    db.sql(SHOP + ANN)
    seldom = "--checkpoint", "state", "--checkpoint-interval", "1h", "-o", "out.csv"
    job = Job(tenon, db.shop(), *seldom)
    wait_until((tenon / "state/checkpoint").exists)
    [lsn] = db.sql("INSERT INTO orders (user_id) VALUES (1) RETURNING pg_current_wal_insert_lsn()")
    await_output(job, 2)
    time.sleep(1)
    assert not is_confirmed(db, lsn)

    # Yet the server need not wait for one to shut down, and the job finds it again.
    db.server.stop()
    job.await_word("is waiting: cannot connect")
    db.server.start()
    db.sql("INSERT INTO orders VALUES (9, 1)")
    assert await_output(job, 3) == ["1,ann", "2,ann", "9,ann"]
    job.stop()
    wait_until(lambda: is_confirmed(db, lsn))

    # The log of other tables is let go too.
    Job(tenon, db.shop(), *TO_FILE)
    [lsn] = db.sql("CREATE TABLE other AS SELECT 1; SELECT pg_current_wal_lsn()")
    wait_until(lambda: is_confirmed(db, lsn))


def test_a_resumed_job_waits_for_its_server_and_keeps_its_columns(tenon, db):
    db.sql(SHOP + ANN)
    sql = db.shop(ENRICH.replace("o.id", "o.*"))
    job = Job(tenon, sql, *TO_FILE)
    wait_until((tenon / "state/checkpoint").exists)
    job.stop()
    db.sql("ALTER TABLE orders ADD note text; INSERT INTO orders VALUES (2, 1, 'added')")
    db.server.stop()
    try:
        tenon.fails("io", "run", "-c", sql)
        job = Job(tenon, sql, *TO_FILE)
        job.await_word("is waiting: cannot connect")
    finally:
        db.server.start()
    assert await_output(job, 2) == ["1,1,ann", "2,1,ann"]


def lose_slot(tenon, db):
    db.drop_slots()
    return "is gone"


def rewind_checkpoint(tenon, db):
    shutil.copy(tenon / "first", tenon / "state/checkpoint")
    return "is ahead of the checkpoint"


def leave_publication(tenon, db):
    db.sql("ALTER PUBLICATION tenon DROP TABLE users; ALTER PUBLICATION tenon ADD TABLE users")
    return "is not the table, in the publication"


def replace_column(tenon, db):
    db.sql("ALTER TABLE users ADD copy text; UPDATE users SET copy = name")
    db.sql("ALTER TABLE users DROP name; ALTER TABLE users RENAME copy TO name")
    return "a column that is read was replaced"


LOSSES = pytest.mark.parametrize(
    "loss", [lose_slot, rewind_checkpoint, leave_publication, replace_column]
)


def run_past_first_checkpoint(tenon, db, sql):
    job = Job(tenon, sql, *TO_FILE)
    wait_until((tenon / "state/checkpoint").exists)
    shutil.copy(tenon / "state/checkpoint", tenon / "first")
    [lsn] = db.sql("INSERT INTO users VALUES (2, 'bob'); SELECT pg_current_wal_lsn()")
    wait_until(lambda: is_confirmed(db, lsn))
    job.stop()


@LOSSES
def test_a_build_side_that_has_lost_its_place_is_loaded_anew(tenon, db, loss):
    db.sql(SHOP + ANN)
    sql = lookup(db.stream("users", options="catch_up = false"), "p.k, u.name")
    run_past_first_checkpoint(tenon, db, sql)
    words = loss(tenon, db)
    db.sql("DELETE FROM users WHERE id = 1; INSERT INTO users (id, name) VALUES (3, 'cy')")
    job = Job(tenon, sql, *TO_FILE)
    job.process.stdin.write(b'{"k": 1}\n{"k": 2}\n{"k": 3}\n')
    assert await_output(job, 3) == ["1,", "2,bob", "3,cy"]
    assert "users is loaded anew" in job.stderr() and words in job.stderr()
    job.stop()

    job = Job(tenon, sql, *TO_FILE)
    job.process.stdin.write(b'{"k": 3}\n')
    assert await_output(job, 4)[3] == "3,cy" and "anew" not in job.stderr()


@LOSSES
def test_a_driving_stream_that_has_lost_its_place_is_an_error(tenon, db, loss):
    db.sql(SHOP + ANN)
    run_past_first_checkpoint(tenon, db, db.shop())
    words = loss(tenon, db)
    error = tenon.fails("checkpoint", "run", "-c", db.shop(), *TO_FILE)
    assert "orders cannot go on without losing or repeating rows" in error and words in error
    assert output(tenon) == ["1,ann"]


def test_a_temporary_slot_ends_with_its_connection(tenon, db):
    db.sql(SHOP + ANN)
    job = Job(tenon, lookup(db.stream("users")))
    assert job.ask(1) == ["ann"]
    db.end_connections("backend_type <> 'walsender'")
    assert job.ask(1) == ["ann"] and "anew" not in job.stderr()
    db.end_connections()
    db.sql("UPDATE users SET id = 2")
    assert job.ask(1, 2) == ["", "ann"]
    assert "users is loaded anew: the temporary slot is gone" in job.stderr()
    job.stop()

    job = Job(tenon, db.shop())
    assert job.rows(1) == ["1,"]
    db.end_connections()
    assert "with --checkpoint" in job.fails("io")


def test_max_staleness_lets_rows_go_on_while_the_server_is_away(tenon, db):
    db.sql(SHOP + ANN)
    job = Job(tenon, lookup(db.stream("users", options="max_staleness = INTERVAL '1' HOUR")))
    assert job.ask(1) == ["ann"]
    db.server.stop()
    try:
        assert job.ask(1) == ["ann"] and "users has not caught up" in job.stderr()
        job.stop()
    finally:
        db.server.start()
