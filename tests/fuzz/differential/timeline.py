"""When each row of a feed counts, by the rules of docs/streaming.md, as columns for DuckDB.

_row       its number
_from      the burst from which it is stored; NULL for a retraction
_until     the burst in which it is retracted, or replaced under its primary key
_latest    the same, but also when a row of the same `k` comes
_late      whether its time is below its stream's watermark as it arrives
_passed    the stream's watermark once it has arrived
"""

from .tables import Table

# When the streams end, and a time after that.
END, NEVER = 1_000_000, 2_000_000


def with_timeline(table: Table) -> str:
    """A query over the table's rows, which stand in `raw`."""
    delay = "NULL" if table.delay is None else f"INTERVAL {table.delay} SECOND"
    arrivals = f"""
        SELECT *,
          if(_op = '-U', lead(_at, 1, {END}) OVER (ORDER BY _row), _at) AS _applied,
          max(seq - {delay}::INTERVAL) OVER (ORDER BY _row) AS _passed
        FROM raw"""
    lives = f"""
        SELECT *,
          if(_op LIKE '+%', _at, NULL) AS _from,
          lead(_applied, 1, {NEVER}) OVER (PARTITION BY id ORDER BY _row) AS _until,
          lead(_at, 1, {NEVER}) OVER (PARTITION BY k, _op[1] ORDER BY _row) AS _next_of_key,
          coalesce(seq < lag(_passed) OVER (ORDER BY _row), false) AS _late
        FROM ({arrivals})"""
    return f"SELECT *, least(_until, _next_of_key) AS _latest FROM ({lives}) ORDER BY _row"


def joined_at(driving: str, awaited: list[str]) -> str:
    """The driving rows with `_now`, the burst in which each is joined.

    A row waits until each awaited stream's watermark is above its time, and so do those behind it.
    """
    waits = (
        f"""if(_late OR seq IS NULL, 0,
               (SELECT coalesce(min(b._at), {END}) FROM {name} b WHERE b._passed > d.seq))"""
        for name in awaited
    )
    now = f"max(greatest(_at, {', '.join(waits)})) OVER (ORDER BY _row)" if awaited else "_at"
    return f"(SELECT *, {now} AS _now FROM {driving} d)"
