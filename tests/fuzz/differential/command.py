"""Runs a case through the command line, which alone has --rejects and --misses."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import Any

import pyarrow as pa

from .library import in_batches
from .oracle import Oracle
from .outcomes import Failure, Outcome, answer_of
from .syntax import Runnable
from .tables import Table

TENON = os.path.abspath(os.environ.get("TENON", "build/bin/tenon"))
SECONDS_UNTIL_HUNG = 60


def _row_of(line: dict[str, Any]) -> int:
    """From 0. CSV counts lines, and has a header."""
    unit, number = line["position"].split()
    return int(number.replace(",", "")) - {"row": 1, "line": 2}[unit]


def _lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def _rejects(path: Path) -> list[tuple[int, str]]:
    return [(_row_of(line), "late" if line["late"] else "trap") for line in _lines(path)]


def _misses(path: Path) -> list[tuple[int, str]]:
    """A row that an earlier join has multiplied may miss under several keys. They count as one."""
    misses: list[tuple[int, str]] = []
    last_key = None
    for line in _lines(path):
        miss = _row_of(line), line["join"]
        if [miss] != misses[-1:] or line["key"] == last_key:
            misses.append(miss)
        last_key = line["key"]
    return misses


class Command:
    """Making one writes the case's files to `folder`."""

    def __init__(self, oracle: Oracle, case: Runnable, folder: Path) -> None:
        self.oracle = oracle
        self.case = case
        self.folder = folder
        script = "".join(map(self._declare, case.used_tables)) + case.query
        setting = "SET state = 'disk';" if case.settings.on_disk else ""
        (folder / "query.sql").write_text(setting + script)

    def _declare(self, table: Table) -> str:
        """Arrow can hold the case's batches. Without any, the driving rows are CSV."""
        if table is self.case.driving and self.case.settings.input_rows is None:
            path = self.folder / f"{table.name}.csv"
            self.oracle.write_csv(table, path)
        else:
            path = self.folder / f"{table.name}.arrow"
            data = in_batches(self.oracle.load(table), self.case)
            with pa.ipc.new_file(path, data.schema) as writer:
                writer.write_table(data)
        ops = ", op_column = '_op'" if table.is_stream and table is not self.case.driving else ""
        return table.create(f" WITH (path = '{path.name}'{ops})")

    def _arguments(self) -> list[str]:
        settings = self.case.settings
        arguments = [TENON, "run", "query.sql", "--threads", str(settings.threads)]
        arguments += ["--rejects", "rejects.ndjson"] if settings.rejects else []
        return arguments + (["--misses", "misses.ndjson"] if settings.misses else [])

    def __str__(self) -> str:
        variable = f"TENON_THRESHOLDS={self.case.settings.variable}"
        return f"cd {self.folder} && {variable} {shlex.join(self._arguments())}"

    def run(self) -> Outcome:
        settings = self.case.settings
        try:
            done = subprocess.run(
                [*self._arguments(), "--format", "arrow"],
                cwd=self.folder,
                env={**os.environ, "TENON_THRESHOLDS": settings.variable},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=SECONDS_UNTIL_HUNG,
            )
        except subprocess.TimeoutExpired as timeout:
            return Failure("hung", str(timeout))
        if done.returncode != 0:
            error = re.search(r"(?m)^error\[(\w+)\].*", done.stderr.decode(errors="replace"))
            if error is None or done.returncode < 0:
                return Failure("crashed", f"exit code {done.returncode}")
            return Failure(error[1], error[0])
        return answer_of(
            pa.ipc.open_stream(done.stdout).read_all(),
            rejects=_rejects(self.folder / "rejects.ndjson") if settings.rejects else None,
            misses=_misses(self.folder / "misses.ndjson") if settings.misses else None,
        )
