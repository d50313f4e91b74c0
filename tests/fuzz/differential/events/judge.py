"""Decides whether tenon agrees on a query over events with DuckDB, or with the model of INET."""

from ..engines import Engines
from ..judge import Verdict
from ..outcomes import Outcome
from ..summaries import judge as summary_judge
from ..summaries import running
from .addresses import Modelled
from .cases import Event
from .rules import RULES


def expected(engines: Engines, case: Event) -> Outcome:
    if isinstance(case.statement, Modelled):
        return case.statement.answer(case.used_tables)
    return running.on_duckdb(engines, case)


def judge(engines: Engines, case: Event) -> Verdict:
    return summary_judge.judge_by(engines, case, lambda: expected(engines, case), RULES)
