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

    def oracle_alone_fails(self, kind: str, sign: str = "") -> bool:
        theirs = self.theirs
        is_failure = isinstance(theirs, Failure) and theirs.kind == kind and sign in theirs.message
        return is_failure and isinstance(self.ours, Answer)


def _oracle_internal_error(dispute: Dispute) -> bool:
    return dispute.oracle_alone_fails("internal")


def _oracle_has_no_plan(dispute: Dispute) -> bool:
    """For a SEMI or an ANTI join inside a correlated subquery, or `< ALL` of intervals."""
    signs = ("for flattening", "Unimplemented type for mark join")
    return any(dispute.oracle_alone_fails("other", sign) for sign in signs)


def _oracle_contradicts_itself(dispute: Dispute) -> bool:
    return dispute.agree_unoptimized()


Rules = dict[str, Callable[[Dispute], bool]]
RULES: Rules = {
    "oracle-internal-error": _oracle_internal_error,
    "oracle-has-no-plan": _oracle_has_no_plan,
    "oracle-contradicts-itself": _oracle_contradicts_itself,
}
