"""--listen, and what --metrics has of the same."""

import os
import socket

import pytest
from harness import read_line, wait_until
from watching import Watched, samples_in

LOOKUP = "SELECT o.k, u.name FROM o LEFT JOIN u USING (k)"
LATEST = LOOKUP.replace("LEFT", "LEFT LATEST")
FOLLOWED = ("-c", LATEST, "--stream", "o=o.csv", "--stream", "u=u.csv", "--follow")


@pytest.fixture(autouse=True)
def files(tenon):
    tenon.write("o.csv", "k\n1\n2\n")
    tenon.write("u.csv", "k,name\n1,ann\n")


def test_a_job_that_follows_files_is_ready_and_shows_its_sources(tenon):
    job = Watched(tenon, *FOLLOWED, "-o", "out.csv", "--metrics", "metrics.json")
    assert job.until_status("/ready", 200) == "ready\n"
    assert job.get("/healthz") == (200, "ok\n")
    tenon.append("o.csv", "3\n")
    found = job.until_metric("rows_out_total", lambda rows: rows == 3)
    assert found["ready"] == found["healthy"] == found["gate_open"] == 1
    assert found["source_lag_bytes", "o"] == found["source_lag_bytes", "u"] == 0
    assert found["latency_seconds_count"] == found["latency_seconds_bucket", "+Inf"] == 3
    assert found["latency_seconds_sum"] > 0
    assert found["source_idle_seconds", "u"] > found["source_idle_seconds", "o"]
    assert "checkpoint_age_seconds" not in found and ("source_connected", "u") not in found
    job.stop()
    written = tenon.metrics()
    assert (written["ready"], written["healthy"], written["latency"]["rows"]) == (True, True, 3)
    assert 0 < written["latency"]["p50_seconds"] <= written["latency"]["p99_seconds"]
    assert written["sources"]["u"]["lag_bytes"] == 0 and written["waiting"]["for"] == "nothing"


def test_a_metrics_file_has_the_same_without_a_server(tenon):
    tenon.start("run", *FOLLOWED, "-o", "out.csv", "--metrics", "m.prom")
    wait_until(lambda: samples_in(tenon.read("m.prom")).get("latency_seconds_count") == 2)
    assert samples_in(tenon.read("m.prom"))["source_stalled", "u"] == 0


def test_it_answers_while_a_table_loads(tenon):
    sql = "CREATE TABLE u (k INT, name TEXT) WITH (path = '-', format = 'csv');" + LOOKUP
    job = Watched(tenon, "-c", sql, "--stream", "o=o.csv", "--follow")
    job.process.stdin.write(b"k,name\n1,ann\n")
    found = job.until_metric(("waiting_seconds", "tables"), lambda waited: waited > 0)
    assert found["ready"] == 0 and "rows_in_total" not in found
    assert job.get("/ready") == (503, "waiting for its tables to load\n")
    assert job.get("/healthz")[0] == 200
    job.process.stdin.close()
    job.until_status("/ready", 200)
    assert job.metrics()["waiting_seconds", "tables"] == 0


def test_it_is_not_ready_until_the_gate_opens(tenon):
    declared = """CREATE STREAM u (k INT, name TEXT, PRIMARY KEY (k))
        WITH (path = 'u.json', format = 'debezium-json', await_snapshot = true);"""
    row = '{"op": "r", "after": {"k": %d, "name": "a"}, "source": {"snapshot": "%s"}}\n'
    tenon.write("u.json", row % (1, "true"))
    job = Watched(tenon, "-c", declared + LOOKUP, "--stream", "o=o.csv", "--follow")
    found = job.until_metric(("waiting_seconds", "gate"), lambda waited: waited > 1.2)
    assert found["source_lag_bytes", "o"] == len("k\n1\n2\n")
    status, text = job.get("/ready")
    assert status == 503 and "snapshot" in text
    tenon.append("u.json", row % (2, "last"))
    job.until_status("/ready", 200)


