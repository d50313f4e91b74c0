"""Avro's container files, held to fastavro, and what is said of Avro topics without a server."""

import json
import struct
import subprocess
import uuid
import zlib
from datetime import UTC, date, datetime, time
from decimal import Decimal

import fastavro
import pyarrow as pa
import pytest
from avro_cases import check_round_trip, container, encode, logical, record

ALL = "SELECT * FROM 'a.avro'"
SYNC = b"0123456789abcdef"
USER = record("User", id="long", name=["null", "string"])
USERS = [{"id": number, "name": f"user {number}" if number else None} for number in range(3000)]
NULLS = {"type": "array", "items": "null"}
CHAIN = record("Link", n="int", next=["null", "Link"])


def long(number):
    return encode("long", number)


def sized(data):
    return long(len(data)) + data


def raw_file(schema, data=b"", rows=1, codec="null"):
    metadata = {"avro.schema": json.dumps(schema).encode(), "avro.codec": codec.encode()}
    header = b"Obj\x01" + encode({"type": "map", "values": "bytes"}, metadata) + SYNC
    return header + long(rows) + sized(data) + SYNC


def json_rows(tenon, sql=ALL):
    lines = tenon.ok("run", "-c", sql, "--format", "ndjson").stdout.splitlines()
    return [json.loads(line) for line in lines]


def written(tenon, name="out.avro"):
    with open(tenon / name, "rb") as file:
        return list(fastavro.reader(file))


def snappy(data):
    return pa.compress(data, "snappy", asbytes=True) + struct.pack(">I", zlib.crc32(data))


def deflate(data):
    return zlib.compress(data, wbits=-15)


def zstandard(data):
    return pa.compress(data, "zstd", asbytes=True)


def bzip2(data):
    sink = pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, "bz2") as stream:
        stream.write(data)
    return sink.getvalue().to_pybytes()


COMPRESSORS = [deflate, snappy, zstandard, bzip2]


@pytest.mark.parametrize("seed", range(25))
def test_random_schemas_and_values_agree_with_fastavro(tenon, seed):
    check_round_trip(tenon, seed)


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_each_codec_is_read(tenon, compress):
    data = b"".join(encode(USER, user) for user in USERS) * 5
    tenon.write("a.avro", raw_file(USER, compress(data), 5 * len(USERS), compress.__name__))
    assert json_rows(tenon) == USERS * 5


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_compressed_block_that_is_cut_is_an_error(tenon, compress):
    data = b"".join(encode(USER, user) for user in USERS)
    for size in [0, 3, 900]:
        tenon.write("a.avro", raw_file(USER, compress(data)[:size], len(USERS), compress.__name__))
        assert "a.avro" in tenon.fails("input", "run", "-c", ALL)


@pytest.mark.parametrize("compress", [deflate, snappy, zstandard])
def test_a_block_may_hold_64_mib_and_no_more(tenon, compress):
    for size, fits in [(64 << 20, True), ((64 << 20) + 1, False)]:
        schema = record("R", n="int", pad={"type": "fixed", "name": "F", "size": size - 1})
        tenon.write("a.avro", raw_file(schema, compress(bytes(size)), 1, compress.__name__))
        query = ("-c", "SELECT n FROM 'a.avro'")
        if fits:
            assert tenon.rows(*query) == ["0"]
        else:
            assert "more than 64 MiB" in tenon.fails("input", "run", *query)


def test_the_content_tells_the_format_of_a_pipe_and_of_any_name(tenon):
    path = tenon.write("users.bin", container(USER, USERS, sync_interval=100))
    query = "SELECT count(*), sum(id), count(name) FROM {}"
    assert tenon.rows("-c", query.format("'users.bin'")) == ["3000,4498500,2999"]
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        rows = tenon.rows("-c", query.format("u"), "--table", "u=-", stdin=cat.stdout)
    assert rows == ["3000,4498500,2999"]


