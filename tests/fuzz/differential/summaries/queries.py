"""Whole queries: selects, set operations and CTEs."""

from dataclasses import replace

from .choices import Choices
from .data import LARGE_TABLE, SMALL_TABLES, TINY_TABLE
from .expressions import Expressions
from .scopes import KINDS, Names, Query, Request, Value
from .selects import Select
from .sorting import maybe_sorted
from .sources import TABLE_COLUMNS

TABLES = (*SMALL_TABLES * 4, TINY_TABLE, *[LARGE_TABLE] * 3)
# Most queries are small, as the time that tenon takes to compile one bounds the rate.
DEPTHS = (*[0] * 8, *[1] * 13, 2, 2, 2, 3)
SET_OPERATORS = (
    *("UNION ALL", "UNION", "EXCEPT", "EXCEPT ALL", "INTERSECT", "INTERSECT ALL"),
    *("UNION ALL BY NAME", "UNION BY NAME"),
)


class Queries:
    def __init__(self, odd_type: str) -> None:
        self.odd_null = f"NULL::{odd_type}"
        self.names = Names(TABLES)
        self.exprs = Expressions(self)

    def statement(self, choices: Choices) -> Query:
        if choices.chance(2):
            return self._lookup(choices.part())
        depth = choices.pick(DEPTHS)
        with_clause = self._with(choices.part())
        columns = self.names.columns(choices, 2)
        if choices.chance(10):  # Leaves the name to the engine.
            columns = (replace(columns[0], sql=""), *columns[1:])
        query = self.any(choices.part(), Request(columns, (), depth, is_open=True, is_top=True))
        return replace(query, sql=with_clause + query.sql)

    def any(self, choices: Choices, request: Request) -> Query:
        form = choices.below(100)
        if form >= (90 if request.is_top else 94):
            return self._set_operation(choices.part(), request)
        select = Select(self, choices.part(), request)
        if form >= 80 and request.may_total:
            return select.total()
        return select.grouped() if form >= 52 else select.plain()

    def single_row(self, choices: Choices, request: Request) -> str:
        select = Select(self, choices.part(), request)
        return (select.first_row() if choices.chance(32) else select.total()).sql

    def _lookup(self, choices: Choices) -> Query:
        """A scalar subquery that may have several rows, which is an error.

        Every row needs its value, as the engines may differ on one that no row reaches.
        """
        columns = (Value("id", "int"), Value("found", choices.pick(KINDS)))
        outer = tuple(Value(f"r.{column.sql}", column.kind) for column in TABLE_COLUMNS)
        found = self.any(choices.part(), Request(columns[1:], outer)).sql
        return Query(f"SELECT r.id, ({found}) AS v FROM {choices.pick(SMALL_TABLES)} r", columns)

    def _with(self, choices: Choices) -> str:
        if not choices.chance(6):
            return ""
        definitions = []
        for part in choices.several(1, 2):
            request = Request(self.names.columns(part, 2), is_open=True)
            name, query = self.names.new("q"), self.any(part.part(), request)
            self.names.ctes[name] = query
            definitions.append(f"{name} AS ({query.sql})")
        return f"WITH {', '.join(definitions)} "

    def _set_operation(self, choices: Choices, request: Request) -> Query:
        operator = choices.pick(SET_OPERATORS)
        columns = tuple(replace(c, sql=c.sql or self.names.new("c")) for c in request.columns)
        side = Request(columns, request.outer, max(request.depth - 1, 0))
        if request.outer:  # Here DuckDB loses the row of a correlated sum of no rows.
            side = replace(side, depth=0, may_total=False)
        left = self.any(choices.part(), side)
        if "BY NAME" in operator:
            side = replace(side, columns=columns[::-1][: 1 + choices.below(len(columns))])
        right = self.any(choices.part(), side)
        query = Query(f"({left.sql}) {operator} ({right.sql})", columns)
        return maybe_sorted(choices.part(), query, [], request.is_top)
