"""Calls of window functions. Those that tell peers apart get an order without any."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from .aggregates import filter_clause, orderless_call
from .choices import Choices
from .scopes import Scope, directed

if TYPE_CHECKING:
    from .expressions import Expressions

DISTANCES = (1, 0, 2, 3, 5, 20, 45)
EXCLUSIONS = ("CURRENT ROW", "GROUP", "TIES", "NO OTHERS")
RANKS = {"int": ("rank()", "dense_rank()"), "rounded": ("percent_rank()", "cume_dist()")}
NUMBERINGS = ("row_number()", "row_number()", "ntile(3)", "ntile(20)")
SHIFTS = ("$same", "$same, 2", "$same, 0", "$same, -1", "$same, 1, $same", "$same, 17")
PICKS = ("first_value($same", "last_value($same", "nth_value($same, 2", "nth_value($same, 18")
# How RANGE measures a distance in each kind.
RANGE_DISTANCES = {"int": "{}", "dec": "{}.5", "real": "{}.25", "time": "INTERVAL {} DAY"}


def _bounds(choices: Choices, distance: str | None) -> list[tuple[float, str]]:
    """Each with its offset, in the order in which they may follow each other."""
    bounds = [(-math.inf, "UNBOUNDED PRECEDING")]
    for sign, word in ((-1, "PRECEDING"), (0, "CURRENT ROW"), (1, "FOLLOWING")):
        if sign == 0:
            bounds.append((0, word))
        elif distance:
            sizes = choices.pick(DISTANCES), choices.pick(DISTANCES)
            bounds += [(sign * size, f"{distance.format(size)} {word}") for size in sizes]
    return [*bounds, (math.inf, "UNBOUNDED FOLLOWING")]


def _frame(choices: Choices, unit: str, distance: str | None = "{}") -> str:
    """Without `distance`, its bounds are the current row and the ends of the partition."""
    bounds = _bounds(choices, distance)
    index = choices.below(len(bounds) - 1)
    (low, start), (high, end) = bounds[index], choices.pick(bounds[max(index, 1) :])
    frame = f"{unit} BETWEEN {start} AND {end}"
    # Under EXCLUDE, DuckDB's first_value finds rows in a frame that ends before it starts.
    if choices.chance(25) and low <= high:
        return f"{frame} EXCLUDE {choices.pick(EXCLUSIONS)}"
    return frame


def _order(choices: Choices, terms: list[str]) -> str:
    return f"ORDER BY {directed(choices, terms)}" if terms else ""


def _among_peers(exprs: Expressions, choices: Choices, scope: Scope) -> str:
    """An order that may have ties, and a frame that takes peers alike."""
    measurable = [column for column in scope.columns if column.kind in RANGE_DISTANCES]
    if choices.chance(30) and measurable:
        column = choices.pick(measurable)
        frame = _frame(choices.part(), "RANGE", RANGE_DISTANCES[column.kind])
        return f"{_order(choices, [column.sql])} {frame}"
    order = _order(choices, exprs.keys(choices, scope, 0, 2))
    if not (choices.chance(50) and order):
        return order
    unit, distance = choices.pick((("GROUPS", "{}"), ("GROUPS", "{}"), ("RANGE", None)))
    return f"{order} {_frame(choices.part(), unit, distance)}"


def _without_peers(exprs: Expressions, choices: Choices, scope: Scope) -> str:
    terms = [*exprs.keys(choices, scope, 0, 1), *(value.sql for value in scope.key or ())]
    unit = choices.pick(("", "ROWS", "ROWS", "ROWS", "GROUPS"))
    return f"{_order(choices, terms)} {_frame(choices.part(), unit) if unit else ''}"


def _aggregate(exprs: Expressions, choices: Choices, kind: str, scope: Scope) -> str:
    return orderless_call(exprs, choices.part(), kind, scope) + filter_clause(exprs, choices, scope)


def _positional(exprs: Expressions, choices: Choices, kind: str, scope: Scope) -> str:
    nulls = " IGNORE NULLS" if choices.chance(30) else ""
    shift = f"{choices.pick(('lag', 'lead'))}({choices.pick(SHIFTS)}{nulls})"
    templates = [shift, shift, *[f"{choices.pick(PICKS)}{nulls})"] * 2]
    templates += NUMBERINGS if kind == "int" else ()
    templates += ["string_agg($text, '+')"] if kind == "text" else ()
    return exprs.fill(choices.part(), choices.pick(templates), kind, scope)


def _call(exprs: Expressions, choices: Choices, kind: str, scope: Scope) -> tuple[str, str]:
    """The function, and the order and the frame that it needs."""
    is_total = choices.chance(55) and bool(scope.key)
    order = (_without_peers if is_total else _among_peers)(exprs, choices.part(), scope)
    if is_total and kind != "rounded" and choices.chance(55):
        return _positional(exprs, choices.part(), kind, scope), order
    if kind in RANKS and choices.chance(25):
        return choices.pick(RANKS[kind]), order
    return _aggregate(exprs, choices.part(), kind, scope), order


def window(exprs: Expressions, choices: Choices, kind: str, scope: Scope) -> str:
    # DuckDB refuses a window that reads an outer column.
    inner = replace(scope, outer=(), windows=None, depth=0)
    call, order = _call(exprs, choices.part(), kind, inner)
    # No key comes twice: DuckDB takes PARTITION BY a, a for another window's PARTITION BY a, b.
    keys = dict.fromkeys(exprs.keys(choices, inner, 1, 2) if choices.chance(55) else ())
    definition = f"{'PARTITION BY ' * bool(keys)}{', '.join(keys)} {order}".strip()
    if not choices.chance(12) or scope.windows is None:
        return f"{call} OVER ({definition})"
    name = exprs.queries.names.new("w")
    scope.windows.append(f"{name} AS ({definition})")
    return f"{call} OVER {name}"
