"""Random queries: join chains of every form, and select lists over one wide table.

Four things for which DuckDB is no oracle are avoided by construction:

asof-ties        The build time of ASOF is `seq` of a table, which is unique.
asof-null-times  Its driving time is `seq` of the driving table, which is never NULL.
asof-null-keys   Its keys use `=`, and beside a large table there is at most one. DuckDB's ASOF
                 matches no NULL under IS NOT DISTINCT FROM, and may match NULL in a second key.
unordered-limit  A subquery has a LIMIT only over one table, whose order both engines keep.
"""

from functools import cache
from random import Random

from .catalog import GROUPS
from .expressions import Expressions, Visible
from .syntax import HOLE, Case, Expr, Join, Output, Select, Source, tried
from .tables import SHARED_COLUMNS, Table
from .values import family_of

KEYED_JOINS = (*["JOIN", "LEFT JOIN"] * 3, "INNER JOIN", "SEMI JOIN", "ANTI JOIN")
INEQUALITIES = ("<", "<=", ">", ">=")


@cache
def _comparable(left_type: str, right_type: str) -> bool:
    pair = {family_of(left_type), family_of(right_type)}
    return len(pair) == 1 or any(pair <= set(group) for group in GROUPS.values())


def _binary(left: Expr, operator: str, right: Expr) -> Expr:
    return Expr(f"{HOLE} {operator} {HOLE}", (left, right))


class Chain:
    """One FROM clause as it grows, with what its names mean."""

    def __init__(self, maker: "Queries", depth: int) -> None:
        self.maker = maker
        self.rng = maker.rng
        self.depth = depth
        self.first, self.scope = maker.source(depth)
        self.driving = list(self.scope)
        self.joins: list[Join] = []
        self.where: list[Expr] = []
        # ON and USING see only what follows the last comma.
        self.reachable = list(self.scope)
        self.ambiguous: set[str] = set()

    def extend(self) -> None:
        rng = self.rng
        form = rng.choice(
            (*["on"] * 6, "using", "using", "natural", "asof", "range", "comma", "cross")
        )
        if form == "cross" and self.maker.has_large:
            form = "on"
        if form in ("using", "natural") and self.ambiguous & set(SHARED_COLUMNS):
            form = "on"
        if form == "asof" and self.driving[0] not in self.reachable:
            form = "on"
        source, columns = self.maker.source(self.depth, form == "cross", form == "asof")
        join: Join = getattr(self, f"_{form}")(source, columns)
        self.joins.append(join)
        if not join.gives_columns:
            return
        if form == "comma":
            self.reachable, self.ambiguous = [], set()
        elif form != "natural":
            self.ambiguous |= set(SHARED_COLUMNS) - set(join.using)
        self.scope = self.scope + columns
        self.reachable = self.reachable + columns

    def _pair(self, left: list[Visible], right: list[Visible]) -> tuple[Expr, Expr]:
        rng = self.rng
        pairs = [(a, b) for a in left for b in right if _comparable(a.type, b.type)]
        if self.maker.has_large or rng.random() < 0.8:
            name = rng.choice(
                ("id", "id", "seq") if self.maker.has_large else ("id", "k", "k", "j")
            )
            pairs = [(a, b) for a, b in pairs if a.name == b.name == name]
        a, b = rng.choice(pairs)
        return a.expr, b.expr

    def _key(self, left: list[Visible], right: list[Visible], asof: bool = False) -> Expr:
        rng = self.rng
        sides = list(self._pair(left, right))
        if rng.random() < 0.12:
            wrap = rng.choice(("CAST({} AS VARCHAR)", "lower(({})::VARCHAR)", "TRY({})"))
            sides = [Expr(wrap.format(HOLE), (side,)) for side in sides]
        rng.shuffle(sides)
        if rng.random() < 0.15 and not asof:
            return Expr(f"({HOLE} IS NOT DISTINCT FROM {HOLE})", tuple(sides))
        return _binary(sides[0], "=", sides[1])

    def _extras(self, columns: list[Visible]) -> list[Expr]:
        rng = self.rng
        extras = []
        for _ in range(rng.choice((0, 0, 0, 1, 1, 2))):
            if rng.random() < 0.4:
                left, right = self._pair(self.reachable, columns)
                extras.append(_binary(left, rng.choice((*INEQUALITIES, "<>")), right))
            else:
                scope = rng.choice((self.reachable, columns, self.reachable + columns))
                extras.append(self.maker.condition(scope))
        return extras

    def _on(self, source: Source, columns: list[Visible]) -> Join:
        rng = self.rng
        count = rng.choice((1, 2) if self.maker.has_large else (0, 1, 1, 1, 1, 1, 2))
        on = [self._key(self.reachable, columns) for _ in range(count)] + self._extras(columns)
        on = on or [self.maker.condition(self.reachable + columns)]
        rng.shuffle(on)
        return Join(rng.choice(KEYED_JOINS), source, tuple(on))

    def _using(self, source: Source, columns: list[Visible]) -> Join:
        names = self.rng.sample(("id", "k", "j"), self.rng.choice((1, 1, 2)))
        if self.maker.has_large and "id" not in names:
            names.append("id")
        return Join(self.rng.choice(KEYED_JOINS), source, using=tuple(names))

    def _natural(self, source: Source, columns: list[Visible]) -> Join:
        return Join(self.rng.choice(("NATURAL JOIN", "NATURAL LEFT JOIN")), source)

    def _cross(self, source: Source, columns: list[Visible]) -> Join:
        return Join("CROSS JOIN", source)

    def _comma(self, source: Source, columns: list[Visible]) -> Join:
        self.where.append(self._key(self.scope, columns))
        return Join(",", source)

    def _asof(self, source: Source, columns: list[Visible]) -> Join:
        rng = self.rng
        operator = rng.choice(("ASOF JOIN", "ASOF LEFT JOIN"))
        keys = min(rng.choice((0, 1, 1, 2)), 1 if self.maker.has_large else 2)
        if not self.joins and rng.random() < 0.25:
            return Join(operator, source, using=(*("k", "j")[:keys], "seq"))
        times = [c.expr for c in (*self.driving, *columns) if c.name == "seq"]
        rng.shuffle(times)
        on = [self._key(self.reachable, columns, asof=True) for _ in range(keys)]
        on.append(_binary(times[0], rng.choice(INEQUALITIES), times[1]))
        if rng.random() < 0.15:
            on.append(self.maker.condition(columns))
        return Join(operator, source, tuple(on))

    def _range(self, source: Source, columns: list[Visible]) -> Join:
        rng = self.rng
        x, low = self._pair(self.reachable, columns)
        probe = next(column for column in self.reachable if column.expr == x)
        high = rng.choice([c for c in columns if _comparable(c.type, probe.type)]).expr
        if probe.name == "id":
            high = Expr(f"{HOLE} + {rng.choice((0, 1, 3))}", (low,))
        on = [Expr(f"{HOLE} BETWEEN {HOLE} AND {HOLE}", (x, low, high))]
        if rng.random() < 0.6:
            on = [
                _binary(x, rng.choice((">", ">=")), low),
                _binary(high, rng.choice((">", ">=")), x),
            ]
            if rng.random() < 0.2 and not self.maker.has_large:
                on[1] = Expr(f"({HOLE} OR {HOLE} IS NULL)", (on[1], high))
        if rng.random() < 0.3 or (self.maker.has_large and probe.name != "id"):
            on.append(self._key(self.reachable, columns))
        return Join(rng.choice(KEYED_JOINS), source, tuple(on))


