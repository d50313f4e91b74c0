"""Typed expressions, which may hold aggregates, windows and subqueries where the scope allows."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from .aggregates import aggregate
from .catalog import ANY_KIND, KEYS, LITERALS, SCALARS, WORDS
from .choices import Choices
from .scopes import KINDS, Scope, Value, of_kind
from .subqueries import scalar_subquery, subquery_test
from .windows import window

if TYPE_CHECKING:
    from .queries import Queries

ARGUMENT = re.compile(r"\$(not|[a-z]+)")


class Expressions:
    def __init__(self, queries: Queries) -> None:
        self.queries = queries

    def of(self, choices: Choices, kind: str, scope: Scope, size: int = 1) -> str:
        """`size` is how many operators may nest."""
        form = choices.below(100)
        if form >= 82 and size > 0:
            template = choices.pick((*SCALARS[kind] * 2, *ANY_KIND))
            return self.fill(choices.part(), template, kind, scope, size - 1)
        if form >= 35 and scope.windows is not None:
            return window(self, choices.part(), kind, scope)
        if 15 <= form < 25 and scope.depth > 0:
            return self.subquery(choices.part(), kind, scope)
        if scope.rows and (form >= 30 or not of_kind(scope.columns, kind)):
            return aggregate(self, choices.part(), kind, scope.rows)
        return self.leaf(choices.part(), kind, scope)

    def subquery(self, choices: Choices, kind: str, scope: Scope) -> str:
        if kind == "bool" and not choices.chance(10):
            return subquery_test(self.queries, choices.part(), scope)
        return scalar_subquery(self.queries, choices.part(), kind, scope)

    def condition(self, choices: Choices, scope: Scope) -> str:
        if scope.depth > 0 and choices.chance(55):
            return self.subquery(choices.part(), "bool", scope)
        return self.fill(choices.part(), choices.pick(SCALARS["bool"]), "bool", scope)

    def fill(self, choices: Choices, template: str, kind: str, scope: Scope, size: int = 0) -> str:
        kinds = {"same": kind, "like": self.kind_in(choices, scope)}

        def argument(match: re.Match[str]) -> str:
            name = match[1]
            if name in WORDS:
                return choices.pick(WORDS[name])
            return self.of(choices.part(), kinds.get(name, name), scope, size)

        return ARGUMENT.sub(argument, template)

    def kind_in(self, choices: Choices, scope: Scope) -> str:
        return choices.pick([column.kind for column in scope.columns] or KINDS)

    def leaf(self, choices: Choices, kind: str, scope: Scope) -> str:
        columns, outer = of_kind(scope.columns, kind), of_kind(scope.outer, kind)
        if choices.chance(15) and outer:
            return choices.pick(outer).sql
        if columns and (kind == "odd" or not choices.chance(12)):
            return choices.pick(columns).sql
        return self.queries.odd_null if kind == "odd" else choices.pick(LITERALS[kind])

    def key(self, choices: Choices, scope: Scope) -> Value:
        """A column of the scope, which must have one, or a function of it."""
        column = choices.pick(scope.columns)
        if column.kind in KEYS and choices.chance(20):
            return Value(choices.pick(KEYS[column.kind]).format(column.sql), column.kind, False)
        return column

    def keys(self, choices: Choices, scope: Scope, least: int, most: int) -> list[str]:
        parts = choices.several(least, most) if scope.columns else []
        return [self.key(part, scope).sql for part in parts]
