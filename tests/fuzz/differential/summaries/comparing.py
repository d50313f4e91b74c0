"""Compares two answers to a summary."""

import math
from collections import Counter, defaultdict
from typing import Any

from ..judge import Verdict
from ..outcomes import Answer
from .scopes import Query

Rows = list[tuple[Any, ...]]


def _is_close(ours: Any, theirs: Any) -> bool:
    """Floats are text here. The root of a variance that should be 0 is off by about 1e-8."""
    if ours == theirs or not (isinstance(ours, str) and isinstance(theirs, str)):
        return bool(ours == theirs)
    return math.isclose(float(ours), float(theirs), rel_tol=1e-6, abs_tol=1e-7)


def _rounded_values(rows: Rows) -> dict[tuple[Any, ...], list[Any]]:
    """The last column's values in order, by the rest of their rows."""
    values = defaultdict(list)
    for row in sorted(rows, key=lambda row: (str(row[-1]) in ("None", "nan"), _number(row[-1]))):
        values[row[:-1]].append(row[-1])
    return values


def _number(value: Any) -> Any:
    return 0.0 if value is None else 1.0 if value == "nan" else float(value)


def _have_same_rows(query: Query, ours: Rows, theirs: Rows) -> bool:
    if Counter(ours) == Counter(theirs):
        return True
    if query.columns[-1].kind != "rounded":
        return False
    if Counter(row[:-1] for row in ours) != Counter(row[:-1] for row in theirs):
        return False
    a, b = _rounded_values(ours), _rounded_values(theirs)
    return all(all(map(_is_close, a[rest], b[rest])) for rest in a)


def _surplus(ours: Rows, theirs: Rows) -> Rows:
    return list(Counter(ours) - Counter(theirs))[:4]


def compare_answers(query: Query, ours: Answer, theirs: Answer) -> Verdict:
    if ours.names != theirs.names:
        return Verdict("failed", "names", f"tenon {ours.names}, DuckDB {theirs.names}")
    if ours.types != theirs.types_in_arrow:
        return Verdict("failed", "types", f"tenon {ours.types}, DuckDB {theirs.types}")
    a, b = ours.rows, theirs.rows
    if not _have_same_rows(query, a, b):
        only = f"only tenon {_surplus(a, b)}, only DuckDB {_surplus(b, a)}"
        return Verdict("failed", "rows", f"{len(a)} for {len(b)}; {only}")
    for number, (our, their) in enumerate(zip(a, b, strict=True)):
        if any(our[i] != their[i] for i in query.ordered):
            name = "order of groups" if query.oracle_suffix else "order"
            return Verdict("failed", name, f"row {number}: tenon {our}, DuckDB {their}")
    return Verdict("agreed", "rows" if a else "no rows")
