"""The key, headers, timestamp, partition and offset of messages as columns, in and out."""

import json
import time

import pytest
from harness import PATIENCE
from kafka_jobs import CHECKPOINT
from topics import Topic, encoded, start_job, stop_job, while_running

COLUMNS = "k VARCHAR, h MAP(VARCHAR, VARCHAR), id BIGINT, ts TIMESTAMP, p INT, n BIGINT"
OPTIONS = """key_column = 'k', headers_column = 'h', timestamp_column = 'TS',
    partition_column = 'p', offset_column = 'n'"""
NOON = 1_772_366_400_000
FOREVER = {"retention.ms": "-1"}


def send(topic, value, key=None, partition=0, **more):
    topic.producer.produce(topic.name, encoded(value), encoded(key), partition=partition, **more)
    assert topic.producer.flush(PATIENCE) == 0


def history(tenon, topic, columns, options, *arguments):
    sql = topic.stream("s", columns, options) + "SELECT * FROM table(s) s"
    done = tenon.ok("run", "-c", sql, "--format", "ndjson", *arguments)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_each_part_of_a_message_is_a_column(tenon, broker):
    topic = Topic(broker, 2, FOREVER)
    headers = [("a", "1"), ("none", None), ("empty", ""), ("a", "2")]
    send(topic, {"id": 1, "n": "a field of the same name"}, "é", timestamp=NOON, headers=headers)
    send(topic, {"id": 2}, timestamp=NOON + 1)
    send(topic, {"id": 3}, "", partition=1, timestamp=NOON + 2)
    first, second, third = history(tenon, topic, COLUMNS, OPTIONS)
    assert first.pop("ts").replace("T", " ") == "2026-03-01 12:00:00"
    assert first == {"k": "é", "h": {"a": "2", "none": None, "empty": ""}, "id": 1, "p": 0, "n": 0}
    assert (second["k"], second["h"], second["n"], second["ts"][-4:]) == (None, {}, 1, ".001")
    assert (third["k"], third["p"], third["n"]) == ("", 1, 0)
    only = history(tenon, topic, "t BIGINT", "timestamp_column = 't'")
    assert only == [{"t": NOON + step} for step in range(3)]


def test_a_part_that_does_not_fit_its_column_rejects_only_its_message(tenon, broker):
    topic = Topic(broker)
    send(topic, {"id": 0}, "7")
    send(topic, {"id": 1}, "seven")
    send(topic, "no JSON", "8")
    send(topic, {"id": 3}, "9", headers=[("x", b"\xff")])
    send(topic, {"id": 4}, b"\xff")
    send(topic, {"id": 5}, "10")
    options = "key_column = 'k', headers_column = 'h'"
    columns = "k INT, id INT, h MAP(VARCHAR, VARCHAR)"
    rows = history(tenon, topic, columns, options, "--rejects", "rejects")
    assert [(row["id"], row["k"]) for row in rows] == [(0, 7), (5, 10)]
    rejects = tenon.json_lines("rejects")
    assert [line["position"] for line in rejects] == [
        f"partition 0 offset {n}" for n in range(1, 5)
    ]
    assert "seven" in rejects[0]["reason"] and "header" in rejects[2]["reason"]
    columns = "k BLOB, id INT, h MAP(VARCHAR, BLOB)"
    assert len(history(tenon, topic, columns, options, "--rejects", "rejects")) == 5


@pytest.mark.parametrize("form", ["upsert-json", "debezium-json"])
def test_a_feed_of_changes_has_them_too(tenon, broker, form):
    topic = Topic(broker)
    for key, name in [(1, "ann"), (2, "bob"), (1, "anne"), (2, None), (3, "cy")]:
        row = name and {"id": key, "name": name}
        envelope = {"op": "u" if row else "d", "before": {"id": key}, "after": row}
        send(topic, row if form == "upsert-json" else envelope, {"id": key})
    tenon.write("keys.csv", "k\n1\n2\n3\n")
    columns = "n BIGINT, name VARCHAR, raw JSON, id BIGINT, PRIMARY KEY (id)"
    sql = topic.stream("u", columns, f"format = '{form}', offset_column = 'n', key_column = 'raw'")
    sql += "SELECT name, n, raw->>'id' FROM 'keys.csv' LEFT JOIN u ON k = id"
    assert tenon.rows("-c", sql) == ["anne,2,1", ",,", "cy,4,3"]


def test_the_key_can_be_the_primary_key_and_a_retraction_needs_one(tenon, broker):
    topic = Topic(broker)
    for op, name in [("+I", "ann"), ("-D", "ann"), ("+I", "bo")]:
        send(topic, {"op": op, "name": name}, "1")
    tenon.write("keys.csv", "k\n1\n")
    options = "op_column = 'op', key_column = 'id', offset_column = 'n'"
    query = "SELECT name, n FROM 'keys.csv' JOIN u ON k = id"
    columns = "n BIGINT, id BIGINT, name VARCHAR"
    keyed = topic.stream("u", columns + ", PRIMARY KEY (id)", options)
    assert tenon.rows("-c", keyed + query) == ["bo,2"]
    error = tenon.fails("input", "run", "-c", topic.stream("u", columns, options) + query)
    assert "PRIMARY KEY" in error


