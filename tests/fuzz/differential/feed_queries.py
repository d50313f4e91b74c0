"""Random queries over feeds: every form of join on a stream, and rows that trap or miss.

Their expressions are few and plain, and only CAST traps. So DuckDB can tell which rows are
rejected, and no rule has to excuse it.
"""

from dataclasses import replace
from random import Random

from .feeds import APPENDING, DRIVING, HUGE, KEYED, RETRACTING, TABLES
from .settings import Settings
from .syntax import CAST, HOLE, Case, Expr, Form, Join, Output, Select, Source
from .tables import Table

STREAMS = (*APPENDING, *KEYED, *KEYED, *RETRACTING, *RETRACTING)
FEEDS_FOR = {
    Form.TABLE: TABLES,
    Form.HISTORY: STREAMS,
    Form.LATEST: STREAMS,
    Form.SNAPSHOT: STREAMS,
    Form.KEYED: KEYED,
    Form.ASOF: APPENDING,
    Form.TWO_WAY: APPENDING,
}
FORMS = (*FEEDS_FOR, Form.ASOF, Form.LATEST)
INFIXES = {Form.LATEST: "{}LATEST JOIN", Form.ASOF: "ASOF {}JOIN"}

FILTERS = ("{a}.n > 1", "{a}.n <> 3", "{a}.s IS NOT NULL", "{a}.s NOT LIKE '1%'", "{a}.id % 3 > 0")
RESIDUALS = ("{a}.n <> {b}.n", "{a}.id % 2 <> {b}.id % 2", "{a}.n <= {b}.n", "{a}.s < {b}.s")
TIME_BOUNDS = (
    "{b}.seq BETWEEN {a}.seq - INTERVAL 3 SECOND AND {a}.seq + INTERVAL 5 SECOND",
    "{b}.seq BETWEEN {a}.seq AND {a}.seq + INTERVAL 8 SECOND",
    "{a}.seq > {b}.seq - INTERVAL 2 SECOND AND {a}.seq < {b}.seq + INTERVAL 20 SECOND",
)
VALUES = ("{a}.k", "{a}.n", "{a}.s", "{a}.p", "{a}.seq", "concat({a}.s, ' and ', {b}.s)")


def _cast(operand: str, type_name: str) -> Expr:
    return Expr(f"{CAST}{HOLE} AS {type_name})", (Expr(operand),))


