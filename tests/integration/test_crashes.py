"""SIGKILL at random moments, and checkpoints damaged at many places."""

import os
import random
import shutil
import subprocess
import time
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import pytest

KILLS_FOR_EACH_JOB = 50
# With sorted files this small, RocksDB is merging them for much of the time.
SMALL_FILES = "store_bytes=200000,sorted_file_bytes=20000,slice_rows=500"
STATES = {
    "memory": ("", ""),
    "memory, in small files": ("", SMALL_FILES),
    "disk": ("SET state = 'disk';", f"cache_bytes=1500000,live_store_bytes=100000,{SMALL_FILES}"),
}
OUTPUTS = ["out", "rejects", "misses"]
RUN = ["run", "job.sql", "-o", "out", "--rejects", "rejects", "--misses", "misses"]
CHECKPOINTS = ["--checkpoint", "state", "--checkpoint-interval", "5ms"]

WATERMARK = "WATERMARK FOR ts AS ts - INTERVAL '5' SECOND"
DECLARE = f"""
CREATE STREAM o (id BIGINT, k BIGINT, ts TIMESTAMP, {WATERMARK}) WITH (path = 'o.csv');
CREATE STREAM r (k BIGINT, v VARCHAR, ts TIMESTAMP, {WATERMARK}) WITH (path = 'r.csv');
SELECT o.id, r.v FROM o """
JOBS = {
    "latest": ("csv", "LEFT LATEST JOIN r USING (k)"),
    "snapshot": ("ndjson", "JOIN LATERAL SNAPSHOT(input => TABLE r) AS r USING (k)"),
    "asof": ("ndjson", "LEFT ASOF JOIN r ON o.k = r.k AND o.ts >= r.ts"),
    "two-way": ("csv", "LEFT JOIN r ON o.k = r.k AND date_diff_within(10m, o.ts, r.ts)"),
}


def write_inputs(tenon, rng, driving_rows, build_rows):
    """Both span the same hours. A few driving rows are malformed, late or without a match."""
    times = [str(datetime(2026, 1, 1) + timedelta(seconds=s)) for s in range(20_000)]
    keys = build_rows // 2

    def driving(i):
        second = i * len(times) // driving_rows - (60 if rng.random() < 0.001 else 0)
        key = "bad" if rng.random() < 0.001 else rng.randrange(keys + keys // 50)
        return f"{i},{key},{times[max(second, 0)]}\n"

    def build(i):
        return f"{i % keys},value {i},{times[i * len(times) // build_rows]}\n"

    tenon.write("o.csv", "id,k,ts\n" + "".join(map(driving, range(driving_rows))))
    tenon.write("r.csv", "k,v,ts\n" + "".join(map(build, range(build_rows))))


def outcome(tenon, job):
    texts = [tenon.read(name) for name in OUTPUTS]
    return [sorted(text.splitlines()) for text in texts] if job == "two-way" else texts


def is_merging(process):
    """Whether a thread of RocksDB's that compacts is at work."""
    states = []
    for thread in Path(f"/proc/{process.pid}/task").glob("*/stat"):
        with suppress(OSError):
            states.append(thread.read_text())
    return any("(rocksdb:low) R" in state or "(rocksdb:low) D" in state for state in states)


def moment_of_death(tenon):
    if (tenon / "state/checkpoint.tmp").exists():
        return "writing a checkpoint"
    return "after a checkpoint" if (tenon / "state/checkpoint").exists() else "before the first"


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("job", JOBS)
def test_a_job_that_is_killed_again_and_again_gives_the_undisturbed_output(tenon, job, state):
    rng = random.Random(job + state)
    setting, thresholds = STATES[state]
    environment = {**os.environ, "TENON_THRESHOLDS": thresholds}
    output_format, join = JOBS[job]
    tenon.write("job.sql", DECLARE + join)
    write_inputs(tenon, rng, 200_000, 40_000)
    run = [*RUN, "--format", output_format]
    tenon.ok(*run)
    expected = outcome(tenon, job)
    assert all(expected[:2])
    tenon.write("job.sql", setting + DECLARE + join)
    began = time.monotonic()
    tenon.ok(*run, *CHECKPOINTS, env=environment)
    duration = min(time.monotonic() - began, 1.5)

    kills, merges = Counter(), 0
    while kills.total() < KILLS_FOR_EACH_JOB:
        shutil.rmtree(tenon / "state", ignore_errors=True)
        for name in OUTPUTS:
            (tenon / name).unlink()
        while True:
            threads = ["--threads", str(rng.randint(1, 3))]
            process = tenon.start(*run, *CHECKPOINTS, *threads, env=environment)
            try:
                process.wait(rng.uniform(0, duration) if kills.total() < KILLS_FOR_EACH_JOB else 60)
                break
            except subprocess.TimeoutExpired:
                merges += is_merging(process)
                tenon.close()
                kills[moment_of_death(tenon)] += 1
        assert process.returncode == 0, process.stderr.read()
        same = [one == other for one, other in zip(outcome(tenon, job), expected, strict=True)]
        assert all(same), (same, kills)
    print(job, state, dict(kills), merges, "while merging")
    assert kills["before the first"] < kills.total()


@pytest.mark.parametrize("job", JOBS)
def test_a_damaged_checkpoint_is_refused_wherever_the_damage_is(tenon, job):
    rng = random.Random(job)
    tenon.write("job.sql", DECLARE + JOBS[job][1])
    write_inputs(tenon, rng, 200, 100)
    # A limit ends the job with its state still in place.
    tenon.append("job.sql", " LIMIT 100")
    tenon.ok(*RUN, *CHECKPOINTS)
    before = outcome(tenon, job)
    path = tenon / "state/checkpoint"
    whole = path.read_bytes()
    for place in rng.sample(range(len(whole)), 25):
        flipped = whole[:place] + bytes([whole[place] ^ 1 << rng.randrange(8)]) + whole[place + 1 :]
        for damaged in (whole[:place], flipped):
            path.write_bytes(damaged)
            tenon.fails("checkpoint", *RUN, *CHECKPOINTS)
    assert outcome(tenon, job) == before
