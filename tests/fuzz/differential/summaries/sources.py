"""FROM clauses: tables, CTEs and subqueries, under every kind of join."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from .catalog import WORDS
from .choices import Choices
from .data import KINDS, LARGE_TABLE, SMALL_TABLES
from .scopes import Query, Request, Scope, Value, Values, of_kind

if TYPE_CHECKING:
    from .queries import Queries

TABLE_COLUMNS = tuple(Value(name, kind) for name, kind in KINDS.items())
JOINS = ("JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN")
# In a correlated subquery, DuckDB refuses the first two and tenon the others.
UNCORRELATED_JOINS = (*JOINS, "SEMI JOIN", "ANTI JOIN", *("RIGHT JOIN", "FULL JOIN") * 2)
JOIN_COUNTS = (*[0] * 11, *[1] * 6, 2)
INNER_JOIN_COUNTS = (*[0] * 9, 1)
LINKS = ("=",) * 16 + WORDS["cmp"]


@dataclass(frozen=True)
class Source:
    sql: str
    columns: Values
    key: Values | None
    # Its alias, if it is one table.
    table: str = ""


def link(choices: Choices, left: Values, right: Values) -> str:
    """Compares a value of each side, if they have any of one kind."""
    kinds = {value.kind for value in right}
    candidates = [value for value in left if value.kind in kinds]
    if not candidates:
        return "true"
    value = choices.pick(candidates)
    return f"{value.sql} {choices.pick(LINKS)} {choices.pick(of_kind(right, value.kind)).sql}"


def _aliased(queries: Queries, sql: str, query: Query) -> Source:
    alias = queries.names.new("r")

    def qualified(values: Values) -> Values:
        return tuple(Value(f"{alias}.{value.sql}", value.kind) for value in values)

    key = query.key and qualified(query.key)
    table = alias if query.columns is TABLE_COLUMNS else ""
    return Source(f"{sql} {alias}", qualified(query.columns), key, table)


def _table(queries: Queries, choices: Choices) -> Source:
    names = queries.names
    name = choices.pick(names.tables)
    if name == LARGE_TABLE:  # Joined with itself, it would give too many rows.
        names.tables = SMALL_TABLES
    return _aliased(queries, name, Query(name, TABLE_COLUMNS, TABLE_COLUMNS[:1]))


def _subquery(queries: Queries, choices: Choices, outer: Values, depth: int) -> Source:
    request = Request(queries.names.columns(choices, 2), outer, depth - 1, is_open=True)
    query = queries.any(choices.part(), request)
    return _aliased(queries, f"({query.sql})", query)


def _single(queries: Queries, choices: Choices, outer: Values, depth: int) -> Source:
    ctes = queries.names.ctes
    if choices.chance(75) and ctes:
        name = choices.pick(list(ctes))
        return _aliased(queries, name, ctes[name])
    if choices.chance(16) and depth > 0:
        return _subquery(queries, choices.part(), outer, depth)
    return _table(queries, choices.part())


def _both(sql: str, left: Source, right: Source) -> Source:
    key = left.key + right.key if left.key and right.key else None
    return Source(sql, left.columns + right.columns, key)


def _lateral(queries: Queries, choices: Choices, left: Source, request: Request) -> Source:
    right = _subquery(queries, choices.part(), left.columns + request.outer, request.depth)
    form = choices.pick(("CROSS JOIN LATERAL {}", "LEFT JOIN LATERAL {} ON true"))
    return _both(f"{left.sql} {form.format(right.sql)}", left, right)


def _on(queries: Queries, choices: Choices, left: Source, right: Source) -> str:
    conditions = [link(choices.part(), left.columns, right.columns)]
    if choices.chance(15):
        conditions.append(link(choices.part(), left.columns, right.columns))
    if choices.chance(20):
        columns = choices.pick((left.columns, right.columns, left.columns + right.columns))
        conditions.append(queries.exprs.condition(choices.part(), Scope(columns)))
    return f"ON {' AND '.join(conditions)}"


def _joined(queries: Queries, choices: Choices, left: Source, request: Request) -> Source:
    if choices.chance(28) and request.depth > 0:
        return _lateral(queries, choices.part(), left, request)
    operator = choices.pick(JOINS if request.outer else UNCORRELATED_JOINS)
    right = _single(queries, choices.part(), (), request.depth)
    is_using = choices.chance(25) and left.table and right.table
    shared = choices.pick(("k", "j", "s", "id", "d"))
    condition = f"USING ({shared})" if is_using else _on(queries, choices.part(), left, right)
    sql = f"{left.sql} {operator} {right.sql} {condition}"
    if operator in ("SEMI JOIN", "ANTI JOIN"):
        return Source(sql, left.columns, left.key)
    both = _both(sql, left, right)
    if operator == "FULL JOIN" and not (left.table and right.table):
        both = replace(both, key=None)  # Each side may give a row whose key is all NULL.
    merged = (Value(shared, KINDS[shared], is_column=False),) * 4 if is_using else ()
    return replace(both, columns=both.columns + merged)


def from_clause(queries: Queries, choices: Choices, request: Request) -> Source:
    source = _single(queries, choices.part(), request.outer, request.depth)
    count = choices.pick(JOIN_COUNTS if request.is_top else INNER_JOIN_COUNTS)
    for _ in range(count):
        # A further table would make the bare name of a USING column ambiguous.
        columns = tuple(column for column in source.columns if column.is_column)
        source = _joined(queries, choices.part(), replace(source, columns=columns), request)
    return source
