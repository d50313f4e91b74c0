"""What an expression may read where it stands, and what a query gives."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from .choices import Choices

KINDS = ("int", "int", "int", "text", "text", "bool", "dec", "real", "time", "odd")
DIRECTIONS = ("", "", " DESC", " DESC", " NULLS FIRST", " DESC NULLS FIRST", " ASC NULLS LAST")


@dataclass(frozen=True)
class Value:
    sql: str
    kind: str
    # Whether a subquery may read it: a group's key only if it is a column.
    is_column: bool = True


Values = tuple[Value, ...]


@dataclass(frozen=True)
class Scope:
    columns: Values
    # Values that tell all rows apart, or None if rows may repeat.
    key: Values | None = None
    outer: Values = ()
    # The rows that aggregates read, if this is the scope of their groups.
    rows: Scope | None = None
    # The definitions of the WINDOW clause so far, or None where no window may stand.
    windows: list[str] | None = None
    # How many more subqueries may nest.
    depth: int = 0

    @property
    def local(self) -> Scope:
        """For an aggregate's arguments: those of outer columns alone would belong outside."""
        return Scope(self.columns, self.key)

    @property
    def without_windows(self) -> Scope:
        return replace(self, windows=None)

    @property
    def for_subqueries(self) -> Values:
        return (*(column for column in self.columns if column.is_column), *self.outer)


@dataclass(frozen=True)
class Request:
    """What is asked of a query."""

    columns: Values
    outer: Values = ()
    depth: int = 0
    # Whether it may give further columns, such as its key.
    is_open: bool = False
    is_top: bool = False
    # Whether it may aggregate without GROUP BY.
    may_total: bool = True


@dataclass(frozen=True)
class Query:
    sql: str
    columns: Values
    key: Values | None = None
    # The positions of the columns whose values come in a fixed order.
    ordered: tuple[int, ...] = ()
    # What DuckDB needs after the query to give that order.
    oracle_suffix: str = ""


@dataclass
class Names:
    """Those of one statement."""

    tables: tuple[str, ...]
    ctes: dict[str, Query] = field(default_factory=dict)
    count: int = 0

    def new(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def columns(self, choices: Choices, most: int) -> Values:
        return tuple(Value(self.new("c"), each.pick(KINDS)) for each in choices.several(1, most))


def of_kind(values: Values, kind: str) -> Values:
    return tuple(value for value in values if value.kind == kind)


def listed(values: Values) -> str:
    return ", ".join(value.sql for value in values)


def directed(choices: Choices, terms: list[str]) -> str:
    directions = choices.part()
    return ", ".join(term + directions.pick(DIRECTIONS) for term in terms)
