"""Bounded jobs that write a folder."""

import json
import os
import resource
import signal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from folders import EXTENSIONS, numbers_in, numbers_under, visible_files
from harness import PATIENCE, is_sanitized, wait_until

AWKWARD = [None, "", "NULL", "null", "__HIVE_DEFAULT_PARTITION__", ".", "..", "../../x", "/", "a/b"]
AWKWARD += ["a\\b", "a=b", "%", "%41", "a+b c", ".hidden", "_temporary", "é", "日本語" * 25, "a\nb"]
AWKWARD += ["a\0b", "*?[{", "x.crc", "007", "x" * 253]


def write_numbers(tenon, count):
    pq.write_table(pa.table({"n": pa.array(range(count), pa.int64())}), tenon / "in.parquet")


def run(columns, *options, before=""):
    return "run", "-c", f"{before} SELECT {columns} FROM 'in.parquet'", *options


def by_k(key, *options, output="out"):
    return run(f"n, {key} AS k", "-o", output, "--partition-by", "k", *options)


def read_back(tenon, folder):
    done = tenon.ok("run", "-c", f"SELECT * FROM '{folder}' ORDER BY n", "--format", "ndjson")
    assert done.stderr == ""
    return [json.loads(line) for line in done.stdout.splitlines()]


def partitions(folder):
    return sorted(str(path.parent.relative_to(folder)) for path in visible_files(folder))


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_each_format_is_partitioned_and_read_back(tenon, extension):
    write_numbers(tenon, 60)
    folder = f"out.{extension}"
    tenon.ok(*run("n % 2 AS b, n, n % 3 AS a", "-o", folder + "/", "--partition-by", "B,a"))
    assert partitions(tenon / folder) == [f"b={b}/a={a}" for b in range(2) for a in range(3)]
    for path in visible_files(tenon / folder):
        assert path.name.endswith(f".{extension}")
        assert {f"b={n % 2}/a={n % 3}" for n in numbers_in(path)} == {"/".join(path.parts[-3:-1])}
    assert read_back(tenon, folder) == [{"n": n, "a": n % 3, "b": n % 2} for n in range(60)]
    assert tenon.names() == ["in.parquet", folder]


def test_awkward_values_stay_in_the_folder_and_come_back_exactly(tenon):
    pq.write_table(pa.table({"n": range(len(AWKWARD)), "v": AWKWARD}), tenon / "in.parquet")
    tenon.ok(*by_k("v", "--format", "parquet"))
    assert tenon.names() == ["in.parquet", "out"]
    assert len(os.listdir(tenon / "out")) == len(AWKWARD)
    assert [row["k"] for row in read_back(tenon, "out")] == AWKWARD
    rows = duckdb.sql(f"SELECT k FROM '{tenon / 'out'}/*/*.parquet' ORDER BY n").fetchall()
    assert [k for (k,) in rows] == AWKWARD


def test_text_that_is_nearly_a_date_stays_as_it_is(tenon):
    write_numbers(tenon, 1)
    tenon.ok(*by_k("'2026-1-2'"))
    assert read_back(tenon, "out") == [{"n": 0, "k": "2026-1-2"}]


def test_folders_are_named_as_duckdb_names_them(tenon):
    write_numbers(tenon, 1)
    values = ["'a b/é=~-.'", "''", "-3", "1.5::DOUBLE", "1.50", "true", "DATE '2026-01-02'"]
    values += ["TIMESTAMP '2026-01-02 03:04:05'", "'a\\x00'::BLOB"]
    columns = "n, " + ", ".join(f"{value} AS c{i}" for i, value in enumerate(values))
    keys = ",".join(f"c{i}" for i in range(len(values)))
    tenon.ok(*run(columns, "-o", "out", "--partition-by", keys))
    query = f"SELECT {columns} FROM '{tenon / 'in.parquet'}'"
    duckdb.sql(f"COPY ({query}) TO '{tenon / 'theirs'}' (PARTITION_BY ({keys}))")
    assert partitions(tenon / "out") == partitions(tenon / "theirs")


@pytest.mark.parametrize(
    ("name", "key"),
    [("../up", "%2E.%2Fup"), ("a=b", "a%3Db"), (".h", "%2Eh"), ("_u", "_u"), ("país x", "país x")],
)
def test_a_column_name_is_escaped_only_where_it_must_be(tenon, name, key):
    write_numbers(tenon, 1)
    tenon.ok(*run(f'n, 7 AS "{name}"', "-o", "out", "--partition-by", name))
    assert partitions(tenon / "out") == [f"{key}=7"]
    assert read_back(tenon, "out") == [{"n": 0, key: 7}]


def test_a_name_too_long_for_a_folder_is_refused_and_leaves_nothing(tenon):
    write_numbers(tenon, 3)
    message = tenon.fails("limit", *by_k("repeat('x', 252 + n)", "--roll-size", "1B"))
    assert '"k"' in message and "255 bytes" in message
    assert tenon.names() == ["in.parquet"]


@pytest.mark.parametrize(
    ("columns", "options", "part"),
    [
        ("n, n AS kind", "-o out --partition-by kin", 'did you mean "kind"'),
        ("n, n AS k", "-o out --partition-by k,K", "twice"),
        ("n, n AS k", "-o out --partition-by k,n", "every column"),
        ("n, n AS k, 1 AS k", "-o out --partition-by k", "several columns"),
        ("n, [n] AS k", "-o out --partition-by k", "BIGINT[]"),
        ("n, n AS k", "--partition-by k", "need a folder"),
        ("n", "-o out --partition-by ", "is empty"),
        ("n", "-o - --roll-age 1s", "need a folder"),
        ("n", "-o in.parquet --append", "is no folder"),
        ("n", "-o out --append --format table", "cannot hold"),
        ("n", "-o out.parquet.gz --append", "only text"),
        ("n", "-o out --roll-size 0MB", "not a size"),
        ("n", "-o out --roll-age soon", "--roll-age"),
        ("n", "-o out --append --rejects out/rejects.ndjson", "within the --output"),
        ("n", "-o out --append --checkpoint out/state", "within the --output"),
        ("n", "-o out --append --follow --stream e=**/*.csv", "would be read"),
        ("n", "-o out --append --follow --stream e=out/k=1/*", "would be read"),
    ],
)
def test_what_cannot_be_written_is_refused(tenon, columns, options, part):
    write_numbers(tenon, 1)
    assert part in tenon.fails("usage", *run(columns, *options.split(" ")))
    assert tenon.names() == ["in.parquet"]


