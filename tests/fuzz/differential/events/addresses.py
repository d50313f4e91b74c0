"""Queries on addresses, each with the model that answers it."""

import operator
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

import pyarrow as pa

from ..outcomes import Answer, answer_of
from ..summaries.choices import Choices
from ..summaries.scopes import Query, Value
from ..tables import Table
from . import networks
from .networks import Inet, host, is_within, masklen, parse, rank, shown, with_address

# The values of a row, or of a pair of rows, by `alias.column`.
Record = dict[str, Any]
Rows = Callable[[dict[str, Table]], list[Record]]


@dataclass(frozen=True)
class Term:
    sql: str
    type: pa.DataType
    of: Callable[[Record], Any]


@dataclass(frozen=True, kw_only=True)
class Modelled(Query):
    outputs: tuple[Term, ...]
    rows: Rows

    def answer(self, tables: list[Table]) -> Answer:
        records = self.rows({table.name: table for table in tables})
        columns = [pa.array([_plain(t.of(r)) for r in records], t.type) for t in self.outputs]
        return answer_of(pa.table(columns, [f"c{number}" for number in range(len(columns))]))


def _by_rank(compare: Callable[[Any, Any], bool]) -> Callable[[Inet, Inet], bool]:
    return lambda a, b: compare(rank(a), rank(b))


TO_INET: dict[str, Callable[[Inet], Inet | None]] = {
    "network({})": lambda inet: with_address(inet, inet.network.network_address),
    "broadcast({})": lambda inet: with_address(inet, inet.network.broadcast_address),
    "netmask({})": lambda inet: with_address(inet, inet.netmask),
    "last_address({})": lambda inet: parse(str(inet.network.broadcast_address)),
    "host({})::INET": lambda inet: parse(host(inet)),
    "{}::VARCHAR::INET": lambda inet: inet,
}
FROM_INET: dict[str, tuple[pa.DataType, Callable[[Inet], Any]]] = {
    "{}": (pa.string(), shown),
    "{}::VARCHAR": (pa.string(), shown),
    "host({})": (pa.string(), host),
    "family({})::INTEGER": (pa.int32(), lambda inet: inet.version),
    "masklen({})::INTEGER": (pa.int32(), masklen),
}
CONTAINMENTS: dict[str, Callable[[Inet, Inet], bool]] = {
    "({} <<= {})": is_within,
    "({} >>= {})": lambda outer, inner: is_within(inner, outer),
}
TESTS = CONTAINMENTS | {
    "({} = {})": _by_rank(operator.eq),
    "({} <> {})": _by_rank(operator.ne),
    "({} < {})": _by_rank(operator.lt),
    "({} >= {})": _by_rank(operator.ge),
}


def _plain(value: Any) -> Any:
    return shown(value) if isinstance(value, Inet) else value


def _column(name: str) -> Term:
    is_number = name.endswith((".id", ".k"))
    return Term(name, pa.int32() if is_number else pa.string(), lambda record: record.get(name))


def _call(template: str, result: pa.DataType, function: Callable[..., Any], *args: Term) -> Term:
    def of(record: Record) -> Any:
        values = [arg.of(record) for arg in args]
        return None if any(value is None for value in values) else function(*values)

    return Term(template.format(*(arg.sql for arg in args)), result, of)


def _records(table: Table, alias: str) -> list[Record]:
    readers: dict[str, Callable[[str], Any]] = {"INTEGER": int, "INET": parse, "VARCHAR": str}
    return [
        {
            f"{alias}.{column.name}": None if text is None else readers[column.type](text)
            for column, text in zip(table.columns, row, strict=True)
        }
        for row in table.rows
    ]


def _inet(choices: Choices, alias: str, usual: str) -> Term:
    name = choices.pick((*[usual] * 5, "ip", "net", "written"))
    term = _column(f"{alias}.{name}")
    if name == "written":
        term = _call("TRY_CAST({} AS INET)", pa.string(), parse, term)
    if choices.chance(20):
        template = choices.pick(list(TO_INET))
        term = _call(template, pa.string(), TO_INET[template], term)
    return term


