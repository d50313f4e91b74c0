#!/usr/bin/env python3
"""Times what joinbench.py does not: ranges, compiling, changing state, checkpoints, latency."""

from __future__ import annotations

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import contenders
import measure
import numpy as np
import polars as pl
import pyarrow as pa
import tenon
import workloads
from numpy.random import Generator
from workloads import DRIVING, Tables

MILLION = 1_000_000
STREAMS = """
CREATE STREAM f (id BIGINT, fk BIGINT, amount DOUBLE);
CREATE {} d (k BIGINT, account BIGINT, rate DOUBLE);
SELECT f.id, f.amount, d.account, d.rate FROM f {} JOIN d ON f.fk = d.k
"""
LATEST = STREAMS.format("STREAM", "LATEST")


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best_of(runs: int, work: Callable[[], object]) -> float:
    return min(seconds_of(work) for _ in range(runs))


def bulk_workload(name: str) -> workloads.Workload:
    return next(workload for workload in workloads.BULK if workload.name == name)


def disjoint_ranges(rng: Generator, scale: float) -> Tables:
    """Ranges in random order that cover about half of the points."""
    count = round(MILLION * scale)
    edges = np.cumsum(rng.integers(1, 2000, 2 * count)).reshape(count, 2)[rng.permutation(count)]
    points = rng.integers(0, edges.max(), count)
    return {
        DRIVING: pa.table({"id": np.arange(count), "x": points}),
        "d": pa.table({"lo": edges[:, 0], "hi": edges[:, 1], "owner": np.arange(count)}),
    }


def join_ranges(frames: workloads.Frames) -> pl.LazyFrame:
    within = pl.col("x").is_between(pl.col("lo"), pl.col("hi"))
    return frames[DRIVING].join_where(frames["d"], within).select("id", "owner")


def ranges(seed: int) -> None:
    sql = "SELECT f.id, d.owner FROM f JOIN d ON f.x BETWEEN d.lo AND d.hi"
    workload = workloads.Workload("ranges", sql, disjoint_ranges, join_ranges, None)
    settings = measure.Settings(["tenon", "duckdb"], 1, 1.0, seed, 1, time.perf_counter)
    case = measure.bulk_case(workload, settings)
    ours, theirs = case.best("tenon"), case.best("duckdb")
    if not (ours and theirs and case.agrees()):
        raise SystemExit("ranges: the results differ")
    print(
        f"1M rows against 1M disjoint ranges: tenon {ours.seconds * 1e3:.0f} ms, "
        f"DuckDB {theirs.seconds * 1e3:.0f} ms, {theirs.seconds / ours.seconds:.1f}x"
    )


def _first_row(sql: str, tables: Tables, row: pa.Table) -> None:
    tenon.compile(sql, tables, {DRIVING: row.schema}).run(row)


def compiling(seed: int) -> None:
    """Tables of a hundred rows have the layouts of the full ones, and load in no time."""
    for name in ("dense", "sparse_1m", "string", "star"):
        workload = bulk_workload(name)
        tables = {key: table[:100] for key, table in workload.tables(seed, 0.0001).items()}
        row = tables.pop(DRIVING)[:1]
        millis = {}
        for cache in ("off", ""):
            os.environ["TENON_CODE_CACHE"] = cache
            work = partial(_first_row, workload.sql, tables, row)
            millis[cache] = statistics.median(seconds_of(work) for _ in range(301)) * 1e3
        print(
            f"from SQL to the first row of {name}: {millis['off']:.2f} ms, cached {millis['']:.2f}"
        )


def one_dict(seed: int) -> None:
    tables = workloads.SMALL.tables(seed, 1.0)
    query = tenon.compile(
        workloads.SMALL.sql, {"d": tables["d"]}, {DRIVING: tables[DRIVING].schema}
    )
    rows = tables[DRIVING][:100_000].to_pylist()
    micros = statistics.median(seconds_of(partial(query.run_rows, [row])) for row in rows) * 1e6
    print(f"run_rows of one row against 1M keys: {micros:.2f} us (median)")


def changing_state(seed: int) -> None:
    tables = bulk_workload("sparse_1m").tables(seed, 1.0)
    facts, keys = tables[DRIVING], tables["d"]
    frozen, latest = tenon.compile(STREAMS.format("TABLE", ""), {"d": keys}), tenon.compile(LATEST)
    latest.push("d", keys)
    if measure.checksum(frozen.run(facts)) != measure.checksum(latest.run(facts)):
        raise SystemExit("LATEST and the table differ")
    on_table, on_stream = (best_of(3, partial(query.run, facts)) for query in (frozen, latest))
    print(
        f"probes of 1M keys: table {on_table / len(facts) * 1e9:.1f} ns, "
        f"LATEST {on_stream / len(facts) * 1e9:.1f} ns, {on_table / on_stream:.2f} of the speed"
    )
    updates = keys.take(np.random.default_rng(seed).integers(0, len(keys), 10 * MILLION))
    seconds = best_of(3, partial(latest.push, "d", updates, "+U"))
    print(f"upserts of 1M keys: {len(updates) / seconds / MILLION:.1f} million a second")


def peak_mib() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def checkpoints(seed: int) -> None:
    """Comes first, while the peak of memory is its own."""
    rng = np.random.default_rng(seed)
    query: Any = tenon.compile(LATEST)
    for _ in range(100):
        keys = rng.integers(0, 2**62, 100_000)
        query.push("d", pa.table({"k": keys, "account": keys, "rate": keys / 2}))
    state = query.metrics()["joins"]["d"]
    with tempfile.TemporaryFile() as file:
        before = peak_mib()
        saving = seconds_of(partial(query.checkpoint, file))
        size, after_saving = file.tell(), peak_mib()
        file.seek(0)
        query = tenon.compile(LATEST)
        restoring = seconds_of(partial(query.restore, file))
    if query.metrics()["joins"]["d"]["keys"] != state["keys"]:
        raise SystemExit("the checkpoint lost keys")
    print(
        f"checkpoint of {state['keys']:,} keys ({size / 2**20:.0f} MiB, not synced): "
        f"saved in {saving:.2f} s, restored in {restoring:.2f} s; peak memory {before:.0f} MiB "
        f"before, {after_saving:.0f} after saving, {peak_mib():.0f} after restoring"
    )


def latency(seed: int) -> None:
    sql = """CREATE STREAM f (id BIGINT) WITH (path = '-', format = 'ndjson');
             SELECT id, name FROM f LEFT JOIN (VALUES (1, 'one')) d(id, name) USING (id)"""
    command = [str(contenders.tenon_binary()), "run", "-c", sql, "--format", "ndjson"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:

        def round_trip(number: int) -> None:
            assert job.stdin and job.stdout
            job.stdin.write(b'{"id": %d}\n' % number)
            job.stdin.flush()
            if str(number).encode() not in job.stdout.readline():
                raise SystemExit("a row was not answered")

        times = [seconds_of(partial(round_trip, seed + number)) for number in range(1000)]
    print(
        f"a row on standard input is answered in {statistics.median(times) * 1e3:.3f} ms (median)"
    )


CASES = {
    case.__name__: case
    for case in (checkpoints, changing_state, latency, compiling, one_dict, ranges)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=list(CASES), help="default: all")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for name in arguments.cases or CASES:
        CASES[name](arguments.seed)


if __name__ == "__main__":
    main()
