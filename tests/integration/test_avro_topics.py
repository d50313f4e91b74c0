"""Avro on a real broker and a real registry, beside Confluent's serializers; inferred columns."""

import importlib
import json
import tempfile
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from avro_cases import Generator, arrow_rows, check_round_trip, encode, logical, record
from harness import PATIENCE
from kafka_jobs import CHECKPOINT
from registry_gate import Gate, make_certificate
from schema_registry import Registry
from topics import Topic, start_job, stop_job, while_running

MONEY = logical("bytes", "decimal", precision=9, scale=2)
NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
FIRST = record(
    "Order", id="int", item="string", price=MONEY, gone="boolean", to=record("To", n="int")
)
SECOND = record(
    "Order",
    to=record("To", zip={"type": "string", "default": "none"}, n="double"),
    id="long",
    product={"type": "string", "aliases": ["item"]},
    price=MONEY,
    at={"type": logical("long", "timestamp-millis"), "default": 0},
)
OLD = {"id": 1, "item": "mug", "price": Decimal("-3.50"), "gone": True, "to": {"n": 7}}
NEW = {"id": 2**40, "product": "tea", "price": Decimal(1), "at": NOON, "to": {"zip": "z", "n": 0.5}}
USER = record("User", id="long", name="string")
KEY = record("Key", id="long")
ALL = "SELECT * FROM table(t)"


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("registry")) as running:
        yield running


class AvroTopic(Topic):
    """Its messages are made and read by Confluent's own classes."""

    def __init__(self, broker, registry, partitions=1):
        super().__init__(broker, partitions)
        self.registry = registry
        self.avro = importlib.import_module("confluent_kafka.schema_registry.avro")
        clients = importlib.import_module("confluent_kafka.schema_registry")
        self.client = clients.SchemaRegistryClient({"url": registry.url})
        self.avro_url = f"{self.url}?format=avro&registry={registry.url}"

    def context(self, part):
        return self.kafka.serialization.SerializationContext(self.name, part)

    def serialize(self, schema, value, part="value"):
        by_topic = {"subject.name.strategy.type": "TOPIC"}
        serializer = self.avro.AvroSerializer(self.client, json.dumps(schema), conf=by_topic)
        return serializer(value, self.context(part))

    def put(self, schema, value, key=None):
        self.send(self.serialize(schema, value), key)

    def pairs(self):
        read = self.avro.AvroDeserializer(self.client, conf={"subject.name.strategy.type": "TOPIC"})
        return [
            (read(one.key(), self.context("key")), read(one.value(), self.context("value")))
            for one in self.messages()
        ]

    def declare(self, columns="", options="", url=None):
        options = f"format = 'avro', registry = '{url or self.registry.url}'{options}"
        return self.stream("t", columns, options).replace("t ()", "t")


@pytest.fixture
def topic(broker, registry):
    return AvroTopic(broker, registry)


def json_rows(tenon, sql):
    lines = tenon.ok("run", "-c", sql, "--format", "ndjson").stdout.splitlines()
    return [json.loads(line) for line in lines]


def run_until(tenon, sql, lines, *arguments):
    job = start_job(tenon, sql, "-o", "out.csv", *CHECKPOINT, *arguments)
    while_running(job, lambda: tenon.read("out.csv").count("\n") >= lines)
    stop_job(job)
    return tenon.read("out.csv").splitlines()


def record_until(tenon, sql, lines):
    job = start_job(tenon, sql, "-o", "recorded.csv", "--record", "record.json")
    while_running(job, lambda: tenon.read("recorded.csv").count("\n") >= lines)
    stop_job(job)


def replayed(tenon, sql):
    with tempfile.NamedTemporaryFile("w") as script:
        print(sql, file=script, flush=True)
        lines = tenon.ok("replay", script.name, "record.json").stdout.splitlines()
    return [json.loads(line)["row"] for line in lines]


# Schemas


