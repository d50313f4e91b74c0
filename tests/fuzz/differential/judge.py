"""Decides whether two outcomes agree, and if not, whether a named rule excuses it."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from .engines import Engines
from .outcomes import Answer, Failure, Outcome
from .rules import FEED_RULES, RULES, Dispute
from .syntax import Case, Form

# What DuckDB binds although it fails on every value but NULL, and tenon refuses at once.
NEVER_SUCCEEDS = re.compile(r"there is no cast|cannot compare|no function week\(INTERVAL\)")


@dataclass(frozen=True)
class Verdict:
    """`group` is agreed, refused, excluded or failed. `name` says how."""

    group: str
    name: str
    detail: str = ""
    # The reports that were compared, and were not empty.
    reports: tuple[str, ...] = ()


def first_line(outcome: Outcome) -> str:
    if isinstance(outcome, Answer):
        return f"{len(outcome.rows)} rows, {outcome.types} {outcome.rows[:3]}"
    # Which chunk of an Arrow table holds a bad value is no part of the answer.
    return re.sub(r"In chunk \d+: ", "", outcome.message.partition("\n")[0])


def _unsigned(answer: Answer) -> list[tuple[object, ...]]:
    return [tuple("0.0" if v == "-0.0" else v for v in row) for row in answer.rows]


def _difference(ours: list[Any], theirs: list[Any]) -> str:
    index = next(i for i, (a, b) in enumerate(zip_longest(ours, theirs)) if a != b)
    shown = slice(index, index + 3)
    counts = f"{len(ours)} for {len(theirs)}"
    return f"{counts}; from number {index} on, tenon {ours[shown]}, DuckDB {theirs[shown]}"


def _compare_rows(ours: Answer, theirs: Answer, is_ordered: bool) -> Verdict | None:
    """None if they agree. Arrow compares fastest, but takes -0.0 for 0.0."""
    has_floats = not {"FLOAT", "DOUBLE"}.isdisjoint(ours.types)
    if (not has_floats and ours.table.equals(theirs.table)) or ours.rows == theirs.rows:
        return None
    detail = _difference(ours.rows, theirs.rows)
    if Counter(ours.rows) == Counter(theirs.rows):
        return Verdict("failed", "order", detail) if is_ordered else None
    name = "sign of zero" if _unsigned(ours) == _unsigned(theirs) else "rows"
    return Verdict("failed", name, detail)


def _compare_reports(ours: Answer, theirs: Answer) -> Verdict:
    if ours.rejects != theirs.rejects:
        return Verdict("failed", "rejects", _difference(ours.rejects or [], theirs.rejects or []))
    if ours.misses != theirs.misses:
        return Verdict("failed", "misses", _difference(ours.misses or [], theirs.misses or []))
    if ours.late_rows != theirs.late_rows:
        return Verdict("failed", "late rows", f"tenon {ours.late_rows}, DuckDB {theirs.late_rows}")
    reasons = {reason for _, reason in ours.rejects or ()}
    seen = {
        "rejected rows": "trap" in reasons,
        "missed rows": ours.misses,
        "late rows": ours.late_rows or "late" in reasons,
    }
    reports = tuple(name for name, is_seen in seen.items() if is_seen)
    return Verdict("agreed", "rows" if len(ours.table) else "no rows", reports=reports)


def _compare_answers(case: Case, ours: Answer, theirs: Answer) -> Verdict:
    if ours.names != theirs.names:
        return Verdict("failed", "names", f"tenon {ours.names}, DuckDB {theirs.names}")
    if ours.types != theirs.types_in_arrow:
        return Verdict("failed", "types", f"tenon {ours.types}, DuckDB {theirs.types}")
    is_ordered = all(join.form != Form.TWO_WAY for join in case.select.joins)
    return _compare_rows(ours, theirs, is_ordered) or _compare_reports(ours, theirs)


def _compare_failures(ours: Outcome, theirs: Outcome) -> Verdict:
    our_kind = ours.kind if isinstance(ours, Failure) else "answer"
    their_kind = theirs.kind if isinstance(theirs, Failure) else "answer"
    detail = f"tenon: {first_line(ours)}; DuckDB: {first_line(theirs)}"
    if our_kind == "invalid Arrow" and first_line(ours) == first_line(theirs):
        # `round` can carry a decimal past its precision, and both then give the same value.
        return Verdict("agreed", "a decimal past its precision", detail)
    if our_kind not in ("answer", "binder", "unsupported", "trap"):
        return Verdict("failed", our_kind, detail)
    if "answer" not in (our_kind, their_kind):
        # Whether a bad constant is found while binding or on the first row is no answer.
        return Verdict("agreed", "trap" if their_kind == "trap" else "invalid", detail)
    if our_kind == "unsupported":
        return Verdict("refused", "unsupported", detail)
    if isinstance(ours, Failure) and NEVER_SUCCEEDS.search(ours.message):
        return Verdict("refused", "never succeeds", detail)
    names = {"binder": "wrongly invalid", "trap": "extra trap"}
    missed = "wrongly valid" if their_kind == "binder" else "missed trap"
    return Verdict("failed", names.get(our_kind, missed), detail)


def compare(engines: Engines, case: Case, ours: Outcome, optimize: bool = True) -> Verdict:
    needs_rows = isinstance(ours, Answer) or case.has_feeds
    with engines.oracle.optimizer(optimize):
        theirs = engines.duckdb(case) if needs_rows else engines.oracle.as_written(case)
    if isinstance(ours, Failure) or isinstance(theirs, Failure):
        return _compare_failures(ours, theirs)
    return _compare_answers(case, ours, theirs)


def _agrees_as_planned(engines: Engines, case: Case, ours: Outcome) -> bool:
    """The planner puts off a join that has no key yet until another has given it one, and the
    rows then come in that order of the joins."""
    if isinstance(ours, Failure):
        return False
    theirs = engines.duckdb_as_planned(case)
    return isinstance(theirs, Answer) and _compare_answers(case, ours, theirs).group == "agreed"


def judge(engines: Engines, case: Case) -> Verdict:
    ours = engines.tenon(case)
    verdict = compare(engines, case, ours)
    if verdict.group != "failed":
        return verdict
    if not case.has_feeds and _agrees_as_planned(engines, case, ours):
        return Verdict("agreed", "rows, in the plan's order of joins")

    def agree(other: Case, optimize: bool) -> bool:
        outcome = ours if other is case else engines.tenon(other)
        return compare(engines, other, outcome, optimize).group == "agreed"

    def unoptimized_oracle_traps() -> bool:
        with engines.oracle.optimizer(False):
            outcome = engines.oracle.as_written(case)
        return isinstance(outcome, Failure) and outcome.kind == "trap"

    def agree_without(optimizer_pass: str) -> bool:
        with engines.oracle.without(optimizer_pass):
            return agree(case, True)

    dispute = Dispute(
        case,
        verdict.name,
        verdict.detail,
        agree,
        engines.oracle.holds,
        unoptimized_oracle_traps,
        agree_without,
    )
    for name, applies in (FEED_RULES if case.has_feeds else RULES).items():
        if applies(dispute):
            return Verdict("excluded", name, verdict.detail)
    return verdict