def test_declared_columns_are_found_by_name(tenon):
    tenon.write("a.avro", container(USER, USERS[:2]))
    table = "CREATE TABLE u (NAME VARCHAR, id SMALLINT) WITH (path = 'a.avro');"
    assert tenon.rows("-c", table + "SELECT * FROM u") == [",0", "user 1,1"]
    assert tenon.rows("-c", "SELECT count(*) FROM 'a.avro'") == ["2"]


def test_a_file_without_rows_has_its_columns(tenon):
    tenon.write("a.avro", container(USER, []))
    tenon.ok("run", "-c", ALL, "-o", "out.avro")
    assert tenon.ok("run", "-c", "SELECT * FROM 'out.avro'").stdout == "id,name\n"


def test_a_schema_that_is_no_record_is_one_column(tenon):
    tenon.write("a.avro", container(["null", "string"], ["a", None]))
    assert json_rows(tenon) == [{"value": "a"}, {"value": None}]


def test_a_record_within_itself_is_json(tenon):
    chain = {"n": 1, "next": {"n": 2, "next": {"n": 3, "next": None}}}
    tenon.write("a.avro", container(CHAIN, [chain]))
    assert json_rows(tenon) == [chain]
    assert tenon.rows("-c", "SELECT next->>'$.next.n' FROM 'a.avro'") == ["3"]


def test_blocks_of_items_may_give_their_sizes(tenon):
    items = long(-2) + sized(long(1) + long(2)) + long(1) + long(3) + long(0)
    tenon.write("a.avro", raw_file(record("R", l={"type": "array", "items": "int"}), items))
    assert json_rows(tenon) == [{"l": [1, 2, 3]}]


def fixed(size, name):
    return {"type": "fixed", "name": "F", "size": size, "logicalType": name}


@pytest.mark.parametrize(
    "schema, data, text",
    [
        (
            fixed(12, "duration"),
            struct.pack("<3I", 14, 3, 1500),
            "1 year 2 months 3 days 00:00:01.5",
        ),
        (fixed(16, "uuid"), bytes(range(240, 256)), "f0f1f2f3-f4f5-f6f7-f8f9-fafbfcfdfeff"),
        (logical("long", "timestamp-nanos"), long(-1), "1969-12-31 23:59:59.999999999"),
        (logical("long", "local-timestamp-nanos"), long(1), "1970-01-01 00:00:00.000000001"),
        (logical("bytes", "big-decimal"), sized(sized(b"\xfb\x2e") + long(3)), "-1.234"),
        (
            logical("bytes", "decimal", precision=50, scale=2),
            sized((10**45).to_bytes(20, "big")),
            f"{10**43}.00",
        ),
        (logical("bytes", "decimal", precision=2, scale=3), sized(b"ab"), "ab"),
        (logical("string", "date"), sized(b"soon"), "soon"),
    ],
)
def test_the_logical_types_that_fastavro_lacks_and_invalid_ones(tenon, schema, data, text):
    tenon.write("a.avro", raw_file(record("R", v=schema), data))
    assert tenon.rows("-c", ALL) == [text]


def test_every_type_is_written(tenon):
    identity = uuid.UUID(int=2**127 + 5)
    values = {
        "(-128)::TINYINT": -128,
        "65535::USMALLINT": 65535,
        "4294967295::UINTEGER": 2**32 - 1,
        "18446744073709551615::UBIGINT": Decimal(2**64 - 1),
        f"'{1 - 2**127}'::HUGEINT": Decimal(1 - 2**127),
        "(-1.28)::DECIMAL(4,2)": Decimal("-1.28"),
        "1.28::DECIMAL(4,2)": Decimal("1.28"),
        f"'{identity}'::UUID": identity,
        "DATE '1969-12-31'": date(1969, 12, 31),
        "TIME '01:02:03.5'": time(1, 2, 3, 500_000),
        "TIMESTAMP '2026-01-02 03:04:05'": datetime(2026, 1, 2, 3, 4, 5),
        "TIMESTAMPTZ '2026-01-02 03:04:05+01'": datetime(2026, 1, 2, 2, 4, 5, tzinfo=UTC),
        "'1970-01-01 00:00:00.000000007'::TIMESTAMP_NS": 7,
        "INTERVAL '-3 days'": "-3 days",
        "'192.0.2.0/24'::INET": "192.0.2.0/24",
        "'{\"a\":1}'::JSON": '{"a":1}',
        "[{'a': [1, NULL]}, NULL]": [{"a": [1, None]}, None],
        "NULL": None,
    }
    columns = ", ".join(f"{sql} AS c{number}" for number, sql in enumerate(values))
    tenon.ok("run", "-c", f"SELECT {columns} FROM (VALUES (1))", "-o", "out.avro")
    assert [list(row.values()) for row in written(tenon)] == [list(values.values())]