def test_old_messages_are_read_by_the_newest_schema(tenon, topic):
    topic.put(FIRST, OLD)
    topic.put(SECOND, NEW)
    tenon.ok("run", "-c", topic.declare() + ALL, "-o", "out.arrow")
    epoch = datetime.fromtimestamp(0, UTC)
    resolved = {"id": 1, "product": "mug", "price": OLD["price"], "at": epoch}
    assert arrow_rows(tenon / "out.arrow") == [resolved | {"to": {"zip": "none", "n": 7.0}}, NEW]


def test_declared_columns_take_defaults_and_casts(tenon, topic):
    topic.put(FIRST, OLD)
    topic.put(SECOND, NEW)
    sql = topic.declare('ID VARCHAR, price DOUBLE, "at" BIGINT, "to" JSON, typo INT') + ALL
    assert tenon.warns('no column "typo"', "-c", sql) == [
        '1,-3.5,0,"{""n"":7}",',
        f'{2**40},1.0,{int(NOON.timestamp()) * 1000},"{{""zip"":""z"",""n"":0.5}}",',
    ]


def test_a_job_keeps_its_columns_while_the_schema_changes(tenon, topic):
    topic.put(FIRST, OLD)
    sql = topic.declare() + "SELECT * EXCLUDE (gone) FROM t"
    assert run_until(tenon, sql, 2) == ["id,item,price,to", "1,mug,-3.50,{'n': 7}"]
    later = record("Order", id="long", product={"type": "bytes", "aliases": ["item"]}, price=MONEY)
    later["fields"] += [{"name": "to", "type": record("To", more="int", n="long")}]
    for number in [2**40, 2]:
        topic.put(later, {**NEW, "id": number, "product": b"tea", "to": {"more": 1, "n": 8}})
    assert 'BIGINT "1099511627776" cannot be read as INTEGER' in tenon.fails(
        "input", "run", "-c", sql, "-o", "out.csv", *CHECKPOINT
    ).replace("'", '"')
    assert run_until(tenon, sql, 3, "--rejects", "bad.json")[2:] == ["2,tea,1.00,{'n': 8}"]


def test_a_live_job_takes_the_defaults_of_a_new_version(tenon, topic):
    topic.put(KEY, {"id": 1})
    sql = topic.declare("id BIGINT, tier VARCHAR") + "FROM t"
    job = start_job(tenon, sql, "-o", "out.csv")
    while_running(job, lambda: "1," in tenon.read("out.csv"))
    later = record("Key", id="long", tier={"type": "string", "default": "basic"})
    topic.put(later, {"id": 2, "tier": "gold"})
    topic.put(KEY, {"id": 3})
    while_running(job, lambda: "3," in tenon.read("out.csv"))
    assert tenon.read("out.csv") == "id,tier\n1,\n2,gold\n3,basic\n"


def test_a_field_without_a_default_must_be_written(tenon, topic):
    topic.put(KEY, {"id": 1})
    topic.put(USER, {"id": 2, "name": "b"})
    assert "has no default" in tenon.fails("input", "run", "-c", topic.declare() + ALL)
    assert tenon.rows("-c", topic.declare() + "SELECT id FROM table(t)") == ["1", "2"]


def test_a_type_may_become_a_union(tenon, topic):
    topic.put(record("R", v="int"), {"v": 1})
    topic.put(record("R", v=["null", "string", "long"]), {"v": "a"})
    assert json_rows(tenon, topic.declare() + ALL) == [
        {"v": {"string": None, "long": 1}},
        {"v": {"string": "a", "long": None}},
    ]


def test_references_are_followed(tenon, topic, registry):
    def refer(name):
        return {"name": f"geo.{name}", "subject": f"{topic.name}.{name}", "version": 1}

    point = record("geo.Point", x="int")
    line = record("geo.Line", start="Point")
    registry.add(f"{topic.name}.Point", point)
    registry.add(f"{topic.name}.Line", line, references=[refer("Point")])
    trip = record("Trip", way="geo.Line", end="geo.Point")
    frame = registry.add(f"{topic.name}-value", trip, references=[refer("Line"), refer("Point")])
    topic.send(frame + encode("int", 1) + encode("int", 2))
    assert json_rows(tenon, topic.declare() + ALL) == [
        {"way": {"start": {"x": 1}}, "end": {"x": 2}}
    ]


