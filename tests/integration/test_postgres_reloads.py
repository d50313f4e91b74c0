"""Tables of a real PostgreSQL under --reload."""

import subprocess
import time

import pytest
from databases import Job, lookup
from harness import wait_until

RELOAD = "--reload", "50ms", "--metrics", "metrics.json"
USERS = """
CREATE TYPE label AS ENUM ('ann', 'bob', 'cy');
CREATE TABLE users (id int PRIMARY KEY, name label); INSERT INTO users VALUES (1, 'ann');
CREATE VIEW seen AS SELECT * FROM users; CREATE TABLE other (v int);
"""


def status(tenon):
    return tenon.metrics().get("tables", {}).get("users", {})


def await_answer(job, name):
    wait_until(lambda: job.ask(1) == [name])


@pytest.mark.parametrize(
    "source", [{}, {"table": "seen"}, {"options": "query = 'SELECT id, name FROM users'"}], ids=str
)
def test_a_table_is_loaded_again_only_when_it_has_changed(tenon, db, source):
    db.sql(USERS)
    job = Job(tenon, lookup(db.table("users", **source)), *RELOAD)
    assert job.ask(1) == ["ann"]
    db.sql("INSERT INTO other VALUES (1); BEGIN; DELETE FROM users; ROLLBACK; VACUUM FREEZE users")
    db.end_connections()
    wait_until(lambda: status(tenon).get("age_seconds", 0) >= 1)
    assert status(tenon)["version"] == 1
    for change, name in [
        ("UPDATE users SET name = 'bob'", "bob"),
        ("ALTER TYPE label RENAME VALUE 'bob' TO 'bo'", "bo"),
        ("TRUNCATE users; INSERT INTO users VALUES (1, 'cy')", "cy"),
        ("UPDATE users SET id = 2", ""),
    ]:
        db.sql(change)
        await_answer(job, name)
    # No snapshot is kept, which would hold VACUUM back.
    open_ones = f"SELECT pid FROM pg_stat_activity WHERE datname = '{db.name}' AND xact_start <"
    time.sleep(0.5)
    assert db.sql(open_ones + " now() - interval '0.5 s'") == []
    job.stop()


def test_a_table_that_never_holds_still_is_followed(tenon, db):
    db.sql("CREATE TABLE users AS SELECT 1 AS id, 0 AS name")
    job = Job(tenon, lookup(db.table("users")), *RELOAD)
    assert job.ask(1) == ["0"]
    writer = subprocess.Popen(db.server.psql(db.name), stdin=subprocess.PIPE, bufsize=0)
    db.sessions.append(writer)
    writer.stdin.write(b"UPDATE users SET name = name + 1 \\watch 0.002\n")
    wait_until(lambda: int(job.ask(1)[0]) > 200)
    assert job.stderr() == ""


def test_the_old_version_stays_while_the_server_is_away_or_the_type_is_another(tenon, db):
    db.sql("CREATE TABLE users AS SELECT 1 AS id, 7 AS name")
    job = Job(tenon, lookup(db.table("users")), *RELOAD)
    assert job.ask(1) == ["7"]
    db.server.stop()
    try:
        job.await_word("stays at version 1: cannot connect")
        assert job.ask(1) == ["7"]
    finally:
        db.server.start()
    db.sql("ALTER TABLE users ALTER name TYPE numeric USING 7.5")
    job.await_word("has changed its type")
    assert job.ask(1) == ["7"]
    db.sql("ALTER TABLE users ALTER name TYPE bigint USING 9")
    await_answer(job, "9")
