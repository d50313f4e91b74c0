"""Makes a failing case smaller for as long as it keeps failing."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from ..shrink import each_smaller, fewer, smaller_tables, without_unnamed_columns
from .cases import Drawn

D = TypeVar("D", bound=Drawn)


def _plainer_settings(case: D) -> Iterator[D]:
    settings = case.settings
    plainer = [replace(settings, thresholds=each) for each in fewer(settings.thresholds)]
    plainer += [replace(settings, may_spill=False), replace(settings, threads=1)]
    plainer += [replace(settings, input_rows=None)]
    yield from (replace(case, settings=other) for other in plainer if other != settings)
    if case.eager_traps:
        yield replace(case, eager_traps=False)


def _smaller_queries(case: D) -> Iterator[D]:
    others = (replace(case, choices=choices) for choices in case.choices.simpler())
    yield from (other for other in others if len(other.query) < len(case.query))


def _fewer_rows(case: D) -> Iterator[D]:
    unused = tuple(table for table in case.tables if table not in case.used_tables)
    for tables in each_smaller(tuple(case.used_tables), smaller_tables):
        yield replace(case, tables=tables + unused)


def _without_unnamed_columns(case: D) -> D:
    words = set(re.findall(r"\w+", case.query))
    return replace(case, tables=tuple(without_unnamed_columns(t, words) for t in case.used_tables))


def shrink(case: D, fails: Callable[[D], bool], seconds: float) -> D:
    """Each step has a share of the time, so that the rows are shrunk however long the query."""
    start, passed = time.monotonic(), set()
    steps = ((_plainer_settings, 0.2), (_smaller_queries, 0.5), (_fewer_rows, 0.85))
    for smaller, share in (*steps, (_smaller_queries, 1.0)):
        candidates, deadline = smaller(case), start + share * seconds
        while time.monotonic() < deadline and (candidate := next(candidates, None)):
            attempt = candidate.query, candidate.settings, candidate.tables
            if attempt not in passed and fails(candidate):
                case, candidates = candidate, smaller(candidate)
            passed.add(attempt)
    narrow = _without_unnamed_columns(case)
    return narrow if fails(narrow) else case
