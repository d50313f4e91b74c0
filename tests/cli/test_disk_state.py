"""State on disk, and checkpoints whose rows are in a store."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess

import pytest
from harness import PATIENCE, TENON, read_line, wait_until

DISK = "SET state = 'disk';"
STREAMS = """
CREATE STREAM o (id BIGINT, k BIGINT) WITH (path = 'o.csv');
CREATE STREAM r (pk BIGINT, k BIGINT, v VARCHAR, PRIMARY KEY (pk))
  WITH (path = 'r.csv', op_column = 'op');
SELECT id, v FROM o LEFT JOIN r USING (k)"""
CHECKPOINTED = ["--checkpoint", "state", "-o", "out.csv"]
FEW_KEYS = {**os.environ, "TENON_THRESHOLDS": "cache_bytes=2000,inline_bytes=1"}


def run(tenon, settings, *options, sql=STREAMS):
    return tenon.rows("-c", settings + sql, *options, env=FEW_KEYS)


def write_streams(tenon, rows=2000):
    tenon.write("o.csv", "id,k\n1,5\n")
    changes = "".join(f"+I,{n},{n},value {n} of the first run\n" for n in range(rows))
    tenon.write("r.csv", "op,pk,k,v\n" + changes)


def snapshot_files(tenon):
    return sorted((tenon / "state/rocksdb").glob("snapshot-*/*"))


def contents(tenon):
    return {
        path: path.read_bytes() for path in [tenon / "state/checkpoint", *snapshot_files(tenon)]
    }


def write_wide_table(tenon, rows):
    keys = random.Random(1).sample(range(rows), rows)
    tenon.write("d.csv", "k,v\n" + "".join(f"{k},{k:0>200}x\n" for k in keys))
    tenon.write("e.csv", "k\n" + "".join(f"{k}\n" for k in range(0, rows + 97, 97)))
    return [f"{k},{k:0>200}x" if k < rows else f"{k}," for k in range(0, rows + 97, 97)]


@pytest.mark.parametrize("kind", ["TABLE", "STREAM"])
def test_the_limit_names_disk_as_a_cure_and_disk_cures_it(tenon, kind):
    wanted = write_wide_table(tenon, 150_000)
    sql = f"""SET memory_limit = '16MB';
        CREATE {kind} d (k BIGINT, v VARCHAR) WITH (path = 'd.csv'{{}});
        SELECT k, v FROM 'e.csv' LEFT LATEST JOIN d USING (k)"""
    assert "SET state = 'disk'" in tenon.fails("limit", "run", "-c", sql.format(""))
    assert tenon.rows("-c", sql.format(", state = 'disk'"), "--metrics", "metrics.json") == wanted
    side = tenon.metrics()["joins"]["d"]
    assert (side["rows"], side["keys"]) == (150_000, 150_000)
    assert side["bytes"] < 6_000_000 and side["fetched_keys"] > 0
    tenon.fails("limit", "run", "-c", DISK + sql.format(", state = 'memory'"))


def test_a_key_too_large_for_memory_is_refused(tenon):
    tenon.write("d.csv", "k,v\n" + "".join(f"1,{n:0>200}x\n" for n in range(100_000)))
    sql = DISK + "SET memory_limit = '16MB'; SELECT v FROM (VALUES (1)) e(k) JOIN 'd.csv' USING (k)"
    assert "rows of one key must fit" in tenon.fails("limit", "run", "-c", sql)


@pytest.mark.parametrize(
    ("type_name", "stored", "probed"),
    [
        ("DOUBLE", "-0.0", "0.0"),
        ("FLOAT", "-nan", "nan"),
        ("INTERVAL", "1 month", "30 days"),
        ("VARCHAR", "x" * 253, "x" * 253),
        ("VARCHAR", "x" * 254, "x" * 254),
        ("HUGEINT", "-1", "-1"),
    ],
)
def test_keys_that_are_equal_are_one_key_on_disk(tenon, type_name, stored, probed):
    sql = f"""CREATE TABLE d (k {type_name}, v INTEGER); INSERT INTO d VALUES ('{stored}', 7);
        SELECT v FROM (VALUES ('{probed}'::{type_name})) e(k) JOIN d USING (k)"""
    one_key = {**os.environ, "TENON_THRESHOLDS": "cache_bytes=1"}
    assert tenon.rows("-c", DISK + sql, "--metrics", "metrics.json", env=one_key) == ["7"]
    assert tenon.metrics()["joins"]["d"]["fetched_keys"] == 1


@pytest.mark.parametrize("kind", ["TABLE", "STREAM"])
def test_a_history_adds_to_long_keys_without_fetching_them(tenon, kind):
    tenon.write("d.csv", "k,t\n" + "".join(f"{t % 50},{t}\n" for t in range(20_000)))
    sql = f"""CREATE {kind} d (k BIGINT, t BIGINT) WITH (path = 'd.csv');
        SELECT d.t FROM (VALUES (7, 12345), (8, 8)) e(k, t) ASOF JOIN d USING (k, t)"""
    assert run(tenon, DISK, "--metrics", "metrics.json", sql=sql) == ["12307", "8"]
    side = tenon.metrics()["joins"]["d"]
    assert (side["rows"], side["keys"]) == (20_000, 50)
    assert side["fetched_keys"] < 100


def test_rows_meet_the_whole_history_while_the_first_checkpoint_is_written(tenon):
    tenon.write("d.csv", "k,t\n" + "".join(f"{t % 50},{t}\n" for t in range(20_000)))
    tenon.write("e.csv", "k,t\n" + "".join(f"{k},99999\n" for k in range(50)))
    sql = DISK + "SELECT d.t FROM e ASOF JOIN d USING (k, t)"
    inputs = ["--stream", "e=e.csv", "--stream", "d=d.csv", "--follow"]
    tenon.start("run", "-c", sql, *inputs, *CHECKPOINTED, env=FEW_KEYS)
    wait_until(lambda: tenon.read("out.csv").count("\n") == 51)
    assert tenon.read("out.csv").split()[1:] == [str(t) for t in range(19_950, 20_000)]


def test_a_window_of_a_left_two_way_join_keeps_to_the_cache(tenon):
    time = "2026-01-01 00:00:00"
    tenon.write(
        "l.csv", "k,v,ts\n" + "".join(f"{n % 1000},{n:x>200},{time}\n" for n in range(120_000))
    )
    tenon.write(
        "r.csv", f"k,ts\n-1,{time[:-1]}5\n" + "".join(f"{k},{time[:-1]}5\n" for k in range(1000))
    )
    watermark = "ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '1' SECOND"
    sql = f"""SET memory_limit = '24MB';
        CREATE STREAM l (k BIGINT, v VARCHAR, {watermark}) WITH (path = 'l.csv');
        CREATE STREAM r (k BIGINT, {watermark}) WITH (path = 'r.csv');
        SELECT count(r.k), sum(length(v))
        FROM l LEFT JOIN r ON l.k = r.k AND date_diff_within(10s, l.ts, r.ts)"""
    one_by_one = {**os.environ, "TENON_THRESHOLDS": "chunk_bytes=65536"}
    assert tenon.rows("-c", DISK + sql, env=one_by_one) == ["120000,24000000"]


SMALL_AND_LARGE = "SELECT a.a, b.b FROM e LEFT LATEST JOIN a USING (k) LEFT LATEST JOIN b USING (k)"


def checkpoint_small_and_large_side(tenon):
    """Leaves `a` in the checkpoint's file, `b` in the store, and two events to read."""
    for name, rows in (("a", 3000), ("b", 60_000)):
        tenon.write(f"{name}.csv", f"k,{name}\n" + "".join(f"{k},{name}{k}\n" for k in range(rows)))
    tenon.write("e.csv", "k\n1\n")
    options = [word for name in "eab" for word in ("--stream", f"{name}={name}.csv")] + CHECKPOINTED
    tenon.ok("run", "-c", SMALL_AND_LARGE, *options)
    tenon.append("e.csv", "2\n2999\n")
    return options


