"""A child process that judges seeds, so that a crash or a hang costs one case."""

import multiprocessing
import signal
from argparse import Namespace
from collections.abc import Callable
from ctypes import c_bool
from dataclasses import dataclass
from multiprocessing.connection import Connection

from .cases import case_of, features_of
from .engines import Engines
from .judge import Verdict, judge
from .report import heading, listing, report_of
from .shrink import shrink
from .syntax import Case

SECONDS_UNTIL_HUNG = 120
PROCESSES = multiprocessing.get_context("fork")


@dataclass(frozen=True)
class Result:
    group: str
    name: str
    features: tuple[str, ...] = ()
    # What to print, if anything.
    report: str = ""


def _shrunk_report(engines: Engines, seed: int, verdict: Verdict, seconds: float) -> str:
    def same_verdict(case: Case) -> bool:
        nonlocal verdict
        other = judge(engines, case)
        is_same = (other.group, other.name) == (verdict.group, verdict.name)
        verdict = other if is_same else verdict
        return is_same

    case = shrink(case_of(seed), same_verdict, seconds)
    what = f"{verdict.group} ({verdict.name}): {verdict.detail}"
    return report_of(engines.oracle, seed, case, what)


def _result_of(engines: Engines, seed: int, arguments: Namespace) -> Result:
    case = case_of(seed)
    if arguments.no_joins and case.select.joins:
        return Result("skipped", "join")
    verdict = judge(engines, case)
    is_shown = {verdict.group, verdict.name} & set(arguments.show)
    report = _shrunk_report(engines, seed, verdict, arguments.shrink_seconds) if is_shown else ""
    return Result(verdict.group, verdict.name, (*features_of(case), *verdict.reports), report)


def _dies(action: Callable[[], object]) -> bool:
    def run() -> None:
        signal.alarm(SECONDS_UNTIL_HUNG)
        action()

    process = PROCESSES.Process(target=run)
    process.start()
    process.join()
    return process.exitcode != 0


def _kills_tenon(case: Case) -> bool:
    return _dies(lambda: Engines(c_bool()).tenon(case))


def _kills_oracle(case: Case) -> bool:
    return _dies(lambda: Engines(c_bool()).duckdb(case))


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
        case = case_of(seed)
        features = tuple(features_of(case))
        if _kills_tenon(case):
            case = shrink(case, _kills_tenon, self.arguments.shrink_seconds)
        elif self.oracle_is_running.value and "TRY(" in str(case.select):
            return Result("excluded", "oracle-crashed-in-try", features)
        elif self.oracle_is_running.value and _kills_oracle(case):
            return Result("excluded", "oracle-crashed", features)
        head = heading(seed, case, f"crashed (exit code {self.process.exitcode})")
        return Result("failed", "crashed", features, f"{head}\n\n{listing(case)}")

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
