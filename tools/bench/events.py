#!/usr/bin/env python3
"""Times joins on what events hold, on one thread, and checks that the contenders agree.

cases:
  json      2M JSON bodies, joined on two paths, beside DuckDB
  unnest    2M lists of 8M items in all, each looked up, beside DuckDB
  networks  10M addresses as text, each given the most specific of 1M nested networks, beside a
            C++ loop over libmaxminddb; a fifth of both are IPv6

tenon's time counts compiling and loading, with its caches of machine code off. DuckDB is shown in
its fastest configuration, once with the same SQL and once with SQL that is rewritten to suit it.
libmaxminddb has nothing to load, since its file is an index, and writing that file is not counted.
So tenon's probe is also shown alone, and so is the whole command on that same file.

Scale 1 is the scale to quote. The exit status is 1 if any results differ.
"""

from __future__ import annotations

import argparse
import dataclasses
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import contenders
import duckdb
import event_data
import joinbench
import measure
import mmdb_writer
import numpy as np
import pyarrow as pa
import pyarrow.csv
from measure import Case, Settings, Timing
from workloads import DRIVING, Workload

JSON = """
    SELECT f.id, d.manager FROM f JOIN d
    ON d.region = (f.body->>'$.user.region') AND d.store = (f.body->>'$.page.store')::BIGINT"""
# DuckDB parses a body once for each path, unless it is given a list of them.
JSON_FOR_DUCKDB = """
    SELECT f.id, d.manager
    FROM (SELECT id, body->>['$.user.region', '$.page.store'] AS keys FROM f) f
    JOIN d ON d.region = keys[1] AND d.store = keys[2]::BIGINT"""
UNNEST = "SELECT f.id, d.cents FROM f, UNNEST(f.skus) t(sku) JOIN d ON d.sku = t.sku"
# In FROM, DuckDB may plan UNNEST as a correlated subquery.
UNNEST_FOR_DUCKDB = """
    SELECT f.id, d.cents FROM (SELECT id, UNNEST(skus) AS sku FROM f) f JOIN d ON d.sku = f.sku"""
MOST_SPECIFIC = """
    SELECT best.asn FROM f e LEFT JOIN LATERAL (
        SELECT n.asn FROM nets n WHERE e.ip::INET <<= n.network
        ORDER BY masklen(n.network) DESC LIMIT 1) best ON TRUE"""

BESIDE_DUCKDB = {
    "json": (Workload("json", JSON, event_data.json_bodies, None, None), JSON_FOR_DUCKDB),
    "unnest": (Workload("unnest", UNNEST, event_data.item_lists, None, None), UNNEST_FOR_DUCKDB),
}
CASES = [*BESIDE_DUCKDB, "networks"]


def report(label: str, seconds: float, rows: int, note: str = "") -> None:
    print(f"  {label:<32}{seconds * 1e3:9.0f} ms {seconds / rows * 1e9:7.0f} ns a row  {note}")


def best_of(case: Case, engine: str) -> Timing:
    return case.best(engine) or sys.exit(f"{case.name}: {engine} did not run")


def beside_duckdb(workload: Workload, rewritten: str, settings: Settings) -> bool:
    same = measure.bulk_case(workload, settings)
    suited = measure.bulk_case(
        dataclasses.replace(workload, sql=rewritten),
        dataclasses.replace(settings, engines=["duckdb"]),
    )
    ours = best_of(same, "tenon")
    print(f"{workload.name}: {same.rows:,} rows")
    report("tenon", ours.seconds, same.rows)
    for label, case in (("the same SQL", same), ("rewritten", suited)):
        theirs = best_of(case, "duckdb")
        note = f"{theirs.seconds / ours.seconds:.2f}x tenon's time ({theirs.config})"
        report(f"DuckDB {duckdb.__version__}, {label}", theirs.seconds, case.rows, note)
    return Case(workload.name, same.rows, same.timings + suited.timings).agrees()


def numbered(asns: pa.Array | pa.ChunkedArray) -> str:
    """A checksum that heeds the order."""
    return measure.checksum(pa.table({"row": np.arange(len(asns)), "asn": asns}))


def time_library(program: Path, folder: Path, addresses: pa.Array, repeats: int) -> Timing:
    lines, results = folder / "addresses.txt", folder / "results.bin"
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    pyarrow.csv.write_csv(pa.table({"ip": addresses}), lines, options)
    timing = Timing("libmaxminddb", "loop")
    for _ in range(2 * repeats):
        printed = subprocess.check_output([program, folder / "nets.mmdb", "asn", lines, results])
        timing.add(sum(map(float, printed.split())))
    asns = np.fromfile(results, np.int64)
    timing.checksum = numbered(pa.array(asns, mask=asns < 0))
    return timing


