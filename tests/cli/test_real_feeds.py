"""The messages of a real Debezium, in each of its forms, give the rows that PostgreSQL held."""

import json
from pathlib import Path

import pytest

MESSAGES = Path(__file__).parent / "debezium"
NO_SCHEMA = ", timestamp_unit = 'us', decimal_handling = 'precise'"
OPTIONS = {"noschema": NO_SCHEMA, "unwrap": NO_SCHEMA, "rewrite": NO_SCHEMA}
OPTIONS |= {"schema": "", "unwrapschema": "", "strings": ", decimal_handling = 'string'"}

FIRST_USER = {
    "name VARCHAR": 'Åsa "q" \\ 日本',
    "credit DECIMAL(12,2)": "1234.56",
    "score DOUBLE": "3.14159",
    "seen TIMESTAMPTZ": "2026-03-01 10:34:56.789012+00",
    "created TIMESTAMP": "2026-03-01 12:34:56.789012",
    "born DATE": "1990-05-17",
    "wake INTERVAL": "07:30:00.5",
    "uid UUID": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
    "avatar BLOB": r"\x00\xFF\x10",
    "small SMALLINT": "-7",
}
EDGES = {
    "n_int BIGINT": "1234",
    "n_digits DECIMAL(12,2)": "-26588.24",
    "n_digits_int BIGINT": "-2658824",
    "n_big DECIMAL(38,10)": "-9999999999999999999999999999.9999999999",
    "ts_inf TIMESTAMP": "infinity",
    "ts_ninf TIMESTAMP": "-infinity",
    "tz_inf TIMESTAMPTZ": "infinity",
    "d_inf DATE": "infinity",
    "d_max DATE": "9999-12-31",
    "d_old DATE": "0001-01-01",
    "ts_max TIMESTAMP": "9999-12-31 23:59:59",
    "t_text INTERVAL": "07:30:00",
    "f_nan DOUBLE": "nan",
    "f_inf DOUBLE": "-inf",
}


def write_feed(tenon, name, count=None):
    lines = (MESSAGES / f"{name}.ndjson").read_text().splitlines()[:count]
    tenon.write(
        "feed.json", "".join((json.loads(line)["value"] or "null") + "\n" for line in lines)
    )


def lookup(columns, outputs, options="", keys=(1,)):
    values = ", ".join(f"({key})" for key in keys)
    return "-c", (
        f"CREATE STREAM u (id BIGINT, {columns}, PRIMARY KEY (id)) WITH (path = 'feed.json', "
        f"format = 'debezium-json'{options}); "
        f"SELECT {outputs} FROM (VALUES {values}) o(k) JOIN u ON k = id"
    )


def texts_of_row_1(tenon, columns, options):
    names = [column.split()[0] for column in columns]
    outputs = ", ".join(f"{name}::VARCHAR AS {name}" for name in names)
    done = tenon.ok("run", *lookup(", ".join(columns), outputs, options), "--format", "ndjson")
    assert done.stderr == ""
    return list(json.loads(done.stdout).values())


@pytest.mark.parametrize("variant", OPTIONS)
def test_values_are_those_of_the_database(tenon, variant):
    write_feed(tenon, f"{variant}.users", 4)
    assert texts_of_row_1(tenon, FIRST_USER, OPTIONS[variant]) == list(FIRST_USER.values())


@pytest.mark.parametrize("variant", ["schema", "noschema", "strings"])
def test_extreme_values_are_those_of_the_database(tenon, variant):
    write_feed(tenon, f"{variant}.edge")
    assert texts_of_row_1(tenon, EDGES, OPTIONS[variant]) == list(EDGES.values())


@pytest.mark.parametrize(
    "column, option",
    [
        ("n_digits DECIMAL(12,2)", "decimal_handling"),
        ("n_digits_int BIGINT", "decimal_handling"),
        ("n2_dbl DOUBLE", "DECIMAL"),
        ("ts0 TIMESTAMP", "timestamp_unit"),
    ],
)
def test_a_value_with_two_meanings_is_refused(tenon, column, option):
    write_feed(tenon, "noschema.edge")
    assert option in tenon.fails("input", "run", *lookup(column, "u.*"))


def test_a_unit_that_is_not_the_columns_is_named(tenon):
    write_feed(tenon, "noschema.edge")
    tenon.warns("timestamp_unit.ts0", *lookup("ts0 TIMESTAMP", "ts0", NO_SCHEMA))
    own = NO_SCHEMA + ", timestamp_unit.ts0 = 'ms'"
    assert tenon.quiet_rows(*lookup("ts0 TIMESTAMP", "ts0", own)) == ["2026-01-01 10:00:00"]


@pytest.mark.parametrize("variant", ["schema", "noschema", "strings", "rewrite"])
def test_a_toasted_value_follows_its_row_to_a_new_key(tenon, variant):
    write_feed(tenon, f"{variant}.users")
    query = lookup("name VARCHAR, bio VARCHAR", "id, name, length(bio)", keys=(1, 2, 4, 5, 60))
    assert tenon.quiet_rows(*query) == ["60,full,2500"]


@pytest.mark.parametrize("variant", ["unwrap", "unwrapschema"])
def test_a_flattened_delete_without_its_key_is_refused(tenon, variant):
    write_feed(tenon, f"{variant}.users")
    assert "mode=rewrite" in tenon.fails("input", "run", *lookup("name VARCHAR", "name"))


@pytest.mark.parametrize("variant", ["schema", "noschema", "rewrite"])
def test_a_column_that_the_feed_lacks_is_named(tenon, variant):
    write_feed(tenon, f"{variant}.users", 4)
    tenon.warns('no column "nmae"', *lookup("nmae VARCHAR", "id, nmae"))


@pytest.mark.parametrize("variant", ["schema", "noschema", "strings", "rewrite"])
def test_the_inserts_of_a_feed_can_drive(tenon, variant):
    write_feed(tenon, f"{variant}.orders")
    rows = tenon.quiet_rows(
        "-c",
        "CREATE STREAM o (id BIGINT) WITH (path = 'feed.json', format = 'debezium-json', "
        "changes = 'inserts'); SELECT id FROM o",
    )
    assert rows == (["1", "96", "999"] if variant == "rewrite" else ["1", "999"])


@pytest.mark.parametrize(
    "variant, words",
    [("noschema", 'the key "id"'), ("rewrite", "__deleted"), ("rewrite", "unavailable_value")],
)
def test_a_feed_read_as_json_names_its_format(tenon, variant, words):
    write_feed(tenon, f"{variant}.users", 12)
    tenon.write("feed.json", tenon.read("feed.json").replace("\nnull\n", "\n"))
    sql = "CREATE TABLE u (id BIGINT) WITH (path = 'feed.json');"
    said = tenon.ok("run", "-c", sql + "SELECT k FROM (VALUES (1)) o(k) JOIN u ON k = id").stderr
    assert words in said and "debezium-json" in said


def test_an_insert_takes_no_value_from_the_delete_of_another_row(tenon):
    write_feed(tenon, "noschema.users")
    events = list(map(json.loads, tenon.read("feed.json").splitlines()))
    next(e for e in reversed(events) if e and e["op"] == "c")["source"]["lsn"] += 1
    tenon.write("feed.json", "".join(json.dumps(event) + "\n" for event in events))
    query = lookup("bio VARCHAR", "id, length(bio)", keys=(60,))
    assert tenon.warns("no earlier value is known", *query) == ["60,"]
