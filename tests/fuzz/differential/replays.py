"""Replays the feeds of a case on both kinds of state, since the library has only one.

The replay in memory is undisturbed. The others are restarted now and then, one on disk and one in
memory with its checkpoints in a store. All must print the same rows and the same counts. With no
other oracle to satisfy, keys may also expire and versions be dropped.
"""

import json
import os
import subprocess
import tempfile
from difflib import ndiff
from pathlib import Path
from random import Random
from typing import Any

from .command import SECONDS_UNTIL_HUNG, TENON
from .outcomes import Failure
from .syntax import Case, Form
from .tables import Table

Line = dict[str, Any]
EXTRA_SETTINGS = ("", "", "SET state_ttl = INTERVAL 2 SECOND;", "SET keep_versions = 2;")
OF_THE_STATE = ("rows", "keys", "null_keys_skipped", "unmatched_retractions", "ttl_evictions")


def _arrivals(stream: Table) -> list[tuple[int, Line]]:
    names = [column.name for column in stream.columns[:-2]]
    return [
        (int(at or 0), {"stream": stream.name, "op": op, "row": dict(zip(names, row, strict=True))})
        for *row, at, op in stream.rows
    ]


def _events(case: Case, rng: Random) -> list[Line]:
    streams = [table for table in case.used_tables if table.is_stream]
    arrivals = sorted((each for s in streams for each in _arrivals(s)), key=lambda each: each[0])
    sides = [stream.name for stream in streams if stream is not case.driving]
    lines: list[Line] = [{"stream": name, "signal": "history_start"} for name in sides]
    lines += [line for at, line in arrivals if at < 0]
    lines += [{"stream": name, "signal": "history_end"} for name in sides]
    live = [(at, line) for at, line in arrivals if at > 0]
    share = min(0.05, 4 / (len(live) + 1))
    for at, line in live:
        lines += [{"clock_ms": at * 1000}, line]
        lines += [{kind: True} for kind in ("restart", "metrics") if rng.random() < share]
    return [*lines, {"metrics": True}]


def _script(case: Case) -> str:
    tables = (t for t in case.used_tables if not t.is_stream)
    rows = (Table(t.name, t.columns, tuple(row[:-2] for row in t.rows)).insert() for t in tables)
    return "".join(table.create() for table in case.used_tables) + "".join(rows) + case.query


def _comparable(text: str, case: Case) -> str:
    line = json.loads(text)
    if "metrics" in line:
        sides = line["metrics"]["joins"]
        for join in case.select.joins:
            if join.form == Form.TABLE:
                sides.pop(join.source.alias, None)
        for alias, side in sides.items():
            sides[alias] = [side[name] for name in OF_THE_STATE]
    return json.dumps(line)


def _replay(case: Case, script: str, events: list[Line], thresholds: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "query.sql").write_text(script)
        done = subprocess.run(
            [TENON, "replay", "query.sql", "-", "--state-dir", "."],
            cwd=folder,
            env={**os.environ, "TENON_THRESHOLDS": thresholds},
            input="".join(json.dumps(line) + "\n" for line in events).encode(),
            capture_output=True,
            timeout=SECONDS_UNTIL_HUNG,
        )
    errors = [line for line in done.stderr.decode().split("\n") if line.startswith("error[")]
    printed = done.stdout.decode().split("\n")[:-1]
    lines = [_comparable(line, case) for line in printed if not line.startswith('{"echo"')]
    return [*lines, *errors, f"exit {done.returncode}"]


def difference_between_states(case: Case) -> Failure | None:
    rng = Random(case.query)
    script, events = rng.choice(EXTRA_SETTINGS) + _script(case), _events(case, rng)
    is_two_way = any(join.form == Form.TWO_WAY for join in case.select.joins)
    settled = sorted if is_two_way else list
    undisturbed = [{"echo": "restart"} if "restart" in line else line for line in events]
    wanted = settled(_replay(case, script, undisturbed, case.settings.variable))
    for line in wanted:
        if line.startswith("error[") and not line.startswith("error[trap]"):
            return Failure("no replay", line)
    cache = f"cache_bytes={rng.choice((1, 200, 600, 2000))}"
    for state, threshold in (("disk", cache), ("memory", "inline_bytes=1")):
        thresholds = ",".join((*case.settings.thresholds, threshold))
        got = settled(_replay(case, f"SET state = '{state}';{script}", events, thresholds))
        if got != wanted:
            lines = [line for line in ndiff(wanted, got) if line[0] in "+-"]
            return Failure("states differ", f"{state}, {thresholds}: {lines[:4]}")
    return None
