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


def _oracle_cannot_decorrelate(dispute: Dispute) -> bool:
    """It has no plan for a SEMI or an ANTI join that ends up inside a correlated subquery."""
    return dispute.oracle_alone_fails("other") and "for flattening" in dispute.theirs.message


def _oracle_contradicts_itself(dispute: Dispute) -> bool:
    return dispute.agree_unoptimized()


RULES: dict[str, Callable[[Dispute], bool]] = {
    "oracle-internal-error": _oracle_internal_error,
    "oracle-cannot-decorrelate": _oracle_cannot_decorrelate,
    "oracle-contradicts-itself": _oracle_contradicts_itself,
}
