"""The columns whose values the native module reads and makes itself, without Arrow."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone, tzinfo
from typing import Any, NamedTuple

import pyarrow as pa

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=timezone.utc)
_FIRST_DAY = _EPOCH.toordinal()
_MICROSECOND = timedelta(microseconds=1)
_INT64_MAX = 2**63 - 1


class PlainColumn(NamedTuple):
    name: str
    # b: bool, i: int, u: unsigned int, f: float, s: str, y: bytes.
    kind: str
    # The ints that the column takes.
    least: int = -_INT64_MAX - 1
    most: int = _INT64_MAX
    # For a column of ints that stand for something else.
    convert: Callable[[Any], Any] | None = None


def plain_input(name: str, kind: pa.DataType, zone: tzinfo | None) -> PlainColumn | None:
    if pa.types.is_timestamp(kind) and kind.unit == "us":
        return PlainColumn(name, "i", convert=_micros_of_aware if kind.tz and zone else _micros_of)
    if pa.types.is_date32(kind):
        return PlainColumn(name, "i", convert=_days_of)
    return _plain(name, kind)


def plain_output(name: str, kind: pa.DataType) -> PlainColumn | None:
    if pa.types.is_timestamp(kind) and kind.unit == "us":
        epoch = pa.scalar(0, kind).as_py()
        return PlainColumn(name, "i", convert=lambda micros: epoch + _MICROSECOND * micros)
    if pa.types.is_date32(kind):
        return PlainColumn(name, "i", convert=lambda days: _EPOCH.date() + timedelta(days))
    return _plain(name, kind)


def _plain(name: str, kind: pa.DataType) -> PlainColumn | None:
    if pa.types.is_signed_integer(kind):
        return PlainColumn(name, "i", -(2 ** (kind.bit_width - 1)), 2 ** (kind.bit_width - 1) - 1)
    if pa.types.is_unsigned_integer(kind):
        return PlainColumn(name, "u", 0, min(2**kind.bit_width - 1, _INT64_MAX))
    if kind in (pa.float32(), pa.float64()):
        exact = 2**24 if kind == pa.float32() else 2**53
        return PlainColumn(name, "f", -exact, exact)
    if kind in (pa.string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())):
        return PlainColumn(name, "s")
    if kind == pa.binary():
        return PlainColumn(name, "y")
    return PlainColumn(name, "b") if kind == pa.bool_() else None


def _micros_of(value: object) -> int | None:
    if type(value) is not datetime:
        return None
    return (value - (_EPOCH if value.utcoffset() is None else _UTC_EPOCH)) // _MICROSECOND


def _micros_of_aware(value: object) -> int | None:
    is_aware = isinstance(value, datetime) and value.utcoffset() is not None
    return _micros_of(value) if is_aware else None


def _days_of(value: object) -> int | None:
    return value.toordinal() - _FIRST_DAY if type(value) is date else None
