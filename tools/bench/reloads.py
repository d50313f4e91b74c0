#!/usr/bin/env python3
"""Measures how long a row takes through a live job, while its table is reloaded and while not.

One row at a time goes in through a pipe, a millisecond after the answer to the last. The table is a
Parquet file, which is swapped by rename as soon as the job answers from the last one.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

SQL = """
    CREATE STREAM e (k BIGINT) WITH (format = 'ndjson');
    SELECT version FROM e LEFT JOIN d USING (k) WHERE name IS NOT NULL"""


class Job:
    def __init__(self, binary: str, folder: Path, rows: int) -> None:
        self.folder = folder
        self.version = 0
        keys = np.arange(rows) * 7919
        for version in (0, 1):
            columns = {"k": keys, "name": pa.array(keys).cast("string")}
            table = pa.table({**columns, "version": np.full(rows, version)})
            pq.write_table(table, folder / f"{version}.parquet")
        self.publish()
        inputs = ["--stream", "e=-", "--table", f"d={folder}/d.parquet", "--reload", "100ms"]
        self.process = subprocess.Popen(
            [binary, "run", "-c", SQL, *inputs], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        while self.ask()[0] != b"0":
            assert self.process.stdout is not None
            self.process.stdout.readline()

    def publish(self) -> None:
        (self.folder / "draft").symlink_to(f"{self.version}.parquet")
        (self.folder / "draft").rename(self.folder / "d.parquet")

    def ask(self) -> tuple[bytes, float]:
        """The answer, and the seconds that it took."""
        assert self.process.stdin is not None and self.process.stdout is not None
        time.sleep(0.001)
        start = time.perf_counter()
        os.write(self.process.stdin.fileno(), b'{"k":7919}\n')
        answer = self.process.stdout.readline().strip()
        return answer, time.perf_counter() - start

    def reload(self) -> list[float]:
        self.version = 1 - self.version
        self.publish()
        asked = [self.ask()]
        while asked[-1][0] != b"%d" % self.version:
            asked.append(self.ask())
        # The old version is freed after the swap.
        return [seconds for _, seconds in asked + [self.ask() for _ in range(100)]]


def report(label: str, seconds: list[float]) -> None:
    median, most, longest = np.percentile(seconds, [50, 99, 100]) * 1e3
    print(
        f"{label:<12}{len(seconds):7,} rows: median {median:.2f} ms, 99% {most:.2f} ms,"
        f" longest {longest:.2f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000, help="of the table")
    parser.add_argument("--reloads", type=int, default=10)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        job = Job(os.environ.get("TENON", "build/bin/tenon"), Path(folder), arguments.rows)
        report("at rest", [job.ask()[1] for _ in range(3000)])
        report("reloading", [each for _ in range(arguments.reloads) for each in job.reload()])
        job.process.communicate()


if __name__ == "__main__":
    main()
