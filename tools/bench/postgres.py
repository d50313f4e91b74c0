#!/usr/bin/env python3
"""Times the load of a PostgreSQL table, and the way from a commit to its row in the output.

Each time is that of the whole process. A load stores and indexes the rows as a build side, and
joins one. A scan decodes every value and keeps none. Beside them, psql copies the same columns in
binary to /dev/null. They run by turns, and the best run of each counts. A turn is two runs in a
row, since a virtual machine may be slow to give back memory that has lain free for a while.

A latency begins before psql is handed a transaction that renames a user and inserts an order, and
ends when that order's row is read from tenon's standard output. So it includes the commit, which is
synced. The server runs on the same machine.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from kafka_broker import ROOT
from postgres_server import Server

TENON = os.environ.get("TENON", str(ROOT / "build/bin/tenon"))
COMMITS = 1000

CUSTOMERS = """
CREATE TABLE customers AS
SELECT n::bigint AS id, 'customer ' || n AS name, (n % 100000 / 100.0)::numeric(9,2) AS credit,
       timestamp '2026-01-01' + n * interval '1 second' AS joined_at
FROM generate_series(1, {rows}) n;
ALTER TABLE customers ADD PRIMARY KEY (id);
VACUUM (FREEZE, ANALYZE) customers;
CHECKPOINT;
"""
TABLE = "CREATE TABLE customers WITH (connector = 'postgres', url = '{url}', table = 'customers');"
PSQL = "psql, binary COPY to /dev/null"
READINGS = {
    "tenon, load": "SELECT c.* FROM (VALUES ({rows})) o(id) JOIN customers c USING (id)",
    "tenon, scan": "SELECT * FROM customers WHERE id + 0 = {rows}",
}

SHOP = """
CREATE TABLE users AS SELECT n AS id, 'user ' || n AS name FROM generate_series(0, 99999) n;
ALTER TABLE users ADD PRIMARY KEY (id);
CREATE TABLE orders (id int PRIMARY KEY, user_id int);
INSERT INTO orders VALUES (0, 0);
CREATE PUBLICATION tenon FOR TABLE users, orders;
"""
FOLLOW = """
CREATE STREAM users WITH (connector = 'postgres', url = '{url}', table = 'users');
CREATE STREAM orders WITH (connector = 'postgres', url = '{url}', table = 'orders');
SELECT o.id, u.name FROM orders o JOIN users u ON o.user_id = u.id LIMIT {rows}
"""
COMMIT = (
    "BEGIN \\; INSERT INTO orders VALUES ({0}, {0}) \\; "
    "UPDATE users SET name = 'new {0}' WHERE id = {0} \\; COMMIT;\n"
)


def timed(command: list[str]) -> tuple[float, str]:
    start = time.perf_counter()
    output = subprocess.check_output(command, text=True, timeout=600)
    return time.perf_counter() - start, output


def best_seconds(server: Server, rows: int, turns: int) -> dict[str, float]:
    server.sql(CUSTOMERS.format(rows=rows))
    copy = "COPY customers TO STDOUT (FORMAT binary)"
    commands = {PSQL: [*server.psql(), "-o", "/dev/null", "-c", copy]}
    for name, query in READINGS.items():
        commands[name] = [TENON, "run", "-c", (TABLE + query).format(url=server.url(), rows=rows)]
    best = dict.fromkeys(commands, float("inf"))
    for name in [name for name in commands for _ in range(2)] * turns:
        seconds, output = timed(commands[name])
        if name != PSQL and f"\n{rows},customer {rows}," not in output:
            raise SystemExit(f"the last customer is not in: {output}")
        best[name] = min(best[name], seconds)
    return best


def latencies(server: Server, options: list[str]) -> list[float]:
    server.sql(
        "SET client_min_messages = error; DROP PUBLICATION IF EXISTS tenon;"
        "DROP TABLE IF EXISTS users, orders;" + SHOP
    )
    job = [TENON, "run", "-c", FOLLOW.format(url=server.url(), rows=COMMITS + 1), *options]
    seconds = []
    with (
        subprocess.Popen(job, stdout=subprocess.PIPE, text=True) as tenon,
        subprocess.Popen(server.psql(), stdin=subprocess.PIPE, text=True, bufsize=1) as psql,
    ):
        assert tenon.stdout and psql.stdin
        if [tenon.stdout.readline() for _ in range(2)] != ["id,name\n", "0,user 0\n"]:
            raise SystemExit("the snapshot gave no row")
        for number in range(1, COMMITS + 1):
            time.sleep(0.002)
            start = time.perf_counter()
            psql.stdin.write(COMMIT.format(number))
            row = tenon.stdout.readline()
            seconds.append(time.perf_counter() - start)
            if row != f"{number},new {number}\n":
                tenon.kill()
                raise SystemExit(f"order {number} gave {row!r}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--turns", type=int, default=3)
    arguments = parser.parse_args()
    with Server(fsync="on") as server, tempfile.TemporaryDirectory() as folder:
        plain = latencies(server, [])
        saved = latencies(server, ["--checkpoint", str(Path(folder, "state"))])
        server.sql("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")
        best = best_seconds(server, arguments.rows, arguments.turns)
    print(f"| {arguments.rows:,} rows | Seconds | Of psql's speed |")
    print("|---|---:|---:|")
    for name, least in best.items():
        print(f"| {name} | {least:.2f} | {best[PSQL] / least:.2f} |")
    print(f"\n| From a commit to its row, {COMMITS:,} times | Median, ms | 99th percentile |")
    print("|---|---:|---:|")
    for name, seconds in {"temporary slot": plain, "--checkpoint": saved}.items():
        worst = statistics.quantiles(seconds, n=100)[-1]
        print(f"| {name} | {statistics.median(seconds) * 1e3:.2f} | {worst * 1e3:.2f} |")


if __name__ == "__main__":
    main()
