#!/usr/bin/env python3
"""Measures a table from the cache beside one that is built: the start, the probes and the memory.

The table has a sparse integer key, a string of about 27 bytes, a short one and a double. Times are
medians, and the two kinds of run take turns. The cache lies in $TMPDIR.
"""

from __future__ import annotations

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import tenon

TENON = os.environ.get("TENON", "build/bin/tenon")
SQL = "SELECT id, email, country, score FROM e JOIN users USING (id)"
LIVE = "CREATE STREAM e (id BIGINT) WITH (format = 'ndjson');"
SPREAD = 7919
Start = Callable[[Path | None], float]


def make_users(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(1)
    ids = pl.DataFrame({"id": random.permutation(rows) * SPREAD, "score": random.random(rows)})
    return ids.with_columns(
        email=pl.format("user{}@example.com", "id"), country=pl.format("C{}", pl.col("id") % 200)
    )


def start_job(table: Path, cache: Path | None) -> subprocess.Popen[bytes]:
    command = [TENON, "run", "-c", LIVE + SQL, "--stream", "e=-", "--table", f"users={table}"]
    command += ["--cache", str(cache)] if cache else []
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)


def look_up(job: subprocess.Popen[bytes], keys: range) -> None:
    assert job.stdin is not None and job.stdout is not None
    job.stdin.write(b"".join(b'{"id":%d}\n' % (key * SPREAD) for key in keys))
    output = b""
    while b"user%d@" % (keys[-1] * SPREAD) not in output:
        piece = job.stdout.read(1 << 16)
        assert piece, "the job has ended"
        output += piece


def first_row_of_job(table: Path, cache: Path | None) -> float:
    start = time.perf_counter()
    with start_job(table, cache) as job:
        look_up(job, range(1))
        seconds = time.perf_counter() - start
        job.communicate()
    return seconds


def compiled(table: Any, cache: Path | None, sql: str = SQL) -> tenon.Query:
    streams = {"e": pa.schema({"id": pa.int64(), "mail": pa.string()})}
    return tenon.compile(sql, {"users": table}, streams, cache=cache)


def first_row_of_query(table: Any, cache: Path | None) -> float:
    start = time.perf_counter()
    query = compiled(table, cache)
    assert query.run_rows([{"id": 0, "mail": ""}])[0]["email"] == "user0@example.com"
    return time.perf_counter() - start


def compare_starts(label: str, first_row: Start, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        writing = first_row(Path(folder))
        pairs = [(first_row(None), first_row(Path(folder))) for _ in range(repeats)]
    built, cached = map(statistics.median, zip(*pairs, strict=True))
    print(
        f"{label:<24}built {built * 1e3:6.0f} ms, built and written {writing * 1e3:6.0f} ms,"
        f" cached {cached * 1e3:5.1f} ms: {built / cached:.1f} times sooner",
        flush=True,
    )


def compare_probes(label: str, sql: str, users: pa.Table, repeats: int) -> None:
    picked = users.take(np.random.default_rng(2).integers(0, len(users), 2_000_000))
    events = pa.table({"id": picked["id"], "mail": picked["email"]}).combine_chunks()

    def seconds_of(query: tenon.Query) -> float:
        start = time.perf_counter()
        assert sum(map(len, query.reader(events))) == len(events)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as folder:
        queries = [compiled(users, cache, sql) for cache in (None, Path(folder))]
        assert queries[0].run(events).equals(queries[1].run(events))
        pairs = [list(map(seconds_of, queries)) for _ in range(3 * repeats)]
    built, cached = (len(events) / statistics.median(each) for each in zip(*pairs, strict=True))
    print(
        f"{label:<24}built {built / 1e6:.1f}, cached {cached / 1e6:.1f} million rows a second:"
        f" {cached / built:.2f} of the speed",
        flush=True,
    )


def memory_of_four(table: Path, cache: Path | None, rows: int) -> float:
    """In MiB: the sum of their proportional shares, after probes all over the table."""
    jobs = [start_job(table, cache) for _ in range(4)]
    for job in jobs:
        for first in range(100):
            look_up(job, range(first * rows // 100, (first + 1) * rows // 100, 200))
    shares = [Path(f"/proc/{job.pid}/smaps_rollup").read_text() for job in jobs]
    for job in jobs:
        job.communicate()
    return sum(int(re.findall(r"^Pss: +(\d+)", text, re.MULTILINE)[0]) for text in shares) / 1024


def compare_memory(table: Path, rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        built, cached = (memory_of_four(table, cache, rows) for cache in (None, Path(folder)))
        size = sum(path.stat().st_size for path in Path(folder).iterdir()) / 2**20
    print(
        f"four processes          {built:,.0f} MiB, or {cached:,.0f} MiB with a file of {size:,.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000, help="of the table")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    frame = make_users(arguments.rows)
    users = frame.to_arrow().cast(
        pa.schema({"id": "int64", "score": "double", "email": "string", "country": "string"})
    )
    with tempfile.TemporaryDirectory() as folder:
        csv, parquet = Path(folder, "users.csv"), Path(folder, "users.parquet")
        frame.write_csv(csv)
        frame.write_parquet(parquet)
        starts: dict[str, Start] = {
            "command line, CSV": partial(first_row_of_job, csv),
            "command line, Parquet": partial(first_row_of_job, parquet),
            "Python, CSV": partial(first_row_of_query, csv),
            "Python, Arrow": partial(first_row_of_query, users),
        }
        for label, first_row in starts.items():
            compare_starts(label, first_row, arguments.repeats)
        compare_memory(parquet, arguments.rows)
    compare_probes("probes by integer", SQL, users, arguments.repeats)
    by_string = "SELECT score FROM e JOIN users ON mail = email"
    compare_probes("probes by string", by_string, users, arguments.repeats)


if __name__ == "__main__":
    main()
