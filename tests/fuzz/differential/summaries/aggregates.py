"""Calls of aggregates. One that heeds the order of its rows is given an order that settles it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .catalog import (
    AGGREGATES,
    ANY_AGGREGATES,
    PICKING_AGGREGATES,
    PICKING_BY_AGGREGATES,
    ROUNDED_AGGREGATES,
)
from .choices import Choices
from .scopes import Scope, directed

if TYPE_CHECKING:
    from .expressions import Expressions


def filter_clause(exprs: Expressions, choices: Choices, rows: Scope) -> str:
    if not choices.chance(10):
        return ""
    return f" FILTER (WHERE {exprs.condition(choices.part(), rows.local)})"


def orderless_call(exprs: Expressions, choices: Choices, kind: str, rows: Scope) -> str:
    """`kind` may also be `rounded`."""
    templates = (*AGGREGATES.get(kind, ()), *ANY_AGGREGATES)
    template = choices.pick(ROUNDED_AGGREGATES if kind == "rounded" else templates)
    if choices.chance(15) and "*" not in template:
        template = template.replace("(", "(DISTINCT ", 1)
    return exprs.fill(choices.part(), template, kind, rows, size=1)


def _ordered_call(exprs: Expressions, choices: Choices, kind: str, rows: Scope) -> str:
    """Rows that tie in the order have the same argument."""
    value = exprs.leaf(choices.part(), kind, rows)
    if value not in (column.sql for column in rows.columns):
        return f"min({value})"
    order = directed(choices, [*exprs.keys(choices, rows, 0, 2), value])
    forms = [f"{name}({value} ORDER BY {order})" for name in PICKING_AGGREGATES]
    if rows.key and len(rows.key) == 1:
        forms += [f"{name}({value}, {rows.key[0].sql})" for name in PICKING_BY_AGGREGATES]
    if kind == "text":
        forms += [f"string_agg({value}, '+' ORDER BY {order})"] * 4
        forms += [f"string_agg(DISTINCT {value} ORDER BY {value} DESC)"] * 2
    return choices.pick(forms)


def aggregate(exprs: Expressions, choices: Choices, kind: str, rows: Scope) -> str:
    is_ordered = choices.chance(45 if kind == "text" else 20) and kind != "rounded"
    call = _ordered_call if is_ordered else orderless_call
    return call(exprs, choices.part(), kind, rows.local) + filter_clause(exprs, choices, rows)
