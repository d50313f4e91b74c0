"""A real Debezium writes one table as Avro and as JSON, and tenon reads the same from both."""

import pytest
from change_capture import POSTGRESQL, Connect
from harness import wait_until
from kafka_broker import Broker
from postgres_server import Server
from schema_registry import Registry
from topics import Topic

TABLE = """
CREATE PUBLICATION everything FOR ALL TABLES;
CREATE TABLE users (id bigint PRIMARY KEY, name text, bio text, credit numeric(12,2), score numeric,
  seen timestamptz, made timestamp(3), born date, wake time, uid uuid, prefs jsonb, avatar bytea,
  prices numeric(8,2)[], ratio real, small smallint);
ALTER TABLE users ALTER bio SET STORAGE EXTERNAL;
INSERT INTO users SELECT n, 'Åsa "' || n, repeat('b', 3000), -1234.56, 3.14159,
  '2026-03-01 10:34:56.789012+00', '2026-03-01 12:34:56.789', '1990-05-17', '07:30:00.5',
  'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a": 1}', '\\x00ff10', '{1.50,NULL}', 0.1, -7
FROM generate_series(1, 4) n;
"""
CHANGES = """
UPDATE users SET name = 'renamed' WHERE id = 1;
DELETE FROM users WHERE id = 2;
UPDATE users SET id = 5 WHERE id = 3;
ALTER TABLE users ADD COLUMN added int;
INSERT INTO users (id, name, born, ratio, added) VALUES (6, 'last', 'infinity', 'NaN', 1);
"""
COLUMNS = """(id BIGINT, name VARCHAR, bio VARCHAR, credit DECIMAL(12,2), score VARCHAR,
  seen TIMESTAMPTZ, made TIMESTAMP, born DATE, wake TIME, uid UUID, prefs JSON, avatar BLOB,
  prices DECIMAL(8,2)[], ratio FLOAT, small INT, added INT, PRIMARY KEY (id))"""
LOOKUP = "SELECT {} FROM (VALUES (1), (2), (3), (4), (5), (6)) o(k) JOIN u ON k = id"


@pytest.fixture(scope="module")
def feeds(tmp_path_factory):
    """For each variant, the options of its stream."""
    folder = tmp_path_factory.mktemp("capture")
    variants = ["schema", "avro"]
    with Broker(folder) as broker, Registry(folder) as registry, Server(POSTGRESQL) as database:
        database.sql(TABLE)
        topics = {one: Topic(broker, 3, name=f"{one}.public.users") for one in variants}
        with Connect(folder, broker, database, "public", variants, registry):
            wait_until(lambda: all(topic.size() >= 4 for topic in topics.values()))
            database.sql(CHANGES)
            # Four rows, an update, two deletes with their tombstones, and two inserts.
            wait_until(lambda: all(topic.size() == 11 for topic in topics.values()))
        avro = f"'debezium-avro', registry = '{registry.url}'"
        yield {
            one: f"WITH (connector = 'kafka', brokers = '{broker.address}', "
            f"topic = '{topic.name}', format = {avro if one == 'avro' else repr('debezium-json')});"
            for one, topic in topics.items()
        }


def rows(tenon, options, columns=COLUMNS, outputs="u.*"):
    return tenon.rows("-c", f"CREATE STREAM u {columns} {options} {LOOKUP.format(outputs)}")


def test_the_changes_are_applied_and_large_values_stay(tenon, feeds):
    outputs = "id, name, length(bio), credit, made, born, prices[1], added"
    same = "3000,-1234.56,2026-03-01 12:34:56.789,1990-05-17,1.50,"
    assert rows(tenon, feeds["avro"], outputs=outputs) == [
        f"1,renamed,{same}",
        f'4,"Åsa ""4",{same}',
        f'5,"Åsa ""3",{same}',
        "6,last,,,,infinity,,1",
    ]


@pytest.mark.parametrize("columns", [COLUMNS, ""], ids=["declared", "inferred"])
def test_avro_gives_what_json_gives(tenon, feeds, columns):
    assert rows(tenon, feeds["avro"], columns) == rows(tenon, feeds["schema"])
