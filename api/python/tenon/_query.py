"""The parts of a query that need not be native."""

from __future__ import annotations

import io
import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta, timezone
from functools import cached_property, partial
from typing import IO, Any, Literal, overload
from zoneinfo import ZoneInfo

import pyarrow as pa

from tenon import _native
from tenon._errors import InputWarning, usage_error
from tenon._opener import Opener
from tenon._paths import Path, is_path, read_script
from tenon._plain import plain_input, plain_output
from tenon._protocols import ArrowRows, ArrowSchema
from tenon._rows import Row, distinct_names, from_dicts, to_dicts

Op = Literal["+I", "-U", "+U", "-D"]

_OP_CODES = {"+I": 0, "-U": 1, "+U": 2, "-D": 3}
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_MICROSECOND = timedelta(microseconds=1)


class Query(_native.Query):
    """A compiled query, made by `tenon.compile`. Any number of threads may use it at once."""

    def run_rows(self, rows: Iterable[Row]) -> list[dict[str, Any]]:
        """`run` for dicts. An absent key is NULL; repeated output names become `id`, `id_1`."""
        listed, schema = list(rows), self._driving_schema
        joined = self._run_plain_rows(listed)
        if joined is None:
            return to_dicts(self.run(from_dicts(listed, schema, self._zone)))
        return joined

    def reader(self, rows: ArrowRows | Path | None = None) -> pa.RecordBatchReader:
        """`run` in batches: input is read, and joined, only as the output needs it."""
        return pa.RecordBatchReader.from_batches(self.schema, self._open(rows))

    def push(self, name: str, rows: ArrowRows | Path, op: Op | Sequence[Op] = "+I") -> pa.Table:
        """Sends rows to a stream, with one op for all or one for each.

        Returns the rows that they cause, of which a build side has none. A summary adds up all
        pushed rows, and comes with the signal "end", or window by window as the watermark moves.
        """
        if isinstance(op, str):
            return self._push(name, rows, _op_codes([op]))
        if is_path(rows):
            return self._push(name, rows, _op_codes(op))
        counted = rows if isinstance(rows, pa.RecordBatch) else pa.table(rows)
        if len(op) != len(counted):
            raise usage_error(f'"{name}" was given {len(op)} ops for {len(counted)} rows')
        return self._push(name, counted, _op_codes(op))

    def cancel(self) -> None:
        """Stops the calls in progress. The query stays usable."""
        self._cancel()
        self._opener.cancel()

    def watermark(self, name: str, time: datetime) -> pa.Table:
        """Raises a stream's watermark; a naive `time` is UTC. Returns the rows that this causes."""
        aware = time if time.tzinfo else time.replace(tzinfo=timezone.utc)
        return self._watermark(name, (aware - _EPOCH) // _MICROSECOND)

    def set_clock(self, elapsed: timedelta) -> None:
        """Sets the processing time of a query that was compiled with `clock="manual"`."""
        self._set_clock(elapsed // _MICROSECOND)

    def metrics(self) -> dict[str, Any]:
        """The state of the gate, and the counters of the query and of each join."""
        metrics: dict[str, Any] = json.loads(self._metrics("json"))
        return metrics

    def prometheus_metrics(self) -> str:
        """The same in Prometheus' text format."""
        return self._metrics("prometheus")

    @overload
    def checkpoint(self) -> bytes: ...
    @overload
    def checkpoint(self, file: IO[bytes]) -> None: ...
    def checkpoint(self, file: IO[bytes] | None = None) -> bytes | None:
        """Writes the state of the streams to a binary file, or returns it."""
        if file is not None:
            self._checkpoint(partial(_write_all, file))
            return None
        buffer = io.BytesIO()
        self._checkpoint(buffer.write)
        return buffer.getvalue()

    def restore(self, checkpoint: bytes | IO[bytes]) -> None:
        """Reads a checkpoint into a query that has had no event."""
        if isinstance(checkpoint, bytes | bytearray | memoryview):
            checkpoint = io.BytesIO(checkpoint)
        self._restore(checkpoint.read)

    @cached_property
    def _zone(self) -> ZoneInfo | None:
        name = json.loads(self.explain("json")).get("time_zone")
        return ZoneInfo(name) if name else None

    @cached_property
    def _driving_schema(self) -> pa.Schema:
        """Also gets `run_rows` ready to do without Arrow, if every column is plain."""
        schema, output = self.input_schema(), self.schema
        inputs = [plain_input(field.name, field.type, self._zone) for field in schema]
        outputs = list(map(plain_output, distinct_names(output.names), output.types))
        if None not in inputs + outputs:
            self._prepare_row_calls(inputs, outputs)
        return schema


def compile(
    sql: Path,
    tables: Mapping[str, ArrowRows | ArrowSchema | Path] | None = None,
    streams: Mapping[str, ArrowSchema | Path]
    | Mapping[str | None, ArrowSchema | Path]
    | None = None,
    threads: int = 1,
    *,
    clock: Literal["monotonic", "manual"] = "monotonic",
    strings: Literal["offsets", "views", "dictionary"] = "offsets",
    cache: Path | None = None,
) -> Query:
    """Compiles a script and loads its tables.

    `sql` is the script, or the path of its file. A path or a URL among `tables` and `streams` is
    read as on the command line, and so are the files that the script names.

    A table that is given as a schema gets its rows later, from `Query.replace_table`. The stream
    named None is the driving relation. `threads` is how many one call may use. `strings` is the
    Arrow layout of the output's VARCHAR columns. `cache` is a folder that keeps the built tables,
    for later queries and other processes to share.
    """
    options = {"threads": str(threads), "clock": clock, "strings": strings}
    text, folder = read_script(sql)
    opener = Opener(folder, threads, cache)
    query = Query(text, dict(tables or {}), dict(streams or {}), options, opener)
    for line in query._warnings().splitlines():
        warnings.warn(line, InputWarning, stacklevel=2)
    return query


def _op_codes(ops: Iterable[str]) -> bytes:
    try:
        return bytes(map(_OP_CODES.__getitem__, ops))
    except KeyError as unknown:
        raise usage_error(f"{unknown} is not an op: they are +I, -U, +U and -D") from None


def _write_all(file: IO[bytes], data: bytes) -> None:
    """An unbuffered file may take only a part."""
    while data:
        written = file.write(data)
        data = data[written:] if written is not None else b""
