#!/usr/bin/env python3
"""Measures probes of state on disk, and what a checkpoint costs on both kinds of state.

For the second, a live job follows a file of rows of 100 bytes, of which a hundredth change after
each checkpoint. One driving row at a time goes in through a pipe, a millisecond after the answer to
the last, until the next checkpoint is there.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from reloads import report

TENON = Path(os.environ.get("TENON", "build/bin/tenon")).resolve()
VALUE_BYTES = 92
SQL = """
    CREATE STREAM e (k BIGINT) WITH (path = '-', format = 'ndjson');
    CREATE STREAM d (k BIGINT, v VARCHAR, PRIMARY KEY (k)) WITH (path = 'd.csv');
    SELECT v FROM e LEFT JOIN d USING (k)"""
SETTINGS = {"memory": "", "disk": "SET state = 'disk'; SET memory_limit = '512MB';"}
RANDOM = np.random.default_rng(1)


def append_rows(path: Path, keys: np.ndarray) -> bytes:
    """Returns the last value."""
    digits = keys[:, None] // 10 ** np.arange(8, -1, -1) % 10 + ord("0")
    letters = RANDOM.integers(ord("a"), ord("z") + 1, (len(keys), VALUE_BYTES), np.uint8)
    comma, end = (np.full((len(keys), 1), ord(letter), np.uint8) for letter in ",\n")
    with path.open("ab") as file:
        file.write(np.hstack([digits.astype(np.uint8), comma, letters, end]).tobytes())
    return bytes(letters[-1])


class Job:
    def __init__(self, folder: Path, state: str, keys: int) -> None:
        self.folder = folder
        self.keys = keys
        (folder / "d.csv").write_text("k,v\n")
        for some in np.array_split(RANDOM.permutation(keys), 20):
            append_rows(folder / "d.csv", some)
        os.sync()
        options = ["--follow", "--checkpoint", "state", "--checkpoint-interval", "3s"]
        self.process = subprocess.Popen(
            [TENON, "run", "-c", SETTINGS[state] + SQL, *options],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.ask(0)
        assert self.process.stdout is not None
        self.process.stdout.readline()

    def ask(self, key: int) -> tuple[bytes, float]:
        assert self.process.stdin is not None and self.process.stdout is not None
        time.sleep(0.001)
        start = time.perf_counter()
        os.write(self.process.stdin.fileno(), b'{"k":%d}\n' % key)
        answer = self.process.stdout.readline().strip()
        return answer, time.perf_counter() - start

    def _checkpoint(self) -> int | None:
        path = self.folder / "state/checkpoint"
        return path.stat().st_mtime_ns if path.exists() else None

    def until_checkpoint(self) -> list[float]:
        last = self._checkpoint()
        delays = []
        while self._checkpoint() == last:
            delays.append(self.ask(int(RANDOM.integers(self.keys)))[1])
        return delays + [self.ask(int(RANDOM.integers(self.keys)))[1] for _ in range(50)]

    def change(self) -> None:
        keys = RANDOM.choice(self.keys, self.keys // 100, replace=False)
        last = append_rows(self.folder / "d.csv", keys)
        while self.ask(keys[-1])[0] != last:
            pass

    def bytes_written(self) -> int:
        counts = Path(f"/proc/{self.process.pid}/io").read_text().split()
        return int(counts[counts.index("wchar:") + 1])

    def state_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.folder.glob("state/*/snapshot-*/*"))


def measure_checkpoints(state: str, keys: int, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        job = Job(Path(folder), state, keys)
        report(f"{state}, 1st", job.until_checkpoint())
        # By then the files of the history have been merged.
        for _ in range(3):
            job.until_checkpoint()
        delays, shares = [], []
        for _ in range(rounds):
            before = job.bytes_written()
            job.change()
            delays += job.until_checkpoint()
            shares.append((job.bytes_written() - before) / job.state_bytes())
        report(state, delays)
        print(f"{'':<12}wrote {np.mean(shares):.1%} of the state, and {max(shares):.1%} at most")
        job.process.kill()
        job.process.communicate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=10, help="checkpoints that are measured")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([TENON.with_name("disk_probes"), folder, str(arguments.keys)], check=True)
    for state in SETTINGS:
        measure_checkpoints(state, arguments.keys, arguments.rounds)


if __name__ == "__main__":
    main()
