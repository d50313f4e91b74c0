#!/usr/bin/env python3
"""Runs the benchmarks of docs/performance.md but TPC-H. The exit status is 1 if any failed."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
NEWEST = ROOT / ".cache/newest-peers"


def commands() -> list[list[str | Path]]:
    joinbench = HERE / "joinbench.py"
    newest = NEWEST / "bin/python"
    return [
        [sys.executable, "-m", "venv", "--system-site-packages", NEWEST],
        [newest, "-m", "pip", "install", "--quiet", "--upgrade", "duckdb", "polars"],
        [newest, joinbench, "bulk"],
        [newest, joinbench, "bulk", "--seed", "2"],
        [newest, joinbench, "bulk", "--threads", "2"],
        [newest, joinbench, "wide"],
        [newest, joinbench, "small"],
        [newest, joinbench, "files"],
        [newest, joinbench, "nexmark"],
        [newest, HERE / "extras.py"],
        [newest, HERE / "spills.py"],
        [newest, HERE / "events.py"],
        [ROOT / "build/bin/one_row_bench"],
        [sys.executable, HERE / "many_files.py"],
        [sys.executable, HERE / "reloads.py"],
        [sys.executable, HERE / "state.py"],
        [sys.executable, HERE / "table_cache.py"],
        [sys.executable, HERE / "kafka_bench.py"],
        [sys.executable, HERE / "reconnects.py"],
        [sys.executable, HERE / "postgres.py"],
    ]


def main() -> int:
    failed = False
    for command in commands():
        print("\n$", " ".join(str(word).removeprefix(f"{ROOT}/") for word in command), flush=True)
        failed |= subprocess.run(command, cwd=ROOT, check=False).returncode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
