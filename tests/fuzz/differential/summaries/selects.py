"""One SELECT, clause by clause."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from .aggregates import aggregate
from .choices import Choices
from .scopes import Query, Request, Scope, Value, Values, listed
from .sorting import exact_positions, maybe_sorted, totally_sorted
from .sources import from_clause, link
from .windows import window

if TYPE_CHECKING:
    from .queries import Queries


class Select:
    """Making one chooses FROM and WHERE. One of the public methods then completes it."""

    def __init__(self, queries: Queries, choices: Choices, request: Request) -> None:
        self.names = queries.names
        self.exprs = queries.exprs
        self.choices = choices
        self.request = request
        self.source = from_clause(queries, choices.part(), request)
        self.scope = Scope(self.source.columns, self.source.key, request.outer, depth=request.depth)
        self.clauses = [f"FROM {self.source.sql}", self._where(choices.part())]
        self.outputs: list[str] = []
        self.columns: list[Value] = []
        self.key: Values | None = None

    def plain(self) -> Query:
        self._list_with_windows(self.choices.part(), 40 if self.request.is_top else 14)
        return self._finished(self.choices.part())

    def grouped(self) -> Query:
        choices, rows = self.choices, self.scope
        keys = tuple(dict.fromkeys(self.exprs.key(part, rows) for part in choices.several(1, 2)))
        self.scope = replace(rows, columns=keys, key=keys, rows=rows)
        if self.request.is_open and choices.chance(40):
            self._group_by_outputs(choices.part(), keys, rows)
        else:
            self.clauses += [f"GROUP BY {listed(keys)}", self._having(choices.part())]
            self._list_with_windows(choices.part(), 15)
        return self._in_order_of_appearance(self._finished(choices.part()))

    def total(self) -> Query:
        """Aggregates without GROUP BY."""
        rows = self.scope
        self.scope = replace(rows, columns=(), key=None, rows=rows)
        self.clauses.append(self._having(self.choices.part()))
        self._list_aggregates(self.choices.part(), rows)
        return self._query("")

    def first_row(self) -> Query:
        self._list(self.choices.part())
        first = self.exprs.keys(self.choices, self.scope, 0, 2)
        query = totally_sorted(self.choices.part(), self._query(""), first)
        return replace(query, sql=f"{query.sql} LIMIT 1{self.choices.pick(('', '', ' OFFSET 1'))}")

    def _where(self, choices: Choices) -> str:
        scope, conditions = self.scope, []
        if scope.outer and not choices.chance(15):
            conditions.append(link(choices.part(), scope.columns, scope.outer))
        if choices.chance(30 if self.request.is_top else 15):
            conditions.append(self.exprs.condition(choices.part(), scope))
        if choices.chance(3):
            conditions.append(self.exprs.condition(choices.part(), scope))
        return f"WHERE {' AND '.join(conditions)}" if conditions else ""

    def _having(self, choices: Choices) -> str:
        if not choices.chance(15 if self.request.is_top else 8):
            return ""
        return f"HAVING {self.exprs.condition(choices.part(), self.scope)}"

    def _add(self, sql: str, column: Value) -> None:
        self.outputs.append(f"{sql} AS {column.sql}" if column.sql else sql)
        self.columns.append(column)

    def _add_key(self, key: Values) -> None:
        self.key = tuple(Value(self.names.new("c"), value.kind) for value in key)
        for value, column in zip(key, self.key, strict=True):
            self._add(value.sql, column)

    def _list(self, choices: Choices) -> None:
        scope = self.scope
        for column in self.request.columns:
            self._add(self.exprs.of(choices.part(), column.kind, scope), column)
        if self.request.is_open and scope.key and choices.chance(50):
            self._add_key(scope.key)
        if self.request.is_top and choices.chance(30):
            if scope.windows is not None:
                self._add_rounded(window(self.exprs, choices.part(), "rounded", scope))
            elif scope.rows:
                self._add_rounded(aggregate(self.exprs, choices.part(), "rounded", scope.rows))

    def _add_rounded(self, sql: str) -> None:
        self._add(sql, Value(self.names.new("c"), "rounded"))

    def _list_aggregates(self, choices: Choices, rows: Scope) -> None:
        for column in self.request.columns:
            sql = aggregate(self.exprs, choices.part(), column.kind, rows)
            if choices.chance(15):
                sql = f"coalesce({sql}, {self.exprs.leaf(choices.part(), column.kind, Scope(()))})"
            self._add(sql, column)
        if self.request.is_top and choices.chance(40):
            self._add_rounded(aggregate(self.exprs, choices.part(), "rounded", rows))

    def _list_with_windows(self, choices: Choices, percent: int) -> None:
        if not choices.chance(percent):
            return self._list(choices.part())
        definitions: list[str] = []
        scope = self.scope = replace(self.scope, windows=definitions)
        self._list(choices.part())
        qualify = ""
        if choices.chance(18):
            ranking = window(self.exprs, choices.part(), "int", scope)
            qualify = f"QUALIFY {ranking} {choices.pick(('<= 2', '= 1', '> 1'))}"
        self.clauses += [f"WINDOW {', '.join(definitions)}" if definitions else "", qualify]
        self.scope = scope.without_windows

    def _group_by_outputs(self, choices: Choices, keys: Values, rows: Scope) -> None:
        self._add_key(keys)
        positions = ", ".join(str(index + 1) for index in range(len(keys)))
        spelling = choices.pick((positions, listed(self.key or ()), "ALL"))
        if spelling == "ALL":  # DuckDB then lets no subquery and no sort key compute with the keys.
            self.scope = replace(self.scope, columns=(), depth=0)
        self.clauses += [f"GROUP BY {spelling}", self._having(choices.part())]
        self._list_aggregates(choices.part(), rows)

    def _query(self, distinct: str) -> Query:
        words = ("SELECT", distinct, ", ".join(self.outputs), *self.clauses)
        return Query(" ".join(filter(None, words)), tuple(self.columns), self.key)

    def _finished(self, choices: Choices) -> Query:
        is_exact = all(column.kind != "rounded" for column in self.columns)
        form = choices.below(100) if is_exact else 0
        if form >= 94 and self.scope.columns:
            keys = self.exprs.keys(choices, self.scope, 1, 2)
            query = self._query(f"DISTINCT ON ({', '.join(keys)})")
            return totally_sorted(choices.part(), query, keys if choices.chance(70) else [])
        if form >= 84:
            return maybe_sorted(choices.part(), self._query("DISTINCT"), [], self.request.is_top)
        first = self._sort_keys(choices.part())
        return maybe_sorted(choices.part(), self._query(""), first, self.request.is_top)

    def _sort_keys(self, choices: Choices) -> list[str]:
        if self.scope.depth > 0 and choices.chance(10):
            return [self.exprs.subquery(choices.part(), "int", self.scope)]
        if self.scope.rows and choices.chance(25):
            return [aggregate(self.exprs, choices.part(), "int", self.scope.rows)]
        return self.exprs.keys(choices, self.scope, 0, 2)

    def _in_order_of_appearance(self, query: Query) -> Query:
        """tenon promises that order for groups, and DuckDB can give it for those of one table."""
        is_reordered = query.ordered or " OVER " in query.sql or "SELECT DISTINCT" in query.sql
        if is_reordered or not (self.request.is_top and self.source.table):
            return query
        suffix = f" ORDER BY min({self.source.table}.rowid)"
        return replace(query, ordered=exact_positions(query), oracle_suffix=suffix)
