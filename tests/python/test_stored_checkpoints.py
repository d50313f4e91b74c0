"""Checkpoints that released versions wrote, which every later one must restore.

A file in tests/checkpoints/ is never written again. Running this module as a script adds those of
the present format that are missing.
"""

import re
import struct
import zlib
from datetime import datetime, timedelta
from pathlib import Path

import pyarrow as pa
import pytest
import tenon

FOLDER = Path(__file__).parents[1] / "checkpoints"
# Version 2, with the part that describes the query by its structure.
PRESENT = "v2-structure"
HEADER = 12
COLUMNS = "id BIGINT, k VARCHAR, v DECIMAL(20, 2), ts TIMESTAMP"
WATERMARK = ", WATERMARK FOR ts AS ts - INTERVAL '5' SECOND"
LONG_KEY = "a key too long to be inline"


def script(join, build="", driving="", settings=""):
    streams = f"CREATE STREAM o ({COLUMNS}{driving}); CREATE STREAM r ({COLUMNS}{build});"
    return f"{settings} {streams} SELECT o.id, r.v::INTEGER AS v FROM o LEFT {join}"


def snapshot(arguments=""):
    return f"JOIN LATERAL SNAPSHOT(input => TABLE r{arguments}) r ON o.k = r.k"


# The script; the events before the checkpoint; those after it; and the rows that the latter give.
# An event is a signal, a time on the clock, or a row: stream, op, id, key, value, second.
STATES = {
    "latest": (
        script("LATEST JOIN r USING (k)"),
        [("r", "+I", 1, LONG_KEY, 10, 0), ("r", "+I", 2, LONG_KEY, 11, 0)],
        [("o", "+I", 1, LONG_KEY, 0, 0)],
        [(1, 11)],
    ),
    "primary-key": (
        script("JOIN r USING (k)", ", PRIMARY KEY (id)"),
        [("r", "+I", 1, "a", 10, 0), ("r", "+I", 2, "a", None, 0)],
        [("r", "-D", 1, None, None, 0), ("o", "+I", 1, "a", 0, 0)],
        [(1, None)],
    ),
    "half-an-update": (
        script(snapshot()),
        [("r", "+I", 1, "a", 10, 0), ("r", "+I", 1, "a", 10, 0), ("r", "-U", 1, "a", 10, 0)],
        [("o", "+I", 1, "a", 0, 0), ("r", "+U", 1, "a", 11, 0), ("o", "+I", 2, "a", 0, 0)],
        [(1, 10), (1, 10), (2, 10), (2, 11)],
    ),
    "pending-changes": (
        script(snapshot(", on_time => DESCRIPTOR(ts)"), WATERMARK),
        [("r", "+I", 1, "a", 10, 30)],
        [("o", "+I", 1, "a", 0, 0), ("r", "+I", 2, "b", 11, 35), ("o", "+I", 2, "a", 0, 0)],
        [(1, None), (2, 10)],
    ),
    "ttl": (
        script(snapshot(", state_ttl => INTERVAL '10' SECOND")),
        [("r", "+I", 1, "a", 10, 0), 8, ("r", "+I", 2, "b", 11, 0)],
        [8, ("o", "+I", 1, "a", 0, 0), ("o", "+I", 2, "b", 0, 0)],
        [(1, None), (2, 11)],
    ),
    "history": (
        script("JOIN table(r) r USING (k)"),
        [("r", "history_start"), ("r", "+I", 1, "a", 10, 0), ("r", "history_end")],
        [("r", "+I", 2, "a", 11, 0), ("o", "+I", 1, "a", 0, 0)],
        [(1, 10)],
    ),
    "versions": (
        script("ASOF JOIN r USING (k, ts)", settings="SET keep_versions = 2;"),
        [("r", "+I", 1, "a", second, second) for second in (10, 30, 20)],
        [("o", "+I", second, "a", 0, second) for second in (5, 15, 25, 35)],
        [(5, None), (25, 20), (35, 30)],
    ),
    "two-way": (
        script("JOIN r ON o.k = r.k AND date_diff_within(10s, o.ts, r.ts)", WATERMARK, WATERMARK),
        [("o", "+I", 1, "a", 0, 20), ("o", "+I", 2, "b", 0, 20), ("r", "+I", 1, "a", 10, 21)],
        [("o", "+I", 3, "a", 0, 22), ("r", "end")],
        [(3, 10), (2, None)],
    ),
    "open-windows": (
        f"""CREATE STREAM o ({COLUMNS}{WATERMARK});
            SELECT count(DISTINCT id) AS id, sum(v)::INTEGER AS v FROM o
            GROUP BY time_bucket(INTERVAL '10' SECOND, ts), k""",
        [
            ("o", "+I", 1, LONG_KEY, 1, 18),
            ("o", "+I", 2, None, 2, 19),
            ("o", "+I", 3, LONG_KEY, 4, 21),
        ],
        [
            ("o", "+I", 4, LONG_KEY, 8, 9),
            ("o", "+I", 1, LONG_KEY, 16, 17),
            ("o", "+I", 5, LONG_KEY, 32, 25),
            ("o", "end"),
        ],
        [(1, 17), (1, 2), (2, 36)],
    ),
}