def time_in_memory(routes: event_data.Routes, repeats: int) -> Timing:
    inet = pa.field("network", pa.string(), metadata={"ARROW:extension:name": "tenon.inet"})
    columns = [list(map(str, routes.networks)), routes.asns]
    nets = pa.table(columns, schema=pa.schema([inet, ("asn", pa.int64())]))
    events = pa.table({"ip": routes.addresses})
    tenon = contenders.tenon_module() or sys.exit("the package tenon is not on PYTHONPATH")
    timing = Timing("tenon", "in memory")
    loads, probes = [], []
    for _ in range(2 * repeats):
        start = time.perf_counter()
        query = tenon.compile(MOST_SPECIFIC, {"nets": nets}, {DRIVING: events.schema})
        loaded = time.perf_counter()
        result = query.run(events)
        probes.append(time.perf_counter() - loaded)
        loads.append(loaded - start)
        timing.add(loads[-1] + probes[-1])
        timing.checksum = numbered(result["asn"])
        del query, result
    timing.details = {"load_seconds": min(loads), "probe_seconds": min(probes)}
    return timing


def time_command(binary: str, folder: Path, addresses: pa.Array, repeats: int) -> Timing:
    events, output = folder / "events.arrow", folder / "results.arrow"
    table = pa.table({"ip": addresses})
    with pa.ipc.new_file(events, table.schema) as writer:
        writer.write_table(table, 1 << 16)
    inputs = ["--stream", f"{DRIVING}={events}", "--table", f"nets={folder / 'nets.mmdb'}"]
    argv = [binary, "run", "-c", MOST_SPECIFIC, *inputs, "--threads=1", "-o", str(output)]
    timing = Timing("tenon", "command")
    for _ in range(repeats):
        timing.add(contenders.Command("tenon", "", argv).run()[0])
    timing.checksum = numbered(pa.ipc.open_file(output).read_all()["asn"])
    return timing


def beside_libmaxminddb(settings: Settings, program: Path | None) -> bool:
    binary = contenders.tenon_binary() or sys.exit("there is no tenon at $TENON")
    program = program or Path(binary).with_name("mmdb_loop")
    routes = event_data.routes(np.random.default_rng(settings.seed), settings.scale)
    records = {asn: {"asn": asn} for asn in routes.asns}
    addresses, rows, repeats = routes.addresses, len(routes.addresses), settings.repeats
    with tempfile.TemporaryDirectory(prefix="events-") as scratch:
        folder = Path(scratch)
        pairs = zip(routes.networks, map(records.get, routes.asns), strict=True)
        (folder / "nets.mmdb").write_bytes(mmdb_writer.database(pairs))
        theirs = time_library(program, folder, addresses, repeats)
        ours = time_in_memory(routes, repeats)
        command = time_command(binary, folder, addresses, repeats)
        one_address = time_command(binary, folder, addresses[:1], repeats)
    print(f"networks: {rows:,} addresses, {len(routes.networks):,} networks")
    report("libmaxminddb, open and loop", theirs.seconds, rows)
    for label, seconds, load in (
        ("probe alone", ours.details["probe_seconds"], 0.0),
        ("load and probe", ours.seconds, ours.details["load_seconds"]),
        ("command on the .mmdb", command.seconds, one_address.seconds),
    ):
        note = f"{theirs.seconds / seconds:.2f}x the loop's speed"
        report(
            f"tenon, {label}", seconds, rows, note + (f", {load * 1e3:.0f} ms to load" * (load > 0))
        )
    return Case("networks", rows, [theirs, ours, command]).agrees()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("cases", nargs="*", help="cases to run (default: all)")
    add("--scale", type=float, default=1.0, help="multiplies the row counts (default: 1)")
    add("--seed", type=int, default=1, help="changes the data (default: 1)")
    add("--repeats", type=int, default=2, help="rounds, of two runs each (default: 2)")
    add("--loop", type=Path, metavar="PATH", help="mmdb_loop (default: the one beside $TENON)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in CASES]:
        parser.error(f"unknown case {unknown[0]}; choose from {' '.join(CASES)}")
    if min(arguments.repeats, arguments.scale) <= 0 or arguments.seed < 0:
        parser.error("--repeats and --scale must be positive, and --seed not negative")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    os.environ["TENON_CODE_CACHE"] = "off"
    joinbench.keep_freed_memory()
    pa.set_cpu_count(1)
    chosen = {name: getattr(arguments, name) for name in ("scale", "seed", "repeats")}
    settings = Settings(["tenon", "duckdb"], threads=1, clock=time.perf_counter, **chosen)
    all_agree = True
    for name in arguments.cases or CASES:
        if name in BESIDE_DUCKDB:
            agrees = beside_duckdb(*BESIDE_DUCKDB[name], settings)
        else:
            agrees = beside_libmaxminddb(settings, arguments.loop)
        print("  the results agree" if agrees else "  THE RESULTS DIFFER", flush=True)
        all_agree &= agrees
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