def test_a_map_whose_keys_are_no_strings_is_an_array_of_entries(tenon):
    table = pa.table({"m": pa.array([[(1, "a")], []], pa.map_(pa.int32(), pa.string()))})
    with pa.ipc.new_file(tenon / "m.arrow", table.schema) as file:
        file.write(table)
    tenon.ok("run", "-c", "SELECT * FROM 'm.arrow'", "-o", "out.avro")
    assert written(tenon) == [{"m": [{"key": 1, "value": "a"}]}, {"m": []}]


def test_names_that_avro_forbids_are_changed_with_a_warning(tenon):
    sql = 'SELECT 1 AS "a b", 2 AS a_b, 3 AS "1""é" FROM (VALUES (1))'
    tenon.warns('no field "a b"', "-c", sql, "-o", "out.avro")
    assert written(tenon) == [{"a_b": 1, "a_b_1": 2, "_1___": 3}]


def test_a_folder_of_partitions_is_written_and_read(tenon):
    tenon.write("a.avro", container(USER, USERS))
    sql = "SELECT *, id % 3 AS part FROM 'a.avro'"
    tenon.ok("run", "-c", sql, "-o", "out/", "--format", "avro", "--partition-by", "part")
    query = "SELECT part, count(*) FROM 'out/*/*.avro' GROUP BY 1 ORDER BY 1"
    assert tenon.rows("-c", query) == ["0,1000", "1,1000", "2,1000"]


def doubling(levels):
    schema = record("R0", a="null")
    for level in range(1, levels):
        schema = record(f"R{level}", a=schema, b=f"R{level - 1}")
    return schema


def one(schema, data):
    return raw_file(record("R", v=schema), data)


