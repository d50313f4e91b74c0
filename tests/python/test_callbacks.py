"""A host's code that calls back into the query gets its answer or error[usage]."""

import io
import weakref
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pytest
import tenon

KEYS = pa.table({"k": [1]})
ROWS = pa.table({"k": [1], "v": [10]})
SQL = """
    CREATE STREAM f (k BIGINT);
    CREATE STREAM s (k BIGINT, v BIGINT, PRIMARY KEY (k));
    SELECT s.v + d.v AS v FROM f JOIN s USING (k) JOIN d USING (k)
"""
CALLS = {
    "run": lambda query: query.run(KEYS),
    "run a batch": lambda query: query.run(KEYS.to_batches()[0]),
    "reader": lambda query: query.reader(KEYS).read_all(),
    "push": lambda query: query.push("s", ROWS),
    "signal": lambda query: query.signal("s", "heartbeat"),
    "gate_open": lambda query: query.gate_open,
    "set_clock": lambda query: query.set_clock(timedelta(seconds=1)),
    "metrics": lambda query: query.metrics(),
    "explain": lambda query: query.explain(),
    "replace_table": lambda query: query.replace_table("d", ROWS),
    "checkpoint": lambda query: query.checkpoint(),
}
SENDS = [
    lambda query, rows: query.run(rows),
    lambda query, rows: query.push("s", rows),
    lambda query, rows: query.replace_table("d", rows),
]


def compiled():
    return tenon.compile(SQL, {"d": ROWS}, clock="manual")


def loaded():
    query = compiled()
    query.push("s", ROWS)
    return query


def answer(query):
    return query.run(KEYS)["v"].to_pylist()


def outcomes(query):
    """What becomes of each call."""
    found = {}
    for name, call in CALLS.items():
        try:
            call(query)
            found[name] = "answer"
        except tenon.Error as error:
            found[name] = error.kind
    return found


class CallingFile(io.BytesIO):
    def __init__(self, call, contents=b""):
        super().__init__(contents)
        self.call, self.results = call, []

    def write(self, data):
        self.results.append(self.call())
        return super().write(data)

    def read(self, size):
        self.results.append(self.call())
        return super().read(size)


def each_is(results, outcome):
    return len(results) > 0 and all(one == dict.fromkeys(CALLS, outcome) for one in results)


def test_a_checkpoints_writer_and_reader_are_refused_and_do_no_harm():
    query, restored = loaded(), compiled()
    writer = CallingFile(lambda: outcomes(query))
    query.checkpoint(writer)
    reader = CallingFile(lambda: outcomes(restored), writer.getvalue())
    restored.restore(reader)
    assert each_is(writer.results, "usage") and each_is(reader.results, "usage")
    assert answer(query) == answer(restored) == [20]


def test_a_refusal_that_the_writer_lets_pass_ends_the_checkpoint():
    query = loaded()
    with pytest.raises(tenon.Error, match="own checkpoint") as raised:
        query.checkpoint(CallingFile(query.metrics))
    assert raised.value.kind == "usage"
    assert answer(query) == [20]


def test_a_writer_may_use_another_query_but_not_come_back_through_it():
    query, other = loaded(), loaded()
    direct = CallingFile(lambda: outcomes(other))
    query.checkpoint(direct)
    inner = CallingFile(lambda: outcomes(query))
    query.checkpoint(CallingFile(lambda: other.checkpoint(inner)))
    assert each_is(direct.results, "answer") and each_is(inner.results, "usage")


@pytest.mark.parametrize("send", SENDS)
def test_a_stream_of_input_gets_its_answers(send):
    query, results = loaded(), []

    def batches():
        results.append(outcomes(query))
        yield ROWS.to_batches()[0]
        results.append(outcomes(query))

    send(query, pa.RecordBatchReader.from_batches(ROWS.schema, batches()))
    assert each_is(results, "answer")
    assert answer(query) == [20]


@pytest.mark.parametrize("send", SENDS)
def test_the_release_of_an_input_gets_its_answers(send):
    query, results = loaded(), []

    class Rows:
        """Leaves the query with the last reference to its memory."""

        def __arrow_c_stream__(self, requested_schema=None):
            keys = np.array([1])
            weakref.finalize(keys, lambda: results.append(outcomes(query)))
            return pa.table({"k": keys, "v": [10]}).__arrow_c_stream__()

    send(query, Rows())
    query.replace_table("d", ROWS)
    assert each_is(results, "answer")
