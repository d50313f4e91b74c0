"""Instants and wall times, most of them near a change of a zone's offset."""

from datetime import UTC, datetime, timedelta
from functools import cache
from random import Random
from zoneinfo import ZoneInfo

from ..values import options

# The engines have different editions of the tz database. These zones are alike in both.
CHANGING_ZONES = options("""
    Europe/Berlin|America/New_York|Australia/Lord_Howe|America/Sao_Paulo|Australia/Sydney
    Europe/London|America/Los_Angeles|Pacific/Chatham|America/St_Johns|America/Havana
    Pacific/Apia|Europe/Dublin|Europe/Moscow|Australia/Lord_Howe|America/Sao_Paulo""")
STEADY_ZONES = options("UTC|Asia/Kolkata|Asia/Kathmandu|Asia/Tokyo|Etc/GMT+5")
ZONES = (*CHANGING_ZONES, *STEADY_ZONES)
# In 2011 Apia skipped a day. After 2037 the database has a rule in place of a list.
YEARS = (*range(1970, 2061), *[2011, 2018, 2024, 2026, 2037, 2038] * 8)
MINUTES_AWAY = (0, 0, 1, 15, 29, 30, 45, 59, 60, 61, 90, 120, 180, 720, 1380, 1410, 1440, 1500)
FRACTIONS = ("", "", "", "", ".5", ".123", ".000001", ".999999")
NANOS = ("", ".000000001", ".000000499", ".0000005", ".000001", ".1234567", ".999999999")
EDGE_NANOS = options("""
    1970-01-01 00:00:00|1969-12-31 23:59:59.999999999|1969-12-31 23:59:59.9999985
    2026-01-02 03:04:05.123456|2026-01-02 03:04:05.123456001|2026-01-02 03:04:05.123456789""")
CLOCKS = options("""
    00:00:00|24:00:00|23:59:59.999999|12:00:00|00:00:00.000001|01:30:00|02:00:00|02:15:00.25
    02:30:00|03:00:00|09:30:00|13:05:09.123456|23:30:00""")
SPANS = options("""
    1 day|24 hours|-1 day|1 hour|-1 hour|30 minutes|-90 minutes|1 month|-1 month|1 year|7 days
    0 days|1 microsecond|-1 microsecond|1 day -1 hour|1 month 1 day 01:00:00|-1 day 1 hour
    25 hours|6 months|-1 month -1 day -00:30:00|1.5 seconds""")
ODD_TEXTS = options("""
    12:30|1:2:3|24:00:01|25:00:00|12:60:00|12:00:60|12:30:00.1234567|12:30:00+02|12|noon|12:30:
    2026-03-08|2026-03-08 02:30|2026-03-08 24:00:00|epoch
    2026-03-08 02:30:00.1234567891|2300-01-01 00:00:00
    2026-02-30 00:00:00|infinity|-infinity""")


def _offset(zone: str, instant: datetime) -> timedelta:
    return instant.astimezone(ZoneInfo(zone)).utcoffset() or timedelta()


def _change_after(zone: str, start: datetime, minutes: int) -> datetime:
    """The offset changes once within so many minutes."""
    while minutes > 1:
        minutes = (minutes + 1) // 2
        if _offset(zone, middle := start + timedelta(minutes=minutes)) == _offset(zone, start):
            start = middle
    return start + timedelta(minutes=1)


@cache
def changes_in(zone: str, year: int) -> tuple[datetime, ...]:
    week = timedelta(days=7)
    starts = (datetime(year, 1, 1, tzinfo=UTC) + n * week for n in range(53))
    changing = (start for start in starts if _offset(zone, start) != _offset(zone, start + week))
    return tuple(_change_after(zone, start, 7 * 1440) for start in changing)


def year_with_changes(rng: Random, zone: str) -> int:
    years: list[int] = [year for year in YEARS if changes_in(zone, year)]
    return rng.choice(years) if years else YEARS[-1]


def _near_a_change(rng: Random, zone: str, year: int, is_wall: bool) -> datetime:
    changes = changes_in(zone, year)
    if not changes or rng.random() < 0.12:
        return datetime(rng.choice(YEARS), 1, 1) + timedelta(minutes=15 * rng.randrange(35_000))
    change = rng.choice(changes)
    if is_wall:  # By the offset before the change, or after it.
        change += _offset(zone, change - timedelta(seconds=rng.randrange(2)))
    away = timedelta(minutes=rng.choice((1, -1)) * rng.choice(MINUTES_AWAY))
    away += timedelta(days=rng.choice((0,) * 12 + (-31, -30, -7, 7, 30, 31)))
    return (change + away - timedelta(seconds=rng.random() < 0.15)).replace(tzinfo=None)


def wall_time(rng: Random, zone: str, year: int) -> str:
    return f"{_near_a_change(rng, zone, year, True)}{rng.choice(FRACTIONS)}"


def instant(rng: Random, zone: str, year: int) -> str:
    return f"{_near_a_change(rng, zone, year, False)}{rng.choice(FRACTIONS)}+00"


def nanoseconds(rng: Random, zone: str, year: int) -> str:
    if rng.random() < 0.35:
        return rng.choice(EDGE_NANOS)
    return f"{_near_a_change(rng, zone, year, True)}{rng.choice(NANOS)}"


def written_time(rng: Random, zone: str, year: int) -> str:
    """Text that may or may not cast to a time. It names no zone."""
    if rng.random() < 0.25:
        return rng.choice((*ODD_TEXTS, *CLOCKS))
    wall = rng.choice((wall_time, wall_time, nanoseconds))(rng, zone, year)
    suffix = rng.choice(("", "", "", "Z", "-03:30", "+02"))
    return wall.replace(" ", rng.choice("  T")) + suffix


def zoned_time(rng: Random, zone: str, year: int) -> str:
    """These have their own column, as DuckDB gives a row without a zone that of the row before."""
    name = rng.choice((*[zone] * 12, zone.lower(), "UTC", "Mars/Olympus"))
    return f"{rng.choice((wall_time, wall_time, nanoseconds))(rng, zone, year)} {name}"
