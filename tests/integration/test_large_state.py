"""Ten times as much state as memory: loaded, changed and probed."""

import duckdb
import pytest

KEYS = 50_000_000
LIMIT = 512_000_000
ALLOWANCE = 150 << 20
PATIENCE = 1500

# Keys come in no order, as the factor and KEYS have no common divisor. A row has 100 bytes.
MACROS = f"""
CREATE MACRO nth_key(n) AS n * 7368787 % {KEYS};
CREATE MACRO value_of(k, salt) AS
  left(repeat(hash(k, salt)::VARCHAR || hash(salt, k + 1)::VARCHAR, 3), 92);
"""
SQL = """
SET state = 'disk'; SET memory_limit = '512MB';
CREATE STREAM e (k BIGINT) WITH (path = 'e.parquet');
CREATE STREAM d (k BIGINT, v VARCHAR, PRIMARY KEY (k))
  WITH (path = 'd-*.parquet', op_column = 'op');
SELECT k, v FROM e LEFT JOIN d USING (k)"""


@pytest.fixture
def database(tenon):
    with duckdb.connect() as connection:
        connection.execute(f"{MACROS} SET file_search_path = '{tenon.folder}'")
        yield connection


def test_fifty_million_keys_fit_in_half_a_gigabyte(tenon, database):
    tables = {
        "d-0": f"SELECT '+I' AS op, nth_key(range) AS k, value_of(k, 0) AS v FROM range({KEYS})",
        "d-1": f"""SELECT if(k % 100 = 0, '-D', '+U') AS op, k, value_of(k, 1) AS v
                   FROM (SELECT nth_key(range) AS k FROM range({KEYS})) WHERE k % 50 = 0""",
        "e": f"SELECT (hash(range) % {KEYS + KEYS // 100})::BIGINT AS k FROM range(2000000)",
    }
    for name, rows in tables.items():
        database.execute(f"COPY ({rows}) TO '{tenon / name}.parquet'")
    outputs = ["-o", "out.csv", "--metrics", "metrics.json", "--checkpoint", "state"]
    process = tenon.start("run", "-c", SQL, *outputs, measured=True)
    process.wait(PATIENCE)
    peak = tenon.peak_memory(process)
    print(f"peak {peak >> 20} MiB")

    wanted = f"if(k >= {KEYS} OR k % 100 = 0, NULL, value_of(k, (k % 50 = 0)::INTEGER))"
    result = "read_csv('out.csv', types = {'k': 'BIGINT', 'v': 'VARCHAR'})"
    counts = f"SELECT count(*), sum(k), count_if(v IS DISTINCT FROM {wanted}) FROM {result}"
    probes = "SELECT count(*), sum(k), 0 FROM 'e.parquet'"
    assert database.execute(counts).fetchall() == database.execute(probes).fetchall()
    assert tenon.metrics()["joins"]["d"]["keys"] == KEYS - KEYS // 100
    assert peak <= LIMIT + ALLOWANCE
