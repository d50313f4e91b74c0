"""The SQL types of the values that fill a script's `$NAME`s."""

from __future__ import annotations

from datetime import date, datetime, time
from decimal import Decimal
from numbers import Integral, Real
from uuid import UUID

_OTHERS = {Real: "DOUBLE", date: "DATE", time: "TIME", UUID: "UUID"}


def sql_type_of(value: object) -> str | None:
    """None for text, which takes the type that it meets."""
    if isinstance(value, bool):
        return "BOOLEAN"
    if isinstance(value, Integral):
        bits = int(value).bit_length()
        return "INTEGER" if bits < 32 else "BIGINT" if bits < 64 else "HUGEINT"
    if isinstance(value, Decimal):
        return _decimal_type(value)
    if isinstance(value, datetime):
        return "TIMESTAMP" if value.utcoffset() is None else "TIMESTAMPTZ"
    return next((name for kind, name in _OTHERS.items() if isinstance(value, kind)), None)


def _decimal_type(value: Decimal) -> str:
    _, digits, exponent = value.as_tuple()
    if not isinstance(exponent, int):
        return "DOUBLE"
    scale = max(-exponent, 0)
    return f"DECIMAL({max(len(digits) + exponent, 0) + scale},{scale})"
