"""`cache=`: tables in memory, and tables that are paths."""

import gc
import os
import subprocess
import threading
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tenon

SQL = "SELECT k, v FROM e LEFT JOIN d USING (k)"
EVENTS = pa.table({"k": [1, 2, 3]})
LONG = "a text that is too long for a row"
TABLE = pa.table({"k": [1, 2], "v": [LONG, None], "unread": [0, 0]})


@pytest.fixture
def compiled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def compile_with(table, sql=SQL, **options):
        tables = {} if table is None else {"d": table}
        return tenon.compile(sql, tables, {"e": EVENTS.schema}, cache="cache", **options)

    return compile_with


def values(query):
    return query.run(EVENTS)["v"].to_pylist()


def is_hit(query):
    return "; from the cache" in query.explain()


def with_column(name, column):
    return TABLE.set_column(TABLE.schema.get_field_index(name), name, pa.array(column))


@pytest.mark.parametrize("strings", ["offsets", "views", "dictionary"])
def test_the_same_rows_in_other_memory_are_a_hit(compiled, strings):
    assert "; built, and cached" in compiled(TABLE).explain()
    query = compiled(pa.Table.from_pylist(TABLE.to_pylist()), strings=strings)
    assert is_hit(query)
    assert values(query) == [LONG, None, None]
    assert query.run_rows([{"k": 1}]) == [{"k": 1, "v": LONG}]
    assert is_hit(compiled(with_column("unread", [7, 8])))


@pytest.mark.parametrize(
    "table",
    [
        with_column("k", [2, 1]),
        with_column("k", [1, None]),
        with_column("v", [LONG[:-1] + "!", None]),
        with_column("v", [LONG, ""]),
        with_column("v", [LONG[:-1], LONG[-1]]),
        with_column("v", pa.array(["other", LONG]).dictionary_encode()),
        with_column("v", [[1], [2, 3]]),
        TABLE.slice(1),
        TABLE.slice(0, 1),
    ],
)
def test_other_rows_are_built(compiled, table):
    compiled(TABLE)
    expected = values(tenon.compile(SQL, {"d": table}, {"e": EVENTS.schema}))
    for has_it in (False, True):
        query = compiled(table)
        assert (is_hit(query), values(query)) == (has_it, expected)


def test_a_replaced_table_goes_through_the_cache(compiled, tmp_path):
    one, other = compiled(TABLE), compiled(TABLE)
    newer = with_column("v", ["new", LONG])
    os.chdir("/")
    one.replace_table("d", newer)
    assert values(one) == ["new", LONG, None] and values(other) == [LONG, None, None]
    other.replace_table("d", newer)
    assert is_hit(other) and values(other) == values(one)
    assert len(list(tmp_path.glob("cache/*.tenon-table"))) == 1


def test_a_reader_outlives_its_query(compiled):
    compiled(TABLE)
    reader = compiled(TABLE).reader(EVENTS)
    gc.collect()
    assert reader.read_all()["v"].to_pylist() == [LONG, None, None]


