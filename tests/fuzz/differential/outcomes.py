"""What an engine makes of a case, in one form for both."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import pyarrow as pa

TYPE_NAMES = {
    pa.bool_(): "BOOLEAN",
    pa.int8(): "TINYINT",
    pa.int16(): "SMALLINT",
    pa.int32(): "INTEGER",
    pa.int64(): "BIGINT",
    pa.uint8(): "UTINYINT",
    pa.uint16(): "USMALLINT",
    pa.uint32(): "UINTEGER",
    pa.uint64(): "UBIGINT",
    pa.float32(): "FLOAT",
    pa.float64(): "DOUBLE",
    **dict.fromkeys((pa.string(), pa.large_string(), pa.string_view()), "VARCHAR"),
    **dict.fromkeys((pa.binary(), pa.large_binary(), pa.binary_view()), "BLOB"),
    pa.date32(): "DATE",
    pa.timestamp("us"): "TIMESTAMP",
    pa.timestamp("ns"): "TIMESTAMP_NS",
    pa.time64("us"): "TIME",
    pa.month_day_nano_interval(): "INTERVAL",
}


def _nested_type_name(arrow_type: pa.DataType) -> str:
    if pa.types.is_map(arrow_type):
        return f"MAP({type_name(arrow_type.key_type)}, {type_name(arrow_type.item_type)})"
    if pa.types.is_struct(arrow_type):
        return f"STRUCT({', '.join(f'{f.name} {type_name(f.type)}' for f in arrow_type)})"
    return f"{type_name(arrow_type.value_type)}[]"


def type_name(arrow_type: pa.DataType) -> str:
    if isinstance(arrow_type, pa.UuidType):
        return "UUID"
    if isinstance(arrow_type, pa.JsonType):
        return "JSON"
    if pa.types.is_nested(arrow_type):
        return _nested_type_name(arrow_type)
    if pa.types.is_decimal(arrow_type):
        return f"DECIMAL({arrow_type.precision},{arrow_type.scale})"
    if pa.types.is_timestamp(arrow_type) and arrow_type.tz and arrow_type.unit == "us":
        return "TIMESTAMP WITH TIME ZONE"
    return TYPE_NAMES.get(arrow_type, str(arrow_type))


def _nested_values(array: pa.Array) -> list[Any]:
    if pa.types.is_struct(array.type):
        values = list(zip(*map(_values, array.flatten()), strict=True))
    else:
        items = _values(array.values)
        values = [tuple(items[start:end]) for start, end in pairwise(array.offsets.to_pylist())]
    is_valid = array.is_valid().to_pylist()
    return [value if valid else None for value, valid in zip(values, is_valid, strict=True)]


def _values(array: pa.Array) -> list[Any]:
    """Exact and hashable. Times stay numbers, as Python's cannot hold them all."""
    if pa.types.is_nested(array.type):
        return _nested_values(array) if len(array) else []
    if pa.types.is_date32(array.type):
        array = array.cast(pa.int32())
    elif pa.types.is_timestamp(array.type) or pa.types.is_time64(array.type):
        array = array.cast(pa.int64())
    values: list[Any] = array.to_pylist()
    if pa.types.is_floating(array.type) or isinstance(array.type, pa.UuidType):
        # As text, -0.0 differs from 0.0 and every NaN is the same.
        return [None if value is None else str(value) for value in values]
    return values


@dataclass(frozen=True)
class Answer:
    types: list[str]
    table: pa.Table
    # The lines of --rejects and --misses, as the number of the driving row and "late", "trap" or
    # the join. None where the case asks for no such file.
    rejects: list[tuple[int, str]] | None = None
    misses: list[tuple[int, str]] | None = None
    late_rows: int | None = None

    @property
    def names(self) -> list[str]:
        return list(self.table.column_names)

    @property
    def types_in_arrow(self) -> list[str]:
        """Arrow has no HUGEINT, and both engines give it as a decimal. Nor has it quotes."""
        names = (name.replace('"NULL"', "INTEGER").replace('"', "") for name in self.types)
        return [name.replace("HUGEINT", "DECIMAL(38,0)") for name in names]

    @cached_property
    def rows(self) -> list[tuple[Any, ...]]:
        columns = ([v for chunk in c.chunks for v in _values(chunk)] for c in self.table.columns)
        return list(zip(*columns, strict=True))


def validate(table: pa.Table) -> None:
    """Both engines give the TIME 24:00:00 as it is, although Arrow's day ends before it."""
    for column in table.columns:
        try:
            column.validate(full=True)
        except pa.ArrowInvalid as error:
            if "time64[us] 86400000000 is not" not in str(error):
                raise


def answer_of(table: pa.Table, **reports: Any) -> Answer:
    return Answer(list(map(type_name, table.schema.types)), table, **reports)


@dataclass(frozen=True)
class Failure:
    """`kind` is one of tenon's classes of error, or `other` where DuckDB's has no counterpart."""

    kind: str
    message: str


Outcome = Answer | Failure
