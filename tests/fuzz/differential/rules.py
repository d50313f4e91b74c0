"""Where DuckDB is no oracle. A difference that no rule here explains is a failure."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from .syntax import Case, Expr, Join, Output, Select, tried

TRAP_DISPUTES = ("extra trap", "missed trap")
TYPE_DISPUTES = ("types", "wrongly invalid", "wrongly valid")


@dataclass(frozen=True)
class Dispute:
    case: Case
    name: str
    detail: str
    # Whether the engines agree on another case, with DuckDB's optimizer on or off.
    agree: Callable[[Case, bool], bool]
    # Whether DuckDB gives TRUE in some row of a query.
    holds: Callable[[str], bool]
    unoptimized_oracle_traps: Callable[[], bool]
    # Whether the engines agree with one pass of DuckDB's optimizer off.
    agree_without: Callable[[str], bool]

    def holds_for_a_row(self, condition: str) -> bool:
        """In the query or in a subquery, whichever has the columns that it reads."""
        output = Output(Expr(f"TRY({condition})"))
        return any(
            self.holds(str(replace(select, outputs=(output,), where=(), limit="")))
            for select in self.case.select.selects()
        )


def _guard_columns(select: Select) -> Select:
    """Puts TRY around the computed columns of subqueries, which nothing may read."""

    def guard(subquery: Select) -> Select:
        outputs = tuple(
            replace(output, value=tried(output.value)) if output.alias else output
            for output in subquery.outputs
        )
        return _guard_columns(replace(subquery, outputs=outputs))

    return select.with_subqueries(guard)


def _guard_conditions(select: Select) -> Select:
    def guard(join: Join) -> Join:
        # ASOF must still see its inequality, which is the one conjunct on `seq` twice.
        on = (
            on if "ASOF" in join.operator and str(on).count(".seq") == 2 else tried(on)
            for on in join.on
        )
        return replace(join, on=tuple(on))

    joins, where = tuple(map(guard, select.joins)), tuple(map(tried, select.where))
    return replace(select, joins=joins, where=where).with_subqueries(_guard_conditions)


def trap_on_a_skippable_row(dispute: Dispute) -> bool:
    """Each engine has its own rule for the rows on which a condition runs, and for those past
    LIMIT. With no trap left in such places, they must agree."""
    select = dispute.case.select
    guarded = replace(_guard_conditions(_guard_columns(select)), limit="")
    return (
        dispute.name in TRAP_DISPUTES
        and guarded != select
        and any(dispute.agree(replace(dispute.case, select=guarded), on) for on in (True, False))
    )


def key_against_an_empty_side(dispute: Dispute) -> bool:
    """DuckDB computes no driving key once it has found no key in the build side. TRY cannot be put
    around the cast that USING implies, so the rule above does not cover that."""

    def has_no_key(join: Join) -> bool:
        names = "|".join(join.using or ("id", "seq", "k", "j"))  # All that tables share.
        keyed = f"COLUMNS('^({names})$') IS NOT NULL"
        return dispute.holds(f"SELECT count(*) = 0 FROM {join.source} WHERE {keyed}")

    return "error[trap]: CAST(" in dispute.detail and any(
        has_no_key(join)
        for join in dispute.case.select.joins
        if join.using or "NATURAL" in join.operator
    )


def constant_trap_without_rows(dispute: Dispute) -> bool:
    """DuckDB computes some constant arguments as it binds: without a row, and outside TRY."""
    return (
        dispute.name == "missed trap"
        and (dispute.detail.startswith("tenon: 0 rows") or "TRY(" in str(dispute.case.select))
        and not dispute.holds(f"SELECT count(*) = 0 FROM ({dispute.case.select}) WHERE FALSE")
    )


def in_list_escapes_try(dispute: Dispute) -> bool:
    """DuckDB's rewrite of IN computes constants outside TRY. The whole optimizer cannot always be
    turned off to show that, as ASOF then matches NULL keys."""
    return (
        dispute.name == "missed trap"
        and "TRY(" in str(dispute.case.select)
        and dispute.agree_without("in_clause")
    )


def trap_moved_by_the_optimizer(dispute: Dispute) -> bool:
    """DuckDB rewrites `x + 1 > 5` to `x > 4`, and the like. Unoptimized, it agrees."""
    return dispute.name in TRAP_DISPUTES and dispute.agree(dispute.case, False)


def oracle_contradicts_itself(dispute: Dispute) -> bool:
    """DuckDB gives tenon's answer without its optimizer, and another with it."""
    # Unoptimized, it also computes the columns that nothing reads, and may trap in one.
    guarded = replace(dispute.case, select=_guard_columns(dispute.case.select))
    return dispute.agree(dispute.case, False) or (
        dispute.unoptimized_oracle_traps() and dispute.agree(guarded, False)
    )


