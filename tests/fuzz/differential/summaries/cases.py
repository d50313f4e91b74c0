"""The summary of each seed, and what it exercises."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from random import Random
from typing import ClassVar

from ..cases import SEEDS_FOR_EACH_SCHEMA
from ..settings import TINY, Settings, random_settings
from ..tables import Table
from .choices import Choices
from .data import random_tables
from .queries import Queries
from .scopes import Query

SHARE_ON_COMMAND_LINE = 0.02
# Optimising a query's code costs several times as much as all else in a case.
SHARE_OPTIMISED = 0.04
NEVER_OPTIMISED = "quick_rows=16384"
STAGE_THRESHOLDS = ("planned_rows", "stage_rows", "spill_bytes", "merged_runs")
FEATURES = {
    "group by": "GROUP BY",
    "distinct on": "DISTINCT ON",
    "window": " OVER ",
    "qualify": "QUALIFY",
    "top-n": " LIMIT ",
    "subquery test": r"(EXISTS|IN|ANY|ALL) \(SELECT",
    "lateral": "LATERAL",
    "set operation": "UNION|EXCEPT|INTERSECT",
    "right or full join": "(RIGHT|FULL) JOIN",
    "cte": "^WITH",
}


@dataclass(frozen=True)
class Drawn(ABC):
    """A case whose query is made from its choices, and is shrunk through them."""

    forms: ClassVar[str]

    tables: tuple[Table, ...]
    choices: Choices
    settings: Settings
    eager_traps: bool

    @property
    @abstractmethod
    def statement(self) -> Query: ...

    @property
    def zone(self) -> str:
        return "UTC"

    @property
    def is_for_duckdb(self) -> bool:
        return True

    @property
    def driving(self) -> None:
        """All tables are given alike."""
        return None

    @cached_property
    def used_tables(self) -> list[Table]:
        words = set(re.findall(r"\w+", self.sql))
        return [table for table in self.tables if table.name in words]

    @property
    def sql(self) -> str:
        return self.statement.sql

    @property
    def query(self) -> str:
        zone = "" if self.zone == "UTC" else f"SET TimeZone = '{self.zone}';\n"
        eager = "SET single_side_traps = 'eager';\n" if self.eager_traps else ""
        return zone + eager + self.sql


@dataclass(frozen=True)
class Summary(Drawn):
    forms: ClassVar[str] = "summaries"

    # The type of every table's `x`.
    odd_type: str

    @cached_property
    def statement(self) -> Query:
        return Queries(self.odd_type).statement(self.choices.rewound())


@lru_cache(maxsize=1)
def _tables_of(schema: int) -> tuple[Table, ...]:
    return random_tables(Random(f"summary tables {schema}"))


def drawn_settings(rng: Random, tiny: bool) -> Settings:
    settings = random_settings(rng, tiny, reports=False)
    if tiny and rng.random() < 0.4:
        names = rng.sample(STAGE_THRESHOLDS, rng.randint(1, 3))
        lowered = tuple(f"{name}={rng.choice((*TINY, 300))}" for name in names)
        settings = replace(settings, thresholds=rng.choice(((), settings.thresholds)) + lowered)
    if tiny and rng.random() > SHARE_OPTIMISED:
        settings = replace(settings, thresholds=(*settings.thresholds, NEVER_OPTIMISED))
    # Only the command line spills, and only under tiny thresholds.
    share = SHARE_ON_COMMAND_LINE * (1.75 if tiny else 0.25)
    return replace(settings, may_spill=rng.random() < share)


def case_of(seed: int) -> Summary:
    rng, schema = Random(f"summary {seed}"), seed // SEEDS_FOR_EACH_SCHEMA
    tables = _tables_of(schema)
    settings = drawn_settings(rng, tiny=seed % 2 == 1)
    choices, odd_type = Choices(rng), tables[0].columns[-1].type
    Queries(odd_type).statement(choices)
    return Summary(tables, choices, settings, rng.random() < 0.8, odd_type)


def features_of(case: Summary) -> Iterator[str]:
    settings, statement = case.settings, case.statement
    yield from (name for name, pattern in FEATURES.items() if re.search(pattern, statement.sql))
    has = {
        "summary": True,
        "order of groups": statement.oracle_suffix,
        "may spill": settings.may_spill and settings.thresholds,
        "tiny thresholds": settings.thresholds,
        "threads": settings.threads > 1,
    }
    yield from (name for name, it_has in has.items() if it_has)
