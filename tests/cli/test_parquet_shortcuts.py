"""Row groups that are skipped, and dictionaries that are kept."""

from datetime import date, datetime, timedelta

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

GROUP, ROWS = 500, 5000


def write(tenon, name, columns, **options):
    pq.write_table(pa.table(columns), tenon / name, **options)


def by_duckdb(tenon, sql):
    with duckdb.connect(config={"threads": 1, "file_search_path": str(tenon.folder)}) as oracle:
        return [str(number) for (number,) in oracle.execute(sql).fetchall()]


@pytest.fixture
def events(tenon):
    numbers = range(-2500, 2500)
    times = [datetime(2026, 1, 1) + timedelta(seconds=number) for number in numbers]
    columns = {
        "n": numbers,
        "i": pa.array([None if 0 <= number < GROUP else number for number in numbers], pa.int32()),
        "u": pa.array([2**31 + number for number in numbers], pa.uint32()),
        "day": [date(2026, 1, 1) + timedelta(number) for number in numbers],
        "us": pa.array(times, pa.timestamp("us")),
        "ms": pa.array(times, pa.timestamp("ms")),
        "sec": pa.array(times, pa.timestamp("s")),
        "s": [f"{'aé'[number >= 0]}{number + 5000}" for number in numbers],
    }
    write(tenon, "f.parquet", columns, row_group_size=GROUP)
    tenon.write("d.csv", "k\n-1\n700\n")
    return tenon


def rows_read(tenon, sql, *arguments):
    rows = tenon.quiet_rows("-c", sql, "--threads", "1", "--metrics", "metrics.json", *arguments)
    assert sorted(rows) == sorted(by_duckdb(tenon, sql))
    return tenon.metrics()["rows_in"]


@pytest.mark.parametrize(
    ("tail", "groups"),
    [
        ("WHERE n = -1", 1),
        ("WHERE n BETWEEN -1 AND 0", 2),
        ("WHERE 2000 <= n", 1),
        ("WHERE n >= 1999", 2),
        ("WHERE n > 9999", 0),
        ("WHERE i <= -2001", 2),
        ("WHERE i IS NULL", 10),
        ("WHERE u > 2147483648", 10),
        ("WHERE day < DATE '2020-01-01'", 1),
        ("WHERE us >= TIMESTAMP '2026-01-01 00:40:00'", 1),
        ("WHERE ms >= TIMESTAMP '2026-01-01 00:40:00'", 1),
        ("WHERE sec >= TIMESTAMP '2026-01-01 00:40:00'", 1),
        ("WHERE s >= 'z'", 5),
        ("WHERE s = 'a2500'", 1),
        ("WHERE n <> 5 OR n = 5", 10),
        ("JOIN 'd.csv' d ON n = k", 3),
        ("SEMI JOIN 'd.csv' d ON n = k", 3),
        ("LEFT JOIN 'd.csv' d ON n = k", 10),
        ("ANTI JOIN 'd.csv' d ON n = k", 10),
    ],
)
def test_groups_that_cannot_match_are_not_read(events, tail, groups):
    assert rows_read(events, f"SELECT n FROM 'f.parquet' f {tail}") == groups * GROUP


def test_a_filter_behind_a_limit_skips_nothing(events):
    sql = "SELECT n FROM (SELECT n FROM 'f.parquet' LIMIT 600) WHERE n > -2000"
    assert rows_read(events, sql) == 600


def test_a_table_skips_groups_too(events):
    sql = "SELECT n FROM 'd.csv' d JOIN 'f.parquet' f ON n = k WHERE n > "
    assert rows_read(events, sql + "500") == rows_read(events, sql + "9999") == 2


