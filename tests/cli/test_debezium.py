"""`format = 'debezium-json'` from files, and what is said of Kafka options without a broker."""

import gzip
import json
import signal

import pytest
from harness import PATIENCE, wait_until

USERS = """
CREATE STREAM users (id INT, name VARCHAR, share DECIMAL(4,4), born DATE, seen TIMESTAMP,
                     PRIMARY KEY (id)) WITH (format = 'debezium-json'{});
"""
LOOKUP = "SELECT u.* FROM (VALUES (1), (2), (3), (4)) o(k) JOIN users u ON o.k = u.id"
UNAVAILABLE = "__debezium_unavailable_value"
TOPIC = (
    "CREATE STREAM s (id INT) WITH (connector = 'kafka', brokers = '127.0.0.1:1', topic = 't'{});"
)


def event(op, after=None, before=None):
    return {"before": before, "after": after, "source": {"table": "users"}, "op": op, "ts_ms": 1}


def wrapped(payload):
    decimal = {"name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "4"}}
    fields = [
        {"type": "int32", "field": "id"},
        {"type": "bytes", "field": "share", **decimal},
        {"type": "int32", "field": "born", "name": "io.debezium.time.Date"},
        {"type": "int64", "field": "seen", "name": "io.debezium.time.MicroTimestamp"},
    ]
    images = [{"type": "struct", "fields": fields, "field": name} for name in ["before", "after"]]
    return {"schema": {"type": "struct", "fields": images}, "payload": payload}


def lines(*events):
    return "".join(json.dumps(one) + "\n" for one in events)


def arguments(options="", path="users.json"):
    return "-c", USERS.format(options) + LOOKUP, "--stream", f"users={path}"


def test_a_feed_gives_the_present_rows(tenon):
    full = {"id": 1, "name": "Ada", "share": "CSo=", "born": 19000, "seen": 1_500_000}
    feed = lines(
        None,
        event("r", {"id": 4, "name": "truncated"}),
        event("t"),
        wrapped(event("r", full)),
        event("c", {"id": 2, "name": "deleted"}),
        event("d", before={"id": 2}),
        None,
        event("c", {"id": 9, "name": "Bo"}),
        event("u", {"id": 3, "name": "Bo"}, before={"id": 9}),
        event("u", {"id": 3, "name": "Cy"}),
    )
    expected = ["1,Ada,.2346,2022-01-08,1970-01-01 00:00:01.5", "3,Cy,,,"]
    tenon.write("users.json", feed)
    assert tenon.rows(*arguments(), "--metrics", "metrics.json") == expected
    assert tenon.metrics()["joins"]["u"]["rows"] == 2
    (tenon / "users.json.gz").write_bytes(gzip.compress(feed.encode()))
    assert tenon.rows(*arguments(path="users.json.gz")) == expected


def test_an_unavailable_value_keeps_the_stored_one_also_in_a_replay(tenon):
    update = event("u", {"id": 1, "name": UNAVAILABLE, "born": 1})
    tenon.write("users.json", lines(event("c", {"id": 1, "name": "Ada"}), update))
    assert tenon.rows(*arguments(), "--record", "events.ndjson") == ["1,Ada,,1970-01-02,"]
    tenon.write("job.sql", USERS.format("") + LOOKUP)
    assert '"name":"Ada"' in tenon.ok("replay", "job.sql", "events.ndjson").stdout
    tenon.write("users.json", lines(update))
    assert "line 1" in tenon.fails("input", "run", *arguments(", unavailable = 'error'"))
    assert tenon.warns("line 1", *arguments(), "--metrics", "metrics.json") == ["1,,,1970-01-02,"]
    assert tenon.metrics()["joins"]["u"]["unavailable_values"] == 1


def test_an_unavailable_value_survives_a_filter_a_redelivery_and_a_restart(tenon):
    update = event("u", {"id": 1, "name": UNAVAILABLE, "born": 1})
    sql = (
        USERS.format(", path = 'users.json'")
        + "SELECT k, name FROM o LEFT JOIN users ON k = id AND born IS NOT NULL"
    )
    job = ("-c", sql, "--stream", "o=keys.csv", "-o", "out.csv", "--checkpoint", "state")
    tenon.write("keys.csv", "k\n")
    for message in [
        event("c", {"id": 1, "name": "Ada", "born": None}),
        update,
        event("d", before={"id": 1}),
        update,
    ]:
        tenon.append("users.json", lines(message))
        tenon.append("keys.csv", "1\n")
        tenon.quiet_rows(*job)
    assert tenon.read("out.csv") == "k,name\n1,\n1,Ada\n1,\n1,Ada\n"


@pytest.mark.parametrize(
    "written, form", [("3q2+7w==", "base64"), ("3q2-7w==", "base64-url-safe"), ("deadbeef", "hex")]
)
def test_a_blob_in_a_string_needs_its_form(tenon, written, form):
    schema = {"type": "struct", "fields": [{"type": "string", "field": "b"}]}
    tenon.write("b.json", lines({"schema": schema, "payload": {"b": written}}))
    sql = "CREATE TABLE t (b BLOB) WITH (path = 'b.json', format = 'debezium-json'{});"
    sql += "SELECT * FROM t"
    assert "binary_handling" in tenon.fails("input", "run", "-c", sql.format(""))
    assert tenon.rows("-c", sql.format(f", binary_handling = '{form}'")) == [r"\xDE\xAD\xBE\xEF"]


def test_a_timestamp_needs_a_unit(tenon):
    tenon.write("users.json", lines(None, event("c", {"id": 1, "seen": 1500})))
    error = tenon.fails("input", "run", *arguments())
    assert all(part in error for part in ["users.json", "line 2", '"seen"', "timestamp_unit"])
    assert tenon.rows(*arguments(", timestamp_unit = 'ms'")) == ["1,,,,1970-01-01 00:00:01.5"]
    assert tenon.rows(*arguments(", timestamp_unit.seen = 's'")) == ["1,,,,1970-01-01 00:25:00"]
    assert "seen" in tenon.fails("usage", "run", *arguments(", timestamp_unit.sen = 's'"))


def test_bad_records_are_set_aside(tenon):
    good = lines(event("c", {"id": 1}))
    tenon.write("users.json", good + '{"op": "c", "after": {\n' + lines({"id": 2}) + good)
    assert tenon.rows(*arguments(", rejects = true"), "--rejects", "bad.ndjson") == ["1,,,,"]
    assert [line["position"] for line in tenon.json_lines("bad.ndjson")] == ["line 2", "line 3"]


def test_a_followed_feed_resumes_from_a_checkpoint(tenon):
    tenon.write("users.json", lines(event("c", {"id": 1, "name": "Ada"}), None))
    tenon.write("keys.csv", "k\n1\n")
    sql = USERS.format(", path = 'users.json'") + "SELECT name FROM o JOIN users ON k = id"
    job = ("run", "-c", sql, "--stream", "o=keys.csv", "-o", "out.csv", "--checkpoint", "state")
    process = tenon.start(*job, "--follow")
    wait_until(lambda: "Ada" in tenon.read("out.csv"))
    process.send_signal(signal.SIGTERM)
    assert process.wait(PATIENCE) == 0
    tenon.append("users.json", lines(event("u", {"id": 1, "name": "Bo"})))
    tenon.append("keys.csv", "1\n")
    tenon.ok(*job)
    assert tenon.read("out.csv") == "name\nAda\nBo\n"


def test_a_file_can_stand_in_for_a_topic(tenon):
    tenon.write("users.json", lines(event("c", {"id": 1})))
    topic = ", connector = 'kafka', brokers = '${UNSET}', topic = 't', kafka.client.id = 'c'"
    assert tenon.rows(*arguments(topic)) == ["1,,,,"]


@pytest.mark.parametrize(
    "options, more, words",
    [
        (", grup = 'g'", [], 'did you mean "group"'),
        (", format = 'xml'", [], "'debezium-json', 'debezium-avro' or 'avro'"),
        (", format = 'upsert-json'", [], "needs a PRIMARY KEY"),
        (", kafka.sasl.password = '${TENON_UNSET}'", [], "TENON_UNSET, which is not set"),
        (", kafka.isolation.level = 'read_uncommitted'", [], "cannot be set"),
        (", kafka.enable.idempotence = 'false'", [], "cannot be set"),
        ("", ["-o", "kafka:/h/t?kafka.sasl.password=hunter2"], "--output"),
        ("", ["-o", "kafak://h/t?kafka.sasl.password=hunter2"], "--output"),
        ("", ["-o", "kafka://h/t?kafka.sasl.password=a&hunter2=b"], "%26"),
        (", kafka.no.such = 'hunter2'", [], "kafka.no.such"),
        (", kafka.sasl.password = 'hunter2', kafka.debug = 'hunter2'", [], "kafka.debug"),
        ("", ["-o", "kafka://127.0.0.1:1/t?kafka.sasl.password=hunter2"], 'topic that "s" reads'),
        (", group = 'g'", ["-o", "out.parquet"], "cannot be written as parquet"),
    ],
)
def test_bad_options_are_refused_before_a_broker_is_asked(tenon, options, more, words):
    error = tenon.fails("usage", "run", "-c", TOPIC.format(options) + "SELECT * FROM s", *more)
    assert words in error and "hunter2" not in error


def test_only_the_driving_stream_has_a_group(tenon):
    sql = TOPIC.format(", group = 'g'") + "SELECT * FROM (VALUES (1)) o(k) LATEST JOIN s ON k = id"
    assert "only the driving stream" in tenon.fails("usage", "run", "-c", sql)


def test_explain_needs_no_broker_and_shows_no_secret(tenon):
    sql = TOPIC.format(", kafka.sasl.password = 'hunter2'") + "SELECT * FROM s"
    forms = [("--format", form) for form in ["text", "json", "dot"]]
    for form in forms + [("--stage", stage) for stage in ["ast", "bound"]]:
        shown = tenon.ok("explain", "-c", sql, *form).stdout
        assert shown and "hunter2" not in shown
    assert "hunter2" not in tenon.fails("binder", "explain", "-c", sql + " WHERE nothing")