def test_threads_that_compile_together_build_once(compiled):
    table = pa.table({"k": range(100_000), "v": [LONG] * 100_000})
    queries = []
    threads = [threading.Thread(target=lambda: queries.append(compiled(table))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(map(is_hit, queries)) == [False, True, True, True]


@pytest.mark.parametrize(
    ("path", "declaration"),
    [
        ("d.csv", ""),
        ("d.csv", "CREATE TABLE d (k BIGINT, v TEXT);"),
        (None, "CREATE TABLE d WITH (path = 'd.csv', delimiter = ',', types = {'v': 'TEXT'});"),
        (None, "CREATE TABLE d WITH (path = 'd.csv', header = true, names = ['k', 'v']);"),
        (None, "CREATE TABLE d WITH (path = 'd.csv', filename = true);"),
        (None, "CREATE TABLE d WITH (path = ['d.csv', 'more*.csv']);"),
    ],
)
def test_a_path_is_not_read_again_until_it_changes(compiled, tmp_path, path, declaration):
    (tmp_path / "more.csv").write_text("k,v\n9,x\n")
    for version in ("old", "new"):
        (tmp_path / "d.csv").write_text(f"k,v\n1,{version}\n")
        assert values(compiled(path, declaration + SQL)) == [version, None, None]
        with mock.patch("subprocess.Popen", wraps=subprocess.Popen) as starting:
            query = compiled(path, declaration + SQL)
        assert [call.args[0][1] for call in starting.call_args_list] == ["explain"]
        assert is_hit(query) and values(query) == [version, None, None]


def test_another_query_reads_a_path_whose_columns_are_known(compiled, tmp_path):
    pq.write_table(TABLE.append_column("s", pa.array([{"a": [1]}, None])), tmp_path / "d.parquet")
    compiled("d.parquet")
    for has_it in (False, True):
        query = compiled("d.parquet", "SELECT s AS v FROM e JOIN d USING (k)")
        assert (is_hit(query), values(query)) == (has_it, [{"a": [1]}, None])
    query.replace_table("d", TABLE.append_column("s", pa.array([None, {"a": [5]}])))
    assert values(query) == [None, {"a": [5]}]


def test_a_path_that_changes_while_it_is_read_is_not_cached(compiled, tmp_path):
    (tmp_path / "d.csv").write_text("k,v\n1,old\n")
    start = subprocess.Popen

    def change_before_the_reading(command, **options):
        if command[1] == "run":
            (tmp_path / "d.csv").write_text("k,v\n1,new\n")
        return start(command, **options)

    with mock.patch("subprocess.Popen", change_before_the_reading):
        with pytest.warns(tenon.InputWarning, match="it changed while it was read"):
            assert values(compiled("d.csv"))[0] == "new"
    assert not list(tmp_path.glob("cache/*.tenon-table"))


def test_a_path_whose_reading_warns_does_so_each_time(compiled, tmp_path):
    (tmp_path / "d/v=x").mkdir(parents=True)
    (tmp_path / "d/v=x/a.csv").write_text("k,v\n1,a\n")
    for _ in range(2):
        with pytest.warns(tenon.InputWarning) as heard:
            compiled("d")
        assert "has other values" in str(heard[0].message)
        assert "is not cached" in str(heard[-1].message)


def test_a_pipe_is_opened_only_to_be_read(compiled, tmp_path):
    os.mkfifo(tmp_path / "d.csv")
    writer = threading.Thread(target=(tmp_path / "d.csv").write_text, args=["k,v\n1,a\n"])
    writer.start()
    with pytest.warns(tenon.InputWarning, match="its rows pass only once"):
        assert values(compiled("d.csv", "CREATE TABLE d (k BIGINT, v TEXT);" + SQL))[0] == "a"
    writer.join()


def test_a_missing_file_is_the_same_error(compiled):
    with pytest.raises(tenon.Error, match=r"error\[io\].*missing.csv"):
        compiled("missing.csv")


def test_a_table_that_is_read_again_is_not_cached(compiled):
    sql = "SELECT v FROM (SELECT DISTINCT k FROM e) JOIN d USING (k) ORDER BY k"
    with pytest.warns(tenon.InputWarning, match="does more with its rows"):
        assert values(compiled(TABLE, sql)) == [LONG, None]


def test_a_damaged_file_and_a_bad_folder_are_warnings(compiled, tmp_path):
    compiled(TABLE)
    (path,) = tmp_path.glob("cache/*.tenon-table")
    path.chmod(0o600)
    path.write_bytes(path.read_bytes().replace(b"too long", b"too lung"))
    with pytest.warns(tenon.InputWarning, match="it is damaged"):
        assert values(compiled(TABLE))[0] == LONG
    with pytest.warns(tenon.InputWarning, match="cannot write to the cache"):
        assert values(tenon.compile(SQL, {"d": TABLE}, {"e": EVENTS.schema}, cache=path))[0] == LONG


@pytest.mark.parametrize("cache", ["", "s3://bucket/cache", "a\0b"])
def test_what_is_no_folder_is_refused(cache):
    with pytest.raises(tenon.Error, match="takes a folder"):
        tenon.compile("SELECT 1", cache=cache)


def test_a_job_takes_it_as_the_command_line_does(tmp_path):
    pq.write_table(TABLE, tmp_path / "d.parquet")
    cache = tmp_path / "cache"
    tenon.run(SQL, {"d": tmp_path / "d.parquet"}, {"e": EVENTS}, cache=cache)
    written = set(cache.glob("*.tenon-table"))
    with pytest.warns(tenon.InputWarning, match="no later run can have it"):
        tenon.run(SQL, {"d": TABLE}, {"e": EVENTS}, cache=cache)
    assert written and set(cache.glob("*.tenon-table")) == written
