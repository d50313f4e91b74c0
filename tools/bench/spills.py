#!/usr/bin/env python3
"""Sorts and groups a CSV file of ten times `memory_limit`, and gives the time and peak memory."""

from __future__ import annotations

import filecmp
import sys
import tempfile
from pathlib import Path

import contenders
import duckdb

LIMIT_MIB = 64
ROWS = 11_000_000
EVENTS = f"""
    SELECT i AS id, (i * 2654435761) % 4294967311 AS key, md5(i::VARCHAR) AS token,
           'user ' || i % 1000 AS name
    FROM range({ROWS}) AS numbers(i)"""
# With the ORDER BY that gives DuckDB's rows the order that tenon's have.
QUERIES = {
    "sort": ("SELECT * FROM '{}' ORDER BY key", ""),
    "group": ("SELECT token, count(*) AS n, min(id) AS id FROM '{}' GROUP BY token", "ORDER BY id"),
}


def measure(sql: str, output: Path) -> tuple[float, float]:
    """In seconds and MiB."""
    script = f"SET memory_limit = '{LIMIT_MIB}MiB'; {sql}"
    run = [str(contenders.tenon_binary()), "run", "-c", script, "--threads=1", "-o", str(output)]
    return contenders.Command("tenon", "", run).run()


def main() -> int:
    all_agree = True
    with tempfile.TemporaryDirectory() as scratch:
        events, ours, theirs = (Path(scratch, name) for name in ("in.csv", "a.csv", "b.csv"))
        duckdb.execute(f"COPY ({EVENTS}) TO '{events}'")
        print(f"{events.stat().st_size / 2**20:.0f} MiB of CSV, and a limit of {LIMIT_MIB} MiB")
        for name, (template, order) in QUERIES.items():
            seconds, peak = measure(template.format(events), ours)
            duckdb.execute(f"COPY ({template.format(events)} {order}) TO '{theirs}'")
            agrees = filecmp.cmp(ours, theirs, shallow=False)
            all_agree &= agrees
            verdict = "DuckDB's rows" if agrees else "THE ROWS DIFFER"
            print(f"{name:6} {seconds:5.1f} s, peak {peak:.0f} MiB, {verdict}", flush=True)
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