class Queries:
    def __init__(self, rng: Random, tables: tuple[Table, ...]) -> None:
        self.rng = rng
        self.tables = tables
        self.aliases = 0
        # Beside a large table every join has a unique key, so that results stay small.
        self.has_large = any(table.is_large for table in tables) and rng.random() < 0.3

    def case(self) -> Case:
        select = self._projection() if self.rng.random() < 0.35 else self._join()
        return Case(self.tables, select, self.rng.random() < 0.95)

    def condition(self, scope: list[Visible]) -> Expr:
        """Half of them let many more rows pass, as an empty result shows little."""
        condition = self._predicate(scope)
        if self.rng.random() < 0.5:
            return condition
        return Expr(f"({HOLE} OR {HOLE})", (condition, self._lenient(scope)))

    def _lenient(self, scope: list[Visible]) -> Expr:
        column = self.rng.choice([column for column in scope if column.name == "id"])
        test = self.rng.choice(("> 1", "<> 2", "NOT IN (0, 3)", "IS DISTINCT FROM 1"))
        return Expr(f"({HOLE} {test})", (column.expr,))

    def _predicate(self, scope: list[Visible]) -> Expr:
        rng = self.rng
        expressions = Expressions(rng, scope)
        column = rng.choice(scope)
        choice = rng.random()
        if choice < 0.1:
            return self._lenient(scope)
        if choice < 0.3:
            return Expr(f"({HOLE} IS {rng.choice(('', 'NOT ', 'NOT '))}NULL)", (column.expr,))
        if choice < 0.5:
            operator = rng.choice((*INEQUALITIES, "<>"))
            return _binary(column.expr, operator, expressions.literal(column.type))
        condition = expressions.of("bool", rng.randint(1, 2))
        return tried(condition) if rng.random() < 0.7 else Expr(f"({HOLE})", (condition,))

    def source(
        self, depth: int, small: bool = False, unique_seq: bool = False
    ) -> tuple[Source, list[Visible]]:
        rng = self.rng
        alias = f"r{self.aliases}"
        self.aliases += 1
        if depth > 0 and not small and rng.random() < 0.2:
            select, types = self._subquery(depth - 1, 0 if unique_seq else rng.choice((0, 0, 1)))
            columns = [Visible(alias, name, type_name) for name, type_name in types.items()]
            return Source(select, alias, rng.random() < 0.2), columns
        tables = [table for table in self.tables[1:] if self.has_large or not table.is_large]
        if small:
            tables = sorted(tables, key=lambda table: len(table.rows))[:2]
        table = rng.choices(tables, [min(len(table.rows), 8) + 1 for table in tables])[0]
        return Source(table.name, alias), [Visible(alias, c.name, c.type) for c in table.columns]

    def _chain(self, depth: int, joins: int) -> Chain:
        chain = Chain(self, depth)
        for _ in range(joins):
            chain.extend()
        for _ in range(self.rng.choice((0, 0, 0, 0, 1, 1, 2))):
            chain.where.append(self.condition(chain.scope))
        return chain

    def _limit(self) -> str:
        count = self.rng.choice((0, 1, 3, 10, 1024, 1500) if self.has_large else (0, 1, 2, 3, 10))
        return f"LIMIT {count}" + self.rng.choice(("", "", " OFFSET 1", " OFFSET 4"))

    def _subquery(self, depth: int, joins: int) -> tuple[Select, dict[str, str]]:
        """It passes on the shared columns of its driving table, so it joins as a table does."""
        rng = self.rng
        chain = self._chain(depth if joins else 0, joins)
        outputs = [Output(c.expr) for c in chain.driving if c.name in SHARED_COLUMNS]
        types = {c.name: c.type for c in chain.driving if c.name in SHARED_COLUMNS}
        for column in rng.sample(chain.scope, 2):
            expressions = Expressions(rng, chain.scope)
            value = rng.choice((column.expr, column.expr, expressions.literal(column.type)))
            if rng.random() < 0.3:
                value = self._guard(expressions.of(family_of(column.type), 1))
            name = f"v{self.aliases}_{len(types)}"
            outputs.append(Output(value, name))
            types[name] = column.type
        limit = self._limit() if not joins and rng.random() < 0.25 else ""
        select = Select(tuple(outputs), chain.first, tuple(chain.joins), tuple(chain.where), limit)
        return select, types

    def _guard(self, value: Expr) -> Expr:
        """One trapping row hides every other value of a query, so most expressions stand in TRY."""
        return tried(value) if self.rng.random() < 0.75 else value

    def _computed(self, scope: list[Visible], depth: int) -> Output:
        value = self._guard(Expressions(self.rng, scope).any(depth))
        return Output(value, None if self.rng.random() < 0.25 else f"c{self.rng.randrange(9)}")

    def _projection(self) -> Select:
        table = self.tables[0]
        scope = [Visible("r", column.name, column.type) for column in table.columns]
        count = self.rng.randint(1, 3)
        outputs = [self._computed(scope, self.rng.choice((1, 1, 2, 3))) for _ in range(count)]
        return Select((Output(scope[0].expr), *outputs), Source(table.name, "r"))

    def _star(self, scope: list[Visible]) -> Output:
        column = self.rng.choice(scope)
        alias, name = column.alias, column.name
        forms = (
            *("*", "*", "*", f"{alias}.*", f"{alias}.* EXCLUDE ({name})", "* EXCLUDE (k)"),
            f"{alias}.* REPLACE ({alias}.id AS {name})",
            f"{alias}.* RENAME ({name} AS renamed)",
        )
        return Output(Expr(self.rng.choice(forms)))

    def _join(self) -> Select:
        rng = self.rng
        chain = self._chain(2, rng.choice((1, 1, 1, 1, 2, 2, 3)))
        outputs = [Output(column.expr) for column in rng.sample(chain.scope, rng.randint(1, 3))]
        if rng.random() < 0.15:
            outputs.append(self._star(chain.scope))
        if rng.random() < 0.25:
            outputs.append(self._computed(chain.scope, rng.randint(1, 2)))
        if chain.joins[0].using and rng.random() < 0.3:
            outputs.append(Output(Expr(chain.joins[0].using[0])))
        limit = self._limit() if rng.random() < 0.08 else ""
        return Select(tuple(outputs), chain.first, tuple(chain.joins), tuple(chain.where), limit)
