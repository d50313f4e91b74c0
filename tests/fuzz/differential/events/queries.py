"""Whole queries over events. Only a plain select list may trap."""

import re
from collections.abc import Callable
from dataclasses import replace

from ..summaries.catalog import COMPARISONS
from ..summaries.choices import Choices
from ..summaries.scopes import DIRECTIONS, Query, Value
from .data import COLUMNS, ITEMS, LARGE_TABLE, SMALL_TABLES, Schema
from .expressions import LISTS, Expressions, Place

RESULTS = (
    *("json", "text", "tz", "bool", "long") * 3,
    *("ts", "ts", "int", "real", "dec", "date", "ns", "clock", "span", "pair", "odd"),
    *LISTS,
)
KEYS = (
    *("ints", "texts", "reals", "odds", "pair", "pairs", "grid"),
    *("json", "ns", "ns", "clock", "tz", "text", "date"),
)
MIXED_KEYS = (("ns", "ts"), ("ts", "ns"), ("date", "ns"), ("ts", "tz"), ("tz", "date"))
GATHERED = ("int", "text", "real", "pair", "ints", "json", "odd", "ns", "clock", "tz", "map")
FRAMES = (
    "",
    " ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING",
    " ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING",
)


def _place(alias: str, size: int = 1) -> Place:
    return Place(tuple(Value(f"{alias}.{name}", kind) for name, kind in COLUMNS.items()), size)


def _query(sql: str, ordered: int = 0) -> Query:
    """The first `ordered` columns come in a fixed order."""
    return Query(sql, (Value("", "exact"),), ordered=tuple(range(ordered)))


def _aliased(values: list[str]) -> str:
    return ", ".join(f"{value} AS c{number}" for number, value in enumerate(values))


