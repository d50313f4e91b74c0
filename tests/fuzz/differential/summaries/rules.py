"""Where DuckDB is no oracle for a summary. docs/fuzzing.md lists these."""

from collections.abc import Callable
from dataclasses import dataclass

from ..outcomes import Answer, Failure, Outcome


@dataclass(frozen=True)
class Dispute:
    sql: str
    # The name of the verdict.
    difference: str
    ours: Outcome
    theirs: Outcome
    agree_unoptimized: Callable[[], bool]

    def oracle_alone_fails(self, kind: str) -> bool:
        is_failure = isinstance(self.theirs, Failure) and self.theirs.kind == kind
        return is_failure and isinstance(self.ours, Answer)


def _oracle_internal_error(dispute: Dispute) -> bool:
    return dispute.oracle_alone_fails("internal")


def _oracle_has_no_plan(dispute: Dispute) -> bool:
    """For a SEMI or an ANTI join inside a correlated subquery, or `< ALL` of intervals."""
    signs = ("for flattening", "Unimplemented type for mark join")
    return dispute.oracle_alone_fails("other") and any(
        sign in dispute.theirs.message for sign in signs
    )


def _oracle_contradicts_itself(dispute: Dispute) -> bool:
    return dispute.agree_unoptimized()


RULES: dict[str, Callable[[Dispute], bool]] = {
    "oracle-internal-error": _oracle_internal_error,
    "oracle-has-no-plan": _oracle_has_no_plan,
    "oracle-contradicts-itself": _oracle_contradicts_itself,
}
