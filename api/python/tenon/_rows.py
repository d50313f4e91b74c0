"""Lists of dicts to and from Arrow."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from datetime import tzinfo
from typing import Any

import pyarrow as pa

from tenon._errors import Error, InputWarning
from tenon._values import ABSENT, converter_for, in_another_case, storage_of

Row = Mapping[str, Any]


def from_dicts(rows: Iterable[Row], schema: pa.Schema, zone: tzinfo | None) -> pa.RecordBatch:
    listed = list(rows)
    columns = [_column(_values_of(listed, field.name), field, zone) for field in schema]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def to_dicts(table: pa.Table) -> list[dict[str, Any]]:
    names = distinct_names(table.column_names)
    columns = [column.to_pylist() for column in table.columns]
    return [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]


def _values_of(rows: list[Row], name: str) -> list[Any]:
    values = [row[name] if name in row else in_another_case(row, name) for row in rows]
    if values and all(value is ABSENT for value in values):
        warnings.warn(f'no row has the key "{name}", so it is NULL', InputWarning, stacklevel=4)
    return [None if value is ABSENT else value for value in values]


def _column(values: list[Any], field: pa.Field, zone: tzinfo | None) -> pa.Array:
    try:
        convert = converter_for(field.type, zone)
        converted = values if convert is None else list(map(convert, values))
        stored = pa.array(converted, storage_of(field.type))
        return stored if stored.type == field.type else stored.cast(field.type)
    except (pa.ArrowException, ArithmeticError, TypeError, ValueError) as error:
        raise Error(f'error[input]: column "{field.name}": {error}', "input") from error


def distinct_names(names: list[str]) -> list[str]:
    seen: dict[str, None] = {}
    for name in names:
        candidate, repeats = name, 0
        while candidate in seen:
            repeats += 1
            candidate = f"{name}_{repeats}"
        seen[candidate] = None
    return list(seen)
