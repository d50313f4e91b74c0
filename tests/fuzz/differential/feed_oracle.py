"""What a query over feeds must give, as DuckDB computes it from their timelines."""

from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .oracle import Oracle
from .ordering import HIDDEN, shown
from .outcomes import Answer, Failure, Outcome
from .syntax import CAST, Case, Expr, Form, Join
from .timeline import END, joined_at


def _guarded(expr: Expr) -> str:
    return str(expr).replace(CAST, f"TRY_{CAST}")


def _traps(*exprs: Expr) -> str:
    casts = (part for expr in exprs for part in expr.parts() if part.text.startswith(CAST))
    tests = (f"({cast.args[0]}) IS NOT NULL AND {_guarded(cast)} IS NULL" for cast in casts)
    return f"({' OR '.join(tests) or 'false'})"


def _looks_back(join: Join) -> bool:
    return ">" in str(join.on[0])


def _has_time_bound(join: Join) -> bool:
    return join.form == Form.TWO_WAY and join.needed > 1


class Translation:
    """The case in DuckDB's SQL. A file is all history, so it is read before any driving row."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.select = case.select
        self.is_live = not case.settings.on_command_line
        self.drops_late_rows = any(j.form == Form.ASOF or _has_time_bound(j) for j in self.joins)

    @property
    def joins(self) -> tuple[Join, ...]:
        return self.select.joins

    def _driving(self) -> str:
        name = self.case.driving.name
        if not self.is_live:
            return f"(SELECT *, {END} AS _now FROM {name})"
        asof = (j for j in self.joins if j.form == Form.ASOF and _looks_back(j))
        sides = (self.case.table(join.source.body) for join in asof)
        return joined_at(name, [side.name for side in sides if side.delay is not None])

    def _is_stored(self, join: Join) -> str:
        alias = join.source.alias
        if join.form in (Form.TABLE, Form.TWO_WAY):
            return f"NOT {alias}._late" if _has_time_bound(join) else "true"
        now = "0" if join.form == Form.HISTORY and self.is_live else "r0._now"
        until = "_latest" if join.form == Form.LATEST else "_until"
        return f"{alias}._from <= {now} AND {now} < {alias}.{until}"

    def _join(self, join: Join, is_left: bool = False) -> str:
        operator = "LEFT JOIN" if is_left or "LEFT" in join.operator else "JOIN"
        on = " AND ".join((*map(str, join.on), self._is_stored(join)))
        if join.form != Form.ASOF:
            plain = is_left or join.gives_columns
            return f"{operator if plain else join.operator} {join.source} ON {on}"
        alias = join.source.alias
        order = f"{alias}.seq {'DESC' if _looks_back(join) else 'ASC'}, {alias}._row DESC"
        nearest = f"SELECT {alias}.* FROM {join.source} WHERE {on} ORDER BY {order} LIMIT 1"
        return f"{operator} LATERAL ({nearest}) {alias} ON true"

    def _from(self, joins: list[str], *conditions: str) -> str:
        where = [f"({_guarded(each)} OR {_traps(each)})" for each in self.select.where]
        where += ["NOT r0._late" if self.drops_late_rows else "true", *conditions]
        return f"FROM {self._driving()} r0 {' '.join(joins)} WHERE {' AND '.join(where)}"

    def rows(self) -> str:
        """After the columns come the driving row's number, and whether this row traps."""
        select = self.select
        outputs = [f"{_guarded(output.value)} AS {output.alias}" for output in select.outputs]
        traps = _traps(*select.where, *(output.value for output in select.outputs))
        outputs += [f"r0._row AS {HIDDEN}row", f"{traps} AS {HIDDEN}traps"]
        order = ", ".join(f"{source.alias}._row" for source in select.visible_sources)
        joins = [self._join(join) for join in self.joins]
        return f"SELECT {', '.join(outputs)} {self._from(joins)} ORDER BY {order}"

    def misses(self) -> str:
        def misses_of(index: int) -> str:
            *earlier, join = self.joins[: index + 1]
            joins = [*map(self._join, earlier), self._join(join, is_left=True)]
            alias = join.source.alias
            return (
                f"SELECT DISTINCT r0._row, '{alias}' {self._from(joins, f'{alias}._row IS NULL')}"
            )

        parts = list(map(misses_of, range(len(self.joins)))) or ["SELECT 0, '' WHERE false"]
        return f"FROM ({' UNION ALL '.join(parts)}) ORDER BY ALL"

    def late_rows(self) -> str:
        sides = [join.source.body for join in self.joins if _has_time_bound(join)]
        names = (self.case.driving.name, *sides)
        return " UNION ALL ".join(f"SELECT _row FROM {name} WHERE _late" for name in names)


def _rows_of(oracle: Oracle, case: Case, sql: str) -> list[tuple[Any, ...]]:
    answer = oracle.run(case, sql)
    if isinstance(answer, Failure):
        raise RuntimeError(f"{sql}\n{answer.message}")
    return answer.rows


def _with_reports(oracle: Oracle, sql: Translation, answer: Answer, trapped: set[int]) -> Answer:
    case, settings = sql.case, sql.case.settings
    late = (
        [row for (row,) in _rows_of(oracle, case, sql.late_rows())] if sql.drops_late_rows else []
    )
    if sql.is_live and not case.select.limit:
        answer = replace(answer, late_rows=len(late))
    if settings.rejects:
        rejects = [(row, "trap") for row in trapped] + [(row, "late") for row in late]
        answer = replace(answer, rejects=sorted(rejects))
    if settings.misses:
        misses = _rows_of(oracle, case, sql.misses())
        answer = replace(answer, misses=[miss for miss in misses if miss[0] not in trapped])
    return answer


def expected(oracle: Oracle, case: Case) -> Outcome:
    """A driving row that traps in any of its matches gives no row and no miss."""
    sql = Translation(case)
    answer = oracle.run(case, sql.rows())
    if isinstance(answer, Failure):
        return answer
    numbers, traps = answer.table.columns[-2:]
    trapped = set(numbers.filter(traps).to_pylist())
    if trapped and not case.settings.rejects:
        return Failure("trap", f"driving row {min(trapped)} traps")
    kept = answer.table
    if trapped:
        kept = kept.filter(pc.invert(pc.is_in(numbers, pa.array(trapped, numbers.type))))
    return _with_reports(oracle, sql, shown(answer, kept, case.select.limit), trapped)
