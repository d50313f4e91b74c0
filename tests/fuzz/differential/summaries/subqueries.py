"""Subqueries in expressions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .catalog import COMPARISONS
from .choices import Choices
from .scopes import Request, Scope, Value

if TYPE_CHECKING:
    from .queries import Queries


def _request(queries: Queries, choices: Choices, kind: str, scope: Scope) -> Request:
    outer = scope.for_subqueries if choices.chance(70) else ()
    return Request((Value(queries.names.new("c"), kind),), outer, scope.depth - 1)


def scalar_subquery(queries: Queries, choices: Choices, kind: str, scope: Scope) -> str:
    request = _request(queries, choices, kind, scope)
    return f"({queries.single_row(choices.part(), request)})"


def subquery_test(queries: Queries, choices: Choices, scope: Scope) -> str:
    kind = queries.exprs.kind_in(choices, scope)
    rows = queries.any(choices.part(), _request(queries, choices, kind, scope)).sql
    if choices.chance(35):
        return f"({choices.pick(('', 'NOT '))}EXISTS ({rows}))"
    value = queries.exprs.of(choices.part(), kind, scope.without_windows, size=0)
    quantified = f"{choices.pick(COMPARISONS)} {choices.pick(('ANY', 'ALL'))}"
    return f"({value} {choices.pick(('IN', 'NOT IN', quantified))} ({rows}))"
