"""Where DuckDB is no oracle for a query over events. docs/fuzzing.md lists these."""

from collections import Counter

from ..outcomes import Answer, Failure
from ..summaries import rules as summary_rules
from ..summaries.rules import Dispute, Rules


def _unknown_zone_escapes_try(dispute: Dispute) -> bool:
    """To DuckDB it is a missing feature, and not a bad value."""
    return "TRY" in dispute.sql and dispute.oracle_alone_fails("other", "Unknown TimeZone")


def _arrow_taken_for_a_lambda(dispute: Dispute) -> bool:
    """In `list_transform(j->'$[*]', x -> x)`."""
    return dispute.oracle_alone_fails("binder", "failed to bind function, either")


def _end_of_day_in_a_file(dispute: Dispute) -> bool:
    """Arrow's reader of files refuses the TIME 24:00:00."""
    ours = dispute.ours
    return isinstance(ours, Failure) and "time64[us] 86400000000 is not" in ours.message


def _type_of_a_null(dispute: Dispute) -> bool:
    """DuckDB forgets the type of some calls on a constant NULL, and not of others."""
    ours, theirs = dispute.ours, dispute.theirs
    if dispute.oracle_alone_fails("binder", "UNNEST requires a single list"):
        return "CAST(NULL" in dispute.sql
    if not (isinstance(ours, Answer) and isinstance(theirs, Answer)):
        return False
    has_same_rows = Counter(ours.rows) == Counter(theirs.rows)
    return dispute.difference == "types" and "CAST(NULL" in dispute.sql and has_same_rows


def _try_cast_traps(dispute: Dispute) -> bool:
    """On a TIMESTAMP that is too far for TIMESTAMP_NS, or an infinite one for TIME."""
    signs = (
        "Timestamp(US) to Timestamp(NS)",
        "infinity can't be cast to the destination type INT64",
    )
    return "TRY_CAST" in dispute.sql and any(dispute.oracle_alone_fails("trap", s) for s in signs)


def _nanoseconds_meet_instants(dispute: Dispute) -> bool:
    """tenon lets them in UTC, and DuckDB wants a cast."""
    signs = ("TIMESTAMP_NS", "TIMESTAMP WITH TIME ZONE")
    return all(dispute.oracle_alone_fails("binder", sign) for sign in signs)


def _list_sum_of_39_digits(dispute: Dispute) -> bool:
    """DuckDB gives a value that its own type cannot hold, and Arrow refuses that."""
    return "list_" in dispute.sql and dispute.oracle_alone_fails("other", "fit in precision")


def _outer_item_in_a_lambda(dispute: Dispute) -> bool:
    """In FROM, DuckDB's lambdas do not see the items of an earlier UNNEST."""
    has_lambda = "->" in dispute.sql or "lambda" in dispute.sql
    return has_lambda and dispute.oracle_alone_fails("binder", "Referenced table")


def _any_in_a_lambda(dispute: Dispute) -> bool:
    """To DuckDB, `= ANY(list)` is a subquery."""
    return dispute.oracle_alone_fails("binder", "subqueries in lambda expressions")


RULES: Rules = {
    "any-in-a-lambda": _any_in_a_lambda,
    "list-sum-of-39-digits": _list_sum_of_39_digits,
    "outer-item-in-a-lambda": _outer_item_in_a_lambda,
    "nanoseconds-meet-instants": _nanoseconds_meet_instants,
    "try-cast-traps": _try_cast_traps,
    "type-of-a-null": _type_of_a_null,
    "end-of-day-in-a-file": _end_of_day_in_a_file,
    "arrow-taken-for-a-lambda": _arrow_taken_for_a_lambda,
    "unknown-zone-escapes-try": _unknown_zone_escapes_try,
    **summary_rules.RULES,
}