def test_it_answers_while_the_output_is_blocked(tenon):
    tenon.write("o.csv", "k\n" + "1\n" * 2_000_000)
    job = Watched(tenon, *FOLLOWED)
    found = job.until_metric(("waiting_seconds", "output"), lambda waited: waited > 0)
    assert found["source_lag_bytes", "o"] > 0
    assert job.get("/ready")[0] == job.get("/healthz")[0] == 200
    left = len("k,name\n") + 2_000_000 * len("1,ann\n")
    while left:
        left -= len(os.read(job.process.stdout.fileno(), 1 << 20))
    job.until_metric(("source_lag_bytes", "o"), lambda lag: lag == 0)
    assert job.metrics()["waiting_seconds", "output"] == 0


def test_the_age_of_a_checkpoint_outlasts_a_restart(tenon):
    options = ("-o", "out.csv", "--checkpoint", "state", "--checkpoint-interval", "1h")
    job = Watched(tenon, *FOLLOWED, *options)
    job.until_metric("checkpoint_age_seconds", lambda age: age < 60)
    tenon.append("o.csv", "3\n")
    job.until_metric("checkpoint_unsaved_seconds", lambda unsaved: unsaved > 0.2)
    job.until(lambda: tenon.read("out.csv").count("\n") == 4)
    job.stop()
    earlier = (tenon / "state/checkpoint").stat().st_mtime - 500
    os.utime(tenon / "state/checkpoint", (earlier, earlier))
    job = Watched(tenon, *FOLLOWED, *options)
    found = job.until_metric("ready", bool)
    assert 500 <= found["checkpoint_age_seconds"] < 600
    assert (found["checkpoint_unsaved_seconds"], found["rows_in_total"]) == (0, 3)


def test_it_answers_while_a_checkpoint_is_read(tenon):
    options = ("-o", "out.csv", "--checkpoint", "state")
    job = Watched(tenon, *FOLLOWED, *options)
    job.until_status("/ready", 200)
    job.stop()
    (tenon / "state/checkpoint").unlink()
    os.mkfifo(tenon / "state/checkpoint")
    job = Watched(tenon, *FOLLOWED, *options)
    assert (job.get("/ready")[0], job.get("/healthz")[0], job.metrics()["ready"]) == (503, 200, 0)


def test_names_stay_text_and_series_stay_apart(tenon):
    name = '"a""\\\nb"'
    sql = f"""CREATE STREAM {name} WITH (path = 'u.csv');
        SELECT x.k FROM {name} x JOIN {name} y USING (k)"""
    job = Watched(tenon, "-c", sql, "--follow")
    assert read_line(job.process.stdout) == "k"
    names = [key[1] for key in job.metrics() if key[0] == "source_stalled"]
    assert len(names) == 2 and all(each.startswith('a"\\') for each in names)


def test_it_only_reads_and_no_client_holds_it_up(tenon):
    job = Watched(tenon, *FOLLOWED)
    with socket.create_connection(("127.0.0.1", job.port)) as silent:
        silent.sendall(b"GET /met")
        assert job.get("/nothing")[0] == job.get("/metrics", "DELETE")[0] == 404
        job.until_status("/ready", 200)
        job.stop()


def test_a_port_that_is_taken_is_refused_before_anything_is_written(tenon):
    job = Watched(tenon, *FOLLOWED)
    error = tenon.fails("io", "run", *FOLLOWED, "-o", "out.csv", "--listen", str(job.port))
    assert "already in use" in error and "out.csv" not in tenon.names()


@pytest.mark.parametrize("address", ["", "x", ":80", "65536", "-1", "127.0.0.1:", "::1:80", "1 "])
def test_a_bad_address_is_refused(tenon, address):
    assert "--listen" in tenon.fails("usage", "run", "-c", "SELECT 1", "--listen", address)
