#!/usr/bin/env python3
"""Times a folder of 10,000 small files beside DuckDB, and what it costs to follow them."""

from __future__ import annotations

import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import contenders
import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from extras import best_of, seconds_of

FILES = 10_000
ROWS_IN_FILE = 10
IDLE_SECONDS = 20
DESCRIPTORS = 1024


def write_ndjson(table: pa.Table, path: Path) -> None:
    path.write_text(
        "".join('{{"id":{id},"name":"{name}"}}\n'.format(**r) for r in table.to_pylist())
    )


WRITERS: dict[str, Callable[[pa.Table, Path], None]] = {
    "csv": pyarrow.csv.write_csv,
    "ndjson": write_ndjson,
    "parquet": pyarrow.parquet.write_table,
}


def fill(folder: Path, extension: str, files: int) -> str:
    """Returns a glob of the files."""
    folder.mkdir()
    for number in range(files):
        ids = range(number * ROWS_IN_FILE, (number + 1) * ROWS_IN_FILE)
        table = pa.table({"id": ids, "name": [f"user {each}" for each in ids]})
        WRITERS[extension](table, folder / f"{number:05}.{extension}")
    return f"{folder}/*.{extension}"


def read(glob: str, scratch: Path) -> str:
    sql, ours, theirs = f"SELECT * FROM '{glob}'", scratch / "tenon.csv", scratch / "duckdb.csv"
    command = [str(contenders.tenon_binary()), "run", "-c", sql, "--threads", "1", "-o", str(ours)]
    copy = f"COPY ({sql}) TO '{theirs}'"
    tenon_seconds = best_of(3, lambda: subprocess.run(command, check=True))
    # A connection keeps the Parquet files that it has read in memory.
    peers = [duckdb.connect(config={"threads": 1}) for _ in range(3)]
    copies = [partial(peer.execute, copy) for peer in peers]
    first = min(map(seconds_of, copies))
    again = min(map(seconds_of, copies))
    if ours.read_bytes() != theirs.read_bytes():
        raise SystemExit(f"{glob}: the results differ")
    return (
        f"tenon {tenon_seconds * 1e3:.0f} ms, DuckDB {first * 1e3:.0f} ms, "
        f"and {again * 1e3:.0f} ms when it reads them again"
    )


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def resident_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def idle(glob: str, files: int) -> tuple[float, float]:
    """The share of a core, and the MiB, of a job that has read all that there is."""
    command = [str(contenders.tenon_binary()), "run", "-c", "SELECT * FROM e", "--follow"]
    with subprocess.Popen([*command, "--stream", f"e={glob}"], stdout=subprocess.PIPE) as job:
        assert job.stdout
        resource.prlimit(job.pid, resource.RLIMIT_NOFILE, (DESCRIPTORS, DESCRIPTORS))
        if not all(job.stdout.readline() for _ in range(files * ROWS_IN_FILE + 1)):
            raise SystemExit(f"{glob}: the job ended early")
        before = cpu_seconds(job.pid)
        time.sleep(IDLE_SECONDS)
        cost = (cpu_seconds(job.pid) - before) / IDLE_SECONDS, resident_mib(job.pid)
        job.terminate()
    return cost


def main() -> None:
    for extension in WRITERS:
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            many, one = (
                fill(scratch / "many", extension, FILES),
                fill(scratch / "one", extension, 1),
            )
            print(f"{FILES:,} {extension} files: {read(many, scratch)}", flush=True)
            (share, memory), (_, least_memory) = idle(many, FILES), idle(one, 1)
            print(
                f"  idle under --follow: {share:.1%} of a core, {memory:.0f} MiB; "
                f"{least_memory:.0f} MiB with one file"
            )


if __name__ == "__main__":
    main()
