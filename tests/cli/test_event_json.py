"""JSON values through files, joins and streams, and the limits on them."""

import json
import random

import pyarrow.parquet as pq
import pytest

FORMATS = ["csv", "tsv", "ndjson", "parquet", "arrow"]
MIXED = ["boom", {"code": 5}, [1, "a", None], 7, -1.5, True, None, "7", '{"a":1}', "", {}, 'é"\n']
TOO_DEEP = "more than 200 levels"


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def write(tenon, name, rows):
    tenon.write(name, "".join(compact(row) + "\n" for row in rows))
    return rows


def objects(tenon, sql, *options):
    done = tenon.ok("run", "-c", sql, "--format", "ndjson", *options)
    assert done.stderr == ""
    return [json.loads(line) for line in done.stdout.split("\n")[:-1]]


def assert_same(got, wanted):
    """As text, since Python takes true for 1."""
    assert list(map(compact, got)) == list(map(compact, wanted))


@pytest.fixture
def mixed(tenon):
    return write(tenon, "e.ndjson", [{"id": id, "err": err} for id, err in enumerate(MIXED)])


@pytest.mark.parametrize(
    "sql",
    [
        "FROM 'e.ndjson'",
        "FROM 'e.ndjson' ORDER BY id",
        "SELECT DISTINCT * FROM 'e.ndjson' ORDER BY id",
        "SELECT a.id, b.err FROM 'e.ndjson' a LEFT JOIN 'e.ndjson' b USING (id)",
        "SELECT a.id, b.err FROM 'e.ndjson' a ASOF JOIN 'e.ndjson' b ON a.id >= b.id",
        "SELECT id, first(err) AS err FROM 'e.ndjson' GROUP BY id ORDER BY id",
        "SELECT id, arg_max(err, id) AS err FROM 'e.ndjson' GROUP BY id ORDER BY id",
        "SELECT id, list(err)[1] AS err FROM 'e.ndjson' GROUP BY id ORDER BY id",
        "SELECT id, lag(err, 0) OVER (ORDER BY id) AS err FROM 'e.ndjson' ORDER BY id",
        "SELECT id, CASE WHEN id >= 0 THEN err END AS err FROM 'e.ndjson'",
        "SELECT id, CASE WHEN id >= 0 THEN err ELSE 'none' END AS err FROM 'e.ndjson'",
        "SELECT id, coalesce(a.err, b.err) AS err FROM 'e.ndjson' a JOIN 'e.ndjson' b USING (id)",
        "SELECT id, unnest([err]) AS err FROM 'e.ndjson'",
        "SELECT id, {'e': err}.e AS err FROM 'e.ndjson'",
        "SELECT id, err::JSON AS err FROM 'e.ndjson'",
        "SELECT id, to_json(err) AS err FROM 'e.ndjson'",
        "FROM 'e.ndjson' WHERE id < 3 UNION ALL FROM 'e.ndjson' WHERE id >= 3 ORDER BY id",
        "CREATE STREAM e (id INT, err JSON) WITH (path = 'e.ndjson'); FROM e",
    ],
)
def test_a_mixed_field_passes_through(tenon, mixed, sql):
    assert_same(objects(tenon, sql), mixed)


def test_a_mixed_field_is_text_as_the_key_of_a_group(tenon):
    write(tenon, "e.ndjson", [{"k": 7}, {"k": "7"}])
    assert objects(tenon, "SELECT k, count(*) AS n FROM 'e.ndjson' GROUP BY k") == [
        {"k": "7", "n": 2}
    ]


def test_a_mixed_field_is_text_to_sql_as_in_released_jobs(tenon):
    write(tenon, "e.ndjson", [{"k": 7}, {"k": "7"}, {"k": "boom"}, {"k": {"code": 5}}])
    tenon.write("r.csv", "k,v\n7,seven\nboom,bang\n")
    sql = (
        "SELECT k, typeof(k), length(k), v, k->>'code' FROM 'e.ndjson' LEFT JOIN 'r.csv' USING (k)"
    )
    assert tenon.rows("-c", sql, "--misses", "misses") == [
        "7,VARCHAR,1,seven,",
        "7,VARCHAR,1,seven,",
        "boom,VARCHAR,4,bang,",
        '"{""code"":5}",VARCHAR,10,,5',
    ]
    assert [line["key"] for line in tenon.json_lines("misses")] == [['{"code":5}']]
    tenon.ok("run", "-c", "FROM 'e.ndjson'", "-o", "o.parquet")
    column = pq.read_table(tenon / "o.parquet")["k"]
    assert (str(column.type), column.to_pylist()) == ("string", ["7", "7", "boom", '{"code":5}'])


