"""Python's values as those of a column. By itself, pyarrow would read some as other values."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timezone, tzinfo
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


def converter_for(kind: pa.DataType, zone: tzinfo | None) -> Converter | None:
    """None if pyarrow needs no help. `zone` is that of the script, unless it is UTC."""
    convert = _converter_of_values(kind, zone)
    return convert and (lambda value: None if value is None else convert(value))


def storage_of(kind: pa.DataType) -> pa.DataType:
    """pyarrow cannot build an extension type within another type, but can cast to one."""
    if isinstance(kind, pa.BaseExtensionType):
        return kind.storage_type
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(storage_of(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(storage_of(kind.key_type), storage_of(kind.item_type))
    if _is_list(kind):
        return pa.list_(storage_of(kind.value_type))
    return kind


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _converter_of_values(kind: pa.DataType, zone: tzinfo | None) -> Converter | None:
    if pa.types.is_integer(kind):
        return _integer
    if pa.types.is_timestamp(kind) and kind.tz and zone:
        return lambda value: _instant(_timestamp(value), zone)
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
        return _struct(kind, zone)
    if pa.types.is_floating(kind):
        return _real
    if pa.types.is_map(kind):
        return _map(kind, zone)
    if _is_list(kind):
        return _list(kind.value_type, zone)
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


def _instant(moment: Any, zone: tzinfo) -> Any:
    """Where the clocks skip or repeat a time, SQL reads it by the lesser of the two offsets."""
    if not isinstance(moment, datetime) or moment.utcoffset() is not None:
        return moment
    return max(moment.replace(tzinfo=zone, fold=fold).astimezone(timezone.utc) for fold in (0, 1))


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


def _list(kind: pa.DataType, zone: tzinfo | None) -> Converter:
    item = converter_for(kind, zone) or _unchanged

    def convert(items: Any) -> Any:
        if isinstance(items, str | bytes | Mapping):
            raise ValueError(f"{items!r} is not a list")
        return [item(each) for each in items]

    return convert


def _map(kind: pa.MapType, zone: tzinfo | None) -> Converter:
    key = converter_for(kind.key_type, zone) or _unchanged
    item = converter_for(kind.item_type, zone) or _unchanged
    return lambda entries: [
        (key(one), item(other))
        for one, other in (entries.items() if isinstance(entries, Mapping) else map(_pair, entries))
    ]


def _pair(entry: Any) -> Any:
    return (entry["key"], entry["value"]) if isinstance(entry, Mapping) else entry


def _struct(kind: pa.StructType, zone: tzinfo | None) -> Converter:
    fields = [(field.name, converter_for(field.type, zone)) for field in kind]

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
