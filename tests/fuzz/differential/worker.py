"""A child process that judges seeds, so that a crash or a hang costs one case."""

import multiprocessing
import signal
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from ctypes import c_bool
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from .engines import Engines
from .forms import JOINS, Forms, forms_of
from .judge import Verdict
from .outcomes import Answer
from .report import heading, listing, report_of
from .syntax import Runnable

SECONDS_UNTIL_HUNG = 120
PROCESSES = multiprocessing.get_context("fork")


@dataclass(frozen=True)
class Result:
    group: str
    name: str
    features: tuple[str, ...] = ()
    # What to print, if anything.
    report: str = ""


def _shrunk_report(
    engines: Engines, forms: Forms[Any], seed: int, verdict: Verdict, seconds: float
) -> str:
    def same_verdict(case: Runnable) -> bool:
        nonlocal verdict
        other = forms.judge(engines, case)
        is_same = (other.group, other.name) == (verdict.group, verdict.name)
        verdict = other if is_same else verdict
        return is_same

    case = forms.shrink(forms.case_of(seed), same_verdict, seconds)
    what = f"{verdict.group} ({verdict.name}): {verdict.detail}"
    return report_of(engines.oracle, seed, case, what)


def _oracle_was_damaged(engines: Engines, forms: Forms[Any], case: Runnable) -> bool:
    """DuckDB's TRY can write to freed memory, and so change a table that later cases read."""
    before = forms.on_duckdb(engines, case)
    engines.oracle.connect()
    after = forms.on_duckdb(engines, case)
    if isinstance(before, Answer) and isinstance(after, Answer):
        return Counter(before.rows) != Counter(after.rows)
    return type(before) is not type(after)


def _result_of(engines: Engines, seed: int, arguments: Namespace) -> Result:
    forms = forms_of(seed, arguments.forms)
    case = forms.case_of(seed)
    if arguments.no_joins and forms is JOINS and case.select.joins:
        return Result("skipped", "join")
    verdict = forms.judge(engines, case)
    if verdict.group == "failed" and _oracle_was_damaged(engines, forms, case):
        verdict = forms.judge(engines, case)
    report = ""
    if {verdict.group, verdict.name} & set(arguments.show):
        report = _shrunk_report(engines, forms, seed, verdict, arguments.shrink_seconds)
    return Result(verdict.group, verdict.name, (*forms.features_of(case), *verdict.reports), report)


def _dies(action: Callable[[], object]) -> bool:
    def run() -> None:
        signal.alarm(SECONDS_UNTIL_HUNG)
        action()

    process = PROCESSES.Process(target=run)
    process.start()
    process.join()
    return process.exitcode != 0


def _kills_tenon(forms: Forms[Any], case: Runnable) -> bool:
    return _dies(lambda: forms.on_tenon(Engines(c_bool()), case))


def _kills_oracle(forms: Forms[Any], case: Runnable) -> bool:
    return _dies(lambda: forms.on_duckdb(Engines(c_bool()), case))


class Worker:
    """`results` gives a Result for each of `seeds`, in order, unless the process dies."""

    def __init__(self, seeds: list[int], arguments: Namespace) -> None:
        self.seeds = seeds
        self.done = 0
        self.arguments = arguments
        self.oracle_is_running = PROCESSES.RawValue(c_bool, False)
        self.results, out = PROCESSES.Pipe(duplex=False)
        self.process = PROCESSES.Process(target=self._work, args=(out,), daemon=True)
        self.process.start()
        out.close()

    def _work(self, out: Connection) -> None:
        self.results.close()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        engines = Engines(self.oracle_is_running)
        for seed in self.seeds:
            signal.alarm(SECONDS_UNTIL_HUNG + int(self.arguments.shrink_seconds))
            result = _result_of(engines, seed, self.arguments)
            signal.alarm(0)
            out.send(result)

    def examine_death(self) -> Result:
        """A death counts against tenon, unless DuckDB dies alone too, or in TRY, where it can
        read freed memory and so dies only sometimes."""
        seed = self.seeds[self.done]
        forms = forms_of(seed, self.arguments.forms)
        case = forms.case_of(seed)
        features = tuple(forms.features_of(case))
        if _kills_tenon(forms, case):
            case = forms.shrink(case, partial(_kills_tenon, forms), self.arguments.shrink_seconds)
        elif self.oracle_is_running.value and "TRY(" in case.sql:
            return Result("excluded", "oracle-crashed-in-try", features)
        elif self.oracle_is_running.value and _kills_oracle(forms, case):
            return Result("excluded", "oracle-crashed", features)
        head = heading(seed, case, f"crashed (exit code {self.process.exitcode})")
        return Result("failed", "crashed", features, f"{head}\n\n{listing(case)}")

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