def test_a_folder_that_holds_files_is_only_added_to_on_request(tenon):
    write_numbers(tenon, 4)
    (tenon / "out").mkdir(0o750)
    tenon.ok(*by_k("n % 2"))
    assert "--append" in tenon.fails("usage", *by_k("n % 2"))
    assert numbers_under(tenon / "out") == [0, 2, 1, 3]
    tenon.ok(*by_k("n % 3", "--append"))
    assert numbers_under(tenon / "out") == [0, 2, 0, 3, 1, 3, 1, 2]
    assert sorted(os.listdir(tenon / "out")) == ["k=0", "k=1", "k=2"]
    assert (tenon / "out").stat().st_mode & 0o777 == 0o750


def test_an_append_that_fails_at_its_last_step_takes_its_files_back(tenon):
    write_numbers(tenon, 3)
    obstacle = tenon.write("out/k=2", "no folder")
    assert "out/k=2" in tenon.fails("io", *by_k("n", "--append"))
    assert visible_files(tenon / "out") == [obstacle]


def test_no_rows_give_an_empty_folder(tenon):
    write_numbers(tenon, 0)
    tenon.ok(*by_k("n"))
    assert os.listdir(tenon / "out") == []


@pytest.mark.parametrize("exists", [False, True])
def test_a_failed_run_leaves_nothing(tenon, exists):
    tenon.write("in.csv", "n\n" + "1\n" * 200_000 + "0\n")
    if exists:
        (tenon / "out").mkdir()
    query = "SELECT n, (1 / n)::INTEGER AS k FROM 'in.csv'"
    tenon.fails("trap", "run", "-c", query, "-o", "out", "--roll-size", "10KB")
    assert [path.name for path in sorted(tenon.folder.glob("**/*"))] == ["in.csv", "out"][
        : 1 + exists
    ]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_shows_nothing(tenon, stop):
    write_numbers(tenon, 100_000)
    query = "SELECT a.n, b.n % 2 AS k FROM 'in.parquet' a JOIN 'in.parquet' b ON a.n % 2 = b.n % 2"
    process = tenon.start("run", "-c", query, "-o", "out", "--partition-by", "k", "--roll-size=1MB")
    wait_until(lambda: list(tenon.folder.glob(".tenon-*/k=0/*")))
    process.send_signal(stop)
    assert process.wait(PATIENCE) == (143 if stop == signal.SIGTERM else -stop)
    assert not (tenon / "out").exists()
    assert len(tenon.names()) == (1 if stop == signal.SIGTERM else 2)


@pytest.mark.parametrize("extension", ["csv", "ndjson", "parquet", "arrow"])
def test_files_have_about_the_size_and_keep_the_order(tenon, extension):
    write_numbers(tenon, 100_000)
    tenon.ok(*run("n, md5(n::VARCHAR) AS h", "-o", f"out.{extension}", "--roll-size", "400KB"))
    sizes = [path.stat().st_size for path in visible_files(tenon / f"out.{extension}")]
    assert len(sizes) > 5 and all(400_000 <= size < 600_000 for size in sizes[:-1]), sizes
    assert numbers_under(tenon / f"out.{extension}") == list(range(100_000))


@pytest.mark.parametrize("thresholds", ["", "7", "spill_bytes=1000"])
@pytest.mark.parametrize("size", ["300B", "1MB"])
def test_more_partitions_than_open_files_keep_their_rows_in_order(tenon, thresholds, size):
    write_numbers(tenon, 5000)
    columns = "n, nullif(n % 50, 0) AS k, CASE WHEN n % 3 > 0 THEN 'v' || n END AS v, [n] AS l"
    tenon.ok(
        *run(columns, "-o", "out.ndjson", "--partition-by", "k", "--roll-size", size),
        env={**os.environ, "TENON_THRESHOLDS": thresholds},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24)),
    )
    for k in range(1, 50):
        assert numbers_under(tenon / f"out.ndjson/k={k}") == list(range(k, 5000, 50))
    assert (len(visible_files(tenon / "out.ndjson")) == 50) == (size == "1MB")
    assert read_back(tenon, "out.ndjson") == [
        {"n": n, "k": n % 50 or None, "v": f"v{n}" if n % 3 else None, "l": [n]}
        for n in range(5000)
    ]


def test_many_partitions_stay_within_the_budget_and_get_one_file_each(tenon):
    write_numbers(tenon, 1_000_000)
    columns = "n, n % 500 AS k, repeat('x', 300) || n AS text"
    options = "-o", "out.parquet", "--partition-by", "k"
    process = tenon.start(*run(columns, *options, before="SET memory_limit='20MB';"), measured=True)
    assert tenon.peak_memory(process) < 200e6 or is_sanitized()
    assert len(visible_files(tenon / "out.parquet")) == 500
    query = f"SELECT count(DISTINCT n) FROM '{tenon / 'out.parquet'}/*/*.parquet' WHERE n % 500 = k"
    assert duckdb.sql(query).fetchall() == [(1_000_000,)]