@pytest.mark.parametrize("seed", range(25, 325))
def test_random_files_agree_with_fastavro(tenon, seed):
    check_round_trip(tenon, seed)


@pytest.mark.parametrize("seed", range(10))
def test_random_messages_pass_from_topic_to_topic(tenon, broker, registry, topic, seed):
    schema, written, expected = Generator(seed).table(rows=20)
    frame = registry.add(f"{topic.name}-value", schema)
    topic.spread(frame + encode(schema, row) for row in written)
    output = AvroTopic(broker, registry)
    tenon.ok("run", "-c", topic.declare() + ALL, "-o", output.avro_url)
    assert [value for _, value in output.pairs()] == expected


# Keys


@pytest.mark.parametrize("form", ["record", "long", "text"])
def test_keys_give_columns_and_tombstones_delete(tenon, topic, form):
    def key(number):
        if form == "text":
            return str(number)
        schema, value = (KEY, {"id": number}) if form == "record" else ("long", number)
        return topic.serialize(schema, value, "key")

    for number, name in [(1, "a"), (2, "b"), (1, "c")]:
        topic.put(record("Name", name="string"), {"name": name}, key(number))
    if form == "record":
        assert tenon.rows("-c", topic.declare() + ALL) == ["a,1", "b,2", "c,1"]
    topic.send(None, key(2))
    lookup = "SELECT t.* FROM (VALUES (1), (2)) o(k) JOIN t ON k = id"
    sql = topic.declare("id BIGINT, name VARCHAR, PRIMARY KEY (id)") + lookup
    assert tenon.quiet_rows("-c", sql) == ["1,c"]


def test_a_feed_takes_defaults_and_rejects_what_is_no_event(tenon, topic):
    def envelope(**fields):
        row = record("Value", id="long", **fields)
        return record("Envelope", before=["null", row], after=["null", "Value"], op="string")

    topic.put(envelope(), {"after": {"id": 1}, "op": "c"})
    topic.send(b"{}")
    newer = envelope(credit={"type": MONEY, "default": "\u00ff"})
    topic.put(newer, {"after": {"id": 2, "credit": Decimal(2)}, "op": "c"})
    sql = topic.declare().replace("'avro'", "'debezium-avro'") + ALL
    assert tenon.rows("-c", sql, "--rejects", "bad.json") == ["1,-0.01", "2,2.00"]
    assert "offset 1" in tenon.read("bad.json")


def test_a_flattened_feed_has_the_key_of_its_schema(tenon, topic):
    day = {"type": "int", "connect.name": "io.debezium.time.Date"}
    flat = record("Value", id="long", born=day, __deleted="string")
    for number, born, deleted in [
        (1, 0, "false"),
        (2, 0, "false"),
        (3, 0, "false"),
        (1, 1, "false"),
        (2, 0, "true"),
    ]:
        key = topic.serialize(KEY, {"id": number}, "key")
        topic.put(flat, {"id": number, "born": born, "__deleted": deleted}, key)
    topic.send(None, topic.serialize(KEY, {"id": 3}, "key"))
    sql = topic.declare().replace("'avro'", "'debezium-avro'")
    sql += "SELECT t.* FROM (VALUES (1), (2), (3)) o(k) JOIN t ON k = id"
    assert tenon.rows("-c", sql) == ["1,1970-01-02"]


def test_metadata_follows_the_inferred_columns(tenon, broker, topic):
    keys = [topic.serialize("string", 'a"b', "key"), topic.serialize(KEY, {"id": 7}, "key"), "text"]
    for key in keys:
        topic.put(USER, {"id": 1, "name": "a"}, key)
    options = "key_column = 'k', offset_column = 'o'"
    rows = json_rows(tenon, topic.declare("", f", {options}") + "SELECT k, o FROM table(t)")
    assert rows == [{"k": key, "o": o} for o, key in enumerate(['a"b', '{"id":7}', "text"])]
    plain = Topic(broker)
    plain.send({"id": 1}, key="x")
    assert tenon.rows("-c", inferred(plain, options) + ALL) == ["1,x,0"]


# Output


