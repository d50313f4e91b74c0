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


def _numbers_of(source: Source) -> list[str]:
    if isinstance(source.body, str):
        return [f"{source.alias}.rowid"]
    return [f"{source.alias}.{output.alias}" for output in _numbers(source.body)]


def _numbers(select: Select) -> list[Output]:
    """Their names differ from one subquery to the next, or NATURAL would join on them."""
    numbers = (number for source in select.visible_sources for number in _numbers_of(source))
    prefix = f"{HIDDEN}{select.first.alias}"
    return [Output(Expr(number), f"{prefix}_{index}") for index, number in enumerate(numbers)]


def _numbered(select: Select) -> Select:
    inner = select.with_subqueries(_numbered)
    return replace(inner, outputs=(*select.outputs, *_numbers(select)))


def sorted_by(table: pa.Table, keys: list[pa.ChunkedArray]) -> pa.Table:
    numbers = pa.table({str(index): key for index, key in enumerate(keys)})
    return table.take(
        pc.sort_indices(numbers, [(name, "ascending") for name in numbers.schema.names])
    )


def shown(answer: Answer, table: pa.Table, limit: str) -> Answer:
    """The answer with the rows of `table` that are within the limit, and no hidden column."""
    if limit:
        count, offset, *_ = map(int, [*re.findall(r"\d+", limit), 0])
        table = table.slice(min(offset, len(table)), count)
    kept = [index for index, name in enumerate(answer.names) if not name.startswith(HIDDEN)]
    return replace(answer, types=[answer.types[index] for index in kept], table=table.select(kept))


def in_order(oracle: Oracle, case: Case) -> Outcome:
    select = replace(case.select, limit="")
    answer = oracle.run(case, str(_numbered(select)))
    if isinstance(answer, Failure):
        return answer
    keys = answer.table.columns[-len(_numbers(select)) :]
    return shown(answer, sorted_by(answer.table, keys), case.select.limit)
