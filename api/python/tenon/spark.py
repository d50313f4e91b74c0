"""Runs a join on every partition of a Spark DataFrame, against broadcast tables."""

from __future__ import annotations

import json
import os
import threading
import uuid
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

import tenon
from tenon._paths import Path, is_path
from tenon._protocols import ArrowRows

__all__ = ["enrich"]

# A worker outlives its jobs and is not told when they end, so it keeps only the newest queries.
_QUERIES_KEPT = 4
_compiled: OrderedDict[str, tenon.Query] = OrderedDict()
_compiled_lock = threading.Lock()


def enrich(
    df: DataFrame,
    sql: str,
    tables: Mapping[str, ArrowRows | DataFrame | Path] | None = None,
    threads: int = 1,
    *,
    cache: Path | None = None,
) -> DataFrame:
    """Joins `df`, a batch or a streaming frame, as the leftmost relation of `sql`.

    `tables` are broadcast as they are now, and each worker process compiles the query once. Faults
    in the SQL are raised here, before any job starts. So is a query that groups, sorts or unites
    the rows of `df`, since each batch would be summed up by itself. A table that is a path
    or a URL is not broadcast: it is read here and by each worker. `cache` is a folder on each
    machine, in which one worker builds the tables for all of them.
    """
    given = tables or {}
    paths = {name: os.fspath(table) for name, table in given.items() if is_path(table)}
    loaded = {name: _to_arrow(table) for name, table in given.items() if name not in paths}
    driving = to_arrow_schema(df.schema)
    schemas = {name: table.schema for name, table in loaded.items()}
    folder = None if cache is None else os.fspath(cache)
    planned = _compile(sql, schemas | paths, driving, threads, folder)
    _check_partitionable(json.loads(planned.explain("json")))

    # Spark cannot take repeated names from Arrow, so columns cross by position.
    numbered = pa.schema(field.with_name(f"c{i}") for i, field in enumerate(planned.schema))
    payload = {name: _serialize(table) for name, table in loaded.items()}
    broadcast = df.sparkSession.sparkContext.broadcast(_Tables(payload))
    job = _Job(uuid.uuid4().hex, sql, driving, broadcast, paths, threads, folder, numbered.names)
    output = from_arrow_schema(numbered, prefer_timestamp_ntz=True)
    return df.mapInArrow(job.join, output).toDF(*planned.schema.names)


@dataclass
class _Tables:
    """The value of the broadcast, of which each worker has a copy for as long as its job runs."""

    rows: dict[str, pa.Buffer]
    # It takes the place of the rows, so that a worker holds no more than the built tables.
    query: tenon.Query | None = None


@dataclass(frozen=True)
class _Job:
    """What a worker is sent."""

    key: str
    sql: str
    driving: pa.Schema
    tables: Any
    paths: dict[str, str]
    threads: int
    cache: str | None
    output_names: list[str]

    def join(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        query = self._query()
        for batch in batches:
            for joined in query.reader(batch):
                yield joined.rename_columns(self.output_names)

    def _query(self) -> tenon.Query:
        with _compiled_lock:
            if self.key not in _compiled:
                _compiled[self.key] = self._query_of(self.tables.value)
                if len(_compiled) > _QUERIES_KEPT:
                    _compiled.popitem(last=False)
            _compiled.move_to_end(self.key)
            return _compiled[self.key]

    def _query_of(self, held: _Tables) -> tenon.Query:
        if held.query is None:
            tables = {name: pa.ipc.open_stream(data) for name, data in held.rows.items()}
            held.query = _compile(
                self.sql, tables | self.paths, self.driving, self.threads, self.cache
            )
            held.rows = {}
        return held.query


def _compile(
    sql: str, tables: dict[str, Any], driving: pa.Schema, threads: int, cache: str | None
) -> tenon.Query:
    streams: dict[str | None, pa.Schema] = {None: driving}
    return tenon.compile(sql, tables, streams, threads, cache=cache)


def _check_partitionable(plan: dict[str, Any]) -> None:
    """Refuses a plan whose answer would depend on how the frame is cut."""
    probes = plan["pipeline"]
    if plan["shape"] == "summary":
        raise _refusal("each batch would be grouped, sorted or united by itself: let Spark do that")
    if any(step["step"] == "limit" for step in probes["steps"]):
        raise _refusal("LIMIT would count each batch by itself: use DataFrame.limit")
    for side in _build_sides(probes):
        if side["source"] not in ("table", "stage") or side["relation"] == probes["relation"]:
            raise _refusal(f'"{side["relation"]}" is a build side, and so must be one of `tables`')


def _build_sides(pipeline: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for step in pipeline["steps"]:
        if step["step"] == "join":
            yield step["build"]
            yield from _build_sides(step["build"])


def _refusal(reason: str) -> tenon.Error:
    return tenon.Error(f"error[unsupported]: on Spark, {reason}", "unsupported")


def _to_arrow(table: ArrowRows | DataFrame | Path) -> pa.Table:
    return table.toArrow() if isinstance(table, DataFrame) else pa.table(table)


def _serialize(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()