def _test(choices: Choices, alias: str) -> Term:
    template, other = choices.pick([*CONTAINMENTS, *TESTS]), _inet(choices.part(), alias, "net")
    if choices.chance(30):
        text = networks.literal(Random(choices.below(1000)))
        sql = choices.pick((f"'{text}'::INET", f"'{text}'"))
        other = Term(sql, pa.string(), lambda _: parse(text))
    return _call(template, pa.bool_(), TESTS[template], _inet(choices.part(), alias, "ip"), other)


def _output(choices: Choices) -> Term:
    if choices.chance(35):
        return _test(choices.part(), "t")
    template = choices.pick(list(FROM_INET))
    return _call(template, *FROM_INET[template], _inet(choices.part(), "t", "net"))


def _select(
    outputs: list[Term], rest: str, rows: Rows, is_ordered: bool, how: str = ""
) -> Modelled:
    listed = ", ".join(f"{term.sql} AS c{number}" for number, term in enumerate(outputs))
    ordered = tuple(range(len(outputs))) if is_ordered else ()
    sql, columns = f"SELECT {how}{listed} FROM {rest}", (Value("", "exact"),)
    return Modelled(sql, columns, ordered=ordered, outputs=tuple(outputs), rows=rows)


def _values(choices: Choices, table: str) -> Modelled:
    outputs = [_column("t.id"), *map(_output, choices.several(1, 3))]
    tests = [_test(choices.part(), "t")] if choices.chance(25) else []

    def rows(tables: dict[str, Table]) -> list[Record]:
        return [row for row in _records(tables[table], "t") if all(t.of(row) for t in tests)]

    where = "".join(f" WHERE {test.sql}" for test in tests)
    return _select(outputs, f"{table} t{where}", rows, True)


def _sorted(choices: Choices, table: str) -> Modelled:
    key, is_descending = _inet(choices.part(), "t", "net"), choices.chance(50)

    def rows(tables: dict[str, Table]) -> list[Record]:
        records = _records(tables[table], "t")
        known = [record for record in records if key.of(record) is not None]
        known.sort(key=lambda record: rank(key.of(record)), reverse=is_descending)
        return known + [record for record in records if key.of(record) is None]

    order = f"ORDER BY {key.sql}{' DESC' if is_descending else ''}, t.id"
    return _select([_column("t.id"), key], f"{table} t {order}", rows, True)


def _grouped(choices: Choices, table: str) -> Modelled:
    key = _inet(choices.part(), "t", "net")

    def rows(tables: dict[str, Table]) -> list[Record]:
        counts = Counter(_plain(key.of(record)) for record in _records(tables[table], "t"))
        return [{"key": text, "count": count} for text, count in counts.items()]

    outputs = [
        Term(key.sql, pa.string(), operator.itemgetter("key")),
        Term("count(*)", pa.int64(), operator.itemgetter("count")),
    ]
    return _select(outputs, f"{table} t GROUP BY 1", rows, False)


@dataclass(frozen=True)
class Lookup:
    """Of the rows of `left`, as `t`, in `right`, as `r`."""

    left: str
    right: str
    conditions: tuple[Term, ...]

    @property
    def on(self) -> str:
        return " AND ".join(condition.sql for condition in self.conditions)

    def matches(self, tables: dict[str, Table]) -> Iterator[tuple[Record, list[Record]]]:
        others = _records(tables[self.right], "r")
        for record in _records(tables[self.left], "t"):
            pairs = (record | other for other in others)
            yield record, [pair for pair in pairs if all(c.of(pair) for c in self.conditions)]


