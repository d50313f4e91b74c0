"""Whole jobs, as `tenon run` runs them."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from datetime import date, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import IO, Any, overload
from uuid import UUID

import pyarrow as pa

from tenon._child import Child, Rows
from tenon._errors import usage_error
from tenon._messages import Messages
from tenon._parameters import sql_type_of
from tenon._paths import Path, is_path, is_script_file, read_script
from tenon._protocols import ArrowRows

Inputs = Mapping[str, ArrowRows | Path] | None
Params = Mapping[str, Any] | None


@overload
def run(
    script: Path,
    tables: Inputs = None,
    streams: Inputs = None,
    *,
    output: None = None,
    params: Params = None,
    **options: Any,
) -> pa.Table: ...
@overload
def run(
    script: Path,
    tables: Inputs = None,
    streams: Inputs = None,
    *,
    output: Path,
    params: Params = None,
    **options: Any,
) -> None: ...
def run(
    script: Path,
    tables: Inputs = None,
    streams: Inputs = None,
    *,
    output: Path | None = None,
    params: Params = None,
    **options: Any,
) -> pa.Table | None:
    """Runs a job to its end, and returns its rows unless they go to `output`.

    `script` is SQL, or the path of a file of it. `params` are the values of its `$NAME`s. Each of
    `options` is one of the command line's: `checkpoint_interval="5s"`, `follow=True`. Ctrl-C lets
    a live job complete its output, and then raises KeyboardInterrupt.
    """
    if output is None:
        if options.get("follow"):
            raise usage_error(
                "a job that follows never returns: give `output`, or use tenon.reader"
            )
        with reader(script, tables, streams, params=params, **options) as rows:
            return rows.read_all()
    child = _start(script, tables, streams, params, {**options, "output": output})
    try:
        child.wait()
    except BaseException:
        child.stop()
        raise
    finally:
        child.close()
    return None


def reader(
    script: Path,
    tables: Inputs = None,
    streams: Inputs = None,
    *,
    params: Params = None,
    **options: Any,
) -> pa.RecordBatchReader:
    """`run` in batches, for a result that is large or never ends. Closing it ends the job."""
    if options.pop("output", None) is not None:
        raise usage_error("a reader has no `output`: use tenon.run")
    # A checkpoint would count the rows as delivered that still lie in the pipe.
    for name in ("format", "checkpoint"):
        if options.get(name) is not None:
            raise usage_error(f"`{name}` needs an `output`")
    return Rows(_start(script, tables, streams, params, {**options, "format": "arrow"}))


def _start(
    script: Path, tables: Inputs, streams: Inputs, params: Params, options: Mapping[str, Any]
) -> Child:
    arguments = [word for name, value in options.items() for word in _words(name, value)]
    arguments += _words("param", _typed(params or {}))
    with ExitStack() as stack:
        files = []
        for option, inputs in (("table", tables), ("stream", streams)):
            for name, rows in (inputs or {}).items():
                if not is_path(rows):
                    files.append(stack.enter_context(tempfile.TemporaryFile()))
                    rows = _stored(rows, files[-1])
                arguments += _words(option, {name: rows})
        sql = None if is_script_file(script) else read_script(script)[0]
        arguments += ["--", os.fspath(script) if sql is None else "-"]
        messages, gives_rows = Messages(shows_sql=True), "output" not in options
        return Child(arguments, messages, gives_rows=gives_rows, sql=sql, files=files)


def _typed(params: Mapping[str, Any]) -> dict[str, Any]:
    return {
        f"{name}::{kind}" if (kind := sql_type_of(value)) else name: value
        for name, value in params.items()
    }


def _stored(rows: Any, file: IO[bytes]) -> str:
    """Writes the rows to a file that the child inherits, and returns its path there."""
    batches = pa.RecordBatchReader.from_stream(
        rows if hasattr(rows, "__arrow_c_stream__") else _as_batch(rows)
    )
    with pa.ipc.new_stream(file, batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
    file.flush()
    return f"/dev/fd/{file.fileno()}"


def _as_batch(rows: Any) -> pa.RecordBatch:
    if not hasattr(rows, "__arrow_c_array__"):
        raise TypeError(f"expected a path or Arrow data, not {type(rows).__name__}")
    return pa.record_batch(rows)


def _words(name: str, value: Any) -> Iterator[str]:
    """Each value is in one word with its option, so that none can be taken for an option."""
    option = "--" + name.replace("_", "-")
    if value is True:
        yield option
    elif isinstance(value, Mapping):
        for key, item in value.items():
            if not key or "=" in key:
                raise usage_error(f"{key!r} cannot be the name of a {name}")
            yield f"{option}={key}={_text(item, f'{name} {key}')}"
    elif value is not None and value is not False:
        items = value if isinstance(value, list | tuple) else [value]
        text = ",".join(_option_text(item, name) for item in items)
        if not text:
            raise usage_error(f"`{name}` is empty")
        yield f"{option}={text}"


def _option_text(value: Any, name: str) -> str:
    return f"{value.total_seconds():f}s" if isinstance(value, timedelta) else _text(value, name)


def _text(value: Any, name: str) -> str:
    if is_path(value):
        return os.fsdecode(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Real | Decimal | date | time | UUID):
        return str(value)
    raise TypeError(f"{name} must be text, a number, a bool or a time, not {type(value).__name__}")
