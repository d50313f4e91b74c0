"""The query over events of each seed, and what it exercises."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from random import Random
from typing import ClassVar

from ..cases import SEEDS_FOR_EACH_SCHEMA
from ..summaries.cases import Drawn, drawn_settings
from ..summaries.choices import Choices
from ..summaries.scopes import Query
from ..tables import Table
from . import addresses, data, moments, networks
from .queries import Queries

PERCENT_ON_ADDRESSES = 12
FEATURES = {
    "json": r"(?i)json",
    "list": r"list_|array_|\.(ints|texts|reals|grid|pairs|odds)\d",
    "lambda": r"list_(transform|filter)",
    "unnest": r"unnest\(",
    "named zone": r"AT TIME ZONE|timezone\(",
    "set timezone": r"^SET TimeZone",
    "time of day": r"\.clock\d",
    "nanoseconds": r"\.ns\d",
    "printf or format": r"(printf|format)\(",
    "inet": r"FROM n\d",
    "most specific network": r"masklen\(r\.net\) DESC",
}


def _drawn(choices: Choices, schema: data.Schema) -> tuple[Query, str]:
    """A statement and its time zone."""
    zones, query = choices.part(), choices.part()
    if choices.chance(PERCENT_ON_ADDRESSES):
        return addresses.statement(query), "UTC"
    statement = Queries(schema).statement(query)
    zone = zones.pick(("UTC", *[schema.zone] * 4, zones.pick(moments.ZONES)))
    return statement, zone if re.search(r"(?i)tz|zone|odd", statement.sql) else "UTC"


@dataclass(frozen=True)
class Event(Drawn):
    forms: ClassVar[str] = "events"

    schema: data.Schema

    @cached_property
    def _statement_and_zone(self) -> tuple[Query, str]:
        return _drawn(self.choices.rewound(), self.schema)

    @property
    def statement(self) -> Query:
        return self._statement_and_zone[0]

    @property
    def zone(self) -> str:
        return self._statement_and_zone[1]

    @property
    def is_for_duckdb(self) -> bool:
        return not isinstance(self.statement, addresses.Modelled)


@lru_cache(maxsize=1)
def _schema_of(number: int) -> tuple[data.Schema, tuple[Table, ...]]:
    rng = Random(f"event tables {number}")
    schema = data.random_schema(rng)
    return schema, data.random_tables(rng, schema) + networks.random_tables(rng)


def case_of(seed: int) -> Event:
    rng = Random(f"event {seed}")
    schema, tables = _schema_of(seed // SEEDS_FOR_EACH_SCHEMA)
    settings, choices = drawn_settings(rng, tiny=seed % 2 == 1), Choices(rng)
    _drawn(choices, schema)
    return Event(tables, choices, settings, eager_traps=True, schema=schema)


def features_of(case: Event) -> Iterator[str]:
    yield from (name for name, pattern in FEATURES.items() if re.search(pattern, case.query))
    has = {
        "event": True,
        "tiny thresholds": case.settings.thresholds,
        "threads": case.settings.threads > 1,
    }
    yield from (name for name, it_has in has.items() if it_has)
