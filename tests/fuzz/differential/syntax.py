"""Queries as trees, so that they can be shrunk and rewritten."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import ClassVar, Protocol

from .settings import Settings
from .tables import Table

HOLE = "\0"
CAST = "CAST("


class Form(StrEnum):
    """What a driving row meets in a build side: the join forms of docs/streaming.md."""

    TABLE = "table"
    HISTORY = "table(s)"
    LATEST = "latest"
    SNAPSHOT = "snapshot"
    KEYED = "primary key"
    ASOF = "asof stream"
    TWO_WAY = "two-way"


SPELLINGS = {Form.HISTORY: "table({})", Form.SNAPSHOT: "LATERAL SNAPSHOT(input => TABLE {})"}


@dataclass(frozen=True)
class Expr:
    """`text` has a HOLE for each argument."""

    text: str
    args: tuple[Expr, ...] = ()

    def __str__(self) -> str:
        first, *rest = self.text.split(HOLE)
        return first + "".join(f"{arg}{after}" for arg, after in zip(self.args, rest, strict=True))

    def parts(self) -> Iterator[Expr]:
        yield self
        for arg in self.args:
            yield from arg.parts()


def tried(expr: Expr) -> Expr:
    return expr if expr.text == f"TRY({HOLE})" else Expr(f"TRY({HOLE})", (expr,))


@dataclass(frozen=True)
class Output:
    value: Expr
    alias: str | None = None

    def __str__(self) -> str:
        return f"{self.value} AS {self.alias}" if self.alias else str(self.value)


@dataclass(frozen=True)
class Source:
    """A table by its name, or a subquery, which may stand in WITH."""

    body: str | Select
    alias: str
    in_with: bool = False

    def __str__(self) -> str:
        if self.in_with:
            return self.alias
        body = self.body if isinstance(self.body, str) else f"({self.body})"
        return f"{body} {self.alias}"


@dataclass(frozen=True)
class Join:
    operator: str
    source: Source
    on: tuple[Expr, ...] = ()
    using: tuple[str, ...] = ()
    form: Form = Form.TABLE
    # How many conjuncts at the start of ON make it that form, and so are never shrunk.
    needed: int = 0

    @property
    def gives_columns(self) -> bool:
        return "SEMI" not in self.operator and "ANTI" not in self.operator

    def __str__(self) -> str:
        source = str(self.source)
        if self.form in SPELLINGS:
            source = f"{SPELLINGS[self.form].format(self.source.body)} {self.source.alias}"
        text = f"{'' if self.operator == ',' else ' '}{self.operator} {source}"
        if self.using:
            return f"{text} USING ({', '.join(self.using)})"
        return f"{text} ON {' AND '.join(map(str, self.on))}" if self.on else text


@dataclass(frozen=True)
class Select:
    outputs: tuple[Output, ...]
    first: Source
    joins: tuple[Join, ...] = ()
    where: tuple[Expr, ...] = ()
    limit: str = ""

    @property
    def sources(self) -> tuple[Source, ...]:
        return (self.first, *(join.source for join in self.joins))

    @property
    def visible_sources(self) -> tuple[Source, ...]:
        return (self.first, *(join.source for join in self.joins if join.gives_columns))

    def with_subqueries(self, change: Callable[[Select], Select]) -> Select:
        def changed(source: Source) -> Source:
            body = source.body
            return source if isinstance(body, str) else replace(source, body=change(body))

        joins = tuple(replace(join, source=changed(join.source)) for join in self.joins)
        return replace(self, first=changed(self.first), joins=joins)

    def table_names(self) -> Iterator[str]:
        """In the order written, so the driving table comes first."""
        for source in self.sources:
            yield from [source.body] if isinstance(source.body, str) else source.body.table_names()

    def selects(self) -> Iterator[Select]:
        """Itself, and its subqueries at any depth."""
        yield self
        for source in self.sources:
            yield from () if isinstance(source.body, str) else source.body.selects()

    def exprs(self) -> Iterator[Expr]:
        yield from (output.value for output in self.outputs)
        yield from (on for join in self.joins for on in join.on)
        yield from self.where
        for source in self.sources:
            yield from () if isinstance(source.body, str) else source.body.exprs()

    def __str__(self) -> str:
        named = [f"{source.alias} AS ({source.body})" for source in self.sources if source.in_with]
        text = f"WITH {', '.join(named)} " if named else ""
        text += f"SELECT {', '.join(map(str, self.outputs))} FROM {self.first}"
        text += "".join(map(str, self.joins))
        if self.where:
            text += f" WHERE {' AND '.join(map(str, self.where))}"
        return f"{text} {self.limit}" if self.limit else text


class Runnable(Protocol):
    """What it takes to run and to print a case of any sort."""

    # Its value of --forms.
    forms: ClassVar[str]

    @property
    def settings(self) -> Settings: ...

    @property
    def driving(self) -> Table | None: ...

    @property
    def used_tables(self) -> list[Table]: ...

    @property
    def is_for_duckdb(self) -> bool:
        """Whether DuckDB can run it as it is written."""

    @property
    def zone(self) -> str:
        """The setting TimeZone."""

    @property
    def sql(self) -> str:
        """For DuckDB."""

    @property
    def query(self) -> str:
        """For tenon."""


@dataclass(frozen=True)
class Case:
    forms: ClassVar[str] = "joins"
    zone: ClassVar[str] = "UTC"

    tables: tuple[Table, ...]
    select: Select
    eager_traps: bool = False
    settings: Settings = Settings()

    @property
    def has_feeds(self) -> bool:
        return self.tables[0].is_feed

    @property
    def is_for_duckdb(self) -> bool:
        return not self.has_feeds

    @property
    def driving(self) -> Table:
        return self.table(next(self.select.table_names()))

    def table(self, name: object) -> Table:
        return next(table for table in self.tables if table.name == name)

    @property
    def used_tables(self) -> list[Table]:
        names = set(self.select.table_names())
        return [table for table in self.tables if table.name in names]

    @property
    def sql(self) -> str:
        return str(self.select)

    @property
    def query(self) -> str:
        """For tenon: all of the script but the relations."""
        eager = "SET single_side_traps = 'eager';\n" if self.eager_traps else ""
        return eager + self.sql