@pytest.mark.parametrize(
    ("sql", "wanted"),
    [
        ("SELECT count(*) FROM e GROUP BY k ORDER BY k", ["2", "1", "1"]),
        ("SELECT count(DISTINCT k) FROM e", ["3"]),
        ("SELECT min(k), arg_max(id, k) FROM e", ["7,3"]),
        ("SELECT id FROM e ORDER BY k, id", list("0123")),
        ("SELECT count(*) FROM (SELECT DISTINCT k FROM e)", ["3"]),
        ("SELECT count(*) FROM (SELECT DISTINCT ON (k) id FROM e)", ["3"]),
        ("SELECT count(*) FROM (SELECT k FROM e UNION SELECT k FROM e)", ["3"]),
        ("SELECT count(*) FROM e a JOIN e b USING (k)", ["6"]),
        ("SELECT count(*) FROM e WHERE k IN (SELECT k FROM e WHERE id = 0)", ["2"]),
        ("SELECT count(*) OVER (PARTITION BY k) FROM e ORDER BY id", list("2211")),
        ("SELECT count(DISTINCT s.k) FROM e", ["3"]),
        ("SELECT count(*) FROM e GROUP BY s ORDER BY s", ["2", "1", "1"]),
        ("SELECT count(*) FROM e a JOIN e b USING (s)", ["6"]),
        ("SELECT array_to_string(list_sort(l), ' ') FROM e LIMIT 2", ["7 a", "7 a"]),
    ],
)
def test_a_mixed_field_is_compared_as_text(tenon, sql, wanted):
    values = enumerate([7, "7", "boom", {"code": 5}])
    write(tenon, "e.ndjson", [{"id": i, "k": k, "s": {"k": k}, "l": ["a", k]} for i, k in values])
    assert tenon.rows("-c", sql, "--table", "e=e.ndjson") == wanted


def test_json_functions_see_the_values_of_a_mixed_field(tenon):
    write(tenon, "e.ndjson", [{"k": k} for k in [7, "7", "boom", {"code": 5}, [1, 2]]])
    sql = "SELECT json_type(k), k->'code', k->>1, json_array_length(k) FROM 'e.ndjson'"
    rows = ["UBIGINT,,,0", "VARCHAR,,,0", "VARCHAR,,,0", "OBJECT,5,,0", "ARRAY,,2,2"]
    assert tenon.rows("-c", sql) == rows


def test_mixed_values_inside_objects_arrays_and_documents(tenon):
    rows = write(tenon, "e.ndjson", [{"s": {"v": v}, "l": [v, v]} for v in MIXED])
    assert_same(objects(tenon, "FROM 'e.ndjson'"), rows)
    tenon.write("e.json", json.dumps(rows, indent=2))
    done = tenon.ok("run", "-c", "FROM 'e.json'", "--format", "ndjson")
    assert_same([json.loads(line) for line in done.stdout.splitlines()], rows)


def test_files_of_a_glob_differ_in_a_field(tenon):
    rows = write(tenon, "e1.ndjson", [{"v": "a"}]) + write(tenon, "e2.ndjson", [{"v": {"b": 1}}])
    assert objects(tenon, "FROM 'e*.ndjson'") == rows


@pytest.mark.parametrize("threads", ["1", "3"])
def test_an_object_after_a_sample_of_nulls_stays_an_object(tenon, threads):
    tenon.write("e.ndjson", '{"id":1,"err":null}\n' * 300_000 + '{"id":2,"err":{"code":1}}\n')
    done = tenon.ok("run", "-c", "FROM 'e.ndjson'", "--format", "ndjson", "--threads", threads)
    assert done.stdout == tenon.read("e.ndjson")


