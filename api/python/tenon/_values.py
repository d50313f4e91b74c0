"""Python's values as those of a column. By itself, pyarrow would read some as other values."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from numbers import Real
from typing import Any
from uuid import UUID

import pyarrow as pa

from tenon._errors import Error

Converter = Callable[[Any], Any]

ABSENT = object()


def in_another_case(row: Mapping[str, Any], name: str) -> Any:
    """The value of the key that is `name` but for the case of ASCII letters, or else ABSENT."""
    wanted = _folded(name)
    keys = [key for key in row if isinstance(key, str) and _folded(key) == wanted]
    if len(keys) > 1:
        raise Error(f'error[input]: the key "{name}" is given twice', "input")
    return row[keys[0]] if keys else ABSENT


def converter_for(kind: pa.DataType) -> Converter | None:
    """None if pyarrow needs no help."""
    convert = _converter_of_values(kind)
    return convert and (lambda value: None if value is None else convert(value))


def _converter_of_values(kind: pa.DataType) -> Converter | None:
    if pa.types.is_integer(kind):
        return _integer
    if pa.types.is_timestamp(kind):
        return _nanoseconds if kind.unit == "ns" else _timestamp
    if pa.types.is_time(kind):
        return _time
    if pa.types.is_string(kind):
        return _text
    if pa.types.is_date(kind):
        return _date
    if pa.types.is_decimal(kind):
        return lambda value: Decimal(str(value)) if isinstance(value, str | float) else value
    if pa.types.is_struct(kind):
        return _struct(kind)
    if pa.types.is_floating(kind):
        return _real
    if pa.types.is_map(kind):
        return _map(kind)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return _list(kind.value_type)
    return {"arrow.uuid": _uuid, "arrow.json": _json}.get(getattr(kind, "extension_name", ""))


def _folded(name: str) -> bytes:
    return name.encode(errors="surrogatepass").lower()


def _integer(value: Any) -> Any:
    """pyarrow would cut 1.5 to 1, which then matches the wrong key."""
    if not isinstance(value, int | str) and value != int(value):
        raise ValueError(f"{value!r} is not an integer")
    return value


def _real(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"{value!r} is not a number")
    return value


def _timestamp(value: Any) -> Any:
    if isinstance(value, str):
        return datetime.fromisoformat(value)
    if isinstance(value, date) and not isinstance(value, datetime):
        return datetime.combine(value, time())
    if isinstance(value, Real):
        raise ValueError(f"{value!r} is a number, whose unit is not known; pass a datetime")
    return value


def _nanoseconds(value: Any) -> Any:
    """A datetime would lose the last digits of a text."""
    if not isinstance(value, str):
        return _timestamp(value)
    zone = None if datetime.fromisoformat(value).tzinfo is None else "UTC"
    return pa.scalar(value).cast(pa.timestamp("ns", zone)).value


def _time(value: Any) -> Any:
    if isinstance(value, Real):
        raise ValueError(f"{value!r} is a number, whose unit is not known; pass a time")
    return time.fromisoformat(value) if isinstance(value, str) else value


def _text(value: Any) -> Any:
    """An INET is given as text."""
    is_address = isinstance(value, IPv4Address | IPv6Address | IPv4Network | IPv6Network)
    return str(value) if is_address else value


def _json(value: Any) -> Any:
    """A str is JSON already."""
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    try:
        json.loads(value)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the text is not JSON: {error}") from None
    return value


def _date(value: Any) -> Any:
    moment = _timestamp(value)
    if not isinstance(moment, datetime):
        return value
    if moment.time() != time():
        raise ValueError(f"{value!r} has a time of day")
    return moment.date()


def _uuid(value: Any) -> Any:
    value = UUID(value) if isinstance(value, str) else value
    return value.bytes if isinstance(value, UUID) else value


def _unchanged(value: Any) -> Any:
    return value


def _list(kind: pa.DataType) -> Converter:
    item = converter_for(kind) or _unchanged

    def convert(items: Any) -> Any:
        if isinstance(items, str | bytes | Mapping):
            raise ValueError(f"{items!r} is not a list")
        return [item(each) for each in items]

    return convert


def _map(kind: pa.MapType) -> Converter:
    key = converter_for(kind.key_type) or _unchanged
    item = converter_for(kind.item_type) or _unchanged
    return lambda entries: [
        (key(one), item(other))
        for one, other in (entries.items() if isinstance(entries, Mapping) else map(_pair, entries))
    ]


def _pair(entry: Any) -> Any:
    return (entry["key"], entry["value"]) if isinstance(entry, Mapping) else entry


def _struct(kind: pa.StructType) -> Converter:
    fields = [(field.name, converter_for(field.type)) for field in kind]

    def convert(value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        found = {}
        for name, item in fields:
            each = value[name] if name in value else in_another_case(value, name)
            if each is not ABSENT:
                found[name] = item(each) if item else each
        return found

    return convert
