"""Decides whether the engines agree on a summary, and if not, whether a rule excuses it."""

from collections.abc import Callable

from ..engines import Engines
from ..judge import Verdict, first_line
from ..outcomes import Answer, Failure, Outcome
from .cases import Drawn
from .comparing import compare_answers
from .rules import RULES, Dispute, Rules
from .running import on_duckdb, on_tenon

OUR_ERRORS = ("syntax", "binder", "unsupported", "trap", "cardinality")
WRONG_ERRORS = {"trap": "extra trap", "cardinality": "extra trap"}


def _compare(case: Drawn, ours: Outcome, theirs: Outcome) -> Verdict:
    if isinstance(ours, Answer) and isinstance(theirs, Answer):
        return compare_answers(case.statement, ours, theirs)
    detail = f"tenon: {first_line(ours)}; DuckDB: {first_line(theirs)}"
    if isinstance(ours, Answer):
        is_trap = isinstance(theirs, Failure) and theirs.kind == "trap"
        return Verdict("failed", "missed trap" if is_trap else "wrongly valid", detail)
    if ours.kind not in OUR_ERRORS:
        return Verdict("failed", ours.kind, detail)
    if isinstance(theirs, Failure):
        return Verdict("agreed", "trap" if theirs.kind == "trap" else "invalid", detail)
    if ours.kind == "unsupported":
        return Verdict("refused", "unsupported", detail)
    return Verdict("failed", WRONG_ERRORS.get(ours.kind, "wrongly invalid"), detail)


def judge(engines: Engines, case: Drawn) -> Verdict:
    return judge_by(engines, case, lambda: on_duckdb(engines, case), RULES)


def judge_by(
    engines: Engines, case: Drawn, expected: Callable[[], Outcome], rules: Rules
) -> Verdict:
    ours, theirs = on_tenon(engines, case), expected()
    verdict = _compare(case, ours, theirs)
    if verdict.group != "failed":
        return verdict

    def agree_unoptimized() -> bool:
        with engines.oracle.optimizer(False):
            return _compare(case, ours, expected()).group == "agreed"

    dispute = Dispute(case.statement.sql, verdict.name, ours, theirs, agree_unoptimized)
    for name, applies in rules.items():
        if applies(dispute):
            return Verdict("excluded", name, verdict.detail)
    return verdict