def test_a_small_side_moves_to_disk_beside_one_that_is_in_the_store(tenon):
    options = checkpoint_small_and_large_side(tenon)
    run(tenon, DISK, *options, sql=SMALL_AND_LARGE)
    assert tenon.read("out.csv").split()[1:] == ["a1,b1", "a2,b2", "a2999,b2999"]


def test_a_changed_query_keeps_a_small_side_apart_from_one_that_is_in_the_store(tenon):
    options = checkpoint_small_and_large_side(tenon)
    tenon.ok("run", "-c", f"{SMALL_AND_LARGE} WHERE e.k > 2", *options, "--accept-changes")
    assert tenon.read("out.csv").split()[1:] == ["a1,b1", "a2999,b2999"]


def test_a_restart_removes_what_a_killed_run_left(tenon):
    write_streams(tenon)
    run(tenon, DISK, *CHECKPOINTED)
    kept = list((tenon / "state/rocksdb").iterdir())
    for name in ("snapshot-0000000000000001.tmp", "snapshot-0000000000000002", "tables"):
        tenon.write(f"state/rocksdb/{name}/000001.sst", "left")
    run(tenon, DISK, *CHECKPOINTED)
    assert list((tenon / "state/rocksdb").iterdir()) == kept


@pytest.mark.parametrize("megabytes", [2, 12, 16])
def test_a_disk_that_fills_while_files_are_merged_ends_the_run(tenon, megabytes):
    def on_small_disk(*command):
        mount = f'mount -t tmpfs -o size={megabytes}m none disk && exec "$@"'
        return subprocess.run(
            ["unshare", "-Urm", "sh", "-c", mount, "sh", *command],
            cwd=tenon.folder,
            env={
                **FEW_KEYS,
                "TENON_THRESHOLDS": "cache_bytes=200000,store_bytes=200000,sorted_file_bytes=1",
            },
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    (tenon / "disk").mkdir()
    if not shutil.which("unshare") or on_small_disk("true").returncode != 0:
        pytest.skip("this system lets no user mount a filesystem")
    rng = random.Random(1)
    rows = (f"{rng.getrandbits(60)},x{rng.getrandbits(800):x}\n" for _ in range(90_000))
    tenon.write("d.csv", "k,v\n" + "".join(rows))
    sql = DISK + "SELECT v FROM (VALUES (1)) e(k) JOIN 'd.csv' USING (k)"
    done = on_small_disk(TENON, "run", "-c", sql, "--state-dir", "disk")
    assert done.stderr.startswith("error[io]") and "No space left" in done.stderr


def test_a_primary_key_is_checked_against_rows_that_have_left_memory(tenon):
    tenon.write("d.csv", "k\n" + "".join(f"{k}\n" for k in [*range(5000), 3]))
    sql = """CREATE TABLE d (k BIGINT, PRIMARY KEY (k)) WITH (path = 'd.csv');
        SELECT k FROM (VALUES (1)) e(k) JOIN d USING (k)"""
    assert "for the key d.k = 3" in tenon.fails(
        "cardinality", "run", "-c", DISK + sql, env=FEW_KEYS
    )


def test_a_join_without_a_key_stays_in_memory_and_says_so(tenon):
    sql = DISK + "SELECT a, b FROM (VALUES (1)) e(a) JOIN (VALUES (2)) d(b) ON a < b"
    assert "d stays in memory" in tenon.ok("explain", "-c", sql).stdout
    assert tenon.rows("-c", sql) == ["1,2"]


def test_misses_are_explained_by_rows_on_disk(tenon):
    write_streams(tenon)
    tenon.append("o.csv", "2,6\n3,-1\n")
    assert run(
        tenon,
        DISK,
        "--misses",
        "misses",
        sql=STREAMS.replace("USING (k)", "ON o.k = r.k AND pk % 2 = 1"),
    ) == ["1,value 5 of the first run", "2,", "3,"]
    assert [line["reason"] for line in tenon.json_lines("misses")] == ["filtered", "no_such_key"]


def test_a_state_folder_is_removed_at_the_end_or_by_the_run_after_a_kill(tenon):
    write_streams(tenon)
    sql = DISK + STREAMS.replace("'o.csv'", "'-', format = 'ndjson'")

    def start():
        process = tenon.start(
            "run", "-c", sql, "--state-dir", "disk", "--format", "ndjson", env=FEW_KEYS
        )
        process.stdin.write(b'{"id":1,"k":5}\n')
        assert json.loads(read_line(process.stdout))["v"] == "value 5 of the first run"
        return process

    killed, running = start(), start()
    assert len(list((tenon / "disk").iterdir())) == 2
    killed.kill()
    killed.wait()
    run(tenon, DISK, "--state-dir", "disk")
    assert len(list((tenon / "disk").iterdir())) == 1
    running.stdin.close()
    assert running.wait() == 0
    assert list((tenon / "disk").iterdir()) == []


def test_a_state_folder_that_cannot_be_made_is_named(tenon):
    write_streams(tenon)
    error = tenon.fails("io", "run", "-c", DISK + STREAMS, "--state-dir", "o.csv/x", env=FEW_KEYS)
    assert "o.csv/x" in error


@pytest.mark.parametrize("first", ["", DISK])
@pytest.mark.parametrize("second", ["", DISK])
def test_a_job_goes_on_with_either_kind_of_state(tenon, first, second):
    write_streams(tenon)
    run(tenon, first, *CHECKPOINTED)
    tenon.append("r.csv", "+U,6,5,moved\n-D,7,,\n")
    tenon.append("o.csv", "2,5\n3,6\n4,7\n")
    run(tenon, second, *CHECKPOINTED)
    tenon.append("r.csv", "-D,5,,\n")
    tenon.append("o.csv", "5,5\n6,1999\n")
    run(tenon, first, *CHECKPOINTED, "--metrics", "metrics.json")
    assert tenon.read("out.csv").splitlines()[2:] == [
        *("2,value 5 of the first run", "2,moved", "3,", "4,"),
        *("5,moved", "6,value 1999 of the first run"),
    ]
    assert tenon.metrics()["joins"]["r"]["rows"] == 1998
    assert len(list((tenon / "state/rocksdb").iterdir())) == 1


@pytest.mark.parametrize(("rows", "is_in_store"), [(1000, False), (30_000, True)])
def test_only_a_large_side_in_memory_needs_a_store(tenon, rows, is_in_store):
    write_streams(tenon, rows)
    tenon.ok("run", "-c", STREAMS, *CHECKPOINTED)
    assert bool(snapshot_files(tenon)) == is_in_store


@pytest.mark.parametrize("settings", ["", DISK])
def test_a_checkpoint_writes_what_changed(tenon, settings):
    def sorted_files():
        sizes = (path.stat() for path in snapshot_files(tenon) if path.suffix == ".sst")
        return {(size.st_ino, size.st_size) for size in sizes}

    write_streams(tenon, 50_000)
    tenon.ok("run", "-c", settings + STREAMS, *CHECKPOINTED)
    before = sorted_files()
    tenon.append("r.csv", "".join(f"+U,{n},{n},changed\n" for n in range(0, 50_000, 100)))
    tenon.ok("run", "-c", settings + STREAMS, *CHECKPOINTED)
    written = sum(size for _, size in sorted_files() - before)
    assert 0 < written < sum(size for _, size in before) / 10


@pytest.mark.parametrize("settings", ["", DISK])
def test_damage_to_any_file_is_named_and_a_copy_mends_it(tenon, settings):
    write_streams(tenon)
    run(tenon, settings, *CHECKPOINTED)
    # These meet every key.
    tenon.append("o.csv", "".join(f"2,{k}\n" for k in range(2000)))
    tenon.append("r.csv", "".join(f"+U,{k},{k},new\n" for k in range(2000)))
    for path in snapshot_files(tenon):
        whole = path.read_bytes()
        if path.name.startswith("OPTIONS") or not whole:
            continue
        flipped = bytes([whole[0] ^ 1]) + whole[1:]
        for damaged in (None, b"", whole[: len(whole) // 2], flipped):
            path.unlink()
            if damaged is not None:
                path.write_bytes(damaged)
            error = tenon.fails("checkpoint", "run", "-c", settings + STREAMS, *CHECKPOINTED)
            assert "state/rocksdb" in error
            path.write_bytes(whole)
    shutil.move(tenon / "state/rocksdb", tenon / "away")
    assert "missing" in tenon.fails("checkpoint", "run", "-c", settings + STREAMS, *CHECKPOINTED)
    shutil.copytree(tenon / "away", tenon / "state/rocksdb", dirs_exist_ok=True)
    run(tenon, settings, *CHECKPOINTED)
    assert tenon.read("out.csv").splitlines()[2:] == ["2,new"] * 2000


@pytest.mark.parametrize("settings", ["", DISK])
def test_a_full_disk_leaves_the_last_checkpoint_usable(tenon, settings):
    write_streams(tenon)
    run(tenon, settings, *CHECKPOINTED)
    before = contents(tenon)
    rng = random.Random(1)
    tenon.append("r.csv", "".join(f"+U,{k},{k},{rng.getrandbits(999):x}\n" for k in range(6, 9000)))
    tenon.append("o.csv", "2,5\n")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    command = ["run", "-c", settings + STREAMS, *CHECKPOINTED]
    assert "state/rocksdb" in tenon.fails("io", *command, preexec_fn=small_disk)
    assert contents(tenon) == before
    tenon.ok(*command)
    assert tenon.read("out.csv").splitlines()[1:] == [f"{n},value 5 of the first run" for n in "12"]


def test_a_table_on_disk_is_reloaded(tenon):
    def publish(version):
        tenon.write("next.csv", "k,v\n" + "".join(f"{k},{version}\n" for k in range(3000)))
        (tenon / "next.csv").rename(tenon / "d.csv")

    def answer(key):
        process.stdin.write(b'{"k":%d}\n' % key)
        return json.loads(read_line(process.stdout))["v"]

    publish("old")
    sql = """CREATE STREAM e (k BIGINT) WITH (path = '-', format = 'ndjson');
        SELECT v FROM e LEFT JOIN 'd.csv' USING (k)"""
    process = tenon.start("run", "-c", DISK + sql, "--format", "ndjson", env=FEW_KEYS)
    assert answer(1) == "old"
    publish("new")
    process.send_signal(signal.SIGHUP)
    wait_until(lambda: answer(2) == "new")
    assert {answer(key) for key in range(0, 3000, 100)} == {"new"}
