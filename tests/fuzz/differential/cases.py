"""The case of each seed, and what it exercises."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from random import Random

from .feed_queries import FeedQueries
from .feeds import random_feeds
from .queries import Queries
from .settings import Settings, random_settings
from .syntax import Case, Form
from .tables import Table, random_tables

# Neighbouring seeds share their tables, which are costly to make and to load.
SEEDS_FOR_EACH_SCHEMA = 250
# A process costs as much as several cases in the library.
SHARE_ON_COMMAND_LINE = 0.08
SHARE_ON_LIVE_STREAMS = 0.2
SHARE_ON_DISK = 0.05


@lru_cache(maxsize=1)
def _tables_of(schema: int) -> tuple[Table, ...]:
    return random_tables(Random(f"tables {schema}"))


@lru_cache(maxsize=1)
def _feeds_of(schema: int) -> tuple[Table, ...]:
    return random_feeds(Random(f"feeds {schema}"))


def _with_disk(settings: Settings, kind: float) -> Settings:
    if kind < SHARE_ON_COMMAND_LINE:
        return replace(settings, on_disk=True)
    if kind < SHARE_ON_COMMAND_LINE + SHARE_ON_LIVE_STREAMS:
        return replace(settings, is_replayed=True)
    # Not every value passes through CSV unchanged.
    return replace(settings, on_disk=True, input_rows=settings.input_rows or 40)


def case_of(seed: int, share_on_disk: float = SHARE_ON_DISK) -> Case:
    rng, schema = Random(f"case {seed}"), seed // SEEDS_FOR_EACH_SCHEMA
    kind = rng.random()
    settings = random_settings(rng, tiny=seed % 2 == 1, reports=kind < SHARE_ON_COMMAND_LINE)
    if Random(f"state {seed}").random() < share_on_disk:
        settings = _with_disk(settings, kind)
    settings = replace(settings, cached=seed % 5 == 0 and not settings.on_command_line)
    if kind < SHARE_ON_COMMAND_LINE + SHARE_ON_LIVE_STREAMS:
        return FeedQueries(rng, _feeds_of(schema), settings).case()
    return replace(Queries(rng, _tables_of(schema)).case(), settings=settings)


def features_of(case: Case) -> Iterator[str]:
    settings, joins = case.settings, case.select.joins
    yield from {join.form.value for join in joins if join.form != Form.TABLE}
    has = {
        "join": joins,
        "tiny thresholds": settings.thresholds,
        "mixed thresholds": settings.thresholds[1:],
        "threads": settings.threads > 1,
        "baseline x86-64": settings.cpu and not settings.on_command_line,
        "views or dictionaries": {settings.strings_in, settings.strings_out} != {"offsets"}
        and not settings.on_command_line,
        "cache": settings.cached,
        "--rejects": settings.rejects,
        "--misses": settings.misses,
        "on disk": settings.on_disk,
        "replayed on both states": settings.is_replayed,
    }
    yield from (name for name, it_has in has.items() if it_has)
