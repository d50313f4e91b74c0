"""Runs a case on tenon and on DuckDB, each in the way that the case needs."""

import tempfile
from ctypes import c_bool
from pathlib import Path

import pyarrow as pa

from .command import Command
from .feed_oracle import expected
from .library import planned_scans, run_in_library
from .oracle import Oracle
from .ordering import in_order
from .outcomes import Answer, Failure, Outcome, validate
from .replays import difference_between_states
from .syntax import Case


class Engines:
    def __init__(self, oracle_is_running: c_bool) -> None:
        self.oracle = Oracle(oracle_is_running)

    def duckdb(self, case: Case) -> Outcome:
        return expected(self.oracle, case) if case.has_feeds else in_order(self.oracle, case)

    def duckdb_as_planned(self, case: Case) -> Outcome:
        return in_order(self.oracle, case, planned_scans(case))

    def _run(self, case: Case) -> Outcome:
        if not case.settings.on_command_line:
            data = {table.name: self.oracle.load(table) for table in case.used_tables}
            difference = difference_between_states(case) if case.settings.is_replayed else None
            return difference or run_in_library(case, data)
        with tempfile.TemporaryDirectory() as folder:
            return Command(self.oracle, case, Path(folder)).run()

    def tenon(self, case: Case) -> Outcome:
        try:
            outcome = self._run(case)
            if isinstance(outcome, Answer):
                validate(outcome.table)
        except pa.ArrowInvalid as error:
            return Failure("invalid Arrow", str(error))
        if isinstance(outcome, Failure) and outcome.kind == "syntax":
            return Failure("binder", outcome.message)
        return outcome