class FeedQueries:
    def __init__(self, rng: Random, feeds: tuple[Table, ...], settings: Settings) -> None:
        self.rng = rng
        self.feeds = {feed.name: feed for feed in feeds}
        self.settings = settings
        self.driving = HUGE if HUGE in self.feeds and rng.random() < 0.2 else rng.choice(DRIVING)
        self.joins: list[Join] = []
        self.aliases = ["r0"]

    def case(self) -> Case:
        rng, reports = self.rng, self.settings.on_command_line
        for _ in range(1 if self.driving == HUGE else rng.choice((1, 1, 1, 2, 2, 3))):
            self._extend()
        traps = self.settings.rejects or (not self._has(Form.TWO_WAY) and rng.random() < 0.03)
        first = Source(self.driving, "r0")
        select = Select(self._outputs(traps), first, tuple(self.joins), self._where(traps))
        if not (traps or reports) and rng.random() < 0.12:
            limit = f"LIMIT {rng.choice((1, 3, 10, 30))} OFFSET {rng.randrange(3)}"
            limited = replace(select, limit=limit)
            select = limited if has_one_answer(limited) else select
        return Case(tuple(self.feeds.values()), select, settings=self.settings)

    def _has(self, form: Form) -> bool:
        return any(join.form == form for join in self.joins)

    def _fill(self, templates: tuple[str, ...], a: str, b: str = "") -> Expr:
        return Expr(self.rng.choice(templates).format(a=a, b=b))

    def _form(self) -> Form:
        """A two-way join comes first, and has no order of events that reports could follow."""
        reports = self.settings.on_command_line
        if self._has(Form.TWO_WAY) or self.rng.random() < (0.5 if reports else 0.05):
            return Form.TABLE
        is_free = not (self.joins or reports or self.driving == HUGE)
        return self.rng.choice([form for form in FORMS if is_free or form != Form.TWO_WAY])

    def _extend(self) -> None:
        rng, form = self.rng, self._form()
        used = {join.source.body for join in self.joins}
        names = [name for name in FEEDS_FOR[form] if form == Form.TABLE or name not in used]
        if not names:
            return
        source = Source(rng.choice(names), f"r{len(self.joins) + 1}")
        needed = self._needed(form, source)
        on = (*needed, *self._extras(form, source.alias))
        is_bounded = form != Form.TWO_WAY or len(needed) > 1
        operator = INFIXES.get(form, "{}JOIN").format(rng.choice(("", "LEFT " * is_bounded)))
        if form == Form.TABLE and rng.random() < 0.15:
            operator = rng.choice(("SEMI JOIN", "ANTI JOIN"))
        self.joins.append(Join(operator, source, on, form=form, needed=len(needed)))
        if self.joins[-1].gives_columns:
            self.aliases.append(source.alias)

    def _needed(self, form: Form, source: Source) -> list[Expr]:
        """The key, after the condition on time if there is one."""
        rng, alias = self.rng, source.alias
        column = "k" if form == Form.LATEST else rng.choice(("k", "k", "k", "j", "id"))
        operator = rng.choice((*["="] * 5, "IS NOT DISTINCT FROM"))
        key = Expr(f"({rng.choice(self.aliases)}.{column} {operator} {alias}.{column})")
        if form == Form.ASOF:
            nearest = Expr(f"r0.seq {rng.choice(('>=', '>=', '>', '<=', '<'))} {alias}.seq")
            return [nearest, key] if rng.random() < 0.85 else [nearest]
        delays = (self.feeds[self.driving].delay, self.feeds[str(source.body)].delay)
        if form == Form.TWO_WAY and None not in delays and rng.random() < 0.85:
            return [self._fill(TIME_BOUNDS, "r0", alias), key]
        return [key]

    def _extras(self, form: Form, alias: str) -> list[Expr]:
        rng, earlier = self.rng, self.rng.choice(self.aliases)
        # ASOF takes no second inequality between its sides.
        residuals = RESIDUALS[:2] if form == Form.ASOF else RESIDUALS
        extras = [self._fill(FILTERS, alias), self._fill(residuals, earlier, alias)]
        extras.append(self._fill(FILTERS, earlier))
        return rng.sample(extras, rng.choice((0, 0, 0, 1, 1, 2)))

    def _where(self, traps: bool) -> tuple[Expr, ...]:
        """Beside misses it reads the driving row alone, and so decides no match."""
        rng, misses, last = self.rng, self.settings.misses, self.joins[-1]
        where = []
        if rng.random() < 0.2:
            where.append(self._fill(FILTERS, "r0" if misses else rng.choice(self.aliases)))
        is_inner = last.gives_columns and "LEFT" not in last.operator
        if traps and not misses and is_inner and rng.random() < 0.5:
            # It reads both sides of the last join, so it runs on all that the others let pass.
            total = _cast(f"r0.n::BIGINT + {last.source.alias}.n", "TINYINT")
            where.append(Expr(f"{HOLE} <> 9", (total,)))
        return tuple(where)

    def _outputs(self, traps: bool) -> tuple[Output, ...]:
        rng, aliases = self.rng, self.aliases
        values = [Expr(f"{alias}.id") for alias in aliases]
        for _ in range(rng.randint(0, 3)):
            values.append(self._fill(VALUES, rng.choice(aliases), rng.choice(aliases)))
        if traps:
            alias = rng.choice(("r0", *aliases))
            casts = (_cast(f"{alias}.s", "INTEGER"), _cast(f"{alias}.n", "TINYINT"))
            values.append(rng.choice(casts))
        return tuple(Output(value, f"c{number}") for number, value in enumerate(values))


def has_one_answer(select: Select) -> bool:
    """A retraction removes any row that is equal in the columns read, so `id` must be one. And
    without a stream build side, each burst of driving rows would have a LIMIT of its own."""
    values = {str(output.value) for output in select.outputs}
    retracting = (source for source in select.sources if source.body in RETRACTING)
    reads_ids = all(f"{source.alias}.id" in values for source in retracting)
    forms = {join.form for join in select.joins}
    may_limit = Form.TWO_WAY not in forms and forms - {Form.TABLE}
    return reads_ids and bool(may_limit or not select.limit)
