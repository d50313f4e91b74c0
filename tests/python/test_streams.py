"""Build sides that change, backpressure and checkpoints."""

import io
from datetime import datetime, timedelta

import pyarrow as pa
import pytest
import tenon

KEYS = pa.table({"k": [1, 2]})
STREAMS = "CREATE STREAM f (k BIGINT); CREATE STREAM s (k BIGINT, v BIGINT, PRIMARY KEY (k));"
KEYED = STREAMS + "SELECT v FROM f JOIN s USING (k)"
ASOF = """
    CREATE STREAM f (id BIGINT, t TIMESTAMP);
    CREATE STREAM s (v BIGINT, t TIMESTAMP, WATERMARK FOR t AS t);
    SELECT id, v FROM f ASOF JOIN s ON f.t >= s.t
"""


def at(second):
    return datetime(2026, 1, 1, 0, 0, second)


def values(table):
    return table["v"].to_pylist()


def loaded(sql=KEYED, **options):
    query = tenon.compile(sql, **options)
    query.push("s", pa.table({"k": [1, 2], "v": [10, 20]}))
    return query


@pytest.mark.parametrize("form", [lambda t: t, lambda t: t.to_batches()[0], pa.Table.to_reader])
def test_a_closed_gate_takes_nothing(form):
    query, rows = tenon.compile(KEYED), form(KEYS)
    query.signal("s", "history_start")
    with pytest.raises(tenon.GateClosed) as raised:
        query.run(rows)
    assert (raised.value.taken, len(raised.value.rows), query.metrics()["rows_in"]) == (0, 0, 0)
    assert not query.gate_open

    query.push("s", pa.table({"k": [2], "v": [20]}))
    query.signal("s", "history_end")
    assert values(query.run(rows)) == [20]
    assert query.metrics()["gate"] == "open"


def test_ops_for_all_rows_or_for_each():
    query = loaded()
    query.push("s", pa.table({"k": [1, 2], "v": [11, 0]}).to_reader(1), op=["+U", "-D"])
    assert values(query.run(KEYS)) == [11]
    for op in (["-D"], ["-D"] * 3, "delete"):
        with pytest.raises(tenon.Error) as raised:
            query.push("s", pa.table({"k": [1, 2], "v": [0, 0]}), op=op)
        assert raised.value.kind == "usage"
    assert query.metrics()["joins"]["s"]["rows"] == 1
    query.push("s", pa.table({"k": [1], "v": [0]}), op="-D")
    assert values(query.run(KEYS)) == []


def test_unknown_names_are_refused():
    query = loaded()
    with pytest.raises(tenon.Error, match='no stream "t"'):
        query.signal("t", "end")
    with pytest.raises(tenon.Error, match="history_end"):
        query.signal("s", "done")
    with pytest.raises(tenon.Error, match="is a stream"):
        tenon.compile(KEYED, {"s": pa.table({"k": [1], "v": [1]})})


@pytest.mark.parametrize("chunk", [1, 3])
def test_an_asof_wait_in_mid_batch_loses_no_row(chunk):
    query = tenon.compile(ASOF)
    query.push("s", pa.table({"v": [10, 20], "t": [at(0), at(5)]}))
    rows = pa.table({"id": [1, 2, 3], "t": [at(1), at(7), at(20)]}).to_reader(chunk)

    with pytest.raises(tenon.AwaitingWatermark) as first:
        query.run(rows)
    assert (first.value.taken, values(first.value.rows)) == (1, [10])

    query.push("s", pa.table({"v": [30], "t": [at(8)]}))
    with pytest.raises(tenon.AwaitingWatermark) as second:
        first.value.resume()
    assert (second.value.taken, values(second.value.rows)) == (2, [20])

    query.watermark("s", at(21))
    assert second.value.resume().to_pylist() == [{"id": 3, "v": 30}]
    assert query.metrics()["rows_in"] == 3


def test_a_miss_waits_for_its_match_or_its_deadline():
    sql = KEYED.replace("(k))", "(k)) WITH (wait_on_miss = INTERVAL 10 SECOND)")
    query = loaded(sql.replace("JOIN", "LEFT JOIN"), clock="manual")
    with pytest.raises(tenon.AwaitingMatch) as first:
        query.run(pa.table({"k": [1, 3, 4, 2]}))
    assert (values(first.value.rows), first.value.timeout) == ([10], timedelta(seconds=10))

    query.set_clock(timedelta(seconds=4))
    query.push("s", pa.table({"k": [3], "v": [30]}))
    with pytest.raises(tenon.AwaitingMatch) as second:
        first.value.resume()
    assert (values(second.value.rows), second.value.timeout) == ([30], timedelta(seconds=6))

    query.set_clock(timedelta(seconds=10))
    assert values(second.value.resume()) == [None, 20]


def test_a_reader_goes_on_after_a_wait():
    query = tenon.compile(ASOF)
    query.push("s", pa.table({"v": [10], "t": [at(0)]}))
    reader = query.reader(pa.table({"id": [1], "t": [at(1)]}))
    with pytest.raises(tenon.AwaitingWatermark):
        reader.read_next_batch()
    query.signal("s", "end")
    assert values(reader.read_all()) == [10]


def test_either_side_of_a_two_way_join_gives_rows():
    query = tenon.compile(KEYED.replace(", PRIMARY KEY (k)", ""))
    assert values(query.push("f", KEYS)) == []
    assert values(query.push("s", pa.table({"k": [2], "v": [20]}))) == [20]
    assert values(query.run(KEYS)) == [20]


def test_a_manual_clock_drives_the_ttl():
    query = loaded("SET state_ttl = INTERVAL 10 SECOND;" + KEYED, clock="manual")
    query.set_clock(timedelta(seconds=9))
    assert values(query.run(KEYS[:1])) == [10]
    query.set_clock(timedelta(seconds=16))
    assert values(query.run(KEYS)) == [10]
    with pytest.raises(tenon.Error, match="monotonic"):
        loaded().set_clock(timedelta(0))


def test_the_default_clock_runs_by_itself():
    query = loaded("SET state_ttl = INTERVAL 1 MILLISECOND;" + KEYED)
    deadline = datetime.now() + timedelta(seconds=60)
    while query.metrics()["joins"]["s"]["rows"] and datetime.now() < deadline:
        pass
    assert query.metrics()["joins"]["s"]["ttl_evictions"] == 2
    assert "ttl_evictions" in query.prometheus_metrics()


def test_checkpoints_as_bytes_and_as_files(tmp_path):
    first, path = loaded(), tmp_path / "state"
    with path.open("wb") as file:
        first.checkpoint(file)
    with path.open("rb") as file:
        for checkpoint in (file, first.checkpoint()):
            query = tenon.compile(KEYED)
            query.restore(checkpoint)
            assert values(query.run(KEYS)) == [10, 20]


def test_checkpoint_failures():
    with pytest.raises(tenon.Error) as raised:
        tenon.compile(KEYED).restore(loaded().checkpoint()[:-1])
    assert raised.value.kind == "checkpoint"

    closed = io.BytesIO()
    closed.close()
    with pytest.raises(ValueError, match="closed file"):
        loaded().checkpoint(closed)
    with pytest.raises(TypeError):
        tenon.compile(KEYED).restore(io.StringIO("text"))