def play(query, events):
    rows = []
    for event in events:
        if isinstance(event, int):
            query.set_clock(timedelta(seconds=event))
        elif len(event) == 2:
            rows += query.signal(*event).to_pylist()
        else:
            name, op, *values, second = event
            row = dict(zip(["id", "k", "v"], values, strict=True))
            row["ts"] = datetime(2026, 1, 1, 0, 0, second)
            batch = pa.Table.from_pylist([row], query.input_schema(name))
            rows += query.push(name, batch, op).to_pylist()
    return [(row["id"], row["v"]) for row in rows]


def checkpoint_of(sql, events):
    query = tenon.compile(sql, clock="manual")
    play(query, events)
    return query.checkpoint()


def restored(sql, checkpoint):
    query = tenon.compile(sql, clock="manual")
    query.restore(checkpoint)
    return query


@pytest.mark.parametrize("state", STATES)
def test_every_stored_version_goes_on(state):
    sql, _, events, rows = STATES[state]
    files = sorted(FOLDER.glob(f"v*/{state}.checkpoint"))
    assert files
    for file in files:
        assert play(restored(sql, file.read_bytes()), events) == rows, file


def respelled(sql):
    """The same query with other aliases, moved columns and one more that it does not read."""
    declarations, select = sql.split("SELECT")
    select = re.sub(r"\bo\.", "a.", select).replace("FROM o", "FROM o a")
    select = re.sub(r"\br\.", "b.", select).replace(") r ", ") b ").replace("JOIN r ", "JOIN r b ")
    moved = "unread INET, ts TIMESTAMP, v DECIMAL(20, 2), k VARCHAR, id BIGINT"
    return f"{declarations.replace(COLUMNS, moved)} SELECT {select}"


@pytest.mark.parametrize("state", STATES)
def test_a_stored_structure_is_known_in_another_spelling(state):
    sql, _, events, rows = STATES[state]
    checkpoint = (FOLDER / f"{PRESENT}/{state}.checkpoint").read_bytes()
    assert play(restored(respelled(sql), checkpoint), events) == rows
    with pytest.raises(tenon.Error, match="another query: the select list was"):
        restored(sql.replace("AS v", "AS value"), checkpoint)
    with pytest.raises(tenon.Error, match="another query"):
        restored(respelled(sql), (FOLDER / f"v2/{state}.checkpoint").read_bytes())


def framed(header, payload):
    """The container of docs/checkpoints.md, for a payload of one frame."""
    data, checksum = header, zlib.crc32(header)
    for frame in (payload, b""):
        sized = struct.pack("<I", len(frame)) + frame
        checksum = zlib.crc32(sized, checksum)
        data += sized + struct.pack("<I", checksum)
    return data


@pytest.mark.parametrize("op", ["-U", "-D"])
@pytest.mark.parametrize("join", [snapshot(), "LATEST JOIN r ON o.k = r.k"])
def test_a_stored_row_with_a_null_key_is_restored_and_retracted(join, op):
    sql = script(join)
    written = checkpoint_of(sql, [("r", "+I", 1, "KEY", 10, 0)])
    header, payload = written[:HEADER], written[HEADER + 4 : -12]
    key, null = b"\x01" + struct.pack("<I", 3) + b"KEY", b"\x00" + struct.pack("<I", 0)
    assert framed(header, payload) == written and payload.count(key) == 1

    query = restored(sql, framed(header, payload.replace(key, null)))
    assert query.metrics()["joins"]["r"]["rows"] == 1
    assert play(query, [("o", "+I", 1, None, 0, 0), ("o", "+I", 2, "", 0, 0)]) == [
        (1, None),
        (2, None),
    ]
    play(query, [("r", op, 1, None, 10, 0), ("r", "end")])
    side = query.metrics()["joins"]["r"]
    assert (side["rows"], side["unmatched_retractions"]) == (0, 0)


def test_a_two_way_stream_that_ended_takes_no_row_after_a_restore():
    sql, before, _, _ = STATES["two-way"]
    query = restored(sql, checkpoint_of(sql, [*before, ("r", "end")]))
    with pytest.raises(tenon.Error, match="after its end"):
        play(query, [("r", "+I", 2, "b", 11, 22)])


if __name__ == "__main__":
    for state, (sql, events, _, _) in STATES.items():
        checkpoint = checkpoint_of(sql, events)
        file = FOLDER / f"{PRESENT}/{state}.checkpoint"
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(checkpoint)