def test_an_object_after_a_sample_of_strings_is_warned_of(tenon):
    tenon.write("e.ndjson", '{"err":"some words"}\n' * 300_000 + '{"err":{"code":1}}\n')
    sql = "CREATE STREAM e {} WITH (path = 'e.ndjson'{}); FROM e WHERE err::VARCHAR LIKE '%code%'"
    done = tenon.ok("run", "-c", sql.format("", ""), "--format", "ndjson")
    assert json.loads(done.stdout) == {"err": '{"code":1}'}
    assert "declare its column as JSON" in done.stderr
    for cure in [("(err JSON)", ""), ("", ", sample_size = -1")]:
        assert objects(tenon, sql.format(*cure)) == [{"err": {"code": 1}}]


def test_objects_of_too_many_keys_stay_objects(tenon):
    rows = write(tenon, "e.ndjson", [{"id": i, "labels": {f"k{i}": "v"}} for i in range(6000)])
    assert objects(tenon, "FROM 'e.ndjson'") == rows
    assert tenon.rows("-c", "SELECT id FROM 'e.ndjson' WHERE labels->>'k77' = 'v'") == ["77"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_json_is_written_and_read_again(tenon, mixed, suffix):
    columns = "err, [err] AS l, {'e': err} AS s"
    sql = f"CREATE TABLE e (id INT, err JSON) WITH (path = 'e.ndjson'); SELECT {columns} FROM e"
    tenon.ok("run", "-c", sql, "-o", f"o.{suffix}")
    declared = "" if suffix in ("parquet", "arrow") else "(err JSON, l JSON[], s STRUCT(e JSON))"
    got = objects(tenon, f"CREATE TABLE o {declared} WITH (path = 'o.{suffix}'); FROM o")
    assert_same(got, [{"err": v, "l": [v], "s": {"e": v}} for v in MIXED])


def test_json_of_several_lines_or_lax_syntax_is_written_as_one_strict_line(tenon):
    tenon.write("e.csv", 'j\n"{\n  ""a b"": [1, 2,],\r\n}"\n" 12345678901234567890123.50 "\n')
    sql = "CREATE TABLE e (j JSON) WITH (path = 'e.csv'); FROM e"
    done = tenon.ok("run", "-c", sql, "--format", "ndjson")
    assert done.stdout == '{"j":{"a b":[1,2]}}\n{"j":12345678901234567890123.50}\n'


def test_malformed_json_is_named_or_rejected(tenon):
    tenon.write("e.csv", 'id,j\n1,"{""k"":1}"\n2,"{""k"":}"\n3,"{""k"":3}"\n')
    tenon.write("r.csv", "k,v\n1,one\n")
    for kind, error in [("JSON", "input"), ("VARCHAR", "trap")]:
        sql = f"""CREATE STREAM e (id INT, j {kind}) WITH (path = 'e.csv');
            SELECT id, v FROM e LEFT JOIN 'r.csv' ON (j->>'k')::INT = k"""
        said = tenon.fails(error, "run", "-c", sql)
        assert "line 3" in said and "malformed JSON" in said
        assert tenon.rows("-c", sql, "--rejects", "rejects", "--misses", "misses") == [
            "1,one",
            "3,",
        ]
        assert [line["position"] for line in tenon.json_lines("rejects")] == ["line 3"]
        assert [line["key"] for line in tenon.json_lines("misses")] == [[3]]


def test_a_rejected_row_of_parquet_shows_its_values(tenon):
    values = """'{"k":"x"}'::JSON j, TIME '10:00:00' t, [1, 2] l,
        TIMESTAMP_NS '2026-01-01 00:00:00.000000007' n"""
    tenon.ok("run", "-c", f"SELECT {values}", "-o", "e.parquet")
    assert tenon.rows("-c", "SELECT *, (j->>'k')::INT FROM 'e.parquet'", "--rejects", "r") == []
    assert [line["row"] for line in tenon.json_lines("r")] == [
        {"j": {"k": "x"}, "t": "10:00:00", "l": [1, 2], "n": "2026-01-01 00:00:00.000000007"}
    ]


@pytest.mark.parametrize("columns", ["", "(id INT, err JSON)"])
def test_a_recording_keeps_json_apart_from_strings(tenon, mixed, columns):
    sql = f"""CREATE STREAM e {columns} WITH (path = 'e.ndjson');
        CREATE STREAM r {columns} WITH (path = 'e.ndjson');
        SELECT e.err AS a, r.err AS b FROM e LATEST JOIN r USING (id)"""
    tenon.write("job.sql", sql)
    wanted = [{"a": value, "b": value} for value in MIXED]
    assert_same(objects(tenon, sql, "--record", "events"), wanted)
    lines = tenon.ok("replay", "job.sql", "events").stdout.splitlines()
    assert_same([json.loads(line)["row"] for line in lines], wanted)


def test_a_recording_keeps_the_text_of_json(tenon):
    tenon.write("e.csv", 'id,j\n1,null\n2,\n3,"{""a"": 1}"\n4,[NaN]\n')
    sql = "CREATE STREAM e (id INT, j JSON) WITH (path = 'e.csv'); SELECT j::VARCHAR AS t FROM e"
    tenon.write("job.sql", sql)
    wanted = [{"t": text} for text in ["null", None, '{"a": 1}', "[NaN]"]]
    assert objects(tenon, sql, "--record", "events") == wanted
    lines = tenon.ok("replay", "job.sql", "events").stdout.splitlines()
    assert [json.loads(line)["row"] for line in lines] == wanted


@pytest.mark.parametrize("columns", ["", "(id INT, err JSON)"])
def test_json_outlives_a_checkpoint(tenon, mixed, columns):
    sql = f"""CREATE STREAM o (id INT) WITH (path = 'o.csv');
        CREATE STREAM r {columns} WITH (path = 'e.ndjson');
        SELECT id, err FROM o LATEST JOIN r USING (id)"""
    job = ["run", "-c", sql, "--checkpoint", "state", "-o", "out.ndjson"]
    tenon.write("o.csv", "id\n0\n")
    tenon.ok(*job)
    tenon.append("o.csv", "".join(f"{row['id']}\n" for row in mixed[1:]))
    tenon.ok(*job)
    assert_same(tenon.json_lines("out.ndjson"), mixed)


def test_valid_sql_is_no_syntax_error(tenon):
    write(tenon, "e.ndjson", [{"client": {"ip": "::1"}}])
    sql = "SELECT * REPLACE (struct_insert(client, country := 'x') AS client) FROM 'e.ndjson'"
    assert objects(tenon, sql) == [{"client": {"ip": "::1", "country": "x"}}]
    tenon.fails("unsupported", "run", "-c", "SET VARIABLE d = 1; SELECT 1")


def nested(depth, innermost="1"):
    return "[" * depth + innermost + "]" * depth


def read_nested(tenon, source, text):
    kind, suffix = source.split()
    tenon.write(f"e.{suffix}", f"j\n{text}\n" if suffix == "csv" else f'{{"j":{text}}}\n')
    return f"CREATE TABLE e (j {kind}) WITH (path = 'e.{suffix}'); SELECT j->'$[0]' AS j FROM e"


SOURCES = ["VARCHAR csv", "JSON csv", "VARCHAR ndjson", "JSON ndjson"]


@pytest.mark.parametrize("source", SOURCES)
def test_json_may_nest_200_deep(tenon, source):
    # The object that is the row counts as a level.
    depth = 199 if "ndjson" in source else 200
    assert tenon.rows("-c", read_nested(tenon, source, nested(depth))) == [nested(depth - 1)]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(("depth", "innermost"), [(201, "1"), (202, ""), (1_000_000, "1")])
def test_deeper_json_is_refused_in_a_short_message(tenon, source, depth, innermost):
    done = tenon.call("run", "-c", read_nested(tenon, source, nested(depth, innermost)))
    assert done.returncode == 1 and TOO_DEEP in done.stderr and len(done.stderr) < 1000


def test_inference_refuses_json_of_a_million_levels(tenon):
    tenon.write("e.ndjson", f'{{"j":{nested(1_000_000)}}}\n')
    assert "200" in tenon.fails("input", "run", "-c", "FROM 'e.ndjson'")


def test_json_that_the_query_makes_too_deep_is_refused(tenon):
    sql = f"SELECT json_array('{nested(200)}'::JSON)->>'$[0][0]'"
    assert TOO_DEEP in tenon.fails("trap", "run", "-c", sql)


class Pairs(list):
    """An object, which may hold a key twice."""


ABSENT = object()
PATHS = {
    "$.a": ["a"],
    "$.b.c": ["b", "c"],
    "$.b": ["b"],
    "$.l[1]": ["l", 1],
    "$.l[#-1]": ["l", -1],
    "$.z": ["z"],
}


def find(value, steps):
    for step in steps:
        if isinstance(step, str) and type(value) is Pairs:
            value = next((item for key, item in value if key == step), ABSENT)
        elif isinstance(step, int) and type(value) is list and -len(value) <= step < len(value):
            value = value[step]
        else:
            return ABSENT
    return value


def parse(text):
    return json.loads(text, object_pairs_hook=Pairs)


def type_of(value):
    if type(value) is int:
        return "BIGINT" if value < 0 else "UBIGINT"
    names = {Pairs: "OBJECT", list: "ARRAY", str: "VARCHAR", bool: "BOOLEAN", float: "DOUBLE"}
    return names.get(type(value), "NULL")


def check_paths(tenon, texts, threads="1"):
    write(tenon, "e.ndjson", [{"j": text} for text in texts])
    calls = ["j->>'{}'", "(j->'{}')::VARCHAR", "json_exists(j, '{}')", "json_type(j, '{}')"]
    outputs = [f"TRY({call.format(path)})" for path in PATHS for call in calls]
    named = ", ".join(f"{output} AS c{number}" for number, output in enumerate(outputs))
    sql = f"CREATE STREAM e (j VARCHAR) WITH (path = 'e.ndjson'); SELECT {named} FROM e"
    for text, row in zip(texts, objects(tenon, sql, "--threads", threads), strict=True):
        got = list(row.values())
        try:
            document = parse(text)
        except ValueError:
            assert got == [None] * len(got), text
            continue
        for number, steps in enumerate(PATHS.values()):
            plain, quoted, exists, kind = got[4 * number : 4 * number + 4]
            value = find(document, steps)
            if value is ABSENT:
                assert (plain, quoted, exists, kind) == (None, None, False, None), text
                continue
            assert exists and repr(parse(quoted)) == repr(value), text
            assert kind == type_of(value) or (value == 0 and "-0" in text), text
            is_text = value is None or isinstance(value, str)
            assert plain == (value if is_text else quoted), text


SCALARS = r"""0 7 -12 1.50 -0.25 1e2 2E-3 1234567890123456 true false null "" "x" "é€😀" "a\"b" "\\"
    "\u00e9\n" "}" ",\"a\":" "0123456789abcdefghijklmnopqrstuvwxyz" "\/" """.split()
BROKEN = (
    r"""01 - 1. .5 +1 1e 1e+ 0x1 --1 1.2.3 tru True nul falsey 'x' "\x" "\u12" "\u12G4" "a "a"b"
    "\" 1"a" x""".split()
    + ['"a\tb"', '"0123456789abcdef\n"', "1 2", "1\0", "\f1"]
)
SHAPES = [
    '{"a":@,"b":{"c":@},"l":[@,@,@]}',
    '{"a":@,"b":{"c":@},"l":[@,@]}',
    '{"a":@,"b":{"c":@},"l":[@,[@]],"z":@}',
    '{ "a" : @ , "b" : @ , "l" : [ ] }',
    '{"a":@,"a":@,"b":{"cc":@,"c":@}}',
    '{"\\u0061":@,"a key of more than sixteen bytes":@,"z":@}',
    '{"\\u0062":@,"a key of more than sixteen bytez":@,"a":@}',
    "[@,@]",
    "@",
]


def filled(rng, shape, fault=0.0):
    first, *others = shape.split("@")
    return first + "".join(
        rng.choice(BROKEN if rng.random() < fault else SCALARS) + o for o in others
    )


def is_lax(text):
    """Whether it may be one of the forms that DuckDB takes and Python does not."""
    bare = "".join(text.split())
    return ",]" in bare or ",}" in bare


@pytest.mark.parametrize("threads", ["1", "3"])
def test_malformed_rows_among_well_formed_rows_of_their_shape(tenon, threads):
    rng = random.Random(threads)
    texts = []
    for _ in range(8000):
        text = filled(rng, rng.choice(SHAPES), fault=0.05)
        if rng.random() < 0.3:
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(["", *'{}[]:," \\a1.-']) + text[at + rng.randrange(2) :]
        texts.append(text)
    # Python takes numbers of any size in its own way.
    texts = [t for t in texts if not is_lax(t) and "1234567890123456e" not in t]
    check_paths(tenon, texts, threads)


def test_shapes_that_keep_changing(tenon):
    tenon.write("e.csv", "id\n" + "".join(f"{id}\n" for id in range(200_000)))
    pad = """CASE WHEN id % 4 = 0 THEN '' ELSE '"k' || id || '":0,' END"""
    body = f"""'{{' || {pad} || '"' || chr((97 + id // 1000 % 2)::INT) || '":' || id || '}}'"""
    sql = f"SELECT sum((j->>'a')::BIGINT), count(j->'b') FROM (SELECT {body} AS j FROM 'e.csv')"
    total = sum(id for id in range(200_000) if id // 1000 % 2 == 0)
    assert tenon.rows("-c", sql, "--threads", "1") == [f"{total},100000"]


@pytest.mark.parametrize("limit", [8192, 16384])
def test_texts_around_the_sizes_that_are_kept(tenon, limit):
    texts = []
    for size in [limit - 1, limit, limit + 1] * 8:
        digit = len(texts) % 9 + 1
        for head, filler, tail in [
            ('{"a":"', "x", f'","z":{digit}}}'),
            ('{"a":1,"l":[0', ",1", f',{digit}],"z":2}}'),
            ("[0", f",{digit}", "]"),
            ('{"l":[""', ',""', f'],"z":{digit}}}'),
        ]:
            text = head + filler * ((size - len(head + tail)) // len(filler)) + tail
            texts += [text.rjust(size), text.rjust(size), text.rjust(size)[:-1] + '"']
    check_paths(tenon, texts)


@pytest.mark.parametrize(
    ("condition", "wanted"),
    [
        ("j > 20", "2"),
        ("20 > j", "134"),
        ("j = 9", "134"),
        ("j = 9::DOUBLE", "134"),
        ("j IN (9, 8)", "134"),
        ("j BETWEEN 5 AND 50", "134"),
        ("j IS DISTINCT FROM 9", "25"),
        ("CASE j WHEN 100 THEN true END", "2"),
        ("j IN (SELECT 9)", "1"),
        ("j = '9'", "1"),
        ("j = '9'::JSON", "1"),
        ("[j] = [9]", "1"),
    ],
)
def test_json_beside_a_number_is_read_as_one(tenon, condition, wanted):
    values = enumerate([9, 100, 9.0, "9", None], 1)
    write(tenon, "e.ndjson", [{"id": id, "body": compact({"n": n})} for id, n in values])
    sql = f"SELECT id FROM (SELECT id, body->'n' AS j FROM 'e.ndjson') WHERE {condition}"
    assert tenon.rows("-c", sql) == list(wanted)


@pytest.mark.parametrize(
    ("json_text", "value"),
    [
        ('"2025-01-01T10:00:00"', "TIMESTAMP '2025-01-01 10:00:00'"),
        ('"2025-01-01T12:00:00+02:00"', "TIMESTAMPTZ '2025-01-01 10:00:00Z'"),
        ('"2025-1-1"', "DATE '2025-01-01'"),
        ('"10:00"', "TIME '10:00:00'"),
        ('"24 hours"', "INTERVAL 1 DAY"),
        ('"true"', "true"),
        ("7.0", "7"),
    ],
)
def test_json_is_a_key_of_the_type_that_it_meets(tenon, json_text, value):
    sql = f"""SELECT count(*) FROM (VALUES ('{json_text}'::JSON)) e(j)
        JOIN (VALUES ({value})) r(k) ON j = k"""
    assert tenon.rows("-c", sql) == ["1"]


def test_a_subquery_is_computed_for_each_value_of_a_mixed_field(tenon):
    write(tenon, "e.ndjson", [{"k": k} for k in [7, "7", "8", {"code": 5}]])
    sql = "SELECT (SELECT count(*) || json_type(e.k) FROM e o WHERE o.k < e.k) FROM e"
    rows = ["0UBIGINT", "0VARCHAR", "2VARCHAR", "3OBJECT"]
    assert tenon.rows("-c", sql, "--table", "e=e.ndjson") == rows


def test_a_struct_with_a_mixed_field_is_given_with_its_group(tenon):
    write(tenon, "e.ndjson", [{"s": {"k": k}} for k in [7, "7", [1]]])
    sql = "SELECT s, count(*) AS n FROM 'e.ndjson' GROUP BY s"
    assert objects(tenon, sql) == [{"s": {"k": 7}, "n": 2}, {"s": {"k": [1]}, "n": 1}]