def test_confluent_reads_the_output_across_a_change_of_query(tenon, topic, registry):
    registry.ask("/config", {"compatibility": "BACKWARD"}, "PUT")
    try:
        first = "SELECT * FROM (VALUES (1, 'a'), (NULL, NULL)) v(id, name)"
        second = "SELECT 2 AS id, 1.50 AS price, 'b' AS name FROM (VALUES (1))"
        for sql in [first, second]:
            tenon.ok("run", "-c", sql, "-o", topic.avro_url + "&key=id")
        unfit = "SELECT 'x' AS id FROM (VALUES (1))"
        assert "HTTP 409" in tenon.fails("io", "run", "-c", unfit, "-o", topic.avro_url)
    finally:
        registry.ask("/config", {"compatibility": "NONE"}, "PUT")
    assert topic.pairs() == [
        (1, {"id": 1, "name": "a"}),
        (None, {"id": None, "name": None}),
        (2, {"id": 2, "price": Decimal("1.50"), "name": "b"}),
    ]
    assert tenon.rows("-c", topic.declare() + ALL) == ["1,,a", ",,", "2,1.50,b"]


def test_avro_is_written_exactly_once(tenon, broker, registry, topic):
    output = AvroTopic(broker, registry)
    arguments = ("-o", output.avro_url + "&guarantee=exactly-once", *CHECKPOINT)
    for count in [1, 2]:
        topic.put(USER, {"id": count, "name": "a"})
        job = start_job(tenon, topic.declare() + "SELECT id FROM t", *arguments)
        while_running(job, lambda count=count: len(output.messages()) >= count)
        job.kill()
        job.wait()
    assert output.pairs() == [(None, {"id": 1}), (None, {"id": 2})]


def test_keys_may_stay_text(tenon, topic):
    sql = "SELECT 7 AS id FROM (VALUES (1))"
    tenon.ok("run", "-c", sql, "-o", topic.avro_url + "&key=id&key_format=text")
    assert [message.key() for message in topic.messages()] == [b"7"]


# Faults


def test_bad_messages_are_rejected_and_the_rest_is_read(tenon, topic):
    good = topic.serialize(USER, {"id": 1, "name": "a"})
    bad = [b'{"id": 1}', b"", None, b"\0\x7f\0\0\0\0", good[:-1], good + b"\0"]
    topic.spread([*bad, good])
    assert tenon.rows("-c", topic.declare() + ALL, "--rejects", "bad.json") == ["1,a"]
    reasons = ["not begin with", "not begin with", "no value", "has no /schemas", "ends", "follow"]
    for line, reason in zip(tenon.read("bad.json").splitlines(), reasons, strict=True):
        assert reason in line


def test_a_registry_that_is_away_is_waited_for(tenon, topic, registry):
    gate = Gate(registry)
    topic.put(USER, {"id": 1, "name": "a"})
    sql = topic.declare("id BIGINT, name VARCHAR", url=gate.url) + "SELECT * FROM t"
    arguments = ("-o", "out.csv", "--rejects", "bad.json", *CHECKPOINT)
    job = start_job(tenon, sql, *arguments)
    while_running(job, lambda: "waiting for the registry" in tenon.read("log"))
    with gate:
        while_running(job, lambda: "1,a" in tenon.read("out.csv"))
        gate.failure, asked = 503, gate.requests
        topic.put(record("User", name="string", id="int"), {"id": 2, "name": "b"})
        while_running(job, lambda: gate.requests > asked + 4)
        stop_job(job)
        job, asked = start_job(tenon, sql, *arguments), gate.requests
        while_running(job, lambda: gate.requests > asked + 1)
        gate.failure = None
        while_running(job, lambda: "2,b" in tenon.read("out.csv"))
    stop_job(job)
    assert tenon.read("out.csv") == "id,name\n1,a\n2,b\n" and tenon.read("bad.json") == ""


def test_a_wrong_url_rejects_no_message(tenon, topic, registry):
    topic.put(USER, {"id": 1, "name": "a"})
    sql = topic.declare("id BIGINT", url=f"http://{registry.address}/apis/wrong") + ALL
    assert "HTTP 404" in tenon.fails("io", "run", "-c", sql, "--rejects", "bad.json")
    assert tenon.read("bad.json") == ""