class Queries:
    def __init__(self, schema: Schema) -> None:
        self.exprs = Expressions(schema)

    def statement(self, choices: Choices) -> Query:
        shapes: tuple[Callable[[Choices, str], Query], ...] = (
            *[self._values] * 14,
            *[self._trapping] * 6,
            *[self._unnest_in_select, self._unnest_in_from, self._gathered] * 2,
            *(self._unnest_in_from, self._unnest_in_subquery, self._unnest_of_groups),
            *(self._constant, self._grouped, self._sorted, self._joined, self._asof),
        )
        table = choices.pick((*SMALL_TABLES, LARGE_TABLE))
        return choices.pick(shapes)(choices.part(), table)

    def _value(self, choices: Choices, place: Place) -> str:
        return self.exprs.call(choices.part(), choices.pick(RESULTS), place)

    def _where(self, choices: Choices, place: Place) -> str:
        if not choices.chance(15):
            return ""
        test = self.exprs.call(choices.part(), "bool", place)
        # As a filter, DuckDB's IS DISTINCT FROM of lists reorders the rows.
        return f" WHERE coalesce({test}, FALSE)" if "DISTINCT FROM" in test else f" WHERE {test}"

    def _values(self, choices: Choices, table: str) -> Query:
        place = _place("t", choices.pick((1, 1, 2, 2, 3)))
        values = [self._value(part, place) for part in choices.several(1, 3)]
        # Some leave their names to the engine.
        outputs = ", ".join(values) if choices.chance(8) else _aliased(values)
        where = self._where(choices.part(), _place("t"))
        return _query(f"SELECT t.id, {outputs} FROM {table} t{where}", 1)

    def _trapping(self, choices: Choices, table: str) -> Query:
        """One row that traps hides all others, so many read just one."""
        value = self.exprs.outermost(choices.part(), _place("t", choices.pick((1, 1, 2))))
        form = choices.below(100)
        where = f" WHERE t.id = {choices.below(8)}" if form >= 65 else ""
        value = f"TRY({value})" if 30 <= form < 65 else value
        return _query(f"SELECT t.id, {value} AS c FROM {table} t{where}", 1)

    def _constant(self, choices: Choices, table: str) -> Query:
        make = choices.pick((self._value, self.exprs.outermost))
        return _query(f"SELECT {make(choices.part(), Place(()))} AS c FROM {table} t LIMIT 1")

    def _list(self, choices: Choices, place: Place, name: str) -> tuple[str, Value]:
        """A list, and its item under `name`."""
        kind = choices.pick(LISTS)
        return self.exprs.of(choices.part(), kind, place), Value(name, ITEMS[kind])

    def _reading(self, choices: Choices, item: Value, kind: str, place: Place) -> str:
        return self.exprs.reading(choices, item, kind, place.with_items(item))

    def _unnested(self, choices: Choices, number: int) -> str:
        items, item = self._list(choices.part(), _place("t"), "")
        forms = (
            *[f"unnest({items}) AS c{number}"] * 5,
            f"generate_subscripts({items}, 1) AS c{number}",
            f"[unnest({items})] AS c{number}",
            f"unnest({items})",
            f"regexp_split_to_table(t.text1, ',') AS c{number}",
            f"unnest({self.exprs.of(choices.part(), 'pair', _place('t'))})",
        )
        return choices.pick(forms)

    def _unnest_in_select(self, choices: Choices, table: str) -> Query:
        outputs = ", ".join(map(self._unnested, choices.several(1, 3), range(3)))
        where = self._where(choices.part(), _place("t"))
        limit = choices.pick(("", "", "", " LIMIT 5", " LIMIT 7 OFFSET 3"))
        return _query(f"SELECT t.id, {outputs} FROM {table} t{where}{limit}", 2)

    def _unnest_of_groups(self, choices: Choices, table: str) -> Query:
        value = self.exprs.of(choices.part(), choices.pick(GATHERED), _place("t"))
        items = choices.pick((f"list({value} ORDER BY t.id)", "max(t.texts1)", "range(count(*))"))
        return _query(f"SELECT t.int1, unnest({items}) AS c FROM {table} t GROUP BY t.int1")

    def _lateral(self, choices: Choices, place: Place, alias: str) -> tuple[str, list[Value]]:
        """A join with the items of a list, and its columns."""
        items, item = self._list(choices.part(), place, f"{alias}.v")
        position = Value(f"{alias}.n", "int")
        both = f"unnest({items}) AS v, generate_subscripts({items}, 1) AS n"
        source, columns = choices.pick(
            (
                *[(f"unnest({items}) AS {alias}(v)", [item])] * 2,
                (f"unnest({items}) WITH ORDINALITY AS {alias}(v, n)", [item, position]),
                (f"LATERAL (SELECT {both}) {alias}", [item, position]),
            )
        )
        # Under LEFT, DuckDB takes only a comparison, or a condition on the items alone.
        other = self.exprs.of(
            choices.part(), item.kind, replace(place, size=0, may_be_literal=True)
        )
        plain = choices.pick(
            (f"{item.sql} {choices.pick(COMPARISONS)} {other}", f"{item.sql} IS NULL")
        )
        on = self._reading(choices.part(), item, "bool", place)
        joins = (", {}", " CROSS JOIN {}", " LEFT JOIN {} ON TRUE")
        before, _, after = choices.pick((*joins, " LEFT JOIN {} ON ", " JOIN {} ON ")).partition(
            "{}"
        )
        condition = "" if after != " ON " else plain if "LEFT" in before else on
        return before + source + after + condition, columns

    def _lookup(self, choices: Choices, item: Value) -> str:
        operator = choices.pick(("JOIN", "LEFT JOIN", "SEMI JOIN", "ANTI JOIN"))
        key = f"{item.sql} = r.{item.kind}1" if item.kind in (*KEYS, "int") else "t.int1 = r.int1"
        return f" {operator} {choices.pick(SMALL_TABLES)} r ON {key}"

    def _unnest_in_from(self, choices: Choices, table: str) -> Query:
        place = _place("t")
        joins, columns = self._lateral(choices.part(), place, "u")
        if choices.chance(25):
            more, others = self._lateral(choices.part(), place.with_items(columns[0]), "w")
            joins, columns = joins + more, columns + others
        outputs = [column.sql for column in columns]
        if choices.chance(35):
            joins += (lookup := self._lookup(choices.part(), columns[0]))
            outputs += [] if "SEMI" in lookup or "ANTI" in lookup else ["r.id"]
        if choices.chance(30):
            outputs.append(self._reading(choices.part(), columns[0], choices.pick(RESULTS), place))
        if " ON " in joins:  # A comma would hide `t` from the condition.
            joins = re.sub(r", (?=unnest|LATERAL)", " CROSS JOIN ", joins)
        where = self._where(choices.part(), place.with_items(*columns))
        return _query(f"SELECT t.id, {_aliased(outputs)} FROM {table} t{joins}{where}")

    def _unnest_in_subquery(self, choices: Choices, table: str) -> Query:
        items, item = self._list(choices.part(), _place("t"), "u.v")
        condition = self._reading(choices.part(), item, "bool", _place("t"))
        rows = f"FROM unnest({items}) WITH ORDINALITY AS u(v, n)"
        rows += f" WHERE {condition}" if choices.chance(70) else ""
        forms = (
            f", EXISTS (SELECT 1 {rows}) AS c FROM {table} t",
            f" FROM {table} t WHERE {choices.pick(('', 'NOT '))}EXISTS (SELECT 1 {rows})",
            f", (SELECT count(u.v) {rows}) AS c FROM {table} t",
            f", (SELECT list(u.v ORDER BY u.n DESC) {rows}) AS c FROM {table} t",
            f", (SELECT u.v {rows} ORDER BY u.n LIMIT 1) AS c FROM {table} t",
            f", s.* FROM {table} t, LATERAL (SELECT count(*) AS c, max(u.n) AS m {rows}) s",
        )
        return _query(f"SELECT t.id{choices.pick(forms)}")

    def _gathered(self, choices: Choices, table: str) -> Query:
        place, name = _place("t"), choices.pick(("list", "array_agg"))
        value = self.exprs.of(choices.part(), choices.pick(GATHERED), place)
        key = self.exprs.of(choices.part(), choices.pick(KEYS), replace(place, size=0))
        only = self._where(choices.part(), place)
        only, way = only and f" FILTER ({only.strip()})", choices.pick(DIRECTIONS)
        if choices.chance(25):
            over = f"OVER (PARTITION BY t.int1 ORDER BY t.id{way}{choices.pick(FRAMES)})"
            return _query(f"SELECT t.id, {name}({value}){only} {over} AS c FROM {table} t")
        calls = (
            f"{name}({value} ORDER BY t.id{way}){only}",
            f"{name}({value} ORDER BY {key}{way}, t.id){only}",
            f"{name}({value}){only}",
            f"{name}(DISTINCT {key} ORDER BY {key}{way}){only}",
            f"list_sort({name}(DISTINCT {key}){only})",
            f"json_group_array({value})",
            f"json_group_object(t.id::VARCHAR, {value})",
        )
        groups = choices.pick((" GROUP BY t.int1", " GROUP BY t.bool1", "", " WHERE t.id < 0"))
        return _query(f"SELECT {choices.pick(calls)} AS c FROM {table} t{groups}")

    def _grouped(self, choices: Choices, table: str) -> Query:
        kind, place = choices.pick(KEYS), _place("t")
        key, other = (self.exprs.of(choices.part(), kind, place) for _ in range(2))
        operator = choices.pick(("UNION", "EXCEPT", "INTERSECT", "UNION ALL"))
        forms = (
            f"{key} AS k, count(*) AS n FROM {table} t GROUP BY 1",
            f"DISTINCT {key} AS k, t.bool1 FROM {table} t",
            f"t.int1, min({key}) AS a, max({other}) AS z FROM {table} t GROUP BY 1",
            f"count(DISTINCT {key}) AS n, arg_max({other}, t.id) AS z FROM {table} t",
            f"t.id, count(*) OVER (PARTITION BY {key}) AS n FROM {table} t",
            f"{key} AS k FROM {table} t {operator} SELECT {other} FROM e0 t",
        )
        return _query(f"SELECT {choices.pick(forms)}")

    def _sorted(self, choices: Choices, table: str) -> Query:
        key = self.exprs.of(choices.part(), choices.pick(KEYS), _place("t"))
        order = f"ORDER BY {key}{choices.pick(DIRECTIONS)}"
        if choices.chance(25):
            return _query(f"SELECT t.id, rank() OVER ({order}) AS c FROM {table} t")
        limit = choices.pick(("", "", " LIMIT 3"))
        return _query(f"SELECT t.id FROM {table} t {order}, t.id{limit}", 1)

    def _joined(self, choices: Choices, table: str) -> Query:
        kinds = [choices.pick(KEYS)] * 2
        if choices.chance(20):
            kinds = list(choices.pick(MIXED_KEYS))
        left = self.exprs.of(choices.part(), kinds[0], _place("t"))
        right = self.exprs.of(choices.part(), kinds[1], _place("r"))
        operator = choices.pick(("", "LEFT ", "FULL ", "SEMI ", "ANTI "))
        on = f"{left} {choices.pick(('=', '=', '=', 'IS NOT DISTINCT FROM', '<'))} {right}"
        outputs = "t.id" if operator in ("SEMI ", "ANTI ") else f"t.id, r.id AS r, r.{kinds[1]}1"
        return _query(f"SELECT {outputs} FROM {table} t {operator}JOIN e0 r ON {on}")

    def _asof(self, choices: Choices, table: str) -> Query:
        """It gives only the time of its match, which ties share. DuckDB may match NULL times."""
        ours, theirs = choices.pick(
            (("ns1", "ns2"), ("ns1", "ts1"), ("ts1", "ns1"), ("clock1",) * 2)
        )
        left = f"(SELECT id, bool1, {ours} AS at1 FROM {table} WHERE {ours} IS NOT NULL) t"
        right = f"(SELECT bool1, {theirs} AS at2 FROM e1 WHERE {theirs} IS NOT NULL) r"
        key = choices.pick(("", "t.bool1 = r.bool1 AND "))
        on = f"{key}t.at1 {choices.pick(('>=', '>', '<=', '<'))} r.at2"
        join = f"ASOF {choices.pick(('', 'LEFT '))}JOIN"
        return _query(f"SELECT t.id, r.at2 FROM {left} {join} {right} ON {on}")