DAMAGED = {
    "a string of a terabyte": (one("string", long(2**40)), "ends within a value"),
    "a negative length": (one("bytes", long(-1)), "ends within a value"),
    "countless nulls": (one(NULLS, long(2**60) + long(0)), "far more values"),
    "the least count": (one(NULLS, long(-(2**63)) + long(0) + long(0)), "far more values"),
    "many blocks of nulls": (one(NULLS, long(8000) * 9000 + long(0)), "far more values"),
    "countless empty rows": (raw_file(record("R", v="null"), rows=2**60), "far more values"),
    "a negative count of rows": (raw_file(USER, rows=-1), "far more values"),
    "a deep chain": (raw_file(CHAIN, b"\x02\x02" * 10**5 + b"\x02\x00"), "200 levels"),
    "a record that never ends": (raw_file(record("R", v="R")), "200 levels"),
    "a schema that doubles": (raw_file(doubling(30)), "more than 100000 parts"),
    "a long number": (one("long", b"\xff" * 11), "more than 64 bits"),
    "a wide int": (one("int", long(2**31)), "more than 32 bits"),
    "a third truth": (one("boolean", b"\x02"), "neither 0 nor 1"),
    "a third branch": (one(["null", "int"], long(2)), "a choice that its schema lacks"),
    "no UTF-8": (one("string", sized(b"\xff")), "not valid UTF-8"),
    "no UUID": (one(logical("string", "uuid"), sized(b"x")), "not a UUID"),
    "a wide decimal": (one(logical("bytes", "decimal", precision=2), sized(b"d")), "its 2 digits"),
    "a far time": (one(logical("long", "timestamp-millis"), long(2**62)), "out of range"),
    "a late hour": (one(logical("int", "time-millis"), long(86_400_001)), "out of range"),
    "bytes left over": (one("int", b"\0\0"), "more bytes follow"),
    "too few rows": (raw_file(USER, encode(USER, USERS[1]), rows=2), "row 2"),
    "a wrong marker": (one("int", b"\0")[:-1] + b"x", "lacks its marker"),
    "a cut file": (one("int", b"\0")[:-1], "cut short"),
    "a huge block": (one("int", b"\0") + long(1) + long(2**40), "more than 64 MiB"),
    "a snappy promise": (raw_file(USER, b"\xff\xff\xff\x0fsums", 1, "snappy"), "declares more"),
    "a wrong checksum": (raw_file(USER, snappy(b"\0\0")[:-1] + b"x", 1, "snappy"), "checksum"),
    "an unknown codec": (raw_file(USER, codec="xz"), "is none of null, deflate"),
    "an unknown name": (one("Nobody", b""), "is not defined"),
    "no Avro": (b"id,name\n1,a\n", "Avro"),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_damage_is_named_and_takes_little_memory(tenon, name):
    data, words = DAMAGED[name]
    tenon.write("a.avro", data)
    error = tenon.fails("input", "run", "-c", "SET memory_limit = '16MiB';" + ALL)
    assert words in error and "a.avro" in error


@pytest.mark.parametrize("name", ["countless nulls", "a deep chain", "a record that never ends"])
def test_a_column_that_is_not_read_has_the_same_bounds(tenon, name):
    tenon.write("a.avro", DAMAGED[name][0])
    assert DAMAGED[name][1] in tenon.fails("input", "run", "-c", "SELECT count(*) FROM 'a.avro'")


def test_thousands_of_nulls_are_no_damage(tenon):
    tenon.write("a.avro", one(NULLS, long(8000) + long(0)))
    assert tenon.rows("-c", "SELECT len(v) FROM 'a.avro'") == ["8000"]


TOPIC = "CREATE STREAM u WITH (connector = 'kafka', brokers = '127.0.0.1:1', topic = 't', {});"


def test_a_file_stands_in_for_a_topic(tenon):
    tenon.write("a.avro", container(USER, USERS[1:2]))
    sql = TOPIC.format("format = 'avro', registry = 'http://127.0.0.1:1', registry.user = 'me'")
    assert tenon.rows("-c", sql + "SELECT * FROM u", "--stream", "u=a.avro") == ["1,user 1"]


@pytest.mark.parametrize(
    "options, words",
    [
        ("format = 'avro'", "needs the URL of a schema registry"),
        ("format = 'debezium-avro', registry = 'file:///secret'", "needs the URL"),
        ("format = 'avro', registry = 'http://127.0.0.1:1', registry.pass = 'secret'", "unknown"),
        ("registry = 'http://127.0.0.1:1'", 'unknown option "registry"'),
        ("types = {'a': 'INT'}", "takes no option types"),
        ("format = 'debezium-json'", "cannot be inferred"),
    ],
)
def test_wrong_options_of_a_topic_are_refused(tenon, options, words):
    error = tenon.fails("usage", "run", "-c", TOPIC.format(options) + "SELECT * FROM u")
    assert words in error and "secret" not in error


@pytest.mark.parametrize(
    "options, words",
    [
        ("format=avro", "needs the URL of a schema registry"),
        ("format=xml", "'json' or 'avro'"),
        ("format=avro&registry=http://127.0.0.1:1&key_format=xml", "'avro' or 'text'"),
        ("format=avro&registry=http://127.0.0.1:1&registry.password=a&secret=b", "follows a"),
    ],
)
def test_wrong_options_of_an_output_are_refused(tenon, options, words):
    output = f"kafka://127.0.0.1:1/t?{options}"
    error = tenon.fails("usage", "run", "-c", "SELECT 1 FROM (VALUES (1))", "-o", output)
    assert words in error and "secret=" not in error
