#!/usr/bin/env python3
"""Times a folder of queries over TPC-H's tables beside DuckDB, and compares their rows.

The text of TPC-H's queries is not this project's to give. `tpchgen-cli`, from PyPI, makes the
tables. No figure from here is an audited TPC-H result.
"""

from __future__ import annotations

import argparse
import math
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import contenders
import duckdb
import pyarrow as pa
import pyarrow.parquet
import tenon

REPEATS = 2
load = cache(pyarrow.parquet.read_table)


@dataclass(frozen=True)
class Job:
    sql: str
    files: dict[str, Path]
    threads: int


def in_library(job: Job) -> pa.Table:
    tables = {name: load(path) for name, path in job.files.items()}
    return tenon.compile(job.sql, tables, threads=job.threads).run()


def on_command_line(job: Job) -> pa.Table:
    command = [str(contenders.tenon_binary()), "run", "-c", job.sql, "--format=arrow"]
    command.append(f"--threads={job.threads}")
    command.extend(f"--table={name}={path}" for name, path in job.files.items())
    return pa.ipc.open_stream(subprocess.check_output(command)).read_all()


def fastest(run: Callable[[], pa.Table]) -> tuple[float, pa.Table]:
    seconds = math.inf
    for _ in range(REPEATS):
        start = time.perf_counter()
        rows = run()
        seconds = min(seconds, time.perf_counter() - start)
    return seconds, rows


def agree(ours: pa.Table, theirs: pa.Table) -> bool:
    """In order, and to nine digits where a value is a double."""
    return ours.shape == theirs.shape and all(
        mine == other or (isinstance(mine, float) and math.isclose(mine, other))
        for left, right in zip(ours.columns, theirs.columns, strict=True)
        for mine, other in zip(left.to_pylist(), right.to_pylist(), strict=True)
    )


def compare(queries: list[Path], files: dict[str, Path], in_memory: bool, threads: int) -> bool:
    peer = duckdb.connect(config={"threads": threads})
    for name, path in files.items():
        relation = peer.read_parquet(str(path))
        (relation.create if in_memory else relation.create_view)(name)

    def in_duckdb(sql: str) -> pa.Table:
        return peer.sql(sql).to_arrow_table()

    ratios, all_agree = [], True
    for query in queries:
        sql = query.read_text()
        words = re.findall(r"\w+", sql.lower())
        job = Job(sql, {name: files[name] for name in files if name in words}, threads)
        seconds, rows = fastest(partial(in_library if in_memory else on_command_line, job))
        peer_seconds, peer_rows = fastest(partial(in_duckdb, sql))
        ratios.append(peer_seconds / seconds)
        agrees = agree(rows, peer_rows)
        all_agree &= agrees
        print(
            f"{query.stem:8} DuckDB {peer_seconds * 1000:6.0f} ms  tenon {seconds * 1000:6.0f} ms "
            f" {ratios[-1]:5.2f}{'' if agrees else '  the rows differ'}",
            flush=True,
        )
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")
    return all_agree


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", type=Path, help="a folder with one .sql file for each query")
    parser.add_argument("source", choices=["memory", "parquet"])
    parser.add_argument("--scale", default="2")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    queries = sorted(options.queries.glob("*.sql"))
    if not queries:
        parser.error(f"{options.queries} has no .sql file")
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.check_call(
            ["tpchgen-cli", "parquet", "-s", options.scale, "--output-dir", scratch]
        )
        files = {path.stem: path for path in Path(scratch).iterdir()}
        return 0 if compare(queries, files, options.source == "memory", options.threads) else 1


if __name__ == "__main__":
    sys.exit(main())
