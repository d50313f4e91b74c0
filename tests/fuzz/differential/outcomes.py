"""What an engine makes of a case, in one form for both."""

from dataclasses import dataclass
from functools import cached_property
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
    pa.timestamp("us", "UTC"): "TIMESTAMP WITH TIME ZONE",
    pa.month_day_nano_interval(): "INTERVAL",
}


def type_name(arrow_type: pa.DataType) -> str:
    if isinstance(arrow_type, pa.UuidType):
        return "UUID"
    if pa.types.is_decimal(arrow_type):
        return f"DECIMAL({arrow_type.precision},{arrow_type.scale})"
    return TYPE_NAMES.get(arrow_type, str(arrow_type))


def _values(column: pa.ChunkedArray) -> list[Any]:
    """Exact and hashable. Times stay numbers, as Python's cannot hold them all."""
    if pa.types.is_date32(column.type):
        column = column.cast(pa.int32())
    elif pa.types.is_timestamp(column.type):
        column = column.cast(pa.int64())
    values: list[Any] = column.to_pylist()
    if pa.types.is_floating(column.type) or isinstance(column.type, pa.UuidType):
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
        """Arrow has no HUGEINT, and both engines give it as a decimal."""
        return ["DECIMAL(38,0)" if name == "HUGEINT" else name for name in self.types]

    @cached_property
    def rows(self) -> list[tuple[Any, ...]]:
        return list(zip(*map(_values, self.table.columns), strict=True))


def answer_of(table: pa.Table, **reports: Any) -> Answer:
    return Answer(list(map(type_name, table.schema.types)), table, **reports)


@dataclass(frozen=True)
class Failure:
    """`kind` is one of tenon's classes of error, or `other` where DuckDB's has no counterpart."""

    kind: str
    message: str


Outcome = Answer | Failure
