"""DuckDB: it holds the tables, gives them to tenon as Arrow, and answers queries."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_bool
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from .outcomes import Answer, Failure, Outcome, validate
from .syntax import Runnable
from .tables import Table
from .timeline import with_timeline

ORACLE_VERSION = "1.5.5"
STATIC_ERRORS = (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException)
VALUE_ERRORS = (duckdb.DataError, duckdb.InvalidInputException)


def _with_uuids(data: pa.Table, table: Table) -> pa.Table:
    """DuckDB exports a UUID as text."""
    for index, column in enumerate(table.columns):
        if column.type == "UUID":
            raw = [text and uuid.UUID(text).bytes for text in data[index].to_pylist()]
            data = data.set_column(index, column.name, pa.array(raw, pa.uuid()))
    return data


def _texts_of(table: Table) -> pa.Table:
    columns = {
        column.name: pa.array([row[index] for row in table.rows], pa.string())
        for index, column in enumerate(table.columns)
    }
    return pa.table({**columns, "_row": pa.array(range(len(table.rows)), pa.int64())})


def _creation(table: Table) -> str:
    """Of the table, from `texts`."""
    if not table.is_feed:
        return f"{table.create()} INSERT INTO {table.name} SELECT * EXCLUDE (_row) FROM texts"
    casts = ", ".join(f"{c.name}::{c.type} AS {c.name}" for c in table.columns)
    raw = f"WITH raw AS (SELECT {casts}, _row FROM texts)"
    return f"CREATE TABLE {table.name} AS {raw} {with_timeline(table)}"


class Oracle:
    def __init__(self, is_running: c_bool) -> None:
        """`is_running` may lie in shared memory, to tell after a crash whose code it was."""
        if duckdb.__version__ != ORACLE_VERSION:
            raise SystemExit(f"the oracle is DuckDB {ORACLE_VERSION}, not {duckdb.__version__}")
        self.is_running = is_running
        self.connect()

    def connect(self) -> None:
        """To a new database, which holds no table."""
        config: dict[str, Any] = {"threads": 1, "autoinstall_known_extensions": False}
        self.connection = duckdb.connect(config=config)
        self.connection.execute("SET TimeZone = 'UTC'")
        # Tables of addresses only pass through.
        self.connection.execute("CREATE TYPE INET AS VARCHAR")
        self.loaded: dict[str, tuple[Table, pa.Table]] = {}

    def load(self, table: Table) -> pa.Table:
        """DuckDB reads the text of the values, and tenon gets them from it as Arrow."""
        if table.name not in self.loaded or self.loaded[table.name][0] is not table:
            self.connection.register("texts", _texts_of(table))
            self.connection.execute(
                f"DROP TABLE IF EXISTS {table.name}; {_creation(table)}; {self._reading(table)}"
            )
            self.loaded[table.name] = table, _with_uuids(self.connection.to_arrow_table(), table)
        return self.loaded[table.name][1]

    def _reading(self, table: Table) -> str:
        return f"SELECT {', '.join(column.name for column in table.columns)} FROM {table.name}"

    def write_csv(self, table: Table, path: Path) -> None:
        self.load(table)
        self.connection.execute(f"COPY ({self._reading(table)}) TO '{path}' (HEADER)")

    @contextmanager
    def optimizer(self, is_on: bool) -> Iterator[None]:
        if not is_on:
            self.connection.execute("PRAGMA disable_optimizer")
        try:
            yield
        finally:
            if not is_on:
                self.connection.execute("PRAGMA enable_optimizer")

    @contextmanager
    def without(self, optimizer_pass: str) -> Iterator[None]:
        self.connection.execute("SET disabled_optimizers = ?", [optimizer_pass])
        try:
            yield
        finally:
            self.connection.execute("RESET disabled_optimizers")

    @contextmanager
    def _in_zone(self, zone: str) -> Iterator[None]:
        if zone != "UTC":
            self.connection.execute(f"SET TimeZone = '{zone}'")
        try:
            yield
        finally:
            if zone != "UTC":
                self.connection.execute("SET TimeZone = 'UTC'")

    def run(self, case: Runnable, sql: str) -> Outcome:
        """`sql` may read the tables of the case."""
        for table in case.used_tables:
            self.load(table)
        with self._in_zone(case.zone):
            return self._query(sql)

    def as_written(self, case: Runnable) -> Outcome:
        return self.run(case, case.sql)

    def _query(self, sql: str) -> Outcome:
        self.is_running.value = True
        try:
            types = [str(column[1]) for column in self.connection.execute(sql).description]
            table = self.connection.to_arrow_table()
            validate(table)
        except STATIC_ERRORS as error:
            return Failure("binder", str(error))
        except VALUE_ERRORS as error:
            return Failure("trap", str(error))
        except (duckdb.InternalException, duckdb.FatalException) as error:
            self.connect()
            return Failure("internal", str(error))
        except (duckdb.Error, OSError, UnicodeDecodeError, pa.ArrowInvalid) as error:
            return Failure("other", str(error))
        finally:
            self.is_running.value = False
        return Answer(types, table)

    def holds(self, sql: str) -> bool:
        outcome = self._query(sql)
        return isinstance(outcome, Answer) and (True,) in outcome.rows

    def texts(self, case: Runnable) -> list[tuple[str | None, ...]]:
        """The rows of a case that DuckDB answers, as its casts to VARCHAR."""
        with self._in_zone(case.zone):
            relation = self.connection.sql(case.sql)
            casts = [f"TRY(#{number + 1}::VARCHAR)" for number in range(len(relation.columns))]
            return relation.project(", ".join(casts)).fetchall()
