"""Tables with many ties, in which values that are equal also look the same.

So it never matters which of two equal values stands for a group. Sums of `f` are exact.
"""

from random import Random

from ..tables import Column, Row, Table
from ..values import FAMILIES, family_of, nth_value, random_type, random_value

# The kind of each column. `x` has any type and edge values, and so is never computed with.
KINDS = {
    **dict.fromkeys(("id", "k", "j", "n"), "int"),
    "s": "text",
    "d": "dec",
    "f": "real",
    "b": "bool",
    "t": "time",
    "x": "odd",
}
SMALL_TABLES = ("u0", "u1", "u2", "u3")
TINY_TABLE, LARGE_TABLE = "u4", "u5"

INTEGERS = ("INTEGER", "INTEGER", "INTEGER", "BIGINT", "BIGINT", "SMALLINT", "TINYINT")
DECIMALS = ("DECIMAL(4,1)", "DECIMAL(9,2)", "DECIMAL(15,2)", "DECIMAL(24,3)")
TEXTS = ("a", "b", "", "a long text, the first", "ab", "a long text, the second", "é", "B")


def _odd_value(rng: Random, type_name: str) -> str | None:
    if family_of(type_name) == "span":  # A month equals 30 days.
        return nth_value(type_name, rng.randrange(20))
    return random_value(rng, type_name, 0.6).replace("-0.0", "0.0")


def _value(rng: Random, column: Column, distinct: int) -> str | None:
    number = rng.randrange(distinct)
    match KINDS[column.name]:
        case "int":
            return str(number - distinct // 3 if column.name == "n" else number)
        case "text":
            return TEXTS[number % len(TEXTS)] + "z" * (number // len(TEXTS))
        case "dec":
            return str((number - 2) / 2)
        case "real":
            return str((number - 2) / 4)
        case "odd":
            return _odd_value(Random(number), column.type)
        case _:
            return nth_value(column.type, number)


def _cells(rng: Random, column: Column, count: int) -> list[str | None]:
    if column.name == "id":
        ids = rng.sample(range(count + 2), count)
        return list(map(str, sorted(ids) if rng.random() < 0.5 else ids))
    distinct = rng.choice((3, 10, 40, 100) if count > 50 else (2, 4, 4, 7, 15))
    nulls = rng.choice((0.0, 0.1, 0.1, 0.2, 0.5))
    return [None if rng.random() < nulls else _value(rng, column, distinct) for _ in range(count)]


def _table(rng: Random, name: str, count: int, shared: dict[str, str]) -> Table:
    types = {
        "id": rng.choice(("INTEGER", "BIGINT")),
        **{name: rng.choice(INTEGERS) for name in "kjn"},
        "s": "VARCHAR",
        "d": rng.choice(DECIMALS),
        "f": rng.choice(("DOUBLE", "DOUBLE", "FLOAT")),
        "b": "BOOLEAN",
        **shared,
    }
    columns = tuple(Column(*pair) for pair in types.items())
    cells = [_cells(rng, column, count) for column in columns]
    rows: tuple[Row, ...] = tuple(zip(*cells, strict=True))
    return Table(name, columns, rows, keyed=rng.random() < 0.3)


def random_tables(rng: Random) -> tuple[Table, ...]:
    shared = {
        "t": rng.choice(("DATE", "TIMESTAMP")),
        "x": random_type(rng, rng.choice((*FAMILIES, "int", "real", "dec", "text"))),
    }
    counts = {name: rng.choice((3, 6, 9, 14, 24)) for name in SMALL_TABLES}
    counts |= {TINY_TABLE: rng.choice((0, 0, 1)), LARGE_TABLE: rng.choice((70, 150, 300))}
    return tuple(_table(rng, name, count, shared) for name, count in counts.items())
