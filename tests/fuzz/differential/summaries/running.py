"""Runs a summary, or a query over events, on tenon and on DuckDB."""

import os
import tempfile
import warnings
from pathlib import Path

import pyarrow as pa
import tenon

from ..command import Command
from ..engines import Engines
from ..library import compiled, with_strings
from ..outcomes import Answer, Failure, Outcome, answer_of, validate
from .cases import Drawn


def _in_library(engines: Engines, case: Drawn) -> Answer:
    os.environ["TENON_THRESHOLDS"] = case.settings.variable
    data = {table.name: engines.oracle.load(table) for table in case.used_tables}
    # A table may stand only in a CTE that nothing reads.
    with warnings.catch_warnings(action="ignore", category=tenon.InputWarning):
        rows = compiled(case, data).run()
    validate(rows)
    return answer_of(with_strings(rows, "offsets"))


def on_tenon(engines: Engines, case: Drawn) -> Outcome:
    try:
        if not case.settings.on_command_line:
            return _in_library(engines, case)
        with tempfile.TemporaryDirectory() as folder:
            return Command(engines.oracle, case, Path(folder)).run()
    except tenon.Error as error:
        return Failure(error.kind, str(error))
    except pa.ArrowInvalid as error:
        return Failure("invalid Arrow", str(error))


def on_duckdb(engines: Engines, case: Drawn) -> Outcome:
    return engines.oracle.run(case, case.statement.sql + case.statement.oracle_suffix)