def oracle_internal_error(dispute: Dispute) -> bool:
    """DuckDB failed one of its own assertions."""
    return "DuckDB: INTERNAL Error" in dispute.detail and dispute.name != "internal"


def test_without_parentheses(dispute: Dispute) -> bool:
    """Only tenon reads `a IS DISTINCT FROM b IS NULL` and `a LIKE b IN (c)`."""
    refused = re.search(r'DuckDB: Parser Error: .* near "(IS|IN|NOT)"', dispute.detail)
    return dispute.name == "wrongly valid" and refused is not None


def interval_beyond_arrow(dispute: Dispute) -> bool:
    """Rows are compared as Arrow data, whose intervals hold 292 years of time. Beyond that DuckDB
    wraps around, and tenon says so."""
    return dispute.name == "limit" and "Arrow's 64 bits of nanoseconds" in dispute.detail


def asof_loses_the_sign_of_zero(dispute: Dispute) -> bool:
    """DuckDB's ASOF reads values back from its sort keys, in which -0.0 is 0.0."""
    return dispute.name == "sign of zero" and "ASOF" in str(dispute.case.select)


def _computed_parts(dispute: Dispute) -> Iterator[Expr]:
    return (part for expr in dispute.case.select.exprs() for part in expr.parts() if part.args)


def type_of_a_computed_null(dispute: Dispute) -> bool:
    """DuckDB's binder evaluates constant operands, and forgets the type of a call if one is NULL.
    tenon does so only where the NULL is plain to see."""
    return dispute.name in TYPE_DISPUTES and any(
        dispute.holds(f"SELECT ({part}) IS NULL") for part in _computed_parts(dispute)
    )


def trap_beside_a_computed_null(dispute: Dispute) -> bool:
    """With such a call DuckDB forgets its other operands, one of which traps there by itself."""

    def oracle_traps_in(part: Expr) -> bool:
        output = Output(Expr(f"count({part}) >= 0"))
        alone = replace(dispute.case.select, outputs=(output,), limit="")
        return not dispute.holds(str(alone))

    return dispute.name == "extra trap" and any(
        any("NULL" in str(arg) and dispute.holds_for_a_row(f"({arg}) IS NULL") for arg in call.args)
        and any(map(oracle_traps_in, call.args))
        for output in dispute.case.select.outputs
        for call in output.value.parts()
    )


def oracle_misreads_an_exponent(dispute: Dispute) -> bool:
    """As a DECIMAL(1,1), DuckDB refuses '1e-1' and reads '0.5e-5' as 0.1."""
    return dispute.name in ("rows", "missed trap") and any(
        re.search(r"(AS |::)DECIMAL\(\d+, ?\d+\)\)?$", part.text)
        and dispute.holds_for_a_row(rf"regexp_matches({part.args[0]}, '\d[eE]-\d')")
        for part in _computed_parts(dispute)
    )


def oracle_wraps_around(dispute: Dispute) -> bool:
    """Where a number rounds past its integer type, as in `2147483647.5::DOUBLE::INTEGER` or
    `round(127::TINYINT, -1)`, DuckDB wraps around. tenon traps."""

    def wraps(part: Expr) -> bool:
        if part.text.startswith("round("):
            return dispute.holds_for_a_row(f"sign({part}) * sign({part.args[0]}) < 0")
        return bool(re.search(r"(AS |::)U?(TINY|SMALL|BIG)?INT(EGER)?\)?$", part.text)) and (
            dispute.holds_for_a_row(
                f"typeof({part.args[0]}) IN ('FLOAT', 'DOUBLE')"
                f" AND abs(({part})::DOUBLE - ({part.args[0]})::DOUBLE) > 1"
            )
        )

    return dispute.name in ("rows", "extra trap") and any(map(wraps, _computed_parts(dispute)))


RULES: dict[str, Callable[[Dispute], bool]] = {
    rule.__name__.replace("_", "-"): rule
    for rule in (
        oracle_internal_error,
        test_without_parentheses,
        interval_beyond_arrow,
        asof_loses_the_sign_of_zero,
        type_of_a_computed_null,
        trap_beside_a_computed_null,
        oracle_misreads_an_exponent,
        oracle_wraps_around,
        trap_moved_by_the_optimizer,
        oracle_contradicts_itself,
        trap_on_a_skippable_row,
        key_against_an_empty_side,
        constant_trap_without_rows,
        in_list_escapes_try,
    )
}
# The other rules run the query as it is written, which a case with feeds is not.
FEED_RULES: dict[str, Callable[[Dispute], bool]] = {"oracle-internal-error": oracle_internal_error}