def test_the_timestamp_is_a_watermark_across_restarts_and_in_a_replay(tenon, broker):
    topic = Topic(broker, 1, FOREVER)
    columns = COLUMNS + ", WATERMARK FOR ts AS ts"
    sql = topic.stream("s", columns, OPTIONS) + (
        "SELECT time_bucket(INTERVAL 1 MINUTE, ts) AS w, count(*) AS c, max(n) AS n,"
        " max(h['a']) AS a FROM s GROUP BY 1"
    )

    def run_until(windows, *seconds, options=CHECKPOINT):
        for second in seconds:
            send(topic, {}, timestamp=NOON + 1000 * second, headers={"a": str(second)})
        job = start_job(tenon, sql, "-o", "out.ndjson", *options)
        while_running(job, lambda: tenon.read("out.ndjson").count("\n") == windows)
        stop_job(job)

    run_until(1, 1, 2, 61)
    run_until(2, 62, 125)
    rows = tenon.json_lines("out.ndjson")
    assert [(row["c"], row["n"], row["a"]) for row in rows] == [(2, 1, "2"), (2, 3, "62")]
    changed = sql.replace("offset_column = 'n'", "offset_column = 'id'")
    error = tenon.fails("checkpoint", "run", "-c", changed, "-o", "out.ndjson", *CHECKPOINT)
    assert "offset_column" in error
    (tenon / "out.ndjson").unlink()
    run_until(2, options=("--record", "events"))
    tenon.write("job.sql", sql)
    replayed = tenon.ok("replay", "job.sql", "events").stdout.splitlines()
    assert [json.loads(line)["row"] for line in replayed] == rows


def test_a_file_in_its_place_has_them_as_fields(tenon, broker):
    sql = Topic(broker).stream("s", COLUMNS, OPTIONS + ", report_as = 'x'") + "SELECT k, n FROM s"
    tenon.write("s.json", '{"k": "a", "n": 4, "id": 1}\n')
    assert tenon.rows("-c", sql, "--stream", "s=s.json") == ["a,4"]
    assert "offset_column = 'n'" in tenon.ok("explain", "-c", sql).stdout


@pytest.mark.parametrize(
    "options, words",
    [
        ("key_column = 'x'", "not among its columns"),
        ("key_column = 'h'", "cannot be MAP"),
        ("headers_column = 'k'", "MAP(VARCHAR, BLOB)"),
        ("timestamp_column = 'p'", "cannot be INTEGER"),
        ("offset_column = 'p'", "as BIGINT"),
        ("offset_column = 'n', partition_column = 'n'", "another option"),
    ],
)
def test_a_column_that_cannot_serve_is_refused(tenon, broker, options, words):
    sql = Topic(broker).stream("s", COLUMNS, options) + "FROM s"
    assert words in tenon.fails("usage", "run", "-c", sql)


def test_rows_give_their_messages_a_timestamp_and_headers(tenon, broker):
    topic = Topic(broker, 1, FOREVER)
    count = 5000
    tenon.write("in.csv", "id\n" + "".join(f"{n}\n" for n in range(count)))
    sql = f"""SELECT id, CASE WHEN id > 0 THEN epoch_ms({NOON} + id) END AS t,
        {{'n': id, 'none': NULL::TEXT, 'raw': '\\xFF'::BLOB}} AS h FROM 'in.csv'"""
    small_queue = "kafka.queue.buffering.max.messages=700"
    tenon.ok("run", "-c", sql, "-o", f"{topic.url}?timestamp=t&headers=h&key=id&{small_queue}")
    first, *rest = messages = topic.messages()
    assert abs(first.timestamp()[1] / 1000 - time.time()) < 600
    assert [message.timestamp()[1] for message in rest] == [NOON + n for n in range(1, count)]
    for number, message in enumerate(messages):
        assert message.headers() == [("n", b"%d" % number), ("none", None), ("raw", b"\xff")]
        assert int(message.key()) == json.loads(message.value())["id"] == number


def test_metadata_passes_from_topic_to_topic(tenon, broker):
    source, copy = Topic(broker, 1, FOREVER), Topic(broker, 1, FOREVER)
    send(source, {"id": 1}, "k", timestamp=NOON, headers=[("a", b"\0\xff"), ("b", b"")])
    columns = COLUMNS.replace("VARCHAR)", "BLOB)")
    sql = source.stream("s", columns, OPTIONS) + "FROM table(s) s"
    tenon.ok("run", "-c", sql, "-o", f"{copy.url}?key=k&timestamp=ts&headers=h")
    (sent,), (copied,) = source.messages(), copy.messages()
    assert (copied.headers(), copied.timestamp()) == (sent.headers(), sent.timestamp())


@pytest.mark.parametrize(
    "value, option, kind",
    [
        ("1", "timestamp=y", "usage"),
        ("'a'", "timestamp=x", "usage"),
        ("[1]", "headers=x", "usage"),
        ("0::BIGINT", "timestamp=x", "input"),
        ("'1969-12-31'::TIMESTAMP", "timestamp=x", "input"),
        ("'infinity'::TIMESTAMP", "timestamp=x", "input"),
    ],
)
def test_what_no_message_can_carry_is_refused(tenon, broker, value, option, kind):
    topic = Topic(broker)
    error = tenon.fails(kind, "run", "-c", f"SELECT {value} AS x", "-o", f"{topic.url}?{option}")
    assert "--output" in error and topic.size() == 0
