"""Writes a case with DuckDB's outcome in the format of tests/conformance/sql."""

import json
from collections.abc import Iterable

from .oracle import Oracle
from .outcomes import Failure
from .syntax import Runnable


def _line(cells: Iterable[str | None]) -> str:
    def cell(text: str | None) -> str:
        if text is None:
            return "NULL"
        bare = text not in ("", "NULL") and text == text.strip() and text.isprintable()
        return text if bare and text[0] != '"' and "|" not in text else json.dumps(text)

    return " | ".join(map(cell, cells))


def script_of(case: Runnable) -> str:
    tables = "".join(table.create() + table.insert() for table in case.used_tables)
    return tables + case.query


def block_of(oracle: Oracle, case: Runnable, name: str) -> str:
    outcome = oracle.as_written(case)
    if isinstance(outcome, Failure):
        return f"error {name} {outcome.kind}\n{script_of(case)}\n"
    lines = map(_line, (outcome.names, outcome.types, *oracle.texts(case)))
    return "\n".join((f"query {name}", script_of(case), "----", *lines, ""))
