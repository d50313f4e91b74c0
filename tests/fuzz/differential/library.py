"""Runs a case through the Python package."""

import json
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import Any, Literal

import pyarrow as pa
import tenon

from .outcomes import Answer, Failure, Outcome, answer_of, validate
from .syntax import Case, Form, Runnable


def in_batches(data: pa.Table, case: Runnable) -> pa.Table:
    return pa.Table.from_batches(data.to_batches(case.settings.input_rows), data.schema)


def with_strings(data: pa.Table, layout: str) -> pa.Table:
    """Of the VARCHAR columns. Those that begin with `_` are the fuzzer's own."""
    layouts = {
        "offsets": pa.string(),
        "views": pa.string_view(),
        "dictionary": pa.dictionary(pa.int32(), pa.string()),
    }
    for index, field in enumerate(data.schema):
        if field.type in layouts.values() and not field.name.startswith("_"):
            column = data.column(index).cast(layouts[layout])
            data = data.set_column(index, field.with_type(column.type), column)
    return data


def _bursts(name: str, data: pa.Table) -> Iterator[tuple[int, str, pa.Table]]:
    start = 0
    for at, rows in groupby(data["_at"].to_pylist()):
        size = len(list(rows))
        yield at, name, data.slice(start, size)
        start += size


class Playback:
    """Gives a query its streams, burst by burst. Driving rows queue behind one that must wait."""

    def __init__(self, query: tenon.Query, case: Case) -> None:
        self.query = query
        self.case = case
        self.output = [query.schema.empty_table()]
        self.queue: list[Callable[[], pa.Table]] = []

    def play(self, streams: dict[str, pa.Table]) -> pa.Table:
        driving, joins = self.case.driving.name, self.case.select.joins
        sides = [name for name in streams if name != driving]
        gated = [name for name in sides if name != joins[0].source.body or not self._is_two_way()]
        bursts = [burst for name, data in streams.items() for burst in _bursts(name, data)]
        bursts.sort(key=lambda burst: burst[0])
        self._signal(gated, "history_start")
        self._send([burst for burst in bursts if burst[0] < 0])
        self._signal(gated, "history_end")
        self._send([burst for burst in bursts if burst[0] > 0])
        self._signal(sides, "end")
        self._drive()
        self._signal([driving], "end")
        return pa.concat_tables(self.output)

    def _is_two_way(self) -> bool:
        return self.case.select.joins[0].form == Form.TWO_WAY

    def _signal(
        self, names: list[str], signal: Literal["history_start", "history_end", "end"]
    ) -> None:
        self.output += [self.query.signal(name, signal) for name in names]

    def _send(self, bursts: list[tuple[int, str, pa.Table]]) -> None:
        for _, name, rows in bursts:
            rows = in_batches(rows, self.case)
            if name == self.case.driving.name:
                self.queue.append(partial(self.query.run, rows))
            else:
                self.output.append(self.query.push(name, rows, rows["_op"].to_pylist()))
            self._drive()

    def _drive(self) -> None:
        while self.queue:
            try:
                self.output.append(self.queue.pop(0)())
            except tenon.Backpressure as wait:
                self.output.append(wait.rows)
                self.queue.insert(0, wait.resume)
                return


def _script(case: Runnable) -> str:
    setting = f"SET cpu = '{case.settings.cpu}';" if case.settings.cpu else ""
    return setting + "".join(table.create() for table in case.used_tables) + case.query


def _scans(pipeline: dict[str, Any]) -> list[str]:
    builds = (step["build"] for step in pipeline["steps"] if step["step"] == "join")
    return [pipeline["alias"], *(alias for build in builds for alias in _scans(build))]


def planned_scans(case: Case) -> list[str]:
    """The tables' aliases, in the order in which the plan joins them."""
    with warnings.catch_warnings(action="ignore", category=tenon.InputWarning):
        without_data = tenon.compile(_script(case))
    return _scans(json.loads(without_data.explain("json"))["pipeline"])


def compiled(case: Runnable, data: dict[str, pa.Table]) -> tenon.Query:
    tables = {t.name: in_batches(data[t.name], case) for t in case.used_tables if not t.is_stream}
    settings = case.settings
    compile_with = partial(
        tenon.compile, _script(case), tables, None, settings.threads, strings=settings.strings_out
    )
    if not settings.cached:
        return compile_with()
    # The query that writes a file probes it too.
    with (
        tempfile.TemporaryDirectory() as cache,
        warnings.catch_warnings(action="ignore", category=tenon.InputWarning),
    ):
        return compile_with(cache=cache)


def _answer(case: Case, data: dict[str, pa.Table]) -> Answer:
    driving = case.driving.name
    data = {**data, driving: with_strings(data[driving], case.settings.strings_in)}
    streams = {table.name: data[table.name] for table in case.used_tables if table.is_stream}
    query = compiled(case, data)
    if streams:
        rows = Playback(query, case).play(streams)
    else:
        rows = query.run(in_batches(data[driving], case))
    validate(rows)
    counts_late = streams and not case.select.limit
    late_rows = query.metrics()["late_rows"] if counts_late else None
    return answer_of(with_strings(rows, "offsets"), late_rows=late_rows)


def run_in_library(case: Case, data: dict[str, pa.Table]) -> Outcome:
    os.environ["TENON_THRESHOLDS"] = case.settings.variable
    try:
        return _answer(case, data)
    except tenon.Error as error:
        return Failure(error.kind, str(error))
