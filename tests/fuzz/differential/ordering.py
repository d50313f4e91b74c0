"""Puts DuckDB's rows in tenon's order: that of the driving rows, then that of each build side.

The query gives each relation's row number beside its columns. Sorting and LIMIT come afterwards,
as ORDER BY would change the rows on which DuckDB traps.
"""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from .oracle import Oracle
from .outcomes import Answer, Failure, Outcome
from .syntax import Case, Expr, Output, Select, Source

# The columns that the fuzzer adds begin with this.
HIDDEN = "_hidden_"


def _scans(source: Source) -> list[str]:
    """The aliases of the tables whose rows make up a row of the source."""
    if isinstance(source.body, str):
        return [source.alias]
    return [alias for inner in source.body.visible_sources for alias in _scans(inner)]


def _numbers(select: Select) -> dict[str, Output]:
    """Each has its table's alias in its name, so that NATURAL does not join on them."""
    numbers = {}
    for source in select.visible_sources:
        for alias in _scans(source):
            column = "rowid" if isinstance(source.body, str) else HIDDEN + alias
            numbers[alias] = Output(Expr(f"{source.alias}.{column}"), HIDDEN + alias)
    return numbers


def _numbered(select: Select) -> Select:
    inner = select.with_subqueries(_numbered)
    return replace(inner, outputs=(*select.outputs, *_numbers(select).values()))


def shown(answer: Answer, table: pa.Table, limit: str) -> Answer:
    """The answer with the rows of `table` that are within the limit, and no hidden column."""
    if limit:
        count, offset, *_ = map(int, [*re.findall(r"\d+", limit), 0])
        table = table.slice(min(offset, len(table)), count)
    kept = [index for index, name in enumerate(answer.names) if not name.startswith(HIDDEN)]
    return replace(answer, types=[answer.types[index] for index in kept], table=table.select(kept))


def in_order(oracle: Oracle, case: Case, scans: list[str] | None = None) -> Outcome:
    """`scans` gives the tables' aliases in another order than the written one."""
    select = replace(case.select, limit="")
    answer = oracle.run(case, str(_numbered(select)))
    if isinstance(answer, Failure):
        return answer
    aliases = list(_numbers(select))
    numbers = pa.table(answer.table.columns[-len(aliases) :], aliases)
    keys = sorted(aliases, key=(scans or aliases).index)
    order = pc.sort_indices(numbers, [(alias, "ascending") for alias in keys])
    return shown(answer, answer.table.take(order), case.select.limit)
