"""The sorts of case, and which of them a seed gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

from . import cases, judge, shrink
from .engines import Engines
from .events import cases as event_cases
from .events import judge as event_judge
from .outcomes import Outcome
from .summaries import cases as summary_cases
from .summaries import judge as summary_judge
from .summaries import running
from .summaries import shrink as summary_shrink

C = TypeVar("C")


@dataclass(frozen=True)
class Forms(Generic[C]):
    case_of: Callable[[int], C]
    features_of: Callable[[C], Iterator[str]]
    judge: Callable[[Engines, C], judge.Verdict]
    shrink: Callable[[C, Callable[[C], bool], float], C]
    on_tenon: Callable[[Engines, C], Outcome]
    on_duckdb: Callable[[Engines, C], Outcome]


JOINS = Forms(
    cases.case_of,
    cases.features_of,
    judge.judge,
    shrink.shrink,
    lambda engines, case: engines.tenon(case),
    lambda engines, case: engines.duckdb(case),
)
SUMMARIES = Forms(
    summary_cases.case_of,
    summary_cases.features_of,
    summary_judge.judge,
    summary_shrink.shrink,
    running.on_tenon,
    running.on_duckdb,
)
EVENTS = Forms(
    event_cases.case_of,
    event_cases.features_of,
    event_judge.judge,
    summary_shrink.shrink,
    running.on_tenon,
    event_judge.expected,
)
TURNS: tuple[Forms[Any], ...] = (JOINS, SUMMARIES, EVENTS)
BY_NAME = {
    **dict(zip(("joins", "summaries", "events"), TURNS, strict=True)),
    "state": replace(JOINS, case_of=partial(cases.case_of, share_on_disk=1)),
}


def forms_of(seed: int, option: str) -> Forms[Any]:
    """Under `all` they take turns, two schemas at a time, so that two jobs get as much of each."""
    if option == "all":
        return TURNS[seed // (2 * cases.SEEDS_FOR_EACH_SCHEMA) % len(TURNS)]
    return BY_NAME[option]