def _lookup(choices: Choices, left: str) -> Lookup:
    inner, outer = _inet(choices.part(), "t", "ip"), _inet(choices.part(), "r", "net")
    if choices.chance(20):  # The driving side has the networks.
        inner, outer = _inet(choices.part(), "r", "ip"), _inet(choices.part(), "t", "net")
    template = choices.pick((*CONTAINMENTS, *CONTAINMENTS, *CONTAINMENTS, "({} = {})"))
    sides = (outer, inner) if ">>=" in template else (inner, outer)
    conditions = [_call(template, pa.bool_(), TESTS[template], *sides)]
    if choices.chance(35):
        conditions.insert(
            0, _call("{} = {}", pa.bool_(), operator.eq, *map(_column, ("t.k", "r.k")))
        )
    if choices.chance(20):
        ids = map(_column, ("t.id", "r.id"))
        conditions.append(
            _call("({} + {}) % 3 > 0", pa.bool_(), lambda a, b: (a + b) % 3 > 0, *ids)
        )
    # The model tries every pair, so only one side is large.
    right = choices.pick([name for name in networks.TABLES if name != left])
    return Lookup(left, right, tuple(conditions))


JOINS: dict[str, Callable[[Record, list[Record]], list[Record]]] = {
    "INNER": lambda record, pairs: pairs,
    "LEFT": lambda record, pairs: pairs or [record],
    "SEMI": lambda record, pairs: [record] if pairs else [],
    "ANTI": lambda record, pairs: [] if pairs else [record],
}


def _joined(choices: Choices, table: str) -> Modelled:
    lookup, kind = _lookup(choices.part(), table), choices.pick(list(JOINS))

    def rows(tables: dict[str, Table]) -> list[Record]:
        return [row for match in lookup.matches(tables) for row in JOINS[kind](*match)]

    names = ("t.id", "t.ip") if kind in ("SEMI", "ANTI") else ("t.id", "r.id", "r.net")
    rest = f"{table} t {kind} JOIN {lookup.right} r ON {lookup.on}"
    return _select(list(map(_column, names)), rest, rows, True)


def _most_specific(choices: Choices, table: str) -> Modelled:
    lookup, kind = _lookup(choices.part(), table), choices.pick(("LEFT", "INNER"))
    # Without a tie-break, only the length of the match is fixed.
    tie, sign = choices.pick((("", 0), (", r.id", 1), (", r.id DESC", -1)))
    length = _call("masklen({})::INTEGER", pa.int32(), masklen, _column("r.net"))

    def preference(pair: Record) -> tuple[int, int]:
        return (1 if pair["r.net"] is None else -length.of(pair)), sign * pair["r.id"]

    def rows(tables: dict[str, Table]) -> list[Record]:
        matches = ((t, sorted(pairs, key=preference)[:1]) for t, pairs in lookup.matches(tables))
        return [row for match in matches for row in JOINS[kind](*match)]

    order, join = f"masklen(r.net) DESC{tie}", f"{table} t {kind} JOIN"
    best = f"SELECT r.id, r.net FROM {lookup.right} r WHERE {lookup.on} ORDER BY {order} LIMIT 1"
    every = f"{join} {lookup.right} r ON {lookup.on}"
    how, rest = choices.pick(
        (
            ("", f"{join} LATERAL ({best}) r ON TRUE"),
            ("", f"{every} QUALIFY row_number() OVER (PARTITION BY t.id ORDER BY {order}) = 1"),
            ("DISTINCT ON (t.id) ", f"{every} ORDER BY t.id, {order}"),
        )
    )
    outputs = [_column("t.id"), length, *(map(_column, ("r.id", "r.net")) if tie else ())]
    return _select(outputs, rest, rows, bool(how), how)


def statement(choices: Choices) -> Modelled:
    shapes = (*[_values, _joined, _most_specific] * 3, _sorted, _grouped)
    return choices.pick(shapes)(choices.part(), choices.pick(list(networks.TABLES)))