def test_columns_of_the_path_move_no_bounds_and_use_none_of_the_files(tenon):
    (tenon / "t/part=7").mkdir(parents=True)
    columns = {"a": range(ROWS), "b": range(ROWS, 0, -1), "s": ["x", "y"] * (ROWS // 2)}
    write(tenon, "t/part=7/f.parquet", columns, row_group_size=GROUP)
    declared = "CREATE TABLE t (part INT, a BIGINT, b BIGINT, s VARCHAR) WITH (path = 't');"
    query = declared + "SELECT b, s FROM t WHERE a = 1 AND s || '' = 'y'"
    assert tenon.rows("-c", query, "--metrics", "metrics.json") == [f"{ROWS - 1},y"]
    assert tenon.metrics()["rows_in"] == GROUP

    write(tenon, "t/part=7/f.parquet", {"part": [1, 2], "a": [3, 4]})
    assert tenon.rows("-c", "SELECT a FROM 't/*/*.parquet' WHERE part = 7") == ["3", "4"]


def test_misses_and_places_are_those_of_the_whole_file(events):
    sql = "SELECT n FROM 'f.parquet' f JOIN 'd.csv' d ON n = k"
    assert rows_read(events, sql, "--misses", "misses.ndjson") == ROWS
    assert len(events.json_lines("misses.ndjson")) == ROWS - 2
    trap = "SELECT (n - 1872)::TINYINT FROM 'f.parquet' WHERE n >= 1999"
    assert "row 4501" in events.fails("trap", "run", "-c", trap).replace(",", "")


def test_reading_ahead_skips_the_same_groups(events):
    sql = "SELECT n FROM 'f.parquet' f JOIN (SELECT k FROM 'd.csv' WHERE k > 0) d ON n = k"
    for _ in range(5):
        assert events.quiet_rows("-c", sql, "--threads", "2", "--metrics", "metrics.json") == [
            "700"
        ]
        assert events.metrics()["rows_in"] == GROUP


def test_rejects_are_those_of_the_whole_file(tenon):
    write(tenon, "f.parquet", {"n": range(4), "v": ["0", "1", "2", "x"]}, row_group_size=2)
    sql = "CREATE TABLE f (n BIGINT, v INT) WITH (path = 'f.parquet'); SELECT v FROM f WHERE n = 1"
    tenon.ok("run", "-c", sql, "--rejects", "rejects.ndjson")
    assert len(tenon.json_lines("rejects.ndjson")) == 1


def test_files_with_and_without_dictionaries_make_one_output(tenon):
    texts = [f"text {number % 3}" for number in range(100)] + [str(n) for n in range(5000)]
    write(tenon, "f1.parquet", {"s": texts[:100]})
    write(tenon, "f2.parquet", {"s": texts[100:]}, use_dictionary=False)
    tenon.ok("run", "-c", "SELECT s FROM 'f*.parquet'", "--output", "out.parquet")
    assert pq.read_table(tenon / "out.parquet")["s"].to_pylist() == texts


@pytest.mark.parametrize("threads", ["1", "2"])
def test_dictionaries_pass_through_without_the_strings_of_dropped_rows(tenon, threads):
    rows = 600_000
    pages = [None if n % 11 == 0 else f"page {n // 50_000} {n % 5}" for n in range(rows)]
    pages[400_007] = "a secret of the input"
    write(tenon, "f.parquet", {"n": range(rows), "page": pages}, row_group_size=70_000)
    tenon.write("d.csv", "k,label\n0,zero\n1,one\n2,\n9,a secret of the table\n")
    sql = "SELECT n, page, label FROM 'f.parquet' LEFT JOIN 'd.csv' ON n % 4 = k WHERE n <> 400007"
    tenon.ok("run", "-c", sql, "--output", "out.parquet", "--threads", threads)

    kept = [n for n in range(rows) if n != 400_007]
    assert pq.read_table(tenon / "out.parquet").to_pydict() == {
        "n": kept,
        "page": [pages[n] for n in kept],
        "label": [("zero", "one", None, None)[n % 4] for n in kept],
    }
    assert by_duckdb(tenon, "SELECT sum(n) FROM 'out.parquet' WHERE label = 'one'") == [
        str(sum(range(1, rows, 4)))
    ]
    as_stored = pq.read_table(tenon / "out.parquet", read_dictionary=["page", "label"])
    chunks = as_stored["page"].chunks + as_stored["label"].chunks
    assert not any("secret" in text for chunk in chunks for text in chunk.dictionary.to_pylist())


def test_only_the_rows_that_use_a_bad_entry_are_rejected(tenon):
    texts = pa.array([b"\xff" if n == 1500 else b"ok" for n in range(3000)])
    write(tenon, "f.parquet", {"n": range(3000), "s": texts.view(pa.string())})
    rows = tenon.rows("-c", "SELECT s, n FROM 'f.parquet'", "--rejects", "rejects.ndjson")
    assert rows == [f"ok,{n}" for n in range(3000) if n != 1500]
    assert "UTF-8" in tenon.json_lines("rejects.ndjson")[0]["reason"]


def test_a_rejected_row_shows_its_strings(tenon):
    write(tenon, "f.parquet", {"n": range(3000), "s": ["even", "odd"] * 1500})
    sql = "SELECT s, (n - 2871)::TINYINT FROM 'f.parquet' WHERE n % 3000 > 2990"
    tenon.rows("-c", sql, "--rejects", "rejects.ndjson")
    assert "odd" in tenon.read("rejects.ndjson")
