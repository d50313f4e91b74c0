"""The kinds of value, and tables with a column or two of each."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from random import Random

from ..tables import Column, Row, Table
from ..values import WORDS, family_of, options, random_type, random_value
from . import documents, moments

PAIR = "STRUCT(a INTEGER, b VARCHAR)"
# The kind of the items of each kind of list.
ITEMS = {
    "ints": "int",
    "texts": "text",
    "reals": "real",
    "bools": "bool",
    "jsons": "json",
    "grid": "ints",
    "pairs": "pair",
    "odds": "odd",
}
# An `int` is small. `raw` is text that may cast to JSON, `stamp` and `zoned` to a time, and
# `listing` to a list or a struct.
TYPES = {
    **{
        "int": "INTEGER",
        "long": "BIGINT",
        "real": "DOUBLE",
        "modest": "DOUBLE",
        "dec": "DECIMAL(9,3)",
    },
    **dict.fromkeys(("text", "zone", "path", "raw", "stamp", "zoned", "listing"), "VARCHAR"),
    **{"bool": "BOOLEAN", "json": "JSON", "pair": PAIR, "map": "MAP(VARCHAR, INTEGER)"},
    **{"date": "DATE", "ts": "TIMESTAMP", "tz": "TIMESTAMPTZ", "ns": "TIMESTAMP_NS"},
    **{"clock": "TIME", "span": "INTERVAL"},
}
KINDS = (*TYPES, "odd", *ITEMS)
TWICE = ("int", "text", "json", "ts", "tz", "ns", "clock", "ints", "texts", "pair", "odds")
COLUMNS = {f"{kind}{n}": kind for kind in KINDS for n in range(1, 2 + (kind in TWICE))}
ODD_FAMILIES = ("int", "int", "real", "dec", "dec", "text", "blob", "date", "ts", "span")
SMALL_TABLES, LARGE_TABLE = ("e0", "e1", "e2"), "e3"

TEXTS = ("a", "b", "a", "b", "", "a,b", "a long text, the first", "12")
LISTINGS = ("", " [ 1 , 2 ] ") + options(r"""
    [1,2|[1,,2]|[1,]|[,]|[ ]|1|[a, b c]|['a', "b"]|[null, NULL, 'NULL']|[1.5, 2.5]|[[1], [], NULL]
    [1, [2]]|[1] x|['a\'b', a\,b]|[3000000000]|["1", '2']|[{a: 1}]|{}|{a: 1}|{'a': x}|{b: y, a: 2}
    {"a": 1, "b": "x"}|{'A': 1}|{'c': 1}|{'a': 1,}|{'a' 1}|{'a': NULL, 'b': [1, 2]}|(1, x)|[(a, b)]
    {a=1, b=2}|[true, f]|[a"b,c"d]|['']""")


@dataclass(frozen=True)
class Schema:
    """What the tables and the queries of some seeds share."""

    # Most times lie near the changes of this zone in this year.
    zone: str
    year: int
    odd_type: str

    def type_of(self, kind: str) -> str:
        if kind in ITEMS:
            return f"{self.type_of(ITEMS[kind])}[]"
        return TYPES.get(kind, self.odd_type)

    def elsewhere(self, rng: Random) -> Schema:
        zone = rng.choice(moments.ZONES)
        return replace(self, zone=zone, year=moments.year_with_changes(rng, zone))


def random_schema(rng: Random) -> Schema:
    zone = rng.choice(moments.CHANGING_ZONES)
    old_type = random_type(rng, rng.choice(ODD_FAMILIES))
    odd_type = rng.choice((*[old_type] * 7, "TIME", "TIMESTAMP_NS", "TIMESTAMPTZ"))
    return Schema(zone, moments.year_with_changes(rng, zone), odd_type)


def _member(rng: Random, schema: Schema, kind: str) -> str:
    """As it stands in the text of a list, a struct or a map."""
    if rng.random() < 0.13:
        return "NULL"
    text = value(rng, schema, kind)
    if kind in ("int", "real", "bool", "ints", "pair"):
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _unsigned_zero(text: str) -> str:
    """DuckDB's UNNEST in FROM may give one row the zero of another."""
    return "0" if text == "-0.0" else text


def _odd(rng: Random, schema: Schema) -> str:
    new_kinds = {TYPES[kind]: kind for kind in ("clock", "ns", "tz")}
    if schema.odd_type == "INTERVAL":  # In a list, DuckDB sorts 25 hours before 1 day.
        return f"{rng.randrange(5)} days {rng.randrange(3)} hours"
    if schema.odd_type in new_kinds:
        return value(rng, schema, new_kinds[schema.odd_type])
    # A zone's offsets in far years are not the fuzzer's matter.
    edginess = 0.0 if family_of(schema.odd_type) in ("date", "ts") else 0.4
    return _unsigned_zero(random_value(Random(rng.randrange(12)), schema.odd_type, edginess))


def _modest(rng: Random) -> str:
    """DuckDB's printf gets the last digits of a larger number wrong."""
    text = random_value(rng, "DOUBLE", 0.4)
    return "1e18" if 1e21 < abs(float(text)) < math.inf else text


def _nested(rng: Random, schema: Schema, kind: str) -> str:
    match kind:
        case "pair":
            return f"{{'a': {_member(rng, schema, 'int')}, 'b': {_member(rng, schema, 'text')}}}"
        case "map":
            keys = rng.sample(("a", "b", "12", "é"), rng.randrange(4))
            return "{" + ", ".join(f"{key}={_member(rng, schema, 'int')}" for key in keys) + "}"
        case "jsons":
            return documents.array(rng, 3)
    length = rng.choice((0, 1, 1, 2, 2, 3, 3, 4, 4, 9))
    return f"[{', '.join(_member(rng, schema, ITEMS[kind]) for _ in range(length))}]"


def _listing(rng: Random, schema: Schema) -> str:
    if rng.random() < 0.6:
        return rng.choice(LISTINGS)
    return _nested(rng, schema, rng.choice(("ints", "texts", "grid", "pair", "pairs")))


def value(rng: Random, schema: Schema, kind: str) -> str:
    """The text that casts to it."""
    place = rng, schema.zone, schema.year
    makers = {
        "int": lambda: str(rng.choice((0, 1, 1, 2, 2, 3, 4, 7, -1, -2, -5))),
        "text": lambda: rng.choice(TEXTS if rng.random() < 0.65 else WORDS),
        "zone": lambda: schema.zone,
        "path": lambda: documents.path(rng),
        "raw": lambda: documents.raw_document(rng),
        "json": lambda: documents.document(rng),
        "stamp": lambda: moments.written_time(*place),
        "zoned": lambda: moments.zoned_time(*place),
        "real": lambda: _unsigned_zero(random_value(rng, "DOUBLE", 0.4)),
        "modest": lambda: _modest(rng),
        "listing": lambda: _listing(rng, schema),
        "date": lambda: moments.wall_time(*place)[:10],
        "ts": lambda: moments.wall_time(*place),
        "tz": lambda: moments.instant(*place),
        "ns": lambda: moments.nanoseconds(*place),
        "clock": lambda: rng.choice(moments.CLOCKS),
        "span": lambda: rng.choice(moments.SPANS),
        "odd": lambda: _odd(rng, schema),
    }
    if kind in makers:
        return makers[kind]()
    if kind in ("long", "dec", "bool"):
        return random_value(rng, TYPES[kind], 0.4)
    return _nested(rng, schema, kind)


def _row(rng: Random, schema: Schema, number: int) -> Row:
    local = schema.elsewhere(rng) if rng.random() < 0.25 else schema
    cells = (None if rng.random() < 0.08 else value(rng, local, kind) for kind in COLUMNS.values())
    return (str(number), *cells)


def random_tables(rng: Random, schema: Schema) -> tuple[Table, ...]:
    columns = (
        Column("id", "INTEGER"),
        *(Column(name, schema.type_of(kind)) for name, kind in COLUMNS.items()),
    )
    counts = {name: rng.choice((8, 14, 24)) for name in SMALL_TABLES}
    counts[LARGE_TABLE] = rng.choice((100, 200))
    return tuple(
        Table(name, columns, tuple(_row(rng, schema, number) for number in range(count)))
        for name, count in counts.items()
    )
