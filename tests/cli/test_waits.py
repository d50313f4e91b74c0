"""A driving row waits for a snapshot, for a build side that lags, and for its match."""

import json
import os
import signal
from pathlib import Path

import pytest
from harness import PATIENCE, read_line, wait_until

FIRST, SECOND, THIRD, LAST = (
    (Path(__file__).parent / "debezium/snapshot-markers.ndjson")
    .read_text()
    .splitlines(keepends=True)
)


def enrich(options):
    sql = f"""
    CREATE STREAM o (id BIGINT) WITH (path = 'orders.json');
    CREATE STREAM u (id BIGINT, name VARCHAR, PRIMARY KEY (id))
      WITH (path = 'users.json', {options});
    SELECT o.id, name FROM o LEFT JOIN u USING (id)"""
    return "run", "-c", sql


def start(tenon, options, *more, **process):
    with open(tenon / "said", "ab") as said:
        arguments = *enrich(options), "--follow", "-o", "out.csv", *more
        return tenon.start(*arguments, stderr=said, **process)


def rows_when_there(tenon, count):
    wait_until(lambda: tenon.read("out.csv").count("\n") > count)
    return tenon.read("out.csv").splitlines()[1:]


def stop(job):
    job.terminate()
    assert job.wait(PATIENCE) == 0


@pytest.mark.parametrize(
    "written, option, words",
    [(FIRST + SECOND, "", "has not ended"), ("", ", await_snapshot = true", "has not begun")],
)
def test_history_ends_with_the_snapshot(tenon, written, option, words):
    tenon.write("users.json", written)
    tenon.write("orders.json", '{"id":200000}\n')
    start(tenon, "format = 'debezium-json'" + option)
    wait_until(lambda: words in tenon.read("said"))
    tenon.append("users.json", THIRD + LAST)
    assert rows_when_there(tenon, 1) == ["200000,u200000"]


def test_a_resumed_job_waits_for_a_snapshot_that_began_meanwhile(tenon):
    tenon.write("users.json", "")
    tenon.write("orders.json", '{"id":-1}\n')
    options = "format = 'debezium-json'", "--checkpoint", "state"
    job = start(tenon, *options)
    rows_when_there(tenon, 1)
    stop(job)
    tenon.append("users.json", FIRST + SECOND)
    tenon.append("orders.json", '{"id":200000}\n')
    start(tenon, *options)
    wait_until(lambda: "to catch up" in tenon.read("said"))
    tenon.append("users.json", THIRD + LAST)
    assert rows_when_there(tenon, 2) == ["-1,", "200000,u200000"]


def test_a_row_of_the_same_moment_may_follow_the_last_of_a_snapshot(tenon):
    markers = enumerate(["first", "last", "true"])
    rows = [{"id": n, "name": "n", "__source_snapshot": marker} for n, marker in markers]
    tenon.write("users.json", "".join(json.dumps(row) + "\n" for row in rows))
    tenon.write("orders.json", '{"id":2}\n')
    assert tenon.quiet_rows(*enrich("format = 'debezium-json'")[1:]) == ["2,n"]


@pytest.mark.parametrize(
    "written, words", [(FIRST + SECOND, "ends inside"), (FIRST, "may be missing"), ("", "is empty")]
)
def test_a_missing_snapshot_is_warned_of_unless_none_is_awaited(tenon, written, words):
    tenon.write("users.json", written)
    tenon.write("orders.json", '{"id":9}\n')
    assert tenon.warns(words, *enrich("format = 'debezium-json'")[1:]) == ["9,"]
    unconcerned = enrich("format = 'debezium-json', await_snapshot = false")
    assert tenon.quiet_rows(*unconcerned[1:]) == ["9,"]


def test_a_row_meets_all_that_was_written_before_it_also_in_a_replay(tenon):
    tenon.write("users.json", '{"id":0,"name":"n"}\n')
    tenon.write("orders.json", '{"id":0}\n')
    slow = {**os.environ, "TENON_THRESHOLDS": "7"}
    job = start(tenon, "format = 'json'", "--record", "events.ndjson", env=slow)
    rows_when_there(tenon, 1)
    job.send_signal(signal.SIGSTOP)
    os.waitpid(job.pid, os.WUNTRACED)
    tenon.append("users.json", "".join(f'{{"id":{n},"name":"n"}}\n' for n in range(1, 2001)))
    tenon.append("orders.json", '{"id":2000}\n')
    job.send_signal(signal.SIGCONT)
    assert rows_when_there(tenon, 2) == ["0,n", "2000,n"]
    stop(job)
    tenon.write("job.sql", enrich("format = 'json'")[2])
    replayed = tenon.ok("replay", "job.sql", "events.ndjson").stdout.splitlines()
    assert [json.loads(line)["row"]["name"] for line in replayed] == ["n", "n"]


def test_rows_that_wait_for_a_match_keep_their_order_across_a_restart(tenon):
    tenon.write("users.json", '{"id":1,"name":"a"}\n')
    tenon.write("orders.json", '{"id":1}\n{"id":2}\n{"id":1}\n')
    options = "wait_on_miss = INTERVAL '1' HOUR", "--checkpoint", "state"
    job = start(tenon, *options)
    rows_when_there(tenon, 1)
    stop(job)
    assert tenon.read("out.csv") == "id,name\n1,a\n"
    start(tenon, *options)
    tenon.append("users.json", '{"id":2,"name":"b"}\n')
    assert rows_when_there(tenon, 3) == ["1,a", "2,b", "1,a"]


def test_a_row_goes_on_as_a_miss_when_its_time_is_up(tenon):
    tenon.write("users.json", "")
    job = tenon.start(
        *enrich("wait_on_miss = INTERVAL '50' MILLISECOND"), "--follow", "--stream", "o=-"
    )
    job.stdin.write(b'{"id":2}\n')
    assert [read_line(job.stdout), read_line(job.stdout)] == ["id,name", "2,"]


def test_a_row_from_a_wrong_clock_is_named_or_set_aside(tenon):
    tenon.write("d.csv", "k,ts\n1,2026-01-01 00:00:00\n")
    tenon.write(
        "e.csv",
        "n,k,ts\n1,1,2026-01-02 00:00:00\n2,1,2099-01-01 00:00:00\n3,1,2026-01-03 00:00:00\n",
    )
    sql = """
    CREATE STREAM e (n INT, k INT, ts TIMESTAMP, WATERMARK FOR ts AS ts) WITH (path = 'e.csv'{});
    CREATE STREAM d (k INT, ts TIMESTAMP, WATERMARK FOR ts AS ts) WITH (path = 'd.csv');
    SELECT n FROM e ASOF JOIN d ON e.k = d.k AND e.ts >= d.ts"""
    assert tenon.warns("moved there by e.csv, line 3", "-c", sql.format("")) == ["1", "2"]
    guarded = sql.format(", max_time_jump = INTERVAL '1' DAY")
    assert tenon.warns("line 3", "-c", guarded, "--metrics", "metrics.json") == ["1", "3"]
    assert tenon.metrics()["early_rows"] == 1
