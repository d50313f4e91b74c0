"""Makes a failing case smaller for as long as it keeps failing."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from .feed_queries import has_one_answer
from .syntax import Case, Expr, Join, Output, Select, Source
from .tables import Table

T = TypeVar("T")


def fewer(items: tuple[T, ...], least: int = 0) -> Iterator[tuple[T, ...]]:
    """Without one half, then without one quarter, and so on down to one item."""
    size = len(items) - least
    while size > 0:
        for start in range(0, len(items), size):
            yield items[:start] + items[start + size :]
        size //= 2


def each_smaller(
    items: tuple[T, ...], smaller: Callable[[T], Iterator[T]]
) -> Iterator[tuple[T, ...]]:
    for index, item in enumerate(items):
        for other in smaller(item):
            yield (*items[:index], other, *items[index + 1 :])


def _exprs(expr: Expr) -> Iterator[Expr]:
    yield from expr.args
    if expr.text.startswith("TRY("):
        yield from (replace(expr, args=(arg,)) for arg in expr.args[0].args)
    yield from (replace(expr, args=args) for args in each_smaller(expr.args, _exprs))


def _outputs(output: Output) -> Iterator[Output]:
    if output.alias is None:
        yield replace(output, alias="c")
    yield from (replace(output, value=value) for value in _exprs(output.value))


def _sources(source: Source) -> Iterator[Source]:
    if isinstance(source.body, Select):
        yield Source(source.body.first.body, source.alias)
        if source.in_with:
            yield replace(source, in_with=False)
        yield from (replace(source, body=body) for body in _selects(source.body))


def _joins(join: Join) -> Iterator[Join]:
    needed, others = join.on[: join.needed], join.on[join.needed :]
    yield from (replace(join, on=needed + on) for on in fewer(others, 0 if needed else 1))
    # The last column stays: under ASOF it is the time, and no other is fit to be one.
    yield from (replace(join, using=(*rest, join.using[-1])) for rest in fewer(join.using[:-1]))
    yield from (replace(join, source=source) for source in _sources(join.source))
    yield from (replace(join, on=on) for on in each_smaller(join.on, _exprs))


def _selects(select: Select) -> Iterator[Select]:
    if select.limit:
        yield replace(select, limit="")
    if len(select.outputs) > 1:
        yield from (replace(select, outputs=(output,)) for output in select.outputs)
    yield from (replace(select, outputs=outputs) for outputs in fewer(select.outputs, 1))
    yield from (replace(select, where=where) for where in fewer(select.where))
    yield from (replace(select, joins=joins) for joins in fewer(select.joins))
    yield from (replace(select, first=first) for first in _sources(select.first))
    yield from (replace(select, joins=joins) for joins in each_smaller(select.joins, _joins))
    yield from (
        replace(select, outputs=outputs) for outputs in each_smaller(select.outputs, _outputs)
    )
    yield from (replace(select, where=where) for where in each_smaller(select.where, _exprs))


def without_unnamed_columns(table: Table, words: set[str]) -> Table:
    if table.is_feed:
        return table
    kept = [i for i, column in enumerate(table.columns) if column.name in words] or [0]
    rows = tuple(tuple(row[i] for i in kept) for row in table.rows)
    columns = tuple(table.columns[i] for i in kept)
    return Table(table.name, columns, rows, table.keyed and "id" in words)


def smaller_tables(table: Table) -> Iterator[Table]:
    yield from (replace(table, rows=rows) for rows in fewer(table.rows, 1))
    if table.keyed and not table.is_stream:
        yield replace(table, keyed=False)


def _smaller_queries(case: Case) -> Iterator[Case]:
    selects = filter(has_one_answer if case.has_feeds else None, _selects(case.select))
    yield from (replace(case, select=select) for select in selects)
    if case.eager_traps:
        yield replace(case, eager_traps=False)


def _plainer_settings(case: Case) -> Iterator[Case]:
    settings = case.settings
    changes: list[dict[str, Any]] = [{"thresholds": each} for each in fewer(settings.thresholds)]
    changes += [{"threads": 1}, {"input_rows": None}, {"cached": False}]
    if settings.rejects and settings.misses:
        changes += [{"rejects": False}, {"misses": False}]
    plainer = (replace(settings, **change) for change in changes)
    yield from (replace(case, settings=other) for other in plainer if other != settings)


def _smaller_data(case: Case) -> Iterator[Case]:
    words = set(re.findall(r"\w+", str(case.select)))
    used = tuple(case.used_tables)
    narrow = tuple(without_unnamed_columns(table, words) for table in used)
    if any(a.columns != b.columns for a, b in zip(used, narrow, strict=True)):
        yield replace(case, tables=narrow)
    yield from (replace(case, tables=tables) for tables in each_smaller(used, smaller_tables))


def shrink(case: Case, fails: Callable[[Case], bool], seconds: float) -> Case:
    deadline = time.monotonic() + seconds
    for smaller in (_plainer_settings, _smaller_queries, _smaller_data, _smaller_queries):
        candidates = smaller(case)
        while time.monotonic() < deadline and (candidate := next(candidates, None)):
            if fails(candidate):
                case = candidate
                candidates = smaller(case)
    return case
