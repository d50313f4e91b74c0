"""The exceptions of the package."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta
from typing import Any

import pyarrow as pa


class Error(Exception):
    """Any failure. `kind` is the CLASS of the command line's `error[CLASS]`."""

    def __init__(self, message: str, kind: str) -> None:
        super().__init__(message)
        self.kind = kind

    def __reduce__(self) -> tuple[Any, ...]:
        return make_error, (self.kind, str(self))


class InputWarning(UserWarning):
    """Data that is probably not what was meant, such as a table that the query never reads."""


class Cancelled(Error):
    """`Query.cancel` stopped the call."""


class Backpressure(Error):
    """The next driving row must wait for a build side. Nothing has been lost.

    The first `taken` input rows have been joined, and `rows` holds what of their output has not
    been returned yet. Feed the build side, then either call `resume` or run the other rows again.
    """

    def __init__(
        self, message: str, kind: str, rows: pa.Table, taken: int, resume: Callable[[], pa.Table]
    ) -> None:
        super().__init__(message, kind)
        self.rows = rows
        self.taken = taken
        self._resume = resume

    def resume(self) -> pa.Table:
        """Returns the output of the rows that were not taken, or raises Backpressure again."""
        return self._resume()


class GateClosed(Backpressure):
    """A build side is still loading."""


class AwaitingWatermark(Backpressure):
    """An ASOF row waits for its build side's watermark to pass its time."""


class AwaitingMatch(Backpressure):
    """A row would miss a stream that has `wait_on_miss`. After `timeout`, `resume` lets it go."""

    timeout: timedelta


def make_error(kind: str, message: str) -> Error:
    return Cancelled(message, kind) if kind == "cancelled" else Error(message, kind)


def usage_error(message: str) -> Error:
    return Error(f"error[usage]: {message}", "usage")


def make_wait(
    kind: str,
    message: str,
    rows: pa.Table,
    taken: int,
    resume: Callable[[], pa.Table],
    micros: int = -1,
) -> Backpressure:
    kinds = {
        "gate_closed": GateClosed,
        "awaiting_watermark": AwaitingWatermark,
        "awaiting_match": AwaitingMatch,
    }
    wait = kinds[kind](f"{message} ({taken} rows were taken)", kind, rows, taken, resume)
    if isinstance(wait, AwaitingMatch):
        wait.timeout = timedelta(microseconds=micros)
    return wait