def test_a_topic_without_a_subject_needs_columns(tenon, topic):
    assert "has no subject" in tenon.fails("input", "run", "-c", topic.declare() + ALL)


def test_tls_and_passwords_which_are_never_shown(tenon, topic, registry):
    topic.put(USER, {"id": 1, "name": "a"})
    files = make_certificate(tenon.folder)
    client = ", registry.certificate = 'certificate.pem', registry.key = 'key.pem'"
    trust = client + ", registry.ca = 'certificate.pem'"
    login = ", registry.user = 'me', registry.password = '{}'"
    with Gate(registry, b"me:s3cret", files) as gate:
        for options, words in [(client, "registry.ca"), (trust + login.format("s3cre"), "denied")]:
            error = tenon.fails("io", "run", "-c", topic.declare("", options, gate.url) + ALL)
            assert words in error and "s3cre" not in error
        in_url = topic.declare("", trust, f"https://me:s3cret@{gate.address}")
        assert tenon.rows("-c", in_url + ALL) == ["1,a"]
        sql = topic.declare("", trust + login.format("s3cret"), gate.url) + "SELECT * FROM t"
        assert run_until(tenon, sql, 2)[1] == "1,a"
        record_until(tenon, sql, 2)
        assert "s3cret" not in tenon.ok("explain", "-c", in_url + ALL).stdout
    kept = [path for path in tenon.folder.rglob("*") if path.is_file()]
    assert not any(b"s3cret" in path.read_bytes() for path in kept)
    assert replayed(tenon, sql) == [{"id": 1, "name": "a"}]


# Columns of JSON


def test_a_json_topic_has_the_columns_that_a_file_would(tenon, broker):
    rows = [
        {"id": 1, "ID": "x", "day": "25/12/2026", "u": {"tags": ["a"]}, "mixed": 1, "none": None},
        {"id": 2, "day": "01/02/2026", "at": "2026-01-02 03:04:05", "mixed": "a", "n": 1.5},
    ]
    topic = Topic(broker)
    topic.spread(rows)
    tenon.write("t.json", "".join(json.dumps(row) + "\n" for row in rows))
    tenon.ok("run", "-c", "SELECT * FROM 't.json'", "-o", "file.arrow")
    tenon.ok("run", "-c", inferred(topic) + ALL, "-o", "topic.arrow")
    assert (tenon / "topic.arrow").read_bytes() == (tenon / "file.arrow").read_bytes()


def inferred(topic, options=""):
    return topic.stream("t", "", options).replace("t ()", "t")


def test_an_empty_topic_has_no_columns(tenon, broker):
    assert "cannot be inferred" in tenon.fails("input", "run", "-c", inferred(Topic(broker)) + ALL)


def test_inferred_columns_outlive_their_messages(tenon, broker):
    topic = Topic(broker)
    row = {"id": 1, "a date, (b)": "x", "u": {"k, l": [1]}}
    topic.send(row)
    sql = inferred(topic) + "SELECT * FROM t"
    record_until(tenon, sql, 2)
    first = run_until(tenon, sql, 2)
    topic.delete_before(1)
    assert replayed(tenon, sql) == [row]
    job = start_job(tenon, sql, "-o", "out.csv", *CHECKPOINT, "--metrics", "metrics.json")
    while_running(job, lambda: tenon.read("metrics.json"))
    stop_job(job)
    topic.send({"new": True, "u": {"m": 1}, "id": "2"})
    assert run_until(tenon, sql, 3) == [*first, "2,,\"{'k, l': NULL}\""]


def test_a_later_value_is_not_rounded_to_an_inferred_type(tenon, broker):
    topic = Topic(broker)
    topic.send({"n": 1})
    job = start_job(tenon, inferred(topic) + "SELECT * FROM t", "-o", "out.csv")
    while_running(job, lambda: tenon.read("out.csv") == "n\n1\n")
    topic.send({"n": 1.5})
    assert job.wait(PATIENCE) == 1 and "1.5" in tenon.read("log")
